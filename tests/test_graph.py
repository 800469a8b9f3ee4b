"""`graph`, in every format."""

import json
import random
import shutil
from itertools import combinations
from xml.etree import ElementTree

import pytest
from support import DATA, edge, needs_data, record, run

from gitbeads.drawing import layout

SVG = "{http://www.w3.org/2000/svg}"
ODD = 'Say "hi" <b>&amp;</b> \\l #1; %% `x` \x1b[31m\ufffe'


def task(id, *blockers, parent=None, **fields):
    edges = [edge(blocker) for blocker in blockers]
    edges += [edge(parent, "parent-child")] if parent else []
    return record(id, dependencies=edges, **fields)


@pytest.fixture
def plan(repo):
    repo.load(
        task("done", status="closed"),
        task("epic", issue_type="epic"),
        task("schema", "done", parent="epic"),
        task("api", "schema", parent="epic"),
        task("docs", parent="epic", status="in_progress"),
        task("ship", "epic", "legal"),
        task("legal"),
        task("alone", status="deferred", labels=["later"]),
    )
    return repo


def ids(graph):
    return {node["id"] for node in graph["nodes"]}


def assert_drawable(graph):
    """Every line is there, no two boxes overlap, and no line passes under a box."""
    found = layout.arrange(graph)
    assert set(found.corners) == set(range(len(graph.nodes)))
    assert set(found.lanes) == set(graph.lines())
    for (x, y), (u, v) in combinations(found.corners.values(), 2):
        assert abs(x - u) >= layout.WIDTH or abs(y - v) >= layout.HEIGHT
    for x, y in (point for points in found.lanes.values() for point in points):
        assert not any(x == u and v < y < v + layout.HEIGHT for u, v in found.corners.values())


def test_text_shows_stages_order_and_the_critical_path(plan):
    assert plan.beads("graph").stdout.splitlines()[:12] == [
        "● epic [P2] ★ Title of epic (epic)",
        "├┄● schema [P2] ★ Title of schema",
        "│ └─○ api [P2] ★ Title of api",
        "├┄◐ docs [P2] Title of docs",
        "└─○ ship [P2] ★ Title of ship (after legal)",
        "● legal [P2] Title of legal",
        "",
        "On their own",
        "◌ alone [P2] Title of alone",
        "",
        "7 issues, 3 ready, 4 on the critical path",
        "★ Critical path: schema → api → epic → ship",
    ]


def test_the_frontier_is_what_ready_lists(plan):
    assert sorted(plan.json("graph")["ready"]) == sorted(plan.ids("ready"))


def test_estimates_decide_the_critical_path(plan):
    for id, minutes in (("schema", 10), ("api", 10), ("docs", 10), ("legal", 600)):
        plan.api.update(id, estimated_minutes=minutes)
    assert plan.json("graph")["critical_path"] == ["legal", "ship"]


def test_a_child_that_waits_for_its_parent_comes_after_it(repo):
    repo.load(task("epic"), task("middle", "epic"), task("child", "middle", parent="epic"))
    assert repo.json("graph")["critical_path"] == ["epic", "middle", "child"]


def test_next_and_graph_agree_on_the_critical_path(repo):
    repo.load(task("first"), task("epic", "first"), task("child", "epic", parent="epic"))
    assert repo.json("graph")["critical_path"] == ["first", "epic", "child"]
    assert "starts the critical path, a chain of 3 issues" in repo.json("next")[0]["reasons"]


def test_a_blocker_of_an_epic_comes_before_its_children(repo):
    repo.load(task("first"), task("epic", "first"), task("child", parent="epic"))
    assert repo.json("graph")["critical_path"] == ["first", "child"]


def test_the_part_around_an_issue(plan):
    assert ids(plan.json("graph", "api")) == {"api", "schema", "epic", "ship"}
    assert ids(plan.json("graph", "api", "--all")) == {"api", "schema", "epic", "ship", "done"}
    assert ids(plan.json("graph", "done", "--depth", "1")) == {"done", "schema"}
    assert ids(plan.json("graph", "--label", "later")) == {"alone"}


def test_a_limit_keeps_the_critical_path_and_says_what_it_left_out(plan):
    done = plan.beads("graph", "--json", "--limit", "4")
    graph = json.loads(done.stdout)
    assert ids(graph) == {"schema", "api", "epic", "ship"}
    assert graph["omitted"] == 3
    assert "3 more issues are left out" in done.stderr


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["--format", "png"], 2),
        (["-o", "plan.png"], 2),
        (["--depth", "1"], 2),
        (["--limit", "-1"], 2),
        (["nothing"], 3),
    ],
)
@pytest.mark.slow
def test_bad_input_gets_a_hint(plan, words, code):
    assert plan.error("graph", *words, code=code)["hint"]


def test_an_empty_tracker_draws_an_empty_picture(repo):
    assert "no issues" in repo.beads("graph").stdout
    assert ElementTree.fromstring(repo.beads("graph", "-f", "svg").stdout).tag == SVG + "svg"


def test_titles_stay_text_in_svg_mermaid_and_the_terminal(repo):
    repo.load(task("a", title=ODD), task("b", "a"))
    repo.beads("graph", "-o", "plan.svg")
    picture = ElementTree.parse(repo.path / "plan.svg")
    assert '"hi" <b>&amp;</b> \\l' in next(picture.iter(SVG + "title")).text
    label = repo.beads("graph", "-f", "mermaid").stdout.splitlines()[2].replace("<br>", "")
    assert label.count('"') == 2
    assert not set(label) & set("<>`%\\\x1b")
    assert "\x1b" not in repo.beads("graph").stdout
    plain = repo.beads("graph", env={"PYTHONIOENCODING": "ascii"}).stdout
    assert "`-x b [P2] * Title of b" in plain


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_reads_the_dot(plan):
    plan.api.update("api", title=ODD)
    drawn = run(".", "dot", "-Tsvg", stdin=plan.beads("graph", "-f", "dot").stdout)
    texts = [text.text for text in ElementTree.fromstring(drawn.stdout).iter(SVG + "text")]
    assert any(text.startswith('Say "hi" <b>&amp;</b> \\l') for text in texts)
    assert {"epic", "schema", "api", "ship"} <= set(texts)


def test_any_graph_can_be_drawn_even_with_cycles(repo):
    chance = random.Random(1)
    kinds = ["blocks", "blocks", "parent-child", "waits-for"]
    repo.load(
        *(
            record(
                f"g{group}-{n}",
                dependencies=[
                    edge(f"g{group}-{chance.randrange(12)}", chance.choice(kinds))
                    for _ in range(chance.randrange(4))
                ],
            )
            for group in range(20)
            for n in range(12)
        )
    )
    assert repo.api.cycles()
    assert_drawable(repo.api.graph())
    assert repo.beads("graph").stdout.count("Title of") == 240


@pytest.mark.slow
def test_a_long_chain_stays_narrow(repo):
    repo.load(task("c-0"), *(task(f"c-{n}", f"c-{n - 1}") for n in range(1, 1500)))
    assert len(repo.json("graph")["critical_path"]) == 1500
    rows = [row for row in repo.beads("graph").stdout.splitlines() if "Title of" in row]
    assert len(rows) == 300
    assert max(map(len, rows)) < 80


@needs_data
@pytest.mark.slow
def test_a_real_project_is_drawn_whole_and_the_same_each_time(repo):
    repo.api.import_issues(DATA / "merge" / "merged.jsonl")
    graph = repo.json("graph")
    assert sorted(graph["ready"]) == sorted((DATA / "merge/merged.ready.txt").read_text().split())
    assert graph["critical_path"][0] in graph["ready"]
    assert_drawable(repo.api.graph(all=True))
    before = repo.beads("graph", "--all", "-f", "svg").stdout
    repo.drop_index()
    assert repo.beads("graph", "--all", "-f", "svg").stdout == before
