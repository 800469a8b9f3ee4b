"""A kill, a full disk or a `git gc --prune=now` at each step of each kind of command.

By default a spread of the steps is tried. FAULTS_EVERY_STEP=1 tries them all.
"""

import os
import re
import shutil
import sys
from dataclasses import dataclass

import pytest
from stepping import DIE, GO, NO_SPACE, SOURCE, stepped
from support import MAIN, Clone, World, jsonl, record, run

EVERY_STEP = bool(os.environ.get("FAULTS_EVERY_STEP"))

pytestmark = pytest.mark.slow


@dataclass
class Case:
    words: tuple[str, ...]
    backend: str = "plumbing"
    #: What happened to the clone just before.
    before: str = ""


CASES = {
    "write": Case(("create", "New", "--id", "x-new", "--blocked-by", "x-1", "--label", "a")),
    "write-pygit2": Case(("close", "x-1", "x-mine"), "pygit2"),
    "write-isolated": Case(("close", "x-1", "x-mine"), before="isolate"),
    "import": Case(("import", "../many.jsonl")),
    "sync": Case(("sync",)),
    "index-update": Case(("ready",), before="fetch"),
    "index-rebuild": Case(("ready",), before="lose index"),
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("stepping through a command needs Linux and a C compiler")
    built = tmp_path_factory.mktemp("steps") / "steps.so"
    run(".", "cc", "-shared", "-fPIC", "-U_FORTIFY_SOURCE", "-o", built, SOURCE, "-ldl")
    return built


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """A clone and its remote, each with an issue and an edit that the other lacks."""
    world = World(tmp_path_factory.mktemp("start"))
    remote = world.bare("remote.git", "--template=")
    remote.git("config", "receive.autogc", "false")
    a = world.clone(remote, "a", "--template=")
    a.add("x-1")
    a.api.sync()
    a.git("remote", "set-url", "origin", "../remote.git")
    a.add("x-mine")
    a.api.comment("x-1", "mine")
    remote.add("x-theirs")
    remote.api.comment("x-1", "theirs")
    (world.path / "many.jsonl").write_text(jsonl(*(record(f"x-i{n}") for n in range(70))))
    return world.path


def state(clone):
    """Every issue, less the times at which things were done."""
    api = clone.api
    issues = {
        issue.id: (issue.status, issue.labels, len(issue.dependencies), len(issue.comments))
        for issue in api.issues(all=True)
    }
    return issues, sorted(issue.id for issue in api.ready())


class Trial:
    """One command, run again and again on fresh copies of one clone."""

    def __init__(self, name, library, start, folder):
        self.case, self.library, self.folder = CASES[name], library, folder
        self.start = shutil.copytree(start, folder / "start")
        clone = Clone(self.start / "a")
        if self.case.before == "fetch":
            clone.git("fetch", "-q")
        elif self.case.before == "lose index":
            clone.drop_index()
        elif self.case.before == "isolate":
            clone.commit()
            clone.git("checkout", "-q", "-b", "topic")
            clone.api.isolate()
            clone.api.ready()
        self.old = state(self.fresh())
        clone = self.fresh()
        outcome = self.run(clone, lambda *_: GO)
        assert outcome.code == 0, outcome.output
        self.steps, self.new = outcome.steps, state(clone)
        clone.api.sync()
        self.synced = state(clone)
        assert self.old != self.new or self.case.words == ("ready",)

    def fresh(self):
        shutil.rmtree(self.folder / "copy", ignore_errors=True)
        return Clone(shutil.copytree(self.start, self.folder / "copy") / "a")

    def run(self, clone, decide):
        return stepped(self.library, clone, self.case.words, decide)

    def numbers(self, spread, where=lambda step: True):
        """Each step; or the moves of our refs, and so many of the rest."""
        steps = self.steps
        # Of a run of writes to one file, the first two and the last stand for all.
        found = [n for n, s in enumerate(steps) if where(s) and steps[n - 2 : n + 2] != [s] * 4]
        if not EVERY_STEP:
            moves = [n for n in found if self.steps[n] in MOVES]
            found = sorted({*moves, *found[len(found) // (2 * spread) :: len(found) // spread + 1]})
        assert found
        print(f"{len(found)} of {len(self.steps)} steps", end=" ")
        return found

    def check(self, clone, outcome):
        """All of the change or none, all if it was acknowledged, and nothing left in the way."""
        assert "Traceback" not in outcome.output, outcome.output
        remote = Clone(clone.path.with_name("remote.git"))
        for lock in clone.path.parent.rglob("*.lock"):  # spares the wait for its owner
            os.utime(lock, (0, 0))
        for repository in (clone, remote):
            repository.git("fsck", "--strict", "--no-dangling")
        found = state(clone)
        assert found in ([self.new] if outcome.code == 0 else [self.old, self.new])
        if EVERY_STEP:
            copy = Clone(shutil.copytree(clone.path, clone.path.with_name("rebuilt")))
            copy.drop_index()
            assert state(copy) == found
        clone.api.remember("The next write works")
        if self.case.words == ("sync",):
            clone.api.sync()
            assert state(clone) == self.synced
            assert remote.tip == clone.tip


MOVES = [
    ("rename", path)
    for path in (f"a/.git/{MAIN}", "a/.git/refs/beads/branches/topic", f"remote.git/{MAIN}")
]


@pytest.fixture(scope="module", params=CASES)
def trial(request, library, start, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BEADS_BACKEND", CASES[request.param].backend)
        yield Trial(request.param, library, start, tmp_path_factory.mktemp(request.param))


def each(trial, numbers, decide_at, check):
    """Run the command once for each number, and report every one that goes wrong."""
    failures = []
    for number in numbers:
        clone = trial.fresh()
        outcome = trial.run(clone, decide_at(number, clone))
        try:
            check(clone, outcome)
        except Exception as error:
            step = outcome.steps[number : number + 1]
            failures.append(f"{number} {step}: {error!r:.400}; it said {outcome.output!r:.400}")
    assert not failures, "\n".join(failures)


def test_a_kill(trial):
    """The command dies, and so does every git that it started."""
    killed = []

    def decide_at(number, _):
        def decide(now, step, process):
            if now == number:
                process.kill()
                killed.append(step)
            return DIE if now >= number else GO

        return decide

    each(trial, trial.numbers(2), decide_at, trial.check)
    assert killed


def test_a_full_disk(trial):
    """From one step on, nothing that needs room succeeds."""

    def needs_room(step):
        return step.call in ("create", "write", "mkdir", "link", "flush")

    def decide_at(number, _):
        return lambda now, step, _: NO_SPACE if now >= number and needs_room(step) else GO

    def check(clone, outcome):
        if trial.case.words == ("ready",):
            assert outcome.code == 0, "a read needs no room"
            assert all(id in outcome.output for id in trial.new[1])
        elif outcome.code:
            assert re.search("(?i)space|disk", outcome.output), "the error names its cause"
            if trial.case.words != ("sync",):
                assert state(clone) == trial.old, "a write that reports failure changed nothing"
        trial.check(clone, outcome)

    each(trial, trial.numbers(1, needs_room), decide_at, check)


def test_gc_prunes_all_that_no_ref_holds_yet(trial):
    """A whole `git gc --prune=now` runs between two steps."""
    if trial.case.before == "lose index":
        pytest.skip("it writes no objects")

    def decide_at(number, clone):
        def decide(now, *_):
            if now == number:
                clone.git("-c", "gc.packRefs=false", "gc", "-q", "--prune=now", code=None)
            return GO

        return decide

    def check(clone, outcome):
        assert outcome.code == 0
        trial.check(clone, outcome)

    def in_git(step):
        return step.path.startswith(("a/.git/objects", "a/.git/refs"))

    each(trial, trial.numbers(1, in_git), decide_at, check)
