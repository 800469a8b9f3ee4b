"""The rules for what pages show, over every page, in real Chromium."""

import random
import re
from urllib.parse import urlencode, urljoin, urlsplit

import pytest
from playwright.sync_api import expect
from support import Clone, edge, record
from web_support import MINE, THEIRS, button, card, elements, fill_inbox, ids, serving, waiting

from gitbeads import Tracker
from gitbeads.model import times
from gitbeads.web.view import SORTS

pytestmark = pytest.mark.slow

PAGES = ("", "list", "graph", "charts", "sessions", "inbox", "digest", "landing")
WORDS = ("cache", "login", "retry", "parser", "café", "検索", "CGO_ENABLED=0", "a<b")
QUERIES = ("priority<2", "due<=today", "type=bug OR label=ui", "status=closed", "NOT due>today")


def test_the_page_and_the_command_line_give_one_answer(repo, page):
    chance = random.Random(26)

    def words(most):
        return " ".join(chance.sample(WORDS, chance.randint(1, most)))

    def slip():
        return f"{chance.choice(['cached', 'logins', 'parsre', 'zebra'])} {words(3)}"

    days = [times.parse_deadline(day) for day in ("yesterday", "today", "tomorrow")]
    repo.load(
        *(
            record(
                f"x-{n}",
                chance.randint(2, 28),
                title=words(2),
                description=words(3),
                status=(status := chance.choice(["open", "open", "closed", "in_progress"])),
                priority=chance.randrange(5),
                issue_type=chance.choice(["bug", "task"]),
                assignee=chance.choice(["", "ann"]),
                labels=chance.sample(["ui", "api"], chance.randrange(3)),
                created_at=f"2025-02-{chance.randint(1, 28):02}T00:00:00Z",
                closed_at=f"2025-03-01T{n % 24:02}:00:00Z" if status == "closed" else None,
                due_at=chance.choice([None, *days]),
                dependencies=[edge(f"x-{chance.randrange(n)}")] if n % 4 == 1 else [],
            )
            for n in range(70)
        )
    )
    repo.api.ask("x-0", "Which cache?")
    repo.beads("web", "--export", "public")
    offered = {"type": ["bug"], "priority": "012", "assignee": ["ann"], "label": ["ui", "api"]}
    answers = 0
    with serving(repo) as site:
        for _ in range(60):
            text = chance.choice(
                ["", words(2), words(1)[:4], f'"{words(2)}"', chance.choice(QUERIES), slip()]
            )
            is_search = text and text not in QUERIES
            stages = ["", "all", "closed"] if text else ["", "all", "closed", "ready"]
            stage, sort = chance.choice(stages), chance.choice(["", "", *SORTS])
            names = chance.sample(sorted(offered), chance.randrange(3))
            chosen = {name: chance.choice(offered[name]) for name in names}
            command = ["search", text] if is_search else ["ready" if stage == "ready" else "list"]
            command += [f"--{name}={value}" for name, value in chosen.items()]
            command += ["--where", text] if text in QUERIES else []
            command += ["--all"] if stage == "all" and not is_search else []
            if stage == "closed":
                command += ["--status=closed"]
            found = repo.ids(*command, *([f"--sort={sort}"] if sort else []), "--limit=0")
            answers += bool(found)
            state = {"q": text, "stage": stage, "sort": sort} | chosen
            query = urlencode({name: value for name, value in state.items() if value})
            exported = [] if text in QUERIES else [(repo.path / "public/list.html").as_uri()]
            for address in (site.url + "list", *exported):
                page.goto(f"{address}?{query}")
                expect(ids(page, "list"), str(state)).to_have_text(found[:50])
                expect(page.locator("#listing .count")).to_have_text(str(len(found)))
    assert answers > 40


def test_a_mistake_in_a_filter_takes_the_place_of_the_results(repo, page):
    repo.api.create("Answer with type=text/html", id="x-1")
    with serving(repo) as site:
        for path in ("", "list"):
            page.goto(site.url + path)
            page.get_by_label("Search").fill("priority<")
            expect(page.locator("#error")).to_contain_text("Expected a value")
            expect(page.locator(".card")).to_have_count(0)
            page.keyboard.type("3")
            expect(card(page, "x-1")).to_be_visible()
            page.get_by_label("Search").fill("title<html")
            expect(page.get_by_role("link", name="Search for it as text")).to_be_visible()


def test_a_form_takes_an_issue_by_its_title_and_makes_no_edge_to_nothing(repo, page):
    repo.api.create("Parse, then check", id="x-1")
    repo.api.create("Release", id="x-2")
    with serving(repo) as site:
        page.goto(site.url)
        button(page, "New issue").click()
        page.get_by_label("Title").fill("Ship")
        for label in ("Depends on", "Part of"):
            page.get_by_label(label).fill("Nonesuch")
            button(page, "Create").click()
            expect(page.locator("#editor .problem")).to_contain_text("or the title 'Nonesuch'")
            page.get_by_label(label).fill("")
        page.get_by_label("Depends on").fill("parse, then check")
        page.get_by_label("Part of").fill("Release")
        button(page, "Create").click()
        expect(page.locator("#editor")).to_be_hidden()
    [made] = repo.api.blocked()
    assert (made.blocked_by, made.parent, repo.api.dangling_edges()) == (["x-1"], "x-2", [])


def test_a_clash_names_who_made_it_and_shows_their_version(repo, page):
    repo.add("x-0")
    repo.add("x-1", notes="Mine", acceptance_criteria="- [ ] Fast")
    agent = Tracker(repo.path, actor="agent")
    page.set_viewport_size({"width": 360, "height": 500})
    with serving(repo) as site:
        page.goto(site.url + "issue?id=x-1")
        page.on("dialog", lambda asked: asked.accept())
        for label, text, meanwhile in [
            ("Notes", "Ours", lambda: agent.update("x-1", notes="Other", append_notes="Theirs")),
            (
                "Acceptance",
                "- [ ] Quick",
                lambda: agent.update("x-1", acceptance_criteria="- [ ] Z"),
            ),
            ("Assignee", "me", lambda: agent.claim("x-1")),
            ("Status", "deferred", lambda: agent.close("x-1")),
        ]:
            button(page, "Edit").click()
            field = page.locator("#editor").get_by_label(label)
            (field.select_option if label == "Status" else field.fill)(text)
            meanwhile()
            button(page, "Save").click()
            expect(page.locator("#editor .problem")).to_contain_text("changed by agent")
            expect(page.locator(".theirs")).to_be_in_viewport(ratio=0.9)
            button(page, "Cancel").click()


@pytest.mark.parametrize("end", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_saving_again_decides_only_what_clashed(repo, page, end):
    def stored(text):
        return text.replace("\n", end)

    repo.commit()
    repo.add("x-1", description=stored(MINE.replace(", by me", "")), due_at="2031-03-01T09:00")
    repo.add("x-2")
    repo.git("checkout", "-qb", "my-own")
    repo.commit(mine="1")
    with serving(repo) as site:
        page.goto(site.url + "issue?id=x-1")
        button(page, "Edit").click()
        page.get_by_label("Description").fill(MINE)
        expect(page.get_by_label("Due")).to_have_value("2031-03-01T09:00")
        page.get_by_label("Status").select_option("closed")
        repo.api.update("x-1", description=stored(THEIRS))
        button(page, "Save").click()
        expect(page.locator(".theirs del")).to_have_text(["them.", "Three."])
        page.reload()
        button(page, "Edit").click()
        expect(page.locator(".theirs")).to_contain_text(f"as it is now:\n{THEIRS}")
        button(page, "Save").click()
        expect(page.locator("#editor")).to_be_hidden()

        page.goto(site.url + "issue?id=x-2")
        button(page, "Edit").click()
        page.get_by_label("Description").fill("One more thing")
        Tracker(repo.path, actor="agent").close("x-2", no_code=True)
        button(page, "Save").click()
        expect(page.locator(".theirs")).to_have_text("The status by agent:\nclosed")
        button(page, "Save").click()
        expect(page.locator("#description")).to_have_text("One more thing")
    assert repo.api.get("x-1").description == stored(MINE.replace("Five.", "Five, by them."))
    assert repo.api.inbox() == []


def test_a_tick_and_an_appended_note_clash_with_nothing(repo, page):
    repo.add("x-1", notes="First", acceptance_criteria="- [ ] A")
    with serving(repo) as site:
        page.goto(site.url + "issue?id=x-1")
        button(page, "Edit").click()
        page.get_by_role("textbox", name="Acceptance").fill("- [ ] A\n- [ ] B")
        page.get_by_role("textbox", name="Notes").fill("First\nMine")
        repo.api.update("x-1", tick="1", append_notes="Found")
        button(page, "Save").click()
        expect(page.locator("#editor")).to_be_hidden()
    issue = repo.api.get("x-1")
    assert (issue.acceptance_criteria, issue.notes) == ("- [x] A\n- [ ] B", "First\nMine\nFound")


def test_acceptance_and_history_read_as_a_person_would_say_them(repo, page):
    criteria = "Both:\n\n- [ ] It is **fast**\n- [x] `a<b`\n\n```\n- [ ] In a fence\n```"
    criteria += "\n\n    - [ ] Indented"
    repo.add("x-1", acceptance_criteria=criteria)
    repo.api.update("x-1", due_at="2031-03-01", defer_until="2031-02-01T09:30", priority=1)
    with serving(repo) as site:
        page.goto(site.url + "issue?id=x-1")
        expect(page.get_by_role("checkbox")).to_have_count(3)
        expect(page.locator("#text").get_by_text("fast")).to_have_js_property("tagName", "STRONG")
        page.get_by_role("checkbox").first.click()
        for words in ("Ticked It is **fast**", "Due: 1 March 2031", "1 February 2031 at 09:30"):
            expect(page.locator("#history")).to_contain_text(words)
        expect(page.locator("#history")).to_contain_text("P2 → P1")


def test_what_is_cut_says_so_and_leads_to_the_rest(repo, page):
    many = range(55)
    repo.load(
        record("x-top", issue_type="epic"),
        *(
            record(f"x-{n}", assignee=f"who{n}", due_at="2025-04-01T00:00:00Z", labels=["human"])
            for n in range(12)
        ),
        *(record(f"y-{n}", dependencies=[edge("x-top", "parent-child")]) for n in range(305)),
    )
    api = repo.api
    with api.transaction():
        api.update("x-top", add_labels="human", description="Long.\n\n" * 30 + "The end.")
        for n in many:
            api.ask(f"y-{n}", f"Question {n}")
    for n in many:
        api.update("x-top", title=f"Title {n}")
    with serving(repo) as site:
        for path, things, more, few, every in [
            ("charts", "tr:has-text('who')", "#more-assignee", 9, 12),
            ("charts", ".panel:has-text('Overdue') li", "#more-overdue", 10, 12),
            ("charts", ".panel:has-text('Stale') li", "#more-stale", 10, 210),
            ("digest", "dd p:has-text('Question')", "[id^=more-asked]", 20, 55),
            ("inbox", "#inbox > .panel", "#more-inbox", 50, 56),
            ("sessions", "p:has-text('Asks')", "[id^=more-questions]", 5, 55),
            ("graph", ".node", "#more-graph", 300, 318),
            ("issue?id=x-top", ".rows .card", "#activity .more button", 100, 305),
            ("issue?id=x-top", ".history li", "#more-history", 50, 57),
        ]:
            page.goto(site.url + path)
            expect(page.locator(things), path).to_have_count(few)
            page.locator(more).click()
            expect(page.locator(things), path).to_have_count(every)
        page.goto(site.url + "inbox")
        long = waiting(page, "x-top").locator(".folded")
        assert long.evaluate("e => e.scrollHeight > e.clientHeight")
        waiting(page, "x-top").locator("summary").click()
        assert long.evaluate("e => e.scrollHeight == e.clientHeight")


def crawl(site):
    """Follows every link and every part. Returns the names of the pages."""
    found, pending = {""}, [""]
    while pending:
        for _, attributes in elements(site.get(pending.pop())):
            for name in ("href", "data-source", "data-form"):
                if name in attributes and not urlsplit(attributes[name]).scheme:
                    assert attributes[name] or name == "data-form"
                    path = urljoin(site.url, attributes[name] or "").removeprefix(site.url)
                    if (path := path.partition("#")[0]) not in found:
                        found.add(path)
                        pending.append(path)
    return {path.partition("?")[0] for path in found if not path.startswith("static")}


def test_no_link_is_dead_in_any_view(world, remote, pair):
    lead, _ = pair
    fill_inbox(*pair)
    (library := world.repo("lib")).api.init()
    library.add("l-1")
    lead.api.set_setting("project.lib", str(library.path))
    text = "See [the plan](docs/plan.md), ![it](a.png), x-nonesuch and x-1."
    lead.add("x-far", blocked_by=["external:lib:l-1", "x-missing"], description=text)
    lead.api.sync()
    with serving(lead, "--no-sync") as site:
        assert crawl(site) >= {*PAGES, "review", "diff", "standing", "history", "moving"}
    with serving(lead, "--at", "refs/beads/main") as site:
        assert crawl(site) >= {"inbox", "review"}
    with serving(Clone(world.path), "--from", remote.path) as site:
        assert crawl(site) >= {"inbox", "review", "landing", "sessions"}


def test_an_export_holds_what_the_manual_says(pair, page):
    lead, _ = pair
    fill_inbox(*pair)
    [question] = lead.api.get("x-asked").data["requests"]
    lead.api.comment("x-1", f"See {question['id']}")
    lead.api.ask("x-1", "Is the zebra striped?", to="zebra-keeper")
    lead.api.answer("x-1", "The okapi is")
    lead.beads("web", "--export", "public")
    public = lead.path / "public"
    assert {file.stem for file in public.glob("issues/*")} == set(lead.ids("list", "--all"))
    files = [*public.rglob("*.html"), public / "catalogue.js"]
    everything = "".join(file.read_text() for file in files)
    for secret in ("Which ", "zebra", "okapi", "Tabs or", "review.py", "Go-ahead", "One, by me"):
        assert secret not in everything
    assert not re.search(r"\bnight\b", everything)
    for file in files[:-1]:
        for _, attributes in elements(file.read_text()):
            assert "href" not in attributes or attributes["href"]
            if target := urlsplit(attributes.get("href", "")).path:
                assert (file.parent / target).is_file(), (file, target)
    page.goto((public / "issues/x-asked.html").as_uri())
    expect(page.locator(".banner")).to_have_text("Not ready: it waits for an answer")


@pytest.mark.parametrize("exported", [False, True], ids=["served", "exported"])
def test_i_keep_my_place(repo, page, exported):
    repo.load(*(record(f"x-{n:02}") for n in range(45)))
    repo.beads("web", "--export", "public")
    with serving(repo) as site:
        for served, name, pane in (("", "index", "ready"), ("list", "list", "list")):
            page.goto(
                (repo.path / f"public/{name}.html").as_uri() if exported else site.url + served
            )
            for _ in range(31):
                page.keyboard.press("j")
            with page.expect_navigation():
                page.keyboard.press("Enter")
            page.go_back()
            expect(card(page, "x-30")).to_be_focused()
            expect(card(page, "x-30")).to_be_in_viewport()
            if not exported:
                repo.add(f"x-new-{name}", priority=4)
                expect(card(page, f"x-new-{name}")).to_be_attached()
                expect(card(page, "x-30")).to_be_focused()
            page.get_by_label("Search").fill("title")
            expect(page.locator(f"#cards-{pane}")).to_have_js_property("scrollTop", 0)


def test_the_keyboard_goes_on_from_where_it_was_in_the_inbox(repo, page):
    repo.add(*(names := [f"x-{n}" for n in range(8)]))
    for id in names:
        repo.api.ask(id, "Which?")
    with serving(repo) as site:
        page.goto(site.url + "inbox")
        page.keyboard.type("jjjjjj\nThat")
        page.keyboard.press("Control+Enter")
        expect(waiting(page, "x-6")).to_be_focused()
        waiting(page, "x-6").get_by_role("link").click()
        page.wait_for_url("**/issue*")
        page.go_back()
        expect(waiting(page, "x-6")).to_be_focused()
        expect(waiting(page, "x-6")).to_be_in_viewport()


def test_a_phone_can_do_the_days_work(pair, browser):
    lead, _ = pair
    fill_inbox(*pair)
    lead.load(*(record(f"y-{n}", status="closed") for n in range(60)))
    lead.load(*(record(f"z-{n}", dependencies=[edge(f"z-{n - 1}")] * (n > 0)) for n in range(40)))
    lead.api.update("x-review", title="W" * 200, description="    " + "wide " * 99)
    phone = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}
    with serving(lead, "--no-sync") as site, browser.new_page(**phone) as page:
        for path in (*PAGES, "issue?id=x-review", "review?id=x-review"):
            page.goto(site.url + path)
            expect(page.locator("[data-source]:not([data-loaded])")).to_have_count(0)
            assert page.evaluate("document.documentElement.scrollWidth") == 320, path
            names = page.locator("#tabs a, .rows .title, .brief a, h1:not(.unseen)")
            clipped = "all => all.filter((one) => one.scrollWidth > one.clientWidth + 1).length"
            assert names.evaluate_all(clipped) == 0, path
        expect(button(page, "Approve")).to_be_in_viewport()

        page.goto(site.url)
        button(page, "Move x-1").tap()
        button(page.locator("#editor"), "On hold").tap()
        expect(ids(page, "on_hold").filter(has_text="x-1")).to_have_count(1)
        button(page, "Dismiss").tap()
        page.locator("[data-jump=closed]").tap()
        page.locator("#next-closed").tap()
        expect(ids(page, "closed")).to_have_count(11)
        expect(ids(page, "closed").first).to_be_in_viewport()

        page.goto(site.url + "charts")
        page.locator(".daily g").last.tap()
        expect(page.locator(".tip")).to_contain_text(re.compile(r"\d+ open"))
        page.goto(site.url + "issue?id=y-1")
        page.locator("#facts time").first.tap()
        expect(page.locator(".tip")).to_contain_text("2025")

        for width, height in ((320, 640), (640, 320)):
            page.set_viewport_size({"width": width, "height": height})
            page.goto(site.url + "graph")
            button(page, "Fit").tap()
            frame, picture = (
                page.locator(s).bounding_box() for s in ("#viewport", "#picture > svg")
            )
            assert frame["height"] > 250
            assert picture["width"] <= frame["width"] + 1
            assert picture["height"] <= frame["height"] + 1
