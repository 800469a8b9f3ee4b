"""The web server and the exported site, without a browser."""

import re
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, urlsplit

import pytest
from support import Clone, edge, record, run
from web_support import elements, serving

from gitbeads.web import forms, markdown
from gitbeads.web.seen import of_card

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(1)>\"'"
PAGES = ("", "list", "graph", "charts", "sessions", "inbox", "digest", "landing", "form")


@pytest.fixture
def site(repo):
    with serving(repo) as site:
        yield site


def cards(html):
    return re.findall(r'<span class="id">([^<]*)</span><span class="priority', html)


def columns(html):
    parts = re.split(r'data-pane="([^"]*)"', html)
    return {name: cards(part) for name, part in zip(parts[1::2], parts[2::2], strict=True)}


def test_only_its_own_pages_with_the_token_get_an_answer(repo, site):
    assert site.host.startswith("127.0.0.1:")
    for path in (
        "/",
        "/list",
        "/static/site.css",
        "/api/version",
        site.prefix[:-2] + "/",
        "/%C3%A9/",
    ):
        assert site.ask(path)[0] == 403
    assert site.ask("", Host="other.test")[0] == 403
    assert site.ask("", Host="localhost.other.test")[0] == 403
    assert site.ask("", Origin="http://other.test")[0] == 403
    assert site.ask("", Host="localhost:9")[0] == 200

    new = {"fields": {"title": "New"}}
    for origin in ("http://other.test", "http://127.0.0.1:9", "null", None):
        assert site.ask("api/create", new, Origin=origin)[0] == 403
    assert site.ask("/api/create", new)[0] == 403
    assert site.ask("api/create", new, **{"Content-Type": "text/plain"})[0] == 415
    assert repo.api.is_empty()
    assert site.ask("api/create", new)[0] == 200


def test_every_issue_is_in_exactly_one_column(repo, site):
    repo.load(
        record("free"),
        record("waits", dependencies=[edge("free")]),
        record("marked", status="blocked"),
        record("later", defer_until="2999-01-01T00:00:00Z"),
        record("pin", status="pinned"),
        record("busy", status="in_progress", dependencies=[edge("free")]),
        record("seen", status="review"),
        record("done", status="closed"),
        record("gone", status="tombstone"),
    )
    assert list(columns(site.get("")).items()) == [
        ("on_hold", ["later", "pin"]),
        ("blocked", ["marked", "waits"]),
        ("ready", ["free"]),
        ("in_progress", ["busy"]),
        ("review", ["seen"]),
        ("closed", ["done"]),
    ]
    assert set(cards(site.get("list?stage=all"))) - set(cards(site.get("list"))) == {"done"}
    assert cards(site.get("list?q=fre")) == ["free"]
    assert cards(site.get("list?stage=blocked&sort=title")) == ["marked", "waits"]
    assert "git beads restore gone" in site.get("issue?id=gone")


def test_pages_of_a_column_cover_it_once(repo, site):
    repo.load(*(record(f"x-{n}", priority=n % 5) for n in range(120)))
    pages = [columns(site.get(f"?page_ready={n}"))["ready"] for n in (1, 2, 3, 99, "x")]
    assert [*pages[0], *pages[1], *pages[2]] == repo.ids("ready")
    assert [len(page) for page in pages] == [50, 50, 20, 20, 50]


def test_bad_requests_are_explained_and_change_nothing(repo, site):
    repo.add("x-1")
    repo.add("x-2", blocked_by="x-1")
    tip = repo.tip
    assert "No issue matches" in site.get("issue?id=nothing", 404)
    assert "several issues" in site.get("issue?id=x", 400)
    for path in ("list?sort=x", "?priority=9", "charts?days=0", "?type=x"):
        assert 'id="error"' in site.get(path, 400)
    for action, body in [
        ("create", {"fields": {"title": " "}}),
        ("create", {"fields": {"title": "T", "due_at": "soon"}}),
        ("create", {"fields": {"title": 1}}),
        ("create", {"fields": {"title": "T", "created_by": "x"}}),
        ("create", {"fields": []}),
        ("comment", {"id": "x-1", "text": ""}),
        ("move", {"id": "x-1", "choice": "nowhere"}),
        ("update", {"id": "x-1", "fields": {"labels": "a", "blocked_by": "x-2"}}),
    ]:
        assert site.act(action, 400, **body)["error"]["hint"]
    assert repo.tip == tip


def test_an_edit_keeps_what_others_changed_meanwhile(repo, site):
    repo.add("x-0")
    repo.add("x-1", labels=["old", "kept"], blocked_by="x-0")
    seen = {
        name: forms.mark(name, text) for name, text in forms.values(repo.api.get("x-1")).items()
    }
    repo.api.update("x-1", description="Theirs", add_labels="theirs")

    mine = {"title": "Mine", "labels": "kept, mine", "blocked_by": ""}
    site.act("update", id="x-1", fields=mine, seen=seen)
    issue = repo.api.get("x-1")
    assert (issue.title, issue.description, issue.dependencies) == ("Mine", "Theirs", [])
    assert issue.labels == ["kept", "mine", "theirs"]

    clash = {"id": "x-1", "fields": {"description": "Mine"}, "seen": seen}
    error = site.act("update", 409, **clash)["error"]
    assert "description" in error["message"]
    assert repo.api.get("x-1").description == "Theirs"
    seen["description"] = error["theirs"]["description"]["mark"]
    site.act("update", **clash)
    assert repo.api.get("x-1").description == "Mine"


def test_a_move_says_where_the_card_really_went(repo, site):
    repo.add("x-1", defer_until="+9d")
    repo.add("x-2", blocked_by="x-1")

    def move(id, start, to, status=200):
        [card] = repo.api.cards([id])
        card.stage = start
        return site.act("move", status, id=id, choice=to, shown=of_card(card))

    assert move("x-2", "blocked", "ready")["message"] == "x-2 is in Blocked: blocked by x-1"
    assert move("x-1", "on_hold", "ready")["message"] == "Moved x-1 to Ready"
    assert move("x-1", "ready", "closed")["message"] == "Closed x-1. Now ready: x-2"
    assert move("x-1", "ready", "in_progress", 409)["error"]["code"] == "lost_race"
    assert move("x-1", "closed", "in_progress")["message"] == "Moved x-1 to In progress"


def test_moving_a_claimed_card_says_whose_claim_ended(repo, site):
    repo.add("x-1")
    repo.beads("claim", "x-1", "--actor", "agent-a", "--session", "s1")
    moved = site.act("move", id="x-1", choice="ready")
    assert moved["notices"] == ["x-1 was claimed by agent-a (session s1), till now"]
    assert repo.ids("ready") == ["x-1"]


def test_an_issue_shows_its_attempts_commits_and_history(repo, site):
    api = repo.api
    api.create("First", id="x-1", description="same " * 99 + "before")
    api.update("x-1", title=MARKUP, add_labels="api", description="same " * 99 + "after")
    api.attempt("x-1", "Tried a lock", failed=True)
    api.close("x-1", "Fixed")
    sha = repo.commit("Use a queue\n\nBead: x-1")
    page = site.get("issue?id=x-1")
    assert all(text in page for text in ("Tried a lock", "Use a queue", sha))
    history = site.get("history?id=x-1")
    told = [
        "Closed it",
        "Recorded an attempt",
        "<del>First</del>",
        "after</ins>",
        "label",
        "Created",
    ]
    assert sorted(told, key=history.index) == told
    assert "<script" not in history


def test_a_likely_duplicate_is_named(repo, site):
    repo.api.create("Fix the login redirect", id="x-1")
    made = site.act("create", fields={"title": "Fix login redirects", "labels": "a, b"})
    [notice] = made["notices"]
    assert "may be a duplicate of x-1" in notice
    assert repo.api.get(made["id"]).labels == ["a", "b"]


@pytest.mark.slow
def test_requests_at_once_all_land(repo, site):
    repo.add("x-1")
    with ThreadPoolExecutor(6) as pool:
        list(
            pool.map(
                lambda n: (site.act("comment", id="x-1", text=f"n{n}"), site.get("")), range(12)
            )
        )
    assert len(repo.api.get("x-1").comments) == 12


def test_users_text_stays_text_on_every_page(repo, site):
    odd = '../<b>&"#?'
    text = dict.fromkeys(("title", "description", "notes", "assignee", "external_ref"), MARKUP)
    repo.load(
        record(
            odd,
            **text,
            labels=[MARKUP],
            status=MARKUP,
            comments=[{"author": MARKUP, "text": MARKUP}],
        ),
        record("x-1", dependencies=[edge(odd), edge(odd, "<img>"), edge("<img>")]),
    )
    named = [f"{page}?id={quote(odd)}" for page in ("issue", "form", "graph", "moving")]
    for path in (*PAGES, *named, "issue?id=x-1", "list?q=" + quote(MARKUP)):
        for tag, attributes in elements(site.get(path)):
            assert tag != "b"
            assert not any(name.startswith("on") for name in attributes)
            assert tag not in ("script", "img") or attributes["src"].startswith("static/")


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**a** <i>b</i>", "<strong>a</strong> &lt;i&gt;b&lt;/i&gt;"),
        ("[a](javascript:alert(1))", "[a](javascript:alert(1))"),
        ("[a](data:image/png;base64,AAAA)", "<p>a (data:image/png;base64,AAAA)</p>"),
        ("[the plan](docs/plan.md)", "<p>the plan (docs/plan.md)</p>"),
        ("![a](https://other.test/a.png)", '<a href="https://other.test/a.png"'),
        (
            "see x-1. Not x-12, `x-1` or setup.py",
            ">x-1</a>. Not x-12, <code>x-1</code> or setup.py",
        ),
        ("- [x] a", '<li class="task">☑ a'),
        ("<" * 200_001, "<pre>&lt;&lt;"),
    ],
    ids=lambda value: value[:20],
)
def test_markdown(text, html):
    assert html in markdown.render(text, lambda _: {"x-1": "issue?id=x-1"})


def test_a_past_state_is_served_read_only(repo):
    repo.add("x-1")
    then = repo.tip
    repo.add("x-2")
    with serving(repo, "--at", then) as site:
        board = site.get("")
        assert cards(board) == ["x-1"]
        assert "New issue" not in board
        assert site.act("close", 403, id="x-1")["error"]["code"] == "read_only"


@pytest.mark.slow
def test_a_remote_is_served_and_exported_without_a_clone(world, remote, pair):
    nowhere = Clone(world.path)
    with serving(nowhere, "--from", remote.path) as site:
        assert "<title>Board · remote</title>" in (board := site.get(""))
        assert cards(board) == ["x-1"]
        assert "New issue" not in board
        for path in ("sessions", "history?id=x-1"):
            site.get(path)
        assert site.act("close", 403, id="x-1")["error"]["code"] == "read_only"
    assert nowhere.json("--from", remote.path, "web", "--export", "out")["issues"] == 1


@pytest.mark.slow
def test_a_served_remote_shows_nothing_once_a_purge_has_removed_its_copy(world, remote, pair):
    here, _ = pair
    here.api.update("x-1", description="It is hunter2hunter2")
    here.api.sync()
    with serving(Clone(world.path), "--from", remote.path.as_uri()) as site:
        assert "hunter2" in site.get("issue?id=x-1")
        here.api.purge("hunter2hunter2")
        assert "as a purge does. Start again" in site.get("issue?id=x-1", 400)


def test_a_blocker_in_another_project_counts(world, repo, site):
    other = world.repo("lib")
    other.api.init()
    other.add("l-1")
    repo.git("config", "beads.project.lib.url", other.path)
    repo.add("x-1", blocked_by="external:lib:l-1")
    assert columns(site.get(""))["blocked"] == ["x-1"]
    assert repo.json("graph")["ready"] == []


@pytest.mark.slow
def test_what_stops_it_from_starting_is_explained(world, repo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in repo.error("web", "--port", str(taken.getsockname()[1]))["message"]
    assert repo.error("web", "--port", "70000", code=2)["hint"]
    assert repo.error("web", "--export", "out", "--port", "1", code=2)["hint"]
    assert world.repo("new").error("web")["code"] == "not_initialized"
    without = "import sys; sys.modules['flask'] = None; from gitbeads.cli.main import main; main()"
    assert "[web]" in run(repo.path, sys.executable, "-c", without, "web", code=1).stderr


def test_an_export_links_only_to_its_own_files(repo):
    repo.add("x-1", "X-1", "../up")
    repo.add("x-2", blocked_by=["x-1", "X-1", "../up"], description="After x-1", labels="a")
    assert repo.json("web", "--export", "out") == {"path": "out", "issues": 4}
    out = repo.path / "out"
    assert len({file.name.lower() for file in out.glob("issues/*")}) == 4
    for file in out.rglob("*.html"):
        for tag, attributes in elements(file.read_text()):
            assert not {"data-action", "data-form"} & set(attributes)
            if target := urlsplit(attributes.get("href") or attributes.get("src") or "").path:
                assert (file.parent / target).is_file(), (file, tag, target)


@pytest.mark.slow
def test_an_export_replaces_an_earlier_one_and_nothing_else(repo):
    repo.add("x-1")
    repo.add("x-2", blocked_by="x-1")
    repo.api.update("x-1", title="Withdrawn")
    out = repo.path / "out"
    repo.beads("web", "--export", "out")
    (out / "CNAME").write_text("mine")
    repo.api.delete("x-1")
    repo.beads("web", "--export", "out")
    assert (out / "CNAME").read_text() == "mine"
    assert not any("Withdrawn" in file.read_text() for file in out.rglob("*.*"))
    assert repo.error("web", "--export", ".")["code"] == "would_lose_data"
    assert repo.error("web", "--export", "out/CNAME")["code"] == "file_error"
