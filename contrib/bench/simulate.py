"""Agents work through real graphs of issues: by priority, by due date, and in `next`'s order.

All orders choose from the product's own index, among the same ready leaves. The exports have no
estimates and no deadlines, so those are drawn from the seed, and are the same for each order.
The ranking is told the deadlines, but not how long anything will take.
"""

import argparse
import heapq
import math
import random
import statistics
import subprocess
import tempfile
from pathlib import Path

from gitbeads import Tracker
from gitbeads.index import database, readiness
from gitbeads.index.queries import Selection
from gitbeads.model import times
from gitbeads.planning.ranking import rank

#: Where a deadline falls, as a share of the time that all the work takes with no agent idle.
DUE_BETWEEN = (0.2, 1.0)
#: Work is log-normal, with a median of an hour.
WORK_SIGMA = 0.75


def by_priority(db, ready, now):
    return ready.rows("priority", 1)


def by_due_date(db, ready, now):
    return ready.rows("due", 1)


def by_rank(db, ready, now):
    return [choice.row for choice in rank(db, ready, 1, now=now)]


ORDERS = {"priority": by_priority, "due": by_due_date, "next": by_rank}


def backlog(space, reopen):
    """An index in memory in which all unfinished work, or with `reopen` all work, is to do."""
    shared = database.existing(space.index_path)
    db = database.in_memory(shared)
    shared.close()
    wanted = "status != 'tombstone'" if reopen else "active"
    db.execute(
        f"UPDATE issues SET status = 'open', active = 1, workable = 1, deferred = 0, leased = 0 "
        f"WHERE {wanted}"
    )
    readiness.recompute(db, set(Selection(db).rows()))
    return db


def play(source, choose, agents, work, due, start):
    """When each issue was closed. An agent that is free takes the first that is offered."""
    db = database.in_memory(source)
    db.executemany("UPDATE issues SET due = ? WHERE n = ?", ((due[n], n) for n in due))
    now, running, closed = start, [], {}
    while True:
        while len(running) < agents and (
            rows := choose(db, Selection(db).ready(now).leaves(), now)
        ):
            db.execute("UPDATE issues SET status = 'in_progress', workable = 0 WHERE n = ?", rows)
            heapq.heappush(running, (now + work[rows[0]], rows[0]))
        if not running:
            return closed
        now, n = heapq.heappop(running)
        closed[n] = now
        db.execute("UPDATE issues SET status = 'closed', active = 0 WHERE n = ?", (n,))
        readiness.recompute(db, {n})


def compare(db, agents, seeds, due_share):
    """One row of the table."""
    start = db.execute("SELECT max(updated) FROM issues").fetchone()[0]
    leaves = set(Selection(db).leaves().rows())
    # What waits in a cycle can never be done, in any order.
    doable = play(db, by_priority, agents, dict.fromkeys(Selection(db).rows(), 1), {}, start)
    rows = [n for n in Selection(db).rows("id") if n in doable]
    if not rows:
        return None
    urgent = [n for n in Selection(db).where("priority <= 1").rows("id") if n in doable]
    results = {name: [] for name in ORDERS}
    for seed in range(seeds):
        chance = random.Random(seed)
        # Closing a parent after its children takes no time.
        work = {
            n: int(times.HOUR * chance.lognormvariate(0, WORK_SIGMA)) * (n in leaves) for n in rows
        }
        even = sum(work.values()) / agents
        dated = chance.sample(rows, math.ceil(due_share * len(rows)))
        due = {n: start + int(even * chance.uniform(*DUE_BETWEEN)) for n in dated}
        for name, choose in ORDERS.items():
            closed = play(db, choose, agents, work, due, start)
            assert closed.keys() == doable.keys()
            hours = {n: (closed[n] - start) / times.HOUR for n in closed}
            missed = sum(closed[n] > due[n] for n in due)
            results[name].append(
                (max(hours.values()), missed, statistics.mean([hours[n] for n in urgent] or [0]))
            )
    cells = [f"{len(rows):,}", f"{len(due):,}"]
    for measure in range(3):
        means = (statistics.mean(run[measure] for run in runs) for runs in results.values())
        cells.append(" / ".join(f"{mean:.1f}" for mean in means))
    ends = [(a[0], b[0]) for a, b in zip(results["next"], results["priority"], strict=True)]
    return [*cells, f"{sum(a < b for a, b in ends)} / {sum(a > b for a, b in ends)}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of JSONL exports")
    parser.add_argument("names", nargs="*", help="files in it; by default, every *.jsonl")
    parser.add_argument("--agents", type=int, default=4)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--deadlines", type=float, default=0.2, help="the share that gets one")
    parser.add_argument("--reopen", action="store_true", help="do the closed issues again too")
    args = parser.parse_args()
    paths = [args.folder / name for name in args.names] or sorted(args.folder.rglob("*.jsonl"))
    if not paths:
        parser.error(f"{args.folder} holds no JSONL file")
    print(f"Means of {args.seeds} seeds with {args.agents} agents, as {' / '.join(ORDERS)}.")
    columns = ["Graph", "Issues", "Deadlines", "Hours to finish", "Missed deadlines"]
    columns += ["Hours until a P0 or P1 closes", "Seeds with next sooner / later than priority"]
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for path in paths:
        with tempfile.TemporaryDirectory(prefix="gitbeads-simulation-") as folder:
            subprocess.run(["git", "init", "-q", folder], check=True)
            tracker = Tracker(folder)
            tracker.import_issues(path)
            space = tracker._space
            db = backlog(space, args.reopen)
            if row := compare(db, args.agents, args.seeds, args.deadlines):
                print(f"| {' | '.join([path.stem, *row])} |", flush=True)


if __name__ == "__main__":
    main()
