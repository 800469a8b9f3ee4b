"""A purge takes a secret out of everything of ours, and shares nothing that would give it away."""

import hashlib
import json
from urllib.parse import quote

import pytest
from agent_support import Host, all_bytes
from support import MAIN, Clone, record, sync

from gitbeads.git.objects import Objects
from gitbeads.model import ids, view
from gitbeads.model.secrets import Secret
from gitbeads.store import places

#: Not shaped like a credential, so that nothing holds it back or redacts it.
SECRET = "giraffe-walks-by-moonlight"
KEY_LINES = ["MIIEvQIBADANBgkq9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7", "x1Yz2AbCdEf3GhIjKl4MnOpQr5StUvWx"]


def holds(repo, text):
    repo.git("gc", "--quiet", "--prune=now")
    return text.encode() in all_bytes(repo)


def plant(clone):
    """By every way in."""
    api, host = clone.api, Host(clone)
    for key in ("record.share", "wip.share"):
        api.set_setting(key, "true")
    api.set_setting("memory.path", "memory")
    api.set_setting("export.path", "issues.jsonl")
    api.set_setting("custom.word", SECRET)
    texts = dict.fromkeys(("description", "design", "notes", "external_ref"), f"a {SECRET} b")
    api.create(f"Title {SECRET}", id="x-2", labels=SECRET, metadata={SECRET: [SECRET]}, **texts)
    api.update("x-2", acceptance_criteria=f"- [ ] Use {SECRET}", append_notes=SECRET)
    api.claim("x-2")
    api.comment("x-2", SECRET)
    api.attempt("x-2", f"Tried {SECRET}", failed=True)
    api.ask("x-1", "word " * 36 + SECRET + " is that it?")
    api.close("x-2", f"Done with {SECRET}")
    api.remember(f"{SECRET} opens it", paths=[f"{SECRET}/*"])
    api.forget(api.remember(f"Once {SECRET} did")["key"])
    api.journal(SECRET)
    api.checkpoint(next=SECRET, decisions=[SECRET])
    api.create(SECRET, ephemeral=True)
    clone.load(record("x-3", description=SECRET, unknown=SECRET))
    api.isolate("side")
    clone.beads("create", f"Aside {SECRET}", "--branch", "side")
    (clone.path / "work.txt").write_text("a day of work\n")
    host.edit(f"{SECRET}.txt", f"before {SECRET} after\n")
    host.prompt(f"The word is {SECRET}")
    host.shell(f"echo {SECRET}", SECRET)
    host.stop(f"I used {SECRET}")
    (clone.path / f"{SECRET}.txt").unlink()
    (clone.path / "work.txt").unlink()


@pytest.mark.slow
@pytest.mark.parametrize("purger", [0, 1])
def test_a_secret_that_came_by_every_way_is_nowhere_afterwards(pair, remote, purger):
    a, b = pair
    plant(a)
    sync(a, b)
    assert all(holds(repo, SECRET) for repo in (a, b, remote))
    pair[purger].api.purge(SECRET)
    sync(pair[purger], pair[1 - purger])
    start = SECRET[:12]
    assert [repo.path.name for repo in (a, b, remote) if holds(repo, start)] == []
    written = [a.path / "issues.jsonl", *a.path.glob("memory/*")]
    assert [path.name for path in written if start in path.read_text()] == []
    assert [c["text"] for c in b.api.get("x-2").comments] == ["[purged]"]
    a.api.restore_snapshot()
    assert (a.path / "work.txt").read_text() == "a day of work\n"
    assert (a.path / "[purged].txt").read_text() == "before [purged] after\n"


def test_a_later_snapshot_does_not_share_a_purged_secret_again(pair, remote):
    a, _ = pair
    a.api.set_setting("wip.share", "true")
    for name, text in (("local.txt", SECRET), ("work.txt", "a day of work")):
        (a.path / name).write_text(text)
    a.api.purge(SECRET)
    a.api.save_snapshot()
    assert a.api.sync().others_pushed["snapshots"] == 1
    assert (holds(remote, SECRET), holds(remote, "a day of work")) == (False, True)


def test_a_cached_copy_loses_it_at_its_next_read(pair, remote, world):
    a, _ = pair
    env = {"XDG_CACHE_HOME": str(world.path / "cache")}
    a.api.comment("x-1", SECRET)
    for step in (lambda: None, lambda: a.api.purge(SECRET)):
        step()
        a.api.sync()
        a.beads("--from", remote.path, "list", env=env)
    [cache] = (world.path / "cache/gitbeads").iterdir()
    assert SECRET.encode() not in all_bytes(Clone(cache))


def test_a_stealthy_clone_keeps_no_old_object(repo):
    repo.api.init(stealth=True)
    repo.add("x-1", description=SECRET)
    repo.api.purge(SECRET)
    assert SECRET.encode() not in all_bytes(repo)


def test_a_secret_of_several_lines_goes_however_it_was_wrapped(pair, remote):
    a, b = pair
    lines = ["-----BEGIN MADE UP-----", *KEY_LINES, "-----END MADE UP-----"]
    forms = [
        "\r\n".join(lines),
        "\n    ".join(lines),
        "\\n".join(lines),
        "\n+".join(lines),
        "\n  12\t".join(lines),
    ]
    forms.append(f"only {KEY_LINES[1]}")
    for form in forms:
        a.api.comment("x-1", form)
    a.api.ask("x-1", "word " * 30 + "\n".join(lines))
    (b.path / "key.txt").write_text("> " + "\n> ".join(lines) + "\n")
    b.api.save_snapshot()
    a.api.sync(allow=[*a.ids("list", "-t", "message"), "x-1"])
    b.api.sync()
    a.api.purge("\n".join(lines) + "\n")
    sync(a, b)
    assert [c["text"] for c in b.api.get("x-1").comments] == [*["[purged]"] * 5, "only [purged]"]
    assert not [line for repo in (a, b, remote) for line in KEY_LINES if holds(repo, line[:8])]


def test_nothing_that_is_shared_tests_a_guess(pair, remote):
    a, _ = pair
    weak = "hunter22"
    comment = a.api.comment("x-1", f"It is {weak}")
    a.api.update("x-1", add_labels=weak, acceptance_criteria=f"- [ ] Try {weak}")
    a.api.update("x-1", tick="1")
    key = a.api.remember(f"{weak} opens it")["key"]
    a.api.sync(allow="x-1")
    old = a.git("rev-list", "--objects", MAIN).split()
    a.api.purge(weak)
    a.api.sync()
    remote.git("gc", "--quiet", "--prune=now")
    shared = all_bytes(remote) + remote.git("ls-tree", "-r", MAIN).encode()
    hashes = [
        view.entry_id(comment),
        ids.derive_uid("purged", f"label/{weak}"),
        ids.derive_uid("tick", f"Try {weak}", "1")[:16],
        ids.uid_for_memory(key),
        *(ids.derive_uid("commit", commit)[:12] for commit in old),
    ]
    assert [digest for digest in hashes if digest.encode() in shared] == []
    assert b"sha256" not in shared
    assert a.api.get("x-1").acceptance_criteria == "- [x] Try [purged]"


def test_what_is_shared_is_the_same_for_any_secret(world):
    def places(secret):
        repo = world.repo(f"of-{len(secret)}")
        repo.api.init()
        repo.load(record("x-1", description=f"Log in with {secret}, and {secret} again"))
        repo.api.purge(secret)
        [path] = repo.git("ls-tree", "-r", "--name-only", MAIN, "purges").split()
        return repo.read_blob(path)["places"][2]

    assert places("abcd") == places("a-much-longer-one") != []


def test_a_clone_that_never_had_it_learns_nothing(world, pair, remote):
    a, b = pair
    a.api.comment("x-1", SECRET)
    a.api.purge(SECRET)
    sync(a, b)
    kept = [json.loads(path.read_text()) for path in b.path.glob(".git/beads/purged/*")]
    assert [known for known in kept if known["secrets"]] == []


def test_another_text_with_the_same_stamp_is_not_taken_for_the_secret(pair):
    a, b = pair
    a.load(record("x-2", description=f"Use {SECRET} here", labels=["innocent", SECRET]))
    b.load(record("x-2", description="Try something harmless next", labels=["innocent"]))
    b.api.comment("x-1", "It is something harmless, and innocent")
    a.api.purge(SECRET)
    sync(a, b)
    assert a.api.get("x-1").comments[0]["text"] == "It is something harmless, and innocent"


@pytest.mark.parametrize("pushed", [True, False])
def test_a_secret_that_the_purger_had_not_seen_goes_when_it_comes(pair, remote, pushed):
    a, b = pair
    b.api.comment("x-1", f"It is {SECRET}")
    if pushed:
        b.api.sync()
    a.api.purge(SECRET)
    for clone in (a, b):
        clone.api.sync()
    sync(a, b)
    assert [c["text"] for c in b.api.get("x-1").comments] == ["It is [purged]"]
    assert not [repo.path.name for repo in (a, b, remote) if holds(repo, SECRET)]


def test_a_file_from_before_or_after_a_purge_brings_nothing_back(world, pair, remote, tmp_path):
    a, b = pair
    old, new = tmp_path / "old.jsonl", tmp_path / "new.jsonl"
    a.api.comment("x-1", f"It is {SECRET}")
    said = a.beads("export").stdout
    a.api.update("x-1", add_labels=SECRET, metadata={SECRET: 1})
    a.api.remember(f"{SECRET} opens it")
    old.write_text(a.beads("export").stdout + json.dumps(record("x-2", title=f"Not {SECRET}")))
    sync(a, b)
    a.api.purge(SECRET)
    sync(a, b)
    new.write_text(a.beads("export").stdout)
    for clone in (a, b):
        assert "purged is left out" in clone.beads("import", old, "--overwrite").stderr
        clone.beads("import", new)
    sync(a, b)
    late = world.clone(remote, "late")
    late.beads("import", "-", stdin=said)
    for clone in (a, late):
        assert [c["text"] for c in clone.api.get("x-1").comments] == ["It is [purged]"]
    assert not [repo.path.name for repo in (a, b, late, remote) if holds(repo, SECRET)]


def test_a_secret_goes_also_where_it_was_escaped(pair, remote):
    a, b = pair
    word = 'zürich"\\by@night'
    forms = [word, json.dumps(word), json.dumps(word, ensure_ascii=False), quote(word)]
    for clone in (a, b):
        clone.api.comment("x-1", " ".join(forms))
        if clone is a:
            sync(a, b)
    a.api.purge(word)
    sync(a, b)
    assert not [repo.path.name for repo in (a, b, remote) if holds(repo, "night")]


def test_what_is_written_after_a_purge_is_held_and_drops_no_history(pair):
    a, b = pair
    a.api.comment("x-1", SECRET)
    sync(a, b)
    a.api.purge(SECRET)
    sync(a, b)
    b.api.comment("x-1", f"We no longer use {SECRET}")
    assert b.error("sync")["code"] == "credential_held"
    b.api.sync(allow="x-1")
    a.api.sync()
    assert a.read_blob("meta")["epoch"] == 1


def test_the_mark_of_a_purge_is_never_taken_for_a_secret(repo):
    repo.add("x-1", description=f"Use {SECRET} now")
    with Objects(repo.api._space.repo) as objects:
        [place] = places.of(objects, [Secret.of(SECRET)], [repo.tip])
    repo.api.purge(SECRET)
    path, time = repo.path_of("x-1"), place.time
    repo.write_blobs({path: repo.read_blob(path) | {"description": [time, "", "Use [purged] now"]}})
    with Objects(repo.api._space.repo) as objects:
        clean = objects.root(repo.git("rev-parse", f"{MAIN}^"))
        assert places.read(objects, [place], [repo.tip], clean, []) == set()
    assert "leaves [purged]" in repo.error("purge", "--yes", stdin="[purged]", code=None)["message"]


def test_a_misspelt_secret_costs_no_history(pair):
    a, _ = pair
    before = a.tip
    assert "the history stays" in a.beads("purge", "--yes", stdin=SECRET).stdout
    assert a.tip == before


def test_a_time_before_a_purge_is_refused(repo):
    repo.add("x-1", description=SECRET)
    repo.api.purge(SECRET)
    for words in (["list", "--at", "-1d"], ["diff", "--", "-1d"]):
        assert "discarded" in repo.error(*words, code=3)["message"]


def test_it_reaches_gits_own_copies_of_our_refs_as_branches(world, pair, remote):
    a, b = pair
    for clone in pair:
        clone.api.set_setting("sync.refs", "refs/heads/beads/")
    a.api.comment("x-1", SECRET)
    sync(a, b)
    b.git("fetch", "-q")
    a.api.purge(SECRET)
    assert "also has refs under refs/beads/" in a.beads("sync").stderr
    b.api.sync()
    assert not [repo.path.name for repo in (a, b) if holds(repo, SECRET)]


def test_bds_file_from_before_a_purge_doubles_no_comment(repo):
    repo.add("x-1")
    repo.api.set_setting("bd.sync", "true")
    repo.api.comment("x-1", f"Use {SECRET}")
    old = (file := repo.path / ".beads/issues.jsonl").read_text()
    repo.api.purge(SECRET)
    file.write_text(old)
    assert [comment["text"] for comment in repo.json("comments", "x-1")] == ["Use [purged]"]


@pytest.mark.parametrize("at_once", [True, False])
def test_two_secrets_in_one_comment_leave_one_comment(world, pair, remote, at_once):
    a, b = pair
    other = "zebra-sleeps-at-noon"
    a.api.comment("x-1", f"{SECRET} and {other}")
    sync(a, b)
    stale = world.clone(remote, "stale")
    a.api.purge(SECRET)
    (b if at_once else a).api.purge(other)
    sync(a, b, stale)
    assert [c["text"] for c in stale.api.get("x-1").comments] == ["[purged] and [purged]"]
    assert not [
        (r.path.name, s) for r in (a, b, stale, remote) for s in (SECRET, other) if holds(r, s)
    ]


@pytest.mark.parametrize("field", ["comment", "description"])
def test_a_clone_that_slept_through_two_purges_of_one_text_follows_both(pair, remote, field):
    a, b = pair
    other = "zebra-sleeps-at-noon"
    text = f"First {SECRET} then {other}"
    a.api.comment("x-1", text) if field == "comment" else a.api.update("x-1", description=text)
    sync(a, b)
    b.api.create(f"Rotate {SECRET} and {other}", id="x-2")
    for secret in (SECRET, other):
        a.api.purge(secret)
        a.api.sync()
    b.api.sync()
    assert remote.show("x-2")["title"] == "Rotate [purged] and [purged]"


def test_a_short_secret_spares_what_has_it_by_chance(repo):
    repo.add("x-1", "x-2")
    comment = repo.api.comment("x-1", "Findings")
    repo.api.add_dependency("x-2", "x-1")
    before = repo.json("show", "x-1", "x-2")
    pins = (comment["id"][4:8], repo.api.get("x-1").uid[4:8], comment["created_at"][:4], "task")
    for pin in pins:
        made = repo.api.create(f"The code is {pin}")
        repo.api.purge(pin)
        assert repo.api.get(made.uid).title == "The code is [purged]"
    assert repo.json("show", "x-1", "x-2") == before


def test_it_says_where_the_secret_is(repo):
    def said():
        return repo.beads("purge", "--dry-run", stdin=SECRET).stdout

    assert "nowhere" in said()
    repo.add("x-1", description=SECRET)
    repo.api.update("x-1", description="Gone")
    assert "history alone" in said()
    repo.beads("checkpoint", "--next", SECRET, "--session", "s-1")
    assert "the session s-1" in said()


def test_a_fingerprint_finds_the_secret_without_having_been_told_it():
    salt, data = "00", SECRET.encode()
    shared = {"salt": salt, "length": len(data), "sha256": hashlib.sha256(b"00" + data).hexdigest()}
    for n, extra in enumerate(({}, {"first": data[0]})):
        digest = hashlib.sha256(f"{salt}{n}".encode() + data).hexdigest()
        secret = Secret.parse(shared | extra | {"salt": f"{salt}{n}", "sha256": digest})
        assert secret.removed_from("g is not it") == "g is not it"
        assert secret.removed_from({"k": [f"go {SECRET}"]}) == {"k": ["go [purged]"]}
