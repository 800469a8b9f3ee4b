"""Issues whose titles say what another's does."""

from __future__ import annotations

import re
import unicodedata

from gitbeads.engine.workspace import Workspace
from gitbeads.index import documents, forms, titles
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model import times
from gitbeads.model.schema import SYSTEM_TYPES, Issue
from gitbeads.model.text import one_line

#: The share of two titles' words that must be in both.
_ALIKE = 0.7
#: And where each has a word that the other lacks: such titles are mostly siblings.
_ALIKE_IF_SWAPPED = 0.85
#: A word that makes it other work, as a number does: "Add tests for X" does not repeat "Add X".
_DECISIVE = ("test", "doc", "document", "review", "revert", "not")
#: Work closed longer ago than this may well need doing again.
_LATELY = 7 * times.DAY
_SHOWN = 3
_MOST_WORDS = 40
_FILLER = frozenset(
    "a an and are as at be by for from in into is it its of on or that the this to with".split()  # noqa: SIM905
)


def likely_duplicates(space: Workspace, issue: Issue) -> list[Issue]:
    """Up to three unfinished or newly closed issues with nearly this title, the closest first."""
    mine = _stems(issue.title)
    if not 0 < len(mine) <= _MOST_WORDS:
        return []

    def work(db: Database) -> list[Issue]:
        found = titles.with_words(db, _word_groups(mine), issue.uid, times.now() - _LATELY)
        scores = {n: score for n, title in found if (score := _likeness(mine, _stems(title)))}
        linked = {edge["depends_on_id"] for edge in issue.dependencies}
        return [
            other
            for other in documents.load(db, sorted(scores, key=lambda n: -scores[n]))
            # Each epic may have its own "Write the tests".
            if other.id not in linked and len({issue.parent, other.parent} - {""}) < 2
        ][:_SHOWN]

    return space.read(work)


def groups(space: Workspace, alike: bool) -> list[list[Issue]]:
    """Unfinished issues with the same texts, or each pair whose titles are `alike`."""

    def work(db: Database) -> list[list[Issue]]:
        unfinished = Selection(db).unfinished().not_of_type(*SYSTEM_TYPES)
        found: dict[object, list[Issue]] = {}
        for issue in documents.load(db, unfinished.rows("oldest")):
            if not alike:
                texts = (issue.title, issue.description, issue.design, issue.acceptance_criteria)
                found.setdefault((*texts, issue.parent), []).append(issue)
            for other in likely_duplicates(space, issue) if alike else ():
                found.setdefault(frozenset((issue.uid, other.uid)), [issue, other])
        return [group for group in found.values() if len(group) > 1]

    return space.hold(lambda: space.read(work))


def _stems(title: str) -> dict[str, str]:
    """Each word that carries meaning, without its ending, and the word as it was written."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", title.lower()))
    return {forms.stem(word): word for word in [w for w in words if w not in _FILLER] or words}


def _likeness(one: dict[str, str], other: dict[str, str]) -> float:
    """0 unless they are alike. "Phase 1" and "Phase 2" are not, whatever follows."""
    if any(w in _DECISIVE or any(map(str.isdecimal, w)) for w in one.keys() ^ other.keys()):
        return 0
    share = len(one.keys() & other.keys()) / len(one.keys() | other.keys())
    swapped = one.keys() - other.keys() and other.keys() - one.keys()
    return share if share >= (_ALIKE_IF_SWAPPED if swapped else _ALIKE) else 0


def _word_groups(stems: dict[str, str]) -> list[list[str]]:
    """Every title that could be alike has all the words of one group, and few others do.

    Such a title lacks at most m of these words, so of m + 1 groups of them it has one whole.
    Asking for whole groups lets SQLite skip through the long lists of common words.
    """
    groups = int(len(stems) * (1 - _ALIKE)) + 1
    words = [stems[stem] for stem in sorted(stems, key=len, reverse=True)]
    return [words[at::groups] for at in range(groups)]


def warn(space: Workspace, issue: Issue) -> None:
    """Name the likely duplicates of a new issue, in a notice and in its `may_duplicate`."""
    if others := likely_duplicates(space, issue):
        issue.data["may_duplicate"] = [other.brief for other in others]
        named = ", ".join(f"{o.id} ({o.status}) {one_line(o.title, 80)!r}" for o in others)
        space.notify(
            f"{issue.id} may be a duplicate of {named}. If so, run "
            f"`git beads close {issue.id} --duplicate-of {others[0].id}`."
        )
