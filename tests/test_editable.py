"""A Python check tests the commit, whichever checkout an editable install names."""

import os
import sys

import editables
import pytest
from land_support import commit, hand_in, lead, outcomes
from support import eventually, run

#: What setuptools installs for a project whose packages are at its top, in short.
FINDER = """import sys
from importlib.machinery import PathFinder
from os.path import dirname
MAPPING, NAMESPACES = {{"shop": "{}/src/shop"}}, {{}}
class Finder:
    def find_spec(name, *_):
        return PathFinder.find_spec(name, [dirname(MAPPING[name])]) if name in MAPPING else None
sys.meta_path.append(Finder)
"""


def make_venv(path):
    """Returns its package folder."""
    run(".", sys.executable, "-m", "venv", "--without-pip", path)
    return next(path.glob("lib/*/site-packages"))


@pytest.fixture
def project(world, remote):
    clone = world.clone(remote, "a")
    files = {
        "src/shop/__init__.py": "from shop import tax",
        "src/shop/tax.py": "",
        "src/old.py": "",
    }
    commit(clone, files | {".gitignore": ".venv\n__pycache__\n"})
    clone.git("push", "-q")
    return clone


@pytest.mark.parametrize("way", ["line", "finder", "editables", "variable", "another clone"])
def test_broken_work_does_not_land_on_the_strength_of_another_checkout(project, world, remote, way):
    hand_in(project, "x-broken", {"src/shop/tax.py": "rate = ("})
    hand_in(
        project,
        "x-good",
        {"src/shop/__init__.py": "from shop import tax, new", "src/shop/new.py": ""},
    )
    project.api.sync()
    site, env = make_venv(project.path / ".venv"), {}
    if way == "finder":
        (site / "__editable___shop_finder.py").write_text(FINDER.format(project.path))
        (site / "shop.pth").write_text("import __editable___shop_finder")
    elif way == "editables":
        (site / "editables").symlink_to(os.path.dirname(editables.__file__))
        steps = "import editables.redirector as r; f = r.RedirectingFinder; f.install()"
        place = f"{project.path}/src/shop/__init__.py"
        (site / "shop.pth").write_text(f"{steps}; f.map_module('shop', {place!r})")
    elif way == "variable":
        env = {"PYTHONPATH": f"{project.path}/src"}
    else:
        (site / "shop.pth").write_text(f"{project.path}/src")
    lander = world.clone(remote, "b") if way == "another clone" else project
    if lander is not project:
        lander.git("remote", "set-url", "origin", f"{remote.path}/")

    check = f"{project.path}/.venv/bin/python -c 'import shop' 2>&1 | tail -n 1"
    report = lander.json("land", "--check", check, env=env, code=1)

    assert outcomes(report) == [("x-broken", "sent back"), ("x-good", "landed")]
    assert "SyntaxError" in report["results"][0]["reason"]


def test_a_module_that_was_never_added_is_not_found_in_the_dirty_checkout(project):
    (make_venv(project.path / ".venv") / "shop.pth").write_text(f"{project.path}/src")
    project.add("x-1")
    (project.path / ".git/info/exclude").write_text("*.egg-info")
    (project.path / "src/shop.egg-info").mkdir()
    (project.path / "src/forgotten.py").touch()
    error = project.error("close", "x-1", "--check", ".venv/bin/python -c 'import forgotten'")
    assert "ModuleNotFoundError" in error["message"] and "not committed" in error["message"]


def test_a_submodule_is_imported_as_the_commit_has_it(project, world):
    library = world.repo("library")
    commit(library, {"library.py": ""})
    project.git("submodule", "add", "-q", str(library.path), "sub")
    project.commit("Add it")
    project.git("push", "-q")
    (make_venv(project.path / ".venv") / "sub.pth").write_text(f"{project.path}/sub")
    broken = commit(library, {"library.py": "raise SystemExit(1)"})
    project.add("x-1")
    project.git("checkout", "-qb", "bump")
    project.git("update-index", "--cacheinfo", f"160000,{broken},sub")
    project.git("commit", "-qm", "Bump it")
    project.api.request_review("x-1")
    lead(project).approve("x-1")
    check = f"{project.path}/.venv/bin/python -c 'import library'"
    report = project.api.land(check=check, setup="git submodule update --init")
    assert outcomes(report) == [("x-1", "sent back")] and "the check" in report.results[0].reason


def test_all_else_is_imported_as_ever(project, world):
    """Other projects, what git ignores, the environment's own modules, and Python's."""
    library = world.repo("library")
    commit(library, {"src/library.py": ""})
    site = make_venv(project.path / ".venv")
    commit(world.repo("a/nested"), {"nested.py": ""})
    (project.path / ".git/info/exclude").write_text("vendor\n*.egg-info")
    for name in ("vendor/vendored.py", "src/shop.egg-info/PKG-INFO"):
        (project.path / name).parent.mkdir()
        (project.path / name).write_text("Version: 1")
    places = ("a/src", "a/vendor", "a/nested", "library/src")
    (site / "all.pth").write_text("\n".join(f"{world.path}/{place}" for place in places))
    (site / "installed.py").touch()
    (own := world.path / "own").mkdir()
    (own / "sitecustomize.py").write_text("mine = 1")
    hand_in(project, "x-1", {"src/secrets.py": "raise SystemExit(1)"})
    code = "import library, nested, vendored, installed, secrets; from sitecustomize import mine"
    code += '; from importlib.metadata import version; version("shop")'
    check = f"{project.path}/.venv/bin/python -c '{code}'"
    report = project.json("land", "--check", check, env={"PYTHONPATH": str(own)})
    assert outcomes(report) == [("x-1", "landed")]


@pytest.mark.parametrize("route", ["close", "land", "land with it on PATH"])
def test_an_install_from_the_temporary_checkout_is_pointed_back(project, route):
    site = make_venv(venv := project.path / ("../outside" if "PATH" in route else ".venv"))
    install = f'echo "$PWD/src" >{site}/shop.pth; echo "#!$PWD/.venv/bin/python" >{venv}/bin/shop'
    if route == "close":
        project.add("x-1")
        (project.path / "untracked").touch()
        project.beads("close", "x-1", "--check", install)
    else:
        hand_in(project, "x-1", {"new": ""})
        env = {"PATH": f"{venv}/bin{os.pathsep}{os.environ['PATH']}"} if "PATH" in route else {}
        check = f"{venv}/bin/python -c 'import shop'"
        project.beads("land", "--setup", install, "--check", check, env=env)
    assert (site / "shop.pth").read_text() == f"{project.path}/src\n"
    assert (venv / "bin/shop").read_text() == f"#!{project.path}/.venv/bin/python\n"


def test_it_is_pointed_back_after_a_kill_too(project):
    record = make_venv(project.path / ".venv") / "shop.pth"
    project.add("x-1")
    (project.path / "untracked").touch()
    check = f'test -f untracked || {{ echo "$PWD/src" >{record}; kill -9 $PPID; sleep 300; }}'
    project.beads("close", "x-1", "--check", check, code=-9)
    eventually(lambda: record.read_text() == f"{project.path}/src\n")
