"""Timing whole processes, in throwaway repositories."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path

import corpus

BEADS = str(Path(sys.executable).with_name("beads"))
ENV = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "BEADS_ACTOR": "bench",
    "PATH": f"{Path(BEADS).parent}{os.pathsep}{os.environ['PATH']}",
    **{
        f"GIT_{role}_{part}": value
        for role in ("AUTHOR", "COMMITTER")
        for part, value in (("NAME", "bench"), ("EMAIL", "bench@example.com"))
    },
}
ENV.pop("PYTHONDONTWRITEBYTECODE", None)
FLOORS = {
    "bare Python": "pass",
    "read floor": "import click, sqlite3, json",
    "write floor": "import click, sqlite3, json, pygit2, cbor2, blake3",
}

#: A child's peak memory starts at its parent's, so a small process stands between.
_LAUNCHER = """
import os, signal, sys, time
began = time.perf_counter()
child = os.posix_spawnp(sys.argv[3], sys.argv[3:], os.environ, setpgroup=0)
signal.signal(signal.SIGALRM, lambda *_: os.killpg(child, signal.SIGKILL))
signal.setitimer(signal.ITIMER_REAL, float(sys.argv[2]))
_, status, usage = os.wait4(child, 0)
signal.alarm(0)
os.write(int(sys.argv[1]), f"{time.perf_counter() - began} {usage.ru_maxrss} {status}".encode())
"""


def launch(cwd, command, env, cap=0):
    """Run a process, for at most `cap` seconds. Returns seconds, peak MB, status and output."""
    with tempfile.TemporaryFile() as figures, tempfile.TemporaryFile() as output:
        given = (figures.fileno(), cap, *command)
        subprocess.run(
            [sys.executable, "-I", "-S", "-c", _LAUNCHER, *map(str, given)],
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=[figures.fileno()],
            check=True,
        )
        figures.seek(0), output.seek(0)
        seconds, peak, status = map(float, figures.read().split())
        megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
        return seconds, megabytes, status, output.read().decode(errors="replace")


def measure(cwd, *command):
    """The seconds and the peak megabytes of a process that must succeed."""
    seconds, megabytes, status, output = launch(cwd, command, ENV)
    if status:
        raise SystemExit(f"{command} failed: {output}")
    return seconds, megabytes


def timed(cwd, *command, stdin="", env=None):
    """The seconds of a process that must succeed."""
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as errors:
        given.write(stdin)
        given.seek(0)
        streams = {"stdin": given, "stdout": subprocess.DEVNULL, "stderr": errors}
        began = time.perf_counter()
        status = subprocess.call(command, cwd=cwd, env=ENV | (env or {}), **streams)
        seconds = time.perf_counter() - began
        if status:
            errors.seek(0)
            raise SystemExit(f"{command} failed: {errors.read()}")
    return seconds


def interleave(jobs, rounds):
    """The median seconds of each job. They take turns, so that noise falls on all alike."""
    samples = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            samples[name].append(job())
    return {name: statistics.median(times[1:]) for name, times in samples.items()}


def floors(cwd):
    return {
        name: lambda c=code: timed(cwd, sys.executable, "-c", c) for name, code in FLOORS.items()
    }


def disk_megabytes(*folders):
    paths = (os.path.join(at, n) for top in folders for at, _, names in os.walk(top) for n in names)
    return sum(os.lstat(path).st_blocks for path in paths) * 512 / 2**20


def ratio(seconds, against):
    return f"{seconds / against:.2f} ({seconds * 1000:.0f} ms)"


def table(header, rows):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


class Project:
    """A bare remote and two clones, holding `size` imported issues."""

    def __init__(self, folder, size):
        self.size = size
        self.home = Path(folder, str(size))
        self.home.mkdir()
        self.export = self.home / "issues.jsonl"
        self.open_ids = corpus.write(self.export, size)
        self.remote = self.home / "remote.git"
        timed(self.home, "git", "init", "-q", "--bare", self.remote)
        self.a = self.clone("a")
        timed(self.a, BEADS, "init", "--prefix", "app")
        self.imported = measure(self.a, BEADS, "import", self.export)
        timed(self.a, "git", "gc", "-q")
        self.packed = sum(path.stat().st_size for path in self.a.glob(".git/objects/pack/*"))
        timed(self.a, BEADS, "sync")
        self.on_disk = disk_megabytes(self.a / ".git/objects", self.a / ".git/beads")
        self.b = self.clone("b")
        timed(self.b, BEADS, "init")

    def clone(self, name):
        timed(self.home, "git", "clone", "-q", self.remote.as_uri(), name)
        return self.home / name

    @cached_property
    def alone(self):
        """A copy of a clone that has no remote."""
        clone = shutil.copytree(self.a, self.home / "alone")
        timed(clone, "git", "remote", "remove", "origin")
        timed(clone, "git", "config", "--remove-section", "beads")
        return clone

    def rebuild(self, clone):
        for path in clone.glob(".git/beads/index*"):
            path.unlink()
        return measure(clone, BEADS, "ready", "--limit", "1")
