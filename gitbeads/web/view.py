"""One request for a page: what it may read, and what every template can use."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from markupsafe import Markup

from gitbeads.api.results import Card, Holding, InboxItem
from gitbeads.api.tracker import Tracker
from gitbeads.drawing import labels
from gitbeads.errors import AmbiguousId, NotFound
from gitbeads.model import displaced, limits, times, tries
from gitbeads.model.boxes import Box
from gitbeads.model.stages import stage_name, way_by_code
from gitbeads.model.text import count, one_line
from gitbeads.model.types import Value
from gitbeads.web import changes, forms, markdown, seen
from gitbeads.web.addresses import Addresses
from gitbeads.web.prose_diff import differences
from gitbeads.web.syncing import Status
from gitbeads.web.wording import sentence

#: Nothing inline and nothing from elsewhere can run or load.
POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'"
SORTS = {
    "priority": "Most urgent",
    "updated": "Last changed",
    "newest": "Newest",
    "oldest": "Oldest",
    "due": "Due first",
    "closed": "Last closed",
    "title": "By title",
}
#: In the order of their keys.
_TABS = ("board", "list", "graph", "charts", "sessions", "inbox", "digest", "landing")

_TEMPLATES = Environment(
    loader=PackageLoader("gitbeads.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "stage_name": stage_name,
    "look": labels.look,
    "counted": count,
    "one_line": one_line,
    "number": "{:,}".format,
    "local": lambda text: times.format_local(times.instant(text) or 0),
    "whole_day": times.whole_day,
    "cost": tries.in_words,
    "shown": seen.of_card,
    "judged": seen.of_judged,
    "digest": seen.digest,
    "sentence": sentence,
}
_TEMPLATES.tests["past"] = pass_context(
    lambda page, text: (times.instant(text) or times.NEVER) < page["view"].now
)
_TEMPLATES.globals |= {
    "policy": POLICY,
    "sorts": SORTS,
    "limits": limits,
    "mark": forms.mark,
    "differences": differences,
    "displaced_called": displaced.called,
    "in_words": changes.value_in_words,
}


class Cut(NamedTuple):
    """The first of some things. `parts.more` says that there are others, and leads to them."""

    name: str
    shown: Sequence[Value]
    total: int


class View:
    def __init__(
        self,
        tracker: Tracker,
        to: Addresses,
        query: Mapping[str, str] | None = None,
        sync: Status | None = None,
    ) -> None:
        self.tracker = tracker
        self.to = to
        self.query = query or {}
        self.sync = sync
        self.writable = not to.exported and tracker.is_writable
        #: Whether it is this clone as it is now, with its code.
        self.is_present = not (to.exported or tracker.at or tracker.is_remote)
        #: Taken before anything is read, so that a page is never older than it says.
        self.version = "" if to.exported else tracker.version()

    def on(self, branch: str) -> View:
        """For an issue that only an isolated branch has."""
        return View(self.tracker.copy(branch=branch), Addresses(branch)) if branch else self

    def render(self, template: str, **values: Value) -> str:
        shared = {"view": self, "to": self.to, "query": self.query, "page": template, "error": None}
        return _TEMPLATES.get_template(f"{template}.html").render(shared | values)

    @cached_property
    def now(self) -> int:
        return self.tracker.now

    @property
    def now_text(self) -> str:
        return times.format_utc(self.now)

    @property
    def tabs(self) -> dict[str, int]:
        """The pages that this view can show, each with its key."""
        lacking = [] if self.is_present else ["digest"]
        lacking += ["sessions", "landing"] if self.tracker.at else []
        shown = _TABS[:4] if self.to.exported else _TABS
        return {name: key for key, name in enumerate(shown, 1) if name not in lacking}

    @cached_property
    def isolated_branch(self) -> str:
        return self.tracker.isolated_branch

    @cached_property
    def inbox(self) -> list[InboxItem]:
        return self.tracker.inbox()

    @cached_property
    def holdings(self) -> list[Holding]:
        return [] if self.to.exported else self.tracker.holdings()

    @cached_property
    def abandoned(self) -> set[str]:
        """The uids of the issues whose holder is gone."""
        return {one.card.issue.uid for one in self.holdings if one.gone}

    @cached_property
    def choices(self) -> dict[str, list[str]]:
        return {field: self.tracker.choices(field) for field in ("type", "assignee", "label")}

    @cached_property
    def stages(self) -> list[str]:
        return self.tracker.stages()

    @cached_property
    def destinations(self) -> list[str]:
        """The stages that a card can be moved to."""
        statuses = self.tracker.choices("status")
        return [stage for stage in self.stages if not way_by_code(stage, statuses)]

    def number(self, name: str, default: int) -> int:
        text = self.query.get(name, "")
        return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else default

    def most(self, name: str, usual: int) -> int:
        """How many of something to show; 0 for all, as an exported site cannot be asked again."""
        return 0 if self.to.exported else self.number(f"more_{name}", usual) or usual

    def cut(self, name: str, things: Sequence[Value], usual: int, total: int = 0) -> Cut:
        return Cut(name, things[: self.most(name, usual) or None], total or len(things))

    def card(self, id: str) -> Card | None:
        with suppress(NotFound, AmbiguousId):
            [card] = self.tracker.cards([id])
            return card if id in (card.issue.id, card.issue.uid) else None
        return None

    def addresses(self, words: Sequence[str]) -> dict[str, str]:
        """Of the words that are the id of an issue with a page. No other word becomes a link."""
        found = ((id, self.to.issue(id)) for id in self.tracker.known_ids(words))
        return {id: address for id, address in found if address}

    def markdown(self, text: str, checkbox: Callable[[Box], Markup] | None = None) -> Markup:
        return markdown.render(str(text), self.addresses, checkbox)
