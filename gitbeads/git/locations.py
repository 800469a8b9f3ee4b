"""Whether two names or addresses lead to one repository."""

from __future__ import annotations

import os
from urllib.parse import unquote

from gitbeads.git.repo import Repo


def plain(url: str) -> str:
    """Equal for the addresses of one repository by HTTPS and by SSH."""
    place = url.rpartition("://")[2].rpartition("@")[2].replace(":", "/").replace("/./", "/")
    return place.rstrip("/").removesuffix(".git").rstrip("/")


def of(repo: Repo, remote: str) -> set[str]:
    """Where the fetches and pushes of a remote's name or an address go, each in its plain form."""
    urls = [repo.try_git("ls-remote", "--get-url", "--", remote).stdout.strip()]
    if remote in repo.remotes():
        urls += repo.git("remote", "get-url", "--push", "--all", "--", remote).splitlines()
    return {plain(_real(repo, url)) for url in urls if url}


def _real(repo: Repo, url: str) -> str:
    path = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
    path = os.path.join(repo.cwd, os.path.expanduser(path))
    is_here = os.path.exists(path) or os.path.exists(path + ".git")
    return os.path.realpath(path) if is_here else url
