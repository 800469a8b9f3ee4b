"""The benchmark's suite for `next`, `stats` and `prime`."""

from corpus import Corpus
from harness import BEADS, floors, interleave, ratio, table, timed

COMMANDS = ("next", "next --json --limit 20", "stats", "stats --json", "stats --days 3650", "prime")


def planning(projects, rounds):
    """Against the read floor. A session holds an issue, and there is a memory for 20 issues."""
    words = Corpus(seed=2)
    for project in projects:
        lines = (f"remember '{words.sentence(15)}'" for _ in range(project.size // 20))
        timed(project.alone, BEADS, "batch", stdin="\n".join(lines))
        timed(project.alone, BEADS, "claim", "--next")
    jobs = {
        (project.size, line): lambda p=project, words=line: timed(p.alone, BEADS, *words.split())
        for project in projects
        for line in COMMANDS
    }
    took = interleave({"floor": floors(projects[0].a)["read floor"]} | jobs, rounds)
    table(
        ["Command", "Against", *(f"{p.size:,}" for p in projects)],
        (
            [line, "read floor", *(ratio(took[p.size, line], took["floor"]) for p in projects)]
            for line in COMMANDS
        ),
    )
