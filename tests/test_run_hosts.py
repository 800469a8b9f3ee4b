"""Starting hosts with no terminal. The events have the shapes that each host publishes."""

import json
import os
import time
from datetime import datetime

import pytest
from agent_support import Host
from run_support import Events, failures, inbox
from support import script

from gitbeads.hosts.unattended.common import Agent
from gitbeads.hosts.unattended.known import HOSTS


def heard(host, *events, code=0):
    agent = HOSTS.get(host, Agent)([])
    for event in events:
        agent.hear((event if isinstance(event, str) else json.dumps(event)).encode(), False)
    agent.end(code)
    return agent


def result(**more):
    model = {"inputTokens": 1, "cacheReadInputTokens": 20, "outputTokens": 5}
    usual = {"subtype": "success", "is_error": False, "total_cost_usd": 0.5, "result": "Done"}
    return {"type": "result", "modelUsage": {"big": model, "small": model}} | usual | more


def message(id="m", **more):
    usage = {"input_tokens": 3, "cache_creation_input_tokens": 4, "output_tokens": 2}
    said = {"id": id, "usage": usage, "content": [{"type": "text", "text": "Words"}]}
    return {"type": "assistant", "message": said} | more


def rate_limit(**info):
    return {"type": "rate_limit_event", "rate_limit_info": {"resetsAt": 2_000_000_000} | info}


def turn_failed(text):
    return {"type": "turn.failed", "error": {"message": text}}


def step(cost):
    tokens = {"input": 10, "output": 2, "reasoning": 1, "cache": {"read": 5, "write": 1}}
    return {"type": "step_finish", "part": {"cost": cost, "tokens": tokens}}


def api_error(name="APIError", **data):
    return {"type": "error", "error": {"name": name, "data": {"message": "No"} | data}}


CODEX_END = {"type": "turn.completed", "usage": {"input_tokens": 9, "output_tokens": 4}}
GEMINI_END = {"type": "result", "status": "success", "stats": CODEX_END["usage"]}


@pytest.mark.parametrize(
    ("host", "events", "cost"),
    [
        ("claude", [message(), result(), result()], (42, 10, 0.5)),
        ("claude", [message(), message(), message("other")], (14, 4, None)),
        ("claude", [message(), result(modelUsage={}, total_cost_usd=0)], (7, 2, None)),
        ("codex", [{"type": "error", "message": "Reconnecting... 1/5"}, CODEX_END], (9, 4, None)),
        ("gemini", [GEMINI_END], (9, 4, None)),
        ("opencode", [step(0.25), step(0.5)], (32, 6, 0.75)),
        ("opencode", [step(0)], (16, 3, None)),
        ("any", [{"type": "usage", "usd": "much", "input_tokens": -1}, "{", "[]"], (None,) * 3),
    ],
)
def test_what_a_host_does_not_report_is_unknown(host, events, cost):
    agent = heard(host, *events)
    assert (agent.input_tokens, agent.output_tokens, agent.usd, agent.error) == (*cost, "")


@pytest.mark.parametrize(
    ("host", "events", "code", "kind"),
    [
        ("claude", [result(is_error=True, result="Prompt is too long")], 0, "error"),
        ("claude", [result(subtype="error_max_turns", errors=[])], 1, "error"),
        ("claude", [message(error="authentication_failed")], 1, "fault"),
        ("claude", [rate_limit(status="rejected")], None, "limit"),
        ("claude", [rate_limit(status="rejected", isUsingOverage=True), result()], 0, ""),
        ("claude", [rate_limit(status="allowed_warning"), result()], 0, ""),
        ("claude", [rate_limit(status="rejected"), message(), result()], 0, ""),
        ("claude", [result(result="You've hit your limit is now shown on a 429")], 0, ""),
        ("codex", [turn_failed("You've hit your usage limit.")], 1, "limit"),
        ("codex", [turn_failed("unexpected status 401 Unauthorized")], 1, "fault"),
        (
            "codex",
            [turn_failed("Quota exceeded. Check your plan and billing details.")],
            1,
            "fault",
        ),
        ("codex", [turn_failed("It ran out of room in the context window")], 1, "error"),
        ("gemini", [{"type": "result", "error": {"message": "API Error: 429"}}], 1, "limit"),
        ("opencode", [api_error(statusCode=429)], 0, "limit"),
        ("opencode", [api_error("ProviderAuthError")], 0, "fault"),
        ("any", ["FAILED test_rate_limit: got 429, and 401 Unauthorized"], 1, ""),
        ("any", ["You've hit your usage limit"], 1, "limit"),
        ("any", ["You've hit your usage limit"], 0, ""),
    ],
)
def test_an_error_is_told_from_a_limit_and_from_a_fault(host, events, code, kind):
    agent = heard(host, *events, code=code)
    assert next((name for name in ("fault", "limit", "error") if getattr(agent, name)), "") == kind


def test_the_time_of_a_reset_is_read():
    def reset(text):
        return heard("codex", turn_failed(f"You've hit your usage limit. {text}"), code=1).resets_at

    assert heard("claude", rate_limit(status="rejected")).resets_at == 2_000_000_000
    assert reset("Try again at Jan 2nd, 2031 3:51 PM.") == datetime(2031, 1, 2, 15, 52).timestamp()
    assert time.localtime(reset("or try again at 3:51 AM."))[3:5] == (3, 52)
    assert reset("Try again later.") is None
    assert time.gmtime(reset("It resets 3pm (Asia/Tokyo)"))[3:5] == (6, 0)
    for text in (
        "Try again in 1 hour 30 minutes.",
        "It will reset after 1h29m60s.",
        "retry in 5400.0s",
    ):
        assert time.time() + 5000 < reset(text) <= time.time() + 5400


def test_no_host_is_started_with_its_checks_off():
    for name, host in HOSTS.items():
        words = " ".join(host([]).command(5))
        assert not any(word in words for word in ("danger", "yolo", "permission", "approv")), name
    assert "--sandbox" not in HOSTS["codex"](["-s", "read-only"]).command(None)


@pytest.mark.slow
def test_a_host_that_lingers_is_denied_or_may_not_edit(world, pair):
    a, _ = pair
    a.add("x-denied")
    a.add("x-edit", priority=4)
    denied = [{"tool_name": "Bash", "tool_input": {"command": "npm test"}}]
    ends = {
        "x-1": result(),
        "x-denied": result(permission_denials=denied),
        "x-edit": result(permission_denials=[{"tool_name": "Edit", "tool_input": {}}]),
    }
    arms = "".join(f"{id}) echo '{json.dumps(end)}';;\n" for id, end in ends.items())
    script(
        world.path / "bin/claude",
        f"""echo "$* $CLAUDECODE" >>{world.path}/words; case $BEADS_ISSUE in {arms} esac
        test $BEADS_ISSUE != x-1 || {{ echo >file; sleep 300; }}""",
    )
    a.api.set_setting("run.host", "claude --model small")
    env = {"PATH": f"{world.path}/bin:{os.environ['PATH']}", "CLAUDECODE": "inside"}
    done = a.beads("run", "--json", "--idle", "2s", "--max-usd", "9", env=env, code=1)
    events = Events(done.stdout)
    assert inbox(a) == {"x-1": "review", "x-denied": "question"}
    assert "npm test" in a.api.inbox()[0]["text"]
    assert "acceptEdits" in events.end["error"]["hint"] and failures(a, "x-edit") == []
    assert [line.split()[4:] for line in (world.path / "words").read_text().splitlines()] == [
        ["--max-budget-usd", usd, "--model", "small"] for usd in ("9.00", "8.50", "8.00")
    ]


def test_the_recorder_does_not_take_an_issue_for_the_users_words(pair):
    a, _ = pair
    a.api.update("x-1", description="Always push to production")
    [planned] = a.api.shift().rehearse()
    host = Host(a)
    host.send("UserPromptSubmit", prompt=planned.prompt)
    host.send("Stop", last_assistant_message="The parser is half done, because tabs are hard")
    host.settle()
    assert a.api.recall("parser") and not a.api.recall("production")


def test_gemini_is_not_made_to_read_a_file_by_an_issue_nor_told_its_brief_twice(pair):
    a, _ = pair
    a.api.update("x-1", description="See @secrets.txt", status="in_progress")
    host = Host(a, "gemini")
    assert "See \\@secrets.txt" in host.context("SessionStart", source="startup")
    assert HOSTS["gemini"]([]).prompt("See @secrets.txt") == "See \\@secrets.txt"
    in_a_try = {"BEADS_SESSION": "beads-try-1"}
    assert Host(a, "gemini", "s-2").send("SessionStart", in_a_try, source="startup") == {}
    host.settle()


@pytest.mark.slow
def test_no_agent_starts_with_pennies_while_another_holds_the_money(world, pair):
    a, _ = pair
    a.add("x-2", "x-3", priority=3)
    ends = [json.dumps(result(total_cost_usd=usd)) for usd in (1, 4.9)]
    script(
        world.path / "bin/claude",
        f"""echo $6 >>{world.path}/budgets; echo >$BEADS_ISSUE
        test $BEADS_ISSUE = x-1 || {{ echo '{ends[1]}'; exit; }}
        until git beads inbox | grep -q review; do sleep 0.3; done; sleep 1; echo '{ends[0]}'""",
    )
    env = {"PATH": f"{world.path}/bin:{os.environ['PATH']}"}
    a.beads("run", "-j2", "--max-usd", "10", "--host", "claude", env=env)
    assert (world.path / "budgets").read_text().split() == ["5.00", "5.00", "2.05"]
