"""Which remote this clone chose, and how long it waits for one."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from fnmatch import fnmatchcase

from gitbeads.engine import keys
from gitbeads.engine.context import Context
from gitbeads.errors import InvalidInput, NoRemote, RemoteUnreachable
from gitbeads.git import state
from gitbeads.git.addresses import redact
from gitbeads.git.repo import Repo, read_text
from gitbeads.model.types import Oid
from gitbeads.store import layout

TIMEOUT_SECONDS = 30
#: Where the data goes on a host that accepts only branches.
BRANCH_FOLDER = "refs/heads/beads/"


def is_data_branch(name: str) -> bool:
    return f"refs/heads/{name}".startswith(BRANCH_FOLDER)


def seconds(text: str) -> float:
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text) or float(text) == 0:
        raise InvalidInput(
            f"the time limit {text!r} is not a number of seconds", "Write it like 30."
        )
    return float(text)


def time_limit(repo: Repo) -> float:
    configured = os.environ.get("BEADS_TIMEOUT") or repo.setting(keys.TIMEOUT)
    return seconds(configured) if configured else TIMEOUT_SECONDS


def recorded(context: Context) -> str:
    """The remote that the user chose, by its present name; "" if none, or in stealth mode."""
    repo = context.repo
    name = "" if repo.is_stealthy else repo.setting(keys.REMOTE)
    # `git remote rename` takes our refspec along, and leaves the old name in it.
    ending = f":{layout.tracking_folder(layout.remote_key(name))}*"
    owners = [
        remote
        for remote in repo.remotes()
        if any(spec.endswith(ending) for spec in repo.config.get(f"remote.{remote}.fetch", ()))
    ]
    return owners[0] if name and owners and name not in owners else name


def addresses(repo: Repo, name: str) -> str:
    """Where a remote's fetches and pushes go, as its config spells that, less any credentials."""
    urls = (
        url for key in ("url", "pushurl") for url in repo.config.get(f"remote.{name}.{key}", ())
    )
    return redact(" ".join(urls))


def has_moved(context: Context) -> bool:
    """Whether the chosen remote has another address than when it was last synced with."""
    known = context.repo.setting(keys.ADDRESS)
    return bool(known) and addresses(context.repo, recorded(context)) not in (known, "")


def key_of(repo: Repo, name: str) -> str:
    """What a remote, a URL or a path is called among our tracking refs."""
    if name in repo.remotes():
        return layout.remote_key(name)
    from gitbeads.model.ids import derive_uid

    return "url-" + derive_uid("url", redact(name))[:12]


def data_marker(repo: Repo, key: str) -> str:
    return os.path.join(state.SEEN.path(repo), key)


def had_data(repo: Repo, key: str) -> bool:
    """Whether a remote was ever seen with our refs. Pruning erases any other sign of it."""
    return os.path.exists(data_marker(repo, key))


def last_seen(repo: Repo, key: str) -> list[Oid]:
    """The commits that a remote had when it last had any, as far as git still has them."""
    return [tip for one in read_text(data_marker(repo, key)).split() if (tip := repo.resolve(one))]


def is_working_clone(repo: Repo, remote: str) -> bool:
    path = address(repo, remote).removeprefix("file://")
    return path.endswith("/.git") or os.path.exists(f"{path}/.git")


def overwriting(repo: Repo) -> list[tuple[str, str]]:
    """(config key, refspec) of each refspec with which a fetch writes over our own refs."""
    return [
        (key, refspec)
        for key in (f"remote.{name}.fetch" for name in repo.remotes())
        for refspec in repo.config.get(key, ())
        if fnmatchcase(layout.MAIN, refspec.partition(":")[2])
    ]


def forget_all(context: Context) -> None:
    """Choose no remote, and take our refspecs out of the config."""
    repo = context.repo
    repo.configure(keys.REMOTE, None)
    repo.configure(keys.ADDRESS, None)
    state.remove(state.SEEN.path(repo))
    for key in [f"remote.{name}.fetch" for name in repo.remotes()]:
        for refspec in list(repo.config.get(key, ())):
            if f":{layout.TRACKING}" in refspec:
                repo.remove_config(key, refspec)


def default_name(context: Context) -> str:
    """The recorded remote; failing that `origin`, or the only one. None in stealth mode."""
    names = context.repo.remotes()
    usual = "origin" if "origin" in names else names[0] if len(names) == 1 else ""
    return "" if context.repo.is_stealthy else recorded(context) or usual


def incomplete(context: Context, tips: dict[str, Oid]) -> dict[str, tuple[str, list[str]]]:
    """The tracking refs whose records a partial clone's plain fetch left out.

    Each has its remote, and the range of commits that is new.
    """
    found = {}
    for ref, tip in tips.items():
        remote, ours = layout.split_tracking(ref) or ("", "")
        if remote and tips.get(ours) != tip and context.repo.enabled(f"remote.{remote}.promisor"):
            span = [tip, *([f"^{tips[ours]}"] if ours in tips else [])]
            if context.repo.missing_objects(span):
                found[ref] = remote, span
    return found


def complete_fetched(context: Context) -> None:
    """Fetch those records. It is done before taking the lock, never under it."""
    for remote, span in () if context.offline else incomplete(context, context.tips()).values():
        with suppress(RemoteUnreachable):
            from gitbeads.git.transport import Transport

            Transport(context.repo, remote, time_limit(context.repo)).fetch_missing(span)


def address(repo: Repo, remote: str) -> str:
    """Where a remote is, in a form that holds in any folder."""
    url = repo.remote_url(remote) if remote in repo.remotes() else remote
    return os.path.join(repo.cwd, url) if url.startswith(".") else url


def require_open(context: Context) -> None:
    if context.repo.is_stealthy:
        raise NoRemote(
            "this clone is in stealth mode, so its issues go to no remote",
            "To share them, run `git beads init --no-stealth`.",
        )
