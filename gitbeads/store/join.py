"""The join of two trees. Like the merge of records, it needs no base and cannot fail."""

from __future__ import annotations

from gitbeads.git.formats import FILE_MODE, TREE_MODE, Entry
from gitbeads.git.objects import Objects
from gitbeads.model import codec, limits
from gitbeads.model.records import merge
from gitbeads.model.types import Oid, Record
from gitbeads.store import layout, meta, trees


class Join:
    """Joins trees, and remembers what it met on the way."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        #: (path, reason) of each blob that lost for being malformed or too large.
        self.set_aside: list[tuple[str, str]] = []
        #: The paths at which two different records were merged.
        self.blended: list[str] = []
        self._deep: dict[tuple[Oid, Oid, int], Oid] = {}

    def roots(self, ours: Oid, theirs: Oid) -> Oid:
        """Join two root trees, whose `meta` the caller has checked."""
        return self._trees(ours, theirs, "")

    def _trees(self, ours: Oid, theirs: Oid, folder: str) -> Oid:
        if ours == theirs:
            return ours
        mine, other = self._objects.tree(ours), self._objects.tree(theirs)
        joined = other | mine
        for name, entry in sorted(other.items() - mine.items()):
            if name in mine:
                path = folder + name.decode(errors="replace")
                joined[name] = self._entries(mine[name], entry, path)
        if joined == mine:
            return ours
        return theirs if joined == other else self._objects.add_tree(joined)

    def _folders(self, ours: Oid, theirs: Oid, folder: str) -> Oid:
        """Below where records lie, a pair is joined once: a few trees can spell countless paths."""
        if (depth := folder.count("/")) <= 2:
            return self._trees(ours, theirs, folder)
        if (key := (ours, theirs, depth)) not in self._deep:
            self._deep[key] = self._trees(ours, theirs, folder)
        return self._deep[key]

    def _entries(self, ours: Entry, theirs: Entry, path: str) -> Entry:
        # 1. The larger `meta` wins.
        if path == layout.META:
            return max(ours, theirs, key=self._meta_order)
        # 2. Two records merge, and a record beats what is not one.
        if path.endswith(layout.SUFFIX):
            mine, other = self._record(ours, path), self._record(theirs, path)
            if mine is not None and other is not None:
                return self._records(mine, other, path) or _larger(ours, theirs)
            if mine is not None or other is not None:
                return theirs if mine is None else ours
        # 3. Two trees join.
        if ours[0] == theirs[0] == TREE_MODE and path.count("/") < limits.TREE_DEPTH:
            joined = self._folders(Oid(ours[1].hex()), Oid(theirs[1].hex()), path + "/")
            return TREE_MODE, bytes.fromhex(joined)
        # 4. Of anything else, every clone picks the same one.
        return _larger(ours, theirs)

    def _meta_order(self, entry: Entry) -> tuple[int, int, bytes]:
        return meta.parse(self._objects.read(Oid(entry[1].hex())))

    def _record(self, entry: Entry, path: str) -> Record | None:
        blob = trees.blob_id(entry)
        record, fault = trees.load(self._objects, blob) if blob else ({}, "not a plain file")
        if fault:
            self.set_aside.append((path, fault))
        return None if fault else record

    def _records(self, ours: Record, theirs: Record, path: str) -> Entry | None:
        merged = merge(ours, theirs)
        data = codec.encode(merged)
        if len(data) > limits.OBJECT_BYTES:
            self.set_aside.append((path, "its two versions together are past the size limit"))
            return None
        self.blended.append(path)
        return FILE_MODE, bytes.fromhex(self._objects.add_blob(data))


def _larger(ours: Entry, theirs: Entry) -> Entry:
    return max(ours, theirs, key=lambda entry: (entry[0] == TREE_MODE, entry[1], entry[0]))


def view_of(objects: Objects, main: Oid, *overlays: Oid) -> Oid:
    """The tree that is seen: main's, joined with the overlays in view."""
    tree = main
    for overlay in overlays:
        tree = Join(objects).roots(tree, trees.without_branch_state(objects, overlay))
    return tree
