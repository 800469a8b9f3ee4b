"""Every move of the table, from every state, over every route."""

import shlex
from contextlib import ExitStack, suppress

import pytest
from bd_support import Bd
from support import ROOT, record
from web_support import serving

from gitbeads import Tracker
from gitbeads.errors import BeadsError
from gitbeads.model import times
from gitbeads.model.moves import MOVES, STATES
from gitbeads.web.seen import of_card

#: Each move as a command line. A route that is missing here has no way to ask for that move.
COMMANDS = {
    "claim": "claim {}",
    "start": "update {} --status in_progress",
    "release": "release {}",
    "put back": "update {} --status open",
    "hold": "update {} --status deferred",
    "hand off": "handoff {} --to receiver",
    "ask": "gate add {} --ci nightly",
    "request review": "review request {}",
    "approve": "review approve {}",
    "reject": "review reject {} No",
    "close when merged": "close {} --when-merged",
    "close": "close {}",
    "drop": "close {} --not-planned",
    "reopen": "reopen {}",
    "delete": "delete {}",
    "restore": "restore {}",
}
STATUSES = {"start": "in_progress", "put back": "open", "hold": "deferred", "close": "closed"}
CALLS = {
    "claim": lambda api, id: api.claim(id),
    "release": lambda api, id: api.release(id),
    "hand off": lambda api, id: api.handoff(id, "receiver"),
    "ask": lambda api, id: api.ask(id, "And?"),
    "request review": lambda api, id: api.request_review(id),
    "approve": lambda api, id: api.approve(id),
    "drop": lambda api, id: api.close(id, not_planned=True),
    "reject": lambda api, id: api.reject(id, "No"),
    "close when merged": lambda api, id: api.close(id, when_merged=True),
    "close": lambda api, id: api.close(id),
    "reopen": lambda api, id: api.reopen(id),
    "delete": lambda api, id: api.delete(id),
    "restore": lambda api, id: api.restore(id),
}
TOOLS = {move: ("update", {"status": status}) for move, status in STATUSES.items()} | {
    "claim": ("claim", {}),
    "release": ("claim", {"release": True}),
    "ask": ("ask", {"text": "And?"}),
    "request review": ("review", {}),
    "close when merged": ("close", {"when_merged": True}),
    "close": ("close", {}),
}
ACTIONS = {
    "start": ("move", {"choice": "in_progress"}),
    "put back": ("move", {"choice": "ready"}),
    "hold": ("move", {"choice": "on_hold"}),
    "release": ("release", {}),
    "approve": ("review", {"choice": "approve"}),
    "reject": ("review", {"choice": "reject", "text": "No"}),
    "close": ("close", {}),
    "reopen": ("reopen", {}),
}
BD = {move: f"update {{}} --status {status}" for move, status in STATUSES.items()} | {
    "ask": "gate create --blocks {}",
    "close": "close {} --force",
    "reopen": "reopen {}",
    "delete": "delete {} --force",
}


def routes(repo, stack):
    """For each route: a function that starts it, and gives its moves as functions of an id."""

    def lines(table, run):
        return {move: lambda id, line=line: run(line.format(id)) for move, line in table.items()}

    def command(line):
        repo.beads(*shlex.split(line), code=None)

    def api(call):
        def attempt(id):
            with suppress(BeadsError):
                call(repo.api, id)

        return attempt

    def mcp():
        from test_mcp import connected

        agent = stack.enter_context(connected(repo))
        return {
            move: lambda id, tool=tool, given=given: agent.ask(
                agent.client.call_tool, tool, {"id": id, **given}
            )
            for move, (tool, given) in TOOLS.items()
        }

    def board():
        site = stack.enter_context(serving(repo))

        def act(id, action, given):
            [card] = repo.api.cards([id])
            assert site.ask(f"api/{action}", {"id": id, "shown": of_card(card), **given})[0] < 500

        return {move: lambda id, how=how: act(id, *how) for move, how in ACTIONS.items()}

    def bd():
        program = Bd(repo, repo.path.parent / "bin")
        return lines(BD, lambda line: program(*line.split(), code=None))

    def trailer(id):
        tip = repo.git("commit-tree", "-p", "main", "-m", f"Done\n\nCloses: {id}", "main^{tree}")
        repo.git("update-ref", "refs/heads/main", tip)

    def merge(id):
        repo.git("update-ref", "refs/heads/main", "work")
        repo.api.get(id)
        repo.commit(**{id: "More work"})

    by_status = {move: f"update {{}} --status {status}" for move, status in STATUSES.items()}
    by_query = {
        move: f"update --where 'id={{}} AND status!=pinned' -s {status}"
        for move, status in STATUSES.items()
    }
    return {
        "command line": lambda: lines(COMMANDS, command),
        "status": lambda: lines({"close": by_status["close"]}, command),
        "bulk": lambda: lines(by_query, command),
        "bulk close": lambda: lines({"close": "close --where id={}"}, command),
        "batch": lambda: lines(
            {move: line for move, line in COMMANDS.items() if move != "request review"},
            lambda line: repo.beads("batch", stdin=line, code=None),
        ),
        "api": lambda: {move: api(call) for move, call in CALLS.items()},
        "mcp": mcp,
        "board": board,
        "bd": bd,
        "gate": lambda: lines({"close": "gate open {}"}, command),
        "merge": lambda: {"land": merge},
        "trailer": lambda: {"close": trailer},
    }


def put_in(repo, id, state):
    """The work is Ann's, and has a question. In the state `working`, it is the route's own."""
    ann = Tracker(repo.path, actor="ann")
    with ann.transaction():
        ann.create(id, id=id, labels="no-proof")
        ann.ask(id, "Which?")
        if state not in ("open", "working"):
            ann.claim(id)
        if state == "on hold":
            ann.update(id, status="blocked")
        if state in ("review", "merging"):
            ann.request_review(id)
        if state == "closed":
            ann.close(id)
        ann.update(id, remove_labels="no-proof")
        if state == "deleted":
            ann.delete(id)
    if state == "merging":
        Tracker(repo.path, actor="lead").approve(id)
    if state == "working":
        repo.api.claim(id)


def observed(repo, id):
    issue = repo.api.get(id)
    asked = [one for one in issue.data["requests"] if one["open"]]
    verdicts = [one["id"] for one in asked if one["kind"] == "review" or "closes" in one["details"]]
    states = {"open": "open", "in_progress": "working", "closed": "closed", "tombstone": "deleted"}
    state = states.get(issue.status, "on hold")
    if state == "working" and verdicts:
        state = "review" if any(one["kind"] == "review" for one in asked) else "merging"
    return {
        "state": state,
        "holder": issue.claim and issue.claim["actor"],
        "assignee": issue.assignee,
        "question": any(one["text"] == "Which?" for one in asked),
        "verdicts": verdicts,
    }


def expected(name, before, is_required):
    if before["state"] == "closed" and name in ("start", "put back", "hold"):
        before = before | expected("reopen", before, is_required)
    move, state = MOVES[name], before["state"]
    is_taken = "free" in move.needs and before["holder"] == "ann"
    is_unproven = is_required and "review" in move.needs and state != "merging"
    # These need a review to be about. And approved work already closes when it is merged.
    is_pointless = (name, state) in [
        ("approve", "merging"),
        ("reject", "closed"),
        ("close when merged", "merging"),
    ]
    if state not in move.start or is_taken or is_unproven or is_pointless or name == "ask":
        return before
    assignees = {
        "stays": before["assignee"],
        "goes": "",
        "holder goes": "",
        "the actor": "Tester",
        "the actor, if none": before["assignee"] or "Tester",
        "receiver": "ann" if name == "reject" else "receiver",
    }
    return {
        "state": move.end or "working",
        "holder": "Tester"
        if name == "claim"
        else None
        if move.claim == "ends"
        else before["holder"],
        "assignee": assignees[move.assignee],
        "question": before["question"] and move.requests != "all",
    }


ROUTES = [*routes(None, None)]


@pytest.mark.slow
@pytest.mark.parametrize("is_required", [False, True], ids=["free", "required"])
@pytest.mark.parametrize("route", ROUTES)
def test_every_move_from_every_state(repo, route, is_required):
    repo.commit()
    repo.git("checkout", "-qb", "work")
    repo.commit("Work", f="1")
    if is_required:
        repo.api.set_setting("close.require", "review")
    with ExitStack() as stack:
        for name, make in routes(repo, stack)[route]().items():
            if is_required and "review" not in MOVES[name].needs:
                continue
            for state in (*STATES, "taken"):
                id = f"x-{name}-{state}".replace(" ", "")
                put_in(repo, id, state)
                before = observed(repo, id)
                assert before["state"] == state.replace("taken", "working")
                make(id)
                after, wanted = observed(repo, id), expected(name, before, is_required)
                if route == "trailer" and is_required:  # its commit is not the approved one
                    wanted = before
                if route == "gate" and state != "merging":  # there is none to open
                    wanted = before
                if (route, name, state) == ("board", "release", "working"):  # by another session
                    wanted = before
                assert {key: after[key] for key in wanted} == wanted, (name, state)
                if wanted is not before:
                    assert not {*before["verdicts"]} & {*after["verdicts"]}, (name, state)
                    assert len(after["verdicts"]) == (after["state"] in ("review", "merging"))


def test_the_command_line_has_every_move_and_the_manual_has_the_table():
    assert COMMANDS.keys() == MOVES.keys() - {"land"}
    rows = []
    for name, move in MOVES.items():
        start = ", ".join(move.start)
        if move.forced:
            start += f"; by force, {', '.join(move.forced)}"
        cells = [name, start, move.end or "as it was", ", ".join(move.idle), ", ".join(move.needs)]
        rows.append(f"| {' | '.join([*cells, move.claim, move.assignee, move.requests])} |")
    assert "\n".join(rows) in (ROOT / "docs/lifecycle.md").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in CALLS if name != "ask"])
def test_undo_takes_a_move_back_whole(repo, name):
    repo.commit()
    repo.git("checkout", "-qb", "work")
    repo.commit("Work", f="1")
    for state in MOVES[name].start:
        put_in(repo, id := f"x-{state}".replace(" ", ""), state)
        before, tip = observed(repo, id), repo.tip
        with suppress(BeadsError):
            CALLS[name](repo.api, id)
        if repo.tip != tip:
            repo.api.undo()
        assert observed(repo, id) == before, state


def test_undo_closes_nothing_that_has_moved_on_without_its_proof(repo):
    repo.add("x-1")
    repo.api.close("x-1")
    repo.api.set_setting("close.require", "review")
    repo.api.reopen("x-1")
    reopening = repo.tip
    repo.api.comment("x-1", "It is broken again")
    with pytest.raises(BeadsError, match="requires a review"):
        repo.api.undo(reopening)


@pytest.mark.parametrize("how", ["import", "sync"])
def test_a_fact_from_elsewhere_is_taken_and_leaves_no_request_open(pair, how):
    a, b = pair
    if how == "sync":
        b.api.close("x-1")
        b.api.sync()
    a.api.set_setting("close.require", "review")
    a.api.ask("x-1", "Which?")
    a.api.add_gate("x-1", person="")
    a.api.request_review("x-1")
    if how == "sync":
        a.api.sync()
    else:
        a.load(record("x-1", status="closed", updated_at=times.format_utc(times.now())))
    issue = a.api.get("x-1")
    assert (issue.status, a.api.inbox(), a.api.gates()) == ("closed", [], [])
    assert [one["open"] for one in issue.data["requests"]] == [False] * 3
