"""`daemon`, `watch` and `ready --wait`, as real processes."""

import json
import os
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from support import BEADS, MAIN, Clone, eventually, is_running

from gitbeads.sync.daemon import Pace


@pytest.fixture
def start():
    """Starts daemons, and ends any that a test leaves."""
    pids = set()

    def start(clone, *words):
        found = clone.json("daemon", "start", *words)
        pids.add(found["pid"])
        return found

    yield start
    for pid in filter(is_running, pids):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


@pytest.fixture
def spawn():
    children = []

    def spawn(clone, *words):
        pipe = subprocess.PIPE
        children.append(subprocess.Popen([BEADS, *words], cwd=clone.path, stdout=pipe, stderr=pipe))
        return children[-1]

    yield spawn
    for child in children:
        with child:
            child.kill()


def status(clone):
    return clone.api.daemon_status()


def test_writes_are_debounced_but_not_for_ever():
    pace = Pace(interval=60, debounce=2)
    pace.synced(0, ok=True)
    assert 48 <= pace.due <= 60
    pace.wrote(1)
    pace.wrote(2)
    assert pace.due == 4
    pace.wrote(20)
    assert pace.due == 21


def test_failures_back_off_whatever_is_written():
    pace = Pace(interval=60, debounce=2)
    for pause in (5, 10, 20, 40, 80, 160, 320, *[600] * 2000):
        pace.synced(0, ok=False)
        pace.wrote(0)
        assert 0.8 * pause <= pace.due <= pause
    pace.synced(0, ok=True)
    pace.wrote(0)
    assert pace.due == 2


@pytest.mark.slow
def test_daemons_carry_work_to_an_agent_that_waits(pair, remote, start, spawn):
    a, b = pair
    (a.path / "json.py").write_text("raise SystemExit('the project was imported')")
    pid = start(a, "--interval", "1h", "--debounce", "0.1")["pid"]
    start(b, "--interval", "0.3")
    eventually(lambda: status(a)["syncs"])
    waiter = spawn(b, "ready", "--wait", "--label", "new", "--json", "--timeout", "60")
    a.add("x-2", labels="new")
    assert [issue["id"] for issue in json.loads(waiter.stdout.read())] == ["x-2"]
    assert waiter.wait() == 0
    eventually(lambda: status(a)["syncs"] >= 2)
    assert "Last synced" in a.beads("daemon").stdout
    assert a.json("daemon", "stop") == {"running": False, "stopped": True}
    eventually(lambda: not is_running(pid))
    assert a.json("daemon", "stop")["stopped"] is False
    assert "1 pushed" in (a.path / ".git/beads/daemon.log").read_text()


@pytest.mark.slow
def test_there_is_one_for_all_worktrees_and_it_goes_with_the_repository(pair, start):
    a, _ = pair
    a.git("worktree", "add", "-q", "../tree")
    tree = Clone(a.path.parent / "tree")
    with ThreadPoolExecutor() as pool:
        found = list(pool.map(start, [tree, tree, a]))
    [pid] = {each["pid"] for each in found}
    assert sum(each["started"] for each in found) == 1
    assert a.error("daemon", "run")["code"] == "busy"

    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not status(a)["running"])
    again = start(tree)
    assert again["started"] and again["pid"] != pid
    eventually(lambda: status(a)["syncs"])
    shutil.rmtree(a.path)
    eventually(lambda: not is_running(again["pid"]))
    assert not a.path.exists()


@pytest.mark.slow
def test_it_outlasts_a_remote_that_is_away(pair, remote, start):
    a, _ = pair
    away = remote.path.rename(remote.path.with_name("away"))
    a.add("x-2")
    start(a, "--interval", "0.2")
    eventually(lambda: status(a)["failures"] >= 2)
    assert "could not reach origin" in a.beads("daemon", "status").stdout
    away.rename(remote.path)
    eventually(lambda: status(a)["failures"] == 0)
    assert remote.git("rev-parse", MAIN) == a.tip
    a.beads("init", "--stealth")
    eventually(lambda: not status(a)["running"])
    assert "stealth" in a.error("daemon", "start")["message"]


@pytest.mark.slow
def test_stop_does_not_wait_for_a_silent_remote(pair, start):
    a, _ = pair
    with socket.create_server(("127.0.0.1", 0)) as server:
        a.git("remote", "set-url", "origin", f"git://127.0.0.1:{server.getsockname()[1]}/x")
        a.git("config", "beads.timeout", "600")
        start(a)
        server.settimeout(30)
        with server.accept()[0] as connection:
            assert a.json("daemon", "stop")["stopped"]
            connection.settimeout(30)
            while connection.recv(4096):  # until git, too, has gone
                pass


def test_it_needs_a_remote_and_a_sensible_pace(repo):
    assert repo.error("daemon", "start")["code"] == "no_remote"
    assert "zero" in repo.error("daemon", "start", "--interval", "0", code=2)["message"]
    assert repo.json("daemon", "status")["running"] is False


@pytest.mark.slow
def test_watch_streams_each_change(pair, spawn):
    a, b = pair
    watcher = spawn(a, "watch", "--json", "--fields", "status", "--limit", "8", "--timeout", "60")

    def heard():
        event = json.loads(watcher.stdout.readline())
        return event["event"], event.get("id"), event.get("changed")

    assert heard() == ("watching", None, None)
    a.add("x-2")
    assert heard() == ("created", "x-2", [])
    a.api.add_dependency("x-2", "x-1")
    assert heard() == ("updated", "x-2", ["dependencies"])
    for verb, change in {
        "closed": a.api.close,
        "reopened": a.api.reopen,
        "deleted": a.api.delete,
        "restored": a.api.restore,
    }.items():
        change("x-2")
        assert heard()[:2] == (verb, "x-2")
    a.api.comment("x-2", "Hello")
    assert heard() == ("updated", "x-2", ["comments"])
    b.api.update("x-1", priority=0)
    b.api.sync()
    a.git("fetch", "-q")
    event = json.loads(watcher.stdout.readline())
    assert (event["actor"], event["changed"], event["commit"]) == ("b", ["priority"], a.tip)
    assert event["issue"] == {"status": "open"}
    assert heard()[0] == "stopped"
    assert (watcher.wait(), watcher.stderr.read()) == (0, b"")


def test_watch_sees_an_isolated_branch(repo):
    repo.commit()
    repo.add("x-1")
    then = repo.tip
    repo.git("checkout", "-qb", "side")
    repo.beads("branch", "isolate")
    repo.api.close("x-1")
    lines = repo.beads("watch", "--json", "--since", then, "--timeout", "0").stdout.splitlines()
    assert [json.loads(line)["event"] for line in lines] == ["watching", "closed", "stopped"]


def test_watch_resumes_and_ends_with_its_reader_or_its_repository(repo, spawn):
    repo.add("x-1")
    then = repo.tip
    repo.api.update("x-1", title="New\x1b[2J")
    lines = repo.beads("watch", "--since", then, "--timeout", "0").stdout.splitlines()
    assert len(lines) == 2 and "updated x-1 [P2] New\\x1b[2J [title; by Tester]" in lines[1]
    assert "neither" in repo.error("watch", "--since", "nonsense", code=2)["message"]

    unread, orphan = spawn(repo, "watch"), spawn(repo, "watch")
    assert unread.stdout.readline() and orphan.stdout.readline()
    unread.stdout.close()
    assert unread.wait(30) == 0
    shutil.rmtree(repo.path)
    assert orphan.wait(30) == 1


@pytest.mark.slow
def test_ready_wait_sees_a_deferral_end_and_can_give_up(repo):
    assert repo.json("ready", "--wait", "--timeout", "0.1", code=3) == []
    assert repo.error("ready", "--timeout", "1", code=2)["code"] == "usage"
    assert "--at" in repo.error("ready", "--wait", "--at", "now", code=2)["message"]
    repo.add("x-1", defer_until="+2s")
    assert repo.ids("ready", "--wait", "--timeout", "1m") == ["x-1"]
