"""Who holds an issue.

Each claim has its own key, `claim/<id>`, since under one key the later of two claims would win,
even one made offline against one that the remote had accepted.
"""

import re
from typing import NamedTuple

from gitbeads.model import times
from gitbeads.model.records import value_of
from gitbeads.model.types import Document, Record

#: A lease that ends later than this from now is taken for the work of a wrong clock.
FARTHEST = 90 * times.DAY


class Claim(NamedTuple):
    since: int
    key: str
    until: int
    #: Microseconds that a renewal adds.
    lease: int
    session: str
    actor: str
    #: Whether the remote accepted it.
    confirmed: bool

    def value(self) -> Document:
        return {name: getattr(self, name) for name in self._fields if name != "key"}

    def view(self) -> Document:
        spelled = {"since": times.format_utc(self.since), "until": times.format_utc(self.until)}
        return {"session": self.session, "actor": self.actor, "confirmed": self.confirmed} | spelled


def claims(record: Record) -> list[Claim]:
    """The well-formed claims that were not withdrawn, oldest first."""
    found = []
    for key, (_, _, value) in record.items():
        if key.startswith("claim/") and isinstance(value, dict):
            claim = Claim._make((value | {"key": key}).get(name) for name in Claim._fields)
            shape = tuple(map(type, claim)) == (int, str, int, int, str, str, bool)
            if shape and min(claim.since, claim.until, claim.lease) >= 0:
                found.append(claim)
    return sorted(found)


def first_claimed(record: Record) -> int:
    """When that was; 0 if never. The key of a claim starts with its time, and outlasts it."""
    keys = (re.match(r"claim/([0-9a-f]{16})", key) for key in record)
    return min((int(key[1], 16) for key in keys if key), default=0)


def is_held(record: Record) -> bool:
    """Whether a claim decides its status. A move ends each claim that it sees, so one that is left
    was made or renewed elsewhere meanwhile. An import ends none, and its status stands."""
    _, actor, status = record.get("status", (0, "", None))
    is_overruled = status not in (None, "open", "in_progress") and actor == "import"
    return not is_overruled and holder(record) is not None


def is_in_other_hands(record: Record, session: str, actor: str) -> bool:
    """Whether another session has its claim from a remote, or another actor has it in progress or
    was handed it, as by a rejection.
    """
    status, assignee, handoff = (value_of(record, key) for key in ("status", "assignee", "handoff"))
    is_handed = status == "open" and isinstance(handoff, dict) and handoff.get("to") == assignee
    if not (status == "in_progress" or is_handed) or value_of(record, "closed"):
        return False
    if not is_handed and (held := holder(record)):
        return held.confirmed and held.session != session
    return assignee not in (None, actor)


def holder(record: Record) -> Claim | None:
    """The claim that counts, whether or not its lease has run out."""
    held = None
    for claim in claims(record):
        if held is None or claim.confirmed or held.until <= claim.since:
            held = claim
    return held
