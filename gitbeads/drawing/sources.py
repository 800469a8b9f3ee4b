"""The graph in the languages of other programs: Graphviz's DOT, and Mermaid."""

from __future__ import annotations

from gitbeads.drawing import labels
from gitbeads.drawing.graph import Graph
from gitbeads.drawing.labels import COLOURS, CRITICAL, LINE
from gitbeads.model.schema import PARENT

# Graphviz reads entities even in a plain string.
_DOT = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_MERMAID = {ord(char): f"#{ord(char)};" for char in '"#&<>`\\%$:;*_'}


def dot(graph: Graph) -> str:
    out = [
        f"// {labels.summary(graph)}",
        "digraph beads {",
        '  graph [rankdir=LR, pack=16, packmode="node", nodesep=0.15];',
        '  node [shape=box, style="rounded,filled", fontname="Helvetica", fontsize=11, width=2.6];',
        f'  edge [color="{LINE}", arrowsize=0.7];',
    ]
    critical = set(graph.path)
    for n, (node, facts) in enumerate(zip(graph.nodes, labels.facts(graph), strict=True)):
        lines = (labels.safe(node.id), *labels.title_lines(node), facts)
        fill, outline = COLOURS[labels.look(node.stage)]
        label = "".join(line.translate(_DOT) + "\\l" for line in lines)
        border = f'color="{CRITICAL}", penwidth=2.5' if n in critical else f'color="{outline}"'
        border += ", peripheries=2" if n == graph.focus else ""
        out.append(f'  n{n} [label="{label}", fillcolor="{fill}", {border}];')
    for edge in graph.lines():
        looks = ["style=dashed, arrowhead=none"] if edge.kind == PARENT else []
        looks += [f'color="{CRITICAL}", penwidth=2.5'] if graph.is_critical(edge) else []
        attributes = f" [{', '.join(looks)}]" if looks else ""
        out.append(f"  n{edge.tail} -> n{edge.head}{attributes};")
    return "\n".join([*out, "}", ""])


def mermaid(graph: Graph) -> str:
    out = ["flowchart LR", f"  %% {labels.summary(graph)}"]
    for n, (node, facts) in enumerate(zip(graph.nodes, labels.facts(graph), strict=True)):
        lines = (labels.safe(node.id), labels.cut(labels.safe(node.title), 60), facts)
        label = "<br>".join(line.translate(_MERMAID) for line in lines)
        shape = f'[["{label}"]]' if n == graph.focus else f'("{label}")'
        out.append(f"  n{n}{shape}:::{labels.look(node.stage)}")
    edges = graph.lines()
    out += [f"  n{tail} {'-.-' if kind == PARENT else '-->'} n{head}" for tail, head, kind in edges]
    for stage, (fill, outline) in COLOURS.items():
        out.append(f"  classDef {stage} fill:{fill},stroke:{outline},color:#1c2128")
    marked = f"stroke:{CRITICAL},stroke-width:3px"
    out += [f"  style n{n} {marked}" for n in graph.path]
    if numbers := [str(k) for k, edge in enumerate(edges) if graph.is_critical(edge)]:
        out.append(f"  linkStyle {','.join(numbers)} {marked}")
    return "\n".join([*out, ""])
