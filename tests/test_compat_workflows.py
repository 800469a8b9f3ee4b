"""The commands of bd that are our plans, gates, questions, settings and worktrees."""

import json
import time

import pytest
from bd_support import Bd, leave
from support import run, sync

RELEASE = """
formula = "release"
description = "Ship it"
[vars.version]
required = true
[[steps]]
id = "build"
title = "Build {{version}}"
[[steps]]
id = "notes"
title = "Write the notes"
[[steps]]
id = "ship"
title = "Ship {{version}}"
needs = ["build", "notes"]
gate = { type = "human" }
"""


@pytest.fixture
def bd(repo, tmp_path):
    return Bd(repo, tmp_path / "bin")


def test_init_makes_a_repository_of_a_plain_folder(bd, tmp_path):
    (folder := tmp_path / "plain").mkdir()
    env = {"GIT_CEILING_DIRECTORIES": str(tmp_path)}
    run(folder, bd.program, "init", "--prefix", "p", env=env)
    assert run(folder, bd.program, "q", "First", env=env).stdout.startswith("p-")


def test_children_are_numbered_and_no_number_is_used_twice(bd, repo):
    repo.add("x-p")
    assert [bd.json("create", t, "--parent", "x-p")["id"] for t in "ab"] == ["x-p.1", "x-p.2"]
    bd("delete", "x-p.2", "--force")
    parent = "x-p"
    for expected in ("x-p.3", "x-p.3.1", "x-p.3.1.1"):
        assert (parent := bd.json("create", "Deep", "--parent", parent)["id"]) == expected
    assert "." not in bd.json("create", "Too deep", "--parent", parent)["id"]


@pytest.mark.parametrize("by_fetch", [False, True])
def test_two_clones_that_take_one_number_end_with_two_names(pair, tmp_path, by_fetch):
    a, b = pair
    a.add("x-p")
    sync(a, b)
    # The later one is published first, and so is the one that others may know.
    for clone, title in ((b, "Ours"), (a, "Theirs")):
        made = Bd(clone, tmp_path / title).json("create", title, "--parent", "x-p")
        assert made["id"] == "x-p.1"
    b.api.create("Waits", id="x-w", blocked_by="x-p.1")
    sync(a)
    if by_fetch:
        b.git("fetch", "-q")
    assert "'Ours' is now x-p.2" in b.beads("list" if by_fetch else "sync").stderr
    sync(b, a)
    for clone in pair:
        assert [clone.api.get(f"x-p.{n}").title for n in (1, 2)] == ["Theirs", "Ours"]
        assert clone.api.get("x-w").blocked_by == ["x-p.2"]
    assert "x-p.2 was once called x-p.1" in b.beads("comment", "x-p.1", "Which?").stderr


def test_a_formula_is_poured_followed_and_burned(bd, repo):
    leave(repo, "formulas/release.formula.toml", RELEASE)
    leave(repo, "formulas/broken.formula.json", "{")
    listed = bd("formula", "list", "--json")
    assert [(f["name"], f["steps"]) for f in json.loads(listed.stdout)] == [("release", 3)]
    assert "broken.formula.json cannot be read" in listed.stderr
    assert "--var version" in bd("mol", "pour", "release", code=1).stderr
    assert "not found" in bd("mol", "pour", "absent", code=1).stderr
    assert "Ship 2" in bd("cook", "release", "--var", "version=2").stdout
    assert repo.api.is_empty()

    poured = bd.json("mol", "pour", "release", "--var", "version=2")
    root, ids = poured["new_epic_id"], poured["id_mapping"]
    build, notes, ship = (ids[f"release.{step}"] for step in ("build", "notes", "ship"))
    assert set(bd.ids("ready")) == set(bd.ids("ready", "--mol", root)) == {build, notes}
    fronts = bd.json("swarm", "validate", root)["ready_fronts"]
    assert [set(front["issues"]) for front in fronts] == [{build, notes}, {ship}]
    bd("update", build, "--claim")
    [stand] = bd.json("mol", "current")
    assert (stand["current_step"]["id"], stand["next_step"]["id"]) == (build, notes)
    bd("close", build, notes)
    assert bd.json("mol", "current", root)[0]["completed"] == 2
    [gate] = bd.ids("human", "list")
    assert (bd.ids("ready"), bd.ids("gate", "list")) == ([], [gate])
    assert len(bd.json("mol", "show", root)["issues"]) == 4
    assert len(bd.json("mol", "burn", root)["would_delete"]) == 5
    bd("mol", "burn", root, "--force")
    assert bd.json("count")["count"] == 0


def test_a_wisp_is_ready_only_within_itself(bd, repo):
    leave(repo, "formulas/release.formula.toml", RELEASE)
    root = bd.json("mol", "wisp", "release", "--var=version=2")["new_epic_id"]
    assert (len(bd.ids("ready")), len(bd.ids("ready", "--mol", root))) == (0, 2)
    assert bd.json("mol", "wisp", "list")["count"] == 4


def test_swarm_validate_fails_on_a_cycle(bd, repo):
    parent = [{"depends_on_id": "x-e", "type": "parent-child"}]
    repo.load(
        {"id": "x-e", "title": "Epic", "issue_type": "epic"},
        {"id": "x-1", "title": "One", "dependencies": [*parent, {"depends_on_id": "x-2"}]},
        {"id": "x-2", "title": "Two", "dependencies": [*parent, {"depends_on_id": "x-1"}]},
    )
    found = bd.json("swarm", "validate", "x-e", code=1)
    assert not found["swarmable"]
    assert "x-1" in found["errors"][0]


def test_gates_and_questions(bd, repo):
    repo.add("x-1", "x-2", "x-3")
    job = bd.json("gate", "create", "--blocks=x-1", "--type=gh:run", "--await-id=77")
    assert (job["await_type"], job["await_id"]) == ("gh:run", "77")
    question = repo.api.ask("x-2", "Which port?", blocking=True)["id"]
    assert "timeout" in bd("gate", "create", "--blocks=x-3", "--type=timer", code=1).stderr
    bd("gate", "create", "--blocks=x-3", "--type=timer", "--timeout=2s")
    time.sleep(2.1)
    assert bd.json("gate", "check")["resolved"] == 1
    assert bd.ids("ready") == ["x-3"]
    assert "not a gate" in bd("gate", "resolve", "x-1", code=1).stderr
    bd("gate", "resolve", job["id"])
    assert bd.ids("human", "list") == [question]
    assert bd.json("human", "respond", question, "-r", "8080")["close_reason"] == "8080"
    assert sorted(bd.ids("ready")) == ["x-1", "x-2", "x-3"]


def test_config_acts_keeps_and_hides(pair, tmp_path):
    a, b = pair
    bd = Bd(a, tmp_path / "bin")
    assert "nothing in gitbeads acts" in bd("config", "set", "jira.url", "https://j.test").stderr
    secrets = {"jira.api_token": "hunter2", "ado.pat": "hunter3", "custom.x": "ghp_" + "a1" * 18}
    for key, value in secrets.items():
        assert value not in bd("config", "set", key, value).stdout
        assert bd.json("config", "get", key)["value"] == value
        assert value not in bd("config", "list").stdout + a.git("log", "-p", "--text", "--all")
    bd("kv", "set", "stage", "beta")
    for key, value in (("github.org", "acme"), ("github.repo", "app"), ("export.auto", "true")):
        bd("config", "set", key, value)
    assert a.api.get_setting("github.repo") == "acme/app"
    bd("config", "set", "create.require-description", "true")
    assert "description is required" in bd("create", "Bare", code=1).stderr
    bd("create", "Full", "-d", "Text")
    assert "Full" in (a.path / ".beads/issues.jsonl").read_text()
    sync(a, b)
    assert b.api.bd_settings(secrets=True).keys() == {
        *("issue_prefix", "jira.url", "kv.stage", "create.require-description")
    }
    assert bd.json("kv", "list")["stage"] == "beta"
    bd("kv", "clear", "stage")
    assert not bd.json("kv", "get", "stage", code=1)["found"]
    bd("config", "unset", "ado.pat")
    assert "hunter3" not in (a.path / ".git/config").read_text()


def test_query_todo_state_and_claims(bd, repo):
    todo = bd.json("todo", "add", "Buy", "milk", "-p1")["id"]
    repo.add("x-bug", issue_type="bug")
    assert bd.ids("todo") == bd.ids("query", "priority<2 AND NOT type=bug") == [todo]
    bd("set-state", todo, "health=ok")
    assert bd.json("set-state", todo, "health=bad", "--reason", "Sour")["old_value"] == "ok"
    assert (bd("state", todo, "health").stdout, repo.api.get(todo).labels) == (
        "bad\n",
        ["health:bad"],
    )
    assert "not claimed" in bd("heartbeat", todo, code=1).stderr
    bd("update", todo, "--claim", "--actor", "ann")
    bd("heartbeat", todo, "--actor", "ann", env={"BEADS_SESSION": "later"})
    assert repo.api.get(todo).claim["session"] == "later"
    for command in ("heartbeat", "unclaim"):
        assert "claimed by ann" in bd(command, todo, "--actor", "bob", code=1).stderr
    assert bd.json("unclaim", todo, "--actor", "ann")[0]["status"] == "open"
    assert bd.json("todo", "done", todo)["closed"] == [todo]
    assert bd.ids("query", "type=task") == []


def test_merging_duplicates_frees_nothing(bd, repo):
    for id in ("x-1", "x-2"):
        repo.api.create("Mend the login form", id=id)
        repo.api.create(f"After {id}", id=f"{id}w", blocked_by=id)
    repo.api.create("Mend the login forms", id="x-3")
    assert bd.json("find-duplicates")["count"] == 3
    [group] = bd.json("duplicates", "--auto-merge")["groups"]
    assert (group["suggested_target"], group["suggested_sources"]) == ("x-1", ["x-2"])
    assert sorted(bd.ids("ready")) == ["x-1", "x-3"]


def test_worktrees_see_the_same_issues(bd, repo):
    repo.add("x-1")
    repo.git("commit", "-q", "--allow-empty", "-m", "First")
    path = bd.json("worktree", "create", "trees/my [fix]", "--branch", "fix")["path"]
    assert repo.git("status", "--porcelain") == ""
    assert bd.ids("-C", path, "ready") == ["x-1"]
    assert bd.json("-C", path, "worktree", "info")["branch"] == "fix"
    (repo.path / "trees/my [fix]/work").write_text("Unsaved")
    assert "--force" in bd("worktree", "remove", "my [fix]", code=1).stderr
    bd("worktree", "remove", path, "--force")
    assert [one["is_main"] for one in bd.json("worktree", "list")] == [True]


def test_a_dolt_remote_is_one_of_git(bd, repo, remote):
    repo.add("x-1")
    assert "Dolt" in bd("dolt", "remote", "add", "hub", "aws://bucket/db", code=1).stderr
    bd("dolt", "remote", "add", "team", f"git+file://{remote.path}")
    assert bd.json("dolt", "push")["pushed"] == 1
    assert "the code uses it" in bd("dolt", "remote", "add", "team", "/else", code=1).stderr
    bd("dolt", "remote", "remove", "team")
    assert [one["name"] for one in bd.json("dolt", "remote", "list")] == ["team"]


def test_prime_has_a_guide_whose_commands_exist(bd):
    bd("remember", "The port is 8080")
    text = bd.json("prime", "--hook-json")["hookSpecificOutput"]["additionalContext"]
    assert "bd formula list" in text
    assert "bd ready" not in bd("prime", "--memories-only").stdout
    bd("preflight")
    assert "Total Issues:" in bd("stats").stdout
