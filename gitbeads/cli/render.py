"""Issues as text."""

from __future__ import annotations

from gitbeads.cli.style import Style
from gitbeads.model import times, tries
from gitbeads.model.schema import PARENT, Issue, Issues
from gitbeads.model.text import plain, to_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from gitbeads import Comment, Commit, Dependency, Note, Request

_CHANGES = 50
_LABELS = 20
_PRIORITY_LOOKS = ("red", "yellow", "", "dim", "dim")
_STATUS_LOOKS = {"in_progress": "green", "blocked": "red"}
_SECTIONS = {
    "description": "Description",
    "design": "Design",
    "acceptance_criteria": "Acceptance",
    "notes": "Notes",
}
#: Headings for an edge's type: as seen from the issue that has it, and from its target.
_EDGE_HEADINGS = {"blocks": ("Depends on", "Blocks"), PARENT: ("Parent", "Children")}


def when(text: object) -> str:
    if day := times.whole_day(text):
        return day
    instant = times.instant(text)
    return "" if instant is None else times.format_local(instant).removesuffix(" 00:00")


def line(style: Style, issue: Issue, width: int = 0, most_labels: int | None = None) -> str:
    """`id [P1] Title`, then whatever is not the default."""
    finished = issue.status in ("closed", "tombstone")
    status = "deleted" if issue.status == "tombstone" else issue.status
    labels = issue.data.get("labels", [])
    shown = labels[:most_labels]
    tags = [
        style(status, _STATUS_LOOKS.get(status, "dim")) if status != "open" else "",
        style(issue.issue_type, "dim") if issue.issue_type != "task" else "",
        style("@" + issue.assignee, "magenta") if issue.assignee else "",
        style("due " + when(issue.due_at), "yellow") if issue.due_at and not finished else "",
        *(style("#" + label, "blue") for label in shown),
        style(f"{len(labels) - len(shown):,} more", "dim") if len(shown) < len(labels) else "",
    ]
    if issue.claim and (times.instant(issue.claim["until"]) or 0) <= times.now():
        tags.append(style("lease ran out", "yellow"))
    if not finished and times.is_ahead(issue.defer_until):
        tags.append(style("deferred until " + when(issue.defer_until), "dim"))
    details = ", ".join(filter(None, tags))
    return (
        f"{style(issue.id.ljust(width), 'cyan')} "
        f"{style(f'[P{issue.priority}]', _PRIORITY_LOOKS[issue.priority])} "
        f"{style(issue.title, 'dim' if finished else '')}{f' ({details})' if details else ''}"
    )


def listing(
    style: Style,
    issues: Issues,
    none: Callable[[], str],
    note: Callable[[Issue], str] | None = None,
) -> Iterator[str]:
    """A line for each issue, and one for its note. Only a terminal gets padding."""
    width = min(24, max((len(issue.id) for issue in issues), default=0)) if style.terminal else 0
    for issue in issues:
        yield line(style, issue, width)
        if reasons := issue.data.get("blocked_reasons"):
            yield "  " + style("; ".join(reasons), "red")
        if note:
            yield "  " + style(note(issue), "dim")
    if not issues:
        yield none()
    yield from rest(style, (issues.total or 0) - len(issues))


def rest(style: Style, more: int) -> list[str]:
    """The last line of a list that was cut short."""
    return [style(f"... and {more:,} more; --limit 0 shows all", "dim")] if more > 0 else []


def changed(verb: str, issues: Sequence[Issue]) -> Callable[[Style], list[str]]:
    def text(style: Style) -> list[str]:
        more = len(issues) - _CHANGES
        shown = [f"{verb} {line(style, one, most_labels=_LABELS)}" for one in issues[:_CHANGES]]
        return shown + [f"... and {more:,} more; --json lists all"] * (more > 0)

    return text


def closed(now: str, later: str, issues: Sequence[Issue], style: Style) -> list[str]:
    """Those that are closed, and then those that wait for their merge."""
    lines = changed(now, [issue for issue in issues if issue.status == "closed"])(style)
    waiting = [issue for issue in issues if issue.status != "closed"]
    lines += changed(
        f"{later} close when merged:", [i for i in waiting if "blocked_reasons" not in i.data]
    )(style)
    stuck = [issue for issue in waiting if "blocked_reasons" in issue.data]
    return lines + changed("Merged, but not closed; see `git beads inbox`:", stuck)(style)


def request(style: Style, asked: Request) -> Iterator[str]:
    """A question, a review or a gate, and how it stands."""
    who = f"from {asked['by']}" + (f" to {asked['to']}" if asked["to"] else "")
    state = style("waiting", "yellow") if asked["open"] else style("done", "dim")
    yield f"{style(asked['id'], 'cyan')} {style(asked['kind'])} {style(who, 'dim')} ({state})"
    yield from style.block(asked["text"])
    code = asked["details"]
    commits = code.get("commits")
    if asked["kind"] == "review" and asked["open"] and isinstance(commits, list) and commits:
        yield "  " + style(f"On {code.get('branch') or 'no branch'}:")
        yield from ("    " + style(str(commit)) for commit in commits[:10])
        span = "..".join(str(code.get(end))[:12] for end in ("base", "tip"))
        if span.replace("..", "").isalnum():
            ours = f"`git beads review diff {plain(asked['id'])}`"
            yield "  " + style(f"See the changes with {ours}, or fetch and run `git diff {span}`.")
    elif asked["kind"] == "review" and asked["open"] and "base" in code:
        yield "  " + style("It has no commits that the default branch lacks.", "yellow")
    elif asked["kind"] == "review" and asked["open"] and "tip" in code:
        yield "  " + style(f"On {code.get('branch') or 'no branch'}, at {code['tip']}.")
    if asked["open"] and code.get("uncommitted"):
        yield "  " + style("Its author had uncommitted work, which is no part of it.", "yellow")
    if asked["outcome"]:
        yield from style.block(f"-> {asked['outcome']}")


def details(style: Style, issue: Issue, full: bool = False) -> Iterator[str]:
    """All of an issue; of a compacted one, the summary, unless `full`."""
    summary = "" if full else issue.data.get("compaction", {}).get("summary", "")
    if summary:
        issue = Issue(issue.uid, issue.brief)
    data = issue.data
    yield line(style, issue)
    created = f"created {when(issue.created_at)}" + (
        f" by {issue.created_by}" if issue.created_by else ""
    )
    facts = [issue.issue_type, issue.status, created, f"updated {when(issue.updated_at)}"]
    if issue.estimated_minutes is not None:
        facts.append(f"estimate {issue.estimated_minutes} min")
    facts += [
        f"{name} {issue.fields[name]}"
        for name in ("owner", "external_ref", "spec_id")
        if name in data
    ]
    yield style(", ".join(facts), "dim")
    if (cost := tries.spent(issue.attempts))["tries"]:
        yield style(f"Runs have spent on it: {tries.in_words(cost)}", "dim")
    if claim := issue.claim:
        state = "" if claim["confirmed"] else ", not confirmed by a remote"
        yield style(f"Claimed by session {claim['session']} until {when(claim['until'])}{state}")
    if issue.status == "closed":
        yield f"{style('Closed', 'bold')} {when(issue.closed_at)}"
        yield from style.block(issue.close_reason) if issue.close_reason not in summary else ()
    if issue.status == "tombstone":
        yield f"{style('Deleted', 'bold')} {when(data.get('deleted_at'))}"
        yield from style.block(str(data["delete_reason"])) if "delete_reason" in data else ()
    if reasons := data.get("blocked_reasons"):
        yield f"{style('Not ready:', 'red', 'bold')} {style('; '.join(reasons))}"
    for lost in data.get("displaced", ()):
        said = f"{lost['displaced_by']}'s {lost['field']} lost to an edit by {lost['kept_by']}"
        hint = f"see `git beads conflicts {issue.id}`"
        yield f"{style('Displaced:', 'yellow', 'bold')} {style(f'{said}; {hint}')}"
    sections = {"description": "Summary (show --full has the whole text)"} if summary else _SECTIONS
    for name, heading in sections.items():
        if name in data:
            yield from ("", style(heading, "bold"), *style.block(issue.fields[name]))
    if data.get("metadata"):
        yield from ("", style("Metadata", "bold"), "  " + style(to_json(data["metadata"])))
    yield from _edges(style, issue)
    if asked := data.get("requests"):
        yield from ("", style("Questions, reviews and gates", "bold"))
        yield from ("  " + text for one in asked for text in request(style, one))
    for heading, found in (("Attempts", issue.attempts), ("Comments", issue.comments)):
        if found:
            yield from ("", style(heading, "bold"), *entries(style, found, "  "))


def _edges(style: Style, issue: Issue) -> Iterator[str]:
    groups: dict[str, list[Dependency]] = {}
    asked = {one["id"] for one in issue.data.get("requests", ())}
    for side, edges in enumerate((issue.dependencies, issue.dependents)):
        for edge in edges:
            if edge.get("id") in asked:
                continue
            kind = edge["type"]
            headings = _EDGE_HEADINGS.get(
                kind, (kind.capitalize(), f"{kind.capitalize()} (incoming)")
            )
            groups.setdefault(headings[side], []).append(edge)
    for heading, edges in groups.items():
        yield from ("", style(heading, "bold"))
        for edge in edges:
            if "title" in edge and edge.get("priority") in range(5):
                far = {
                    key: edge.get(key)
                    for key in ("id", "title", "status", "priority", "issue_type")
                }
                yield "  " + line(style, Issue(issue.uid, far))
            else:
                yield f"  {style(edge['id'], 'cyan')} (not in this tracker)"


def entries(style: Style, found: Sequence[Comment | Note], indent: str = "") -> Iterator[str]:
    """Comments or attempts."""
    for entry in found:
        head = style(
            f"{entry['author'] or 'unknown'}, {when(entry.get('created_at'))}".rstrip(", "), "dim"
        )
        yield indent + head + (" " + style("FAILED", "red") if entry.get("failed") else "")
        yield from style.block(entry["text"], indent + "  ")
        if (facts := tries.of(entry)) and facts.get("outcome") != tries.GIVEN_UP:
            yield f"{indent}  {style(tries.in_words(facts), 'dim')}"


def commit_lines(style: Style, found: Sequence[Commit]) -> list[str]:
    return [f"{style(one['sha'][:10], 'yellow')} {style(one['subject'])}" for one in found]
