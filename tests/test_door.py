"""What may leave a clone, where it may go, and what is said of it."""

import ast
import re
import subprocess

import pytest
from agent_support import all_bytes
from support import MAIN, ROOT, eventually, record, script, sync

from gitbeads.errors import CredentialHeld, OtherProject

TOKEN = "ghp_" + "a1B2c3D4e" * 4


def has(repo, text):
    return text.encode() in all_bytes(repo)


def refs(repo):
    return repo.git("for-each-ref")


def project(world, name):
    """Another project, with a remote and an issue. All have the same code, as forks do."""
    remote = world.bare(f"{name}.git")
    clone = world.clone(remote, name, init=False)
    dated = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")
    clone.git("-c", "user.name=Same", "commit", "-q", "--allow-empty", "-m", "one", env=dated)
    clone.git("push", "-q", "origin", "main")
    clone.api.init()
    clone.add(f"{name}-1")
    clone.api.checkpoint(next=f"Step of {name}")
    clone.api.sync()
    return clone, remote


def test_only_the_door_sends():
    """Each call that sends something is in a `let_out`, or in the code just below one."""
    below = {"git/transport.py", "engine/remote.py"}
    loose = []
    for path in (ROOT / "gitbeads").rglob("*.py"):
        name, tree = str(path.relative_to(ROOT / "gitbeads")), ast.parse(path.read_text())
        for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
            text = ast.unparse(function)
            owners = ("transport.push(", "transport.delete(", "remote.push(", "self._request,")
            owners += (".push_branch", ".delete_branches")
            is_inner = function.col_offset > 4
            if any(call in text for call in owners) and name not in below and not is_inner:
                loose.append((name, bool(re.search(r"door\.let(_code)?_out\(", text))))
    assert sorted(loose) == [
        ("github/client.py", True),
        ("landing/target.py", True),
        ("sessions/snapshots/transit.py", True),
        ("sync/exchange.py", True),
        ("workplaces/remote_branch.py", True),
        ("workplaces/sweeping.py", True),
    ]


ROUTES = {
    "sync": lambda a, _: a.beads("sync", code=1),
    "push only": lambda a, _: a.beads("sync", "--push", code=1),
    "by address": lambda a, remote: a.beads("sync", remote.path, code=1),
    "mirror": lambda a, _: a.beads("mirror", "origin", code=5),
    "up": lambda a, _: a.beads("up"),
    "claim": lambda a, _: a.beads("claim", "x-2"),
    "claim next": lambda a, _: a.beads("claim", "--next"),
    "release": lambda a, _: a.beads("release", "x-1"),
    "another's override": lambda a, _: a.beads("sync", "--allow", "x-1", code=1),
}


@pytest.mark.parametrize("route", ROUTES)
def test_no_route_takes_a_held_credential(pair, remote, route):
    a, _ = pair
    a.add("x-2")
    a.api.claim("x-1")
    before = refs(remote)
    assert "purge" in a.beads("comment", "x-2", f"Use {TOKEN}").stderr
    done = ROUTES[route](a, remote)
    assert "credential in x-2" in done.stdout + done.stderr
    assert TOKEN not in done.stdout.replace(f"Use {TOKEN}", "") + done.stderr
    assert refs(remote) == before


@pytest.mark.slow
def test_neither_the_daemon_nor_a_push_of_git_takes_one(pair, remote):
    a, _ = pair
    a.api.install_hooks()
    a.api.comment("x-1", TOKEN)
    a.api.start_daemon(debounce=0.1)
    try:
        assert "credential" in eventually(lambda: a.api.daemon_status()["last_error"])
    finally:
        a.api.stop_daemon()
    a.commit()
    said = subprocess.run(["git", "push"], cwd=a.path, capture_output=True, text=True, check=True)
    assert "credential in x-1" in said.stderr
    for words in (["--mirror"], ["origin", MAIN]):
        a.git("push", *words, code=1)
    assert not has(remote, TOKEN)


def test_a_mirror_push_takes_none_in_an_ephemeral_issue(pair, remote):
    a, _ = pair
    a.api.install_hooks()
    a.api.create("Scratch", description=TOKEN, ephemeral=True)
    a.git("push", "--mirror", code=1)
    a.api.sync()
    assert not has(remote, TOKEN)


def written_over(a):
    a.api.update("x-1", description=TOKEN)
    a.api.update("x-1", description="Gone")


def on_a_branch(a):
    a.api.isolate("side")
    a.beads("update", "x-1", "-d", TOKEN, "--branch", "side")


def in_stealth(a):
    a.api.init(stealth=True)
    a.api.comment("x-1", TOKEN)
    a.api.init(stealth=False)


def across_an_uninstall(a):
    a.api.comment("x-1", TOKEN)
    a.api.uninstall()
    a.api.init()


WAYS_IN = {
    "title": lambda a: a.api.create(f"Rotate {TOKEN}"),
    "label": lambda a: a.api.update("x-1", add_labels=TOKEN),
    "metadata": lambda a: a.api.update("x-1", metadata={"db_password": "Xk29madeup77Q"}),
    "edge": lambda a: a.api.add_dependency("x-1", f"external:ci:{TOKEN}"),
    "memory": lambda a: a.api.remember(f"The deploy key is {TOKEN}", key="deploy"),
    "note": lambda a: a.api.journal(TOKEN),
    "checkpoint": lambda a: a.api.checkpoint(next=f"Try {TOKEN}"),
    "far into a text": lambda a: a.api.comment("x-1", "word " * 50_000 + TOKEN),
    "late in an import": lambda a: a.load(
        *(record(f"y-{n}") for n in range(300)), record("y-last", description=TOKEN)
    ),
    "written over": written_over,
    "on a branch": on_a_branch,
    "in stealth": in_stealth,
    "across an uninstall": across_an_uninstall,
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_a_credential_is_held_however_it_came_and_goes_when_named(pair, remote, way):
    a, _ = pair
    WAYS_IN[way](a)
    before = refs(remote)
    for _ in range(2):  # the second search of an import is answered from the first
        error = a.error("sync")
    assert (error["code"], refs(remote)) == ("credential_held", before)
    a.beads(*error["hint"].split("`")[-2].split()[2:])
    assert remote.tip == a.tip


def test_what_has_left_once_holds_nobody_back_but_a_new_one_does(pair, remote):
    a, b = pair
    a.api.update("x-1", title=f"Rotate {TOKEN}", description=f"It is {TOKEN}")
    a.api.sync(allow="x-1")
    b.api.sync()
    assert b.beads("update", "x-1", "-d", f"It is {TOKEN}, or was").stderr == ""
    assert b.api.claim("x-1").claim["confirmed"]
    b.api.request_review("x-1")
    sync(b, a)
    for ref in (MAIN, "refs/beads/sessions"):
        remote.git("update-ref", "-d", ref)
    assert b.api.sync().published
    a.api.comment("x-1", TOKEN.replace("a1", "z9"))
    with pytest.raises(CredentialHeld):
        a.api.sync()


def test_ordinary_words_hold_nothing_back(pair, remote):
    a, _ = pair
    said = f"The token is refreshed by the key service; max_tokens: 16384000, since {a.tip}"
    assert a.beads("comment", "x-1", said).stderr == ""
    a.beads("sync")
    assert remote.tip == a.tip


def test_a_held_clone_still_receives_and_its_claim_is_confirmed_after_the_purge(pair, remote):
    a, b = pair
    b.add("x-2")
    b.api.sync()
    a.api.comment("x-1", TOKEN)
    done = a.beads("claim", "x-2")
    assert "provisional" in done.stderr
    assert not a.api.get("x-2").claim["confirmed"]
    a.api.purge(TOKEN)
    a.api.sync()
    assert a.api.get("x-2").claim["confirmed"]
    assert not has(remote, TOKEN)


def test_a_credential_that_one_commit_wrote_and_removed_is_not_in_its_message(pair, remote):
    a, _ = pair
    a.beads("batch", stdin=f"create 'Use {TOKEN}' --id x-2\nupdate x-2 --title Clean")
    a.api.sync()
    assert not has(remote, TOKEN)


@pytest.mark.parametrize("words", [["sync"], ["sync", "--push"], ["sync", "--pull"], ["mirror"]])
def test_nothing_is_exchanged_with_another_project(world, words):
    (_, public), (private, own) = project(world, "public"), project(world, "private")
    before = refs(public)
    done = private.beads(*words, public.path, code=5 if words == ["mirror"] else 1)
    assert "another project" in done.stdout + done.stderr
    private.api.sync()
    assert (refs(public), private.ids("list")) == (before, ["private-1"])
    assert not has(own, "Step of public")


def test_two_projects_join_when_told_and_stay_joined_across_a_purge(world):
    (other, public), (private, _) = project(world, "public"), project(world, "private")
    private.api.comment("private-1", "made-up-word")
    private.api.purge("made-up-word")
    private.beads("sync", "--join", "--pull", public.path)
    private.beads("sync", public.path)
    other.api.sync()
    assert sorted(other.ids("list")) == ["private-1", "public-1"]


def test_a_new_project_does_not_pass_anothers_issues_on_to_its_own_remote(world, remote):
    _, private = project(world, "private")
    new = world.clone(remote, "new")
    new.api.sync()
    with pytest.raises(OtherProject):
        new.api.sync(str(private.path))


def test_a_new_project_does_not_give_another_its_settings(world, pair, remote):
    new = world.repo("new")
    new.api.init()
    new.api.set_setting("prefix", "mine")
    assert new.error("sync", remote.path)["code"] == "other_project"


def test_an_origin_with_other_code_is_another_project(world, repo):
    _, public = project(world, "public")
    repo.commit("other code")
    repo.add("x-1")
    repo.git("remote", "add", "origin", public.path)
    with pytest.raises(OtherProject):
        repo.api.sync()
    repo.git("fetch", "-q")
    assert repo.ids("list") == ["x-1"]
    repo.api.init(remote="origin")
    assert len(repo.ids("list")) == 2


def test_a_mirror_job_adopts_the_remote_that_has_issues_and_no_other_project(world):
    (_, first), (_, second) = project(world, "first"), project(world, "second")
    empty, before = world.bare("empty.git"), refs(second)
    reports = world.bare("job.git").api.mirror(*(str(r.path) for r in (empty, first, second)))
    assert [bool(report.error) for report in reports] == [False, False, True]
    assert (empty.tip, refs(second)) == (first.tip, before)


def test_a_dry_run_of_mirror_changes_nothing_and_foretells_the_real_one(world, pair, remote):
    a, b = pair
    backup, new = world.bare("backup.git"), world.bare("new.git")
    a.api.sync(str(backup.path))
    b.add("x-2")
    b.api.remember("A fact", key="fact")
    b.api.sync(str(backup.path))
    a.add("x-3")
    everything = (a, remote, backup, new)
    before = [refs(repo) for repo in everything]
    names = ("origin", str(backup.path), str(new.path))
    foreseen = a.api.mirror(*names, dry_run=True)
    assert [refs(repo) for repo in everything] == before
    real = a.api.mirror(*names)
    for reports in (foreseen, real):
        told = [
            (r.created, r.pushed, r.others_pushed.get("memories"), r.published) for r in reports
        ]
        assert told == [(0, 2, 1, False), (1, 1, None, False), (0, 3, 1, True)]


@pytest.mark.parametrize("by_name", [True, False])
def test_each_remote_has_its_own_place_for_the_refs(world, pair, remote, by_name):
    a, b = pair
    host = world.bare("host.git")
    only_branches = "while read o n r; do case $r in refs/heads/*) ;; *) exit 1;; esac; done"
    script(host.path / "hooks/pre-receive", only_branches)
    name = "hosted" if by_name else str(host.path)
    if by_name:
        a.git("remote", "add", name, host.path)
    hint = a.error("sync", name)["hint"]
    a.beads(*hint.split("`")[-2].split()[2:])
    a.beads("mirror", "origin", name)
    assert host.git("rev-parse", "refs/heads/beads/main") == remote.tip
    b.add("x-2")
    b.api.sync(str(host.path))  # it finds them there by itself
    assert host.git("rev-parse", "refs/heads/beads/main") == b.tip


def test_a_new_remote_that_refuses_our_refs_follows_sync_refs(world, pair):
    a, _ = pair
    host, plain = world.bare("host.git"), world.bare("plain.git")
    script(host.path / "hooks/pre-receive", "! grep -q ' refs/beads/'")
    a.api.set_setting("sync.refs", "refs/heads/beads/")
    a.beads("mirror", host.path, plain.path)
    assert host.git("rev-parse", "refs/heads/beads/main") == plain.tip == a.tip


@pytest.mark.parametrize("has_issues", [True, False])
def test_an_address_that_is_only_pushed_to_is_checked_too(world, pair, has_issues):
    a, _ = pair
    other = project(world, "public")[1] if has_issues else world.bare("empty.git")
    before = refs(other)
    a.git("remote", "set-url", "--push", "origin", other.path)
    a.add("x-2")
    with pytest.raises(OtherProject):
        a.api.sync()
    assert refs(other) == before
    a.api.init(remote="origin")
    assert a.api.sync().pushed
    assert other.tip == a.tip
    assert a.api.sync().pushed == 0


def test_neither_a_bundle_nor_a_working_clone_lifts_a_hold(world, pair):
    a, b = pair
    a.api.comment("x-1", TOKEN)
    a.git("bundle", "create", "-q", "../all.bundle", "--glob=refs/beads/*")
    a.api.sync(str(world.path / "all.bundle"))
    b.api.sync(str(a.path), push=False)
    for clone in pair:
        assert clone.error("sync")["code"] == "credential_held"
        assert "credential in x-1" in clone.beads("doctor", code=None).stdout


@pytest.mark.parametrize("key", ["export.path", "bd.sync"])
def test_a_file_that_goes_with_the_code_keeps_a_held_record_as_it_was(pair, key):
    a, _ = pair
    (file := a.path / ".beads/issues.jsonl").parent.mkdir()
    a.api.set_setting(key, ".beads/issues.jsonl" if key == "export.path" else "true")
    a.api.comment("x-1", TOKEN)
    a.add("x-2")
    assert [line[:12] for line in file.read_text().splitlines()] == ['{"id":"x-1",', '{"id":"x-2",']
    assert TOKEN not in file.read_text()
    a.api.sync(allow="x-1")
    a.add("x-3")
    assert TOKEN in file.read_text()


def test_a_site_has_no_held_credential_and_no_ephemeral_issue(world, pair):
    a, _ = pair
    a.api.create("Only for here", ephemeral=True)
    a.api.comment("x-1", TOKEN)
    site = world.path / "site"
    assert a.error("web", "--export", site)["code"] == "credential_held"
    assert a.json("web", "--export", site, "--allow", "x-1")["issues"] == 1
    assert not [p for p in site.rglob("*.*") if "Only for here" in p.read_text()]
    assert len(a.ids("list")) == 2


def test_the_message_does_not_repeat_a_credential_that_is_in_a_name(pair):
    a, _ = pair
    a.api.remember(f"{TOKEN} is for CI")
    assert TOKEN.lower()[:12] not in a.beads("sync", code=1).stderr.lower()


def test_a_mirror_says_where_things_came_from_and_a_dry_run_names_all_that_would_go(world, pair):
    a, _ = pair
    empty, job = world.bare("empty.git"), world.bare("job.git")
    reports = job.api.mirror(str(empty.path), a.git("remote", "get-url", "origin"))
    assert [(report.created, report.pushed) for report in reports] == [(0, 1), (1, 0)]
    a.api.set_setting("wip.share", "true")
    (a.path / "draft").write_text("work")
    a.api.save_snapshot()
    a.api.checkpoint(next="Go on")
    told = [a.api.mirror("origin", dry_run=dry_run)[0].others_pushed for dry_run in (True, False)]
    assert told == [{"sessions": 1, "snapshots": 1}] * 2


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_clone_that_began_offline_mirrors_in_any_order(world, pair, remote, dry_run):
    backup = world.bare("backup.git")
    pair[0].api.sync(str(backup.path))
    late = world.clone(remote, "late", init=False)
    remote.path.rename(away := world.path / "away")
    late.api.init()
    late.add("x-2")
    away.rename(remote.path)
    reports = late.api.mirror(str(backup.path), "origin", dry_run=dry_run)
    assert [(report.error, report.pushed) for report in reports] == [(None, 1)] * 2
    assert reports[1].others_received["sessions"] == 1


def test_a_remote_with_another_hash_is_not_called_unreachable(world, remote):
    [report] = world.bare("job.git", "--object-format=sha256").api.mirror(str(remote.path))
    assert "another hash" in report.error


def test_a_sync_tells_of_all_that_moved(pair):
    a, b = pair
    sync(a, b)
    assert a.beads("sync").stdout.endswith("; 0 pushed\n")
    a.api.remember("A fact", key="fact")
    a.api.journal("A note")
    assert a.beads("sync").stdout.endswith("; 1 note, 1 memory, 1 session pushed\n")
    assert b.api.sync().others_received == {"journal": 1, "memories": 1, "sessions": 1}


@pytest.mark.parametrize("words", [["sync"], ["mirror"], ["mirror", "--dry-run"]])
def test_nothing_goes_unasked_to_a_remote_with_only_other_code(world, pair, words):
    a, _ = pair
    public, other = world.bare("public.git"), world.repo("other")
    other.commit("other code")
    other.git("push", "-q", str(public.path), "main")
    done = a.beads(*words, public.path, code=None)
    assert done.returncode and "--join" in done.stdout + done.stderr
    assert MAIN not in refs(public)
    a.git("push", "-q", str(public.path), "main:ours")
    assert a.api.sync(str(public.path)).published


def test_a_clone_of_a_clone_does_not_lift_its_hold(world, pair, remote):
    pair[0].api.comment("x-1", TOKEN)
    sandbox = world.clone(pair[0], "sandbox")
    with pytest.raises(CredentialHeld):
        sandbox.api.sync(str(remote.path))
    assert "nothing was sent" in pair[0].beads("up").stdout


def test_private_issues_stay_with_their_remote_across_an_uninstall(world, remote):
    a = world.clone(remote, "a", init=False)
    a.git("remote", "add", "private", str(world.bare("private.git").path))
    a.api.init(remote="private")
    a.add("x-1")
    a.api.uninstall()
    a.api.init()
    assert (a.json("up")["remote"], MAIN in refs(remote)) == ("private", False)


def test_the_memory_files_have_nothing_that_is_to_stay_here(pair):
    a, _ = pair
    a.api.set_setting("memory.path", "memory")
    a.api.create("Only for here", id="x-2", ephemeral=True)
    a.api.claim("x-2")
    assert "Only for here" not in (a.path / "memory/session-state.md").read_text()
    a.api.release("x-2")
    a.api.journal(f"Used {TOKEN}")
    a.api.checkpoint(next=f"Rotate {TOKEN}")
    text = "".join(path.read_text() for path in a.path.glob("memory/*.md"))
    assert "Used [redacted]" in text and "Rotate [redacted]" in text
    assert "Only for here" not in text
