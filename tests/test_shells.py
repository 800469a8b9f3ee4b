"""Completion, in real shells on a terminal, and the manual."""

import os
import pty
import re
import select
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import record, run

from gitbeads.cli import manual, registry
from gitbeads.cli.completing import FILES, complete
from gitbeads.setup import man_viewer

GIT_COMPLETION = Path("/usr/share/bash-completion/completions/git")
#: What is typed before Tab, and the line afterwards.
LINES = {
    "reop": "reopen",
    "dep rem": "dep remove",
    "show app-k": "show app-k3x9q2",
    "list --unas": "list --unassigned",
    "list --status=in_": "list --status=in_progress",
    "list --label area:b": "list --label area:backend",
    "create 'A title' --deps related:app-k": "create 'A title' --deps related:app-k3x9q2",
    "import expo": "import export.jsonl",
}


@pytest.fixture
def stocked(repo):
    repo.load(
        record("app-k3x9q2", title="Fix: $(touch oops)\tnow", labels=["area:backend"]),
        record("app-7hd02m", status="closed"),
        record("app-k$(touch${IFS}oops)"),
    )
    (repo.path / "export.jsonl").touch()
    return repo


def installed(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def test_what_is_offered(stocked, monkeypatch):
    def offers(line):
        return list(complete(line.split(" ")))

    monkeypatch.chdir(stocked.path.parent)
    assert offers("show ") == []
    assert offers("-C app show ") == ["app-k3x9q2"]
    monkeypatch.chdir(stocked.path)
    assert {"ready", "import", "task"} < set(offers(""))
    assert offers("--json task reo") == offers("help reo") == ["reopen"]
    assert offers("reopen ") == offers("show app-7") == ["app-7hd02m"]
    assert offers("close app-7hd02m k3") == ["k3x9q2"]
    assert offers("create x --blocked-by a,app") == ["a,app-k3x9q2"]
    assert offers("list --sort o") == ["oldest", "order"]
    assert offers("export --format c") == ["csv"]
    assert offers("config set sync.ti") == ["sync.timeout"]
    assert offers("export -o ") == [FILES]
    assert offers("comment app-k3x9q2 ") == offers("nonsense ") == offers("create -- -") == []


def press_tab(repo, shell, setup, lines):
    """Type each line and Tab into an interactive shell. Returns the lines as they then stand."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env = os.environ | {"TERM": "dumb", "PS1": "READY>"}
    child = subprocess.Popen(shell, cwd=repo.path, env=env, start_new_session=True, **streams)

    def send(keys):
        os.write(ours, keys.encode())
        screen = b""
        while not re.search(rb"(?s)DONE.*READY>" if keys else b"READY>", screen):
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 4096)

    try:
        send("")
        (repo.path / "setup").write_text(setup)
        send(". ./setup; echo DO''NE\n")
        for line in lines:
            send(f"{line}\t\x0fecho DO''NE\n")
    finally:
        child.kill()
        child.wait()
        os.close(ours)
        os.close(theirs)
    return [line.rstrip() for line in (repo.path / "lines").read_text().splitlines()]


@pytest.mark.parametrize("program", ["beads", "git beads"])
@pytest.mark.parametrize("shell", [pytest.param(s, marks=installed(s)) for s in ("bash", "zsh")])
@pytest.mark.slow
def test_tab_in_a_terminal(stocked, shell, program):
    # Ctrl-O writes the line to a file, and empties it.
    if shell == "zsh":
        words = ["zsh", "-f", "-i"]
        setup = """autoload -U compinit; compinit -u -D
            keep() { print -r -- $BUFFER >> lines; BUFFER= }; zle -N keep; bindkey '^O' keep"""
    else:
        words = ["bash", "--norc", "--noprofile", "-i"]
        setup = r"""stty discard undef
            bind -x '"\C-o": printf "%s\n" "$READLINE_LINE" >> lines; READLINE_LINE='"""
        if program != "beads":
            if not GIT_COMPLETION.exists():
                pytest.skip("git's completion for bash is not installed")
            setup += f"\n. {GIT_COMPLETION}"
    setup += f'\neval "$(git beads completion {shell})"\n'
    found = press_tab(stocked, words, setup, [f"{program} {line}" for line in LINES])
    assert found == [f"{program} {line}" for line in LINES.values()]
    assert not (stocked.path / "oops").exists()


@installed("fish")
@pytest.mark.parametrize("program", ["beads", "git beads"])
@pytest.mark.slow
def test_fish(stocked, program):
    asks = "; ".join(f'complete -C "{program} {line}"' for line in LINES)
    done = run(stocked.path, "fish", "-c", f"git beads completion fish | source; {asks}")
    offered = [line.partition("\t")[0] for line in done.stdout.splitlines()]
    assert offered == [line.split()[-1] for line in LINES.values()]
    assert "app-k3x9q2\tFix: $(touch oops) now" in done.stdout
    assert not (stocked.path / "oops").exists()


def test_git_beads_help_works_once_installed(repo):
    space, config = repo.api._space, repo.git("config", "--local", "--list")
    assert man_viewer.install(space)
    installed_config = (repo.path / ".git/config").read_text()
    assert man_viewer.install(space) is None
    assert (repo.path / ".git/config").read_text() == installed_config
    assert "List open work that nothing blocks" in repo.git("beads", "--help")
    assert repo.git("status", "--porcelain") == ""
    assert man_viewer.remove(space) and man_viewer.remove(space) is None
    assert repo.git("config", "--local", "--list") == config


def test_other_pages_still_go_to_man_and_a_chosen_viewer_stays(repo, tmp_path):
    man_viewer.install(repo.api._space)
    (tmp_path / "man").write_text('#!/bin/sh\n[ "$1" = -w ] && echo minimized || echo "man $1"\n')
    (tmp_path / "man").chmod(0o755)
    env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    assert repo.git("commit", "--help", env=env) == "man git-commit"
    assert repo.git("beads", "--help", env=env).startswith("Usage: git beads")
    man_viewer.remove(repo.api._space)
    repo.git("config", "man.viewer", "woman")
    assert man_viewer.install(repo.api._space) is None


@installed("groff")
def test_the_page_is_clean_roff_with_every_command():
    done = run(".", "groff", "-man", "-ww", "-Tascii", "-P-cbou", stdin=manual.roff())
    assert done.stderr == ""
    for name in registry.names():
        assert f"\n   {name}\n" in done.stdout
    assert "git beads batch <<'EOF'" in done.stdout


def test_the_reference_has_every_command_and_its_links_lead_somewhere():
    page = run(".", sys.executable, "-m", "gitbeads.cli.manual").stdout
    headings = set(re.findall(r"(?m)^### (.*)", page))
    assert set(re.findall(r"\]\(#(\w+)\)", page)) == set(registry.names()) < headings
    assert "dep add" in headings and "task create" not in headings
    assert "| `--at REV\\|DATE` |" in page
