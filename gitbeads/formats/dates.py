"""Dates as spreadsheets and other trackers spell them, turned into ISO 8601. Nothing is guessed."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from gitbeads.errors import InvalidInput
from gitbeads.formats import languages

ORDERS = ("dmy", "mdy", "ymd")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
#: A word, or a month's number with its sign in Chinese, Japanese or Korean.
_WORD = re.compile(r"\d\d?[\u6708\uc6d4]|[^\W\d_]{2,}")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_CLOCK = re.compile(
    r"(?a)(?:,? at |,? |t)(\d\d?)(?=:| ?[ap]\.?m)(?::(\d\d))?(?::(\d\d)([.,]\d+)?)?"
    r"(?: ?([ap])\.?m\.?)? ?(z|utc|gmt)? ?([+-]\d\d(?::?\d\d)?)?(?: \(.*\))?$"
)
_NUMERIC = re.compile(r"(?a)(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)\.?")
#: A cell that lost its format shows days since this one. Five digits reach from 1927 to 2173.
_SERIAL_START = datetime(1899, 12, 30)


def _in_english(word: re.Match[str]) -> str:
    """The library is loaded only for a word that is not plain English."""
    if word[0] in (*_MONTHS, "am", "pm", "utc", "gmt"):
        return word[0]
    english = languages.date_words().get(word[0], word[0])
    return f" {english} " if word[0][0].isdigit() else english


def _split(text: str) -> tuple[str, str]:
    """The date as it is spelled, and the time of day as ISO 8601 spells it."""
    text = _WEEKDAY.sub("", " ".join(text.lower().split()))
    if len(text) < 100:
        text = _WORD.sub(_in_english, text)
    clock = _CLOCK.search(text) if len(text) < 100 else None
    if not clock:
        return text, ""
    hour, minute, second, fraction, half, utc, offset = clock.groups("")
    if half and int(hour) <= 12:
        hour = str(int(hour) % 12 + (12 if half == "p" else 0))
    zone = offset or ("Z" if utc else "")
    return text[: clock.start()], f"T{hour:0>2}:{minute:0>2}:{second:0>2}{fraction}{zone}"


def _only_order(parts: re.Match[str]) -> str | None:
    """The order that a date of three numbers must have, if only one fits it."""
    first, second = int(parts[1]), int(parts[3])
    if min(first, second) > 12 or max(first, second) > 31:
        return None
    return "dmy" if first > 12 else "mdy" if second > 12 else None


def find_order(cells: Iterable[tuple[int, str]]) -> str | None:
    """Whether the dates of one file, given with their lines, put the day or the month first."""
    proof: dict[str, str] = {}
    doubtful = ""
    for line, text in cells:
        if parts := _NUMERIC.fullmatch(_split(text)[0]):
            if order := _only_order(parts):
                proof.setdefault(order, f"{text!r} on line {line}")
            elif parts[2] != "." and int(parts[1]) != int(parts[3]) and int(parts[1]) <= 12:
                doubtful = doubtful or f"{text!r} on line {line}"
    if len(proof) == 1:
        return next(iter(proof))
    if doubtful:
        mixed = f" ({' and '.join(proof.values())} disagree)" if proof else ""
        raise InvalidInput(
            f"the date {doubtful} may have the day or the month first{mixed}",
            "Say which with --date-order dmy or --date-order mdy. Nothing was changed.",
        )
    return None


def to_iso(text: str, order: str | None = None) -> str:
    """The same date with the year first; or the text as it is, if it is not surely a date."""
    date, clock = _split(text)
    if re.fullmatch(r"(?a)\d{5}([.,]\d{1,20})?", date) and not clock:
        seconds = round(float(date.replace(",", ".")) * 86400)
        return (_SERIAL_START + timedelta(seconds=seconds)).isoformat()
    if parts := _NUMERIC.fullmatch(date):
        # Nobody writes the month first with dots.
        plain = parts[2] == "." or int(parts[1]) == int(parts[3])
        order = order or _only_order(parts) or ("dmy" if plain else None)
        if not order:
            return text
        year, month, day = (parts.group(1, 3, 4)[order.index(letter)] for letter in "ymd")
    else:
        filler = r"(?<=\d)(st|nd|rd|th)\b( of\b)?|\bde\b|[\u5e74\u65e5\ub144\uc77c]"
        words = re.findall(r"[^\W\d_]+|[0-9]+", re.sub(filler, " ", date))
        numbers = [word for word in words if word.isdigit()]
        months = [str(_MONTHS.index(word) + 1) for word in words if word in _MONTHS]
        if len(numbers) == 3 and len(numbers[0]) == 4 and not re.search("[a-z]", date):
            year, month, day = numbers
        elif (len(words), len(numbers), len(months)) == (3, 2, 1):
            month = months[0]
            year, day = numbers if len(numbers[0]) == 4 or order == "ymd" else numbers[::-1]
        else:
            return text
    if len(year) == 2:
        year = ("20" if year < "69" else "19") + year
    spelled = f"{year}-{month:0>2}-{day:0>2}"
    try:
        datetime.fromisoformat(spelled + clock)
    except ValueError:
        return text
    return spelled + clock
