"""Git's own encodings of trees, commits and packs, shared by both backends."""

import hashlib
import re
import struct
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from gitbeads.errors import DamagedData
from gitbeads.model.text import one_line
from gitbeads.model.types import Oid

BLOB, TREE, COMMIT = 3, 2, 1
KIND_NAMES = {BLOB: b"blob", TREE: b"tree", COMMIT: b"commit"}
FILE_MODE, TREE_MODE = b"100644", b"40000"

#: How many objects a thread compresses at a time.
_RUN = 250

#: (kind, content)
RawObject = tuple[int, bytes]
#: (mode, binary object id)
Entry = tuple[bytes, bytes]
Tree = dict[bytes, Entry]


class Commit(NamedTuple):
    tree: Oid
    parents: list[Oid]
    author: str
    seconds: int
    message: str


def object_id(algorithm: str, kind: int, data: bytes) -> Oid:
    digest = hashlib.new(algorithm, b"%s %d\0" % (KIND_NAMES[kind], len(data)))
    digest.update(data)
    return Oid(digest.hexdigest())


def parse_tree(data: bytes, id_bytes: int) -> Tree:
    # Whatever is not an entry takes the rest with it, and gives empty groups.
    found = re.findall(rb"(?s)([0-7]{5,6}) ([^\0/]{1,4096})\0(.{%d})|.+" % id_bytes, data)
    if found and not found[-1][0]:
        raise DamagedData("a tree of the issue data is malformed", "Run `git fsck`.")
    return {name: (mode, oid) for mode, name, oid in found}


def format_tree(tree: Tree) -> bytes:
    # Git sorts a folder as if its name ended in a slash.
    names = sorted(tree, key=lambda name: name + b"/" if tree[name][0] == TREE_MODE else name)
    return b"".join(b"%s %s\0%s" % (tree[name][0], name, tree[name][1]) for name in names)


def parse_commit(data: bytes) -> Commit:
    head, _, message = data.decode(errors="replace").partition("\n\n")
    tree = re.match(r"tree ([0-9a-f]{40,64})\n", head)
    if not tree:
        raise DamagedData("a ref of the issue data does not point to a commit", "Run `git fsck`.")
    author = re.search(r"(?m)^author ([^<\n]*?) ?<.*> (\d{1,18}) ", head)
    parents = re.findall(r"(?m)^parent ([0-9a-f]{40,64})$", head)
    name, seconds = (author[1], int(author[2])) if author else ("", 0)
    return Commit(Oid(tree[1]), parents, name, seconds, message)


def format_commit(tree: Oid, parents: Sequence[Oid], name: str, email: str, message: str) -> bytes:
    name, email = (re.sub("[<>]", "", one_line(part)).strip() for part in (name, email))
    person = f"{name or 'unknown'} <{email}> {int(time.time())} {time.strftime('%z')}"
    head = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
    head += [f"author {person}", f"committer {person}"]
    return "\n".join([*head, "", message, ""]).encode(errors="replace")


def pack_stream(
    algorithm: str, objects: Iterable[RawObject], count: int, level: int
) -> Iterator[bytes]:
    """A version 2 pack of `count` whole objects, in pieces."""
    head = b"PACK" + struct.pack(">II", 2, count)
    checksum = hashlib.new(algorithm)
    body = _on_two_threads(objects, level) if count > _RUN else [_entries(objects, level)]
    for piece in chain([head], body):
        checksum.update(piece)
        yield piece
    yield checksum.digest()


def _on_two_threads(objects: Iterable[RawObject], level: int) -> Iterator[bytes]:
    from concurrent.futures import ThreadPoolExecutor

    rest = iter(objects)
    with ThreadPoolExecutor(1) as pool:
        while run := [*islice(rest, _RUN)]:
            other = pool.submit(_entries, [*islice(rest, _RUN)], level)
            yield _entries(run, level)
            yield other.result()


def _entries(objects: Iterable[RawObject], level: int) -> bytes:
    pieces = []
    for kind, data in objects:
        size = len(data)
        header = bytearray([kind << 4 | size & 0x0F])
        size >>= 4
        while size:
            header[-1] |= 0x80
            header.append(size & 0x7F)
            size >>= 7
        pieces += [bytes(header), zlib.compress(data, level)]
    return b"".join(pieces)
