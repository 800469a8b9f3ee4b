"""Every read gives a full clone's answer or a refusal, under --from, --at or a shallow clone."""

import contextlib
import io
import json
import time

import pytest
from support import eventually, sync

from gitbeads import Tracker
from gitbeads.cli import main, registry
from gitbeads.model import times

pytestmark = pytest.mark.slow

READS = """\
blocked
branch list
check --label done
check --commits v1..HEAD
comments x-1
compact --candidates --days 0
config get prefix
conflicts list
dep cycles
dep tree x-2
diff THEN
diff THEN --notes
diff v1
diff v1 --notes
digest --since -1d
export
gate list
graph
inbox
journal
label list
list --all
log
log x-1
memories
next
ready
related x-1
review diff x-4
search Title
show x-1 x-2 x-3 x-4
stale
stats
why old:1
why new:1""".splitlines()
#: What they answer is about this clone, its sessions or its machine, and not about a history.
OF_THIS_CLONE = """checkpoint completion daemon doctor manual news prime recall sessions textconv
    wip"""
#: Tested below.
WAITING = "wait watch"
OTHERS = """answer ask attempt batch claim close comment create delete demo edit forget github
    handoff heartbeat hooks import init land link mcp migrate mirror plan purge release remember
    reopen restore run setup sync task undo uninstall up update web"""
#: Those that need the code.
OF_THE_CODE = [line for line in READS if "v1" in line or line.startswith(("why", "digest", "rev"))]


def ask(folder, *words):
    """In this process, as there are some hundreds of them."""
    out = io.TextIOWrapper(io.BytesIO())
    with contextlib.chdir(folder), contextlib.redirect_stdout(out):
        main.run(["--json", "--actor", "reader", *words])
    out.seek(0)
    return json.load(out)


def next_second():
    time.sleep(1.05 - time.time() % 1)
    return times.format_utc(int(time.time()) * times.SECOND)


def is_refusal(answer):
    return isinstance(answer, dict) and "error" in answer and bool(answer["error"]["hint"])


def test_every_read_gives_the_answer_of_a_full_clone_or_a_refusal(world, remote, pair):
    listed = {line.split()[0] for line in READS}
    assert sorted({*listed, *f"{OF_THIS_CLONE} {WAITING} {OTHERS}".split()}) == registry.names()

    a, b = pair
    a.add("x-2", "x-3", "x-4")
    a.commit("Old\n\nBead: x-1", old="1")
    a.git("tag", "v1")
    a.api.add_dependency("x-2", "x-3")
    sync(a, b)
    then = next_second()
    next_second()
    a.api.update("x-2", title="Title by a")
    b.api.update("x-2", title="Title by b")
    a.api.update("x-1", add_labels="done", description="A sentence of no use. " * 100)
    a.api.comment("x-1", "Said")
    a.api.remember("A fact")
    a.api.journal("A note")
    a.api.add_gate("x-3", person="")
    a.commit("New\n\nCloses: x-1", new="1")
    a.commit("Last", last="1")
    a.git("push", "-q", "--tags", "origin", "main")
    a.git("checkout", "-qb", "work")
    a.commit("Work", work="1")
    a.git("push", "-q", "origin", "work")
    a.api.request_review("x-4")
    sync(a, b)
    lines = {line: line.replace("THEN", then).split() for line in READS}
    full = world.clone(remote, "full")
    wanted = {line: ask(full.path, *words) for line, words in lines.items()}
    assert [line for line, answer in wanted.items() if is_refusal(answer)] == []

    shallow = world.clone(remote, "shallow", "--depth=1")
    cut = world.clone(remote, "cut", init=False)
    cut.git("fetch", "-q", "--depth=1", "origin", "refs/beads/*:refs/beads/*")
    now = next_second()
    next_second()
    views = {
        "from": (world.path, "--from", remote.path.as_uri()),
        "shallow": (shallow.path,),
        "cut": (cut.path,),
        "at": (full.path, "--at", now),
        "from at": (world.path, "--from", remote.path.as_uri(), "--at", now),
    }
    wrong, refused = {}, {}
    for name, view in views.items():
        if name == "at":
            a.add("x-later")
            a.api.update("x-2", priority=0, add_labels="later")
            a.api.remember("A later fact")
            a.git("checkout", "-qb", "later")
            a.commit("Later\n\nBead: x-2")
            a.git("push", "-q", "origin", "later")
            full.git("fetch", "-q")
            sync(a, full)
            full.drop_index()
            full.api.ready()
        for line, words in lines.items():
            if is_refusal(answer := ask(*view, *words)):
                refused.setdefault(name, []).append(line)
            elif answer != wanted[line]:
                wrong[name, line] = answer, wanted[line]
    assert wrong == {}
    assert refused["from"] == refused["from at"] == OF_THE_CODE
    assert set(refused["shallow"]) <= set(OF_THE_CODE)
    assert {"log", "diff THEN"} <= set(refused["cut"])
    assert "unshallow" in shallow.error("why", "old:1")["hint"]


def test_waiting_on_a_remote_sees_what_it_gets(pair, remote, monkeypatch):
    a, _ = pair
    monkeypatch.setattr("gitbeads.engine.background.news_interval", lambda _: 0.1)
    then = next_second()
    next_second()
    a.add("x-2")
    a.api.sync()
    deadline = time.monotonic() + 30
    events = Tracker.from_remote(remote.path.as_uri()).watch(
        since=then, until=lambda: time.monotonic() > deadline
    )
    assert [next(events).get("id") for _ in range(2)] == [None, "x-2"]
    a.api.close("x-2")
    a.api.sync()
    assert eventually(lambda: next(events))["event"] == "closed"
    assert a.error("--at", then, "wait", "x-1", code=2)["code"] == "invalid_input"


def test_a_clone_of_one_branch_calls_no_other_branch_gone(world, remote, pair):
    a, _ = pair
    a.git("checkout", "-qb", "work")
    a.api.isolate()
    a.add("x-2")
    a.commit()
    a.git("push", "-q", "origin", "work")
    a.api.sync()
    narrow = world.clone(remote, "narrow", "--depth=1")
    for tracker in (narrow.api, Tracker.from_remote(remote.path.as_uri())):
        assert [branch.exists for branch in tracker.branches()] == [True]
    assert narrow.error("branch", "drop", "work")["code"] == "would_lose_data"
