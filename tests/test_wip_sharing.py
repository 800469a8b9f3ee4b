"""What of a snapshot leaves the clone, and purging snapshots here and there."""

import pytest
from agent_support import all_bytes
from snapshot_support import commit_all, encrypt, lines, read, save_and_wipe, status, write

from gitbeads.engine import door
from gitbeads.sessions.snapshots import purged, purging, sharing

TOKEN = "ghp_" + "a1B2" * 9
SECRET = 'plain "zebras"\nonly'


def purge_shared(clone, clean):
    """On the remote alone, as a purge does whose issues have not arrived yet."""
    space = clone.api._space
    return purging.purge_shared(space, door.choose(space), clean)


def clean(content):
    return content.replace(SECRET.encode(), b"[purged]")


@pytest.fixture
def sharer(pair):
    a, _ = pair
    a.api.set_setting("wip.share", "true")
    return a


def share(clone):
    clone.api.save_snapshot()
    sharing.push(clone.api._space)


def another_clone_of_a(world, remote):
    fresh = world.clone(remote, "fresh")
    fresh.actor = "a"
    return fresh


def test_the_rest_is_shared_without_any_version_of_what_must_stay(world, sharer, remote):
    encrypt(sharer, "*.vault")
    write(sharer, "committed", f"marker {TOKEN}")
    commit_all(sharer)
    write(sharer, "staged", f"marker {TOKEN}")
    sharer.git("add", "staged")
    for path in ("committed", "staged", "hr.vault", "closed/inner", f"name-{TOKEN}"):
        write(sharer, path, "marker")
    (sharer.path / "closed").chmod(0o700)
    write(sharer, "private", "marker", 0o600)
    write(sharer, "binary", b"\xff\0marker\0" + TOKEN.encode())
    write(sharer, "wide", f"marker {TOKEN}".encode("utf-16"))
    write(sharer, "draft", "shared")
    sharer.git("switch", "-qc", TOKEN)
    share(sharer)
    everything = all_bytes(remote).replace(b"\0", b"")
    assert b"marker" not in everything
    assert b"ghp_" not in everything
    fresh = another_clone_of_a(world, remote)
    report = fresh.api.restore_snapshot()
    assert report.files == [".gitattributes", "draft"]
    assert {one["path"] for one in report.left_out} == {
        *("committed", "staged", "hr.vault", "closed/inner", "[redacted]"),
        *("private", "binary", "wide"),
    }
    assert len(sharer.api.snapshots(fetch=True)) == 1


def test_a_fresh_clone_gets_unpushed_commits_merged_into_what_came_since(world, sharer, remote):
    sharer.commit(f=lines())
    sharer.git("push", "-q")
    sharer.commit(f=lines(l5="unpushed"))
    write(sharer, "f", lines(l5="unpushed", l15="saved"))
    share(sharer)
    fresh = another_clone_of_a(world, remote)
    fresh.commit(f=lines(l25="later"))
    assert "wip list --fetch" in fresh.beads("wip", "list").stdout
    assert "+unpushed" in fresh.api.snapshot_diff()
    fresh.api.restore_snapshot()
    assert read(fresh, "f") == lines(l5="unpushed", l15="saved", l25="later")
    write(sharer, "draft", "newer")
    share(sharer)
    assert fresh.api.restore_snapshot().files == ["draft"]
    fresh.api.set_setting("wip.share", "true")
    share(fresh)
    assert len(sharer.api.snapshots(fetch=True)) == 3


@pytest.mark.parametrize("clone_options", [[], ["--depth=1"]])
@pytest.mark.parametrize("fate", ["amended", "squashed and reverted", "reverted"])
def test_a_fresh_clone_does_not_undo_what_became_of_unpushed_commits(
    world, sharer, remote, fate, clone_options
):
    sharer.commit(f=lines())
    sharer.git("push", "-q")
    sharer.commit(f=lines(l5="tried"), junk="junk")
    write(sharer, "draft", "saved")
    share(sharer)
    if fate == "amended":
        sharer.git("rm", "-q", "junk")
    if fate != "reverted":
        write(sharer, "f", lines(l5="tried", l15="more"))
        sharer.git("commit", "-qa", "--amend", "-m", "again")
    if fate != "amended":
        sharer.git("revert", "--no-edit", "HEAD")
    sharer.git("push", "-q")
    fresh = world.clone(remote, "fresh", *clone_options)
    fresh.actor = "a"
    report = fresh.api.restore_snapshot()
    assert status(fresh) == ["?? draft"]
    if fate != "reverted" or clone_options:
        assert [one["path"] for one in report.left_out] == ["f", "junk"]
        assert "+junk" in fresh.api.snapshot_diff()


def test_a_purge_keeps_the_rest_and_cleans_each_content_once(repo):
    repo.commit(f=lines())
    write(repo, "staged", SECRET)
    repo.git("add", "staged")
    write(repo, "staged", "harmless")
    write(repo, f"key {SECRET}", "named", 0o600)
    write(repo, "config", f"password: {SECRET}\n")
    ids = []
    for turn in range(3):
        write(repo, "f", lines(l5=f"turn {turn}"))
        ids.insert(0, save_and_wipe(repo)["id"] if turn == 2 else repo.api.save_snapshot()["id"])
    repo.git("gc", "-q", "--prune=now")
    project = repo.api._space.repo
    assert purging.rewrite(project, clean, dry_run=True) == ids
    assert [one["id"] for one in repo.api.snapshots()] == ids
    seen = []
    assert purging.rewrite(project, lambda content: seen.append(content) or clean(content)) == ids
    assert seen.count(lines().encode()) == 1
    assert b"zebras" not in all_bytes(repo)
    assert purging.rewrite(project, clean) == []
    repo.api.restore_snapshot()
    assert (read(repo, "config"), read(repo, "f")) == ("password: [purged]\n", lines(l5="turn 2"))
    assert (repo.path / "key [purged]").stat().st_mode & 0o777 == 0o600


def test_a_teammates_purge_reaches_the_remote_and_then_the_owner(pair, sharer, remote):
    _, b = pair
    write(sharer, "config", f"{SECRET}\n{SECRET}")
    write(sharer, "work", "a day of work")
    share(sharer)
    space = sharer.api._space
    assert purging.purged_by_others(space) == []
    assert len(purge_shared(b, clean)) == 1
    assert b"a day of work" not in all_bytes(b)

    write(sharer, "work", "two days of work")
    share(sharer)
    remote.git("gc", "-q", "--prune=now")
    assert b"zebras" not in all_bytes(remote)
    assert b"a day of work" in all_bytes(remote)
    assert purging.purged_by_others(space) == [SECRET]
    purging.rewrite(space.repo, clean)
    assert purging.purged_by_others(space) == []
    sharing.push(space)
    assert b"two days of work" in all_bytes(remote)
    assert b"zebras" not in all_bytes(remote) + all_bytes(sharer)


@pytest.mark.parametrize(
    ("old", "secrets"),
    [
        ("a\nkey one\nkey two\nb\nkey one\nkey two\n", ["key one\nkey two"]),
        ("[purged] then [pass word] and", ["[pass word]"]),
        ("user=first-one; pass=another.", ["first-one", "another"]),
        ("whole", ["whole"]),
    ],
)
def test_what_was_purged_is_told_from_the_two_texts(old, secrets):
    new = old
    for secret in secrets:
        new = new.replace(secret, "[purged]")
    assert purged.replaced(old, new) == secrets
    assert purged.replaced(old, f"other {new}") == []


@pytest.mark.slow
def test_with_sha256_and_reftable(world, new_git, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    remote = world.bare()
    a = world.clone(remote, "a")
    a.commit(f=lines())
    a.git("push", "-q", "origin", "main")
    a.api.sync()
    a.api.set_setting("wip.share", "true")
    write(a, "f", lines(l5="saved", l15=SECRET))
    share(a)
    assert purge_shared(a, clean)
    assert purging.purged_by_others(a.api._space) == [SECRET]
    assert purging.rewrite(a.api._space.repo, clean)
    fresh = another_clone_of_a(world, remote)
    fresh.commit(f=lines(l5="committed"))
    assert fresh.api.restore_snapshot().conflicts == ["f"]
    assert status(fresh) == ["UU f"]
    assert "[purged]" in read(fresh, "f")


def test_turning_it_off_leaves_what_another_clone_shared(world, sharer, remote):
    other = another_clone_of_a(world, remote)
    other.api.set_setting("wip.share", "true")
    for clone in (sharer, other):
        write(clone, "draft", str(clone.path))
        share(clone)
    for clone, stays in ((sharer, True), (other, False)):
        clone.api.set_setting("wip.share", "false")
        assert "snapshots" not in clone.api.sync().others_pushed
        assert bool(remote.git("for-each-ref", "refs/beads-wip")) == stays


def test_a_turn_that_committed_everything_is_shared_too(world, sharer, remote):
    write(sharer, "f", "draft")
    share(sharer)
    sharer.commit(f="final")
    share(sharer)
    fresh = another_clone_of_a(world, remote)
    fresh.api.restore_snapshot()
    assert read(fresh, "f") == "final"


def test_what_an_amend_took_out_does_not_come_back(world, sharer, remote):
    sharer.commit(f=lines())
    sharer.git("push", "-q")
    sharer.commit(f=lines(l5="bad"))
    write(sharer, "note", "kept")
    share(sharer)
    write(sharer, "f", lines(l25="good"))
    sharer.git("commit", "-qa", "--amend", "-m", "Another way")
    sharer.git("push", "-q")
    fresh = another_clone_of_a(world, remote)
    assert [one["path"] for one in fresh.api.restore_snapshot().left_out] == ["f"]
    assert (read(fresh, "f"), read(fresh, "note")) == (lines(l25="good"), "kept")


def test_what_other_actors_have_sent_from_this_clone_stays_until_sharing_ends(sharer, remote):
    write(sharer, "draft", "shared")
    sharer.api.save_snapshot()
    for actor in ("ann", "bob"):
        sharer.beads("sync", "--actor", actor)
    assert len(remote.git("for-each-ref", "refs/beads-wip").splitlines()) == 2
    sharer.api.set_setting("wip.share", "false")
    sharer.beads("sync")
    assert remote.git("for-each-ref", "refs/beads-wip") == ""
