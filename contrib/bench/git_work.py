"""What the user's own git pays for our hooks, and what we pay for what git did."""

import itertools
import os
import tempfile
from pathlib import Path

from harness import BEADS, floors, interleave, ratio, table, timed

SERIAL = itertools.count()
UNHOOKED = ("git", "-c", f"core.hooksPath={os.devnull}")
REBASED, FETCHED, PUSHED = 40, 500, 600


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


def _make_refs(repo, folder, count, commit):
    lines = "".join(f"create {folder}{number} {commit}\n" for number in range(count))
    timed(repo, *UNHOOKED, "update-ref", "--stdin", stdin=lines)


def _delete_refs(repo, folder, count):
    lines = "".join(f"delete {folder}{number}\n" for number in range(count))
    timed(repo, *UNHOOKED, "update-ref", "--stdin", stdin=lines)


def _many_refs(project, rounds):
    """A fetch, a `gc` and a push, each of refs that are new every time.

    They have a remote of their own with few issues, so that git's time is that of the refs.
    """
    remote, clone = project.home / "refs.git", project.home / "refs"
    timed(project.home, "git", "init", "-q", "--bare", "-b", "main", remote)
    timed(project.home, "git", "clone", "-q", remote.as_uri(), clone)
    commit(clone)
    timed(clone, "git", "push", "-q", "origin", "HEAD:main")
    timed(clone, BEADS, "up")
    _make_refs(remote, "refs/heads/b", FETCHED, "main")

    def fetch(git):
        _delete_refs(clone, "refs/remotes/origin/b", FETCHED)
        return timed(clone, *git, "fetch", "-q")

    def gc(git):
        fetch(UNHOOKED)
        return timed(clone, *git, "gc", "-q")

    def push(git, *, with_issue=False):
        _delete_refs(remote, "refs/tags/v", PUSHED)
        if with_issue:
            timed(clone, BEADS, "create", "To be sent")
        return timed(clone, *git, "push", "-q", "--tags")

    def sync():
        timed(clone, BEADS, "create", "To be sent")
        return timed(clone, BEADS, "sync")

    took = interleave(
        {
            "fetch": lambda: fetch(UNHOOKED),
            "hooked fetch": lambda: fetch(["git"]),
            "gc": lambda: gc(UNHOOKED),
            "hooked gc": lambda: gc(["git"]),
        },
        rounds,
    )
    _make_refs(clone, "refs/tags/v", PUSHED, "HEAD")
    return took | interleave(
        {
            "sync": sync,
            "push": lambda: push(UNHOOKED),
            "hooked push": lambda: push(["git"]),
            "sending push": lambda: push(["git"], with_issue=True),
        },
        rounds,
    )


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

    def read():
        return timed(clone, BEADS, "ready", "-n", "20")

    took = interleave(
        {
            "rebase": lambda: _rebase(clone, UNHOOKED),
            "hooked rebase": lambda: _rebase(clone, ["git"]),
            "isolated rebase": lambda: _rebase(isolated, ["git"]),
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
    took |= _many_refs(project, rounds)
    took["added"] = took["hooked commit"] - took["commit"]
    took["allowed"] = 1.5 * took["push"] + took["sync"]
    rebase, push = f"a rebase of {REBASED} commits", f"a push of {PUSHED} tags"
    rows = (
        ("what the hooks add to a commit", "added", "bare Python", "bare Python"),
        ("the first read after a commit", "first read", "the next", "read"),
        (f"a fetch of {FETCHED} new branches", "hooked fetch", "plain git", "fetch"),
        ("a `gc` after that fetch", "hooked gc", "plain git", "gc"),
        (rebase, "hooked rebase", "plain git", "rebase"),
        (f"{rebase}, isolated", "isolated rebase", "plain git", "rebase"),
        (f"{push}, with nothing to send", "hooked push", "plain git", "push"),
        (
            f"{push}, with an issue to send",
            "sending push",
            "1.5 times plain git, and a `sync`",
            "allowed",
        ),
    )
    table(
        ["Work", "Against", "Ratio"],
        ([work, against, ratio(took[job], took[base])] for work, job, against, base in rows),
    )
    found = _first_writes(project.home, (4, 300))
    table(
        ["The first write on an isolated branch", *(f"Beside {n} others" for n in found)],
        [
            ["git processes", *(str(processes) for _, processes in found.values())],
            ["time", *(ratio(seconds, found[4][0]) for seconds, _ in found.values())],
        ],
    )
