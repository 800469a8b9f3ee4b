"""The issues follow every `git push`, and git starts no Python for us that it need not."""

import os
import shutil
import sys

import pytest
from support import BEADS, MAIN, Clone, eventually, run, script

from gitbeads.git import push_command

pytestmark = pytest.mark.slow

HOOKS = ["commit-msg", "post-checkout", "post-merge", "pre-commit", "pre-push"]
#: As pre-commit does, it takes all the input and then runs the hook that it set aside.
MANAGER = f"""exec {sys.executable} -c '
import subprocess, sys
refs = sys.stdin.buffer.read()
subprocess.run(sys.argv[1:], input=refs, check=True)
' "$0.legacy" "$@"
"""


@pytest.fixture
def a(pair):
    """A clone with hooks, and nothing to send."""
    pair[0].beads("up")
    pair[0].beads("sync")
    return pair[0]


@pytest.fixture
def calls(world, monkeypatch):
    """Gives the hooks for which git has started us."""
    log = world.path / "calls"
    log.touch()
    script(world.path / "bin/git-beads", f'echo "$3" >>{log}; exec {BEADS} "$@"')
    monkeypatch.setenv("PATH", f"{world.path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return lambda: log.read_text().split()


def arrives(clone, remote):
    eventually(lambda: remote.tip == clone.tip)


def syncs_in(clone, *words, **options):
    """How many times we talk to the remote while git runs."""
    trace = clone.path.parent / "trace"
    trace.write_text("")
    clone.git(*words, env={"GIT_TRACE": str(trace)}, **options)
    return trace.read_text().count("built-in: git push --porcelain")


def test_every_kind_of_push_sends_the_issues(world, a, remote):
    a.git("tag", "v1")
    a.git("config", "alias.up", "push -q")
    a.git("config", f"url.{remote.path}.insteadOf", "short:")
    a.git("remote", "add", "twin", f"{remote.path}/")
    pushes = (
        "push",  # with nothing new in the code
        "push origin HEAD:refs/heads/fix/beads/thing",
        "push origin HEAD:refs/heads/beads/x",
        "push origin :fix/beads/thing",
        "push --tags",
        f"push {remote.path.as_uri()} HEAD:refs/heads/by-url",
        "push ../remote.git main",
        "push short: main",
        "push twin main",
        "-c push.default=current up -n --no-dry-run",
    )
    for number, words in enumerate(pushes):
        a.add(f"x-push{number}")
        a.git(*words.split())
        arrives(a, remote)


def test_a_shallow_clone_and_a_worktree_send_them_too(world, a, remote):
    shallow = world.clone(remote, "shallow", "--depth=1")
    shallow.git("config", "core.hooksPath", str(shallow.path / ".git/elsewhere"))
    shallow.beads("up")
    shallow.git("worktree", "add", "-b", "side", "../tree")
    tree = Clone(world.path / "tree")
    tree.add("x-2")
    tree.git("push", "origin", "side")
    arrives(tree, remote)


@pytest.mark.parametrize("way", ["by git alone", "by up"])
def test_a_worktree_gets_the_hooks_of_an_ignored_folder(world, a, remote, way):
    (a.path / ".husky/_").mkdir(parents=True)
    (a.path / ".husky/_/.gitignore").write_text("*")
    a.git("config", "core.hooksPath", ".husky/_")
    a.beads("up")
    unhooked = ["-c", f"core.hooksPath={os.devnull}"] if way == "by up" else []
    a.git(*unhooked, "worktree", "add", "-b", "side", "../tree")
    tree = Clone(world.path / "tree")
    if way == "by up":
        tree.beads("up")
    tree.add("x-2")
    tree.git("push", "origin", "side")
    arrives(tree, remote)
    assert tree.git("status", "--porcelain") == ""
    a.beads("hooks", "uninstall")
    assert not (tree.path / ".husky/_").exists()


@pytest.mark.parametrize("git", ["installed", "new"])
def test_a_dry_run_sends_nothing(request, a, remote, git):
    if git == "new":
        request.getfixturevalue("new_git")
    a.add("x-2")
    a.git("config", "alias.try", "push -n")
    a.git("config", "alias.shout", "!git push --dry")
    for words in ("push --dry-run", "-C . push origin main -nf", "push --dr", "try", "shout"):
        assert syncs_in(a, *words.split()) == 0, words
    assert syncs_in(a, "-c", "help.autocorrect=immediate", "psuh", "-n") == 0
    assert remote.tip != a.tip


@pytest.mark.parametrize(
    ("line", "is_dry_run", "remote"),
    [
        ("git -C push -c a=-n push", False, ""),
        ("/usr/lib/git-core/git-push -fn there", True, "there"),
        ("git push -o -n there", False, "there"),
        ("git push -fonow there", False, "there"),
        ("git push -no x there", True, "there"),
        ("git push --push-opt --dry-run --repo there", False, "there"),
        ("git push --dry-run --no-dr there", False, "there"),
        ("git push --no-verify --force-with-lease there -- -n", False, "there"),
    ],
)
def test_a_command_line_is_read_as_git_reads_it(line, is_dry_run, remote):
    name, *arguments = push_command.subcommand(line.split())
    command = push_command.parse(arguments)
    assert (name, command.is_dry_run, command.remote) == ("push", is_dry_run, remote)


def test_under_a_manager_they_are_sent_once(a, remote):
    hook = a.path / ".git/hooks/pre-push"
    hook.rename(hook.with_suffix(".legacy"))
    script(hook, MANAGER)
    for number in (2, 3):
        a.add(f"x-{number}")
        assert syncs_in(a, "push", "-n") == 0
        a.git("push")
        arrives(a, remote)
        a.beads("up")  # which adds ours to the manager's script
    a.add("x-4")
    script(remote.path / "hooks/update", "exit 1")
    assert run(a.path, "git", "push").stderr.count("the issues were not sent") == 1


def test_a_manager_may_pass_on_nothing(world, pair, remote):
    a, _ = pair
    script(a.path / ".git/hooks/pre-push", "cat >/dev/null; git beads hooks run pre-push")
    a.add("x-2")
    assert syncs_in(a, "push", "-n") == 0
    assert syncs_in(a, "push", world.bare("other.git").path, "main") == 0
    assert syncs_in(a, "push", "origin", "beads/main") == 0
    a.add("x-3")
    a.git("push")
    arrives(a, remote)


@pytest.mark.parametrize("name", ["origin", "team/100%", "an address"])
def test_with_nothing_to_send_no_python_starts(a, remote, calls, name):
    if name == "an address":
        name = remote.path.as_uri()
    elif name != "origin":
        a.git("remote", "add", name, remote.path)
    a.beads("init", "--remote", name)
    a.beads("branch", "isolate", "side/one")
    a.beads("sync")
    for _ in ("loose", "packed"):
        a.commit()
        a.git("push", name, "main")
        a.git("pack-refs", "--all")
    assert calls() == []
    a.beads("checkpoint", "--next", "Onward")
    a.git("push", name, "main")
    assert calls() == ["pre-push"]
    sessions = ("rev-parse", "refs/beads/sessions")
    eventually(lambda: remote.git(*sessions, code=None) == a.git(*sessions))


def test_what_follows_our_block_gets_all_of_a_long_list(a, remote):
    with (a.path / ".git/hooks/pre-push").open("a") as hook:
        hook.write("cat >seen\n")
    names = [f"refs/tags/v{number}-$HOME-`id`" for number in range(700)]
    a.git("update-ref", "--stdin", stdin="".join(f"create {name} HEAD\n" for name in names))
    a.add("x-2")
    a.git("push", "--tags")
    seen = [line.split()[0] for line in (a.path / "seen").read_text().splitlines()]
    assert sorted(seen) == sorted(names)
    arrives(a, remote)


@pytest.mark.parametrize("way", ["trailer", "merge"])
def test_work_that_the_push_lands_is_closed_for_everybody(a, remote, way):
    if way == "trailer":
        a.commit("Mend it\n\nCloses: x-1", mended="text")
    else:
        a.git("checkout", "-qb", "topic")
        a.commit(mended="text")
        a.beads("close", "x-1", "--when-merged")
        a.beads("sync")
        a.git("checkout", "-q", "main")
        a.git("merge", "--squash", "topic")
        a.commit()
    path = a.path_of("x-1")
    assert "closed" not in remote.read_blob(path)
    assert "is pushed" not in run(a.path, "git", "push", "origin", "main").stderr
    eventually(lambda: "closed" in remote.read_blob(path))


@pytest.mark.parametrize("place", [["-b", "topic"], ["--detach"]])
def test_a_push_to_the_default_branch_from_elsewhere_closes_work(a, remote, place):
    a.git("checkout", "-q", *place)
    a.commit("Mend it\n\nCloses: x-1", mended="text")
    path = a.path_of("x-1")
    a.git("push", "origin", "HEAD:main")
    eventually(lambda: "closed" in remote.read_blob(path))


def test_a_push_says_so_if_the_issues_remote_was_removed(a, world):
    a.git("remote", "rename", "origin", "old")
    a.beads("sync")
    a.git("remote", "add", "origin", str(world.bare("new").path))
    a.git("remote", "remove", "old")
    a.add("x-2")
    said = run(a.path, "git", "push", "origin", "main").stderr
    assert "the issues were not sent: there is no remote called 'old'" in said


def test_a_push_of_our_own_refs_is_left_to_git(a, remote):
    a.add("x-2")
    assert syncs_in(a, "push", "--mirror") == 0
    a.add("x-3")
    assert syncs_in(a, "push", "origin", MAIN) == 0
    assert remote.tip == a.tip


def test_only_a_refusal_of_ours_stops_a_push(world, a):
    a.add("x-2")
    env = {"PATH": f"{world.path / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    for ending, code in (("exit 1", 0), ("exit 2", 0), ("kill -9 $$", 0), ("exit 77", 1)):
        script(world.path / "bin/git-beads", ending)
        a.git("push", "origin", MAIN, "--dry-run", env=env, code=code)


@pytest.mark.parametrize("shell", ["dash", "bash", "zsh"])
def test_our_block_holds_in_a_strict_script_of_any_shell(a, remote, shell):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    for name in HOOKS:
        (a.path / ".git/hooks" / name).write_text(f"#!{program} -eu\necho {name} >>../ran\n")
    a.beads("hooks", "install")
    a.add("x-2")
    a.commit()
    a.git("push")
    arrives(a, remote)
    assert (a.path.parent / "ran").read_text().split() == ["pre-commit", "commit-msg", "pre-push"]


def test_a_commit_renews_a_lease_that_is_half_spent(a, travel, calls):
    travel(-20)
    a.api.claim("x-1", lease="30m")
    travel(0)
    a.commit()
    a.commit()
    assert calls() == ["pre-commit"]


@pytest.mark.parametrize("step", ["up", "hooks install", "doctor --fix", "uninstall", "git push"])
def test_the_hooks_of_the_last_release_are_replaced(pair, remote, last_release, step):
    a, _ = pair
    hooks = a.path / ".git/hooks"
    theirs = script(hooks / "reference-transaction", "cat >/dev/null").read_text()
    run(a.path, sys.executable, "-P", "-m", "gitbeads", "hooks", "install", env=last_release)
    assert "gitbeads" in (hooks / "reference-transaction").read_text()
    (a.path / ".git/beads/pushing").write_text("git-1")
    if step == "git push":
        a.add("x-2")
        a.git("push")
        arrives(a, remote)
    else:
        a.beads(*step.split())
    ours = sorted(path.name for path in hooks.iterdir() if "# gitbeads" in path.read_text())
    assert ours == ([] if step == "uninstall" else HOOKS)
    assert (hooks / "reference-transaction").read_text() == theirs
    assert not (hooks / "post-commit").exists()
    assert not (a.path / ".git/beads/pushing").exists()
    assert step == "uninstall" or a.json("doctor")["ok"]


@pytest.mark.parametrize("way", ["by address", "from a worktree that goes"])
def test_work_closes_wherever_the_push_came_from(world, a, remote, way):
    a.git("worktree", "add", "-q", str(world.path / "task"))
    task, path = Clone(world.path / "task"), a.path_of("x-1")
    task.commit("Mend it\n\nCloses: x-1", mended="text")
    task.git("push", str(remote.path) if way == "by address" else "origin", "HEAD:main")
    if way != "by address":
        a.git("worktree", "remove", str(task.path))
    eventually(lambda: "closed" in remote.read_blob(path))


def test_no_sync_in_the_background_spoils_a_pull(world, pair, a, remote):
    b = pair[1]
    a.commit("Mend it\n\nCloses: x-1", mended="text")
    path = a.path_of("x-1")
    script(slow := world.path / "slow", 'sleep 5; exec "$@"')
    a.git("push")
    b.git("pull", "-q")
    b.add("x-2")
    b.commit(theirs="text")
    b.git("push", "-q", "origin", "main")
    b.api.sync()
    a.git("pull", "--upload-pack", f"git -c uploadpack.packObjectsHook={slow} upload-pack")
    eventually(lambda: "closed" in remote.read_blob(path))


def test_code_is_not_pushed_over_the_issues(a, remote):
    said = run(a.path, "git", "push", "-f", "origin", "HEAD:beads/main", code=1).stderr
    assert ("refs/heads/beads/main" in said, remote.tip) == (True, a.tip)


def test_a_push_says_so_if_the_issues_have_no_remote_yet(world):
    new = world.repo("new")
    new.commit()
    new.beads("up")
    new.git("remote", "add", "origin", str(world.bare("new.git").path))
    assert "the issues go to no remote" in run(new.path, "git", "push", "origin", "main").stderr
