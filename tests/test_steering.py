"""Questions, review, proof of done, gates, plans, and what the lead sees of them."""

import json
import subprocess

import pytest
from support import BEADS, eventually, record, sync

from gitbeads import Tracker
from gitbeads.errors import BeadsError, DependencyCycle, InvalidInput, LostRace
from gitbeads.model import times

FORMULA = """
formula = "release"
[vars]
docs = "no"
[vars.v]
required = true
pattern = '^\\d'
[[steps]]
id = "build"
title = "Build {{v}}"
children = [{id = "linux", title = "Linux"}, {id = "mac", title = "Mac"}]
[[steps]]
id = "docs"
condition = "{{docs}}"
needs = ["build"]
[[steps]]
id = "tag"
title = "Tag"
depends_on = ["docs"]
gate = {type = "gh:run", id = "nightly"}
"""


def kinds(clone):
    return [(item["kind"], item["issue_id"]) for item in clone.json("inbox")]


def waves(plan):
    titles = {issue.id: issue.title for issue in plan.issues}
    return [[titles[id] for id in wave] for wave in plan.waves]


@pytest.mark.slow
def test_a_night_of_three_agents_and_the_leads_morning(world, remote):
    lead = world.clone(remote, "lead")
    lead.commit("Start", readme="hello")
    lead.git("push", "-u", "origin", "HEAD")
    lead.add("x-parse", "x-cache", "x-flaky", "x-typo", "x-dead")
    lead.add("x-use", blocked_by="x-parse")
    lead.api.sync()
    one, two, three = (world.clone(remote, name) for name in ("one", "two", "three"))

    one.beads("claim", "x-parse")
    one.git("checkout", "-qb", "parse")
    one.commit("Parse it", parser="code")
    one.git("push", "origin", "parse")
    one.beads("review", "request", "x-parse", "--check", "test -f parser")
    two.beads("claim", "x-cache")
    two.beads("ask", "x-cache", "Redis or files?", "--blocking", "--to", "lead")
    two.beads("close", "x-typo", "--check", "grep hello readme")
    for _ in range(3):
        three.beads("close", "x-flaky", "--check", "echo timed out; false", code=1)
    three.beads("checkpoint", "--question", "Is CI down?")
    three.api.sync()
    # Its last act, since any later one would renew the lease and push that in the background.
    three.beads("claim", "x-dead", "--lease", "1s")
    sync(one, two, lead)
    eventually(lambda: "x-dead" in lead.ids("ready"))

    lead.git("fetch", "-q")
    assert "Inbox: 5 waiting" in lead.beads("up").stdout
    assert sorted(kind for kind, _ in kinds(lead)) == [
        "failing",
        "lapsed",
        "question",
        "question",
        "review",
    ]
    digest = {agent["actor"]: agent for agent in lead.json("digest", "--since", "-1h")}
    assert digest["one"]["committed"][0].endswith("Parse it")
    assert digest["one"]["stuck"] == ["x-parse waits for a review"]
    assert (digest["two"]["closed"], digest["two"]["asked"]) == (
        ["x-typo Title of x-typo"],
        ["x-cache Redis or files?"],
    )
    assert len(digest["three"]["failed"]) == 3
    assert len(lead.beads("digest").stdout.splitlines()) < 24
    assert "## two" in lead.beads("digest", "--markdown").stdout
    assert lead.ids("ready") == ["x-dead"]

    diff = lead.beads("show", "x-parse").stdout.split("`git diff ")[1].split("`")[0]
    assert "+code" in lead.git("diff", diff)
    lead.beads("review", "approve", "x-parse")
    assert "x-use" not in lead.ids("ready")
    lead.git("merge", "--squash", "origin/parse")
    lead.git("commit", "-m", "Parser")
    assert "x-use" in lead.ids("ready")
    lead.git("push", "-q")
    lead.beads("answer", "x-cache", "Files")
    lead.beads("answer", lead.json("inbox")[0]["id"], "It is back")
    lead.beads("handoff", "x-flaky", "--to", "one", "--note", "Try a longer limit")
    lead.beads("release", "x-dead", "--reason", "Its agent died")
    assert kinds(lead) == []

    sync(lead, one, two, three)
    assert "Redis or files? Answer: Files" in two.beads("prime").stdout
    assert "Answer: It is back" in three.beads("prime").stdout
    assert kinds(one) == [("handoff", "x-flaky")]
    assert "Try a longer limit" in one.beads("claim", "x-flaky").stdout
    assert kinds(one) == []


def test_a_rejection_goes_back_to_its_author(pair):
    a, b = pair
    a.api.claim("x-1")
    a.api.request_review("x-1")
    sync(a, b)
    assert (b.api.get("x-1").claim, b.ids("ready")) == (None, [])
    with pytest.raises(LostRace, match="waits for"):
        a.api.claim("x-1")
    b.api.reject("x-1", "No test")
    sync(b, a)
    assert (b.api.next(), [i.id for i in a.api.next()]) == ([], ["x-1"])
    assert "No test" in a.api.inbox()[0]["text"]


def test_requests_from_an_isolated_branch_reach_main(repo):
    repo.add("x-1", "x-2")
    repo.commit()
    repo.git("checkout", "-qb", "work")
    repo.api.isolate()
    repo.commit("Work", f="1")
    repo.api.ask("x-1", "Which?", blocking=True)
    assert repo.api.close("x-2", "Done", when_merged=True).status == "in_progress"
    repo.git("checkout", "-q", "main")
    assert (kinds(repo), repo.ids("ready")) == ([("question", "x-1"), ("merge", "x-2")], [])
    repo.git("merge", "work")
    assert repo.api.get("x-2").close_reason == "Done"


def test_a_project_can_require_proof(repo):
    repo.commit()
    repo.add("x-0", "x-1", "x-2")
    repo.api.close("x-0")
    repo.api.set_setting("close.require", "check,review")
    with pytest.raises(InvalidInput, match="requires a check"):
        repo.api.close("x-1")
    repo.api.set_setting("check.command", "echo token=" + "ab12" * 5)
    repo.api.request_review("x-1")
    [attempt] = repo.api.get("x-1").attempts
    assert (attempt["check"]["exit_code"], attempt["check"]["commit"]) == (
        0,
        repo.git("rev-parse", "HEAD"),
    )
    assert "ab12" not in json.dumps(attempt)
    with pytest.raises(InvalidInput, match="another's"):
        repo.api.approve("x-1")
    assert Tracker(repo.path, actor="lead").approve("x-1").status == "closed"
    assert repo.api.check() == []
    repo.load(record("x-2", status="closed", updated_at=times.format_utc(times.now())))
    assert [(f.check, f.id) for f in repo.api.check()] == [("unproven", "x-2")] * 2


def test_a_command_that_came_through_a_sync_is_never_run(pair):
    a, b = pair
    a.api.set_setting("close.require", "check")
    a.api.set_setting("check.command", "touch ran; false")
    with pytest.raises(BeadsError, match="did not pass"):
        a.api.close("x-1")
    sync(a, b)
    with pytest.raises(InvalidInput, match="requires a check"):
        b.api.close("x-1")
    assert [(clone.path / "ran").exists() for clone in pair] == [True, False]


def test_ticks_of_two_clones_add_up(pair):
    a, b = pair
    a.api.update("x-1", acceptance_criteria="- [ ] Fast\n- [ ] Safe\n- [ ] Small")
    sync(a, b)
    a.beads("update", "x-1", "--tick", "1")
    b.beads("update", "x-1", "--tick", "safe")
    sync(a, b)
    assert a.api.get("x-1").acceptance_criteria == "- [x] Fast\n- [x] Safe\n- [ ] Small"
    assert "3: Small" in a.error("update", "x-1", "--tick", "9", code=None)["hint"]
    assert "1 box not ticked: Small" in a.beads("close", "x-1").stderr


def test_a_keyed_create_is_harmless_to_retry_anywhere(pair):
    a, b = pair
    made = a.api.create("Once", key="job-7")
    assert a.api.create("Once", key="job-7").id == made.id
    a.api.update(made.id, priority=0, status="in_progress")
    b.api.create("Once", key="job-7")
    sync(a, b)
    assert [(i.id, i.priority, i.status) for i in b.api.search("once")] == [
        (made.id, 0, "in_progress")
    ]
    assert b.api.conflicts() == []


def test_bulk_changes_are_one_commit(repo):
    repo.add("x-1", "x-2", priority=4)
    repo.add("x-3")
    tip = repo.tip
    for words in (["close"], ["update", "-l", "later"]):
        assert repo.ids(*words, "--where", "priority=4", "--dry-run") == ["x-1", "x-2"]
    assert repo.tip == tip
    assert repo.ids("export", "--where", "priority<4") == ["x-3"]
    repo.beads("close", "--where", "priority=4")
    assert repo.ids("list") == ["x-3"]
    repo.beads("undo")
    assert len(repo.ids("list")) == 3
    assert repo.error("close", "--where", "", code=None)["code"] == "invalid_input"


def test_gates_open_by_themselves_or_when_told(repo, monkeypatch):
    repo.add("x-1", "x-2", "x-3", "x-4")
    repo.commit()
    repo.git("checkout", "-qb", "base")
    repo.commit("Base", f="1")
    repo.git("checkout", "-q", "main")
    api = repo.api
    api.add_gate("x-1", until="+1h")
    api.add_gate("x-2", merged="base")
    api.add_gate("x-3", ci="nightly")
    api.add_gate("x-4", person="Tester")
    assert (repo.ids("ready"), kinds(repo), len(repo.json("gate"))) == ([], [("gate", "x-4")], 4)
    repo.commit("Elsewhere", g="1")
    repo.git("cherry-pick", "base")
    assert repo.ids("ready") == ["x-2"]
    api.open_gate("nightly")
    api.open_gate("x-4")
    later = times.now() + 2 * times.HOUR
    monkeypatch.setattr(times, "now", lambda: later)
    assert len(api.ready()) == 4


@pytest.mark.slow
def test_wait_returns_with_an_answer_from_another_clone(pair):
    a, b = pair
    a.api.ask("x-1", "Which?")
    sync(a, b)
    assert a.json("wait", "x-1", "--timeout", "0", code=1)["event"] == "timeout"
    b.api.answer("x-1", "That one")
    b.api.sync()
    said = subprocess.check_output([BEADS, "wait", "x-1", "--timeout", "60"], cwd=a.path, text=True)
    assert said.startswith("Answered")
    assert "That one" in said


def test_a_plan_from_markdown(repo):
    path = repo.path / "plan.md"
    path.write_text(
        "# Ship {{v}}\nWhy.\n\n1. Build\n"
        "   - [ ] Linux\n     On ARM.\n   - [ ] Mac\n2. Tag\n- [ ] Blog\n"
    )
    tip = repo.tip
    assert waves(repo.api.plan(path, {"v": "2"}, dry_run=True)) == [
        ["Linux", "Mac", "Blog"],
        ["Tag"],
    ]
    assert repo.tip == tip
    made = repo.api.plan(path, {"v": "2"}, key="k")
    assert (made.epic.title, made.epic.description, made.issues[1].description) == (
        "Ship 2",
        "Why.",
        "On ARM.",
    )
    assert sorted(issue.title for issue in repo.api.next(limit=0)) == ["Blog", "Linux", "Mac"]
    assert repo.api.plan(path, {"v": "2"}, key="k").waves == made.waves
    assert repo.api.plan(path, {"v": "3"}).epic.id != made.epic.id
    assert "--var v=" in repo.error("plan", path, code=None)["hint"]


def test_a_plan_from_a_formula(repo):
    path = repo.path / ".beads/formulas/release.formula.toml"
    path.parent.mkdir(parents=True)
    path.write_text(FORMULA)
    assert waves(repo.api.plan("release", {"v": "1"})) == [["Linux", "Mac"], ["Tag"]]
    assert [gate["details"]["name"] for gate in repo.api.gates()] == ["nightly"]
    assert waves(repo.api.plan(path, {"v": "1", "docs": "yes"}, dry_run=True))[1] == ["docs"]
    for variables, cause in (
        ({}, "needs a value"),
        ({"v": "x"}, "cannot be"),
        ({"w": "1"}, "no variable"),
    ):
        with pytest.raises(InvalidInput, match=cause):
            repo.api.plan(path, variables)
    path.write_text(FORMULA.replace('title = "Build', 'needs = ["tag"]\ntitle = "Build'))
    with pytest.raises(DependencyCycle):
        repo.api.plan(path, {"v": "1"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_plan_is_read_as_an_editor_saved_it(repo, encoding):
    (path := repo.path / "p.md").write_bytes("# Café\r\n1. Réserver\r\n".encode(encoding))
    assert waves(repo.api.plan(path, dry_run=True)) == [["Réserver"]]
