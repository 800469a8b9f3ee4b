"""Two pieces of work in one file: told once, by what is really changed, and never locked."""

import pytest
from agent_support import Host
from land_support import commit, hand_in
from support import Clone

import gitbeads

LINES = "".join(f"line {n}\n" for n in range(30))
TOP, OTHER_TOP = LINES.replace("line 1\n", "a\n"), LINES.replace("line 1\n", "b\n")
BOTTOM = LINES.replace("line 28\n", "c\n")


@pytest.fixture
def code(world, remote):
    clone = world.clone(remote, "a")
    commit(clone, {"f": LINES, "g": LINES, "poetry.lock": LINES})
    clone.git("push", "-q")
    clone.add("x-1", "x-2", "x-3")
    clone.api.sync()
    return clone


def start(clone, id, actor, on="main"):
    """An agent that has claimed an issue, in a worktree of its own."""
    clone.git("worktree", "add", "-qb", f"of-{actor}", f"../{actor}", on)
    tree = Clone(clone.path.parent / actor, actor)
    gitbeads.Tracker(tree.path, actor=actor, session=actor).claim(id)
    return Host(tree, session=actor, setup=False)


@pytest.mark.parametrize("is_surveyed", [False, True])
def test_it_is_told_once_with_the_issue_its_holder_and_whether_they_conflict(code, is_surveyed):
    ann, bob = start(code, "x-1", "ann"), start(code, "x-2", "bob")
    commit(ann.clone, {"g": TOP})
    if is_surveyed:
        code.beads("news")
    (ann.clone.path / "f").write_text(TOP)
    assert bob.tool("Read", file_path=str(bob.clone.path / "f")) == ""
    told = bob.edit("f", OTHER_TOP)
    assert "> x-1 (Title of x-1), held by ann on of-ann, has also changed f (the two would" in told
    assert "g (no conflict so far)" in bob.edit("g", BOTTOM)
    code.beads("news")
    assert bob.edit("f", BOTTOM) == "" == bob.edit("own", "1")
    assert "held by bob" in ann.shell("ls")
    assert ann.shell("ls") == ""


def test_a_change_made_by_a_shell_command_is_found_and_sessions_shows_it(code):
    ann, bob = start(code, "x-1", "ann"), start(code, "x-2", "bob")
    (ann.clone.path / "f").unlink()
    (bob.clone.path / "f").write_text(TOP)
    for host in (ann, bob):
        (host.clone.path / "g").write_text(TOP if host is ann else BOTTOM)
    assert "held by ann" in bob.clone.beads("news", "--session", "bob").stdout
    [overlap] = {one["session"]: one["overlaps"] for one in code.json("sessions")}["ann"]
    assert (overlap["other_issue_id"], overlap["other_holder"]) == ("x-2", "bob")
    assert (overlap["files"], overlap["conflicts"]) == (["f", "g"], ["f"])
    shown = code.beads("sessions").stdout
    assert "x-1 overlaps x-2 (bob, on of-bob) in f, g; they would conflict in f" in shown


def test_sessions_lists_a_pair_once_if_a_side_of_it_has_no_session(code):
    for name in ("one", "two"):
        code.git("checkout", "-qb", name, "main")
        commit(code, {"f": name})
    code.git("checkout", "-q", "main")
    (start(code, "x-1", "ann").clone.path / "f").write_text(TOP)
    lines = [line for line in code.beads("sessions").stdout.splitlines() if " overlaps " in line]
    assert [line.startswith("  x-1 overlaps") for line in lines] == [True, True, False]


def test_it_is_silent_on_files_that_everybody_touches(code):
    for n in range(10):
        commit(code, {"version": str(n)})
    code.git("push", "-q")
    code.api.set_setting("overlap.ignore", "generated/")
    ann, bob = start(code, "x-1", "ann"), start(code, "x-2", "bob")
    for name in ("poetry.lock", "docs/CHANGELOG.md", "version", "generated/api.py"):
        assert ann.edit(name, "a") == "" == bob.edit(name, "b")
    assert code.api.overlaps() == []


def test_work_that_it_is_built_on_or_that_has_landed_is_no_overlap(code):
    ann = start(code, "x-1", "ann")
    commit(ann.clone, {"f": TOP})
    bob = start(code, "x-2", "bob", on="of-ann")
    assert bob.edit("f", OTHER_TOP) == ""
    assert code.api.overlaps() == []
    bob.clone.git("checkout", "-q", "f")
    bob.clone.git("reset", "-q", "--hard", "main")
    code.git("merge", "-q", "--squash", "of-ann")
    code.commit("Squashed")
    commit(code, {"f": LINES.replace("line 1\n", "since\n")})
    code.git("push", "-q")
    assert start(code, "x-3", "cy").edit("f", BOTTOM) == ""


def test_work_that_another_clone_has_landed_is_no_overlap_before_main_is_fetched(
    code, world, remote
):
    hand_in(code, "x-9", {"f": TOP})
    code.api.sync()
    bob = start(code, "x-2", "bob")
    (bob.clone.path / "f").write_text(OTHER_TOP)
    assert code.api.overlaps()
    world.clone(remote, "b").api.land(check="true")
    code.api.sync()
    assert code.git("rev-parse", "origin/main") != remote.git("rev-parse", "main")
    assert code.api.overlaps() == []


def test_pushed_branches_count_and_no_tracking_ref_moves_for_them(code, world, remote):
    other = world.clone(remote, "b")
    other.beads("hooks", "install")
    hand_in(other, "x-9", {"g": TOP}, approve=False)
    other.beads("claim", "x-1", "--actor", "ann", "--session", "far")
    other.git("checkout", "-qb", "some-name", env={"BEADS_ACTOR": "ann", "BEADS_SESSION": "far"})
    commit(other, {"f": TOP})
    other.git("push", "-q", "origin", "some-name")
    other.api.sync()
    bob = start(code, "x-2", "bob")
    before = code.git("for-each-ref", "refs/remotes")
    code.beads("news", "--background")
    assert "x-1 (Title of x-1), held by ann on some-name" in bob.edit("f", OTHER_TOP)
    assert "x-9 (Title of x-9), done by b on x-9" in bob.edit("g", BOTTOM)
    assert code.git("for-each-ref", "refs/remotes") == before


def test_a_branch_that_was_left_behind_is_nobodys_work(code):
    long_ago = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2020-01-01T00:00:00Z")
    for name, env in (("f", long_ago), ("g", {})):
        code.git("checkout", "-qb", f"changes-{name}", "main")
        (code.path / name).write_text(TOP)
        code.git("commit", "-qam", "Change", env=env)
    code.git("checkout", "-q", "main")
    bob = start(code, "x-2", "bob")
    assert bob.edit("f", OTHER_TOP) == ""
    assert "Work on changes-g by a has also changed g" in bob.edit("g", OTHER_TOP)


def test_what_git_would_merge_is_no_conflict_and_a_backup_is_no_other_work(code):
    commit(code, {".gitattributes": "g merge=union\n"})
    code.git("push", "-q")
    ann, bob = start(code, "x-1", "ann"), start(code, "x-2", "bob")
    ann.clone.git("mv", "f", "moved")
    commit(ann.clone, {"g": TOP})
    commit(bob.clone, {"f": TOP, "g": OTHER_TOP})
    bob.clone.git("branch", "backup")
    (bob.clone.path / "f").write_text(OTHER_TOP)
    bob.clone.git("commit", "-qa", "--amend", "--no-edit")
    found = [one for one in code.api.overlaps() if one["holder"] == "bob"]
    assert [(one["other_holder"], one["files"], one["conflicts"]) for one in found] == [
        ("ann", ["f", "g"], [])
    ]


def test_an_agent_is_followed_into_a_worktree_that_it_has_made(code):
    (start(code, "x-1", "ann").clone.path / "f").write_text(TOP)
    gitbeads.Tracker(code.path, session="bob").claim("x-2")
    bob = Host(code, session="bob", setup=False)
    assert bob.shell("git worktree add") == ""
    code.git("worktree", "add", "-qb", "inner", "trees/inner")
    assert "held by ann" in bob.edit("trees/inner/f", OTHER_TOP)
    assert {one["issue_id"] for one in code.api.overlaps()} == {"x-1", "x-2"}


def test_a_commit_that_main_has_yet_to_push_is_not_the_work_of_a_branch_made_from_it(code):
    bob = start(code, "x-2", "bob")
    commit(code, {"g": TOP})
    commit(start(code, "x-1", "ann").clone, {"f": TOP})
    assert "x-1" not in bob.edit("g", OTHER_TOP)


def test_an_agents_next_issue_is_told_of_the_same_file_anew(code):
    ann, bob = start(code, "x-1", "ann"), start(code, "x-2", "bob")
    (bob.clone.path / "f").write_text(TOP)
    assert "no conflict" in ann.edit("f", BOTTOM)
    code.beads("news")
    ann.clone.git("checkout", "-q", "f")
    gitbeads.Tracker(ann.clone.path, actor="ann", session="ann").claim("x-3")
    assert ann.shell("ls") == ""
    assert "would conflict" in ann.edit("f", OTHER_TOP)
