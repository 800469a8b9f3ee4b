"""What the recap and `claim` say of the task, of git, and of what the project remembers."""

import pytest
from agent_support import Host
from support import eventually, sync

import gitbeads


def as_agent(clone, name):
    return gitbeads.Tracker(clone.path, actor=name, session=name)


@pytest.fixture
def remembering(repo):
    api = repo.api
    api.remember("DST: _move_to_next_weekday must use naive wall-clock arithmetic", "dst")
    api.remember("Never force-push", "pinned", pinned=True)
    api.remember("These files are generated", "by-path", paths=["gen/**/*.py"])
    api.remember("Ask the security team", "by-label", labels=["auth"])
    noise = "Billing service {} is owned by the platform team; ask before moving its settings"
    api.atomically(lambda: [api.remember(noise.format(n)) for n in range(120)])
    return repo


def test_claim_and_the_recap_say_what_the_task_is(repo):
    lead, first = as_agent(repo, "lead"), as_agent(repo, "first")
    lead.create("Calendar", id="x-0", issue_type="epic", description="Keep the public API")
    lead.create(
        "Keep pickles loadable", id="x-d", issue_type="decision", description="Users have them"
    )
    texts = {"description": "Move them\nto a module", "acceptance_criteria": "Tests pass"}
    lead.create(
        "Helpers", id="x-1", parent="x-0", deps=[("related", "x-d")], design="Pure", **texts
    )
    lead.comment("x-1", "STOP before renaming")
    first.claim("x-1")
    first.attempt("x-1", "A mixin", failed=True)
    first.checkpoint(next="Try plain functions")
    first.release("x-1")
    expected = ["> Move them\n> to a module", "> Tests pass", "> Pure", "Keep the public API"]
    expected += ["Users have them", "lead: STOP", "A mixin", "first: Try plain functions"]
    said = [repo.beads("claim", "x-1", "--actor", "second").stdout]
    lead.atomically(lambda: [lead.create(f"Chore {n}") for n in range(12)])
    said += [repo.beads("prime", "--actor", "second").stdout for _ in range(2)]
    for text in said:
        assert [part for part in expected if part not in text] == []
    assert "Your checkpoint" not in said[-1]
    around = repo.json("claim", "x-1", "--actor", "second")["briefing"]
    assert (around["parents"][0]["id"], around["linked_decisions"][0]["id"]) == ("x-0", "x-d")


def test_a_next_step_belongs_to_its_issue(repo):
    repo.add("x-1", "x-2", "x-3")
    api = repo.api
    api.claim("x-1")
    api.checkpoint(next="Drop the old table", working_on="x-1 and its tests")
    api.release("x-1")
    api.claim("x-2")
    api.checkpoint(working_on="x-2")
    assert api.prime().data["next"] is None
    api.checkpoint(next="Write the second")
    api.close("x-2")
    assert (api.prime().data["next"], api.prime().data["working_on"]) == (None, None)
    api.claim("x-1")
    assert api.prime().data["next"] == "Drop the old table"


def test_work_that_is_assigned_to_me_is_in_every_recap(repo):
    repo.add(*(f"x-{n}" for n in range(15)), priority=0)
    repo.add("x-mine", assignee="bob")
    for _ in range(2):
        assert [i["id"] for i in as_agent(repo, "bob").prime().data["assigned"]] == ["x-mine"]


def test_git_tells_what_it_knows_with_no_hook(repo):
    repo.commit("Before the work", f="0")
    repo.add("x-1")
    repo.git("switch", "-qc", "work")
    repo.api.claim("x-1")
    repo.commit("Cache the lookups", g="1")
    repo.git("revert", "--no-edit", "HEAD")
    repo.commit("Change f", f="1")
    (repo.path / "scratch.txt").write_text("new")
    recap = repo.api.prime()
    assert [c["subject"] for c in recap.data["commits"]][::2] == ["Change f", "Cache the lookups"]
    assert "Before the work" not in recap.text
    assert 'Revert "Cache the lookups"' in recap.data["failed_attempts"][0]["text"]
    assert "> On work\n> Not committed: scratch.txt (untracked)" in recap.text
    repo.git("switch", "-q", "main")
    repo.commit(f="2")
    repo.git("switch", "-q", "work")
    repo.git("rebase", "main", code=1)
    assert (
        "On work, in the middle of a rebase\n> Not committed: f (conflict)" in repo.api.prime().text
    )


def test_only_the_memories_that_bear_on_the_work_arrive(remembering):
    def keys(tracker):
        return [memory["key"] for memory in tracker.prime().data["memories"]]

    api = remembering.api
    api.create("Extract weekday helpers", id="x-1", description="Move _move_to_next_weekday")
    api.create("Sessions time out", id="x-2", labels="auth")
    api.claim("x-1")
    assert keys(api) == ["pinned", "dst"]
    assert "> dst (Tester, 0 minutes ago): DST" in api.prime().text
    assert len(api.prime(0).data["memories"]) == 124
    (other := as_agent(remembering, "other")).claim("x-2")
    assert keys(other) == ["pinned", "by-label"]
    host = Host(remembering, setup=False)
    host.prompt("Why is the wall-clock arithmetic wrong around DST?")
    assert "dst (" in host.compacted()


def test_a_memory_about_a_file_comes_once_when_it_is_first_touched(remembering):
    host, path = Host(remembering), str(remembering.path / "gen/a/b.py")
    assert host.tool("Read", file_path=str(remembering.path / "src/b.py")) == ""
    assert "These files are generated" in host.tool("Read", file_path=path)
    assert host.edit("gen/c.py") == ""
    assert "These files are generated" in host.compacted()
    assert "generated" in Host(remembering, session="s-2").tool("Edit", file_path=path)


def test_closed_work_that_was_like_it_comes_with_its_outcome(repo):
    api = repo.api
    api.create("Websocket reconnect loses messages", id="x-old")
    api.attempt("x-old", "A longer timeout", failed=True)
    api.close("x-old", "Buffer until the server acknowledges")
    api.create("Rename the billing page", id="x-other")
    api.close("x-other", "Renamed it everywhere")
    api.create("Messages lost when websockets are reconnecting", id="x-1")
    [found] = api.briefing(api.claim("x-1")).data["earlier_work"]
    assert (found["id"], found["failed"]) == ("x-old", ["A longer timeout"])
    assert repo.ids("related", "x-1") == ["x-old"]


def test_memories_are_found_by_any_form_and_a_like_one_is_offered_for_replacing(repo):
    repo.beads("remember", "The API has a rate limit; run the tests slowly", "--key", "k")
    assert [memory["key"] for memory in repo.json("memories", "rate", "limits")] == ["k"]
    assert "forget k`" in repo.beads("remember", "Run tests slowly: the API is rate limited").stderr
    assert repo.beads("remember", "The tests need a database").stderr == ""


def test_a_latin_word_is_found_between_chinese_characters(repo):
    repo.api.create("更新Redis缓存", id="x-1")
    assert repo.ids("search", "redis") == repo.ids("search", "缓存") == ["x-1"]


@pytest.mark.slow
def test_the_trail_of_a_claim_outlives_the_machine(world, pair, remote):
    a, _ = pair
    a.api.set_setting("trail.push", "true")
    a.git("switch", "-qc", "a/retry")
    a.beads("claim", "x-1", "--session", "one")
    a.beads("attempt", "x-1", "A dead end", "--failed", "--session", "one")
    a.beads("checkpoint", "--next", "Write the call", "--session", "one")
    eventually(lambda: remote.json("checkpoint", "--session", "one")["next"])
    eventually(lambda: remote.api.get("x-1").attempts)
    fresh = world.clone(remote, "fresh", init=False)
    recap = fresh.beads("up", "--actor", "a").stdout
    parts = ("A dead end", "Write the call", "`git switch a/retry`", "up --resume one`")
    assert [part for part in parts if part not in recap] == []


def test_no_trail_is_pushed_without_a_confirmed_claim_or_with_the_setting_off(pair):
    a, b = pair
    a.api.set_setting("trail.push", "true")
    a.api.attempt("x-1", "Unclaimed")
    b.api.claim("x-1")
    b.api.attempt("x-1", "Turned off")
    assert not [clone for clone in pair if (clone.path / ".git/beads/sync-soon").exists()]
    sync(a, b)
