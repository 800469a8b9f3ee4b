"""Overlays: what an isolated branch changed."""

from __future__ import annotations

from fnmatch import fnmatchcase

from gitbeads.engine import fetched, identity, run_agents
from gitbeads.engine.branching import pushed_heads
from gitbeads.engine.branching.position import Position
from gitbeads.engine.context import Context
from gitbeads.errors import InvalidInput, LostRace
from gitbeads.git.objects import Objects
from gitbeads.model import ids, times
from gitbeads.model.records import Draft, merge, next_time, values
from gitbeads.model.types import Document, Oid, Uid
from gitbeads.store import history, layout, trees
from gitbeads.store.contests import BOOKKEEPING
from gitbeads.store.layout import BRANCH_STATE, MAIN


class Overlay:
    """One branch's overlay. Whoever changes it holds the write lock.

    Its state: `isolated`; `start`, main's commit when that began; `base`, the code commit then;
    `tip`, the latest code of the branch's own; and the rest that refs_spec.md lists.
    """

    def __init__(
        self, context: Context, objects: Objects, tips: dict[str, Oid], branch: str
    ) -> None:
        self.context = context
        self.objects = objects
        self.tips = tips
        self.branch = branch
        self.ref = layout.overlay_ref(branch)

    @property
    def tree(self) -> Oid | None:
        return self.objects.root(self.tips[self.ref]) if self.ref in self.tips else None

    @property
    def state(self) -> Document:
        return values(trees.read(self.objects, self.tree, BRANCH_STATE))

    def commit_named(self, key: str) -> str:
        """A commit id from the state, which a remote may have written, if it is one."""
        value = self.state.get(key)
        return str(value) if ids.is_oid(value) else ""

    def change(
        self, message: str, state: Document, *, emptied: bool = False, parent: Oid | None = None
    ) -> bool:
        """Commit a change of state. A new overlay starts as `parent`, or empty."""
        objects = self.objects
        record = trees.read(objects, self.tree, BRANCH_STATE)
        draft = Draft(record, next_time(record, times.now()), self.context.actor)
        for key, value in state.items():
            draft.set(key, value)
        if not draft.changed:
            return False
        parent = self.tips.get(self.ref, parent)
        if parent is None or emptied:
            main = trees.read_meta(objects, objects.root(self.tips[MAIN]), MAIN)
            main.require_writable(MAIN)
            tree = trees.empty(objects, main.epoch)
        else:
            tree = objects.root(parent)
            trees.read_meta(objects, tree, self.ref).require_writable(self.ref)
        tree = trees.replace(
            objects, tree, {BRANCH_STATE: trees.add_record(objects, draft.record, "")}
        )
        parents = [parent] if parent else []
        message += "\n\nAutomatic: yes"
        self._move(self.ref, objects.add_commit(tree, parents, self.context.actor, message))
        return True

    def isolate(self, parent: Oid | None = None, start: str = "") -> bool:
        state: Document = {f"wrote/{identity.clone_id(self.context.repo)}": True}
        if not self.state.get("isolated"):
            check_name(self.context, self.branch)
            base = self.context.repo.resolve(
                f"refs/heads/{self.branch}"
            ) or self.context.repo.resolve("HEAD")
            state |= {"isolated": True, "start": start or self.tips[MAIN], "base": base}
        return self.change(f"Isolate {self.branch}", state, parent=parent)

    def empty(self) -> None:
        """Discard its changes and end its isolation. They stay in its history."""
        drops = self.state.get("drops")
        state = dict.fromkeys(self.state) | {"drops": drops + 1 if type(drops) is int else 1}
        self.change(f"Drop the changes of {self.branch}", state, emptied=True)

    def pending(self, target: str = MAIN, *, is_landing: bool = False) -> list[str]:
        """The paths of the records in which it has something that another ref lacks."""
        objects, theirs = self.objects, self.objects.root(self.tips[target])
        found, beaten = [], []
        for change in trees.diff(objects, None, self.tree):
            if change.path != BRANCH_STATE:
                held = trees.read(objects, theirs, change.path)
                own = trees.load(objects, change.new)[0]
                if merge(held, own) != held:
                    found.append(change.path)
                elif any(own[key] != held[key] for key in own if not key.startswith(BOOKKEEPING)):
                    beaten.append(change.path)
        return found + self._contested(target, beaten, is_landing)

    def _contested(self, target: str, paths: list[str], is_landing: bool) -> list[str]:
        """Those in which a change of its own loses to one that had not seen it."""
        if not paths or not (is_landing or self._may_be_unmerged()):
            return []
        theirs, own = self.tips[target], self.tips[self.ref]
        bases = self.objects.repo.merge_bases(theirs, own)
        lost = history.conflicts(self.objects, bases, theirs, own, paths)
        return sorted({layout.record_path(one.kind, Uid(one.uid)) for one in lost})

    def _may_be_unmerged(self) -> bool:
        """After a purge, only its state may be left to show that its changes have reached main."""
        has_landed = any(key.startswith("landed/") for key in self.state)
        return not has_landed or history.underlay(self.objects, self.tree) is not None

    def land(self, target: str = MAIN) -> int:
        """Join it into main or another overlay. Returns how many records that changed."""
        if changed := len(self.pending(target, is_landing=True)):
            source = f"branch {self.branch}"
            joined = history.join_commits(
                self.objects,
                self.tips[target],
                self.tips[self.ref],
                source,
                self.context.actor,
                landing=True,
                main=self.tips[MAIN],
            )
            self._move(target, joined.tip)
            for conflict in joined.conflicts:
                self.context.notify(fetched.describe(conflict))
        return changed

    def _move(self, ref: str, commit: Oid) -> None:
        if not self.objects.publish(ref, commit, self.tips.get(ref)):
            raise LostRace(f"{ref} moved during the change", "Try again.")
        self.tips[ref] = commit

    def was_renamed(self) -> bool:
        """For one whose branch is gone: whether a branch that exists has all of its changes."""
        others = overlays(self.context, self.objects, self.tips)
        return any(other.code_tips() and not self.pending(other.ref) for other in others)

    def has_branch(self) -> bool:
        """Here, or on a remote whose branches were looked at and not fetched."""
        return bool(self.code_tips()) or self.branch in pushed_heads.known(self.context.repo)

    def code_tips(self, *, local: bool = True) -> list[Oid]:
        """Where the branch is, here and on the remotes."""
        repo = self.context.repo
        refs = [f"refs/remotes/{remote}/{self.branch}" for remote in repo.remotes()]
        refs[:0] = [f"refs/heads/{self.branch}"] if local else []
        return list(dict.fromkeys(repo.lookup(*refs).values()))


def check_name(context: Context, branch: str) -> None:
    if not context.repo.is_ref_name(f"refs/heads/{branch}"):
        raise InvalidInput(f"{branch!r} is not the name of a branch", "See `git branch`.")


def overlays(context: Context, objects: Objects, tips: dict[str, Oid]) -> list[Overlay]:
    refs = sorted(ref for ref in tips if ref.startswith(layout.BRANCHES))
    return [Overlay(context, objects, tips, layout.branch_of(ref)) for ref in refs]


def is_covered(branch: str, position: Position) -> bool:
    """Whether a pattern in the settings isolates this branch."""
    patterns, exempt = (
        position.settings.get(f"branches.{key}", "").split() for key in ("isolate", "shared")
    )
    return branch not in ("", position.default, *exempt) and any(
        fnmatchcase(branch, p) for p in patterns
    )


def isolate_if_covered(
    context: Context, objects: Objects, position: Position, tips: dict[str, Oid]
) -> bool:
    if run_agents.is_workplace(context.repo):
        return False
    overlay = Overlay(context, objects, tips, context.branch)
    if not (is_covered(context.branch, position) and overlay.isolate()):
        return False
    if context.named_branch and not overlay.has_branch():
        context.notify(
            f"git has no branch called {context.branch}; its issues are kept for when it has"
        )
    return True
