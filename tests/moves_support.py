"""The table of moves as the manual shows it."""

from gitbeads.model.moves import MOVES


def as_markdown():
    yield "| Move | From | To | Does nothing in | Needs | Claim | Assignee | Requests that end |"
    yield "|---|---|---|---|---|---|---|---|"
    for name, move in MOVES.items():
        start = ", ".join(move.start)
        if move.forced:
            start += f"; by force, {', '.join(move.forced)}"
        cells = [name, start, move.end or "as it was", ", ".join(move.idle), ", ".join(move.needs)]
        yield f"| {' | '.join([*cells, move.claim, move.assignee, move.requests])} |"
