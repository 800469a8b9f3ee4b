"""Which repository, at which address, with which token. Only this clone has a say in these."""

from __future__ import annotations

import os
import re
import subprocess
from urllib.parse import urlsplit

from gitbeads.engine import keys, remotes
from gitbeads.engine.github_settings import REPO_NAME, check_repo, check_url
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput, NoRemote

PUBLIC_API = "https://api.github.com"


def api_url(space: Workspace) -> str:
    chosen = space.repo.setting(keys.GITHUB_URL) or os.environ.get("GITHUB_API_URL")
    return check_url(chosen or PUBLIC_API)


def is_gitea(url: str) -> bool:
    """Forgejo has Gitea's API, at the same path."""
    return url.endswith("/api/v1")


def forge_name(url: str) -> str:
    return web_host(url) if is_gitea(url) else "GitHub"


def token_hint(url: str) -> str:
    if is_gitea(url):
        return "Set GITEA_TOKEN or FORGEJO_TOKEN to a token with read:repository and write:issue."
    return "Set GH_TOKEN, or run `gh auth login`. To write, a token needs the Issues permission."


def web_host(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("api.")


def repository(space: Workspace, url: str, given: str | None) -> str:
    """The one that was named, now or before; else the one that `sync` uses, if it is there."""
    if name := given or space.repo.setting(keys.GITHUB_REPO):
        return check_repo(name)
    remote = remotes.default_name(space)
    address = space.repo.setting(f"remote.{remote}.url", remote)
    parts = re.fullmatch(r"(?:\w+://)?(?:[^/]*@)?([^/:]+)(?::\d+/|[:/])(.*)", address)
    if parts and parts[1].lower() == web_host(url) and re.fullmatch(REPO_NAME, parts[2]):
        return check_repo(parts[2])
    raise NoRemote(
        f"no repository on {web_host(url)} was chosen, and the remote is not one",
        "Name it once: `git beads github sync --repo OWNER/NAME`. For Gitea or Forgejo, first run "
        "`git beads config set github.url https://HOST/api/v1`.",
    )


def token(url: str, kept: str = "") -> str:
    """From the environment; else for GitHub the one that bd `kept`, or `gh`'s. Or it is empty."""
    names = ["GH_TOKEN", "GITHUB_TOKEN"]
    if is_gitea(url):
        names = ["GITEA_TOKEN", "FORGEJO_TOKEN"]
    elif _is_enterprise_server(url):
        # In a workflow on that server, GITHUB_TOKEN is its own.
        own = ["GITHUB_TOKEN"] if url == os.environ.get("GITHUB_API_URL", "").rstrip("/") else []
        names = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", *own]
    elif url != PUBLIC_API:
        names = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", *names]
    source = next((name for name in names if os.environ.get(name, "").strip()), "")
    found = os.environ.get(source, "").strip()
    if not found and not is_gitea(url):
        found = (kept or _ask_gh(web_host(url))).strip()
    if re.search(r"[^!-~]", found):
        raise InvalidInput(
            f"the token from {source or 'gh'} holds a space or another character that none has",
            "Set it again.",
        )
    return found


def _is_enterprise_server(url: str) -> bool:
    """Whether it is a host that must not get a token for github.com. This machine may."""
    host = web_host(url)
    return host not in ("github.com", "localhost", "127.0.0.1", "::1") and not host.endswith(
        ".ghe.com"
    )


def _ask_gh(host: str) -> str:
    command = ["gh", "auth", "token", f"--hostname={host}"]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace")
