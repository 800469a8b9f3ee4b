"""Overlaps are listed both ways round, and a reader wants each once."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Overlap


def pair_of(overlap: Overlap) -> frozenset[tuple[str, ...]]:
    """The same for both ways round."""
    one = (overlap["issue_id"], overlap["branch"])
    other = (overlap["other_issue_id"], overlap["other_branch"])
    return frozenset([one, other, tuple(overlap["files"])])
