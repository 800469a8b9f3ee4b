"""Work is counted, never timed: processes, SQL statements, and the bytes that are coded."""

import itertools
import os
import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing, suppress

import cbor2
import pytest
from support import BEADS, edge, record, run, script

import gitbeads
from gitbeads import spool
from gitbeads.formats import sources
from gitbeads.index import projection
from gitbeads.index.database import Database

UNHOOKED = ("-c", f"core.hooksPath={os.devnull}")
SERIAL = itertools.count()


def gits(clone, *words):
    """The git commands that one of ours runs."""
    trace = clone.path.parent / f"trace-{next(SERIAL)}"
    trace.touch()
    clone.beads(*words, env={"GIT_TRACE": str(trace)})
    return [line.split("built-in: git ")[1] for line in trace.read_text().splitlines()
            if "built-in: git " in line]  # fmt: skip


def commit_unseen(clone, name):
    (clone.path / name).write_text(name)
    clone.git("add", name)
    clone.git(*UNHOOKED, "commit", "-qm", name)


@pytest.fixture
def work(monkeypatch):
    """Counts what this process does, and lets it go on as usual."""
    done = Counter()
    dumps, execute = cbor2.dumps, Database.execute

    def counted_dumps(*arguments, **options):
        data = dumps(*arguments, **options)
        done["bytes"] += len(data)
        return data

    def counted_execute(db, *arguments):
        def step():
            done["steps"] += 1

        done["statements"] += 1
        db.set_progress_handler(step, 100)
        return execute(db, *arguments)

    monkeypatch.setattr(cbor2, "dumps", counted_dumps)
    monkeypatch.setattr(Database, "execute", counted_execute)
    return done


def comments(api, names):
    return lambda: api.atomically(lambda: [api.comment("x-one", name) for name in names])


def blockers(api, names):
    return lambda: api.atomically(lambda: [api.add_dependency("x-one", name) for name in names])


def children(api, names):
    return lambda: api.atomically(lambda: [api.create(name, parent="x-one") for name in names])


def chain(api, names):
    pairs = list(itertools.pairwise(names))
    return lambda: api.atomically(lambda: [api.add_dependency(b, a) for a, b in pairs])


def closing_a_chain(api, names):
    chain(api, names)()
    return lambda: api.atomically(lambda: [api.close(name) for name in names])


def undoing_closes(api, names):
    closing_a_chain(api, names)()
    return api.undo


def additions(api, names):
    def add(name):
        api.attempt("x-one", name, failed=True)
        api.update("x-one", append_notes=name, add_labels=name, metadata={name: 1})

    return lambda: api.atomically(lambda: [*map(add, names)])


def freeing_an_epic(api, names):
    blockers(api, names)()
    children(api, names)()
    return lambda: api.close_all(names)


def freeing_those_that_wait(api, names):
    api.update_all(names, parent="x-one")
    api.atomically(lambda: [api.create(name, deps=[("waits-for", "x-one")]) for name in names])
    return lambda: api.close_all(names)


def nested(api, names):
    pairs = itertools.pairwise(names)
    api.atomically(lambda: [api.update(b, parent=a, issue_type="epic") for a, b in pairs])


def counting_nested_epics(api, names):
    nested(api, names)
    return lambda: (api.stats(), api.comment("x-one", "Which is encoded"))


def closing_nested_epics(api, names):
    nested(api, names)
    return lambda: api.close_all(names)


@pytest.mark.parametrize(
    "job",
    [
        *(comments, blockers, children, chain, closing_a_chain, undoing_closes, additions),
        *(freeing_an_epic, freeing_those_that_wait, counting_nested_epics, closing_nested_epics),
    ],
)
def test_ten_times_the_job_is_ten_times_the_work(world, work, job):
    def cost(size):
        repo = world.repo(f"of-{size}")
        repo.api.init(prefix="x")
        names = [f"x-t{n}x" for n in range(size)]
        repo.add("x-one", *names)
        do = job(repo.api, names)
        work.clear()
        do()
        return dict(work)

    small, large = cost(25), cost(250)
    assert small.keys() == {"bytes", "statements", "steps"}
    assert {name: (n, large[name]) for name, n in small.items() if large[name] > 14 * n} == {}


def test_many_additions_give_what_one_at_a_time_does(repo):
    repo.add("x-1", "x-2")
    api = repo.api

    def steps(id):
        api.update(id, append_notes="First", add_labels=["a", "b"])
        early = api.update(id, append_notes="Second", remove_labels="a", metadata={"k": 1})
        assert (early.notes, early.labels) == ("First\nSecond", ["b"])
        api.update(id, append_notes="Replaced", metadata={"k": None, "j": 2})
        api.update(id, notes="Anew")
        with suppress(gitbeads.BeadsError):
            api.atomically(lambda: [api.update(id, add_labels=name) for name in ("no", "n" * 999)])
        api.update(id, append_notes="Third", add_labels="a")
        return api.update(id, append_notes="Last")

    alone, together = steps("x-1"), api.atomically(lambda: steps("x-2"))
    for issue in (alone, together, api.get("x-2")):
        shown = (issue.notes, issue.labels, issue.data["metadata"])
        assert shown == ("Anew\nThird\nLast", ["a", "b"], {"j": 2})


def test_nested_epics_add_up_as_a_tree_or_not(repo):
    repo.add("x-top", "x-left", "x-right", issue_type="epic")
    api = repo.api
    api.update_all(["x-left", "x-right"], parent="x-top")
    repo.add("x-1", "x-2", parent="x-left")
    api.close("x-1")

    def counts():
        return {epic["id"]: (epic["closed"], epic["total"]) for epic in api.stats()["epics"]}

    assert counts().items() >= {"x-top": (1, 4), "x-left": (1, 2)}.items()
    api.add_dependency("x-1", "x-right", "parent-child")
    assert counts() == {"x-top": (1, 4), "x-left": (1, 2), "x-right": (1, 1)}


def test_what_a_failed_step_added_is_taken_back_and_the_rest_is_kept(repo):
    repo.add("x-1", "x-2", "x-3")
    api = repo.api

    def fails():
        api.comment("x-1", "Taken back")
        api.add_dependency("x-1", "x-3")
        assert len(api.get("x-1").comments) == 2
        api.comment("x-1", "Taken back too")
        api.add_dependency("x-3", "x-1")

    def steps():
        api.comment("x-1", "First")
        api.add_dependency("x-1", "x-2")
        with suppress(gitbeads.BeadsError):
            api.atomically(fails)
        api.comment("x-1", "Last")

    api.atomically(steps)
    for _ in ("as written", "as rebuilt"):
        issue = repo.show("x-1")
        assert [comment["text"] for comment in issue["comments"]] == ["First", "Last"]
        assert [link["id"] for link in issue["dependencies"]] == ["x-2"]
        repo.drop_index()


def test_an_index_loaded_in_bulk_is_that_loaded_row_by_row(world, monkeypatch):
    kinds = ("blocks", "parent-child", "parent-child", "waits-for", "blocks")
    records = [
        record(
            f"x-{n}",
            description=f"Text number {n}",
            labels=[f"l{n % 3}"],
            status="closed" if n % 4 == 0 else "open",
            dependencies=[edge(f"x-{n // 2}", kinds[n % 5]), edge(f"x-{n // 7}", "related")]
            * (n > 7),
        )
        for n in range(700)
    ]

    def tables(name, many):
        monkeypatch.setattr(projection, "_MANY", many)
        repo = world.repo(name)
        repo.load(*records)
        queries = [f"SELECT * FROM {table}" for table in ("issues", "docs", "labels", "edges")]
        queries += ["SELECT rowid FROM words WHERE words MATCH 'text'"]
        with closing(sqlite3.connect(repo.path / ".git/beads/index.sqlite")) as db:
            return [db.execute(query).fetchall() for query in queries]

    in_bulk = tables("bulk", 1)
    assert all(len(rows) >= len(records) for rows in in_bulk)
    assert in_bulk == tables("rows", 10**9)


def test_git_starts_us_only_when_there_is_something_to_do(world, repo, monkeypatch):
    repo.commit(readme="hello")
    repo.beads("hooks", "install")
    repo.add("x-1")
    calls = world.path / "calls"
    (world.path / "bin").mkdir()
    script(world.path / "bin/git-beads", f'echo "$3" >>{calls}; exec {BEADS} "$@"')
    monkeypatch.setenv("PATH", f"{world.path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    repo.git("checkout", "-qb", "topic")
    for n in range(3):
        repo.commit(**{f"file{n}": "text"})
    repo.git("checkout", "-q", "main")
    repo.commit(other="text")
    repo.git("rebase", "-q", "main", "topic")
    repo.git("checkout", "-q", "main")
    repo.commit("Mend it\n\nCloses: x-1", mended="text")
    assert not calls.exists()
    assert repo.show("x-1")["status"] == "closed"


def test_processes_of_everyday_commands(repo):
    repo.commit(readme="hello")
    repo.add("x-1", "x-2")
    assert gits(repo, "ready") == []
    commit_unseen(repo, "unseen")
    assert gits(repo, "ready") == []
    commit_unseen(repo, "packed")
    repo.git("repack", "-adq")
    assert len(gits(repo, "ready")) == 1
    assert gits(repo, "ready") == []
    expected = ["config", "cat-file", "unpack-objects", "update-ref"]
    for words in (["create", "New"], ["close", "x-1"], ["claim", "--next"]):
        assert [line.split()[0] for line in gits(repo, *words)] == expected


def test_other_isolated_branches_cost_no_processes(repo):
    repo.commit(readme="hello")
    repo.beads("init", "--isolate-branches")
    repo.add("x-1")
    counts = []
    for n in range(10):
        repo.git(*UNHOOKED, "checkout", "-qb", f"b{n}", "main")
        commit_unseen(repo, f"file{n}")
        counts.append(len(gits(repo, "create", f"On branch {n}")))
    assert len(repo.git("for-each-ref", "refs/beads/branches").splitlines()) == 10
    assert counts[9] == counts[3]


def test_a_write_costs_the_same_however_many_issues_its_session_holds(repo, monkeypatch):
    names = [f"x-t{n}x" for n in range(30)]
    repo.add("x-one", *names)
    api, decoder, decoded = repo.api, cbor2.CBORDecoder, []
    monkeypatch.setattr(cbor2, "CBORDecoder", lambda *a, **k: decoded.append(1) or decoder(*a, **k))

    def cost(claimed):
        api.atomically(lambda: [api.claim(name) for name in claimed])
        decoded.clear()
        api.comment("x-one", "A remark")
        return len(decoded)

    assert 0 < cost(names[:1]) == cost(names[1:])


@pytest.mark.parametrize(
    "line, absent",
    [
        ("ready --json", "gitbeads.api.tracker"),
        ("next", "gitbeads.git.objects"),
        ("close x-1", "dataclasses"),
        ("claim --next", "dataclasses gitbeads.sessions.recap"),
        ("prime", "dataclasses shutil json"),
    ],
)
def test_what_a_command_does_not_load(repo, line, absent):
    repo.add("x-1")
    code = "import sys; from gitbeads.cli import main; main.run(sys.argv[1:]); print(*sys.modules)"
    loaded = run(repo.path, sys.executable, "-c", code, *line.split()).stdout.splitlines()[-1]
    assert "sqlite3" in loaded
    assert set(loaded.split()).isdisjoint(absent.split())


def test_an_import_that_waits_on_disk_stores_the_same(world, monkeypatch):
    records = [record(f"x-{n}", description="é" * n, labels=["a"]) for n in range(520)]
    records += [record("x-1", day=2, title="Retitled")]
    records += [record("x-2", title="Another", created_at="2020-01-01T00:00:00Z")]

    def stored(name):
        repo = world.repo(name)
        report = repo.load(*records)
        repo.git("fsck", "--strict")
        return report.created, repo.git("rev-parse", f"{repo.tip}:issues")

    in_memory = stored("small")
    monkeypatch.setattr(spool, "_IN_MEMORY", 2000)
    monkeypatch.setattr(sources, "_LARGE_BYTES", 0)
    assert stored("large") == in_memory
    assert in_memory[0] == 521
    monkeypatch.setattr(tempfile, "tempdir", str(world.path / "absent"))
    repo = world.repo("no-room")
    with pytest.raises(gitbeads.errors.FileError, match="temporary file"):
        repo.load(*records)
    assert not repo.api.is_initialized or repo.api.is_empty()


def test_the_lease_of_another_session_costs_a_read_nothing(repo):
    repo.add("x-1")
    repo.beads("claim", "x-1", "--session", "other")
    [mark] = (repo.path / ".git/beads/leases").iterdir()
    owner, _, end = mark.name.split("-")
    mark.rename(mark.with_name(f"{owner}-0-{end}"))
    assert gits(repo, "ready") == gits(repo, "ready", "--session", "third") == []
    assert gits(repo, "ready", "--session", "other") != []


def test_a_trailer_below_other_unseen_commits_is_found(repo):
    repo.commit(readme="hello")
    repo.add("x-1")
    repo.git(*UNHOOKED, "commit", "-q", "--allow-empty", "-m", "Mend it\n\nCLOSES: x-1")
    commit_unseen(repo, "later")
    assert repo.show("x-1")["status"] == "closed"


def test_a_read_of_one_issue_costs_the_same_in_a_larger_store(repo, work):
    steps = []
    for size in (100, 2000):
        repo.load(*(record(f"x-{number}") for number in range(size)))
        repo.api.get("x-1")
        work.clear()
        repo.api.get("x-1")
        steps.append(work["steps"])
    assert steps[1] <= steps[0] + 2
