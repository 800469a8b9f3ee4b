"""The fuzz targets' seeds, and what fuzzing found."""

import importlib
import sys

import pytest
from support import ROOT, edge, record

from gitbeads.engine.branching import trailers
from gitbeads.errors import DamagedData, InvalidInput
from gitbeads.git import formats
from gitbeads.model import times
from gitbeads.model.view import entry_id

sys.path.append(str(ROOT))
TARGETS = {
    name: importlib.import_module(f"fuzz.{name}")
    for name in importlib.import_module("fuzz").TARGETS
}
PATH = f"issues/aa/{'a' * 32}.bead"


def send(repo, **values):
    """Put a record in the store as a remote would, unchecked."""
    values = {"id": "x-1", "title": "T"} | values
    repo.write_blobs({PATH: {key: [1, "a", value] for key, value in values.items()}})


@pytest.mark.parametrize("name", TARGETS)
@pytest.mark.slow
def test_the_seeds_hold_whole_and_cut_short(name):
    target = TARGETS[name]
    for seed in target.SEEDS:
        for end in range(len(seed), -1, -3):
            target.check(seed[:end])


def test_an_instant_outside_the_calendar_is_spelled_but_not_made():
    assert times.format_utc(times.instant("0001-01-01T00:00:00+00:30")) == "0001-01-01T00:00:00Z"
    with pytest.raises(InvalidInput, match="1 to 9999"):
        times.parse("9999-12-31 23:59-00:30")


@pytest.mark.parametrize("value", ['"\\ude00"', "1e999", "[" * 900 + "]" * 900])
def test_metadata_in_text_that_no_record_could_hold_reads_as_absent(repo, value):
    send(repo, **{"metadata": f'{{"a": {value}}}', "metadata/b": 1})
    assert repo.show("x-1")["metadata"] == {"b": 1}


def test_a_phrase_with_a_nul_is_found(repo):
    repo.api.create("日本\0語 and\0more", id="x-1")
    for words in ('"日本\0語"', "and\0more"):
        assert [issue.id for issue in repo.api.search(words)] == ["x-1"]


def test_rare_letters_are_found_inside_a_run_of_text(repo):
    letters = "\U00020bb7\uff76\uf9dc\u19b0\u1cf2"
    repo.api.create("".join(f"野{letter}家" for letter in letters), id="x-1")
    for letter in letters:
        assert [issue.id for issue in repo.api.search(letter)] == ["x-1"]


def test_the_writer_of_nested_objects_exports_the_bytes_that_a_receiver_does(pair):
    a, b = pair
    odd = {"long": 1, "é": 2, "b": [{"z": 1, "y": 2}], "a": 3}
    comments = [{"text": "t", "author": odd, "more": odd}]
    edges = [edge("x-1", more=odd)]
    a.load(
        record("x-2", more=odd, metadata={"k": odd}, comments=comments, dependencies=edges),
        record("x-3", metadata=[odd]),
    )
    a.api.sync()
    b.api.sync()
    assert a.beads("export").stdout == b.beads("export").stdout
    assert b.show("x-2")["more"] == odd


def test_an_export_with_a_field_called_number_is_not_taken_for_githubs(repo):
    repo.load(record("7", number=3), record("x-1", number=4, ID=[]))
    assert repo.api.import_issues(repo.beads("export").stdout.encode()).unchanged == 2
    assert sorted(repo.ids("list")) == ["7", "x-1"]


def test_a_comment_from_github_does_not_replace_its_twin(repo):
    twins = [{"text": "Same"}, {"text": "Same", "github_id": 1, "id": entry_id({"text": "Same"})}]
    repo.load(record("x-1", comments=twins), record("x-2", comments=twins[::-1]))
    first, second = ({c["id"] for c in repo.api.get(id).comments} for id in ("x-1", "x-2"))
    assert first == second and len(first) == 2


def test_an_issue_that_comes_closed_or_deleted_without_dates_gets_them_once(repo):
    dateless = ({"id": "x-1", "title": "T", "status": "closed"}, {"id": "x-2", "status": "deleted"})
    repo.load(*dateless)
    assert repo.show("x-1")["closed_at"] == repo.show("x-1")["updated_at"]
    export = repo.beads("export").stdout.encode()
    for report in (repo.load(*dateless), repo.api.import_issues(export)):
        assert (report.unchanged, report.problems) == (2, [])


# The inputs below took quadratic time or worse, which at these sizes is many minutes.


def test_a_long_run_of_backticks():
    data = b"- [ ] One\n" + b"`" * 2_000_000 + b" `\n- [ ] Two\n"
    assert len(TARGETS["checklists"].read(data, format="markdown")) == 2


def test_a_long_malformed_tree_or_author():
    with pytest.raises(DamagedData):
        formats.parse_tree(b"100644 " * 8_000_000, 20)
    commit = formats.parse_commit(b"tree %s\nauthor %s\n\nText" % (b"a" * 40, b"<> " * 500_000))
    assert (commit.author, commit.message) == ("", "Text")


def test_a_long_word_in_a_commit_message():
    payloads = TARGETS["payloads"]
    with payloads.indexed((payloads.UID, {"id": (0, "", "x-1")})) as db:
        commit = payloads.commit("a" * 1_000_000 + " (x-1).")
        assert trailers.mentioned(db, [commit]) == [[payloads.UID]]


def test_like_items_under_headings_that_differ_only_in_spacing_are_both_kept(repo):
    text = b"## Next up\n- [ ] Login\n## Next  up\n- [ ] Login\n"
    assert repo.api.import_issues(text, format="markdown").created == 2
