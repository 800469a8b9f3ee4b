"""Issues go where they were meant to, git behaves as without us, and commands do what was typed."""

import os
import shlex
import stat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import MAIN, Clone, record, run, script

from gitbeads.cli import hints, registry
from gitbeads.cli.commands import batch
from gitbeads.engine.branching import trailers
from gitbeads.errors import NoRemote
from gitbeads.github import access
from gitbeads.model import times


def test_a_renamed_remote_is_followed(pair, world, remote):
    a, _ = pair
    a.git("remote", "rename", "origin", "team")
    a.git("remote", "add", "origin", (fork := world.bare("fork.git")).path)
    a.add("x-2")
    assert a.api.sync().remote == "team"
    assert (remote.tip, fork.git("for-each-ref")) == (a.tip, "")
    assert a.api.get_setting("sync.remote") == "team"


def test_the_only_remote_and_the_upstream_of_a_fork(pair, world, remote):
    assert world.clone(remote, "solo", "-o", "forge").ids("list") == ["x-1"]
    fork = world.clone(world.bare("fork.git"), "forked", init=False)
    fork.git("remote", "add", "upstream", remote.path)
    assert fork.json("up")["remote"] == "upstream"
    assert fork.ids("list") == ["x-1"]


@pytest.mark.parametrize("has_issues", [False, True])
def test_another_address_gets_nothing_unasked(pair, world, has_issues):
    a, _ = pair
    other = world.bare("other.git")
    if has_issues:
        (theirs := world.clone(other, "theirs")).add("y-1")
        theirs.api.sync()
    before = other.git("for-each-ref")
    a.git("remote", "set-url", "origin", other.path)
    a.git("fetch", "-q")
    assert a.ids("list") == ["x-1"]
    for options in ({}, {"pull": False}):
        with pytest.raises(NoRemote, match="does not have these issues"):
            a.api.sync(**options)
    assert other.git("for-each-ref") == before
    a.api.init(remote="origin")
    a.api.sync()
    assert other.tip == a.tip


def test_a_repository_that_moved_is_followed(pair, remote):
    a, _ = pair
    a.git("remote", "set-url", "origin", remote.path.rename(remote.path.with_name("moved.git")))
    a.add("x-2")
    assert a.api.sync().pushed == 1


def test_a_lost_race_is_known_by_the_tip_and_not_by_its_wording(pair, remote):
    a, b = pair
    b.api.claim("x-1", local=True)
    b.git("push", "origin", f"{MAIN}:refs/rival/main")
    script(
        remote.path / "hooks/update",
        f'rm "$0"; git update-ref {MAIN} refs/rival/main; echo TF401028 >&2; exit 1',
    )
    a.add("x-2")
    assert a.api.sync().retries == 1
    assert remote.tip == a.tip


def test_a_fetch_that_overwrites_our_ref_loses_nothing(pair):
    a, _ = pair
    a.git("config", "--add", "remote.origin.fetch", "+refs/beads/*:refs/beads/*")
    a.add("x-2")
    a.git("fetch", "-q")
    assert sorted(a.ids("list")) == ["x-1", "x-2"]
    assert "overwrites" in a.beads("doctor", code=None).stdout


def test_a_shared_repository_stays_shared(world):
    repo = world.repo("shared", "--shared=group")
    run(repo.path, "sh", "-c", "umask 022; git beads up; git beads create T")
    assert all(p.stat().st_mode & stat.S_IWGRP for p in (repo.path / ".git/beads").rglob("*"))


LINES = [
    "",
    "",
    "Closes: x-1",
    "Bead : x-2",
    "  Closes: x-3",
    "Some words.",
    "Signed-off-by: a",
    "K: v",
    "---",
    "Closes:\ttodo-1",
]


@pytest.mark.slow
@settings(max_examples=60)
@given(st.lists(st.sampled_from(LINES), max_size=7))
def test_trailers_are_what_git_says_they_are(repo, lines):
    message = "\n".join(["A subject", "", *lines]) + "\n"
    repo.git("commit", "--allow-empty", "--cleanup=verbatim", "-m", message)
    listed = repo.git("log", "-1", "--format=%(trailers:only,unfold)").splitlines()
    pairs = (line.partition(": ") for line in listed)
    wanted = [
        (k.lower(), id) for k, _, ids in pairs if k in ("Closes", "Bead") for id in ids.split()
    ]
    assert trailers.read([message]) == [wanted]


def test_squashes_close_and_examples_do_not(repo):
    repo.add("x-1", "x-2", "x-3")
    repo.commit("How to\n\n```\nSubject\n\n* Item\n\nCloses: x-3\n\n* Item\n```\n\nThat is all.")
    repo.commit(
        "Both (#4)\n\n* One\n\nCloses: x-1\n\n* Two\n\n---------\n\nCo-authored-by: A <a@b>"
    )
    repo.git("checkout", "-qb", "work")
    repo.commit("Three\n\nCloses: x-2", f="1")
    repo.commit("Four", f="2")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--squash", "work")
    repo.git("commit", "--no-edit")
    assert repo.ids("list") == ["x-3"]


def test_no_trailer_goes_on_an_old_or_an_aborted_commit(repo):
    repo.beads("up")
    repo.api.set_setting("commits.trailer", "true")
    repo.git("commit", "--allow-empty", "-m", "Old", "--date=2020-01-01T00:00Z")
    repo.add("x-1")
    repo.beads("claim", "x-1")
    repo.git("commit", "--allow-empty", "--amend", "-m", "Reworded")
    assert repo.git("log", "-1", "--format=%B") == "Reworded"
    (repo.path / "template").write_text("Summary here\n")
    for how in (["-s"], ["-s", "-c", "commit.template=template"]):
        repo.git(*how[1:], "commit", "--allow-empty", how[0], env={"GIT_EDITOR": "true"}, code=1)
    repo.commit("New")
    assert repo.git("log", "-1", "--format=%B") == "New\n\nBead: x-1"


def test_an_isolated_branch_stays_in_view_during_a_bisect(repo):
    repo.commit()
    repo.git("checkout", "-qb", "hunt")
    repo.api.isolate()
    repo.add("x-1")
    for step in "abc":
        repo.commit(step)
    repo.git("bisect", "start", "HEAD", "HEAD~3")
    assert repo.ids("list") == ["x-1"]


def test_a_whole_id_is_never_short_for_another(repo):
    repo.load(*map(record, ("SHOP-123", "app-x.1.1", "bd-a1b", "bd-c2d9", "app-k3x9q2")))
    for typed in ("SHOP-12", "12", "app-x.1", "bd-c2d"):
        assert repo.error("close", typed, code=None)["code"] == "not_found"
    assert "took k3x to mean app-k3x9q2" in repo.beads("close", "k3x").stderr


@pytest.mark.parametrize(
    "words",
    ["create T -d -", "update x-1 --design -", "comment x-1 -m -", "close x-1 --comment -",
     "remember -", "attempt x-1 -", "ask x-1 -", "create T --body -"],
)  # fmt: skip
def test_a_hyphen_reads_standard_input(repo, words):
    repo.add("x-1")
    repo.beads(*words.split(), stdin="Piped in\n")
    assert '"Piped in"' in repo.api.export_text()


def test_work_that_is_put_back_or_due_is_offered_and_decisions_are_not(repo):
    repo.add("x-1", "x-2", "x-3", "x-4")
    repo.add("x-5", issue_type="decision")
    repo.add("x-6", labels="human")
    api = repo.api
    for id in ("x-1", "x-2"):
        api.claim(id)
    api.update("x-1", status="open")
    api.close("x-2")
    api.reopen("x-2")
    api.update("x-3", status="deferred", defer_until=times.format_utc(times.now() - times.SECOND))
    api.update("x-4", status="deferred")
    assert sorted(repo.ids("--actor", "other", "next", "-n", "0")) == ["x-1", "x-2", "x-3"]


def test_guesses_work_or_get_the_right_command(repo):
    repo.add("x-1")
    repo.add("x-2", blocked_by="x-1")
    assert not hints.COMMANDS.keys() & set(registry.names())
    assert "git beads close ID" in repo.error("done", "x-1", code=2)["message"]
    assert "sync.refs" in repo.error("config", "set", "sync.branch", "b", code=None)["hint"]
    for words in ("journal list", "remember list", "memories add fact", "comment add x-1 text"):
        assert "not a subcommand" in repo.error(*words.split(), code=2)["message"]
    repo.beads("update", "x-1", "-a", "@me")
    assert (
        repo.ids("list", "-a", "@me") == repo.ids("list", "--where", "assignee=Tester") == ["x-1"]
    )
    assert repo.json("checkpoint", "So far")["thread"] == "So far"
    assert "blocked by x-1" in repo.beads("close", "x-2").stderr
    assert repo.json("diff", "-2d")
    assert repo.json("log", "--actor", "nobody") == repo.json("log", "--since", "+1d") == []


def test_a_token_for_github_com_goes_to_no_enterprise_server(monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "public")
    monkeypatch.setenv("PATH", os.devnull)
    assert access.token("https://git.example.com/api/v3") == ""
    assert access.token(access.PUBLIC_API) == "public"


@given(st.text(" \t\n'\"\\a#", max_size=12))
def test_a_batch_line_is_split_as_shlex_splits_it(line):
    def outcome(split):
        try:
            return split(line)
        except ValueError:
            return None

    assert outcome(batch._words) == outcome(shlex.split)


def test_a_rebase_starts_no_program_of_ours(repo, world):
    repo.beads("up")
    repo.commit()
    repo.git("checkout", "-qb", "work")
    for name in "abc":
        repo.commit(**{name: name})
    script(world.path / "bin/git-beads", f'echo "$3" >>{world.path}/calls')
    repo.git(
        "rebase", "--force-rebase", "main", env={"PATH": f"{world.path}/bin:{os.environ['PATH']}"}
    )
    assert not (world.path / "calls").exists()


def test_a_hook_in_the_config_cannot_abort_a_write(new_git, repo):
    repo.git("config", "hook.veto.event", "reference-transaction")
    repo.git("config", "hook.veto.command", "false")
    if not run(repo.path, "git", "commit", "--allow-empty", "-mx", code=None).returncode:
        pytest.skip("this git has no hooks in its config")
    repo.beads("create", "T", "--id", "x-1")
    assert repo.ids("list") == ["x-1"]


@pytest.mark.parametrize("kind", ["files", "reftable"])
def test_refs_that_are_kept_in_another_folder(new_git, world, kind):
    (elsewhere := world.path / "refs").mkdir()
    env = {"GIT_REFERENCE_BACKEND": f"{kind}://{elsewhere}"}
    run(world.path, "git", "init", "-q", "app", env=env)
    repo = Clone(world.path / "app")
    if "://" not in repo.git("config", "extensions.refStorage", code=None):
        pytest.skip("this git keeps refs only in its own folder")
    repo.beads("init")
    repo.beads("create", "T", "--id", "x-1")
    assert repo.ids("list") == ["x-1"]
