"""Dates as bd's users type them, on its command line and in queries."""

from __future__ import annotations

import re
from datetime import date, timedelta

from gitbeads.model import times

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


_UNITS = "hour|day|week|month|year"


def when(text: str) -> str:
    word = in_our_words(text, times.day_of(times.now()))
    return times.parse(word) if word else ""


def in_our_words(text: str, today: date) -> str:
    """To bd, `+2m` is two months. It also takes `next monday`, `in 3 days` and `2 weeks ago`."""
    word = re.sub(rf"^next ({_UNITS})$", r"in 1 \1", text.strip().lower())
    if (day := word.removeprefix("next ")) in _WEEKDAYS:
        ahead = (_WEEKDAYS.index(day) - today.weekday() - 1) % 7 + 1
        word = str(today + timedelta(days=ahead))
    elif span := re.fullmatch(rf"(?:in )?(\d+) ({_UNITS})s?( ago)?", word):
        word = f"{'-' if span[3] else '+'}{span[1]}{span[2][0]}"
    if span := re.fullmatch(r"([+-]?\d{1,3})([my])", word):
        year, month = divmod(today.month - 1 + int(span[1]) * (12 if span[2] == "y" else 1), 12)
        word = str(date(today.year + year, month + 1, 1) + timedelta(days=today.day - 1))
    return word
