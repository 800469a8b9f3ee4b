"""Settings: shared ones, which sync, and this clone's own, which are in git's config.

Whatever names a file or a remote is never shared, or a remote could choose it for us.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass

from gitbeads.engine import github_settings, keys, remotes
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.git.addresses import redact
from gitbeads.index import documents
from gitbeads.model import ids, limits, times
from gitbeads.model.code import LANDING_METHODS
from gitbeads.store import layout

#: Keys that start with this are the project's own, and mean nothing to us.
CUSTOM = "custom."


@dataclass(frozen=True)
class Setting:
    help: str
    check: Callable[[str], str] = str
    #: Its key in git's config. A setting without one is shared.
    git_key: str = ""
    default: str = ""


def check_prefix(text: str) -> str:
    return limits.check_length("the prefix", ids.check_name(text.rstrip("-"), "the prefix"), 64)


def _check_words(text: str) -> str:
    words = [word for word in re.split(r"[,\s]+", text.lower()) if word]
    return ",".join(dict.fromkeys(ids.check_name(word, "the name") for word in words))


def _check_proofs(text: str) -> str:
    if not set((words := _check_words(text)).split(",")) <= {"check", "review"}:
        raise InvalidInput(f"{text!r} is not a kind of proof", "Use check, review or check,review.")
    return words


def _check_method(text: str) -> str:
    if text.lower() not in LANDING_METHODS:
        raise InvalidInput(f"{text!r} is not a way to land", "Use merge, squash or rebase.")
    return text.lower()


def _check_folder(text: str) -> str:
    folder = text.rstrip("/*") + "/"
    if not re.fullmatch(r"refs/(?!heads/$|tags/$)(\w[\w-]*/)+", folder):
        raise InvalidInput(
            f"{text!r} is not a folder of refs of its own",
            f"Write it like {remotes.BRANCH_FOLDER}.",
        )
    return folder


def _check_flag(text: str) -> str:
    if text.lower() not in ("true", "false", "on", "off", "yes", "no"):
        raise InvalidInput(f"{text!r} is neither true nor false", "Use one of them.")
    return "true" if text.lower() in ("true", "on", "yes") else "false"


def _check_duration(text: str) -> str:
    if not times.duration(text):
        raise InvalidInput("nothing can run in no time", "Write it like 90s or 2h.")
    return text


def _check_interval(text: str) -> str:
    if not re.fullmatch(r"(?a)\d{1,4}", number := text.removesuffix("s")):
        raise InvalidInput(
            f"{text!r} is not a number of seconds", "Write it like 30, or 0 for never."
        )
    return str(int(number))


def _check_names(text: str) -> str:
    return " ".join(text.replace(",", " ").split())


SETTINGS = {
    "prefix": Setting("The start of new ids.", check_prefix),
    "status.custom": Setting("More statuses, with commas between.", _check_words),
    "types.custom": Setting("More issue types, with commas between.", _check_words),
    "commits.trailer": Setting(
        "Add `Bead: ID` to commits made while a task is claimed.", _check_flag, default="false"
    ),
    "branches.default": Setting("The branch that others are merged into, if git cannot tell."),
    "branches.isolate": Setting(
        "Patterns of the branches that are isolated by themselves.", _check_names
    ),
    "branches.shared": Setting("Branches that those patterns leave out.", _check_names),
    "memory.path": Setting(
        "A folder in which to keep the checkpoint and notes as Markdown.", git_key=keys.MEMORY
    ),
    "record.enabled": Setting(
        "Record agents' prompts, edits and commands, and snapshot their uncommitted work.",
        _check_flag,
        keys.RECORD,
        "true",
    ),
    "record.share": Setting(
        "Push what was recorded, for whoever can read the remote.",
        _check_flag,
        keys.RECORD_SHARE,
        "false",
    ),
    "wip.share": Setting(
        "Push snapshots of uncommitted work, for whoever can read the remote.",
        _check_flag,
        keys.WIP_SHARE,
        "false",
    ),
    "trail.push": Setting(
        "Push requests, changes to others' work and a claim holder's trail in the background.",
        _check_flag,
        keys.TRAIL_PUSH,
        "true",
    ),
    "news.interval": Setting(
        "Seconds between background fetches while an agent works or waits; 0 for none.",
        _check_interval,
        keys.NEWS_INTERVAL,
        str(limits.NEWS_SECONDS),
    ),
    keys.OVERLAP_IGNORE: Setting(
        "Patterns of more files that everybody touches, so that no overlap is told.", _check_names
    ),
    "bd.sync": Setting(
        "Keep .beads/issues.jsonl in step both ways, while some use bd.",
        _check_flag,
        keys.BD_SYNC,
        "false",
    ),
    keys.REQUIRE: Setting("What closed work must have: check, review, or both.", _check_proofs),
    "check.command": Setting(
        "The check of `land` and `run`, and of `close` where the project requires one.",
        git_key=keys.CHECK_COMMAND,
    ),
    "worktree.setup": Setting(
        "A command that makes a fresh checkout ready, for `land` and `run`.",
        git_key=keys.WORKTREE_SETUP,
    ),
    "run.host": Setting(
        "The host that `run` starts, with any options: `codex --model NAME`.", git_key=keys.RUN_HOST
    ),
    "run.command": Setting(
        "A shell command that `run` starts as the agent, in place of a host.",
        git_key=keys.RUN_COMMAND,
    ),
    "run.folder": Setting(
        "Where `run` makes its worktrees; by default, PROJECT.run beside the project.",
        lambda path: os.path.abspath(os.path.expanduser(path)),
        keys.RUN_FOLDER,
    ),
    keys.LAND_METHOD: Setting(
        "How `land` makes its commit: merge, squash or rebase.", _check_method, default="merge"
    ),
    "check.timeout": Setting(
        "How long a check may run, such as 90s or 2h.",
        _check_duration,
        keys.CHECK_TIMEOUT,
        limits.CHECK_TIME,
    ),
    "compact.command": Setting(
        "A command that reads an issue as JSON and prints its summary.",
        git_key=keys.COMPACT_COMMAND,
    ),
    "github.repo": Setting(
        "The repository that `github sync` uses, as OWNER/NAME.",
        github_settings.check_repo,
        keys.GITHUB_REPO,
    ),
    "github.url": Setting(
        "Its API: https://HOST/api/v1 for Gitea and Forgejo, or /api/v3 for Enterprise.",
        github_settings.check_url,
        keys.GITHUB_URL,
    ),
    "github.pause": Setting(
        "Seconds between two writes to GitHub. Gitea gets no pause unless this is set.",
        github_settings.check_pause,
        keys.GITHUB_PAUSE,
        default="1",
    ),
    "export.path": Setting(
        "A JSONL file in the working tree to keep current.", git_key=keys.EXPORT
    ),
    "sync.remote": Setting("The remote that `sync` uses.", git_key=keys.REMOTE),
    "sync.refs": Setting(
        "Where that remote keeps the data; refs/heads/beads/ for hosts that accept only branches.",
        _check_folder,
        "remote.{remote}.beadsrefs",
        layout.SHARED,
    ),
    "sync.timeout": Setting(
        "Seconds of silence after which a remote counts as unreachable.",
        lambda text: f"{remotes.seconds(text):g}",
        keys.TIMEOUT,
        str(remotes.TIMEOUT_SECONDS),
    ),
}
#: Settings of bd, and what does their job here.
_INSTEAD = dict.fromkeys(
    ("sync.branch", "sync-branch"),
    "No sync branch is needed: run `git beads sync`. If the host accepts only branches, run "
    f"`git beads config set sync.refs {remotes.BRANCH_FOLDER}`.",
) | dict.fromkeys(("issue-prefix", "issue_prefix"), "Use `git beads config set prefix NAME`.")


def lookup(key: str) -> Setting:
    if key.startswith(CUSTOM):
        ids.check_name(key, "the key")
        return Setting("")
    if re.fullmatch(r"project\.[\w.-]+", key):
        return Setting(
            "", lambda url: os.path.abspath(url) if os.path.exists(url) else url, f"beads.{key}.url"
        )
    if named := re.fullmatch(r"remote\.(.+)\.refs", key):
        return Setting("", _check_folder, f"remote.{named[1]}.beadsrefs", layout.SHARED)
    if key in _INSTEAD:
        raise InvalidInput(f"there is no setting called {key!r}", _INSTEAD[key])
    if key not in SETTINGS:
        raise InvalidInput(
            f"there is no setting called {key!r}",
            f"Use one of: {', '.join(SETTINGS)}, project.NAME, remote.NAME.refs or {CUSTOM}NAME.",
        )
    return SETTINGS[key]


def current(space: Workspace) -> dict[str, str]:
    """Every setting, with its default where it is not set."""
    space.repo.forget_config()
    shared = space.read(documents.settings)
    remote = remotes.default_name(space)
    found = {
        key: space.repo.setting(setting.git_key.format(remote=remote), setting.default)
        if setting.git_key
        else shared.get(key, setting.default)
        for key, setting in SETTINGS.items()
    }
    found |= {f"project.{name}": redact(url) for name, url in other_projects(space).items()}
    for key in space.repo.config:
        if placed := re.fullmatch(r"(?:remote|beads)\.(.+)\.beadsrefs", key):
            found[f"remote.{placed[1]}.refs"] = space.repo.setting(key)
    return found | {key: shared[key] for key in sorted(shared) if key.startswith(CUSTOM)}


def assign_shared(space: Workspace, key: str, value: str | None) -> None:
    """Store a value that has passed the setting's check. None puts the default back."""

    def work(transaction: Transaction) -> None:
        draft = transaction.draft(layout.SETTINGS, layout.SETTINGS_UID)
        before = str(draft.get(key)).split(",")
        if key == keys.REQUIRE and value and not set(value.split(",")) <= set(before):
            draft.set(keys.REQUIRED_SINCE, times.format_utc(times.now()))
        draft.set(key, value)
        transaction.save(layout.SETTINGS, layout.SETTINGS_UID, draft, f"Set {key}")

    space.write(work)


def other_projects(space: Workspace) -> dict[str, str]:
    """The address of each project that `external:` edges may lead into."""
    named = [key for key in space.repo.config if key.startswith(keys.PROJECT)]
    return {key[len(keys.PROJECT) : -len(".url")]: space.repo.setting(key) for key in named}
