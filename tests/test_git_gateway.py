"""Git's command lines are spelled out only in `gitbeads/git/`, which runs them."""

import ast

import pytest
from support import ROOT

from gitbeads.errors import GitFailed
from gitbeads.git import process

SOURCE = ROOT / "gitbeads"
#: The tour plays a user, who types git's commands.
ALLOWED = ("git/", "cli/tour.py")


def runs_git(node):
    if isinstance(node, ast.Attribute):
        is_of_process = isinstance(node.value, ast.Name) and node.value.id == "process"
        return node.attr in ("git", "try_git") or (is_of_process and node.attr in ("run", "start"))
    if isinstance(node, ast.ImportFrom) and node.module == "gitbeads.git.process":
        return any(alias.name in ("run", "start") for alias in node.names)
    if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.List | ast.Tuple):
        words = [ast.unparse(word) for word in node.args[0].elts]
        return ast.unparse(node.func).startswith("subprocess.") and words[:1] == ["'git'"]
    return False


def test_nothing_outside_the_gateway_runs_git():
    found = [
        f"{name}:{node.lineno}"
        for path in sorted(SOURCE.rglob("*.py"))
        if not (name := path.relative_to(SOURCE).as_posix()).startswith(ALLOWED)
        for node in ast.walk(ast.parse(path.read_text()))
        if runs_git(node)
    ]
    assert found == [], "give each a function in gitbeads/git/"


def test_a_git_that_was_killed_has_given_no_answer(repo):
    with pytest.raises(GitFailed, match="killed by signal 9"):
        process.run(["-c", "alias.die=!kill -9 $PPID", "die"], str(repo.path))
