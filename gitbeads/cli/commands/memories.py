"""`memories`: the facts that were kept."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import hints, render
from gitbeads.cli.app import App
from gitbeads.cli.options import EXACT, LIMIT
from gitbeads.cli.spec import Argument, Option, Result, command
from gitbeads.cli.style import Style


@command(
    Argument("words", "TEXT", many=True, required=False),
    Option("path", metavar="PATH", help="Only those about this file or folder."),
    EXACT,
    LIMIT,
)
def memories(
    app: App, words: list[str], path: str | None, exact: bool, limit: int | None
) -> Result:
    """List the memories, or those that hold some words.

    Examples:
      git beads memories
      git beads memories database
      git beads memories --path README.md
    """
    hints.refuse_verb(words, listing="memories", adding="remember TEXT", removing="forget KEY")
    found = app.tracker.memories(" ".join(words) if words else None, exact=exact, path=path)
    shown = found[: app.page(limit)["limit"] or None]

    def text(style: Style) -> Iterator[str]:
        for m in shown:
            facts = [m["author"], render.when(m["updated_at"])[:10], "pinned" * m["pinned"]]
            facts += [*m["paths"], *(f"#{label}" for label in m["labels"])]
            about = style(f"({', '.join(filter(None, facts))})", "dim")
            yield f"{style(m['key'], 'cyan')}: {style(m['value'])} {about}"
        yield from render.rest(style, len(found) - len(shown)) if found else ["No memories."]

    return Result(shown, text)


COMMAND = memories
