"""`graph`: the dependencies, drawn."""

from __future__ import annotations

import os
from collections.abc import Iterator

from gitbeads.cli.app import App
from gitbeads.cli.options import FILTERS, none_found
from gitbeads.cli.spec import Argument, Option, Result, command
from gitbeads.cli.style import Style, is_unicode
from gitbeads.errors import InvalidInput
from gitbeads.model import limits
from gitbeads.model.types import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.drawing.graph import Graph
    from gitbeads.drawing.outline import Row

_FORMATS = ("text", "dot", "mermaid", "svg")
_SUFFIXES = {".txt": "text", ".dot": "dot", ".gv": "dot", ".mmd": "mermaid", ".svg": "svg"}
_MARKS = {
    "ready": ("●", "green"),
    "in_progress": ("◐", "blue"),
    "blocked": ("○", "yellow"),
    "on_hold": ("◌", "magenta"),
    "closed": ("✓", "dim"),
}
#: For a terminal that cannot show the others.
_ASCII = str.maketrans("●◐○◌✓★│├└─┄→…", "o>x~v*|+`-.>~")
_NAMED = 4


@command(
    Argument("id", required=False),
    Option("format", "-f", "--format", metavar="WORD", help=", ".join(_FORMATS) + "."),
    Option("output", "-o", "--output", metavar="FILE", help="Write to FILE, not to stdout."),
    Option("everything", "--all", kind=bool, help="Closed issues too."),
    Option("depth", "-d", "--depth", kind=int, help="At most N steps from ID."),
    Option("limit", "-n", "--limit", kind=int, help="At most N issues; 0 for all. Default 300."),
    *FILTERS,
)
def graph(
    app: App,
    id: str | None,
    format: str | None,
    output: str | None,
    everything: bool,
    depth: int | None,
    limit: int | None,
    **filters: Value,
) -> Result:
    """Draw the dependency graph, or the part around ID.

    It shows where each issue stands, what is ready, and the critical path: the longest chain
    of unfinished work that must be done in order. JSON has no limit unless one is given.

    Examples:
      git beads graph
      git beads graph app-k3x9q2 --depth 2
      git beads graph --all -o plan.svg
      git beads graph --label backend --format mermaid
    """
    from gitbeads import files
    from gitbeads.drawing import labels

    output = None if output == "-" else output
    format = _format(format, output)
    if limit is None and not (app.json and format == "text" and not output):
        limit = limits.READABLE_GRAPH
    found = app.tracker.graph(id, all=everything, depth=depth, limit=limit, **filters)
    if found.omitted:
        app.warn(f"{found.omitted:,} more issues are left out; name an issue, or use --limit 0")
    if output:
        files.replace(output, [_drawn(found, format).encode()])
        report = {"format": format, "path": output, "issues": len(found.nodes)}
        return Result(report, lambda style: [style(f"Wrote {output}: {labels.summary(found)}")])
    if format != "text":
        text = _drawn(found, format)
        return Result({"format": format, "text": text}, lambda _: text)
    if not found.nodes:
        none = "No issues to draw." + ("" if everything else " --all includes closed ones.")
        return Result(found.data(), lambda _: [none_found(app, none)])
    return Result(found.data(), lambda style: _for_stdout(style, found))


def _format(word: str | None, output: str | None) -> str:
    if word is None and output:
        if (suffix := os.path.splitext(output)[1].lower()) not in _SUFFIXES:
            raise InvalidInput(
                f"cannot tell a format from the name {output}",
                f"Give --format, or end the name with one of: {', '.join(_SUFFIXES)}.",
            )
        return _SUFFIXES[suffix]
    if (word := (word or "text").lower()) not in _FORMATS:
        raise InvalidInput(f"{word!r} is not a format", f"Use one of: {', '.join(_FORMATS)}.")
    return word


def _drawn(found: Graph, format: str) -> str:
    from gitbeads.drawing import sources

    if format == "text":
        return "".join(line + "\n" for line in _text(Style(-1), found, 0))
    if format == "svg":
        from gitbeads.drawing.svg import svg

        return svg(found)
    return sources.dot(found) if format == "dot" else sources.mermaid(found)


def _for_stdout(style: Style, found: Graph) -> Iterator[str]:
    lines = _text(style, found, os.get_terminal_size(1).columns if style.terminal else 0)
    if is_unicode():
        return lines
    return (line.translate(_ASCII) for line in lines)


def _text(style: Style, found: Graph, columns: int) -> Iterator[str]:
    from gitbeads.drawing import labels
    from gitbeads.drawing.outline import outline

    path = set(found.path)
    groups = outline(found)
    for group in groups:
        if len(group) > 1:
            yield from (*(_row(style, found, row, path, columns) for row in group), "")
    if alone := [group[0] for group in groups if len(group) == 1]:
        if len(alone) < len(groups):
            yield style("On their own", "bold")
        yield from (*(_row(style, found, row, path, columns) for row in alone), "")
    yield style(labels.summary(found), "bold")
    if found.path:
        chain = " → ".join(found.nodes[n].id for n in found.path)
        yield f"{style('★ Critical path:', 'red')} {style(chain)}"
    marks = (f"{style(*mark)} {stage.replace('_', ' ')}" for stage, mark in _MARKS.items())
    yield "  ".join(marks) + "  └─ then  └┄ child"


def _row(style: Style, found: Graph, row: Row, path: set[int], columns: int) -> str:
    from gitbeads.drawing import labels

    node = found.nodes[row.node]
    notes = [] if node.stage in _MARKS else [node.stage]
    notes += ["epic"] if node.issue_type == "epic" else []
    for word, others in (("after", row.after), ("in", row.inside)):
        if others:
            more = f" and {len(others) - _NAMED} more" if len(others) > _NAMED else ""
            notes.append(f"{word} {', '.join(found.nodes[n].id for n in others[:_NAMED])}{more}")
    note = f" ({'; '.join(notes)})" if notes else ""
    star = " ★" * (row.node in path)
    title = labels.safe(node.title)
    if columns:
        used = labels.width(f"{row.lead}● {node.id} [P0]{star} {note}")
        title = labels.cut(title, max(columns - used, 16))
    focus = "bold" if row.node == found.focus else ""
    return (
        f"{style(row.lead, 'dim')}{style(*_MARKS[labels.look(node.stage)])} "
        f"{style(node.id, 'cyan', focus)} [P{node.priority}]{style(star, 'red')} "
        f"{style(title, 'dim' if node.stage == 'closed' else '', focus)}{style(note, 'dim')}"
    )


COMMAND = graph
