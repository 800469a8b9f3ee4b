"""Landing many small branches, and what news costs the hook of an agent in a fleet."""

import itertools
import json
import shutil

from git_work import UNHOOKED
from harness import BEADS, floors, interleave, ratio, table, timed

import gitbeads

SERIAL = itertools.count()
BRANCHES, WORKTREES = 50, 30
METHODS = ("merge", "squash", "rebase")
LOOP = f"""for n in $(seq {BRANCHES}); do
  git merge -q --no-ff --no-edit origin/work-$n && git push -q origin main || exit
done"""


def with_code(project, name):
    """A remote with the project's issues and 200 files, and a clone of it."""
    home = project.home / name
    remote, clone = shutil.copytree(project.remote, home / "remote.git"), home / "clone"
    timed(remote, "git", "symbolic-ref", "HEAD", "refs/heads/main")
    timed(home, "git", "clone", "-q", remote.as_uri(), clone)
    timed(clone, "git", "checkout", "-qB", "main")
    for number in range(200):
        (clone / f"part-{number}.py").write_text("pass\n" * 100)
    timed(clone, "git", "add", ".")
    timed(clone, "git", "commit", "-qm", "Start")
    timed(clone, "git", "push", "-q", "origin", "main")
    timed(clone, BEADS, "init")
    timed(clone, "git", "config", "beads.trailpush", "false")
    return home, clone


def _landing(project, rounds):
    home, clone = with_code(project, "landing")
    timed(clone, "git", "config", "beads.newsinterval", "0")  # no fetch may run while it is copied
    tracker = gitbeads.Tracker(clone, actor="bench")
    for number in range(1, BRANCHES + 1):
        timed(clone, "git", "checkout", "-qb", f"work-{number}", "main")
        (clone / f"part-{number}.py").write_text(f"print({number})\n")
        timed(clone, "git", "commit", "-qam", f"Change part {number}")
        timed(clone, "git", "push", "-q", "origin", "HEAD")
        id = tracker.create(f"Change part {number} of {number * 7919}").id
        tracker.request_review(id)
        tracker.approve(id)
    timed(clone, "git", "checkout", "-q", "main")
    timed(clone, BEADS, "sync")
    saved = shutil.copytree(home, project.home / "before-landing")

    def afresh(method=None):
        shutil.rmtree(home)
        shutil.copytree(saved, home)
        timed(clone, "git", "update-index", "-q", "--refresh")
        if method is None:  # the clone has none of our hooks
            return timed(clone, "sh", "-c", LOOP)
        timed(clone, BEADS, "config", "set", "land.method", method)
        seconds = timed(clone, BEADS, "land", "--check", "true")
        timed(clone, "sh", "-c", f"test $(git rev-list --count origin/main) -gt {BRANCHES}")
        return seconds

    jobs = {method: lambda m=method: afresh(m) for method in METHODS}
    return interleave({"loop": afresh} | jobs, min(rounds, 3))


def _hooks(project, rounds):
    """Every worktree has a claim, a commit and an uncommitted file, and the defaults are on."""
    home, clone = with_code(project, "news")
    trees = [home / f"tree-{number}" for number in range(WORKTREES + 1)]
    for number, tree in enumerate(trees):
        timed(clone, *UNHOOKED, "worktree", "add", "-qb", tree.name, tree)
        timed(
            tree, BEADS, "claim", project.open_ids[30 + number], "--force", "--session", tree.name
        )
        (tree / f"part-{number}.py").write_text("committed\n")
        timed(tree, *UNHOOKED, "commit", "-qam", "Change")
        (tree / f"part-{100 + number}.py").write_text("uncommitted\n")
    own = trees[0]

    def hook(tool, **given):
        event = {"hook_event_name": "PostToolUse", "session_id": own.name, "tool_name": tool}
        payload = json.dumps(event | {"tool_input": given})
        seconds = timed(own, BEADS, "hooks", "agent", "claude", stdin=payload)
        timed(own, "sleep", "1")  # for what it left to the background, unmeasured
        return seconds

    def edit():
        (file := own / f"new-{next(SERIAL)}.py").write_text("new\n")
        return hook("Write", file_path=str(file))

    def after_a_write(session, *words):
        timed(clone, BEADS, *words, "--session", session)
        return hook("Bash", command="ls")

    jobs = {
        "bare Python": floors(own)["bare Python"],
        "command": lambda: hook("Bash", command="ls"),
        "edit": edit,
        "busy": lambda: after_a_write(trees[1].name, "comment", project.open_ids[31], "A note"),
        "news": lambda: after_a_write("lead", "comment", project.open_ids[30], "A word"),
    }
    return interleave(jobs, rounds)


def landing(projects, rounds):
    project = min(projects, key=lambda p: abs(p.size - 10_000))
    took = _landing(project, rounds) | _hooks(project, rounds)
    loop, bare = ("a shell loop of merge and push", "loop"), ("bare Python", "bare Python")
    rows = [(f"landing {BRANCHES} branches, by {way}", way, *loop) for way in METHODS]
    rows += [
        (f"a hook with no news, beside {WORKTREES} worktrees", "command", *bare),
        ("the same, for the first edit of a file", "edit", *bare),
        ("the same, after another agent's write", "busy", *bare),
        ("a hook that tells of a comment", "news", *bare),
    ]
    table(
        ["Work", "Against", f"{project.size:,}"],
        ([work, against, ratio(took[job], took[base])] for work, job, against, base in rows),
    )
