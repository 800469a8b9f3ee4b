"""Durability, concurrency, the index, and every kind of repository."""

import json
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support import (
    BEADS,
    MAIN,
    Clone,
    bound_by_permissions,
    eventually,
    record,
    run,
    script,
    set_writable,
    sync,
)

from gitbeads.errors import DamagedData, LimitExceeded, MissingObject
from gitbeads.git.objects import Objects
from gitbeads.git.repo import Repo
from gitbeads.model import limits


@pytest.fixture(params=["pygit2", "plumbing"])
def backend(request, monkeypatch):
    monkeypatch.setenv("BEADS_BACKEND", request.param)


@pytest.mark.slow
def test_a_ref_moves_only_from_the_value_that_was_expected(repo, backend):
    with Objects(Repo.find(str(repo.path))) as objects:
        one, two = (objects.add_commit(objects.add_tree({}), [], "a", text) for text in "12")
        ref = "refs/beads/other"
        assert objects.publish(ref, one, None)
        assert not objects.publish(ref, two, None)
        assert not objects.publish(ref, two, two)
        repo.git("pack-refs", "--all")
        assert objects.publish(ref, two, one)
        assert repo.git("rev-parse", ref) == two
        with pytest.raises(MissingObject):
            objects.read("1" * 40)
        huge = repo.git("hash-object", "-w", "--stdin", stdin=bytes(limits.OBJECT_BYTES + 1))
        with pytest.raises(LimitExceeded):
            objects.read(huge)
        assert objects.commit(one).message == "1\n"


@pytest.mark.slow
def test_sixteen_writers_lose_nothing(repo, backend):
    repo.add("x-1")

    def work(n):
        repo.beads("update", "x-1", "--append-notes", f"note {n}", "--add-label", f"l{n}")
        repo.beads("create", f"Issue {n}")
        assert f"l{n}" in repo.show("x-1")["labels"]

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))
    repo.git("gc", "--prune=now")
    assert run(repo.path, "git", "fsck", "--strict", "--no-dangling").stdout == ""
    repo.drop_index()
    issue = repo.show("x-1")
    assert sorted(issue["notes"].split("\n")) == sorted(f"note {n}" for n in range(16))
    assert len(issue["labels"]) == 16
    assert len(repo.ids("list")) == 17


@pytest.mark.slow
def test_a_killed_writer_leaves_nothing_in_the_way(repo, backend):
    code = (
        "import gitbeads, sys; t = gitbeads.Tracker()\n"
        "with t.transaction(): t.create('Half done'); print(flush=True); sys.stdin.read()"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=repo.path, stdin=pipe, stdout=pipe
    ) as child:
        assert child.stdout.readline() == b"\n"
        assert repo.ids("list") == []
        child.kill()
    (repo.path / ".git" / f"{MAIN}.lock").touch()
    repo.beads("create", "Next", "--id", "x-1", timeout=30)
    assert repo.ids("list") == ["x-1"]


@pytest.mark.slow
def test_a_lock_left_by_a_killed_fetch_does_not_stop_sync(pair):
    a, b = pair
    b.add("x-2")
    b.api.sync()
    (a.path / ".git/refs/beads-remotes/origin/main.lock").touch()
    assert a.json("sync")["created"] == 1


def test_a_push_into_this_repository_during_a_write_is_not_overwritten(pair, remote):
    a, _ = pair
    a.add("x-pushed")
    api = remote.api

    def work():
        a.git("push", "origin", MAIN, code=None)
        api.create("Local", id="x-local")

    api.atomically(work)
    assert sorted(remote.ids("list")) == ["x-1", "x-local", "x-pushed"]


@pytest.mark.parametrize("index", ["current", "stale", "absent"])
@pytest.mark.slow
def test_a_read_only_git_directory_reads_and_refuses_writes(pair, index):
    a, b = pair
    b.add("x-2")
    b.api.sync()
    a.git("fetch")
    if index == "current":
        a.ids("list")
    elif index == "absent":
        run(a.path, "rm", "-r", ".git/beads")
    sandbox = [*bound_by_permissions(), BEADS, "--json"]
    set_writable(a.path / ".git", False)
    try:
        assert len(json.loads(run(a.path, *sandbox, "ready").stdout)) == 2
        for words in (["create", "T"], ["sync"]):
            error = json.loads(run(a.path, *sandbox, *words, code=1).stdout)["error"]
            assert error["code"] == "read_only"
            assert "writable" in error["hint"]
    finally:
        set_writable(a.path / ".git", True)


@pytest.mark.parametrize("damage", ["junk", "truncated", "holed", "older", "table"])
@pytest.mark.parametrize("words", ["search title", "close x-0", "sync", "branch isolate b"])
@pytest.mark.slow
def test_a_damaged_index_is_rebuilt_without_a_word(world, remote, damage, words):
    repo = world.clone(remote, "a")
    repo.load(*(record(f"x-{n}") for n in range(200)))
    path = repo.path / ".git/beads/index.sqlite"
    data = path.read_bytes()
    if damage in ("older", "table"):
        with closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA user_version = 0" if damage == "older" else "DROP TABLE docs")
    else:
        broken = {"junk": b"junk" * 99, "truncated": data[: len(data) // 2]}
        path.write_bytes(broken.get(damage, data[:16384] + bytes(len(data) - 16384)))
    assert repo.beads(*words.split()).stderr == ""
    assert len(repo.ids("list", "--all")) == 200


def test_a_mapped_index_that_was_cut_short_is_rebuilt(repo):
    repo.load(*(record(f"x-{n}") for n in range(200)))
    for command in ("stats", "prime"):
        path = repo.path / ".git/beads/index.sqlite"
        os.truncate(path, path.stat().st_size // 2 + 100)
        assert repo.beads(command).stderr == ""
    assert repo.json("stats")["summary"]["total_issues"] == 200


def test_a_large_rebuild_gets_past_records_that_it_cannot_read(repo, monkeypatch):
    repo.load(*(record(f"x-{n}") for n in range(520)))
    repo.write_blobs({repo.path_of("x-1"): b"junk", repo.path_of("x-2"): bytes(50_000)})
    repo.drop_index()
    (repo.path / ".git/beads/index-new.sqlite").write_text("left by a rebuild that was killed")
    monkeypatch.setattr(limits, "OBJECT_BYTES", 40_000)
    api = repo.api
    assert len(api.issues()) == 518
    assert sum("set aside" in notice for notice in api.notices) == 2
    assert [path.name for path in repo.path.glob(".git/beads/index*")] == ["index.sqlite"]


def test_a_block_that_meets_a_damaged_index_fails_once(repo):
    repo.add("x-1")
    with closing(sqlite3.connect(repo.path / ".git/beads/index.sqlite")) as db:
        db.execute("DROP TABLE docs")
    api = repo.api
    with pytest.raises(DamagedData, match="index"), api.transaction():
        api.close("x-1")
    with api.transaction():
        api.close("x-1")
    assert repo.ids("list") == []


def test_the_index_follows_a_ref_that_was_moved_back_and_collected(repo):
    repo.add("x-1")
    earlier = repo.tip
    for collect in (False, True):
        repo.add("x-2")
        repo.api.add_dependency("x-1", "x-2")
        repo.git("update-ref", MAIN, earlier)
        if collect:
            repo.git("gc", "--prune=now")
        assert repo.ids("ready") == repo.ids("search", "title") == ["x-1"]


def test_worktrees_share_one_store(world, repo):
    repo.commit()
    repo.git("worktree", "add", "../second")
    second = Clone(world.path / "second")
    second.add("x-1")
    assert repo.ids("ready") == ["x-1"]
    repo.beads("close", "x-1")
    assert second.ids("ready") == []


@pytest.mark.parametrize(
    "kind", ["subfolder", "submodule", "bare", "git-dir", "inside", "-C", "odd name"]
)
@pytest.mark.slow
def test_every_way_of_being_in_a_repository(world, remote, kind):
    repo = world.repo("a?b#c %41 é" if kind == "odd name" else "app")
    cwd, before, holder = repo.path, ["git", "beads"], repo
    if kind == "subfolder":
        (cwd := repo.path / "a/b").mkdir(parents=True)
    elif kind == "submodule":
        repo.git("submodule", "add", remote.path, "sub")
        holder = Clone(cwd := repo.path / "sub")
    elif kind == "bare":
        cwd, holder = remote.path, remote
    elif kind == "inside":
        cwd = repo.path / ".git/objects"
    elif kind == "git-dir":
        cwd, before = world.path, ["git", "--git-dir=app/.git", "beads"]
    elif kind == "-C":
        cwd, before = remote.path, ["git", "beads", "-C", repo.path]
    for words in (["init"], ["create", "Here", "--id", "x-1"]):
        run(cwd, *before, *words)
    assert run(cwd, *before, "ready").stdout == "x-1 [P2] Here\n"
    assert holder.git("log", "-1", "--format=%s", MAIN) == "Create x-1: Here"


def test_no_identity_or_an_odd_one_makes_valid_commits(world, backend):
    repo = world.repo()
    env = {"GIT_CONFIG_GLOBAL": os.devnull, "USER": ""}
    repo.beads("init", env=env)
    assert repo.json("create", "T", env=env)["created_by"] == "unknown"
    repo.beads("create", "Line\nparent 1", "--actor", "<a>\nb")
    repo.git("fsck", "--strict")


def test_outside_a_repository(world):
    assert "git init" in Clone(world.path).error("ready")["hint"]


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
@pytest.mark.slow
def test_repositories_that_pygit2_cannot_open(world, option, request):
    if "reftable" in option:
        request.getfixturevalue("new_git")
    remote = world.bare("remote.git", option)
    clones = [world.repo(name, option) for name in "ab"]
    for n, clone in enumerate(clones):
        clone.git("remote", "add", "origin", remote.path)
        clone.beads("init")
        clone.load(*(record(f"x-{n}-{i}") for i in range(120)))
        clone.beads("close", f"x-{n}-0")
    sync(*clones)
    clones[0].git("gc", "--prune=now")
    clones[0].git("fsck", "--strict")
    clones[0].drop_index()
    assert len(clones[0].ids("ready")) == 238


def test_a_write_that_changes_nothing_makes_no_commit(repo):
    repo.add("x-1", priority=1, labels=["a"])
    tip = repo.tip
    repo.beads("update", "x-1", "-p", "1", "--add-label", "a", "--remove-label", "b", "-d", "")
    repo.beads("init")
    assert repo.tip == tip


def test_the_reference_transaction_hook_cannot_call_back_into_a_write(repo, backend):
    script(repo.path / ".git/hooks/reference-transaction", "git beads create Again")
    repo.beads("create", "Once", timeout=30)
    assert len(repo.ids("list")) == 1


@pytest.mark.slow
def test_git_is_asked_to_pack_now_and_then(repo):
    for key, value in (("maintenance.auto", "true"), ("gc.auto", "1")):
        repo.git("config", key, value)
    api = repo.api
    eventually(lambda: api.create("T") and list(repo.path.glob(".git/objects/pack/*.pack")), 120)
    eventually(lambda: not (repo.path / ".git/gc.pid").exists())
    assert repo.git("rev-list", "--count", MAIN) == str(len(api.issues()) + 1)


def imported_by(repo, *words):
    log = repo.beads(*words, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    return {line.split("|")[-1].strip() for line in log[log.index("| site") :].splitlines()}


@pytest.mark.parametrize("words", [["ready", "--json"], ["show", "x-1"], ["search", "title"]])
def test_a_read_imports_nothing_heavy(repo, words):
    repo.add("x-1")
    loaded = imported_by(repo, *words)
    assert "_sqlite3" in loaded
    assert not loaded & {"pygit2", "click", "cbor2", "subprocess", "typing", "dataclasses"}
    assert not loaded & {"re", "json", "contextlib", "gitbeads.engine.writer"}
    assert [name for name in loaded if ".commands." in name] == [
        f"gitbeads.cli.commands.{words[0]}"
    ]


@pytest.mark.parametrize("words", ["create T", "update x-1 -p 1", "close x-1"])
def test_a_small_write_imports_only_what_it_needs(repo, words):
    repo.add("x-1")
    loaded = imported_by(repo, *words.split())
    assert "cbor2" in loaded
    assert not loaded & {"pygit2", "click", "dataclasses", "json", "gitbeads.engine.refresh"}
