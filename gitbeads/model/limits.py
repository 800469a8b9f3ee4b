"""The limits of the format, and the check that a value keeps to them."""

from __future__ import annotations

from gitbeads.errors import InvalidInput, LimitExceeded
from gitbeads.model.times import DAY
from gitbeads.model.types import Value

MIB = 1024 * 1024

NAME_CHARS = 512
LINE_CHARS = 4096
VALUE_BYTES = 8 * MIB
#: An edit may grow a record this far. Readers accept more, because a merge adds two together.
RECORD_WRITE_BYTES = 16 * MIB
OBJECT_BYTES = 64 * MIB
IMPORT_LINE_BYTES = 64 * MIB
#: The size of a recap, unless another is asked for.
RECAP_BYTES = 9500
#: Days after which untouched work is stale, and a closed issue can be compacted.
QUIET_DAYS = 30
#: How long a check may run, unless the setting says otherwise.
CHECK_TIME = "30m"
#: How long the work of a run that has died stays claimed.
RUN_LEASE = "10m"
#: The lease on work that was closed on an isolated branch, which main does not know of yet.
UNTIL_MERGED = 14 * DAY
#: Between two fetches for news, unless the user says otherwise.
NEWS_SECONDS = 10
#: Past this many issues a drawing is no longer read, only scrolled.
READABLE_GRAPH = 300
#: Issues on a page of the board.
PAGE = 50
#: A search with this many exact matches is not loosened.
ENOUGH_MATCHES = 5
#: How many stale and overdue issues the statistics name.
LISTED = 10
#: How many of the values in use a filter of the board offers.
CHOICES = 200
NESTING = 32
TREE_DEPTH = 8
MAX_TIME = 2**63 - 1


def check_length(what: str, text: str, most: int) -> str:
    if len(text) > most:
        raise LimitExceeded(
            f"{what} has {len(text):,} characters; the limit is {most:,}",
            "Shorten it. Long text belongs in the description.",
        )
    return text


def check_count(what: str, number: int | None) -> None:
    if number is not None and number < 0:
        raise InvalidInput(f"the {what} {number} is negative", "Give 0 or more.")


def check_text(what: str, text: str) -> None:
    if not text.strip():
        raise InvalidInput(f"{what} is empty", "Give it some text.")
    check_value(what, text)


def check_value(what: str, value: Value) -> None:
    """Refuse a value that is too large, too deep, or of a kind that records cannot hold."""
    size = _measure(what, value, 0)
    if size > VALUE_BYTES:
        raise LimitExceeded(
            f"{what} has {size:,} bytes; the limit is {VALUE_BYTES:,} ({VALUE_BYTES // MIB} MiB)",
            "Commit it as a file, and name the file in the issue.",
        )


def _measure(what: str, value: Value, depth: int) -> int:
    kind = type(value)
    if kind is str:
        try:
            return len(value) if value.isascii() else len(value.encode())
        except UnicodeEncodeError:
            raise InvalidInput(f"{what} is not valid Unicode text", "Pass it as UTF-8.") from None
    if kind is dict and {*map(type, value)} <= {str}:
        value = [*value, *value.values()]
    elif (
        value is None
        or kind is bool
        or (kind is int and -(2**64) <= value < 2**64)
        or (kind is float and value - value == 0)  # neither NaN nor an infinity
    ):
        return 1
    elif kind is bytes:
        return len(value)
    elif kind is not list:
        raise InvalidInput(
            f"{what} holds a value ({kind.__name__}) that cannot be stored",
            "Use text, finite numbers of up to 64 bits, true, false, null, lists and objects.",
        )
    if depth >= NESTING:
        raise LimitExceeded(f"{what} is nested more than {NESTING} deep", "Flatten it.")
    size = 1
    for item in value:
        is_plain = type(item) is str and item.isascii()
        size += len(item) if is_plain else _measure(what, item, depth + 1)
    return size
