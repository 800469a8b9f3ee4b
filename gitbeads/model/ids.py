"""Uids, which identify records, and ids, which are only their names."""

from __future__ import annotations

import os
import re

from blake3 import blake3

from gitbeads.errors import InvalidInput
from gitbeads.model import limits
from gitbeads.model.types import Uid

_HEX = "0123456789abcdef"
_BASE36 = "0123456789abcdefghijklmnopqrstuvwxyz"
#: Names are drawn from a space this many times the store's size, which keeps the chance that
#: 1,000 issues made offline meet one made elsewhere under half a percent.
_SPARSENESS = 200_000


def derive_uid(domain: str, *parts: str) -> Uid:
    return Uid(blake3("\0".join((domain, *parts)).encode()).hexdigest(16))


def uid_for_name(name: str) -> Uid:
    """The uid of an imported issue: the same for everyone who imports that id."""
    return derive_uid("issue", name)


def uid_for_memory(key: str) -> Uid:
    return derive_uid("memory", key)


def random_uid() -> Uid:
    return Uid(blake3(os.urandom(32)).hexdigest(16))


def is_uid(text: object) -> bool:
    return isinstance(text, str) and len(text) == 32 and not text.strip(_HEX)


def is_oid(text: object) -> bool:
    """Whether a value, which a remote may have written, is safe to give git as an object id."""
    return isinstance(text, str) and 40 <= len(text) <= 64 and not text.strip(_HEX)


def suffix(uid: Uid, store_size: int = 0) -> str:
    """At least six base-36 digits of a uid; more in a large store."""
    length = 6
    while 36**length < store_size * _SPARSENESS:
        length += 1
    number = int(uid, 16)
    return "".join(_BASE36[number // 36**place % 36] for place in range(length))


def entry_key(time: int) -> str:
    """A key for a member of a list, such as a note. It sorts by time and never collides."""
    return f"{time:016x}{os.urandom(6).hex()}"


def entry_time(key: str) -> int:
    """The time that `entry_key` was given; 0 for a key of another form."""
    return int(key[:16], 16) if key and not key.strip(_HEX) else 0


def check_name(name: str, what: str = "the id") -> str:
    limits.check_length(what, name, limits.NAME_CHARS)
    if not name or name[0] == "-" or not name.isprintable() or " " in name or "," in name:
        raise InvalidInput(
            f"{what} {name!r} cannot be typed as an argument",
            "Use no spaces, commas or control characters, and do not start with a hyphen.",
        )
    return name


def prefix_from(folder: str) -> str:
    """A default prefix from the name of a project's folder."""
    words = re.findall("[a-z0-9]+", folder.lower().removesuffix(".git"))
    return "-".join(words)[:16].rstrip("-") or "bead"
