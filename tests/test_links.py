"""The link from code to its reasons: made when work lands, and kept through all that follows."""

import pytest
from support import sync
from test_landing import a, do, edit, forge, land  # noqa: F401

from gitbeads import Tracker
from gitbeads.errors import InvalidInput, NotFound

pytestmark = pytest.mark.slow


def why(clone, path="text", line=11):
    return [issue["id"] for commit in clone.api.why(path, line) for issue in commit["issues"]]


def subjects(clone, id="x-1"):
    return sorted(commit["subject"] for commit in clone.api.commits(id))


@pytest.mark.parametrize("way", ["merge", "rebase", "squash"])
@pytest.mark.parametrize("seen_by", ["the author", "a clone without the branch"])
def test_landed_commits_are_linked_in_every_clone(world, remote, a, forge, way, seen_by):  # noqa: F811
    a.api.close("x-1", when_merged=seen_by == "the author")
    a.api.sync()
    land(forge, way)
    if seen_by == "the author":
        do(a, "checkout -q main", "pull -q")
        a.api.sync()
    fresh = world.clone(remote, "fresh")
    assert subjects(fresh) == (["Squashed"] if way == "squash" else ["First", "Second"])
    assert (why(fresh), why(fresh, "new", 1), why(fresh, line=31)) == (["x-1"], ["x-1"], [])


@pytest.mark.parametrize("way", ["merge", "rebase", "squash"])
def test_stacked_work_has_its_own_commits(a, forge, way):  # noqa: F811
    a.add("x-2")
    a.api.close("x-1")
    a.commit("Third", upper="file")
    a.api.close("x-2")
    do(a, "push -q origin work")
    land(forge, way)
    do(a, "checkout -q main", "pull -q")
    apart = (["First", "Second"], ["Third"])
    assert (subjects(a), subjects(a, "x-2")) == ((["Squashed"],) * 2 if way == "squash" else apart)


@pytest.mark.parametrize("between", ["a rebase", "an amend", "a reopening", "a rejection"])
def test_a_commit_belongs_to_the_work_that_was_first_handed_in_with_it(a, between):  # noqa: F811
    a.add("x-2")
    api, lead = a.api, Tracker(a.path, actor="lead")
    api.request_review("x-1") if between == "a rejection" else api.close("x-1")
    if between == "a rebase":
        do(a, "checkout -q main", "commit -q --allow-empty -m Other", "push -q", "rebase main work")
    elif between == "an amend":
        do(a, "commit -q --amend -m Second --date=2020-01-01T00:00:00")
    a.commit("Of the next", upper="file")
    api.close("x-2")
    reworked = ["Rework"] if between in ("a reopening", "a rejection") else []
    if reworked:
        lead.reject("x-1", "No") if between == "a rejection" else api.reopen("x-1")
        a.commit("Rework", rework="file")
        api.close("x-1")
    do(a, "checkout -q main", "merge -q --no-ff --no-edit work", "push -q")
    assert subjects(a) == sorted(["First", "Second", *reworked])
    assert subjects(a, "x-2") == ["Of the next"]


@pytest.mark.parametrize("then", ["more code", "no more code"])
def test_work_that_was_reopened_before_its_landing_was_seen_is_linked(a, forge, then):  # noqa: F811
    a.api.close("x-1")
    land(forge, "squash")
    a.api.reopen("x-1")
    do(a, "checkout -q main", "pull -q")
    if then == "more code":
        do(a, "checkout -qb again")
        a.commit("Again", again="1")
    a.api.close("x-1")
    do(a, "checkout -q main", "merge -q @{-1}" if then == "more code" else "status", "push -q")
    assert why(a) == ["x-1"]


def test_a_late_commit_is_linked_if_the_merge_names_the_branch(a, forge):  # noqa: F811
    a.api.close("x-1")
    a.commit("Fix", fix="1")
    do(a, "push -q origin work", "checkout -q main", "branch -D work")
    land(forge, "merge")
    do(a, "pull -q --prune")
    assert subjects(a) == ["First", "Fix", "Second"]


def test_a_child_that_is_renumbered_takes_its_commits_along(pair):
    for clone in pair:
        clone.git("config", "user.name", "One person")
        Tracker(clone.path).create("Child", id="x-1.1")
    one, other = pair
    one.commit("Of one\n\nBead: x-1.1", one="1")
    one.git("push", "-q")
    one.api.sync()
    other.git("checkout", "-qb", "work")
    other.commit("Of the other\n\nCloses: x-1.1", other="1")
    other.api.sync()
    do(other, "checkout -q main", "pull -q", "merge -q --no-edit work", "push -q")
    sync(other, one)
    one.git("pull", "-q")
    for clone in pair:
        assert (why(clone, "one", 1), why(clone, "other", 1)) == (["x-1.1"], ["x-1.2"])
        assert [clone.api.get(id).status for id in ("x-1.1", "x-1.2")] == ["open", "closed"]


def test_a_squash_beside_a_change_to_the_next_lines_is_linked(a, forge):  # noqa: F811
    a.api.close("x-1")
    edit(forge, "line 12\n", "twelve\n", "Near")
    land(forge, "squash")
    edit(forge, "line 20\n", "twenty\n", "After")
    do(forge, "push -q")
    do(a, "checkout -q main", "pull -q")
    assert subjects(a) == ["Squashed"]


@pytest.mark.parametrize("tie", ["trailer", "link"])
def test_work_that_is_closed_after_its_squash_is_linked(a, forge, tie):  # noqa: F811
    a.commit("Third\n\nBead: x-1" if tie == "trailer" else "Third", third="1")
    if tie == "link":
        a.api.link("x-1", "HEAD")
    do(a, "push -q origin work")
    land(forge, "squash")
    do(a, "checkout -q main", "pull -q")
    a.api.close("x-1")
    assert why(a) == ["x-1"]


def test_a_link_that_was_removed_stays_so_after_a_rebase_and_an_export(world, a):  # noqa: F811
    a.commit("Wrong\n\nBead: x-1", wrong="1")
    a.api.link("x-1", "HEAD~1")
    other = world.clone(a, "other", init=False)
    other.api.import_issues(a.api.export_text().encode())
    assert subjects(other) == ["Second", "Wrong"]
    a.api.link("x-1", ["HEAD", "HEAD~1"], remove=True)
    other.api.import_issues(a.api.export_text().encode())
    do(a, "checkout -q main")
    a.commit("Other", other="1")
    do(a, "rebase -q main work", "checkout -q main", "merge -q work", "push -q")
    for clone in (a, other):
        assert (subjects(clone), why(clone, "wrong", 1)) == ([], [])


def test_links_follow_their_issue(world, pair):
    one, other = pair
    named = one.commit("Named\n\nBead: x-1", named="1")
    plain = one.commit("Plain", plain="1")
    one.git("push", "-q")
    assert [commit["sha"] for commit in one.json("link", "x-1", "HEAD")].count(plain) == 1
    api = one.api
    api.close("x-1", no_code=True)
    api.reopen("x-1")
    api.delete("x-1")
    api.restore("x-1")
    api.update("x-1", new_id="x-renamed")
    one.commit("Late\n\nCloses: x-1", late="1")
    one.git("push", "-q")
    assert api.get("x-renamed").status == "closed"
    api.create("The original", id="x-original")
    api.reopen("x-renamed")
    api.close("x-renamed", duplicate_of="x-original")
    sync(one, other)
    other.git("pull", "-q")
    moved = world.clone(one, "moved", init=False)
    moved.api.import_issues(api.export_text().encode())
    for clone in (one, other, moved):
        for id in ("x-renamed", "x-original"):
            assert subjects(clone, id) == ["Late", "Named", "Plain"]
        for file in ("named", "plain", "late"):
            assert why(clone, file, 1) == ["x-renamed", "x-original"]

    with pytest.raises(NotFound, match="no one commit"):
        api.link("x-original", plain, remove=True)
    api.link("x-renamed", [named[:8], plain], remove=True)
    sync(one, other)
    other.drop_index()
    assert (subjects(other, "x-renamed"), why(other, "named", 1)) == (["Late"], [])
    api.undo()
    api.delete("x-renamed")
    assert subjects(one, "x-original") == ["Late", "Named", "Plain"]


def test_an_id_that_is_used_again_does_not_take_the_old_commits(repo, travel):
    repo.add("x-1")
    repo.commit("First")
    repo.git("checkout", "-qb", "work")
    repo.commit("Old\n\nBead: x-1", old="1")
    travel(1)
    repo.api.update("x-1", new_id="x-2")
    repo.add("x-1")
    assert (subjects(repo), subjects(repo, "x-2"), why(repo, "old", 1)) == ([], ["Old"], ["x-2"])


def test_a_link_made_by_hand_outlasts_a_rebase_and_names_only_real_commits(a):  # noqa: F811
    tip = a.tip
    with pytest.raises(InvalidInput, match="not a commit"):
        a.api.link("x-1", ["HEAD", "main..work"])
    assert a.tip == tip
    a.api.link("x-1", "HEAD")
    do(a, "checkout -q main")
    a.commit("Other", other="1")
    do(a, "rebase -q main work")
    assert why(a, "new", 1) == ["x-1"]


def test_an_amended_commit_takes_the_place_of_the_one_that_had_landed(repo):
    repo.add("x-1")
    first = repo.commit("Work\n\nBead: x-1", work="1")
    assert [commit["sha"] for commit in repo.api.commits("x-1")] == [first]
    (repo.path / "work").write_text("2")
    repo.git("commit", "-qa", "--amend", "--no-edit")
    assert [commit["sha"] for commit in repo.api.commits("x-1")] == [repo.git("rev-parse", "HEAD")]


def test_a_credential_in_a_subject_stays_out_of_the_issues(pair):
    one, other = pair
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    one.commit(f"Use {token}\n\nBead: x-1")
    one.git("push", "-q")
    sync(one, other)
    assert subjects(other) == ["Use [redacted]"]
