"""Duplicates, work that is not planned, and release notes."""

import pytest
from support import edge, record, sync

from gitbeads.errors import BeadsError
from gitbeads.model import dropping


@pytest.fixture
def twins(repo):
    repo.add("x-epic", issue_type="epic")
    repo.add("x-old", "x-new", parent="x-epic")
    repo.add("x-after", blocked_by="x-old")
    repo.add("x-part", parent="x-old")
    repo.beads("config", "set", "close.require", "check,review")
    return repo


def test_a_duplicate_hands_its_dependents_over_and_needs_no_proof(twins):
    done = twins.beads("close", "x-old", "--duplicate-of", "x-new", "-r", "Filed twice")
    assert "moved from x-old to x-new: x-after, x-part" in done.stderr
    old = twins.api.get("x-old")
    assert (old.status, old.close_reason) == ("closed", "Duplicate of x-new: Filed twice")
    assert ("x-new", "duplicates") in [(e["id"], e["type"]) for e in old.dependencies]
    assert twins.api.get("x-after").blocked_by == ["x-new"]
    assert twins.api.get("x-part").parent == "x-new"
    twins.beads("check")
    twins.beads("undo")
    assert twins.api.get("x-after").blocked_by == ["x-old"]
    assert twins.api.get("x-part").parent == "x-old"


def test_what_waited_for_unplanned_work_is_named_and_told(twins):
    done = twins.beads("close", "x-old", "--not-planned", "-r", "No budget")
    assert "x-after waited for x-old, which will not be done" in done.stderr
    assert "1 open child: x-part" in done.stderr
    assert "Not planned: No budget" in twins.beads("claim", "x-after").stdout
    assert "without being done" in twins.beads("dep", "add", "x-new", "x-old").stderr


def test_dropped_work_is_not_finished_work(twins):
    before = twins.tip
    twins.api.close("x-part", not_planned=True)
    twins.api.close("x-old", duplicate_of="x-new")
    stats = twins.api.stats()
    flow = stats["throughput"]
    assert (flow["closed"], flow["dropped"], flow["daily"][-1]["open"]) == (0, 2, 3)
    assert stats["lead_time"]["count"] == 0
    assert [(epic["closed"], epic["total"]) for epic in stats["epics"]] == [(0, 1)]
    [mine] = twins.api.digest()
    assert (mine["closed"], len(mine["dropped"])) == ([], 2)
    assert twins.api.finished("yesterday") == twins.api.finished(before) == []


def test_another_reason_does_not_make_dropped_work_done(twins):
    twins.api.close("x-new", not_planned=True)
    assert twins.api.close("x-new", "Shipped").close_reason == "Not planned: Shipped"
    twins.api.reopen("x-new")
    assert (
        "requires a check" in twins.error("close", "x-new", "-r", "Not planned", code=2)["message"]
    )
    twins.beads("undo")
    assert twins.api.get("x-new").status == "closed"


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ({"duplicate_of": "x-old"}, "cannot stand for"),
        ({"duplicate_of": "x-none"}, "x-none"),
        ({"duplicate_of": "x-last"}, "x-after cannot be moved to x-last"),
        ({"duplicate_of": "x-gone"}, "itself closed without being done"),
        ({"duplicate_of": "x-new", "not_planned": True}, "in one way"),
        ({"not_planned": True, "when_merged": True}, "in one way"),
    ],
)
def test_a_drop_that_cannot_be_right_changes_nothing(twins, how, cause):
    twins.add("x-last", blocked_by="x-after")
    twins.load(record("x-gone", status="cancelled"))
    before = twins.tip
    with pytest.raises(BeadsError, match=cause):
        twins.api.close("x-old", **how)
    assert twins.tip == before


def test_the_kept_issue_takes_the_place_of_its_own_parent_or_blocker(twins):
    twins.api.close("x-old", duplicate_of="x-part")
    assert twins.api.get("x-part").parent == "x-epic"
    twins.api.close("x-part", duplicate_of="x-after")
    assert twins.api.get("x-after").dependencies == []


@pytest.mark.parametrize("how", [{"not_planned": True}, {"duplicate_of": "x-new"}])
def test_a_plan_keeps_its_order_when_a_step_is_dropped(twins, how):
    twins.add("x-last", blocked_by="x-after")
    twins.api.close("x-after", **how)
    assert "x-old" in twins.api.get("x-last").blocked_by


def test_order_that_comes_through_an_epic_is_kept_and_ended_requests_are_named(twins):
    twins.add("x-first", "x-other")
    twins.api.add_dependency("x-epic", "x-first")
    twins.api.add_gate("x-old", person="legal")
    done = twins.beads("close", "x-old", "--duplicate-of", "x-other")
    assert "the gate" in done.stderr
    assert all("x-first" in twins.api.get(id).blocked_by for id in ("x-part", "x-after"))
    assert [edge["type"] for edge in twins.api.reopen("x-old").dependencies].count(
        "duplicates"
    ) == 0


def test_a_duplicate_of_finished_work_says_what_that_frees(repo):
    repo.load(record("x-1"), closed("x-2", 1), record("x-3", dependencies=[edge("x-1")]))
    assert repo.api.close("x-1", duplicate_of="x-2").unblocked == ["x-3"]


def test_shared_work_does_not_give_way_to_what_stays_in_the_clone(twins):
    twins.add("x-mine", ephemeral=True)
    with pytest.raises(BeadsError, match="is ephemeral"):
        twins.api.close("x-old", duplicate_of="x-mine")


def test_a_query_drops_all_but_the_kept_issue(twins):
    closed = twins.ids("close", "--where", "parent=x-epic", "--duplicate-of", "x-new")
    assert closed == ["x-old"]


def test_an_edge_that_another_clone_added_meanwhile_is_told_in_the_brief(world):
    remote = world.bare()
    a = world.clone(remote, "a")
    a.add("x-old", "x-new", "x-other")
    a.api.sync()
    b = world.clone(remote, "b")
    b.add("x-late", blocked_by="x-old")
    a.api.close("x-old", duplicate_of="x-new")
    sync(a, b)
    assert [item["command"] for item in a.api.inbox()] == ["dep add x-late x-new"]
    b.api.close("x-new", duplicate_of="x-other")
    a.api.close("x-other", duplicate_of="x-new")
    sync(a, b)
    assert [(item["kind"], item["id"]) for item in a.api.inbox()] == [("stuck", "x-new")]
    [told] = b.api.briefing(b.api.get("x-late")).data["dropped_blockers"]
    assert told["text"] == "Duplicate of x-new"


@pytest.mark.parametrize(
    ("reason", "verdict"),
    [
        ("duplicate of bd-12 (same title)", "duplicate of bd-12"),
        ("Duplicate of cart", "Duplicate of cart"),
        ("Won't Fix - by design", "Won't Fix"),
        ("not_planned", "not_planned"),
        ("Duplicate of the header is no longer drawn", ""),
        ("Duplicate rows are gone", ""),
        ("Cancelled orders are now refunded", ""),
        ("Cancelled, late and failed jobs are retried", ""),
        (None, ""),
    ],
)
def test_only_a_plain_verdict_counts_as_dropping(reason, verdict):
    assert dropping.verdict(reason) == verdict


def closed(id, day, **fields):
    return record(id, day, status="closed", closed_at=f"2025-03-{day:02}T12:00:00Z", **fields)


def commit_on(repo, day, message):
    when = f"2025-03-{day:02}T00:00:00Z"
    env = {"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when}
    repo.git("commit", "-q", "--allow-empty", "-m", message, env=env)
    return env


def test_release_notes_have_the_finished_work_by_type(repo):
    commit_on(repo, 5, "Start")
    repo.git("tag", "v1")
    commit_on(repo, 9, "More")
    repo.git("tag", "v2")
    repo.load(
        closed("x-before", 4),
        closed("x-bug", 6, issue_type="bug", title="No <b>crash</b> on [x](y)"),
        closed("x-task", 7, dependencies=[edge("x-bug")]),
        closed("x-feature", 10, issue_type="feature"),
        closed("x-dropped", 7, close_reason="Not planned"),
        closed("x-private", 7, ephemeral=True),
        record("x-open", 7),
        closed("x-empty", 8, issue_type="epic"),
        closed(
            "x-child", 7, close_reason="wontfix", dependencies=[edge("x-empty", "parent-child")]
        ),
    )
    assert repo.beads("diff", "v1", "--notes").stdout.split("\n\n") == [
        "# Changes since v1",
        "## Features",
        "- Title of x-feature (x-feature)",
        "## Bug fixes",
        "- No \\<b\\>crash\\</b\\> on \\[x\\](y) (x-bug)",
        "## Tasks",
        "- Title of x-task (x-task)\n",
    ]
    repo.api.reopen("x-bug")
    assert repo.ids("diff", "v1", "v2", "--notes") == ["x-bug", "x-task"]


def test_work_belongs_to_the_release_that_has_its_commits(repo):
    repo.load(closed("x-in", 5), closed("x-late", 4), closed("x-plain", 5), closed("x-next", 6))
    repo.git("checkout", "-q", "-b", "side")
    commit_on(repo, 4, "Late\n\nBead: x-late")
    repo.git("checkout", "-q", "--orphan", "release")
    commit_on(repo, 5, "In\n\nBead: x-in")
    repo.git("tag", "plain")
    repo.git("tag", "-am", "1", "v1", env={"GIT_COMMITTER_DATE": "2025-03-05T18:00:00Z"})
    repo.git("merge", "-q", "--allow-unrelated-histories", "-m", "Merge", "side")
    assert repo.ids("diff", "v1", "--notes") == ["x-late", "x-next"]
    assert repo.ids("diff", "plain", "--notes") == ["x-late", "x-plain", "x-next"]


def test_work_that_was_closed_on_a_branch_is_in_the_release_that_has_its_squash(repo):
    repo.add("x-1")
    commit_on(repo, 1, "Start")
    repo.git("tag", "v1")
    repo.git("checkout", "-qb", "topic")
    repo.commit("Work", f="1")
    repo.api.close("x-1")
    repo.git("checkout", "-q", "main")
    repo.commit("Other", g="1")
    repo.git("tag", "-am", "2", "v2")
    assert (repo.ids("diff", "v1", "v2", "--notes"), repo.ids("diff", "v2", "--notes")) == (
        [],
        ["x-1"],
    )
    repo.git("merge", "--squash", "topic")
    repo.commit("Squash")
    repo.git("tag", "v3")
    assert (repo.ids("diff", "v2", "v3", "--notes"), repo.ids("diff", "v3", "--notes")) == (
        ["x-1"],
        [],
    )
    assert "older one first" in repo.error("diff", "v3", "v1", "--notes", code=2)["hint"]
