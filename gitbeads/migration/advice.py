"""What is left for the user to do after a migration. Nothing of bd's is changed for them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from gitbeads.engine import keys
from gitbeads.engine.workspace import Workspace
from gitbeads.git.repo import read_text
from gitbeads.migration import project, sources
from gitbeads.migration.project import Folder

_AGENT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json", ".gemini/settings.json")


def gaps(space: Workspace, folders: list[Folder], found: list[sources.Source]) -> Iterator[str]:
    """Where bd has data that is out of reach."""
    branch = sources.sync_branch(folders)
    tips = sources.branch_tips(space, folders).values()
    if branch and not any(f"/{name}".endswith(f"/{branch}") for name in tips):
        yield (
            f"bd syncs through the branch {branch}, which this clone lacks. If it still exists, "
            "fetch it and run `git beads migrate`."
        )
    if any(folder.uses_dolt() for folder in folders) and not any(s.is_dolt for s in found):
        yield (
            "bd's Dolt store is not in this clone, and may hold more. Run `git beads up` in a "
            "clone that has it, or `bd bootstrap` here."
        )
    for folder in folders:
        for path in map(folder.join, folder.exports()[1:]):
            if not os.path.samefile(path, folder.join(folder.exports()[0])):
                name = os.path.relpath(path, space.repo.cwd)
                yield f"bd no longer uses {name}, so it was not read; `git beads import` takes it."
    if any(folder.config is None for folder in folders):
        yield "bd's config.yaml does not parse, so its settings were not read."


def next_steps(space: Workspace) -> Iterator[str]:
    repo = space.repo
    yield "Nothing of bd's was changed."
    if not repo.setting(keys.BD_PROGRAM):
        yield "To keep the prompts, scripts and viewers that run `bd`: `git beads setup bd`."
    if not repo.enabled(keys.BD_SYNC):
        yield "While others still use bd: `git beads config set bd.sync true`."
    folder, hooks = project.hooks(repo)
    folder = os.path.relpath(folder, repo.cwd)
    if hooks and folder.startswith(project.FOLDER):
        yield "To remove bd's git hooks: `git config --unset core.hooksPath`."
    elif hooks:
        yield (
            f"To remove bd's git hooks ({', '.join(hooks)} in {folder}): "
            "run the real `bd hooks uninstall`, or delete bd's lines from them."
        )
    if repo.setting("merge.beads.driver"):
        yield (
            "To remove bd's merge driver: `git config --remove-section merge.beads`, and delete "
            "the `merge=beads` line of .gitattributes."
        )
    for name in _AGENT_SETTINGS:
        if re.search(r'"bd prime\b', read_text(os.path.join(repo.cwd, name))):
            yield f"To remove bd's agent hooks: delete the `bd prime` entries of {name}."
