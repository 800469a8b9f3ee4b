"""Reading the files of a commit of the project's code."""

from __future__ import annotations

from gitbeads.git.repo import Repo


def files_in(repo: Repo, commit: str, folder: str) -> dict[str, str]:
    """The blob of each plain file in a folder, by name. A symlink is no plain file."""
    found = {}
    for entry in repo.try_git("ls-tree", "-z", f"{commit}:{folder}").stdout.split("\0"):
        about, _, name = entry.partition("\t")
        if about.startswith("100"):
            found[name] = about.split()[2]
    return found


def content(repo: Repo, commit: str, path: str) -> bytes:
    """Without its last line breaks."""
    return repo.git("cat-file", "blob", f"{commit}:{path}").encode(errors="surrogateescape")
