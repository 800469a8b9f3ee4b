"""The words and colours of a node, which all the drawings share."""

from __future__ import annotations

import unicodedata

from gitbeads.drawing.graph import Graph, Node
from gitbeads.model.stages import stage_name
from gitbeads.model.text import count, one_line

#: (fill, outline) for each stage.
COLOURS = {
    "ready": ("#e3f7e8", "#1a7f37"),
    "in_progress": ("#e1edff", "#0b5fd0"),
    "blocked": ("#fff6e0", "#b07d12"),
    "on_hold": ("#f4f1fb", "#8670c0"),
    "closed": ("#f1f2f4", "#a2a9b3"),
}
CRITICAL = "#d1242f"
LINE = "#8a929e"
_NOT_IN_XML = dict.fromkeys((0xFFFE, 0xFFFF, *range(0xD800, 0xE000)), "\ufffd")


def look(stage: str) -> str:
    """The built-in stage whose looks this one has."""
    return stage if stage in COLOURS else "in_progress"


def safe(text: str) -> str:
    return one_line(text).translate(_NOT_IN_XML)


def width(text: str) -> int:
    """How many columns of a terminal the text takes."""
    if text.isascii():
        return len(text)
    visible = (char for char in text if not unicodedata.combining(char))
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in visible)


def cut(text: str, columns: int) -> str:
    return text if width(text) <= columns else _start(text, columns - 1).rstrip() + "…"


def _start(text: str, columns: int) -> str:
    text = text[: max(columns, 0)]
    while text and width(text) > columns:
        text = text[:-1]
    return text


def title_lines(node: Node, columns: int = 31) -> list[str]:
    """The title on one or two lines."""
    title = " ".join(safe(node.title).split())
    if width(title) <= columns:
        return [title]
    first = _start(title, columns + 1)
    first = first[:space] if (space := first.rfind(" ")) > columns // 3 else first[:-1]
    return [first, cut(title[len(first) :].lstrip(), columns)]


def facts(graph: Graph) -> list[str]:
    """For each node, a line such as `Ready · P1 · in app-k3x9q2`."""
    parents = graph.parents()
    lines = []
    for n, node in enumerate(graph.nodes):
        words = [stage_name(node.stage), f"P{node.priority}"]
        words += [node.issue_type] if node.issue_type == "epic" else []
        words += [f"in {graph.nodes[parents[n]].id}"] if n in parents else []
        lines.append(safe(" · ".join(words)))
    return lines


def summary(graph: Graph) -> str:
    ready = sum(node.stage == "ready" for node in graph.nodes)
    words = f"{count(len(graph.nodes), 'issue')}, {ready:,} ready"
    if graph.path:
        words += f", {len(graph.path):,} on the critical path"
    return words + (f"; {graph.omitted:,} more left out" if graph.omitted else "")
