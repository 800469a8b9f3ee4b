"""The object database through git's plumbing, which opens every repository that git can."""

from __future__ import annotations

import os
import subprocess
import threading
from collections.abc import Collection, Generator, Iterable, Sequence
from contextlib import suppress
from typing import IO

from gitbeads.git import process
from gitbeads.git.backend import Backend, missing, too_large
from gitbeads.git.formats import RawObject, pack_stream
from gitbeads.git.repo import Repo
from gitbeads.model import limits
from gitbeads.model.types import Oid

#: Flush to disk, and keep the user's reference-transaction hook away from our lock.
_DURABLE = (
    "-c",
    "core.fsync=objects,reference,pack-metadata",
    "-c",
    "core.fsyncMethod=fsync",  # on macOS, git's default leaves the data in the disk's cache
    "-c",
    f"core.hooksPath={os.devnull}",
)


class Plumbing(Backend):
    def __init__(self, repo: Repo, algorithm: str) -> None:
        self._repo = repo
        self._algorithm = algorithm
        self._reader: subprocess.Popen[bytes] | None = None

    def read(self, oid: Oid) -> bytes:
        self._reader = self._reader or self._start_reader()
        ask, answer = self._reader.stdin, self._reader.stdout
        assert ask and answer
        with suppress(BrokenPipeError):
            os.write(ask.fileno(), oid.encode() + b"\n")
        size, data = _next_object(answer)
        if data is not None:
            return data
        self.close()
        raise too_large(size) if size > limits.OBJECT_BYTES else missing(oid)

    def read_each(self, oids: Sequence[Oid]) -> Generator[bytes | None, None, None]:
        """None for an object that git lacks; and for all from one that is damaged or too large."""
        with self._start_reader("--buffer") as reader:
            ask, answer = reader.stdin, reader.stdout
            assert ask and answer

            def ask_all() -> None:
                with suppress(BrokenPipeError), ask:
                    ask.write("".join(f"{oid}\n" for oid in oids).encode())

            (asking := threading.Thread(target=ask_all, daemon=True)).start()
            in_step = True
            try:
                for _ in oids:
                    size, data = _next_object(answer) if in_step else (0, None)
                    in_step = data is not None or size < 0
                    yield data
            finally:
                reader.kill()
                asking.join()

    def _start_reader(self, *options: str) -> subprocess.Popen[bytes]:
        # A partial clone would fetch missing objects one by one, with no time limit.
        return process.start(
            self._repo.arguments("cat-file", "--batch", *options),
            self._repo.cwd,
            env=process.environment(GIT_ALLOW_PROTOCOL="none", GIT_NO_LAZY_FETCH="1"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=2**16,
        )

    def write(self, objects: Collection[RawObject]) -> None:
        self._store(objects, len(objects), packed=False)

    def write_pack(self, objects: Iterable[RawObject], count: int) -> None:
        self._store(objects, count, packed=True)

    def _store(self, objects: Iterable[RawObject], count: int, *, packed: bool) -> None:
        command = ("index-pack", "--stdin") if packed else ("unpack-objects", "-q")
        with process.start(
            self._repo.arguments(*_DURABLE, *command),
            self._repo.cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        ) as child:
            assert child.stdin
            with suppress(BrokenPipeError):
                child.stdin.writelines(
                    pack_stream(self._algorithm, objects, count, 6 if packed else 0)
                )
            _, errors = child.communicate()
        if child.returncode:
            raise process.failure("write objects", errors.decode(errors="replace"))

    def move_ref(self, name: str, new: Oid, expected: Oid | None) -> bool:
        # Hooks that are defined in config run whatever `core.hooksPath` says.
        silenced = [
            word
            for key, events in self._repo.config.items()
            if key.startswith("hook.") and "reference-transaction" in events
            for word in ("-c", f"{key.removesuffix('.event')}.enabled=false")
        ]
        command = ("update-ref", "--no-deref", name, new, expected or "")
        done = self._repo.try_git(*_DURABLE, *silenced, *command)
        if done.returncode and self._repo.ref(name) == expected:
            raise process.failure(f"update {name}", done.stderr)
        return done.returncode == 0

    def close(self) -> None:
        if self._reader is not None:
            with self._reader:
                self._reader.kill()
            self._reader = None


def _next_object(answer: IO[bytes]) -> tuple[int, bytes | None]:
    """The size that `git cat-file` gives, or -1; and the content, if it is whole and allowed."""
    header = answer.readline().split()
    size = int(header[2]) if len(header) == 3 else -1
    if 0 <= size <= limits.OBJECT_BYTES and len(data := answer.read(size + 1)) > size:
        return size, data[:-1]
    return size, None
