"""Stored data opens whole. The fixtures of a released format version are never regenerated."""

import json

import pytest
from agent_support import Host
from support import ROOT

import gitbeads
from gitbeads.model import times
from gitbeads.sessions import checkpoints, folded

FIXTURES = ROOT / "tests/fixtures"


def test_a_store_of_format_version_1_opens_whole(world, monkeypatch):
    expected = json.loads((FIXTURES / "store-v1.json").read_text())
    monkeypatch.setattr(times, "now", lambda: times.instant(expected["written_at"]))
    repo = world.repo()
    repo.git("fetch", FIXTURES / "store-v1.bundle", "refs/beads/*:refs/beads/*")
    api = gitbeads.Tracker(repo.path, session="first")

    def covers(now, then):
        """Later releases may say more, but not less."""
        return len(now) == len(then) and all(n | t == n for n, t in zip(now, then, strict=True))

    assert covers([one for one in api.export_records() if "journal" not in one], expected["export"])
    assert covers(api.notes(), expected["notes"])
    assert [issue.id for issue in api.ready()] == expected["ready"]
    assert [entry.summary for entry in api.log()] == expected["log"]
    assert [conflict.displaced for conflict in api.conflicts()] == expected["displaced"]
    assert api.get("v1-claimed").claim == expected["claim"]
    assert api.get("v1-closed").brief["description"] == expected["summary"]
    assert api.checkpoint()["next"] == "Carry on"
    assert api.get_setting("status.custom") == "review"
    assert gitbeads.Tracker(repo.path, branch="side/one").get("v1-branch").title == "On a branch"
    api.close("v1-claimed")
    repo.git("fsck", "--strict")


@pytest.fixture
def recorded(repo):
    """A clone with a recording and a snapshot that the release 3bd75e4 made, as of just now."""
    stored = json.loads((FIXTURES / "recording-v1.json").read_text())
    stored |= {"git_dir": str(repo.path / ".git"), "seen_at": times.now(), "ended": True}
    (folder := repo.path / ".git/beads/recordings").mkdir()
    (folder / "6e99d1912563.json").write_text(json.dumps(stored))
    repo.git("clone", "-q", "--mirror", FIXTURES / "snapshot-v1.bundle", ".git/beads-wip.git")
    return repo


def assert_whole(recap):
    for part in (
        "User: Round cart totals to whole cents, and keep the old API working",
        "You asked: Round half up?\n> User: No, half to even",
        "Plan: Round in total() Then test refunds",
        "You: One test still fails.\n> User: The staging word is",
        "Pending: Test refunds\n> Pending: #1 Update the manual",
        "> cart.py",
        "(failed) pytest test_cart.py  gave: AssertionError: 0.31 != 0.3",
        "(passed) ruff check .",
    ):
        assert part in recap


def test_a_recording_of_the_first_format_opens_whole_and_goes_on(recorded):
    assert_whole(Host(recorded, session="new").start())
    recorded.api.purge("blue-giraffe")
    assert [one["text"] for one in recorded.api.recall("staging")] == [
        "The staging word is [purged]"
    ]
    host = Host(recorded, session="old-1")
    host.prompt("And the tax")
    assert_whole(recap := host.compacted())
    assert "User: And the tax" in recap


def test_a_shared_recording_of_the_first_format_opens_whole(repo):
    stored = json.loads((FIXTURES / "recording-v1.json").read_text())
    checkpoints.mark(repo.api._space, {"recording": stored})
    assert_whole(repo.api.prime().text.replace("> Prompt, from a sync: ", "> User: "))


def test_the_wrappers_that_the_first_format_kept_are_not_the_user():
    prompts = ["<task-notification>Done</task-notification>", "<hook_context>Ours</hook_context>Go"]
    log = folded.as_log({"prompts": [*prompts, "<ide_selection>Its end […] is lost"]})
    assert [event.text for event in log if event.kind == "prompt"] == ["Go"]


def test_a_snapshot_of_the_first_format_is_restored(recorded):
    [snapshot] = recorded.api.snapshots()
    assert (snapshot["id"], snapshot["files"]) == ("841159fae6", ["cart.py"])
    recorded.api.restore_snapshot(snapshot["id"])
    assert "round(sum(prices), 2)" in (recorded.path / "cart.py").read_text()
