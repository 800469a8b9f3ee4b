"""The trees that a transaction writes to, and which of them gets each change."""

from __future__ import annotations

from functools import reduce

from gitbeads.git.objects import Objects
from gitbeads.model.records import Draft, merge, value_of
from gitbeads.model.types import Oid, Record, Uid
from gitbeads.store import layout, trees
from gitbeads.store.layout import EPHEMERAL, ISSUES, MAIN

#: The kinds of record that an isolated branch keeps to itself.
_BRANCHING = (ISSUES, layout.MEMORIES)


class Layers:
    """Main, this branch's overlay if it has one, and the ephemeral issues if there are any."""

    def __init__(self, objects: Objects, roots: dict[str, Oid]) -> None:
        self._objects = objects
        #: By ref, main first.
        self.roots = roots
        #: By ref and path: the blobs that its tree has yet to get.
        self._staged: dict[str, dict[str, Oid]] = {ref: {} for ref in roots}
        self.shared = [ref for ref in roots if ref != EPHEMERAL]
        for ref, root in roots.items():
            trees.read_meta(objects, root, ref).require_writable(ref)
        #: The ref that ordinary changes go to.
        self.target = MAIN
        for overlay in self.shared[1:]:
            if value_of(trees.read(objects, roots[overlay], layout.BRANCH_STATE), "isolated"):
                self.target = overlay

    def stored(self, ref: str, path: str) -> Record:
        if path in self._staged[ref]:
            return trees.load(self._objects, self._staged[ref][path])[0]
        return trees.read(self._objects, self.roots[ref], path)

    def record(self, path: str) -> Record:
        return reduce(merge, (self.stored(ref, path) for ref in self.roots))

    def is_committed_to_share(self, path: str) -> bool:
        return any(trees.find(self._objects, self.roots[ref], path) for ref in self.shared)

    def stays_here(self, uid: Uid) -> bool:
        """Whether an issue is ephemeral, and was never anything else."""
        if EPHEMERAL not in self.roots:
            return False
        path = layout.record_path(ISSUES, uid)
        is_ephemeral = value_of(self.stored(EPHEMERAL, path), "ephemeral")
        return bool(is_ephemeral) and not any(self.stored(ref, path) for ref in self.shared)

    def placed(self, kind: str, uid: Uid, draft: Draft, *, to_main: bool) -> dict[str, Record]:
        """What each ref is to have of a draft."""
        path = layout.record_path(kind, uid)
        if kind == ISSUES and draft.get("ephemeral") and not self.is_committed_to_share(path):
            return {EPHEMERAL: draft.record}
        was_here = self.stays_here(uid)
        if was_here and kind != ISSUES:  # such as its summary
            return {EPHEMERAL: draft.record}
        if len(self.shared) == 1:
            return {MAIN: draft.record}
        # An overlay holds only what its branch changed. Claims are everybody's business, and so is
        # what was tried on an issue that everybody has.
        common = ("claim/", "attempt/") if "id" in self.stored(MAIN, path) else ("claim/",)
        records: dict[str, Record] = {}
        for key in draft.record if was_here else draft.changed:
            is_shared = to_main or kind not in _BRANCHING or key.startswith(common)
            if (ref := MAIN if is_shared else self.target) not in records:
                records[ref] = self.stored(ref, path)
            records[ref][key] = draft.record[key]
        return records

    def stage(self, ref: str, path: str, blob: Oid | None) -> Oid | None:
        """Returns what was staged before. None takes that back."""
        if ref not in self.roots:
            self.roots[ref], self._staged[ref] = self._empty_overlay(), {}
        before = self._staged[ref].pop(path, None)
        if blob:
            self._staged[ref][path] = blob
        return before

    def _empty_overlay(self) -> Oid:
        objects = self._objects
        epoch = trees.read_meta(objects, self.roots[MAIN], MAIN).epoch
        state = trees.add_record(objects, {"isolated": (0, "", False)}, layout.BRANCH_STATE)
        return trees.replace(objects, trees.empty(objects, epoch), {layout.BRANCH_STATE: state})

    def apply(self) -> dict[str, Oid]:
        """Put what is staged into the trees. Returns those that changed as they were, main last."""
        before = {ref: self.roots[ref] for ref in reversed(self.roots) if self._staged[ref]}
        for ref, root in before.items():
            self.roots[ref] = trees.replace(self._objects, root, self._staged[ref])
            self._staged[ref] = {}
        return before
