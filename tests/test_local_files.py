"""The table of our files in a git directory, and what goes by it."""

import os
import stat
import subprocess
import sys

import pytest
from agent_support import Host
from support import eventually, run

from gitbeads.git import state
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import Repo

GITS_OWN = {"FETCH_HEAD", "ORIG_HEAD", "COMMIT_EDITMSG", "packed-refs", "worktrees", "logs"}


def use(clone):
    api, host = clone.api, Host(clone)
    api.set_setting("export.path", "issues.jsonl")
    api.claim("x-1")
    host.prompt("A private thought")
    host.edit("draft.txt")
    host.stop()
    api.comment("x-1", "made-up-word")
    api.purge("made-up-word")
    api.sync()


def test_the_table_has_every_file_that_we_make(pair, world):
    """After each test, `world` looks in our own folders. This looks beside them too."""
    a, _ = pair
    a.git("worktree", "add", "-q", "../linked")
    tops = state.git_dirs(repo := Repo.find(a.path))
    before = {f"{top}/{name}" for top in tops for name in os.listdir(top) if "beads" not in name}
    use(a)
    run(world.path / "linked", "git", "beads", "create", "From a worktree")
    a.api.init(stealth=True)
    known = {path for entry in state.TABLE for path in entry.existing(repo)}
    new = {f"{top}/{n}" for top in tops for n in os.listdir(top) if n not in (*GITS_OWN, "beads")}
    assert new - before - known == set()
    (a.path / ".git/beads/unlisted").touch()
    assert [os.path.basename(path) for path in state.strays(repo)] == ["unlisted"]
    (a.path / ".git/beads/unlisted").unlink()


def test_a_file_of_ours_that_comes_and_goes_is_no_stray(repo):
    """As SQLite's files do, while a process in the background opens and closes the index."""
    path = repo.path / ".git/beads/index.sqlite-journal"
    code = f"import os\nwhile True: open({str(path)!r}, 'w').close(); os.unlink({str(path)!r})"
    with subprocess.Popen([sys.executable, "-c", code]) as other:
        try:
            eventually(path.exists)
            found = [state.strays(Repo.find(repo.path)) for _ in range(500)]
        finally:
            other.kill()
    assert not any(found)


def test_uninstall_keeps_the_snapshots_until_told(pair):
    a, _ = pair
    use(a)
    (a.path / "draft.txt").unlink()
    assert "beads-wip.git" in a.beads("uninstall", "--data", "--force").stdout
    assert [path.name for path in a.path.glob(".git/beads*")] == ["beads-wip.git"]
    a.api.init()
    a.api.restore_snapshot()
    assert (a.path / "draft.txt").read_text() == "edited"
    a.beads("uninstall", "--snapshots")
    assert list(a.path.glob(".git/beads*")) == []


@pytest.mark.parametrize("shared", ["false", "group", "all"])
def test_what_is_recorded_is_its_users_alone(world, shared):
    repo = world.repo("app", f"--shared={shared}")
    repo.api.init()
    repo.add("x-1")
    host = Host(repo)
    host.prompt("A private thought")
    host.edit("draft.txt", "A private thought")
    host.stop()
    repo.api.purge("made-up-word")

    def readable(path):
        """Whether a member of the group gets to the file, and can read it."""
        above = [p for p in path.parents if p.is_relative_to(repo.path / ".git")]
        return path.stat().st_mode & stat.S_IRGRP and all(p.stat().st_mode & 0o10 for p in above)

    def exposed():
        private = ("beads/recordings", "beads/told", "beads/purged", "beads-wip.git")
        files = [p for name in private for p in (repo.path / ".git" / name).rglob("*")]
        return [path for path in files if path.is_file() and readable(path)]

    assert exposed() == []
    for path in (repo.path / ".git/beads").rglob("*"):
        path.chmod(path.stat().st_mode | (0o55 if path.is_dir() else 0o44))
    assert exposed()
    assert "other users could read" in repo.beads("doctor", "--fix", code=None).stdout
    assert exposed() == []


def test_uninstall_deletes_no_checkpoint_that_is_only_here(pair):
    a, _ = pair
    a.api.checkpoint(next="Go on")
    assert a.error("uninstall", "--data")["code"] == "would_lose_data"
    a.api.sync()
    a.beads("uninstall", "--data")


@pytest.mark.parametrize(("shared", "mode"), [("group", 0o70), ("0600", 0)])
def test_our_folder_follows_a_later_setting_of_who_shares(world, shared, mode):
    repo = world.repo()
    repo.git("config", "core.sharedRepository", shared)
    repo.api.init()
    assert (repo.path / ".git/beads").stat().st_mode & (mode or 0o77) == mode


def test_locks_in_the_wrong_order_are_noticed(repo):
    found = Repo.find(repo.path)
    with write_lock(found, "sessions.lock"), pytest.warns(RuntimeWarning), write_lock(found):
        pass
