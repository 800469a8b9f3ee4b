"""A branch in a worktree of ours, on which an agent works. No hook of git's is run for it."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress

from gitbeads.git import file_trees, log, process, spare_worktree, state, worktree
from gitbeads.git.lock import clear_ref_lock
from gitbeads.git.repo import Repo
from gitbeads.model.types import Oid

_PLAIN = (
    *("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false"),
    *("-c", "submodule.recurse=false", "-c", "maintenance.auto=false", "-c", "gc.auto=0"),
)
_MERGE = (
    *("merge", "--quiet", "--ff", "--commit", "--no-squash", "--no-autostash"),
    *("--no-verify-signatures", "--no-log"),
)
_PATCH = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-show-signature")


def add(repo: Repo, folder: str, branch: str, start: str) -> None:
    """A new worktree. The branch is made at `start`, unless it exists."""
    if not repo.ref(ref := f"refs/heads/{branch}"):
        clear_ref_lock(repo, ref)
        repo.git(*_PLAIN, "update-ref", "--create-reflog", "-m", "git beads run", ref, start, "")
    words = ("worktree", "add", "--quiet", folder, branch)
    repo.git(*_PLAIN, "-c", "core.sparseCheckout=false", *words)


def remove(repo: Repo, folder: str) -> None:
    """With all that is in it, and however far it was made."""
    entries = [entry for entry, top in state.worktree_folders(repo).items() if top == folder]
    for entry in entries:
        state.remove(entry)
    spare_worktree.remove_folder(folder)


def repair(repo: Repo, folder: str) -> None:
    repo.git("worktree", "repair", folder)


def unlock(checkout: Repo, branch: str) -> None:
    """Git's lock files, which a killed process has left. Nothing may be running there."""
    for name in ("index", "HEAD", "ORIG_HEAD"):
        with suppress(FileNotFoundError):
            os.unlink(f"{checkout.git_dir}/{name}.lock")
    clear_ref_lock(checkout, f"refs/heads/{branch}")


def identity(repo: Repo, name: str) -> tuple[str, ...]:
    """Options with which commits are made under that name, if git knows of nobody."""
    if repo.setting("user.name") and repo.setting("user.email"):
        return ()
    if not repo.try_git("var", "GIT_COMMITTER_IDENT").returncode:
        return ()
    return "-c", f"user.name={name}", "-c", "user.email=gitbeads@localhost"


def commit(checkout: Repo, paths: Sequence[str], message: str, who: Sequence[str]) -> None:
    """These files as they are on the disk, and whatever is staged. It ends a merge."""
    _stage(checkout, paths)
    options = ("--quiet", "--allow-empty", "--cleanup=verbatim", "-m", message)
    is_merging = checkout.has_root_ref("MERGE_HEAD")
    if is_merging or checkout.try_git("diff-index", "--cached", "--quiet", "HEAD").returncode:
        checkout.git(*_PLAIN, *who, "commit", *options)


def _stage(checkout: Repo, paths: Sequence[str], **env: str) -> None:
    words = checkout.arguments(*_PLAIN, "update-index", "--add", "--remove", "--replace", "-z")
    given = b"".join(os.fsencode(path) + b"\0" for path in paths)
    done = process.run(
        [*words, "--stdin"], checkout.cwd, stdin=given, env=process.environment(**env)
    )
    if done.returncode:
        raise process.failure("add the files", done.stderr)


def tree_on_disk(checkout: Repo, paths: Sequence[str]) -> str:
    """The tree that `commit` would make."""
    with tempfile.TemporaryDirectory() as folder:
        index = shutil.copy2(f"{checkout.git_dir}/index", folder)
        _stage(checkout, paths, GIT_INDEX_FILE=index)
        env = process.environment(GIT_INDEX_FILE=index)
        return process.run(checkout.arguments("write-tree"), checkout.cwd, env=env).stdout.strip()


def status(checkout: Repo) -> dict[str, str]:
    """Git's two letters for each file that is not as committed, and for each such submodule."""
    options = ("--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=none")
    listed = checkout.git(*_PLAIN, "--no-optional-locks", "status", *options)
    found = {entry[3:]: entry[:2] for entry in listed.split("\0") if entry}
    paths = worktree.submodules(checkout) if os.path.exists(f"{checkout.cwd}/.gitmodules") else ()
    return found | {f"{path}/": "??" for path in paths if worktree.loose_in(checkout, path)}


def reset(checkout: Repo, commit: str = "HEAD") -> None:
    """It drops what is not committed of the tracked files, and any merge that is under way."""
    checkout.git(*_PLAIN, "reset", "--quiet", "--hard", commit)


def merge(checkout: Repo, commit: str, message: str, who: Sequence[str]) -> list[str]:
    """Returns the files that conflict. If any do, the merge is left under way."""
    done = checkout.try_git(*_PLAIN, *who, *_MERGE, "-m", message, commit)
    if not done.returncode:
        return []
    if not checkout.has_root_ref("MERGE_HEAD"):
        raise process.failure(f"merge {commit[:12]}", done.stderr or done.stdout)
    found = [one.path for one in worktree.changes(checkout) if one.state == "conflict"]
    if not found:  # git has resolved them as it was once shown
        checkout.git(*_PLAIN, *who, "commit", "--quiet", "--no-edit")
    return found


def detach(checkout: Repo) -> None:
    """Leave the branch, and end any rebase or the like where it stands. The files stay."""
    if (under_way := worktree.operation(checkout)) not in ("", "merge"):
        words = ("bisect", "reset", "HEAD") if under_way == "bisect" else (under_way, "--quit")
        if checkout.try_git(*_PLAIN, *words).returncode:
            checkout.try_git(*_PLAIN, "am", "--quit")
    if head := checkout.resolve("HEAD"):
        checkout.git(*_PLAIN, "update-ref", "--no-deref", "HEAD", head)


def switch(checkout: Repo, branch: str, commit: Oid) -> None:
    checkout.git(*_PLAIN, "checkout", "--quiet", "--force", "--no-track", "-B", branch, commit)


def with_markers(repo: Repo, base: str, tip: str, label: str) -> list[str]:
    """The files that have gained the end of a conflict with a commit, or with that branch."""
    name = "".join(c if c.isalnum() else "." for c in label)
    pattern = f"^>>>>>>> ([0-9a-f]{{7,}}|[^ ]*{name})([ :\r]|$)"
    changed = repo.git("diff-tree", "-r", "-z", "--name-only", f"-G{pattern}", base, tip)
    paths = [path for path in changed.split("\0") if path]
    search = ("--literal-pathspecs", "grep", "-q", "-E", pattern, tip, "--")
    return [path for path in paths if not repo.try_git(*search, path).returncode]


def additions(repo: Repo, *revisions: str) -> dict[str, str]:
    """The lines that some commits add, by file; and their messages under "".

    No attribute hides a file. Its content alone says if it is binary, and so left out.
    """
    options = ("-U0", "--text", "--diff-merges=remerge", "--no-prefix", "--output-indicator-new=>")
    patch = repo.git(
        "log", "--ignore-missing", "--format=%n%w(0,1,1)%B", "-p", *options, *_PATCH, *revisions
    )
    found: dict[str, list[str]] = {}
    path = ""
    for line in patch.split("\n"):
        if line.startswith("+++ "):
            path = line.removeprefix("+++ ").strip('"\t')
        elif line.startswith((">", " ")):
            found.setdefault(path if line[0] == ">" else "", []).append(line[1:])
    texts = {path: "\n".join(lines) for path, lines in found.items()}
    return {path: text for path, text in texts.items() if "\0" not in text}


def unshared_submodules(
    checkout: Repo, changed: Mapping[str, tuple[object, file_trees.Entry | None]]
) -> list[str]:
    """Those that have moved to a commit which no remote of theirs is known to have."""
    found = []
    for path, (_, new) in changed.items():
        if new and new.mode == file_trees.GITLINK:
            inside = os.path.join(checkout.cwd, path)
            if not (os.path.exists(f"{inside}/.git") and _is_shared(inside, new.oid)):
                found.append(path)
    return found


def _is_shared(submodule: str, commit: str) -> bool:
    if process.run(["branch", "--remotes", "--contains", commit], submodule).stdout:
        return True
    if not process.run(["tag", "--points-at", commit], submodule).stdout:
        return False
    env = process.environment(GIT_TERMINAL_PROMPT="0")
    return commit in process.run(["ls-remote", "--tags"], submodule, env=env).stdout


def state_of_submodule(folder: str) -> tuple[str, list[str], list[str]]:
    """Its commit, git's line for each changed file, and the paths of the untracked ones."""
    options = ("--porcelain=2", "--branch", "-z", "-uall", "--no-renames")
    said = process.run(["--no-optional-locks", "status", *options], folder).stdout.split("\0")
    commit = "".join(line.split()[-1] for line in said if line.startswith("# branch.oid "))
    changed = [line for line in said if line.startswith(("1 ", "u "))]
    return commit, changed, [line[2:] for line in said if line.startswith("? ")]


def recorded_for(checkout: Repo, submodule: str) -> str:
    """The commit that the index has for it."""
    return checkout.git("rev-parse", f":0:{submodule}").strip()


def has_commits_in_submodules(checkout: Repo) -> bool:
    """Whether one has a branch or a stash that no remote has. Those would go with the worktree."""
    unshared = ("rev-list", "-n1", "--branches", "--glob=refs/stas[h]", "--not", "--remotes")
    for folder, inside, files in os.walk(f"{checkout.git_dir}/modules"):  # `deinit` leaves these
        if "HEAD" in files and "objects" in inside:
            inside[:] = {"modules"}.intersection(inside)
            done = process.run(["--git-dir=.", "--work-tree=.", *unshared], folder)
            if done.returncode or done.stdout:
                return True
    return False


def update_stale_submodules(checkout: Repo, paths: Sequence[str]) -> list[str]:
    """A merge leaves a submodule at its old commit, which is not a wish to go back to that.

    Returns those that are at such a commit and could not be moved.
    """
    stuck = []
    for path in (one for one in paths if os.path.isfile(f"{checkout.cwd}/{one}/.git")):
        at = process.run(["rev-parse", "HEAD"], f"{checkout.cwd}/{path}").stdout.strip()
        history = ("log", "--format=", "--raw", "--no-abbrev", "--full-history", "HEAD", "--", path)
        is_recorded = at in checkout.git("--literal-pathspecs", "ls-files", "--stage", "--", path)
        if at and not is_recorded and at in checkout.git("--literal-pathspecs", *history):
            update = checkout.arguments(*_PLAIN, "submodule", "update", "--checkout", "--", path)
            env = process.environment(GIT_TERMINAL_PROMPT="0")
            stuck += [path] if process.run(update, checkout.cwd, env=env).returncode else []
    return stuck


def has_text(repo: Repo, commits: Sequence[str], text: str) -> bool:
    """Whether a file in one of the commits has its longest line."""
    line = max(text.splitlines(), key=len).encode(errors="replace")
    return not repo.try_git("grep", "-q", "-F", "-f", "-", *commits, "--", stdin=line).returncode


def stashes(repo: Repo, branch: str) -> list[str]:
    """Those that were made on a branch, the latest first. All worktrees share the list."""
    if not repo.ref("refs/stash"):
        return []
    starts = (f"On {branch}: ", f"WIP on {branch}: ")
    return [
        one.to for one in log.reflog(repo, "refs/stash")[::-1] if one.message.startswith(starts)
    ]


def apply_stash(checkout: Repo, stash: str) -> None:
    """Onto files that are all committed, unless it conflicts. It stays in the list."""
    if checkout.try_git(*_PLAIN, "stash", "apply", "--quiet", stash).returncode:
        reset(checkout)


def ignored(checkout: Repo) -> list[str]:
    """A folder stands for all that is in it."""
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return [path for path in checkout.git("ls-files", *options).split("\0") if path]
