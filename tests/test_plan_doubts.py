"""An edited plan whose tasks may be new, or may be stored issues: the import asks which."""

import random
from collections import Counter
from dataclasses import dataclass

import pytest
from plan_support import answer, every_tool, one, ready, states, take, tasks, work

from gitbeads.errors import InvalidInput, UnsureMatch

SHOP = "# Shop\nBuild the shop.\n"
PHASES = SHOP + "## Phase 1: {}\n- [{}] API\n- [{}] Test\n## Phase 2: Front\n- [ ] UI\n- [ ] Test\n"


def close(repo, *titles, **how):
    repo.api.close_all([one(repo, title).id for title in titles], **how)


def test_the_refusal_names_each_line_and_its_issue_and_a_dry_run_shows_the_answer(repo):
    take(repo, "## Web\n- [ ] Add tests\n- [ ] Navbar\n## API\n- [ ] Limits\n")
    close(repo, "Add tests")
    later = "## Web\n- [ ] Navbar\n## API\n- [ ] Limits\n- [ ] Add tests\n"
    (repo.path / "PLAN.md").write_text(later)
    tip, error = repo.tip, repo.error("import", "PLAN.md")
    assert error["code"] == "unsure_match"
    old = one(repo, "Add tests").id
    assert f'line 5, "Add tests", is not done, and may be {old}' in error["message"]
    assert "1 created" in repo.beads("import", "PLAN.md", "--dry-run", "--unsure", "new").stdout
    assert "0 created" in repo.beads("import", "PLAN.md", "--dry-run", "--unsure", "same").stdout
    with pytest.raises(InvalidInput, match="no answer"):
        take(repo, later, unsure="maybe")
    assert repo.tip == tip


@pytest.mark.parametrize(("unsure", "open_"), [("same", ["Front"]), ("new", ["Front", "Server"])])
@pytest.mark.parametrize("box", ["x", " "], ids=["an old copy", "closed here"])
def test_a_finished_phase_under_another_title_may_be_either(repo, box, unsure, open_):
    take(repo, PHASES.format("Back", box, box))
    if box == " ":
        phase = one(repo, "Back").id
        repo.api.close_all([*(task.id for task in work(repo) if task.parent == phase), phase])
    answer(repo, PHASES.format("Server", " ", " "), unsure)
    assert sorted(epic.title for epic in repo.api.issues(issue_type="epic")) == [*open_, "Shop"]
    assert len(work(repo)) == 2 + 2 * len(open_)


def test_a_task_of_a_retitled_section_is_not_taken_for_its_namesake_elsewhere(repo):
    take(repo, "## Web\n- [ ] Docs\n- [ ] Navbar\n## API\n- [ ] Docs\n")
    repo.api.close(next(task.id for task in work(repo) if task.data["section"] == "API"))
    answer(repo, "## Web\n- [ ] Navbar\n## Server\n- [ ] Docs\n", "same")
    assert [task.data["section"] for task in work(repo) if task.status == "closed"] == ["Server"]


@pytest.mark.parametrize(("wrong", "right"), [("same", "new"), ("new", "same")])
def test_a_wrong_answer_can_be_undone_and_is_asked_for_again(world, wrong, right):
    results = []
    for name, answers in (("direct", [right]), ("undone", [wrong, right])):
        (repo := world.repo(name)).api.init()
        take(repo, PHASES.format("Back", "x", "x"))
        for unsure in answers:
            assert "differs" not in answer(repo, PHASES.format("Server", " ", " "), unsure)
            if unsure != right:
                repo.api.undo()
        results.append(
            (sorted((i.title, i.status) for i in repo.api.issues(all=True)), ready(repo))
        )
    assert results[0] == results[1]


def test_ticking_the_lines_that_are_done_settles_some_of_the_doubts(repo):
    take(repo, "## Web\n- [ ] Test\n- [ ] Lint\n- [ ] Navbar\n")
    close(repo, "Test", "Lint")
    answer(repo, "## Web\n- [ ] Navbar\n## API\n- [ ] Test\n- [x] Lint\n", "new")
    assert states(repo) == sorted(tasks("Navbar, +Lint, +Test, Test"))


def test_an_item_that_replaces_a_finished_one_leaves_the_others_alone(repo):
    plan = SHOP + "- [ ] {} page\n  - [ ] Test\n  - [ ] Docs\n- [ ] Footer\n"
    take(repo, plan.format("Users"))
    close(repo, "Test", "Docs", "Users page")
    answer(repo, plan.format("Orders"), "new")
    assert states(repo) == sorted(tasks("+Test, +Docs, Test, Docs, Footer"))
    assert [one(repo, f"{name} page").status for name in ("Users", "Orders")] == ["closed", "open"]


@pytest.mark.parametrize("box", ["x", " "], ids=["ticked", "closed here"])
def test_a_chore_that_comes_round_again_is_not_hidden_and_its_tick_closes_it(repo, box):
    for turn in range(1, 4):
        take(repo, f"- [{box}] Water\n- [ ] Paint\n")
        if box == " ":
            repo.api.close(next(task.id for task in repo.api.issues() if task.title == "Water"))
        assert take(repo, "- [ ] Paint\n") == ""
        assert Counter(states(repo)) == {("Water", True): turn, ("Paint", False): 1}
        answer(repo, "- [ ] Water\n- [ ] Paint\n", "new")


def test_tasks_that_left_long_ago_raise_no_doubt_elsewhere_and_open_ones_come_back(repo):
    take(repo, "## Web\n- [x] Test\n- [ ] Navbar\n- [ ] Footer\n")
    take(repo, "## Web\n- [ ] Footer\n")
    assert one(repo, "Navbar").data["metadata"]["plan_left"] is True
    assert take(repo, "## Web\n- [ ] Footer\n## API\n- [ ] Test\n- [ ] Navbar\n") == ""
    assert states(repo) == sorted(tasks("+Test, Test, Navbar, Footer"))
    assert "plan_left" not in one(repo, "Navbar").data["metadata"]


@every_tool
def test_the_tick_of_a_duplicate_does_not_close_the_task_that_was_kept(repo, write):
    take(repo, write(tasks("Write API, UI, Endpoints")))
    repo.api.close(one(repo, "Endpoints").id, duplicate_of=one(repo, "Write API").id)
    for _ in range(2):
        assert "no longer in the plan" in take(repo, write(tasks("UI, +Endpoints")))
        assert states(repo) == sorted(tasks("Write API, UI, +Endpoints"))


@pytest.mark.parametrize("top", ["", SHOP], ids=["checklist", "plan"])
def test_two_like_files_that_move_keep_their_own_issues(repo, top):
    for folder in ("web", "api", "cli"):
        (path := repo.path / folder / "TODO.md").parent.mkdir()
        path.write_text(top + "- [ ] Test\n- [ ] Docs\n")
        repo.api.import_issues(path)
        if folder == "web":
            repo.api.close(web := one(repo, "Test").id)
    (apps := repo.path / "apps").mkdir()
    for folder in ("web", "api"):
        (repo.path / folder).rename(apps / folder)
    assert repo.api.import_issues(repo.path / "cli/TODO.md").updated == 0
    assert "was at api/TODO.md" in repo.api.import_issues(apps / "api/TODO.md").problems[0].message
    assert "was at web/TODO.md" in repo.api.import_issues(apps / "web/TODO.md").problems[0].message
    moved = repo.api.get(repo.api.get(web).parent or web)
    assert (len(work(repo)), moved.data["metadata"]["plan_file"]) == (6, "apps/web/TODO.md")


@every_tool
@pytest.mark.parametrize("last", ["+Tile", "Roof"], ids=["ticked", "replaced"])
def test_a_plan_is_followed_to_another_name_and_asked_about_if_it_changes_too(repo, write, last):
    take(repo, write(tasks("+Dig, Build, Paint, Tile")))
    moved = (repo.path / "PLAN.md").rename(repo.path / "shed.md")
    moved.write_text(write(later := tasks(f"+Dig, Build, Paint, {last}")))
    if last == "Roof":
        with pytest.raises(UnsureMatch, match=r"was at PLAN\.md"):
            repo.api.import_issues(moved)
        repo.api.import_issues(moved, unsure="same")
    for _ in range(2):
        assert repo.api.import_issues(moved).created == 0
    assert {*states(repo)} - {("Tile", False)} == {*later}
    assert len(repo.api.issues(issue_type="epic")) == 1


@every_tool
def test_the_answer_about_a_new_title_holds(repo, write):
    take(repo, write(tasks("+Dig, Build")))
    answer(repo, write(tasks("Dig, Build")).replace("Tea", "Urn"), "same")
    assert states(repo) == tasks("Build, +Dig")


def test_the_question_about_a_plan_names_its_doubtful_lines_too(repo):
    take(repo, SHOP + "## Web\n- [ ] Test\n- [ ] Navbar\n## API\n- [ ] Limits\n")
    close(repo, "Test")
    moved = (repo.path / "PLAN.md").rename(repo.path / "shop.md")
    moved.write_text(SHOP + "## Web\n- [ ] Navbar\n## API\n- [ ] Limits\n- [ ] Test\n- [ ] Docs\n")
    with pytest.raises(UnsureMatch, match=r'(?s)was at PLAN.*line 7, "Test", is not done'):
        repo.api.import_issues(moved)


@every_tool
@pytest.mark.parametrize("first", ["outside", "piped", "inside"])
@pytest.mark.parametrize("then", ["outside", "piped", "inside"])
def test_a_plan_is_followed_into_the_working_tree_and_out_of_it(repo, write, first, then):
    def take_as(how, text):
        path = repo.path / "shed.md" if how == "inside" else repo.path.parent / "cosy-owl.md"
        path.write_text(text := text.replace("Tea", "Implementation Plan"))
        return repo.api.import_issues(text.encode() if how == "piped" else path)

    take_as(first, write(tasks("Dig, Build, Paint")))
    close(repo, "Dig")
    assert take_as(then, write(tasks("Dig, Build, Paint"))).created == 0
    assert take_as(then, write(tasks("Survey, Dig, Build, Paint"))).created == 1
    assert str(repo.path.parent) not in repo.api.export_text()


@pytest.mark.parametrize("folder", ["", ".."])
def test_a_remark_after_the_title_raises_no_doubt_about_the_tasks_under_it(repo, folder):
    for title in ("Shed", "Shed (v2)"):
        (path := repo.path / folder / "p.md").write_text(
            f"# {title}\n### Task 1: A\n### Task 2: B\n"
        )
        repo.api.import_issues(path)
        close(repo, "A")
    assert states(repo) == tasks("+A, B")


def test_a_task_that_only_one_branch_has_is_asked_about_once(repo):
    main, branch = SHOP + "- [ ] Pay\n", SHOP + "- [ ] Pay\n- [ ] Refund\n"
    take(repo, branch)
    close(repo, "Refund")
    take(repo, main)
    answer(repo, branch, "same")
    assert (take(repo, main), take(repo, branch), states(repo)) == ("", "", tasks("Pay, +Refund"))


def test_the_epic_of_a_plan_that_became_a_checklist_is_named(repo):
    take(repo, SHOP + "- [ ] Pay\n")
    assert f"left open: {one(repo, 'Shop').id}" in take(repo, "# Shop\n- [ ] Pay\n")


CHANGE = "## 1. Implementation\n- [{0}] 1.1 {1}\n- [{0}] 1.2 {2}\n- [{0}] 1.3 Test\n"


@pytest.mark.parametrize("where", ["outside", "piped", "on another branch"])
@pytest.mark.parametrize("second", ["Add the coupon model", "Export"])
def test_two_changes_with_stock_tasks_are_never_taken_for_one(repo, where, second):
    def take_as(name, text, **options):
        (folder := (repo.path if "branch" in where else repo.path.parent) / name).mkdir(
            exist_ok=True
        )
        (path := folder / "tasks.md").write_text(text)
        try:
            repo.api.import_issues(text.encode() if where == "piped" else path, **options)
        finally:
            path.unlink()

    take_as("invoice", CHANGE.format(" ", "Add the invoice model", "Docs"))
    with pytest.raises(UnsureMatch):
        take_as("coupon", CHANGE.format("x", second, "Docs"))
    take_as("coupon", CHANGE.format("x", second, "Docs"), unsure="new")
    expected = f"Add the invoice model, Docs, Test, +{second}, +Docs, +Test"
    assert states(repo) == sorted(tasks(expected))


def test_remarks_on_a_title_a_phase_and_a_finished_item_raise_no_doubt(repo):
    plan = "# Shop{}\nBuild it.\n## Back{}\n- [ ] API\n- [ ] Auth\n{}"
    take(repo, plan.format("", "", "- [ ] Mail\n"))
    close(repo, "API")
    assert (
        take(repo, plan.format(" - COMPLETE ✅", " (2 days)", "## Done\n- [x] Mail (PR #12)\n"))
        == ""
    )
    assert states(repo) == tasks("+API, Auth, +Mail (PR #12)")


@every_tool
def test_a_plan_that_cannot_be_followed_is_not_copied_in_silence(repo, write):
    repo.api.import_issues((text := write(tasks("Dig, Build"))).encode())
    old = one(repo, "Dig").id
    [warning] = repo.api.import_issues(text.replace("Tea", "Tea, revised").encode()).problems
    assert old in warning.message
    assert repo.api.import_issues(b"# Urn\n1. Fill\n2. Heat\n3. Dig\n").problems == []


def test_a_plan_that_was_filed_under_another_is_no_part_of_its_file(repo):
    take(repo, outer := SHOP + "- [ ] Pay\n")
    (path := repo.path / "cart.md").write_text("# Cart\nHold things.\n- [ ] Add\n")
    repo.api.import_issues(path)
    repo.api.update(one(repo, "Cart").id, parent=one(repo, "Shop").id)
    tip = repo.tip
    assert (take(repo, outer), repo.tip) == ("", tip)


def test_a_checklist_that_became_a_plan_keeps_its_issues_after_a_move(repo):
    take(repo, "# Shop\n- [ ] Pay\n")
    take(repo, SHOP + "- [ ] Pay\n")
    (repo.path / "docs").mkdir()
    moved = (repo.path / "PLAN.md").rename(repo.path / "docs/PLAN.md")
    assert [repo.api.import_issues(moved).created for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("moves", [["Cache", "Redis"], ["Redis", "Cache"], ["Cache, Redis"]])
def test_a_plan_keeps_its_order_however_a_phase_is_dropped(repo, moves):
    phases = "## Phase 1: Back\n- [ ] API\n## Phase 2: Cache\n- [ ] Redis\n"
    take(repo, plan := SHOP + phases + "## Phase 3: Ship\n- [ ] Deploy\n")
    for titles in moves:
        close(repo, *titles.split(", "), not_planned=True)
        assert ready(repo) == ["API"]
        take(repo, plan)
        assert ready(repo) == ["API"]
    close(repo, "API")
    assert ready(repo) == ["Deploy"]


def test_a_task_that_is_added_to_a_dropped_phase_waits_for_the_phase_before(repo):
    plan = SHOP + "## Phase 1: Back\n- [ ] API\n## Phase 2: Cache\n- [ ] Redis\n"
    take(repo, plan)
    close(repo, "Redis", "Cache", not_planned=True)
    take(repo, plan + "- [ ] Tags\n")
    assert ready(repo) == ["API"]


@dataclass(eq=False)
class Task:
    title: str
    is_done: bool = False
    is_ticked: bool = False


class Author:
    """Edits a plan at random, and knows which task is which."""

    def __init__(self, repo, seed):
        self.repo, self.draw, self.made = repo, random.Random(seed), 0
        self.top, self.heading = self.draw.choice(
            [("", "## {1}"), (SHOP, "## Phase {0}: {1}"), ("", "- [ ] {1}"), (SHOP, "## {1}")]
        )
        self.phases = [[self.name(), [self.task() for _ in range(3)]] for _ in range(3)]

    def name(self):
        self.made += 1
        return f"Thing{self.made}"

    def task(self):
        return Task(self.draw.choice(["Test", "Docs", self.name(), self.name()]))

    def text(self):
        lines, indent = [self.top], "  " * self.heading.startswith("-")
        for number, (title, items) in enumerate(self.phases, 1):
            lines.append(self.heading.format(number, title))
            lines += [f"{indent}- [{'x' if t.is_ticked else ' '}] {t.title}" for t in items]
        return "\n".join(lines) + "\n"

    def stored(self):
        """The open issues of the tasks that are in the file, by their phase and title."""
        issues = self.repo.api.issues(all=True)
        titles, found = {issue.id: issue.title for issue in issues}, {}
        for issue in issues:
            place = issue.data.get("section") if self.heading == "## {1}" else None
            if issue.status != "closed" and not issue.data.get("metadata", {}).get("plan_left"):
                found.setdefault((place or titles.get(issue.parent), issue.title), []).append(issue)
        return found

    def finish_one(self):
        title, items = self.draw.choice(self.phases)
        task = self.draw.choice(items)
        if not task.is_done and [one.title for one in items].count(task.title) == 1:
            task.is_done = True
            self.repo.api.close(self.stored()[title, task.title][0].id)

    def edit(self):
        """Never deletes a title and adds it in one go, which no reader can tell from no edit."""
        phase, other = self.draw.choice(self.phases), self.draw.choice(self.phases)
        items, task = phase[1], self.draw.choice(phase[1])
        match self.draw.choice(["add", "tick", "tick", "prune", "move", "retitle", "phase"]):
            case "add" if (new := self.task()).title not in self.seen.get(id(phase), ()):
                items.insert(self.draw.randrange(len(items) + 1), new)
            case "tick":
                task.is_done = task.is_ticked = True
            case "prune" if len(items) > 1:
                items.remove(task)
            case "move" if len(items) > 1 and task.title not in self.seen.get(id(other), ()):
                items.remove(task)
                other[1].append(task)
            case "retitle":
                phase[0] = self.name()
            case "phase":
                self.phases.append([self.name(), [self.task(), self.task()]])

    def take(self):
        """Returns whether it was asked. Its answer is the one that the hint gives."""
        self.seen = {id(phase): {task.title for task in phase[1]} for phase in self.phases}
        try:
            take(self.repo, self.text())
        except UnsureMatch:
            for task in (task for _, items in self.phases for task in items):
                task.is_ticked = task.is_done
            take(self.repo, self.text(), unsure="new")
            return True
        return False

    def check(self):
        names = {title for title, _ in self.phases}
        wanted = Counter(
            (title, task.title)
            for title, items in self.phases
            for task in items
            if not task.is_done
        )
        held = {key: len(found) for key, found in self.stored().items() if key[0] in names}
        assert held == wanted, self.text()


@pytest.mark.parametrize("seed", range(6))
def test_whatever_is_edited_the_open_issues_are_the_unfinished_tasks(repo, seed):
    author = Author(repo, seed)
    for _ in range(10):
        author.take()
        author.check()
        author.finish_one()
        for _ in range(3):
            author.edit()
