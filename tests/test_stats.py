"""`stats`, `stale`, and the warning about likely duplicates."""

import random

import pytest
from support import DATA, edge, needs_data, record

from gitbeads.issues.duplicates import likely_duplicates
from gitbeads.model import times
from gitbeads.planning.stats import forecast, stats

NOW = times.now()


def ago(days):
    return times.format_utc(NOW - int(days * times.DAY))


def closed(id, created, at, **fields):
    dates = {"created_at": ago(created), "closed_at": ago(at), "updated_at": ago(at)}
    return record(id, status="closed", **dates, **fields)


def under(parent):
    return [edge(parent, "parent-child")]


@pytest.fixture
def busy(repo):
    fresh = {"created_at": ago(10), "updated_at": ago(1)}
    repo.load(
        record("epic", issue_type="epic", priority=1, due_at=ago(-1), **fresh),
        record("part", dependencies=under("epic"), assignee="ann", status="in_progress", **fresh),
        closed("a", 10, 9, dependencies=under("epic"), started_at=ago(9.25)),
        closed("b", 10, 8, dependencies=under("part"), labels=["ui"]),
        closed("c", 10, 3, dependencies=under("part"), issue_type="bug"),
        closed("ancient", 100, 90),
        record("late", priority=0, due_at=ago(2), dependencies=[edge("part")], **fresh),
        record("forgotten", created_at=ago(90), updated_at=ago(45), labels=["ui"]),
        record("dusty", created_at=ago(90), updated_at=ago(60)),
        record("on-ice", status="deferred"),
        record("gone", status="tombstone", dependencies=under("epic")),
    )
    return repo


def test_counts_flow_and_epics(busy):
    found = busy.json("stats")
    assert found["summary"] == {
        "total_issues": 10,
        "open_issues": 4,
        "in_progress_issues": 1,
        "closed_issues": 4,
        "deferred_issues": 1,
        "pinned_issues": 0,
        "blocked_issues": 1,
        "ready_issues": 3,
        "epics_eligible_for_closure": 0,
        "average_lead_time_hours": (1 + 2 + 7 + 10) / 4 * 24,
    }
    assert found["by_priority"] == {"0": 1, "1": 1, "2": 4, "3": 0, "4": 0}
    assert found["by_type"] == {"task": 5, "epic": 1}
    assert found["by_assignee"] == {"": 5, "ann": 1}
    flow = found["throughput"]
    assert (flow["created"], flow["closed"], flow["closed_per_week"]) == (6, 3, 0.7)
    left = [day["open"] for day in flow["daily"]]
    assert (len(left), left[0], max(left), left[-1]) == (30, 3, 9, 6)
    assert found["lead_time"] == {"count": 3, "median_hours": 48, "p85_hours": 168}
    assert found["cycle_time"] == {"count": 1, "median_hours": 6, "p85_hours": 6}
    [epic] = found["epics"]
    assert (epic["total"], epic["closed"], epic["in_progress"]) == (4, 3, 1)
    earliest, likely, latest = epic["forecast"].values()
    assert ago(0) < earliest < likely < ago(-10 / 3) < latest
    assert [issue["id"] for issue in found["overdue"]["issues"]] == ["late"]
    assert [issue["id"] for issue in found["stale"]["issues"]] == ["dusty", "forgotten"]


def test_filters_and_periods(busy):
    space = busy.api._space
    assert stats(space, labels=["ui"])["by_status"] == {"closed": 1, "open": 1}
    assert stats(space, priority=0)["by_status"] == {"open": 1}
    assert stats(space, parent="epic")["summary"]["total_issues"] == 4
    assert stats(space, all=True)["by_type"] == {"task": 8, "bug": 1, "epic": 1}
    week = stats(space, days=7)
    assert (week["throughput"]["closed"], week["epics"][0]["forecast"]) == (1, None)
    assert busy.error("stats", "--days", "0", code=2)["code"] == "invalid_input"


def test_charts_fall_back_to_ascii_and_keep_text_as_text(busy):
    busy.load(record("evil", assignee="\x1b[2Jx", title="\x1b]0;x\x07", issue_type="epic"))
    text = busy.beads("stats").stdout
    assert "█" in text and "3/4" in text and "likely after it is due" in text
    assert "median 2 days, 85% within 7 days" in text
    assert "\x1b" not in text
    plain = busy.beads("stats", "--days", "400", env={"PYTHONIOENCODING": "ascii"}).stdout
    assert "####" in plain and "\\u" not in plain


def test_an_empty_tracker(repo):
    assert "has no issues" in repo.beads("stats").stdout
    assert repo.json("stats")["lead_time"] == {"count": 0, "median_hours": None, "p85_hours": None}


@pytest.mark.parametrize(("left", "seen"), [(1, 2), (5, 3), (20, 12)])
def test_at_a_steady_pace_the_forecast_holds_four_times_in_five(left, seen):
    chance = random.Random(1)
    hits = 0
    for _ in range(2000):
        past, future = (chance.gammavariate(k, times.DAY) for k in (seen, left))
        range_ = forecast(left, seen, int(past))
        hits += range_["earliest"] <= future <= range_["latest"]
    assert 0.77 < hits / 2000 < 0.85


def test_stale(busy):
    assert busy.ids("stale") == ["dusty", "forgotten"]
    assert busy.ids("stale", "--days", "50") == ["dusty"]
    assert busy.ids("stale", "--status", "deferred") == ["on-ice"]
    assert busy.ids("stale", "--days", "9999999999") == []
    text = busy.beads("stale", "-n", "1").stdout
    assert "last changed 20" in text and "1 more" in text
    busy.api.comment("dusty", "Still wanted")
    assert busy.ids("stale") == ["forgotten"]


@needs_data
def test_counts_of_a_real_export(repo):
    repo.api.import_issues(DATA / "beads-824.jsonl")
    summary = stats(repo.api._space)["summary"]
    assert [summary[f"{name}_issues"] for name in ("total", "open", "ready")] == [824, 93, 89]


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("Fix the login redirect", "fix login redirects", True),
        ("Cache parsed config files", "Config file parsing cached", True),
        ("Résumé upload crashes", "resume upload crash", True),
        ("Retry the push on timeout", "Retry push on network timeout", True),
        ("修复登录重定向", "修复登录重定向", True),
        ('"OR" NEAR(x) title:*', '"OR" NEAR(x) title:*', True),
        ("Fix the login redirect", "Fix the logout redirect", False),
        ("Move the billing tables, phase 1", "Move the billing tables, phase 2", False),
        (
            "Raise coverage of the internal git package",
            "Raise coverage of the internal web package",
            False,
        ),
        ("Add the --team flag to init", "Add tests for the --team flag to init", False),
        ("!!!", "???", False),
    ],
)
@pytest.mark.slow
def test_likely_duplicates(repo, first, second, alike):
    api = repo.api
    made = api.atomically(lambda: [api.create(first), api.create(second)])
    assert likely_duplicates(api._space, made[1]) == ([made[0]] if alike else [])


def test_create_warns_and_still_creates(repo):
    repo.load(
        record("x-1", title="Fix the login redirect"),
        closed("x-old", 50, 40, title="Update the changelog"),
        closed("x-new", 2, 1, title="Rotate the keys"),
        record("e1"),
        record("e2"),
        record("t1", title="Write the tests", dependencies=under("e1")),
    )
    done = repo.beads("create", "Fix login redirect", "--id", "x-2", "--silent")
    assert done.stdout == "x-2\n"
    assert "x-2 may be a duplicate of x-1 (open)" in done.stderr
    assert "x-new (closed)" in repo.beads("create", "Rotate keys").stderr
    assert repo.beads("create", "Update the changelog").stderr == ""
    assert repo.beads("create", "Write the tests", "--parent", "e2").stderr == ""
    assert repo.beads("batch", stdin="create 'Fix login redirect'\n" * 2).stderr == ""
