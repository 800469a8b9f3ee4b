"""`git beads mcp` as a real process, driven by the SDK's own client."""

import json
import os
import sys
from contextlib import contextmanager

import pytest
from support import Clone, run, sync

mcp = pytest.importorskip("mcp", reason="the `mcp` extra is not installed")
from anyio.from_thread import start_blocking_portal  # noqa: E402

NAMES = """recap resume ready show search plan create update close ask answer review inbox dep claim
    attempt checkpoint recall why remember memories forget sync"""


class Agent:
    def __init__(self, portal, client):
        self.client = client
        self.ask = portal.call

    def text(self, tool, failed=False, /, **arguments):
        result = self.ask(self.client.call_tool, tool, arguments)
        [content] = result.content
        assert result.is_error == failed, content.text
        return content.text

    def call(self, tool, /, **arguments):
        return json.loads(self.text(tool, **arguments))

    def error(self, tool, /, **arguments):
        return json.loads(self.text(tool, True, **arguments))["error"]

    def recap(self):
        return self.ask(self.client.read_resource, "beads://recap").contents[0].text


@contextmanager
def connected(clone, *words, **options):
    process = mcp.StdioServerParameters(
        command="git", args=["beads", "mcp", *words], cwd=clone.path, env=dict(os.environ)
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(mcp.Client(process, **options)) as client,
    ):
        yield Agent(portal, client)


@pytest.mark.slow
def test_a_day_of_work_and_the_recap_in_the_next_process(pair):
    a, b = pair
    with connected(a, "--session", "one") as agent:
        bug = agent.call("create", title="Fix the café", priority=0, issue_type="bug", parent=None)
        id = bug["id"]
        assert bug == {"id": id, "title": "Fix the café", "priority": 0, "issue_type": "bug"}
        agent.call("dep", id="x-1", depends_on=id)
        assert agent.call("ready") == {"issues": [bug]}
        assert agent.call("search", text="cafe") == {"issues": [bug]}
        assert agent.call("search", limit=1) == {"issues": [bug], "more": 1}

        claimed = agent.call("claim")
        assert (claimed["id"], claimed["claim"]["confirmed"]) == (id, True)
        assert "session one" in b.error("claim", id, code=4)["message"]
        agent.call("attempt", id=id, text="Restarted the grinder", failed=True)
        agent.call("checkpoint", next="Descale it", questions=["Which acid?", "Who pays?"])
        agent.call("checkpoint", resolve=["pays"])
        assert agent.call("remember", text="The tap is hard water", key="tap") == {"key": "tap"}

    with connected(a, "--session", "one", mode="legacy") as agent:
        for recap in (agent.recap(), agent.text("checkpoint")):
            assert all(part in recap for part in ("Descale it", "grinder", "acid", "hard water"))
            assert "Who pays" not in recap
        assert "status" not in agent.call("claim", id=id, release=True)
        agent.call("update", id=id, add_labels=["hot"], comment="Nearly")
        assert agent.call("close", id=id, reason="Descaled")["unblocked"] == ["x-1"]
        shown = agent.call("show", id=id)
        assert (shown["labels"], shown["comments"][0]["text"]) == (["hot"], "Nearly")
        assert shown["dependents"] == [{"id": "x-1", "title": "Title of x-1", "type": "blocks"}]
        assert agent.call("dep", id="x-1", depends_on=id, remove=True)["removed"]
        assert agent.call("sync")["pushed"] == 2
    sync(b, a)
    assert b.api.get(id).close_reason == "Descaled"


@pytest.mark.slow
def test_from_a_plan_to_its_close_with_no_shell(pair):
    a, _ = pair
    with connected(a, "--session", "one") as agent:
        plan = agent.call("plan", markdown="# Brew\n\n1. Grind the beans\n2. Pour the water\n")
        [[first], [second]] = plan["waves"]
        agent.call("update", id=first, design="Use the burr", acceptance_criteria="- [ ] Fine")
        assert agent.call("claim", id=first)["design"] == "Use the burr"
        agent.call("checkpoint", next="Weigh them")
        agent.call("remember", text="The burr is loose", key="burr", paths="grinder")
        agent.call("remember", key="burr", pinned=True)
        [memory] = agent.call("memories", path="grinder")["memories"]
        assert (memory["value"], memory["pinned"]) == ("The burr is loose", True)
        assert agent.call("memories", path="kettle") == {"memories": []}
        agent.call("update", id=first, description="Long. " * 900)
        assert "the tool `search`" in agent.error("show", id="nope")["hint"]

    with connected(a, "--session", "two") as agent:
        recap, resumed = agent.text("recap"), agent.text("resume", session="one")
        assert "use the tool `resume` with the `session`" in recap
        assert "Weigh them" in resumed and "the tool `recap` with `full`" in resumed
        assert "git beads" not in recap + resumed + agent.recap()
        a.commit(f"Grind\n\nBead: {first}", grinder="fine")
        [story] = agent.call("why", path="grinder", line=1)["issues"]
        assert (story["id"], story["design"]) == (first, "Use the burr")
        question = agent.call("ask", id=first, text="How fine?")["question"]
        assert agent.call("answer", id=question, text="Very") == {"answered": question}
        a.commit("Sift", sieve="fine")
        agent.call("update", id=first, tick=[1], commits="HEAD", add_labels='["a", "b"]')
        assert agent.call("why", path="sieve:1")["issues"][0]["id"] == first
        assert agent.call("show", id=first)["labels"] == ["a", "b"]
        assert "nothing to search" in agent.call("recall", words="burr")["warnings"][0]
        closed = agent.call("close", id=first, reason="Ground")
        assert closed["unblocked"] == [second] and "warnings" not in closed
        assert agent.call("forget", key="burr") == {"forgot": "burr"}
        assert agent.call("memories") == {"memories": []}


@pytest.mark.slow
def test_the_files_of_a_lost_worktree_come_back(world, pair):
    a, _ = pair
    a.git("worktree", "add", "-q", "-b", "work", "../lost")
    (world.path / "lost/draft").write_text("Half done")
    lost = Clone(world.path / "lost")
    lost.api.claim("x-1")
    saved = lost.api.save_snapshot()
    a.git("worktree", "remove", "--force", lost.path)
    with connected(a) as agent:
        assert f"{saved['id']} of" in agent.error("resume", files=True)["hint"]
        assert "draft" in agent.text("resume", snapshot=saved["id"])
        assert (a.path / "draft").read_text() == "Half done"
        assert "the tool `resume`" in agent.error("claim", id="x-1")["hint"]
        id = agent.call("create", title="Other work")["id"]
        agent.call("claim", id=id)
        agent.call("review", id=id)
        assert f"{id} is handed in, and waits for its review" in agent.text("recap")


@pytest.mark.slow
def test_schemas_and_results_are_small_and_errors_say_what_to_do(world):
    repo = world.repo()
    with connected(repo) as agent:
        tools = agent.ask(agent.client.list_tools).tools
        assert [tool.name for tool in tools] == NAMES.split()
        sent = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
        # The least that docs/figures.md measures is 3.59 characters to a token.
        assert len(json.dumps(sent, separators=(",", ":"))) < 3.55 * 2000

        assert "git beads" in agent.error("ready")["hint"]
        repo.api.init()
        repo.add("x-1", description="long " * 9000)
        assert agent.call("show", id="x-1")["cut"] == ["description"]
        assert len(agent.text("show", id="x-1")) < 4500
        assert agent.call("show", id="x-1", full=True)["description"] == "long " * 9000
        assert (
            "does not exist yet" in agent.call("create", title="T", blocked_by=["y"])["warnings"][0]
        )
        assert agent.call("create", title="Title of x-1")["may_duplicate"][0]["id"] == "x-1"

        tip = repo.tip
        for tool, arguments, cause in (
            ("show", {"id": "nope"}, "no issue matches"),
            ("show", {}, "id is required"),
            ("create", {"title": "T", "prio": 1}, "no argument called 'prio'"),
            ("create", {"title": "T", "labels": [{}]}, "array of strings"),
            ("claim", {"id": ""}, "empty"),
            ("ready", {"labels": []}, "empty"),
            ("ready", {"limit": -1}, "negative"),
            ("update", {"id": "x-1"}, "nothing to change"),
            ("update", {"id": "x-1", "comment": "Kept?", "priority": 9}, "between 0 and 4"),
            ("claim", {"release": True}, "needs an id"),
            ("sync", {}, "no remote"),
        ):
            assert cause in agent.error(tool, **arguments)["message"]
        assert repo.tip == tip
        with pytest.raises(mcp.MCPError, match="no tool"):
            agent.text("delete")


def test_without_the_extra_it_says_how_to_get_it(repo):
    code = "import sys; sys.modules['mcp'] = None; from gitbeads.cli.main import main; main()"
    assert "[mcp]" in run(repo.path, sys.executable, "-c", code, "mcp", code=1).stderr
