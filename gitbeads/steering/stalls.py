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
from gitbeads.index.troubles import adrift, failing_or_handed_to, lapsed
from gitbeads.model import times
from gitbeads.model.schema import Issue
from gitbeads.model.text import plain
from gitbeads.model.types import Document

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
    kind: str, id: str, by: str, text: str, command: str = "", about: str | None = None
) -> InboxItem:
    return {
        "kind": kind,
        "id": id,
        "issue_id": id if about is None else about,
        "by": by,
        "text": text,
        "command": (command or COMMANDS[kind]).format(plain(id)),
    }


def troubles(db: Database, receiver: str | None = None) -> list[InboxItem]:
    """Work that keeps failing, or whose holder is gone; and what was handed to `receiver`."""
    items = [item(*row) for row in failing_or_handed_to(db, receiver)]
    for id, by, until in lapsed(db):
        text = f"its holder fell silent; the lease ran out at {times.format_local(until)}"
        items.append(item("lapsed", id, by, text))
    return items


def merges(space: Workspace, db: Database) -> list[InboxItem]:
    """Work whose code is not on the default branch, and gates for code that no branch has."""
    items, waits = [], [wait for wait in awaited.load(db) if wait.kind != "review" and wait.issue]
    position = Position(space.repo, db, {}) if waits else None
    for wait in waits:
        assert position
        n = queries.row_of(db, wait.issue) or 0
        [issue] = documents.load(db, [n])
        name = f"{wait.branch or 'the commit'} ({wait.tip[:12]})"
        if wait.branch == position.default:
            name = f"the unpushed commit {wait.tip[:12]}"
        is_gone = not (space.at or space.copy_of or _is_on_a_branch(space, position, wait))
        gone = ", which was deleted, or has not been fetched" if is_gone else ""
        if wait.kind == "closed":
            text = f"it was closed, but {position.default} lacks {name}{gone}"
            if changed := wait.unproven():
                text = f"it was closed, and then {_merged_with(wait, changed)}"
            hint = "If that stays so, reopen the issue, or close it again with --no-code"
            items.append(item("unlanded", issue.id, issue.assignee, f"{text}. {hint}"))
        elif wait.kind == "closing":
            items.append(_closing(db, wait, n, issue, name + gone))
        elif is_gone:
            gate = queries.identity(db, queries.row_of(db, wait.uid) or 0)[1]
            text = f"it waits for the merge of {name}{gone}"
            items.append(item("stuck", gate, issue.assignee, text, COMMANDS["gate"], issue.id))
    return items


def _is_on_a_branch(space: Workspace, position: Position, wait: Awaited) -> bool:
    is_pushed = not pushed_heads.known(space.repo).keys().isdisjoint(wait.branches)
    is_named = is_pushed or bool(position.heads_of(*wait.branches))
    return is_named or branches.any_contains(space.repo, wait.tip)


def _merged_with(wait: Awaited, later: Document) -> str:
    span = f"{wait.tip[:12]}..{later['tip'][:12]}"
    return f"merged with changes made since its verdict; see `git diff {span}`"


def _closing(db: Database, wait: Awaited, n: int, issue: Issue, name: str) -> InboxItem:
    is_approved = proof.approval(requests.about(db, n)) is not None
    if code := wait.unproven():
        text = "it was merged without the proof that this project requires"
        needs_review = "review" in proof.required(db) and not is_approved
        if code["tip"] != wait.tip:
            text = f"it was {_merged_with(wait, code)}"
            needs_review |= is_approved
        if needs_review:
            return item("review", issue.id, issue.assignee, text)
        return item("stuck", issue.id, issue.assignee, text, "close {} --check COMMAND")
    text = f"{'approved, and' if is_approved else 'it'} waits for the merge of {name}"
    if is_approved and wait.changes:
        text += "; that branch has later changes, which are not approved"
    return item("merge", issue.id, issue.assignee, text, "land {}" if is_approved else "")


def dead_ends(db: Database, me: str) -> list[InboxItem]:
    """What no lease, time or other issue will ever free."""
    items = []
    for id, status, assignee, kind in adrift(db, me, db.now() - _PATIENCE):
        if kind == "gate":
            items.append(item("stuck", id, assignee, "nothing opens this gate", "close {}"))
        elif status == "open":
            text = "other work waits for it, and it is offered to nobody"
            items.append(item("stuck", id, assignee, text, "show {}"))
        else:
            text = f"its status is {status}, but it has no claim and waits for nothing"
            items.append(item("stuck", id, assignee, text))
    for gate in (one for one in requests.pending(db) if one["kind"] == "gate"):
        age = db.now() - (times.instant(gate["created_at"]) or 0)
        if gate["details"].get("awaits") == "ci" and age > _PATIENCE:
            text = f"{gate['text']}, which has not opened it in {times.in_words(age)}"
            items.append(
                item("stuck", gate["id"], gate["by"], text, COMMANDS["gate"], gate["issue_id"])
            )
    for cycle in graph.live_cycles(db):
        text = f"these wait for each other: {graph.describe(db, cycle)}"
        items.append(item("stuck", queries.identity(db, cycle[0])[1], "", text, "dep remove {} ID"))
    return items
