"""Plans in Markdown, as agents and their tools write them."""

import json
import re

import pytest

from gitbeads.errors import BeadsError
from gitbeads.formats.plans import markdown
from gitbeads.formats.plans.steps import waves_of
from gitbeads.formats.report import ImportReport

SUPERPOWERS = """\
# Kettle Implementation Plan

> For agents: work task by task.

**Goal:** Boil water on request.

## File structure
- `kettle/probe.py` - the probe

## Constraints
- Never run dry.

### Task 1: Read the thermometer

**Files:**
- Create: `kettle/probe.py`

- [ ] **Step 1: Write the guide**

```markdown
# Probe
```sh
probe --read
```
## Task 9: only an example
```

- [ ] **Step 2: Commit**

**Acceptance criteria:**
- [ ] It reads tenths
- It never hangs

---

### Task 2: Switch the heater

- [x] **Step 1: Cut the power**

### Task 3: Ring the bell
"""
PLAN_MODE = """\
# Plan: a quieter kettle

## Context
1. It whistles.
2. It rattles.

## Design decisions
### 1. Felt, not rubber

## Implementation
### 1. Pad the lid
- Use felt
### 2. Drop the whistle

## Verification
- [ ] Nobody wakes
"""
KIRO = """\
# Implementation Plan

- [x] 1. Pour the base
  - _Requirements: 1.1_
- [ ] 2. Raise the walls
- [-] 2.1 Lay bricks
- [ ]* 2.2 Test the mortar
- [ ] 2.3 (P) Fit the door
- [ ] 2.4 (P) Fit the window
- [ ] 3. Inspect
"""
OPENSPEC = """\
## 1. Model
- [ ] 1.1 Add the field
- [ ] 1.2 Migrate

## 2. Verification
- [ ] 2.1 Run it
"""
SPECKIT = """\
# Tasks: Tea
## Format: `[ID] [P?] Description`
- **[P]**: Can run in parallel
## Phase 1: Setup
- [ ] **T001** [P] Fill
- [ ] **T002** [P] Heat
## Phase 2: User Story 1 - Black (Priority: P1)
- [ ] T003 [US1] Steep
## Phase 3: User Story 2 - Green (Priority: P2)
- [ ] T004 [US2] Cool
## Phase 4: User Story 3 - Milk (Priority: P3)
- [ ] T005 [US3] Pour
## Dependencies
- **User Story 3 (P3)**: Can start after US1 is done
"""
CURSOR = """\
---
name: Tea
todos:
  - id: a
    content: Boil
    status: completed
  - id: b
    content: Steep
    status: pending
  - id: c
    content: Pour
---
## Steps
1. Told at length
"""
PROGRESS = """\
# Tea
## Progress
- [x] (2027-01-02) Milestone 1: the pot

| Milestone | Status |
|---|---|
| 2 | Done |

## Plan of work
### Milestone 1: Pot
### Milestone 2: Cups
### Milestone 3: Leaves ✅
### Milestone 4: Water
**Status:** Complete
### Milestone 5: Drink
"""
NAMED = """\
# Shed
### Task 1: Base
### Task 2: Paint pots
**Depends on:** none
### Task 3: Walls
**Depends on:** Task 1
### Task 4: Paint
"""
SAMPLES = {
    SUPERPOWERS: "Read the thermometer > Ring the bell",
    PLAN_MODE: "Pad the lid > Drop the whistle",
    KIRO: "Lay bricks > Test the mortar, Fit the door, Fit the window > Inspect",
    OPENSPEC: "Add the field > Migrate > Run it",
    SPECKIT: "Fill, Heat > Steep, Cool > Pour",
    CURSOR: "Steep > Pour",
    PROGRESS: "Drink",
    NAMED: "Base, Paint pots > Walls > Paint",
    "## Phase 1: Buy\n- Nails\n- Wood\n## Phase 2: Build\n- Frame\n": "Nails, Wood > Frame",
    "**Phase 1: Buy**\n1. Nails\n2. Wood\n\n**Phase 2: Build**\n3. Frame\n": "Nails > Wood > Frame",
    "# Shed\n## Wave 1\n### Task 1: A\n### Task 2: B\n## Wave 2\n### Task 3: C\n": "A, B > C",
    "# Shed\n## Steps\n1. Dig\n2. Pour\n## Testing\n- [ ] Up\n## Risks\n- Rain\n": "Dig > Pour",
    "# Shed\n## Changes\n### `a.py`\nMend it.\n### `b.py`\nDrop it.\n": "`a.py`, `b.py`",
    "- [ ] Ship (depends on Build and Test)\n- [ ] Build\n- [ ] Test\n": (
        "Build, Test > Ship (depends on Build and Test)"
    ),
    "1. Wire (depends on task 3)\n2. Dig\n3. Roof\n": "Dig > Roof > Wire (depends on task 3)",
    "- [ ] Fix 3 bugs\n- [ ] 2.0 release\n- [ ] Step back\n": "Fix 3 bugs, 2.0 release, Step back",
    "## Current flow\n### Step 1: A\n## Implementation\n1. B\n2. C\n": "B > C",
    "## UI\n**Step 1: A**\n## Steps\n1. B\n## Tests\n2. C\n": "B > C",
    "## Changes\n### 1. A\n## Tests\n### 2. B\n": "A > B",
    "## Implementation\n### Backend\n### Tests\n### Risks\n": "Backend, Tests",
    "## Do\n- [ ] A\n## Rollback\n- [ ] B\n## Later\n- [~] C\n": "A, C",
    "## Schritt 1: A\n## Schritt 2: B\n## Prüfung\n- [ ] C\n": "A > B",
    "<task>\n <name>Task 1: A</name>\n</task>\n\n<verification>\n- [ ] B\n": "A",
    "## Phase 1\n- [ ] A\n## Cleanup\n- [ ] B\n- [ ] C\n": "A > B, C",
    "### Task 1: A\n### Task 2: B\n## X\n| Task | Depends on |\n|-|-|\n| 1 | 2 |\n": "B > A",
    "## Changes\n### A\n### B\n## Implementation order\n1. B\n2. A\n": "B > A",
    "### Task 2: A\n### Task 2.5: B\n### Task 3-4 (optional): C\n": "A > B > C",
    "### Task 1: A ✅ B\n**Given:**\n- [x] C\n### ~~Task 2: D~~ (cancelled)\n": "A ✅ B",
    "### Task 1: A\nDepends on: none | Blocks: Task 2\n### Task 2: B\n": "A > B",
    "### Task 1: A\n**Dependency**: Must end before Task 2\n### Task 2: B\n": "A > B",
    "### Task 1: A (in progress)\nStatus: ✅ Design approved\n": "A",
    "## Tasks\n1. A ✅\n2. ~~B~~\n3. C ~~D~~\n": "C ~~D~~",
    "## Files to create\n### 1. A\n## Files to modify\n### 2. B\n": "A > B",
    "## Done\n- A\n## Todo\n- [ ] B\n## Future work\n- [ ] C\n": "B",
    "- [ ] Draw a ✅\n- [ ] ~~B~~\n": "Draw a ✅",
    "## Phase 1\n1. A\n2. B\n### Checkpoint\n- [ ] C\n": "A > B",
    "## Progress\n- [ ] A\n## Implementation\n1. B\n": "B",
    "### Task 1: A ✅ (in part)\n### Task 2: B (done 2027-01-02)\n": "A ✅ (in part)",
    "### Task 1: A\n- [x] Step 1: B\n\n**Step 2: C**\n": "A",
    "### Task 1: A\n### Task 2: B\n**Dependencies:** None new\n": "A > B",
    "1. Build\n  - [ ] Linux\n2. Tag\n": "Linux > Tag",
}


def read(text):
    report = ImportReport()
    return markdown.read(text.splitlines(), "", report, bullets=True).steps, report


def in_waves(text):
    steps, _ = read(text)
    titles = {step.key: step.fields["title"] for step in steps}
    return " > ".join(", ".join(map(titles.get, wave)) for wave in waves_of(steps))


@pytest.mark.parametrize(("text", "waves"), SAMPLES.items(), ids=range(len(SAMPLES)))
def test_a_plan_gives_its_tasks_in_their_order_and_loses_no_word(text, waves):
    assert in_waves(text) == waves
    assert text is CURSOR or in_waves(text.replace(" ", "\xa0")) == waves
    kept = json.dumps([step.fields for step in read(text)[0]], ensure_ascii=False)
    marks = {"Priority", "Tasks", "optional", "name", "progress"}
    assert {word for word in re.findall(r"[A-Za-z]{3,}", text) if word not in kept} <= marks


@pytest.mark.parametrize("text", [SUPERPOWERS, KIRO, SPECKIT, NAMED], ids=range(4))
def test_plan_and_import_offer_the_same_work_in_the_same_order(world, text):
    offered = []
    for command in ("plan", "import"):
        repo = world.repo(command)
        repo.api.init()
        (repo.path / "p.md").write_text(text.replace("[-]", "[ ]"))
        shown = repo.beads(command, "p.md", "--dry-run").stdout
        assert re.search(r"(?m)^  \S", shown)
        assert "Wave 2" in shown
        assert repo.api.issues() == []
        repo.beads(command, "p.md")
        waves = []
        while wave := repo.api.ready(issue_type="task"):
            waves.append(sorted(issue.title for issue in wave))
            repo.api.close_all([issue.id for issue in wave])
        offered.append(waves)
    assert offered == [[sorted(wave.split(", ")) for wave in SAMPLES[text].split(" > ")]] * 2


def test_a_task_has_its_text_and_criteria_and_its_brief_has_the_goal(repo):
    padded = SUPERPOWERS.replace("> For agents", "Some background. " * 200 + "\n\n> For agents")
    (repo.path / "p.md").write_text(padded)
    first, second, _ = repo.api.plan(repo.path / "p.md").issues
    assert (first.spec_id, first.issue_type, second.status) == ("Task 1", "task", "closed")
    assert first.acceptance_criteria == "- [ ] It reads tenths\n- [ ] It never hangs"
    for words in ("`kettle/probe.py`", "## Task 9: only an example", "Step 2: Commit"):
        assert words in first.description
    brief = repo.beads("claim", first.id).stdout
    assert "Boil water on request" in brief
    assert "Never run dry" in brief


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# A\n## Context\nWhy.\n## One\n1. a\n## Two\n1. b\n", "under 'One'"),
        ("# A\n## Cheap\n### Step 1: a\n## Dear\n### Step 1: b\n", "under 'Cheap'"),
        ("# A\n## Work\n### Phase 1: a\n## Pace\n### Sprint 1: b\n", "under 'Work'"),
        ("# A\n## Option A\n### Step 1: a\n## Option B\n### Step 1: b\n", "under 'Option A'"),
        ("# A\n## Goal\nWhy.\n## Sites\n1. a\n2. b\n## Remove x\nSo.\n", "list on line 5"),
        ("# A\n## Part 1: Tags\nSo.\n## Part 2: Usage example\nSo.\n", "tasks or chapters"),
        ("# A\n### Task 1: a\n```py\nx\n### Task 2: b\n", "line 3 never ends"),
        ("### Task 1: a\nDepends on: Task 2\n### Task 2: b\nDepends on: Task 1\n", "each other"),
    ],
)
@pytest.mark.parametrize("command", ["plan", "import_issues"])
def test_what_cannot_be_told_is_named_and_nothing_is_made(repo, text, cause, command):
    (path := repo.path / "p.md").write_text(text)
    with pytest.raises(BeadsError, match=cause):
        getattr(repo.api, command)(path)
    assert repo.api.issues() == []


def test_an_order_that_costs_the_square_of_the_plan_is_refused():
    ranges = "".join(f"### Task {n + 1}: A\nDepends on: Tasks 1-{n}\n" for n in range(200))
    runs = "".join(f"## S{n // 150}\n" * (n % 150 == 0) + f"- [ ] T{n} [P] A\n" for n in range(300))
    for text in (ranges, runs):
        with pytest.raises(BeadsError, match="too many edges"):
            read(text)


def test_what_looks_like_work_and_is_taken_as_text_is_named():
    text = "# A\n### Task 1: a\nDepends on: Task 7\n### Tidy up\n## Later\n- [ ] b\n"
    said = " ".join(problem.message for problem in read(text)[1].problems)
    for words in ("'Task 7'", "'Tidy up'", "1 box"):
        assert words in said


def test_two_plans_of_one_tool_stay_apart_and_each_can_be_read_again(repo):
    for name in ("shed", "barn"):
        (repo.path / name).mkdir()
        (repo.path / name / "tasks.md").write_text(OPENSPEC)
        assert repo.api.import_issues(repo.path / name / "tasks.md").created == 6
    edited = OPENSPEC.replace("[ ] 1.1", "[ ] 1.1 Think\n- [x] 1.2").replace("1.2 Mig", "1.3 Mig")
    (repo.path / "barn/tasks.md").write_text(edited)
    assert repo.api.import_issues(repo.path / "barn/tasks.md").created == 1
    assert [issue.title for issue in repo.api.issues(status="closed")] == ["Add the field"]


def test_a_keyed_plan_whose_order_changed_makes_its_new_steps(repo):
    for text in ("1. A\n2. B\n", "1. B\n2. A\n3. C\n"):
        (repo.path / "p.md").write_text(text)
        done = repo.beads("plan", "p.md", "--key", "k")
    assert "made 1 more step" in done.stdout
    assert "order has changed" in done.stderr


PRD = {
    "name": "Kettle",
    "userStories": [
        {"id": "US-3", "title": "Ring", "priority": 30, "passes": False},
        {"id": "US-1", "title": "Probe", "priority": 1, "acceptanceCriteria": ["a, b", "c"]},
        {"id": "US-2", "title": "Heat", "priority": 2, "passes": True},
        {"id": "US-4", "title": "Label", "priority": 40, "dependsOn": []},
    ],
}


def test_ralphs_stories_come_in_the_order_of_their_priority(repo):
    report = repo.api.import_issues(json.dumps(PRD).encode())
    assert (report.created, report.problems, report.unknown) == (5, [], [])
    assert sorted(issue.title for issue in repo.api.next()) == ["Label", "Probe"]
    assert repo.api.get("kettle-us-1").acceptance_criteria == "- [ ] a, b\n- [ ] c"
    assert repo.api.get("kettle-us-2").status == "closed"
    assert repo.api.get("kettle-us-3").priority == 2
    assert repo.api.import_issues(json.dumps(PRD | {"name": "Toaster"}).encode()).created == 5
