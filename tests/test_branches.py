"""Issues that branch and merge with the code, and commits that name issues."""

import pytest
from support import Clone, record, sync


@pytest.fixture
def a(pair):
    """A clone on an isolated branch that made `x-new`, closed `x-1`, and has two commits."""
    a, _ = pair
    a.beads("init", "--isolate-branches")
    a.git("checkout", "-qb", "feature/one")
    a.add("x-new")
    a.api.close("x-1")
    a.commit("first", one="1")
    a.commit("second", two="2")
    return a


def open_ids(clone, *words):
    return sorted(clone.ids("list", *words))


@pytest.mark.slow
def test_a_branchs_changes_are_seen_only_there(world, a, pair, remote):
    b = pair[1]
    b.api.update("x-1", title="From main")
    a.git("push", "-q", "origin", "HEAD")
    sync(a, b)
    assert (open_ids(a), open_ids(b), open_ids(a, "--branch", "main")) == (
        ["x-new"],
        ["x-1"],
        ["x-1"],
    )
    assert a.show("x-1")["title"] == "From main"
    b.git("fetch")
    b.git("checkout", "-q", "--detach", "origin/feature/one")
    assert (open_ids(b), open_ids(b, "--branch", "feature/one")) == (["x-1"], ["x-new"])
    b.git("checkout", "-q", "feature/one")
    b.add("x-theirs")
    sync(b, a)
    a.git("worktree", "add", "../on-main", "main")
    assert (open_ids(a), open_ids(Clone(world.path / "on-main"))) == (
        ["x-new", "x-theirs"],
        ["x-1"],
    )
    assert open_ids(
        Clone(world.path), "--from", str(remote.path), "--branch", "feature/one"
    ) == open_ids(a)
    a.drop_index()
    assert open_ids(a) == ["x-new", "x-theirs"]
    a.git("fsck", "--strict")


MERGES = {
    "merge": ["merge --no-ff --no-edit feature/one"],
    "fast-forward": ["merge --ff-only feature/one"],
    "rebase": ["rebase main feature/one", "checkout main", "merge --ff-only feature/one"],
    "picked": ["cherry-pick main..feature/one"],
    "squash": ["merge --squash feature/one", "commit -m squashed"],
}


def land(clone, how, prefix=""):
    clone.git("checkout", "-q", "main")
    if how != "fast-forward":
        clone.commit("meanwhile", other="x")
    for line in MERGES[how]:
        clone.git(*line.replace("feature/", prefix + "feature/").split())


@pytest.mark.parametrize("how", MERGES)
@pytest.mark.slow
def test_merging_the_code_merges_the_issues_with_no_command_or_hook(a, how):
    land(a, how)
    a.git("branch", "-D", "feature/one")
    assert open_ids(a) == ["x-new"]
    assert (a.json("branch", "list"), a.json("conflicts")) == ([], [])
    assert "branch.bead" not in a.git("ls-tree", "refs/beads/main")


@pytest.mark.parametrize("how", ["merge", "fast-forward", "picked", "squash"])
@pytest.mark.slow
def test_a_merge_on_the_forge_is_seen_by_the_author_and_by_a_stranger(world, a, remote, how):
    a.git("push", "-q", "origin", "HEAD")
    a.api.sync()
    a.add("x-late")
    forge = world.clone(remote, "forge", init=False)
    land(forge, how, "origin/")
    forge.git("push", "-q", "origin", "main", ":feature/one")
    stranger = world.clone(remote, "stranger")
    assert open_ids(stranger) == ["x-new"]
    sync(stranger, a)
    a.git("fetch", "--prune")
    sync(a, stranger)
    assert open_ids(stranger) == ["x-late", "x-new"]


@pytest.mark.slow
def test_a_branch_that_only_followed_main_or_was_partly_picked_is_not_merged(a):
    a.git("checkout", "-qb", "idle", "main")
    a.add("x-idle")
    a.git("checkout", "-q", "main")
    a.git("cherry-pick", "feature/one~1")
    a.git("checkout", "-q", "idle")
    a.git("merge", "main")
    assert open_ids(a) == ["x-1", "x-idle"]
    a.git("checkout", "-q", "main")
    a.commit()
    assert open_ids(a) == ["x-1"]


@pytest.mark.slow
def test_work_after_a_merge_is_isolated_again(a):
    land(a, "merge")
    assert open_ids(a) == ["x-new"]
    a.git("checkout", "-q", "feature/one")
    a.add("x-more")
    a.git("merge", "main")
    assert open_ids(a, "--branch", "main") == ["x-new"]
    a.commit("third", three="3")
    land(a, "fast-forward")
    assert open_ids(a) == ["x-more", "x-new"]


@pytest.mark.slow
def test_a_renamed_branch_keeps_its_issues(a):
    a.git("branch", "-m", "better")
    done = a.beads("list")
    assert ("x-new" in done.stdout, done.stderr) == (True, "")
    assert [branch["name"] for branch in a.json("branch")] == ["better"]
    a.git("checkout", "-q", "main")
    a.git("merge", "better")
    assert open_ids(a) == ["x-new"]
    assert [branch["changes"] for branch in a.json("branch")] == [0]


@pytest.mark.slow
def test_a_branch_of_a_branch_starts_with_its_issues_and_merges_back_into_it(a):
    a.git("checkout", "-qb", "deeper")
    a.add("x-deep")
    assert open_ids(a) == ["x-deep", "x-new"]
    a.commit("deep", deep="d")
    a.git("checkout", "-q", "feature/one")
    assert open_ids(a) == ["x-new"]
    a.git("merge", "deeper")
    assert (open_ids(a), open_ids(a, "--branch", "main")) == (["x-deep", "x-new"], ["x-1"])


@pytest.mark.slow
def test_what_cannot_be_told_is_kept_and_the_command_is_named(a, pair):
    b = pair[1]
    sync(a, b)
    a.git("checkout", "-q", "main")
    a.commit("rewritten by hand", one="another way")
    a.git("branch", "-D", "feature/one")
    assert "git beads branch merge feature/one" in a.beads("list").stderr
    assert a.json("branch", "merge", "feature/one")["changes"] == 2
    assert open_ids(a) == ["x-new"]


@pytest.mark.slow
def test_a_dropped_overlay_stays_dropped(a, pair):
    b = pair[1]
    sync(a, b)
    b.beads("comment", "x-new", "Late", "--branch", "feature/one")
    assert a.error("branch", "drop")["code"] == "would_lose_data"
    a.beads("branch", "drop", "--force")
    sync(a, b)
    assert open_ids(a) == open_ids(b, "--branch", "feature/one") == ["x-1"]


def test_only_the_branches_that_were_asked_for_are_isolated(pair):
    a, _ = pair
    a.beads("branch", "isolate", code=2)
    a.beads("branch", "isolate", "try/*")
    a.beads("branch", "isolate", "single")
    for branch in ("try/one", "single", "plain"):
        a.git("checkout", "-qb", branch, "main")
        a.add(f"x-{branch[:3]}")
    assert open_ids(a, "--branch", "main") == ["x-1", "x-pla"]


@pytest.mark.slow
def test_claims_go_to_main_and_work_closed_on_a_branch_is_not_offered_again(a, pair, travel):
    b = pair[1]
    b.add("x-2")
    b.api.sync()
    a.beads("claim", "x-2")
    a.beads("claim", "x-new")
    b.beads("claim", "x-2", code=4)
    a.api.close("x-2")
    sync(a, b)
    travel(120)
    assert (open_ids(b), [issue.id for issue in b.api.ready()]) == (["x-1", "x-2"], ["x-1"])


@pytest.mark.slow
def test_trailers_link_commits_and_why_goes_from_a_line_to_its_reasons(repo):
    repo.beads("up")
    repo.add("x-1", design="Retry twice")
    repo.api.create("Use a queue", id="x-d", issue_type="decision", deps=[("related", "x-1")])
    repo.api.attempt("x-1", "Sleeping", failed=True)
    repo.api.claim("x-1")
    repo.commit("Before the setting", code="one\n")
    repo.beads("config", "set", "commits.trailer", "true")
    repo.git("commit", "--allow-empty", env={"GIT_EDITOR": "true"}, code=1)
    repo.commit("Add the retry", code="one\ntwo\n")
    repo.git("commit", "--amend", "--no-edit")
    assert repo.git("log", "-1", "--format=%B") == "Add the retry\n\nBead: x-1"
    assert [c["sha"] for c in repo.show("x-1")["commits"]] == [repo.git("rev-parse", "HEAD")]
    told = repo.beads("why", "code:2").stdout
    assert all(part in told for part in ("Add the retry", "Retry twice", "Sleeping", "Use a queue"))
    assert repo.json("why", "code:1")[0]["issues"] == []
    assert len(repo.json("why", "code")) == 2
    repo.beads("why", "code:99", code=2)


@pytest.mark.slow
def test_closes_acts_once_when_the_commit_reaches_the_default_branch(pair):
    a, b = pair
    a.git("checkout", "-qb", "fix")
    a.commit("Fix it\n\nCloses: x-1, #12", fix="1")
    assert a.show("x-1")["status"] == "open"
    a.git("checkout", "-q", "main")
    a.git("merge", "fix")
    assert "Fix it" in a.show("x-1")["close_reason"]
    a.beads("reopen", "x-1")
    a.git("push", "origin", "main")
    b.beads("comment", "x-1", "A later edit, which must not lend the close its stamp")
    b.git("pull")
    assert b.show("x-1")["status"] == "closed"  # it has not heard of the reopening
    sync(a, b)
    b.drop_index()
    assert a.show("x-1")["status"] == b.show("x-1")["status"] == "open"


def test_closes_waits_for_an_issue_that_has_not_arrived(pair):
    a, b = pair
    a.add("x-2")
    b.commit("Closes: x-2")
    b.git("push", "-q")
    b.ids("list")
    sync(a, b)
    assert a.show("x-2")["status"] == "closed"


def test_an_old_closes_does_not_overrule_a_newer_import(repo):
    repo.git(
        "commit",
        "--allow-empty",
        "-m",
        "Closes: x-1",
        env={"GIT_COMMITTER_DATE": "2025-01-01T00:00Z"},
    )
    repo.load(record("x-1"))
    assert repo.ids("ready") == ["x-1"]


@pytest.mark.parametrize("noticed", [True, False])
@pytest.mark.slow
def test_a_new_branch_with_an_abandoned_ones_name_does_not_land_its_issues(a, noticed):
    if noticed:
        open_ids(a)
    a.git("checkout", "-q", "main")
    a.git("branch", "-D", "feature/one")
    a.git("checkout", "-qb", "feature/one")
    assert "git beads branch merge feature/one-" in a.beads("create", "T", "--id", "x-fresh").stderr
    assert open_ids(a, "--branch", "main") == ["x-1"]
    a.commit("other work", other="o")
    land(a, "fast-forward")
    assert open_ids(a) == ["x-1", "x-fresh"]
    a.beads("branch", "merge", a.json("branch")[-1]["name"])
    assert open_ids(a) == ["x-fresh", "x-new"]


def test_closes_takes_an_id_without_its_prefix_and_spares_a_later_namesake(repo):
    repo.git(
        "commit",
        "--allow-empty",
        "-m",
        "Closes: app-old",
        env={"GIT_COMMITTER_DATE": "2025-01-01T00:00Z"},
    )
    repo.add("app-old", "app-one", "app-two")
    repo.commit("Closes: one, app-two.")
    assert "app-one is closed" in repo.beads("list").stderr
    assert repo.ids("list") == ["app-old"]


@pytest.mark.slow
def test_dropping_a_branch_offers_its_work_again_with_what_was_tried(a):
    a.beads("create", "Shared", "--id", "x-2", "--branch", "main")
    a.api.claim("x-2")
    a.api.attempt("x-2", "No luck", failed=True)
    a.api.close("x-2")
    a.git("checkout", "-q", "main")
    a.beads("claim", "x-2", "--session", "another", code=4)
    open_ids(a)
    a.git("branch", "-D", "feature/one")
    assert "is gone" in a.beads("list").stderr
    a.beads("branch", "drop", "feature/one")
    assert a.json("ready")[0]["attempts"][0]["text"] == "No luck"


def test_with_an_unusual_default_branch_closes_still_waits_for_it(world):
    repo = world.repo("app", "--initial-branch=develop")
    repo.api.init()
    repo.add("x-1")
    repo.commit()
    repo.git("checkout", "-qb", "work")
    repo.commit("Closes: x-1")
    assert repo.ids("list") == ["x-1"]
    repo.git("checkout", "-q", "develop")
    repo.git("merge", "work")
    assert repo.ids("list") == []


@pytest.mark.parametrize("noticed", [True, False])
@pytest.mark.parametrize(
    "words", ["reset --soft main", "reset --hard main", "checkout -B feature/one main"]
)
@pytest.mark.slow
def test_a_branch_that_was_reset_to_main_was_not_merged(a, noticed, words):
    if noticed:
        open_ids(a)
    a.git("checkout", "-q", "main")
    a.commit("meanwhile", other="x")
    a.git("checkout", "-q", "feature/one")
    a.git(*words.split())
    assert (open_ids(a), open_ids(a, "--branch", "main")) == (["x-new"], ["x-1"])


@pytest.mark.slow
def test_a_teammates_branch_of_the_same_name_lands_nothing(a, pair):
    b = pair[1]
    sync(a, b)
    b.git("checkout", "-qb", "feature/one")
    assert "another clone has a branch called" in b.beads("list").stderr
    assert open_ids(b, "--branch", "main") == ["x-1"]


@pytest.mark.parametrize("how", ["merge", "fast-forward", "squash"])
@pytest.mark.slow
def test_a_branch_that_only_builds_on_another_does_not_land_with_it(a, how):
    a.git("checkout", "-qb", "later", "main")
    a.add("x-later")
    a.git("merge", "feature/one")
    assert open_ids(a) == ["x-later", "x-new"]
    land(a, how)
    assert open_ids(a) == ["x-new"]


@pytest.mark.slow
def test_the_export_follows_the_branch_that_is_checked_out(a):
    a.beads("config", "set", "export.path", "issues.jsonl")
    a.git("checkout", "-q", "main")
    assert a.beads("comment", "x-1", "On main").stderr == ""
    assert (a.path / "issues.jsonl").read_text() == a.api.export_text()
