"""`compact`: summaries save tokens, and can lose nothing."""

import json

import pytest
from support import DATA, edge, needs_data, record, script, sync

FILLER = "The rest of the log was of no interest. " * 40
DESCRIPTION = f"""## Problem
Logins loop for ever behind a proxy. {FILLER}

```
The fix inside a code block is not a decision.
```
It mentions a zeppelin."""


def old(id, **fields):
    story = {
        "status": "closed",
        "description": DESCRIPTION,
        "close_reason": "Shipped in 1.2",
        "notes": "We decided to trust X-Forwarded-Proto.",
        "comments": [{"author": "a", "text": "Tried a longer cookie, which did not help."}],
        "attempts": [{"author": "a", "text": "Disabled the cache", "failed": True}],
    }
    return record(id, **story | fields)


def compact(repo, *ids, **options):
    return repo.api.compact(ids or None, **options)


def without_summaries(repo):
    return [{k: line[k] for k in line if k != "compaction"} for line in repo.api.export_records()]


def is_compacted(repo, id):
    return "compaction" in repo.api.get(id).data


@pytest.mark.slow
def test_reads_give_the_summary_and_everything_else_the_whole_text(repo):
    repo.load(old("x-1"))
    export, whole, tip = without_summaries(repo), repo.show("x-1"), repo.tip
    rehearsal = repo.beads("compact", "--dry-run").stdout
    assert "Would compact 1 issue" in rehearsal and repo.tip == tip

    report = repo.json("compact")
    brief = repo.show("x-1")
    assert brief["description"].splitlines() == [
        "About: Problem: Logins loop for ever behind a proxy.",
        "Outcome: Shipped in 1.2.",
        "Decided: We decided to trust X-Forwarded-Proto.",
        "Failed: Disabled the cache. Tried a longer cookie, which did not help.",
    ]
    assert not {"notes", "comments", "attempts"} & set(brief)
    sizes = [len(json.dumps(issue, separators=(",", ":"))) for issue in (whole, brief)]
    assert [report["size_before"], report["size_after"]] == sizes
    assert repo.json("search", "zeppelin") == [brief]
    text = repo.beads("show", "x-1").stdout
    assert "Summary" in text and "zeppelin" not in text
    assert "zeppelin" in repo.beads("show", "x-1", "--full").stdout
    assert whole.items() < repo.show("x-1", "--full").items()
    assert without_summaries(repo) == export

    tip = repo.tip
    assert compact(repo).skipped == {"compacted": 1} and repo.tip == tip
    repo.drop_index()
    assert is_compacted(repo, "x-1")
    repo.beads("compact", "--restore", "x-1")
    assert repo.show("x-1") == whole
    assert compact(repo).skipped == {"restored": 1}
    assert compact(repo, "x-1").compacted == 1
    assert repo.ids("compact", "--restore", "--all") == ["x-1"]


def test_what_is_left_whole(repo):
    repo.load(
        *(old(name) for name in ("x-plain", "x-linked", "x-named", "x-recent")),
        old("x-pinned", pinned=True),
        record("x-short", status="closed", description="Tiny."),
        old(
            "x-open", status="open", dependencies=[edge("x-linked", "related")], notes="As x-named."
        ),
    )
    repo.api.comment("x-recent", "One more thing")
    report = compact(repo)
    assert [issue["id"] for issue in report.issues] == ["x-plain"]
    assert report.skipped == {"pinned": 1, "referenced": 2, "short": 1}
    assert "--force" in repo.error("compact", "x-linked", code=2)["hint"]
    assert "is open" in repo.error("compact", "x-recent", "x-open", "--force", code=2)["message"]
    assert not is_compacted(repo, "x-recent")
    assert compact(repo, "x-linked", force=True).compacted == compact(repo, days=0).compacted == 1


@pytest.mark.parametrize("compact_first", [True, False])
@pytest.mark.slow
def test_an_edit_on_another_clone_is_never_lost(pair, compact_first):
    a, b = pair
    edits = {
        "x-text": lambda id: b.api.update(id, description="Rewritten"),
        "x-comment": lambda id: b.api.comment(id, "It came back"),
        "x-notes": lambda id: b.api.update(id, append_notes="And this"),
        "x-reopened": b.api.reopen,
        "x-label": lambda id: b.api.update(id, add_labels="kept"),
    }
    a.load(*map(old, edits))
    sync(a, b)
    steps = [lambda: compact(a), lambda: [edit(id) for id, edit in edits.items()]]
    for step in steps if compact_first else reversed(steps):
        step()
    edited = without_summaries(b)
    sync(a, b)
    for clone in (a, b):
        assert without_summaries(clone) == edited
        assert [id for id in edits if is_compacted(clone, id)] == ["x-label"]


def test_an_edit_that_comes_by_file_afterwards_is_not_lost(repo):
    repo.load(old("x-1"))
    compact(repo)
    assert repo.load(old("x-1", day=2, description="Edited long ago")).updated == 1
    assert repo.api.get("x-1").brief["description"] == "Edited long ago"


def test_an_agent_writes_the_summaries(repo):
    repo.load(old("x-1"), old("x-2"), old("x-3"))
    found = repo.json("compact", "--candidates", "--limit", "2")
    assert [issue["description"] for issue in found] == [DESCRIPTION] * 2
    better = [issue | {"summary": f"Better {issue['id']}"} for issue in found]
    repo.api.comment("x-2", "Meanwhile")
    assert (
        "x-2 has changed"
        in repo.error("compact", "--apply", stdin=json.dumps(better), code=4)["message"]
    )
    assert not is_compacted(repo, "x-1")

    lines = f'```json\r\n{json.dumps(better[0])}\r\n{{"id": "x-2", "summary": "Short"}}\r\n```'
    assert repo.json("compact", "--apply", stdin=lines.encode("utf-16"))["compacted"] == 2
    repo.beads("compact", "--apply", "--id", "x-3", "--summary", "-", stdin="Plain\n")
    briefs = [issue.brief for issue in repo.api.issues(all=True, sort="id")]
    assert [issue["description"] for issue in briefs] == ["Better x-1", "Short", "Plain"]
    assert compact(repo, days=0).skipped == {"compacted": 3}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("", "no summaries"),
        ('{"id": "x-1"', "not JSON"),
        ("[1]", "item 1 has no id"),
        ('{"id": "x-1", "summary": " "}', "missing or empty"),
        (json.dumps({"id": "x-1", "summary": "x" * 4001}), "4,001 characters"),
    ],
    ids=range(5),
)
def test_bad_summaries_are_refused(repo, given, cause):
    repo.load(old("x-1"))
    assert cause in repo.error("compact", "--apply", stdin=given, code=2)["message"]


def test_a_command_writes_the_summaries(repo, tmp_path):
    repo.load(old("x-1", title="$(touch oops)"), old("x-2"), old("x-3"))
    body = (
        """tee -a asked | grep -q '"id":"x-2"' && { echo out of credit >&2; exit 9; }; echo Wise"""
    )
    repo.git("config", "beads.compactcommand", script(tmp_path / "summarise", body))
    assert compact(repo, dry_run=True).compacted == 3 and not (repo.path / "asked").exists()
    assert "x-2 (exit code 9: out of credit)" in repo.error("compact")["message"]
    assert repo.api.get("x-1").brief["description"] == "Wise"
    assert not is_compacted(repo, "x-2") and not (repo.path / "oops").exists()
    assert (
        json.loads((repo.path / "asked").read_text().splitlines()[0])["description"] == DESCRIPTION
    )


def test_a_malformed_summary_from_a_remote_is_ignored(repo):
    repo.load(old("x-1"))
    compact(repo)
    path = repo.path_of("x-1").replace("issues", "summaries")
    time, actor, good = repo.read_blob(path)["summary"]
    for value in ("text", good | {"text": 7}):
        repo.write_blobs({path: {"summary": [time, actor, value]}})
        assert repo.api.get("x-1").brief["description"] == DESCRIPTION


@needs_data
def test_a_real_export_shrinks(repo):
    repo.api.import_issues(DATA / "beads-824.jsonl")
    report = compact(repo)
    assert report.compacted > 300 and report.size_after < report.size_before / 2
    assert (
        sum("compaction" in issue.data for issue in repo.api.issues(all=True)) == report.compacted
    )
