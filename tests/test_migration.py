"""Moving from bd, living beside it, and going back."""

import json
import os
import shutil

import pytest
from bd_support import broken_rules, leave, lines_of, sqlite_store, through_bd
from support import DATA, edge, jsonl, needs_data, record, script, sync

from gitbeads import errors

FUTURE = "2099-01-01T00:00:00Z"


def migrate(repo, **options):
    return repo.api.migrate(again=options.get("asked", False))


def ids(repo):
    return sorted(issue.id for issue in repo.api.issues(all=True))


def memories(repo):
    return {r["key"]: r["value"] for r in repo.api.export_records() if r.get("_type") == "memory"}


def for_bd(repo):
    return repo.api.export_text("bd").splitlines()


def snapshot(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def test_a_project_without_bd_has_nothing_to_migrate(repo):
    assert migrate(repo) is None
    assert "git beads import" in repo.error("migrate")["hint"]
    repo.add("x-1")
    repo.api.set_setting("export.path", ".beads/issues.jsonl")
    assert migrate(repo) is None


@pytest.mark.parametrize("name", ["issues.jsonl", "beads.jsonl", "bd.jsonl", "myproject.jsonl"])
def test_the_file_is_found_under_any_of_its_names(repo, name):
    leave(repo, name, record("web-1"), record("web-2", status="closed"))
    leave(repo, "interactions.jsonl", record("not-1"))
    leave(repo, "beads.base.jsonl", record("not-2"))
    report = migrate(repo)
    assert (report.sources, report.created, ids(repo)) == (
        [f".beads/{name}"],
        2,
        ["web-1", "web-2"],
    )
    assert report.in_bd == report.here
    assert (report.here["unfinished"], report.here["closed"]) == (1, 1)
    assert "Nothing differs." in report.lines()
    assert repo.api.create("New").id.startswith("web-")


@pytest.mark.slow
def test_up_migrates_and_publishes_once_and_a_teammate_gets_it(world, remote):
    first, second = (world.clone(remote, name, init=False) for name in "ab")
    for clone in (first, second):
        leave(clone, "issues.jsonl", record("web-1"))
    said = first.beads("up").stdout
    assert "1 created, 0 updated, 0 unchanged" in said
    assert "Nothing differs." in said
    assert remote.tree == first.tree
    assert "From bd" not in first.beads("up").stdout
    assert second.json("up")["migration"]["unchanged"] == 1
    assert second.tree == first.tree


def test_up_keeps_the_issues_of_a_stealthy_bd_off_the_remote(world, remote):
    clone = world.clone(remote, "private", init=False)
    leave(clone, "issues.jsonl", record("x-1"))
    (clone.path / ".git/info/exclude").write_text("# Beads stealth mode\n.beads/\n")
    clone.beads("up")
    assert (ids(clone), remote.git("for-each-ref", "refs/beads")) == (["x-1"], "")


def test_a_file_that_bd_no_longer_uses_brings_nothing_back(repo):
    leave(repo, "issues.jsonl", record("x-1"))
    leave(repo, "beads.jsonl", record("x-1"), record("x-gone"))
    assert any("no longer uses .beads/beads.jsonl" in line for line in migrate(repo).lines())
    assert ids(repo) == ["x-1"]


def test_unchanged_data_is_not_read_again_and_changed_data_is(repo):
    leave(repo, "issues.jsonl", record("x-1"))
    migrate(repo)
    tip = repo.tip
    again = migrate(repo)
    assert (again.read, again.lines(), repo.tip) == (False, [], tip)
    assert (migrate(repo, asked=True).unchanged, repo.tip) == (1, tip)
    leave(repo, "issues.jsonl", record("x-1", 2, priority=0), record("x-2"))
    report = migrate(repo)
    assert (report.created, report.updated, repo.api.get("x-1").priority) == (1, 1, 0)
    repo.git("update-ref", "-d", "refs/beads/main")
    assert migrate(repo).created == 2


def test_what_differs_is_named_and_a_bad_line_stops_nothing(repo):
    repo.load(record("x-1", 5, priority=0), record("x-ours"))
    leave(repo, "issues.jsonl", jsonl(record("x-1"), record("x-2")) + '{"id": "x-3", "tit\n')
    done = repo.beads("migrate", code=1).stdout
    assert "x-1 is newer here, and differs in priority" in done
    assert "1 issue only here: x-ours" in done
    assert ".beads/issues.jsonl, line 3: skipped: not valid JSON" in done
    assert (repo.api.get("x-1").priority, ids(repo)) == (0, ["x-1", "x-2", "x-ours"])


@pytest.mark.parametrize("branch", ["beads-sync", "team/issues"])
@pytest.mark.slow
def test_a_sync_branch_is_read_without_checking_it_out(world, remote, branch):
    old = world.clone(remote, "old", init=False)
    leave(old, "issues.jsonl", record("x-1"))
    if branch != "beads-sync":
        leave(old, "config.yaml", f'sync-branch: "{branch}"\n')
    old.git("add", ".")
    old.commit()
    old.git("checkout", "-qb", branch)
    leave(old, "issues.jsonl", record("x-1", 3, title="Später"), record("x-2"))
    old.git("commit", "-qam", "bd sync")
    old.git("push", "-q", "origin", "main", branch)

    new = world.clone(remote, "new")
    assert f"origin/{branch}:.beads/issues.jsonl" in migrate(new).sources
    assert (new.api.get("x-1").title, ids(new)) == ("Später", ["x-1", "x-2"])
    assert new.git("status", "--porcelain") == ""
    if branch != "beads-sync":
        narrow = world.clone(remote, "narrow", "--single-branch")
        assert any(f"branch {branch}, which this clone lacks" in a for a in migrate(narrow).advice)


def test_the_list_of_deletions_is_honoured_unless_bd_took_one_back(repo):
    leave(repo, "issues.jsonl", record("x-1"), record("x-2", 9))
    gone = {"ts": "2025-03-05T00:00:00Z", "by": "ann", "reason": "spam"}
    leave(repo, "deletions.jsonl", gone | {"id": "x-1"}, gone | {"id": "x-2"})
    assert migrate(repo).differences == []
    assert (ids(repo), repo.api.get("x-1").data["delete_reason"]) == (["x-2"], "spam")


ROWS = """
INSERT INTO issues (id, title, priority, pinned) VALUES ('db-1', 'First', 0, 1);
INSERT INTO issues (id, title, status, closed_at, close_reason, updated_at) VALUES
    ('db-2', 'Done', 'closed', '2025-03-02 10:00:00.5-08:00', 'Shipped',
     '2025-03-02 10:00:00.5 -0800 PST m=+0.01');
INSERT INTO issues (id, title, timeout_ns, waiters) VALUES ('db-3', 'Gate', 5, '["a"]');
INSERT INTO issues (id, title, ephemeral) VALUES ('db-wisp', 'Private', 1);
INSERT INTO dependencies (issue_id, depends_on_id) VALUES ('db-3', 'db-1');
INSERT INTO labels VALUES ('db-1', 'ui'), ('db-absent', 'stray');
INSERT INTO comments VALUES (7, 'db-1', 'ann', 'Seen', '2025-03-01T09:00:00Z');
INSERT INTO config VALUES ('issue_prefix', 'shop'), ('status.custom', 'review:wip,qa'),
    ('types.custom', '["incident"]'), ('kv.memory.auth', 'JWT, not sessions'), ('kv.team', 'web'),
    ('jira.api_token', 'hunter2'), ('custom.deploy_token', 'hunter2'), ('compact_tier1_days', '30');
"""


def test_a_sqlite_store_comes_with_its_settings_and_memories_and_is_left_as_it_was(repo):
    with sqlite_store(repo, ROWS):
        before = snapshot(repo.path / ".beads")
        report = migrate(repo)
        assert snapshot(repo.path / ".beads") == before
    assert ids(repo) == ["db-1", "db-2", "db-3"]
    first, done, gate = map(repo.api.get, ids(repo))
    assert (first.priority, first.pinned, first.labels) == (0, True, ["ui"])
    assert [(c["author"], c["text"]) for c in first.comments] == [("ann", "Seen")]
    assert (done.closed_at, done.close_reason) == ("2025-03-02T10:00:00.5-08:00", "Shipped")
    assert done.updated_at == done.closed_at
    assert (gate.blocked_by, gate.data["timeout"], gate.data["waiters"]) == (["db-1"], 5, ["a"])
    assert not gate.data.keys() & {"content_hash", "source_repo", "work_type"}
    assert memories(repo) == {"auth": "JWT, not sessions"}
    wanted = {"prefix": "shop", "status.custom": "review,qa", "types.custom": "incident"}
    assert report.settings == wanted | {"custom.kv.team": "web"}
    assert report.settings.items() <= repo.api.settings().items()
    assert report.differences == [
        ".beads/beads.db: 1 ephemeral issue left out, which bd keeps to one machine",
        "settings not carried over: custom.deploy_token, jira.api_token",
    ]
    assert "hunter2" not in str(repo.read_blob("settings.bead"))


def test_a_damaged_database_is_reported_and_tried_again(repo):
    leave(repo, "issues.jsonl", record("x-1"))
    leave(repo, "beads.db", "not a database, " * 20)
    for report in (migrate(repo), migrate(repo)):
        assert not report.complete
        assert report.differences[0].startswith(".beads/beads.db was not read")
    assert ids(repo) == ["x-1"]


def test_settings_chosen_here_outlast_those_of_bd_and_two_migrations_agree(world, remote):
    clones = [world.clone(remote, name) for name in "ab"]
    for clone in clones:
        leave(clone, "issues.jsonl", record("x-1"))
        leave(clone, "config.yaml", "issue-prefix: no\ntypes:\n  custom: [agent, rig]\n")
        assert migrate(clone).settings == {"prefix": "no", "types.custom": "agent,rig"}
    a, b = clones
    a.api.set_setting("prefix", "ours")
    sync(a, b)
    assert migrate(b, asked=True).differences == [
        "setting prefix is 'no' in bd; 'ours' here was kept"
    ]
    assert (ids(b), b.api.get_setting("prefix")) == (["x-1"], "ours")
    leave(b, "config.yaml", "a: [unclosed\n")
    assert any("config.yaml does not parse" in line for line in migrate(b).lines())


@pytest.fixture
def dolt(repo, tmp_path, monkeypatch):
    """A Dolt project, and a stand-in for bd that logs how it is called."""
    leave(repo, "metadata.json", '{"backend": "dolt", "dolt_mode": "embedded"}')
    leave(repo, "embeddeddolt/x/.dolt/noms/journal", "1")
    memory = {"_type": "memory", "key": "port", "value": "8080"}
    (tmp_path / "export").write_text(jsonl(record("d-1", _type="issue"), memory))
    monkeypatch.setenv("PATH", f"{tmp_path / 'real'}{os.pathsep}{os.environ['PATH']}")
    return script(
        tmp_path / "real" / "bd",
        f"""echo "$*" >> {tmp_path}/calls
        touch "$BEADS_DIR/.local_version"; test -d "$BEADS_DIR/embeddeddolt/x" || exit 1
        case $3 in export) cat {tmp_path}/export ;; *) echo '{{"issue_prefix": "dolt"}}' ;; esac""",
    )


def test_a_dolt_store_is_read_through_bd_and_only_when_it_has_changed(repo, dolt, tmp_path):
    before = snapshot(repo.path / ".beads")
    assert migrate(repo).settings == {"prefix": "dolt"}
    assert snapshot(repo.path / ".beads") == before
    assert (ids(repo), memories(repo)) == (["d-1"], {"port": "8080"})
    migrate(repo)
    assert (tmp_path / "calls").read_text().splitlines() == [
        "--readonly --sandbox export --all",
        "--readonly --sandbox config list --json",
    ]
    leave(repo, "embeddeddolt/x/.dolt/noms/journal", "12")
    (tmp_path / "export").write_text(jsonl({"_type": "memory", "key": "port", "value": "9090"}))
    migrate(repo)
    assert memories(repo) == {"port": "9090"}


def test_a_dolt_store_that_cannot_be_read_is_never_passed_over(repo, dolt, tmp_path):
    script(dolt, "echo 'Error: database is locked' >&2; exit 1")
    assert "`bd export` failed: Error: database is locked" in repo.beads("migrate", code=1).stdout
    dolt.unlink()
    if not shutil.which("bd"):
        assert "bd is not on PATH" in migrate(repo).lines()[0]
    shutil.rmtree(repo.path / ".beads" / "embeddeddolt")
    assert "Dolt store is not in this clone" in migrate(repo).lines()[0]


@pytest.mark.parametrize("how", ["redirect", "symlink"])
def test_data_outside_the_repository_is_read_only_when_asked(world, repo, how):
    theirs = leave(world.repo("other"), "issues.jsonl", record("other-1"))
    if how == "redirect":
        leave(repo, "redirect", "# shared\n../other/.beads\n")
    else:
        (repo.path / ".beads").mkdir()
        (repo.path / ".beads" / "issues.jsonl").symlink_to(theirs)
    assert "outside this repository" in migrate(repo).lines()[0]
    assert ids(repo) == []
    repo.beads("migrate")
    assert ids(repo) == ["other-1"]


def test_the_advice_names_the_hooks_of_bd_and_leaves_them(repo):
    leave(repo, "issues.jsonl", record("x-1"))
    hook = script(repo.path / ".git/hooks/pre-commit", '# bd-shim v1\nbd hooks run pre-commit "$@"')
    script(repo.path / ".git/hooks/pre-push", "make test")
    repo.git("config", "merge.beads.driver", "bd merge %A %O %A %B")
    advice = "\n".join(migrate(repo).advice)
    assert "(pre-commit in .git/hooks)" in advice
    assert "--remove-section merge.beads" in advice
    assert hook.exists()
    script(repo.path / ".beads/hooks/post-merge", "# --- BEGIN BEADS INTEGRATION v1.0.3 ---")
    repo.git("config", "core.hooksPath", str(repo.path / ".beads/hooks"))
    assert "git config --unset core.hooksPath" in "\n".join(migrate(repo, asked=True).advice)


@needs_data
@pytest.mark.slow
def test_a_real_project_reconciles_and_can_go_back(repo):
    leave(repo, "issues.jsonl", (DATA / "beads-1955.jsonl").read_text())
    report = migrate(repo)
    assert (report.here["issues"], report.here["deleted"]) == (1617, 338)
    assert (report.in_bd, report.differences) == (report.here, [])
    lines = for_bd(repo)
    assert len(lines) == 1955
    assert [line for line in lines if broken_rules(line)] == []


def awkward(repo):
    """An issue with everything that bd has no room for."""
    repo.add("x-1")
    repo.load(
        record("x-odd", status="triage", issue_type="rig", Title=7, timeout="soon", closed_at="?")
        | {"ephemeral": True, "no_history": True, "compacted_at": "last week"}
        | {"dependencies": [edge("x-1", metadata={"gate": "any"}, created_at="?")]}
        | {"attempts": [{"author": "ann", "text": "Retried", "failed": True}]}
    )
    api = repo.api
    api.create(
        "é" * 300,
        id="x-long",
        description="Ω" * 40000,
        assignee="a" * 300,
        labels=["l" * 300],
        estimated_minutes=2**40,
        deps=[("blocks", "x-1"), ("related", "x-1"), ("blocks", "x-later")],
    )
    api.comment("x-long", "c" * 70000)


def test_the_export_for_bd_breaks_none_of_its_rules_and_keeps_all_text(repo):
    awkward(repo)
    repo.api.set_setting("types.custom", "incident")
    repo.add("x-custom", issue_type="incident")
    plain = {rule for line in repo.api.export_text().splitlines() for rule in broken_rules(line)}
    assert len(plain) == 15  # so the rules can fail

    lines = for_bd(repo)
    assert [broken_rules(line, ["incident"]) for line in lines] == [[]] * 4
    assert "bd config set types.custom incident" in repo.beads("export", "--format", "bd").stderr
    _, _, long, odd = map(json.loads, lines)
    said = "".join([long["title"], long["description"], *(c["text"] for c in long["comments"])])
    assert (said.count("é"), said.count("Ω")) == (300, 40000)
    assert said.count("c") >= 70000
    assert [(e["depends_on_id"], e["type"]) for e in long["dependencies"]] == [("x-1", "blocks")]
    assert odd["labels"] == ["status:triage", "type:rig"]
    assert odd["comments"][0]["text"] == "Failed attempt: Retried"


def test_two_issues_with_one_id_stop_the_way_back(pair):
    for clone in pair:
        clone.add("x-twin")
    sync(*pair)
    with pytest.raises(errors.AmbiguousId, match="x-twin"):
        for_bd(pair[0])


def in_step(repo):
    repo.api.set_setting("bd.sync", "true")
    return repo.path / ".beads" / "issues.jsonl"


def catch_up(repo):
    api = repo.api
    api.is_empty()
    return api.notices


def test_in_step_both_sides_edits_cross_and_other_lines_keep_their_bytes(repo):
    path = leave(repo, "issues.jsonl", record("x-2", note="<kept>"), record("x-1"), record("x-3"))
    before = path.read_text().splitlines()
    in_step(repo)
    assert path.read_text().splitlines() == before
    migrate(repo)

    repo.api.close("x-1", "Done here")
    repo.api.create("Private", ephemeral=True)
    repo.add("x-0")
    after = path.read_text().splitlines()
    assert (after[0], after[2], len(after)) == (before[0], before[2], 4)
    assert lines_of(path)["x-1"]["close_reason"] == "Done here"
    assert not migrate(repo).read

    theirs = lines_of(path) | {"x-3": record("x-3", 9, priority=0), "x-4": record("x-4")}
    leave(repo, "issues.jsonl", *theirs.values())
    repo.api.comment("x-2", "Written before the file was read")
    assert (repo.show("x-3")["priority"], repo.api.get("x-4").status) == (0, "open")
    assert lines_of(path).keys() == theirs.keys()
    assert lines_of(path)["x-2"]["comments"][0]["text"] == "Written before the file was read"

    repo.git("config", "beads.bdsync", "false")
    repo.add("x-5")
    catch_up(repo)
    assert "x-5" not in lines_of(path)


@pytest.mark.slow
def test_in_step_does_not_get_in_the_way_of_a_checkout(repo):
    repo.commit()
    repo.git("branch", "before-bd")
    repo.add("x-1")
    path = in_step(repo)
    repo.git("add", ".beads")
    repo.commit()
    repo.beads("hooks", "install")
    repo.git("checkout", "-q", "before-bd")
    assert (repo.ids("list"), path.exists()) == (["x-1"], False)
    repo.git("checkout", "-q", "main")
    assert (repo.ids("list"), repo.git("status", "--porcelain")) == (["x-1"], "")
    path.write_text("")
    repo.beads("up")
    assert list(lines_of(path)) == ["x-1"]


def test_an_echo_through_bd_is_no_change_and_an_edit_there_loses_nothing_of_ours(repo):
    awkward(repo)
    path = in_step(repo)
    assert not any(map(broken_rules, path.read_text().splitlines()))
    tip, before = repo.tip, repo.api.get("x-long").data
    echoed = {id: through_bd(issue) for id, issue in lines_of(path).items()}
    text = leave(repo, "issues.jsonl", *echoed.values()).read_text()
    assert (catch_up(repo), repo.tip, path.read_text()) == ([], tip, text)

    comment = {"author": "bob", "text": "From bd", "created_at": FUTURE}
    echoed["x-long"]["comments"].append(comment)
    echoed["x-long"] |= {"priority": 0, "updated_at": FUTURE, "labels": ["new"]}
    leave(repo, "issues.jsonl", *echoed.values())
    catch_up(repo)
    after = repo.api.get("x-long").data
    changed = {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}
    assert changed == {"priority", "updated_at", "labels", "comments", "comment_count"}
    assert (after["labels"], after["comment_count"]) == (["new"], 2)


def test_an_issue_that_arrives_through_bd_before_sync_gets_no_twin(pair):
    a, b = pair
    made = a.api.create("Made here")
    leave(b, "issues.jsonl", *map(through_bd, lines_of(in_step(a)).values()))
    in_step(b)
    sync(a, b)
    assert ids(b) == sorted([made.id, "x-1"])
    assert "metadata" not in b.api.get(made.id).data


def test_in_step_mends_conflict_markers_but_never_replaces_a_line_it_cannot_read(repo):
    one, other = jsonl(record("x-1", 2, priority=1)), jsonl(record("x-1"), record("x-2"))
    leave(repo, "issues.jsonl", f"<<<<<<< HEAD\n{one}=======\n{other}>>>>>>> theirs\n")
    path = in_step(repo)
    assert {id: line["priority"] for id, line in lines_of(path).items()} == {"x-1": 1, "x-2": 2}

    torn = leave(repo, "issues.jsonl", path.read_text() + '{"id": "x-9", "title": "Cut').read_text()
    repo.add("x-3")
    assert "line 3 is not an issue" in catch_up(repo)[0]
    assert path.read_text() == torn


def test_in_step_writes_nothing_in_stealth_or_through_a_link_that_leaves(repo, tmp_path):
    repo.add("x-1")
    repo.api.init(stealth=True)
    repo.git("config", "beads.bdsync", "true")
    repo.add("x-2")
    assert (catch_up(repo), (repo.path / ".beads").exists()) == ([], False)
    repo.api.init(stealth=False)
    (repo.path / ".beads").mkdir()
    (repo.path / ".beads" / "issues.jsonl").symlink_to(tmp_path / "elsewhere")
    in_step(repo)
    assert not (tmp_path / "elsewhere").exists()
