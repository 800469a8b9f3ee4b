"""bd's traces in a clone: its `.beads` folder, its config, its hooks, and its program."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from gitbeads.git.repo import Repo, read_text
from gitbeads.model.types import Document, Value

FOLDER = ".beads"
#: The Dolt store that bd opens by itself, with no server.
EMBEDDED = "embeddeddolt"
#: The second line of the `bd` that is us.
MARK = "# bd, as provided by gitbeads"
_USUAL_NAMES = ("issues.jsonl", "beads.jsonl", "bd.jsonl")
#: Logs, manifests and the leftovers of merges.
_NOT_ISSUES = r"(deletions|interactions|events|routes|molecules|sync_base)\.jsonl|.*\..*\.jsonl"
_HOOK = r"BEADS INTEGRATION|bd-shim|bd-hooks-version|# bd \(beads\)|\bbd hooks? run\b"


def homes(repo: Repo) -> list[str]:
    """Where bd would look: this worktree, and then the main one."""
    main = repo.common_dir.removesuffix("/.git") if repo.common_dir.endswith("/.git") else None
    return list(dict.fromkeys(home for home in (repo.worktree, main) if home))


def is_inside(repo: Repo, path: str) -> bool:
    real = os.path.realpath(path) + os.sep
    return any(real.startswith(os.path.realpath(home) + os.sep) for home in homes(repo))


def folders(repo: Repo) -> list[Folder]:
    """Each `.beads` folder, or the one that its `redirect` file names."""
    found = []
    for home in homes(repo):
        path = os.path.join(home, FOLDER)
        redirect = map(str.strip, read_text(os.path.join(path, "redirect")).splitlines())
        target = next((line for line in redirect if line and not line.startswith("#")), FOLDER)
        found += [p for p in (os.path.join(home, target), path) if os.path.isdir(p)][:1]
    return [Folder(path) for path in dict.fromkeys(map(os.path.normpath, found))]


class Folder:
    def __init__(self, path: str) -> None:
        self.path = path

    def join(self, *names: str) -> str:
        return os.path.join(self.path, *names)

    @cached_property
    def names(self) -> list[str]:
        return sorted(os.listdir(self.path)) if os.path.isdir(self.path) else []

    @cached_property
    def metadata(self) -> Document:
        """`metadata.json`, which early releases called `config.json`."""
        for name in ("metadata.json", "config.json"):
            with suppress(ValueError, RecursionError):
                if isinstance(found := json.loads(read_text(self.join(name))), dict):
                    return found
        return {}

    @cached_property
    def config(self) -> dict[str, str] | None:
        """`config.yaml` under dotted keys; None if it does not parse."""
        text = read_text(self.join("config.yaml"))
        if not re.search(r"(?m)^\s*[^#\s]", text):
            return {}
        import yaml

        try:
            # Every scalar stays text: a prefix such as `no` or `010` is not a value of YAML's.
            found = yaml.load(text, yaml.BaseLoader)
            return dict(_flat("", found, 0)) if isinstance(found, dict) else None
        except (yaml.YAMLError, ValueError, RecursionError):
            return None

    def exports(self, names: list[str] | None = None) -> list[str]:
        """The names of the JSONL files of issues, the one that bd writes first."""
        if names is None:
            names = [name for name in self.names if os.path.isfile(self.join(name))]
        chosen = ((self.config or {}).get("export.path"), self.metadata.get("jsonl_export"))
        known = [name for name in (*chosen, *_USUAL_NAMES) if name in names]
        others = [n for n in names if n.endswith(".jsonl") and not re.fullmatch(_NOT_ISSUES, n)]
        return list(dict.fromkeys(map(str, known))) or others[:1]

    def databases(self) -> list[str]:
        """The names of the SQLite stores."""
        if str(chosen := self.metadata.get("database")).endswith(".db") and chosen in self.names:
            return [str(chosen)]
        return [n for n in self.names if n.endswith(".db") and "backup" not in n and n != "vc.db"]

    def dolt_folders(self) -> list[str]:
        return [p for name in (EMBEDDED, "dolt") if os.path.isdir(p := self.join(name))]

    def uses_dolt(self) -> bool:
        named = (self.metadata.get("backend"), self.metadata.get("database"))
        return "dolt" in named or bool(self.dolt_folders())


def _flat(key: str, value: Value, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and depth < 4:
        for name, member in value.items():
            yield from _flat(f"{key}.{name}".lstrip("."), member, depth + 1)
    elif isinstance(value, list):
        yield key, ",".join(item for item in value if isinstance(item, str))
    elif isinstance(value, str):
        yield key, value


def hooks(repo: Repo) -> tuple[str, list[str]]:
    """The folder of git hooks in force, and the hooks in it that run bd."""
    chosen = os.path.expanduser(repo.setting("core.hookspath"))
    folder = Folder(os.path.join(repo.cwd, chosen or os.path.join(repo.common_dir, "hooks")))
    live = [name for name in folder.names if "." not in name]
    return folder.path, [name for name in live if re.search(_HOOK, _head(folder.join(name)))]


def is_our_program(path: str) -> bool:
    return _head(path).split("\n")[1:2] == [MARK]


def programs() -> list[str]:
    """Every `bd` on PATH, in the order in which a shell would try them."""
    paths = (os.path.join(folder, "bd") for folder in os.get_exec_path() if os.path.isabs(folder))
    found = [path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)]
    return list(dict.fromkeys(found))


def set_aside(path: str) -> str:
    """Where `setup bd --force` keeps a real `bd` whose place it took."""
    return path + ".real"


def real_program(*also: str) -> str | None:
    """The `bd` that is not us. `also` are places of ours that need not be on PATH."""
    for path in (*also, *programs()):
        path = set_aside(path) if is_our_program(path) else path
        if os.access(path, os.X_OK):
            return path
    return None


def _head(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read(65536).decode(errors="replace")
    except OSError:
        return ""


def wake_viewers(repo: Repo) -> None:
    """Viewers watch `.beads`, or a database in it. Setting its times to what they are is enough."""
    for folder in folders(repo):
        for path in (folder.path, *map(folder.join, folder.databases())):
            with suppress(OSError):
                status = os.stat(path)
                os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
