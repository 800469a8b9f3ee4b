"""The `meta` blob: the format's name and version, and the epoch of the history."""

from typing import NamedTuple

from gitbeads.errors import DamagedData, NewerFormat
from gitbeads.model import codec

FORMAT = "gitbeads"
#: A store has version 1 until it is purged. A writer of that version would undo part of a purge.
FIRST_VERSION, VERSION = 1, 2


class Meta(NamedTuple):
    """Ordered so that the larger of two is their merge."""

    version: int
    epoch: int
    data: bytes

    def require_writable(self, where: str) -> None:
        if self.version > VERSION:
            raise NewerFormat(
                f"{where} has format version {self.version}; this release writes version {VERSION}",
                "Upgrade gitbeads. Nothing was changed.",
            )


def first(epoch: int = 0) -> bytes:
    return codec.encode({"format": FORMAT, "version": FIRST_VERSION, "epoch": epoch})


def changed(meta: Meta, **fields: int) -> bytes:
    return codec.encode(codec.decode_value(meta.data) | fields)


def parse(data: bytes) -> Meta:
    fields = codec.decode_value(data)
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise DamagedData(f"its format is not {FORMAT}")
    version, epoch = fields.get("version"), fields.get("epoch", 0)
    if type(version) is not int or type(epoch) is not int:
        raise DamagedData("its version or epoch is not a number")
    return Meta(version, epoch, data)
