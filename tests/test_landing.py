"""Verdicts about commits, and whether their code has reached the default branch."""

import pytest
from support import Clone, sync
from test_growth import gits

from gitbeads import Tracker
from gitbeads.errors import InvalidInput, NothingToClaim

pytestmark = pytest.mark.slow
TEXT = "".join(f"line {number}\n" for number in range(40))


def edit(clone, old, new, message="Edit", file="text"):
    return clone.commit(message, **{file: (clone.path / file).read_text().replace(old, new)})


def do(clone, *lines):
    for line in lines:
        clone.git(*line.split())


def status(clone, id="x-1"):
    return clone.api.get(id).status


def inbox(clone):
    return [(item["kind"], item["issue_id"]) for item in clone.api.inbox()]


def approve(clone, id="x-1"):
    clone.api.request_review(id)
    return Tracker(clone.path, actor="lead").approve(id)


@pytest.fixture
def a(pair):
    """A clone on the branch `work`, which has two commits and is pushed."""
    a, _ = pair
    a.commit("Text", text=TEXT)
    do(a, "push -q", "checkout -qb work")
    edit(a, "line 10\n", "ten\n", "First")
    a.commit("Second", new="file")
    do(a, "push -q origin work")
    return a


@pytest.fixture
def forge(world, remote, a):
    """A plain clone whose main has changed a line near that work."""
    forge = world.clone(remote, "forge", init=False)
    edit(forge, "line 30\n", "thirty\n", "Meanwhile")
    do(forge, "push -q")
    return forge


WAYS = {
    "merge": ["merge --no-ff --no-edit origin/work"],
    "rebase": ["cherry-pick main..origin/work"],
    "squash": ["merge --squash origin/work", "commit -m Squashed"],
}


def land(forge, how):
    do(forge, "fetch -q", *WAYS[how], "push -q origin main :work")


@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize("then", ["nothing", "changed again", "reverted"])
def test_a_landing_is_seen_with_and_without_the_commits(world, remote, a, forge, how, then):
    approve(a)
    a.api.sync()
    before = forge.git("rev-parse", "HEAD")
    land(forge, how)
    if then == "changed again":
        edit(forge, "ten\n", "TEN\n")
    if then == "reverted":
        do(forge, f"restore --source {before} --staged --worktree .", "commit -m Revert")
    do(forge, "push -q")
    do(a, "fetch -q --prune")
    wanted = "in_progress" if then == "reverted" else "closed"
    assert (status(a), status(world.clone(remote, "stranger"))) == (wanted, wanted)


@pytest.mark.parametrize("attribute", ["merge=union", "merge=ours"])
def test_what_only_looks_like_the_code_is_not_it(a, attribute):
    approve(a)
    do(a, "config merge.ours.driver true", "checkout -q main")
    a.commit("Alike", **{".gitattributes": f"* {attribute}\n"}, new="file")
    edit(a, "line 20\n", "ten\n")
    edit(a, "line 10\n", "another\n")
    assert status(a) == "in_progress"


def test_a_merge_that_takes_nothing_is_no_landing(a):
    approve(a)
    do(a, "checkout -q main", "merge -s ours --no-edit work", "push -q")
    assert inbox(a) == [("merge", "x-1")]


def test_a_file_that_main_has_renamed(a):
    do(a, "reset -q --hard HEAD^")
    approve(a)
    do(a, "checkout -q main", "mv text renamed", "commit -m Rename", "push -q")
    assert status(a) == "in_progress"
    do(a, "merge --squash work", "commit -m Squashed", "push -q")
    assert status(a) == "closed"


@pytest.mark.parametrize("upper", ["work", "upper"])
def test_a_stack_lands_with_its_top(a, upper):
    a.add("x-2")
    approve(a)
    do(a, f"checkout -qB {upper}")
    edit(a, "ten\n", "better\n")
    approve(a, "x-2")
    do(a, "checkout -q main", f"merge --squash {upper}", "commit -m Both", "push -q")
    assert (status(a), status(a, "x-2")) == ("closed", "closed")


def test_the_top_of_a_stack_is_moved_onto_its_squashed_bottom(a):
    a.add("x-2")
    approve(a)
    do(a, "checkout -qb upper")
    edit(a, "ten\n", "better\n")
    approve(a, "x-2")
    do(a, "checkout -q main", "merge --squash work", "commit -m Lower", "push -q")
    assert (status(a), status(a, "x-2")) == ("closed", "in_progress")
    a.commit("Follow up", new="changed")
    do(a, "rebase -q --onto main work upper", "checkout -q main", "merge upper", "push -q")
    assert status(a, "x-2") == "closed"


def test_an_integration_branch_that_changed_it_further(a):
    approve(a)
    do(a, "checkout -qb gather main", "merge --no-ff --no-edit work")
    edit(a, "ten\n", "mended\n")
    assert status(a) == "in_progress"
    do(a, "checkout -q main", "merge --squash gather", "commit -m All", "push -q")
    assert status(a) == "closed"


@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize("change", ["commit", "amend"])
def test_an_approval_covers_no_later_change(world, remote, a, forge, how, change):
    a.api.set_setting("close.require", "review")
    approve(a)
    a.commit("Unreviewed", more="code")
    if change == "amend":
        do(a, "reset -q --soft HEAD^", "commit --amend --no-edit")
    do(a, "push -qf origin work")
    a.api.sync()
    land(forge, how)
    lead = world.clone(remote, "lead")
    assert inbox(lead) == [("review", "x-1")]
    for route in (lead.api.close, lead.api.open_gate):
        with pytest.raises(InvalidInput, match="requires a review"):
            route("x-1")
    assert (lead.api.approve("x-1").status, lead.api.check()) == ("closed", [])


def test_a_merge_commit_shows_later_changes_that_no_clone_saw(world, remote, a, forge):
    approve(a)
    a.api.sync()
    a.commit("Unreviewed", more="code")
    do(a, "push -q origin work")
    land(forge, "merge")
    assert inbox(world.clone(remote, "lead")) == [("review", "x-1")]


@pytest.mark.parametrize("update", ["rebase origin/main", "merge --no-edit origin/main"])
def test_it_covers_a_branch_that_was_brought_up_to_date(a, forge, update):
    approve(a)
    do(a, "fetch -q", update, "push -q origin work:main")
    assert status(a) == "closed"


def test_the_approved_commit_can_land_alone(a):
    tip = a.git("rev-parse", "HEAD")
    approve(a)
    a.commit("Unreviewed", more="code")
    assert "not approved" in a.api.inbox()[0]["text"]
    do(a, f"push -q origin {tip}:main")
    assert status(a) == "closed"


def test_a_branch_that_caught_up_after_its_landing_has_no_later_changes(a, forge):
    approve(a)
    land(forge, "merge")
    forge.commit("Somebody else's", other="code")
    do(forge, "push -q")
    do(a, "pull -q --prune --ff-only origin main")
    assert status(a) == "closed"


def test_new_work_under_an_old_branchs_name_closes_nothing(a):
    a.api.close("x-1", when_merged=True)
    do(a, "checkout -qB work main")
    a.commit("Other work", other="code")
    do(a, "push -q origin work:main")
    assert status(a) == "in_progress"


@pytest.mark.parametrize("how", ["approval", "trailer"])
def test_a_merge_counts_for_others_only_once_it_is_pushed(a, pair, how):
    b = pair[1]
    a.add("x-2", blocked_by="x-1")
    a.api.ask("x-1", "Which?")
    approve(a) if how == "approval" else a.commit("Done\n\nCloses: x-1")
    do(a, "checkout -q main", "merge --no-ff --no-edit work")
    assert "once main is pushed" in a.beads("list").stderr
    assert (a.ids("ready"), inbox(a)) == (["x-2"], [])
    sync(a, b)
    a.drop_index()
    assert status(a) == "closed" != status(b)
    assert a.show("x-1", "--at", a.tip)["status"] == status(b)
    do(a, "reset -q --hard origin/main")
    assert "not closed any more" in a.beads("list").stderr
    assert ("question", "x-1") in inbox(a)
    assert "x-2" not in a.ids("ready")
    do(a, "merge --no-ff --no-edit work", "push -q")
    sync(a, b)
    assert (status(b), inbox(b)) == ("closed", [])


@pytest.mark.parametrize("move", ["reopen", "reject"])
@pytest.mark.parametrize("is_pushed", [True, False])
def test_a_reopening_stands_against_a_clone_that_sees_the_merge_later(a, pair, move, is_pushed):
    b = pair[1]
    approve(a)
    sync(a, b)
    do(a, "checkout -q main", "merge work", *(["push -q"] if is_pushed else []))
    getattr(a.api, move)("x-1", "It is broken")
    do(a, "push -q")
    do(b, "fetch -q origin main")
    assert status(b) == "closed"
    sync(b, a)
    assert (status(a), status(b), a.api.conflicts()) == ("open", "open", [])


def test_the_remote_may_have_any_name_and_a_fork_is_not_it(world, a):
    fork = world.bare("fork.git")
    do(a, "remote rename origin team", f"remote add origin {fork.path}")
    a.api.close("x-1", when_merged=True)
    do(a, "push -q origin work:main")
    assert status(a) == "in_progress"
    do(a, "push -q team work:main")
    assert status(a) == "closed"


def test_a_plain_close_keeps_its_dependents_with_its_code(world, a, pair, forge):
    b = pair[1]
    a.add("x-epic", blocked_by="x-1", issue_type="epic")
    a.add("x-2", parent="x-epic")
    a.api.close("x-1")
    sync(a, b)
    assert ([issue.id for issue in a.api.next()], inbox(b)) == (["x-2"], [("unlanded", "x-1")])
    with pytest.raises(NothingToClaim) as refusal:
        b.api.claim_next()
    assert "lacks the code of x-1, which is on work" in refusal.value.hint
    land(forge, "squash")
    do(b, "fetch -q")
    assert (inbox(b), b.api.next()) == ([], [])
    do(b, "pull -q")
    assert b.api.claim_next().id == "x-2"


def test_a_close_may_have_no_code(a):
    a.add("x-2", "x-3", "x-4")
    a.beads("close", "x-1", "--no-code")
    a.beads("close", "--where", "id=x-2")
    a.api.add_dependency("x-3", "x-1", "duplicates")
    a.beads("close", "x-3", "x-4")
    assert inbox(a) == [("unlanded", "x-4")]
    a.beads("close", "x-4", "--no-code")
    assert inbox(a) == []


def test_a_gate_whose_branch_is_gone_is_in_the_inbox(a):
    a.api.add_gate("x-1", merged="origin/work")
    do(a, "checkout -q main")
    assert inbox(a) == []
    do(a, "branch -qD work", "push -q origin :work")
    [item] = a.api.inbox()
    a.beads(*item["command"].split())
    assert (item["kind"], a.ids("ready")) == ("stuck", ["x-1"])


def test_a_request_warns_of_what_its_reviewer_cannot_see(a):
    def warnings():
        return a.beads("review", "request", "x-1").stderr

    assert warnings() == ""
    (a.path / "forgotten").write_text("code")
    assert "uncommitted: forgotten" in warnings()
    a.commit("More", forgotten="code")
    assert "on no remote" in warnings()
    do(a, "checkout -qb empty main")
    assert "no changes" in warnings()
    assert "no commits" in a.beads("review", "approve", "x-1").stderr


def test_several_are_approved_at_once_or_none_is(a):
    a.add("x-2")
    a.api.set_setting("prefix", "x")
    for id in ("x-1", "x-2"):
        a.api.request_review(id)
    a.beads("review", "approve", "x-1", "x-22", code=3)
    assert a.ids("review", "approve", "x-1", "x-2", "Well", "done") == ["x-1", "x-2"]
    assert a.api.get("x-2").data["requests"][0]["outcome"] == "Approved by a: Well done"


def test_two_clones_that_approve_make_one_gate(a, pair):
    b = pair[1]
    a.api.request_review("x-1")
    sync(a, b)
    for clone in pair:
        clone.api.approve("x-1")
    sync(a, b)
    assert len(a.api.gates()) == 1


def test_the_ci_job_passes_a_branch_that_waits_only_for_itself(world, remote, a):
    a.api.update("x-1", add_labels="release-blocker")
    a.commit("More\n\nBead: x-1")
    job = ["--from", "origin", "--branch", "work", "check", "--label", "release-blocker"]
    job += ["--commits", "origin/main..HEAD"]
    steps = [lambda: None, lambda: a.api.request_review("x-1"), lambda: a.api.approve("x-1")]
    steps.append(lambda: a.api.add_gate("x-1", person="lead"))
    for step, code in zip(steps, (1, 0, 0, 1), strict=True):
        step()
        a.api.sync()
        a.beads(*job, code=code)


def test_a_move_of_main_takes_as_many_processes_for_many_gates_as_for_few(world, a):
    counts = []
    for numbers in (range(3), range(3, 15)):
        for number in numbers:
            do(a, f"checkout -qb side{number} main")
            edit(a, f"line {number}\n", "changed\n")
            a.add(f"x-s{number}")
            a.api.close(f"x-s{number}", when_merged=True)
        do(a, "checkout -q main")
        a.ids("list")
        a.commit("Elsewhere", text=(a.path / "text").read_text() + "more\n")
        do(a, "push -q")
        on_main = len(gits(a, "ready"))
        a.git("worktree", "add", "-qb", f"other{number}", other := world.path / f"other{number}")
        Clone(other).ids("list")
        Clone(other).commit()
        counts.append((on_main, len(gits(Clone(other), "ready"))))
    assert counts[0] == counts[1]
    assert counts[1][1] == 0


@pytest.mark.parametrize("kept", ["both", "ours"])
def test_a_conflict_that_was_resolved_by_hand(a, kept):
    approve(a)
    do(a, "checkout -q main")
    edit(a, "line 10\n", "other\n")
    a.git("merge", "work", code=1)
    do(a, "checkout --ours text")
    edit(a, "other\n", "other\nten\n" if kept == "both" else "other\n")
    assert status(a) == ("closed" if kept == "both" else "in_progress")


@pytest.mark.parametrize("how", ["approval", "trailer"])
def test_code_that_was_reverted_and_then_written_over_has_not_landed(a, forge, how):
    approve(a) if how == "approval" else a.commit("Done\n\nCloses: x-1", new="done")
    do(a, "push -q origin work")
    land(forge, "merge")
    do(forge, "revert --no-edit -m 1 HEAD")
    edit(forge, "line 10\n", "another\n")
    do(forge, "push -q")
    do(a, "fetch -q")
    assert status(a) != "closed"


def test_a_branch_that_was_reverted_is_reviewed_with_its_changes(a):
    approve(a)
    do(a, "checkout -q main", "merge --no-ff --no-edit work", "push -q")
    assert status(a) == "closed"
    do(a, "revert --no-edit -m 1 HEAD", "push -q", "checkout -q work")
    a.api.reopen("x-1")
    assert (approve(a).status, inbox(a)) == ("in_progress", [("merge", "x-1")])


@pytest.mark.parametrize("place", ["work", "--detach"])
def test_an_indent_is_a_later_change_under_any_name_of_the_branch(a, place):
    do(a, f"checkout -q {place}", "push -q origin HEAD:refs/heads/agent/work :work")
    approve(a)
    (a.path / "new").write_text("    file")
    do(a, "commit -qa --amend --no-edit", "push -qf origin HEAD:agent/work")
    do(a, "checkout -q main", "merge --squash origin/agent/work", "commit -m Squashed")
    assert inbox(a) == [("review", "x-1")]


@pytest.mark.parametrize("move", ["reject", "reopen", "request_review"])
def test_an_approval_by_a_clone_that_is_behind_does_not_stand(a, pair, move):
    b = pair[1]
    a.api.request_review("x-1")
    sync(a, b)
    getattr(a.api, move)("x-1", "Not yet")
    b.api.approve("x-1")
    sync(b, a)
    do(a, "push -q origin work:main")
    assert (status(a) != "closed", a.api.gates(), a.api.conflicts()) == (True, [], [])


@pytest.mark.parametrize("route", ["close", "close --where id=", "gate open"])
def test_approved_code_is_still_awaited_after_a_close(a, route):
    a.api.set_setting("close.require", "review")
    approve(a)
    do(a, "checkout -q main")
    a.beads(*f"{route} x-1".replace("= ", "=").split())
    do(a, "checkout -q work")
    assert inbox(a) == [("unlanded", "x-1")]
    a.commit("Unreviewed", more="code")
    do(a, "push -q origin work:main")
    assert "changes made since its verdict" in a.api.inbox()[0]["text"]
    assert [failure.check for failure in a.api.check()] == ["unproven"]


@pytest.mark.parametrize("verdict", ["approve", "reject"])
def test_a_trailer_does_not_overrule_a_verdict(a, verdict):
    a.commit("Done\n\nCloses: x-1", more="code")
    a.api.request_review("x-1")
    getattr(a.api, verdict)("x-1", "So I say")
    a.commit("Unreviewed", more="other")
    do(a, "push -q origin work:main")
    assert (status(a) != "closed", len(inbox(a))) == (True, 1)


def test_an_unpushed_merge_is_in_no_export_and_frees_no_other_worktree(world, a):
    a.add("x-2", blocked_by="x-1")
    approve(a)
    before = a.api.export_text()
    do(a, f"worktree add -qb other {world.path / 'other'} main", "checkout -q main", "merge work")
    assert (status(a), a.api.export_text()) == ("closed", before)
    assert (a.ids("next"), Clone(world.path / "other").ids("next")) == (["x-2"], [])


def test_a_shallow_clone_sees_a_merge_once_it_is_deepened(world, remote, a, forge):
    approve(a)
    a.api.sync()
    land(forge, "merge")
    forge.commit("Later", other="code")
    do(forge, "push -q")
    shallow = world.clone(remote, "shallow", "--depth=1")
    assert status(shallow) == "in_progress"
    do(shallow, "fetch -q --unshallow")
    assert status(shallow) == "closed"


def test_a_copy_of_the_branch_from_before_its_rework_is_no_later_change(a, pair, forge):
    b = pair[1]
    do(b, "fetch -q", "branch -q work origin/work")
    do(a, "fetch -q", "rebase -q origin/main")
    a.commit("Rework", more="code")
    do(a, "push -qf origin work")
    approve(a)
    sync(a, b)
    do(b, "pull -q", "merge --squash origin/work", "commit -m Squashed", "push -q")
    assert (status(b), inbox(b)) == ("closed", [])


@pytest.mark.parametrize("depth", ["--depth=1", "--single-branch"])
def test_a_clone_of_one_branch_does_not_take_it_for_the_default(world, remote, a, depth):
    a.add("x-2")
    approve(a)
    a.api.sync()
    narrow = world.clone(remote, "narrow", depth, "--branch=work")
    narrow.api.close("x-2")
    sync(narrow, a)
    assert inbox(a) == [("merge", "x-1"), ("unlanded", "x-2")]


def test_a_merge_commit_may_hold_later_changes(a, forge):
    approve(a)
    do(a, "fetch -q", "merge --no-commit origin/main")
    a.commit("Merge main", smuggled="code")
    assert status(a) == "in_progress"
    do(a, "push -q origin work:main")
    assert inbox(a) == [("review", "x-1")]


def test_the_top_of_a_stack_is_moved_onto_its_reworked_bottom(a):
    a.add("x-2")
    do(a, "checkout -qb upper")
    a.commit("Upper", upper="code")
    approve(a, "x-2")
    do(a, "checkout -q work")
    edit(a, "ten\n", "reworked\n")
    approve(a)
    do(a, "rebase -q work upper")
    assert status(a, "x-2") == "in_progress"
    do(a, "push -q origin upper:main")
    assert (status(a), status(a, "x-2")) == ("closed", "closed")


@pytest.mark.parametrize("how", ["trailer", "close"])
def test_the_next_issue_on_a_branch_is_no_later_change(a, how):
    a.add("x-2")
    a.api.request_review("x-1")
    a.commit("Next", more="code")
    assert status(a) == "in_progress"
    a.commit("Next, done\n\nCloses: x-2", more="done") if how == "trailer" else a.api.close("x-2")
    a.api.approve("x-1")
    do(a, "push -q origin work:main")
    assert (status(a), status(a, "x-2"), inbox(a)) == ("closed", "closed", [])


def test_an_approval_warns_of_rejected_work_that_it_includes(a):
    a.add("x-2")
    a.api.request_review("x-1")
    a.api.reject("x-1", "No")
    a.commit("Next", more="code")
    a.api.request_review("x-2")
    assert "rejected work on x-1" in a.beads("review", "approve", "x-2").stderr


def test_a_check_of_main_proves_what_landed_with_later_changes(a):
    a.api.set_setting("close.require", "check")
    a.api.close("x-1", check="true", when_merged=True)
    edit(a, "ten\n", "linted\n")
    do(a, "checkout -q main", "merge --squash work", "commit -m Squashed", "push -q")
    [item] = a.api.inbox()
    a.beads(*item["command"].replace("COMMAND", "true").split())
    assert (status(a), inbox(a), a.api.check()) == ("closed", [], [])


def test_approved_work_is_taken_back_by_the_table_whatever_the_route(a, pair):
    b = pair[1]
    a.add("x-2", "x-3")
    sync(a, b)
    older = a.api.export_text()
    b.api.update("x-1", status="blocked")
    b.api.claim("x-2", local=True)
    for id in ("x-1", "x-2", "x-3"):
        approve(a, id)
    sync(a, b)
    assert (b.api.get("x-2").claim, b.api.get("x-2").assignee) == (None, "a")
    b.beads("conflicts", "restore", "x-1", "status")
    b.api.import_issues(next(r for r in older.splitlines() if "x-3" in r).encode(), overwrite=True)
    assert ([gate["issue_id"] for gate in b.api.gates()], b.ids("ready")) == (["x-2"], ["x-3"])


@pytest.mark.parametrize("junk", [7, "--help", ["\0", 7, "../HEAD"], {"a": None}, "f" * 40])
def test_code_in_the_wrong_shape_does_no_harm(a, junk):
    tip = a.git("rev-parse", "HEAD")
    review = a.api.request_review("x-1")["id"]
    path, held = a.path_of(review), a.read_blob(a.path_of(review))
    a.commit("Later", more="code")
    for key in ("tip", "branch", "base", "commits", "committed", "patch", "patches", "pushed_as"):
        time, actor, details = held["metadata/request"]
        held["metadata/request"] = [time + 1, actor, details | {"tip": tip, key: junk}]
        a.write_blobs({path: held})
        assert (inbox(a), a.beads("show", "x-1").stderr) == ([("review", "x-1")], "")
    a.api.approve("x-1")
    do(a, f"push -q origin {tip}:main")
    assert status(a) == "closed"


def test_work_that_is_not_committed_yet_is_not_done(a):
    do(a, "checkout -qb empty main")
    (a.path / "text").write_text("Uncommitted")
    assert "uncommitted" in a.error("close", "x-1", "--when-merged", code=2)["message"]
    a.api.request_review("x-1")
    do(a, "commit -qam Now")
    assert "only after" in a.error("review", "approve", "x-1", code=4)["message"]


def test_work_made_on_an_isolated_branch_is_judged_from_main(a):
    a.api.isolate()
    a.add("x-new")
    a.api.claim("x-new")
    a.api.request_review("x-new")
    do(a, "checkout -q main")
    a.beads(*a.api.inbox()[0]["command"].split())
    assert inbox(a) == [("merge", "x-new")]
    do(a, "merge work", "push -q")
    assert (status(a, "x-new"), inbox(a), a.api.conflicts()) == ("closed", [], [])


def test_a_rebase_that_drops_what_a_merge_commit_held_is_other_code(a, forge):
    do(a, "fetch -q", "merge --no-commit origin/main")
    a.commit("Merge main", held="code")
    approve(a)
    later = {"GIT_COMMITTER_DATE": f"{int(a.git('log', '-1', '--format=%ct')) + 60} +0000"}
    a.git("rebase", "-q", "--force-rebase", "origin/main", env=later)
    assert status(a) == "in_progress"
    do(a, "push -q origin work:main")
    assert not (a.path / "held").exists()
    assert inbox(a) == [("review", "x-1")]
