"""Our git hooks, which live beside other people's.

A shell script gets a block after its first line, so that its name, input and exit status stay as
they were. Any other hook is renamed, and run under its old name by a script of ours.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass

from gitbeads.engine import blocks, keys
from gitbeads.engine.blocks import COMMENTS
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.git import clones
from gitbeads.git.repo import read_text
from gitbeads.setup.hook_scripts import HOOKS, body

#: Earlier releases installed these too, and git paid for them at each step and each ref.
_RETIRED = ("post-commit", "reference-transaction")
_CHAINED = ".chained"
_OWN_FILE = "#!/bin/sh\n# Made by `git beads hooks install`.\n"
_IGNORE_ALL = "# Made by `git beads hooks install`.\n*\n"
#: Hook managers often have one program for all hooks, which goes by the name that it is run as.
_LINKS = "chained"
_RUN_LINK = f'exec "${{0%/*}}/{_LINKS}/${{0##*/}}" "$@"\n'
_RUN_SHELL = f"""exec {{}} -c '. "$0{_CHAINED}"' "$0" "$@"\n"""
_SHELL = r"#! ?((\S*/env +)?(\S*/)?(ba|da|k|z)?sh( -\w+)*) *"


@dataclass
class HooksReport:
    folder: str
    #: The hooks that were changed.
    changed: list[str]


def folder(space: Workspace) -> str:
    return clones.hooks_folder(space.repo)


def is_private(space: Workspace) -> bool:
    """Whether the hooks are this clone's alone: neither tracked, nor shared with other clones."""
    repo, hooks = space.repo, folder(space)
    if hooks.startswith(os.path.realpath(repo.common_dir) + os.sep):
        return True
    if space.repo.is_stealthy:
        return False
    return _is_ignored(repo.cwd, hooks) or _is_yet_to_be_made(space)


def _is_ignored(worktree: str, hooks: str) -> bool:
    return all(clones.is_ignored(worktree, os.path.join(hooks, name)) for name in HOOKS)


def _ignored_elsewhere(space: Workspace) -> list[str]:
    others = clones.hooks_folders_elsewhere(space.repo).items()
    return [hooks for top, hooks in others if os.path.isdir(hooks) and _is_ignored(top, hooks)]


def _is_yet_to_be_made(space: Workspace) -> bool:
    """Git checks out no ignored folder, so a new worktree lacks the one that the others have."""
    return not os.path.lexists(folder(space)) and bool(_ignored_elsewhere(space))


def follow_into_worktree(space: Workspace) -> None:
    """Without hooks of its own, a push from there would send no issues."""
    repo = space.repo
    if (
        repo.enabled(keys.HOOKS, default=True)
        and not repo.is_stealthy
        and _is_yet_to_be_made(space)
    ):
        install(space)


def missing(space: Workspace) -> list[str]:
    """The hooks that `install` would change."""
    hooks = folder(space)
    paths = {name: os.path.join(hooks, name) for name in HOOKS}
    absent = [
        name
        for name, path in paths.items()
        if not (blocks.has(path, body(name), COMMENTS) and os.access(path, os.X_OK))
    ]
    return list(dict.fromkeys([*absent, *_outdated(hooks)]))


def _ours(hooks: str) -> dict[str, str]:
    """The files that have our block, each with its hook.

    A hook manager that came later may have set ours aside under a longer name.
    """
    names = sorted(os.listdir(hooks)) if os.path.isdir(hooks) else []
    return {
        name: hook
        for name in names
        for hook in HOOKS + _RETIRED
        if name.startswith(hook) and blocks.find(read_text(os.path.join(hooks, name)), COMMENTS)
    }


def _outdated(hooks: str) -> dict[str, str]:
    return {
        name: hook
        for name, hook in _ours(hooks).items()
        if hook in _RETIRED or not blocks.has(os.path.join(hooks, name), body(hook), COMMENTS)
    }


def renew(space: Workspace) -> None:
    """Bring the blocks of an earlier release up to date. It adds none."""
    hooks = folder(space)
    for name, hook in _outdated(hooks).items():
        path = os.path.join(hooks, name)
        if hook in _RETIRED:
            _remove(path)
        else:
            blocks.put(path, body(hook), COMMENTS)
    with suppress(FileNotFoundError):  # by which their pre-push told of a push
        os.unlink(os.path.join(space.repo.state_dir, "pushing"))


def install(space: Workspace, program: str | None = None) -> list[str]:
    """Returns the hooks that were changed. `program` is where to find us if PATH does not say."""
    if space.repo.is_stealthy and not is_private(space):
        raise InvalidInput(
            f"hooks in {folder(space)} would leave a trace, and this clone is in stealth mode",
            "Everything works without them.",
        )
    space.repo.configure(keys.HOOKS, None)
    if program and not os.access(space.repo.setting(keys.PROGRAM), os.X_OK):
        space.repo.configure(keys.PROGRAM, program)
    hooks, changed = folder(space), missing(space)
    if _is_yet_to_be_made(space):
        blocks.write(os.path.join(hooks, ".gitignore"), _IGNORE_ALL)
    renew(space)
    for name in HOOKS:
        if name in changed:
            _install(os.path.join(hooks, name), blocks.wrap(body(name), COMMENTS))
    return changed


def _install(path: str, block: str) -> None:
    text = read_text(path)
    first, newline, rest = text.partition("\n")
    is_shell = re.fullmatch(_SHELL, first) if newline else None
    if found := blocks.find(text, COMMENTS):
        text = text[: found.start()] + block + text[found.end() :]
    elif is_shell and os.access(path, os.X_OK) and not os.path.islink(path):
        text = f"{first}\n{block}{rest}"
    elif os.path.lexists(path):
        runs = os.access(path, os.X_OK)
        os.replace(path, path + _CHAINED)
        text = _OWN_FILE + block
        if runs and is_shell:
            text += _RUN_SHELL.format(is_shell[1])
        elif runs:
            os.makedirs(os.path.dirname(_link(path)), exist_ok=True)
            with suppress(FileExistsError):
                os.symlink(f"../{os.path.basename(path)}{_CHAINED}", _link(path))
            text += _RUN_LINK
    else:
        text = _OWN_FILE + block
    blocks.write(path, text)
    os.chmod(path, os.stat(path).st_mode | (0 if os.access(path, os.X_OK) else 0o111))


def _link(path: str) -> str:
    return os.path.join(os.path.dirname(path), _LINKS, os.path.basename(path))


def uninstall(space: Workspace) -> list[str]:
    """Put every hook back as it was. Returns those that were changed."""
    changed = []
    for hooks in [folder(space), *_ignored_elsewhere(space)]:
        for name in _ours(hooks):
            _remove(os.path.join(hooks, name))
            changed.append(name)
        ignoring = os.path.join(hooks, ".gitignore")
        if read_text(ignoring) == _IGNORE_ALL and len(os.listdir(hooks)) == 1:
            blocks.delete(ignoring, 1)
    return list(dict.fromkeys(changed))


def _remove(path: str) -> None:
    text = read_text(path)
    if not (found := blocks.find(text, COMMENTS)):  # two names may link to one file
        return
    rest = text[: found.start()] + text[found.end() :]
    if not re.fullmatch(re.escape(_OWN_FILE) + r"(exec .*chained.*\n)?", rest):
        blocks.write(path, rest)
    elif os.path.lexists(path + _CHAINED):
        os.replace(path + _CHAINED, path)
        if os.path.islink(_link(path)):
            blocks.delete(_link(path), 1)
    else:
        os.unlink(path)


def decline(space: Workspace) -> HooksReport:
    """`uninstall`, and have `up` leave the hooks alone from now on."""
    changed = uninstall(space)
    space.repo.configure(keys.HOOKS, "false")
    return HooksReport(folder(space), changed)
