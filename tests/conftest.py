import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import HealthCheck, settings
from servers import HttpRemote
from support import ROOT, World, run, script
from web_support import chromium

from gitbeads.git import state
from gitbeads.git.repo import Repo
from gitbeads.model import times

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_GIT_CONFIG = """\
[user]
name = Tester
email = tester@example.com
[init]
defaultBranch = main
[maintenance]
auto = false
[receive]
autogc = false
[beads]
# Pushes and fetches that nobody waits for would race with the tests. Those of them turn these on.
trailpush = false
newsinterval = 0
[protocol "file"]
allow = always
"""


def pytest_xdist_auto_num_workers():
    """One more than the cores, which the tests that wait for a lock or a timer would leave idle."""
    return os.cpu_count() + 1


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The slow tests first, so that no worker is left with one while the others have finished."""
    items.sort(key=lambda item: item.get_closest_marker("slow") is None)


def pytest_collection_finish():
    """What is loaded by now lasts for the whole run, so no collection needs to go through it."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def sealed(tmp_path_factory):
    """Keep the user's config, identity and agent host out of every test."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(_GIT_CONFIG)
    outside = (
        "GIT_",
        "BEADS_",
        "XDG_",
        "CLAUDE",
        "CODEX_",
        "GEMINI_",
        "CURSOR_",
        "GH_",
        "GITHUB_",
        "COPILOT_",
        "OPENCODE_",
        "ANTIGRAVITY_",
    )
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if (
                name.startswith(outside)
                or name in ("NO_COLOR", "CI")
                or name.lower().endswith("_proxy")
            ):
                patch.delenv(name)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each command compiles anew
        patch.setenv("HOME", str(home))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        yield


@pytest.fixture
def world(tmp_path):
    yield World(tmp_path)
    folders = [*tmp_path.glob("*/.git/beads"), *tmp_path.glob("*.git/beads")]
    folders = [f for f in folders if f.parent.parent.name != "old"]  # an earlier release's clone
    found = [path for folder in folders for path in state.strays(Repo(str(folder.parent), None))]
    # A background process may still be writing a draft.
    assert [path for path in found if not path.endswith(".tmp")] == [], "git/state.py lacks these"


@pytest.fixture
def repo(world):
    """An initialised repository with no remote."""
    repo = world.repo()
    repo.api.init()
    return repo


@pytest.fixture
def remote(world):
    """A bare remote with one commit of code."""
    remote = world.bare()
    seed = world.clone(remote, "seed", init=False)
    seed.commit(readme="hello")
    seed.git("push", "-q", "origin", "main")
    return remote


@pytest.fixture
def pair(world, remote):
    """Two clones that share the issue `x-1`."""
    a = world.clone(remote, "a")
    a.add("x-1")
    a.api.sync()
    return a, world.clone(remote, "b")


@pytest.fixture
def new_git(monkeypatch):
    """Puts a git that knows reftable on PATH."""
    git = os.environ.get("GITBEADS_TEST_NEW_GIT") or shutil.which("git")
    if "--ref-format" not in run(".", git, "init", "-h", code=None).stdout:
        pytest.skip("reftable needs git 2.45; name one in GITBEADS_TEST_NEW_GIT")
    monkeypatch.setenv("PATH", f"{Path(git).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture(scope="session")
def last_release(tmp_path_factory):
    """The environment in which `python -P -m gitbeads` is the last release."""
    command = ["git", "-c", "safe.directory=*", "archive", "3bd75e4", "gitbeads"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout does not have the last release in its history")
    folder = tmp_path_factory.mktemp("release")
    run(folder, "tar", "x", stdin=archive.stdout)
    return {"PYTHONPATH": str(folder)}


@pytest.fixture
def http_remote(remote):
    server = HttpRemote(remote.path)
    yield server
    server.close()


@pytest.fixture
def travel(monkeypatch):
    """Sets this process's clock that many minutes from the real one."""
    real = times.now
    return lambda minutes: monkeypatch.setattr(
        times, "now", lambda: real() + minutes * times.MINUTE
    )


@pytest.fixture
def hanging(world, pair):
    """A clone whose remote never answers, and the file that will hold the hung process's id."""
    a, _ = pair
    pid = world.path / "pid"
    a.git(
        "config",
        "remote.origin.uploadpack",
        script(world.path / "hang", f"echo $$ >{pid}; exec sleep 90"),
    )
    return a, pid


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A page that must not throw, break its security policy, or reach beyond this machine."""
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on(
        "request",
        lambda sent: urlsplit(sent.url).hostname in ("127.0.0.1", None) or faults.append(sent.url),
    )
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="session")
def gitea():
    if not (program := os.environ.get("GITBEADS_TEST_GITEA")):
        pytest.skip("the forge is tested by `contrib/dev forge`")
    from servers import Gitea

    forge = Gitea(program)
    yield forge
    forge.close()
