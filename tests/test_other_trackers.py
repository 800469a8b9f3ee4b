"""The exports of other trackers, laid out as their own sources and public files have them."""

import datetime
import io
import json

import openpyxl
import pytest
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P

from gitbeads import errors


def take(repo, source, **options):
    """Import, and see that doing so again changes nothing."""
    source = json.dumps(source, indent=1) if isinstance(source, dict | list) else source
    source = source.encode() if isinstance(source, str) else source
    report = repo.api.import_issues(source, **options)
    tip = repo.tip
    again = repo.api.import_issues(source, **options)
    lasting = [one for one in report.problems if "without being done" not in one.message]
    assert (report.ok, repo.tip, again.problems) == (True, tip, lasting)
    return report


def offered(repo):
    return [issue.id for issue in repo.api.next()]


def test_task_master(repo):
    def task(id, status="pending", needs=(), **more):
        return {"id": id, "title": f"T{id}", "status": status, "dependencies": needs} | more

    subtasks = [task(1, "done"), task(2, needs=[1]), task(3, needs=[2])]
    tasks = [task(1, details="How", subtasks=subtasks), task(2, needs=["1.3"], complexity=7)]
    side = {"tasks": [task(n) for n in range(1, 12)]}
    assert take(repo, {"master": {"tasks": tasks}, "Side work": side}).unknown == ["complexity"]
    assert offered(repo) == ["tm-1.2", *(f"side-work-{n}" for n in range(1, 12))]
    assert (repo.api.get("tm-1").design, repo.api.get("tm-2").blocked_by) == ("How", ["tm-1.3"])


def test_gitlab(repo):
    lab = {"id": 9, "iid": 1, "title": "A", "state": "opened", "issue_type": "issue"}
    lab |= {"labels": ["a, b"], "weight": 3, "time_stats": {"time_estimate": 5400}}
    lab |= {"assignees": [{"username": "ann"}], "confidential": False}
    assert take(repo, [lab, lab | {"iid": 2, "state": "closed"}]).unknown == ["weight"]
    first = repo.api.get("gl-1")
    assert (first.labels, first.priority, first.estimated_minutes) == (["a, b"], 2, 90)
    take(
        repo,
        "Title,ID,State,Author Username,Closed At (UTC),Parent ID,Time Estimate\n"
        "Whole,70,Open,ann,,,1d 2h\nPart,71,Closed,ann,2026-01-02 10:00:00,70,\n",
    )
    assert (repo.api.get("70").estimated_minutes, repo.api.get("71").parent) == (600, "70")
    assert sorted(repo.ids("ready")) == ["70", "gl-1"]


def test_linear(repo):
    made = "Mon Mar 04 2024 07:00:00 GMT+0700 (Indochina Time)"
    report = take(
        repo,
        "ID,Title,Status,Priority,Created,Completed,Canceled,Parent issue,Blocked by,Duplicate of\n"
        f"E-1,Shipped,Live,Urgent,{made},2024-04-01T00:00:00Z,,,,\n"
        f"E-2,Dropped,Duplicate,High,{made},,2024-04-02T00:00:00Z,,,E-1\n"
        f"E-3,Next,Todo,No priority,{made},,,,,\n"
        f'E-4,Last,Backlog,Low,{made},,,E-1,"E-2, E-3",\n',
    )
    assert ([p.id for p in report.problems], report.unknown, offered(repo)) == (
        ["E-4"],
        [],
        ["E-3"],
    )
    dropped = repo.api.get("E-2")
    assert (dropped.close_reason, dropped.closed_at) == ("duplicate", "2024-04-02T00:00:00Z")
    assert repo.api.get("E-3").created_at == "2024-03-04T00:00:00Z"


ASANA = """\
Task ID,Completed At,Name,Section/Column,Assignee Email,Due Date,Notes,Parent task,\
Blocked By (Dependencies),Blocking (Dependencies)
11,,Review,Later,,2027-01-05,Why,,,14
12,2026-01-02,Read,,,,,Review,,
13,,Review,Doing,,,,,,
14,,Sign,,,,,Review,,
15,,Old,Done,,,,,,
"""


def test_asana(repo):
    [notice] = take(repo, ASANA).problems
    assert "'Later' is taken as open" in notice.message
    issues = [repo.api.get(str(id)) for id in range(11, 16)]
    assert [i.status for i in issues] == ["open", "closed", "in_progress", "open", "closed"]
    assert (issues[1].parent, issues[3].parent, issues[3].blocked_by) == ("11", "13", ["11"])
    assert (issues[0].description, issues[0].due_at[:19]) == ("Why", "2027-01-05T23:59:59")
    subtask = {"gid": "22", "name": "Part", "completed": True}
    task = {"gid": "21", "name": "Whole", "completed": False, "subtasks": [subtask]}
    take(repo, {"data": [task | {"dependencies": [{"gid": "11"}], "tags": [{"name": "ui"}]}]})
    whole, part = map(repo.api.get, ("21", "22"))
    assert (whole.blocked_by, whole.labels, part.parent, part.status) == (
        ["11"],
        ["ui"],
        "21",
        "closed",
    )


def test_ids_that_a_spreadsheet_rounded_do_not_become_one_issue(repo):
    report = take(repo, "Task ID,Name\n1.21143E+15,One\n1.21143E+15,Two\n")
    assert (report.created, "rounded" in report.problems[0].message) == (2, True)


def test_trello(repo):
    def card(letter, column, pos=1, **more):
        given = {"id": "6500000" + letter * 17, "shortLink": letter, "name": letter, "pos": pos}
        return given | {"idList": column, "closed": False, "dueComplete": False} | more

    names = {"1": "To Do", "2": "Fertig", "3": "Old"}
    cards = [card("a", "1", 20, idMembers=["m"], labels=[{"name": "", "color": "red"}])]
    cards += [card("b", "1", 3), card("c", "2"), card("d", "3"), card("e", "1", dueComplete=True)]
    items = [{"name": "Two", "pos": 2}, {"name": "One", "pos": 1, "state": "complete"}]
    said = {"type": "commentCard", "date": "2024-01-02T10:00:00.000Z"}
    said |= {"data": {"card": cards[0], "text": "Hi; there"}, "memberCreator": {"username": "bo"}}
    board = {"id": "f" * 24, "name": "Board", "cards": cards, "actions": [said]}
    board["lists"] = [{"id": id, "name": name, "closed": id == "3"} for id, name in names.items()]
    board["members"] = [{"id": "m", "username": "ann"}]
    board["checklists"] = [{"idCard": cards[0]["id"], "checkItems": items}]
    assert take(repo, board, mapping={"Fertig": "closed"}).problems == []
    assert [i.id for i in repo.api.ready(sort="order")] == ["trello-b", "trello-a"]
    first = repo.api.get("trello-a")
    assert (first.assignee, first.labels, first.created_at[:10]) == ("ann", ["red"], "2023-09-12")
    assert first.acceptance_criteria == "- [x] One\n- [ ] Two"
    assert [(c["author"], c["text"]) for c in first.comments] == [("bo", "Hi; there")]
    take(repo, "Card ID,Card Name,Labels,List ID,List Name\nc1,Tiles,Shop (green),l,Done\n")
    assert (repo.api.get("c1").labels, repo.api.get("c1").status) == (["Shop"], "closed")


TASK = """\
---
id: BACK-2.1
title: 'Boil: fast'
status: To Do
assignee: @ann
created_date: '2026-07-11 17:10'
dependencies:
  - task-03
parent_task_id: BACK-2
priority: high
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
Water.

## Implementation Plan
is only a heading in here
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [x] #1 No flakes
<!-- AC:END -->

## Comments
<!-- COMMENTS:BEGIN -->
author: @bo
created: 2026-07-12 09:00
---
Seen.
---
<!-- COMMENTS:END -->
"""


def test_a_backlog_folder(repo):
    def write(place, text):
        (path := repo.path / "backlog" / place).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    write("tasks/back-2.1 - Boil.md", TASK)
    for place, id in {"tasks/a": 2, "tasks/b": 3, "completed/c": 4, "archive/tasks/d": 3}.items():
        write(f"{place}.md", f"---\nid: BACK-{id}\ntitle: {place}\nstatus: To Do\n---\n")
    write("drafts/e.md", "---\nid: DRAFT-3\ntitle: Idea\n---\n")
    write("docs/guide.md", "---\nid: doc-1\ntitle: No task\n---\n")
    assert take(repo, repo.path).created == 6
    assert offered(repo) == ["back-3"]
    task = repo.api.get("back-2.1")
    assert (task.parent, task.blocked_by, task.assignee, task.priority) == (
        "back-2",
        ["back-3"],
        "ann",
        1,
    )
    assert (task.design, task.acceptance_criteria) == ("", "- [x] No flakes")
    assert [(c["author"], c["created_at"]) for c in task.comments] == [
        ("bo", "2026-07-12T09:00:00Z")
    ]
    assert repo.api.import_issues(TASK.replace("task-03", "back-3").encode()).unchanged == 1
    write("tasks/torn.md", "---\nid: [\n---\n")
    assert "torn.md was skipped" in repo.beads("import", "backlog", code=1).stderr
    assert "no tasks of Backlog.md" in repo.error("import", ".git")["message"]


SPEC = """\
# Tasks: Tea

**Input**: Design documents from `/specs/004-tea/`

## Phase 1: Setup
- [x] T001 Find the pot
- [ ] T002 [P] Fill it
- [ ] T003 [P] Get cups
  Two will do.

## Phase 2: User Story 1 - Black (Priority: P1)
### Tests
- [ ] T004 [P] [US1] Taste
### Implementation
- [ ] T005 [P] [US1] Steep
- [ ] T006 [US1] Pour

## Phase 3: User Story 2 - Green (Priority: P3)
- [ ] T007 [P] [US2] Cool the water
- [ ] T008 [P] [US2] Steep (depends on T004-T006)

## Phase 4: Polish
- [ ] T009 Wash up

## Notes
- [ ] No task
"""


def test_spec_kit_is_offered_in_its_own_order(repo):
    assert "1 box from here on taken as text" in take(repo, SPEC).problems[0].message
    cups = repo.api.get("004-tea-t003")
    assert (cups.title, cups.description, cups.labels) == (
        "Get cups",
        "Two will do.",
        ["parallel"],
    )
    waves = []
    while wave := sorted(i.id for i in repo.api.ready(issue_type="task")):
        waves.append("".join(id[-1] for id in wave))
        repo.api.close_all(wave)
    assert waves == ["23", "47", "5", "6", "8", "9"]
    assert repo.api.get("004-tea-t007").priority == 3


def test_a_task_of_spec_kit_is_known_by_its_number(repo):
    repo.api.import_issues(SPEC.encode())
    report = repo.api.import_issues(
        SPEC.replace("[ ] T009 Wash up", "[x] T009 Wash up, at last").encode()
    )
    assert (report.created, repo.api.get("004-tea-t009").status) == (0, "closed")


ROWS = [
    ["Plan for spring"],
    [],
    ["Key", "Summary", "Priority", "Due date", "Done"],
    [1, "Dig", 1.0, datetime.date(2027, 3, 4), True],
    [2, "Sow\nthinly", "High", datetime.date(2027, 4, 3), False],
]


def xlsx(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods(**sheets):
    book = OpenDocumentSpreadsheet()
    for name, rows in sheets.items():
        book.spreadsheet.addElement(table := Table(name=name))
        for row in rows:
            table.addElement(line := TableRow())
            for value in row:
                if isinstance(value, datetime.date):
                    cell = TableCell(valuetype="date", datevalue=str(value))
                else:
                    (cell := TableCell(valuetype="string")).addElement(P(text=str(value)))
                line.addElement(cell)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("save", [xlsx, ods])
def test_a_workbook(repo, save):
    data = save(Notes=[["Name"], ["Ann"]], Work=ROWS)
    [notice] = take(repo, data).problems
    assert "'Notes', import again with --sheet" in notice.message
    [left] = repo.api.ready()
    assert (left.id, left.priority, left.due_at[:10]) == ("2", 1, "2027-04-03")
    assert repo.api.import_issues(data, sheet="notes").created == 1
    with pytest.raises(errors.InvalidInput, match="no sheet"):
        repo.api.import_issues(data, sheet="Else")
    with pytest.raises(errors.NotAnExport, match="cannot be read"):
        repo.api.import_issues(data[: len(data) // 2])


def test_a_cell_in_a_far_corner_costs_nothing_but_a_message(repo):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active["XFD1048576"] = "Title", "One", "x"
    book.save(repo.path / "far.xlsx")
    assert "far from the rest" in repo.error("import", "far.xlsx", code=None)["message"]


def test_json_that_is_not_bds_is_read_as_a_table(repo):
    items = [
        {"id": 1, "name": "Done one", "done": True},
        {"id": 2, "name": "Open one", "mood": "x"},
    ]
    assert take(repo, {"items": items}).unknown == ["mood"]
    fields = {"summary": "From Jira", "status": {"name": "Done"}, "priority": {"name": "High"}}
    take(repo, {"issues": [{"id": "10001", "key": "J-1", "fields": fields}]})
    assert [(issue.id, issue.priority) for issue in repo.api.ready()] == [("2", 2)]
    assert take(repo, '{"id": "x-1", "title": "T", "etat": "fini"}').unknown == ["etat"]
    take(
        repo,
        '{"id": "x-2", "titre": "T", "etat": "done"}',
        mapping={"titre": "title", "etat": "status"},
    )
    assert repo.api.get("x-2").status == "closed"


def test_a_dry_run_says_what_would_change(repo):
    repo.api.import_issues(b"id,title,priority\nx-1,Old,3\n")
    text = "id,title,priority,blocked by\nx-1,Old,1,\nx-2,New \x1b[31m,0,x-1\n"
    said = repo.beads("import", "-", "--dry-run", "--overwrite", stdin=text).stdout.splitlines()
    assert said[0] == "update x-1 Old (priority 3 -> 1)"
    assert said[1].endswith("(status open; priority 0; blocked_by x-1)")
    assert "\x1b" not in said[1]
    assert repo.api.get("x-1").priority == 3
