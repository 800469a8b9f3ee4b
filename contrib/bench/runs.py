"""What a run costs for each issue; and four runners of four slots on one backlog."""

import itertools
import json
import random
import subprocess
import time
from collections import Counter

from fleet import require
from harness import BEADS, ENV, interleave, ratio, table, timed
from landing import with_code

SERIAL = itertools.count()
RUNNERS, SLOTS, ISSUES = 4, 4, 200
#: The issues of one timed run.
BATCH = 20
#: It leaves a file `half`, which fails the check, if its line in `crashes` says so.
AGENT = """#!/bin/sh
echo >>'{notes}'/$BEADS_ISSUE.starts
for blocker in $(cat '{notes}'/$BEADS_ISSUE.blockers); do
  test -f done/$blocker || echo $BEADS_ISSUE >>'{notes}/too-early'
done
if grep -qx "$BEADS_ISSUE $(wc -l <'{notes}'/$BEADS_ISSUE.starts)" '{notes}/crashes'; then
  echo crash >>half-$BEADS_ISSUE
  exit 1
fi
mkdir -p done
cat half-$BEADS_ISSUE 2>/dev/null | wc -l >done/$BEADS_ISSUE
rm -f half-$BEADS_ISSUE
echo $BEADS_ISSUE >>'{notes}/finished'
"""
CHECK = "! ls half-* 2>/dev/null && git rev-parse HEAD >>'{notes}/passed'"


def _own_cost(project, rounds):
    """With one slot, and an agent and a check that take next to no time."""
    _, clone = with_code(project, "run")
    timed(clone, "git", "config", "--unset", "beads.trailpush")

    def run(*options):
        label = f"batch-{next(SERIAL)}"
        lines = (f"create 'Step {n} of {label}' --labels {label}\n" for n in range(BATCH))
        timed(clone, BEADS, "batch", stdin="".join(lines))
        timed(clone, BEADS, "sync")
        words = ("run", "--label", label, "--check", "true", "--max-reviews", "none", *options)
        seconds = timed(clone, BEADS, *words, "--", "sh", "-c", "echo >$BEADS_ISSUE")
        if not options:  # so that every round starts alike
            reviews = json.loads(_output(clone, BEADS, "list", "--json", "--label", label))
            require(len(reviews) == BATCH, "the work is not in review")
            timed(clone, BEADS, "review", "approve", *(one["id"] for one in reviews))
            timed(clone, BEADS, *words, "--land", "--", "false")
        left = json.loads(_output(clone, BEADS, "list", "--json", "--label", label))
        require(not left, "the work has not landed")
        return seconds / BATCH

    def create():
        return sum(timed(clone, BEADS, "create", f"Task {next(SERIAL)}") for _ in range(10)) / 10

    took = interleave({"create": create, "review": run, "land": lambda: run("--land")}, rounds)
    table(
        ["A run's own time for an issue", "Against", f"{project.size:,}"],
        (
            [work, "create", ratio(took[job], took["create"])]
            for work, job in (("up to its review", "review"), ("up to main, with --land", "land"))
        ),
    )
    return took["create"]


def _output(cwd, *words):
    return subprocess.run(words, cwd=cwd, env=ENV, capture_output=True, text=True).stdout


def _backlog(notes):
    """Each issue's blockers; and how often each crashes, which a tenth of all tries do."""
    draw = random.Random(1)
    blockers = {
        f"t-{n}": {f"t-{draw.randrange(n)}" for _ in range(draw.randint(1, 2) if n > 20 else 0)}
        for n in range(ISSUES)
    }
    crashes = Counter(draw.sample([*blockers] * 2, ISSUES // 9))
    for id, by in blockers.items():
        (notes / f"{id}.blockers").write_text(" ".join(by))
    lines = (f"{id} {n + 1}\n" for id, times in crashes.items() for n in range(times))
    (notes / "crashes").write_text("".join(lines))
    return blockers, crashes


def _fleet(project, create):
    home, first = with_code(project, "runs")
    (notes := home / "notes").mkdir()
    (agent := notes / "agent").write_text(AGENT.format(notes=notes))
    agent.chmod(0o755)
    blockers, crashes = _backlog(notes)
    lines = (
        f"create {id} --id {id} --blocked-by '{','.join(by)}'\n" for id, by in blockers.items()
    )
    timed(first, BEADS, "batch", stdin="".join(lines))
    timed(first, BEADS, "sync")
    clones = [home / f"runner-{n}" for n in range(RUNNERS)]
    for clone in clones:
        timed(home, "git", "clone", "-q", (home / "remote.git").as_uri(), clone)
        timed(clone, BEADS, "up")

    began, runners = time.perf_counter(), []
    options = ("--json", "--land", f"-j{SLOTS}", "--check", CHECK.format(notes=notes))
    for clone in clones:
        with open(notes / clone.name, "w") as events:
            words = [BEADS, "run", *options, "--", agent]
            runners.append(subprocess.Popen(words, cwd=clone, env=ENV, stdout=events))
    codes = [runner.wait() for runner in runners]
    seconds = time.perf_counter() - began
    ends = [json.loads((notes / clone.name).read_text().splitlines()[-1]) for clone in clones]
    require(not any(codes), f"a runner failed: {[end.get('error') for end in ends]}")

    remote, once = home / "remote.git", Counter(blockers.keys())
    on_main = _output(remote, "git", "rev-list", "--first-parent", "main").split()[:-1]
    require(Counter((notes / "finished").read_text().split()) == once, "work was not done once")
    require(Counter(id for end in ends for id in end["landed"]) == once, "work did not land once")
    require(len(on_main) == ISSUES, "main has other commits")
    require(not (notes / "too-early").exists(), "work began before its blockers had landed")
    require(set(on_main) <= set((notes / "passed").read_text().split()), "a commit is untested")
    for id, times in crashes.items():
        kept = _output(remote, "git", "show", f"main:done/{id}")
        require(int(kept) == times, "the files of a crashed try were lost")
    tries = sum(end["cost"]["tries"] for end in ends)
    shares = ", ".join(str(len(end["landed"])) for end in ends)
    table(
        [
            "Runners x slots",
            "Issues",
            "Tries",
            "Crashed",
            "Landed by each",
            "For an issue, against create",
        ],
        [
            map(
                str,
                [
                    f"{RUNNERS} x {SLOTS}",
                    ISSUES,
                    tries,
                    crashes.total(),
                    shares,
                    ratio(seconds / ISSUES, create),
                ],
            )
        ],
    )


def runs(projects, rounds):
    project = min(projects, key=lambda p: abs(p.size - 10_000))
    _fleet(project, _own_cost(project, min(rounds, 3)))
