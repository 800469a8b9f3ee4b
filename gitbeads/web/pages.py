"""The pages: what each one reads, and the template that shows it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from markupsafe import Markup

from gitbeads.api.results import Graph
from gitbeads.api.tracker import Tracker
from gitbeads.drawing import labels
from gitbeads.drawing.svg import svg
from gitbeads.errors import AmbiguousId, BeadsError, NotFound
from gitbeads.model import boxes, limits, times
from gitbeads.model.arguments import Filters
from gitbeads.model.schema import PARENT
from gitbeads.model.stages import stage_name
from gitbeads.model.text import count, to_json
from gitbeads.model.types import Value
from gitbeads.web import changes, forms, markdown
from gitbeads.web.actions import conflict_mark
from gitbeads.web.addresses import Addresses

Query = Mapping[str, str]

#: Nothing inline and nothing from elsewhere can run or load.
POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'"
SORTS = {
    "priority": "Most urgent",
    "updated": "Last changed",
    "newest": "Newest",
    "oldest": "Oldest",
    "due": "Due first",
    "title": "By title",
}
#: What is typed in the search box is a query if it starts with a comparison.
_QUERY = re.compile(r"(?i)[\s(]*(not[\s(]+)?[a-z_][\w.]*\s*(!=|[<>]=?|=)")
_MOST_SESSIONS = 100
_MOST_WAITING = 100
_MOST_CHANGES = 50
#: Headings for an edge's type: as seen from the issue that has it, and from its target.
_HEADINGS = {PARENT: ("Part of", "Children"), "blocks": ("Depends on", "Blocks")}

_TEMPLATES = Environment(
    loader=PackageLoader("gitbeads.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {"stage_name": stage_name, "look": labels.look, "counted": count}
_TEMPLATES.filters["number"] = "{:,}".format
_TEMPLATES.filters["local"] = lambda text: times.format_local(times.instant(text) or 0)
_TEMPLATES.filters["whole_day"] = times.whole_day
_TEMPLATES.filters["as_text"] = lambda value: value if isinstance(value, str) else to_json(value)
_TEMPLATES.tests["past"] = pass_context(
    lambda page, text: (times.instant(text) or times.NEVER) < page["now"]
)
_TEMPLATES.globals |= {"policy": POLICY, "sorts": SORTS, "mark": forms.mark}


class Pages:
    def __init__(self, tracker: Tracker, to: Addresses, version: str = "") -> None:
        self._tracker = tracker
        self._to = to
        self._shared = {
            "to": to,
            "version": version,
            "project": tracker.project_name,
            "at": tracker.at,
            "now": tracker.now,
            "now_text": times.format_utc(tracker.now),
            # Only a whole page calls this, and an exported one never does.
            "waiting": lambda: len(tracker.inbox()),
            "writable": not to.exported and tracker.is_writable,
        }

    def show(self, page: Callable[[Pages, Query], str], query: Query) -> str:
        """A page, all parts of which agree."""
        return self._tracker.consistently(lambda: page(self, query))

    def render(self, template: str, **values: Value) -> str:
        page = _TEMPLATES.get_template(template + ".html")
        return page.render(self._shared | {"page": template} | values)

    def board(self, query: Query) -> str:
        columns = {
            stage: self._tracker.page(
                stage,
                _words(query),
                sort="updated" if stage == "closed" else "priority",
                number=_number(query.get(f"page_{stage}"), 1),
                **_filters(query),
            )
            for stage in self._tracker.stages()
        }
        return self.render("board", query=query, columns=columns, choices=self._choices())

    def list(self, query: Query) -> str:
        shown = self._tracker.page(
            query.get("stage"),
            _words(query),
            sort=query.get("sort") or "priority",
            number=_number(query.get("page_list"), 1),
            **_filters(query),
        )
        stages = self._tracker.stages()
        return self.render("list", query=query, shown=shown, choices=self._choices(), stages=stages)

    def graph(self, query: Query) -> str:
        def around(id: str | None) -> Graph:
            everything, most = bool(query.get("all")), limits.READABLE_GRAPH
            return self._tracker.graph(id, all=everything, limit=most, **_filters(query))

        try:
            found, remark = around(query.get("id") or None), ""
        except (NotFound, AmbiguousId):  # it may be half typed
            found, remark = (
                around(None),
                f"{query['id']} is not one issue, so all are shown." if query.get("id") else "",
            )
        steps = [self._tracker.get(found.nodes[n].key) for n in found.path]
        return self.render(
            "graph",
            query=query,
            graph=found,
            summary=labels.summary(found),
            remark=remark,
            steps=steps,
            picture=Markup(svg(found, self._to.issue)),
            choices=self._choices(),
        )

    def charts(self, query: Query) -> str:
        numbers = self._tracker.stats(days=_number(query.get("days"), 30))
        columns = {s: self._tracker.page(s).total for s in ("ready", "in_progress", "blocked")}
        return self.render("charts", query=query, stats=numbers, columns=columns)

    def sessions(self, query: Query) -> str:
        found = [session for session in self._tracker.sessions() if not session["current"]]
        found = sorted(found, key=lambda session: not session["alive"])[:_MOST_SESSIONS]
        shown = [
            {**s, "cards": self._tracker.page(ids=s["issues"]).cards if s["issues"] else []}
            for s in found
        ]
        return self.render("sessions", sessions=shown)

    def inbox(self, query: Query) -> str:
        tracker, items = self._tracker, self._tracker.inbox()
        shown = []
        for item in items[:_MOST_WAITING]:
            known = item["issue_id"] in tracker.known_ids([item["issue_id"]])
            issue = tracker.get(item["issue_id"]) if known else None
            asked = issue.data.get("requests", ()) if issue else ()
            request = next((one for one in asked if one["id"] == item["id"]), None)
            shown.append({**item, "issue": issue, "request": request})
        has_lost = any(item["kind"] == "displaced" for item in items)
        lost = (
            [c for c in tracker.conflicts() if c.displaced_by == tracker.actor] if has_lost else []
        )
        return self.render(
            "inbox",
            items=[item for item in shown if item["kind"] != "displaced"],
            conflicts=[(conflict, conflict_mark(conflict)) for conflict in lost[:_MOST_WAITING]],
            more=len(items[_MOST_WAITING:]),
        )

    def digest(self, query: Query) -> str:
        agents = self._tracker.digest(query.get("since") or "yesterday")
        entries = (
            entry
            for agent in agents
            for part in agent.values()
            if isinstance(part, list)
            for entry in part
        )
        known = self._tracker.known_ids([entry.partition(" ")[0] for entry in entries])
        return self.render("digest", query=query, agents=agents, known=known)

    def picks(self, query: Query) -> str:
        """The options of a field that takes ids."""
        return self.render(
            "picks", cards=self._tracker.page("unfinished", query.get("q", "")).cards
        )

    def issue(self, query: Query) -> str:
        def addresses(words: Sequence[str]) -> dict[str, str]:
            return {id: self._to.issue(id) for id in self._tracker.known_ids(words)}

        found = self._tracker.issue_page(query.get("id", ""))
        related: dict[str, Value] = {heading: [] for pair in _HEADINGS.values() for heading in pair}
        for link in found.links:
            words = link.kind.replace("-", " ").capitalize()
            heading = _HEADINGS.get(link.kind, (words, f"{words} (incoming)"))[link.incoming]
            if isinstance(link.other, str) or not link.other.is_request:
                related.setdefault(heading, []).append(link.other)
        return self.render(
            "issue",
            card=found.card,
            issue=found.card.issue,
            related={heading: others for heading, others in related.items() if others},
            markdown=lambda text: markdown.render(str(text), addresses),
            commits=found.commits,
            boxes=boxes.find(found.card.issue.acceptance_criteria),
        )

    def history(self, query: Query) -> str:
        """Merged after the issue's page, which should not wait for a walk through every commit."""
        issue = self._tracker.get(query.get("id", ""))
        found = self._tracker.log(issue.uid, _MOST_CHANGES + 1)
        entries = [(entry, changes.in_words(entry)) for entry in found[:_MOST_CHANGES]]
        more, is_remote = found[_MOST_CHANGES:], self._tracker.is_remote
        return self.render("history", entries=entries, more=more, id=issue.id, is_remote=is_remote)

    def form(self, query: Query) -> str:
        issue = self._tracker.get(query["id"]) if query.get("id") else None
        choices = self._choices() | {"status": self._tracker.choices("status")}
        preset = {"parent": query["parent"]} if query.get("parent") else {}
        return self.render(
            "form", values=forms.values(issue) | preset, issue=issue, choices=choices
        )

    def _choices(self) -> dict[str, Sequence[str]]:
        return {field: self._tracker.choices(field) for field in ("type", "assignee", "label")}

    def error(self, error: BeadsError) -> str:
        return self.render("error", error=error)


def _words(query: Query) -> str:
    return "" if _QUERY.match(query.get("q", "")) else query.get("q", "")


def _filters(query: Query) -> Filters:
    names = {"issue_type": "type", "priority": "priority", "assignee": "assignee"}
    names |= {"labels": "label", "parent": "parent"}
    chosen: Value = {name: query[word] for name, word in names.items() if query.get(word)}
    if _QUERY.match(query.get("q", "")):
        chosen["where"] = query["q"]
    filters: Filters = chosen
    return filters


def _number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default
