"""Reading, changing and comparing trees of records."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gitbeads.errors import DamagedData, LimitExceeded, MissingObject
from gitbeads.git.formats import FILE_MODE, TREE_MODE, Entry
from gitbeads.git.objects import Objects
from gitbeads.model import codec, limits
from gitbeads.model.records import value_of
from gitbeads.model.types import Oid, Record, Value
from gitbeads.store import layout, meta


class ChangedFile(NamedTuple):
    path: str
    old: Oid | None
    new: Oid | None


def blob_id(entry: Entry | None) -> Oid | None:
    return Oid(entry[1].hex()) if entry and entry[0] == FILE_MODE else None


def tree_id(entry: Entry | None) -> Oid | None:
    return Oid(entry[1].hex()) if entry and entry[0] == TREE_MODE else None


def find(objects: Objects, tree: Oid | None, path: str) -> Oid | None:
    """The blob at a path."""
    *folders, name = path.encode().split(b"/")
    for part in folders:
        tree = tree_id(objects.tree(tree).get(part))
    return blob_id(objects.tree(tree).get(name))


def folder(objects: Objects, tree: Oid | None, kind: str) -> Oid | None:
    """The tree of all the records of a kind."""
    return tree_id(objects.tree(tree).get(kind.encode()))


def value(objects: Objects, blob: Oid | None, key: str) -> Value:
    return value_of(load(objects, blob)[0], key)


def load(objects: Objects, blob: Oid | None, content: bytes | None = None) -> tuple[Record, str]:
    """A blob's record; or an empty record, and why the blob is not one."""
    if blob is None:
        return {}, ""
    try:
        return codec.decode(objects.read(blob) if content is None else content), ""
    except MissingObject:
        raise
    except (DamagedData, LimitExceeded) as error:
        return {}, error.message


def read(objects: Objects, tree: Oid | None, path: str) -> Record:
    return load(objects, find(objects, tree, path))[0]


def read_meta(objects: Objects, tree: Oid, where: str) -> meta.Meta:
    """Check that a tree is ours. This comes before any other use of it."""
    try:
        if (blob := find(objects, tree, layout.META)) is None:
            raise DamagedData("it has no `meta` file")
        return meta.parse(objects.read(blob))
    except MissingObject:
        raise
    except (DamagedData, LimitExceeded) as error:
        raise DamagedData(
            f"{where} does not hold gitbeads data: {error.message}",
            "It was left alone. If another tool owns that ref on the remote, choose another "
            "place with `git beads config set sync.refs refs/gitbeads/`.",
        ) from None


def empty(objects: Objects, epoch: int = 0) -> Oid:
    """The tree of a store with no records."""
    return replace(objects, None, {layout.META: objects.add_blob(meta.first(epoch))})


def add_record(objects: Objects, record: Record, name: str) -> Oid:
    data = codec.encode(record)
    if len(data) > limits.RECORD_WRITE_BYTES:
        raise LimitExceeded(
            f"{name} would have {len(data):,} bytes; the limit is {limits.RECORD_WRITE_BYTES:,}",
            "Carry on in a new issue, and keep large text in files.",
        )
    return objects.add_blob(data)


def replace(objects: Objects, tree: Oid | None, blobs: Mapping[str, Oid | None]) -> Oid:
    """The tree with these blobs at these paths (None removes one). All else is kept."""
    entries = dict(objects.tree(tree))
    nested: dict[bytes, dict[str, Oid | None]] = {}
    for path, blob in blobs.items():
        name, slash, rest = path.partition("/")
        if slash:
            nested.setdefault(name.encode(), {})[rest] = blob
        elif blob is None:
            entries.pop(name.encode(), None)
        else:
            entries[name.encode()] = (FILE_MODE, bytes.fromhex(blob))
    for folder, inside in nested.items():
        subtree = replace(objects, tree_id(entries.get(folder)), inside)
        entries[folder] = (TREE_MODE, bytes.fromhex(subtree))
        if None in inside.values() and not objects.tree(subtree):
            del entries[folder]
    return objects.add_tree(entries)


def without_branch_state(objects: Objects, tree: Oid) -> Oid:
    if find(objects, tree, layout.BRANCH_STATE) is None:
        return tree
    return replace(objects, tree, {layout.BRANCH_STATE: None})


def diff(
    objects: Objects, old: Oid | None, new: Oid | None, folder: str = ""
) -> Iterator[ChangedFile]:
    """The record files that differ. Equal subtrees are not read, so cost follows the change."""
    if old == new:
        return
    before, after = objects.tree(old), objects.tree(new)
    for name in sorted({name for name, _ in before.items() ^ after.items()}):
        path = folder + name.decode(errors="replace")
        was, now = before.get(name), after.get(name)
        if path.endswith(layout.SUFFIX):
            if blob_id(was) != blob_id(now):
                yield ChangedFile(path, blob_id(was), blob_id(now))
        elif folder.count("/") < 2:  # records lie no deeper than kind/shard/
            yield from diff(objects, tree_id(was), tree_id(now), path + "/")
