"""With uncommitted files, a check runs again in a checkout of the commit."""

import shutil
import sys

import pytest
from land_support import commit
from support import run

from gitbeads.errors import CheckFailed


@pytest.fixture
def dirty(repo):
    """Has the issue x-1, and an untracked file that nothing needs."""
    repo.add("x-1")
    commit(repo, {".gitignore": "build/\nnode_modules/\n.venv/\n.env\n*.o\n"})
    write(repo, {"notes.txt": ""})
    return repo


def write(clone, files):
    for name, text in files.items():
        (clone.path / name).parent.mkdir(parents=True, exist_ok=True)
        (clone.path / name).write_text(text)


def fill_past_the_limit(clone, folder):
    write(clone, {f"{folder}/big/file": ""})
    with open(clone.path / folder / "big/file", "wb") as file:
        file.truncate(101 * 2**20)


def closes(clone, check):
    return clone.api.close("x-1", check=check).status == "closed"


def test_a_check_is_proof_only_of_what_is_committed(repo):
    repo.add("x-1")
    repo.commit(**{".gitignore": "installed\n"}, tracked="old")
    for name in ("installed", "untracked", "tracked"):
        (repo.path / name).write_text("new")
    for command in ("false | cat", "grep new untracked", "grep new tracked", "grep old tracked"):
        assert repo.error("close", "x-1", "--check", command)["code"] == "check_failed"
    repo.git("update-index", "--assume-unchanged", "tracked")
    (repo.path / ".gitignore").write_text("installed\nuntracked\n")
    (repo.path / "venv").mkdir()
    for name, text in ((".gitignore", "*"), ("package", "new")):
        (repo.path / "venv" / name).write_text(text)
    for command in ("grep new untracked", "grep new tracked"):
        assert "not committed" in repo.error("close", "x-1", "--check", command)["message"]
    closed = repo.api.close("x-1", check="cat installed venv/package && git rev-parse HEAD")
    assert (closed.status, closed.attempts[-1]["check"]["uncommitted"]) == ("closed", False)
    assert len(repo.git("worktree", "list").splitlines()) == 1


@pytest.mark.parametrize("size", ["small", "large"])
@pytest.mark.parametrize("product", ["build/lib/shop/new.c", "build/new.c.o", "src/new.o"])
def test_what_was_built_from_a_forgotten_file_proves_nothing(dirty, product, size):
    commit(dirty, {"src/old.c": ""})
    write(dirty, {"src/new.c": "", "build/lib/shop/old.c": ""})
    if size == "large":
        fill_past_the_limit(dirty, "build")
    check = (
        f"cat build/lib/shop/old.c && {{ cp -p src/new.c {product}; echo Built; cat {product}; }}"
    )
    with pytest.raises(CheckFailed, match="Built") as failure:
        dirty.api.close("x-1", check=check)
    assert f"it also lacked {product}." in failure.value.hint
    commit(dirty, {"src/new.c": ""})
    assert closes(dirty, check)


def test_a_like_name_alone_leaves_nothing_out(dirty):
    write(dirty, {"build/older.json": ""})
    run(".", "sleep", "0.02")  # a file's time may be that coarse
    write(dirty, {"older.txt": "", ".env.example": "", "index.ts": "", "site.example.json": ""})
    needed = dict.fromkeys([".env", "node_modules/a/index.js", "build/site.json"], "")
    write(dirty, needed)
    assert closes(dirty, f"cat build/older.json {' '.join(needed)}")


def test_a_build_of_the_commit_leaves_the_users_own_alone(dirty):
    commit(dirty, {"main.c": "committed"})
    write(dirty, {"main.c": "changed", "build/deep/app": ""})
    assert closes(dirty, "cat main.c >main.o && cat main.c >build/deep/app")
    assert {(dirty.path / name).read_text() for name in ("main.o", "build/deep/app")} == {"changed"}


@pytest.mark.parametrize(
    "check",
    [
        "rm -rf build/ && mkdir build",
        "test -z $(git status --porcelain | grep -v notes.txt)",
        f"{sys.executable} -m venv --without-pip .venv && .venv/bin/python -c 1",
        ".venv/bin/python -c 'import installed' && cat build/big/file >/dev/null",
    ],
    ids=["clean build", "clean tree", "new environment", "old environment"],
)
def test_a_good_check_passes_there_too(dirty, check):
    run(dirty.path, sys.executable, "-m", "venv", "--without-pip", ".venv")
    (next(dirty.path.glob(".venv/lib/*/site-packages")) / "installed.py").touch()
    write(dirty, {"node_modules/a/index.js": ""})
    fill_past_the_limit(dirty, "build")
    assert closes(dirty, check)


def test_an_environment_that_ignores_itself_stays_ignored_and_can_be_made_anew(dirty):
    dirty.add("x-2")
    make = f"{sys.executable} -m venv --without-pip env && echo '*' >env/.gitignore"
    assert closes(dirty, make)
    check = "env/bin/python -c 1 && test -z $(git status --porcelain | grep -v notes.txt)"
    assert dirty.api.close("x-2", check=check).status == "closed"


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_an_npm_workspace_is_required_as_the_commit_has_it(dirty):
    files = {
        "package.json": '{"workspaces": ["tax"]}',
        "tax/package.json": '{"name": "@shop/tax", "version": "1.0.0"}',
        "tax/index.js": "require('./rate')",
    }
    commit(dirty, files)
    write(dirty, {"tax/rate.js": ""})
    run(dirty.path, "npm", "install", "--offline", "--no-audit", "--no-update-notifier")
    check = "node -e \"require('@shop/tax')\" 2>&1 | head -n 6"
    with pytest.raises(CheckFailed, match=r"Cannot find module '\./rate'"):
        dirty.api.close("x-1", check=check)
    commit(dirty, {"tax/rate.js": ""})
    assert closes(dirty, check)


def test_submodules_are_checked_out_with_what_they_ignore(dirty, world):
    inner, outer = world.repo("inner"), world.repo("outer")
    commit(inner, {".gitignore": "built", "file": ""})
    for parent, child, path in ((outer, inner, "in"), (dirty, outer, "libs/out")):
        parent.git("submodule", "add", "-q", str(child.path), path)
        parent.commit("Add it")
    dirty.git("submodule", "update", "--init", "--recursive")
    write(dirty, {"libs/out/in/built": ""})
    shutil.rmtree(inner.path)  # nothing has to be fetched
    configs = {path: path.read_text() for path in dirty.path.glob(".git/modules/**/config")}
    check = "git submodule update --init --recursive && git diff --exit-code"
    assert closes(dirty, f"{check} && cat libs/out/in/built libs/out/in/file")
    assert len(configs) == 2 and {path: path.read_text() for path in configs} == configs
    assert len(dirty.git("worktree", "list").splitlines()) == 1
