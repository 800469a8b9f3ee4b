"""The checkpoint and the daily notes as Markdown, for agents that read files."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable

from gitbeads.engine import blocks, credentials, keys, outgoing, run_agents
from gitbeads.engine.workspace import Workspace
from gitbeads.git.repo import read_text
from gitbeads.issues import memory
from gitbeads.model import times
from gitbeads.model.secrets import out_of
from gitbeads.model.text import one_line
from gitbeads.sessions.recap import Listener, prime
from gitbeads.store import layout


def _folder(space: Workspace) -> str:
    folder = "" if run_agents.is_workplace(space.repo) else space.repo.setting(keys.MEMORY)
    if not folder or space.repo.worktree is None or space.repo.is_stealthy:
        return ""
    return os.path.join(space.repo.worktree, folder)


def rewrite(space: Workspace, change: Callable[[str], str]) -> None:
    """Change the text of our part of every file, those of earlier days too."""
    for path in glob.glob(f"{glob.escape(folder)}/*.md") if (folder := _folder(space)) else ():
        found = blocks.find(text := read_text(path), blocks.MARKDOWN)
        if found and (new := change(found[0])) != found[0]:
            blocks.write(path, text.replace(found[0], new))
    write_files(space)


def write_files(space: Workspace) -> None:
    """Refresh our part of each file in the folder that `memory.path` names. The rest stays."""
    if not (folder := _folder(space)):
        return
    purged = outgoing.purged_here(space.repo)

    def put(name: str, text: str) -> None:
        blocks.put(os.path.join(folder, name), credentials.redact(out_of(purged, text)))

    # The files may be committed, so nothing goes into them that is to stay in this clone.
    recap = prime(_without_ephemeral(space), listener=Listener(private=False), mark_read=False)
    put("session-state.md", f"# Session state\n\n{recap.text}")
    days: dict[str, list[str]] = {}
    for note in space.read(lambda db: memory.notes(db, since=memory.start_of_day(1))):
        day, clock = times.format_local(times.instant(note["created_at"]) or 0).split()
        days.setdefault(day, []).append(one_line(f"- {clock} {note['author']}: {note['text']}"))
    for day, lines in days.items():
        put(f"{day}.md", "\n".join([f"# Notes of {day}", "", *lines, ""]))


def _without_ephemeral(space: Workspace) -> Workspace:
    if layout.EPHEMERAL not in space.tips():
        return space
    public = Workspace(
        space.repo,
        space.triggers,
        actor=space.named_actor,
        session=space.named_session,
        branch=space.named_branch,
        read_only=True,
    )
    public.is_public = True
    return public
