"""The news for one session, once and briefly."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gitbeads.engine.listeners import Listener
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.model.text import plain
from gitbeads.sessions.budget import QUOTES, Item, Recap, Section, fit
from gitbeads.sessions.news import glance, hearing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import News

#: Each item gets a fifth of this at most. A hook may add memories too, and a host cuts at 10,000.
_BYTES = 6000
#: By kind, what matters most first.
_HEADINGS = {
    "lost": "Stop work on this issue, as it is not yours now:",
    "closed": "Stop work on this issue, as it has ended:",
    "reopened": "This issue was reopened, or given back:",
    "verdict": "The verdict on your work:",
    "landed": "This has landed, and is closed:",
    "question": "A question about your work, which `git beads answer ID TEXT` answers:",
    "answer": "The answer to a question:",
    "comment": "New comments, the latest first:",
    "acceptance": "The acceptance criteria have changed:",
    "description": "The description has changed:",
    "design": "The design has changed:",
    "overlap": "Other work has changed the same files. Nothing is locked, so go on; keep your "
    "changes there small, or agree with its holder in a comment:",
}


def news(
    space: Workspace,
    quote: str = ">",
    changed: Sequence[str] = (),
    *,
    adopts: bool = False,
    tell: Callable[[Recap], None] | None = None,
) -> Recap | None:
    """`changed` are files that it has just changed. If `tell` fails, the news stays unheard.

    What cannot be noted as heard is not told, or it would be with every command.
    """
    space.offline, was_offline = True, space.offline
    try:
        with hearing.editing(space) as listener:
            if adopts:
                hearing.adopt(space, listener)
            found = hearing.take(space, listener) + _overlaps(space, listener, changed)
            told = Recap(_text(found, quote), {"news": found}) if found else None
            if told and tell:
                tell(told)
        return told
    except (BeadsError, OSError):
        return None
    finally:
        space.offline = was_offline


def _overlaps(space: Workspace, listener: Listener, changed: Sequence[str]) -> list[News]:
    listener.surveyed, surveyed = glance.unseen_overlaps(space.repo, listener)
    if not (changed or surveyed):
        return []
    from gitbeads.sessions.news import overlap

    listener.changed = [*dict.fromkeys([*listener.changed, *changed])]
    return overlap.take(space, listener, [*changed, *surveyed])


def _line(item: News) -> str:
    is_named = item["by"] and item["kind"] not in ("verdict", "overlap")
    about = f"{item['issue_id']}, {item['by']}" if is_named else item["issue_id"]
    return item["text"] if item["kind"] == "overlap" else f"{about}: {item['text']}"


def _text(found: list[News], quote: str) -> str:
    sections = []
    for rank, (kind, heading) in enumerate(_HEADINGS.items()):
        if some := [item for item in reversed(found) if item["kind"] == kind]:
            items = [Item(_line(item), item, is_block=True) for item in some]
            more = "sessions" if kind == "overlap" else f"show {plain(some[-1]['issue_id'])}"
            sections.append(Section(kind, heading, items, more, rank, width=1200, first=3))
    opening = [f"News of your work, from gitbeads. {QUOTES.format(quote)}"]
    return fit(opening, sections, [], _BYTES, quote).text
