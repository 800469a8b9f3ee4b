"""Importing a plan again, after each kind of edit that its author makes."""

import json
import random
from collections import Counter

import pytest


def kiro(tasks):
    lines = (
        f"- [{'x' if done else ' '}] {n}. {title}\n" for n, (title, done) in enumerate(tasks, 1)
    )
    return "# Tea\nBrew it.\n\n" + "".join(lines)


def speckit(tasks):
    lines = (
        f"- [{'x' if done else ' '}] T{n:03} {title}\n" for n, (title, done) in enumerate(tasks, 1)
    )
    return "# Tasks: Tea\n" + "".join(lines)


def headings(tasks):
    lines = (f"### Task {n}: {title}{' ✅' * done}\n" for n, (title, done) in enumerate(tasks, 1))
    return "# Tea\n" + "".join(lines)


def ralph(tasks):
    stories = [
        {"id": f"US-{n}", "title": title, "priority": n, "passes": done}
        for n, (title, done) in enumerate(tasks, 1)
    ]
    return json.dumps({"project": "Tea", "userStories": stories})


every_tool = pytest.mark.parametrize("write", [kiro, speckit, headings, ralph])


def tasks(text):
    """`+` is for a task that is ticked."""
    return [(title.lstrip("+"), title[0] == "+") for title in text.split(", ")]


def take(repo, text, **options):
    report = repo.api.import_issues(text.encode(), **options)
    return " ".join(problem.message for problem in report.problems)


def work(repo):
    return repo.api.issues(all=True, issue_type="task")


def states(repo):
    return sorted((one.title, one.status == "closed") for one in work(repo))


def one(repo, title):
    [found] = [issue for issue in repo.api.issues(all=True) if issue.title == title]
    return found


def ready(repo):
    return sorted(issue.title for issue in repo.api.ready(issue_type="task"))


@every_tool
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("+Set up, +Add login, Ship", "+Set up, Add login tests, +Add login, Ship"),
        ("Add login, Ship", "+Add login table, Add login, Ship"),
        ("+Model, +Check, API, Check", "Schema, Check, +Model, +Check, API, Check"),
        ("+Model, +Check, API, Check", "API, Check, +Model, +Check"),
    ],
    ids=range(4),
)
def test_a_task_keeps_its_issue_whatever_is_put_before_it(repo, write, before, after):
    take(repo, write(tasks(before)))
    held = {issue.uid: (issue.title, issue.status) for issue in work(repo)}
    take(repo, write(tasks(after)))
    assert states(repo) == sorted(tasks(after))
    assert held.items() <= {issue.uid: (issue.title, issue.status) for issue in work(repo)}.items()
    assert ready(repo) == [next(title for title, done in tasks(after) if not done)]
    assert repo.api.import_issues(write(tasks(after)).encode()).unchanged == len(tasks(after)) + 1


@every_tool
def test_no_run_of_edits_hides_work_or_copies_it(world, write):
    for seed in range(3):
        draw, repo = random.Random(seed), world.repo(str(seed))
        repo.api.init()
        plan, uids = tasks("Dig, Check, Build, Check, Paint"), {}
        for turn in range(10):
            if draw.random() < 0.5:
                title = draw.choice(["Check", f"Dig {turn}", f"Build {turn}"])
                plan.insert(draw.randrange(len(plan)), (title, False))
            if draw.random() < 0.3:
                moved = plan.pop(draw.randrange(len(plan)))
                plan.insert(draw.randrange(len(plan)), moved)
            place = draw.randrange(len(plan))
            plan[place] = plan[place][0], plan[place][1] or draw.random() < 0.6
            take(repo, write(plan))
            assert Counter(states(repo)) == Counter(plan), (seed, turn)
            assert ready(repo) == [title for title, done in plan if not done][:1], (seed, turn)
            for issue in (issue for issue in work(repo) if issue.title != "Check"):
                assert uids.setdefault(issue.title, issue.uid) == issue.uid


@every_tool
def test_two_clones_that_import_different_copies_agree_on_each_task(pair, write):
    a, b = pair
    take(a, write(tasks("+Model, Ship")))
    take(b, write(later := tasks("Model tests, +Model, Ship")))
    for clone in (a, b, a):
        clone.api.sync()
    assert states(a) == sorted([*later, (a.api.get("x-1").title, False)])


@every_tool
def test_finished_tasks_that_are_cleared_away_do_not_stand_for_new_ones(repo, write):
    take(repo, write(tasks("+Model, +Check, API, Check, Docs")))
    take(repo, write(tasks("API, Check, Docs, Pay, Check")))
    assert states(repo) == sorted(tasks("+Model, +Check, API, Check, Docs, Pay, Check"))


@every_tool
@pytest.mark.parametrize("tick", ["+", ""], ids=["ticked", "closed here"])
def test_a_file_that_is_used_for_another_plan_makes_another_epic(repo, write, tick):
    take(repo, first := write(tasks(f"{tick}Build login, {tick}Write tests, Update docs")))
    if not tick:
        repo.api.close_all([one(repo, title).id for title in ("Build login", "Write tests")])
    said = take(repo, second := write(tasks("Build billing, Write tests, Update docs")))
    assert "is a new plan" in said
    assert ready(repo) == ["Build billing", "Update docs"]
    assert (len(work(repo)), len(repo.api.issues(issue_type="epic"))) == (6, 2)
    tip = repo.tip
    assert (take(repo, first), take(repo, second), repo.tip) == ("", "", tip)


@every_tool
def test_a_plan_that_is_not_ticked_off_goes_on_when_a_task_is_replaced(repo, write):
    take(repo, write(tasks("Dig, Build, Paint")))
    repo.api.close_all([one(repo, title).id for title in ("Dig", "Build")])
    assert "no longer in the plan" in take(repo, write(tasks("Dig, Build, Tile")))
    assert states(repo) == sorted(tasks("+Dig, +Build, Paint, Tile"))


@every_tool
def test_a_remark_after_a_title_makes_no_copy_and_more_words_close_nothing(repo, write):
    take(repo, write(tasks("Dig, Build, Paint, Tile")))
    take(repo, write(tasks("+Dig (it was clay), +Build a shed, Paint it red, Tile")))
    assert states(repo) == sorted(
        tasks("+Dig (it was clay), Build, +Build a shed, Paint it red, Tile")
    )


@every_tool
def test_what_was_renamed_moved_or_deleted_here_is_not_made_again(repo, write):
    take(repo, write(tasks("Dig, Build, Paint")))
    repo.api.update(one(repo, "Dig").id, title="Excavate")
    repo.api.update(moved := one(repo, "Build").id, parent=repo.api.create("Later").id)
    repo.api.close_all([one(repo, "Excavate").id, moved])
    repo.api.delete(one(repo, "Paint").id)
    assert repo.api.import_issues(write(tasks("Plan, Dig, Build, Paint")).encode()).created == 1


PHASES = "# Shed\n## Phase 1: {}\n- [{}] Dig\n- [ ] Test\n{}## Phase 2: Walls\n{}- [ ] Test\n"


def test_a_task_that_moves_and_a_phase_that_is_retitled_keep_their_issues(repo):
    take(repo, PHASES.format("Base", " ", "- [ ] Drain\n", "- [ ] Build\n"))
    repo.api.close(one(repo, "Dig").id)
    edited = PHASES.format("Ground", " ", "", "- [ ] Drain\n- [ ] Build\n")
    report = repo.api.import_issues(edited.encode())
    assert (report.created, report.problems) == (0, [])
    assert one(repo, "Drain").parent == one(repo, "Walls").id
    assert (one(repo, "Dig").parent, ready(repo)) == (one(repo, "Ground").id, ["Test"])


def test_an_item_that_goes_to_another_column_is_the_same(repo):
    take(repo, "## To do\n- [ ] Sweep\n  - [ ] Hall\n- [ ] Cook\n## Done\n")
    later = "## To do\n- [ ] Cook\n{}## Done\n- [x] Sweep\n  - [x] Hall\n"
    assert take(repo, later.format("")) == ""
    assert states(repo) == sorted(tasks("Cook, +Sweep, +Hall"))
    for _ in range(2):
        take(repo, later.format("- [ ] Sweep\n"))
        assert states(repo) == sorted(tasks("Cook, +Sweep, +Hall, Sweep"))


def test_a_new_step_reopens_a_finished_task_and_an_old_copy_does_not(repo):
    plan = "# K\n### Task 1: Probe\n- [{}] Step 1: Write\n{}### Task 2: Heat\n"
    take(repo, plan.format("x", ""))
    assert f"`reopen {one(repo, 'Probe').id}`" in take(repo, plan.format(" ", ""))
    assert ready(repo) == ["Heat"]
    assert take(repo, plan.format("x", more := "- [ ] Step 2: Calibrate\n")) == ""
    assert ready(repo) == ["Probe"]
    repo.api.close(one(repo, "Probe").id)
    assert "has new steps" in take(repo, plan.format("x", more + "- [ ] Step 3: Seal\n"))


def test_a_parent_is_open_while_there_is_work_under_it(repo):
    plan = "# K\n- [x] 1. Models\n  - [x] 1.1 User\n{}- [{}] 2. API\n"
    take(repo, plan.format("  - [ ]* 1.2 Fuzz\n", " "))
    assert one(repo, "Models").status == "closed"
    take(repo, plan.format("  - [x]* 1.2 Fuzz\n  - [ ] 1.3 Session\n", " "))
    assert (one(repo, "Models").status, ready(repo)) == ("open", ["Session"])
    found = repo.api.create("Found", parent=one(repo, "Models").id)
    done = plan.format("  - [x]* 1.2 Fuzz\n  - [x] 1.3 Session\n", "x")
    assert f"unfinished work under it: {found.id}" in take(repo, done)
    assert sorted(issue.title for issue in repo.api.issues()) == ["Found", "K", "Models"]
    repo.api.close(found.id)
    assert (take(repo, done), repo.api.issues()) == ("", [])


@pytest.mark.parametrize(
    "dropped",
    [
        "~~Routes~~ (cancelled)",
        "~~Routes~~ - no longer needed",
        "Routes (dropped: the proxy has them)",
        "Routes - SKIPPED",
        "Routes\n  **Status:** Won't do",
    ],
)
@pytest.mark.parametrize("start", ["- [ ] {}. ", "### Task {}: "])
def test_a_task_that_is_given_up_is_dropped(repo, start, dropped):
    plan = f"# K\n{start.format(1)}Routes\n{start.format(2)}Remove the shim (obsolete)\n"
    take(repo, plan)
    assert "closed without being done" in take(repo, plan.replace("Routes", dropped))
    assert states(repo) == [("Remove the shim (obsolete)", False), ("Routes", True)]


@every_tool
def test_a_task_put_in_after_a_duplicate_waits_for_the_issue_that_was_kept(repo, write):
    take(repo, write(tasks("API, UI")))
    kept = repo.api.create("Endpoints")
    repo.api.close(one(repo, "API").id, duplicate_of=kept.id)
    assert take(repo, write(tasks("API, UI"))) == ""
    take(repo, write(tasks("API, Docs, UI")))
    assert ready(repo) == ["Endpoints"]


def test_files_whose_names_differ_after_a_dot_are_two_plans(repo):
    for name in ("v1.2.md", "v1.3.md"):
        (repo.path / name).write_text(headings(tasks("Build, Tag")))
        assert repo.api.import_issues(repo.path / name).created == 3


def test_import_follows_the_edits_of_a_plan_and_keeps_those_made_here(repo):
    def take(*tasks):
        text = "".join(f"### Task {n}: {task}\n" for n, task in enumerate(tasks, 1))
        return " ".join(p.message for p in repo.api.import_issues(f"# P\n{text}".encode()).problems)

    take("A\nOld", "B\nOld", "C")
    a, b, c = (repo.api.search(f'"{name}"', issue_type="task")[0] for name in "ABC")
    repo.api.update(b.id, description="Mine")
    for order in ("B\nNew", "A\nNew"), ("A\nNew", "B\nNew"):
        said = take(*order)
        assert f"no longer in the plan, and were left open: {c.id}" in said
        assert [issue.title for issue in repo.api.ready(issue_type="task")] == [order[0][0]]
    assert [repo.api.get(one.id).description for one in (a, b)] == ["New", "Mine"]
    assert take("A\nNew", "B\nMine", "C") == ""


def test_a_tick_closes_only_the_task_that_it_is_about(repo):
    for folder, box, title in (("001-tea", " ", "Deploy"), ("002-tea", "x", "Deploy")):
        (path := repo.path / folder / "tasks.md").parent.mkdir()
        path.write_text(f"# Tasks: Tea\n- [{box}] T001 {title}\n")
        repo.api.import_issues(path)
    (repo.path / "001-tea/tasks.md").write_text("# Tasks: Tea\n- [x] T001 Migrate\n- [ ] T002 Go\n")
    repo.api.import_issues(repo.path / "001-tea/tasks.md")
    assert repo.api.get("001-tea-t001").status == "open"
    assert repo.api.search("Migrate")[0].status == "closed"


def test_two_files_with_one_title_are_two_plans_and_a_finished_one_can_go_on(repo):
    def take(name, title, more=""):
        (repo.path / name).write_text(f"# {title}\n### Task 1: Add tests ✅\n{more}")
        return repo.api.import_issues(repo.path / name)

    assert [take(name, "Fixes").created for name in ("jan.md", "feb.md")] == [2, 2]
    report = take("feb.md", "Fixes (in progress)", "### Task 2: Ship\n")
    assert (report.created, report.problems) == (1, [])
    assert sorted(issue.title for issue in repo.api.ready()) == ["Fixes", "Ship"]
    report = take("feb.md", "Fixes", "### Task 2: Ship (cancelled)\n### Task 3: Tell\n")
    assert "closed without being done" in report.problems[0].message
    take("feb.md", "Fixes", "### Task 2: Ship ✅\n### Task 3: Tell ✅\n")
    assert (repo.api.issues(), repo.api.search("Ship")[0].close_reason) == ([], "")


def test_tasks_that_differ_only_in_their_spacing_stay_apart(repo):
    text = "### Task 1: A b\n### Task 2: A  b\n## C\n### Task 3: D\ne f\n### Task 3: D\ne\nf\n"
    assert repo.api.import_issues(text.encode()).created == 5
