"""Making the commit by which a piece of work lands. Whatever the method, it has the merge's tree.

No text of an issue goes into its message, since the issues may be more private than the code.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from textwrap import indent

from gitbeads.engine.branching import landing, trailers
from gitbeads.git import log, merging, messages, revisions
from gitbeads.git.combining import Combiner
from gitbeads.git.log import Logged
from gitbeads.git.repo import Repo
from gitbeads.landing.queue import Piece
from gitbeads.landing.stacks import LANDED_FROM
from gitbeads.model.text import one_line
from gitbeads.model.types import Oid


def _mark(piece: Piece) -> str:
    return f"{piece.tip} {piece.gate['uid'][:12]}"


class Marks:
    """Which of some pieces the default branch has a commit for, by whichever run it was made."""

    def __init__(self, repo: Repo, pieces: Sequence[Piece], main: str) -> None:
        self._repo = repo
        self._found: dict[str, Oid] = {}
        ends = [piece.code[end] for piece in pieces for end in ("tip", "base") if end in piece.code]
        self._searched_to: str | None = revisions.common_ancestor(
            repo, merging.commits(repo, [main, *ends])
        )

    def commit_of(self, piece: Piece, main: str) -> Oid | None:
        if self._searched_to != main:
            span = [main, f"^{self._searched_to}"] if self._searched_to else [main]
            for commit in log.commits(
                self._repo, f"--grep=^{LANDED_FROM}: ", "--basic-regexp", *span
            ):
                marks = re.findall(rf"(?m)^{LANDED_FROM}: (.*)$", commit.message)
                self._found |= dict.fromkeys(marks, commit.sha)
            self._searched_to = main
        return self._found.get(_mark(piece))

    def skip(self, old: str, new: str) -> None:
        """For a move of the default branch that this run has made itself."""
        if self._searched_to == old:
            self._searched_to = new


class Maker:
    def __init__(self, repo: Repo, combiner: Combiner, method: str) -> None:
        self._repo = repo
        self._combiner = combiner
        self._method = method

    def make(self, piece: Piece, own: list[Logged], onto: Oid, tree: str) -> tuple[Oid, str]:
        """The commit, and the method that made it. `own` are the piece's commits, oldest first."""
        ours = [f"{LANDED_FROM}: {_mark(piece)}"]
        if not (piece.is_ephemeral or self._repo.is_stealthy):
            ours.insert(0, f"Bead: {one_line(piece.id)}")
        if self._method == "merge":
            branch = one_line(piece.code.get("branch", ""), 200)
            subject = f"Merge branch '{branch}'" if branch else f"Merge {piece.tip[:12]}"
            message = "\n".join([subject, "", *ours])
            return self._combiner.commit(tree, [onto, piece.tip], message), "merge"
        if self._method == "rebase" and (tip := self._rebased(own, onto, tree, ours)):
            return tip, "rebase"
        return self._squashed(own, onto, tree, ours), "squash"

    def _rebased(self, own: list[Logged], onto: Oid, tree: str, ours: list[str]) -> Oid | None:
        """None if its commits, one by one, do not give the merge, as after a resolved conflict."""
        if [commit.parents for commit in own] == [[onto], *([c.sha] for c in own[:-1])]:
            return own[-1].sha
        steps, reached = [], self._combiner.tree_of(onto)
        for commit in (commit for commit in own if len(commit.parents) == 1):
            step = self._combiner.replay(commit.sha, commit.parents[0], reached)
            if step.conflicts:
                return None
            if step.tree != reached:
                steps.append((commit, reached := step.tree))
        if reached != tree:
            return None
        for number, (commit, reached) in enumerate(steps, 1):
            message = commit.message
            if number == len(steps):
                message = messages.with_trailers(self._repo, message, ours)
            onto = self._combiner.commit(reached, [onto], message, like=commit.sha)
        return onto

    def _squashed(self, own: list[Logged], onto: Oid, tree: str, ours: list[str]) -> Oid:
        first, *rest = made = [commit for commit in own if len(commit.parents) < 2] or own
        if not rest:
            message = messages.with_trailers(self._repo, first.message, ours)
            return self._combiner.commit(tree, [onto], message, like=first.sha)
        texts = [commit.message.strip() for commit in made]
        kept = self._trailers(made, own[-1].sha)
        author, *helpers = log.authors(self._repo, [commit.sha for commit in made])
        kept += [f"Co-authored-by: {one}" for one in helpers if one != author]
        kept += re.findall(r"(?im)^(?:Co-authored|Signed-off)-by: .*$", "\n".join(texts))
        listed = ["- " + indent(text, "  ").lstrip() for text in texts]
        ending = "\n".join(dict.fromkeys([*kept, *ours]))
        message = "\n\n".join([first.subject, *listed, ending])
        return self._combiner.commit(tree, [onto], message, like=first.sha)

    def _trailers(self, made: list[Logged], tip: str) -> list[str]:
        """Ours, less the `Closes:` of a commit whose changes a later one has taken out."""
        found = zip(made, trailers.read([commit.message for commit in made]), strict=True)
        named = [(commit, word, name) for commit, pairs in found for word, name in pairs]
        closing = [{"tip": c.sha, "base": c.parents[0]} for c, _, _ in named if c.parents]
        standing = landing.landed(self._repo, closing, tip)
        return [
            f"{word.title()}: {name}"
            for commit, word, name in named
            if word != "closes" or commit.sha in standing
        ]
