"""`sessions`: who is working."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import LIMIT
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.model.overlaps import pair_of
from gitbeads.model.text import one_line, some

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import Overlap, SessionEntry


@command(
    Option("alive", kind=bool, help="Only those seen in the last 15 minutes, and not ended."), LIMIT
)
def sessions(app: App, alive: bool, limit: int | None) -> Result:
    """List who is working, on what, and whose work overlaps.

    Other clones' sessions are as of the last sync. One that is silent for 30 days is forgotten.

    Examples:
      git beads sessions --alive
    """
    found = [session for session in app.tracker.sessions() if session["alive"] or not alive]
    shown = found[: app.page(limit)["limit"] or None]
    is_present = not (app.tracker.at or app.tracker.is_remote)
    overlaps = app.tracker.overlaps() if is_present else []
    own = {s["session"]: [one for one in overlaps if _is_of(one, s)] for s in shown}

    def text(style: Style) -> Iterator[str]:
        for s in shown:
            state = style(s["state"], "green" if s["alive"] else "dim")
            facts = [
                s["actor"],
                s["branch"] and f"on {s['branch']}",
                f"seen {render.when(s['seen_at'])}",
            ]
            work = f": {style(one_line(s['working_on'], 80))}" if s["working_on"] else ""
            name = style(s["session"], "cyan") + (" (this one)" if s["current"] else "")
            yield f"{name} {state}, {style(', '.join(filter(None, facts)))}{work}"
            yield from (
                f"  {style(one['issue_id'])} overlaps {_told(style, one)}"
                for one in own[s["session"]]
            )
        told = {pair_of(one) for listed in own.values() for one in listed}
        for one in overlaps:
            if pair_of(one) not in told:
                told.add(pair_of(one))
                who = _work(one["issue_id"], one["holder"], one["branch"])
                yield f"{style(who)} overlaps {_told(style, one)}"
        if len(found) > len(shown) or not found:
            yield f"... and {len(found) - len(shown)} more" if found else "No sessions."

    return Result([{**s, "overlaps": own[s["session"]]} for s in shown], text)


def _is_of(overlap: Overlap, session: SessionEntry) -> bool:
    if overlap["session"]:
        return overlap["session"] == session["session"]
    return (
        overlap["issue_id"] in session["issues"]
        and overlap["other_issue_id"] not in session["issues"]
    )


def _work(issue_id: str, holder: str, branch: str) -> str:
    facts = ", ".join(filter(None, [holder, branch and f"on {branch}"]))
    return f"{issue_id or 'work with no issue'} ({facts})"


def _told(style: Style, overlap: Overlap) -> str:
    other = _work(overlap["other_issue_id"], overlap["other_holder"], overlap["other_branch"])
    conflicts = overlap["conflicts"]
    where = "" if conflicts == overlap["files"] else f" in {some(conflicts)}"
    verdict = style(f"they would conflict{where}", "red") if conflicts else "no conflict"
    return f"{style(other)} in {style(some(overlap['files']))}; {verdict}"


COMMAND = sessions
