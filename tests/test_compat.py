"""bd's command line, run through the program that `setup bd` installs."""

import json
import os
import re
import shlex
from datetime import date

import pytest
from bd_support import Bd, broken_rules, leave
from support import ROOT, edge, record, run, script

from gitbeads import errors
from gitbeads.bd import flags, manual, table
from gitbeads.cli import parser
from gitbeads.model import bd_dates
from gitbeads.setup import bd_script


@pytest.fixture
def bd(repo, tmp_path):
    return Bd(repo, tmp_path / "our bin")


@pytest.fixture
def real(tmp_path, monkeypatch):
    """Another program called bd, first on PATH; and a home of this test's own."""
    monkeypatch.setenv("PATH", f"{tmp_path / 'real'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    return script(tmp_path / "real" / "bd", 'echo "the real bd: $*"')


def test_setup_leaves_git_status_clean_and_can_be_taken_back(repo, tmp_path):
    folder = str(tmp_path / "bin")
    files = [repo.path / ".git" / name for name in ("config", "info/exclude")]
    before = [path.read_text() for path in files]
    repo.beads("setup", "bd", "--check", "--dir", folder, code=1)
    assert f"export PATH={folder}" in repo.beads("setup", "bd", "--dir", folder).stdout
    assert repo.json("setup", "bd")["changed"] == []
    repo.beads("setup", "bd", "--check")
    assert os.listdir(repo.path / ".beads") == ["metadata.json"]
    assert repo.git("status", "--porcelain") == ""
    assert repo.error("migrate")["message"].startswith("this repository has no data of bd's")
    repo.beads("setup", "bd", "--remove")
    assert (os.listdir(folder), os.listdir(repo.path)) == ([], [".git"])
    assert [path.read_text() for path in files] == before


def test_a_real_bd_is_never_shadowed_unasked(repo, real, tmp_path):
    space = repo.api._space
    for folder in (None, str(real.parent)):
        with pytest.raises(errors.AlreadyExists, match=str(real)):
            bd_script.install(space, folder)
    assert not (tmp_path / ".local").exists()
    aside = bd_script.install(space, str(tmp_path / "off-path"))
    assert (aside.installed, aside.on_path, aside.real) == (True, False, str(real))


def test_with_force_projects_that_have_not_moved_keep_the_real_bd(world, repo, real):
    text = real.read_text()
    assert repo.api.setup_bd(str(real.parent), force=True).on_path
    assert "gitbeads" in run(repo.path, "bd", "version").stdout
    other = world.repo("other")
    assert run(other.path, "bd", "mol", "--odd").stdout == "the real bd: mol --odd\n"
    assert run(other.path, "bd", "-C", repo.path, "count").stdout == "0\n"
    bd_script.remove(repo.api._space)
    assert (real.read_text(), os.listdir(real.parent)) == (text, ["bd"])


def test_the_quick_start_of_bd(bd):
    database = bd.json("create", "Set up database", "-p", "1", "-t", "task")["id"]
    said = bd("create", "--title=Create API", "--type=feat", "-p2", "-d", "").stdout
    api = re.match(r"✓ Created issue: (\S+)", said)[1]
    added = bd.json("dep", "add", api, database)
    assert (added["status"], added["depends_on_id"], added["schema_version"]) == (
        "added",
        database,
        1,
    )
    assert bd.ids("ready") == [database]
    assert [i["blocked_by"] for i in bd.json("blocked")] == [[database]]
    explained = bd.json("ready", "--explain")
    assert explained["blocked"][0]["blocked_by"][0]["title"] == "Set up database"
    assert [(n["id"], n["depth"]) for n in bd.json("dep", "tree", api)] == [(api, 0), (database, 1)]
    assert "blocked by open issues" in bd("close", api, code=1).stderr
    closed = bd.json("close", database, "Fixed", "--suggest-next")
    assert (closed["closed"][0]["close_reason"], closed["unblocked"][0]["id"]) == ("Fixed", api)
    summary = bd.json("stats")["summary"]
    assert (summary["total_issues"], summary["closed_issues"], summary["ready_issues"]) == (2, 1, 1)


def test_create_follows_bd_where_it_differs_from_us(bd, repo):
    repo.add("x-epic", labels="auth")
    repo.add("x-next", "x-source")
    made = bd.json(
        *("create", "- a title, not a flag", "--parent", "x-epic", "-l", "a,b", "--description=-"),
        *("--deps", "blocks:x-next,discovered-from:x-source", "--due=+1m"),
        stdin="From `stdin`",
    )
    assert (made["labels"], made["description"]) == (["a", "auth", "b"], "From `stdin`")
    assert (date.fromisoformat(made["due_at"][:10]) - date.today()).days > 26
    assert "dependencies" not in made
    assert repo.api.get("x-next").blocked_by == [made["id"]]
    tip = repo.tip
    assert "Would create" in bd("create", "Trial", "--dry-run").stdout
    assert "Steps to Reproduce" in bd("create", "Bare", "-t", "bug", "--validate", code=1).stderr
    assert repo.tip == tip


def test_show_gives_whole_issues_at_the_far_ends_and_text_ids_to_comments(bd, repo):
    repo.load(
        record("x-epic", issue_type="epic"),
        record("x-1", status="closed", dependencies=[edge("x-epic", "parent-child")]),
        record("x-2", dependencies=[edge("x-epic", "parent-child"), edge("x-absent")])
        | {"comments": [{"id": 7, "text": "Old"}]},
    )
    epic, child = bd.json("show", "x-epic", "x-2")
    assert [(d["id"], d["dependency_type"]) for d in epic["dependents"]] == [
        ("x-1", "parent-child"),
        ("x-2", "parent-child"),
    ]
    assert (epic["epic_total_children"], epic["epic_closeable"]) == (2, False)
    assert [(d["id"], d["created_at"]) for d in child["dependencies"]] == [
        ("x-epic", "2025-03-01T00:00:00Z")
    ]
    assert [(c["id"], c["created_at"]) for c in bd.json("comments", "x-2")] == [
        ("7", "2025-03-01T00:00:00Z")
    ]
    assert "1 open child" in bd("close", "x-epic", code=1).stderr
    assert bd.json("repair-deps", "--fix")["orphans"][0]["depends_on_id"] == "x-absent"
    bd("done", "x-2", "finished")
    assert bd.json("epic", "status")[0]["eligible_for_close"]
    assert bd.json("epic", "close-eligible")["closed"] == ["x-epic"]


def test_list_filters(bd, repo):
    repo.load(
        record("x-1", title="Über login", labels=["ui"], metadata={"team": "web", "n": 3}),
        record("x-2", 9, priority=0, assignee="ann", dependencies=[edge("x-1", "parent-child")])
        | {"due_at": "2025-04-01T00:00:00Z", "description": "Text"},
        record("x-3", 5, status="closed"),
        record("x-pin", pinned=True),
        record("x-mail", issue_type="message"),
        record("x-gone", status="tombstone"),
    )
    for words, wanted in {
        "list --tree=false": "x-2 x-1",
        "list --all --sort id -r -n3": "x-pin x-3 x-2",
        "list --status=closed,open --sort closed --priority-min P1": "x-3 x-1",
        "list --title über --no-assignee --label-pattern u* --empty-description": "x-1",
        "list --metadata-field n=3 --has-metadata-key team --no-parent": "x-1",
        "list --overdue --exclude-label ui --updated-after 2025-03-06": "x-2",
        "list -t message,unheard-of": "x-mail",
        "ready -u --exclude-type bug": "x-1",
        "search title --status all -p 2 --no-pinned --exclude-type message": "x-3",
        "children x-1": "x-2",
    }.items():
        assert bd.ids(*words.split()) == wanted.split(), words
    assert bd.json("count", "--by-status")["groups"] == [
        {"group": "closed", "count": 1},
        {"group": "open", "count": 4},
    ]


@pytest.mark.slow
def test_changes(bd, repo):
    repo.add("x-1", "x-2", "x-3", labels=["old", "kept"])
    [issue] = bd.json(
        *("update", "x-1", "--set-labels", "kept,new", "--set-metadata", "n=1"),
        *("--acceptance-criteria", "Works", "--set-metadata", "who=ann"),
    )
    assert (issue["labels"], issue["metadata"]) == (["kept", "new"], {"n": 1, "who": "ann"})
    bd("note", "x-1", "A", "note")
    assert bd.json("comments", "add", "x-1", "Hello", "--author", "bob")["author"] == "bob"
    assert bd.json("defer", "x-1", "--until", "next monday")[0]["status"] == "deferred"
    bd("undefer", "x-1")
    issue = repo.api.get("x-1")
    assert (issue.status, issue.defer_until, issue.notes) == ("open", "", "A note")
    assert bd.json("dep", "x-1", "--blocks", "x-2")["blocked_id"] == "x-2"
    assert bd.ids("dep", "list", "x-1", "--direction", "up") == ["x-2"]
    assert bd.json("supersede", "x-3", "--with", "x-1")["replacement"] == "x-1"
    assert bd.json("delete", "x-1", "--cascade")["would_delete"] == ["x-1", "x-2"]
    assert bd.json("delete", "x-2", "--force")["deleted"] == "x-2"
    assert "is deleted" in bd("show", "x-2", code=1).stderr
    assert repo.api.get("x-1").status == "open"


@pytest.mark.slow
def test_a_claim_is_for_one_actor_even_within_one_session(bd, repo):
    repo.add("x-1", priority=0)
    repo.add("x-2", "x-3", "x-4", priority=1)
    repo.api.update("x-2", assignee="cy")
    repo.api.update("x-4", priority=4)
    host = {"env": {"BEADS_SESSION": "one"}}
    bd("update", "x-1", "--claim", "-p", "9", code=1)
    assert repo.api.get("x-1").claim is None
    [taken] = bd.json("update", "x-1", "--claim", "--notes", "Mine", "--actor", "ann", **host)
    assert (taken["status"], taken["assignee"], taken["notes"]) == ("in_progress", "ann", "Mine")
    refused = bd("update", "x-1", "--claim", "--actor", "bob", code=1, **host)
    assert "already claimed by ann" in refused.stderr
    assert "is empty" in bd("ready", "--claim", "--label", "", code=1).stderr
    assert bd.ids("ready", "--label", "") == bd.ids("ready")
    assert bd.ids("ready", "--claim") == ["x-3"]
    assert bd.json("close", "x-3", "--claim-next")["claimed"]["id"] == "x-4"


def test_memories_have_the_keys_of_bd_and_reach_prime(bd):
    text = "Always run the tests with -race before you push them"
    key = "always-run-the-tests-with-race-before-you"
    assert bd.json("remember", text)["key"] == key
    assert bd.json("memories", "RACE") == {key: text, "schema_version": 1}
    assert text in bd("prime").stdout
    for words in (["prime", "--hook-json"], ["codex-hook", "SessionStart"]):
        assert text in json.loads(bd(*words).stdout)["hookSpecificOutput"]["additionalContext"]
    bd.repo.beads("checkpoint", "--session", "thread", "--next", "Its own step")
    assert (
        "Your checkpoint"
        in bd("codex-hook", "SessionStart", stdin='{"session_id": "thread"}').stdout
    )
    assert bd("codex-hook", "PreCompact").stdout == "{}\n"
    bd("forget", key)
    assert not bd.json("recall", key, code=1)["found"]


def test_commands_that_run_ours(bd, repo):
    repo.add("x-1")
    assert "Create x-1" in bd("history", "x-1", "--limit", "1").stdout
    assert "digraph" in bd("graph", "x-1", "--dot").stdout
    bd("hooks", "install")
    bd("setup", "claude")
    bd("setup", "claude", "--check")
    bd("doctor", "--fix")


def test_batch_has_the_grammar_of_bd_and_is_all_or_nothing(bd, repo):
    repo.add("x-1", "x-2")
    lines = [
        "# it's a comment",
        r"create bug 1 Ann" + r"'s " + r'"\"big\" \n bug"',
        'update x-1 status=in_progress title="New title"',
        "dep add x-1 x-2 related",
        "close x-2 all done",
    ]
    tip = repo.tip
    for bad in ("close x-9", "update x-1 notes=a", 'close x-1 "open', "show x-1", "dep rm x-1"):
        assert "line 6: " in bd("batch", stdin="\n".join([*lines, bad]), code=1).stderr
    assert repo.tip == tip
    results = bd.json("batch", stdin="\r\n".join(lines))["results"]
    assert [r["op"] for r in results] == ["create", "update", "dep.add", "close"]
    assert repo.api.get(results[0]["target"]).title == 'Ann\'s "big" \\n bug'
    assert (repo.api.get("x-1").title, repo.api.get("x-2").close_reason) == (
        "New title",
        "all done",
    )
    assert repo.git("rev-parse", "refs/beads/main~") == tip


def test_failures_are_named_on_stderr_and_in_json(bd, repo, tmp_path):
    failed = bd("mol", "bond", "x", "--json", code=1)
    assert "`bd mol bond` is not supported" in failed.stderr
    assert "git beads plan" in json.loads(failed.stdout)["hint"]
    assert "`bd list --status`" in bd("list", "--statsu", "open", code=1).stderr
    missing = bd("show", "x-9", "--json", code=1)
    assert "no issue found" in missing.stderr
    assert "not found" in json.loads(missing.stdout)["error"]
    assert "invalid priority" in bd("create", "No", "-p", "9", code=1).stderr
    assert "read-only" in bd("--readonly", "create", "No", code=1).stderr
    # bd's way to keep a trial out of the project's own tracker
    bd("create", "Trial", env={"BEADS_DB": str(tmp_path / "test.db")}, code=1)
    assert repo.api.is_empty()
    assert bd.json("count", env={"BD_JSON_ENVELOPE": "1"})["data"] == {"count": 0}


@pytest.mark.slow
def test_sync_under_both_of_its_names(pair, tmp_path):
    a, b = (Bd(clone, tmp_path / "bin") for clone in pair)
    made = a("q", "Quick", "one").stdout.strip()
    assert a.json("sync", "--status")["pending"]
    a("dolt", "push")
    assert not a.json("sync", "--status")["pending"]
    b("sync", "--from-main")
    assert b.json("show", made)[0]["title"] == "Quick one"


@pytest.mark.slow
def test_init_in_a_project_of_bd_takes_its_issues_and_keeps_private_ones_private(world, remote, bd):
    clone = world.clone(remote, "old", init=False)
    leave(clone, "issues.jsonl", record("old-1"))
    (clone.path / ".git/info/exclude").write_text("# Beads stealth mode\n.beads/\n")
    assert run(clone.path, bd.program, "prime").stdout == ""
    run(clone.path, bd.program, "hooks", "run", "pre-push", "origin", "url")
    assert "git beads up" in run(clone.path, bd.program, "list", code=1).stderr
    assert "1 created" in run(clone.path, bd.program, "init").stdout
    run(clone.path, bd.program, "sync")
    assert (clone.ids("list"), remote.git("for-each-ref", "refs/beads")) == (["old-1"], "")


def test_export_and_import(bd, repo):
    repo.add("x-1")
    repo.api.comment("x-1", "Once")
    text, tip = bd("export").stdout, repo.tip
    assert broken_rules(text) == []
    assert (bd.json("import", "-", stdin=text)["skipped"], repo.tip) == (1, tip)
    [made] = bd.json("import", "-", stdin='{"title": "No id"}')["ids"]
    assert repo.api.get(made).title == "No id"


def test_checks_of_the_issues(bd, repo):
    repo.add("x-1", acceptance_criteria="Works")
    repo.api.create("Test issue 1", id="x-2")
    repo.commit("Fix the login (x-1)")
    assert [row["id"] for row in bd.json("lint")["results"]] == ["x-2"]
    assert [row["issue_id"] for row in bd.json("orphans")] == ["x-1"]
    assert bd.json("doctor", "--check=pollution")["checks"][0]["message"] == "x-2"
    assert bd.json("doctor", "--check=validate")["overall_ok"]


def test_dates_as_bd_spells_them():
    def days(text):
        return (date.fromisoformat(bd_dates.when(text)[:10]) - date.today()).days

    assert days("+1y") in range(364, 368)
    assert days("in 2 weeks") in range(13, 16)
    assert days("2 months ago") in range(-64, -57)
    assert days("next friday") in range(8)


#: Lines of bd's agent instructions and quick start, and those that its clients send.
USED = """
init --quiet --stealth; init --prefix api; init --from-jsonl; bootstrap; onboard; quickstart
prime --full; ready --json; ready --priority 1 --limit 10 --sort hybrid --label-any a; blocked
--sandbox list --json --tree=false --status closed --limit 1000; show x --long; search a; stale
create T --body-file=d.md --acceptance=a --design=d --notes=n --external-ref gh-9 --id x-1
create T --stdin --assignee ann; update x --claim --json; update x --assignee= --description=-
close x y --reason Done --actor ann --no-auto-flush --no-auto-import; reopen x --reason Again
dep add x y --type related; dep remove x y; dep cycles; label add x a; label remove x a
comment x Text --author ann; comments x; delete x --force; epic status --json; human x; edit x
remember --key k Text; memories word; forget k; lint; orphans; graph check; hooks install
dolt pull; dolt push; dolt start; sync --flush-only; doctor --fix; doctor --check=conventions
info --schema --json; migrate --inspect --json; repair-deps --fix; --version; setup claude
"""


def help_for(words):
    asked = flags.parse(words)
    return manual.help_for(asked.path, asked.command)


def test_a_group_by_itself_gives_its_help():
    assert "bd dep add ID [BLOCKER]" in help_for(["dep"])
    assert "--eligible-only" in help_for(["help", "epic"])


def test_the_lines_that_prompts_and_clients_use_all_parse():
    for line in re.split("[;\n]", USED.strip()):
        assert isinstance(flags.parse(shlex.split(line)), flags.BdCall), line


def rows(heading):
    """The words in backticks, for each cell of each row of the table under a heading."""
    section = (ROOT / "docs" / "bd.md").read_text().split(f"# {heading}\n")[1].split("\n#")[0]
    lines = [line for line in section.splitlines() if line.startswith("| `")]
    return [[re.findall("`(.+?)`", cell) for cell in line.split("|")[1:]] for line in lines]


def test_the_docs_list_exactly_what_is_supported():
    documented = {
        name: set(" ".join(listed).split())
        for names, listed, *_ in rows("Supported")
        for name in names
    }
    filters = {flag for row in rows("Filters") for flag in " ".join(row[0]).split()}
    actual = {
        name: {flag for option in command.options for flag in option.flags}
        for name, command in manual.commands()
    }
    actual["(any)"] = {flag for option in flags.GLOBALS for flag in option.flags}
    assert {
        name: listed - {"FILTERS"} | (filters if "FILTERS" in listed else set())
        for name, listed in documented.items()
    } == actual


def test_the_docs_list_exactly_what_is_not_and_the_nearest_thing_exists():
    documented = {name: nearest for names, [nearest], *_ in rows("Not supported") for name in names}
    assert documented == table.UNSUPPORTED
    for name, nearest in documented.items():
        with pytest.raises(errors.UsageError, match=f"`bd {name}` is not supported") as refusal:
            flags.parse(name.split())
        assert f"`{nearest}`" in refusal.value.hint
    for nearest in set(documented.values()):
        assert "Usage" in parser.parse([*nearest.split()[2:], "--help"]), nearest
