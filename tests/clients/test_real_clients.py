"""beads-mcp and beads-ui, unmodified, against our `bd`. `contrib/clients` runs these."""

import json
import os
import queue
import socket
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from bd_support import Bd, leave, sqlite_store
from support import edge, eventually, record

CLIENTS = Path(os.environ.get("GITBEADS_TEST_CLIENTS", ""))
pytestmark = pytest.mark.skipif(
    not CLIENTS.parts, reason="the real clients are tested by contrib/clients"
)

#: Lines on stdin go to the websocket, and its messages come out on stdout.
RELAY = """
const socket = new (require("ws"))(process.argv[1]);
socket.on("message", (data) => console.log(String(data)));
socket.on("open", () =>
  require("readline").createInterface(process.stdin).on("line", (line) => socket.send(line)));
"""


@contextmanager
def running(*command, cwd, env=None):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=cwd, env=os.environ | (env or {}), **pipes) as child:
        try:
            yield child
        finally:
            child.kill()


class Peer:
    """A process that speaks JSON, one message to a line."""

    def __init__(self, child):
        self._child = child
        self._arrived = queue.Queue()
        self._passed = []
        self._asked = 0
        threading.Thread(
            target=lambda: list(map(self._arrived.put, child.stdout)), daemon=True
        ).start()

    def tell(self, **message):
        print(json.dumps(message), file=self._child.stdin, flush=True)

    def ask(self, **message):
        self._asked += 1
        self.tell(id=f"request-{self._asked}", **message)
        return self.expect(lambda reply: reply.get("id") == f"request-{self._asked}")

    def expect(self, fits):
        while not (found := next(filter(fits, self._passed), None)):
            self._passed.append(json.loads(self._arrived.get(timeout=60)))
        self._passed.remove(found)
        return found


@pytest.fixture(params=["new project", "project with bd's old database"])
def project(request, repo, tmp_path, monkeypatch):
    """The clients find `bd` on PATH and the project by its folder; they are told nothing else."""
    records = [
        record("x-epic", issue_type="epic"),
        record("x-1", dependencies=[edge("x-epic", "parent-child"), edge("x-absent")])
        | {"comments": [{"id": 1, "author": "ann", "text": "Old"}]},
    ]
    if request.param == "new project":
        repo.load(*records)
    else:
        leave(repo, "issues.jsonl", *records)
        with sqlite_store(repo, ""):
            repo.api.migrate(again=False)
    bd = Bd(repo, tmp_path / "bin")
    monkeypatch.setenv("PATH", f"{Path(bd.program).parent}{os.pathsep}{os.environ['PATH']}")
    return repo


@pytest.fixture
def mcp(project):
    quiet = {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_SHOW_SERVER_BANNER": "false"}
    with running(CLIENTS / "mcp/bin/beads-mcp", cwd=project.path, env=quiet) as child:
        peer = Peer(child)
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
        hello["clientInfo"] = {"name": "test", "version": "1"}
        peer.ask(jsonrpc="2.0", method="initialize", params=hello)
        peer.tell(jsonrpc="2.0", method="notifications/initialized")
        yield peer


def test_beads_mcp(project, mcp):
    def call(name, fails=False, **arguments):
        params = {"name": name, "arguments": arguments}
        result = mcp.ask(jsonrpc="2.0", method="tools/call", params=params)["result"]
        assert result.get("isError", False) == fails, result
        if fails:
            return result["content"][0]["text"]
        return result["structuredContent"].get("result", result["structuredContent"])

    def ids(name, **arguments):
        return sorted(issue["id"] for issue in call(name, **arguments))

    assert ids("list") == ["x-1", "x-epic"]
    made = call(
        "create",
        title="Login fails",
        priority=0,
        issue_type="bug",
        labels=["auth"],
        description="- on Safari",
        deps=["discovered-from:x-1"],
        id="x-2",
        brief=False,
    )
    assert (made["priority"], project.api.get("x-2").description) == (0, "- on Safari")
    assert call("dep", issue_id="x-1", depends_on_id="x-2").startswith("Added")
    assert "cycle" in call("dep", issue_id="x-2", depends_on_id="x-1")
    assert ids("ready") == ["x-2", "x-epic"]
    assert ids("ready", labels=["auth"], unassigned=True, sort_policy="hybrid") == ["x-2"]
    assert ids("list", query="LOGIN", status="open", priority=0, unassigned=True) == ["x-2"]
    assert [issue["blocked_by"] for issue in call("blocked")] == [["x-2"]]
    shown = call("show", issue_id="x-1")
    assert [(d["id"], d["dependency_type"]) for d in shown["dependencies"]] == [
        ("x-2", "blocks"),
        ("x-epic", "parent-child"),
    ]

    call("update", issue_id="x-1", title="Renamed", acceptance_criteria="Works", priority=1)
    call("comment", issue_id="x-1", text="- one\n- two")
    call("note", issue_id="x-1", text="A note")
    assert [c["text"] for c in call("comments", issue_id="x-1")] == ["Old", "- one\n- two"]
    issue = project.api.get("x-1")
    assert (issue.title, issue.acceptance_criteria, issue.notes) == ("Renamed", "Works", "A note")
    assert call("claim", issue_id="x-2", brief=False)["status"] == "in_progress"
    assert call("close", issue_id="x-2", reason="Fixed", brief=False)[0]["status"] == "closed"
    summary = call("stats")["summary"]
    assert (summary["total_issues"], summary["closed_issues"], summary["ready_issues"]) == (3, 1, 2)
    assert call("reopen", issue_ids=["x-2"], brief=False)[0]["status"] == "open"
    assert "no issue matches" in call("show", issue_id="x-404", fails=True)

    assert call("admin", action="repair")["orphans_found"] == 1
    assert call("admin", action="validate", fix_all=True)["overall_ok"]
    assert call("admin", action="pollution")["overall_ok"]
    assert call("admin", action="schema")["issue_count"] == 3
    assert call("admin", action="migration")["current_state"]["issue_count"] == 3
    assert "Not found" not in call("context", workspace_root=str(project.path))
    assert "initialized" in call("context", action="init")
    guide = mcp.ask(jsonrpc="2.0", method="resources/read", params={"uri": "beads://quickstart"})
    assert "bd ready" in guide["result"]["contents"][0]["text"]


@pytest.fixture
def ui(project):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    server = CLIENTS / "ui/node_modules/beads-ui/server/index.js"
    with running("node", server, "--host", "127.0.0.1", "--port", str(port), cwd=project.path):
        eventually(is_listening)
        with running("node", "-e", RELAY, f"ws://127.0.0.1:{port}/ws", cwd=CLIENTS / "ui") as relay:
            yield Peer(relay)


def test_beads_ui(project, ui):
    def send(kind, **payload):
        reply = ui.ask(type=kind, payload=payload)
        assert reply["ok"], reply
        return reply["payload"]

    def view(kind, **params):
        send("subscribe-list", id=kind, type=kind, **({"params": params} if params else {}))
        issues = ui.expect(lambda m: m["type"] == "snapshot")["payload"]["issues"]
        send("unsubscribe-list", id=kind)
        return {issue["id"]: issue for issue in issues}

    assert view("all-issues").keys() == {"x-1", "x-epic"}
    assert view("epics")["x-epic"]["total_children"] == 1
    send("create-issue", title="From the page", type="bug", priority=1, description="Text")
    [made] = view("all-issues").keys() - {"x-1", "x-epic"}
    send("dep-add", a="x-1", b=made)
    assert view("blocked-issues").keys() == {"x-1"}
    assert view("ready-issues").keys() == {made, "x-epic"}
    assert view("issue-detail", id=made)[made]["dependents"][0]["id"] == "x-1"
    send("dep-remove", a="x-1", b=made)

    send("update-status", id=made, status="in_progress")
    assert view("in-progress-issues").keys() == {made}
    send("update-priority", id=made, priority=0)
    send("update-assignee", id=made, assignee="ann")
    for field in ("title", "description", "acceptance", "notes", "design"):
        send("edit-text", id=made, field=field, value=f"New {field}")
    for label in ("ui", "temp"):
        send("label-add", id=made, label=label)
    send("label-remove", id=made, label="temp")
    issue = project.api.get(made)
    assert (issue.priority, issue.assignee, issue.labels) == (0, "ann", ["ui"])
    assert (issue.title, issue.acceptance_criteria) == ("New title", "New acceptance")
    assert [c["text"] for c in send("add-comment", id="x-1", text="New")] == ["Old", "New"]
    assert [c["author"] for c in send("get-comments", id="x-1")] == ["ann", "Tester"]
    send("update-status", id=made, status="closed")
    assert view("closed-issues")[made]["closed_at"] > 0
    send("delete-issue", id=made)
    assert view("closed-issues") == {}


def test_beads_ui_sees_a_change_made_elsewhere(project, ui):
    assert ui.ask(type="subscribe-list", payload={"id": "all", "type": "all-issues"})["ok"]
    project.beads("create", "Made with git beads", "--id", "x-new")
    assert ui.expect(lambda m: m["type"] == "upsert")["payload"]["issue"]["id"] == "x-new"
