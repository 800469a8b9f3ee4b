"""Empty files by which a git hook's shell script knows that we have nothing to do."""

from __future__ import annotations

import os
from contextlib import suppress

from gitbeads.git.repo import Repo
from gitbeads.index import documents
from gitbeads.index.database import Database
from gitbeads.model.types import Oid
from gitbeads.store import layout

NO_TRAILERS = "no-trailers"
NO_OVERLAYS = "no-overlays"


def update(repo: Repo, db: Database, tips: dict[str, Oid]) -> None:
    """Whenever the index has changed. Where a file is missing, the hook only takes longer."""
    marks = {
        NO_TRAILERS: documents.settings(db).get("commits.trailer") != "true",
        NO_OVERLAYS: not any(ref.startswith(layout.BRANCHES) for ref in tips),
    }
    for name, is_wanted in marks.items():
        path = os.path.join(repo.state_dir, name)
        with suppress(OSError):
            if not is_wanted:
                os.unlink(path)
            elif not os.path.exists(path):
                open(path, "w").close()
