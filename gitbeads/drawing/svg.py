"""The graph as SVG. Colours are attributes, which any viewer obeys and any page can override."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from html import escape

from gitbeads.drawing import labels
from gitbeads.drawing.graph import Edge, Graph
from gitbeads.drawing.labels import COLOURS, CRITICAL, LINE
from gitbeads.drawing.layout import HEIGHT, WIDTH, Layout, arrange
from gitbeads.model.schema import PARENT

_MARGIN = 20
_CAPTION = 30
_KEY = "Arrows lead to what waits. Dashes join an epic to its children. Red is the critical path."


def svg(
    graph: Graph, link: Callable[[str], str] | None = None, abandoned: Container[str] = ()
) -> str:
    """A whole picture; or with `link`, which gives any address of a node's key, part of a page.

    `abandoned` has the keys of the issues whose holder is gone.
    """
    layout = arrange(graph)
    top = _MARGIN + (0 if link else _CAPTION)
    width = round(max(layout.width, 0 if link else 900)) + 2 * _MARGIN
    height = round(layout.height) + top + _MARGIN
    out = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="{-_MARGIN} {-top} {width} {height}" font-size="12" '
        f'font-family="system-ui, Helvetica, Arial, sans-serif" aria-label="Dependency graph">',
        "<defs>",
        *(
            f'<marker id="{name}" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="9" '
            f'markerHeight="9" markerUnits="userSpaceOnUse" orient="auto-start-reverse">'
            f'<path d="M0 0L8 4L0 8z" fill="{colour}"/></marker>'
            for name, colour in (("arrow", LINE), ("arrow-critical", CRITICAL))
        ),
        "</defs>",
    ]
    if not link:
        out += [
            f'<rect x="{-_MARGIN}" y="{-top}" width="{width}" height="{height}" fill="#fff"/>',
            f'<text y="{8 - _CAPTION}" fill="#57606a">{labels.summary(graph)}. {_KEY}</text>',
        ]
    for edge in sorted(layout.lanes, key=graph.is_critical):
        out.append(_line(edge, layout, graph.is_critical(edge)))
    return "\n".join([*out, *_nodes(graph, layout, link, abandoned), "</svg>", ""])


def _line(edge: Edge, layout: Layout, critical: bool) -> str:
    (left, high), (right, low) = (layout.corners[n] for n in sorted(edge[:2]))
    x, y = left + WIDTH, high + HEIGHT / 2
    path = f"M{x:.0f} {y:.0f}"
    for position, (to_x, to_y) in enumerate([*layout.lanes[edge], (right, low + HEIGHT / 2)]):
        if position:
            path += f"H{(x := x + WIDTH):.0f}"
        middle = (x + to_x - 8) / 2
        path += f"C{middle:.0f} {y:.0f} {middle:.0f} {to_y:.0f} {to_x - 8:.0f} {to_y:.0f}h8"
        x, y = to_x, to_y
    end = "end" if edge.tail < edge.head else "start"
    arrow = f'marker-{end}="url(#{"arrow-critical" if critical else "arrow"})"'
    dashes = 'stroke-dasharray="3 4"'
    return (
        f'<path class="edge{" critical" * critical}" data-ends="{edge.tail} {edge.head}" '
        f'd="{path}" fill="none" stroke="{CRITICAL if critical else LINE}" '
        f'stroke-width="{2.5 if critical else 1.25}" {dashes if edge.kind == PARENT else arrow}/>'
    )


def _nodes(
    graph: Graph, layout: Layout, link: Callable[[str], str] | None, abandoned: Container[str]
) -> Iterator[str]:
    path = set(graph.path)
    for n, (node, facts) in enumerate(zip(graph.nodes, labels.facts(graph), strict=True)):
        x, y = layout.corners[n]
        look = labels.look(node.stage)
        fill, outline = COLOURS[look]
        border = f'stroke="{CRITICAL}" stroke-width="2.5"' if n in path else f'stroke="{outline}"'
        classes = f"node {look}{' critical' * (n in path)}{' focus' * (n == graph.focus)}"
        if node.key in abandoned:
            classes, facts = f"{classes} abandoned", f"Its agent is gone · {facts}"
        name = labels.safe(node.id)
        drawn = [
            f'<g class="{classes}" data-node="{n}" transform="translate({x:.0f} {y:.0f})">',
            f"<title>{escape(name)}: {escape(labels.safe(node.title))} ({escape(facts)})</title>",
            f'<rect class="ring" x="-4" y="-4" width="{WIDTH + 8}" height="{HEIGHT + 8}" rx="11" '
            f'fill="none" stroke="#1c2128" stroke-width="2"/>' * (n == graph.focus),
            f'<rect class="box" width="{WIDTH}" height="{HEIGHT}" rx="7" fill="{fill}" {border}/>',
            # An inner picture clips its text, whatever the viewer's font is.
            f'<svg x="10" width="{WIDTH - 16}" height="{HEIGHT}" fill="#1c2128">',
            f'<text y="16" font-weight="600">{escape(labels.cut(name, 30))}</text>',
            *(
                f'<text y="{31 + 14 * row}">{escape(line)}</text>'
                for row, line in enumerate(labels.title_lines(node))
            ),
            f'<text class="facts" y="60" font-size="10" fill="#57606a">'
            f"{escape(labels.cut(facts, 40))}</text></svg></g>",
        ]
        shape = "".join(drawn)
        if link and (address := link(node.key)):
            shape = f'<a id="node-{escape(node.key)}" href="{escape(address)}">{shape}</a>'
        yield shape
