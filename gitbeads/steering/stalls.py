"""Work that nothing will move unless a person does, as items of the inbox."""

from __future__ import annotations

from gitbeads.engine.branching import pushed_heads
from gitbeads.engine.branching.position import Position
from gitbeads.engine.lifecycle import proof
from gitbeads.engine.workspace import Workspace
from gitbeads.git import branches
from gitbeads.index import awaited, documents, graph, queries, requests
from gitbeads.index.awaited import Awaited
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.index.troubles import (
    adrift,
    dropped_for_each_other,
    failing_or_handed_to,
    lapsed,
    waiting_for_duplicates,
    waiting_since,
)
from gitbeads.model import times
from gitbeads.model.text import plain
from gitbeads.model.types import Document
from gitbeads.sessions import deaths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import InboxItem

#: The kinds of item, in order, each with the usual command that deals with it.
COMMANDS = {
    "question": "answer {} TEXT",
    "review": "review approve {}",
    "gate": "gate open {}",
    "merge": "show {}",
    "handoff": "claim {}",
    "displaced": "conflicts",
    "lapsed": "show {}",
    "failing": "show {}",
    "unlanded": "show {}",
    "stuck": "reopen {}",
}
#: After this long, work that nobody has claimed is everybody's business, and so is a job's gate.
_PATIENCE = 3 * times.DAY


def item(
    kind: str,
    id: str,
    by: str,
    text: str,
    command: str = "",
    about: str | None = None,
    *,
    since: int | None,
    blocks: list[str] | None = None,
) -> InboxItem:
    """Unless it is told what it `blocks`, that is its issue."""
    about = id if about is None else about
    return {
        "kind": kind,
        "id": id,
        "issue_id": about,
        "by": by,
        "text": text,
        "command": (command or COMMANDS[kind]).format(plain(id)),
        "created_at": times.format_utc(since or 0),
        "blocks": [about] if blocks is None else blocks,
        "branch": "",
    }


def troubles(space: Workspace, db: Database, receiver: str | None = None) -> list[InboxItem]:
    """Work that keeps failing, or whose holder is gone; and what was handed to `receiver`."""
    items = [
        item(kind, id, by, text, since=waiting_since(db, uid, kind)[0])
        for kind, id, uid, by, text in failing_or_handed_to(db, receiver)
    ]
    for id, by, until in lapsed(db):
        text = f"its holder fell silent; the lease ran out at {times.format_local(until)}"
        items.append(item("lapsed", id, by, text, since=until, blocks=[]))
    for id, (how, seen) in deaths.of_holders(space, db).items():
        for issue in documents.load(db, Selection(db).with_id(id).claimed().rows()):
            text = f"its holder has {how}, and nobody is offered it until the lease runs out"
            items.append(item("lapsed", id, issue.assignee, text, since=seen))
    return items


def merges(space: Workspace, db: Database) -> list[InboxItem]:
    """Work whose code is not on the default branch, and gates for code that no branch has."""
    items, waits = [], [wait for wait in awaited.load(db) if wait.kind != "review" and wait.issue]
    position = Position(space.repo, db, {}) if waits else None
    for wait in waits:
        assert position
        n = queries.row_of(db, wait.issue) or 0
        [issue] = documents.load(db, [n])
        by, name = issue.assignee, f"{wait.branch or 'the commit'} ({wait.tip[:12]})"
        if wait.branch == position.default:
            name = f"the unpushed commit {wait.tip[:12]}"
        is_gone = not (space.at or space.copy_of or _is_on_a_branch(space, position, wait))
        gone = ", which was deleted, or has not been fetched" if is_gone else ""
        if wait.kind == "closed":
            text = f"it was closed, but {position.default} lacks {name}{gone}"
            if changed := wait.unproven():
                text = f"it was closed, and then {_merged_with(wait, changed)}"
            hint = "If that stays so, reopen the issue, or close it again with --no-code"
            closed, text = times.instant(issue.closed_at), f"{text}. {hint}"
            after = graph.dependents(db, n)
            items.append(item("unlanded", issue.id, by, text, since=closed, blocks=after))
            continue
        [gate] = documents.load(db, [queries.row_of(db, wait.uid) or 0])
        since = times.instant(gate.created_at)
        if wait.kind == "closing":
            kind, text, command = _closing(db, wait, n, name + gone)
            items.append(item(kind, issue.id, by, text, command, since=since))
        elif is_gone:
            text = f"it waits for the merge of {name}{gone}"
            items.append(item("stuck", gate.id, by, text, COMMANDS["gate"], issue.id, since=since))
    return items


def _is_on_a_branch(space: Workspace, position: Position, wait: Awaited) -> bool:
    is_pushed = not pushed_heads.known(space.repo).keys().isdisjoint(wait.branches)
    is_named = is_pushed or bool(position.heads_of(*wait.branches))
    return is_named or branches.any_contains(space.repo, wait.tip)


def _merged_with(wait: Awaited, later: Document) -> str:
    span = f"{wait.tip[:12]}..{later['tip'][:12]}"
    return f"merged with changes made since its verdict; see `git diff {span}`"


def _closing(db: Database, wait: Awaited, n: int, name: str) -> tuple[str, str, str]:
    """The kind, the text and the command."""
    is_approved = proof.approval(requests.about(db, n)) is not None
    if code := wait.unproven():
        text = "it was merged without the proof that this project requires"
        needs_review = "review" in proof.required(db) and not is_approved
        if code["tip"] != wait.tip:
            text = f"it was {_merged_with(wait, code)}"
            needs_review |= is_approved
        if needs_review:
            return "review", text, ""
        return "stuck", text, "close {} --check COMMAND"
    text = f"{'approved, and' if is_approved else 'it'} waits for the merge of {name}"
    if is_approved and wait.changes:
        text += "; that branch has later changes, which are not approved"
    return "merge", text, "land {}" if is_approved else ""


def dead_ends(db: Database, me: str) -> list[InboxItem]:
    """What no lease, time or other issue will ever free."""
    items = []
    for id, status, assignee, kind, changed in adrift(db, me, db.now() - _PATIENCE):
        text, command = f"its status is {status}, but it has no claim and waits for nothing", ""
        if kind == "gate":
            text, command = "nothing opens this gate", "close {}"
        elif status == "open":
            text, command = "other work waits for it, and it is offered to nobody", "show {}"
        items.append(item("stuck", id, assignee, text, command, since=changed))
    for gate in (one for one in requests.pending(db) if one["kind"] == "gate"):
        age = db.now() - (since := times.instant(gate["created_at"]) or 0)
        if gate["details"].get("awaits") == "ci" and age > _PATIENCE:
            text = f"{gate['text']}, which has not opened it in {times.in_words(age)}"
            command, about = COMMANDS["gate"], gate["issue_id"]
            items.append(item("stuck", gate["id"], gate["by"], text, command, about, since=since))
    for id, other, since in dropped_for_each_other(db):
        text = f"it and {other} were each closed as the other's duplicate, so nobody has the work"
        items.append(item("stuck", id, "", text, since=since))
    for id, duplicate, kept, since in waiting_for_duplicates(db):
        text = f"it waited for {duplicate}, whose work is now {kept}, and does not wait for that"
        items.append(item("stuck", id, "", text, f"dep add {{}} {plain(kept)}", since=since))
    for cycle in graph.live_cycles(db):
        text = f"these wait for each other: {graph.describe(db, cycle)}"
        uids, ids, _ = zip(*(queries.identity(db, n) for n in cycle[:-1]), strict=True)
        since = max(queries.changed_at(db, uid) for uid in uids)
        items.append(
            item("stuck", ids[0], "", text, "dep remove {} ID", since=since, blocks=[*ids])
        )
    return items
