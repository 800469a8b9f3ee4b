"""Markdown checklists."""

from fuzz.properties import as_records, exported, indexed, read
from gitbeads.model.schema import PARENT

SEEDS = [
    b"# Plan\n\n## Now\n- [ ] Login\n  Some text.\n  - [x] Form\n\t* [/] Token\n1. [-] Old\n",
    b"- Epic\n    + [ ] Same\n    + [ ] Same\n- [?] odd\n- [link](a)\n- [ ]\n",
    b"- [ ] Code\n  ```py\n  - [ ] not one\n  ```\n<!--\n- [ ] nor this\n-->\n~~~\n- [ ] lost\n",
    b"# P\n**Goal:** G\n## Phase 1\n### Task 1: A\n- [ ] Step 1\n"
    b"### Task 2: B\nDepends on: Task 1\n",
    b"- [ ] 1. A\n- [ ]* 1.1 B\n  Acceptance:\n  - C\n- [ ] T002 [P] D (depends on 1-2)\n",
    b"```markdown\r\n- [ ] Pasted \xe9\r\n```\r\n",
    "\u2022 \u2610 One\n \u2611 Two\n[\u2713] Three <b>\n".encode("utf-16"),
]


def check(data):
    issues = read(data, format="markdown")
    line_of = {issue.name: issue.line for issue in issues}
    assert len(line_of) == len({issue.uid or issue.name for issue in issues}) == len(issues)
    for issue in issues:
        assert all(
            line_of.get(name, 0) <= issue.line for kind, name, _ in issue.edges if kind == PARENT
        )
    # Ids follow from the items, so a file that has moved down a line is the same issues.
    if data.isascii() and b"\0" not in data:
        assert [issue.name for issue in read(b"\n" + data, format="markdown")] == list(line_of)
    with indexed(*as_records(issues)) as db:
        page = exported(db, "markdown").decode()
    assert sum(line.startswith("## ") for line in page.splitlines()) == len(issues)
