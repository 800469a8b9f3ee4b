"""Snapshots of uncommitted work."""

import os

import pytest
from agent_support import Host, all_bytes
from support import Clone, eventually

from gitbeads import errors
from gitbeads.model import times
from gitbeads.sessions.snapshots import saving, store


def files_of(clone):
    return {
        str(path.relative_to(clone.path)): os.readlink(path)
        if path.is_symlink()
        else (path.read_bytes(), path.stat().st_mode & 0o100)
        for path in clone.path.rglob("*")
        if ".git" not in path.parts and (path.is_symlink() or path.is_file())
    }


def make_a_mess(clone):
    (clone.path / "kept").write_bytes(b"changed\r\n\0")
    (clone.path / "gone").unlink()
    (clone.path / "new").mkdir()
    (clone.path / 'new/é "odd"\n*').write_text("new")
    (clone.path / "run").write_text("#!/bin/sh")
    (clone.path / "run").chmod(0o755)
    (clone.path / "link").symlink_to("kept")
    clone.git("add", "run")


@pytest.fixture
def project(repo):
    repo.commit(kept="old", gone="old", **{".gitignore": "*.log", ".gitattributes": "* text=auto"})
    return repo


def test_a_snapshot_touches_nothing_and_survives_a_reset_and_gc(project):
    project.git("switch", "-qc", "work")
    project.commit(committed="only on the branch")
    make_a_mess(project)
    mess = files_of(project)
    (project.path / "ignored.log").write_text("no")
    (project.path / "huge").write_bytes(b"x" * (saving.FILE_BYTES + 1))

    def state():
        return [
            (project.path / ".git/index").read_bytes(),
            project.git("for-each-ref", "refs/heads", "refs/stash"),
            files_of(project),
        ]

    before = state()
    project.beads("checkpoint", "--next", "N")
    assert state() == before
    [snapshot] = project.json("wip", "list")
    assert (snapshot["reason"], snapshot["left_out"], len(snapshot["files"])) == (
        "checkpoint",
        1,
        5,
    )
    project.git("reset", "--hard", "main")
    project.git("clean", "-fdx")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "--prune=now")
    assert "git beads wip restore" in project.beads("prime").stdout
    assert "+#!/bin/sh" in project.beads("wip", "diff").stdout
    project.beads("wip", "restore")
    assert files_of(project) == mess
    assert project.git("diff", "--cached") == ""


def test_a_restore_can_be_repeated_and_taken_back(project):
    make_a_mess(project)
    mess = files_of(project)
    first = project.api.save_snapshot()
    assert project.api.save_snapshot() == first
    project.git("reset", "--hard")
    project.git("clean", "-fd")
    before = files_of(project)
    previous = project.api.restore_snapshot().previous
    again = project.api.restore_snapshot()
    assert (again.snapshot, again.files, again.previous) == (first, [], None)
    assert files_of(project) == mess
    project.beads("wip", "restore", previous["id"][:6])
    assert files_of(project) == before


def test_a_restore_stays_inside_the_project(project, tmp_path):
    (project.path / "sub").mkdir()
    (project.path / "sub/f").write_text("mine")
    project.api.save_snapshot()
    project.git("clean", "-fd")
    (tmp_path / "outside").mkdir()
    (project.path / "sub").symlink_to(tmp_path / "outside")
    with pytest.raises(errors.WouldLoseData, match="in the way"):
        project.api.restore_snapshot()
    assert os.listdir(tmp_path / "outside") == []


def test_with_no_commit_no_change_or_no_such_snapshot(repo):
    assert repo.beads("wip", "save").stdout == "Nothing is uncommitted.\n"
    assert repo.error("wip", "restore", code=3)["code"] == "not_found"
    (repo.path / "f").write_text("first")
    Host(repo, setup=False).stop()
    (repo.path / "f").unlink()
    repo.beads("wip", "restore", "--at", "now", code=1)
    repo.beads("wip", "restore")
    assert (repo.path / "f").read_text() == "first"


def test_old_snapshots_expire(project, travel):
    (project.path / "kept").write_text("an old draft")
    project.api.save_snapshot()
    travel(store.LIFETIME // times.MINUTE + 1)
    (project.path / "kept").write_text("a new draft")
    new = project.api.save_snapshot()
    assert project.api.snapshots() == [new]
    assert b"an old draft" not in all_bytes(project)


def test_the_latest_is_the_last_taken_whatever_the_clock_says(project, travel):
    for minutes, text in ((0, "first"), (-60, "second")):
        travel(minutes)
        (project.path / "draft").write_text(text)
        project.api.save_snapshot()
    assert "+second" in project.api.snapshot_diff()


def test_what_is_left_out_is_named_and_never_written(world, project):
    library = world.repo("library")
    library.commit(x="x")
    project.git("submodule", "add", library.path, "lib")
    project.commit(data="small")
    (project.path / "lib/x").write_text("edited")
    assert "lib (a submodule)" in project.beads("wip", "save").stdout
    (project.path / "data").write_bytes(b"x" * (saving.FILE_BYTES + 1))
    (project.path / "draft").write_text("draft")
    saved = project.beads("wip", "save").stdout
    (project.path / "draft").unlink()
    project.git("checkout", "data")
    project.api.save_snapshot()  # one with no files does not hide the last that has some
    for said in (saved, project.beads("wip").stdout, project.beads("wip", "restore").stdout):
        assert "lib (a submodule), data (too large)" in said
    assert project.git("status", "--porcelain").split() == ["M", "lib", "??", "draft"]


def test_each_worktree_keeps_and_restores_its_own(project, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MOST", 1)
    project.git("worktree", "add", "-q", tmp_path / "busy")
    busy = Clone(tmp_path / "busy")
    (project.path / "draft").write_text("precious")
    project.api.save_snapshot()
    with pytest.raises(errors.NotFound, match="this worktree has no snapshot"):
        busy.api.restore_snapshot()
    for turn in range(13):
        (busy.path / "draft").write_text(f"turn {turn}")
        last = busy.api.save_snapshot()
    assert len(busy.api.snapshots()) == 3
    (project.path / "draft").unlink()
    (project.path / ".git/beads-id").unlink()
    project.api.restore_snapshot()
    assert (project.path / "draft").read_text() == "precious"

    project.git("worktree", "remove", "--force", busy.path)
    project.git("worktree", "add", "-q", busy.path, "busy")
    busy.error("wip", "restore", code=3)
    busy.api.restore_snapshot(last["id"])
    assert (busy.path / "draft").read_text() == "turn 12"


def test_the_store_is_private_and_no_leftover_lock_blocks_it(project):
    (project.path / "draft").write_text("one")
    project.api.save_snapshot()
    folder = project.path / ".git/beads-wip.git"
    assert folder.stat().st_mode & 0o777 == 0o700
    folder.chmod(0o755)
    project.api.snapshots()
    assert folder.stat().st_mode & 0o777 == 0o700
    for name in ("index.lock", "packed-refs.lock", "HEAD.lock"):
        (folder / name).touch()
    project.api.save_snapshot()
    (project.path / "draft").unlink()
    assert project.api.restore_snapshot().files == ["draft"]


@pytest.mark.slow
def test_a_shared_snapshot_is_offered_in_a_fresh_clone_and_fetched_by_no_other(world, pair, remote):
    a, b = pair
    a.api.set_setting("wip.share", "true")
    a.git("switch", "-qc", "work")
    a.commit(unpushed="committed")
    (a.path / "draft").write_text("a shared draft")
    Host(a, setup=False).stop()
    eventually(lambda: "wip restore" in remote.beads("prime", "--actor", "a").stdout)
    b.git("fetch")
    assert "wip restore" not in b.beads("up").stdout
    assert b"a shared draft" not in all_bytes(b)
    fresh = world.clone(remote, "fresh", init=False)
    fresh.git("config", "user.name", "a")
    assert "`git beads wip restore`" in fresh.beads("up").stdout
    fresh.beads("wip", "restore")
    assert files_of(fresh) == files_of(a)

    (a.path / "draft").write_text("ghp_" + "a1B2" * 9)
    a.api.save_snapshot()
    assert "seems to hold a credential" in a.beads("sync").stderr
    assert b"ghp_" not in all_bytes(remote)
    a.api.set_setting("wip.share", "false")
    a.api.sync()
    assert remote.git("for-each-ref", "refs/beads-wip") == ""


def test_the_snapshot_is_taken_by_the_time_that_a_turn_has_ended(project):
    (project.path / "kept").write_text("the turn's work")
    Host(project, setup=False).send("Stop")
    project.git("reset", "-q", "--hard")
    assert project.api.restore_snapshot().files == ["kept"]


@pytest.mark.slow
def test_up_offers_no_snapshot_that_the_remote_lacks(world, pair, remote):
    a, _ = pair
    a.api.set_setting("wip.share", "true")
    (a.path / "draft").write_text("a shared draft")
    a.api.checkpoint(next="Go on")
    eventually(
        lambda: a.api.sync() and "wip restore" in remote.beads("prime", "--actor", "a").stdout
    )
    shared = remote.git("for-each-ref", "--format=%(refname)", "refs/beads-wip/")
    remote.git("update-ref", "-d", shared)
    fresh = world.clone(remote, "fresh", init=False)
    fresh.git("config", "user.name", "a")
    assert "wip restore" not in fresh.beads("up").stdout
