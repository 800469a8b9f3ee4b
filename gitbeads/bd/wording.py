"""The words by which bd's callers know an error, put before our own."""

from __future__ import annotations

import re

from gitbeads.errors import BeadsError

#: How one of our messages starts, and what bd says in that case.
_WORDS = {
    r"no issue matches |\S+ is deleted": "no issue found (not found)",
    r"`bd (close|done|update)` needs ID": "no issue ID provided",
    r"`bd delete` needs ID": "no issue IDs provided",
    r"`bd show` needs ID": "at least one issue ID is required",
    r"create takes one title": "title required",
    r"the title cannot be empty": "title is required",
    r"there is nothing to search for": "search query is required",
    r".* is not a known type": "invalid issue type",
    r".* is not a known status": "invalid status",
    r"priority .* is not ": "invalid priority",
    r"estimate .* is not ": "estimate must be a non-negative number of minutes",
    r"an issue called .* already exists": "duplicate issue ID",
}


def message(error: BeadsError) -> str:
    theirs = (words for start, words in _WORDS.items() if re.match(start, error.message))
    return ": ".join([*theirs, error.message])
