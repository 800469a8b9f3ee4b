"""Following the code: an overlay is inherited, set aside or landed as its branch is."""

from __future__ import annotations

import re

from gitbeads.engine import identity
from gitbeads.engine.branching import landing
from gitbeads.engine.branching.branch_code import BranchCode
from gitbeads.engine.branching.made_here import last_made, was_made, while_on
from gitbeads.engine.branching.overlays import Overlay, is_covered
from gitbeads.engine.branching.position import Position
from gitbeads.engine.branching.watch_list import WatchList
from gitbeads.engine.context import Context
from gitbeads.git import log, revisions
from gitbeads.git.objects import Objects
from gitbeads.model.text import count
from gitbeads.model.types import Document, Oid
from gitbeads.store import layout


class Follower:
    """Brings the overlays into line with what the code did. It acts only on what is certain."""

    def __init__(
        self, context: Context, objects: Objects, position: Position, tips: dict[str, Oid]
    ) -> None:
        self._context = context
        self._repo = context.repo
        self._objects = objects
        self._position = position
        self._tips = dict(tips)
        self._clone = ""

    def run(self) -> bool:
        """Returns whether a ref moved."""
        before, position = dict(self._tips), self._position
        if not any(ref.startswith(layout.BRANCHES) for ref in before):
            return False
        self._clone = identity.clone_id(self._repo)
        here = self._overlay(position.branch)
        on_a_branch = position.branch not in ("", position.default)
        if on_a_branch and here.ref not in self._tips:
            self._inherit(here)
        if position.head and here.state.get("isolated"):
            self._check_name(here, position.head, is_new=here.ref not in before)
        if position.head and here.state.get("isolated"):
            self._note_code(here, position.head)
        watch = WatchList(self._repo, position.default_tips, self._tips)
        for ref in watch.concerned(position.head if on_a_branch else None):
            overlay, awaited = self._overlay(layout.branch_of(ref)), Document()
            if overlay.state.get("isolated") and overlay.pending():
                code = BranchCode(overlay)
                if not self._land_on_default(overlay, code):
                    if on_a_branch:
                        self._land_here(overlay, here, code)
                    if overlay.ref == here.ref:  # it will have moved by the next time
                        watch.forget(ref)
                        continue
                    awaited = code.code(code.tip)
            watch.note(ref, awaited)
        watch.save()
        return self._tips != before

    def _overlay(self, branch: str) -> Overlay:
        return Overlay(self._context, self._objects, self._tips, branch)

    def _inherit(self, overlay: Overlay) -> None:
        """A branch made, copied or renamed from an isolated one starts with its overlay."""
        moves = log.reflog(self._repo, f"refs/heads/{overlay.branch}")
        for move in reversed(moves):
            renamed = re.match(r"Branch: (?:renamed|copied) refs/heads/(\S+) to ", move.message)
            created = re.fullmatch(r"branch: Created from (?:refs/\w+/)?(\S+)", move.message)
            if not (found := renamed or created):
                continue
            name = found[1]
            if name == "HEAD":
                name = next(
                    (
                        was
                        for was, now, at in self._checkouts()
                        if now == overlay.branch and at >= move.seconds
                    ),
                    "",
                )
            for source in map(self._overlay, (name, name.partition("/")[2])):
                if source.ref in self._tips and source.state.get("isolated"):
                    then = revisions.last_by(self._objects.repo, source.ref, move.seconds)
                    if then:
                        overlay.isolate(then, source.commit_named("start"))
                        if renamed:
                            kept = {
                                key: source.state.get(key)
                                for key in ("base", "tip", "patch", "patches")
                            }
                            overlay.change(f"Follow the renaming of {source.branch}", kept)
                        return

    def _checkouts(self) -> list[tuple[str, str, int]]:
        found = (
            (re.fullmatch(r"checkout: moving from (\S+) to (\S+)", m.message), m)
            for m in log.reflog(self._repo, "HEAD")
        )
        return [(names[1], names[2], move.seconds) for names, move in found if names]

    def _check_name(self, overlay: Overlay, head: Oid, *, is_new: bool) -> None:
        """A new branch with the name of a deleted one must not take that one's changes to main."""
        name, state = overlay.branch, overlay.state
        own = log.reflog(self._repo, f"refs/heads/{name}")
        remote = self._repo.lookup(*(f"refs/remotes/{r}/{name}" for r in self._repo.remotes()))
        if remote or not own or not own[0].message.startswith("branch: Created"):
            return
        ours = {move.to for move in own}
        others = [m for m in while_on(log.reflog(self._repo, "HEAD"), name) if m.to not in ours]
        old = next(iter(last_made(others)), overlay.commit_named("tip"))
        mark = f"outlived/{old}"
        if not old or old in ours or mark in state or log.is_ancestor(self._repo, old, head):
            return
        if is_new or not overlay.pending():
            overlay.change(f"Note that {name} is a new branch", {mark: True})
        elif f"wrote/{self._clone}" in state:
            aside = self._overlay(f"{name}-{old[:7]}")
            kept = {
                key: state.get(key) for key in ("isolated", "start", "base", "patch", "patches")
            }
            kept |= {"tip": old, f"wrote/{self._clone}": True}
            aside.change(f"Set the earlier {name} aside", kept, parent=self._tips[overlay.ref])
            overlay.empty()
            overlay.isolate()
            overlay.change(f"Note that {name} is a new branch", {mark: True})
        else:
            self._context.notify(
                f"another clone has a branch called {name}, whose issues are seen here; "
                "give this one another name if it is not the same work"
            )

    def _note_code(self, overlay: Overlay, head: Oid) -> None:
        """Record the branch's own code, so that its merge can be told once the branch is gone."""
        defaults = self._position.default_tips
        state: Document = {f"wrote/{self._clone}": True}
        noted = overlay.commit_named("tip")
        is_own = noted != head and not any(
            log.is_ancestor(self._repo, head, tip) for tip in defaults
        )
        moves = log.reflog(self._repo, f"refs/heads/{overlay.branch}") if is_own else []
        is_own &= not moves or any(map(was_made, moves)) or head in overlay.code_tips(local=False)
        # A clone that is behind must not put the record back.
        if is_own and not (noted and self._is_behind(head, noted)):
            code = landing.describe(self._repo, self._position, head, overlay.branch)
            state |= {key: code.get(key) for key in ("tip", "patch", "patches")}
        overlay.change(f"Note the code of {overlay.branch}", state)

    def _is_behind(self, head: Oid, noted: str) -> bool:
        return self._repo.resolve(noted) is None or log.is_ancestor(self._repo, head, noted)

    def _land_on_default(self, overlay: Overlay, code: BranchCode) -> bool:
        tip = code.tip
        state = overlay.state
        mark = f"landed/{tip}/{self._clone}"
        # Each clone that wrote to it lands what it has, once. What is written later is new work.
        landed = any(key.startswith(f"landed/{tip}/") for key in state)
        if mark in state or (landed and f"wrote/{self._clone}" not in state):
            return False
        default = self._position.default
        if tip and any(code.is_in(target, default) for target in self._position.default_tips):
            was_renamed = not overlay.code_tips() and overlay.was_renamed()
            overlay.change(f"Note that {overlay.branch} was merged", {mark: True})
            changed = count(overlay.land(), "record")
            if not was_renamed:
                self._context.notify(
                    f"{overlay.branch} was merged into {default}, with its changes to {changed}"
                )
            return True
        if (
            not (overlay.has_branch() or overlay.branch == self._position.branch)
            and f"wrote/{self._clone}" in state
            and not overlay.was_renamed()
        ):
            self._context.notify(
                f"the branch {overlay.branch} is gone, and its code cannot be found in {default}; "
                f"its issues are kept. Run `git beads branch merge {overlay.branch}`, or drop them"
            )
        return False

    def _land_here(self, overlay: Overlay, here: Overlay, code: BranchCode) -> None:
        """One isolated branch was merged into another."""
        head = self._position.head
        if overlay.ref == here.ref or head is None:
            return
        if not (here.state.get("isolated") or is_covered(here.branch, self._position)):
            return
        tip = code.tip
        mark = f"took/{tip}"
        # Code that this branch started from was not merged into it.
        start = log.reflog(self._repo, f"refs/heads/{here.branch}")[:1]
        if (
            not tip
            or mark in here.state
            or (start and log.is_ancestor(self._repo, tip, start[0].to))
        ):
            return
        if code.is_in(head, here.branch):
            here.isolate()
            here.change(f"Note that {overlay.branch} was merged", {mark: True})
            overlay.land(here.ref)
