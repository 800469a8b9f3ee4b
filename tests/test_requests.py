"""Checks, keys and trailers that tell the truth; requests that are no work; nothing unseen."""

import pytest
from bd_support import Bd
from support import edge, eventually, is_running, record, sync

from gitbeads import Tracker
from gitbeads.errors import AlreadyExists, CheckFailed, InvalidInput, LostRace, NothingToClaim
from gitbeads.model import times


def inbox(api):
    return [(item["kind"], item["issue_id"]) for item in api.inbox()]


def test_requests_are_listed_and_counted_only_when_named(repo):
    api = repo.api
    repo.add("x-1")
    question = api.ask("x-1", "Title of the kettle?", to="Tester")["id"]
    gate = api.add_gate("x-1", until="+1h")["id"]
    api.request_review("x-1")
    for found in (api.issues(all=True), api.search("title"), api.stale(days=0), api.blocked()):
        assert [issue.id for issue in found] == ["x-1"]
    assert (api.stats()["summary"]["total_issues"], len(api.graph().nodes)) == (1, 1)
    assert (api.related("x-1"), api.page().total, api.prime().data.get("assigned", [])) == (
        [],
        1,
        [],
    )
    assert "may_duplicate" not in api.create("Title of the kettle?", id="x-2").data
    assert repo.ids("list", "-t", "gate") == repo.ids("list", "--where", f"id={gate}") == [gate]
    assert repo.ids("list", "--where", "type=message OR priority=0") == [question]
    assert [issue.id for issue in api.update_all(where="type=gate OR type=task", priority=0)] == [
        "x-1",
        "x-2",
    ]
    assert len(api.export_text().splitlines()) == 5
    api.close("x-1")
    assert (api.stats()["throughput"]["closed"], api.issues(issue_type="message")) == (1, [])


def test_a_review_is_not_ended_as_if_it_were_work(repo):
    repo.add("x-1")
    review = repo.api.request_review("x-1")["id"]
    for move in (repo.api.close, repo.api.delete, repo.api.claim):
        with pytest.raises(InvalidInput, match="is a request"):
            move(review)
    for id, change in ((review, {"issue_type": "task"}), ("x-1", {"issue_type": "gate"})):
        with pytest.raises(InvalidInput, match="do not turn into each other"):
            repo.api.update(id, **change)
    with pytest.raises(InvalidInput, match="asks for"):
        repo.api.update(review, metadata={"request": None})


@pytest.mark.slow
def test_a_check_is_stopped_at_its_limit_with_all_that_it_started(repo):
    repo.add("x-1")
    repo.api.set_setting("check.timeout", "1s")
    with pytest.raises(CheckFailed, match="stopped after 1s"):
        repo.api.close("x-1", check="sleep 90 & echo $! >../pid; wait")
    eventually(lambda: not is_running(int((repo.path.parent / "pid").read_text())))


def test_a_passed_check_covers_its_commit_until_a_reopening(repo):
    api = repo.api
    repo.add("x-1")
    repo.commit()
    repo.git("checkout", "-qb", "work")
    repo.commit("Work", f="1")
    api.set_setting("close.require", "check")
    api.request_review("x-1", check="true")
    repo.commit("Later", f="2")
    with pytest.raises(InvalidInput, match="requires a check"):
        api.close("x-1")
    repo.git("reset", "-q", "--hard", "HEAD^")
    repo.git("commit", "--amend", "-m", "Reworded")
    assert api.close("x-1").status == "closed"
    api.reopen("x-1")
    with pytest.raises(InvalidInput, match="requires a check"):
        api.close("x-1")


@pytest.mark.parametrize("act", ["reopen", "comment", "handoff", "answer", "assignee", "status"])
def test_failing_work_waits_for_a_person(repo, act):
    repo.add("x-1")
    for name in ("one", "two", "one"):
        agent = Tracker(repo.path, actor=name)
        agent.claim_next()
        agent.attempt("x-1", "No luck", failed=True)
        agent.release("x-1", reason="I give up")
    agent.handoff("x-1", "one")
    with pytest.raises(InvalidInput, match="waits for a person"):
        agent.reopen("x-1")
    with pytest.raises(NothingToClaim):
        agent.claim_next()
    assert (inbox(repo.api), repo.ids("ready")) == ([("failing", "x-1")], [])
    agent.release("x-1")
    assert "keeps failing" in repo.beads("show", "x-1").stdout
    agent.ask("x-1", "What now?")
    if act in ("assignee", "status"):
        repo.api.update("x-1", **{act: "one" if act == "assignee" else "open"})
    else:
        getattr(repo.api, act)("x-1", "one")
    assert (agent.claim_next().id, ("failing", "x-1") in inbox(repo.api)) == ("x-1", False)


def test_what_nothing_will_move_is_stuck(repo, travel):
    repo.load(
        record("x-begun", status="in_progress", updated_at=times.format_utc(times.now())),
        record("x-marked", status="blocked"),
        record("x-custom", status="qa", assignee="gone"),
        record("x-gate", issue_type="gate"),
        record("x-gated", dependencies=[edge("x-gate")]),
        record("x-a", dependencies=[edge("x-b")]),
        record("x-b", dependencies=[edge("x-a")]),
        record("x-later", status="deferred"),
        record("x-template", is_template=True),
        record("x-job"),
    )
    repo.api.update("x-begun", assignee="ann")
    repo.api.add_gate("x-job", ci="nightly")
    stuck = {"x-marked", "x-custom", "x-gate", "x-a"}
    assert set(inbox(repo.api)) == {("stuck", id) for id in stuck}
    assert ("stuck", "x-begun") in inbox(Tracker(repo.path, actor="ann"))
    travel(4 * 24 * 60)
    assert {id for _, id in inbox(repo.api)} == stuck | {"x-begun", "x-job"}


@pytest.mark.parametrize("route", ["release", "open", "deferred", "hand off"])
def test_a_clone_that_is_behind_ends_no_claim_that_was_renewed(pair, travel, route):
    a, b = pair
    a.api.claim("x-1")
    b.api.sync()
    travel(20)
    a.api.claim("x-1", lease="2h")
    travel(40)
    if route == "release":
        with pytest.raises(LostRace, match="only now heard"):
            b.api.release("x-1")
    elif route == "hand off":
        b.api.handoff("x-1", "b")
    else:
        b.api.update("x-1", status=route)
    sync(b, a)
    assert (b.api.get("x-1").claim["actor"], b.api.conflicts()) == ("a", [])


def test_a_key_makes_again_what_was_undone_and_refuses_what_was_deleted(repo):
    api = repo.api
    made = api.create("Once", key="k")
    api.undo()
    assert (api.create("Once", key="k").id, repo.ids("ready")) == (made.id, [made.id])
    question = api.ask(made.id, "Which?", key="k", blocking=True)
    api.undo()
    assert api.ask(made.id, "Which?", key="k", blocking=True)["id"] == question["id"]
    assert repo.ids("ready") == []
    api.delete(made.id)
    with pytest.raises(AlreadyExists, match="has been deleted"):
        api.create("Once", key="k")


def test_a_keyed_plan_takes_in_its_edits(repo):
    path = repo.path / "plan.md"

    def plan(*titles):
        path.write_text("# R\n" + "".join(f"{n}. {t}\n" for n, t in enumerate(titles, 1)))
        return repo.beads("plan", path, "--key", "r")

    plan("Build", "Deploy")
    repo.beads("undo")
    assert plan("Build", "Deploy").stdout.startswith("Made")
    assert "made 2 more steps" in plan("Test", "Build", "Sign", "Deploy").stdout
    assert "not in the plan" in plan("Test", "Build", "Sign").stderr
    for title in ("Test", "Build", "Sign", "Deploy"):
        [issue] = repo.api.next(limit=0)
        assert repo.api.close(issue.id).title == title


def test_two_clones_get_one_request_under_one_key(pair, world):
    (path := world.path / "plan.toml").write_text(
        'formula = "r"\n[[steps]]\nid = "tag"\ngate = {type = "human"}\n'
    )
    for clone in pair:
        clone.api.plan(path, key="r")
        clone.api.ask("x-1", "Which?", key="q")
        clone.api.add_gate("x-1", person="", key="g")
    sync(*pair)
    assert [kind for kind, _ in inbox(pair[0].api)] == ["question", "gate", "gate"]


@pytest.mark.slow
def test_a_trailer_names_the_work_in_hand_where_git_sees_it(repo):
    def named():
        repo.commit("Subject\n\nOne.\n---\nTwo.")
        return repo.git("log", "-1", "--format=%(trailers:key=Bead,valueonly)").split()

    repo.beads("up")
    repo.api.set_setting("commits.trailer", "true")
    repo.git("config", "trailer.ifmissing", "doNothing")
    repo.add("tea-1", "tea-2")
    repo.api.claim("tea-1")
    repo.api.ask("tea-1", "Which?", blocking=True)
    repo.api.claim("tea-2")
    assert named() == ["tea-2"]
    repo.git(
        "merge", "--no-ff", "-m", "Merge", repo.git("commit-tree", "-p", "HEAD", "-m", "x", "HEAD:")
    )
    assert repo.git("log", "-1", "--format=%B") == "Merge\n\nBead: tea-2"
    repo.api.answer("tea-1", "That")
    assert named() == ["tea-2"]
    repo.commit("Done\n\nCloses: tea-2")
    assert named() == ["tea-1"]


@pytest.mark.parametrize("act", ["reopen", "comment"])
def test_a_person_beats_failures_that_are_dated_ahead(repo, travel, act):
    repo.add("x-1")
    travel(3 * 24 * 60)
    for number in range(3):
        repo.api.attempt("x-1", f"Try {number}", failed=True)
    travel(0)
    Tracker(repo.path, actor="agent").release("x-1", reason="No luck either")
    assert repo.ids("ready") == []
    getattr(Tracker(repo.path, actor="lead"), act)("x-1", "Try again")
    assert repo.ids("ready") == ["x-1"]


def test_rejected_work_goes_to_whoever_has_it_now_and_can_be_released(repo):
    repo.add("x-1")
    repo.api.request_review("x-1")
    repo.api.update("x-1", assignee="bob")
    assert repo.api.reject("x-1", "No").assignee == "bob"
    assert "Rejected by Tester" in repo.api.log(limit=1)[0].summary
    repo.api.release("x-1")
    assert Tracker(repo.path, actor="cy").claim_next().id == "x-1"


@pytest.mark.parametrize("config", ["trailer.separators =", "i18n.logOutputEncoding UTF-16"])
def test_trailers_are_read_alike_whatever_the_config(repo, config):
    repo.add("x-1")
    repo.commit()
    repo.ids("list")
    repo.git("config", *config.split())
    repo.git("commit", "-q", "--allow-empty", "-m", "Done\n\nCloses: x-1")
    assert repo.ids("list") == []


@pytest.mark.slow
def test_bd_lists_requests_when_asked(repo, tmp_path):
    repo.add("x-1")
    gate, bd = repo.api.add_gate("x-1", ci="nightly")["id"], Bd(repo, tmp_path / "bin")
    assert (bd.ids("list"), bd.ids("list", "--type", "gate")) == (["x-1"], [gate])
    assert set(bd.ids("list", "--include-gates")) == {"x-1", gate}
