"""Stored data opens whole. The fixtures of a released format version are never regenerated."""

import json

from support import ROOT

import gitbeads
from gitbeads.model import times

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

    assert covers(api.export_records(), expected["export"])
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
