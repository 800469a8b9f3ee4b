"""Real repositories and real processes for the tests."""

import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import cbor2
import pytest

import gitbeads

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
BEADS = str(Path(sys.executable).with_name("beads"))
#: `beads`, which heeds Ctrl-C even if the tests are a job in the background.
INTERRUPTIBLE = (
    *(sys.executable, "-c"),
    """import signal; from gitbeads.cli.main import main
signal.signal(signal.SIGINT, signal.default_int_handler); main()""",
)
MAIN = "refs/beads/main"

needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the real exports in ../shared are absent"
)


def run(cwd, *command, stdin="", env=None, code=0, timeout=120):
    """Run a process; `code=None` accepts any exit code."""
    done = subprocess.run(
        [os.fspath(word) for word in command],
        cwd=cwd,
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        env=os.environ | (env or {}),
        capture_output=True,
        timeout=timeout,
    )
    done.stdout, done.stderr = (s.decode(errors="replace") for s in (done.stdout, done.stderr))
    assert "Traceback" not in done.stderr, done.stderr
    assert "RuntimeWarning" not in done.stderr, done.stderr
    assert code is None or done.returncode == code, (command, done.stdout, done.stderr)
    return done


class Clone:
    """A repository, bare or not, driven through the command line or the API."""

    def __init__(self, path, actor=None):
        self.path = Path(path)
        self.actor = actor

    @property
    def api(self):
        return gitbeads.Tracker(self.path, actor=self.actor)

    def git(self, *words, **options):
        return run(self.path, "git", *words, **options).stdout.strip()

    def beads(self, *words, **options):
        return run(self.path, BEADS, *words, **options)

    def json(self, *words, **options):
        return json.loads(self.beads("--json", *words, **options).stdout)

    def error(self, *words, code=1, **options):
        return self.json(*words, code=code, **options)["error"]

    def ids(self, *words, **options):
        return [issue["id"] for issue in self.json(*words, **options)]

    def show(self, id, *words, **options):
        [issue] = self.json("show", id, *words, **options)
        return issue

    def add(self, *ids, **fields):
        """Make issues with these ids, quickly."""
        api = self.api
        api.atomically(lambda: [api.create(f"Title of {id}", id=id, **fields) for id in ids])

    def load(self, *records, **options):
        return self.api.import_issues(jsonl(*records).encode(), **options)

    def commit(self, message="code", **files):
        for name, text in files.items():
            (self.path / name).write_text(text)
            self.git("add", name)
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    @property
    def tip(self):
        return self.git("rev-parse", MAIN)

    @property
    def tree(self):
        return self.git("rev-parse", MAIN + "^{tree}")

    def drop_index(self):
        for path in self.path.glob(".git/beads/index*"):
            path.unlink()

    def path_of(self, id):
        uid = self.api.get(id).uid
        return f"issues/{uid[:2]}/{uid}.bead"

    def read_blob(self, path, ref=MAIN):
        command = ["git", "cat-file", "blob", f"{ref}:{path}"]
        return cbor2.loads(subprocess.check_output(command, cwd=self.path))

    def write_blobs(self, blobs, ref=MAIN):
        """Commit files (None removes one) with git alone, as another implementation would."""
        env = {"GIT_INDEX_FILE": str(self.path / "other-index")}
        self.git("read-tree", ref, env=env)
        for path, content in blobs.items():
            entry = f"0 {'0' * 40}"
            if content is not None:
                data = (
                    content if isinstance(content, bytes) else cbor2.dumps(content, canonical=True)
                )
                entry = "100644 " + self.git("hash-object", "-w", "--stdin", stdin=data)
            self.git("update-index", "--index-info", stdin=f"{entry}\t{path}\n", env=env)
        commit = self.git(
            "commit-tree", "-p", ref, "-m", "foreign", self.git("write-tree", env=env)
        )
        os.unlink(env["GIT_INDEX_FILE"])
        self.git("update-ref", ref, commit)


class World:
    """Makes repositories in one temporary folder."""

    def __init__(self, path):
        self.path = path

    def repo(self, name="app", *options):
        run(self.path, "git", "init", "-q", *options, name)
        return Clone(self.path / name)

    def bare(self, name="remote.git", *options):
        return self.repo(name, "--bare", *options)

    def clone(self, source, name, *options, init=True):
        url = source if isinstance(source, str) else source.path.as_uri()
        run(self.path, "git", "clone", "-q", *options, url, name)
        clone = Clone(self.path / name, actor=name)
        clone.git("config", "user.name", name)
        if init:
            clone.api.init()
        return clone


def sync(*clones):
    """Sync until all agree."""
    for clone in (*clones, *clones[:-1]):
        clone.api.sync()
    assert len({clone.tree for clone in clones}) == 1


def record(id, day=1, **fields):
    """A line of an export, last changed on that day of March 2025."""
    base = {
        "id": id,
        "title": f"Title of {id}",
        "status": "open",
        "priority": 2,
        "issue_type": "task",
    }
    dates = {"created_at": "2025-03-01T00:00:00Z", "updated_at": f"2025-03-{day:02}T00:00:00Z"}
    return base | dates | fields


def edge(target, type="blocks", **more):
    return {"depends_on_id": target, "type": type, **more}


def jsonl(*records):
    return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in records)


def set_writable(folder, is_writable):
    """As `chmod -R`. A background process that is just ending may remove its files meanwhile."""
    for path in (folder, *folder.rglob("*")):
        with suppress(FileNotFoundError):
            mode = path.stat().st_mode
            path.chmod(mode | 0o200 if is_writable else mode & ~0o222)


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def at_once(jobs):
    """Run the functions in parallel, and return their results."""
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result() for future in [pool.submit(job) for job in jobs]]


def is_running(pid):
    state = run(".", "ps", "-o", "stat=", "-p", str(pid), code=None).stdout.strip()
    return bool(state) and not state.startswith("Z")


def bound_by_permissions():
    """The words that make a command obey file modes even when it is run by root."""
    if os.geteuid():
        return []
    if not shutil.which("setpriv"):
        pytest.skip("root ignores file modes, and setpriv is not installed")
    return ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner", "--inh-caps=-all"]


def partial_clone_after_a_fetch(world, a, remote):
    """A clone without blobs, whose plain fetch has just named the issue x-2 that `a` made."""
    remote.git("config", "uploadpack.allowFilter", "true")
    remote.git("config", "uploadpack.allowAnySHA1InWant", "true")
    c = world.clone(remote, "c", "--filter=blob:none")
    a.add("x-2")
    a.api.sync()
    c.git("fetch")
    return c
