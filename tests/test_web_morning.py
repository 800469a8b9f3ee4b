"""A lead's everyday jobs on the board, in real Chromium."""

import pytest
from playwright.sync_api import expect
from support import edge, eventually, record
from web_support import button, card, ids, serving

from gitbeads import Tracker
from gitbeads.model import times

pytestmark = pytest.mark.slow
TEXT = "One.\n\nTwo.\n\nThree."


def drag(page, id, stage):
    card(page, id).drag_to(page.locator(f"[data-pane={stage}]"))
    expect(ids(page, stage).filter(has_text=id)).to_be_visible()


def test_cards_end_up_where_they_were_put(repo, page):
    repo.load(record("x-1"), record("x-2", dependencies=[edge("x-1")]), record("x-3"))
    agent = Tracker(repo.path, actor="agent")
    agent.claim("x-1")
    agent.claim("x-3", lease="1s")
    with serving(repo) as site:
        page.goto(site.url)
        drag(page, "x-1", "ready")
        assert repo.api.get("x-1").assignee == ""
        drag(page, "x-2", "on_hold")
        drag(page, "x-2", "blocked")
        drag(page, "x-1", "closed")
        expect(ids(page, "ready")).to_have_text(["x-2", "x-3"])
        drag(page, "x-3", "in_progress")


def test_a_save_replaces_only_what_was_shown(repo, page):
    repo.add("x-1", description=TEXT)
    other = Tracker(repo.path, actor="other")
    with serving(repo) as site:
        page.goto(site.url + "issue?id=x-1")
        button(page, "Edit").click()
        page.get_by_label("Title").fill("Mine")
        page.get_by_label("Description").fill(TEXT.replace("One", "1"))
        other.update("x-1", title="First", description=TEXT.replace("Three", "3"))
        button(page, "Save").dblclick(delay=150)
        expect(page.locator(".theirs")).to_have_text("The title by other:\nFirst")
        other.update("x-1", title="Second", new_id="x-renamed")
        button(page, "Save").click()
        expect(page.locator(".theirs")).to_contain_text("Second")
        assert repo.api.get("x-renamed").title == "Second"
        button(page, "Save").click()
        expect(page.locator("h1")).to_have_text("Mine")
    assert repo.api.get("x-renamed").description == "1.\n\nTwo.\n\n3."


def test_ids_are_offered_as_a_title_is_typed(repo, page):
    repo.api.create("Upgrade the parser", id="x-1")
    with serving(repo) as site:
        page.goto(site.url)
        button(page, "New issue").click()
        page.get_by_label("Depends on").fill("x-9, pars")
        expect(page.locator("#picks option")).to_have_attribute("value", "x-9, x-1")


def test_a_due_day_lasts_all_day_and_an_attempt_reads_as_written(repo, browser):
    repo.add("x-1", due_at="today")
    repo.api.attempt("x-1", text := r"Edited __init__.py in C:\tmp\_x")
    assert repo.api.stats()["overdue"]["count"] == 0
    with serving(repo) as site, browser.new_page(timezone_id="Pacific/Honolulu") as page:
        page.goto(site.url + "issue?id=x-1")
        day = times.format_local(times.now(), "%Y-%m-%d")
        expect(page.locator("#facts time").first).to_have_attribute("title", day)
        expect(page.locator("#facts .bad")).to_have_count(0)
        expect(page.locator(".entry .verbatim")).to_have_text(text)


def test_back_returns_to_the_same_place(repo, page):
    repo.load(*(record(f"x-{n}", dependencies=[edge("x-0")] * (0 < n < 4)) for n in range(45)))
    with serving(repo) as site:
        page.goto(site.url)
        page.locator("#cards-ready .card").last.click()
        page.wait_for_url("**/issue*")
        page.go_back()
        expect(page.locator("#cards-ready .card").last).to_be_in_viewport()
        page.goto(site.url + "graph?id=x-1")
        page.keyboard.press("h")
        view = page.locator("#canvas").get_attribute("style")
        page.locator("#picture a").first.click()
        page.wait_for_url("**/issue*")
        page.go_back()
        expect(page.locator("#canvas")).to_have_attribute("style", view)
        page.goto(site.url + "graph?id=x-")
        expect(page.locator("#remark")).to_contain_text("not one issue")


def test_search_puts_the_id_first_then_titles_when_served_and_exported(repo, page):
    repo.load(
        record("x-3", priority=4, status="closed", title="Old"),
        record("x-30", priority=3),
        record("x-1", priority=0, description="See x-3"),
        record("x-2", description="See tax-3"),
    )
    found = ["x-3", "x-30", "x-1"]
    assert repo.ids("search", "x-3") == found
    repo.beads("web", "--export", "public")
    (added := repo.path / "public/issues/about.html").write_text("Ours")
    repo.beads("web", "--export", "public")
    assert added.exists()
    with serving(repo) as site:
        for url in ((repo.path / "public/list.html").as_uri(), site.url + "list"):
            page.goto(url)
            page.get_by_label("Search").fill("x-3")
            expect(ids(page, "list")).to_have_text(found)
        page.get_by_label("Search").fill("priority>2 AND status=open")
        expect(ids(page, "list")).to_have_text(["x-30"])


def test_the_critical_path_is_the_longest_work_through_the_focus(repo, page):
    repo.add("x-epic")
    repo.add("x-long", parent="x-epic", estimated_minutes="40h")
    repo.add("x-a", parent="x-epic", estimated_minutes=10)
    repo.add("x-b", parent="x-epic", estimated_minutes=10, blocked_by="x-a")
    assert repo.json("graph")["critical_path"] == ["x-long"]
    repo.add("x-outside", estimated_minutes="90h", blocked_by="x-a")
    with serving(repo) as site:
        page.goto(site.url + "graph?id=x-epic")
        expect(page.locator(".steps li")).to_have_text(
            ["x-long Title of x-long 2,400 min", "x-epic Title of x-epic"]
        )


def test_a_blocker_in_another_project_is_drawn(repo, world):
    (other := world.repo("api")).api.init()
    other.add("api-1")
    repo.api.set_setting("project.api", str(other.path))
    repo.add("x-1", blocked_by="external:api:api-1")
    assert [node["id"] for node in repo.json("graph")["nodes"]] == ["external:api:api-1", "x-1"]


def test_the_past_is_judged_by_its_own_clock(repo, page):
    api = repo.api
    with api.transaction():
        api.create("Deferred", id="x-1", defer_until="+3s")
        api.create("Due", id="x-2", due_at="+3s")
    eventually(lambda: len(api.ready()) == 2 and api.stats()["overdue"]["count"])
    assert repo.ids("--at", repo.tip, "ready") == ["x-2"]
    assert repo.json("--at", repo.tip, "stats")["overdue"]["count"] == 0
    with serving(repo, "--at", repo.tip) as site:
        page.goto(site.url)
        expect(ids(page, "on_hold")).to_have_text(["x-1"])
        expect(card(page, "x-2").locator(".bad")).to_have_count(0)


def test_a_session_shows_only_what_it_holds(repo, page):
    repo.add("x-1", "x-2")
    agent = Tracker(repo.path, actor="agent", session="s")
    agent.claim_all(["x-1", "x-2"])
    agent.checkpoint(working_on="x-1", questions=["Why?"])
    agent.release("x-1")
    with serving(repo) as site:
        page.goto(site.url + "sessions")
        panel = page.locator("[id^=session-]", has_text="agent")
        expect(panel.locator(".card .id")).to_have_text(["x-2"])
        expect(panel).to_contain_text("Asks: Why?")


def test_the_median_of_two_is_their_mean_and_a_remote_has_its_history(pair, remote):
    a, _ = pair
    now = times.now() - times.HOUR
    for days in (10, 50):
        dates = {
            "created_at": times.format_utc(now - days * times.DAY),
            "closed_at": times.format_utc(now),
        }
        a.load(record(f"x-{days}", status="closed", **dates))
    assert a.api.stats()["lead_time"]["median_hours"] == 30 * 24
    assert a.json("--from", remote.path, "log", "x-1") == a.json("log", "x-1")
