"""The text of a file, however it was saved."""

from __future__ import annotations

import codecs
import io
import re

from gitbeads.errors import InvalidInput
from gitbeads.formats.report import ImportReport

_PIECE = 2**20


def as_utf8(data: bytes, report: ImportReport, encoding: str | None = None) -> bytes:
    """The file as UTF-8, without a byte-order mark and with lines that end in LF."""
    name = encoding or _detect(data, report)
    try:
        data = data.decode(encoding).encode() if encoding else _recoded(data, name)
    except LookupError:
        raise InvalidInput(
            f"{encoding!r} is not an encoding", "Name one like cp1252, mac-roman or shift-jis."
        ) from None
    except ValueError as error:
        raise InvalidInput(f"the file is not {encoding} ({error})", "Name another.") from None
    data = data.removeprefix(codecs.BOM_UTF8)
    return data if re.search(rb"\n[^\S\n]*+\S", data) else data.replace(b"\r", b"\n")


def _recoded(data: bytes, encoding: str) -> bytes:
    """In pieces, since a large file as one text would take up to four times its size."""
    recoded = io.BytesIO()
    pieces = (data[start : start + _PIECE] for start in range(0, len(data), _PIECE))
    for piece in codecs.iterdecode(pieces, encoding, "replace"):
        recoded.write(piece.encode())
    return recoded.getvalue()


def _detect(data: bytes, report: ImportReport) -> str:
    import chardet

    # Without the era, a short file with one accent is often taken for a code page of DOS.
    found = (
        chardet.detect(
            data,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            prefer_superset=True,
            max_bytes=len(data) + 1,
        )["encoding"]
        or "utf-8"
    )
    if not (data.isascii() or found.lower().startswith("utf")):
        report.notice(None, f"the file is not UTF-8; read as {found} (--encoding names another)")
    return found


def unfenced(data: bytes) -> bytes:
    """Without the code fence that is round a file pasted from a chat. Lines keep their numbers."""
    opening = re.match(rb"(\s*)```+[\w ]*(?=\r?\n)", data)
    inside, _, last = data.rstrip().rpartition(b"\n") if opening else (b"", b"", b"")
    if opening and re.fullmatch(b"```+", last) and b"\n```" not in inside[opening.end() :]:
        return opening[1] + inside[opening.end() :] + b"\n"
    return data


def text_lines(data: bytes) -> list[str]:
    """The lines, without their ends, of a file that went through `as_utf8`."""
    lines = data.rstrip(b"\x1a").replace(b"\r\r\n", b"\n").splitlines()
    return [line.decode(errors="replace").lstrip("\ufeff") for line in lines]
