"""Things that go wrong on the way to a remote, or in it."""

import os

import cbor2
import pytest
from support import MAIN, sync

from gitbeads.errors import RemoteRefused, RemoteUnreachable
from gitbeads.model import limits

pytestmark = pytest.mark.slow


def ids(clone):
    return sorted(issue.id for issue in clone.api.issues(all=True))


@pytest.mark.parametrize("after_bytes", [10, 700, 10**9], ids=["orders", "pack", "answer"])
def test_a_connection_cut_during_a_push(pair, remote, http_remote, after_bytes):
    """In the last case the remote takes it all, and its answer is what is lost."""
    a, b = pair
    a.git("remote", "set-url", "origin", http_remote.url)
    a.add("x-2", "x-3")
    a.api.comment("x-1", "once")
    before = remote.tip
    http_remote.cut_next_push(after_bytes)
    with pytest.raises(RemoteUnreachable):
        a.api.sync()
    assert remote.tip == (a.tip if after_bytes == 10**9 else before)
    remote.git("fsck", "--strict", "--no-dangling")
    sync(a, b)
    assert ids(b) == ["x-1", "x-2", "x-3"]
    assert len(b.api.get("x-1").comments) == 1


@pytest.mark.parametrize("then", ["nothing", "another pushes"])
def test_a_remote_that_was_rewound_gets_its_history_back(world, pair, remote, then):
    a, b = pair
    earlier = remote.tip
    a.add("x-2")
    a.api.close("x-1")
    a.api.sync()
    lost = remote.tip
    remote.git("update-ref", MAIN, earlier)
    remote.git("gc", "-q", "--prune=now")
    if then == "another pushes":
        b.api.update("x-1", priority=0)
        b.api.sync()
    a.git("fetch", "-q")
    assert ids(a) == ["x-1", "x-2"]
    sync(a, b)
    remote.git("merge-base", "--is-ancestor", lost, MAIN)
    issue = b.api.get("x-1")
    assert (issue.status, issue.priority) == ("closed", 2 if then == "nothing" else 0)


def lock_main(remote):
    (lock := remote.path / f"{MAIN}.lock").touch()
    os.utime(lock, (0, 0))
    return lock


@pytest.mark.parametrize("form", ["path", "url"])
def test_a_lock_left_in_a_remote_on_this_disk_is_cleared(pair, remote, form):
    a, _ = pair
    a.git("remote", "set-url", "origin", remote.path if form == "path" else remote.path.as_uri())
    a.add("x-2")
    lock_main(remote)
    assert a.api.sync().pushed == 1


def test_a_lock_left_on_a_server_is_named(pair, remote, http_remote):
    a, _ = pair
    a.git("remote", "set-url", "origin", http_remote.url)
    a.add("x-2")
    lock = lock_main(remote)
    with pytest.raises(RemoteRefused, match=r"main\.lock"):
        a.api.sync()
    lock.unlink()
    assert a.api.sync().pushed == 1


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def titled(value, time=2**62):
    return cbor2.dumps({"id": [time, "z", "x-1"], "title": [time, "z", value]})


MALFORMED = {
    "empty": lambda: b"",
    "cut short": lambda: titled("Bad")[:-2],
    "bytes after it": lambda: titled("Bad") + b"\0",
    "a list": lambda: cbor2.dumps([1, 2, 3]),
    "no stamp": lambda: cbor2.dumps({"title": "Bad"}),
    "a stamp past the last": lambda: titled("Bad", limits.MAX_TIME + 1),
    "a tag": lambda: titled(cbor2.CBORTag(2, b"\1" * 99)),
    "not a number": lambda: titled(float("nan")),
    "not UTF-8": lambda: titled("Bad").replace(b"Bad", b"\xff\xfe\xfd"),
    "a length of 2**60": lambda: b"\xbb\x10" + bytes(7),
    "too deep": lambda: titled(nested(limits.NESTING + 1)),
    "too long a value": lambda: titled("x" * (limits.VALUE_BYTES + 1)),
    "too large a record": lambda: bytes(limits.OBJECT_BYTES + 1),
}


def test_malformed_and_oversized_records_are_set_aside(world, pair, remote):
    """Each takes the place of a good record, and one more is a record that nobody had."""
    a, b = pair
    names = [f"x-bad{n}" for n in range(len(MALFORMED))]
    a.add(*names)
    sync(a, b)
    blobs = {a.path_of(id): make() for id, make in zip(names, MALFORMED.values(), strict=True)}
    remote.write_blobs(blobs | {f"issues/00/{'0' * 32}.bead": MALFORMED["too long a value"]()})
    assert ids(world.clone(remote, "early")) == ["x-1"]
    a.add("x-2")
    api = a.api
    api.sync()
    assert "set aside 3 more malformed records" in api.notices
    b.api.sync()
    titles = {issue.id: issue.title for issue in b.api.issues()}
    assert titles == {id: f"Title of {id}" for id in ("x-1", "x-2", *names)}


def replace_entry(remote, path, entry):
    """Commit a tree in which `path` is something else: `entry` is a mode, a kind and an id."""

    def rebuilt(folder, names):
        name, *rest = names
        listed = remote.git("ls-tree", f"{MAIN}:{folder}").splitlines()
        new = f"040000 tree {rebuilt(folder + name + '/', rest)}" if rest else entry
        lines = [line for line in listed if not line.endswith("\t" + name)]
        return remote.git("mktree", stdin="\n".join([*lines, f"{new}\t{name}"]) + "\n")

    tree = rebuilt("", path.split("/"))
    remote.git("update-ref", MAIN, remote.git("commit-tree", "-p", MAIN, "-m", "odd", tree))


def test_entries_of_the_wrong_kind_never_replace_records(pair, remote):
    a, b = pair
    path, blob = a.path_of("x-1"), remote.git("rev-parse", f"{MAIN}:meta")
    for place, entry in (
        (path, f"120000 blob {blob}"),
        (path, f"160000 commit {'1' * 40}"),
        (path, f"040000 tree {remote.tree}"),
        (os.path.dirname(path), f"100644 blob {blob}"),
        ("issues", f"100644 blob {blob}"),
    ):
        replace_entry(remote, place, entry)
        a.api.sync()
        assert ids(a) == ["x-1"]
    b.api.sync()
    b.drop_index()
    assert ids(b) == ["x-1"]


def test_folders_that_hold_each_other_many_times_over_cost_no_more_than_their_size(pair, remote):
    """A few small trees can spell billions of paths."""
    a, _ = pair
    for repository in (a, remote):  # git's own default walks every path
        repository.git("config", "pack.useSparse", "false")

    def repeated(text, depth):
        entry = "100644 blob " + remote.git("hash-object", "-w", "--stdin", stdin=text)
        for level in range(depth):
            names = [f"{n:02x}{'' if level else '.bead'}" for n in range(32)]
            tree = remote.git("mktree", stdin="".join(f"{entry}\t{name}\n" for name in names))
            entry = f"040000 tree {tree}"
        return entry

    for text in ("one", "two"):
        replace_entry(remote, "odd", repeated(text, 7))
        a.beads("sync", timeout=60)
    assert ids(a) == ["x-1"]


@pytest.mark.parametrize("what", ["meta", "ref"])
def test_a_remote_whose_main_is_unreadable_is_left_alone_and_work_goes_on(pair, remote, what):
    a, _ = pair
    if what == "meta":
        remote.write_blobs({"meta": b"\xff"})
    else:
        remote.git("update-ref", MAIN, remote.git("rev-parse", f"{MAIN}:meta"))
    before = remote.tip
    a.add("x-2")
    assert a.error("sync")["code"] == "damaged_data"
    a.add("x-3")
    assert ids(a) == ["x-1", "x-2", "x-3"]
    assert remote.tip == before
    remote.git("update-ref", "-d", MAIN)
    assert a.api.sync().published
