"""What the user's own git pays for our hooks, and what we pay for what git did."""

import itertools
import os
import shutil
import tempfile
from pathlib import Path

from harness import BEADS, floors, interleave, ratio, table, timed

from gitbeads.setup.git_hooks import HOOKS

SERIAL = itertools.count()
UNHOOKED = ("git", "-c", f"core.hooksPath={os.devnull}")
REBASED = 40


def commit(clone, git=UNHOOKED):
    name = f"file-{next(SERIAL)}"
    (clone / name).write_text(name)
    timed(clone, "git", "add", name)
    return timed(clone, *git, "commit", "-qm", f"Add {name}")


def _prepared(project, name):
    """A clone with hooks, a commit on `trunk`, and a branch `topic` that forked before it."""
    clone = project.clone(name)
    timed(clone, *UNHOOKED, "checkout", "-qb", "trunk")
    commit(clone)
    timed(clone, BEADS, "up")
    timed(clone, "git", "config", "beads.trailpush", "false")
    timed(clone, *UNHOOKED, "checkout", "-qb", "topic")
    for _ in range(REBASED):
        commit(clone)
    timed(clone, *UNHOOKED, "checkout", "-q", "trunk")
    commit(clone)
    timed(clone, *UNHOOKED, "checkout", "-q", "topic")
    return clone


def _rebase(clone, git):
    seconds = timed(clone, *git, "rebase", "-q", "trunk")
    timed(clone, *UNHOOKED, "reset", "-q", "--hard", "ORIG_HEAD")
    return seconds


def _processes(clone, *command):
    with tempfile.NamedTemporaryFile() as trace:
        timed(clone, *command, env={"GIT_TRACE": trace.name})
        return Path(trace.name).read_text().count("built-in: git")


def _first_writes(folder, counts):
    """The seconds and the git processes of the first write on a branch, beside so many others."""
    clone = folder / "branches"
    timed(folder, "git", "init", "-q", "-b", "main", clone)
    commit(clone)
    timed(clone, BEADS, "init", "--isolate-branches")
    timed(clone, BEADS, "create", "On the default branch")
    found, seconds = {}, []
    for number in range(1, max(counts) + 2):
        timed(clone, *UNHOOKED, "checkout", "-qb", f"b{number}", "main")
        commit(clone)
        if number - 1 in counts:
            found[number - 1] = (min(seconds[-3:]), _processes(clone, BEADS, "create", "Counted"))
        else:
            seconds.append(timed(clone, BEADS, "create", "Timed"))
    return found


def git_work(projects, rounds):
    project = min(projects, key=lambda p: abs(p.size - 10_000))
    clone, isolated = _prepared(project, "hooked"), _prepared(project, "isolated")
    timed(isolated, BEADS, "config", "set", "branches.isolate", "topic")
    timed(isolated, BEADS, "create", "Only on this branch")

    empty = project.home / "empty-hooks"
    empty.mkdir()
    for name in HOOKS:
        (empty / name).write_text("#!/bin/sh\n")
        (empty / name).chmod(0o755)

    fewer = shutil.copytree(clone / ".git/hooks", project.home / "fewer-hooks")
    (fewer / "reference-transaction").unlink()

    def read():
        return timed(clone, BEADS, "ready", "-n", "20")

    took = interleave(
        {
            "rebase": lambda: _rebase(clone, UNHOOKED),
            "empty hooks": lambda: _rebase(clone, ["git", "-c", f"core.hooksPath={empty}"]),
            "fewer hooks": lambda: _rebase(clone, ["git", "-c", f"core.hooksPath={fewer}"]),
            "hooked rebase": lambda: _rebase(clone, ["git"]),
            "isolated rebase": lambda: _rebase(isolated, ["git"]),
            "command": lambda: timed(isolated, BEADS, "create", "A task"),
        },
        rounds,
    )
    took |= interleave(
        {
            "bare Python": floors(clone)["bare Python"],
            "hooked commit": lambda: commit(clone, ["git"]),
            "commit": lambda: commit(clone),
            "first read": read,
            "read": read,
        },
        rounds,
    )
    added = took["hooked commit"] - took["commit"]
    allowed = 2 * took["rebase"] + took["command"]
    table(
        ["Work", "Against", f"{project.size:,}"],
        [
            ["what the hooks add to a commit", "bare Python", ratio(added, took["bare Python"])],
            ["the first read after a commit", "the next", ratio(took["first read"], took["read"])],
            *(
                [f"a rebase of {REBASED} commits{where}", against, ratio(took[job], seconds)]
                for job, where in (("hooked rebase", ""), ("isolated rebase", ", isolated"))
                for against, seconds in (
                    ("twice plain git, and a write", allowed),
                    ("hooks that are empty scripts", took["empty hooks"]),
                )
            ),
            [
                "a rebase, without `reference-transaction`",
                "twice plain git, and a write",
                ratio(took["fewer hooks"], allowed),
            ],
        ],
    )
    found = _first_writes(project.home, (4, 300))
    table(
        ["The first write on an isolated branch", *(f"Beside {n} others" for n in found)],
        [
            ["git processes", *(str(processes) for _, processes in found.values())],
            ["time", *(ratio(seconds, found[4][0]) for seconds, _ in found.values())],
        ],
    )
