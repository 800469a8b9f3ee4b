"""Jobs that could grow with the square of their input, at one size and at ten times that."""

import itertools

from harness import BEADS, interleave, ratio, table, timed

SERIAL = itertools.count()
SMALL, LARGE = 200, 2_000


def _issues(n, options=""):
    return [f"create 'Task {i}' --id app-t{i}x {options}" for i in range(n)]


def _chain(n):
    return [*_issues(n), *(f"dep add app-t{i}x app-t{i - 1}x" for i in range(1, n))]


def _closes(n):
    return [f"close app-t{i}x" for i in range(n)]


def _on_one(line):
    return lambda n: ([[ONE]], "batch", [line.replace("&", str(i)) for i in range(n)])


def _blockers(n):
    return [ONE, *_issues(n, "--label first"), *(f"dep add app-one app-t{i}x" for i in range(n))]


def _nested(n):
    parents = (f"update app-t{i}x --parent app-t{i - 1}x" for i in range(1, n))
    return [*_issues(n, "--type epic"), *parents]


ONE = "create One --id app-one"
#: Each gives the batches that set it up, the command that is timed, and that command's input.
JOBS = {
    "comments on one issue": _on_one("comment app-one &"),
    "attempts on one issue": _on_one("attempt app-one & --failed"),
    "notes on one issue": _on_one("update app-one --append-notes &"),
    "labels on one issue": _on_one("label add app-one label&"),
    "metadata on one issue": _on_one("""update app-one --metadata '{"key&": 1}'"""),
    "blockers of one issue": lambda n: (
        [[ONE, *_issues(n)]],
        "batch",
        [f"dep add app-one app-t{i}x" for i in range(n)],
    ),
    "children of one issue": lambda n: ([[ONE]], "batch", _issues(n, "--parent app-one")),
    "making a chain": lambda n: ([], "batch", _chain(n)),
    "closing a chain": lambda n: ([_chain(n)], "batch", _closes(n)),
    "undoing those closes": lambda n: ([_chain(n), _closes(n)], "undo", []),
    "closing the blockers of an epic with as many children": lambda n: (
        [[*_blockers(n), *(f"create 'Child {i}' --parent app-one" for i in range(n))]],
        "close --where label=first",
        [],
    ),
    "`stats` of epics nested that deep": lambda n: ([_nested(n)], "stats", []),
    "memories": lambda n: ([], "batch", [f"remember 'Fact number {i}'" for i in range(n)]),
    "a word of 100 letters a step": lambda n: ([], "batch", [f"create One -d {'x' * 100 * n}"]),
    "closing and reopening one issue": lambda n: (
        [[ONE]],
        "batch",
        ["close app-one", "reopen app-one"] * (n // 2),
    ),
}


def growth(projects, _rounds):
    def once(name, size):
        clone = projects[0].home / f"growth-{next(SERIAL)}"
        timed(clone.parent, "git", "init", "-q", clone)
        timed(clone, BEADS, "init", "--prefix", "app")
        batches, command, lines = JOBS[name](size)
        for batch in batches:
            timed(clone, BEADS, "batch", stdin="\n".join(batch))
        return timed(clone, BEADS, *command.split(), stdin="\n".join(lines))

    jobs = {(name, n): lambda a=name, b=n: once(a, b) for name in JOBS for n in (SMALL, LARGE)}
    took = interleave(jobs, 1)
    table(
        ["In one command", f"{LARGE:,} against {SMALL:,}"],
        ([name, ratio(took[name, LARGE], took[name, SMALL])] for name in JOBS),
    )
