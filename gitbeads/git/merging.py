"""What merges would give. Any number of them take a few processes, and leave nothing behind."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from gitbeads.git import process
from gitbeads.git.repo import Repo

_MERGE = ("merge-tree", "--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories")


def objects(repo: Repo, names: Iterable[str]) -> dict[str, str]:
    """The id of each of these, such as `COMMIT:PATH`, that this clone has."""
    wanted = [name for name in dict.fromkeys(names) if "\n" not in name]
    asked = os.fsencode("".join(f"{name}\n" for name in wanted))
    done = repo.try_git("cat-file", "--batch-check=%(objectname)", stdin=asked, offline=True)
    answers = zip(wanted, done.stdout.split("\n"), strict=False)
    return {name: answer for name, answer in answers if answer.isalnum()}


def commits(repo: Repo, names: Iterable[str]) -> list[str]:
    """Those of these commits that this clone has, with their trees or without."""
    found = objects(repo, (f"{name}^{{commit}}" for name in names if name))
    return [name.partition("^")[0] for name in found]


def trees(repo: Repo, commits: Iterable[str]) -> dict[str, str]:
    """The tree of each of these commits that this clone has."""
    found = objects(repo, (f"{commit}^{{tree}}" for commit in commits))
    return {name.partition("^")[0]: tree for name, tree in found.items()}


def borrow_objects(folder: str, *repos: Repo) -> None:
    """Make a folder for new objects, in which those of `repos` can be read too."""
    os.makedirs(info := os.path.join(folder, "info"))
    with open(os.path.join(info, "alternates"), "wb") as file:
        for repo in repos:
            file.write(os.fsencode(os.path.realpath(f"{repo.common_dir}/objects")) + b"\n")


def merged(repo: Repo, merges: Sequence[tuple[str, ...]]) -> list[str | None]:
    """The tree that each merge gives; None for a conflict.

    A merge is two commits; or two trees, and the commit that is to count as their base.
    """
    if not merges:
        return []
    import tempfile
    from pathlib import Path

    with tempfile.TemporaryDirectory() as folder:
        borrow_objects(folder, repo)
        # With no working tree and no index, no merge driver or attribute has a say.
        env = process.environment(GIT_OBJECT_DIRECTORY=folder, GIT_NO_LAZY_FETCH="1")
        env |= {"GIT_WORK_TREE": folder, "GIT_INDEX_FILE": f"{folder}/index"}

        def git(*words: str, lines: Sequence[str]) -> str:
            asked = "".join(f"{line}\n" for line in lines).encode()
            return process.run(repo.arguments(*words), folder, stdin=asked, env=env).stdout

        sides = [f"{tree}-{one[2]}" for one in merges if len(one) == 3 for tree in one[:2]]
        for side in sides:
            tree, base = side.split("-")
            text = f"tree {tree}\nparent {base}\nauthor - <> 0 +0000\ncommitter - <> 0 +0000\n\n"
            Path(folder, side).write_text(text)
        hashing = ("hash-object", "-w", "-t", "commit", "--stdin-paths")
        made = iter(git(*hashing, lines=sides).split() if sides else ())
        pairs = [
            " ".join(one) if len(one) == 2 else f"{next(made, '')} {next(made, '')}"
            for one in merges
        ]
        found: list[str | None] = []
        while len(found) < len(pairs):
            for result in git(*_MERGE, lines=pairs[len(found) :]).split("\0\0")[:-1]:
                is_clean, tree, *_ = result.split("\0")
                found.append(tree if is_clean == "1" else None)
            found.append(None)  # git stops at a merge for which it lacks an object
        return found[: len(pairs)]
