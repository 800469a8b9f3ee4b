import shutil

import pytest
from support import Clone, at_once, eventually, sync

from gitbeads import Tracker
from gitbeads.errors import LostRace


def go_offline(clone):
    url = clone.git("remote", "get-url", "origin")
    clone.git("remote", "set-url", "origin", "/nowhere")
    return lambda: clone.git("remote", "set-url", "origin", url)


@pytest.mark.parametrize("across", ["processes", "worktrees", "clones"])
@pytest.mark.slow
def test_exactly_one_wins_even_under_one_git_identity(world, pair, remote, across):
    a, b = pair
    if across == "clones":
        racers = [
            (clone, []) for clone in (a, b, *(world.clone(remote, f"c{n}") for n in range(3)))
        ]
    elif across == "worktrees":
        racers = [(Clone(world.path / f"w{n}"), ["--local"]) for n in range(5)]
        for clone, _ in racers:
            a.git("worktree", "add", clone.path)
    else:
        racers = [(a, ["--session", f"s{n}"]) for n in range(5)]
    jobs = [
        lambda c=c, w=w: c.beads("claim", "x-1", "--actor", "same", *w, code=None)
        for c, w in racers
    ]
    assert sorted(done.returncode for done in at_once(jobs)) == [0, 4, 4, 4, 4]


@pytest.mark.slow
def test_losers_of_next_move_on_and_s37_the_epic_is_not_offered(pair):
    a, b = pair
    a.add("x-2", "x-3", "x-4", "x-5", parent="x-1", labels=["web"])
    a.add("x-theirs", assignee="somebody", labels=["web"])
    a.api.sync()
    jobs = [
        lambda c=c, n=n: c.json("claim", "--next", "--session", f"s{n}")
        for n, c in enumerate((a, b, a, b))
    ]
    claimed = at_once(jobs)
    assert sorted(issue["id"] for issue in claimed) == ["x-2", "x-3", "x-4", "x-5"]
    assert all(issue["confirmed"] and issue["status"] == "in_progress" for issue in claimed)
    assert b.error("claim", "--next", code=3)["code"] == "nothing_to_claim"


@pytest.mark.slow
def test_a_lease_runs_out_and_the_work_returns_with_its_history(pair, travel):
    a, b = pair
    travel(-40)
    a.api.claim("x-1")
    a.api.attempt("x-1", "No luck", failed=True)
    a.api.checkpoint(next="Try the other way")
    a.api.sync()
    b.api.sync()
    assert b.api.ready() == []
    travel(0)
    assert "lease ran out" in b.beads("ready").stdout
    issue = b.json("claim", "--next")
    assert (issue["assignee"], issue["attempts"][0]["text"]) == ("b", "No luck")
    assert issue["last_checkpoint"]["next"] == "Try the other way"
    a.beads("comment", "x-1", "Awake again, and renewing a lease that has gone")
    sync(a, b)
    assert a.show("x-1")["claim"]["actor"] == "b"


@pytest.mark.parametrize(
    "words", [["heartbeat"], ["create", "T"], ["list"], ["checkpoint", "--next", "n"]]
)
@pytest.mark.slow
def test_activity_renews_a_lease_and_the_remote_hears_of_it(pair, remote, travel, words):
    a, _ = pair
    travel(-20)
    until = a.api.claim("x-1").claim["until"]
    a.beads(*words, "--session", "another")
    assert a.show("x-1", "--session", "another")["claim"]["until"] == until
    a.beads(*words)
    eventually(lambda: remote.show("x-1")["claim"]["until"] > until)


@pytest.mark.parametrize("offline_first", [True, False])
@pytest.mark.slow
def test_an_offline_claim_is_provisional_and_sync_tells_the_loser(pair, offline_first):
    a, b = pair
    back_online = go_offline(a)
    for clone in (a, b) if offline_first else (b, a):
        done = clone.beads("claim", "x-1", "--json")
        assert (
            ('"confirmed":true' in done.stdout)
            == ("provisional" not in done.stderr)
            == (clone is b)
        )
    back_online()
    assert a.json("sync", "--session", "daemon")["lost_claims"] == ["x-1"]
    assert "was lost" in a.json("prime")["warnings"][0]
    sync(a, b)
    assert (a.show("x-1")["assignee"], a.show("x-1")["claim"]["actor"]) == ("b", "b")


def test_of_two_provisional_claims_the_first_to_sync_is_confirmed(pair):
    a, b = pair
    for clone in pair:
        clone.api.claim("x-1", local=True)
    assert b.api.sync().lost_claims == []
    assert "Stop work" in a.beads("sync").stderr
    assert a.api.get("x-1").claim | {"since": 0, "until": 0} == {
        "session": b.api.session,
        "actor": "b",
        "confirmed": True,
        "since": 0,
        "until": 0,
    }


@pytest.mark.slow
def test_release_close_and_reassignment_end_a_claim(pair):
    a, b = pair
    a.beads("update", "x-1", "--claim", "-p", "9", code=2)
    assert a.json("update", "x-1", "--claim", "--if-status", "open", "-p", "0")[0]["claim"][
        "confirmed"
    ]
    b.beads("update", "x-1", "--claim", "--title", "Mine", code=4)
    b.beads("release", "x-1", code=4)
    assert b.show("x-1")["title"] != "Mine"
    assert "assignee" not in a.json("release", "x-1")
    b.api.claim("x-1")
    assert b.api.update("x-1", assignee="c").claim is None
    assert (b.api.next(), Tracker(b.path, actor="c").next()[0].id) == ([], "x-1")
    b.api.update("x-1", status="in_progress")
    with pytest.raises(LostRace, match="c is working"):
        b.api.claim("x-1")
    b.api.claim("x-1", force=True)
    b.api.close("x-1")
    b.api.sync()
    with pytest.raises(LostRace, match="closed"):
        Tracker(a.path).claim("x-1")
    assert a.api.reopen("x-1").status == "open"


def test_undoing_a_close_gives_the_claim_back(repo):
    repo.add("x-1")
    claim = repo.api.claim("x-1").claim
    repo.api.close("x-1")
    repo.api.undo()
    assert repo.api.get("x-1").claim == claim


@pytest.mark.slow
def test_a_copy_of_a_clone_is_another_session_and_hears_when_its_claim_is_taken(world, pair):
    a, _ = pair
    a.api.claim("x-1")
    copy = Clone(shutil.copytree(a.path, world.path / "copy"))
    copy.beads("claim", "x-1", code=4)
    copy.beads("claim", "x-1", "--force")
    assert "x-1 is now claimed by" in a.beads("up").stdout
    assert "was claimed by" in a.beads("close", "x-1").stderr
