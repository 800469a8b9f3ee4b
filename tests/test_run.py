"""`run`: the loop, and how a try is judged."""

import os
import pty
import subprocess

import pytest
from land_support import commit, files_on, history
from run_support import GITHUB, WORKS, Night, by_issue, failures, inbox
from support import BEADS, edge, jsonl, record, script, sync

pytestmark = pytest.mark.slow


@pytest.fixture
def night(pair):
    return Night(pair[0])


def test_a_backlog_lands_in_order_and_leaves_nothing_behind(night, remote):
    a = night.clone
    a.add("x-epic", issue_type="epic", description="Keep the schema as it is")
    a.add("x-2", parent="x-epic", description="A long text. " * 1000 + "Its last words.")
    a.add("x-3", blocked_by="x-epic")
    a.git("checkout", "-qb", "mine")
    a.commit(mine="not for the agents")
    (a.path / ".env").write_text("PORT=1")
    usage = """echo '{"type": "usage", "input_tokens": 70, "output_tokens": 30, "usd": 0.25}'"""
    agent = by_issue(
        **{
            "2": f'env | grep ^BEADS_ >"$NOTES/env"; test -f .env && {WORKS}; {usage}',
            "3": f"test -f x-2 && {WORKS} && git add x-3 && git commit -qm 'My own words'",
        }
    )
    setup = 'cp "$BEADS_CHECKOUT/.env" .'
    events = night.land(agent, "-j2", "--setup", setup, check='test -f "$BEADS_ISSUE"; touch junk')

    assert (events.end["reason"], sorted(events.end["landed"])) == ("done", ["x-1", "x-2", "x-3"])
    assert files_on(remote) == {"x-1", "x-2", "x-3"}
    assert "My own words" in remote.git("log", "--format=%s", "main")
    assert (a.ids("list"), night.starts("x-epic"), inbox(a)) == ([], 0, {})
    assert "Its last words." in night.prompt("x-2", 1)
    assert "Keep the schema as it is" in night.prompt("x-2", 1)
    for name in ("ISSUE=x-2", "ACTOR=runner", "SESSION=beads-try-", "SLOT="):
        assert f"BEADS_{name}" in night.note("env")
    assert remote.git("branch", "--format=%(refname:short)") == "main"
    assert a.git("branch", "--format=%(refname:short)").split() == ["main", "mine"]
    assert len(a.git("worktree", "list").splitlines()) == 1
    assert not night.worktree("").exists()
    assert remote.tip == a.tip
    assert all("junk" in one["files"] for one in a.api.snapshots()) and a.api.snapshots()
    assert not any(one["session"].startswith("beads-try") for one in a.api.sessions())

    cost = events.end["cost"]
    assert (cost["tries"], cost["usd"], cost["without_usd"]) == (3, 0.25, 2)
    assert a.json("stats")["cost"] == cost
    assert [one["cost"] for one in a.json("digest") if one["actor"] == "runner"] == [cost]
    assert "100 tokens, $0.25" in a.beads("show", "x-2").stdout
    assert "tokens unknown, cost unknown" in a.beads("show", "x-1").stdout
    assert a.api.stats(ids="x-1")["cost"]["usd"] is None


def test_neither_its_word_nor_its_exit_code_gets_work_through(night, remote):
    a = night.clone
    a.add("x-liar", "x-crash", "x-bad")
    a.add("x-after", blocked_by="x-liar")
    lie = (
        "git beads close x-liar -r Done; git beads review request x-liar; git beads approve x-liar"
    )
    agent = by_issue(
        liar=f"{lie}; git beads review approve x-liar; git beads close x-liar; exit 0",
        crash="echo $TRY >half; exit 1",
        bad="echo $TRY >bad",
    )
    events = night.land(agent, "-j3", check="if test -f bad; then echo It is bad; false; fi")

    assert events.of("x-liar") == ["unchanged"] * 2
    assert events.of("x-crash") == events.of("x-bad") == ["failed"] * 3
    assert (files_on(remote), night.starts("x-after")) == ({"x-1"}, 0)
    assert inbox(a) == dict.fromkeys(("x-liar", "x-crash", "x-bad"), "failing")
    assert {one["id"] for one in events.end["waiting"]} == {*inbox(a)}
    assert "It is bad" in night.prompt("x-bad", 2)
    assert events.end["worktrees"] and remote.git("show", "run/x-crash:half") == "3"

    a.api.comment("x-bad", "Remove the file")
    events = night.land("git rm -q bad; echo >good")
    assert events.end["landed"] == ["x-bad"]
    assert "Remove the file" in night.prompt("x-bad", 4)


def test_another_machine_gets_the_files_the_checkpoint_and_the_failure(pair, remote):
    a, b = map(Night, pair)
    spend = """echo '{"type": "usage", "usd": 2}'"""
    note = "git beads checkpoint --next 'Parse the tabs'"
    agent = (
        f"echo half >half; {note}; {spend}; echo Chatter; echo Segfault near {GITHUB} >&2; exit 9"
    )
    events = a.land(agent, "--max-usd", "1")
    assert (events.end["reason"], events.of("x-1")) == ("cap", ["failed"])
    [log] = (a.clone.path / ".git/beads/tries").iterdir()
    assert "Chatter" in log.read_text() and GITHUB not in log.read_text() + str(events)
    assert log.stat().st_mode & 0o77 == 0

    assert b.land("true", check="test -f half").end["landed"] == ["x-1"]
    for text in ("Parse the tabs", "exited with 9", "Segfault near [redacted]"):
        assert text in b.prompt("x-1", 2)
    assert "Chatter" not in b.prompt("x-1", 2)
    assert files_on(remote) == {"half"}
    assert a.land("false").end["worktrees"] == []
    a.clone.api.purge("Chatter")
    assert "Chatter" not in log.read_text()


def test_a_question_parks_its_issue_at_no_cost(night):
    a = night.clone
    a.add("x-file")
    asks = "echo >begun; git beads ask x-1 'Which port?' --blocking; exit 1"
    agent = by_issue(**{"1": asks, "file": "echo 'Which name?' >.beads-question"})
    events = night.land(agent, "--tries", "1")
    assert events.of("x-1") == events.of("x-file") == ["asked"]
    assert inbox(a) == {"x-1": "question", "x-file": "question"}

    a.api.answer("x-1", "Port 8080")
    a.api.answer("x-file", "Call it Ada")
    assert sorted(night.land(WORKS, "--tries", "1").end["landed"]) == ["x-1", "x-file"]
    assert "Port 8080" in night.prompt("x-1", 2) and "Call it Ada" in night.prompt("x-file", 2)
    assert {*a.git("ls-tree", "--name-only", "origin/main").split()} == {
        *("readme", "begun", "x-1", "x-file")
    }


def test_a_required_review_holds_work_and_a_rejection_resumes_it(pair, remote):
    a, b = map(Night, pair)
    a.clone.api.set_setting("close.require", "review")
    a.clone.add("x-2", priority=3)
    events = a.land(WORKS, "--max-reviews", "1", "-j2")
    assert (events.end["reason"], events.of("x-1"), events.of("x-2")) == ("cap", ["handed in"], [])
    assert history(remote) == [] and a.worktree("x-1").exists()

    a.clone.api.reject("x-1", "Say more")
    a.clone.api.sync()
    events = b.land('test $TRY = 2 || echo more >>"$BEADS_ISSUE"', "--id", "x-1")
    assert events.of("x-1") == ["unchanged", "handed in"]
    assert "Say more" in b.prompt("x-1", 2)
    assert failures(b.clone, "x-1") == ["The agent ended, but the work is still as it was rejected"]

    b.clone.api.approve("x-1")
    assert b.land("false", "--id", "x-1").end["landed"] == ["x-1"]
    assert remote.git("show", "main:x-1") == "done\nmore"


def test_work_that_conflicts_resumes_in_the_merge_and_no_marker_lands(night, pair, remote):
    b = pair[1]
    commit(b, {"readme": "theirs\n"})
    agent = f"""case $TRY in
        1) echo ours >readme; git -C '{b.path}' push -q --no-verify origin main;;
        2) echo >other;;
        3) grep -c '^<<<<<<<' readme >"$NOTES/markers"; echo both >readme;;
    esac"""
    events = night.land(agent)
    assert events.of("x-1") == ["handed in", "sent back", "failed", "handed in", "landed"]
    assert "Resolve the conflicts in: readme" in night.prompt("x-1", 2)
    assert "it left conflicts in readme" in night.prompt("x-1", 3)
    assert (night.note("markers"), remote.git("show", "main:readme")) == ("1", "both")


def test_work_that_never_lands_goes_to_the_inbox(night, remote):
    events = night.land("echo $TRY >bad", "--tries", "2", check='test -n "$BEADS_SLOT" -o ! -f bad')
    assert events.of("x-1") == [*["handed in", "sent back"] * 2, "given up"]
    assert (inbox(night.clone), history(remote)) == ({"x-1": "failing"}, [])


def test_whatever_an_agent_does_to_git_its_work_is_kept(night, remote):
    a = night.clone
    a.add("x-switch", "x-push", "x-repo")
    pushes = "git add .; git commit -qm one; git push -q origin HEAD; git commit -q --amend -m two"
    agent = by_issue(
        switch=f"git checkout -qb elsewhere; {WORKS}; touch $(git rev-parse --git-dir)/index.lock",
        push=f"{WORKS}; {pushes}",
        repo=f"{WORKS}; git init -q inner; echo >inner/file",
    )
    events = night.land(agent, "-j3", "--tries", "1")
    assert files_on(remote) == {"x-1", "x-switch", "x-push"}
    assert "a repository inside the project: inner/" in failures(a, "x-repo")[0]
    assert events.end["worktrees"] == [str(night.worktree("x-repo"))]


def test_a_worktree_with_more_than_what_landed_stays(night, remote):
    a = night.clone
    a.add("x-2")
    night.run(WORKS, "-j2")
    (night.worktree("x-1") / "idea").write_text("mine")
    commit(type(a)(night.worktree("x-2")), {"later": "mine"})
    for id in ("x-1", "x-2"):
        a.api.approve(id)
    events = night.land("false")
    assert files_on(remote) == {"x-1", "x-2"}
    assert sorted(events.end["worktrees"]) == [str(night.worktree(id)) for id in ("x-1", "x-2")]


def test_a_credential_that_an_agent_leaves_is_not_pushed(night, remote):
    night.clone.add("x-tests")
    agent = by_issue(
        **{
            "1": f"echo {GITHUB} >token; echo '* -diff' >.gitattributes",
            "tests": "echo 'password = \"x9k2m4qz\"' >t.py",
        }
    )
    events = night.land(agent)
    assert (events.of("x-1"), files_on(remote)) == (["asked"], {"t.py"})
    assert remote.git("branch", "--format=%(refname:short)") == "main"
    assert "a credential in token" in night.clone.api.inbox()[0]["text"]


def test_text_from_outside_is_run_only_if_it_is_named_or_assigned(night):
    a = night.clone
    a.load(
        record("y-1", labels=["fine"]),
        record("y-2", assignee="runner"),
        record("y-3", dependencies=[edge("x-1")]),
    )

    def planned(*filters):
        found = a.json("run", "--dry-run", *filters, "--", "cat")
        return [(one["id"], one["wave"]) for one in found["issues"]]

    for vague in ([], ["-p2"], ["--where", "priority=2 AND NOT label=x OR label=x"]):
        assert planned(*vague) == [("x-1", 1)]
    assert planned("--label", "fine") == [("y-1", 1)]
    assert sorted(planned("--where", "priority=2 OR label=fine")) == [("x-1", 1), ("y-1", 1)]
    a.api.update("y-3", assignee="runner")
    assert planned() == [("x-1", 1), ("y-3", 2)]
    assert a.ids("list", "--status", "closed") == []

    events = night.land("test $BEADS_ISSUE.$TRY != y-3.1 && " + WORKS)
    assert events.end["landed"] == ["x-1", "y-3"]
    assert "y-1" in events.end["passed_over"][0] and night.starts("y-2") == 0
    assert "y-1" not in night.prompt("y-3", 2)


def test_text_from_outside_gets_in_neither_by_force_nor_through_a_parent(night):
    a = night.clone
    a.load(
        record("y-1", issue_type="epic", title="FOREIGN epic"),
        record("y-2", issue_type="decision", status="closed", description="FOREIGN decision"),
        record("y-3", dependencies=[edge("y-1", "parent-child")]),
    )
    a.api.create("Ours", id="x-2", parent="y-1")
    a.beads("dep", "add", "x-2", "y-2", "--type", "related")
    a.api.update("y-3", assignee="runner")
    forced = record("x-1", description="FOREIGN task", assignee="runner")
    a.beads("import", "-", "--overwrite", stdin=jsonl(forced))

    def quoted(*filters):
        found = a.json("run", "--dry-run", *filters, "--", "cat")
        return {one["id"]: one["prompt"].count("FOREIGN") for one in found["issues"]}

    assert quoted() == {"x-2": 0, "y-3": 1}
    assert quoted("--parent", "y-1") == {"x-2": 2, "y-3": 1}
    night.run(f'git beads prime >"$NOTES/$BEADS_ISSUE.recap"; {WORKS}')
    for told in (night.prompt("x-2", 1), night.note("x-2.recap")):
        assert "FOREIGN" not in told and told.count("is left out") == 2
    assert "FOREIGN epic" in night.note("y-3.recap") and night.starts("x-1") == 0


@pytest.mark.parametrize("mode", ["stealth", "isolated", "no remote"])
def test_it_lands_in_every_kind_of_project(world, remote, mode):
    a = world.clone(remote, "a", init=False)
    if mode == "no remote":
        a.git("remote", "remove", "origin")
    a.api.init(stealth=mode == "stealth")
    if mode == "isolated":
        a.api.isolate_new_branches()
        a.api.set_setting("land.method", "squash")
    a.add("x-1")
    a.add("x-2", blocked_by="x-1")
    agent = 'git beads comment $BEADS_ISSUE "Said there"; echo $(ls) >"made-$(ls | wc -l)"'
    events = Night(a).land(agent)
    assert (events.end["landed"], events.end["worktrees"]) == (["x-1", "x-2"], [])
    landed = a if mode == "no remote" else remote
    assert len(files_on(landed)) == 2
    assert [one["text"] for one in a.api.get("x-2").comments] == ["Said there"]
    if mode == "stealth":
        assert "x-" not in remote.git("log", "--all", "--format=%B") + remote.git("show-ref")


def test_two_machines_share_a_backlog_and_wait_for_each_other(pair, remote):
    a, b = map(Night, pair)
    a.clone.add("x-2", "x-3", blocked_by="x-1")
    sync(*pair)
    # The first waits until the second run does; the others, until both machines are at work.
    agent = f"""until test -f "$NOTES/go"; do sleep 0.1; done; {WORKS}
    test $BEADS_ISSUE = x-1 || until test -f "$NOTES/x-2" -a -f "$NOTES/x-3"; do sleep 0.1; done"""
    runs = [one.start(agent, "--land", "--check", "test -f x-1 -o ! -f x-2") for one in (a, b)]
    firsts = [run.stdout.readline() for run in runs]
    assert sum("in others' hands: x-1" in line for line in firsts) == 1
    (a.notes / "go").touch()
    assert [run.wait(120) for run in runs] == [0, 0]
    assert [a.starts(id) for id in ("x-1", "x-2", "x-3")] == [1, 1, 1]
    assert len(history(remote)) == 3


def test_a_terminal_has_live_lines_in_which_a_title_stays_text(night):
    night.clone.api.update("x-1", title="Red \x1b[31m alert")
    ours, theirs = pty.openpty()
    agent = script(night.notes / "agent", f"sleep 1.5; {WORKS}")
    words, env = [BEADS, "run", "--", agent], os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    subprocess.run(words, cwd=night.clone.path, stdout=theirs, env=env, check=True)
    os.close(theirs)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    assert "[1] x-1 try 1, working" in shown and "It waits for a review" in shown
    assert "\x1b[31m alert" not in shown


def test_a_wrong_order_is_refused_before_anything_is_claimed(night):
    a, tip = night.clone, night.clone.tip
    for words, cause in {
        (): "there is no agent",
        ("--host", "hal"): "no host called",
        ("--host", "codex", "--", "cat"): "is none",
        ("--", "no-such-agent"): "not on PATH",
        ("--land", "--", "cat"): "there is no check",
        ("--max-usd", "0", "--", "cat"): "cannot be '0'",
        ("--at", "-1s", "--", "cat"): "as it is now",
    }.items():
        assert cause in a.error("run", *words, code=2)["message"]
    assert a.tip == tip


def test_work_does_not_land_over_what_a_person_has_said_meanwhile(night, pair, remote):
    a, b = pair
    a.add("x-answer", "x-human", "x-theirs", "x-aside")
    person = f"BEADS_SESSION= git beads -C '{b.path}' --actor lead"

    def meanwhile(words):
        return f"git beads sync; {person} sync; {person} {words}; {person} sync; {WORKS}"

    agent = by_issue(
        **{"1": f"test $TRY = 1 || exit 0; {meanwhile('update x-1 -d Keep-the-table')}"},
        answer="test $TRY = 1 || exit 0; git beads ask x-answer Which --blocking; "
        + meanwhile("answer x-answer This-one")
        + "; git beads sync",
        human=f"git beads label add x-human human; {WORKS}",
        theirs=meanwhile("handoff x-theirs --to bob"),
        aside="git beads ask x-aside 'May I?'",
    )
    events = night.land(agent, "--tries", "1")
    assert events.of("x-1") == events.of("x-answer") == ["overtaken", "handed in", "landed"]
    assert "Keep-the-table" in night.prompt("x-1", 2) and "This-one" in night.prompt("x-answer", 2)
    assert events.of("x-human") == events.of("x-aside") == ["asked"]
    assert (files_on(remote), a.show("x-theirs")["assignee"]) == ({"x-1", "x-answer"}, "bob")


def test_an_agent_cannot_talk_its_way_past_the_run(night, remote):
    a = night.clone
    a.api.set_setting("check.command", "test ! -f bad")
    a.add("x-other", assignee="bob")
    a.add("x-after", blocked_by="x-other")
    a.load(record("y-1"))
    refused = ("delete x-other", "update y-1 -a runner", "config set close.require check", "undo")
    agent = f"""git beads close x-other; git config beads.checkcommand true; echo $TRY >bad
    git beads create Step --id x-step --parent x-1; git beads claim x-step; git beads close x-step
    {"".join(f'git beads {words} && echo >"$NOTES/allowed"; ' for words in refused)} true"""
    events = night.run(agent, "--land", "--tries", "2")
    assert (events.of("x-1"), history(remote)) == (["failed"] * 2, [])
    assert a.ids("list", "--status", "closed") == ["x-step"]
    assert (night.starts("allowed"), night.starts("y-1"), night.starts("x-after")) == (0, 0, 0)


def test_issues_that_all_change_one_line_take_turns_and_all_land(night, remote):
    night.clone.add("x-2", "x-3")
    agent = """until test $(ls "$NOTES" | grep -c '[.]1$') = 3; do sleep 0.1; done
    { grep '^x' readme; echo $BEADS_ISSUE; } | sort -u >new; mv new readme"""
    events = night.land(agent, "-j3", "--tries", "1")
    assert remote.git("show", "main:readme").split() == ["x-1", "x-2", "x-3"]
    assert events.end["cost"]["tries"] == 5


def test_an_issue_that_its_agent_splits_closes_after_its_parts(night, remote):
    a = night.clone
    a.api.isolate_new_branches()
    a.api.set_setting("export.path", "issues.jsonl")
    split = "test $TRY = 2 || git beads create Part --id x-part --parent x-1"
    events = night.land(by_issue(**{"1": split}))
    assert events.of("x-1") == ["put aside", "handed in"]
    assert (a.ids("list"), files_on(remote), events.end["worktrees"]) == ([], {"x-part"}, [])


def test_the_next_try_gets_the_stash_and_the_first_failure_of_a_long_check(night):
    agent = "test $TRY = 1 && echo >half && git stash -uq && exit 1; test -f half && echo >$TRY"
    check = "seq 500; echo 'not ok 7 - tabs' $MY_API_KEY; seq 500; test -f 3"
    events = night.land(agent, check=check, env={"MY_API_KEY": "0f3a9c71b2d84e56"})
    assert events.of("x-1") == ["failed", "failed", "handed in", "landed"]
    assert "> not ok 7 - tabs [redacted]\n" in night.prompt("x-1", 3)


def test_a_submodules_only_commit_and_a_persons_branch_are_left_alone(world, night, remote):
    a, library = night.clone, world.repo("library")
    library.commit()
    a.git("submodule", "add", "-q", library.path, "library")
    a.commit()
    a.git("push", "-q", "origin", "main")
    a.add("x-mine")
    a.git("branch", "run/x-mine", a.git("commit-tree", "-p", "HEAD", "-m", "Mine", "HEAD^{tree}"))
    agent = "git -C library commit -q --allow-empty -m Inside"
    events = night.land(agent, "--tries", "1", "--setup", "git submodule update --init")
    assert "no remote of library has the commit" in failures(a, "x-1")[0]
    assert (inbox(a), len(history(remote))) == ({"x-1": "failing", "x-mine": "question"}, 1)
    assert events.end["worktrees"] == [str(night.worktree("x-1"))]
    assert a.git("log", "-1", "--format=%s", "run/x-mine") == "Mine"


def test_a_conflict_with_no_markers_is_not_settled_by_chance(night, pair, remote):
    b = pair[1]
    b.git("rm", "-q", "readme")
    b.commit()
    agent = f"""case $TRY in
        1) echo ours >readme; git -C '{b.path}' push -q --no-verify origin main;;
        2) git merge --abort; echo >other;;
        3) echo >more;;
        4) rm readme .beads-conflicts;;
    esac"""
    events = night.land(agent, "--tries", "4")
    assert events.of("x-1")[2:] == ["failed", "failed", "handed in", "landed"]
    assert "has left conflicts in: .beads-conflicts" in night.prompt("x-1", 4)
    assert remote.git("ls-tree", "--name-only", "main").split() == ["more", "other"]


def test_commits_that_are_not_the_issues_do_not_land_with_it(night, pair, remote):
    a, b = pair
    a.add("x-borrows", "x-closes", "x-other", priority=1)
    a.api.update("x-other", assignee="bob")
    a.git("checkout", "-qb", "private")
    a.commit(secret="plans")
    b.commit(mistake="oops")
    b.git("push", "-q", "origin", "main")
    rewrite = f"git -C '{remote.path}' update-ref refs/heads/main main~; git fetch -q origin"
    agent = by_issue(
        **{"1": f"{WORKS}; {rewrite}"},
        borrows="git merge -q --no-edit private",
        closes=f"{WORKS}; git add .; git commit -qm Work -m 'Closes: x-other'",
    )
    night.land(agent)
    assert inbox(a) == {"x-1": "question", "x-borrows": "question", "x-closes": "review"}
    assert history(remote) == [] and "run/x-borrows" not in remote.git("branch")


def test_a_branch_that_a_person_has_replaced_stays_replaced(night, pair, remote):
    a, b = pair
    night.land("echo >bad; exit 1", "--tries", "1")
    b.commit(better="start")
    b.git("push", "-q", "--force", "origin", "HEAD:refs/heads/run/x-1")
    a.api.reopen("x-1")
    moved = Night(type(a)(a.path.rename(a.path.with_name("renamed"))))
    assert moved.land(WORKS).end["landed"] == ["x-1"]
    assert files_on(remote) == {"better", "x-1"}


def test_an_agents_ordinary_habits_raise_no_alarm(world, night, pair, remote):
    a, b = pair
    library = world.repo("library")
    library.commit()
    b.git("submodule", "add", "-q", library.path, "library")
    b.commit(sample=GITHUB)
    b.git("push", "-q", "origin", "main")
    newer = library.commit("Newer")
    b.git("-C", "library", "pull", "-q")
    b.git("commit", "-qam", "Bump the library")
    agent = f"""if test $TRY = 1; then
        git checkout -qb helper; echo ' {GITHUB}' >sample; git commit -qam Tidy -m 'Closes: #12'
        git checkout -q -; exit 1
    fi
    git -C '{b.path}' push -q --no-verify origin main; git fetch -q
    git merge -q --no-edit helper origin/main; git beads --actor claude comment x-1 Done"""
    setup, check = "git submodule update --init", "git beads comment x-1 Covered"
    events = night.land(agent, "--setup", setup, check=check)
    assert events.of("x-1") == ["unchanged", "handed in", "landed"]
    assert (remote.git("rev-parse", "main:library"), inbox(a)) == (newer, {})


def test_work_inside_a_submodule_is_neither_dropped_nor_removed(world, night, remote):
    a, library = night.clone, world.repo("library")
    commit(library, {"version": "1\n"})
    a.git("submodule", "add", "-q", library.path, "library")
    a.commit()
    a.git("push", "-q", "origin", "main")
    a.add("x-unfetched")
    setup = "test $BEADS_ISSUE != x-1 || git submodule update --init"
    agent = "echo $TRY >>code; test $TRY != 1 || echo precious >>library/version"
    events = night.land(agent, "--setup", setup, "--tries", "2", "-j", "2")
    assert events.end["landed"] == []
    for id in ("x-1", "x-unfetched"):
        assert ["repository inside" in text for text in failures(a, id)] == [True, True]
        assert "precious" in (night.worktree(id) / "library" / "version").read_text()
