"""`init`, `config`, `hooks`, and what bd says about itself."""

from __future__ import annotations

import os

from gitbeads import __version__
from gitbeads.api.tracker import Tracker
from gitbeads.bd import guide
from gitbeads.bd.context import Context, change, ignored, option, said, switch
from gitbeads.cli.spec import Argument, Command, Group, Result, command
from gitbeads.errors import BeadsError
from gitbeads.model.types import Document

#: The release of bd whose command line this follows. Clients check it.
VERSION = "1.0.3"
_KEY = Argument("key")


@change(
    Argument("name", "PREFIX", required=False),
    option("--prefix -p"),
    switch("--stealth"),
    ignored("--skip-hooks --skip-agents --skip-merge-driver --from-jsonl --non-interactive --yes"),
    ignored("--force --init-if-missing"),
)
def init(context: Context, name: str | None, prefix: str | None, stealth: bool) -> Result:
    """Start a tracker or adopt the remote's, and take in what bd left. It may run `git init`."""
    Tracker.start_repository()
    moved = context.tracker.init_for_bd(prefix=prefix or name, stealth=stealth)
    prefix = context.tracker.get_setting("prefix")
    lines = ["✓ bd initialized successfully!", f"  Issue prefix: {prefix}"]
    return said([*lines, *(moved.lines() if moved else ())], {"prefix": prefix})


@command(_KEY)
def get(context: Context, key: str) -> Result:
    """Print a setting."""
    name = key.replace("issue-prefix", "issue_prefix").replace("custom.kv.", "kv.", 1)
    value = context.tracker.bd_settings(secrets=True).get(name, "")
    return said([value or f"{key} (not set)"], {"key": key, "value": value})


@change(_KEY, Argument("value"))
def set_value(context: Context, key: str, value: str) -> Result:
    """Change a setting. A credential stays in this clone."""
    now = context.tracker.set_bd_setting(key, value)
    now = context.tracker.bd_settings().get(key, now)  # with any credential hidden
    return said([f"Set {key} = {now}"], {"key": key, "value": now})


@change(_KEY)
def unset(context: Context, key: str) -> Result:
    """Remove a setting."""
    context.tracker.set_bd_setting(key, None)
    return said([f"Unset {key}"], {"key": key})


@command()
def list_settings(context: Context) -> Result:
    """List the settings."""
    found = context.tracker.bd_settings()
    return said([f"{key} = {value}" for key, value in found.items()], found)


@command(Argument("words", "HOOK", many=True))
def run_hook(context: Context, words: list[str]) -> Result:
    """What bd's git hooks call. It keeps bd's file in step, if that is on, and never fails."""
    try:
        context.tracker.sync_bd_file(thorough=False)
    except BeadsError as error:
        context.warn(error.message)
    return said([], {})


@change(ignored("--force --shared --chain --beads"))
def install_hooks(context: Context) -> Result:
    """Runs `git beads hooks install`."""
    return context.ours("hooks", "install")


@change()
def uninstall_hooks(context: Context) -> Result:
    """Runs `git beads hooks uninstall`."""
    return context.ours("hooks", "uninstall")


@change(Argument("host"), switch("--check"), switch("--remove"), ignored("--project"))
def setup(context: Context, host: str, check: bool, remove: bool) -> Result:
    """Runs `git beads setup`."""
    return context.ours("setup", host, *["--check"] * check, *["--remove"] * remove)


@command(switch("--schema"))
def info(context: Context, schema: bool) -> Result:
    """Say where the issues are, and how many."""
    count = context.count()
    config = context.tracker.bd_settings()
    data: Document = {"database_path": context.tracker.git_dir, "mode": "direct"}
    data |= {"issue_count": count, "config": config}
    if schema:
        data["schema"] = {
            "tables": [],
            "schema_version": f"gitbeads {__version__}",
            "config": config,
            "sample_issue_ids": [issue.id for issue in context.tracker.issues(all=True, limit=3)],
            "detected_prefix": config.get("issue_prefix", ""),
        }
    return said([f"Database: refs/beads/main in {data['database_path']}", f"Issues: {count}"], data)


@command()
def where(context: Context) -> Result:
    """Print the project's `.beads` folder."""
    path = os.path.join(context.tracker.root, ".beads")
    prefix = context.tracker.bd_settings().get("issue_prefix", "")
    return said([path], {"path": path, "prefix": prefix, "database_path": context.tracker.git_dir})


@command()
def version(context: Context) -> Result:
    """Print the release of bd that this follows, and ours."""
    build = f"gitbeads {__version__}"
    return said(f"bd version {VERSION} ({build})", {"version": VERSION, "build": build})


@command()
def quickstart(context: Context) -> Result:
    """Print a short guide."""
    return said(guide.QUICKSTART, {"text": guide.QUICKSTART})


COMMANDS: dict[str, Command | Group] = {
    "init": init,
    "bootstrap": init,
    "config": Group("", {"get": get, "set": set_value, "unset": unset, "list": list_settings}),
    "hooks": Group("", {"run": run_hook, "install": install_hooks, "uninstall": uninstall_hooks}),
    "setup": setup,
    "info": info,
    "where": where,
    "version": version,
    "quickstart": quickstart,
    "onboard": quickstart,
}
