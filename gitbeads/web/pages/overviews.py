"""The pages of many issues: the board, the list, the graph and the charts."""

from __future__ import annotations

from markupsafe import Markup

from gitbeads.api.results import Graph
from gitbeads.drawing import labels
from gitbeads.drawing.svg import svg
from gitbeads.errors import AmbiguousId, NotFound
from gitbeads.model import limits
from gitbeads.model.arguments import Filters
from gitbeads.model.types import Value
from gitbeads.web.view import Cut, View

#: By the name of a filter, its word in an address.
_FILTERS = {
    "issue_type": "type",
    "priority": "priority",
    "assignee": "assignee",
    "labels": "label",
    "parent": "parent",
}


def _filters(view: View) -> Filters:
    chosen: Value = {name: view.query[w] for name, w in _FILTERS.items() if view.query.get(w)}
    filters: Filters = chosen
    return filters


def board(view: View) -> str:
    text, filters = view.query.get("q", ""), _filters(view)
    columns = {}
    for stage in view.stages:
        sort = "closed" if stage == "closed" and not text else None
        number = view.number(f"page_{stage}", 1)
        columns[stage] = view.tracker.page(
            stage, text, sort=sort, number=number, as_column=True, **filters
        )
    return view.render("board", columns=columns)


def listing(view: View) -> str:
    stage = view.query.get("stage") or None
    shown = view.tracker.page(
        None if stage == "all" else stage,
        view.query.get("q", ""),
        sort=view.query.get("sort") or None,
        number=view.number("page_list", 1),
        all=stage == "all",
        **_filters(view),
    )
    return view.render("list", shown=shown)


def graph(view: View) -> str:
    def around(id: str | None) -> Graph:
        most = view.most("graph", limits.READABLE_GRAPH) or limits.READABLE_GRAPH
        return view.tracker.graph(id, all=bool(view.query.get("all")), limit=most, **_filters(view))

    id, remark = view.query.get("id") or None, ""
    try:
        found = around(id)
    except (NotFound, AmbiguousId):  # it may be half typed
        found, remark = around(None), f"{id} is not one issue, so all are shown."
    abandoned = {one.card.key for one in view.holdings if one.gone}
    return view.render(
        "graph",
        drawn=Cut("graph", found.nodes, len(found.nodes) + found.omitted),
        summary=labels.summary(found),
        remark=remark,
        steps=view.tracker.cards([found.nodes[n].key for n in found.path]),
        picture=Markup(svg(found, view.to.issue, abandoned)),
    )


def charts(view: View) -> str:
    listed = max(view.most(name, limits.LISTED) for name in ("overdue", "stale"))
    numbers = view.tracker.stats(days=view.number("days", limits.QUIET_DAYS), listed=listed)
    return view.render("charts", stats=numbers)
