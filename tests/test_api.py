"""What holds for every operation, whichever front end asks for it."""

import inspect
import os
import sqlite3
import subprocess
import sys
import typing

import pytest
from bd_support import Bd, leave
from support import BEADS, Clone, edge, partial_clone_after_a_fetch, record, run, script

import gitbeads
from gitbeads import errors
from gitbeads.index.queries import ORDERS
from gitbeads.model import filters, schema


def test_every_annotation_of_the_api_can_be_evaluated():
    checked = 0
    for name in set(gitbeads.__all__) - {"errors"}:
        kind = getattr(gitbeads, name)
        typing.get_type_hints(kind)
        for member, _ in inspect.getmembers(kind):
            found = inspect.getattr_static(kind, member, None)
            found = found.fget if isinstance(found, property) else getattr(found, "__func__", found)
            if inspect.isfunction(found) and (member[0] != "_" or member == "__init__"):
                checked += bool(typing.get_type_hints(found))
    assert checked > 100
    assert typing.get_type_hints(gitbeads.Tracker.stats)["return"] is gitbeads.Stats


def test_the_types_name_what_the_tables_declare():
    assert list(gitbeads.Filters.__annotations__) == list(filters.FILTERS)
    assert set(filters.SORTS) == set(ORDERS)
    assert {*schema.FIELDS, *schema.DERIVED} <= set(gitbeads.IssueData.__annotations__)
    automatic = {"id", "title", "created_at", "created_by", "updated_at", "started_at"}
    assert set(gitbeads.IssueFields.__annotations__) == set(schema.FIELDS) - automatic


def test_results_have_the_keys_of_their_types(repo):
    api = repo.api
    api.create("Epic", id="x-1", issue_type="epic")
    api.claim("x-1")
    for result, kind in [
        (api.stats(), gitbeads.Stats),
        (api.stats()["epics"][0], gitbeads.EpicProgress),
        (api.checkpoint(next="N"), gitbeads.Checkpoint),
        (api.sessions()[0], gitbeads.SessionEntry),
        (api.remember("M"), gitbeads.Memory),
        (api.journal("J"), gitbeads.Note),
        (api.attempt("x-1", "A"), gitbeads.Attempt),
        (api.get("x-1").claim, gitbeads.Claim),
    ]:
        assert set(result) == set(kind.__annotations__) - {"near_match"}, kind


def test_the_standard_library_is_left_as_it_is(repo):
    check = """import os, sys, functools
from gitbeads.cli import main
main.run(["ready"])
assert sys.modules["functools"] is functools and {"sqlite3", "datetime"} <= set(sys.modules)"""
    run(repo.path, sys.executable, "-c", check)


@pytest.mark.parametrize(
    "line, code",
    [("check -l x", 1), ("check -l x --json", 1), ("show absent", 3), ("list -n 0", 0)],
)
@pytest.mark.slow
def test_a_closed_pipe_keeps_the_exit_code(repo, line, code):
    repo.load(*(record(f"x-{n}", title="T" * 200, labels=["x"]) for n in range(900)))
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([BEADS, *line.split()], cwd=repo.path, **options) as process:
        process.stdout.close()
    assert process.returncode == code


@pytest.mark.parametrize("front_end", ["ours", "bd"])
@pytest.mark.parametrize("online", [True, False])
@pytest.mark.slow
def test_several_issues_are_claimed_all_or_none(pair, tmp_path, front_end, online):
    a, b = pair
    a.add("x-2")
    a.api.claim("x-2")
    b.api.sync()
    if not online:
        b.api.set_setting("sync.remote", None)
    command, code = (b.beads, 4) if front_end == "ours" else (Bd(b, tmp_path / "bin"), 1)
    command("update", "x-1", "x-2", "--claim", code=code)
    a.api.sync()
    assert a.api.get("x-1").claim is b.api.get("x-1").claim is None
    b.add("x-3")
    command("update", "x-1", "x-3", "--claim", "-p", "0")
    assert [(i.id, i.priority) for i in b.api.issues(assignee="b", sort="id")] == [
        ("x-1", 0),
        ("x-3", 0),
    ]


@pytest.mark.slow
def test_mcp_serves_the_remote_that_was_named_read_only(pair, remote, repo):
    pytest.importorskip("mcp", reason="the `mcp` extra is not installed")
    from test_mcp import connected

    repo.add("local-1")
    with connected(repo, "--from", str(remote.path)) as agent:
        assert [issue["id"] for issue in agent.call("ready")["issues"]] == ["x-1"]
        for tool, given in (("create", {"title": "T"}), ("claim", {}), ("sync", {})):
            assert agent.error(tool, **given)["code"] == "read_only"
        assert "x-1" in agent.recap()
    assert repo.ids("list") == ["local-1"]


@pytest.mark.parametrize("read", ["ready", "stats", "prime", "sessions", "memories", "log"])
def test_any_operation_renews_a_lease(repo, travel, read):
    repo.add("x-1")
    until = repo.api.claim("x-1").claim["until"]
    travel(20)
    untouched = gitbeads.Tracker(repo.path, read_only=True)
    assert untouched.get("x-1").claim["until"] == until
    getattr(repo.api, read)()
    assert untouched.get("x-1").claim["until"] > until


def test_any_operation_takes_in_what_bd_wrote(repo):
    leave(repo, "issues.jsonl", record("x-1"))
    repo.api.set_setting("bd.sync", "true")
    leave(repo, "issues.jsonl", record("x-1"), record("x-2"))
    assert [issue.id for issue in repo.api.ready(sort="id")] == ["x-1", "x-2"]


def test_every_front_end_names_a_likely_duplicate(repo, tmp_path):
    repo.api.create("Fix the login redirect", id="x-1")
    assert "duplicate of x-1" in Bd(repo, tmp_path / "bin")("create", "Fix login redirects").stderr
    api = repo.api
    assert "x-1" in [
        other["id"] for other in api.create("Fix login redirect").data["may_duplicate"]
    ]
    assert len(api.notices) == 1


@pytest.mark.parametrize("how", ["atomically", "transaction"])
def test_an_error_of_the_callers_own_database_passes_through_once(repo, how):
    repo.add("x-1")
    api, runs = repo.api, []
    index = (repo.path / ".git/beads/index.sqlite").open("rb")

    def work():
        runs.append(api.create("T"))
        raise sqlite3.IntegrityError("the caller's")

    with index, pytest.raises(sqlite3.IntegrityError, match="the caller's"):
        try:
            if how == "atomically":
                api.atomically(work)
            with api.transaction():
                work()
        finally:
            assert os.fstat(index.fileno()).st_nlink == 1
    assert len(runs) == 1
    assert repo.ids("list") == ["x-1"]


def test_a_filter_may_be_long(repo):
    labels = [f"l{n}" for n in range(1100)]
    words = " ".join(chr(0x4E00 + n) for n in range(1100))
    repo.add("x-1", labels=labels, description=f"{words} {' '.join(labels)}")
    repo.add("x-2", labels=labels[1:])
    assert repo.ids("list", "-l", ",".join([*labels, "l0"])) == ["x-1"]
    assert repo.ids("search", words) == repo.ids("search", *labels) == ["x-1"]


@pytest.mark.slow
def test_only_sync_and_up_fetch_another_project(world, pair, remote, repo):
    calls = world.path / "calls"
    ssh = script(world.path / "ssh", f'echo >>{calls}; for last; do :; done; exec sh -c "$last"')
    repo.git("config", "core.sshCommand", ssh)
    repo.git("config", "ssh.variant", "simple")
    repo.api.set_setting("project.other", f"ssh://localhost{remote.path}")
    repo.load(record("y-1", dependencies=[edge("external:other:x-1")]))
    for line in ("show y-1", "prime", "create T", "ready", "dep add y-1 external:other:x-2"):
        assert "git beads sync" in repo.beads(*line.split()).stderr
    assert not calls.exists()
    pair[0].api.close("x-1")
    pair[0].api.sync()
    repo.beads("up")
    assert calls.exists()
    assert "y-1" in repo.ids("ready")


@pytest.mark.parametrize("how", ["atomically", "transaction"])
def test_an_inner_transaction_that_fails_is_rolled_back(repo, how):
    repo.add("x-1")
    repo.add("x-2", blocked_by="x-1")
    api = repo.api

    def inner():
        api.close("x-1")
        api.update("x-2", title="Half done", add_labels="half")
        api.create("Half made", id="x-3")
        api.remember("Half known")
        raise KeyError

    with api.transaction():
        api.update("x-2", priority=0)
        with pytest.raises(KeyError):
            if how == "atomically":
                api.atomically(inner)
            with api.transaction():
                inner()
        assert [issue.id for issue in api.ready()] == ["x-1"]
    for _ in range(2):
        assert [(i.id, i.title, i.priority) for i in repo.api.issues(all=True)] == [
            ("x-2", "Title of x-2", 0),
            ("x-1", "Title of x-1", 2),
        ]
        assert repo.api.memories() == repo.api.search("half") == []
        repo.drop_index()
    assert repo.api.log(limit=1)[0].summary == "Update x-2: priority"


@pytest.mark.parametrize(
    "operation",
    [
        lambda api: api.up(),
        lambda api: api.doctor(fix=True),
        lambda api: api.uninstall(),
        lambda api: api.copy().create("By another tracker"),
    ],
)
def test_what_cannot_be_part_of_a_transaction_says_so_at_once(repo, operation):
    api = repo.api
    with api.transaction(), pytest.raises(errors.InvalidInput, match="transaction"):
        operation(api)


def test_why_takes_a_path_from_the_trackers_folder(repo, monkeypatch):
    (repo.path / "sub").mkdir()
    sha = repo.commit(**{"sub/f.txt": "text"})
    monkeypatch.chdir(repo.path.parent)
    for folder, path in (("app", "sub/f.txt"), ("app/sub", "f.txt"), ("app", "app/sub/f.txt")):
        assert [commit["sha"] for commit in gitbeads.Tracker(folder).why(path)] == [sha]


def test_prime_does_not_fetch_even_in_a_partial_clone(world, pair, remote):
    c = partial_clone_after_a_fetch(world, pair[0], remote)
    done = c.beads("prime", env={"GIT_TRACE": str(trace := world.path / "trace")})
    assert "git beads sync" in done.stderr
    assert "upload-pack" not in trace.read_text()
    assert sorted(Clone(c.path).ids("list")) == ["x-1", "x-2"]
