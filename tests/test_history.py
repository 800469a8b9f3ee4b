"""Looking back, taking back, and purging."""

import subprocess
import time

import pytest
from support import MAIN, ROOT, sync

SECRET = "hunter2-token"

pytestmark = pytest.mark.slow


def brief(changes):
    return [(c["id"], c["field"], c["old"], c["new"]) for c in changes]


def test_log_says_who_changed_what_from_what(pair):
    a, b = pair
    a.add("x-2")
    a.beads("update", "x-1", "-p", "0")
    b.beads("update", "x-1", "--title", "New", "--add-label", "l")
    sync(a, b)
    entries = {entry["actor"]: entry for entry in a.json("log", "x-1", "-n", "2")}
    assert brief(entries["a"]["changes"]) == [("x-1", "priority", 2, 0)]
    assert brief(entries["b"]["changes"]) == [
        ("x-1", "title", "Title of x-1", "New"),
        ("x-1", "label/l", None, True),
    ]
    assert len(a.json("log", "x-1")) == 3
    text = a.beads("log").stdout
    assert all(
        line in text
        for line in ("x-1 priority: 2 -> 0", 'x-2 created "Title of x-2"', "x-1 +label l")
    )
    assert "-priority: 2\n+priority: 0" in a.git("log", "-p", MAIN)


def test_at_and_diff_take_a_data_commit_a_code_commit_or_a_date(repo):
    repo.add("x-1")
    data, code = repo.tip, repo.commit()
    date = repo.git("log", "-1", "--format=%cI")
    time.sleep(1.05)  # commits are dated to the second
    repo.beads("update", "x-1", "--title", "Later")
    for when in (data, code, date):
        assert repo.json("list", "--at", when)[0]["title"] == "Title of x-1"
        assert brief(repo.json("diff", when)) == [("x-1", "title", "Title of x-1", "Later")]
    assert brief(repo.json("diff", MAIN, data)) == [("x-1", "title", "Later", "Title of x-1")]
    assert repo.json("ready", "--at", "2001-01-01") == []
    repo.beads("list", "--at", "never", code=2)


def test_undo_walks_back_through_this_sessions_changes_and_syncs(pair):
    a, b = pair
    a.beads("create", "Oops", "--id", "x-2")
    a.beads("update", "x-1", "--title", "Mine", "--notes", "N", "-p", "0")
    a.beads("close", "x-1")
    a.beads("update", "x-1", "-p", "4", "--session", "another")
    sync(a, b)
    assert a.json("undo")["summary"].startswith("Close")
    assert "priority of x-1 has changed since" in a.beads("undo").stderr
    a.beads("undo")
    sync(a, b)
    [issue] = b.json("list")
    assert (issue["title"], issue["priority"], "notes" in issue) == ("Title of x-1", 4, False)
    b.beads("undo", code=3)
    b.beads("undo", "HEAD", code=3)
    b.beads("undo", b.json("log")[0]["commit"])
    assert len(b.json("list")) == 2


def test_conflicts_are_listed_on_every_clone_until_they_are_settled(pair):
    a, b = pair
    for clone in pair:
        clone.api.update("x-1", title=f"By {clone.actor}", notes=clone.actor, add_labels="same")
    sync(a, b)
    assert [(c["field"], c["displaced"]) for c in a.json("conflicts")] == [
        ("notes", "a"),
        ("title", "By a"),
    ]
    a.beads("conflicts", "restore", "x-1", code=2)
    a.beads("conflicts", "restore", "x-1", "title")
    a.beads("conflicts", "keep", "1")
    sync(a, b)
    assert (b.json("conflicts"), b.show("x-1")["title"], b.show("x-1")["notes"]) == (
        [],
        "By a",
        "b",
    )


def holds_secret(clone):
    clone.git("gc", "-q", "--prune=now")
    objects = subprocess.check_output(
        ["git", "cat-file", "--batch-all-objects", "--batch"], cwd=clone.path
    )
    paths = (*clone.path.glob(".git/beads/**/*"), *clone.path.glob("memory/*"))
    files = [path.read_bytes() for path in paths if path.is_file()]
    return any(b"hunter2" in data for data in (objects, *files))


def test_a_purged_secret_is_gone_and_a_stale_clone_does_not_bring_it_back(pair, remote):
    a, b = pair
    a.api.create(f"Log in with {SECRET}", id="x-2", labels=SECRET, description=f"{SECRET} and more")
    a.api.comment("x-1", SECRET)
    a.api.set_setting("memory.path", "memory")
    a.api.journal(SECRET)
    a.api.remember(f"Use {SECRET}")
    a.api.checkpoint(next=f"Use {SECRET}")
    a.api.isolate("side")
    a.beads("remember", SECRET, "--key", "k", "--branch", "side")
    sync(a, b)
    b.api.update("x-2", priority=0)
    b.add("x-unpushed")
    b.api.isolate("own")
    b.beads("create", "On a branch", "--branch", "own")
    assert all(map(holds_secret, (a, b, remote)))

    a.beads("purge", stdin=SECRET, code=2)
    assert {"k", "x-1", "x-2"} < set(a.json("purge", "--dry-run", stdin=SECRET + "\n")["records"])
    a.beads("purge", "--yes", stdin=SECRET)
    a.beads("sync")
    assert "purged elsewhere" in b.beads("sync").stderr
    a.beads("sync")
    assert a.tree == b.tree
    assert not any(map(holds_secret, (a, b, remote)))
    assert a.json("forget", a.json("memories")[0]["key"])["value"] == "Use [purged]"
    issue = a.show("x-2")
    assert (issue["description"], issue["priority"]) == ("[purged] and more", 0)
    assert len(a.ids("list", "--branch", "own")) == 4


def test_the_servers_check_refuses_a_delete_or_a_rewind_but_can_allow_a_purge(pair, remote):
    a, _ = pair
    (remote.path / "hooks/pre-receive").symlink_to(ROOT / "contrib/server/pre-receive")
    a.api.comment("x-1", SECRET)
    a.beads("sync")
    for refspec in (f":{MAIN}", f"+{MAIN}~1:{MAIN}"):
        a.git("push", "origin", refspec, code=1)
    a.beads("purge", "--yes", stdin=SECRET)
    assert "may not be deleted or rewound" in a.error("sync")["message"]
    remote.git("config", "beads.allowRewrite", "true")
    a.beads("sync")
    assert remote.tip == a.tip
