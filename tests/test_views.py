"""What the board shows, where the command line and the API show it too."""

import os
import time
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from land_support import commit, hand_in
from support import World, record, sync
from web_support import MINE, THEIRS, serving

from gitbeads import Tracker, errors
from gitbeads.model import boxes, times


@pytest.mark.parametrize(
    ("comparison", "found"),
    [("<", "a"), ("<=", "ab"), ("=", "b"), (">=", "bc"), (">", "c"), ("!=", "ac")],
)
def test_a_day_in_a_query_is_the_whole_day(repo, comparison, found):
    today = times.day_of(times.now())
    for id, ahead in zip("abc", (-1, 0, 1), strict=True):
        day = today + timedelta(ahead)
        # A due day is that day, in whatever zone it was given.
        dates = {"due_at": f"{day}T23:59:59-11:00", "defer_until": times.parse(f"{day}T12:00")}
        repo.load(record(id, **dates))
    for query in (f"due{comparison}today", f"defer{comparison}{today}"):
        assert "".join(issue.id for issue in repo.api.issues(where=query, sort="id")) == found


def test_the_last_day_of_the_calendar_is_a_day_too(repo):
    repo.add("x-1", due_at="tomorrow")
    assert repo.ids("list", "--where", "due<=9999-12-31") == ["x-1"]


def test_today_in_a_query_of_the_past_is_the_day_it_was(repo):
    repo.add("x-1", due_at="today")
    later = times.format_utc(times.now() + 3 * times.DAY)
    assert repo.ids("--at", later, "list", "--where", "due<today") == ["x-1"]


@pytest.mark.parametrize("focus", ["launch", "schema", "copy", "backend"])
def test_a_path_runs_through_the_children_of_epics_that_wait_for_each_other(repo, focus):
    repo.add("backend", issue_type="epic")
    repo.add("schema", parent="backend", estimated_minutes=480)
    repo.add("launch", issue_type="epic", blocked_by="backend")
    repo.add("copy", parent="launch", estimated_minutes=90)
    repo.add("sibling", parent="launch", estimated_minutes=5)
    graph = repo.json("graph", focus)
    assert graph["critical_path"][:3] == ["schema", "backend", "copy"]
    assert ("sibling" in [node["id"] for node in graph["nodes"]]) == (focus != "copy")


_ACTS = st.tuples(st.sampled_from(["close", "reopen", "delete", "restore"]), st.sampled_from("ab"))


@settings(max_examples=8)
@given(st.lists(st.lists(_ACTS, max_size=3), min_size=4, max_size=4))
def test_a_past_day_keeps_the_numbers_that_it_ended_with(tmp_path_factory, days):
    (repo := World(tmp_path_factory.mktemp("days")).repo()).api.init()
    first, ended_with = times.day_of(times.now()) - timedelta(len(days)), []
    with pytest.MonkeyPatch.context() as patch:
        for number, acts in enumerate(days):
            noon, began = times.midnight(first + timedelta(number)) + 12 * times.HOUR, time.time()
            patch.setattr(times, "now", lambda: noon + int((time.time() - began) * 1e6))  # noqa: B023
            repo.add(*(["a", "b"] if number == 0 else [f"new-{number}"]))
            for act, id in acts:
                if act == "restore" or repo.api.get(id).status != "tombstone":
                    getattr(repo.api, act)(id)
            daily = repo.api.stats(days=number + 1)["throughput"]["daily"]
            ended_with.append(daily[-1])
            assert daily == ended_with
            assert daily[-1]["open"] == len(repo.api.issues())
    repo.drop_index()
    assert repo.api.stats(days=len(days) + 1, priority=2)["throughput"]["daily"][:-1] == ended_with


def test_requests_are_not_counted_as_work(repo):
    then = times.format_utc(times.now() - 28 * times.HOUR)
    repo.load(record("x-1", created_at=then), record("x-2"))
    for _ in range(3):
        repo.api.ask("x-1", "Which?")
        repo.api.answer("x-1", "That")
    repo.api.close("x-1")
    stats = repo.api.stats()
    assert (stats["throughput"]["closed"], round(stats["lead_time"]["median_hours"])) == (1, 28)


def test_a_diff_says_what_became_of_a_new_issue_and_names_a_tick(repo):
    repo.add("x-0", acceptance_criteria="- [ ] Fast")
    then = repo.tip
    repo.add("x-1", "x-2", "x-3")
    repo.api.close("x-1")
    repo.api.delete("x-2")
    repo.api.update("x-0", tick="1")
    assert sorted(repo.beads("diff", then).stdout.splitlines()) == [
        'x-0 ticked "Fast"',
        'x-1 created and closed "Title of x-1"',
        'x-2 created and deleted "Title of x-2"',
        'x-3 created "Title of x-3"',
    ]


@pytest.mark.slow
def test_a_served_past_does_not_drift(repo):
    for id in ("x-1", "x-2"):
        repo.add(id)
    with serving(repo, "--at", "refs/beads/main~1") as site:
        repo.add("x-3")
        assert "x-1" in (board := site.get(""))
        assert "x-2" not in board


def test_the_digest_credits_a_commit_to_whoever_held_the_claim_then(repo):
    repo.add("x-1")
    (night := Tracker(repo.path, actor="night")).claim("x-1")
    repo.commit("Night work\n\nBead: x-1")
    night.release("x-1")
    Tracker(repo.path, actor="day").claim("x-1")
    assert [one["actor"] for one in repo.api.digest() if one["committed"]] == ["night"]


def test_a_session_has_the_questions_that_it_asked_until_they_are_answered(repo):
    repo.add("x-1")
    first, second = (Tracker(repo.path, actor="agent", session=name) for name in "12")
    first.ask("x-1", "Which?")
    second.heartbeat()

    def asked():
        return {one["session"]: one["questions"] for one in first.sessions() if one["questions"]}

    assert asked() == {"1": ["Which?"]}
    repo.api.answer("x-1", "That")
    assert asked() == {}


def test_a_fenced_line_is_no_box_and_older_ticks_stay_with_theirs():
    text = "- [ ] A\n  ~~~\n  - [ ] B\n  ```\n  ~~~~\n- [ ] B\n"
    text += "- ```md\n  - [x] C\n  ```\n```x``` \n- [ ] D"
    assert [box.text for box in boxes.find(text)] == ["A", "B", "D"]
    assert boxes.find(text)[1].key == boxes.find("- [ ] B\n- [ ] B")[1].key


@pytest.mark.parametrize(("verb", "clashed"), [("restore", "me"), ("keep", "them")])
def test_settling_a_text_keeps_all_that_did_not_clash(pair, verb, clashed):
    a, b = pair
    a.api.update("x-1", description=MINE.replace(", by me", ""))
    sync(a, b)
    a.api.update("x-1", description=MINE)
    b.api.update("x-1", description=THEIRS)
    sync(a, b)
    b.api.update("x-1", description=THEIRS + "\n\nSix.")
    sync(b, a)
    a.beads("conflicts", verb, "x-1")
    assert a.api.get("x-1").description == (
        f"One, by {clashed}.\n\nTwo.\n\nThree, by me.\n\nFour.\n\nFive, by them.\n\nSix."
    )
    assert a.api.inbox() == []


def test_an_answer_to_the_label_human_reaches_the_agent_and_closes_nothing(repo):
    agent = Tracker(repo.path, actor="agent", session="s")
    agent.create("Drop the table", id="x-1", labels="human", description="It has rows")
    repo.add("x-2", blocked_by="x-1")
    agent.ask("x-1", "For Bo", to="bo")
    [item] = repo.json("inbox")
    assert (item["command"], item["blocks"]) == ("answer x-1 TEXT", ["x-1", "x-2"])
    assert (item["by"], item["text"]) == ("agent", "Drop the table\n\nIt has rows")
    repo.beads("answer", "x-1", "No, archive it")
    assert (repo.api.inbox(), repo.ids("ready")) == ([], ["x-1"])
    assert "No, archive it" in agent.briefing(agent.claim("x-1")).text
    assert len(Tracker(repo.path, actor="bo").inbox()) == 1


def test_an_items_age_is_from_when_it_began_to_wait(repo, travel):
    repo.add("x-1", "x-2")
    travel(-600)
    repo.add("x-3", labels="human")
    repo.add("x-4")
    repo.api.handoff("x-4", "@me")
    travel(0)
    for id in ("x-3", "x-4"):
        repo.api.comment(id, "Later")
    assert repo.beads("inbox").stdout.count("10 hours old") == 2


def test_a_rejection_that_names_a_review_is_not_for_the_next_one(pair):
    a, _ = pair
    hand_in(a, "x-2", {"a": "1"}, approve=False)
    first = a.api.review("x-2").request["id"]
    a.git("checkout", "-q", "x-2")
    commit(a, {"a": "2"})
    a.api.request_review("x-2")
    with pytest.raises(errors.LostRace, match="was followed by"):
        a.api.reject(first, "No")


def test_a_verdict_from_an_isolated_branch_is_undone_for_everybody(pair):
    a, _ = pair
    hand_in(a, "x-2", {"a": "1"})
    a.api.reject("x-2", "No")
    a.git("checkout", "-qb", "mine")
    a.api.isolate()
    a.api.undo(a.api.log("x-2")[0].commit)
    a.git("checkout", "-q", "main")
    assert a.api.cards(["x-2"])[0].stage == "merging"


def test_a_person_at_the_board_may_retry_what_failed_under_their_own_name(repo):
    repo.add("x-1")
    for _ in range(3):
        repo.api.attempt("x-1", "It hangs", failed=True)
    board = repo.api.copy(session=f"web-{os.getpid()}")
    assert board.move("x-1", "ready").stage == "ready"


def test_what_was_taken_on_the_board_can_be_released_at_the_terminal(repo):
    repo.add("x-1")
    repo.api.copy(session=f"web-{repo.api.session}").claim("x-1")
    assert repo.api.release("x-1").status == "open"


def test_a_move_to_blocked_keeps_a_deferral(repo):
    repo.add("x-1", defer_until="2099-01-01")
    card = repo.api.move("x-1", "blocked")
    assert (card.stage, card.issue.defer_until[:3]) == ("blocked", "209")


def test_a_question_from_an_isolated_branch_says_what_it_blocks(pair):
    a, _ = pair
    a.git("checkout", "-qb", "apart")
    a.api.isolate()
    a.add("x-2")
    a.api.ask("x-2", "Which?", blocking=True)
    a.git("checkout", "-q", "main")
    [item] = a.api.inbox()
    assert (item["branch"], item["blocks"]) == ("apart", ["x-2"])


def test_an_answer_that_lost_is_called_that_and_undo_names_the_winner_again(pair):
    a, b = pair
    a.api.ask("x-1", "Drop it?")
    sync(a, b)
    a.api.answer("x-1", "No")
    b.api.answer("x-1", "Yes")
    sync(a, b)
    a.api.resolve_conflict(a.api.conflicts()[0])
    a.api.undo()
    [item] = a.api.inbox()
    assert (item["text"], item["by"]) == ("your answer lost to a later edit", "b")


def test_the_digest_does_not_count_what_an_import_brought_closed(repo):
    repo.load(record("x-1", status="closed", closed_at="2025-03-01T00:00:00Z"))
    assert repo.api.digest() == []
