"""Instants, as microseconds since 1970, and their spellings."""

from __future__ import annotations

import time
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from gitbeads.errors import InvalidInput
from gitbeads.model.text import count

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
NEVER = 2**63 - 1

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)
_FIRST = (datetime.min.replace(tzinfo=UTC) - _EPOCH) // _TICK
_LAST = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // _TICK
_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_RFC3339 = r"(?a)\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)"


def now() -> int:
    return time.time_ns() // 1000


def in_past(instant: int) -> int:
    """The nearest instant from 1970 to now, for one that another clone may have written."""
    return min(max(0, instant), now())


def format_utc(instant: int) -> str:
    """RFC 3339, in UTC. An instant outside the years 1 to 9999 is spelled as the nearest inside."""
    moment = _EPOCH + max(_FIRST, min(instant, _LAST)) * _TICK
    return moment.isoformat().replace("+00:00", "Z")


def format_local(instant: int, pattern: str = "%Y-%m-%d %H:%M") -> str:
    try:
        return time.strftime(pattern, time.localtime(instant // SECOND))
    except (OverflowError, OSError, ValueError):
        return format_utc(instant)


def day_of(instant: int) -> date:
    """The local day."""
    return date.fromtimestamp(instant // SECOND)


def midnight(day: date) -> int:
    """The start of a local day."""
    return int(datetime.combine(day, datetime.min.time()).timestamp()) * SECOND


def instant(text: object) -> int | None:
    """The instant of a stored time, or None if it is not one."""
    return _instant(text) if isinstance(text, str) else None


@lru_cache(maxsize=16)  # an issue's few times are each checked, compared and indexed
def _instant(text: str) -> int | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return (moment - _EPOCH) // _TICK if moment.tzinfo else None


def is_ahead(text: object) -> bool:
    return (instant(text) or 0) > now()


def duration(text: str) -> int:
    """A length of time such as `30m`, `2h` or `1d12h`."""
    import re

    if not re.fullmatch(r"(?a)(\d{1,6}[smhdw]){1,5}", text):
        raise InvalidInput(f"{text!r} is not a length of time", "Write it like 90s, 30m, 2h or 3d.")
    return sum(int(number) * _UNITS[unit] for number, unit in re.findall(r"(\d+)(.)", text))


def normalize(text: str, *, local: bool) -> str:
    """An ISO 8601 date or time as RFC 3339. One that already is keeps its spelling.

    Without an offset it is read in the local zone if `local`, and in UTC otherwise.
    """
    import re

    text = text.strip()
    if re.fullmatch(_RFC3339, text) and instant(text) is not None:
        return text
    loose = re.sub(r" ?(UTC|GMT)$", "Z", text.upper())
    if parts := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)([ T].*)?", loose):
        loose = f"{parts[1]}-{parts[2]:0>2}-{parts[3]:0>2}{parts[4] or ''}"
    try:
        moment = datetime.fromisoformat(re.sub(r" (?=[+-]\d\d:?\d\d$)", "", loose))
        if moment.tzinfo is None:
            moment = moment.astimezone() if local else moment.replace(tzinfo=UTC)
        return format_utc((moment.astimezone(UTC) - _EPOCH) // _TICK)
    except OverflowError:
        raise InvalidInput(
            f"{text[:60]!r} is outside the years 1 to 9999 in UTC", "Choose a nearer date."
        ) from None
    except (ValueError, OSError):
        raise InvalidInput(
            f"{text[:60]!r} is not a date with the year first",
            "Write it like 2027-03-01, 2027-03-01T09:00 or 2027-03-01T09:00:00+01:00.",
        ) from None


def parse(text: str, present: int | None = None) -> str:
    """A time as a person types it: a local date or time, `now`, `tomorrow`, `+3d` or `-2h`."""
    import re

    word, present = text.strip().lower(), present or now()
    if word == "now":
        return format_utc(present)
    if word in _DAYS:
        text = (day_of(present) + timedelta(days=_DAYS[word])).isoformat()
    elif offset := re.fullmatch(r"([+-]?)((?:\d+[smhdw])+)", word):
        span = duration(offset[2]) * (-1 if offset[1] == "-" else 1)
        return format_utc(max(0, present // SECOND * SECOND + span))
    return normalize(text, local=True)


def is_day(text: str) -> bool:
    """Whether what `parse` was given names a day, and no time of it."""
    word = text.strip().lower()
    return word in _DAYS or all(c.isdigit() or c in "-/." for c in word)


def in_words(length: float) -> str:
    """A length of time, roughly, in words."""
    for unit, name in ((DAY, "day"), (HOUR, "hour")):
        if length >= 1.99 * unit:
            return count(round(length / unit), name)
    return count(round(length / MINUTE), "minute")


def first_wins() -> int:
    """A stamp that loses to any edit. It falls as time goes on, so of two the earlier wins."""
    return max(0, 2**33 - now() // SECOND)


def parse_deadline(text: str) -> str:
    """As `parse`, but a day with no time means its end, spelled in the local zone."""
    when = parse(text)
    if not is_day(text):
        return when
    try:
        day = datetime.fromisoformat(format_local(instant(when) or 0, "%4Y-%m-%d"))
        end = day.replace(hour=23, minute=59, second=59).astimezone().isoformat()
    except (ValueError, OverflowError, OSError):
        return when
    return end if len(end) == len("2027-03-01T23:59:59+01:00") else when


def whole_day(text: object) -> str:
    """The day that `parse_deadline` was given, which is the same in every zone; or else ""."""
    return (
        text[:10] if isinstance(text, str) and text[10:20] in ("T23:59:59+", "T23:59:59-") else ""
    )
