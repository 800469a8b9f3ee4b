"""A running process whose folder goes away, or that is told to stop."""

import json
import shutil
import signal
import subprocess

import pytest
from support import BEADS, Clone, eventually, is_running
from web_support import Site, serving

from gitbeads import Tracker
from gitbeads.errors import InvalidInput, NotARepository

pytestmark = pytest.mark.slow


@pytest.fixture
def linked(world, pair):
    """A worktree of the first clone, on the branch `work` with one commit."""
    pair[0].git("worktree", "add", "-q", "-b", "work", "../linked")
    linked = Clone(world.path / "linked")
    linked.commit("Work", work="1")
    return linked


def remove(clone, linked):
    clone.git("worktree", "remove", "--force", linked.path)


@pytest.mark.parametrize("how", ["removed", "deleted", "moved"])
def test_a_tracker_carries_on_as_the_same_session_on_the_same_branch(
    pair, linked, how, monkeypatch
):
    a, b = pair
    a.git("checkout", "-qb", "somebody-elses")
    a.commit("Theirs", theirs="1")
    monkeypatch.chdir(linked.path)
    api = Tracker()
    session = api.claim("x-1").claim["session"]
    if how == "moved":
        a.git("worktree", "move", linked.path, "../elsewhere")
    else:
        remove(a, linked) if how == "removed" else shutil.rmtree(linked.path)
        with pytest.raises(InvalidInput, match="working tree"):
            api.close("x-1", check="true")
        for of_the_code in (lambda: api.link("x-1", "HEAD"), lambda: api.check(commits="HEAD")):
            with pytest.raises(NotARepository, match="is gone"):
                of_the_code()
        assert "is gone" in api.notices[0]
    assert api.copy().session == session and "x-1" in api.prime().text
    assert api.request_review("x-1")["details"]["branch"] == "work"
    api.sync()
    b.api.sync()
    assert b.api.inbox()[0]["issue_id"] == "x-1"


def test_a_tracker_says_so_when_the_repository_is_gone(repo):
    api = repo.api
    shutil.rmtree(repo.path)
    for work in (api.ready, api.sync, api.version, api.copy, api.prime, lambda: api.create("T")):
        with pytest.raises(NotARepository, match="moved or removed"):
            work()


def test_the_daemon_and_the_board_carry_on(pair, remote, linked):
    a, _ = pair
    words = [BEADS, "daemon", "run", "--interval", "1s", "--debounce", "0s"]
    with (
        subprocess.Popen(words, cwd=linked.path) as daemon,
        serving(linked, "--no-sync") as site,
    ):
        try:
            eventually(lambda: a.api.daemon_status().get("syncs"))
            remove(a, linked)
            a.add("x-2")
            assert "Title of x-2" in site.get("list")
            eventually(lambda: remote.tip == a.tip)
        finally:
            daemon.terminate()


class Server:
    """The MCP server, spoken to by hand, so that the test has its process."""

    def __init__(self, process):
        self.process = process
        about = {"name": "test", "version": "1"}
        self.send("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=about)
        process.stdout.readline()

    def send(self, method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def call(self, tool, **arguments):
        self.send("tools/call", name=tool, arguments=arguments)
        return json.loads(
            json.loads(self.process.stdout.readline())["result"]["content"][0]["text"]
        )


def started(folder, *words):
    pipe = subprocess.PIPE
    return subprocess.Popen([BEADS, *words], cwd=folder, stdin=pipe, stdout=pipe, text=True)


def test_the_mcp_server_carries_on(pair, linked):
    pytest.importorskip("mcp", reason="the `mcp` extra is not installed")
    a, _ = pair
    (linked.path / "sub").mkdir()
    with started(linked.path / "sub", "mcp") as process:
        server = Server(process)
        server.call("claim", id="x-1")
        (linked.path / "sub").rmdir()
        assert "warnings" not in server.call("why", path="work")
        remove(a, linked)
        [warning] = server.call("claim", id="x-1", release=True)["warnings"]
        assert "is gone" in warning and "error" not in server.call("sync")
        shutil.rmtree(a.path)
        assert server.call("ready")["error"]["code"] == "not_a_repository"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("command", ["mcp", "web", "daemon"])
def test_a_server_that_is_stopped_leaves_no_git_behind(hanging, command, number):
    a, pid = hanging
    if command == "mcp":
        pytest.importorskip("mcp", reason="the `mcp` extra is not installed")
    options = {"mcp": [], "web": ["--json", "--port", "0"], "daemon": ["run"]}[command]
    with started(a.path, command, *options) as process:
        try:
            if command == "mcp":
                Server(process).send("tools/call", name="sync", arguments={})
            elif command == "web":
                Site(json.loads(process.stdout.readline())["url"]).act("sync")
            child = eventually(lambda: pid.exists() and pid.read_text().strip())
        finally:
            process.send_signal(number)
    eventually(lambda: not is_running(child))


def test_watch_tells_of_an_issue_that_leaves_the_view(pair, linked):
    a, _ = pair
    a.git("checkout", "-qb", "trial")
    a.api.isolate()
    events = a.api.watch()
    next(events)
    a.add("x-2")
    assert next(events)["event"] == "created"
    a.git("checkout", "-q", "main")
    gone = next(events)
    assert (gone["event"], gone["id"], gone["issue"]["title"]) == ("gone", "x-2", "Title of x-2")

    events = linked.api.watch()
    next(events)
    remove(a, linked)
    a.add("x-3")
    assert next(events)["id"] == "x-3"
