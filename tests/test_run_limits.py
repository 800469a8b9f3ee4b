"""`run` cannot run away, and nothing is lost when it is stopped."""

import signal
import subprocess

import pytest
from land_support import files_on, history
from run_support import WORKS, Events, Night, by_issue, failures, inbox
from support import BEADS, eventually, is_running, script

pytestmark = pytest.mark.slow

#: One child stays in the group, and one gets as far away as it can and ignores SIGTERM.
CHILDREN = """sleep 300 & echo $! >>"$NOTES/pids"
(env -i setsid sh -c 'trap "" TERM; echo $$ >>"$0"; exec sleep 300' "$NOTES/pids" &)
until test $(wc -l <"$NOTES/pids") -ge 2; do sleep 0.05; done; echo $$ >>"$NOTES/pids"
"""


@pytest.fixture
def night(pair):
    return Night(pair[0])


def survivors(night):
    return [pid for pid in night.note("pids").split() if is_running(pid)]


def test_an_agent_that_hangs_is_ended_with_its_children_and_the_next_has_its_files(night, remote):
    night.clone.add("x-talker", "x-quiet")
    agent = by_issue(
        **{"1": f"test $TRY = 2 && exit; echo >half; {CHILDREN} sleep 300"},
        talker="echo >talk; while echo on; do sleep 0.1; done",
        quiet="for n in 1 2 3 4 5 6 7 8 9; do echo $n >quiet; sleep 0.3; done",
    )
    events = night.land(agent, "-j3", "--idle", "2s", "--issue-time", "9s")
    assert events.of("x-1") == ["failed", "handed in", "landed"]
    assert "it was silent for 2s" in night.prompt("x-1", 2)
    assert (files_on(remote), survivors(night)) == ({"half", "quiet"}, [])
    assert (inbox(night.clone), night.starts("x-talker")) == ({"x-talker": "failing"}, 1)


def test_a_limit_pauses_the_run_and_costs_no_try(night):
    limit = """echo '{"type": "limit", "resets_at": '$(($(date +%s) + SOON))'}'; exit 1"""
    agent = f'date +%s >>"$NOTES/times"; test $TRY = 3 && {WORKS} && exit; {limit}'
    events = night.land(agent, "--tries", "1", env={"SOON": "90000"})
    assert (events.end["reason"], events.of("x-1")) == ("cap", ["stopped"])

    events = night.land(agent, "--tries", "1", env={"SOON": "3"})
    assert events.of("x-1") == ["stopped", "handed in", "landed"]
    _, met, resumed = map(int, night.note("times").split())
    assert resumed >= met + 3 and failures(night.clone, "x-1") == []


@pytest.mark.parametrize(
    ("agent", "options", "cause", "starts"),
    [
        ("echo 'Not logged in. Please run /login'; exit 1", [], "Not logged in", 1),
        (WORKS, ["--setup", "echo no registry; false"], "no registry", 0),
        (WORKS, ["--check", "no-such-tool"], "command not found", 1),
        ('echo "Bad config for $BEADS_ISSUE" >&2; exit 3', [], "3 issues in a row", 3),
        (WORKS, ["--check", "test -f forgotten"], "on origin/main itself", 3),
    ],
)
def test_a_fault_that_every_issue_would_meet_blames_none(night, agent, options, cause, starts):
    a, ids = night.clone, ["x-1", "x-2", "x-3", "x-4"]
    a.add(*ids[1:])
    events = night.run(agent, *options, code=1)
    assert cause in events.end["error"]["message"]
    assert sum(map(night.starts, ids)) == starts
    assert sorted(a.ids("ready", "--unassigned")) == ids
    assert [failures(a, id) for id in ids] == [[]] * 4


def test_a_remote_that_refuses_the_branches_stops_the_run_at_once(night, remote):
    script(
        remote.path / "hooks/update", "case $1 in refs/heads/run/*) echo Not here; exit 1;; esac"
    )
    assert "Not here" in night.run(WORKS, code=1).end["error"]["message"]
    assert (night.starts("x-1"), failures(night.clone, "x-1")) == (1, [])


def test_agents_that_keep_filing_work_do_not_feed_the_run_for_ever(night):
    events = night.land(
        f"{WORKS}; git beads create More-$BEADS_ISSUE", "--follow-ups", "1", "--unassigned"
    )
    assert (events.end["reason"], len(events.end["landed"])) == ("cap", 2)


def test_the_time_cap_ends_even_a_check_and_a_watch(night):
    check = f"echo $$ >'{night.notes}/pids'; sleep 300"
    events = night.run(WORKS, "--watch", "--time", "4s", "--check", check)
    assert (events.end["reason"], survivors(night)) == ("cap", [])
    assert (night.clone.ids("ready"), failures(night.clone, "x-1")) == (["x-1"], [])


def test_ctrl_c_saves_the_work_and_frees_the_issue(night, pair, remote):
    run = night.start(f"echo >half; {CHILDREN} sleep 300", "--lease", "4s")
    eventually(lambda: len(night.note("pids").split()) == 3)
    b = pair[1]
    b.api.sync()
    first = b.api.get("x-1").claim["until"]
    eventually(lambda: b.api.sync() and b.api.get("x-1").claim["until"] > first)
    run.send_signal(signal.SIGINT)
    run.send_signal(signal.SIGINT)  # as `git` passes it on
    events = Events(run.communicate(timeout=60)[0])
    assert (run.returncode, events.end["reason"], survivors(night)) == (130, "interrupted", [])
    assert files_on(remote, "run/x-1") == {"half"}
    b.api.sync()
    assert (b.ids("ready", "--unassigned"), failures(b, "x-1")) == (["x-1"], [])


def test_an_agent_is_stopped_when_somebody_closes_its_issue(night, pair, remote):
    run = night.start("echo >half; sleep 300", "--land", "--check", "true")
    eventually((night.worktree("x-1") / "half").exists)
    assert "a run is at work" in night.clone.error("uninstall")["message"]
    b = pair[1]
    b.api.sync()
    b.api.close("x-1", "Not wanted")
    b.api.sync()
    events = Events(run.communicate(timeout=60)[0])
    assert (events.of("x-1"), history(remote)) == (["stopped"], [])
    assert events.end["worktrees"] == [str(night.worktree("x-1"))]
    assert str(night.worktree("x-1")) in night.clone.json("uninstall")["kept"]


def test_a_run_that_is_killed_at_each_step_loses_nothing_and_lands_once(night, remote):
    a, notes = night.clone, night.notes
    trip = script(
        notes / "trip",
        f"""test "$1" = "$(cat '{notes}/step')" || exit 0
        : >'{notes}/step'; kill -9 $(cat '{notes}/runner'); test -z "$2" || sleep 300""",
    )
    script(
        remote.path / "hooks/post-receive",
        f"""while read old new ref; do case $ref.$new in
            refs/beads/main.*) {trip} claim;;
            refs/heads/main.*) {trip} land;;
            *.00000000*) {trip} sweep;;
            refs/heads/run/*) {trip} push;;
        esac; done""",
    )
    agent = f"echo >try-$TRY; test $TRY = 1 || exit 0\n{CHILDREN} {trip} agent wait"
    check = f'{trip} "check$BEADS_SLOT" wait; test -f try-1 -o ! -f .env'
    setup = f"echo PORT=1 >.env; {trip} set-up wait"
    words = night.command(agent, "--land", "--check", check, "--setup", setup)
    for step in ("claim", "set-up", "agent", "push", "check1", "check", "land", "sweep"):
        (notes / "step").write_text(step)
        own = ["sh", "-c", f"""echo $$ >'{notes}/runner'; exec "$@" >/dev/null""", "sh", BEADS]
        assert subprocess.call([*own, *words], cwd=a.path, timeout=60) == -9, step
        eventually(lambda: not survivors(night))
    assert Events(a.beads(*words).stdout).end["worktrees"] == []
    assert len(night.note("pids").split()) == 3
    assert files_on(remote) == {f"try-{number}" for number in (1, 2, 3)}
    assert (len(history(remote)), a.show("x-1")["status"]) == (1, "closed")
    assert a.api.stats()["cost"]["tries"] == night.starts("x-1") == 3 and failures(a, "x-1") == []
    assert len(a.git("worktree", "list").splitlines()) == 1


def test_work_that_has_landed_is_not_done_again_by_another_machine(pair, remote):
    a, b = map(Night, pair)
    kill = f"grep -q refs/heads/main && kill -9 $(cat {a.notes}/runner)"
    hook = script(remote.path / "hooks/post-receive", kill)
    run = a.start(
        f'until test -f "$NOTES/runner"; do sleep 0.1; done; {WORKS}', "--land", "--no-check"
    )
    (a.notes / "runner").write_text(str(run.pid))
    run.communicate(timeout=60)
    hook.unlink()
    b.land(WORKS, "--time", "60s")
    assert (run.returncode, a.starts("x-1"), b.clone.show("x-1")["status"]) == (-9, 1, "closed")


def test_another_machine_takes_over_from_one_that_died_which_keeps_its_files(pair, remote):
    a, b = map(Night, pair)
    run = a.start("echo >unsent; sleep 300", "--lease", "3s")
    eventually((a.worktree("x-1") / "unsent").exists)
    run.kill()
    run.communicate()
    assert b.land(WORKS).end["landed"] == ["x-1"]
    events = a.land("false")
    assert (files_on(remote), events.end["worktrees"]) == ({"x-1"}, [str(a.worktree("x-1"))])
    assert files_on(a.clone, "run/x-1") == {"unsent"}


def test_a_runner_that_wakes_after_its_lease_leaves_the_winners_review_alone(pair):
    a, b = map(Night, pair)
    run = a.start('until test -f "$NOTES/go"; do sleep 0.1; done', "--lease", "3s")
    eventually(lambda: a.starts("x-1"))
    run.send_signal(signal.SIGSTOP)
    try:
        assert b.run(WORKS).of("x-1") == ["handed in"]
    finally:
        run.send_signal(signal.SIGCONT)
    assert Events(run.communicate(timeout=60)[0]).of("x-1") == ["stopped"]
    assert (inbox(a.clone), a.starts("x-1")) == ({"x-1": "review"}, 2)


def test_a_few_stale_issues_do_not_stop_every_run(night):
    stale = ["x-a", "x-b", "x-c"]
    night.clone.add(*stale, priority=0)
    agent = by_issue(a="", b="", c="")
    night.land(agent, code=1)
    assert night.land(agent).end["landed"] == ["x-1"]
    assert inbox(night.clone) == dict.fromkeys(stale, "failing")


def test_a_worktree_that_git_is_still_making_fails_no_sync(pair):
    a, b = pair
    a.git("worktree", "add", "-q", "../new")
    head = a.path / ".git/worktrees/new/HEAD"
    whole, tried = head.read_text(), a.path.parent / "tried"
    head.write_text("0" * 40 + "\n")
    b.add("x-2")
    b.api.sync()
    # It is finished once a first fetch has failed on it.
    mend = (
        f"""test ! -f {tried} || printf '{whole}' >{head}; touch {tried}; git upload-pack "$@" """
    )
    a.git("config", "remote.origin.uploadpack", script(a.path.parent / "upload", mend))
    a.api.sync()
    assert sorted(a.ids("list")) == ["x-1", "x-2"]


def test_a_run_outlasts_a_remote_that_is_away_when_its_lease_is_due(night, remote):
    there, away = remote.path, remote.path.with_name("away")
    agent = f"{WORKS}; mv {there} {away}; sleep 3; mv {away} {there}"
    events = night.land(agent, "--lease", "3s")
    assert events.end["landed"] == ["x-1"]
    assert "keeps trying" in events.named("warning")[0]["text"]


def test_a_paused_run_waits_for_the_machine_that_has_taken_its_work(night, pair):
    b = pair[1]
    night.clone.add("x-2", blocked_by=["x-1"])
    limit = """echo "{\\"type\\": \\"limit\\", \\"resets_at\\": $(($(date +%s) + 3000))}" """
    run = night.start(limit)
    try:
        eventually(lambda: b.api.sync() and b.api.get("x-1").attempts)
        b.api.claim("x-1")
        b.api.comment("x-1", "Mine now")
        b.api.sync()
        eventually(lambda: night.clone.api.get("x-1").comments)
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(3)
    finally:
        run.terminate()
        run.communicate(timeout=60)
