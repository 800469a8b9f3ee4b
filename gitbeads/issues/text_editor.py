"""Letting a person edit text in git's editor."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Callable

from gitbeads import files
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, InvalidInput


def edit_text(space: Workspace, text: str, save: Callable[[str], None]) -> None:
    # An editor named in GIT_EDITOR may be a script, which needs no terminal.
    if not space.interactive and "GIT_EDITOR" not in os.environ:
        raise InvalidInput(
            "an editor needs a terminal", "Use `git beads update ID --body-file FILE`."
        )
    editor = space.repo.editor()
    descriptor, path = tempfile.mkstemp(prefix="bead-", suffix=".md")
    with os.fdopen(descriptor, "wb") as file:
        file.write(text.encode())
    try:
        if code := subprocess.call(["sh", "-c", f'{editor} "$@"', editor, path]):
            raise BeadsError(f"the editor exited with status {code}; nothing was changed")
        save(files.decode(files.read(path), "the edited text"))
    except BeadsError as error:
        error.hint = f"{error.hint} Your text is in {path}.".strip()
        raise
    os.unlink(path)
