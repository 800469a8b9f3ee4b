"""Sheets and pages as people lay them out: with captions, groups, totals and further tables."""

import io

import openpyxl
import pytest
from plan_support import states, tasks

from gitbeads.errors import BeadsError

BOTH = pytest.mark.parametrize("as_workbook", [False, True])


def take(repo, data):
    return repo.api.import_issues(data if isinstance(data, bytes) else data.encode())


def titles(repo):
    return sorted(issue.title for issue in repo.api.issues(all=True))


def said(report):
    return " ".join(f"{problem.line}: {problem.message}" for problem in report.problems)


def saved(text, as_workbook):
    book = openpyxl.Workbook()
    for line in text.splitlines():
        book.active.append(line.split(","))
    book.save(file := io.BytesIO())
    return file.getvalue() if as_workbook else text


@BOTH
@pytest.mark.parametrize(
    "headers",
    [
        ("Title,Status", "Title,Status,Priority"),
        ("Title,Status,Priority", "Task,Status"),
        ("Title,Status", "Status,Title"),
        ("Title,Status", "Summary,State,Team"),
    ],
)
def test_a_second_table_with_other_columns_is_neither_lost_nor_misread(repo, headers, as_workbook):
    for rows in (1, 40):
        text = headers[0] + "\nOne,open" * rows + f"\n\n{headers[1]}\nTwo,open\n"
        with pytest.raises(BeadsError, match=f"lines 1 and {rows + 3} start tables"):
            take(repo, saved(text, as_workbook))
    assert not titles(repo)


@BOTH
@pytest.mark.parametrize("again", ["Task,Type,Done", "TASK,TYPE,DONE", "Summary,Kind,Completed"])
def test_a_header_in_other_words_is_a_repeat_and_a_row_in_its_words_is_not(
    repo, again, as_workbook
):
    text = f"To do\nTask,Type,Done\nOne,Task,Done\n{again}\nSummary,Bug,no\nTwo,Issue,\n"
    report = take(repo, saved(text, as_workbook))
    assert (report.rows, titles(repo)) == (3, ["One", "Summary", "Two"])
    assert not [problem for problem in report.problems if "above" in problem.message]


@BOTH
@pytest.mark.parametrize("above", ["Title\nDig\n", "Dig,open\n" * 4])
def test_rows_above_the_header_are_not_passed_over_in_silence(repo, above, as_workbook):
    [problem] = take(repo, saved(f"{above}Title,Status\nOne,open\n", as_workbook)).problems
    assert "rows above it were not read" in problem.message
    assert (problem.line, titles(repo)) == (above.count("\n") + 1, ["One"])


@BOTH
@pytest.mark.parametrize(
    "second",
    ["Status,Count\nDone,1", "Bug,Status,Assignee\nCrash,Done,Cy", "People\nName,Role\nAmy,Lead"],
)
def test_a_table_of_other_things_makes_no_issues(repo, second, as_workbook):
    with pytest.raises(BeadsError, match=r"lines 1 and [45] start tables"):
        take(repo, saved(f"Task,Assignee,Status\nDig,Amy,Done\n,,\n{second}\n", as_workbook))


@BOTH
def test_tables_side_by_side_are_refused(repo, as_workbook):
    with pytest.raises(BeadsError, match="side by side"):
        take(repo, saved("Task,Status,,Task,Status\nDig,Done,,Build,Open\n", as_workbook))


@BOTH
@pytest.mark.parametrize(
    "text",
    [
        "Sprint 1\nTask,Status\nDig,Done\n,\nSprint 2\nTask,Status\nDesign,Open\n",
        "Done\nTask,Assignee\nDig,Amy\nTo do\nTask,Assignee\nDesign,Amy\n",
        "Task,Assignee\nTo Do,\nDesign,Amy\nDone,\nDig,Amy\n",
        "Task,Status,Hours\nDig,Done,3\nSubtotal,,3\n\nDesign,Open,1\nSubtotal,,1\nTotal,,4\n",
        "Task,Assignee\nCompleted tasks (1),\nDig,Amy\n\nNext week,\nDesign,Amy\n",
        "Task,% Complete\nDig,100%\nDesign,0%\n",
        "Task,Resolution\nDig,Fixed\nDesign,Unresolved\n",
        "Task,Done\nDig,4/4\nDesign,0/4\n",
        "ID,Task,Assignee\nDone,,\n1,Dig,Amy\nSprint 5,,\n2,Design,Amy\n",
        "Task,Resolved\nDig,2026-03-01\nDesign,Q3 2027\n",
        "Task,Resolved\nDig,Yes\nDesign,TBD\n",
        "Task,Done\nDig,[x]\nDesign,[ ]\n",
        "Task,Done\nDig,\u2705\nDesign,\u274c\n",
        "Task,Status\nDig,\u2714\ufe0f\nDesign,\u23f3 Pending\n",
        "Draft\nTask,Done,Assignee\nDig,x,Amy\n\nDesign,,Amy\n",
    ],
)
def test_captions_groups_and_totals_are_no_issues(repo, text, as_workbook):
    assert take(repo, saved(text, as_workbook)).ok
    assert states(repo) == tasks("Design, +Dig")
    assert [issue.title for issue in repo.api.ready()] == ["Design"]
    assert take(repo, saved(text, as_workbook)).unchanged == 2


@BOTH
def test_a_row_that_may_be_a_caption_is_kept_and_named(repo, as_workbook):
    report = take(repo, saved("Task,Assignee\nDig,Amy\nBuild,Bo\n\nBy Amy,\n", as_workbook))
    assert (
        said(report) == "5: these rows may be captions or totals, and are taken as issues: 'By Amy'"
    )
    report = take(repo, saved("Task,Assignee\nDig,Amy\nReview,\nBuild,Bo\n", as_workbook))
    assert (report.created, said(report)) == (1, "")


@pytest.mark.parametrize("share", ["50%", "99", "0.5", "1 %", "1/4", "3 of 5"])
def test_work_that_is_partly_done_is_not_closed(repo, share):
    assert not take(repo, f"Task,% Done\nDig,{share}\n").problems
    assert [issue.status for issue in repo.api.issues()] == ["in_progress"]


@pytest.mark.parametrize(("heading", "full"), [("% Complete", "+Rest"), ("Completed", "Rest")])
def test_a_number_closes_a_row_only_as_a_full_percentage(repo, heading, full):
    take(repo, f"Task,{heading}\nBuild,1\nDig,50\nRest,100\n")
    assert states(repo) == tasks(f"Build, Dig, {full}")


@pytest.mark.parametrize("heading", ["Done", "Status"])
@pytest.mark.parametrize(
    "cell",
    ["ETA 15 Feb", "0000-00-00", "2999-03-01", "\u274c Fixed", "[ ] Done", "~~Done~~", "Done?"],
)
def test_a_cell_that_does_not_say_done_closes_nothing_and_is_named(repo, heading, cell):
    assert "is kept as it is" in said(take(repo, f"Task,{heading}\nDig,{cell}\n"))
    assert states(repo) == tasks("Dig")


@pytest.mark.parametrize("cell", ["11/15", "28.11"])
def test_a_share_that_may_be_a_date_is_named(repo, cell):
    assert "a date needs its year" in said(take(repo, f"Task,Completed\nDig,{cell}\n"))
    assert states(repo) == tasks("Dig")


def test_a_status_and_a_done_that_disagree_are_named(repo):
    rows = "A,In review,100%\nB,Done,no\nC,To do,2026-03-01\nD,Done,yes\nE,Doing,50%\n"
    report = take(repo, f"Task,Status,Done\n{rows}")
    assert [one.line for one in report.problems if "disagree" in one.message] == [2, 3, 4]


def test_rows_that_may_end_a_group_or_sum_it_up_are_named(repo):
    report = take(repo, "Task,Hours\nDone,\nDig,2\nLater,\nRest,1\nYard total,3\n")
    assert "4: 'Later' and the rows below it are taken as finished" in said(report)
    assert "taken as issues: 'Yard total'" in said(report)


def test_a_merged_cell_counts_for_each_of_its_rows(repo):
    book = openpyxl.Workbook()
    rows = [["Status", "Task"], ["Done", "Dig"], [None, "Build"], [None, "Rest"]]
    for row in ([], *rows):
        book.active.append([None, *row])
    book.active.merge_cells("B3:B4")
    book.active.merge_cells("Z3:Z4")
    book.save(file := io.BytesIO())
    take(repo, file.getvalue())
    assert states(repo) == tasks("+Build, +Dig, Rest")


TOP = "| Task | Priority |\n|---|---|\n"


@pytest.mark.parametrize(
    "page",
    [
        f"# Backlog\n## Yard\n{TOP}| Rest | 1 |\n## Recently completed\n{TOP}| Dig | 1 |\n",
        f"# Completed\n{TOP}| Dig | 1 |\n## Later\n{TOP}| Rest | 1 |\n",
        f"# Done\n## Yard\n{TOP}| Dig | 1 |\n# To do\n## Yard\n{TOP}| Rest | 1 |\n",
        f"{TOP}| **Done** | |\n| Dig | 1 |\n| **To do** | |\n| **Rest** | **P1** |\n",
        f"{TOP}| ~~Dig~~ | ~~1~~ |\n| [ ] Rest | 1 |\n",
        f"{TOP}| <del>Dig</del> | 1 |\n| Rest | 1 |\n",
        f"{TOP}| ~~**Dig**~~ | 1 |\n| **Rest** | 1 |\n",
        f"{TOP}| \u2705 Dig | 1 |\n| Rest | 1 |\n",
    ],
)
def test_a_page_says_what_is_done_by_headings_groups_and_marks(repo, page):
    assert take(repo, page).ok
    assert states(repo) == tasks("+Dig, Rest")
    assert {issue.priority for issue in repo.api.issues(all=True)} == {1}


def test_a_heading_can_be_given_a_status(repo):
    page = f"## Out\n{TOP}| Dig | 1 |\n## Yard\n{TOP}| Rest | 1 |\n"
    repo.api.import_issues(page.encode(), mapping={"Out": "closed"})
    assert states(repo) == tasks("+Dig, Rest")


def test_a_status_counts_for_more_than_a_mark_in_the_title(repo):
    rows = "| ~~Paint~~ | Reopened |\n| ~~Rest~~ (deferred) | |\n"
    assert "3: the title is marked" in said(take(repo, f"| Task | Status |\n|-|-|\n{rows}"))
    assert states(repo) == tasks("Paint, +Rest")
    reasons = {one.title: one.data.get("close_reason") for one in repo.api.issues(all=True)}
    assert reasons == {"Paint": None, "Rest": "cancelled"}


@pytest.mark.parametrize("label", ["### Follow-ups", "Follow-ups:"])
def test_a_part_that_is_finished_only_by_a_heading_above_it_is_named(repo, label):
    report = take(repo, f"## Done\n{TOP}| Dig | 1 |\n\n{label}\n{TOP}| Rest | 1 |\n")
    assert said(report) == "9: 'Follow-ups' is taken as a part of 'Done'"


def test_a_table_without_known_titles_is_pointed_to_map(repo):
    page = "# Shed\n## Parts\n| Feature | Status |\n|-|-|\n| Dig | Done |\n"
    with pytest.raises(BeadsError) as caught:
        take(repo, page)
    assert "--format csv --map" in caught.value.hint
    repo.api.import_issues(page.encode(), format="csv", mapping={"Feature": "title"})
    assert states(repo) == tasks("+Dig")


def test_an_edge_to_a_number_that_two_rows_have_is_named(repo):
    report = take(repo, "#,Task,Depends on\n1,Dig,\n#,Task,Depends on\n1,Paint,\n2,Rest,1\n")
    assert "5: 2 rows have the id 1; this one names the first" in said(report)


@pytest.mark.parametrize("border", ["|", ""])
@pytest.mark.parametrize("name", ["", "board.md"])
def test_a_page_gives_the_rows_of_its_tables_and_nothing_else(repo, border, name):
    def table(*rows):
        return "".join(f"{border} {row} {border}\n" for row in (rows[0], "--|--", *rows[1:]))

    page = "# Shed\n## To do\n### Yard\n" + table("Task | Assignee", r"Pipe `ls \| wc` | Amy")
    page += "\nAsk first.\n## Done\n" + table("Task | Assignee", '"Dig" deep | Bo')
    page += "\n" + table("Sign | Meaning", "x | Done") + "## Definition of done\n- [ ] Tested\n"
    (repo.path / "board.md").write_text(page)
    report = repo.api.import_issues(repo.path / name if name else page.encode())
    assert states(repo) == [('"Dig" deep', True), ("Pipe `ls | wc`", False)]
    assert (report.ok, report.unknown, report.rows) == (True, [], 2)
    assert "8: 2 lines outside the tables not read 14: this table has other" in said(report)


def test_a_table_of_tasks_that_a_plan_keeps_as_text_is_named(repo):
    table = "## Steps\n| # | Task | Status |\n|-|-|-|\n| 1 | Dig | Done |\n"
    plan = f"# Shed\nOf wood.\n{table}## Work\n- [ ] Ask\n"
    assert "4: this table is taken as text" in said(take(repo, plan))
    assert "table" not in said(take(repo, plan.replace("Shed", "Hut").replace("Dig", "Ask")))


@pytest.mark.parametrize("rows", ["Test,Cy,Open\nTest,Amy,Done", "Test,Amy,Done\nTest,Cy,Open"])
def test_a_second_row_of_one_title_is_the_new_one_wherever_it_stands(repo, rows):
    take(repo, "Task,Assignee,Status\nTest,Amy,Done\n")
    for created in (1, 0):
        report = take(repo, f"Task,Assignee,Status\n{rows}\n")
        assert (report.created, report.problems) == (created, [])
    assert [issue.assignee for issue in repo.api.issues()] == ["Cy"]


def test_a_row_without_an_id_does_not_close_the_task_of_another(repo):
    take(repo, "Task,Assignee,Status\nTest,Amy,Open\n")
    assert "differs in assignee, closed" in said(take(repo, "Task,Assignee,Status\nTest,Bo,Done\n"))
    assert states(repo) == tasks("Test")
    take(repo, "Task,Assignee,Status\nTest,Amy,Done\n")
    assert states(repo) == tasks("+Test")
