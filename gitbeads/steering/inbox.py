"""All that waits for one actor."""

from __future__ import annotations

from gitbeads.engine.workspace import Workspace
from gitbeads.index import documents, losses, requests
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model.text import plain
from gitbeads.steering import stalls
from gitbeads.steering.noted import in_checkpoints
from gitbeads.steering.stalls import COMMANDS, item

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import InboxItem, Request


def inbox(space: Workspace, db: Database) -> list[InboxItem]:
    """What is addressed to this actor or to nobody, by kind and then by age."""
    me = space.actor
    asked = [*requests.pending(db), *([] if space.at else in_checkpoints(space, db))]
    items = [found for one in asked if one["to"] in ("", me) and (found := _of_request(db, one))]
    # The label with which bd's users ask for a person.
    flagged = Selection(db).labelled(["human"]).unfinished().work()
    items += [
        item("question", i.id, i.created_by, i.title, "close {} --reason TEXT")
        for i in documents.load(db, flagged.for_actor_or_nobody(me).rows("oldest"))
    ]
    items += [
        item("displaced", one["id"], one["kept_by"], f"your {one['field']} lost to a later edit")
        for one in losses.find(db, actor=me)
    ]
    items += stalls.troubles(db, me) + stalls.merges(space, db) + stalls.dead_ends(db, me)
    return sorted(items, key=lambda one: list(COMMANDS).index(one["kind"]))


def _of_request(db: Database, request: Request) -> InboxItem | None:
    kind, id, details = request["kind"], request["id"], request["details"]
    # Its issue was made on an isolated branch, and is seen only there.
    branch = details.get("branch") if not requests.subject(db, request["uid"]) else None
    if kind == "gate" and details.get("closes") and branch:
        kind = "merge"
    elif kind == "gate" and details.get("awaits") != "person":
        return None
    found = item(kind, id, request["by"], request["text"], about=request["issue_id"])
    if branch:
        found["command"] += f" --branch {plain(str(branch))}"
    return found
