"""The interface only grows: functions, flags, JSON keys, MCP tools and web routes.

To record additions, run this with GITBEADS_RECORD=1 and without xdist.
"""

import dataclasses
import inspect
import json
import os
import re
import shlex

import pytest
from github_server import TOKEN, GitHub
from support import ROOT, jsonl, record, sync
from web_support import serving

import gitbeads
from gitbeads.bd import flags, manual
from gitbeads.cli import registry
from gitbeads.cli.spec import GLOBAL_OPTIONS, Group

PATH = ROOT / "tests/fixtures/surface.json"


def assert_only_grew(kinds, surface):
    """`kinds` are the first words of the entries that `surface` answers for."""
    everything = set(json.loads(PATH.read_text()))
    promised = {entry for entry in everything if entry.split()[0] in kinds.split()}
    surface = set(surface)
    assert promised - surface == set()
    if os.environ.get("GITBEADS_RECORD"):
        PATH.write_text(json.dumps(sorted(everything | surface), indent=0) + "\n")
    else:
        assert surface - promised == set(), "record these additions"


def keys(name, data):
    """The keys of a JSON result, and those one level below them."""
    for item in data if isinstance(data, list) else [data]:
        for key, value in item.items():
            yield f"{name} {key}"
            inner = value[0] if isinstance(value, list) and value else value
            if isinstance(inner, dict) and not key.startswith("by_"):
                yield from (f"{name} {key}.{member}" for member in inner)


def command_line(path="", spec=None):
    if spec is None:
        yield from (f"flag {flag}" for option in GLOBAL_OPTIONS for flag in option.flags)
        for module in (ROOT / "gitbeads/cli/commands").glob("[a-z]*.py"):
            if (name := module.stem.rstrip("_")) != "task":
                yield from command_line(name, registry.load(name))
    elif isinstance(spec, Group):
        for name, inner in spec.commands.items():
            yield from command_line(f"{path} {name}", inner)
    else:
        yield f"command {path}"
        yield from (f"command {path} {flag}" for option in spec.options for flag in option.flags)


def test_commands_and_flags():
    assert_only_grew("flag command", command_line())


def test_the_flags_of_the_bd_stand_in():
    surface = [f"bd {flag}" for option in flags.GLOBALS for flag in option.flags]
    for name, command in manual.commands():
        surface.append(f"bd {name}")
        surface += [f"bd {name} {flag}" for option in command.options for flag in option.flags]
    assert_only_grew("bd", surface)


def python_api(instances):
    for name, kind in vars(gitbeads.errors).items():
        if isinstance(kind, type):
            yield f"error {name} {kind.code}"
    for name in set(gitbeads.__all__) - {"errors"}:
        kind = getattr(gitbeads, name)
        members = {*getattr(kind, "__annotations__", ()), "__init__"}
        if dataclasses.is_dataclass(kind) or not issubclass(kind, dict | list | tuple | Exception):
            members |= set(dir(kind))
        members |= {member for one in instances if type(one) is kind for member in vars(one)}
        for member in (m for m in members if m[0] != "_" or m == "__init__"):
            yield f"api {name}.{member}"
            if name == "Portfolio" and member != "__init__":
                continue  # its methods are the tracker's
            if inspect.isfunction(function := inspect.getattr_static(kind, member, None)):
                for place, given in enumerate(inspect.signature(function).parameters.values()):
                    position = "keyword" if given.kind >= given.KEYWORD_ONLY else place
                    yield f"api {name}.{member}({given.name}, {position})"


def test_the_python_api(repo):
    api = repo.api
    assert_only_grew(
        "api error", python_api([api, api.create("T"), gitbeads.Portfolio({"one": api})])
    )


EVERYDAY = """create T --id x-2 --blocked-by x-1 -l l -a me --due +1d; comment x-2 c; comments x-2
    attempt x-1 t --failed; claim x-1; checkpoint --next n; heartbeat; sessions; journal n; journal
    remember m --key k; memories; prime; up; blocked; show x-1 x-2; list; search T; release x-1
    ready; next; dep tree x-2; dep remove x-2 x-1; dep add x-2 x-1; label add x-1 l; close x-1
    reopen x-1; log x-1; diff refs/beads/main~1; undo; conflicts; why readme; check -l l; stats
    graph; forget k; branch isolate b; branch merge b; sync; mirror origin; export -o e.jsonl
    import e.jsonl; init; config list; config get prefix; doctor; setup claude; delete x-2
    restore x-2; show absent; update x-2 -p 1 -d Text; stale --days 0; migrate
    ask x-2 Why; inbox; answer x-2 So; review request x-2; review reject x-2 No; digest
    handoff x-2 --to b; gate add x-2 --ci job; gate list; gate open job; wait x-2 --timeout 0
    compact --candidates; compact; compact --restore --all
    github publish x-2 --repo acme/app; purge --yes -f readme; daemon status; uninstall"""


@pytest.mark.slow
def test_json_keys(pair, monkeypatch):
    a, b = pair
    for clone in pair:
        clone.api.update("x-1", title=clone.actor)
    sync(a, b)
    # Dated long ago, so that it is never among the commits since a claim.
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2025-01-01T00:00Z")
    a.git("commit", "--allow-empty", "-m", "Work\n\nBead: x-1", env=dates)
    long_ago = {"status": "closed", "closed_at": "2025-03-01T00:00:00Z"}
    surface = []
    hub = GitHub()
    hub.open("From GitHub")
    monkeypatch.setenv("GITHUB_API_URL", hub.url)
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    a.api.set_setting("github.pause", "0")
    try:
        for words in map(shlex.split, re.split("[;\n]", EVERYDAY)):
            if words == ["migrate"]:
                (a.path / ".beads").mkdir()
                old = record("x-9", description="A sentence of it. " * 200, **long_ago)
                (a.path / ".beads/issues.jsonl").write_text(jsonl(old))
            surface += keys(f"json {words[0]}", a.json(*words, code=None))
    finally:
        hub.close()
    watched = b.beads("watch", "--json", "--since", "2020-01-01", "--limit", "1").stdout
    surface += keys("json watch", list(map(json.loads, watched.splitlines())))
    try:
        surface += keys("json daemon", b.json("daemon", "start"))
    finally:
        surface += keys("json daemon", b.json("daemon", "stop"))
    assert_only_grew("json", surface)


@pytest.mark.slow
def test_mcp_tools(pair):
    pytest.importorskip("mcp", reason="the `mcp` extra is not installed")
    from test_mcp import connected

    calls = [
        ("create", {"title": "Title of x-1", "labels": ["l"], "description": "D"}),
        ("update", {"id": "x-1", "comment": "C", "description": "D"}),
        ("attempt", {"id": "x-1", "text": "T", "failed": True}),
        ("ready", {"limit": 1}),
        ("search", {"text": "title"}),
        ("claim", {"id": "x-1"}),
        ("dep", {"id": "x-1", "depends_on": "external:p:q"}),
        ("show", {"id": "x-1"}),
        ("dep", {"id": "x-1", "depends_on": "external:p:q", "remove": True}),
        ("checkpoint", {"next": "N"}),
        ("remember", {"text": "M"}),
        ("close", {"id": "x-1"}),
        ("sync", {}),
    ]
    with connected(pair[0]) as agent:
        surface = [f"mcp {r.uri}" for r in agent.ask(agent.client.list_resources).resources]
        for tool in agent.ask(agent.client.list_tools).tools:
            required = tool.input_schema.get("required", ())
            surface.append(f"mcp {tool.name}, which requires {sorted(required)}")
            for name, schema in tool.input_schema["properties"].items():
                surface.append(f"mcp {tool.name}({name}: {schema['type']})")
        for tool, arguments in calls:
            surface += keys(f"mcp {tool} gives", agent.call(tool, **arguments))
    assert_only_grew("mcp", surface)


@pytest.mark.slow
def test_web_routes(repo):
    """Not those under `api/`, which the manual says are for the pages alone."""
    pytest.importorskip("flask", reason="the `web` extra is not installed")
    repo.add("x-1")
    pages = "./ list graph charts sessions issue?id=x-1 history?id=x-1 form static/site.css"
    pages += " inbox digest landing review?id=x-1"
    repo.api.request_review("x-1")
    with serving(repo) as site:
        surface = [f"web GET {page}" for page in pages.split() if site.get(page.strip("./"))]
    assert_only_grew("web", surface)
