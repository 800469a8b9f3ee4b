"""What comes of two edits to one record: texts that merge, and values that lose."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gitbeads.model import displaced, ids, limits, spells
from gitbeads.model.attention import UNMEANT
from gitbeads.model.claims import holder, is_held
from gitbeads.model.origins import OUTSIDE
from gitbeads.model.records import merge, same, value_of, values
from gitbeads.model.schema import LONG_TEXTS, REQUEST_TYPES
from gitbeads.model.secrets import REPLACEMENT
from gitbeads.model.types import Oid, Record, Register, Value
from gitbeads.model.view import joined_notes
from gitbeads.store import layout

#: Every edit writes these, so two edits always disagree on them, and nothing is lost by it.
BOOKKEEPING = (
    "created_at",
    "created_by",
    "updated_at",
    "started_at",
    "imported",
    "claim/",
    "closes/",
    "code",
    "metadata/request",
    displaced.PREFIX,
    spells.PREFIX,
    UNMEANT,
)
_ENDED_ALIKE = (REQUEST_TYPES["review"], REQUEST_TYPES["gate"])
_TEXTS = {layout.ISSUES: LONG_TEXTS, layout.MEMORIES: ("value",), layout.SETTINGS: ()}
#: These stand for a file or a service, which cannot be told anything.
_NOBODY = ("", *OUTSIDE)


@dataclass(frozen=True)
class Conflict:
    """Both sides changed one field. The later edit was kept."""

    id: str
    uid: str
    field: str
    kept: Value
    kept_by: str
    displaced: Value
    displaced_by: str
    #: A commit in which the displaced value can still be read.
    displaced_in: str
    #: The kind of record: `issues`, `memories` or `settings`.
    kind: str
    #: For a long text, the one that both sides started from, if the history still has it.
    base: str | None = None

    def settled(self, *, keep: bool) -> Value:
        """The displaced value, or with `keep` the winner. A text keeps all that did not clash."""
        return self._mixed("theirs" if keep else "ours") or (self.kept if keep else self.displaced)

    def both(self) -> str | None:
        """For two long texts: one with the lines of both, for a person to edit."""
        texts = (self.displaced, self.kept)
        if self.field not in _TEXTS.get(self.kind, ()) or not all(type(t) is str for t in texts):
            return None
        return self._mixed("union") or "\n\n".join(texts)

    def _mixed(self, favour: str) -> str | None:
        from gitbeads.git import text_merge

        if not all(text and type(text) is str for text in (self.base, self.displaced, self.kept)):
            return None
        return text_merge.merged(self.base or "", self.displaced, self.kept, favour)


def name_of(kind: str, record: Record) -> str:
    return str(value_of(record, "id") or value_of(record, "key") or kind)


class Versions(NamedTuple):
    """One record in the base and on both sides."""

    path: str
    before: Record
    mine: Record
    other: Record

    def contests(self) -> Iterator[tuple[str, Register, Register]]:
        """(key, winner, loser) wherever the join passes over a change."""
        merged = merge(self.mine, self.other)
        for key in sorted((self.mine.keys() & self.other.keys()) - self._uncontested(merged)):
            won = merged[key]
            lost = self.other[key] if won is self.mine[key] else self.mine[key]
            is_change = lost != self.before.get(key) and not key.startswith(BOOKKEEPING)
            # A keyed issue's first values give way in silence.
            is_change = is_change and (lost[0] > 2**33 or key == "prefix" or lost[1] in _NOBODY)
            if is_change and not _agree(key, won, lost):
                yield key, won, lost

    def _uncontested(self, merged: Record) -> set[str]:
        """The keys for which nobody has to choose between the two values."""
        if value_of(merged, "issue_type") in _ENDED_ALIKE:
            return {"closed"}
        # A claim decides these. So does main's record of work that an isolated branch made.
        is_decided = is_held(merged) or ("id" in self.mine) != ("id" in self.other)
        return {"status", "assignee"} if is_decided else set()

    def conflict(self, key: str, won: Register, lost: Register, ours: Oid, theirs: Oid) -> Conflict:
        kind, uid = layout.identify(self.path) or (self.path, "")
        name = name_of(kind, merge(self.mine, self.other))
        commit = ours if lost is self.mine[key] else theirs
        base = self._base(key) if key in _TEXTS.get(kind, ()) else None
        return Conflict(name, uid, key, won[2], won[1], lost[2], lost[1], commit, kind, base)

    def _base(self, key: str) -> Value:
        return joined_notes(self.before) if key == "notes" else value_of(self.before, key)

    def reconciled(
        self, ours: Oid, theirs: Oid, *, across_purge: bool
    ) -> tuple[Record, list[Conflict]]:
        """The registers to write on top of the join, and the conflicts that remain.

        They follow from the three versions alone, so clones that do this at once agree.
        """
        kind = (layout.identify(self.path) or ("",))[0]
        written: Record = {}
        conflicts = []
        for key, won, lost in self.contests():
            base, after = self._base(key), _just_after(won, lost)
            # A purge gives new stamps to values that nobody changed.
            if across_purge and key in self.before and same(lost[2], value_of(self.before, key)):
                continue
            if (
                across_purge
                and REPLACEMENT in str(won[2])
                and same(won[2], value_of(self.before, key))
            ):
                written[key] = (after, lost[1], lost[2])
            elif key in _TEXTS.get(kind, ()) and (text := _merged(base, won, lost)) is not None:
                written |= {key: (after, won[1], text)} if text != won[2] else {}
            else:
                conflicts.append(self.conflict(key, won, lost, ours, theirs))
                if kind in _TEXTS and (across_purge or lost[1] not in _NOBODY):
                    written |= displaced.entry(key, lost)
        return written, conflicts

    def remarks(self) -> Iterator[str]:
        """What neither author would expect, although nothing was displaced."""
        name = value_of(self.mine, "id")
        one, two = (
            {key for key in values(side) if side[key] != self.before.get(key)}
            for side in (self.mine, self.other)
        )
        if one and two and ("deleted" in one) != ("deleted" in two):
            yield f"{name} was deleted on one side and edited on the other; see `git beads restore`"
        merged = merge(self.mine, self.other)
        if is_held(merged) and (claim := holder(merged)) and not value_of(merged, "closed"):
            wanted = value_of(merged, "status"), value_of(merged, "assignee")
            if wanted != ("in_progress", claim.actor) and (claim.key in one) != (claim.key in two):
                yield f"{name} stays with {claim.actor}, whose claim another change had not seen"
        parents = [
            {key for key in keys if key.startswith("dep/parent-child/")}
            for keys in (one - two, two - one)
        ]
        if all(parents):
            yield (
                f"{name} got a new parent on each side; choose one with `git beads update --parent`"
            )


def _just_after(won: Register, lost: Register) -> int:
    """Merges of one winner with two losers get two times, or they would share a displaced key."""
    spread = int(ids.derive_uid("merged", str(lost[0]), lost[1])[:4], 16)
    return min(won[0] + 1 + spread, limits.MAX_TIME)


def _merged(base: Value, won: Register, lost: Register) -> str | None:
    from gitbeads.git import text_merge

    if not all(text and isinstance(text, str) for text in (base, won[2], lost[2])):
        return None
    text = text_merge.merged(base, won[2], lost[2])
    fits = text is not None and len(text.encode()) <= limits.VALUE_BYTES
    return text if fits and won[0] < limits.MAX_TIME else None


def _agree(key: str, won: Register, lost: Register) -> bool:
    one, two = won[2], lost[2]
    if isinstance(one, dict) and isinstance(two, dict):
        # Two people who add one edge, or close for one reason, agree.
        incidental = ("at", "by", "session", "created_at", "created_by")
        one, two = ({k: v for k, v in side.items() if k not in incidental} for side in (one, two))
    elif key == "prefix" and "" in (won[1], lost[1]):
        return True  # a default, which nobody chose
    return same(one, two)
