"""`bd config`: each of bd's keys is a setting of ours, or is only kept, or is a credential."""

from __future__ import annotations

import os
import re

from gitbeads.engine import credentials, keys, settings
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.index import documents
from gitbeads.migration import config
from gitbeads.model import ids
from gitbeads.setup import checkouts, configure

#: The keys that nothing here acts on are shared under this, for the tools that read them.
_KEPT = f"{settings.CUSTOM}bd."
#: Those that our `bd create` reads from there.
_FOR_CREATE = ("create.require-description", "validation.on-create", "hierarchy.max-depth")
#: The keys that are settings of one clone here, and the keys that they are made from.
_GITHUB = ("github.repo", "github.owner", "github.org", "github.repository")
_EXPORT = ("export.auto", "export.path")
_REMOTE = ("sync.remote", "sync.git-remote")
_PROJECT = "external_projects."
_DOLT_ONLY = r"(aws|gs|az|oci|s3)://|https?://doltremoteapi\.|[\w-]+/[\w-]+$"


def current(space: Workspace, *, secrets: bool = False) -> dict[str, str]:
    """What is set, under bd's names. A credential is hidden, unless `secrets`."""
    found = {}
    for key, value in space.read(documents.settings).items():
        name = key.removeprefix(_KEPT).replace(f"{settings.CUSTOM}kv.", "kv.", 1)
        found["issue_prefix" if key == "prefix" else name] = value
    for key in space.repo.config:
        if key.startswith(keys.BD_PRIVATE) and key.endswith(".value"):
            name, value = key[len(keys.BD_PRIVATE) : -len(".value")], space.repo.setting(key)
            hidden = not secrets and _is_secret(space, name, value)
            found[name] = credentials.REDACTED if hidden else value
    return dict(sorted(found.items()))


def assign(space: Workspace, key: str, value: str | None) -> str:
    ids.check_name(key, "the key")
    space.require_writable()
    key = re.sub(rf"^{settings.CUSTOM}(?=kv\.)", "", key)
    ours = config.our_key(key)
    is_secret = _is_secret(space, key, value or "")
    is_local = key in (*_GITHUB, *_EXPORT, *_REMOTE, "github.url") or key.startswith(_PROJECT)
    if is_local:
        _act(space, key, current(space) | {key: value or ""})
    elif value and is_secret and key != "github.token":
        space.notify(f"{key} looks like a credential, so it stays in this clone's git config")
    elif value and not ours and key not in (*_FOR_CREATE, "github.token"):
        space.notify(f"{key} is kept, but nothing in gitbeads acts on it")
    private = value if is_secret or is_local else None
    space.repo.configure(f"{keys.BD_PRIVATE}{key}.value", private or None)
    shared = None if private else value and config.our_value(key, value)
    return configure.assign(space, ours or _KEPT + key, shared) or private or ""


def _is_secret(space: Workspace, key: str, value: str) -> bool:
    return config.names_a_secret(key) or credentials.is_in(value)


def _act(space: Workspace, key: str, wanted: dict[str, str]) -> None:
    value = wanted[key] or None
    if key in _GITHUB:
        name = wanted.get("github.repository") or wanted.get("github.repo", "")
        owner = wanted.get("github.owner") or wanted.get("github.org")
        whole = name if "/" in name else f"{owner}/{name}" if owner and name else None
        configure.assign(space, "github.repo", whole)
    elif key in _EXPORT:
        name = os.path.basename(wanted.get("export.path") or "issues.jsonl")
        is_on = wanted.get("export.auto", "").lower() == "true"
        if is_on or key == "export.auto":
            configure.assign(space, "export.path", f".beads/{name}" if is_on else None)
    elif key in _REMOTE:
        configure.assign(space, "sync.remote", value and git_address(value))
    else:
        configure.assign(space, key.replace(_PROJECT, "project.", 1), value)


def git_address(url: str) -> str:
    """The address of a Dolt remote as git's, if it is in a git repository."""
    if re.match(_DOLT_ONLY, url) and not os.path.exists(url):
        raise InvalidInput(
            f"{url} is a store of Dolt's, and the issues here travel by git",
            "Give the address of a git repository. The project's own remote will do.",
        )
    return url.removeprefix("git+")


def add_remote(space: Workspace, name: str, url: str) -> None:
    space.prepare()
    checkouts.add_remote(space.repo, name, git_address(url))
    configure.assign(space, "sync.remote", name)
