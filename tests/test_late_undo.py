"""An undo that comes after others have acted on the change."""

import pytest
from land_support import hand_in
from support import sync

from gitbeads import Tracker, errors

SECRET = "hunter2hunter2"


@pytest.fixture
def agent(repo):
    return Tracker(repo.path, actor="agent", session="night")


def done(clone, change):
    """The commit that a change makes."""
    api = clone.api
    [commit] = api.undoably(lambda: change(api))[1]
    return commit


def test_a_purged_secret_does_not_come_back(repo):
    repo.add("x-1", description=SECRET)
    edit = done(repo, lambda api: api.update("x-1", description="Gone"))
    repo.git("update-ref", "refs/kept", edit)  # as git keeps it anyway until it prunes
    repo.api.purge(SECRET)
    with pytest.raises(errors.LostRace, match="no longer in the history"):
        repo.api.undo(edit)
    assert repo.api.get("x-1").description == "Gone"


@pytest.mark.parametrize(
    ("check", "cause"), [("true", "x-2 has landed since"), ("test ! -e a", r"since \(Rejected by")]
)
def test_an_approval_stands_once_land_has_dealt_with_it(pair, check, cause):
    here, _ = pair
    hand_in(here, "x-2", {"a": "1"}, approve=False)
    approval = done(here, lambda api: api.approve("x-2"))
    here.api.land(check=check)
    tip = here.tip
    with pytest.raises(errors.LostRace, match=cause):
        here.api.undo(approval)
    assert here.tip == tip


def test_work_that_lands_past_an_undo_comes_back_for_its_verdict(pair):
    here, other = pair
    hand_in(other, "x-2", {"a": "1"}, approve=False)
    sync(other, here)
    approval = done(here, lambda api: api.approve("x-2"))
    sync(here, other)
    here.api.undo(approval)
    other.api.land(check="true")
    assert other.api.get("x-2").status == "closed"
    sync(other, here)
    [item] = here.api.inbox()
    assert (item["kind"], here.api.review_diff("x-2").has_landed) == ("review", True)
    assert here.api.approve("x-2").status == "closed"
    sync(here, other)
    assert (other.api.get("x-2").status, other.api.inbox()) == ("closed", [])


def test_an_undone_verdict_leaves_the_check_in_force(pair):
    here, _ = pair
    hand_in(here, "x-2", {"a": "1"}, approve=False)
    here.api.set_setting("close.require", "check")
    here.git("checkout", "-q", "x-2")
    here.beads("review", "request", "x-2", "--check", "true")
    here.git("checkout", "-q", "main")
    for verdict in ("approve", "reject", "approve"):
        getattr(here.api, verdict)("x-2", "A slip")
        here.api.undo()
    here.api.approve("x-2")
    here.git("push", "-q", "origin", "x-2:main")
    assert here.api.get("x-2").status == "closed"


def keep_failing(api):
    for _ in range(3):
        api.attempt("x-1", "It hangs", failed=True)


@pytest.mark.parametrize(
    ("hold", "free"),
    [
        (
            lambda api: api.update("x-1", defer_until="2099-01-01"),
            lambda api: api.move("x-1", "ready"),
        ),
        (lambda api: api.update("x-1", add_labels="human"), lambda api: api.answer("x-1", "Yes")),
        (lambda api: api.add_gate("x-1", person=""), lambda api: api.open_gate("x-1")),
        (lambda api: api.claim("x-1"), lambda api: api.release("x-1", force=True)),
        (lambda api: api.handoff("x-1", "lead"), lambda api: api.release("x-1")),
        (keep_failing, lambda api: api.reopen("x-1", "Once more")),
    ],
    ids=["deferred", "human", "gate", "claimed", "handed", "failing"],
)
@pytest.mark.parametrize("taker", ["agent", "lead"])
def test_a_go_ahead_stands_once_the_work_is_taken(repo, agent, hold, free, taker):
    repo.add("x-1")
    hold(agent)
    lead = Tracker(repo.path, actor="lead")
    [commit] = lead.undoably(lambda: free(lead))[1]
    worker = Tracker(repo.path, actor=taker, session="day")
    for step in [worker.claim, worker.request_review][: 1 + (taker != "lead")]:
        step("x-1")
        with pytest.raises(errors.LostRace, match=f"{taker} has taken x-1"):
            lead.undo(commit)


@pytest.mark.parametrize(
    ("hold", "free"),
    [
        (lambda api: api.add_dependency("x-1", "x-2"), lambda api: api.close("x-2")),
        (
            lambda api: (api.claim("x-1"), api.ask("x-1", "Drop it?")),
            lambda api: api.answer("x-1", "Yes"),
        ),
    ],
    ids=["blocked", "asked"],
)
def test_it_names_whoever_is_at_work_on_the_strength_of_the_change(repo, agent, hold, free):
    repo.add("x-1", "x-2", "x-3")
    hold(agent)
    agent.claim("x-3")
    lead = Tracker(repo.path, actor="lead")
    [commit] = lead.undoably(lambda: free(lead))[1]
    agent.claim("x-1")
    lead.undo(commit)
    told = [notice.partition(",")[0] for notice in lead.notices if "at work" in notice]
    assert told == ["agent is at work on x-1"]


def test_the_value_that_the_change_displaced_stands(pair):
    a, b = pair
    a.api.ask("x-1", "Drop it?")
    sync(a, b)
    b.api.answer("x-1", "No")
    b.api.update("x-1", priority=0, title="Theirs")
    mine = done(a, lambda api: (api.answer("x-1", "Yes"), api.update("x-1", priority=4)))
    sync(a, b)
    a.api.undo(mine)
    sync(a, b)
    issue = b.api.get("x-1")
    assert (issue.priority, issue.data["requests"][0]["outcome"]) == (0, "No")
    assert (b.api.inbox(), b.api.conflicts(), a.api.conflicts()) == ([], [], [])


def test_a_question_by_its_label_is_again_its_askers(repo, agent):
    repo.add("x-1")
    agent.update("x-1", add_labels="human")
    repo.api.undo(done(repo, lambda api: api.answer("x-1", "Yes")))
    assert [item["by"] for item in repo.api.inbox()] == ["agent"]


@pytest.fixture
def judges(pair):
    """Two clones that both see a review."""
    hand_in(pair[0], "x-2", {"a": "1"}, approve=False)
    sync(*pair)
    return pair


def test_an_undone_approval_loses_to_a_rejection_that_was_not_seen(judges):
    a, b = judges
    b.api.reject("x-2", "It drops the table")
    a.api.undo(done(a, lambda api: api.approve("x-2")))
    sync(a, b)
    assert "drops the table" in a.api.review("x-2").request["outcome"]


def test_a_rejection_stands_if_another_gave_one_too(judges):
    a, b = judges
    b.api.reject("x-2", "It drops the table")
    slip = done(a, lambda api: api.reject("x-2", "Oops"))
    sync(a, b)
    with pytest.raises(errors.LostRace, match="b has rejected x-2 too"):
        a.api.undo(slip)


def test_it_tells_of_the_approval_that_a_rejection_overruled(judges):
    a, b = judges
    b.api.approve("x-2")
    slip = done(a, lambda api: api.reject("x-2", "Oops"))
    sync(a, b)
    assert "b had approved x-2" in a.beads("undo", slip).stderr
    assert a.api.cards(["x-2"])[0].stage == "review"


def test_it_goes_by_what_stands_after_an_undo_of_an_undo(repo):
    repo.add("x-1")
    repo.api.update("x-1", priority=0)
    repo.api.undo(done(repo, lambda api: api.undo()))
    repo.api.undo()
    assert (repo.api.get("x-1").status, repo.api.get("x-1").priority) == ("open", 2)


def test_it_does_not_claim_to_undo_what_was_overwritten(repo, agent):
    repo.add("x-1")
    repo.api.update("x-1", priority=0)
    agent.update("x-1", priority=4)
    said = repo.beads("undo").stdout
    assert (said.startswith("Nothing was left to undo"), "->" in said) == (True, False)


def test_on_an_isolated_branch_it_takes_back_both_halves_and_only_there(repo):
    repo.commit()
    repo.add("x-1")
    repo.git("checkout", "-qb", "apart")
    repo.api.isolate()
    repo.api.claim("x-1")
    claim = repo.api.get("x-1").claim
    closing = done(repo, lambda api: api.close("x-1"))
    with pytest.raises(errors.LostRace, match="on the isolated branch apart"):
        repo.api.copy(branch="main").undo(closing)
    repo.api.undo()
    assert (repo.api.get("x-1").status, repo.api.get("x-1").claim) == ("in_progress", claim)
    repo.api.undo()
    assert (repo.api.get("x-1").status, repo.api.get("x-1").claim) == ("open", None)
