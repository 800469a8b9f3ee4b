"""`github sync` against a real Gitea on loopback, which gives three items to a page."""

import os
import signal
import subprocess
import sys
import time

import pytest
from support import eventually, sync

pytestmark = pytest.mark.slow


class Site:
    """One repository, as a person on the site changes it."""

    def __init__(self, gitea):
        self._gitea, self.name = gitea, os.urandom(4).hex()
        gitea.call("user/repos", name=self.name, private=True, auto_init=True)

    def __call__(self, method, path, **body):
        return self._gitea.call(f"repos/agent/{self.name}/{path}", method, **body)

    def listed(self, path):
        found, page = [], 1
        while more := self("GET", f"{path}?state=all&page={page}"):
            found, page = found + more, page + 1
        return found

    def block(self, number, blocker, method="POST"):
        self(method, f"issues/{number}/dependencies", owner="agent", repo=self.name, index=blocker)

    def connect(self, clone):
        clone.api.set_setting("github.url", self._gitea.api)
        clone.api.set_setting("github.repo", f"agent/{self.name}")


@pytest.fixture
def site(gitea, repo, monkeypatch):
    scopes = ["write:issue", "read:repository"]
    token = gitea.call("users/agent/tokens", name=os.urandom(4).hex(), scopes=scopes)["sha1"]
    monkeypatch.setenv("GITEA_TOKEN", token)
    monkeypatch.setenv("GH_TOKEN", "for-github-alone")
    (found := Site(gitea)).connect(repo)
    return found


def assert_at_rest(repo):
    tip, report = repo.tip, repo.api.github_sync()
    assert (report.changes, report.problems, repo.tip) == ([], [], tip)


def test_pages_of_issues_and_comments_come_without_pull_requests(repo, site):
    for number in range(1, 9):
        site("POST", "issues", title=f"Issue {number}")
        site("POST", f"issues/{number}/comments", body=f"On {number}")
    site("POST", "contents/new", content="eA==", new_branch="work")
    site("POST", "pulls", title="Code", head="work", base="main")
    site("POST", "issues/9/comments", body="On the pull request")
    for blocker in range(2, 7):
        site.block(1, blocker)
    assert repo.json("github", "sync")["created"] == 8
    assert [len(issue.comments) for issue in repo.api.issues()] == [1] * 8
    assert len(repo.api.get("gh-1").blocked_by) == 5
    assert_at_rest(repo)


def test_edits_on_both_sides(repo, site):
    site("POST", "labels", name="Bug", color="#ff0000")
    site("POST", "issues", title="There", body="Text")
    repo.api.create("Here", id="x-1", labels=["bug", "new one"], assignee="Agent")
    repo.api.comment("x-1", "First")
    repo.api.github_sync(publish=["x-1"])
    there = site("GET", "issues/2")
    assert sorted(label["name"] for label in there["labels"]) == ["Bug", "new one"]
    assert (there["assignee"]["login"], there["comments"]) == ("agent", 1)
    assert_at_rest(repo)

    time.sleep(1.1)  # it dates changes by the second
    repo.api.update("x-1", remove_labels=["bug"], assignee=None, description="Mine")
    repo.api.update("gh-1", title="Lost", blocked_by="x-1")
    time.sleep(1.1)
    site("PATCH", "issues/1", title="Later")
    site("PATCH", "issues/2", title="Renamed")
    [conflict] = repo.api.github_sync().conflicts
    assert (conflict.displaced, repo.api.get("x-1").title) == ("Lost", "Renamed")
    there = site("GET", "issues/2")
    assert (len(there["labels"]), there["assignee"], there["body"][:4]) == (1, None, "Mine")
    assert [issue["number"] for issue in site("GET", "issues/1/dependencies")] == [2]
    repo.api.close_all(["gh-1", "x-1"])
    assert repo.api.github_sync().problems == []
    assert [issue["state"] for issue in site.listed("issues")] == ["closed", "closed"]
    site.block(1, 2, "DELETE")
    site("PATCH", "issues/1", state="open")
    repo.api.github_sync()
    assert (repo.api.get("gh-1").status, repo.api.get("gh-1").dependencies) == ("open", [])
    assert_at_rest(repo)


def test_what_it_cannot_hold_is_named_and_kept_here(repo, site, monkeypatch):
    site("POST", "issues", title="Short")
    repo.api.github_sync()
    repo.api.update("gh-1", title="x" * 300, assignee="nobody-there", description="Goes")
    said = repo.beads("github", "sync", code=1).stderr
    assert "up to 255 characters" in said
    assert "'nobody-there' cannot be assigned" in said
    assert (len(repo.api.get("gh-1").title), site("GET", "issues/1")["body"]) == (300, "Goes")
    monkeypatch.delenv("GITEA_TOKEN")
    assert "GITEA_TOKEN" in repo.error("github", "sync")["hint"]


def test_a_second_clone_makes_no_copies(pair, site):
    a, b = pair
    for clone in pair:
        site.connect(clone)
    a.api.comment("x-1", "Once")
    a.api.github_sync(publish=["x-1"])
    b.api.github_sync()
    sync(a, b, a)
    for clone in pair:
        clone.api.github_sync()
        assert [(i.id, len(i.comments)) for i in clone.api.issues() if i.external_ref] == [
            ("x-1", 1)
        ]
    assert [issue["comments"] for issue in site.listed("issues")] == [1]


def test_kills_in_mid_sync_lose_nothing_and_post_nothing_twice(repo, site):
    names = [f"x-{number}" for number in range(10)]
    repo.add(*names)
    for name in names:
        repo.api.comment(name, f"About {name}")
    command = [sys.executable, "-m", "gitbeads", "github", "publish", *names]
    for path, count in (("issues", 2), ("issues", 6), ("issues/comments", 3)):
        with subprocess.Popen(command, cwd=repo.path, stdout=subprocess.DEVNULL) as running:
            eventually(lambda p=path, n=count: len(site.listed(p)) >= n)
            running.kill()
        assert running.returncode == -signal.SIGKILL
    repo.beads("github", "sync")
    assert [issue["comments"] for issue in site.listed("issues")] == [1] * 10
    assert [len(issue.comments) for issue in repo.api.issues()] == [1] * 10
    assert_at_rest(repo)
