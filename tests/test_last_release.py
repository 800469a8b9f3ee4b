"""A team can upgrade one clone at a time: each release and this code share a remote."""

import json
import subprocess
import sys

import pytest
from agent_support import Host, all_bytes
from support import ROOT, Clone, run

RELEASES = ("e1d7271", "3bd75e4")

pytestmark = pytest.mark.slow


class OldClone(Clone):
    """A clone whose command line is the last release's."""

    def __init__(self, clone, source):
        super().__init__(clone.path, clone.actor)
        self.source = source

    def beads(self, *words, **options):
        options["env"] = {"PYTHONPATH": str(self.source)} | options.get("env", {})
        return run(self.path, sys.executable, "-P", "-m", "gitbeads", *words, **options)


@pytest.fixture(scope="module", params=RELEASES)
def source(tmp_path_factory, request):
    command = ["git", "-c", "safe.directory=*", "archive", request.param, "gitbeads"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout does not have the commit {request.param} in its history")
    folder = tmp_path_factory.mktemp("release")
    run(folder, "tar", "x", stdin=archive.stdout)
    where = "import gitbeads; print(gitbeads.__file__)"
    used = run(".", sys.executable, "-P", "-c", where, env={"PYTHONPATH": str(folder)})
    assert used.stdout.startswith(str(folder))
    return folder


@pytest.fixture
def mixed(world, remote, source):
    """A clone on the last release, and one on this code."""
    old = OldClone(world.clone(remote, "old", init=False), source)
    old.beads("init", "--prefix", "x")
    old.beads("sync")
    return old, world.clone(remote, "new")


def exchange(old, new):
    for clone in (old, new, old):
        clone.beads("sync")
    assert old.tree == new.tree


def work(clone, name):
    script = f"""create 'Epic of {name}' --id x-{name}0 -t epic
        create 'Task of {name}' --id x-{name}1 --parent x-{name}0 -l {name} -d Text --due 2031-01-02
        create 'Later' --id x-{name}2 --blocked-by x-{name}1 --metadata '{{"by": "{name}"}}'
        comment x-{name}1 'Said by {name}'
        attempt x-{name}1 'Tried by {name}' --failed
        remember 'Known to {name}' --key {name}"""
    clone.beads("batch", stdin=script)
    clone.beads("journal", f"Noted by {name}")
    clone.beads("claim", f"x-{name}1")
    clone.beads("checkpoint", "--next", f"Step of {name}")


def as_it_was_exported(clone):
    """Without the journal and a memory's author, which the releases left out."""
    lines = (line for line in clone.json("export") if "journal" not in line)
    return [{key: line[key] for key in line if key != "author"} for line in lines]


def test_each_keeps_the_others_data(mixed):
    old, new = mixed
    work(old, "old")
    work(new, "new")
    exchange(old, new)
    old.beads("update", "x-new1", "--append-notes", "From old", "-p", "0")
    new.beads("update", "x-new1", "--append-notes", "From new", "-l", "both")
    new.beads("close", "x-old0", "-r", "Done")
    old.beads("delete", "x-new2")
    exchange(old, new)
    assert as_it_was_exported(new) == json.loads(old.beads("export", "--json").stdout)
    for clone, other in ((old, "new"), (new, "old")):
        issue = clone.show(f"x-{other}1")
        assert issue["claim"]["actor"] == other
        assert [c["text"] for c in issue["comments"]] == [f"Said by {other}"]
        assert [a["text"] for a in issue["attempts"]] == [f"Tried by {other}"]
        assert clone.error("claim", f"x-{other}1", code=4)["code"] == "lost_race"
        assert {m["value"] for m in clone.json("memories")} == {"Known to old", "Known to new"}
        assert len(clone.json("journal")) == 2
        [session] = [s["session"] for s in clone.json("sessions") if s["actor"] == other]
        assert clone.json("checkpoint", "--session", session)["next"] == f"Step of {other}"
        both = clone.show("x-new1")
        assert (both["notes"], both["priority"]) == ("From old\nFrom new", 0)
        assert both["labels"] == ["both", "new"]
        assert clone.show("x-new2")["status"] == "tombstone"


def test_an_isolated_branch_is_seen_by_both(mixed):
    old, new = mixed
    for clone in mixed:
        clone.git("switch", "-qc", clone.actor)
        clone.beads("branch", "isolate")
        clone.beads("create", "On a branch", "--id", f"x-{clone.actor}")
    exchange(old, new)
    assert old.ids("list", "--branch", "new") == ["x-new"]
    assert new.ids("list", "--branch", "old") == ["x-old"]
    assert old.ids("list", "--branch", "main") == new.ids("list", "--branch", "main") == []


def test_one_clone_can_be_upgraded_and_go_back(mixed):
    old, _ = mixed
    work(old, "old")
    upgraded = Clone(old.path)
    before = json.loads(old.beads("export", "--json").stdout)
    assert as_it_was_exported(upgraded) == before
    assert upgraded.json("prime")["next"] == "Step of old"
    upgraded.beads("close", "x-old1")
    assert old.ids("ready", "-t", "task") == ["x-old2"]


def test_the_last_release_hands_out_no_waiting_work_and_undoes_no_purge(mixed):
    old, new = mixed
    new.add("x-1", "x-2", "x-3", "x-4", description="With made-up-password")
    new.api.ask("x-1", "Which?", blocking=True)
    new.api.request_review("x-2")
    new.api.add_gate("x-3", ci="nightly")
    exchange(old, new)
    assert old.ids("ready") == ["x-4"]
    old.beads("comment", "x-4", "Not pushed yet")
    new.api.purge("made-up-password")
    new.api.sync()
    assert "Upgrade gitbeads" in old.beads("sync", code=1).stderr
    exchange(Clone(old.path), new)
    issue = new.show("x-4")
    assert (issue["description"], issue["comments"][0]["text"]) == (
        "With [purged]",
        "Not pushed yet",
    )


@pytest.mark.parametrize("source", RELEASES[1:], indirect=True)
def test_a_purge_of_the_last_release_is_followed(mixed, world, remote):
    old, new = mixed
    secret = "made-up-word"
    new.add("x-1", description=f"With {secret}", labels=secret)
    exchange(old, new)
    new.api.comment("x-1", f"Unpushed {secret}")
    Host(new).prompt(f"Prompted {secret}")
    (new.path / "draft").write_text(f"Saved {secret}")
    new.api.save_snapshot()
    (new.path / "draft").unlink()
    old.beads("purge", "--yes", stdin=secret)
    exchange(old, new)
    assert [comment["text"] for comment in old.show("x-1")["comments"]] == ["Unpushed [purged]"]
    Host(later := world.clone(remote, "later")).prompt(f"Again {secret}")
    later.api.snapshots()
    for repo in (new, later, remote):
        repo.git("gc", "--quiet", "--prune=now")
        assert secret.encode() not in all_bytes(repo)


@pytest.mark.parametrize("source", RELEASES[1:], indirect=True)
def test_what_an_earlier_release_left_waiting_can_be_finished(mixed, world):
    old, new = mixed
    old.beads("config", "set", "close.require", "check,review")
    old.add("x-review", "x-approved", "x-gated", "x-ours")
    for id in ("x-review", "x-approved"):
        old.git("checkout", "-qb", id, "main")
        old.commit(id, **{id: "code"})
        old.git("push", "-q", "origin", id)
        old.beads("review", "request", id, "--check", "true")
    old.beads("--actor", "lead", "review", "approve", "x-approved")
    old.beads("gate", "add", "x-gated", "--merged", "x-approved")
    (plan := world.path / "plan.md").write_text("# R\n1. Build\n2. Tag\n")
    old.beads("plan", plan, "--key", "r")
    exchange(old, new)
    assert new.api.plan(plan, key="r").created == []
    new.api.approve("x-review")
    new.git("fetch", "-q")
    for id in ("x-review", "x-approved"):
        new.git("merge", "--squash", f"origin/{id}")
        new.commit("Squashed")
    new.git("push", "-q")
    new.git("checkout", "-qb", "ours")
    new.commit("Ours", ours="code")
    new.api.request_review("x-ours", check="true")
    exchange(old, new)
    old.beads("review", "approve", "x-ours")
    exchange(old, new)
    new.git("push", "-q", "origin", "ours:main")
    exchange(new, old)
    assert sorted(old.ids("list", "-s", "closed", "-t", "task")) == [
        "x-approved",
        "x-ours",
        "x-review",
    ]
    assert ("x-gated" in old.ids("ready"), new.api.inbox(), new.api.check()) == (True, [], [])


@pytest.mark.parametrize("source", RELEASES[1:], indirect=True)
def test_the_tasks_of_plans_that_an_earlier_release_imported_are_taken_up(mixed, world):
    old, new = mixed
    plans = {
        "kiro.md": "# Shed\n- [ ] 1. Base\n  - [ ] 1.1 Dig\n- [ ] 2. Walls\n",
        "004-tea/tasks.md": "# Tasks: Tea\n## Phase 1: Pot (Priority: P1) MVP\n- [ ] T001 Fill\n",
        "TODO.md": "Soon:\n\n- [ ] Sweep\n- [ ] Sweep\n",
    }
    for name, text in plans.items():
        (world.path / name).parent.mkdir(exist_ok=True)
        (world.path / name).write_text(text)
        old.beads("import", world.path / name)
    exchange(old, new)
    reports = [new.api.import_issues(world.path / name) for name in plans]
    assert [(report.created, report.problems) for report in reports] == [(1, []), (0, []), (1, [])]
