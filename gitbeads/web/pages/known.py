"""The pages by name. Each has the template of that name, which also shows its errors."""

from __future__ import annotations

from collections.abc import Callable

from gitbeads.web.pages import fleet, inbox, issue, overviews, review
from gitbeads.web.view import View

#: All parts of one of these agree, as they are read at once.
PAGES: dict[str, Callable[[View], str]] = {
    "board": overviews.board,
    "list": overviews.listing,
    "graph": overviews.graph,
    "charts": overviews.charts,
    "sessions": fleet.sessions,
    "digest": fleet.digest,
    "landing": fleet.landing,
    "inbox": inbox.inbox,
    "issue": issue.issue,
    "review": review.review,
}
#: What a page fetches for itself: its dialogs, and what it should not have to wait for.
PARTS: dict[str, Callable[[View], str]] = {
    "form": issue.form,
    "picks": issue.picks,
    "moving": issue.moving,
    "history": issue.history,
    "overlaps": fleet.overlaps,
    "standing": review.standing,
    "diff": review.diff,
    "lines": review.lines,
}
