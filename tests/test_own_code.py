"""Which commits are an issue's own, wherever and whenever it is closed."""

import time

import pytest
from support import sync
from test_growth import gits
from test_landing import do
from test_links import subjects, why

from gitbeads import Tracker
from gitbeads.model import times

pytestmark = pytest.mark.slow


@pytest.fixture
def one(pair):
    one, _ = pair
    one.add("x-2")
    one.commit("Start", start="1")
    do(one, "push -q")
    return one


@pytest.fixture
def later(travel, monkeypatch):
    """Lets ten minutes pass, for us and for git."""

    def wait():
        travel(10)
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            monkeypatch.setenv(name, f"@{times.now() // times.SECOND + 60} +0000")

    return wait


def begin(clone, id, branch, start="main"):
    clone.api.claim(id, local=True)
    do(clone, f"checkout -qb {branch} {start}")
    for step in (1, 2):
        clone.commit(f"{branch} {step}", **{branch: f"{step}\n"})


def merge(clone, branch, way="merge"):
    steps = {
        "merge": [f"merge -q --no-ff --no-edit {branch}"],
        "forward": [f"merge -q --ff-only {branch}"],
        "rebase": ["commit -q --allow-empty -m Other", f"cherry-pick main..{branch}"],
        "squash": [f"merge -q --squash {branch}", "commit -qm Squashed"],
    }
    do(clone, "checkout -q main", *steps[way], "push -q")


@pytest.mark.parametrize("way", ["merge", "forward", "rebase"])
@pytest.mark.parametrize("order", ["high low mid", "mid low high", "low high mid"])
def test_a_stack_has_the_same_links_whichever_part_is_closed_before_its_merge(
    pair, one, way, order
):
    for part in ("low", "mid", "high"):
        one.add(f"x-{part}")
        one.api.claim(f"x-{part}", local=True)
    for part in ("low", "mid", "high"):
        do(one, f"checkout -qb {part}")
        one.commit(part, **{part: "1"})
    for number, part in enumerate(order.split()):
        do(one, f"checkout -q {part}")
        one.api.close(f"x-{part}", when_merged=number == 2)
        merge(one, "high", way) if number == 0 else do(one, "checkout -q main")
        sync(*pair)
    do(pair[1], "pull -q")
    for clone in pair:
        for part in order.split():
            assert (subjects(clone, f"x-{part}"), why(clone, part, 1)) == ([part], [f"x-{part}"])


@pytest.mark.parametrize("way", ["merge", "rebase", "squash"])
@pytest.mark.parametrize("where", ["its branch", "its branch, caught up", "main", "other work"])
def test_work_that_is_closed_after_its_merge_has_the_commits_of_its_branch(one, later, way, where):
    begin(one, "x-1", "work")
    merge(one, "work", way)
    later()
    if where == "main":
        do(one, "branch -D work")
    elif where == "other work":
        begin(one, "x-2", "next")
    else:
        do(one, "checkout -q work", "status" if where == "its branch" else "reset -q --hard main")
    one.api.close("x-1")
    assert subjects(one) == (["Squashed"] if way == "squash" else ["work 1", "work 2"])
    assert one.api.inbox() == []


@pytest.mark.parametrize("claimed", [True, False])
@pytest.mark.parametrize("where", ["work", "main"])
def test_the_next_issue_has_nothing_of_a_branch_that_was_merged(one, later, claimed, where):
    begin(one, "x-1", "work")
    one.api.close("x-1")
    merge(one, "work")
    later()
    do(one, f"checkout -q {where}")
    if claimed:
        one.api.claim("x-2", local=True)
    one.api.close("x-2")
    assert (subjects(one), subjects(one, "x-2")) == (["work 1", "work 2"], [])


def test_a_branch_is_not_that_of_an_earlier_claim(one, later):
    one.api.claim("x-2", local=True)
    later()
    begin(one, "x-1", "work")
    merge(one, "work", "squash")
    one.api.close("x-2")
    one.api.close("x-1")
    assert (subjects(one), subjects(one, "x-2")) == (["Squashed"], [])


def test_a_colleagues_issue_has_nothing_of_the_work_in_hand(one):
    Tracker(one.path, actor="colleague").update("x-2", assignee="colleague")
    begin(one, "x-1", "work")
    one.api.close("x-2")
    one.api.close("x-1")
    merge(one, "work")
    assert (subjects(one), subjects(one, "x-2")) == (["work 1", "work 2"], [])


def test_what_was_written_before_the_claim_is_not_its_work(one, later):
    do(one, "checkout -qb develop")
    one.commit("Chore", chore="1")
    later()
    begin(one, "x-1", "work", "develop")
    one.api.close("x-1")
    merge(one, "work")
    assert subjects(one) == ["work 1", "work 2"]


@pytest.mark.parametrize("then", ["claim", "review"])
def test_work_that_was_all_written_before_its_claim_is_its_own(one, monkeypatch, then):
    do(one, "checkout -qb work")
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2020-01-01T00:00:00")
    one.commit("Early", early="1")
    monkeypatch.delenv("GIT_AUTHOR_DATE")
    one.commit("Last", last="1")
    one.api.claim("x-1", local=True) if then == "claim" else one.api.request_review("x-1")
    one.api.close("x-1")
    merge(one, "work")
    assert subjects(one) == ["Early", "Last"]


def test_the_next_issue_on_a_branch_takes_its_commits_back(one, later):
    begin(one, "x-1", "work")
    one.api.close("x-1")
    later()
    one.api.claim("x-2", local=True)
    one.commit("Next", next="1")
    merge(one, "work")
    assert "Next" in subjects(one)
    do(one, "checkout -q work")
    one.api.close("x-2")
    assert (subjects(one), subjects(one, "x-2")) == (["work 1", "work 2"], ["Next"])


def test_a_link_made_by_hand_stays_when_lesser_work_gets_the_commit(one):
    begin(one, "x-1", "work")
    do(one, "checkout -qb upper")
    one.commit("Upper", upper="1")
    Tracker(one.path, actor="colleague").close("x-2")
    merge(one, "upper")
    one.api.link("x-2", "work")
    do(one, "checkout -q work")
    one.api.close("x-1")
    assert (subjects(one), subjects(one, "x-2")) == (["work 1", "work 2"], ["Upper", "work 2"])


def test_a_fix_on_the_branch_of_earlier_work_has_no_trailer_of_the_next(one):
    one.beads("hooks", "install")
    one.beads("config", "set", "commits.trailer", "true")
    one.beads("claim", "x-1")
    do(one, "checkout -qb work")
    one.commit("Work", work="1")
    one.beads("review", "request", "x-1")
    one.beads("claim", "x-2")
    do(one, "checkout -qb next main")
    one.commit("Next", next="1")
    do(one, "checkout -q work")
    one.commit("Fix", work="2")
    said = [
        one.git("log", "-1", "--format=%(trailers)", at, "--") for at in ("work~", "next", "work")
    ]
    assert said == ["Bead: x-1", "Bead: x-2", ""]


def test_a_claim_that_waits_for_its_merge_is_not_named_on_the_branch_of_the_next(one):
    one.beads("hooks", "install")
    one.beads("config", "set", "commits.trailer", "true")
    said = []
    for id, branch in (("x-1", "first"), ("x-2", "second")):
        time.sleep(1)  # git's clock has whole seconds
        one.beads("claim", id)
        do(one, f"checkout -qb {branch} main")
        for step in "12":
            one.commit("Work", text=branch + step)
            said.append(one.git("log", "-1", "--format=%(trailers)"))
    assert said == ["Bead: x-1"] * 2 + ["Bead: x-2"] * 2


@pytest.mark.parametrize("where", ["main", "closed work", "a colleague's branch"])
@pytest.mark.parametrize("way", ["merge", "squash"])
def test_work_that_is_closed_elsewhere_before_its_merge_is_linked_and_holds_nothing_up(
    pair, one, later, where, way
):
    begin(one, "x-1", "work")
    later()
    do(one, "checkout -q main")
    if where == "closed work":
        begin(one, "x-2", "next")
        one.api.close("x-2")
    elif where == "a colleague's branch":
        do(pair[1], "pull -q", "checkout -qb theirs")
        pair[1].commit("Theirs", theirs="1")
        do(pair[1], "push -q origin theirs")
        do(one, "fetch -q", "checkout -q theirs")
    one.api.create("Next", id="x-3", blocked_by="x-1")
    one.api.close("x-1")
    assert one.api.claim_next(ids=["x-3"], local=True).id == "x-3"
    merge(one, "work", way)
    assert subjects(one) == (["Squashed"] if way == "squash" else ["work 1", "work 2"])


@pytest.mark.parametrize("is_part", [True, False])
def test_a_side_issue_takes_no_commits_of_the_claim_unless_it_is_a_part_of_it(one, is_part):
    one.api.create("Side", id="x-3", parent="x-1" if is_part else None)
    begin(one, "x-1", "work")
    one.api.close("x-3")
    one.commit("Last", last="1")
    one.api.close("x-1")
    merge(one, "work")
    first = ["work 1", "work 2"]
    wanted = (["Last"], first) if is_part else (["Last", *first], [])
    assert (subjects(one), subjects(one, "x-3")) == wanted


def test_the_name_of_a_branch_may_be_used_again(one, later):
    for id in ("x-1", "x-2"):
        one.api.claim(id, local=True)
        do(one, "checkout -qb fix")
        one.commit(f"Of {id}", text=id)
        merge(one, "fix")
        do(one, "branch -D fix")
        later()
    one.api.close_all(["x-1", "x-2"])
    assert (subjects(one), subjects(one, "x-2")) == (["Of x-1"], ["Of x-2"])


def test_of_two_claims_on_one_branch_the_later_has_what_followed_it(one, later):
    begin(one, "x-1", "work")
    later()
    one.api.claim("x-2", local=True)
    one.commit("Next", next="1")
    one.api.close_all(["x-1", "x-2"])
    merge(one, "work")
    assert (subjects(one), subjects(one, "x-2")) == (["work 1", "work 2"], ["Next"])


@pytest.mark.parametrize("how", ["branch -m final", "checkout -qb final"])
def test_work_is_closed_with_its_code_under_another_name(one, how):
    begin(one, "x-1", "work")
    do(one, how)
    one.api.close("x-1")
    [item] = one.api.inbox()
    assert "lacks final" in item["text"]


def test_closing_many_claims_asks_git_no_more_than_closing_a_few(one):
    do(one, "checkout -qb work")
    one.commit("Work", work="1")
    counts = []
    for many in (3, 12):
        ids = [f"x-{many}n{number}" for number in range(many)]
        one.add(*ids)
        one.api.claim_all(ids, local=True)
        counts.append(len(gits(one, "close", *ids)))
    assert counts[1] <= counts[0]


def fix_a_colleagues_branch(pair):
    one, other = pair
    do(other, "pull -q", "checkout -qb theirs")
    other.commit("Theirs", their="1")
    do(other, "push -q origin theirs")
    do(one, "fetch -q", "checkout -q theirs")
    one.commit("Fix", their="2")


@pytest.mark.parametrize("why_not", ["the work is on main", "it is a colleague's"])
def test_a_branch_that_may_be_other_work_is_not_taken_for_that_of_a_claim(
    pair, one, later, why_not
):
    one.api.claim("x-1", local=True)
    later()
    if why_not == "the work is on main":
        one.commit("Work", work="1")
        do(one, "push -q", "checkout -qb theirs")
        one.commit("Typo", typo="1")
    else:
        fix_a_colleagues_branch(pair)
    merge(one, "theirs", "squash")
    one.api.close("x-1")
    assert subjects(one) == []


def test_a_fix_on_a_colleagues_branch_has_no_trailer_of_a_claim_with_its_own(pair, one):
    one.beads("hooks", "install")
    one.beads("config", "set", "commits.trailer", "true")
    begin(one, "x-1", "mine")
    assert one.git("log", "-1", "--format=%(trailers)") == "Bead: x-1"
    fix_a_colleagues_branch(pair)
    assert one.git("log", "-1", "--format=%(trailers)") == ""
