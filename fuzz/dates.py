"""Dates and lengths of time, as people type them and as files hold them."""

from contextlib import suppress

from gitbeads.errors import BeadsError
from gitbeads.formats import dates
from gitbeads.model import times
from gitbeads.model.fields import Minutes

SEEDS = [
    text.encode()
    for text in (
        *("now", "tomorrow", "+3d", "-1d12h", "90s", "999999w", "2027-03-01", "2027/3/1 09:00 UTC"),
        *("2027-03-01T09:00:00.123456789+01:00", "0001-01-01T00:00:00+00:30", "2027-W09-1"),
        *("9999-12-31T23:59:59-00:30", "20270301T0900Z", "2027-03-01 09:00 -0800", "45000,5"),
        *("13/03/25 5:30 pm", "3-14-2025", "1.2.2025.", "Mon, 3rd of March 2025 at 9am GMT+1"),
        *("01/Mar/25 9:00 AM", "Mar 1, 2025 09:00:00 (CET)", "2025年3月1日", "1/2/25\n13/2/25"),
    )
]


def check(data):
    text = data.decode(errors="surrogateescape")
    if (moment := times.instant(text)) is not None:
        assert times.format_local(moment)
        assert times.instant(times.format_utc(moment)) is not None
    with suppress(BeadsError):
        assert times.duration(text) // times.MINUTE == Minutes().convert(text)
    with suppress(BeadsError):
        dates.find_order(enumerate(text.split("\n")))

    _stored(times.parse, text)
    for order in (None, *dates.ORDERS):
        iso = dates.to_iso(text, order)
        stored = _stored(lambda text: times.normalize(text, local=False), iso)
        if stored and (moment := times.instant(iso)) is not None:
            assert times.instant(stored) == moment
        assert times.instant(f"{dates.to_iso(iso, order)}Z") == times.instant(f"{iso}Z")


def _stored(parse, text):
    """What would be stored, which must read back as the same instant in the same spelling."""
    try:
        stored = parse(text)
    except BeadsError:
        return None
    assert times.instant(stored) is not None
    assert times.normalize(stored, local=True) == stored
    return stored
