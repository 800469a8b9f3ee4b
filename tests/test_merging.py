"""Texts that merge, values that lose, purges that hold, and records that are wrong."""

import json
import subprocess

import pytest
from support import MAIN, record, script, sync

from gitbeads.errors import LostRace
from gitbeads.model import times

TEXT = "One.\n\nTwo.\n\nThree."
SECRET, OTHER = "made-up-password-one", "made-up-password-two"


def holds(clone, secret):
    clone.git("gc", "--quiet", "--prune=now")
    objects = clone.git("cat-file", "--batch-all-objects", "--batch")
    files = (path for path in clone.path.rglob("*") if path.is_file())
    return secret in objects or any(secret.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize("field", ["description", "design", "acceptance_criteria", "notes"])
def test_changes_to_different_paragraphs_both_survive(pair, field):
    a, b = pair
    a.api.update("x-1", **{field: TEXT})
    a.api.remember(TEXT, "k")
    sync(a, b)
    for clone, word in ((a, "One"), (b, "Three")):
        clone.api.update("x-1", **{field: TEXT.replace(word, clone.actor)})
        clone.api.remember(TEXT.replace(word, clone.actor), "k")
    sync(a, b)
    merged = f"{a.actor}.\n\nTwo.\n\n{b.actor}."
    assert (a.api.get("x-1").fields[field], a.api.memories()[0]["value"]) == (merged, merged)
    assert a.api.conflicts() == []


def test_the_loser_is_told_until_it_is_settled(pair):
    a, b = pair
    a.api.update("x-1", description="Ours")
    b.api.update("x-1", description="Theirs")
    a.api.sync()
    b.git("fetch", "-q")  # the merge is done by whatever reads next
    b.api.update("x-1", description="Theirs, and more")
    sync(b, a)
    for _ in range(2):
        assert "Your description of x-1 was displaced" in a.api.prime().text
    assert "Displaced:" in a.beads("show", "x-1").stdout
    assert [item["kind"] for item in a.api.inbox()] == ["displaced"]
    assert "displaced" not in b.api.prime().text + a.api.export_text()
    a.beads("conflicts", "restore", "x-1")
    sync(a, b)
    assert (b.api.get("x-1").description, b.api.conflicts(), a.api.inbox()) == ("Ours", [], [])


def test_text_that_arrives_while_the_editor_is_open(repo, world):
    repo.add("x-1", description=TEXT)

    def edit(theirs, ours, code):
        body = f"git beads update x-1 -d '{theirs}'; sed -i.old {ours} \"$1\""
        env = {"GIT_EDITOR": str(script(world.path / "editor", body)), "TMPDIR": str(world.path)}
        return repo.beads("edit", "x-1", env=env, code=code).stderr

    edit(TEXT.replace("One", "1"), "s/Three/3/", 0)
    assert repo.api.get("x-1").description == "1.\n\nTwo.\n\n3."
    assert "Your text is in" in edit("Other", "s/Two/2/", 4)
    assert repo.api.get("x-1").description == "Other"


def test_undo_leaves_what_others_built_on(pair):
    a, b = pair
    a.api.create("Mine", id="x-2")
    sync(a, b)
    b.api.add_dependency("x-1", "x-2")
    sync(b, a)
    with pytest.raises(LostRace, match=f"{b.actor} built on x-2"):
        a.api.undo()
    assert a.api.get("x-2").status == "open"


@pytest.mark.slow
@pytest.mark.parametrize("first", [0, 1])
def test_two_purges_and_a_stale_clone(pair, world, remote, first):
    a, b = pair
    a.api.update("x-1", description=f"{SECRET}\n\nTwo.\n\n{OTHER}", add_labels=SECRET)
    a.api.remember(f"{SECRET} opens it")
    sync(a, b)
    stale = world.clone(remote, "stale")
    stale.api.update("x-1", description=f"{SECRET}\n\nRewritten.\n\n{OTHER}")
    stale.api.comment("x-1", f"Quoting {OTHER} here")
    stale.api.checkpoint(next=f"Rotate {SECRET}")
    stale.git("checkout", "-qb", "topic")
    stale.api.isolate()
    stale.api.create(f"Branch work with {SECRET}", id="x-2")
    a.api.purge(SECRET)
    b.api.purge(OTHER)
    sync(pair[first], pair[1 - first], stale)
    assert a.api.get("x-1").description == "[purged]\n\nRewritten.\n\n[purged]"
    assert a.api.get("x-1").comments[0]["text"] == "Quoting [purged] here"
    assert [memory["value"] for memory in a.api.memories()] == ["[purged] opens it"]
    assert stale.api.get("x-2").title == "Branch work with [purged]"
    assert a.api.conflicts() == []
    assert not [
        (c.path.name, s) for c in (a, b, stale, remote) for s in (SECRET, OTHER) if holds(c, s)
    ]


def test_doctor_names_and_repairs_wrong_records(repo):
    ahead = times.format_utc(times.now() + 365 * times.DAY)
    repo.load(record("x-1", updated_at=ahead), record("x-2", priority=0), record("x-3"))
    repo.api.claim("x-3", lease="400d")
    path = repo.path_of("x-2")
    wrong = {"id": [2**63 - 1, "tool", 7], "priority": [times.now(), "tool", "high"]}
    repo.write_blobs({path: repo.read_blob(path) | wrong})
    found = json.loads(repo.beads("doctor", "--json", code=None).stdout)
    said = json.dumps(found)
    assert all(
        words in said for words in ("x-1 is dated in", "wrong type for id", "x-3 has a lease")
    )
    repo.beads("doctor", "--fix")
    assert '"record"' not in repo.beads("doctor", "--json").stdout
    assert repo.ids("ready", "--sort", "id") == ["x-1", "x-2", "x-3"]
    assert repo.api.get("x-2").priority == 0
    assert repo.api.comment("x-1", "Today")["created_at"] < times.format_utc(
        times.now() + times.HOUR
    )


def test_what_only_the_index_holds_is_saved(pair):
    a, _ = pair
    a.api.create("Unpushed", id="x-2", blocked_by="x-1")
    a.api.remember("A fact", "k")
    for ref in a.git("for-each-ref", "--format=%(refname)", "refs/beads*/**").split():
        a.git("update-ref", "-d", ref)
    a.git("gc", "--quiet", "--prune=now")
    assert subprocess.run(["git", "rev-parse", MAIN], cwd=a.path, capture_output=True).returncode
    assert "2 records that only the index still held" in a.beads("up").stderr
    a.beads("import", *a.path.glob(".git/beads-saved-*.jsonl"))
    assert (a.ids("blocked"), a.api.memories()[0]["value"]) == (["x-2"], "A fact")


@pytest.mark.parametrize("ahead", [10, 60, 60 * 24 * 365])
@pytest.mark.parametrize("field", ["title", "description"])
def test_a_clock_that_is_ahead_does_not_reorder_later_edits(pair, travel, ahead, field):
    a, b = pair
    travel(ahead)
    a.api.update("x-1", title="From the future", append_notes="First")
    travel(0)
    sync(a, b)
    for text in ("one", "two", "three"):
        a.api.update("x-1", **{field: text})
    a.api.update("x-1", append_notes="Second")
    travel(1)
    b.api.update("x-1", **{field: "later"}, append_notes="Third")
    sync(a, b)
    issue = a.api.get("x-1")
    assert (issue.fields[field], issue.notes) == ("later", "First\nSecond\nThird")


def test_nor_does_it_beat_a_clone_that_never_saw_it(pair, travel):
    a, b = pair
    travel(60 * 24)
    a.api.comment("x-1", "From the future")
    travel(0)
    a.api.update("x-1", title="Earlier")
    b.api.update("x-1", title="Later")
    sync(a, b)
    assert a.api.get("x-1").title == "Later"


@pytest.mark.parametrize("purged", [False, True])
def test_a_later_edit_on_main_does_not_erase_an_isolated_branchs(pair, purged):
    a, _ = pair
    a.api.update("x-1", description=TEXT)
    a.api.create(SECRET)
    a.git("checkout", "-qb", "topic")
    a.api.isolate()
    a.api.update("x-1", description=TEXT.replace("Three", "Branch"))
    a.commit(work="text")
    a.git("checkout", "-q", "main")
    if purged:
        a.api.purge(SECRET)
    a.api.update("x-1", description=TEXT.replace("One", "Main"))
    a.git("merge", "-q", "topic")
    assert a.api.get("x-1").description == "Main.\n\nTwo.\n\nBranch."
    assert a.api.conflicts() == []
    assert [branch.changes for branch in a.api.branches()] == [0]


def test_two_merges_of_one_text_are_both_kept_when_they_lose(world, pair, remote):
    a, b = pair
    a.api.update("x-1", description=TEXT)
    sync(a, b)
    c = world.clone(remote, "c")
    for clone, word in ((b, "One"), (c, "Two"), (a, "Three")):
        clone.api.update("x-1", description=TEXT.replace(word, f"By {clone.actor}"))
    a.api.sync()
    for clone in (b, c):
        clone.api.sync(push=False)
    a.api.update("x-1", description="All anew")
    sync(a, b, c, a)
    lost = " ".join(one["displaced"] for one in a.api.get("x-1").data["displaced"])
    assert ("By b" in lost, "By c" in lost) == (True, True)


@pytest.mark.parametrize("merged_before", [False, True])
def test_a_purge_hides_no_branch_edit_that_main_had_beaten(pair, merged_before):
    a, _ = pair
    a.api.update("x-1", description=TEXT)
    a.api.create(SECRET)
    a.git("checkout", "-qb", "topic")
    a.api.isolate()
    a.api.update("x-1", description=(edited := TEXT.replace("Three", "Branch")))
    a.commit(work="text")
    a.git("checkout", "-q", "main")
    if merged_before:
        a.git("merge", "-q", "topic")
    a.api.update("x-1", description=TEXT.replace("One", "Main"))
    a.api.purge(SECRET)
    a.git("merge", "-q", "topic")
    lost = [one["displaced"] for one in a.api.get("x-1").data.get("displaced", ())]
    assert lost == ([] if merged_before else [edited])
    assert [branch.changes for branch in a.api.branches()] == [0]
