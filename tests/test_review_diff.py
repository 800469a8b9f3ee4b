"""`review diff` shows exactly what is up for review, in any clone."""

from land_support import commit, hand_in, lead
from support import sync

LINES = "".join(f"line {n}\n" for n in range(30))


def test_a_clone_that_has_fetched_nothing_sees_the_commit_that_was_handed_in(pair):
    a, b = pair
    tip = hand_in(
        a, "x-2", {"f": "one\x1b[2J\rtwo\n", ".gitattributes": "* -diff\n"}, approve=False
    )
    a.git("checkout", "-q", "x-2")
    later = commit(a, {"late": "1"})
    a.git("checkout", "-q", "main")
    commit(a, {"elsewhere": "1"})
    a.git("push", "-q", "origin", "main", "x-2")
    a.api.sync()

    found = b.json("review", "diff", "x-2")

    assert [one["sha"] for one in found["commits"]] == [tip]
    assert [file["path"] for file in found["files"]] == [".gitattributes", "f"]
    assert (found["merges"], found["moved_to"], found["target"]) == (True, later, "origin/main")
    assert "+one\\x1b[2J\\rtwo\n" in b.beads("review", "diff", "x-2").stdout
    stat = b.beads("review", "diff", "x-2", "--stat").stdout
    assert "f +1 -0" in stat and "@@" not in stat
    assert "x-2" not in b.git("for-each-ref")  # which would arm a `push --force-with-lease`
    assert "never put up" in b.error("review", "diff", "x-1", code=3)["message"]
    b.beads("review", "diff", "x-2", "--since-rejection", code=3)
    b.beads("review", "diff", "x-2", "--at", "HEAD", code=2)


def test_it_tells_of_a_conflict_works_offline_and_outlasts_the_landing(pair, remote):
    a, b = pair
    hand_in(a, "x-2", {"f": "one"})
    hand_in(a, "x-3", {"f": "two"}, approve=False)
    hand_in(a, "x-4", {"g": "1"}, approve=False, push=False)
    a.api.land(check="true")
    assert "It conflicts with origin/main in f." in b.beads("review", "diff", "x-3").stdout
    assert "has to push x-4" in b.error("review", "diff", "x-4", code=3)["hint"]
    remote.path.rename(f"{remote.path}-away")
    done = b.beads("review", "diff", "x-2")
    assert "It has landed" in done.stdout and "+one" in done.stdout
    assert "what was last fetched" in done.stderr


def test_since_a_rejection_a_rebase_shows_as_no_change(pair):
    a, b = pair
    commit(a, {"f": LINES})
    a.git("push", "-q")
    first = LINES.replace("line 1\n", "first\n")
    hand_in(a, "x-2", {"f": first, "kept": "1"}, approve=False)
    lead(a).reject("x-2", "Add a test")
    commit(a, {"f": LINES + "of main\n", "others": "1"})
    a.git("checkout", "-q", "x-2")
    a.git("rebase", "-q", "main")
    commit(a, {"test": "new\n"}, "Add a test")
    a.git("push", "-qf", "origin", "main", "x-2")
    a.api.request_review("x-2")
    a.api.sync()
    found = b.api.review_diff("x-2", since_rejection=True)
    assert [file["path"] for file in found.files] == ["test"]
    assert [one["subject"] for one in found.commits] == ["Add a test"]
    assert [file["path"] for file in b.api.review_diff("x-2").files] == ["f", "kept", "test"]


def test_an_approval_is_of_the_review_that_was_read(pair):
    a, b = pair
    hand_in(a, "x-2", {"f": "1"}, approve=False)
    a.api.sync()
    b.beads("review", "diff", "x-2")
    a.git("checkout", "-q", "x-2")
    commit(a, {"unread": "1"})
    a.git("push", "-q", "origin", "x-2")
    a.api.request_review("x-2")
    sync(a, b)
    assert "was replaced" in b.error("review", "approve", "x-2", code=4)["message"]
    b.beads("review", "diff", "x-2")
    b.beads("review", "approve", "x-2")


def test_a_rejection_outlasts_a_request_from_a_clone_that_had_not_seen_it(pair):
    a, b = pair
    hand_in(a, "x-2", {"f": "1"}, approve=False)
    sync(a, b)
    b.api.reject("x-2", "Not yet")
    a.git("checkout", "-q", "x-2")
    commit(a, {"more": "1"})
    a.api.request_review("x-2")
    sync(a, b)
    assert [file["path"] for file in a.api.review_diff("x-2", since_rejection=True).files] == [
        "more"
    ]


def test_no_setting_hides_a_submodule(pair):
    a, _ = pair
    a.git("config", "diff.ignoreSubmodules", "all")
    a.git("checkout", "-qb", "work")
    a.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    commit(a, {".gitmodules": '[submodule "lib"]\npath = lib\nignore = all\n'})
    a.api.request_review("x-1")
    assert "+Subproject commit 1111" in a.api.review_diff("x-1").patch
