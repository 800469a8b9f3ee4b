"""Ephemeral issues stay in their clone, and are ordinary issues there."""

import pytest
from agent_support import all_bytes
from bd_support import Bd
from support import record, sync

WORD = "only-for-here"
FORMULA = f"""formula = "patrol"
[[steps]]
id = "look"
title = "Look {WORD}"
[[steps]]
id = "tell"
title = "Tell {WORD}"
needs = ["look"]
[steps.gate]
type = "human"
id = "Go {WORD}"
"""


@pytest.mark.slow
def test_nothing_of_one_reaches_the_remote(pair, remote, tmp_path):
    a, b = pair
    bd = Bd(a, tmp_path / "bin")
    (formula := tmp_path / "patrol.formula.toml").write_text(FORMULA)
    bd("mol", "wisp", formula)
    a.api.set_setting("export.path", "issues.jsonl")
    a.api.create(f"Made {WORD}", id="x-2", ephemeral=True)
    a.load(record("x-3", title=f"Imported {WORD}", ephemeral=True), record("x-4"))
    a.beads("batch", stdin=f"comment x-2 'Said {WORD}'\ncomment x-1 'For all'")
    assert a.api.claim("x-2").claim["confirmed"]
    a.api.ask("x-2", f"Asked {WORD}")
    a.api.release("x-2")
    a.api.request_review("x-3")
    a.api.add_dependency("x-4", "x-2")
    a.api.close("x-2", f"Closed {WORD}")
    sync(a, b)
    assert WORD.encode() not in all_bytes(remote)
    assert WORD not in (a.path / "issues.jsonl").read_text()
    assert sorted(b.ids("list", "--all")) == ["x-1", "x-4"]
    a.drop_index()
    assert a.api.get("x-2").comments[0]["text"] == f"Said {WORD}"
    assert bd.json("mol", "wisp", "list")["count"] == 4


def test_one_that_is_made_permanent_goes_whole(pair):
    a, b = pair
    a.api.create("Scratch", id="x-2", ephemeral=True, labels="kept")
    a.api.comment("x-2", "Early")
    assert "only in this clone" in a.beads("ask", "x-2", "Which?", "--to", "bob").stderr
    a.api.update("x-2", ephemeral=None)
    a.api.comment("x-2", "Late")
    sync(a, b)
    assert a.show("x-2") == b.show("x-2")
    assert len(b.api.get("x-2").comments) == 2
    assert "Which?" in b.beads("show", "x-2").stdout


def test_undo_takes_back_both_halves_of_a_change(pair, remote):
    a, _ = pair
    a.api.create(WORD, id="x-2", ephemeral=True)
    a.api.update("x-1", priority=0)
    a.beads("batch", stdin=f"close x-2 --reason {WORD}\nclose x-1")
    a.api.undo()
    assert (a.api.get("x-1").status, a.api.get("x-2").status) == ("open", "open")
    a.api.undo()
    assert (a.api.get("x-1").priority, a.api.get("x-2").status) == (2, "open")
    a.api.sync()
    assert WORD.encode() not in all_bytes(remote)


def test_undoing_that_deletes_nothing_and_uninstall_asks_first(pair):
    a, _ = pair
    a.api.create("Scratch", id="x-2", ephemeral=True)
    a.api.sync()
    assert "ephemeral" in a.error("uninstall", "--data")["message"]
    a.api.update("x-2", ephemeral=None)
    assert "still syncs" in a.beads("undo").stderr
    assert (a.show("x-2")["status"], a.show("x-2")["ephemeral"]) == ("open", True)


def test_one_that_others_have_goes_on_syncing_and_says_so(pair):
    a, b = pair
    api = a.api
    api.update("x-1", ephemeral=True)
    assert "still syncs" in api.notices[0]
    sync(a, b)
    assert b.show("x-1")["ephemeral"]


def test_it_has_a_history_on_every_branch_and_in_stealth(repo):
    repo.commit()
    repo.add("x-1")
    repo.api.create("First", id="x-2", ephemeral=True)
    repo.api.update("x-2", title="Second")
    assert [entry.summary[:6] for entry in repo.api.log("x-2")] == ["Update", "Create"]
    assert repo.show("x-2", "--at", "refs/beads-local/ephemeral~1")["title"] == "First"
    repo.api.undo()
    repo.git("checkout", "-qb", "side")
    repo.api.isolate()
    for stealth in (True, False):
        repo.api.init(stealth=stealth)
        assert repo.api.get("x-2").title == "First"
    repo.api.purge("First")
    assert repo.api.get("x-2").title == "[purged]"


def test_a_batch_that_fails_leaves_none(repo):
    repo.beads("batch", stdin="create One --id x-1\nclose x-404", code=3)
    api = repo.api
    with pytest.raises(ZeroDivisionError):
        api.atomically(lambda: (api.create("Gone", id="x-2", ephemeral=True), 1 / 0))
    repo.add("x-3")
    assert repo.ids("list") == ["x-3"]
