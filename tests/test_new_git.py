"""Git 3.0's defaults: SHA-256, and refs in a reftable."""

import json
import os
import shutil
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from support import BEADS, MAIN, ROOT, Clone, at_once, eventually, run, script

pytestmark = pytest.mark.slow

HASHES = ("sha1", "sha256")


@pytest.fixture(autouse=True)
def defaults(request, new_git, monkeypatch, tmp_path):
    """They come from the environment, unless a test asks for "config" or the "old" ones."""
    way = getattr(request, "param", "environment")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    if way == "environment":
        monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
        monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    else:
        hash, refs = ("sha256", "reftable") if way == "config" else ("sha1", "files")
        settings = f"[init]\ndefaultObjectFormat = {hash}\ndefaultRefFormat = {refs}\n"
        (tmp_path / "config").write_text((Path.home() / ".gitconfig").read_text() + settings)
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))


def project(world, name, hash):
    """A bare repository with the one issue `NAME-1`."""
    bare = world.bare(f"{name}.git", f"--object-format={hash}")
    bare.api.init()
    bare.add(f"{name}-1")
    return bare


@pytest.mark.parametrize("defaults", ["environment", "config", "old"], indirect=True)
@pytest.mark.parametrize("hash", HASHES)
def test_another_project_is_read_whatever_its_hash(world, repo, hash):
    lib = project(world, "lib", hash)
    lib.git("bundle", "create", "../lib.bundle", MAIN)
    for source in (lib.path.as_uri(), lib.path.as_uri(), world.path / "lib.bundle"):
        assert Clone(world.path).ids("--from", source, "list") == ["lib-1"]
    repo.beads("config", "set", "project.lib", lib.path)
    repo.add("x-1")
    repo.beads("dep", "add", "x-1", "external:lib:lib-1")
    assert repo.ids("ready") == []
    lib.beads("close", "lib-1")
    assert repo.ids("ready") == ["x-1"]


def test_a_project_that_changes_its_hash_is_still_read(world):
    for hash in ("sha1", "sha256", "sha1"):
        lib = project(world, "lib", hash)
        assert Clone(world.path).ids("--from", lib.path.as_uri(), "list") == ["lib-1"]
        shutil.rmtree(lib.path)


def test_a_cache_that_the_last_release_broke_is_made_again(world, last_release):
    words = ("--from", project(world, "lib", "sha256").path.as_uri(), "list")
    old = run(world.path, sys.executable, "-Pm", "gitbeads", *words, env=last_release, code=None)
    assert old.returncode
    assert Clone(world.path).ids(*words) == ["lib-1"]


@pytest.mark.parametrize("defaults", ["environment", "config"], indirect=True)
def test_a_days_work_in_a_worktree(world, pair, remote):
    a, b = pair
    assert len(a.tip) == 64
    assert (a.path / ".git/reftable").is_dir()
    a.beads("up")
    a.git("worktree", "add", "-b", "side", "../tree")
    tree = Clone(world.path / "tree")
    tree.beads("branch", "isolate")
    tree.beads("create", "Only here", "--id", "x-2")
    tree.beads("claim", "x-1")
    tree.commit("Mend it\n\nCloses: x-1", mended="text")
    assert a.ids("list") == ["x-1"]
    a.git("merge", "side")
    a.git("push")
    eventually(lambda: "closed" in remote.read_blob(a.path_of("x-1")))
    b.beads("sync")
    assert b.ids("list") == ["x-2"]
    assert a.json("doctor")["ok"]
    read = run(b.path, sys.executable, ROOT / "contrib/read_issues.py").stdout.splitlines()
    assert sorted(json.loads(line)["id"] for line in read) == ["x-1", "x-2"]


def test_a_push_starts_python_only_with_something_to_send(world, pair, remote):
    a, _ = pair
    a.beads("hooks", "install")
    script(world.path / "bin/git-beads", f'touch {world.path}/called; exec {BEADS} "$@"')
    env = {"PATH": f"{world.path / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    a.commit()
    a.git("push", env=env)
    assert not (world.path / "called").exists()
    a.add("x-2")
    a.git("push", env=env)
    eventually(lambda: remote.tip == a.tip)


def test_a_cherry_pick_gets_no_trailer(repo):
    repo.beads("config", "set", "commits.trailer", "true")
    repo.add("x-1")
    repo.beads("claim", "x-1")
    repo.commit(file="base")
    repo.git("checkout", "-qb", "side")
    picked = repo.commit(file="side")
    repo.git("checkout", "-q", "main")
    repo.commit(file="main")
    repo.beads("hooks", "install")
    repo.git("cherry-pick", picked, code=1)
    repo.git("commit", "-am", "Picked")
    assert "Bead:" not in repo.git("log", "-1")
    repo.commit()
    assert "Bead: x-1" in repo.git("log", "-1")


def test_stealth_and_back(pair, remote):
    a, _ = pair
    a.beads("init", "--stealth")
    a.beads("create", "Private", "--id", "x-2")
    assert "beads" not in a.git("for-each-ref")
    a.beads("init", "--no-stealth")
    a.beads("sync")
    assert sorted(remote.ids("list")) == ["x-1", "x-2"]


def test_a_write_waits_while_git_has_the_one_lock_of_a_reftable(world, repo):
    (lock := repo.path / ".git/reftable/tables.list.lock").touch()
    (trace := world.path / "trace").touch()

    def release():
        eventually(lambda: "update-ref" in trace.read_text())
        time.sleep(1)
        lock.unlink()

    at_once([release, partial(repo.beads, "create", "One", env={"GIT_TRACE": str(trace)})])
    assert len(repo.ids("list")) == 1


@pytest.mark.parametrize("defaults", ["environment", "old"], indirect=True)
@pytest.mark.parametrize("hash", HASHES)
def test_the_scripts_for_a_server(world, hash):
    one = project(world, "lib", hash)
    other = world.bare("other.git", f"--object-format={hash}")
    (other.path / "hooks/pre-receive").symlink_to(ROOT / "contrib/server/pre-receive")
    job = (ROOT / "contrib/server/mirror-job", world.path / "hub.git")
    run(world.path, *job, other.path, one.path)
    assert other.tip == one.tip
    one.git("push", other.path, f":{MAIN}", code=1)


def test_the_demo(world):
    Clone(world.path).beads("demo")
