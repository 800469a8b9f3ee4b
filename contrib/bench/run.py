"""The benchmark. Every figure is a whole process, and every ratio comes from one run."""

import argparse
import itertools
import platform
import subprocess
import tempfile
from functools import partial

from board import board
from bulk import bulk
from fleet import fleet
from git_work import git_work
from growth import growth
from harness import BEADS, Project, floors, interleave, ratio, table, timed
from history import history
from landing import landing
from peers import peers
from planning import planning
from recovery import recovery
from runs import runs
from searching import searching

SERIAL = itertools.count()
READY = "ready --json --limit 20"
PAIRS = (
    ("create", READY),
    ("update", READY),
    ("close", READY),
    ("claim --next, no remote", "create"),
)


def commands(projects, rounds):
    """Everyday commands against the floors."""

    def jobs(project):
        def run(*words, **env):
            return timed(project.a, BEADS, *words, env=env)

        def claim():
            return timed(project.alone, BEADS, "claim", "--next", "--session", f"s{next(SERIAL)}")

        ids = project.open_ids
        return {
            (READY, "read floor"): lambda: run(*READY.split()),
            ("show", "read floor"): lambda: run("show", ids[0]),
            ("search, a rare word", "read floor"): lambda: run("search", "bana", "-n", "20"),
            ("search, a common word", "read floor"): lambda: run("search", "error", "-n", "20"),
            ("search, two common words", "read floor"): lambda: run(
                "search", "login retry", "-n", "20"
            ),
            ("inbox", "read floor"): lambda: run("inbox"),
            ("list --where, three fields", "read floor"): lambda: run(
                "list", "--where", "priority<2 AND type=bug AND updated<7d", "-n", "20"
            ),
            ("create", "write floor"): lambda: run(
                "create", "A new task", "-d", "Some words " * 40
            ),
            ("update", "write floor"): lambda: run("update", ids[1], "--title", f"T{next(SERIAL)}"),
            ("close", "write floor"): lambda: run("close", ids.pop(), "--reason", "Done"),
            ("claim --next, no remote", "write floor"): claim,
            ("create, pygit2 only", "write floor"): lambda: run(
                "create", "A", BEADS_BACKEND="pygit2"
            ),
            ("create, plumbing only", "write floor"): lambda: run(
                "create", "A", BEADS_BACKEND="plumbing"
            ),
        }

    each = {project.size: jobs(project) for project in projects}
    every = {(size, *name): job for size, named in each.items() for name, job in named.items()}
    base = floors(projects[0].a)
    took = interleave(base | every, rounds)
    print("\n" + "; ".join(f"{name} {took[name] * 1000:.0f} ms" for name in base))

    def cell(size, name, floor):
        return ratio(took[size, name, floor], took[floor])

    table(
        ["Command", "Against", *(f"{size:,}" for size in each)],
        (
            [name, floor, *(cell(size, name, floor) for size in each)]
            for name, floor in each[projects[0].size]
        ),
    )
    times = {key[:2]: took[key] for key in every}
    table(
        ["Command", "Against", *(f"{size:,}" for size in each)],
        (
            [name, other, *(f"{times[size, name] / times[size, other]:.2f}" for size in each)]
            for name, other in PAIRS
        ),
    )


def syncs(projects, rounds):
    """Ten changed issues go out of one clone and into another: by `sync`, then by git alone."""

    def send(project, *command):
        lines = (f"update {name} --title T{next(SERIAL)}\n" for name in project.open_ids[2:12])
        timed(project.a, BEADS, "batch", stdin="".join(lines))
        return timed(project.a, *command)

    ways = {
        "sync, sending": lambda p: send(p, BEADS, "sync"),
        "sync, receiving": lambda p: timed(p.b, BEADS, "sync"),
        "git push alone": lambda p: send(p, "git", "push", "-q", "origin", "refs/beads/main"),
        "git fetch alone": lambda p: timed(p.b, "git", "fetch", "-q"),
    }

    def settled(job, project):
        seconds = job(project)
        timed(project.b, BEADS, "ready", "-n1")  # so that the next sync finds only its own ten
        return seconds

    jobs = {(p.size, way): partial(settled, job, p) for p in projects for way, job in ways.items()}
    took, least = interleave(jobs, rounds), projects[0].size
    table(
        [f"10 issues, against {least:,}", *(f"{p.size:,}" for p in projects)],
        ([way, *(ratio(took[p.size, way], took[least, way]) for p in projects)] for way in ways),
    )


SUITES = {
    "commands": commands,
    "git": git_work,
    "sync": syncs,
    "search": searching,
    "planning": planning,
    "recovery": recovery,
    "landing": landing,
    "runs": runs,
    "board": board,
    "bulk": bulk,
    "growth": growth,
    "history": history,
    "peers": peers,
    "fleet": fleet,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--only", nargs="+", choices=SUITES, default=list(SUITES))
    args = parser.parse_args()
    git = subprocess.check_output(["git", "--version"], text=True).strip()
    print(f"Python {platform.python_version()}, {git}, {platform.system()} {platform.machine()}")
    with tempfile.TemporaryDirectory(prefix="gitbeads-bench-") as folder:
        projects = [Project(folder, size) for size in sorted(args.sizes)]
        for name in args.only:
            SUITES[name](projects, args.rounds)


if __name__ == "__main__":
    main()
