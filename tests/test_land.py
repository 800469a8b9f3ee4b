"""`land`: approved work reaches the default branch tested, once, and nothing else does."""

import os
import shutil
import signal
import subprocess

import pytest
from land_support import commit, files_on, hand_in, history, lead, outcomes
from support import BEADS, INTERRUPTIBLE, at_once, eventually, is_running, run, script, sync

from gitbeads.issues.edit import Edit
from gitbeads.steering import asking

METHODS = ["merge", "squash", "rebase"]
LINES = "".join(f"line {n}\n" for n in range(30))


@pytest.fixture
def team(world, remote):
    """An author's clone, and the lander's."""
    author = world.clone(remote, "author")
    author.api.sync()
    return author, world.clone(remote, "lander")


@pytest.fixture
def tested(world):
    """A check that passes, and a function that gives the commits that it was run on."""
    (log := world.path / "tested").touch()
    return f"git rev-parse HEAD >>{log}", lambda: log.read_text().split()


def status(clone, id):
    clone.api.sync()
    return clone.api.get(id).status


@pytest.mark.parametrize("method", METHODS)
def test_work_lands_in_order_tested_and_closes(team, remote, tested, method):
    author, lander = team
    check, seen = tested
    author.api.set_setting("land.method", method)
    hand_in(author, "x-old", {"old": "1"})
    hand_in(author, "x-new", {"new": "1"})
    hand_in(author, "x-urgent", {"urgent": "1"}, priority=0)
    hand_in(author, "x-unseen", {"unseen": "1"}, approve=False)
    author.add("x-next", blocked_by="x-old")
    author.git("checkout", "-q", "x-old")
    commit(author, {"late": "not approved"})
    author.git("push", "-q", "origin", "x-old")
    author.api.sync()

    report = lander.json("land", "--check", check)

    assert outcomes(report) == [(id, "landed") for id in ("x-urgent", "x-old", "x-new")]
    assert history(remote) == seen() == [one["commit"] for one in report["results"]]
    assert files_on(remote) == {"old", "new", "urgent"}
    assert bool(remote.git("rev-list", "--merges", "main")) == (method == "merge")
    assert report["results"][1]["unblocked"] == ["x-next"]
    assert "has moved" in report["results"][1]["reason"]
    assert "later changes are left out" in lander.show("x-old")["comments"][0]["text"]
    assert [status(author, id) for id in ("x-old", "x-new", "x-urgent")] == ["closed"] * 3
    assert author.show("x-new")["attempts"][0]["check"]["commit"] == history(remote)[-1]
    assert "No approved work" in lander.beads("land", "--check", "false").stdout
    if method != "merge":
        assert set(remote.git("log", "--format=%an", "main").split()) == {"seed", "author"}


def test_it_needs_a_check_which_never_comes_through_a_sync(team, remote, world):
    author, lander = team
    author.api.set_setting("check.command", f"touch {world.path}/ran")
    author.api.set_setting("worktree.setup", f"touch {world.path}/ran")
    hand_in(author, "x-1", {"one": "1"})
    author.api.sync()
    assert "--no-check" in lander.error("land", code=2)["hint"]
    lander.beads("land", "--check", "", code=2)
    lander.beads("land", "--check", "true", "--no-check", code=2)
    lander.beads("land", "--check", "true", "--at", "HEAD", code=1)
    assert history(remote) == []
    assert "untested" in lander.beads("land", "--no-check").stdout
    assert files_on(remote) == {"one"}
    assert not (world.path / "ran").exists()


def test_a_conflict_and_two_that_fail_together_go_back_and_the_rest_lands(team, remote):
    author, lander = team
    hand_in(author, "x-1", {"a": "1", "same": "one"})
    hand_in(author, "x-2", {"same": "two"})
    hand_in(author, "x-3", {"b": "1"})
    hand_in(author, "x-4", {"c": "1"})
    author.api.sync()
    check = "if [ -f a ] && [ -f b ]; then seq 500; echo a and b clash; exit 3; fi"

    before = remote.git("for-each-ref")
    dry = lander.json("land", "--dry-run")
    assert [outcome for _, outcome in outcomes(dry)] == ["landed", "sent back", "landed", "landed"]
    assert dry["results"][1]["conflicts"] == ["same"]
    assert remote.git("for-each-ref") == before

    done = lander.beads("land", "--check", check, code=1)

    assert "Sent back x-2 to author" in done.stdout
    assert files_on(remote) == {"a", "same", "c"}
    author.api.sync()
    inbox = {one["id"]: one["text"] for one in author.api.inbox() if one["kind"] == "handoff"}
    assert "conflicts with origin/main in same" in inbox["x-2"]
    assert "exit code 3" in inbox["x-3"] and inbox["x-3"].endswith("a and b clash")
    assert "a and b clash" in author.beads("claim", "x-3").stdout


def test_a_check_that_fails_on_main_blames_nobody_and_work_that_mends_it_lands(team, remote):
    author, lander = team
    hand_in(author, "x-1", {"one": "1"})
    hand_in(author, "x-2", {"two": "1"}, on="x-1")
    author.api.sync()
    for options in (["--check", "test -f fix"], ["--check", "true", "--setup", "test -f fix"]):
        report = lander.json("land", *options, code=1)
        assert outcomes(report) == [("x-1", "waits"), ("x-2", "waits")]
        assert report["error"]["code"] == "check_failed"
        assert "on origin/main itself" in report["error"]["message"]
    hand_in(author, "x-3", {"fix": "1"})
    author.api.sync()
    report = lander.json("land", "--check", "test -f fix")
    assert outcomes(report) == [("x-3", "landed"), ("x-1", "landed"), ("x-2", "landed")]


def test_the_users_checkout_is_left_alone_and_no_file_of_it_helps_a_check(team, remote):
    author, _ = team
    commit(author, {".gitignore": "built\n"})
    author.git("push", "-q")
    author.git("remote", "set-url", "origin", "../remote.git")
    author.beads("init", "--remote", "origin")
    hand_in(author, "x-1", {"one": "1"})
    hand_in(author, "x-2", {"two": "1"})
    (author.path / "readme").write_text("stashed")
    author.git("stash")
    (author.path / "staged").write_text("1")
    author.git("add", "staged")
    (author.path / "env").write_text("1")

    def everything():
        words = ("status -s", "stash list", "branch -v", "worktree list", "diff --cached")
        return [author.git(*line.split()).replace("[behind 4] ", "") for line in words]

    before = everything()
    setup = 'test ! -e built && touch built && cp "$BEADS_CHECKOUT/env" .'
    author.api.set_setting("worktree.setup", setup)
    author.api.set_setting("check.command", "test -f built -a -f env -a ! -e staged")
    author.beads("land")
    assert everything() == before
    assert files_on(remote) == {".gitignore", "one", "two"}


def test_a_verdict_in_the_wrong_shape_counts_as_none(team):
    author, lander = team
    hand_in(author, "x-1", {"one": "1"}, approve=False)
    hand_in(author, "x-2", {"two": "1"}, on="x-1")

    def spoil(transaction):
        [review] = Edit.of(transaction, "x-1").requests()
        asking.finish(transaction, review, "Odd", approved="yes")

    author.api._space.write(spoil)
    author.api.sync()
    assert outcomes(lander.api.land(check="true")) == [("x-2", "waits")]


def test_a_dry_run_sees_an_ignored_file_and_one_where_a_folder_is_to_go(repo):
    repo.commit(readme="hello")
    hand_in(repo, "x-1", {"local.cfg": "1"}, push=False)
    hand_in(repo, "x-2", {"docs/page": "1"}, push=False)
    hand_in(repo, "x-3", {"folder/new": "1"}, push=False)
    (repo.path / ".git/info/exclude").write_text("*.cfg")
    (repo.path / "folder").mkdir()
    for name in ("local.cfg", "docs", "folder/mine"):
        (repo.path / name).write_text("mine")
    planned = outcomes(repo.api.land(dry_run=True))
    assert planned == [("x-1", "waits"), ("x-2", "waits"), ("x-3", "landed")]
    assert planned == outcomes(repo.api.land(check="true"))


def test_a_conflict_says_to_fetch_and_the_same_commit_is_warned_of_when_it_comes_back(team):
    author, lander = team
    hand_in(author, "x-1", {"f": "one"})
    hand_in(author, "x-2", {"f": "two"})
    author.api.sync()
    assert "Fetch, and merge origin/main" in lander.api.land(check="true").results[1].reason
    author.api.sync()
    author.git("checkout", "-q", "x-2")
    assert "very commit that was rejected" in author.beads("review", "request", "x-2").stderr
    commit(author, {"f": "one"})
    assert "rejected" not in author.beads("review", "request", "x-2").stderr


def test_work_that_undoes_the_work_below_is_not_said_to_have_no_changes(team):
    author, _ = team
    hand_in(author, "x-1", {"readme": "flag"})
    hand_in(author, "x-2", {"readme": "hello"}, on="x-1", approve=False)
    assert "changes" not in author.beads("review", "approve", "x-2", "--actor", "lead").stderr


def test_with_no_remote_the_local_branch_moves_even_when_it_is_checked_out(repo, world):
    repo.commit(readme="hello")
    repo.git("config", "merge.autoStash", "true")
    hand_in(repo, "x-1", {"readme": "changed"}, push=False)
    hand_in(repo, "x-2", {"two": "1"}, push=False)
    (repo.path / "readme").write_text("mine")
    planned = repo.api.land(dry_run=True)
    assert outcomes(planned) == [("x-1", "waits"), ("x-2", "landed")]
    assert "uncommitted changes to readme" in planned.results[0].reason

    report = repo.json("land", "--check", "true", code=1)

    assert outcomes(report) == [("x-1", "waits"), ("x-2", "landed")]
    assert "readme" in report["results"][0]["reason"]
    assert (repo.git("status", "-s"), repo.git("stash", "list")) == ("M readme", "")
    assert (repo.path / "two").exists() and repo.show("x-2")["status"] == "closed"
    repo.git("checkout", "-qfb", "elsewhere")
    repo.beads("land", "--check", "true")
    assert (repo.git("show", "main:readme"), repo.git("status", "-s")) == ("changed", "")
    assert (repo.path / "readme").read_text() == "hello"


@pytest.mark.parametrize("method", METHODS)
def test_a_stack_lands_from_the_bottom_although_its_top_is_more_urgent(team, remote, method):
    author, lander = team
    author.api.set_setting("land.method", method)
    hand_in(author, "x-other", {"other": "1"})
    hand_in(author, "x-1", {"f": "one\n"}, priority=3)
    hand_in(author, "x-2", {"f": "two\n"}, on="x-1", priority=3)
    hand_in(author, "x-3", {"f": "three\n"}, on="x-2", priority=0)
    author.api.sync()
    assert outcomes(lander.api.land(dry_run=True)) == [
        (id, "landed") for id in ("x-1", "x-2", "x-3", "x-other")
    ]
    lander.beads("land", "x-other", "--check", "true")
    assert outcomes(lander.api.land("x-2", check="true")) == [("x-1", "landed"), ("x-2", "landed")]
    assert [file["added"] for file in lander.api.review_diff("x-3").files] == [1]
    assert outcomes(lander.api.land(check="true")) == [("x-3", "landed")]
    assert [remote.git("show", f"{at}:f") for at in history(remote)[1:]] == ["one", "two", "three"]
    assert [status(author, id) for id in ("x-1", "x-2", "x-3")] == ["closed"] * 3


def test_work_on_top_of_what_is_not_approved_waits_and_none_of_it_is_run(team, remote, tested):
    author, lander = team
    check, seen = tested
    hand_in(author, "x-1", {"bad": "1", "good": "1"}, approve=False)
    hand_in(author, "x-2", {"two": "1"}, on="x-1")
    author.api.sync()
    assert "not approved" in lander.beads("land", "--check", check, code=1).stdout
    assert "not approved" in lander.error("land", "x-1", "--check", check, code=2)["message"]
    lander.api.reject("x-1", "Drop the bad file")
    assert "that was rejected. " in lander.beads("land", "--check", check, code=1).stdout
    assert seen() == []

    author.api.sync()
    author.git("checkout", "-q", "x-1")
    author.git("rm", "-q", "bad")
    author.git("commit", "-q", "--amend", "--no-edit")
    author.git("push", "-qf", "origin", "x-1")
    author.api.request_review("x-1")
    lead(author).approve("x-1")
    author.api.sync()
    assert outcomes(lander.api.land(check=check)) == [("x-1", "landed"), ("x-2", "sent back")]
    assert files_on(remote) == {"good"}


@pytest.mark.parametrize("method", METHODS)
def test_work_that_was_mended_on_top_of_the_next_takes_that_along(team, remote, method):
    author, lander = team
    author.api.set_setting("land.method", method)
    hand_in(author, "x-1", {"f": "wrong"}, approve=False)
    hand_in(author, "x-2", {"two": "1"}, on="x-1")
    lead(author).reject("x-1", "Wrong")
    author.git("checkout", "-q", "x-2")
    commit(author, {"f": "right"})
    author.git("push", "-q", "origin", "x-2")
    author.api.request_review("x-1")
    lead(author).approve("x-1")
    author.api.sync()
    assert outcomes(lander.api.land(check="grep -q right f")) == [
        ("x-1", "landed"),
        ("x-2", "landed"),
    ]
    assert [status(author, id) for id in ("x-1", "x-2")] == ["closed"] * 2


def test_commits_that_only_the_authors_main_has_do_not_ride_along(team, remote):
    author, lander = team
    commit(author, {"private": "never reviewed"})
    hand_in(author, "x-1", {"one": "1"})
    hand_in(author, "x-2", {"two": "1"}, on="origin/main", push=False)
    author.api.sync()
    reasons = [one.reason for one in lander.api.land(check="true").results]
    assert "commits that origin/main lacks" in reasons[0] and "must push x-2" in reasons[1]
    assert history(remote) == []


def test_a_rebase_keeps_commits_and_squashes_what_it_cannot_replay(team, remote):
    author, lander = team
    author.api.set_setting("land.method", "rebase")
    hand_in(author, "x-1", {"f": "one\n"})
    hand_in(author, "x-2", {"f": "two\n"})
    hand_in(author, "x-3", {"a": "1"}, approve=False)
    author.git("checkout", "-q", "x-3")
    commit(author, {"b": "1"}, "Second\n\nWith a body.")
    author.api.request_review("x-3")
    lead(author).approve("x-3")
    author.api.land(check="true")
    assert remote.git("log", "--format=%s", "-3").split("\n") == [
        "Second",
        "Work on x-3",
        "Work on x-1",
    ]

    author.git("checkout", "-q", "x-2")
    author.git("merge", "origin/main", code=1)
    commit(author, {"f": "both\n"}, "Resolve")
    author.add("x-9")
    commit(author, {"g": "1"}, "Also\n\nCloses: x-9")
    author.api.request_review("x-2")
    lead(author).approve("x-2")
    [result] = author.api.land(check="true").results
    assert "squashed" in result.reason and remote.git("show", "main:f") == "both"
    assert [status(lander, id) for id in ("x-2", "x-9")] == ["closed"] * 2


def test_if_main_moves_during_the_check_it_merges_and_tests_again(team, remote, world, tested):
    author, lander = team
    check, seen = tested
    hand_in(author, "x-1", {"one": "1"})
    author.api.sync()
    moved = commit(author, {"meanwhile": "1"})
    lander.beads(
        "land", "--check", f"{check}; git -C {author.path} push -q --no-verify origin main"
    )
    assert len(seen()) == 2 and history(remote) == [moved, seen()[1]]


def test_a_rejection_during_the_check_stops_it(team, remote):
    author, lander = team
    hand_in(author, "x-1", {"one": "1"})
    author.api.sync()
    check = f"cd {author.path}; beads review reject x-1 Wait; beads sync; sleep 2"
    assert "taken back" in lander.beads("land", "--check", check, code=1).stdout
    assert history(remote) == []


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_racing_landers_land_each_piece_once_and_nothing_untested(
    team, remote, world, tested, method
):
    author, lander = team
    check, seen = tested
    author.api.set_setting("land.method", method)
    commit(author, {".gitattributes": "log merge=union\n", "log": "start\n"})
    author.git("push", "-q")
    ids = [f"x-{n}" for n in range(6)]
    for id in ids:  # landing one twice would repeat its line, and git alone could not tell
        hand_in(author, id, {id: "1", "log": f"start\n{id}\n"})
    author.api.sync()
    landers = [lander, lander, world.clone(remote, "second"), world.clone(remote, "third")]
    reports = at_once([lambda c=c: c.json("land", "--check", check) for c in landers])
    made = [one["commit"] for report in reports for one in report["results"] if one["commit"]]
    assert sorted(made) == sorted(history(remote)[1:]) and len(made) == len(ids)
    assert set(made) <= set(seen())
    assert sorted(remote.git("show", "main:log").split()) == ["start", *ids]
    assert {status(author, id) for id in ids} == {"closed"}


@pytest.mark.slow
@pytest.mark.parametrize("where", ["remote", "local"])
def test_after_a_kill_at_any_step_main_is_tested_and_the_next_run_finishes(
    world, remote, tested, where
):
    """A step is a git process that changes something. The lander dies as that one ends."""
    check, seen = tested
    clone = world.clone(remote, "a")
    if where == "local":
        clone.git("remote", "remove", "origin")
        clone.git("config", "--remove-section", "beads")
    clone.api.set_setting("land.method", "squash")
    hand_in(clone, "x-1", {"f": "one"}, push=where == "remote")
    hand_in(clone, "x-2", {"f": "two"}, push=where == "remote")
    hand_in(clone, "x-3", {"f": "three"}, on="x-1", push=where == "remote")
    main, count = remote if where == "remote" else clone, world.path / "count"
    changing = "commit-tree|worktree|checkout|clean|push|fetch|update-ref|merge"
    script(
        world.path / "bin/git",
        f"""{shutil.which("git")} "$@"; code=$?
        for word; do case $word in {changing}) [ "$(ps -o comm= -p $PPID)" = beads ] &&
            echo >>{count} && [ "$(wc -l <{count})" = "$DIE_AT" ] && kill -9 $PPID ;; esac; done
        exit $code""",
    )
    for repo in (clone, remote):
        shutil.copytree(repo.path, f"{repo.path}-before")
    for step in range(1, 100):
        count.write_text("")
        env = {"PATH": f"{world.path}/bin:{os.environ['PATH']}", "DIE_AT": str(step)}
        was_killed = clone.beads("land", "--check", check, env=env, code=None).returncode < 0
        assert set(history(main)) <= set(seen())
        clone.beads("land", "--check", check, code=None)
        assert [main.git("show", f"{at}:f") for at in history(main)] == ["one", "three"], step
        assert set(history(main)) <= set(seen())
        assert [clone.api.get(f"x-{n}").status for n in (1, 2, 3)] == ["closed", "open", "closed"]
        assert len(clone.git("worktree", "list").splitlines()) == 1
        assert clone.git("status", "-s") == ""
        assert where == "local" or remote.tip == clone.tip
        if not was_killed:
            break
        for repo in (clone, remote):
            shutil.rmtree(repo.path)
            shutil.copytree(f"{repo.path}-before", repo.path)
    assert 8 < step < 99


def test_a_check_does_not_outlive_a_killed_lander(team, remote, world):
    author, _ = team
    hand_in(author, "x-1", {"one": "1"})
    pid = world.path / "pid"
    words = [BEADS, "land", "--check", f"sleep 300 & echo $! $PWD >{pid}; wait"]
    with subprocess.Popen(words, cwd=author.path) as lander:
        sleeper, folder = eventually(lambda: pid.exists() and pid.read_text().split())
        lander.send_signal(signal.SIGKILL)
    eventually(lambda: not is_running(sleeper))
    author.beads("land", "--check", "true")
    assert files_on(remote) == {"one"} and not os.path.exists(folder)


def test_a_refusal_by_policy_or_by_a_hook_is_no_lost_race_and_blames_nobody(team, remote, tested):
    author, _ = team
    check, seen = tested
    hand_in(author, "x-1", {"one": "1"})
    hand_in(author, "x-2", {"two": "1"})
    hand_in(author, "x-3", {"three": "1"})
    rule = script(
        remote.path / "hooks/update", '[ "$1" != refs/heads/main ] || { echo Use a PR; exit 1; }'
    )
    report = author.json("land", "--check", check, code=1)
    assert report["error"]["code"] == "remote_refused" and "Use a PR" in report["error"]["message"]
    assert outcomes(report) == [(f"x-{n}", "waits") for n in (1, 2, 3)] and len(seen()) == 2
    rule.unlink()
    script(author.path / ".git/hooks/pre-push", "test ! -f two || { echo No twos; exit 1; }")
    done = author.beads("land", "--check", check, code=1)
    assert (
        "Landed x-1" in done.stdout and "pre-push hook" in done.stderr and "No twos" in done.stderr
    )
    assert [one["id"] for one in author.api.inbox() if one["kind"] == "merge"] == ["x-2"]


@pytest.mark.slow
def test_a_protected_branch_on_a_real_forge(world, gitea):
    url = gitea.new_repository()
    clone = world.clone(url, "a")
    hand_in(clone, "x-1", {"one": "1"})
    rules = f"repos/agent/{url.rpartition('/')[2].removesuffix('.git')}/branch_protections"
    gitea.call(rules, rule_name="main", enable_push=False)
    done = clone.beads("land", "--check", "true", code=1)
    assert "by its own rules" in done.stderr and "protected branch" in done.stderr
    assert "pull request" in done.stderr and "open-sesame" not in done.stdout + done.stderr
    gitea.call(f"{rules}/main", "PATCH", enable_push=True)
    assert "Landed x-1" in clone.beads("land", "--check", "true").stdout
    assert status(world.clone(url, "b"), "x-1") == "closed"


@pytest.mark.parametrize(
    "options", ["--depth=1", "--depth=1 --branch=other", "--filter=tree:0", "--bare"]
)
def test_it_lands_from_a_partial_clone_with_no_name_of_its_own(team, remote, world, options):
    author, _ = team
    remote.git("config", "uploadpack.allowFilter", "true")
    commit(author, {"f": LINES})
    hand_in(author, "x-1", {"f": LINES.replace("line 1\n", "first\n")})
    for n in range(3):
        commit(author, {"f": f"{LINES}end {n}\n"})
    author.git("push", "-q", "origin", "main", "main:other")
    author.api.sync()
    ci = world.clone(remote, "ci", *options.split())
    ci.git("config", "--unset", "user.name")
    env = {"GIT_CONFIG_GLOBAL": os.devnull, "BEADS_ACTOR": "ci"}
    assert "merges cleanly" in ci.beads("review", "diff", "x-1", env=env).stdout
    ci.beads("land", "--check", "grep -q first f && grep -q 'end 2' f", env=env)
    assert status(author, "x-1") == "closed"


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_an_issue_made_on_an_isolated_branch_lands_with_it(team, remote, method):
    author, lander = team
    author.api.set_setting("land.method", method)
    author.git("checkout", "-qb", "work")
    author.api.isolate()
    author.add("x-1", "x-found")
    commit(author, {"one": "1"})
    author.git("push", "-q", "origin", "work")
    author.api.request_review("x-1")
    lead(author).approve("x-1")
    author.api.sync()
    assert [file["path"] for file in lander.api.review_diff("x-1").files] == ["one"]
    assert outcomes(lander.api.land(check="true")) == [("x-1", "landed")]
    assert (status(lander, "x-1"), status(lander, "x-found")) == ("closed", "open")


def test_in_stealth_mode_the_code_lands_and_says_nothing_of_the_issues(world, remote):
    clone = world.clone(remote, "a", init=False)
    clone.api.init(stealth=True)
    clone.add("x-secret")
    clone.git("checkout", "-qb", "work")
    commit(clone, {"one": "1"})
    clone.api.request_review("x-secret")
    clone.api.approve("x-secret")
    clone.beads("land", "--check", "true")
    assert files_on(remote) == {"one"} and clone.show("x-secret")["status"] == "closed"
    assert "secret" not in remote.git("log", "--all") and "beads" not in remote.git("for-each-ref")


def test_required_proof_holds_work_back_that_lacks_it(team, remote):
    author, _ = team
    hand_in(author, "x-1", {"one": "1"})
    hand_in(author, "x-own", {"own": "1"}, approve=False)
    author.api.approve("x-own")
    author.api.set_setting("close.require", "check,review")
    assert {outcome for _, outcome in outcomes(author.api.land(no_check=True))} == {"waits"}
    assert outcomes(author.api.land(check="true")) == [("x-1", "landed"), ("x-own", "waits")]
    assert status(author, "x-1") == "closed"
    author.beads("check")


def test_naming_nothing_lands_nothing_and_naming_what_has_landed_is_no_error(team, remote):
    author, lander = team
    hand_in(author, "x-1", {"one": "1"})
    author.api.sync()
    assert lander.api.land([], check="true").results == []
    for _ in range(2):
        assert outcomes(lander.json("land", "x-1", "--check", "true")) == [("x-1", "landed")]
    sync(author, lander)
    assert len(history(remote)) == 1
    run(remote.path, "git", "fsck", "--strict")


@pytest.mark.parametrize(
    "line",
    [
        "gate add x-1 --person lead",
        "gate add x-1 --until 2099-01-01",
        "ask x-1 May-it-ship? --blocking",
        "dep add x-1 x-blocker",
        "update x-1 --defer 2099-01-01",
    ],
)
def test_what_an_issue_waits_for_holds_its_landing_up_unless_it_is_forced(team, remote, line):
    author, _ = team
    hand_in(author, "x-1", {"one": "1"})
    author.add("x-blocker")
    assert outcomes(author.json("land", "--check", f"beads {line}", code=1)) == [("x-1", "waits")]
    assert outcomes(author.api.land(dry_run=True)) == [("x-1", "waits")]
    author.beads("land", "--force", "--check", "true", code=2)
    assert history(remote) == []
    author.beads("land", "x-1", "--force", "--check", "true")
    assert files_on(remote) == {"one"}


def test_approved_work_lands_after_its_approved_blocker(team):
    author, _ = team
    hand_in(author, "x-1", {"one": "1"}, priority=3)
    hand_in(author, "x-2", {"two": "1"})
    hand_in(author, "x-3", {"three": "1"}, priority=0, blocked_by="x-1")
    assert outcomes(author.api.land(check="true")) == [(f"x-{n}", "landed") for n in (1, 3, 2)]


@pytest.mark.parametrize("is_rebased", [False, True])
@pytest.mark.parametrize(
    "line", ["close x-1", "update x-1 --status deferred", "delete x-1", "review reject x-1 No"]
)
def test_work_that_was_dropped_or_withdrawn_lands_under_no_other(team, remote, line, is_rebased):
    author, _ = team
    hand_in(author, "x-1", {"one": "1"}, approve=False)
    hand_in(author, "x-2", {"two": "1"}, on="x-1", approve=False)
    author.beads(*line.split())
    if is_rebased:
        commit(author, {"meanwhile": "1"})
        author.git("push", "-q")
        author.git("rebase", "-q", "main", "x-2")
        author.api.request_review("x-2")
    lead(author).approve("x-2")
    assert author.api.review_diff("x-2").includes == ["x-1"]
    assert outcomes(author.api.land(check="true")) == [("x-2", "waits")]
    assert "one" not in files_on(remote)


def test_work_that_has_merged_what_replaced_the_work_below_it_lands(team, remote):
    author, _ = team
    hand_in(author, "x-0", {"f": "zero\n"})
    hand_in(author, "x-1", {"f": "one\n"})
    hand_in(author, "x-2", {"two": "1"}, on="x-1")
    author.api.land(check="true")
    for id in ("x-1", "x-2"):
        author.git("checkout", "-q", id)
        if id == "x-1":
            author.git("reset", "-q", "--hard", "origin/main")
            commit(author, {"f": "both\n"})
        else:
            author.git("merge", "-q", "-X", "theirs", "--no-edit", "origin/main")
        author.api.request_review(id)
        lead(author).approve(id)
        assert outcomes(author.api.land(id, check="true")) == [(id, "landed")]
    assert remote.git("show", "main:f") == "both"


@pytest.mark.parametrize("method", METHODS)
def test_work_that_was_reverted_and_mended_lands_whole(team, remote, method):
    author, _ = team
    author.api.set_setting("land.method", method)
    hand_in(author, "x-1", {"feature": "1"})
    author.api.land(check="true")
    author.git("pull", "-q")
    author.git("revert", "--no-edit", *(["-m1"] if method == "merge" else []), "HEAD")
    author.git("push", "-q")
    lead(author).reject("x-1", "It needs a flag")
    author.git("checkout", "-q", "x-1")
    commit(author, {"flag": "1"})
    author.api.request_review("x-1")
    assert [file["path"] for file in author.api.review_diff("x-1").files] == ["feature", "flag"]
    lead(author).approve("x-1")
    author.beads("land", "--check", "true")
    assert files_on(remote) == {"feature", "flag"} and status(author, "x-1") == "closed"


@pytest.mark.parametrize("method", METHODS)
def test_work_on_top_does_not_bring_back_what_was_reverted_below_it(team, remote, method):
    author, lander = team
    author.api.set_setting("land.method", method)
    hand_in(author, "x-1", {"one": "1"})
    hand_in(author, "x-2", {"two": "1"}, on="x-1")
    author.api.sync()
    lander.api.land("x-1", check="true")
    lander.git("pull", "-q")
    lander.git("revert", "--no-edit", *(["-m1"] if method == "merge" else []), "HEAD")
    lander.git("push", "-q")
    lander.api.reopen("x-1")
    [result] = lander.api.land(check="true").results
    if method == "squash":
        assert "whose approval no longer stands" in result.reason and files_on(remote) == set()
    else:
        assert result.outcome == "landed" and files_on(remote) == {"two"}


def test_a_squash_closes_nothing_for_a_commit_that_its_branch_has_reverted(team):
    author, _ = team
    author.api.set_setting("land.method", "squash")
    author.add("x-other")
    hand_in(author, "x-1", {"one": "1"}, approve=False)
    author.git("checkout", "-q", "x-1")
    commit(author, {"other": "1"}, "Also\n\nCloses: x-other")
    author.git("revert", "--no-edit", "HEAD")
    author.api.request_review("x-1")
    lead(author).approve("x-1")
    author.beads("land", "--check", "true")
    assert (status(author, "x-1"), status(author, "x-other")) == ("closed", "open")


def test_a_merge_that_is_not_pushed_has_not_landed(team):
    author, _ = team
    hand_in(author, "x-1", {"one": "1"})
    author.git("merge", "-q", "x-1")
    for ids in ([], ["x-1"]):
        assert "in this clone alone" in author.beads("land", *ids, "--no-check", code=1).stdout


def test_a_piece_that_cannot_be_checked_out_holds_up_no_other(team, remote):
    author, _ = team
    hand_in(author, "x-1", {".gitattributes": "big filter=absent\n", "big": "1"})
    hand_in(author, "x-2", {"two": "1"})
    author.git("config", "filter.absent.required", "true")
    author.git("config", "filter.absent.smudge", "false")
    assert outcomes(author.api.land(check="true")) == [("x-1", "waits"), ("x-2", "landed")]


def test_two_landers_send_a_piece_back_once(team, world, remote):
    author, lander = team
    hand_in(author, "x-1", {"bad": "1"})
    author.api.sync()
    landers = [lander, world.clone(remote, "second")]
    at_once([lambda c=c: c.beads("land", "--check", "test ! -f bad", code=None) for c in landers])
    sync(author, *landers)
    assert len(author.show("x-1")["comments"]) == 1 and author.api.conflicts() == []


@pytest.mark.parametrize("method", ["squash", "rebase"])
@pytest.mark.parametrize("id", ["x-1", "x-next"])
def test_work_that_takes_out_what_has_landed_from_its_branch_lands_too(team, remote, method, id):
    author, _ = team
    author.api.set_setting("land.method", method)
    author.add("x-next")
    hand_in(author, "x-0", {"zero": "1"})
    hand_in(author, "x-1", {"kept": "one", "gone": "1", "later": "1"})
    author.api.land(check="true")
    author.git("checkout", "-q", "x-1")
    for removed, changed in (("gone", None), ("later", "two")):
        author.api.reopen(id)
        author.git("rm", "-q", removed)
        author.commit("Remove")
        if changed:
            commit(author, {"kept": changed})
        author.api.request_review(id)
        assert removed in [file["path"] for file in author.api.review_diff(id).files]
        assert lead(author).approve(id).status == "in_progress"
        assert outcomes(author.api.land(check="true")) == [(id, "landed")]
        assert removed not in files_on(remote) and status(author, id) == "closed"
    assert remote.git("show", "main:kept") == "two"


def test_a_removal_is_not_taken_for_landed_by_an_author_who_is_behind(team, remote):
    author, lander = team
    author.api.set_setting("land.method", "squash")
    hand_in(author, "x-1", {"kept": "1", "gone": "1"})
    author.api.sync()
    lander.api.land(check="true")
    author.api.sync()
    author.api.reopen("x-1")
    author.git("checkout", "-q", "x-1")
    author.git("rm", "-q", "gone")
    author.commit("Remove")
    author.git("push", "-q", "origin", "x-1")
    author.api.request_review("x-1")
    author.api.sync()
    assert [file["path"] for file in lander.api.review_diff("x-1").files] == ["gone"]
    assert lander.api.approve("x-1").status == "in_progress"
    lander.beads("land", "--check", "true")
    assert files_on(remote) == {"kept"}


def test_stacked_work_that_undoes_the_work_below_is_not_closed_by_that(team, remote):
    author, _ = team
    author.api.set_setting("land.method", "squash")
    hand_in(author, "x-1", {"kept": "1", "gone": "1"})
    author.add("x-2")
    author.git("checkout", "-qb", "x-2", "x-1")
    author.git("rm", "-q", "gone")
    author.commit("Remove")
    author.api.request_review("x-2")
    lead(author).approve("x-2")
    author.beads("land", "x-1", "--check", "true")
    assert status(author, "x-2") == "in_progress"
    author.beads("land", "--check", "true")
    assert files_on(remote) == {"kept"} and status(author, "x-2") == "closed"


def test_work_that_is_held_back_lands_inside_no_other(team, remote):
    author, _ = team
    hand_in(author, "x-1", {"one": "1"})
    author.add("x-2")
    author.git("checkout", "-q", "x-1")
    author.api.request_review("x-2")
    lead(author).approve("x-2")
    gate = author.api.add_gate("x-2", person="lead")
    assert outcomes(author.api.land(check="true")) == [("x-1", "waits"), ("x-2", "waits")]
    author.api.open_gate(gate["id"])
    assert "it goes with x-1" in author.beads("land", "--dry-run").stdout
    assert outcomes(author.api.land(check="true")) == [("x-1", "landed"), ("x-2", "landed")]


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_a_commit_from_the_middle_of_rejected_work_lands_under_no_other(team, remote, method):
    author, _ = team
    author.api.set_setting("land.method", method)
    first = hand_in(author, "x-1", {"f": "bad"}, approve=False)
    author.git("checkout", "-q", "x-1")
    commit(author, {"more": "1"})
    author.api.request_review("x-1")
    hand_in(author, "x-3", {"three": "1"}, on="x-1", approve=False)
    for id in ("x-1", "x-3"):
        lead(author).reject(id, "Bad")
    author.git("checkout", "-q", "x-1")
    commit(author, {"more": "2"})
    hand_in(author, "x-2", {"two": "1"}, on=first)
    assert author.api.review_diff("x-2").includes == ["x-1"]
    assert outcomes(author.api.land(check="true")) == [("x-2", "waits")]


def test_rejected_work_on_top_holds_up_none_below_it(team):
    author, _ = team
    hand_in(author, "x-1", {"one": "1"}, approve=False)
    author.git("checkout", "-q", "x-1")
    commit(author, {"more": "1"})
    author.api.request_review("x-1")
    lead(author).approve("x-1")
    hand_in(author, "x-2", {"two": "1"}, on="x-1", approve=False)
    hand_in(author, "x-3", {"three": "1"}, on="x-1")
    lead(author).reject("x-2", "Bad")
    assert outcomes(author.api.land(check="true")) == [("x-1", "landed"), ("x-3", "landed")]


def test_reverted_work_can_be_picked_anew_and_is_named_while_it_stays_out(team, remote):
    author, _ = team
    tip = hand_in(author, "x-1", {"feature": "1"})
    author.api.land(check="true")
    author.git("pull", "-q")
    author.git("revert", "--no-edit", "-m1", "HEAD")
    author.git("push", "-q")
    author.add("x-2")
    author.git("checkout", "-qb", "again")
    author.git("cherry-pick", tip)
    author.api.request_review("x-2")
    lead(author).approve("x-2")
    assert outcomes(author.api.land(dry_run=True)) == [("x-2", "landed")]

    author.api.reopen("x-1")
    author.git("checkout", "-qB", "x-1", "main")
    commit(author, {"flag": "1"})
    author.api.request_review("x-1")
    assert "does not bring it back" in author.beads("review", "diff", "x-1").stdout


def test_an_interruption_says_what_has_landed(team):
    author, _ = team
    hand_in(author, "x-1", {"one": "1"})
    hand_in(author, "x-2", {"two": "1"})
    check = "test ! -f two || { kill -INT $PPID; sleep 60; }"
    words = (*INTERRUPTIBLE, "land", "--check", check)
    assert "x-1 landed before" in run(author.path, *words, code=130).stderr
    assert len(author.git("worktree", "list").splitlines()) == 1
