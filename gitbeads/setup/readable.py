"""Making `git log -p refs/beads/main` readable, with a textconv driver in this clone's config."""

from __future__ import annotations

import os

from gitbeads.engine import blocks
from gitbeads.git.repo import Repo

_DRIVER = ("diff.bead.textconv", "git beads textconv")
_ATTRIBUTE = "*.bead diff=bead\n"


def _attributes(repo: Repo) -> str:
    return os.path.join(repo.common_dir, "info", "attributes")


def is_installed(repo: Repo) -> bool:
    return bool(repo.setting(_DRIVER[0])) and blocks.has(
        _attributes(repo), _ATTRIBUTE, blocks.COMMENTS
    )


def install(repo: Repo) -> None:
    repo.configure(*_DRIVER)
    blocks.put(_attributes(repo), _ATTRIBUTE, blocks.COMMENTS)


def remove(repo: Repo) -> None:
    repo.remove_config(*_DRIVER)
    blocks.remove(_attributes(repo), blocks.COMMENTS)
