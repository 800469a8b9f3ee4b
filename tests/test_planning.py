"""Readiness, edges, filters and search."""

from datetime import datetime, timedelta, timezone

import pytest
from support import edge, record

from gitbeads.errors import DependencyCycle


def test_ready_is_by_priority_then_newest_and_leaves_out_what_is_not_work(repo):
    def made(id, day, **fields):
        return record(id, created_at=f"2025-02-0{day}T00:00:00Z", **fields)

    repo.load(
        *(made("x-old", 1), made("x-new", 2), made("x-urgent", 1, priority=0)),
        *(record(f"x-{flag}", **{flag: True}) for flag in ("pinned", "ephemeral", "is_template")),
        *(record("x-gate", issue_type="gate"), record("x-busy", status="in_progress")),
    )
    assert repo.ids("ready") == ["x-urgent", "x-new", "x-old"]
    assert repo.ids("ready", "--sort", "oldest") == ["x-old", "x-urgent", "x-new"]


@pytest.mark.parametrize(
    ("words", "undo", "reason"),
    [
        (["--blocked-by", "x-other"], ["close", "x-other"], "parent x-epic is blocked"),
        (["--status", "blocked"], ["reopen", "x-epic"], "parent x-epic is blocked"),
        (["--status", "deferred"], ["reopen", "x-epic"], "parent x-epic is deferred"),
        (
            ["--defer", "+1d"],
            ["update", "x-epic", "--defer", "-1d"],
            "parent x-epic is deferred until",
        ),
    ],
)
@pytest.mark.slow
def test_nothing_under_a_blocked_or_deferred_epic_is_ready(repo, words, undo, reason):
    repo.add("x-epic", "x-other")
    repo.add("x-child", parent="x-epic")
    repo.add("x-grandchild", parent="x-child")
    repo.beads("update", "x-epic", *words)
    assert repo.ids("ready") == ["x-other"]
    assert reason in repo.beads("blocked").stdout
    assert repo.json("blocked", "--parent", "x-child")[0]["blocked_by"] == ["x-child"]
    repo.beads(*undo)
    assert sorted(repo.ids("ready", "--parent", "x-epic")) == ["x-child", "x-grandchild"]


def test_close_says_what_it_unblocked_in_a_diamond(repo):
    repo.add("x-top")
    repo.add("x-left", "x-right", blocked_by="x-top")
    repo.add("x-bottom", blocked_by=["x-left", "x-right"])
    assert repo.beads("dep", "tree", "x-bottom").stdout.count("(see above)") == 1
    assert sorted(repo.json("close", "x-top")[0]["unblocked"]) == ["x-left", "x-right"]
    assert "Unblocked" not in repo.beads("close", "x-left").stdout
    assert "Unblocked x-bottom [P2]" in repo.beads("close", "x-right").stdout


def test_a_blocker_that_does_not_exist_yet_blocks_once_it_does(repo):
    assert (
        "does not exist yet"
        in repo.beads("create", "T", "--id", "x-1", "--blocked-by", "x-setup").stderr
    )
    assert repo.ids("ready") == ["x-1"]
    repo.add("x-setup")
    assert repo.ids("ready") == ["x-setup"]
    repo.beads("dep", "remove", "x-1", "setup")
    assert len(repo.ids("ready")) == 2
    repo.beads("dep", "add", "x-1", "x-typo", code=3)


def test_waiting_for_children(repo):
    any_child = edge("x-epic", "waits-for", metadata='{"gate":"any-children"}')
    children = (record(f"x-{n}", dependencies=[edge("x-epic", "parent-child")]) for n in (1, 2))
    waiters = (
        record("x-all", dependencies=[edge("x-epic", "waits-for")]),
        record("x-any", dependencies=[any_child]),
    )
    repo.load(record("x-epic"), *children, *waiters)
    assert repo.api.close("x-1").unblocked == ["x-any"]
    assert repo.api.close("x-2").unblocked == ["x-all"]


def test_a_local_cycle_is_refused_with_its_path(repo):
    repo.add("x-1")
    repo.add("x-2", blocked_by="x-1")
    repo.add("x-3", parent="x-2")
    tip = repo.tip
    assert "x-1 -> x-3 -> x-2 -> x-1" in repo.error("dep", "add", "x-1", "x-3")["message"]
    assert repo.error("update", "x-1", "--parent", "1")["code"] == "cycle"
    api = repo.api
    with api.transaction(), pytest.raises(DependencyCycle):
        api.add_dependency("x-1", "x-2")
    assert repo.tip == tip
    repo.beads("dep", "add", "x-1", "x-3", "--type", "related")


@pytest.mark.parametrize("kind", ["blocks", "parent-child"])
@pytest.mark.slow
def test_a_chain_ten_thousand_deep(repo, kind):
    chain = (record(f"x-{n}", dependencies=[edge(f"x-{n - 1}", kind)]) for n in range(1, 10_000))
    repo.load(record("x-0", status="blocked"), *chain)
    assert repo.ids("ready") == []
    assert repo.json("dep", "tree", "x-9999", "--fields", "depth")[-1] == {"depth": 9999}
    assert "(9,981 more)" in repo.error("dep", "add", "x-0", "x-9999")["message"]
    repo.beads("close", "x-0")
    assert len(repo.ids("ready")) == (1 if kind == "blocks" else 9999)
    repo.load(record("x-0", updated_at="2099-01-01T00:00:00Z", dependencies=[edge("x-9999", kind)]))
    assert [len(cycle) for cycle in repo.api.cycles()] == [10_000]


def test_instants_are_compared_and_a_bare_date_is_local(repo):
    issue = repo.json("create", "T", "--due", "2030-06-01", env={"TZ": "JST-9"})
    assert issue["due_at"] == "2030-06-01T23:59:59+09:00"
    assert "due 2030-06-01)" in repo.beads("list", env={"TZ": "JST-9"}).stdout
    repo.add("x-first", due_at="2030-06-01T01:00:00+14:00")
    assert repo.ids("list", "--sort", "due") == ["x-first", issue["id"]]


@pytest.mark.parametrize(("hours", "zone", "ready"), [(-1, 14, True), (1, -12, False)])
def test_a_deferral_ends_at_its_instant_in_any_zone(repo, hours, zone, ready):
    moment = datetime.now(timezone(timedelta(hours=zone))) + timedelta(hours=hours)
    repo.add("x-1", defer_until=moment)
    assert repo.ids("ready") == (["x-1"] if ready else [])


def test_filters(repo):
    repo.add("x-1", labels=["a", "b"], assignee="ann", issue_type="bug", priority=0)
    repo.add("x-2", labels=["a"], status="in_progress")
    repo.add("x-3", status="closed", priority=4)
    for words, expected in {
        "": "12",
        "--all": "123",
        "--open": "1",
        "-s closed,in_progress": "23",
        "-l a -l b": "1",
        "--label-any a,b": "12",
        "-a ann": "1",
        "-u": "2",
        "-t bug": "1",
        "-p P0 -p 2": "12",
        "-n 1": "1",
    }.items():
        assert repo.ids("list", *words.split()) == [f"x-{n}" for n in expected], words
    assert "in_progress" in repo.error("list", "-s", "progress", code=2)["hint"]


def test_search_covers_comments_and_closed_issues_and_takes_any_text(repo):
    api = repo.api
    api.create("Authentication fails", id="x-title", priority=4, status="closed")
    api.create("Other", id="x-body", description="The café uses auth-v2 :: 東京都の問題")
    api.comment("x-body", "seen with zebras")
    for text, expected in {
        "auth": ["x-title", "x-body"],
        "ZEBRA cafe": ["x-body"],
        '"with zebras"': ["x-body"],
        '"zebras with"': [],
        "auth-v2": ["x-body"],
        "京都": ["x-body"],
        "::": ["x-body"],
        "x-title": ["x-title"],
        'NOT ( title:"': [],
        "'; DROP TABLE issues; --": [],
    }.items():
        assert [issue.id for issue in api.search(text, exact=True)] == expected, text
    api.update("x-body", description="")
    assert api.search("cafe") == []
