"""A text is read in its own format, by name or piped, whatever it quotes of another."""

import pytest
from plan_support import states, tasks

from gitbeads.errors import InvalidInput, NotAnExport

QUOTED = {
    "a table": "| Task | Description | Status |\n|---|---|---|\n| 1 | Dig | todo |\n",
    "a bare table": "Task | Owner\n--- | ---\nPaint | amy\n",
    "commas": "## Files\nIt sets preflight, title, description, status\n",
    "fields": "Name, Description, Status, Priority\n",
    "a heading": "## Summary\nA shed.\n",
    "CSV": "```csv\nid,title,status\n1,Foo,open\n```\n",
    "JSON": '```json\n{"id": "a-1", "title": "Paint"}\n```\n',
}
WORK = {
    "headings": "## Task 1: Dig\n## Task 2: Build\n",
    "steps": "## Steps\n1. Dig\n2. Build\n",
    "boxes": "## Tasks\n- [ ] Dig\n- [ ] Build\n",
    "bold": "## Tasks\n**Task 1: Dig**\n\nDeep.\n\n**Task 2: Build**\n",
}


def take(repo, text, name, **options):
    if name:
        (repo.path / name).write_text(text)
    return repo.api.import_issues(repo.path / name if name else text.encode(), **options)


@pytest.mark.parametrize("name", ["", "shed.md"])
@pytest.mark.parametrize("quoted", QUOTED)
def test_a_plan_is_not_taken_for_what_is_quoted_in_it(repo, quoted, name):
    for work in WORK.values():
        for text in (f"# Shed\n\n{QUOTED[quoted]}\n{work}", f"# Shed\n\n{work}\n{QUOTED[quoted]}"):
            changes = take(repo, text, name, dry_run=True).changes
            assert [one.title for one in changes if one.title != "Shed"] == ["Dig", "Build"], text


@pytest.mark.parametrize(
    "text",
    [
        "Summary\nA shed.\n\nTasks:\n1. Dig\n2. Build\n3. Rest\n",
        "# Summary\nA shed.\nOf wood.\nIn green.\nSoon.\n## Steps\n1. Dig\n2. Build\n3. Rest\n",
        "# Shed\n## Steps\n1. Dig\n   - with the fields id, title, status\n2. Build\n3. Rest\n",
        "---\nname: Shed\ntodos:\n  - content: Dig\n  - content: Build\n  - content: Rest\n---\n",
        "---\nid: P-7\ntitle: Shed\n---\n### Task 1: Dig\n### Task 2: Build\n### Task 3: Rest\n",
    ],
)
def test_a_plan_that_starts_like_another_format_has_its_tasks(repo, text):
    take(repo, text, "")
    assert states(repo) == tasks("Build, Dig, Rest")


@pytest.mark.parametrize("own", ["id: task-7", "id: shed-7\ncreated_date: 2026-01-02"])
def test_the_steps_in_a_file_of_backlog_are_no_tasks(repo, own):
    take(repo, f"---\n{own}\ntitle: Shed\n---\n## Implementation Plan\n1. Dig\n2. Build\n", "")
    assert states(repo) == tasks("Shed")


@pytest.mark.parametrize("name", ["", "notes.md"])
@pytest.mark.parametrize(
    "quoted", [QUOTED["a heading"], QUOTED["commas"], '```\n{\n "title": "A"\n}\n```\n']
)
def test_a_page_without_tasks_makes_no_issue_of_its_lines(repo, quoted, name):
    with pytest.raises(NotAnExport, match="no tasks"):
        take(repo, f"# Notes\n{quoted}A shed.\nOf wood.\n", name)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("above", ["", "## Export\n", "# Sprint 4\n# all of it\n"])
@pytest.mark.parametrize("remark", ['"\n- [ ] Form\n- [ ] Cookie"', '"So:\n1. Form\n2. Cookie"'])
def test_a_piped_table_is_not_taken_for_the_list_in_its_cell(repo, above, separator, remark):
    sheet = f"{above}Thing,Remark\nLogin,{remark}\nLogout,None\n".replace(",", separator)
    with pytest.raises(NotAnExport, match="column of titles"):
        take(repo, sheet, "")
    take(repo, sheet, "", mapping={"Thing": "title"})
    assert states(repo) == tasks("Login, Logout")


@pytest.mark.parametrize("name", ["", "list.md"])
@pytest.mark.parametrize(
    "text",
    [
        "# Open work\n# all of it\nTitle,Status\n1. Dig,Open\n2. Build,Done\n",
        "## Open work\n\n| Title | Status |\n|---|---|\n| 1. Dig | Open |\n| 2. Build | Done |\n",
    ],
)
def test_a_table_under_a_heading_is_a_table(repo, text, name):
    take(repo, text, name)
    assert states(repo) == tasks("1. Dig, +2. Build")


@pytest.mark.parametrize("name", ["", "list.md"])
@pytest.mark.parametrize(
    "table",
    [
        "Title,Status\nDig,Open\nBuild,Done\n",
        "Title | Status\n--|--\nDig | Open\nBuild | Done\n",
    ],
)
def test_rows_with_tasks_beside_them_need_a_format(repo, table, name):
    text = f"# Work\n## Sprint 4\n{table}"
    with pytest.raises(InvalidInput, match="cannot tell"):
        take(repo, text, name)
    take(repo, text, name, format="csv")
    assert states(repo) == tasks("+Build, Dig")


FIELDS = "| Name | Type | Description |\n|---|---|---|\n" + "".join(
    f"| {name} | text | Needed |\n" for name in ("host", "port", "user")
)


@pytest.mark.parametrize("name", ["", "api.md"])
def test_a_page_that_lists_fields_makes_no_issues_of_them(repo, name):
    page = f"# The client\n\nIt takes these.\n\n{FIELDS}"
    with pytest.raises(InvalidInput, match="whether line 5 of this page"):
        take(repo, page, name)
    assert take(repo, page, name, format="csv", dry_run=True).created == 3
    assert take(repo, f"# Work\n{FIELDS}", name, dry_run=True).created == 3
    assert take(repo, page.replace("Name", "Task"), name, dry_run=True).created == 3


@pytest.mark.parametrize(
    "page",
    [
        "# Sync\nIt sends\nthe labels, title, status\nof one, or two, or more.\n## Limits\nNone.\n",
        "# News\n## Who\nIt goes by\nname.\nNothing is lost.\nIt is kept.\n## How\nBy hook.\n",
    ],
)
def test_a_line_of_prose_is_not_taken_for_a_header(repo, page):
    with pytest.raises(InvalidInput, match="of this page starts a table"):
        take(repo, page, "")


def test_a_short_plan_may_list_many_fields(repo):
    take(repo, f"### Task 1: Dig\n{FIELDS}### Task 2: Build\n", "shed.md")
    assert states(repo) == tasks("Build, Dig")


@pytest.mark.parametrize("name", ["-", "issues.txt", "issues.csv"])
def test_plan_sends_a_table_to_import(repo, name):
    text = 'Title,Notes\nLogin,"So:\n- [ ] Form\n- [ ] Cookie"\n'
    (repo.path / name).write_text(text)
    assert "is a table of issues" in repo.error("plan", name, stdin=text, code=2)["message"]
    assert not states(repo)


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.md", "1. Żółć\n2. Dig\n"), ("a.toml", 'steps = [{id = "a", title = "Żółć"}]')],
)
def test_plan_takes_the_encoding_that_its_warning_names(repo, name, text):
    (repo.path / name).write_bytes(text.encode("cp852"))
    assert "--encoding" in repo.beads("plan", name, "--dry-run").stderr
    assert repo.json("plan", name, "--encoding", "cp852")["issues"][0]["title"] == "Żółć"


def test_plan_reads_standard_input(repo):
    assert "the input has no steps" in repo.error("plan", "-", stdin="Words.\n", code=2)["message"]
    assert repo.json("plan", "-", stdin="1. Dig\n2. Build\n")["epic"]["title"] == "Plan: Dig"
    assert states(repo) == tasks("Build, Dig")
