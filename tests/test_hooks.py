"""Git hooks, agent hosts, and uninstalling."""

import json
import os
import shutil
import sys
import tomllib

import pytest
from support import MAIN, Clone, at_once, eventually, is_running, run, script

#: For each host: its settings, then its events with the input that its documentation shows.
BASE = {"session_id": "s-1", "transcript_path": "/tmp/t.jsonl"}
CURSOR = {"conversation_id": "s-1", "generation_id": "g", "model": "m", "cursor_version": "2.4"}
HOSTS = {
    "claude": (
        ".claude/settings.json",
        ("SessionStart", BASE | {"source": "startup"}),
        ("PreCompact", BASE | {"trigger": "auto", "custom_instructions": None}),
        ("SessionStart", BASE | {"source": "compact"}),
    ),
    "codex": (
        ".codex/hooks.json",
        ("SessionStart", BASE | {"source": "startup", "model": "m", "permission_mode": "default"}),
        ("PreCompact", BASE | {"trigger": "auto", "model": "m", "turn_id": "t"}),
        ("SessionStart", BASE | {"source": "compact", "model": "m", "permission_mode": "default"}),
    ),
    "gemini": (
        ".gemini/settings.json",
        ("SessionStart", BASE | {"source": "startup", "timestamp": "2026-01-01T00:00:00Z"}),
        ("PreCompress", BASE | {"trigger": "manual"}),
        ("BeforeAgent", BASE | {"prompt": "Go on"}),
    ),
    "cursor": (
        ".cursor/hooks.json",
        ("sessionStart", CURSOR | {"session_id": "s-1", "is_background_agent": False}),
        ("preCompact", CURSOR | {"trigger": "auto", "context_usage_percent": 85}),
        ("postToolUse", CURSOR | {"tool_name": "Shell", "tool_output": "{}"}),
    ),
}
#: What each host sets for the commands that it runs.
SHELLS = {"claude": {"CLAUDE_CODE_SESSION_ID": "s-1"}, "codex": {"CODEX_THREAD_ID": "s-1"}}


def fire(clone, host, event, payload, root=None, env=None):
    """Run the hook as the host would. Returns the context that it injects, or None."""
    *_, entry = json.loads(((root or clone.path) / HOSTS[host][0]).read_text())["hooks"][event]
    assert "matcher" not in entry
    command = (entry if host == "cursor" else entry["hooks"][0])["command"]
    place = {"workspace_roots": [str(clone.path)]} if host == "cursor" else {"cwd": str(clone.path)}
    stdin = json.dumps(payload | place | {"hook_event_name": event})
    reply = json.loads(
        run(root or clone.path, "sh", "-c", command, stdin=stdin, env=env, timeout=20).stdout
    )
    if host == "cursor" or not reply:
        return reply.get("additional_context")
    assert reply["hookSpecificOutput"]["hookEventName"] == event
    return reply["hookSpecificOutput"]["additionalContext"]


def everything_in(folder):
    return {
        path.relative_to(folder): (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
        if ".git" not in path.relative_to(folder).parts
        or {"hooks", "info", "config"} & set(path.parts)
    }


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.slow
def test_each_host_gets_the_recap_at_the_start_and_after_a_compaction(pair, remote, host):
    a, _ = pair
    _, start, compact, after = HOSTS[host]
    a.beads("setup", host, "--check", code=1)
    a.beads("setup", host)
    a.beads("setup", host, "--check")
    assert f"{'|' if host == 'gemini' else '>'} x-1 [P2]" in fire(a, host, *start)
    a.beads("checkpoint", "--next", "The next step", env=SHELLS.get(host))
    for _ in range(2):
        assert fire(a, host, *compact) is None
        recap = fire(a, host, *after)
        assert recap.startswith("⚡ COMPACTED at ")
        assert "do not greet" in recap
        assert "Your checkpoint" in recap
        assert "The next step" in recap
    if after[0] != start[0]:
        assert fire(a, host, *after) is None
    assert "COMPACTED" not in fire(a, host, *start)
    eventually(lambda: "The next step" in str(remote.json("prime", "--actor", "a")["next"]))


@pytest.mark.slow
def test_the_compaction_hook_neither_waits_for_a_hung_remote_nor_fails(world, hanging):
    a, pid = hanging
    a.beads("setup", "claude")
    fire(a, "claude", *HOSTS["claude"][2])
    hung = int(eventually(lambda: pid.exists() and pid.read_text()))
    assert is_running(hung)
    os.kill(hung, 15)
    for junk in ("", "[]", "\0", '{"hook_event_name": 5, "cwd": {}}'):
        assert a.beads("hooks", "agent", "claude", stdin=junk).stdout == "{}\n"
    assert Clone(world.path).beads("hooks", "agent", "claude", stdin="{}").stdout == "{}\n"


def test_hooks_of_the_user_and_the_project_inject_once(world, repo):
    (home := world.path / "home").mkdir()
    repo.beads("setup", "codex")
    repo.beads("setup", "codex", "--user", env={"HOME": str(home)})
    for _ in range(2):
        replies = at_once(
            [lambda r=root: fire(repo, "codex", *HOSTS["codex"][3], r) for root in (home, None)]
        )
        assert sum(reply is not None for reply in replies) == 1
    assert fire(world.repo("unrelated"), "codex", *HOSTS["codex"][1], home) is None


def test_claude_passes_the_session_on_and_offers_it_once_it_has_ended(world, repo):
    repo.beads("setup", "claude")
    assert "git beads up" in (repo.path / ".claude/commands/beads.md").read_text()
    odd = {"session_id": "a'; touch pwned; '", "source": "startup"}
    fire(repo, "claude", "SessionStart", odd, env={"CLAUDE_ENV_FILE": str(world.path / "env")})
    run(repo.path, "sh", "-c", ". ../env; git beads checkpoint --next Onward")
    assert repo.json("sessions")[0]["session"] == odd["session_id"]
    assert "Onward" not in fire(repo, "claude", *HOSTS["claude"][1])
    fire(repo, "claude", "SessionEnd", odd | {"reason": "clear"})
    assert "Onward" in fire(repo, "claude", *HOSTS["claude"][1])


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.slow
def test_settings_are_merged_and_come_back_to_the_byte(repo, host):
    path, (event, _), *_ = HOSTS[host]
    theirs = {"hooks": [{"type": "command", "command": "theirs"}]}
    (file := repo.path / path).parent.mkdir()
    file.write_text(json.dumps({"theme": "é", "hooks": {event: [theirs]}}, indent="\t"))
    before = everything_in(repo.path)
    assert repo.json("setup", host, "--mcp")["changed"]
    assert repo.json("setup", host, "--mcp")["changed"] == []
    now = json.loads(file.read_text())
    assert (now["theme"], now["hooks"][event][0], len(now["hooks"][event])) == ("é", theirs, 2)
    if host == "codex":
        assert tomllib.loads((repo.path / ".codex/config.toml").read_text())["mcp_servers"]["beads"]
    repo.beads("setup", host, "--remove")
    assert everything_in(repo.path) == before
    for broken in ("{ // mine", '{"hooks": [1]}'):
        file.write_text(broken)
        assert "left alone" in repo.error("setup", host)["message"]
        assert file.read_text() == broken


THEIRS = {
    "shell": '#!/bin/sh -e\ncat >seen; echo "${0##*/} $1" >>seen; exit $(cat status)\n',
    "python": f"#!{sys.executable}\nimport sys\nname = sys.argv[0].split('/')[-1]\n"
    "open('seen', 'w').write(f'{sys.stdin.read()}{name} {sys.argv[1]}')\n"
    "sys.exit(int(open('status').read()))\n",
}


@pytest.mark.parametrize("kind", ["shell", "python", "symlink", "managed"])
@pytest.mark.slow
def test_other_peoples_hooks_keep_their_input_and_exit_status(pair, remote, kind):
    a, _ = pair
    hook = a.path / (".husky/_/pre-push" if kind == "managed" else ".git/hooks/pre-push")
    script(a.path / "linked" if kind == "symlink" else hook, "").write_text(
        THEIRS.get(kind, THEIRS["shell"])
    )
    if kind == "symlink":
        hook.symlink_to("../../linked")
    elif kind == "managed":
        (hook.parent / ".gitignore").write_text("*")
        a.git("config", "core.hooksPath", ".husky/_")
    a.beads("up")
    a.add("x-2")
    head = a.commit()
    for status in (1, 0):
        (a.path / "status").write_text(str(status))
        a.git("push", code=status)
        first, second = (a.path / "seen").read_text().splitlines()
        assert (first.split()[:2], second) == (["refs/heads/main", head], "pre-push origin")
    eventually(lambda: "x-2" in remote.ids("list"))
    a.beads("hooks", "uninstall")
    a.beads("up")
    assert hook.read_text() == THEIRS.get(kind, THEIRS["shell"])
    assert hook.is_symlink() == (kind == "symlink")


def test_tracked_hooks_are_edited_only_on_request(repo):
    script(repo.path / ".githooks/pre-commit", "true")
    repo.git("add", ".")
    repo.git("config", "core.hooksPath", ".githooks")
    repo.commit()
    assert "git beads hooks install" in repo.beads("up").stdout
    assert repo.git("status", "--porcelain") == ""
    repo.beads("hooks", "install")
    assert repo.json("doctor")["ok"]


@pytest.mark.slow
def test_a_push_takes_the_issues_to_the_chosen_remote_only(world, pair, remote):
    a, _ = pair
    public = world.bare("public.git")
    a.beads("up")
    a.add("x-2")
    a.git("push", public.path, "main")
    a.git("remote", "add", "public", public.path)
    a.commit()
    a.git("push", "public", "main")
    assert public.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert remote.ids("list") == ["x-1"]
    a.git("push", "origin", "main", MAIN)
    assert remote.tip == a.tip


@pytest.mark.parametrize("trouble", ["slow", "failing", "uninstalled", "busy"])
@pytest.mark.slow
def test_the_users_git_commands_succeed_promptly(world, pair, remote, trouble):
    a, b = pair
    a.beads("up")
    b.add("x-2")
    b.api.sync()  # so that our push has to fetch first
    a.add("x-3")
    env = {"BEADS_TIMEOUT": "8"}
    if trouble == "uninstalled":
        env["PATH"] = os.path.dirname(shutil.which("git")) + ":/bin:/usr/bin"
        a.git("config", "beads.program", "/nowhere/git-beads")
    elif trouble != "busy":
        a.git("config", "remote.origin.uploadpack", "sleep 40 #" if trouble == "slow" else "false")
    with a.api.transaction() if trouble == "busy" else open(os.devnull):
        for words in (
            ["checkout", "-b", "side"],
            ["commit", "--allow-empty", "-m", "m"],
            ["push", "origin", "side"],
        ):
            a.git(*words, env=env, timeout=30)
    assert remote.git("rev-parse", "side") == a.git("rev-parse", "HEAD")


@pytest.mark.slow
def test_hooks_use_the_right_repository_and_leave_the_users_index_alone(world, pair):
    a, b = pair
    a.beads("up")
    a.git("worktree", "add", "../tree")
    tree = Clone(world.path / "tree")
    tree.git("config", "beads.export", "issues.jsonl")
    with (a.path / ".git/hooks/pre-commit").open("a") as hook:
        hook.write(
            f"git beads create Here --id x-a && git beads -C {b.path} create There --id x-b\n"
        )
    (tree.path / "staged").write_text("x")
    tree.git("add", "staged")
    (tree.path / "readme").write_text("changed")
    tree.git("commit", "-m", "only this", "readme")
    assert tree.git("show", "--format=", "--name-only") == "readme"
    assert tree.git("status", "--porcelain").splitlines() == ["A  staged", "?? issues.jsonl"]
    assert (sorted(a.ids("list")), sorted(b.ids("list"))) == (["x-1", "x-a"], ["x-1", "x-b"])


def test_a_pull_refreshes_the_export(pair):
    a, b = pair
    a.beads("up")
    a.beads("config", "set", "export.path", "issues.jsonl")
    b.add("x-2")
    b.api.sync()
    b.commit()
    b.git("push")
    a.git("pull")
    assert "x-2" in (a.path / "issues.jsonl").read_text()


@pytest.mark.slow
def test_uninstalling_puts_everything_back_and_keeps_the_data(world, remote):
    a = world.clone(remote, "a", init=False)
    script(a.path / ".git/hooks/pre-commit", "true")
    (a.path / "AGENTS.md").write_text("# Ours, with no last line break")
    before = everything_in(a.path)
    a.beads("up")
    a.add("x-1")
    for host in HOSTS:
        a.beads("setup", host, "--mcp")
    a.beads("setup", "agents-md")
    assert a.error("uninstall", "--data")["code"] == "would_lose_data"
    a.beads("uninstall")
    assert everything_in(a.path) == before
    assert list(a.path.glob(".git/beads*")) == []
    assert a.json("up")["remote"] is None
    assert a.json("sync")["pushed"] == 1
    a.beads("uninstall", "--data")
    assert "beads" not in a.git("for-each-ref")
    assert remote.ids("list") == ["x-1"]
