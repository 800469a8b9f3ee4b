"""Our git hooks, which live beside other people's.

A shell script gets a block after its first line, so that its name, input and exit status stay as
they were. Any other hook is renamed, and run under its old name by a script of ours.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass

from gitbeads.engine import blocks, hook_marks, keys
from gitbeads.engine.blocks import COMMENTS
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.git import clones
from gitbeads.git.repo import read_text

HOOKS = (
    "pre-commit",
    "commit-msg",
    "post-commit",
    "post-merge",
    "post-checkout",
    "pre-push",
    "reference-transaction",
)
_CHAINED = ".chained"
_OWN_FILE = "#!/bin/sh\n# Made by `git beads hooks install`.\n"
#: Hook managers often have one program for all hooks, which goes by the name that it is run as.
_LINKS = "chained"
_RUN_LINK = f'exec "${{0%/*}}/{_LINKS}/${{0##*/}}" "$@"\n'
_RUN_SHELL = f"""exec {{}} -c '. "$0{_CHAINED}"' "$0" "$@"\n"""
_SHELL = r"#! ?((\S*/env +)?(\S*/)?(ba|da|k|z)?sh( -\w+)*) *"
#: Starting Python takes many times as long as a commit, so the shell decides whether to.
_CALL = """\
beads_git=${{GIT_DIR:-.git}}
[ -f "$beads_git/HEAD" ] || beads_git=$(git rev-parse --git-dir)
beads_dir=.
[ ! -f "$beads_git/commondir" ] || read -r beads_dir <"$beads_git/commondir" || true
case $beads_dir in /*) ;; *) beads_dir=$beads_git/$beads_dir ;; esac
beads_dir=$beads_dir/beads
{prepare}if [ -z "${{BEADS_IN_HOOK-}}" ]{condition}; then
  beads_program=$(command -v git-beads || git config beads.program || true)
  if [ -x "$beads_program" ]; then
    BEADS_IN_HOOK={git} "$beads_program" hooks run {name} -- "$@" </dev/null >&2 || true
  fi
fi
"""
#: Reads the list of refs and puts it back.
_PEEK = """\
beads_refs=$(cat)
if [ -n "$beads_refs" ]; then
  exec <<BEADS_REFS
$beads_refs
BEADS_REFS
fi
"""
#: Whether a lease is half spent. See `leases` for the names of its files.
_LEASE = """\
beads_due=
for beads_mark in "$beads_dir"/leases/*-*-*; do
  beads_end=${beads_mark##*-} beads_start=${beads_mark%-*}
  [ -f "$beads_mark" ] && beads_now=${beads_now:-$(date +%s)000000} &&
    [ "${beads_start##*-}" -lt "$beads_now" ] && [ "$beads_now" -lt "$beads_end" ] && beads_due=1 ||
    true
done
"""
_PREPARATIONS = {
    "post-commit": _LEASE,
    "post-checkout": _LEASE,
    "pre-push": _PEEK,
    "reference-transaction": "beads_refs=\n"
    f'if [ "$1" = committed ] && [ -f "$beads_dir/pushing" ]; then\n{_PEEK}fi\n',
}
#: A rebase runs the hooks for each of its steps. What they skip, the next command does.
_NOT_REBASING = '[ ! -d "$beads_git/rebase-merge" ]'
_CONDITIONS = {
    "pre-commit": [
        _NOT_REBASING,
        f"git config --get-regexp '^({keys.EXPORT}|{keys.BD_SYNC})$' >/dev/null",
    ],
    "commit-msg": [_NOT_REBASING, f'[ ! -f "$beads_dir/{hook_marks.NO_TRAILERS}" ]'],
    "post-commit": [
        _NOT_REBASING,
        '{ [ -n "$beads_due" ] || grep -qsi "closes *:" "$beads_git/COMMIT_EDITMSG"; }',
    ],
    "post-checkout": [
        _NOT_REBASING,
        f'{{ [ -n "$beads_due" ] || [ ! -f "$beads_dir/{hook_marks.NO_OVERLAYS}" ]; }}',
    ],
    # Issues follow a push only once it has happened, which git shows by moving a remote's ref. So
    # pre-push notes which git process is pushing, unless that push has our refs in it anyway.
    "pre-push": ['[ "${beads_refs#*beads/}" = "$beads_refs" ]'],
    "reference-transaction": ['[ "${beads_refs#* refs/remotes/}" != "$beads_refs" ]'],
}


@dataclass
class HooksReport:
    folder: str
    #: The hooks that were changed.
    changed: list[str]


def _body(name: str) -> str:
    return _CALL.format(
        name=name,
        prepare=_PREPARATIONS.get(name, ""),
        condition="".join(f" &&\n  {condition}" for condition in _CONDITIONS.get(name, ())),
        git="git-$PPID" if name in ("pre-push", "reference-transaction") else "1",
    )


def folder(space: Workspace) -> str:
    return clones.hooks_folder(space.repo)


def is_private(space: Workspace) -> bool:
    """Whether the hooks are this clone's alone: neither tracked, nor shared with other clones."""
    repo, hooks = space.repo, folder(space)
    if hooks.startswith(os.path.realpath(repo.common_dir) + os.sep):
        return True
    if space.repo.is_stealthy:
        return False
    return all(clones.is_ignored(repo, os.path.join(hooks, name)) for name in HOOKS)


def missing(space: Workspace) -> list[str]:
    hooks = folder(space)
    paths = {name: os.path.join(hooks, name) for name in HOOKS}
    return [
        n
        for n, path in paths.items()
        if not (blocks.has(path, _body(n), COMMENTS) and os.access(path, os.X_OK))
    ]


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
    for name in changed:
        _install(os.path.join(hooks, name), blocks.wrap(_body(name), COMMENTS))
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
    hooks, changed = folder(space), []
    # A hook manager that came later may have set ours aside under another name.
    for name in sorted(os.listdir(hooks)) if os.path.isdir(hooks) else ():
        path = os.path.join(hooks, name)
        if not name.startswith(HOOKS) or not (
            found := blocks.find(text := read_text(path), COMMENTS)
        ):
            continue
        changed.append(name)
        rest = text[: found.start()] + text[found.end() :]
        if not re.fullmatch(re.escape(_OWN_FILE) + r"(exec .*chained.*\n)?", rest):
            blocks.write(path, rest)
        elif os.path.lexists(path + _CHAINED):
            os.replace(path + _CHAINED, path)
            if os.path.islink(_link(path)):
                blocks.delete(_link(path), 1)
        else:
            os.unlink(path)
    return changed


def decline(space: Workspace) -> HooksReport:
    """`uninstall`, and have `up` leave the hooks alone from now on."""
    changed = uninstall(space)
    space.repo.configure(keys.HOOKS, "false")
    return HooksReport(folder(space), changed)
