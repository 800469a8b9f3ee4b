"""News crosses between clones in the background, and gets in the way of nothing else."""

import json
import os
import subprocess

import pytest
from agent_support import AGENT, Host, agent
from land_support import commit
from support import BEADS, eventually, is_running, run, script, sync

from gitbeads.engine import background, pacing
from gitbeads.git import state
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import Repo

BACKGROUND = {"BEADS_BACKGROUND": "1"}


def turn_on(clone):
    clone.git("config", "beads.trailpush", "true")
    clone.git("config", "beads.newsinterval", "10")


@pytest.fixture
def apart(pair):
    """An agent in one clone, with the background fetch on; and the lead's clone."""
    a, b = pair
    a.git("config", "beads.newsinterval", "1")
    agent(a).claim("x-1")
    b.api.sync()
    yield Host(a, setup=False), b
    a.git("config", "beads.newsinterval", "0")


def test_news_from_another_clone_comes_by_itself_and_nothing_is_sent(apart, remote):
    host, lead = apart
    host.clone.add("x-unsent")
    lead.git("config", "beads.trailpush", "true")
    lead.beads("comment", "x-1", "From afar")
    assert "b: From afar" in eventually(lambda: host.shell("ls"))
    assert remote.tip == lead.tip != host.clone.tip


def held_until(path):
    return f"for _ in $(seq 600); do [ -e {path} ] || sleep 0.1; done"


@pytest.mark.parametrize("git", ["usual", "new"])
@pytest.mark.parametrize("service", ["receive", "upload"])
def test_a_pull_that_begins_during_a_background_push_or_fetch_does_not_fail(
    pair, world, request, git, service
):
    if git == "new":
        request.getfixturevalue("new_git")
    a, b = pair
    commit(b, {"new": "code"})
    b.git("push", "-q", "--no-verify", "origin", "main")
    (a if service == "receive" else b).api.comment("x-1", "News")
    b.api.sync()
    ours, listed, go = (world.path / name for name in ("ours", "listed", "go"))
    # Our git is held once the remote has served it, until the pull has seen where the refs are.
    wait = f"echo $PPID >{ours}; {held_until(listed)}"
    serve = f'git {service}-pack "$@"; case $(ps -o args= $PPID) in *ls-remote*) ;; *) {wait}; esac'
    a.git("config", f"remote.origin.{service}pack", script(world.path / "serve", serve))
    pack = script(world.path / "pack", f': >{listed}; {held_until(go)}; exec "$@"')
    slow = f"git -c uploadpack.packObjectsHook={pack} upload-pack"
    job = ["sync"] if service == "receive" else ["news", "--background"]
    with subprocess.Popen([BEADS, *job], cwd=a.path, env=os.environ | BACKGROUND):
        pid = eventually(lambda: ours.exists() and ours.read_text().strip())
        with subprocess.Popen(["git", "pull", "-q", "--upload-pack", slow], cwd=a.path) as pulling:
            eventually(lambda: not is_running(pid))
            go.touch()
    assert pulling.returncode == 0 and (a.path / "new").exists()
    assert a.git("rev-parse", "refs/beads-remotes/origin/main") == a.tip


def test_the_background_does_not_wait_for_a_fetch_that_has_failed(pair):
    a, _ = pair
    run(a.path, "git", "fetch", "origin", "no-such-branch", code=128)
    assert (a.path / ".git/FETCH_HEAD").read_text() == ""
    eventually(lambda: not background.is_fetching(a.api._space), seconds=20)


@pytest.mark.parametrize("env", [{}, BACKGROUND])
def test_a_sync_leaves_no_ref_and_no_remote_if_stealth_mode_begins_meanwhile(pair, world, env):
    a, b = pair
    b.api.comment("x-1", "News")
    b.api.sync()
    asked, go = world.path / "asked", world.path / "go"
    serve = f': >{asked}; {held_until(go)}; exec git upload-pack "$@"'
    a.git("config", "remote.origin.uploadpack", script(world.path / "serve", serve))
    with subprocess.Popen([BEADS, "sync"], cwd=a.path, env=os.environ | env):
        eventually(asked.exists)
        a.api.init(stealth=True)
        a.add("x-private")
        go.touch()
    a.git("fetch", "-q")
    assert "beads" not in a.git("for-each-ref")


@pytest.mark.parametrize("job", ["sync", "offer"])
@pytest.mark.parametrize("step", ["soon", "owed"])
def test_what_a_killed_background_job_has_left_undone_is_done_later(pair, remote, world, job, step):
    a, lead = pair
    agent(a).claim("x-1")
    lead.api.comment("x-1", "From afar")
    mark = lead.path / f".git/beads/{job}-{step}"
    if step == "soon":  # it died before it began
        mark.touch()
    else:
        lead.git("config", "remote.origin.uploadpack", script(world.path / "kill", "kill -9 $OURS"))
        words = "sync" if job == "sync" else "news --offer"
        run(lead.path, "sh", "-c", f"OURS=$$ exec {BEADS} {words}", env=BACKGROUND, code=-9)
        lead.git("config", "--unset", "remote.origin.uploadpack")
    turn_on(lead)
    os.utime(mark, (1, 1))
    assert ("not pushed" in lead.beads("ready").stderr) == (job == "sync")
    eventually(lambda: remote.tip == lead.tip)


def test_a_background_sync_clears_a_dead_lock_and_publishes_what_the_remote_lost(pair, remote):
    a, b = pair
    b.api.comment("x-1", "From afar")
    b.api.sync()
    (lock := a.path / ".git/refs/beads-remotes/origin/main.lock").touch()
    os.utime(lock, (0, 0))
    a.beads("sync", env=BACKGROUND)
    assert a.tip == b.tip
    remote.git("update-ref", "-d", "refs/beads/main")
    a.beads("sync", env=BACKGROUND)
    assert remote.tip == a.tip


def test_a_plain_fetch_brings_news(pair):
    a, b = pair
    agent(a).claim("x-1")
    host = Host(a, setup=False)
    assert host.shell("ls") == ""
    b.api.sync()
    b.api.comment("x-1", "From afar")
    b.api.sync()
    a.git("fetch", "-q")
    assert "From afar" in host.shell("ls")


def test_hooks_wait_for_no_remote_and_start_one_fetch(world, hanging):
    a, pid = hanging
    agent(a).claim("x-1", local=True)
    a.git("config", "beads.newsinterval", "1")
    host = Host(a, setup=False)
    eventually(lambda: host.shell("ls") or (pid.exists() and pid.read_text()))
    first = pid.read_text().strip()
    a.api.comment("x-1", "From here")
    assert "From here" in host.shell("ls")
    a.beads("news", "--background")
    assert pid.read_text().strip() == first and is_running(first)
    a.git("config", "beads.newsinterval", "0")
    run(".", "kill", first)


def test_ready_wait_ends_when_another_clone_frees_work(pair):
    a, b = pair
    a.add("x-2", blocked_by="x-1")
    a.api.claim("x-1")
    b.api.sync()
    b.git("config", "beads.newsinterval", "1")
    words = [BEADS, "ready", "--wait", "--timeout", "60", "--json"]
    with subprocess.Popen(words, cwd=b.path, stdout=subprocess.PIPE) as waiter:
        a.api.close("x-1")
        a.api.sync()
        assert [issue["id"] for issue in json.load(waiter.stdout)] == ["x-2"]


def test_a_lead_who_has_not_seen_the_claim_still_sends_the_comment_and_else_nothing(pair, remote):
    a, lead = pair
    a.add("x-2")
    sync(a, lead)
    agent(a).claim("x-1")
    lead.api.comment("x-2", "For nobody")
    before = remote.git("for-each-ref"), lead.git("for-each-ref")
    lead.beads("news", "--offer")
    assert (remote.git("for-each-ref"), lead.git("for-each-ref")) == before
    turn_on(lead)
    lead.beads("comment", "x-1", "From afar")
    eventually(lambda: remote.tip == lead.tip)
    assert "From afar" in a.beads("news", env=AGENT).stdout


def test_what_a_lead_adds_after_a_rejection_goes_out_too(pair, remote):
    a, lead = pair
    a.git("checkout", "-qb", "work")
    commit(a, {"f": "1"})
    agent(a).request_review("x-1")
    sync(a, lead)
    lead.api.reject("x-1", "Add a test")
    lead.api.sync()
    lead.git("config", "beads.trailpush", "true")
    lead.beads("comment", "x-1", "And keep the name")
    eventually(lambda: remote.tip == lead.tip)
    assert "And keep the name" in a.beads("news", env=AGENT).stdout


@pytest.mark.parametrize("by", ["wait", "hook"])
def test_a_question_that_failed_to_go_out_is_sent_while_its_asker_waits_or_works(pair, remote, by):
    a, lead = pair
    agent(a).claim("x-1")
    agent(a).ask("x-1", "Tabs?")
    (a.path / ".git/beads/sync-owed").touch()
    a.git("config", "beads.trailpush", "true")
    if by == "hook":
        Host(a, setup=False).shell("ls")
        eventually(lambda: remote.tip == a.tip)
        return
    a.git("config", "beads.newsinterval", "1")
    words = [BEADS, "wait", "x-1", "--timeout", "60"]
    with subprocess.Popen(words, cwd=a.path, env=os.environ | AGENT) as waiter:
        eventually(lambda: remote.tip == a.tip)
        lead.api.sync()
        lead.api.answer("x-1", "Yes")
        lead.api.sync()
    assert waiter.returncode == 0


def test_a_push_outlives_the_worktree_that_it_was_started_in(pair, remote, world):
    a, _ = pair
    turn_on(a)
    a.git("worktree", "add", "-q", "../job")
    run(world.path / "job", BEADS, "ask", "x-1", "Tabs?")
    a.git("worktree", "remove", "../job")
    eventually(lambda: remote.tip == a.tip)


def test_a_comment_on_an_isolated_branch_goes_out_for_a_claim_that_was_not_seen(pair, remote):
    a, lead = pair
    agent(a).claim("x-1")
    lead.git("checkout", "-qb", "work")
    lead.api.isolate()
    turn_on(lead)
    lead.beads("comment", "x-1", "On the branch")
    eventually(lambda: remote.git("for-each-ref", "refs/beads/branches"))


def test_a_question_on_an_ephemeral_issue_pushes_nothing(pair):
    a, _ = pair
    a.add("x-here", ephemeral=True)
    turn_on(a)
    a.beads("ask", "x-here", "Tabs?")
    assert not (a.path / ".git/beads/sync-soon").exists()


def test_a_background_push_waits_for_the_one_before_and_stands_for_later_writes(pair, remote):
    a, _ = pair
    turn_on(a)
    mark = a.path / ".git/beads/sync-soon"
    with write_lock(Repo.find(a.path), "push.lock"):
        a.beads("ask", "x-1", "Tabs?")
        first = mark.stat().st_mtime
        eventually(lambda: mark.stat().st_mtime > first)
        a.beads("ask", "x-1", "Or spaces?")
        assert remote.tip != a.tip
    eventually(lambda: remote.tip == a.tip)


def test_a_look_at_the_remote_that_failed_is_tried_again_by_a_later_command(pair, remote):
    a, lead = pair
    agent(a).claim("x-1")
    turn_on(lead)
    away = remote.path.rename(f"{remote.path}-away")
    lead.beads("comment", "x-1", "In an outage")
    eventually(lambda: pacing.is_overdue(state.OFFER_OWED, Repo.find(lead.path)))
    away.rename(remote.path)
    assert lead.beads("ready").stderr == ""
    eventually(lambda: remote.tip == lead.tip)
    assert "In an outage" in a.beads("news", env=AGENT).stdout
    assert not (lead.path / ".git/beads/offer-owed").exists()


def test_a_close_and_its_undoing_go_out_by_themselves_and_a_failed_push_is_tried_again(
    pair, remote
):
    a, lead = pair
    agent(a).claim("x-1")
    a.git("config", "beads.trailpush", "true")
    a.beads("close", "x-1", env=AGENT)
    eventually(lambda: remote.tip == a.tip)
    lead.api.sync()
    lead.git("config", "beads.trailpush", "true")
    away = remote.path.rename(f"{remote.path}-away")
    lead.beads("reopen", "x-1")
    eventually(lambda: pacing.is_overdue(state.SYNC_OWED, Repo.find(lead.path)))
    away.rename(remote.path)
    assert "not pushed in the background" in lead.beads("ready").stderr
    eventually(lambda: remote.tip == lead.tip)
    assert lead.beads("ready").stderr == ""


def test_a_push_that_was_about_to_start_is_dropped_by_uninstall(pair, remote):
    a, _ = pair
    a.api.comment("x-1", "Unsent")
    a.beads("uninstall")
    before = remote.tip
    a.beads("sync", "--debounced", env=BACKGROUND)
    assert remote.tip == before != a.tip


def test_a_push_goes_by_the_config_of_its_worktree(pair, remote, world):
    a, _ = pair
    a.git("worktree", "add", "-q", "../job")
    a.git("config", "extensions.worktreeConfig", "true")
    run(world.path / "job", "git", "config", "--worktree", "protocol.file.allow", "always")
    a.git("config", "protocol.file.allow", "never")
    turn_on(a)
    run(world.path / "job", BEADS, "ask", "x-1", "Tabs?")
    eventually(lambda: remote.tip == a.tip)
