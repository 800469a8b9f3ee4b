"""A count in a title moves on as the work does, and each task keeps its issue."""

import pytest
from plan_support import one, states, take, tasks

from gitbeads.errors import BeadsError

COUNTS = [
    ("(0%)", "(30%)", "(70%)"),
    ("(0%)", "(33%)", "(67%)"),
    ("(0/3, 0%)", "(1/3, 33%)", "(2/3, 67%)"),
    ("(0/30)", "(1/3)", "(2/30)"),
    ("", "(1/3 done)", "(60%)"),
]


def boxes(ticks):
    names = ("Schema", "Models", "Seeds")
    return "".join(f"- [{'x' if n < ticks else ' '}] {name}\n" for n, name in enumerate(names))


@pytest.mark.parametrize("counts", COUNTS)
@pytest.mark.parametrize("is_piped", [False, True])
@pytest.mark.parametrize(
    "plan",
    [
        "# Shop\nGoal: sell.\n## Phase 1: Base {}\n{}## Phase 2: API (0%)\n- [ ] Routes\n",
        "# Shop\nGoal: sell.\n## Task 1: Base {}\n{}## Task 2: API\n- [ ] Routes\n",
        "## Base {}\n{}## API (0/1 done)\n- [ ] Routes\n",
    ],
)
def test_no_copy_is_made_and_nothing_is_asked(repo, plan, is_piped, counts):
    for ticks, count in enumerate(counts):
        text = plan.format(count, boxes(ticks))
        if is_piped:
            repo.api.import_issues(text.encode())
        else:
            assert take(repo, text) == ""
        if not ticks:
            first = {issue.id for issue in repo.api.issues(all=True)}
    assert {issue.id for issue in repo.api.issues(all=True)} == first
    if "Task" not in plan:
        assert states(repo) == sorted(tasks("+Models, Routes, +Schema, Seeds"))


@pytest.mark.parametrize(("first", "second"), [("(0%)", "(50%)"), ("(1/2)", "(2/2)")])
def test_a_phase_keeps_its_issues_when_one_comes_that_differs_only_in_its_count(
    repo, first, second
):
    phase = "## Phase {0}: Canary {1}\n- [{2}] Set flag\n- [{2}] Watch\n"
    take(repo, "# K\nGoal: roll.\n" + phase.format(1, first, " "))
    watch = one(repo, "Watch")
    take(repo, "# K\nGoal: roll.\n" + phase.format(1, first, "x") + phase.format(2, second, " "))
    now = repo.api.get(watch.id)
    assert (now.status, now.parent) == ("closed", watch.parent)
    assert states(repo) == sorted(tasks("Set flag, +Set flag, Watch, +Watch"))


def test_finished_work_does_not_stand_for_the_next_share(repo):
    take(repo, "# K\nGoal: roll.\n- [x] Prepare\n- [x] Roll out (5%)\n")
    take(repo, "# K\nGoal: roll.\n- [x] Prepare\n- [ ] Roll out (50%)\n", unsure="new")
    assert one(repo, "Roll out (50%)").status == "open"
    phase = "# L\nGoal: ramp.\n## Phase 1: Ramp ({0}%)\n- [{1}] Set flag\n- [{1}] Watch\n"
    repo.api.import_issues(phase.format(5, "x").encode())
    with pytest.raises(BeadsError, match="cannot tell"):
        repo.api.import_issues(phase.format(50, " ").encode())


def test_a_finished_phase_may_get_another_task(repo):
    phase = "# K\nGoal: sell.\n## Phase 1: Base ({}%)\n- [x] Schema\n{}"
    take(repo, phase.format(100, ""))
    take(repo, phase.format(50, "- [ ] Seeds\n"))
    assert one(repo, "Seeds").parent == one(repo, "Schema").parent


def test_a_phase_that_is_one_task_has_no_count_in_its_title(repo):
    take(repo, "# K\n## Phase 1: Base (0/3 done)\nLay it.\n## Phase 2: Web\nAdd pages.\n")
    assert states(repo) == tasks("Base, Web")


@pytest.mark.parametrize(("column", "after"), [("Task", "+Schema"), ("Component", "Schema")])
def test_a_table_of_progress_may_name_tasks_by_their_titles(repo, column, after):
    table = f"| {column} | Status |\n|---|---|\n| Schema | Done |\n| Routes | To Do |\n"
    take(repo, f"# K\n## Progress\n{table}\n### Task 1: Schema\nSo.\n### Task 2: Routes\nSo.\n")
    assert states(repo) == tasks(f"Routes, {after}")
