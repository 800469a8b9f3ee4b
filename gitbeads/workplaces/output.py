"""The output of each try, which stays in this clone."""

from __future__ import annotations

import glob
import os
import re
import time
from contextlib import suppress

from gitbeads.engine import credentials, outgoing
from gitbeads.git import state
from gitbeads.git.repo import Repo, modified_at
from gitbeads.model import limits, secrets

#: Past this, only the end of the rest is kept.
_MOST_BYTES, _END_CHARS = 16 * limits.MIB - 200_000, 64_000
#: No private key is longer.
_KEY_CHARS = 20_000
_TOLD_BYTES, _TOLD_LINES = 2000, 15
_EXCERPT_LINES = 30
_FAILURE = r"^\s*(not ok|E  |[✖✗●])|FAIL|Error\b|\berror[:\[]|panicked|Traceback"


def redacted(repo: Repo, text: str) -> str:
    return str(secrets.out_of(outgoing.purged_here(repo), credentials.redact_output(text)))


class Output:
    def __init__(self, repo: Repo, name: str) -> None:
        """`name` stands for the issue."""
        self._repo = repo
        self._start = os.path.join(state.TRY_OUTPUT.path(repo), name)
        self.path = f"{self._start}@{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.log"
        self._waiting = ""
        self._length = 0

    def add(self, text: str) -> None:
        """Whole lines. Those of a key wait for its end, by which it is known."""
        self._waiting += text
        self._length += len(text.encode(errors="replace"))
        if self._length > _MOST_BYTES:
            self._waiting = self._waiting[-_END_CHARS:]
            return
        _, begins, rest = self._waiting.rpartition("-----BEGIN")
        if not begins or "-----END" in rest or len(rest) > _KEY_CHARS:
            self.flush()

    def flush(self) -> None:
        text, self._waiting = self._waiting, ""
        if self._length > _MOST_BYTES and len(text) >= _END_CHARS:
            text = "[output left out]\n" + text.partition("\n")[2]
        os.makedirs(os.path.dirname(self.path), mode=0o700, exist_ok=True)
        # It is opened each time, as a purge may replace it.
        descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        with open(descriptor, "w", encoding="utf-8", errors="replace") as file:
            file.write(redacted(self._repo, text))

    def end_of_last(self) -> str:
        """Of the issue's last try here. A host's lines of JSON are left out."""
        earlier = [path for path in glob.glob(f"{glob.escape(self._start)}@*") if path != self.path]
        with suppress(ValueError, OSError), open(max(earlier, key=modified_at), "rb") as file:
            is_cut = file.seek(max(0, file.seek(0, 2) - _TOLD_BYTES)) > 0
            lines = file.read().decode(errors="replace").splitlines()[is_cut:]
            return "\n".join([line for line in lines if line[:1] != "{"][-_TOLD_LINES:])
        return ""


def forget_old(repo: Repo) -> None:
    before = time.time() - limits.QUIET_DAYS * 86400
    for path in glob.glob(os.path.join(glob.escape(state.TRY_OUTPUT.path(repo)), "*.log")):
        if modified_at(path) < before:
            state.remove(path)


def excerpt(said: str) -> str:
    """Of a check's output: its end, after what seems to tell of the first failures."""
    lines = [line[:300] for line in said.strip().splitlines()]
    start, end = lines[:-_TOLD_LINES], lines[-_TOLD_LINES:]
    signs = [n for n, line in enumerate(start) if re.search(_FAILURE, line)][:_EXCERPT_LINES]
    chosen = sorted({n for sign in signs for n in range(sign, min(sign + 10, len(start)))})
    first = (
        start
        if len(start) <= _EXCERPT_LINES
        else [*(start[n] for n in chosen[:_EXCERPT_LINES]), "…"]
    )
    return "\n".join([*first, *end])
