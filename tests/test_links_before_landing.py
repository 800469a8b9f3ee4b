"""Commits that are tied to an issue and then amended, rebased, squashed or dropped."""

import pytest
from support import Clone, sync
from test_landing import a, do, forge, land  # noqa: F401
from test_links import subjects, why

from gitbeads.errors import InvalidInput

pytestmark = pytest.mark.slow


def shas(clone, id="x-1"):
    return {commit["sha"] for commit in clone.api.commits(id)}


@pytest.fixture
def both(pair):
    """Two clones with some code, and the issues x-1 and x-2."""
    one, other = pair
    one.add("x-2")
    one.commit("Start", start="1")
    do(one, "push -q")
    do(other, "pull -q")
    return pair


@pytest.mark.parametrize("by", ["an amend", "a new commit"])
@pytest.mark.parametrize("looks", [True, False])
@pytest.mark.parametrize(
    ("message", "owners"),
    [("Reworded\n\nBead: x-1", ["x-1"]), ("Work\n\nBead: x-2", ["x-2"]), ("Work", [])],
)
def test_a_corrected_message_is_the_one_that_counts(both, by, looks, message, owners):
    one, other = both
    one.commit("Work\n\nBead: x-1", work="1")
    assert subjects(one) == ["Work"]
    date = ["--date=2031-01-01T00:00:00"] if by == "a new commit" and owners else []
    one.git("commit", "-q", "--amend", "-m", message, *date)
    head = one.git("rev-parse", "HEAD")
    if looks:
        assert shas(one) == ({head} if owners == ["x-1"] else set())
    do(one, "push -q")
    one.api.close("x-1")
    sync(one, other)
    do(other, "pull -q")
    for clone in both:
        assert why(clone, "work", 1) == owners
        assert [shas(clone, id) for id in ("x-1", "x-2")] == [
            {head} if id in owners else set() for id in ("x-1", "x-2")
        ]


def test_a_trailer_that_was_corrected_on_a_branch_is_not_found_in_the_squash(a, forge):  # noqa: F811
    a.add("x-2")
    a.commit("Third\n\nBead: x-1", third="1")
    assert subjects(a) == ["Third"]
    a.git("commit", "-q", "--amend", "-m", "Third\n\nBead: x-2")
    assert subjects(a, "x-2") == ["Third"]
    do(a, "push -q origin work")
    land(forge, "squash")
    do(a, "checkout -q main", "pull -q")
    assert (subjects(a), subjects(a, "x-2")) == ([], ["Squashed"])


def test_a_commit_is_listed_for_as_long_as_a_branch_or_a_checkout_has_it(both, tmp_path):
    one, _ = both
    do(one, "checkout -qb try")
    tip = one.commit("Try\n\nBead: x-1", tried="1")
    assert shas(one) == {tip}
    do(one, "checkout -q main", f"worktree add -q --detach {tmp_path}/aside try")
    assert shas(one) == {tip}
    do(one, "branch -D try")
    assert shas(one) == {tip}
    do(one, f"worktree remove {tmp_path}/aside")
    assert (shas(one), one.api.issue_page("x-1").commits) == (set(), [])


@pytest.mark.parametrize("tie", ["trailer", "link"])
@pytest.mark.parametrize("way", ["merge", "rebase", "squash"])
def test_open_work_gets_what_its_commit_landed_as(world, remote, a, forge, tie, way):  # noqa: F811
    a.commit("Third\n\nBead: x-1" if tie == "trailer" else "Third", third="1")
    a.api.link("x-1", "HEAD") if tie == "link" else subjects(a)
    do(a, "push -q origin work")
    land(forge, way)
    do(a, "checkout -q main", "pull -q --prune", "branch -D work")
    a.api.sync()
    landed = a.git("log", "-1", "--format=%H", "--", "third")
    for clone in (a, world.clone(remote, "fresh")):
        assert (shas(clone), why(clone, "third", 1)) == ({landed}, ["x-1"])
    assert a.api.get("x-1").status == "open"


@pytest.mark.parametrize("tie", ["trailer", "link"])
def test_a_new_index_finds_what_landed_unseen(a, forge, tie):  # noqa: F811
    a.commit("Third\n\nBead: x-1" if tie == "trailer" else "Third", third="1")
    a.api.link("x-1", "HEAD") if tie == "link" else subjects(a)
    do(a, "push -q origin work")
    land(forge, "squash")
    do(a, "checkout -q main", "pull -q")
    a.drop_index()
    assert why(a, "third", 1) == ["x-1"]


def test_a_squash_that_was_made_here_and_pushed_later_is_linked(a):  # noqa: F811
    a.commit("Third\n\nBead: x-1", third="1")
    assert subjects(a) == ["Third"]
    do(a, "checkout -q main", "merge -q --squash work", "commit -qm Squashed", "branch -D work")
    assert subjects(a) == []
    do(a, "push -q")
    assert subjects(a) == ["Squashed"]


@pytest.mark.parametrize("change", ["nothing", "the subject", "the lines"])
def test_a_link_made_by_hand_moves_to_the_commit_that_was_pushed(both, change):
    one, other = both
    other.commit("Other", other="1")
    do(other, "push -q")
    one.commit("Work", work="1")
    one.api.link("x-1", "HEAD")
    sync(one, other)
    if change == "the lines":
        (one.path / "work").write_text("2")
        do(one, "commit -qa --amend --no-edit")
    elif change == "the subject":
        do(one, "commit -q --amend -m Reworded")
    do(one, "pull -q --rebase", "push -q")
    sync(one, other)
    assert shas(one) == shas(other) == {one.git("rev-parse", "HEAD")}
    one.api.link("x-1", "HEAD", remove=True)
    assert shas(one) == set()


def test_a_link_to_a_release_branch_stays_when_the_commit_is_picked_for_main(both):
    one, _ = both
    do(one, "checkout -qb release")
    fix = one.commit("Fix\n\nBead: x-1", fix="1")
    one.api.link("x-1", "HEAD")
    do(one, "checkout -q main", "commit -q --allow-empty -m On", "cherry-pick release", "push -q")
    one.api.close("x-1")
    assert shas(one) == {fix, one.git("rev-parse", "HEAD")}


def test_a_removed_link_does_not_come_back_as_the_squash(a, forge):  # noqa: F811
    a.commit("Third\n\nBead: x-1", third="1")
    a.api.link("x-1", "HEAD", remove=True)
    do(a, "push -q origin work")
    land(forge, "squash")
    do(a, "checkout -q main", "pull -q")
    a.api.close("x-1")
    assert subjects(a) == []


def test_a_close_that_was_undone_links_again(a, forge):  # noqa: F811
    a.commit("Third\n\nBead: x-1", third="1")
    do(a, "push -q origin work")
    land(forge, "squash")
    do(a, "checkout -q main", "pull -q")
    a.api.close("x-1")
    a.api.undo()
    a.api.close("x-1")
    assert why(a) == ["x-1"]


@pytest.mark.parametrize("tie", ["trailer", "link"])
@pytest.mark.parametrize("where", ["here", "isolated", "a worktree"])
def test_a_commit_that_was_changed_further_is_found_once_its_branch_is_gone(
    both, tmp_path, tie, where
):
    one, other = both
    if where == "isolated":
        one.beads("init", "--isolate-branches")
    aside = Clone(tmp_path / "aside") if where == "a worktree" else one
    do(one, "checkout -qb work" if aside is one else f"worktree add -q -b work {aside.path}")
    aside.api.comment("x-2", "On the branch")
    aside.commit("Work\n\nBead: x-1" if tie == "trailer" else "Work", work="1")
    aside.api.link("x-1", "HEAD") if tie == "link" else subjects(aside)
    aside.commit("Fix\n\nBead: x-2" if where == "a worktree" else "Fix", work="2")
    aside.api.ready()
    do(aside, "push -q origin work")
    land(other, "squash")
    do(one, "checkout -q main" if aside is one else f"worktree remove {aside.path}")
    do(one, "branch -D work", "pull -q --prune")
    assert subjects(one) == ["Squashed"]


def test_a_commit_that_no_command_saw_is_found_among_many(both):
    one, other = both
    subjects(one)
    do(one, "checkout -qb work")
    one.commit("Work\n\nBead: x-1", work="1")
    do(one, "push -q origin work", "checkout -qb busy main")
    for number in range(120):
        one.git("commit", "--allow-empty", "-m", f"Step {number}\n\nBead: x-2")
    land(other, "squash")
    do(one, "checkout -q main", "pull -q")
    assert why(one, "work", 1) == ["x-1"]


def test_a_copy_of_a_branch_that_is_behind_links_nothing(world, remote, both):
    one, other = both
    do(one, "checkout -qb work")
    one.commit("Work\n\nBead: x-1", work="1")
    do(one, "push -q origin work")
    do(other, "fetch -q", "checkout -q work")
    assert subjects(one) == subjects(other) == ["Work"]
    one.git("commit", "-q", "--amend", "-m", "Work\n\nBead: x-2")
    one.api.ready()
    do(one, "push -qf origin work")
    land(world.clone(remote, "forge", init=False), "squash")
    for clone in both:
        do(clone, "checkout -q main", "pull -q --prune")
    sync(one, other)
    assert why(one, "work", 1) == why(other, "work", 1) == ["x-2"]


@pytest.mark.parametrize("way", ["merge", "squash"])
@pytest.mark.parametrize("tie", ["trailer", "link"])
def test_an_amend_of_all_of_a_commit_drops_its_trailer_and_keeps_its_link(both, tie, way):
    one, other = both
    do(one, "checkout -qb work")
    one.commit("Work\n\nBead: x-1" if tie == "trailer" else "Work", work="1")
    one.api.link("x-1", "HEAD") if tie == "link" else subjects(one)
    if tie == "link":
        (one.path / "work").write_text("2")
    do(one, "commit -qa --amend -m Reworded", "push -q origin work")
    land(other, way)
    do(one, "checkout -q main", "pull -q")
    assert subjects(one) == (
        [] if tie == "trailer" else ["Squashed" if way == "squash" else "Reworded"]
    )


def test_links_follow_an_amend_of_the_default_branch(repo):
    repo.add("x-1")
    repo.add("x-2")
    repo.commit("Start")
    do(repo, "checkout -qb work")
    repo.commit("Work", work="1")
    repo.api.close("x-1")
    do(repo, "checkout -q main", "merge -q --squash work", "commit -qm Squashed")
    assert subjects(repo) == ["Squashed"]
    do(repo, "commit -q --amend -m Reworded")
    assert subjects(repo) == ["Reworded"]
    repo.commit("More\n\nBead: x-1", more="1")
    assert why(repo, "more", 1) == ["x-1"]
    repo.git("commit", "-q", "--amend", "-m", "More\n\nBead: x-2")
    assert (subjects(repo), why(repo, "more", 1)) == (["Reworded"], ["x-2"])


@pytest.mark.parametrize("revision", ["^HEAD", "refs/beads/main"])
def test_only_a_commit_of_the_code_can_be_linked(both, revision):
    with pytest.raises(InvalidInput, match="not a commit of the code"):
        both[0].api.link("x-1", revision)
