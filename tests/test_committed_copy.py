"""With uncommitted files, a check runs again in a checkout of the commit."""

import os
import shutil
import subprocess
import sys

import pytest
from land_support import commit, write
from support import BEADS, INTERRUPTIBLE, Clone, eventually, run

from gitbeads.errors import CheckFailed


@pytest.fixture
def dirty(repo):
    """Has the issue x-1, and an untracked file that nothing needs."""
    repo.add("x-1")
    commit(repo, {".gitignore": "build/\ndata/\nnode_modules/\n.venv/\n.env\n*.o\n"})
    write(repo, {"notes.txt": ""})
    return repo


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


def test_a_commit_that_is_made_during_a_check_does_not_pass_under_it(repo):
    repo.add("x-1")
    repo.commit()
    for move in (repo.api.close, repo.api.request_review):
        with pytest.raises(CheckFailed, match="another commit"):
            move("x-1", check="git commit --allow-empty -m Later")
    assert (repo.api.get("x-1").status, repo.api.inbox()) == ("open", [])


@pytest.mark.parametrize("product", ["build/lib/new.c", "build/new.c.o", "src/new.o"])
def test_what_was_built_from_a_forgotten_file_proves_nothing(dirty, product):
    commit(dirty, {"src/old.c": ""})
    write(dirty, {"src/new.c": "", "build/lib/old.c": ""})
    check = f"cat build/lib/old.c || exit 0; cp -p src/new.c {product}; cat {product}"
    with pytest.raises(CheckFailed) as failure:
        dirty.api.close("x-1", check=check)
    assert f"lacked {product}," in failure.value.hint
    commit(dirty, {"src/new.c": ""})
    assert closes(dirty, check)


def test_a_build_that_names_the_checkout_builds_the_commit(dirty):
    write(dirty, {"build/make": f"cat {dirty.path}/new.h", "build/CMakeCache.txt": "", "new.h": ""})
    write(dirty, {".env": str(dirty.path), "build/flags": f"-I{dirty.path} {dirty.path}-lib"})
    with pytest.raises(CheckFailed, match="No such file"):
        dirty.api.close("x-1", check="sh build/make")
    commit(dirty, {"new.h": ""})
    check = f'grep -Fx -e "-I$PWD {dirty.path}-lib" build/flags && grep -Fx {dirty.path} .env'
    assert closes(dirty, f"sh build/make && {check}")


def test_a_like_name_alone_leaves_nothing_out(dirty):
    write(dirty, {"build/older.js": ""})
    run(".", "sleep", "0.02")  # a file's time may be that coarse
    write(dirty, {"older.ts": "", ".env.example": "", "index.ts": "", "site.md": ""})
    needed = dict.fromkeys([".env", "node_modules/a/index.js", "build/site.json"], "")
    write(dirty, needed)
    assert closes(dirty, f"cat build/older.js {' '.join(needed)}")


def test_a_build_of_the_commit_leaves_the_users_own_alone(dirty):
    commit(dirty, {"main.c": "committed"})
    write(dirty, {"main.c": "changed", "build/deep/app": ""})
    assert closes(dirty, "cat main.c >main.o && cat main.c >build/deep/app")
    assert {(dirty.path / name).read_text() for name in ("main.o", "build/deep/app")} == {"changed"}


@pytest.mark.parametrize("sign", ["name", "mark", "written", "hidden by itself"])
def test_a_large_build_is_not_shared(dirty, sign):
    folder = {"name": "build", "hidden by itself": "other"}.get(sign, "data")
    fill_past_the_limit(dirty, folder)
    write(dirty, {f"{folder}/big/app": "mine"})
    if sign in ("mark", "hidden by itself"):
        write(dirty, {f"{folder}/CACHEDIR.TAG": "", f"{folder}/.gitignore": "*"})
    first = f"touch {folder}/big/app" if sign == "written" else "true"
    second = f"mkdir -p {folder}/big && echo other >{folder}/big/app"
    assert closes(dirty, f"if test -f notes.txt; then {first}; else {second}; fi")
    assert (dirty.path / folder / "big/app").read_text() == "mine"


@pytest.mark.parametrize(("url", "runs"), [("{}", 3), ('{"dir_info": {"editable": true}}', 2)])
def test_packages_that_the_second_run_changes_are_put_back(dirty, world, url, runs):
    commit(dirty, {"code": "committed"})
    site = ".venv/lib/python3/site-packages"
    write(dirty, {"code": "changed", ".venv/pyvenv.cfg": "", f"{site}/shop": ""})
    record = f"{site}/shop-1.dist-info"
    install = f"rm -rf {record}; mkdir {record}; echo '{url}' >{record}/direct_url.json"
    assert closes(dirty, f"{install}; cat code >{site}/shop; echo >>{world.path}/runs")
    assert len((world.path / "runs").read_text()) == runs
    assert runs == 2 or (dirty.path / site / "shop").read_text() == "changed"


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_packages_that_a_stamp_file_guards_are_put_back_or_named(dirty, is_interrupted):
    commit(dirty, {"wanted": "shop-1"})
    site = ".venv/lib/python3/site-packages"
    write(dirty, {"wanted": "shop-2", ".venv/pyvenv.cfg": "", f"{site}/other": ""})
    install = f"rm -rf {site}/shop*; mkdir {site}/$(cat wanted).dist-info"
    stamp = "sleep .02; touch .venv/.stamp; sleep .02"  # a file's time may be that coarse
    check = f"test .venv/.stamp -nt wanted || {{ {install}; {stamp}; }}"
    if is_interrupted:
        check += "; test -f notes.txt || { kill -INT $PPID; sleep 300; }"
    os.utime(dirty.path / "notes.txt", (1000, 1000))
    done = run(dirty.path, *INTERRUPTIBLE, "close", "x-1", "--check", check, code=None)
    assert (dirty.path / "notes.txt").stat().st_mtime == 1000
    assert (dirty.path / site / "shop-2.dist-info").exists() != is_interrupted
    assert ("took shop-2 out" in done.stderr) == is_interrupted


@pytest.mark.parametrize("signal", ["INT", "KILL"])
def test_an_interrupted_check_can_tidy_up(dirty, signal):
    # The pause lets the shell finish its fork, during which it would miss a signal.
    step = f"(sleep .3; kill -{signal} $PPID; sleep 300)"
    check = f"(trap ': >tidied' EXIT; {step}; true); true"
    run(dirty.path, *INTERRUPTIBLE, "close", "x-1", "--check", check, code=None)
    eventually((dirty.path / "tidied").exists)


def test_cargos_shared_folder_gets_no_build_of_the_commit(dirty, world):
    check = "mkdir -p $CARGO_TARGET_DIR && echo $PWD >$CARGO_TARGET_DIR/app"
    dirty.beads("close", "x-1", "--check", check, env={"CARGO_TARGET_DIR": f"{world.path}/target"})
    assert (world.path / "target/app").read_text() == f"{dirty.path}\n"


def test_a_worktree_finds_the_packages_of_the_checkout_that_it_lies_in(dirty):
    dirty.git("worktree", "add", "-q", "build/agent")
    inner = Clone(dirty.path / "build/agent")
    write(inner, {"notes.txt": "", "../../node_modules/a/index.js": ""})
    assert closes(inner, "cat ../../node_modules/a/index.js")
    assert len(dirty.git("worktree", "list").splitlines()) == 2


@pytest.mark.parametrize(
    "check",
    [
        "rm -rf build/ && mkdir build",
        "test -z $(git status --porcelain | grep -v notes.txt)",
        f"{sys.executable} -m venv --without-pip .venv && .venv/bin/python -c 1",
        ".venv/bin/python -c 'import installed' && cat data/big/file >/dev/null",
    ],
    ids=["clean build", "clean tree", "new environment", "old environment"],
)
def test_a_good_check_passes_there_too(dirty, check):
    run(dirty.path, sys.executable, "-m", "venv", "--without-pip", ".venv")
    (next(dirty.path.glob(".venv/lib/*/site-packages")) / "installed.py").touch()
    write(dirty, {"node_modules/a/index.js": ""})
    write(dirty, {"build/app": ""})
    fill_past_the_limit(dirty, "data")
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
    check = "! git submodule status --recursive | grep ^- && "
    check += "git submodule update --init --recursive && git diff --exit-code"
    assert closes(dirty, f"{check} && cat libs/out/in/built libs/out/in/file")
    assert len(configs) == 2 and {path: path.read_text() for path in configs} == configs
    assert len(dirty.git("worktree", "list").splitlines()) == 1


def test_loose_files_in_place_of_a_submodule_are_not_committed(repo):
    repo.add("x-1")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.commit()},sub")
    repo.commit("Add it")
    write(repo, {"sub/loose": ""})
    with pytest.raises(CheckFailed, match=r"not committed \(sub/loose\)"):
        repo.api.close("x-1", check="cat sub/loose")


def test_a_name_that_is_not_text_is_spelled_out(dirty):
    write(dirty, {os.fsdecode(b"caf\xe9\n"): ""})
    assert r"(caf\xe9 , notes.txt)" in dirty.error("close", "x-1", "--check", "cat caf*")["message"]
    assert dirty.api.get("x-1").attempts[-1]["failed"]


def test_a_library_beside_the_checkout_is_found_and_is_left_as_it_was(dirty, world):
    write(dirty, {"../library/go.mod": "", "../build/app": ""})
    (dirty.path / "lib").symlink_to(world.path / "library")
    dirty.git("add", "lib")
    dirty.commit("Link it")
    (dirty.path / "lib").unlink()
    write(dirty, {"lib/main.o": ""})
    assert closes(dirty, "cat ../library/go.mod && { test -f notes.txt || test ! -e ../build; }")
    assert os.listdir(world.path / "library") == ["go.mod"]


def test_the_worktrees_of_others_are_not_brought_along(dirty):
    dirty.git("worktree", "add", "-q", "build/other")
    write(dirty, {"build/tool": ""})
    assert closes(dirty, "cat build/tool && { test -f notes.txt || test ! -e build/other; }")


def test_a_check_clears_away_what_a_killed_one_has_left_but_not_a_running_ones(dirty, world):
    dirty.add("x-2", "x-3")
    mark = world.path / "mark"
    check = f"test -f notes.txt || {{ echo $PWD >{mark}; sleep 300; }}"
    with subprocess.Popen([BEADS, "close", "x-2", "--check", check], cwd=dirty.path) as other:
        try:
            folder = eventually(lambda: mark.exists() and mark.read_text().strip())
            assert closes(dirty, "true") and os.path.exists(f"{folder}/.gitignore")
        finally:
            other.kill()
    write(dirty, {(record := ".venv/lib/python3/site-packages/shop.pth"): folder})
    dirty.api.close("x-3", check="true")
    assert (dirty.path / record).read_text() == str(dirty.path)
    assert not os.path.exists(os.path.dirname(folder))
    assert len(dirty.git("worktree", "list").splitlines()) == 1
