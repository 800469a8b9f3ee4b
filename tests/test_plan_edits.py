"""Importing a plan again, after each kind of edit that its author makes."""

import json
import random
from collections import Counter

import pytest
from plan_support import (
    answer,
    every_tool,
    headings,
    kiro,
    one,
    ralph,
    ready,
    states,
    take,
    tasks,
    work,
)

from gitbeads.errors import BeadsError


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
    tip = repo.tip
    assert (take(repo, write(tasks(after))), repo.tip) == ("", tip)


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
    answer(repo, write(tasks("API, Check, Docs, Pay, Check")), "new")
    assert states(repo) == sorted(tasks("+Model, +Check, API, Check, Docs, Pay, Check"))


@every_tool
@pytest.mark.parametrize("tick", ["+", ""], ids=["ticked", "closed here"])
def test_a_finished_title_among_tasks_that_were_replaced_may_be_new_work(repo, write, tick):
    take(repo, write(tasks(f"{tick}Build login, {tick}Write tests, Update docs")))
    if not tick:
        repo.api.close_all([one(repo, title).id for title in ("Build login", "Write tests")])
    answer(repo, write(tasks("Build billing, Write tests, Update docs")), "new")
    assert ready(repo) == ["Build billing"]
    assert states(repo) == sorted(
        tasks("+Build login, +Write tests, Build billing, Write tests, Update docs")
    )


@every_tool
def test_a_plan_that_is_not_ticked_off_goes_on_when_a_task_is_replaced(repo, write):
    take(repo, write(tasks("Dig, Build, Paint")))
    repo.api.close_all([one(repo, title).id for title in ("Dig", "Build")])
    assert "no longer in the plan" in take(repo, write(tasks("Dig, Build, Tile")))
    assert states(repo) == sorted(tasks("+Dig, +Build, Paint, Tile"))


@every_tool
def test_a_remark_after_a_title_makes_no_copy_and_more_words_close_nothing(repo, write):
    take(repo, write(tasks("Dig, Build, Paint, Tile")))
    answer(repo, write(tasks("+Dig (it was clay), +Build a shed, Paint it red, Tile")), "new")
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
    take(repo, write(tasks("Plan, Dig, Build, Paint")))
    assert sorted(issue.title for issue in work(repo)) == ["Build", "Excavate", "Later", "Plan"]


PHASES = "# Shed\n## Phase 1: {}\n- [{}] Dig\n- [ ] Test\n{}## Phase 2: Walls\n{}- [ ] Test\n"


def test_a_task_that_moves_and_a_phase_that_is_retitled_keep_their_issues(repo):
    take(repo, PHASES.format("Base", " ", "- [ ] Drain\n", "- [ ] Build\n"))
    repo.api.close(one(repo, "Dig").id)
    edited = PHASES.format("Ground", " ", "", "- [ ] Drain\n- [ ] Build\n")
    assert (answer(repo, edited, "same"), len(work(repo))) == ("", 5)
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
    assert "is reopened" in take(repo, plan.format("x", more := "- [ ] Step 2: Calibrate\n"))
    assert ready(repo) == ["Probe"]
    repo.api.close(one(repo, "Probe").id)
    assert "may have new work" in take(repo, plan.format("x", more + "- [ ] Step 3: Seal\n"))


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


@pytest.mark.parametrize("remark", ["", " Done", " (fixed in 1.2)", " (PR #12)", " - ✅"])
def test_a_struck_task_is_finished_unless_a_remark_says_otherwise(repo, remark):
    take(repo, f"# K\n### ~~Task 1: Routes~~{remark}\n### ~~Task 2: Redis~~ Use files\n")
    assert states(repo) == [("Routes", True), ("~~Redis~~ Use files", False)]
    assert not any(issue.data.get("close_reason") for issue in repo.api.issues(all=True))


@pytest.mark.parametrize(
    "title", ["~~Move all~~ \u2192 move users", "~~Parse~~ and test ~~today~~"]
)
def test_a_title_that_is_corrected_stays_open(repo, title):
    take(repo, f"- [ ] {title}\n")
    assert states(repo) == [(title, False)]


@pytest.mark.parametrize(
    ("line", "is_done"),
    [
        ("**Status:** Done \u2014 merged in #12", True),
        ("**Status:** Complete. All tests pass.", True),
        ("**Status:** Completed | **Owner:** amy", True),
        ("**Owner:** amy | **Status:** Done", True),
        ("**Status:** Done - but not on Windows", False),
        ("**Status:** Complete the form first", False),
    ],
)
def test_a_status_may_have_a_remark_or_other_fields_beside_it(repo, line, is_done):
    take(repo, f"# K\n### Task 1: Routes\n{line}\n### Task 2: Ship\n")
    assert states(repo) == [("Routes", is_done), ("Ship", False)]


@pytest.mark.parametrize(
    "dropped",
    [
        "~~Routes~~ (cancelled)",
        "~~Routes~~ - no longer needed",
        "~~Routes~~ (deferred to v2)",
        "~~Routes~~ (duplicate of Task 2)",
        "~~Routes~~ (merged into Task 2)",
        "~~Routes~~ - the proxy has them",
        "~~Routes~~ REMOVED",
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


@every_tool
def test_a_title_that_is_corrected_or_dated_keeps_its_issue(repo, write):
    take(repo, write(tasks("Dig, Add the User model in src/user.py, Paint")))
    repo.api.close(one(repo, "Dig").id)
    later = "Dig (commit 1a2b3c4), Add the User model in app/models/user.py, Paint"
    take(repo, write(tasks(later)))
    assert states(repo) == sorted(tasks(f"+{later}"))


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("- [x] Sweep (PR #12)\n- [ ] Cook\n- [ ] Pay\n", "+Sweep (PR #12), Cook, +Pay"),
        ("- [x] Sweep ✅ 2027-01-02\n- [ ] Cook\n- [ ] Pay\n", "+Sweep, Cook, +Pay"),
        ("## Home (0/2)\n- [ ] Sweep\n- [ ] Cook\n## Bank\n- [ ] Pay\n", "Sweep, Cook, +Pay"),
        ("- [ ] Sweep\n- [ ] Pay\n  - [x] Cook\n", "Sweep, +Cook, +Pay"),
        ("## Now\n## Done\n- [x] Sweep\n- [x] Cook\n- [x] Pay\n", "+Sweep, +Cook, +Pay"),
        ("Soon.\n## Home\n- [x] Sweep\n- [ ] Cook\n## Bank\n- [ ] Pay\n", "+Sweep, Cook, +Pay"),
    ],
    ids=range(6),
)
def test_a_checklist_is_followed_through_its_file(repo, later, expected):
    take(repo, "- [ ] Sweep\n- [ ] Cook\n- [ ] Pay\n")
    repo.api.close(one(repo, "Pay").id)
    answer(repo, later, "same") if "## Bank" in later else take(repo, later)
    assert states(repo) == sorted(tasks(expected))


def test_an_item_that_left_a_checklist_is_named(repo):
    take(repo, "- [ ] Sweep\n- [ ] Cook\n")
    assert f"were left open: {one(repo, 'Cook').id}" in take(repo, "- [ ] Sweep\n")


@pytest.mark.parametrize("text", ["", "Do it by Friday.\n"], ids=["checklist", "plan"])
@pytest.mark.parametrize(
    ("before", "title", "after", "copies"),
    [
        ("  ", "Move A (updated 2027-01-09)", "  ", 1),
        ("x ", "Relocate A", "x ", 1),
        ("  ", "Move B", "  ", 2),
        ("xx", "Move A (again)", "  ", 2),
    ],
)
def test_a_new_title_is_a_new_plan_unless_the_work_goes_on(
    repo, text, before, title, after, copies
):
    plan = "# {}\n" + text + "## Tasks\n- [{}] Copy\n- [{}] Switch\n"
    take(repo, plan.format("Move A", *before))
    later = plan.format(title, *after)
    take(repo, later) if copies == 1 else answer(repo, later, "new")
    assert len(work(repo)) == 2 * copies


def test_a_plan_goes_on_when_what_is_done_is_pruned_and_more_is_added(repo):
    plan = "# K\nFirst.\n### Task 1: A ✅\n### Task 2: B ✅\n{}"
    rest = "### Task 3: C\nDepends on: Task 1\n### Task 4: D\nDepends on: Task 2\n"
    take(repo, plan.format(rest))
    more = "".join(f"### Task {n}: New {n}\n" for n in (5, 6, 7))
    assert take(repo, "# K\nNow we mop up.\n" + rest + more) == ""
    assert (len(work(repo)), ready(repo)) == (7, ["C", "D"])


def test_a_task_under_a_heading_for_finished_work_is_closed(repo):
    take(repo, "# Abandoned-cart mail\n## Tasks\n### Task 1: A\n### Task 2: B\n")
    take(repo, "# Abandoned-cart mail\n## Tasks\n### Task 2: B\n## Completed\n### Task 1: A\n")
    assert (states(repo), ready(repo)) == (tasks("+A, B"), ["B"])


def test_progress_priorities_and_notes_follow_the_file_each_time(repo):
    plan = "# K\n- [{}] 1. (Priority: P{}) Dig\n- [ ] 2. Build\n"
    for box, priority, status in ((" ", 3, "open"), ("-", 1, "in_progress"), (" ", 0, "open")):
        assert take(repo, plan.format(box, priority)) == ""
        assert (one(repo, "Dig").status, one(repo, "Dig").priority) == (status, priority)
    for passes, notes in ((False, "Began"), (True, "Works"), (False, "It fails on Sundays")):
        story = {"id": "US-1", "title": "Pay", "passes": passes, "notes": notes}
        take(repo, json.dumps({"project": "Shop", "userStories": [story]}))
        assert (one(repo, "Pay").status == "closed", one(repo, "Pay").notes) == (passes, notes)


@every_tool
def test_overwriting_reopens_only_what_the_file_closed_and_the_plan_is_still_followed(repo, write):
    take(repo, write(tasks("+Dig, Build, Paint, Tile")))
    repo.api.close(one(repo, "Build").id)
    take(repo, write(tasks("Dig, Build, Tile, Paint")), overwrite=True)
    assert states(repo) == sorted(tasks("Dig, +Build, Paint, Tile"))
    assert take(repo, write(tasks("+Dig, Build, Paint, Tile"))) == ""
    assert ready(repo) == ["Paint"]


@every_tool
def test_the_order_goes_by_what_is_done_here(repo, write):
    take(repo, write(tasks("Dig, Build, Paint")))
    repo.api.close(one(repo, "Dig").id)
    take(repo, write(tasks("Survey, Dig, Build, Paint")))
    assert ready(repo) == ["Survey"]
    if write is not ralph:
        waves = repo.api.import_issues(repo.path / "PLAN.md", dry_run=True).waves
        assert waves == [[one(repo, title).id] for title in ("Survey", "Build", "Paint")]
    take(repo, plan := write(tasks("+Survey, Dig, +Build, Paint")))
    repo.api.reopen(one(repo, "Build").id)
    assert "was reopened here" in take(repo, plan)
    assert ready(repo) == ["Build"]


@every_tool
def test_a_tick_is_no_way_round_a_question_or_the_proof(repo, write):
    take(repo, write(tasks("Dig, Build")))
    repo.beads("ask", one(repo, "Dig").id, "How deep?")
    assert "stays open for its question" in take(repo, write(tasks("+Dig, Build")))
    repo.beads("config", "set", "close.require", "review")
    assert "asks for a review" in take(repo, write(tasks("+Dig, +Build")))
    assert (states(repo), one(repo, "Tea").status) == (sorted(tasks("Dig, Build")), "open")


@every_tool
def test_an_import_that_was_undone_can_be_made_again(repo, write):
    for plan in ("Model, Docs", "+Model, Cache, Docs", "+Model, Docs, Cache"):
        take(repo, write(tasks(plan)))
        made = {issue.id: (issue.status, issue.parent) for issue in repo.api.issues(all=True)}
        repo.api.undo()
        assert take(repo, write(tasks(plan))) == ""
        assert made == {i.id: (i.status, i.parent) for i in repo.api.issues(all=True)}
        assert ready(repo) == [next(title for title, done in tasks(plan) if not done)]


def test_a_finished_task_that_gains_a_sentence_and_loses_its_tick_is_reopened(repo):
    take(repo, "- [x] Heat\n  Switch it.\n")
    take(repo, "- [ ] Heat\n  Switch it. Also handle the relay that sticks.\n")
    assert states(repo) == tasks("Heat")


PROSE = "# K\n### Task 1: Table\nUse a migration.{}\n### Task 2: Client\nWrap it.\n{}"


@pytest.mark.parametrize(
    "remark",
    [
        " This no longer depends on Task 2.",
        " Nothing here depends on Task 2.",
        " It isn't directly blocked by Task 2.",
        "\n- [x] Checked that the tool runs",
        "\n**Status:** Complete (tests still failing)",
    ],
)
def test_a_remark_that_denies_or_qualifies_changes_nothing(repo, remark):
    take(repo, PROSE.format(remark, ""))
    assert ready(repo) == ["Table"]


@pytest.mark.parametrize(("heading", "first"), [("Progress", "Client"), ("Self-review", "Table")])
@pytest.mark.parametrize("entry", ["Task 1: done", "Task 1: Table ✅"])
def test_a_list_of_progress_needs_no_boxes(repo, heading, first, entry):
    take(repo, PROSE.format("", f"## {heading}\n- {entry}\n- Task 2: in progress\n"))
    assert ready(repo) == [first]


def test_a_heading_that_is_struck_out_as_not_needed_is_dropped(repo):
    take(repo, "# K\n### ~~Task 1: Client~~\nNo longer needed: we buy one.\n### Task 2: Mail\n")
    assert one(repo, "Client").close_reason == "cancelled"


def test_among_boxes_a_tick_is_a_box_and_a_bare_bullet_is_named(repo):
    take(repo, "- [ ] Login\n- [ ] Tests\n")
    assert take(repo, later := "- ✅ Login\n- [ ] Tests\n") == ""
    assert states(repo) == tasks("+Login, Tests")
    assert "1 item without a box" in take(repo, later + "- Limits\n")


def test_sprints_with_the_newest_on_top_go_by_their_numbers(repo):
    take(repo, "# K\n" + "".join(f"## Sprint {n}\n- [ ] Do {n}\n" for n in (3, 2, 1)))
    repo.api.close(one(repo, "Do 1").id)
    assert ready(repo) == ["Do 2"]


@pytest.mark.parametrize("heading", ["Phase 1: Back", "Back", "Sprint 1"])
def test_a_count_after_a_heading_and_the_markup_of_a_title_raise_no_doubt(repo, heading):
    plan = "# K\n## {}\n- [ ] {}\n- [ ] Mail\n## Front\n- [ ] Page\n"
    take(repo, plan.format(heading, "Add the table"))
    repo.api.close(one(repo, "Add the table").id)
    for count in ("(1/2 done)", "(2/2)"):
        assert take(repo, plan.format(f"{heading} {count}", "Add the `table`.")) == ""
    assert states(repo) == sorted(tasks("+Add the `table`., Mail, Page"))
    assert not any("/2" in issue.title for issue in repo.api.issues(all=True))


@pytest.mark.parametrize(
    ("written", "titles"),
    [
        ("Canary (50%), Canary (0%)", None),
        ("Canary (5%), Most (50%)", None),
        ("Support (24/7), Launch (3/15)", None),
        ("Ramp (50%), Front (0%)", None),
        ("Back (0/2), Front \u2014 1 of 2 done", "Back, Front"),
        ("Canary (5%), Front (1/2 done)", "Canary (5%), Front"),
    ],
)
def test_only_a_count_of_finished_tasks_is_taken_off_a_phase(repo, written, titles):
    phase = "## Phase {0}: {1}\n- [x] Start {0}\n- [ ] End {0}\n"
    take(repo, "# K\n" + "".join(phase.format(*one) for one in enumerate(written.split(", "), 1)))
    found = {issue.title for issue in repo.api.issues(all=True, issue_type="epic")}
    assert found == {"K", *(titles or written).split(", ")}


def test_a_piped_plan_is_the_same_under_another_count(repo):
    plan = "# K ({}/2 done)\n- [{}] 1. Dig\n- [ ] 2. Build\n"
    repo.api.import_issues(plan.format(0, " ").encode())
    assert repo.api.import_issues(plan.format(1, "x").encode()).created == 0
    assert states(repo) == tasks("Build, +Dig")


@every_tool
def test_a_tick_on_dropped_work_is_named_and_another_task_does_not_take_its_issue(repo, write):
    take(repo, write(tasks("Add the Stripe client, Mail, Docs")))
    repo.api.close(one(repo, "Add the Stripe client").id, not_planned=True)
    assert "dropped here" in take(repo, write(tasks("+Add the Stripe client, Mail, Docs")))
    answer(repo, write(tasks("+Add the Paddle client, Mail, Docs")), "new")
    assert one(repo, "Add the Paddle client").close_reason == ""


def test_cancelling_a_task_first_is_no_way_round_the_proof(repo):
    repo.beads("config", "set", "close.require", "review")
    take(repo, kiro(tasks("Dig (cancelled), Build")))
    assert "asks for a review" in take(repo, kiro(tasks("+Dig, Build")))
    assert ready(repo) == ["Dig"]


@every_tool
def test_the_duplicate_of_the_next_task_leaves_nothing_to_warn_of(repo, write):
    take(repo, plan := write(tasks("Dig, Build, Paint")))
    repo.api.close(one(repo, "Build").id, duplicate_of=one(repo, "Paint").id)
    assert (take(repo, plan), ready(repo)) == ("", ["Dig"])


def test_a_new_order_leaves_no_cycle_for_an_undo_or_a_restore(repo):
    take(repo, kiro(tasks("Dig, Build, Paint")))
    take(repo, turned := kiro(tasks("Paint, Build, Dig")))
    assert "each other" not in repo.beads("undo").stderr
    repo.api.delete(deleted := one(repo, "Build").id)
    take(repo, turned)
    repo.api.restore(deleted)
    assert (repo.api.cycles(), ready(repo)) == ([], ["Paint"])


def test_the_log_and_watch_are_true_of_a_story_that_is_put_in(repo):
    take(repo, ralph(tasks("Dig, Paint")))
    tip = repo.tip
    take(repo, ralph(tasks("Dig, Build, Paint")))
    new = one(repo, "Build")
    assert f'+dep blocks "{new.id}"' in repo.beads("log", one(repo, "Paint").id).stdout
    event = next(event for event in repo.api.watch(since=tip) if event.get("id") == new.id)
    assert event["at"] == new.updated_at


def test_a_purged_secret_is_in_no_warning_and_no_new_id(repo):
    secret = "hunter2Zq8xKw93LmPq"
    take(repo, plan := f"# K {secret}\n### Task 1: Call\nDepends on: key {secret}\n")
    repo.beads("purge", "--yes", stdin=secret)
    said = take(repo, plan)
    assert ("key [purged]" in said, secret in said, len(work(repo))) == (True, False, 1)
    with pytest.raises(BeadsError, match="title holds a secret"):
        take(repo, f"# Tasks: Rotate {secret}\n- [ ] T001 Revoke\n")


def test_edits_made_here_outlast_a_trip_through_an_export(repo, world):
    take(repo, plan := headings(tasks("Dig, Build, Paint")).replace("Dig", "Dig\nDeep."))
    repo.api.update(one(repo, "Dig").id, description="Mine")
    repo.beads("dep", "add", one(repo, "Dig").id, repo.api.create("Permit").id)
    (fresh := world.repo("fresh")).api.init()
    fresh.beads("import", stdin=repo.beads("export").stdout)
    assert "the plan did not set" in take(fresh, plan)
    assert (one(fresh, "Dig").description, ready(fresh)) == ("Mine", ["Permit"])
    take(fresh, headings(tasks("Paint, Build, Dig")))
    assert ready(fresh) == ["Paint", "Permit"]
    sheet = repo.beads("export", "--format", "csv").stdout.replace("Mine", "Ours")
    repo.beads("import", "--overwrite", stdin=sheet)
    take(repo, plan)
    assert one(repo, "Dig").description == "Ours"


@pytest.mark.parametrize("top", ["", "# Notes\nFor the release.\n"], ids=["checklist", "plan"])
def test_two_files_are_two_lists_and_one_that_moved_is_the_same(repo, top):
    def take_from(folder, box):
        (path := repo.path / folder / "TODO.md").parent.mkdir(exist_ok=True)
        path.write_text(f"{top}- [{box}] Test\n")
        return " ".join(problem.message for problem in repo.api.import_issues(path).problems)

    assert take_from("a", " ") == ""
    assert "though it repeats" in take_from("b", "x")
    assert (take_from("a", " "), take_from("b", "x")) == ("", "")
    assert states(repo) == tasks("Test, +Test")
    (repo.path / "a").rename(repo.path / "c")
    assert take_from("c", " ") == "this is taken as the file that was at a/TODO.md"
    repo.commit()
    repo.git("worktree", "add", "-q", "inner")
    assert take_from("inner/c", "x") == ""
    assert states(repo) == tasks("+Test, +Test")


def test_a_checklist_that_is_used_for_other_work_hides_none_of_it(repo):
    take(repo, "# TODO\n- [ ] Login\n- [ ] Test\n- [ ] Docs\n")
    repo.api.close_all([issue.id for issue in work(repo)])
    assert answer(repo, "# TODO\n- [ ] Export\n- [ ] Test\n- [ ] Docs\n", "new") == ""
    assert ready(repo) == ["Docs", "Export", "Test"]
    assert one(repo, "Export").id in answer(repo, "# Roadmap\n- [ ] Export\n", "new")


def test_another_goal_with_the_same_last_steps_is_another_plan(repo):
    plan = "# Plan\n{}\n## Steps\n1. {}\n2. Write tests\n3. Update docs\n"
    take(repo, first := plan.format("Let users log in.", "Form"))
    second = plan.format("Export reports as CSV.", "Writer")
    assert "a new plan" in answer(repo, second, "new")
    assert (len(work(repo)), ready(repo)) == (6, ["Form", "Writer"])
    tip = repo.tip
    assert (take(repo, first), take(repo, second), repo.tip) == ("", "", tip)


@pytest.mark.parametrize("order", [1, -1])
def test_a_task_and_its_reworded_copy_can_be_joined_either_way(repo, order):
    for title in ("Login route", "Sign-in endpoint"):
        take(repo, headings(tasks(f"+Model, {title}, Logout")))
    copy, kept = [one(repo, "Login route").id, one(repo, "Sign-in endpoint").id][::order]
    repo.api.close(copy, duplicate_of=kept)
    assert take(repo, headings(tasks("+Model, Sign-in endpoint, Logout"))) == ""
    assert [issue.id for issue in repo.api.ready(issue_type="task")] == [kept]
    assert take(repo, headings(tasks("+Model, +Sign-in endpoint, Logout"))) == ""
    assert ready(repo) == ["Logout"]


@pytest.mark.parametrize(
    ("more", "added"),
    [
        ("- [ ] On edit\n", []),
        ("### Step 4: Count\n", ["Count"]),
        ("## Phase 2: Count\n", ["Count"]),
        ("## Follow-ups\n- [ ] Count\n", []),
    ],
)
def test_what_is_appended_to_numbered_headings_does_not_displace_them(repo, more, added):
    take(
        repo,
        plan
        := "# Cache\n## Changes required\n### 1. Connect\nSo.\n### 2. Store\nSo.\n### 3. Evict\n",
    )
    assert "plan" not in take(repo, plan + more)
    assert states(repo) == sorted((title, False) for title in ("Connect", "Store", "Evict", *added))
    assert ready(repo) == ["Connect"]


def test_a_step_that_is_struck_out_as_done_is_closed_and_a_conflict_is_refused(repo):
    take(repo, plan := "# Cache\n## Steps\n1. Connect\n2. Store\n")
    take(repo, plan.replace("Connect", "~~Connect~~ Done"))
    with pytest.raises(BeadsError, match="line 5 starts a conflict"):
        take(repo, plan + "<<<<<<< HEAD\n3. A\n=======\n3. B\n>>>>>>> other\n")
    assert states(repo) == tasks("+Connect, Store")


@pytest.mark.parametrize("how", ["not planned", "elsewhere", "within"])
def test_the_edges_that_a_drop_passes_on_follow_the_plan_too(repo, how):
    take(repo, plan := kiro(tasks("Model, Cache, Docs, Ship")))
    kept = {"elsewhere": repo.api.create("Redis").id, "within": one(repo, "Model").id}.get(how)
    repo.api.close(one(repo, "Cache").id, duplicate_of=kept, not_planned=not kept)
    tip = repo.tip
    assert (take(repo, plan), repo.tip) == ("", tip)
    assert "each other" not in take(repo, kiro(tasks("Docs, Model, Cache, Ship")))
    assert ready(repo) == ["Docs", "Redis"]


def test_a_list_elsewhere_in_the_project_is_not_taken_for_one_that_moved(repo):
    (api := repo.path / "api.md").write_text("# TODO\n- [ ] CI\n- [ ] README\n- [ ] Limits\n")
    repo.api.import_issues(api)
    api.unlink()  # as on another branch
    answer(repo, "# TODO\n- [x] CI\n- [x] README\n- [ ] Dark mode\n", "new")
    assert ready(repo) == ["CI", "Dark mode", "Limits", "README"]


def test_a_plan_with_ids_is_followed_into_an_archive(repo):
    take(repo, ralph(tasks("Form")))
    (archived := repo.path / "old.json").write_text(ralph(tasks("+Form")))
    repo.api.import_issues(archived)
    assert states(repo) == tasks("+Form")


def test_an_item_that_comes_back_with_other_text_is_new_work(repo):
    take(repo, "- [ ] Fix flaky tests\n  The login times out\n- [ ] Paint\n")
    repo.api.close(one(repo, "Fix flaky tests").id)
    answer(repo, "- [ ] Paint\n- [ ] Fix flaky tests\n  One cart in five fails\n", "new")
    assert (ready(repo), len(work(repo))) == (["Fix flaky tests", "Paint"], 3)


def test_a_finished_task_with_more_words_is_asked_about_and_an_old_copy_makes_nothing(repo):
    take(repo, kiro(tasks("+Model, +Hash it with bcrypt, Route, Docs")))
    take(repo, kiro(tasks("Model, Hash it, Route, Docs")))
    assert (len(work(repo)), ready(repo)) == (4, ["Route"])
    repo.api.close(old := one(repo, "Route").id)
    answer(repo, plan := kiro(tasks("+Model, +Hash it, Route it all, Docs")), "new")
    repo.api.close(one(repo, "Route it all").id, duplicate_of=old)
    assert (take(repo, plan), ready(repo), one(repo, "Route").id) == ("", ["Docs"], old)


def test_a_checklist_may_gain_a_title_and_text_at_once(repo):
    take(repo, "# TODO\n- [ ] Sweep\n- [x] Cook\n")
    take(repo, "# Roadmap\nWhat is next.\n- [ ] Sweep\n- [x] Cook\n")
    assert states(repo) == tasks("+Cook, Sweep")


def test_a_story_with_a_date_is_followed_too(repo):
    for text in ("Old", "New"):
        story = {"id": "US-1", "title": "Pay", "description": text, "createdAt": "2026-03-01"}
        assert take(repo, json.dumps({"project": "Shop", "userStories": [story]})) == ""
    assert one(repo, "Pay").description == "New"


def test_a_task_that_cannot_be_imported_is_named_and_the_others_come_in(repo):
    assert "no title" in take(repo, "# K\nSo.\n1. [ ] Dig\n2. [ ]\n3. [ ] Paint\n")
    assert states(repo) == tasks("Dig, Paint")


def test_an_item_is_not_taken_for_another_that_has_the_same_small_steps(repo):
    item = "- [{0}] {1}\n  - [{0}] Test\n  - [{0}] Docs\n".format
    take(repo, item(" ", "Login") + item(" ", "Search"))
    answer(repo, item(" ", "Search") + item("x", "Billing"), "new")
    expected = "Login, Test, Docs, Search, Test, Docs, +Billing, +Test, +Docs"
    assert states(repo) == sorted(tasks(expected))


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
