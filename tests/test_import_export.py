import csv
import io
import json

import pytest
from support import DATA, edge, jsonl, needs_data, record, sync

from gitbeads.model import limits

RICH = record(
    "x-1",
    3,
    title="Café 日本語",
    description="Two\nlines",
    status="closed",
    created_at="2025-03-01T10:00:00.123456789+05:30",
    closed_at="2025-03-02T00:00:00-08:00",
    close_reason="Shipped",
    estimated_minutes=0,
    pinned=True,
    labels=["a", "b/c"],
    metadata={"none": None, "k": [1]},
    dependencies=[{"issue_id": "x-1", **edge("x-2", created_by="a", thread_id="t")}],
    comments=[{"id": n, "issue_id": "x-1", "author": "a", "text": "same"} for n in (9, 10)],
    team_field={"kept": [1, 2.5, True]},
)
CLEAN = jsonl(RICH, record("x-2", status="in_progress"))


def counts(report):
    return report.created, report.updated, report.unchanged


def test_import_export_import_keeps_everything_and_changes_nothing(repo):
    assert repo.beads("import", stdin=CLEAN).stdout == "2 created, 0 updated, 0 unchanged\n"
    exported = repo.beads("export").stdout
    assert [json.loads(line) for line in exported.splitlines()] == [
        RICH,
        record("x-2", status="in_progress"),
    ]
    tip = repo.tip
    assert repo.json("import", "-", stdin=exported) | {"dry_run": None} == {
        "created": 0,
        "updated": 0,
        "unchanged": 2,
        "memories": 0,
        "notes": 0,
        "problems": [],
        "dry_run": None,
        "rows": 2,
    }
    assert repo.tip == tip


def test_issues_made_here_are_the_same_issues_after_a_trip_through_a_file(world, remote):
    a, b = (world.clone(remote, name) for name in "ab")
    first = a.api.create("First", notes="one", labels=["l"], blocked_by="x-later")
    a.api.create("Second", id="x-later", due_at="2030-01-01")
    a.api.update(first.id, append_notes="two")
    a.api.comment(first.id, "Hello")
    a.api.close(first.id, "Done")
    a.api.delete(a.api.create("Gone", parent=first.id).id)
    exported = a.api.export_text()
    for clone, expected in ((a, (0, 0, 3)), (b, (3, 0, 0))):
        report = clone.api.import_issues(exported.encode())
        assert (counts(report), report.problems) == (expected, [])
        assert clone.api.export_text() == exported
    sync(a, b)
    assert b.api.export_text() == exported


@pytest.mark.slow
def test_two_imports_of_one_file_give_the_same_records(world):
    trees = set()
    for name in "ab":
        repo = world.repo(name)
        repo.beads("import", "--actor", name, stdin=CLEAN)
        trees.add(repo.git("rev-parse", "refs/beads/main:issues"))
        assert repo.show("x-1")["updated_at"] == RICH["updated_at"]
        assert repo.json("create", "T")["id"].startswith("x-")
    assert len(trees) == 1


CAPITALS = CLEAN.replace('"closed"', '"CLOSED"').replace("in_progress", "In Progress")
BOTH = [json.loads(line) for line in CLEAN.splitlines()]
SAVED_AS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be without a mark": CLEAN.encode("utf-16-be"),
    "blank lines": ("\n \n" + CLEAN.replace("\n", "\n\n")).encode(),
    "no line ends": CLEAN.replace("}\n", "}").encode(),
    "array": json.dumps(BOTH).encode(),
    "indented array": json.dumps(BOTH, indent=2).encode(),
    "indented objects": "\n".join(json.dumps(item, indent=2) for item in BOTH).encode(),
    "wrapped": json.dumps({"issues": BOTH}, indent=1).encode(),
    "capitals": CAPITALS.encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.slow
def test_however_it_was_saved_it_gives_the_same(repo, form):
    report = repo.api.import_issues(SAVED_AS[form])
    assert report.problems == []
    assert repo.api.export_records() == BOTH


def test_bad_lines_are_named_and_the_rest_is_imported(repo):
    deep = '{"id":"x-d","title":"T","x":' + "[" * 5000 + "]" * 5000 + "}"
    lines = ['{"id":"x-torn","title":"cut', json.dumps(record("x-1")), "42", '{"notes":"T"}']
    lines += ['{"id":"x-2"}', deep, '{"id":"x-n","title":"T","x":NaN}', json.dumps(record("x-3"))]
    report = repo.json("import", "-", stdin="\n".join(lines), code=1)
    causes = {problem["line"]: problem["message"] for problem in report["problems"]}
    expected = {
        1: "unterminated",
        3: "not a JSON object",
        4: "no id",
        5: "no title",
        6: "nested",
        7: "NaN",
    }
    assert causes.keys() == expected.keys()
    assert all(word in causes[line] for line, word in expected.items())
    assert sorted(repo.ids("list")) == ["x-1", "x-3"]
    assert (
        "line 5 (x-2) skipped: it has no title"
        in repo.beads("import", stdin="\n".join(lines), code=1).stderr
    )


def test_an_array_that_was_cut_short_says_so(repo):
    report = repo.api.import_issues(json.dumps(BOTH, indent=2).encode()[:-30])
    assert report.created == 1
    assert not report.ok


def test_a_value_that_makes_no_sense_is_kept_aside(repo):
    report = repo.load(record("x-1", priority=80, due_at="03/04/2025", labels=["a", {"b": 1}]))
    assert (report.ok, len(report.problems)) == (True, 3)
    data = repo.api.get("x-1").data
    assert (data["priority"], data["original_priority"], data["original_due_at"]) == (
        2,
        80,
        "03/04/2025",
    )


@pytest.mark.parametrize(
    "data", [b"# Notes\nhello\n", b'{"name": "pkg"}', bytes(range(256)) * 999, b"[1]"]
)
@pytest.mark.slow
def test_a_file_that_is_no_export_changes_nothing(world, data):
    repo = world.repo()
    assert repo.error("import", "-", stdin=data)["code"] == "not_an_export"
    assert repo.git("for-each-ref") == ""


def test_a_dry_run_changes_nothing(world):
    repo = world.repo()
    assert repo.json("import", "--dry-run", stdin=CLEAN)["created"] == 2
    assert repo.git("count-objects").startswith("0 objects")


def test_an_old_or_partial_file_rolls_nothing_back(repo):
    old = record(
        "x-1", 2, status="closed", assignee="a", labels=["gone"], dependencies=[edge("x-2")]
    )
    repo.load(record("x-1", 5, title="New"), record("x-2"))
    before = repo.api.export_text()
    report = repo.load(old)
    assert counts(report) == (0, 0, 1)
    assert "not newer" in report.problems[0].message
    assert repo.api.export_text() == before


def test_local_edits_outlive_the_file_that_they_started_from(repo):
    line = record("x-1", labels=["a"])
    repo.load(line)
    repo.api.update("x-1", remove_labels=["a"], status="closed")
    assert counts(repo.load(line | {"design": "a gap"})) == (0, 1, 0)
    issue = repo.api.get("x-1")
    assert (issue.status, issue.labels, issue.design) == ("closed", [], "a gap")
    repo.load(line, overwrite=True)
    issue = repo.api.get("x-1")
    assert (issue.status, issue.labels, issue.design) == ("open", ["a"], "")
    assert counts(repo.load(line, overwrite=True)) == (0, 0, 1)


def test_a_newer_record_clears_what_it_omits_but_for_comments(repo):
    repo.load(RICH)
    repo.load(record("x-1", 9, title=RICH["title"]))
    [now] = repo.api.export_records()
    assert now == record("x-1", 9, title=RICH["title"], comments=RICH["comments"])


def test_a_file_does_not_bring_back_a_deleted_issue(repo):
    repo.load(record("x-1"))
    repo.api.delete("x-1")
    report = repo.load(record("x-1", updated_at="2099-01-01T00:00:00Z"))
    assert "restore" in report.problems[0].message
    assert repo.ids("list", "--all") == []
    repo.api.restore("x-1")
    repo.load(record("x-1", 2, status="tombstone"))
    assert repo.ids("list") == ["x-1"]


def test_renumbered_comments_are_not_doubled_and_shared_numbers_are_kept(repo):
    def said(number, text):
        return {"id": number, "author": "a", "text": text, "created_at": "2025-03-01T00:00:00Z"}

    repo.load(record("x-1", comments=[said(1, "one"), said(1, "two")]))
    repo.load(record("x-1", 2, comments=[said(7, "one"), said(1, "three")]))
    assert sorted(c["text"] for c in repo.api.get("x-1").comments) == ["one", "three", "two"]


def test_one_id_is_two_issues_only_if_title_and_creation_both_differ(repo):
    other = {"created_at": "2025-01-01T00:00:00Z"}
    lines = (record("x-1"), record("x-1", 2, **other), record("x-1", 3, title="Another", **other))
    assert counts(repo.load(*lines)) == (2, 0, 0)
    repo.drop_index()
    assert repo.load(*lines).created == 0


@pytest.mark.slow
def test_an_export_does_not_replace_what_the_store_lacks(repo):
    repo.load(record("x-1"))
    path = repo.path / "issues.jsonl"
    for content, cause in (
        (jsonl(record("x-1"), record("x-2")), "x-2"),
        (jsonl(record("x-1", 9)), "newer"),
        ("My notes\n", "not an issue"),
    ):
        path.write_text(content)
        assert cause in repo.error("export", "-o", path)["message"]
        assert path.read_text() == content
    (link := repo.path / "link.jsonl").symlink_to(path)
    with path.open() as reader:
        repo.beads("export", "-o", link, "--force")
        assert reader.read() == "My notes\n"  # replaced, not rewritten in place
    assert link.is_symlink()
    assert path.read_text() == repo.api.export_text()


@pytest.mark.slow
def test_a_setting_keeps_an_export_current(pair):
    a, b = pair
    path = a.path / ".beads/issues.jsonl"
    a.beads("config", "set", "export.path", ".beads/issues.jsonl")
    a.beads("close", "x-1")
    assert json.loads(path.read_text())["status"] == "closed"
    b.add("x-2")
    sync(b, a)
    assert path.read_text() == b.api.export_text()
    assert not (b.path / ".beads").exists()
    path.write_text(jsonl(record("x-foreign")))
    assert "x-foreign" in a.beads("create", "T").stderr
    assert a.json("import")["created"] == 1
    assert path.read_text() == a.api.export_text()


def test_csv_and_markdown_keep_text_inert(repo):
    repo.api.create("=1+1", id="x-1", description="<script>\n# Heading", assignee="@me")
    [row] = csv.DictReader(io.StringIO(repo.beads("export", "--format", "csv").stdout))
    assert (row["title"], row["assignee"]) == ("'=1+1", "'@me")
    repo.beads("export", "-o", "out.md")
    assert "> &lt;script>\n> # Heading" in (repo.path / "out.md").read_text()


def test_a_line_past_the_limit_is_refused_by_itself(repo):
    report = repo.load(record("x-big", description="x" * (limits.VALUE_BYTES + 1)), record("x-1"))
    assert report.created == 1
    assert "8 MiB" in report.problems[0].message


def ready_list(name):
    return sorted((DATA / f"{name}.ready.txt").read_text().split())


@needs_data
@pytest.mark.slow
def test_the_real_export_reaches_a_second_clone(world, remote):
    a = world.clone(remote, "a", init=False)
    assert a.json("import", DATA / "beads-1955.jsonl")["created"] == 1955
    a.beads("sync")
    b = world.clone(remote, "b")
    assert sorted(b.ids("ready")) == ready_list("beads-1955")
    sizes = [len(b.ids("list", *words)) for words in (["--all"], ["--open"], ["-s", "deleted"])]
    assert sizes == [1616, 34, 337]  # and two gates, which are listed only when asked for
    assert len(b.ids("list", "-t", "gate", "-s", "closed,deleted")) == 2

    def essence(item):
        edges = sorted(map(sorted, (e.items() for e in item.get("dependencies", ()))))
        return {key: value for key, value in item.items() if value != ""} | {"dependencies": edges}

    source = [json.loads(line) for line in (DATA / "beads-1955.jsonl").read_bytes().splitlines()]
    before = {item["id"]: essence(item) for item in b.api.export_records()}
    assert before == {item["id"]: essence(item) for item in source}

    assert b.json("import", DATA / "beads-824.jsonl")["created"] == 824 - 735
    after = {item["id"]: essence(item) for item in b.api.export_records()}
    assert all(
        after[id][key] == value for id, item in before.items() for key, value in item.items()
    )


@needs_data
@pytest.mark.parametrize("name", ["beads-824", "merge/merged"])
@pytest.mark.slow
def test_real_ready_lists(repo, name):
    repo.beads("import", DATA / f"{name}.jsonl")
    assert sorted(repo.ids("ready")) == ready_list(name)


@needs_data
def test_real_conflict_markers(repo):
    report = repo.json("import", DATA / "conflict-markers.jsonl")
    assert report["created"] == 354
    assert "1, 325, 679" in report["problems"][0]["message"]
    assert len({i.title for i in repo.api.issues(all=True) if i.id.startswith("bd-313")}) == 2


@needs_data
@pytest.mark.slow
def test_a_real_merge_that_conflicts_as_lines(world, remote):
    a = world.clone(remote, "a")
    a.api.import_issues(DATA / "merge/base.jsonl")
    a.api.sync()
    b = world.clone(remote, "b")
    a.api.import_issues(DATA / "merge/ours.jsonl")
    b.api.import_issues(DATA / "merge/theirs.jsonl")
    sync(a, b)

    def essence(items):
        return {
            item["id"]: (
                [item.get(key, "") for key in ("title", "description", "status", "priority")],
                {(e["depends_on_id"], e["type"]) for e in item.get("dependencies", ())},
            )
            for item in items
        }

    expected = essence(map(json.loads, (DATA / "merge/merged.jsonl").read_bytes().splitlines()))
    expected["gt-4nn.2"][1].remove(("gt-4nn.1", "blocks"))
    assert essence(b.api.export_records()) == expected


@needs_data
@pytest.mark.slow
def test_real_dialects(repo):
    report = repo.json("import", DATA / "dialects.jsonl")
    assert [word in str(report["problems"]) for word in ("priority 80", "x-a10 -> x-a11")] == [
        True
    ] * 2
    assert repo.ids("ready") == ["my-app.web-2aw", "x-tnx.7.1.1", "My_App-07b", "x-a1"]
    found = {item.get("id", "memory"): item for item in repo.api.export_records()}
    assert (len(found["x-c1"]["comments"]), found["x-c1"]["team_field"]) == (
        3,
        {"kept": [1, 2.5, True]},
    )
    assert (found["x-d1"]["status"], found["x-tnx"]["status"]) == ("tombstone", "closed")
    assert (found["x-e1"]["labels"], found["memory"]["key"]) == (["docs"], "test-db")
