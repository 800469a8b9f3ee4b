"""Work that is closed without being done. Its reason says so, and thus survives any export."""

DUPLICATE = "Duplicate of"
SUPERSEDED = "Superseded by"
NOT_PLANNED = "Not planned"
#: What other trackers, and people, write for the same.
_WORDS = ("notplanned", "duplicate", "wontfix", "wontdo", "cancelled", "canceled", "declined")


def verdict(reason: object) -> str:
    """The start of a reason that says the work was dropped, such as `Not planned`; else ""."""
    if not isinstance(reason, str):
        return ""
    head = reason[:300].strip()
    for mark in (": ", ". ", "; ", " - ", " (", "\n"):
        head = head.partition(mark)[0]
    words = head.split()
    if " ".join(words[:2]).capitalize() in (DUPLICATE, SUPERSEDED) and len(words) > 2:
        # "Duplicate of the header removed" names no issue.
        return " ".join(words[:3]).rstrip(",") if len(words) == 3 or not words[2].isalpha() else ""
    return head if "".join(filter(str.isalpha, head.lower())) in _WORDS else ""


def reason_for(verdict: str, why: str | None) -> str:
    return f"{verdict}: {why}" if why else verdict
