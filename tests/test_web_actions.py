"""The rules for all that a page can change, over every form, in real Chromium."""

import json
import re

import pytest
from land_support import commit, hand_in
from playwright.sync_api import expect
from support import edge, eventually, record, sync
from web_support import (
    KINDS,
    button,
    card,
    commits_since,
    fill_inbox,
    ids,
    serving,
    waiting,
)

from gitbeads import Tracker
from gitbeads.model import boxes
from gitbeads.web.actions import ACTIONS

pytestmark = pytest.mark.slow

#: Every button that changes something: its page, what opens its form or the issue of its card,
#: the field to type in, and its name.
IN_THE_INBOX = [
    ("inbox", "x-human", "Your answer", "Answer"),
    ("inbox", "x-human", "Your answer", "Close it"),
    ("inbox", "x-asked", "Your answer", "Answer"),
    ("inbox", "x-noted", "Your answer", "Answer"),
    ("inbox", "x-review", "A note", "Approve"),
    ("inbox", "x-review", "A note", "Reject"),
    ("inbox", "x-gate", "", "Open the gate"),
    ("inbox", "x-merge", "Why it goes back", "Hand it back"),
    ("inbox", "x-merge", "", "Close it without a merge"),
    ("inbox", "x-handed", "", "Take it"),
    ("inbox", "x-handed", "", "Leave it to anybody"),
    ("inbox", "x-text", "", "Restore mine"),
    ("inbox", "x-text", "", "Keep theirs"),
    ("inbox", "x-text", "The mixed text", "Save the mix"),
    ("inbox", "x-lapsed", "", "Release it"),
    ("inbox", "x-failing", "Advice", "Try again"),
    ("inbox", "x-failing", "", "Try again"),
    ("inbox", "x-unlanded", "", "Reopen it"),
    ("inbox", "x-unlanded", "", "It needs no merge"),
    ("inbox", "x-idle", "", "Put it back"),
    ("inbox", "x-loop", "", "x-round need not wait for x-loop"),
]
ELSEWHERE = [
    ("review?id=x-review", "", "A note", "Approve"),
    ("review?id=x-review", "", "A note", "Reject"),
    ("sessions", "", "", "Release it"),
    ("issue?id=x-after", "", "Comment", "Comment"),
    ("issue?id=x-after", "", "", "Fast"),
    ("issue?id=x-after", "Edit", "Title", "Save"),
    ("issue?id=x-after", "Close", "Reason", "Close the issue"),
    ("issue?id=x-after", "Move", "", "On hold"),
    ("issue?id=x-unlanded", "", "", "Reopen"),
    ("list", "New issue", "Title", "Create"),
]


@pytest.fixture
def lead(pair):
    fill_inbox(*pair)
    return pair[0]


@pytest.fixture
def site(lead):
    with serving(lead, "--no-sync") as site:
        yield site


def reach(page, site, path, opener, field, name):
    """Go to a form. Returns its field, if it has one, and its button."""
    page.goto(site.url + path)
    within = waiting(page, opener) if path == "inbox" else page.locator("main")
    if opener and path != "inbox":
        button(page, opener).click()
        within = page.locator("dialog[open]")
    if field == "The mixed text" and not within.get_by_label(field).is_visible():
        within.get_by_text("Mix the two").click()
    press = within.get_by_role("checkbox" if name == "Fast" else "button", name=name, exact=True)
    return within.get_by_role("textbox", name=field) if field else None, press


def state(repo):
    fields = ("title", "description", "acceptance_criteria", "status", "assignee", "labels")
    issues = {
        issue.id: [*map(issue.data.get, fields), issue.comments, bool(issue.claim)]
        for issue in repo.api.issues(all=True)
    }
    return issues, sorted((one["kind"], one["id"], one["blocks"]) for one in repo.api.inbox())


def test_the_tables_have_every_form_of_every_page(site):
    pages = ["", *{path for path, *_ in IN_THE_INBOX + ELSEWHERE}, "form", "form?id=x-1"]
    html = "".join(site.get(path) for path in [*pages, "moving?id=x-1"])
    assert set(re.findall(r'data-action="(\w+)"', html)) == set(ACTIONS) - {"undo"}
    labels = set(re.findall(r"<button data-action[^>]*>([^<]*)", html))
    assert labels - {name for *_, name in IN_THE_INBOX} == {"x-loop need not wait for x-round"}


@pytest.mark.parametrize("forms", [IN_THE_INBOX[:10], IN_THE_INBOX[10:], ELSEWHERE], ids=len)
def test_an_action_applies_once_and_its_message_takes_it_back(lead, site, page, forms):
    before = state(lead)
    for form in forms:
        box, press = reach(page, site, *form)
        if box:
            box.fill("No")
        tip = lead.tip
        with page.expect_request(lambda sent: sent.method == "POST") as sent:
            press.dblclick(delay=60)
        undo = button(page, "Undo")
        expect(undo).to_have_count(1)
        if form[0] == "inbox":
            expect(press).to_have_count(0)
            expect(page.locator("#drafts")).to_be_hidden()
        site.act(sent.value.url.rpartition("/")[2], **json.loads(sent.value.post_data))
        assert len(commits_since(lead, tip)) == 1, form
        assert state(lead) != before, form
        undo.click()
        expect(page.locator("#toasts")).to_contain_text("Taken back")
        assert state(lead) == before, form
        if box and form[0] == "inbox":
            expect(box).to_have_value("No")
        page.evaluate("localStorage.clear(), sessionStorage.clear()")


def test_a_slow_second_click_does_not_take_the_card_that_slid_under_the_pointer(repo, page):
    repo.add("x-1", "x-2")
    for id in ("x-1", "x-2"):
        repo.api.add_gate(id, person="")
    with serving(repo) as site:
        page.goto(site.url + "inbox")
        # As it happens, so that no timing of the test's own comes into it.
        page.evaluate("""() => new MutationObserver(() => {
            const [card, ...others] = document.querySelectorAll("#inbox > .panel");
            if (others.length || window.clicked) return;
            const press = card.querySelector("button");
            const { x, y } = press.getBoundingClientRect();
            window.clicked = document.elementFromPoint(x + 9, y + 9).tagName;
        }).observe(document.querySelector("#inbox"), { childList: true })""")
        button(page, "Open the gate").first.click()
        assert page.wait_for_function("() => window.clicked").json_value() == "FOOTER"
        assert repo.ids("ready") == ["x-1"]
        button(page, "Open the gate").click()
        expect(page.locator("#inbox")).to_contain_text("Nothing waits")


def test_an_action_is_refused_where_the_screen_is_out_of_date(lead, site, page):
    page.route("**/api/version", lambda route: route.fulfill(json={"version": "stands still"}))
    page.route("**/*", lambda route: freeze(route) if is_frozen else route.fallback())
    other = Tracker(lead.path, actor="other")

    def freeze(route):
        return route.fallback() if route.request.method == "POST" else route.abort()

    meanwhile = {
        "x-human": lambda: other.update("x-human", description="May I drop **every** table?"),
        "x-asked": lambda: other.answer("x-asked", "That one"),
        "x-review": lambda: other.request_review("x-review"),
        "x-gate": lambda: other.open_gate("x-gate"),
        "x-merge": lambda: other.request_review("x-merge"),
        "x-handed": lambda: other.handoff("x-handed", "other"),
        "x-text": lambda: other.update("x-text", description="Quite new"),
        "x-lapsed": lambda: other.claim("x-lapsed", local=True),
        "x-failing": lambda: other.claim("x-failing", local=True),
        "x-unlanded": lambda: other.reopen("x-unlanded"),
        "x-idle": lambda: other.claim("x-idle", local=True),
        "review?id=x-review": lambda: other.request_review("x-review"),
        "issue?id=x-after": lambda: other.claim("x-after", local=True),
    }
    for form in [*IN_THE_INBOX, ELSEWHERE[1], ELSEWHERE[6]]:
        if change := meanwhile.pop(form[1] if form[0] == "inbox" else form[0], None):
            is_frozen = False
            box, press = reach(page, site, *form)
            is_frozen = True
            change()
            if box:
                box.fill("No")
            tip = lead.tip
            press.click()
            expect(page.get_by_text(re.compile("meanwhile.*nothing was done"))).to_be_in_viewport()
            assert lead.tip == tip, form
            page.evaluate("localStorage.clear(), sessionStorage.clear()")
    assert meanwhile == {}


def test_no_key_gives_a_go_ahead_that_was_not_meant(lead, site, page):
    tip = lead.tip
    for path, opener in (("inbox", "x-review"), ("review?id=x-review", "")):
        box, _ = reach(page, site, path, opener, "A note", "Approve")
        box.fill("The test is missing")
        box.press("Control+Enter")
        expect(page.get_by_text("Choose Reject or Approve")).to_be_visible()
        box.fill("")
        box.press("Escape")
        page.keyboard.type("a bad idea\n")  # typed in the wrong place
    box, _ = reach(page, site, "inbox", "x-failing", "Advice", "Try again")
    box.fill("Not worth it")
    box.press("Control+Enter")
    expect(page.get_by_text("Choose Close it or Try again")).to_be_visible()
    box, answer = reach(page, site, *IN_THE_INBOX[0])
    answer.click()
    expect(box).to_be_focused()
    assert lead.tip == tip
    page.keyboard.type("No")
    page.keyboard.press("Control+Enter")
    expect(waiting(page, "x-human")).to_have_count(0)
    issue = lead.api.get("x-human")
    assert (issue.status, issue.labels, issue.data["requests"][0]["outcome"]) == ("open", [], "No")
    assert lead.api.get("x-after").blocked_by == ["x-human"]


def test_what_a_sync_changes_under_the_reader_is_not_judged_unread(pair, page):
    lead, _ = pair
    for id in ("x-2", "x-3"):
        hand_in(lead, id, {id: "1"}, approve=False)
    lead.api.update("x-1", add_labels="human", description="May I delete tmp?")
    with serving(lead, "--no-sync") as site:
        page.goto(site.url + "inbox")
        (box := page.get_by_label("Your answer")).fill("Yes")
        box.press("Escape")
        page.keyboard.press("j")
        expect(waiting(page, "x-2")).to_be_focused()
        lead.api.update("x-1", description="May I delete prod?")
        lead.api.reject("x-2", "No")
        expect(page.get_by_role("link", name="Read the change")).to_have_count(1)
        page.keyboard.type("a\n")
        tip = lead.tip
        page.reload()
        button(page, "Answer").click()
        expect(waiting(page, "x-1")).to_contain_text("has changed meanwhile")
        assert (lead.tip, lead.api.review("x-3").request["open"]) == (tip, True)
        button(page, "Answer").click()
        expect(waiting(page, "x-1")).to_have_count(0)
    assert "prod" in lead.api.get("x-1").data["requests"][0]["text"]


def test_what_changed_out_of_sight_stops_a_verdict_and_a_move_by_the_form(pair, page):
    lead, _ = pair
    hand_in(lead, "x-2", {"a": "1"}, approve=False, acceptance_criteria="- [ ] Fast")
    agent = Tracker(lead.path, actor="agent")
    agent.claim("x-1", local=True)
    with serving(lead, "--no-sync") as site:
        page.goto(site.url + "review?id=x-2")
        page.get_by_role("checkbox").click()
        agent.comment("x-2", "Do not approve")
        expect(page.locator("#context")).to_contain_text("Do not approve")
        button(page, "Approve").click()
        expect(page.locator("#verdict")).to_contain_text("meanwhile, in its comments; nothing")
        button(page, "Approve").click()
        expect(page.locator("#outcome")).to_be_visible()

        page.goto(site.url + "issue?id=x-1")
        button(page, "Edit").click()
        page.get_by_label("Status").select_option("closed")
        agent.request_review("x-1")
        button(page, "Save").click()
        expect(page.locator("#editor .problem")).to_contain_text("now Review, with agent")
    assert lead.api.get("x-1").status == "in_progress"


@pytest.mark.parametrize(
    ("path", "id", "name"),
    [
        ("review?id=x-2", "x-2", "Approve"),
        ("inbox", "x-2", "Approve"),
        ("inbox", "x-1", "Open the gate"),
    ],
)
def test_each_change_since_a_verdicts_form_came_stops_it_once(pair, page, path, id, name):
    lead, _ = pair
    hand_in(lead, "x-2", {"a": "1"}, approve=False)
    agent = Tracker(lead.path, actor="agent")
    agent.add_gate("x-1", person="")
    changes = {
        "comments": lambda: [agent.comment(id, text) for text in ("Do not", "It ran again")],
        "notes": lambda: agent.update(id, append_notes="It drops the table"),
        "acceptance criteria": lambda: agent.update(id, acceptance_criteria="Fast"),
        "design": lambda: agent.update(id, design="Another"),
        "questions": lambda: agent.ask(id, "Which?"),
    }
    with serving(lead, "--no-sync") as site:
        page.goto(site.url + path)
        form = page.locator("form", has=button(page, name))
        for aspect, change in changes.items():
            shown = form.get_attribute("data-shown")
            change()
            tip = lead.tip
            expect(form).not_to_have_attribute("data-shown", shown)
            button(page, name).click()
            expect(form).to_contain_text(f"meanwhile, in its {aspect}; nothing")
            assert lead.tip == tip
        expect(page.locator("main .entry")).to_contain_text(["Do not", "It ran again"])
        if path == "inbox":  # the reader's own answer is no news
            page.get_by_label("Your answer").fill("That")
            button(page, "Answer").click()
            expect(button(page, "Answer")).to_have_count(0)
        else:
            expect(page.locator("#context")).to_contain_text("It drops the table")
        button(page, name).click()
        expect(button(page, name)).to_have_count(0)


def test_an_undo_that_comes_too_late_says_so(repo):
    repo.add("x-1", "x-2", "x-3", acceptance_criteria="- [ ] A")
    repo.api.add_gate("x-1", person="")
    Tracker(repo.path, actor="first", session="1").claim("x-2")
    with serving(repo) as site:
        opened, moved = site.act("gate", id="x-1"), site.act("move", id="x-2", choice="ready")
        Tracker(repo.path, actor="agent", session="2").claim_all(["x-1", "x-2"])
        assert "agent has taken" in site.act("undo", 409, choice=opened["undo"])["error"]["message"]
        assert "agent has taken" in site.act("undo", 409, choice=moved["undo"])["error"]["message"]
        ticked = site.act("tick", id="x-3", choice=f"tick {boxes.find('- [ ] A')[0].key}")
        repo.api.update("x-3", untick=["1"])
        assert site.act("undo", choice=ticked["undo"])["message"].startswith("Too much has changed")


def test_an_undo_gives_back_what_was_typed_and_takes_its_warning_away(repo, page):
    repo.add("x-1", notes="Old")
    with serving(repo) as site:
        page.goto(site.url + "issue?id=x-1")
        page.get_by_label("Comment").fill("One")
        button(page, "Comment").click()
        expect(page.get_by_label("Comment")).to_have_value("")
        page.get_by_label("Comment").fill("Two")
        button(page, "Undo").click()
        expect(page.get_by_label("Comment")).to_have_value("One\n\nTwo")
        for opener, send, warnings in (("Edit", "Save", 1), ("New issue", "Create", 0)):
            button(page, opener).click()
            page.get_by_label("Title").fill(opener)
            page.get_by_label("Notes").evaluate("box => box.closest('details').open = true")
            page.get_by_label("Notes").fill("New")
            button(page, send).click()
            expect(button(page, "Undo")).to_be_visible()
            expect(page.locator(".toast.warning")).to_have_count(warnings)
            button(page, "Undo").click()
            button(page, "Go on with it").click()
            expect(page.locator(".toast.warning")).to_have_count(0)
            expect(page.get_by_label("Title")).to_have_value(opener)
            expect(page.get_by_label("Notes")).to_have_value("New")
            page.once("dialog", lambda dialog: dialog.accept())
            button(page, "Cancel").click()


def test_what_was_begun_on_one_branch_goes_to_another_only_if_it_is_sent_again(repo, page):
    repo.commit()
    repo.add("x-1")
    repo.api.isolate_new_branches("apart*")
    repo.git("branch", "apart")
    banner = page.get_by_text("as the isolated branch apart has them")

    def press_after_checkout(name, *checkout):
        repo.git("checkout", "-q", *checkout)
        expect(banner).to_be_visible(visible=checkout == ("apart",))
        before = repo.api.log("x-1")
        button(page, name).first.click()
        expect(page.get_by_text("the issues in view were").last).to_be_visible()
        assert repo.api.log("x-1") == before

    with serving(repo) as site:
        page.goto(site.url + "issue?id=x-1")
        button(page, "Edit").click()
        page.get_by_label("Title").fill("Apart")
        press_after_checkout("Save", "apart")
        button(page, "Save").click()
        expect(page.locator("h1")).to_have_text("Apart")
        page.get_by_label("Comment").fill("For all")
        press_after_checkout("Comment", "--detach", "main")
        button(page, "Comment").click()
        expect(page.locator("#comments")).to_contain_text("For all")
        press_after_checkout("Undo", "apart")
        assert (repo.api.get("x-1").title, len(repo.api.get("x-1").comments)) == ("Apart", 1)
        repo.git("checkout", "-q", "main")
        expect(banner).to_be_hidden()
        button(page, "Undo").first.click()
        expect(page.locator("#toasts")).to_contain_text("Taken back: Commented")
    assert (repo.api.get("x-1").title, repo.api.get("x-1").comments) == ("Title of x-1", [])


def test_code_that_replaced_what_was_read_is_not_approved_from_the_inbox(pair, page):
    lead, _ = pair
    hand_in(lead, "x-2", {"a": "safe\n"}, approve=False)
    lead.api.add_gate("x-2", person="")
    with serving(lead, "--no-sync") as site:
        page.goto(site.url + "review?id=x-2")
        lead.git("checkout", "-q", "x-2")
        for text in ("not safe\n", "worse\n"):
            commit(lead, {"a": text})
            lead.api.request_review("x-2")
            if not page.url.endswith("inbox"):
                page.goto(site.url + "inbox")
            tip = lead.git("rev-parse", "HEAD")[:12]
            expect(page.locator("#inbox")).to_contain_text(f"x-2 at {tip}")
            if text == "worse\n":  # another card's refusal does not stand in for this one's
                button(page, "Open the gate").click()
                expect(page.get_by_text("its code; nothing was done")).to_have_count(1)
            button(page, "Approve").click()
            form = page.locator("form", has=button(page, "Approve"))
            expect(form).to_contain_text("its code; nothing was done")
            assert lead.api.review("x-2").request["open"]


def test_what_was_read_or_done_in_another_tab_is_no_news(pair, browser):
    lead, _ = pair
    hand_in(lead, "x-2", {"a": "1"}, approve=False)
    with serving(lead, "--no-sync") as site, browser.new_context() as context:
        inbox, other = (context.new_page() for _ in range(2))
        inbox.goto(site.url + "inbox")
        Tracker(lead.path, actor="agent").update("x-2", append_notes="It drops the table")
        other.goto(site.url + "review?id=x-2")
        other.goto(site.url + "issue?id=x-2")
        other.get_by_label("Comment").fill("As it should")
        button(other, "Comment").click()
        expect(waiting(inbox, "x-2")).to_contain_text("As it should")
        button(inbox, "Approve").click()
        expect(inbox.locator("#toasts")).to_contain_text("Approved x-2")


def test_a_review_in_a_tab_that_was_never_in_view_is_not_read(pair, browser):
    lead, _ = pair
    hand_in(lead, "x-2", {"a": "1"}, approve=False)
    with serving(lead, "--no-sync") as site, browser.new_context() as context:
        inbox, other = (context.new_page() for _ in range(2))
        inbox.goto(site.url + "inbox")
        Tracker(lead.path, actor="agent").comment("x-2", "It drops the table")
        # Without a screen, every tab is in view.
        other.add_init_script("Object.defineProperty(document, 'hidden', {value: true})")
        other.goto(site.url + "review?id=x-2")
        expect(waiting(inbox, "x-2")).to_contain_text("It drops the table")
        button(inbox, "Approve").click()
        expect(waiting(inbox, "x-2")).to_contain_text("in its comments; nothing was done")


def test_the_readers_own_press_does_not_stop_the_next_card(pair, page):
    lead, _ = pair
    hand_in(lead, "x-2", {"a": "1"}, approve=False)
    lead.api.add_gate("x-2", person="")
    with serving(lead, "--no-sync") as site:
        page.goto(site.url + "inbox")
        Tracker(lead.path, actor="agent").ask("x-2", "Which?")
        page.get_by_label("Your answer").fill("That")
        for name in ("Answer", "Approve", "Open the gate"):
            button(page, name).click()
            expect(button(page, name)).to_have_count(0)
        expect(page.locator("#toasts")).to_contain_text("Answered agent on x-2")


def test_work_can_be_dropped_where_closing_needs_proof(repo, page):
    repo.add("x-1", labels="human")
    repo.add("x-2")
    repo.api.set_setting("close.require", "check,review")
    with serving(repo) as site:
        page.goto(site.url + "inbox")
        button(page, "Close it without proof").click()
        expect(page.locator("#nothing")).to_be_visible()
        page.goto(site.url + "issue?id=x-2")
        button(page, "Close").click()
        page.get_by_label("Reason").press("Enter")
        expect(page.locator("#closing")).to_contain_text("requires a check")
        button(page, "Close it without proof").click()
        expect(button(page, "Reopen")).to_be_visible()
    assert [one.close_reason for one in repo.api.issues(status="closed")] == ["Without proof"] * 2
    repo.beads("check")
    repo.api.reopen("x-2")
    assert "requires a check" in repo.error("close", "x-2", code=2)["message"]


def test_a_clash_comes_back_with_its_draft(repo, page):
    repo.add("x-1", notes="One")
    agent = Tracker(repo.path, actor="agent")
    with serving(repo) as site:
        page.goto(site.url + "issue?id=x-1")
        button(page, "Edit").click()
        page.get_by_label("Title").fill("Mine")
        page.get_by_label("Notes").fill("One\nTwo")
        agent.update("x-1", title="Theirs", append_notes="Three")
        button(page, "Save").click()
        expect(page.locator(".theirs")).to_contain_text("Theirs")
        agent.update("x-1", title="Later")
        page.reload()
        button(page, "Edit").click()
        expect(page.locator(".theirs").first).to_contain_text("Later")
        button(page, "Save").click()
        expect(page.locator(".toast")).to_have_text([re.compile("Saved x-1")])
    assert (repo.api.get("x-1").title, repo.api.get("x-1").notes) == ("Mine", "One\nTwo\nThree")


def test_two_tabs_keep_their_own_drafts_and_undo_outlasts_a_page(repo, browser):
    repo.add("x-1")
    with serving(repo) as site, browser.new_context() as context:
        first, second = (context.new_page() for _ in range(2))
        for tab in (first, second):
            tab.goto(site.url + "issue?id=x-1")
        first.get_by_label("Comment").fill("Mine")
        for count in (1, 2):
            second.get_by_label("Comment").fill("Other")
            button(second, "Comment").click()
            expect(second.locator("#comments .entry")).to_have_count(count)
            expect(second.locator("form[aria-busy]")).to_have_count(0)
        first.reload()
        expect(first.get_by_label("Comment")).to_have_value("Mine")
        second.get_by_role("link", name="Board").click()
        expect(button(second, "Undo")).to_have_count(2)


def test_the_form_leaves_an_issues_requests_alone(pair):
    lead, _ = pair
    hand_in(lead, "x-2", {"a": "1"}, approve=False)
    with serving(lead, "--no-sync") as site:
        assert lead.api.review("x-2").request["id"] not in site.get("form?id=x-2")


def test_what_is_sent_again_after_a_lost_reply_is_done_once(repo, page):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    repo.add("x-1")
    with serving(repo) as site:
        page.goto(site.url + "issue?id=x-1")
        page.route("**/api/comment", lose_the_reply, times=1)
        (box := page.get_by_label("Comment")).fill("Once.")
        button(page, "Comment").click()
        expect(page.locator(".comment .problem")).to_contain_text("may or may not")
        page.reload()
        box.fill(box.input_value() + " And more.")
        button(page, "Comment").click()
        expect(box).to_have_value("And more.")

        button(page, "New issue").click()
        page.route("**/api/create", lose_the_reply, times=1)
        page.get_by_label("Title").fill("First")
        button(page, "Create").click()
        expect(page.locator("#editor .problem")).to_contain_text("may or may not")
        page.get_by_label("Title").fill("Better")
        button(page, "Create").click()
        button(page, "Save").click()
        expect(page.locator("#editor")).to_be_hidden()
    assert [comment["text"] for comment in repo.api.get("x-1").comments] == ["Once."]
    assert [issue.title for issue in repo.api.issues()] == ["Better", "Title of x-1"]


def test_every_field_keeps_its_text_through_a_change_and_a_reload(lead, site, page):
    typed = {(form[0], form[1], form[2]): form for form in IN_THE_INBOX + ELSEWHERE if form[2]}
    for number, form in enumerate(typed.values()):
        box, _ = reach(page, site, *form)
        box.fill(text := f"Half a thought, number {number}")
        with page.expect_response(re.compile(f"/{form[0].partition('?')[0]}")):
            lead.api.comment("x-after", text)
        page.keyboard.type("!")
        expect(box).to_have_value(text + "!")
        expect(reach(page, site, *form)[0]).to_have_value(text + "!")


def test_whoever_types_when_a_card_goes_types_on(lead, site, page):
    other = Tracker(lead.path, actor="other")
    for form, clear in [
        (IN_THE_INBOX[2], lambda: other.answer("x-asked", "That one")),
        (ELSEWHERE[0], lambda: other.approve("x-review")),
        (ELSEWHERE[3], lambda: other.delete("x-after")),
    ]:
        box, _ = reach(page, site, *form)
        box.fill("Use the ")
        clear()
        expect(page.locator("#drafts textarea:focus")).to_have_value("Use the ")
        page.keyboard.type("2nd cache")
        expect(page.locator("#drafts textarea:focus")).to_have_value("Use the 2nd cache")
    page.goto(site.url)
    button(page, "3 unsent").click()
    button(page.locator("#drafts form", has_text="x-asked"), "Post it as a comment").click()
    expect(button(page, "2 unsent")).to_be_visible()
    assert [one["text"] for one in lead.api.get("x-asked").comments] == ["Use the 2nd cache"]


def test_a_dialog_stays_for_as_long_as_discarding_is_declined(repo, page):
    repo.add("x-1")
    answers = []
    page.on("dialog", lambda asked: asked.accept() if answers.pop(0) else asked.dismiss())
    with serving(repo) as site:
        page.goto(site.url + "issue?id=x-1")
        for key, label in (("c", "Title"), ("e", "Title"), ("x", "Reason")):
            answers[:] = [False] * 5 + [True]
            page.keyboard.type(f"{key}1 typed at once")
            for _ in range(4):
                expect(page.get_by_label(label)).to_have_value(re.compile("1 typed at once$"))
                page.keyboard.press("Escape")
            button(page, "Cancel").click()
            expect(page.get_by_label(label)).to_be_visible()
            page.keyboard.press("Escape")
            expect(page.locator("dialog[open]")).to_have_count(0)
        expect(page.locator("#show-drafts")).to_be_hidden()


def test_what_is_typed_while_a_form_is_on_its_way_stays(repo, page):
    repo.add("x-1")
    held = []
    with serving(repo) as site:
        page.goto(site.url + "issue?id=x-1")
        page.route(re.compile("api/(comment|update)"), lambda route: held.append(route), times=2)
        for key, label, left in (("m", "Comment", "two"), ("e", "Title", "One two")):
            page.keyboard.press(key)
            (box := page.get_by_role("textbox", name=label)).fill("One")
            with page.expect_request(lambda sent: sent.method == "POST"):
                page.keyboard.press("Control+Enter")
            page.keyboard.type(" two")
            eventually(lambda: page.wait_for_timeout(10) or held)
            held.pop().continue_()
            expect(page.locator("#comments" if key == "m" else "h1")).to_contain_text("One")
            expect(page.locator("form[aria-busy]")).to_have_count(0)
            expect(box).to_have_value(left)
            box.blur()
        button(page, "Save").click()
        expect(page.locator("h1")).to_have_text("One two")


def test_every_card_says_what_is_asked_how_old_it_is_and_whether_it_blocks(lead, site, page):
    items = lead.json("inbox")
    assert {item["issue_id"]: item["kind"] for item in items} == KINDS
    page.goto(site.url + "inbox")
    for item in items:
        shown = waiting(page, item["issue_id"])
        expect(shown.locator("h2 time")).to_have_attribute("datetime", item["created_at"])
        assert item["created_at"] > "2026"
        expect(shown.locator(".blocks")).to_contain_text("Blocks this" if item["blocks"] else "no")
    for id, words in {
        "x-human": "May I drop the old table?",
        "x-asked": "Which <b>one</b>?",
        "x-noted": "Blocks nothing",
        "x-handed": "It needs your key",
        "x-failing": "It hangs",
    }.items():
        expect(waiting(page, id)).to_contain_text(words)
    expect(waiting(page, "x-human").locator(".blocks")).to_have_text("Blocks this issue, x-after")
    expect(waiting(page, "x-text").locator(".entry :is(del, ins)")).to_have_text(["them.", "me."])
    button(page, "Restore mine").click()
    expect(waiting(page, "x-text")).to_have_count(0)
    mixed = "One, by me.\n\nTwo.\n\nThree, by me.\n\nFour.\n\nFive, by them."
    assert lead.api.get("x-text").description == mixed


def test_the_review_of_an_issue_that_is_gone_can_be_cleared(pair, page):
    lead, other = pair
    other.git("checkout", "-qb", "late")
    other.commit(late="1")
    other.api.request_review("x-1")
    lead.api.delete("x-1")
    for branch in ("kept", "dropped"):
        other.git("checkout", "-qb", branch, "main")
        other.api.isolate()
        other.commit(**{branch: "1"})
        other.git("push", "-q", "origin", branch)
        other.add(f"x-{branch}")
        other.api.request_review(f"x-{branch}")
    other.git("checkout", "-q", "main")
    other.api.drop_branch("dropped", force=True)
    for clone in (other, lead):
        clone.api.sync()
    with serving(lead) as site:
        page.goto(site.url + "inbox")
        expect(page.locator("#inbox > .panel")).to_have_count(2)
        button(page, "Withdraw it").click()
        expect(page.locator("#inbox > .panel")).to_have_count(1)
        page.get_by_role("link", name="Read the change").click()
        expect(page.locator(".file .path")).to_have_text(["kept"])
        button(page, "Approve").click()
        button(page.locator(".toast", has_text="Approved"), "Undo").click()
        button(page, "Approve").click()
        expect(page.locator("#outcome")).to_contain_text("Approved by a")
        expect(page.locator("#toasts")).not_to_contain_text("is gone")
    assert [item["kind"] for item in lead.api.inbox()] == ["merge"]


def test_a_move_is_the_tables_move(pair, page):
    def drag(id, stage):
        card(page, id).drag_to(page.locator(f"[data-pane={stage}]"))
        expect(ids(page, stage).filter(has_text=id)).to_be_visible()

    lead, other = pair
    lead.load(record("x-2", status="closed", dependencies=[edge("x-3")]), record("x-3"))
    hand_in(lead, "x-4", {"four": "4"}, approve=False)
    hand_in(lead, "x-5", {"five": "5"})
    Tracker(lead.path, actor="agent").claim("x-1", local=True)
    lead.git("checkout", "-qb", "my-own")
    lead.commit(mine="1")
    page.set_viewport_size({"width": 1600, "height": 720})
    with serving(lead, "--no-sync") as site:
        page.goto(site.url)
        expect(ids(page, "merging")).to_have_text(["x-5"])
        for id, stage in [
            *(("x-1", "on_hold"), ("x-1", "ready"), ("x-2", "blocked"), ("x-3", "closed")),
            *(("x-4", "ready"), ("x-5", "blocked"), ("x-5", "ready")),
        ]:
            drag(id, stage)
        expect(ids(page, "ready")).to_have_count(4)
        expect(page.locator("#toasts")).to_contain_text("its approval is withdrawn")
    sync(lead, other)
    assert sorted(issue.id for issue in other.api.next()) == ["x-1", "x-2", "x-4", "x-5"]
    assert other.api.inbox() == []
