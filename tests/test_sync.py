import json
import subprocess

import pytest
from support import (
    BEADS,
    MAIN,
    eventually,
    is_running,
    partial_clone_after_a_fetch,
    run,
    script,
    sync,
)

from gitbeads.model import times


@pytest.mark.slow
def test_offline_edits_to_one_issue_merge_and_touch_nothing_else(pair):
    a, b = pair
    (a.path / "staged").write_text("x")
    a.git("add", "staged")
    (a.path / "readme").write_text("edited")
    looks = (("status", "--porcelain"), ("branch", "-av"), ("ls-files", "-s"), ("stash", "list"))
    before = [a.git(*words) for words in looks]
    a.beads("update", "x-1", "-p", "0", "--append-notes", "from a")
    b.beads("update", "x-1", "--title", "New", "--append-notes", "from b")
    assert a.json("sync")["pushed"] == 1
    report = b.json("sync")
    assert [report[k] for k in ("created", "updated", "unchanged", "pushed", "conflicts")] == [
        0,
        1,
        0,
        1,
        [],
    ]
    a.beads("sync")
    assert a.tree == b.tree
    issue = a.show("x-1")
    assert (issue["title"], issue["priority"], issue["notes"]) == ("New", 0, "from a\nfrom b")
    assert [a.git(*words) for words in looks] == before
    assert not (a.path / ".git/FETCH_HEAD").exists()


@pytest.mark.slow
def test_a_displaced_value_is_reported_and_can_be_read(pair):
    a, b = pair
    a.beads("update", "x-1", "--title", "Earlier")
    b.beads("update", "x-1", "--title", "Later")
    b.beads("sync")
    [conflict] = a.json("sync")["conflicts"]
    assert (conflict["field"], conflict["kept"], conflict["displaced"]) == (
        "title",
        "Later",
        "Earlier",
    )
    assert a.show("x-1", "--at", conflict["displaced_in"])["title"] == "Earlier"


@pytest.mark.slow
def test_starting_work_does_not_undo_a_close_elsewhere(pair):
    a, b = pair
    a.api.close("x-1", "done")
    b.api.update("x-1", status="in_progress")
    sync(a, b)
    assert b.api.get("x-1").status == "closed"


@pytest.mark.slow
def test_plain_fetch_pull_and_push_keep_writes_and_send_code(pair, remote):
    a, b = pair
    b.add("x-b")
    b.beads("sync")
    a.add("x-a")
    a.git("fetch", "--prune")
    a.git("pull", "--ff-only")
    assert sorted(a.ids("list")) == ["x-1", "x-a", "x-b"]
    head = a.commit()
    a.git("push")
    assert remote.git("rev-parse", "main") == head
    assert "beads" not in a.git("branch", "-a")


@pytest.mark.parametrize("shallow_data", [False, True])
@pytest.mark.slow
def test_a_shallow_clone_adds_to_the_whole_history(world, pair, remote, shallow_data):
    a, _ = pair
    ci = world.clone(remote, "ci", "--depth=1", init=False)
    if shallow_data:
        ci.git("fetch", "--depth=1", "origin", f"{MAIN}:{MAIN}")
    ci.beads("init")
    ci.add("x-ci")
    a.add("x-2")
    a.beads("sync")
    ci.beads("sync")
    remote.git("merge-base", "--is-ancestor", a.tip, MAIN)
    remote.git("fsck", "--strict")
    assert sorted(remote.ids("list")) == ["x-1", "x-2", "x-ci"]


def test_a_partial_clone_gets_whole_records_even_from_a_plain_fetch(world, pair, remote):
    c = partial_clone_after_a_fetch(world, pair[0], remote)
    assert sorted(c.ids("list")) == ["x-1", "x-2"]


def test_refs_deleted_by_a_mirror_push_are_published_again(world, pair, remote):
    a, _ = pair
    world.clone(remote, "plain", init=False).git("push", "--mirror")
    assert remote.git("for-each-ref", "refs/beads") == ""
    a.git("fetch", "--prune")
    assert "published again" in a.beads("sync").stderr
    assert remote.tip == a.tip
    assert a.ids("list") == ["x-1"]


@pytest.mark.slow
def test_a_host_that_takes_only_branches(world, remote):
    script(remote.path / "hooks/update", 'case "$1" in refs/heads/*) ;; *) exit 1;; esac')
    a = world.clone(remote, "a")
    a.add("x-1")
    assert "git beads config set sync.refs refs/heads/beads/" in a.error("sync")["hint"]
    a.beads("config", "set", "sync.refs", "refs/heads/beads/")
    a.beads("sync")
    b = world.clone(remote, "b", "--depth=1")
    b.add("x-2")
    b.beads("sync")
    a.git("pull")
    assert sorted(a.ids("list")) == ["x-1", "x-2"]


def test_a_code_branch_called_beads_main_is_not_taken_for_data(world, remote):
    remote.git("branch", "beads/main", "main")
    a = world.clone(remote, "a")
    assert a.json("sync")["published"]
    assert remote.git("rev-parse", "refs/heads/beads/main") == remote.git("rev-parse", "main")


@pytest.mark.slow
def test_two_separate_starts_merge_and_keep_the_first_prefix(world, remote, monkeypatch):
    a = world.clone(remote, "first")
    later = times.now() + times.DAY
    monkeypatch.setattr(times, "now", lambda: later)
    b = world.clone(remote, "second")
    a.add("x-a")
    b.add("x-b")
    a.api.sync()
    assert b.json("sync")["conflicts"] == []
    sync(a, b)
    assert sorted(a.ids("list")) == ["x-a", "x-b"]
    assert b.json("create", "T")["id"].startswith("first-")


def test_a_fresh_clone_is_told_how_to_get_the_data(world, pair, remote):
    fresh = world.clone(remote, "fresh", init=False)
    for words in (["ready"], ["show", "x-1"], ["create", "T"]):
        assert "git beads init" in fresh.error(*words)["hint"]
    assert fresh.json("sync")["created"] == 1
    assert fresh.ids("ready") == ["x-1"]


def test_init_offline_succeeds_and_an_empty_list_points_to_sync(world, remote):
    a = world.clone(remote, "a", init=False)
    a.git("remote", "set-url", "origin", world.path / "gone")
    assert a.json("init")["reached"] is False
    assert "git beads sync" in a.beads("ready").stdout


@pytest.mark.parametrize("how", ["insteadOf", "pushurl", "pushInsteadOf", "sshCommand", "relative"])
@pytest.mark.slow
def test_sync_works_wherever_git_push_does(world, pair, remote, how):
    a, b = pair
    a.git("remote", "set-url", "origin", "/nowhere/remote.git")
    if how == "pushurl":
        a.git("config", "remote.origin.pushurl", remote.path)
    elif how == "sshCommand":
        a.git("remote", "set-url", "origin", f"localhost:{remote.path}")
        a.git("config", "core.sshCommand", script(world.path / "shell", 'shift; exec sh -c "$*"'))
        a.git("config", "ssh.variant", "simple")
    elif how == "relative":
        a.git("remote", "set-url", "origin", "../remote.git")
    else:
        a.git("config", f"url.{world.path}/.{how}", "/nowhere/")
    b.add("x-b")
    b.api.sync()
    a.add("x-a")
    (a.path / "sub").mkdir()
    run(a.path / "sub", BEADS, "sync")
    assert sorted(remote.ids("list")) == ["x-1", "x-a", "x-b"]


@pytest.mark.slow
def test_a_fork_that_is_only_pushed_to_is_merged_too(world, pair, remote):
    a, b = pair
    fork = world.bare("fork.git")
    b.add("x-fork")
    b.beads("sync", fork.path)
    a.git("config", "remote.origin.pushurl", fork.path)
    a.add("x-a")
    a.beads("sync")
    assert sorted(fork.ids("list")) == ["x-1", "x-a", "x-fork"]
    assert remote.ids("list") == ["x-1"]


@pytest.mark.slow
def test_a_remote_that_hangs_gets_a_bounded_wait_and_leaves_no_process(hanging):
    a, pid = hanging
    a.beads("config", "set", "sync.timeout", "1")
    error = a.error("sync", code=5, timeout=30)
    assert "within 1 seconds" in error["message"]
    assert "safe" in error["hint"]
    eventually(lambda: not is_running(int(pid.read_text())))


def test_a_sync_that_hangs_blocks_no_write_and_takes_its_children_when_ended(hanging):
    a, pid = hanging
    with subprocess.Popen([BEADS, "sync"], cwd=a.path, stdin=subprocess.DEVNULL) as child:
        eventually(lambda: pid.exists() and pid.read_text())
        a.beads("create", "Meanwhile", timeout=20)
        child.terminate()
    eventually(lambda: not is_running(int(pid.read_text())))


@pytest.mark.slow
def test_a_password_is_not_asked_for_without_a_terminal(pair, http_remote):
    a, _ = pair
    a.git("remote", "set-url", "origin", http_remote.url_without_password)
    assert "credential helper" in a.error("sync", code=5, timeout=30)["hint"]
    a.git("remote", "set-url", "origin", http_remote.url.replace("sesame", "wrong-secret"))
    assert "wrong-secret" not in json.dumps(a.error("sync", code=5))
    a.git("remote", "set-url", "origin", http_remote.url)
    a.add("x-2")
    assert a.json("sync")["pushed"] == 1


def test_only_the_chosen_remote_gets_the_issues(world, remote):
    private = world.bare("private.git")
    a = world.clone(remote, "a", init=False)
    a.git("remote", "add", "mine", private.path)
    assert "mine" in a.beads("init", "--remote", "mine").stdout
    a.add("x-secret")
    a.beads("init")
    a.beads("sync")
    a.git("push", "--all", "origin")
    assert private.ids("list") == ["x-secret"]
    assert remote.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"


@pytest.mark.slow
def test_stealth_pushes_nothing_until_it_is_turned_off(world, remote):
    a = world.clone(remote, "a", init=False)
    assert a.json("init", "--stealth")["remote"] is None
    a.add("x-secret")
    assert a.json("init")["stealth"]
    for words in (["sync"], ["sync", "origin"], ["sync", "--push", str(remote.path)]):
        assert a.error(*words)["code"] == "no_remote"
    assert remote.git("for-each-ref", "refs/beads") == ""
    a.beads("init", "--no-stealth")
    assert a.json("sync")["pushed"] == 1


@pytest.mark.slow
def test_a_stale_clone_does_not_bring_back_a_deleted_issue(pair):
    a, b = pair
    a.beads("delete", "x-1")
    b.beads("update", "x-1", "--title", "Edited later")
    sync(a, b)
    assert b.ids("list", "--all") == []
    assert "git beads restore x-1" in b.error("close", "x-1", code=3)["hint"]
    assert b.ids("list", "--status", "deleted") == ["x-1"]
    b.beads("restore", "x-1")
    sync(a, b)
    assert a.json("ready")[0]["title"] == "Edited later"


@pytest.mark.slow
def test_unknown_keys_and_files_survive_edits_and_merges(pair):
    a, b = pair
    path = a.path_of("x-1")
    future = [5, "later", {"deep": [1, b"\0"]}]
    a.write_blobs({path: a.read_blob(path) | {"future": future}, "plans/readme": {"a": 1}})
    a.beads("update", "x-1", "-p", "0")
    b.beads("close", "x-1")
    sync(a, b)
    assert b.read_blob(path)["future"] == future
    assert b.read_blob("plans/readme") == {"a": 1}


def test_a_newer_format_is_read_but_never_written(pair, remote):
    a, _ = pair
    remote.write_blobs({"meta": {"format": "gitbeads", "version": 3, "epoch": 0}})
    theirs = remote.tip
    a.add("x-2")
    assert "Upgrade" in a.error("sync")["hint"]
    assert remote.ids("list") == ["x-1"]
    assert remote.error("create", "T")["code"] == "newer_format"
    assert remote.tip == theirs
    assert sorted(a.ids("list")) == ["x-1", "x-2"]


@pytest.mark.slow
def test_children_and_comments_from_two_clones_are_all_kept(pair):
    for clone in pair:
        clone.beads("create", "Child", "--parent", "x-1")
        clone.beads("comment", "x-1", "Same words")
    sync(*pair)
    assert len(set(pair[0].ids("list", "--parent", "x-1"))) == 2
    assert [comment["author"] for comment in pair[0].json("comments", "x-1")] == ["a", "b"]


@pytest.mark.slow
def test_one_name_on_two_clones_keeps_both_and_says_how_to_rename(pair):
    a, b = pair
    a.beads("create", "From a", "--id", "x-same")
    b.beads("create", "From b", "--id", "x-same")
    a.beads("dep", "add", "x-1", "x-same")
    a.beads("sync")
    assert "two issues are called x-same" in b.beads("sync").stderr
    error = b.error("close", "x-same")
    assert "From a" in error["message"]
    assert "From b" in error["message"]
    b.beads(*error["hint"].split("`")[1].replace("NEW-ID", "x-other").split()[2:])
    assert b.show(b.show("x-1")["blocked_by"][0])["title"] == "From a"


@pytest.mark.slow
def test_a_sync_with_nothing_new_makes_no_commit(pair, remote):
    a, b = pair
    before = (a.tip, a.show("x-1"))
    for clone in (a, b, a):
        assert clone.beads("sync").stdout == "origin: 0 created, 0 updated, 1 unchanged; 0 pushed\n"
    assert (b.tip, b.show("x-1")) == before
    assert remote.tip == a.tip == b.tip


@pytest.mark.slow
def test_an_edit_beats_what_it_saw_whatever_the_clocks_say(pair, monkeypatch):
    a, b = pair
    now = times.now()
    for clone, days, title in ((a, 365, "fast"), (b, -365, "slow"), (a, 0, "right")):
        monkeypatch.setattr(times, "now", lambda days=days: now + days * times.DAY)
        clone.api.update("x-1", title=title)
        sync(a, b)
        assert a.api.get("x-1").title == title


def test_tied_stamps_have_one_winner(pair, monkeypatch):
    now = times.now()
    monkeypatch.setattr(times, "now", lambda: now)
    for clone, title in zip(pair, "ZA", strict=True):
        clone.actor = "same"
        clone.api.update("x-1", title=title)
    sync(*pair)
    assert pair[1].api.get("x-1").title == "Z"


@pytest.mark.slow
def test_a_cycle_made_by_a_merge_is_reported(pair):
    a, b = pair
    a.add("x-2")
    sync(a, b)
    a.beads("dep", "add", "x-1", "x-2")
    b.beads("dep", "add", "x-2", "x-1")
    a.beads("sync")
    assert "x-1 -> x-2 -> x-1" in b.beads("sync").stderr
    assert b.beads("dep", "cycles").stdout == "x-1 -> x-2 -> x-1\n"
    assert b.ids("ready") == []


@pytest.mark.slow
def test_bad_or_absent_records_on_the_remote_never_replace_good_ones(world, pair, remote):
    a, _ = pair
    a.add("x-2")
    a.api.sync()
    junk = f"issues/00/{'0' * 32}.bead"
    remote.write_blobs({a.path_of("x-1"): b"junk", a.path_of("x-2"): None, junk: b"\xff"})
    warnings = a.beads("sync").stderr
    assert a.path_of("x-1") in warnings
    assert junk in warnings
    assert sorted(world.clone(remote, "c").ids("list")) == ["x-1", "x-2"]


def test_refs_of_other_tools_are_left_alone(pair, remote):
    a, _ = pair
    code = remote.git("rev-parse", "main")
    remote.git("update-ref", "refs/beads/meta", code)
    a.git("update-ref", "refs/beads/backup/1", code)
    a.add("x-2")
    assert a.beads("sync").stderr == ""
    assert remote.git("for-each-ref", "--format=%(refname)", "refs/beads").split() == [
        MAIN,
        "refs/beads/meta",
        "refs/beads/sessions",
    ]


def test_somebody_elses_data_at_our_ref_is_not_overwritten(world, remote):
    remote.git("update-ref", MAIN, "main")
    a = world.clone(remote, "a", init=False)
    assert "does not hold gitbeads data" in a.error("init")["message"]
    a.beads("config", "set", "sync.refs", "refs/gitbeads/")
    a.beads("init")
    a.beads("sync")
    assert remote.tip == remote.git("rev-parse", "main")


@pytest.mark.slow
def test_pull_and_push_alone(pair, remote):
    a, b = pair
    a.add("x-a")
    b.add("x-b")
    assert a.json("sync", "--push")["pushed"] == 1
    assert b.json("sync", "--pull")["created"] == 1
    assert sorted(remote.ids("list")) == ["x-1", "x-a"]


@pytest.mark.slow
def test_clones_that_sync_at_once_all_get_through(world, pair, remote):
    clones = [*pair, *(world.clone(remote, f"c{n}") for n in range(4))]
    for clone in clones:
        clone.add(f"x-{clone.actor}")
    children = [
        subprocess.Popen([BEADS, "sync"], cwd=clone.path, stdout=subprocess.DEVNULL)
        for clone in (*clones, *pair)
    ]
    assert [child.wait() for child in children] == [0] * 8
    assert len(remote.ids("list")) == 7


def test_a_remote_name_is_never_an_option(pair):
    a, _ = pair
    assert a.error("sync", "--", "--upload-pack=touch /x")["code"] == "no_remote"
    assert "origin" in a.error("sync", "orign")["hint"]


def test_the_users_pre_push_hook_is_not_run_for_data(pair):
    a, _ = pair
    script(a.path / ".git/hooks/pre-push", "exit 1")
    a.add("x-2")
    assert a.json("sync")["pushed"] == 1


@pytest.mark.slow
def test_edits_that_cross_without_displacing_anything_are_still_mentioned(pair):
    a, b = pair
    a.add("x-a", "x-b", "x-2")
    sync(a, b)
    for clone in pair:
        clone.api.update("x-1", parent=f"x-{clone.actor}")
    a.api.delete("x-2")
    b.api.comment("x-2", "Important")
    a.api.sync()
    warnings = b.beads("sync").stderr
    assert "x-1 got a new parent on each side" in warnings
    assert "x-2 was deleted on one side" in warnings


def test_a_deleted_ref_comes_back_with_what_was_never_pushed(pair):
    a, _ = pair
    a.add("x-2")
    a.git("update-ref", "-d", MAIN)
    assert a.ids("list") == ["x-2", "x-1"]
