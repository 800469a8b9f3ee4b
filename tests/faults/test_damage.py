"""Things that go wrong in a clone: its disk, its objects, its locks."""

import json
import os
import shutil
import sys
import threading

import pytest
from support import BEADS, MAIN, bound_by_permissions, run, set_writable, sync

pytestmark = pytest.mark.slow


def fsck(*clones):
    for clone in clones:
        clone.git("fsck", "--strict", "--no-dangling")


def damage(clone, revision, how):
    oid = clone.git("rev-parse", revision)
    path = clone.path / ".git/objects" / oid[:2] / oid[2:]
    data = path.read_bytes()
    path.unlink()
    if how != "deleted":
        path.write_bytes(b"" if how == "emptied" else data[:-9])
    return path


@pytest.mark.parametrize(
    ("what", "how"),
    [
        (MAIN, "deleted"),
        (f"{MAIN}:issues", "truncated"),
        (f"{MAIN}:meta", "emptied"),
        (f"{MAIN}:PATH", "truncated"),
        (f"{MAIN}~1", "deleted"),
    ],
)
def test_a_lost_object_is_fetched_again(pair, what, how):
    a, _ = pair
    damage(a, what.replace("PATH", a.path_of("x-1")), how)
    a.drop_index()
    if "~" not in what:
        error = a.error("close", "x-1")
        assert error["code"] == "missing_object"
        assert "doctor --fix" in error["hint"]
    assert "objects" in [finding["check"] for finding in a.json("doctor", "--fix")["findings"]]
    fsck(a)
    assert a.api.close("x-1").status == "closed"


def test_sync_alone_repairs_what_a_fetch_brought_and_git_lost(pair):
    a, b = pair
    b.add("x-2")
    b.api.sync()
    a.add("x-unpushed")
    a.git("fetch", "-q")
    damage(a, "refs/beads-remotes/origin/main", "deleted")
    sync(a, b)
    fsck(a)
    assert sorted(b.ids("list")) == ["x-1", "x-2", "x-unpushed"]


def test_a_repair_leaves_the_users_own_damaged_object_where_it_was(pair):
    a, _ = pair
    own = damage(a, a.git("hash-object", "-w", "--stdin", stdin="code"), "emptied")
    damage(a, f"{MAIN}:meta", "emptied")
    assert a.json("doctor", "--fix")["ok"]
    assert own.read_bytes() == b""


def test_what_nobody_else_has_is_saved_from_the_index_as_the_error_advises(pair):
    a, b = pair
    a.add("x-unpushed")
    damage(a, f"{MAIN}:{a.path_of('x-unpushed')}", "deleted")
    error = a.error("sync")
    assert error["code"] == "missing_object"
    for command in error["hint"].split("`")[3::2]:
        run(a.path, *command.split())
    sync(a, b)
    assert sorted(b.ids("list")) == ["x-1", "x-unpushed"]


@pytest.mark.parametrize("folder", ["objects", "refs", "beads"])
def test_one_read_only_folder_refuses_a_write_and_loses_nothing(repo, folder):
    repo.add("x-1")
    sandbox, tip = [*bound_by_permissions(), BEADS, "--json"], repo.tip
    set_writable(repo.path / f".git/{folder}", False)
    try:
        error = json.loads(run(repo.path, *sandbox, "close", "x-1", code=1).stdout)["error"]
        assert "permission" in error["hint"] or "write access" in error["hint"]
        assert len(json.loads(run(repo.path, *sandbox, "ready").stdout)) == 1
    finally:
        set_writable(repo.path / ".git", True)
    assert repo.tip == tip
    assert repo.api.close("x-1").status == "closed"


_FILL = """
set -e
mount -t tmpfs -o size=2m tmpfs small && cp -a app small && cd small/app
cat /dev/zero > ../filler 2> /dev/null || true
beads --json ready
beads --json create Refused --id x-2 || true
rm ../filler
beads --json create Kept --id x-3
git fsck --strict --no-dangling
beads --json list
"""


def test_a_file_system_that_is_really_full(world, repo):
    private = ("unshare", "--user", "--map-root-user", "--mount")
    (world.path / "small").mkdir()
    probe = (*private, "mount", "-t", "tmpfs", "tmpfs", "small")
    if not shutil.which("unshare") or run(world.path, *probe, code=None).returncode:
        pytest.skip("this system lets no user mount a small file system")
    repo.add("x-1")
    output = run(world.path, *private, "sh", "-c", _FILL).stdout
    ready, refused, _, listed = map(json.loads, output.splitlines())
    assert [issue["id"] for issue in ready] == ["x-1"]
    assert "space" in refused["error"]["hint"]
    assert sorted(issue["id"] for issue in listed) == ["x-1", "x-3"]


@pytest.mark.parametrize("part", ["empty", "header", "log"])
def test_an_index_cut_short_after_a_crash_is_rebuilt(repo, part):
    repo.add("x-1")
    crash = (
        "import gitbeads, os, sqlite3\n"
        "held = sqlite3.connect('.git/beads/index.sqlite'); held.execute('SELECT * FROM state')\n"
        "gitbeads.Tracker().create('In the log', id='x-2'); os._exit(0)"
    )
    run(repo.path, sys.executable, "-c", crash)
    index = repo.path / ".git/beads/index.sqlite"
    log = index.with_name("index.sqlite-wal")
    assert log.stat().st_size
    path, size = {"empty": (index, 0), "header": (index, 50)}.get(part, (log, 10_000))
    os.truncate(path, size)
    assert repo.beads("close", "x-2").stderr == ""
    assert repo.ids("ready") == ["x-1"]


def test_a_stale_lock_on_any_ref_of_ours_stops_nothing(pair):
    a, b = pair
    a.api.isolate("topic")
    sync(a, b)
    b.add("x-2")
    b.beads("create", "On the branch", env={"BEADS_BRANCH": "topic"})
    b.api.sync()
    for ref in a.git("for-each-ref", "--format=%(refname)", "refs/beads*/**").split():
        (lock := a.path / ".git" / f"{ref}.lock").touch()
        os.utime(lock, (0, 0))
    a.add("x-3")
    sync(a, b)
    assert a.api.merge_branch("topic").changes == 1
    assert len(a.ids("list")) == 4


@pytest.mark.parametrize("backend", ["plumbing", "pygit2"])
def test_writes_beside_a_gc_that_never_stops_are_all_kept(repo, backend, monkeypatch):
    monkeypatch.setenv("BEADS_BACKEND", backend)
    stop, codes, kept = threading.Event(), [], []

    def collect():
        while not stop.is_set():
            codes.append(run(repo.path, "git", "gc", "-q", "--prune=now", code=None).returncode)

    collector = threading.Thread(target=collect)
    collector.start()
    try:
        while len(kept) < 12 or len(codes) < 3:
            kept.append(repo.api.create("Kept").id)
    finally:
        stop.set()
        collector.join()
    repo.git("gc", "-q", "--prune=now")
    fsck(repo)
    repo.drop_index()
    assert sorted(issue.id for issue in repo.api.issues()) == sorted(kept)
