"""Changing a setting, and doing what the new value calls for."""

from __future__ import annotations

from gitbeads.engine import door, remotes, settings
from gitbeads.engine.remote import Remote
from gitbeads.engine.settings import Setting
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.git.lock import write_lock
from gitbeads.migration import bridge
from gitbeads.sessions import recorder, recordings
from gitbeads.sessions.markdown import write_files
from gitbeads.store import layout


def assign(space: Workspace, key: str, text: str | None) -> str:
    """Change a setting; None or "" puts it back to its default. Returns the value now in force."""
    setting = settings.lookup(key)
    value = setting.check(text or "") if text or key == "prefix" else None
    if setting.git_key:
        _assign_local(space, key, setting, value)
    else:
        settings.assign_shared(space, key, value)
    return value or setting.default


def _assign_local(space: Workspace, key: str, setting: Setting, value: str | None) -> None:
    if space.transaction or space.at is not None:
        raise InvalidInput(
            f"{key} is in git's config, outside any transaction", "Set it by itself."
        )
    space.require_writable()
    space.repo.forget_config()
    traces = ("export.path", "memory.path", "bd.sync", "sync.remote", "wip.share", "record.share")
    if value not in (None, "false") and space.repo.is_stealthy and key in traces:
        raise InvalidInput(
            f"{key} would leave a trace, and this clone is in stealth mode",
            "Turn that off with `git beads init --no-stealth`.",
        )
    with write_lock(space.repo):
        if setting.git_key.endswith(".beadsrefs"):
            name = None if key == "sync.refs" else key.removeprefix("remote.").removesuffix(".refs")
            door.choose(space, name).set_folder(value or layout.SHARED)
        elif key == "sync.remote" and value:
            Remote(space, value).record(asked=True)
        elif key == "sync.remote":
            remotes.forget_all(space)
        else:
            space.repo.configure(setting.git_key, value)
    if key == "export.path" and value:
        space.write(lambda transaction: space.triggers.after_commit(transaction.db))
    elif key == "bd.sync":
        bridge.keep_in_step(space)
    elif key == "record.enabled" and value == "false":
        recordings.discard_all(space.repo)
        recorder.stop_sharing(space)
    elif key == "record.share" and value != "true":
        recorder.stop_sharing(space)
    elif key == "memory.path":
        write_files(space)
