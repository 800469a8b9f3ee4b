"""`kill -9` at random moments, while other commands run in the same clone and in another.

FAULTS_KILLS sets how many commands are killed, and FAULTS_SEED which.
"""

import itertools
import os
import random
import signal
import statistics
import subprocess
import threading
import time
from collections import Counter

import pytest
from support import BEADS, at_once, jsonl, record, sync

KILLS = int(os.environ.get("FAULTS_KILLS", 6))
SEED = int(os.environ.get("FAULTS_SEED", 1))
#: How often each command is run.
COMMANDS = {"create": 5, "update": 5, "import": 2, "sync": 3, "ready": 2, "rebuild": 1}
#: The clones are set up anew after this many kills, so that no command grows slow.
ROUND = 250

pytestmark = pytest.mark.slow


class Load:
    """Each change has a name, and leaves several marks that bear it: all of them, or none."""

    def __init__(self, folder):
        self.folder = folder
        self.numbers = itertools.count()
        #: How many marks each change makes, and the changes that were acknowledged.
        self.marks, self.acknowledged = {}, set()
        self.killed, self.finished = Counter(), Counter()
        self.seconds = {kind: [] for kind in COMMANDS}
        self.failed = threading.Event()

    def command(self, kind, name, rng):
        if kind == "create":
            self.marks[name] = 1
            return ["create", "New", "--id", f"x-{name}", "--label", name]
        if kind == "update":
            self.marks[name] = 2
            return ["update", "x-1", "x-2", "--add-label", name]
        if kind == "import":
            self.marks[name] = size = rng.choice([3, 3, 3, 3, 60])  # loose objects, or a pack
            lines = (record(f"x-{name}-{n}", labels=[name]) for n in range(size))
            (path := self.folder / f"{name}.jsonl").write_text(jsonl(*lines))
            return ["import", path]
        return ["sync"] if kind == "sync" else ["ready", "--limit", "5"]

    def work(self, clone, rng, kills):
        try:
            while self.killed.total() < kills and not self.failed.is_set():
                self.run_one(clone, rng)
        except BaseException:
            self.failed.set()
            raise

    def run_one(self, clone, rng):
        [kind] = rng.choices(list(COMMANDS), list(COMMANDS.values()))
        name = f"c{next(self.numbers)}"
        words = self.command(kind, name, rng)
        if kind == "rebuild":
            (clone.path / ".git/beads/index.sqlite").unlink(missing_ok=True)
        backend = {"BEADS_BACKEND": rng.choice(["plumbing", "plumbing", "pygit2"])}
        with subprocess.Popen(
            [BEADS, *words],
            cwd=clone.path,
            env=os.environ | backend,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            # The clock starts once Python is up. Commands that are spared say how long to allow.
            while process.poll() is None and not has_opened(process.pid, clone):
                time.sleep(0.004)
            began = time.monotonic()
            if not self.seconds[kind] or rng.random() < 0.15:
                process.wait(300)
                self.seconds[kind].append(time.monotonic() - began)
            else:
                kill(process, rng.uniform(0, statistics.median(self.seconds[kind][-5:])), rng)
            errors = process.communicate(timeout=300)[1].decode()
        if process.returncode == -signal.SIGKILL:
            self.killed[kind] += 1
        else:
            assert process.returncode == 0, (words, errors)
            self.finished[kind] += 1
            self.acknowledged |= {name} & self.marks.keys()

    def marks_in(self, clone):
        return Counter(label for issue in clone.api.issues(all=True) for label in issue.labels)

    def check(self, marks):
        assert not self.acknowledged - marks.keys(), "acknowledged, and lost"
        assert not {name for name in marks if marks[name] != self.marks[name]}, "half made"


def kill(process, seconds, rng):
    """Kill it alone, so that the git which it started runs on; or with its children."""
    time.sleep(seconds)
    if process.poll() is None:
        rng.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)


def has_opened(pid, clone):
    """Whether a process has a file of the tracker open. Without /proc, it is taken to."""
    try:
        links = [os.readlink(entry) for entry in os.scandir(f"/proc/{pid}/fd")]
    except OSError:
        return not os.path.isdir("/proc/self")
    return any(link.startswith(f"{clone.path.resolve()}/.git/beads/") for link in links)


def one_round(world, number, kills):
    remote = world.bare(f"remote-{number}.git")
    remote.git("config", "receive.autogc", "false")
    a = world.clone(remote, f"a-{number}")
    a.add("x-1", "x-2")
    a.api.sync()
    b = world.clone(remote, f"b-{number}")
    load = Load(world.path)
    at_once(
        [
            lambda n=n, clone=clone: load.work(clone, random.Random(f"{SEED} {number} {n}"), kills)
            for n, clone in enumerate([a, a, a, b])
        ]
    )
    sync(a, b)
    marks = load.marks_in(a)
    load.check(marks)
    for clone in (a, b):
        assert load.marks_in(clone) == marks
        clone.drop_index()
        assert load.marks_in(clone) == marks
    for repository in (a, b, remote):
        repository.git("fsck", "--strict", "--no-dangling")
    made = marks.keys() - load.acknowledged
    return load.killed, Counter(
        {
            "finished": load.finished.total(),
            "acknowledged changes": len(load.acknowledged),
            "killed changes that were made whole": len(made),
            "killed changes that left nothing": len(load.marks) - len(marks),
        }
    )


def test_kills_under_load_lose_nothing(world):
    killed, counts = Counter(), Counter()
    for number in itertools.count():
        if killed.total() >= KILLS:
            break
        more, seen = one_round(world, number, min(ROUND, KILLS - killed.total()))
        killed += more
        counts += seen
    print(f"\nseed {SEED}: {killed.total():,} kills: {dict(killed)}\n{dict(counts)}")
