"""CSV, the JSON of `gh`, and Markdown checklists."""

import csv
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import edge, record, sync

from gitbeads.errors import BeadsError
from gitbeads.formats import dates, sources
from gitbeads.formats.report import ImportReport

SHEET = """\
ID,Title,Status,Priority,Type,Labels,Due Date,Updated,Parent,Blocked By,Description,Team
s-1,Café menu,In Progress,1,Epic,"ui, web",2027-03-14,2025-03-02 14:30,,,"Two
lines",Blue
s-2,"Say ""hi"", twice",Done,3,Bug,,2027-04-05,2025-03-02 09:00,s-1,s-3,,
s-3,Plain,To Do,0,Task,ui,,2025-03-02 09:00,s-1,,,
"""
JIRA = """\
Summary,Issue key,Issue id,Issue Type,Status,Priority,Resolution,Reporter,Created,Updated,\
Resolved,Labels,Labels,Original Estimate,Inward issue link (Blocks),Outward issue link (Blocks),\
Custom field (Story Points),Comment,Comment,Parent,Status Category
Checkout,WEB-1,10001,Epic,In QA,Highest,,ann,01/Sep/25 9:00 AM,20/Oct/25 12:10 PM,,pay,web,\
5400,,,8.0,02/Sep/25 12:05 AM;bob;One; two,No date,,In Progress
Cart,WEB-2,10002,Sub-task,Done,Minor,Won't Do,ann,01/Sep/25 9:00 AM,03/Sep/25 4:00 PM,\
03/Sep/25 4:00 PM,,,,,WEB-3,,,,10001,Done
Tax,WEB-3,10003,Bug,Backlog,Medium,,ann,01/Sep/25 9:00 AM,01/Sep/25 9:00 AM,,,,,WEB-1,,,,,,To Do
"""
URL = "https://github.com/acme/app/issues/"
GH = [
    {
        "id": "I_kwDOAbc",
        "number": 7,
        "title": "Crash",
        "body": "Steps\r\nhere",
        "state": "CLOSED",
        "stateReason": "NOT_PLANNED",
        "author": {"login": "ann"},
        "assignees": [{"login": "bob"}, {"login": "cy"}],
        "labels": [{"name": "bug", "color": "d73a4a"}],
        "milestone": {"title": "v1"},
        "comments": [
            {
                "author": {"login": "bob"},
                "body": "Seen",
                "createdAt": "2025-03-02T00:00:00Z",
                "url": URL + "7#issuecomment-55",
            }
        ],
        "createdAt": "2025-03-01T00:00:00Z",
        "updatedAt": "2025-03-03T00:00:00Z",
        "closedAt": "2025-03-03T00:00:00Z",
        "url": URL + "7",
    },
    {"number": 8, "title": "A change", "url": "https://github.com/acme/app/pull/8"},
]
PLAN = """\
# Launch

Some words.

- [ ] Site
  Why it matters.

  - a plain note
  - [x] Domain
  - [ ] Tests
- Docs
  1. [ ] Tests
  2. [/] Guide
- [a link](https://example.com)

```
- [ ] only an example
```
<!--
- [ ] hidden
-->
"""


def parsed(data, **options):
    report = ImportReport()
    found = sources.read(data if isinstance(data, bytes) else data.encode(), report, **options)
    return [(item.name, item.values, item.edges) for item in found], report.problems


def resaved(delimiter=",", change=str, **options):
    out = io.StringIO()
    rows = [[change(cell) for cell in row] for row in csv.reader(io.StringIO(SHEET))]
    csv.writer(out, delimiter=delimiter, **options).writerows(rows)
    return out.getvalue()


def test_a_spreadsheet(repo):
    assert repo.beads("import", stdin=SHEET).stdout == "3 created, 0 updated, 0 unchanged\n"
    one, two = repo.show("s-1", env={"TZ": "UTC"}), repo.show("s-2")
    assert [one[key] for key in ("title", "status", "priority", "issue_type", "team")] == [
        *("Café menu", "in_progress", 1, "epic", "Blue")
    ]
    assert (one["labels"], one["description"]) == (["ui", "web"], "Two\nlines")
    assert (two["title"], two["status"], two["parent"]) == ('Say "hi", twice', "closed", "s-1")
    assert two["dependency_count"] == 1
    assert repo.ids("ready") == ["s-3"]
    tip = repo.tip
    assert repo.json("import", stdin=SHEET)["problems"] == []
    assert repo.tip == tip


SAVED_AS = {
    "semicolons": resaved(";"),
    "a sep line": "sep=;\n" + resaved(";"),
    "tabs in UTF-16": resaved("\t").encode("utf-16"),
    "pipes": resaved("|"),
    "all quoted, with a mark": resaved(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "padded": resaved(change=lambda cell: f" {cell} "),
    "old Mac": SHEET.replace("\n", "\r"),
    "a title above": "Tasks\nSummary,of March\n,,\n\n" + SHEET,
    "empty rows": SHEET.replace("\ns-", "\n,,,\n\ns-"),
    "the header again": SHEET.replace("s-3,Plain", SHEET.split("\n")[0] + "\ns-3,Plain"),
    "capitals": SHEET.replace("Due Date", "DUE_DATE").replace("In Progress", "IN PROGRESS"),
    "day first": SHEET.replace("2027-03-14", "14/03/2027").replace("2027-04-05", "5/4/27"),
    "month first": SHEET.replace("2027-03-14", "3/14/2027").replace("2027-04-05", "4/5/2027"),
    "month names": SHEET.replace("2025-03-02 14:30", '"Mar 2, 2025 2:30 PM"'),
    "serial dates": SHEET.replace("2027-03-14", "46460"),
    "decimals": SHEET.replace(",1,Epic", ",1.0,Epic"),
    "in a code fence": f"```csv\n{SHEET}```\n",
    "n/a": SHEET.replace("ui,,2025", "ui,N/A,2025"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_however_a_sheet_was_saved_it_gives_the_same(form):
    assert parsed(SAVED_AS[form]) == parsed(SHEET)


def test_an_encoding_is_named_or_its_guess_is_reported():
    found, [problem] = parsed(SHEET.encode("cp1252"))
    assert found == parsed(SHEET)[0]
    assert "read as Windows-1252" in problem.message
    assert parsed(SHEET.encode("mac-roman"), encoding="mac-roman") == parsed(SHEET)


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("01/Sep/25 12:05 AM", "2025-09-01T00:05:00"),
        ("Monday, 1st September 2025 at 12pm", "2025-09-01T12:00:00"),
        ("Mon Sep 01 2025 10:00:00 GMT+0200 (CEST)", "2025-09-01T10:00:00+0200"),
        ("2025/9/1 9:05", "2025-09-01T09:05:00"),
        ("01.09.2025", "2025-09-01"),
        *((text, text) for text in ("01/09/2025", "31/02/2025", "Sep 2025", "1-Sep", "soon")),
    ],
)
def test_spellings_of_dates(text, iso):
    assert dates.to_iso(text) == iso


def test_a_date_that_could_be_either_stops_the_import(repo):
    sheet = "title,updated\nA,03/04/2025\n"
    error = repo.error("import", stdin=sheet, code=2)
    assert "'03/04/2025' on line 2" in error["message"]
    assert "--date-order" in error["hint"]
    assert repo.ids("list") == []
    repo.beads("import", "--date-order", "dmy", stdin=sheet)
    assert repo.json("list")[0]["updated_at"] == "2025-04-03T00:00:00Z"


def test_a_bad_row_costs_only_itself():
    sheet = 'id,title\na,"Never closed\nb,One, two\nc,"Save" fails\nd,"Good, this"\ne,\n'
    found, problems = parsed(sheet)
    assert [values["title"] for _, values, _ in found] == ['"Save" fails', "Good, this"]
    assert [(p.line, p.severity) for p in problems] == [(2, "error"), (3, "error"), (6, "error")]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv", b"colour,size\nred,1\n", "titles"),
        ("a.xlsx", b"PK\x03\x04rest", "workbook"),
        ("a.md", b"# Notes\n- one\n", "no checklist"),
    ],
)
def test_a_file_without_issues_says_what_it_lacks(repo, name, data, cause):
    (repo.path / name).write_bytes(data)
    assert cause in repo.error("import", name)["message"]


@pytest.mark.parametrize("value", ["task", "Issue", "TODO"])
def test_a_row_of_data_is_no_header_for_a_table_without_titles(repo, value):
    (repo.path / "a.csv").write_text(f"id,status,type\na-1,done,{value}\na-2,open,bug\n")
    assert "column of titles" in repo.error("import", "a.csv")["message"]
    assert repo.ids("list") == []


@pytest.mark.parametrize(
    "sheet",
    [
        "Title,Art,Zustand\nOne,task,done\nTwo,bug,open\n",
        "Name,Our plan\nTask,Done\nOne,x\nTwo,\n",
        "Created,today,Author,Ann\nTask,Status,Who\nOne,done,\nTwo,open,\n",
    ],
)
def test_words_that_are_both_headings_and_values(sheet):
    assert [values["title"] for _, values, _ in parsed(sheet)[0]] == ["One", "Two"]


def test_numbers_that_a_spreadsheet_dressed_up_and_its_totals():
    found, [problem] = parsed(JIRA.replace(",10001,Done", ',"10,001",Done') + "Total,,30006\n")
    assert (found, problem.line, problem.severity) == (parsed(JIRA)[0], 5, "notice")


def test_jira(repo):
    [freed] = repo.api.import_issues(JIRA.encode()).problems
    assert (freed.id, "WEB-2, which was closed without" in freed.message) == ("WEB-3", True)
    epic, cart, tax = repo.api.export_records()
    assert {
        "status": "in_progress",
        "original_status": "In QA",
        "priority": 0,
        "labels": ["pay", "web"],
        "estimated_minutes": 90,
        "story_points": "8.0",
        "created_by": "ann",
        "updated_at": "2025-10-20T12:10:00Z",
    }.items() <= epic.items()
    assert [(c["author"], c["text"], c.get("created_at")) for c in epic["comments"]] == [
        ("", "No date", None),
        ("bob", "One; two", "2025-09-02T00:05:00Z"),
    ]
    assert (cart["close_reason"], cart["closed_at"]) == ("Won't Do", "2025-09-03T16:00:00Z")
    assert repo.api.get("WEB-2").parent == "WEB-1"
    assert [e["depends_on_id"] for e in tax["dependencies"]] == ["WEB-1", "WEB-2"]


def test_rows_without_ids_are_known_by_their_titles(repo):
    sheet = "Task,Parent,Done\nMove,,\nPack,Move,x\nPack,Move,\n"
    repo.api.import_issues(sheet.encode())
    assert repo.api.import_issues(sheet.encode()).unchanged == 3
    move, pack = sorted(repo.api.issues(), key=lambda issue: issue.title)
    assert (pack.parent, move.priority, move.id[:4]) == (move.id, 2, "app-")


def test_a_newer_table_changes_only_the_columns_that_it_has(repo):
    edges = [edge("x-2"), edge("x-2", "related")]
    repo.load(record("x-1", priority=0, design="D", assignee="a", labels=["l"], dependencies=edges))
    repo.api.import_issues(b"id,title,assignee,depends_on,updated\nx-1,New,,,2025-04-01\n")
    issue = repo.api.get("x-1")
    assert (issue.title, issue.assignee, issue.priority, issue.design) == ("New", "", 0, "D")
    assert (issue.labels, [e["type"] for e in issue.dependencies]) == (["l"], ["related"])


def test_our_own_csv_comes_back(world, remote):
    a, b = (world.clone(remote, name) for name in "ab")
    top = a.api.create("=SUM(A1)", description="- one\r\n\ttwo\n", labels=["a, b", "c;d", "@e"])
    a.api.create("'=quoted", parent=top.id, blocked_by="x-9", estimated_minutes=5, pinned=True)
    a.api.comment(top.id, "Stays")
    a.api.close(top.id, "+1")
    text = a.api.export_text("csv")
    report = a.api.import_issues(text.encode(), overwrite=True)
    assert report.unchanged == 2
    assert ["no issue called x-9" in problem.message for problem in report.problems] == [True]
    assert b.api.import_issues(text.encode()).created == 2
    assert b.api.get(top.id).labels == ["@e", "a, b", "c;d"]
    assert b.api.export_text("csv") == text.replace('two\n"', 'two"')
    sync(a, b)
    assert len(a.api.issues(all=True)) == 2

    a.api.import_issues(text.replace("=SUM(A1)", "=Edited").encode(), overwrite=True)
    issue = a.api.get(top.id)
    assert (issue.title, len(issue.comments), issue.close_reason) == ("=Edited", 1, "+1")


def test_a_projects_own_words_survive_its_own_csv(repo):
    repo.load(record("x-1", status="in_review", issue_type="defect", labels=["none"]))
    text = repo.api.export_text("csv")
    assert repo.api.import_issues(text.encode(), overwrite=True).unchanged == 1
    repo.api.import_issues(text.replace("in_review", "To Do").encode(), overwrite=True)
    assert repo.api.get("x-1").status == "open"


def test_an_export_does_not_replace_a_sheet_or_a_checklist_that_was_not_imported(repo):
    repo.add("x-1")
    for name, more in (("out.csv", ",Added by hand\r\n"), ("out.md", "- [ ] Added by hand\n")):
        repo.api.export(path := repo.path / name)
        repo.api.export(path)
        path.write_bytes(path.read_bytes() + more.encode())
        assert repo.error("export", "-o", name)["code"] == "would_lose_data"
        repo.api.import_issues(path)
        assert repo.api.search("Added by hand")[0].title == "Added by hand"
        repo.api.export(path)


def test_the_json_of_gh(repo):
    done = repo.beads("import", stdin=json.dumps(GH))
    assert "pull requests were left out: 1" in done.stderr
    [issue] = repo.api.export_records()
    assert {
        "id": "gh-7",
        "description": "Steps\nhere",
        "status": "closed",
        "close_reason": "not planned",
        "priority": 2,
        "assignee": "bob",
        "assignees": ["bob", "cy"],
        "labels": ["bug"],
        "milestone": "v1",
        "created_by": "ann",
        "external_ref": URL + "7",
    }.items() <= issue.items()
    assert [(c["author"], c["text"]) for c in issue["comments"]] == [("bob", "Seen")]

    repo.api.update("gh-7", priority=0)
    fewer = {"number": 7, "title": "Crash", "state": "OPEN", "updatedAt": "2099-01-01T00:00:00Z"}
    repo.api.import_issues(json.dumps([fewer]).encode())
    now = repo.api.get("gh-7")
    assert (now.status, now.priority, now.labels, now.assignee) == ("open", 0, ["bug"], "bob")


def test_one_number_in_two_repositories_is_two_issues(repo):
    other = json.dumps([GH[0] | {"url": "https://github.com/acme/lib/issues/7"}]).encode()
    for data in (json.dumps(GH).encode(), other, other):
        repo.api.import_issues(data)
    assert len({issue.id for issue in repo.api.issues(all=True)}) == 2
    assert len(repo.api.issues(all=True)) == 2


def outline(repo):
    issues = {issue.id: issue for issue in repo.api.issues(all=True)}
    return sorted((i.parent and issues[i.parent].title, i.title, i.status) for i in issues.values())


def test_a_checklist_nests_into_parents(repo):
    assert repo.json("import", stdin=PLAN)["problems"] == []
    assert outline(repo) == [
        ("", "Launch", "open"),
        ("Docs", "Guide", "in_progress"),
        ("Docs", "Tests", "open"),
        ("Launch", "Docs", "open"),
        ("Launch", "Site", "open"),
        ("Site", "Domain", "closed"),
        ("Site", "Tests", "open"),
    ]
    [site] = repo.api.search("Site")
    assert (site.description, site.data["section"]) == (
        "Why it matters.\n\n- a plain note",
        "Launch",
    )


def test_a_checklist_read_again_adds_and_closes_but_rolls_nothing_back(repo):
    repo.api.import_issues(PLAN.encode())
    later = PLAN.replace("[ ] Site", "[x] Site").replace("- Docs", "- [ ] New\n- Docs")
    report = repo.api.import_issues(later.encode())
    assert (report.created, report.updated, report.problems) == (1, 1, [])
    before = outline(repo)
    assert ("Launch", "Site", "closed") in before
    assert "not newer" in repo.api.import_issues(PLAN.encode()).problems[0].message
    assert outline(repo) == before
    repo.api.reopen(repo.api.search("Site")[0].id)
    assert repo.api.import_issues(later.encode()).updated == 0


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n  ", "\n\t"),
        lambda text: text.replace("\n  ", "\n "),
        lambda text: text.replace("\n  ", "\n        "),
        lambda text: text.replace("- [", "* [").replace("[x]", "[X]").replace("[ ]", "[]"),
        lambda text: text.replace("\n", "  \r\n").encode("utf-16"),
    ],
)
def test_however_a_checklist_was_typed_it_gives_the_same(change):
    (epic, *items), problems = parsed(change(PLAN))
    assert (items, problems) == (parsed(PLAN)[0][1:], [])
    assert epic[1]["description"].startswith("Some words.")


def test_items_that_a_checklist_would_lose_are_named():
    _, problems = parsed("- [ ] A\n- [?] B\n- [ ]\n")
    assert sorted(problem.line for problem in problems) == [2, 3]
    with pytest.raises(BeadsError, match="line 2 never ends"):
        parsed("- [ ] A\n```\n- [ ] C\n")


@settings(max_examples=150)
@given(
    st.sampled_from([SHEET, JIRA, PLAN, json.dumps(GH)]),
    st.lists(st.tuples(st.integers(0, 700), st.integers(0, 9), st.binary(max_size=4))),
)
@pytest.mark.slow
def test_a_damaged_file_gives_issues_or_one_of_our_errors(text, cuts):
    data = text.encode()
    for place, length, filling in cuts:
        data = data[:place] + filling + data[place + length :]
    with suppress(BeadsError):
        assert all(name and values["title"].strip() for name, values, _ in parsed(data)[0])


def test_unknown_columns_are_named_and_can_be_mapped(repo):
    text = "Résumé;Clé;État;Priorité\nFour;K-1;Terminé;Haute\nPot;K-2;À faire;Haute\n"
    said = repo.beads("import", "-", "--map", "Résumé=title", "--dry-run", stdin=text).stderr
    assert "not understood, and are only kept: clé;" in said
    pairs = "Résumé=title Clé=id État=status Priorité=priority Terminé=closed à-faire=open Haute=1"
    assert (
        repo.beads("import", "-", *(f"--map={p}" for p in pairs.split()), stdin=text).stderr == ""
    )
    assert [(issue.id, issue.priority) for issue in repo.api.ready()] == [("K-2", 1)]
    assert (
        "not a field"
        in repo.beads("import", "-", "--map=Résumé=title", "--map=Clé=x", stdin=text, code=2).stderr
    )


def test_numbered_items_are_offered_in_order_and_archived_rows_never(repo):
    repo.api.import_issues(b"1. [ ] One\n2. [ ] Two\n\n- [P] marks parallel work\n")
    repo.api.import_issues(b"Title,Created At (UTC),Archived\nOld,2024-01-02 10:00:00,2024-02-01\n")
    assert [issue.title for issue in repo.api.next()] == ["One"]
    assert repo.api.search("Old")[0].created_at == "2024-01-02T10:00:00Z"
