"""Importing, rebuilding the index, and sizes on disk."""

import itertools
import json
import re
import sys
from pathlib import Path

from harness import BEADS, interleave, ratio, table, timed
from replays import DATA

SERIAL = itertools.count()
REAL, COPIES = DATA / "beads-1955.jsonl", 5


def bulk(projects, _rounds):
    """Each time is against that of the size before it."""

    def row(name, results):
        before = [None, *results]
        return [name] + [
            f"{seconds:.2f} s{f' (x{seconds / last[0]:.1f})' if last else ''}, {memory:.0f} MB"
            for (seconds, memory), last in zip(results, before, strict=False)
        ]

    def sizes(name, size):
        return [f"{name} against JSONL"] + [
            f"{size(p) / p.export.stat().st_size:.2f} ({size(p) / 2**20:.1f} MB)" for p in projects
        ]

    rebuilds = zip(*([p.rebuild(p.b) for p in projects] for _ in range(3)), strict=True)
    table(
        ["Bulk work", *(f"{p.size:,}" for p in projects)],
        [
            row("import", [p.imported for p in projects]),
            row("rebuilding the index", [sorted(runs)[1] for runs in rebuilds]),
            sizes("packed store", lambda p: p.packed),
            sizes("index", lambda p: sum(f.stat().st_size for f in p.b.glob(".git/beads/index*"))),
        ],
    )
    _real_records(projects[0].home)


def _real_records(home):
    if not REAL.exists():
        print(f"\nThe import of real records is skipped, as {REAL.name} is absent.")
        return
    text = REAL.read_text()
    prefixes = "|".join({json.loads(line)["id"].split("-")[0] for line in text.splitlines()})
    export = home / "real.jsonl"
    export.write_text(
        "".join(re.sub(f'"({prefixes})-', rf'"\g<1>{n}-', text) for n in range(COPIES))
    )

    def fresh():
        folder = home / f"import-{next(SERIAL)}"
        timed(home, "git", "init", "-q", folder)
        timed(folder, BEADS, "init")
        return folder

    plain = Path(__file__).with_name("plain_import.py")
    took = interleave(
        {
            "ours": lambda: timed(fresh(), BEADS, "import", export),
            "plain": lambda: timed(fresh(), sys.executable, plain, export),
        },
        3,
    )
    name = f"importing {COPIES * len(text.splitlines()):,} real records"
    table(["Work", "Against a plain script"], [[name, ratio(took["ours"], took["plain"])]])
