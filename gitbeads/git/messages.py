"""The message of a commit that is being made. Git gives it to its hooks in a file."""

from __future__ import annotations

import os
from collections.abc import Sequence

from gitbeads.git.repo import Repo, read_text

_ADDING = ("--no-divider", "--if-missing=add", "--if-exists=addIfDifferent")


def with_trailers(repo: Repo, message: str, trailers: Sequence[str]) -> str:
    given = (f"--trailer={trailer}" for trailer in trailers)
    return repo.git("interpret-trailers", *_ADDING, *given, stdin=f"{message.rstrip()}\n".encode())


def add_trailer(repo: Repo, path: str, trailer: str) -> None:
    """Unless the message has that very one."""
    with open(path, "ab") as message:  # a merge's has no last line break, which git needs
        message.write(b"" if read_text(path).endswith("\n") else b"\n")
    options = ("--in-place", *_ADDING)
    repo.git("interpret-trailers", *options, f"--trailer={trailer}", "--", os.path.abspath(path))


def is_called_off(repo: Repo, path: str) -> bool:
    """Git aborts a commit whose message has nothing but sign-offs, after any untouched template."""

    def lines(file: str) -> list[str]:
        text = read_text(file).partition(" >8 ")[0].encode(errors="surrogateescape")
        said = repo.git("stripspace", "--strip-comments", stdin=text).split("\n")
        return [line for line in said if line and not line.startswith("Signed-off-by: ")]

    template = repo.try_git("config", "--path", "commit.template").stdout.strip()
    return lines(path) in ([], lines(os.path.join(repo.cwd, template)))
