"""What an agent's tools leave behind, and is no work even where the project does not ignore it."""

from __future__ import annotations

import re
from collections.abc import Collection

_BY_NAME = re.compile(r"(^|/)(__pycache__/|[^/]+\.egg-info/|\.DS_Store$|\.coverage$)")
#: A folder that has gained one of these is a cache, a virtual environment or installed packages.
_MARKS = {
    *("CACHEDIR.TAG", "pyvenv.cfg"),
    *(".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"),
}


def among(untracked: Collection[str]) -> set[str]:
    split = (path.rpartition("/") for path in untracked)
    folders = tuple(f"{folder}/" for folder, _, name in split if folder and name in _MARKS)
    return {path for path in untracked if path.startswith(folders) or _BY_NAME.search(path)}
