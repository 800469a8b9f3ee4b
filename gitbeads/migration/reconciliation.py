"""What a migration found on each side."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from gitbeads.formats.dialects import Incoming
from gitbeads.formats.remembered import Memory
from gitbeads.model.text import count, one_line, some

_SHOWN = 10
_ROWS = ("issues", "unfinished", "closed", "deleted", "dependencies", "labels", "comments")


@dataclass
class Reconciliation:
    #: Where bd's data was found.
    sources: list[str]
    #: False if none of it had changed since it was last taken in, so that it was not read.
    read: bool = False
    #: False if some of it could not be read; `differences` says which.
    complete: bool = True
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    #: How many issues, edges, comments and so on each side has.
    in_bd: dict[str, int] = field(default_factory=dict)
    here: dict[str, int] = field(default_factory=dict)
    #: bd's settings that are in force here, by our names.
    settings: dict[str, str] = field(default_factory=dict)
    differences: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)

    def lines(self, most: int | None = _SHOWN) -> list[str]:
        """Plain text, with at most so many differences. Empty if there is nothing new to say."""
        if not self.read:
            return [one_line(line) for line in (*self.differences, *self.advice)]
        lines = [
            f"From bd ({', '.join(self.sources)}): {self.created:,} created, "
            f"{self.updated:,} updated, {self.unchanged:,} unchanged",
            f"  {'':<12} {'bd':>8} {'here':>8}",
            *(f"  {row:<12} {self.in_bd[row]:>8,} {self.here[row]:>8,}" for row in self.in_bd),
        ]
        if self.settings:
            lines.append("Settings: " + "; ".join(f"{k} = {v}" for k, v in self.settings.items()))
        shown = self.differences[:most]
        lines += ["Differences:" if shown else "Nothing differs.", *("  " + text for text in shown)]
        if more := len(self.differences) - len(shown):
            lines.append(f"  and {count(more, 'more', 'more')}; `git beads migrate` lists them all")
        return [one_line(line, 1000) for line in (*lines, *self.advice)]


def newest(found: Iterable[Incoming | Memory]) -> dict[str, Incoming]:
    """The latest version of each id. A deletion stands, as it does in an import."""
    issues = (item for item in found if isinstance(item, Incoming))
    in_order = sorted(issues, key=lambda issue: ("deleted" in issue.values, issue.time, issue.line))
    return {issue.name: issue for issue in in_order}


def tally(found: list[Incoming | Memory]) -> dict[str, int]:
    """Edges, labels and comments are counted on the issues that are not deleted."""
    counts = Counter[str]()
    for issue in newest(found).values():
        if "deleted" in issue.values:
            counts["deleted"] += 1
            continue
        groups = Counter(key.partition("/")[0] for key in issue.values)
        counts.update(["issues", "closed" if "closed" in issue.values else "unfinished"])
        counts["dependencies"] += len({edge[:2] for edge in issue.edges})
        counts.update(labels=groups["label"], comments=groups["comment"])
    memories = {item.key for item in found if isinstance(item, Memory)}
    return {row: counts[row] for row in _ROWS} | {"memories": len(memories)}


def compare(theirs: list[Incoming | Memory], ours: list[Incoming | Memory]) -> list[str]:
    """How the store, as read back after the import, differs from bd's latest word."""
    in_bd, here = newest(theirs), newest(ours)
    differences = []
    for name, issue in sorted(in_bd.items()):
        if name not in here:
            differences.append(f"{name} is not here under that id")
        elif fields := _differing(issue, here[name]):
            cause = "is newer here, and differs" if here[name].time > issue.time else "differs"
            differences.append(f"{name} {cause} in {', '.join(fields)}")
    if extra := sorted(n for n in here.keys() - in_bd.keys() if "deleted" not in here[n].values):
        differences.append(f"{count(len(extra), 'issue')} only here: {some(extra)}")
    return differences


def _differing(theirs: Incoming, ours: Incoming) -> list[str]:
    if ("deleted" in theirs.values) or ("deleted" in ours.values):
        return [] if "deleted" in theirs.values.keys() & ours.values.keys() else ["being deleted"]
    # What bd does not state and we must, such as the time of creation, is no difference.
    keys = theirs.values.keys() | (ours.values.keys() - {"created_at"})
    groups = {
        key.partition("/")[0]
        for key in keys - {"updated_at"}
        if (key in theirs.values) != (key in ours.values)
        or (theirs.values[key] != ours.values[key] and not key.startswith("comment/"))
    }
    if {edge[:2] for edge in theirs.edges} != {edge[:2] for edge in ours.edges}:
        groups.add("dependencies")
    words = {"closed": "status", "label": "labels", "comment": "comments", "extra": "other fields"}
    return sorted({words.get(group, group) for group in groups})
