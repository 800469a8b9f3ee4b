"""All that waits for one actor."""

from __future__ import annotations

from gitbeads.engine.workspace import Workspace
from gitbeads.index import documents, losses, requests
from gitbeads.index.database import Database
from gitbeads.index.queries import UNFINISHED, Selection
from gitbeads.model import times
from gitbeads.model.text import plain
from gitbeads.steering.noted import in_checkpoints

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import InboxItem, Request

_COMMANDS = {
    "question": "answer {} TEXT",
    "review": "review approve {}",
    "gate": "gate open {}",
    "handoff": "claim {}",
    "displaced": "conflicts",
    "lapsed": "show {}",
    "failing": "show {}",
}


def _item(kind: str, id: str, issue_id: str, by: str, text: str, command: str = "") -> InboxItem:
    command = (command or _COMMANDS[kind]).format(plain(id))
    return {
        "kind": kind,
        "id": id,
        "issue_id": issue_id,
        "by": by,
        "text": text,
        "command": command,
    }


def inbox(space: Workspace, db: Database) -> list[InboxItem]:
    """What is addressed to this actor or to nobody, by kind and then by age."""
    me = space.actor
    asked = [*requests.pending(db), *([] if space.at else in_checkpoints(space, db))]
    items = [
        _item(one["kind"], one["id"], one["issue_id"], one["by"], one["text"])
        for one in asked
        if one["to"] in ("", me) and _needs_a_person(one)
    ]
    # The label with which bd's users ask for a person.
    flagged = Selection(db).labelled(["human"]).where(UNFINISHED).where("assignee IN ('', ?)", me)
    items += [
        _item("question", i.id, i.id, i.created_by, i.title, "close {} --reason TEXT")
        for i in documents.load(db, flagged.rows("oldest"))
    ]
    items += [
        _item(
            "displaced",
            one["id"],
            one["id"],
            one["kept_by"],
            f"your {one['field']} lost to a later edit",
        )
        for one in losses.find(db, actor=me)
    ]
    items += troubles(db, me)
    return sorted(items, key=lambda item: list(_COMMANDS).index(item["kind"]))


def _needs_a_person(request: Request) -> bool:
    return request["kind"] != "gate" or request["details"].get("awaits") == "person"


def troubles(db: Database, receiver: str | None = None) -> list[InboxItem]:
    """Work that keeps failing, or whose holder is gone; and what was handed to `receiver`."""
    marked = db.execute(
        "SELECT what, id, field, detail FROM marks CROSS JOIN issues USING (uid) WHERE active AND "
        "(what = 'failing' OR (what = 'handoff' AND actor = ? AND status = 'open')) ORDER BY id",
        (receiver,),
    )
    items = [_item(kind, id, id, by, text) for kind, id, by, text in marked]
    lapsed = db.execute(
        "SELECT id, assignee, leased FROM issues INDEXED BY claimed "
        "WHERE session IS NOT NULL AND leased <= ? AND NOT blocked ORDER BY leased",
        (db.now(),),
    )
    return items + [
        _item(
            "lapsed",
            id,
            id,
            by,
            f"its holder fell silent; the lease ran out at {times.format_local(until)}",
        )
        for id, by, until in lapsed
    ]
