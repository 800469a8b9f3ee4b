"""What every command promises, and the editing commands."""

import json
import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BEADS, MAIN, ROOT, record, run, script

from gitbeads.cli import click_parser, parser


def on_a_terminal(repo, *words, env=None):
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    env = os.environ | {"TERM": "xterm"} | (env or {})
    output = b""
    with subprocess.Popen([BEADS, *words], cwd=repo.path, env=env, **streams):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    return output.decode()


def test_create_takes_every_field(repo):
    repo.add("x-epic", "x-first")
    issue = repo.json(
        *("create", "Title", "-d", "Why", "-p", "P1", "-t", "Bug", "-a", "ann", "-l", "b,a"),
        *("--parent", "epic", "--deps", "discovered-from:x-first", "--estimate", "1h30m"),
        *("--design", "D", "--acceptance", "A", "--notes", "N", "--metadata", '{"k": 1}'),
        env={"BEADS_ACTOR": "robot"},
    )
    assert re.fullmatch("app-[0-9a-z]{6}", issue["id"])
    expected = {"description": "Why", "priority": 1, "issue_type": "bug", "assignee": "ann"}
    expected |= {"labels": ["a", "b"], "parent": "x-epic", "estimated_minutes": 90, "design": "D"}
    expected |= {
        "acceptance_criteria": "A",
        "notes": "N",
        "metadata": {"k": 1},
        "created_by": "robot",
    }
    assert {key: issue[key] for key in expected} == expected
    [back] = repo.show("x-first")["dependents"]
    assert (back["id"], back["type"]) == (issue["id"], "discovered-from")
    assert (
        repo.beads("task", "list", "-t", "bug").stdout
        == f"{issue['id']} [P1] Title (bug, @ann, #a, #b)\n"
    )


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["create", " "], 2),
        (["create", "T", "-p", "7"], 2),
        (["create", "T", "-t", "bugg"], 2),
        (["create", "T", "--due", "1/2/27"], 2),
        (["create", "T", "--id", "a b"], 2),
        (["create", "T", "--id", "x-1"], 1),
        (["create", "T", "--parent", "nope"], 3),
        (["create", "T", "--body-file", "absent"], 1),
        (["create", "T", "--metadata", "[]"], 2),
        (["create", b"\xff"], 2),
        (["search", b"a\xff"], 2),
        (["show", ""], 2),
        (["update", "x-1"], 2),
        (["close", "x-1", "nope"], 3),
        (["update", "x-1", "-p", "0", "--if-status", "closed"], 4),
        (["redy"], 2),
        (["list", "--nope"], 2),
        (["list", "-n", "-1"], 2),
        (["show"], 2),
        (["dep"], 2),
        (["list", "--sort", "size"], 2),
        (["close", "x-1", "--at", "now"], 1),
        (["-C", "absent", "list"], 2),
        (["config", "set", "prefx", "a"], 2),
        (["sync"], 1),
        (["export", "--format", "pdf"], 2),
    ],
)
@pytest.mark.slow
def test_an_error_is_one_json_document_with_a_hint_and_changes_nothing(repo, words, code):
    repo.add("x-1")
    tip = repo.tip
    error = repo.error(*words, code=code)
    assert list(error) == ["code", "message", "hint"]
    assert all(error.values())
    assert repo.tip == tip


def test_json_stays_clean_with_warnings_or_no_results(repo):
    for words in (["list"], ["ready"], ["blocked"], ["search", "x"], ["dep", "cycles"], ["export"]):
        assert repo.beads(*words, "--json").stdout == "[]\n"
    done = repo.beads(
        "create", "T", "--blocked-by", "x-absent", "--json", "--fields", "title,priority"
    )
    assert json.loads(done.stdout) == {"title": "T", "priority": 2}
    assert done.stderr.startswith("warning: ")


def test_json_has_no_hidden_limit_and_text_says_what_it_left_out(repo):
    repo.load(*(record(f"x-{n}") for n in range(130)))
    for words in (["list"], ["ready"], ["search", "title"]):
        assert len(repo.json(*words)) == 130
        assert repo.beads(*words).stdout.splitlines()[50].startswith("... and 80 more")
    assert len(repo.beads("list", "--limit", "0").stdout.splitlines()) == 130


def test_a_megabyte_goes_in_and_comes_out_whole(repo):
    text = "é line\r\n\0" * 120_000
    (repo.path / "body").write_bytes(text.encode())
    for words, stdin in ((["--body-file", "body"], ""), (["--body-file", "-"], text)):
        assert (
            repo.show(repo.json("create", "Big", *words, stdin=stdin)["id"])["description"] == text
        )


@pytest.mark.parametrize(
    "env",
    [
        {},
        {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
        {"PYTHONIOENCODING": "cp1252"},
    ],
)
@pytest.mark.slow
def test_odd_text_neither_crashes_nor_splits_nor_steers(repo, env):
    title = "日本\u2028 \x1b]0;x\x07 \x9b31m \u202e\nend"
    repo.beads(
        "create", title, "--id", "x-1", "-d", title, "-l", "\x1b[2J", "--actor", title, env=env
    )
    repo.beads("comment", "x-1", title, env=env)
    assert repo.show("x-1", env=env)["title"] == title
    for words in (["list"], ["export"], ["list", "--json"]):
        assert len(repo.beads(*words, env=env).stdout.splitlines()) == 1
    shown = (
        repo.beads("show", "x-1", env=env).stdout
        + repo.beads("show", title, env=env, code=3).stderr
    )
    assert not set(shown + repo.git("log", MAIN)) & set("\x1b\x07\x9b\u202e\u2028")


def test_replaced_notes_are_named_with_a_way_back_that_works(repo):
    repo.add("x-1", notes="Precious")
    repo.api.update("x-1", append_notes="More")
    for new, old in (("Other", "Precious\nMore"), ("", "Other")):
        warning = repo.beads("update", "x-1", "--notes", new).stderr
        assert old.replace("\n", " ") in warning
        assert repo.json(*warning.split("`")[1].split()[2:])[0]["notes"] == old
    assert "notes" not in repo.show("x-1")


def test_both_reasons_can_be_read_later(repo):
    repo.add("x-1")
    repo.beads("close", "x-1", "--reason", "Seemed fixed")
    [issue] = repo.json("reopen", "x-1", "--reason", "It is back")
    assert issue["status"] == "open"
    assert not {"closed_at", "close_reason"} & set(issue)
    shown = repo.beads("show", "x-1").stdout
    assert "Seemed fixed" in shown
    assert "It is back" in shown


def test_a_deleted_issues_id_is_never_used_again(repo):
    gone = repo.json("create", "Same")["id"]
    repo.beads("delete", gone)
    assert repo.json("create", "Same")["id"] != gone
    assert repo.error("create", "Same", "--id", gone)["code"] == "already_exists"


def test_any_prefix_works_as_typed(repo):
    ids = ["my-app.web-2aw", "My_App-07b", "my_app-07b", "x-tnx.7.1", "plain"]
    repo.load(*map(record, ids))
    assert repo.ids("show", *ids) == ids
    assert repo.ids("show", "2aw", "tnx.7", "MY-APP.WEB-2") == [ids[0], ids[3], ids[0]]
    repo.beads("config", "set", "prefix", "A.b_c-d")
    made = repo.json("create", "T")["id"]
    assert repo.ids("show", made.removeprefix("A.b_c-d-")) == [made]


def test_an_exact_match_wins_and_an_ambiguous_one_changes_nothing(repo):
    repo.add("x-a1", "x-a10", "x-a11")
    assert repo.ids("show", "x-a1", "a1") == ["x-a1", "x-a1"]
    tip = repo.tip
    message = repo.error("close", "x-a10", "x-a")["message"]
    assert all(f"{id} Title" in message for id in ("x-a1", "x-a10", "x-a11"))
    assert repo.tip == tip


def test_a_batch_is_one_commit_and_lines_can_name_earlier_issues(repo):
    before = repo.tip
    lines = """
        # a plan that doesn't fail
        epic = create "Checkout for $1" -t epic -d "two
lines"
        create Form --parent $epic
        ["create", "Mail", "--deps", "blocks:$2", "--id", "x-mail"]
        label add $2 $3 web
        close $2
    """
    epic, form, _, _, [closed] = repo.json("batch", stdin=lines)
    assert (epic["title"], epic["description"]) == ("Checkout for $1", "two\nlines")
    assert (form["parent"], closed["unblocked"]) == (epic["id"], ["x-mail"])
    assert repo.git("rev-parse", MAIN + "^") == before


@pytest.mark.parametrize(
    ("bad", "code"), [("close nope", 3), ("close $9", 2), ("sync", 2), ("create 'T", 2)]
)
def test_a_batch_with_a_bad_line_changes_nothing(repo, bad, code):
    assert repo.error("batch", stdin=f"create One\n\n{bad}\n", code=code)["message"].startswith(
        "line 3: "
    )
    assert repo.ids("list") == []


def test_edit_uses_gits_editor_and_keeps_the_text_if_it_fails(world, repo):
    repo.add("x-1", description="Old")
    editor = script(
        world.path / "ed", 'git beads update x-1 --title Meanwhile >&2; echo New >>"$1"'
    )
    [issue] = repo.json("edit", "x-1", env={"GIT_EDITOR": str(editor)})
    assert (issue["title"], issue["description"]) == ("Meanwhile", "Old\nNew")
    editor = script(world.path / "ed", 'git beads delete x-1 >&2; echo Kept >"$1"')
    repo.error(
        "edit", "x-1", "--notes", env={"GIT_EDITOR": str(editor), "TMPDIR": str(world.path)}, code=3
    )
    assert next(world.path.glob("bead-*.md")).read_text() == "Kept\n"
    assert "terminal" in repo.error("edit", "x-1", code=2)["message"]


@pytest.mark.slow
def test_custom_statuses_are_shared(pair):
    a, b = pair
    assert "status.custom" in a.error("update", "x-1", "-s", "review", code=2)["hint"]
    a.beads("config", "set", "status.custom", "Review, qa")
    a.beads("sync")
    b.git("pull")
    assert b.beads("config", "get", "status.custom").stdout == "review,qa\n"
    assert b.json("update", "x-1", "-s", "review")[0]["status"] == "review"


def test_a_terminal_gets_colour_and_columns_unless_told_not_to(repo):
    repo.add("x-1", "x-longer")
    assert "\x1b[36m" in on_a_terminal(repo, "list")
    plain = on_a_terminal(repo, "list", env={"NO_COLOR": "1"})
    assert [line.index("[P2]") for line in plain.splitlines()] == [9, 9]


def test_help_is_given_with_json_too(repo):
    assert "Make an issue" in repo.beads("--json", "help", "create").stdout


@pytest.mark.slow
def test_a_long_import_shows_progress_only_on_a_terminal(repo):
    (repo.path / "big.jsonl").write_text(
        "".join(json.dumps(record(f"x-{n}")) + "\n" for n in range(12_000))
    )
    assert "Importing: " in on_a_terminal(repo, "import", "big.jsonl", "--dry-run")
    assert repo.beads("import", "big.jsonl").stderr == ""
    assert run(repo.path, "sh", "-c", f"{BEADS} list -n 0 | head -1").stderr == ""


def test_help_is_the_same_three_ways(world):
    texts = {run(world.path, "git", "beads", *words).stdout for words in ([], ["-h"], ["help"])}
    assert len(texts) == 1
    assert "Examples:" in texts.pop()
    assert "Examples:" in run(world.path, "git", "beads", "dep", "add", "--help").stdout
    assert "did you mean ready" in run(world.path, BEADS, "redy", code=2).stderr


WORDS = "a b,c -1 5 - -- --json --json=1 -C --at=x -n --limit=3 -l --label= -p -s -t -d --all --id"


@settings(max_examples=600)
@given(
    st.sampled_from(
        [
            "ready",
            "create",
            "update",
            "label add",
            "dep add",
            "comment",
            "--json show",
            "task -C x list",
        ]
    ),
    st.lists(st.sampled_from([*WORDS.split(), ""]), max_size=5),
)
@pytest.mark.slow
def test_the_quick_parser_agrees_with_click(command, rest):
    words = [*command.split(), *rest]
    if quick := parser.parse_plain(words):
        assert vars(quick) == vars(click_parser.parse(words))


@pytest.mark.slow
def test_the_demo_plays_and_cleans_up(world):
    steps = json.loads(
        run(world.path, "git", "beads", "demo", "--json", env={"TMPDIR": str(world.path)}).stdout
    )
    trees = [step["output"] for step in steps if "rev-parse" in step["command"]]
    assert len(trees) == 2
    assert trees[0] == trees[1]
    assert any("> shop-pay: The hosted form breaks our CSP" in step["output"] for step in steps)
    said = "".join(step["output"] for step in steps)
    assert "> shop-pay, lead: Call the helper" in said and "Landed shop-pay" in said
    assert "Sent back shop-tax" in said and "ImportError" in said
    assert "Landed 2 issues: shop-coupon, shop-gift" in steps[-1]["output"]
    [recap] = [step["output"] for step in steps if "was cut off" in step["output"]]
    shown = (ROOT / "README.md").read_text().partition("```console\n")[2].partition("```")[0]
    quoted = [line for line in shown.splitlines() if line.startswith(">")]
    assert len(quoted) > 4
    assert set(quoted) <= set(recap.splitlines())
    assert list(world.path.iterdir()) == []
