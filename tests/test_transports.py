"""The same cases over HTTP behind a password, over SSH, and against a real forge."""

import pytest
from servers import SshRemote
from support import MAIN, Clone, at_once, eventually, sync

pytestmark = pytest.mark.slow


@pytest.fixture(params=["http", "ssh", "forge"])
def url(request, world, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(world.path / "cache"))
    if request.param == "forge":
        yield request.getfixturevalue("gitea").new_repository()
    elif request.param == "http":
        yield request.getfixturevalue("http_remote").url
    else:
        server = SshRemote(request.getfixturevalue("remote").path, world.path)
        monkeypatch.setenv("GIT_SSH_COMMAND", server.command)
        yield server.url
        server.close()


@pytest.fixture
def clones(world, url):
    a = world.clone(url, "a")
    a.add("x-1")
    a.api.sync()
    return a, world.clone(url, "b", "--depth=1")


def test_edits_sessions_and_branches_get_across(world, url, clones):
    a, b = clones
    a.api.update("x-1", priority=0)
    a.api.isolate("feature/x")
    a.beads("create", "On the branch", "--branch", "feature/x")
    a.api.checkpoint(next="Onward")
    b.api.comment("x-1", "Hello")
    sync(a, b)
    assert b.json("prime", "--actor", "a")["next"] == "Onward"
    branch, main = Clone(world.path).json(
        "--from", url, "--branch", "feature/x", "list", "--sort", "newest"
    )
    assert (branch["title"], main["priority"], main["comment_count"]) == ("On the branch", 0, 1)


def test_one_claim_wins(clones):
    results = at_once([lambda c=clone: c.beads("claim", "x-1", code=None) for clone in clones])
    assert sorted(done.returncode for done in results) == [0, 4]


def test_a_mirror_and_a_purge(world, url, clones):
    a, b = clones
    backup = world.bare("backup.git")
    a.api.comment("x-1", "a-secret")
    assert [report.error for report in a.api.mirror("origin", str(backup.path))] == [None, None]
    b.api.sync()
    a.api.purge("a-secret")
    a.api.mirror("origin", str(backup.path))
    b.add("x-2")
    sync(b, a)
    assert "a-secret" not in b.git("log", "-p", MAIN) + backup.git("log", MAIN)
    assert len(a.ids("list")) == 2


@pytest.mark.parametrize("style", ["merge", "rebase", "squash"])
def test_a_pull_request_merged_on_the_forge_brings_its_issues(world, gitea, style):
    url = gitea.new_repository()
    a = world.clone(url, "a")
    a.api.isolate_new_branches()
    a.git("checkout", "-qb", "work")
    a.add("x-new")
    for name in ("one", "two"):
        a.commit(name, **{name: name})
    a.git("push", "origin", "work")
    a.api.sync()
    pulls = f"repos/agent/{url.rpartition('/')[2].removesuffix('.git')}/pulls"
    eventually(lambda: gitea.succeeds(pulls, title="Work", head="work", base="main"))
    eventually(lambda: gitea.succeeds(f"{pulls}/1/merge", Do=style, delete_branch_after_merge=True))
    assert world.clone(url, "stranger").ids("list") == ["x-new"]
