"""The pages in real Chromium."""

import pytest
from playwright.sync_api import expect
from support import edge, record
from web_support import card, ids, serving

pytestmark = pytest.mark.slow


@pytest.fixture
def site(browser, repo):
    repo.load(
        record("x-1", priority=1, description="Some **bold** text", labels=["api"]),
        record("x-2", dependencies=[edge("x-1")]),
        record("x-3", issue_type="bug"),
    )
    with serving(repo) as site:
        yield site


def test_dragging_a_card_changes_the_issue(repo, site, page):
    page.goto(site.url)
    card(page, "x-1").drag_to(page.locator("[data-pane=in_progress]"))
    expect(ids(page, "in_progress")).to_have_text(["x-1"])
    assert repo.api.get("x-1").status == "in_progress"
    card(page, "x-1").drag_to(page.locator("[data-pane=closed]"))
    expect(ids(page, "ready")).to_have_text(["x-2", "x-3"])
    expect(page.locator("#toasts")).to_contain_text("Now ready: x-2")


def test_an_issue_lives_its_whole_life_by_keyboard(repo, site, page):
    keys = page.keyboard
    page.goto(site.url)
    keys.press("c")
    expect(page.get_by_label("Title")).to_be_focused()
    keys.type("Typed")
    keys.press("Enter")
    expect(ids(page, "ready")).to_have_count(3)
    [issue] = repo.api.search("Typed")

    keys.press("j")
    keys.press("j")
    keys.press("Shift+ArrowRight")
    expect(ids(page, "in_progress")).to_have_text([issue.id])
    expect(card(page, issue.id)).to_be_focused()
    with page.expect_navigation():
        keys.press("Enter")

    keys.press("e")
    expect(page.get_by_label("Title")).to_be_focused()
    keys.press("Tab")
    keys.type("In *detail*")
    keys.press("Control+Enter")
    expect(page.locator("#text em")).to_have_text("detail")
    keys.press("m")
    keys.type("Nearly")
    keys.press("Control+Enter")
    expect(page.locator(".entry")).to_contain_text("Nearly")
    keys.press("Escape")
    keys.press("x")
    keys.type("All done")
    keys.press("Enter")
    expect(page.locator(".banner")).to_contain_text("All done")
    assert repo.api.get(issue.id).close_reason == "All done"
    page.get_by_role("button", name="Reopen").press("Enter")
    expect(page.locator(".pill")).to_have_text("Ready")


def test_a_change_elsewhere_appears_and_spares_what_is_being_typed(repo, site, page):
    page.goto(site.url + "issue?id=x-1")
    page.get_by_label("Comment").fill("Half a thought")
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Title").fill("Mine")
    repo.beads("update", "x-1", "--title", "Theirs")
    expect(page.locator("h1")).to_have_text("Theirs")
    expect(page.get_by_label("Comment")).to_have_value("Half a thought")

    page.get_by_role("button", name="Save").click()
    expect(page.locator("#editor .problem")).to_contain_text("The title of x-1 was changed")
    assert repo.api.get("x-1").title == "Theirs"
    page.get_by_role("button", name="Save").click()
    expect(page.locator("h1")).to_have_text("Mine")
    expect(page.locator("#history del")).to_have_text(["Theirs", "Title of x-1"])


def test_sessions_appear_as_they_work(repo, site, page):
    page.goto(site.url + "sessions")
    repo.beads("claim", "x-3", "--actor", "agent-a", "--session", "s1")
    panel = page.locator("[id^=session-]", has_text="agent-a")
    expect(panel).to_contain_text("Title of x-3")
    repo.beads(
        "checkpoint", "--working-on", "Reading logs", "--actor", "agent-a", "--session", "s1"
    )
    expect(panel).to_contain_text("Reading logs")


def test_it_says_when_the_server_has_gone(repo, page):
    with serving(repo) as site:
        page.goto(site.url)
    expect(page.locator("#trouble")).to_contain_text("does not answer")


def test_the_graph_pans_zooms_and_opens_an_issue(site, page):
    page.goto(site.url + "graph")
    expect(page.locator(".node.critical")).to_have_count(2)
    node = page.locator("#node-x-2")
    before = node.bounding_box()
    page.mouse.move(before["x"] + 20, before["y"] + 20)
    page.mouse.down()
    page.mouse.move(before["x"] + 120, before["y"] + 70, steps=3)
    page.mouse.up()
    after = node.bounding_box()
    assert (after["x"] - before["x"], after["y"] - before["y"]) == pytest.approx((100, 50), abs=2)
    page.keyboard.press("+")
    assert node.bounding_box()["width"] > 1.2 * before["width"]
    node.click()
    expect(page.locator("h1")).to_have_text("Title of x-2")


def test_it_fits_a_phone_and_follows_the_theme(repo, site, page):
    repo.api.update("x-1", title="W" * 300, description="    " + "wide " * 99, assignee="W" * 99)
    page.set_viewport_size({"width": 360, "height": 740})
    for path in ("list", "issue?id=x-1", "graph", "charts", "sessions", ""):
        page.goto(site.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    expect(card(page, "x-3")).to_be_in_viewport()

    body, light = page.locator("body"), "rgb(255, 255, 255)"
    expect(body).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(body).not_to_have_css("background-color", light)
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(body).to_have_css("background-color", light)


@pytest.mark.parametrize("exported", [False, True], ids=["served", "exported"])
def test_paging_filters_and_search(repo, site, page, exported):
    repo.load(*(record(f"y-{n:03}", priority=4) for n in range(110)))
    if exported:
        repo.beads("web", "--export", "out")
    page.goto((repo.path / "out" / "index.html").as_uri() if exported else site.url)
    expect(ids(page, "ready")).to_have_count(50)
    for shown in ("51\u2013100 of 112", "101\u2013112 of 112"):
        page.locator("#next-ready").click()
        expect(page.locator("[data-pane=ready] .pager")).to_contain_text(shown)
    expect(ids(page, "ready").last).to_have_text("y-109")
    page.get_by_label("Type").select_option("bug")
    expect(ids(page, "ready")).to_have_text(["x-3"])

    with page.expect_navigation():
        page.get_by_role("link", name="List").click()
    page.get_by_label("Search").fill("BOL")
    expect(ids(page, "list")).to_have_text(["x-1"])
    card(page, "x-1").click()
    expect(page.locator("#text strong")).to_have_text("bold")
    page.get_by_role("link", name="api").click()
    expect(ids(page, "list")).to_have_text(["x-1"])
