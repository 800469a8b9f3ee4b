"""All that waits for one actor."""

from __future__ import annotations

from gitbeads.engine.workspace import Workspace
from gitbeads.index import documents, graph, losses, queries, requests
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.index.troubles import waiting_since
from gitbeads.model import displaced, times
from gitbeads.model.attention import HUMAN
from gitbeads.model.text import plain
from gitbeads.model.types import Uid
from gitbeads.steering import stalls
from gitbeads.steering.noted import in_checkpoints
from gitbeads.steering.stalls import COMMANDS, item

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Displaced, InboxItem, Request


def inbox(space: Workspace, db: Database) -> list[InboxItem]:
    """What is addressed to this actor or to nobody, by kind and then by age."""
    me = space.actor
    asked = [*requests.pending(db), *([] if space.at else in_checkpoints(space, db))]
    items = [found for one in asked if one["to"] in ("", me) and (found := _of_request(db, one))]
    items += _labelled(db, me, {one["issue_id"] for one in items if one["kind"] == "question"})
    for lost in losses.find(db, actor=me):
        text = f"your {_called(db, lost)} lost to a later edit"
        since = waiting_since(db, lost["uid"], f"displaced {lost['field']}")[0]
        items.append(item("displaced", lost["id"], lost["kept_by"], text, since=since, blocks=[]))
    items += stalls.troubles(space, db, me) + stalls.merges(space, db) + stalls.dead_ends(db, me)
    for one in items:
        if one["blocks"] == [one["issue_id"]]:
            for uid in queries.named(db, one["issue_id"])[:1]:
                one["blocks"] += graph.dependents(db, queries.row_of(db, uid) or 0)
    kinds = list(COMMANDS)
    return sorted(
        items, key=lambda one: (kinds.index(one["kind"]), times.instant(one["created_at"]))
    )


def _called(db: Database, lost: Displaced) -> str:
    n = queries.row_of(db, Uid(lost["uid"]))  # a memory or a setting has none
    is_request = n is not None and requests.of(documents.load(db, [n])[0]) is not None
    return displaced.called(lost["field"], is_request=is_request)


def _labelled(db: Database, me: str, asked_about: set[str]) -> list[InboxItem]:
    """An issue's own questions go first, since `answer` takes those before its label."""
    flagged = Selection(db).labelled([HUMAN]).unfinished().work().for_actor_or_nobody(me)
    found = []
    for issue in documents.load(db, flagged.rows("oldest")):
        if issue.id not in asked_about:
            since, by = waiting_since(db, issue.uid, HUMAN)
            text = "\n\n".join(filter(None, [issue.title, issue.description]))
            found.append(item("question", issue.id, by, text, since=since))
    return found


def _of_request(db: Database, request: Request) -> InboxItem | None:
    kind, id, details = request["kind"], request["id"], request["details"]
    # Its issue was made on an isolated branch, and is seen only there.
    branch = details.get("branch") if not requests.subject(db, request["uid"]) else None
    if kind == "gate" and details.get("closes") and branch:
        kind = "merge"
    elif kind == "gate" and details.get("awaits") != "person":
        return None
    n, since = queries.row_of(db, Uid(request["uid"])), times.instant(request["created_at"])
    about, blocks = request["issue_id"], graph.dependents(db, n or 0)
    if branch and details.get("blocking") is not False:
        blocks = [about]
    found = item(kind, id, request["by"], request["text"], about=about, since=since, blocks=blocks)
    if branch:
        found["branch"] = str(branch)
        found["command"] += f" --branch {plain(str(branch))}"
    return found
