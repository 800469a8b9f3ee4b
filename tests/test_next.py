"""`next`: the order of ready work, and its reasons."""

import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DATA, ROOT, edge, jsonl, needs_data, record

from gitbeads.model import times
from gitbeads.planning import ranking
from gitbeads.planning.ranking import next_issues


def ranked(repo, **options):
    """The reasons for each id, in the order of the ranking."""
    found = next_issues(repo.api._space, **options)
    return {issue.id: "; ".join(issue.data["reasons"]) for issue in found}


def needs(*targets, type="blocks"):
    return {"dependencies": [edge(target, type) for target in targets]}


def under(parent):
    return needs(parent, type="parent-child")


def hours(number):
    return times.format_utc(times.now() + int(number * times.HOUR))


def test_the_children_are_offered_not_their_epic(repo):
    repo.load(
        record("epic", issue_type="epic", priority=0),
        record("one", **under("epic")),
        record("two", priority=1, **under("epic")),
    )
    assert repo.ids("next") == ["two", "one"]
    repo.beads("close", "one", "two")
    assert repo.ids("next") == ["epic"]


def test_text_gives_reasons_and_five_issues_and_json_gives_all(repo):
    repo.load(*(record(f"x-{n}", priority=2 - (n == 3), created_at=hours(0)) for n in range(7)))
    lines = repo.beads("next").stdout.splitlines()
    assert lines[:2] == ["x-3 [P1] Title of x-3", "  priority P1"]
    assert len(lines) == 10
    found = repo.json("next")
    assert len(found) == 7
    assert (found[0]["score"], found[0]["reasons"]) == (30, ["priority P1"])
    assert repo.ids("next", "-p", "2", "-n", "1") == ["x-0"]
    assert repo.json("next", "--label", "none") == []


def test_work_that_is_assigned_to_others_is_not_offered(repo):
    repo.load(record("mine", assignee="Tester"), record("theirs", assignee="ann"), record("free"))
    assert list(ranked(repo)) == ["free", "mine"]
    assert list(ranked(repo, assignee="ann")) == ["theirs"]


def test_a_long_list_is_in_order_from_end_to_end(repo):
    repo.load(*(record(f"x-{n:03}", priority=2 + n % 2) for n in range(600)))
    assert list(ranked(repo)) == [f"x-{n:03}" for first in (0, 1) for n in range(first, 600, 2)]


def test_no_cluster_that_was_passed_over_held_a_better_issue(repo):
    draw, kinds = random.Random(1), ["blocks", "blocks", "parent-child", "waits-for"]
    repo.load(
        *(
            record(
                f"x-{n}",
                priority=draw.choice([0, 1, 1, 2, 2, 2, 2, 3, 3, 4]),
                estimated_minutes=draw.choice([None, 30, 900]),
                due_at=hours(draw.randrange(-20, 300)) if draw.random() < 0.1 else None,
                dependencies=[edge(f"x-{draw.randrange(n)}", draw.choice(kinds))] * (n % 2)
                if n
                else [],
            )
            for n in range(600)
        )
    )
    for name in ("x-2", "x-40", "x-598"):
        repo.api.comment(name, "Looked at it")
    scores = [issue.data["score"] for issue in repo.api.next(limit=0)]
    assert len(scores) > 300
    assert scores == sorted(scores, reverse=True)
    recent = [repo.api.get(name).uid for name in ("x-2", "x-40", "x-598")]
    bounds = repo.api._space.read(lambda db: [*ranking._Judge(db, recent, db.now()).hopeful()])
    assert len(bounds) > 100
    assert bounds == sorted(bounds)


def test_a_blocker_is_as_urgent_as_what_waits_for_it(repo):
    repo.load(
        record("root", priority=4),
        record("middle", priority=4, **needs("root")),
        record("fire", priority=0, **needs("middle")),
        record("other", priority=1),
    )
    found = ranked(repo)
    assert list(found) == ["root", "other"]
    assert "fire, a P0, waits for it; unblocks middle" in found["root"]
    assert "the critical path, a chain of 3 issues" in found["root"]
    repo.api.update("fire", status="deferred")
    assert list(ranked(repo)) == ["other", "root"]


def test_it_says_unblocks_only_where_closing_would(repo):
    repo.load(
        *(record(name) for name in "abc"),
        record("both", **needs("a", "b")),
        record("one", **needs("c")),
    )
    found = ranked(repo)
    assert list(found) == ["c", "a", "b"]
    assert "unblocks" not in found["a"]
    assert "unblocks one" in found["c"]
    assert repo.api.close("c").unblocked == ["one"]


def test_the_critical_path_is_measured_in_estimates(repo):
    repo.load(
        *(record(name) for name in "ab"),
        record("a2", estimated_minutes=5, **needs("a")),
        record("a3", estimated_minutes=5, **needs("a2")),
        record("b2", estimated_minutes=600, **needs("b")),
    )
    found = ranked(repo)
    assert list(found) == ["b", "a"]
    assert "critical path" in found["b"] and "critical path" not in found["a"]


def test_a_near_deadline_raises_all_that_it_needs_and_writes_nothing(repo):
    repo.load(
        record("urgent", priority=1),
        record("fire", priority=0),
        record("blocker", priority=4),
        record("release", issue_type="epic", priority=3, due_at=hours(30)),
        record("notes", priority=3, **under("release")),
        record("ship", priority=3, dependencies=[edge("release", "parent-child"), edge("blocker")]),
        record("someday", priority=3, due_at=hours(24 * 60)),
    )
    tip = repo.tip
    found = ranked(repo)
    assert list(found) == ["fire", "blocker", "notes", "urgent", "someday"]
    assert "needed for release, due in 30 hours" in found["blocker"]
    assert "due" not in found["someday"]
    assert (repo.tip, repo.api.get("blocker").priority) == (tip, 4)


def test_time_to_spare_counts_the_work_that_is_left(repo):
    repo.load(
        record("quick", due_at=hours(50)),
        record("start"),
        record("long", due_at=hours(24 * 9), estimated_minutes=60 * 24 * 10, **needs("start")),
        record("late", priority=3, due_at=hours(-72)),
    )
    found = ranked(repo)
    assert list(found) == ["start", "late", "quick"]
    assert "due in 9 days, with no time to spare" in found["start"]
    assert "overdue by 3 days" in found["late"]


def test_what_waits_for_a_parent_waits_for_its_children(repo):
    repo.load(
        *(record(name, priority=3) for name in ("e1", "e2")),
        record("c1", priority=3, **under("e1")),
        record("c2", priority=3, **under("e2")),
        record("fire1", priority=0, **needs("e1")),
        record("fire2", priority=0, **needs("e2", type="waits-for")),
        record("other", priority=1),
    )
    found = ranked(repo)
    assert list(found)[-1] == "other"
    assert "fire1, a P0" in found["c1"] and "fire2, a P0" in found["c2"]


def test_age_recent_work_and_failures_decide_between_equals(repo):
    failure = {"text": "Patched the\nparser", "failed": True, "author": "a"}
    repo.load(
        record("epic"),
        record("done", status="closed", **under("epic")),
        record("sibling", created_at=hours(-1), **under("epic")),
        record("found", created_at=hours(0), **needs("done", type="discovered-from")),
        record("old"),
        record("new", created_at=hours(-2)),
        record("tried", attempts=[failure, {"text": "Read it", "author": "a"}]),
    )
    assert list(ranked(repo)) == ["old", "new", "sibling", "found", "tried"]
    found = ranked(repo, recent=[repo.api.get("done").uid])
    assert list(found) == ["sibling", "found", "old", "new", "tried"]
    assert "has the same parent as done" in found["sibling"]
    assert "linked to done" in found["found"]
    assert "1 failed attempt (last: Patched the parser)" in found["tried"]


@pytest.mark.slow
def test_a_chain_ten_thousand_deep(repo):
    # Straight into the index: importing so many is another test's business.
    repo.add("x-0", "other")
    api = repo.api
    with api.rehearsal() as change:
        for n in range(1, 10_000):
            registers = {"id": f"x-{n}", "title": "T", "dep/blocks/0": {"id": f"x-{n - 1}"}}
            change.index.put("issues", f"{n:032x}", {k: (1, "", v) for k, v in registers.items()})
        change.index.settle()
        first, _ = api.next()
    assert "starts the critical path, a chain of 10,000 issues" in first.data["reasons"]


ISSUES = st.lists(
    st.tuples(
        st.integers(0, 4),
        st.none() | st.integers(-50, 400),
        st.lists(
            st.tuples(st.integers(0, 7), st.sampled_from(["blocks", "parent-child", "waits-for"])),
            max_size=2,
        ),
    ),
    min_size=1,
    max_size=8,
)


@pytest.mark.slow
def test_on_any_graph_it_ranks_exactly_the_ready_leaves_with_p0_first(repo):
    @settings(max_examples=60)
    @given(ISSUES)
    def check(issues):
        lines = [
            record(
                f"x-{n}",
                priority=priority,
                due_at=due and hours(due),
                dependencies=[edge(f"x-{m}", kind) for m, kind in edges if m != n],
            )
            for n, (priority, due, edges) in enumerate(issues)
        ]
        parents = {
            e["depends_on_id"] for i in lines for e in i["dependencies"] if e["type"][0] == "p"
        }
        api = repo.api
        with api.rehearsal():
            api.import_issues(jsonl(*lines).encode())
            ready = {issue.id for issue in api.ready()}
            found = next_issues(
                api._space,
            )
            assert [i.id for i in next_issues(api._space, limit=2)] == [i.id for i in found[:2]]
        assert sorted(issue.id for issue in found) == sorted(ready - parents)
        urgent = ["P0" in " ".join(issue.data["reasons"]) for issue in found]
        assert urgent == sorted(urgent, reverse=True)

    check()


def test_claim_takes_what_next_offers_to_that_session(repo):
    repo.load(
        *(record(name) for name in ("a", "epic")), *(record(name, **under("epic")) for name in "yz")
    )
    repo.beads("close", "y", "--session", "one")
    assert repo.ids("next", "--session", "two") == ["a", "z"]
    assert repo.ids("next", "--session", "one") == ["z", "a"]
    assert repo.json("claim", "--next", "--session", "one")["id"] == "z"
    assert repo.ids("next", "--session", "two") == ["a"]


@pytest.mark.parametrize("command", ["next", "stats", "stale"])
def test_planning_is_a_light_read(repo, command):
    repo.add("x-1")
    log = repo.beads(command, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.split("|")[-1].strip() for line in log[log.index("| site") :].splitlines()}
    assert "_sqlite3" in loaded
    assert not loaded & {"pygit2", "click"}
    # `next` has to find its session, and read what that did.
    assert command == "next" or not loaded & {"cbor2", "subprocess", "typing", "dataclasses"}


@pytest.mark.slow
def test_the_simulation_sees_a_chain_that_priority_order_leaves_for_last(tmp_path):
    chain = [record(f"c-{n}", priority=3, **needs(f"c-{n - 1}")) for n in range(10)]
    (tmp_path / "a.jsonl").write_text(jsonl(*chain, *(record(f"x-{n}") for n in range(30))))
    command = [sys.executable, ROOT / "contrib/bench/simulate.py", tmp_path, "--seeds", "3"]
    first, second = (subprocess.check_output(command, text=True) for _ in range(2))
    assert first == second
    by_priority, _, by_rank = map(float, first.splitlines()[-1].split("|")[4].split("/"))
    assert by_rank < by_priority


@needs_data
def test_real_work_is_ranked_from_the_known_ready_set(repo):
    repo.api.import_issues(DATA / "merge/merged.jsonl")
    found = ranked(repo)
    ready = set((DATA / "merge/merged.ready.txt").read_text().split())
    assert set(found) < ready
    for held_back in ready - set(found):
        children = repo.api.issues(parent=held_back)
        assert children, held_back


@pytest.mark.parametrize("target", ["x-absent", "external:ci:run-12"])
@pytest.mark.parametrize("kind", ["blocks", "parent-child", "waits-for", "related"])
@pytest.mark.slow
def test_an_edge_that_leads_nowhere_holds_up_no_ranking(repo, target, kind):
    repo.add("x-1")
    api = repo.api
    api.create("Waits", id="x-2", deps=[(kind, target)], priority=1)
    assert [issue.id for issue in api.next()] == ["x-2", "x-1"]
    assert api.stats()["summary"]["ready_issues"] == 2
    assert api.claim_next().id == "x-2"
