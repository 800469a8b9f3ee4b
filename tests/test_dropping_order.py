"""Dropped work leaves no gap in an order, whichever change comes first and in whichever clone."""

from itertools import pairwise, permutations

import pytest
from support import edge, record, sync

CHAIN = ["x-a", "x-b", "x-c", "x-d"]


def chain(repo):
    repo.add(CHAIN[0])
    for before, then in pairwise(CHAIN):
        repo.add(then, blocked_by=before)


def phases(repo):
    repo.add("x-a")
    repo.add("x-phase", issue_type="epic", blocked_by="x-a")
    repo.add("x-part", parent="x-phase")


def ready(repo):
    return sorted(issue.id for issue in repo.api.ready())


def pair(world, build):
    remote = world.bare()
    build(a := world.clone(remote, "a"))
    a.api.sync()
    return a, world.clone(remote, "b")


@pytest.mark.parametrize("dropped", [*permutations(CHAIN[1:])])
def test_a_task_that_is_taken_back_has_its_turn(repo, dropped):
    chain(repo)
    for id in dropped:
        repo.api.close(id, not_planned=True)
    repo.api.reopen("x-d")
    assert ready(repo) == ["x-a"]
    repo.api.close("x-a")
    assert ready(repo) == ["x-d"]


def test_finished_work_that_is_reopened_comes_first_again(repo):
    chain(repo)
    repo.api.close("x-a")
    repo.api.close("x-b", not_planned=True)
    assert ready(repo) == ["x-c"]
    repo.api.reopen("x-a")
    assert ready(repo) == ["x-a"]


def test_what_comes_under_a_dropped_phase_waits_for_the_one_before(repo):
    phases(repo)
    repo.add("x-moved")
    repo.api.close_all(["x-part", "x-phase"], not_planned=True)
    assert "x-part waits for x-a" in repo.beads("reopen", "x-part").stderr
    repo.add("x-late", parent="x-phase")
    repo.api.update("x-moved", parent="x-phase")
    assert ready(repo) == ["x-a"]
    repo.api.undo()
    assert ready(repo) == ["x-a", "x-moved"]


@pytest.mark.parametrize("turns", [1, -1])
def test_two_clones_drop_neighbours(world, turns):
    a, b = pair(world, chain)
    a.api.close("x-b", not_planned=True)
    b.api.close("x-c", not_planned=True)
    sync(*(a, b)[::turns])
    assert ready(a) == ready(b) == ["x-a"]


@pytest.mark.parametrize("turns", [1, -1])
def test_another_clone_adds_work_behind_what_is_dropped(world, turns):
    a, b = pair(world, phases)
    a.api.close("x-phase", not_planned=True)
    b.add("x-late", parent="x-phase")
    b.add("x-next", blocked_by="x-phase")
    sync(*(a, b)[::turns])
    assert ready(a) == ready(b) == ["x-a"]


def test_a_merge_does_not_bring_back_an_edge_that_was_taken_away(world):
    a, b = pair(world, chain)
    a.api.close("x-b", not_planned=True)
    a.api.remove_dependency("x-c", "x-a")
    b.add("x-other")
    sync(a, b)
    assert ready(b) == ["x-a", "x-c", "x-other"]


def test_a_merge_leaves_the_edges_of_another_tracker_as_they_are(world):
    a, b = pair(world, lambda repo: repo.add("x-a"))
    gone = {"status": "closed", "close_reason": "Won't fix", "dependencies": [edge("x-a")]}
    a.load(record("x-b", **gone), record("x-c", dependencies=[edge("x-b")]))
    b.add("x-other")
    sync(a, b)
    assert ready(b) == ["x-a", "x-c", "x-other"]
