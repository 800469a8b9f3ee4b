"""Reviews, landing and runs on the board, and how it stays current."""

import re
import stat
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from land_support import commit, hand_in, lead
from playwright.sync_api import expect
from support import BEADS, eventually, script, sync
from web_support import button, card, serving, waiting

from gitbeads import Tracker

pytestmark = pytest.mark.slow

CODE = 'def greet():\n    return "<b>hello</b>"  # \u202e hidden\n'


def file(page, name):
    return page.locator(".file", has=page.locator(".path", has_text=name))


def test_a_review_is_judged_on_its_page_and_reaches_the_author(pair, page):
    here, author = pair
    author.api.sync()
    fields = {"description": "Greet **them**", "acceptance_criteria": "- [ ] Politely"}
    files = {"greet.py": CODE, "yarn.lock": "a\n", "long.txt": "line\n" * 600}
    hand_in(author, "x-2", files, approve=False, **fields)
    hand_in(author, "x-3", {"readme": "three"}, approve=False)
    author.git("checkout", "-q", "x-2")
    author.api.request_review("x-2", "It is short", check="echo all good")
    author.api.sync()
    with serving(here) as site:
        page.goto(site.url + "inbox")
        waiting(page, "x-2").get_by_role("link", name="Read the change").click()
        for words in ("Greet them", "Politely", "It is short", "check passed on this commit"):
            expect(page.locator("#context")).to_contain_text(words)
        expect(page.locator(".standing")).to_contain_text("merges cleanly into origin/main")
        expect(page.locator("#files summary")).to_contain_text("3 files changed, in 1 commit +603")
        expect(file(page, "greet.py").locator(".k")).to_have_text(["def", "return"])
        expect(file(page, "greet.py")).to_contain_text('"<b>hello</b>"  # U+202E hidden')
        expect(page.locator(".file:not([open]) .waits")).to_have_text(["long", "generated"])
        file(page, "long.txt").locator("summary").click()
        expect(file(page, "long.txt").locator(".add")).to_have_count(600)
        page.keyboard.type("rSay please")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#outcome")).to_contain_text("Rejected by a: Say please")
        eventually(lambda: author.api.sync() and author.api.get("x-2").status == "open")

        commit(author, {"greet.py": CODE.replace("hello", "please")})
        author.git("push", "-q", "origin", "x-2")
        author.api.request_review("x-2")
        author.api.sync()
        here.commit(readme="ours")
        here.git("push", "-q", "origin", "main")
        with page.expect_navigation():
            page.keyboard.press("n")
        expect(page.locator(".standing")).to_contain_text("conflicts with origin/main in readme")
        expect(page.locator("#context")).to_contain_text("No check was run")
        button(page, "Synced just now").click()
        expect(page.locator(".turns")).to_contain_text("1 more")
        with page.expect_navigation():
            page.keyboard.press("n")
        expect(page.locator("#rejection")).to_contain_text("Say please")
        expect(page.locator("#context")).to_contain_text("does not cover this commit")
        expect(page.locator(".lines .add")).to_contain_text(["please"])
        button(page, "The whole change").click()
        expect(page.locator(".file")).to_have_count(3)
        page.keyboard.press("a")
        page.keyboard.press("Enter")
        expect(page.locator("#onward")).to_be_focused()
    # It was sent as the board stopped.
    author.api.sync()
    assert [one.id for one in author.api.landings() if one.outcome == "waits"] == ["x-2"]


def test_a_page_stays_with_the_review_that_was_read(pair, page):
    here, _ = pair
    hand_in(here, "x-2", {"a.py": "first\n"}, approve=False)
    with serving(here, "--no-sync") as site:
        page.goto(site.url + "review?id=x-2")
        expect(page.locator(".add")).to_have_text(["first"])
        here.git("checkout", "-q", "x-2")
        commit(here, {"a.py": "second\n"})
        here.api.request_review("x-2")
        expect(page.locator("#replaced")).to_be_visible()
        expect(button(page, "Approve")).to_have_count(0)
        page.locator("#replaced a").click()
        expect(page.locator(".add")).to_have_text(["second"])


def test_work_that_was_merged_with_later_changes_is_judged_as_it_was_merged(pair, page):
    here, _ = pair
    hand_in(here, "x-2", {"a.py": "approved\n"})
    here.git("checkout", "-q", "x-2")
    commit(here, {"b.py": "slipped in\n"})
    here.api.get("x-2")
    here.git("push", "-q", "origin", "x-2:main")
    with serving(here, "--no-sync") as site:
        page.goto(site.url + "inbox")
        page.get_by_role("link", name="Read the change").click()
        expect(page.locator(".add")).to_have_text(["approved", "slipped in"])
        button(page, "Approve").click()
        expect(page.locator("#outcome")).to_contain_text("Approved")
    assert here.api.get("x-2").status == "closed"


def test_a_commit_that_nobody_has_is_shown_once_it_is_pushed(pair, page):
    here, author = pair
    hand_in(author, "x-2", {"a.py": "late\n"}, push=False, approve=False)
    sync(author, here)
    with serving(here) as site:
        page.goto(site.url + "review?id=x-2")
        expect(page.locator(".diff")).to_contain_text("Its author has to push x-2")
        author.git("push", "-q", "origin", "x-2")
        here.api.comment("x-2", "Please push")
        expect(page.locator(".add")).to_have_text(["late"])


def test_every_kind_of_file_has_its_own_lines(pair, page):
    here, _ = pair
    start = {"moved": "same\n" * 9, "link": "text\n", "gone": "x\n", "run.sh": "true\n"}
    commit(here, start | {".gitattributes": "made.py linguist-generated\n"})
    here.git("push", "-q", "origin", "main")
    here.git("checkout", "-qb", "work")
    here.git("mv", "moved", 'to "b" é')
    here.git("rm", "-q", "gone", "link")
    (here.path / "link").symlink_to("run.sh")
    (here.path / "run.sh").chmod(0o755)
    (here.path / "picture.png").write_bytes(b"\0\1")
    (here.path / "windows.py").write_bytes(b"a = 1\r\n\xff\x0cb")
    here.git("add", "-A")
    commit(here, {"made.py": "1\n", "z.patch": "diff --git a/x b/x\n@@ -1 +1 @@\n-a\n"})
    here.api.request_review("x-1")
    with serving(here, "--no-sync") as site:
        page.goto(site.url + "review?id=x-1")
        for name, tags, lines in [
            ("gone", ["deleted"], ["x"]),
            ("link", ["deleted", "new", "a link"], ["text", "run.sh"]),
            ("made.py", ["new", "generated"], []),
            ("picture.png", ["binary", "new"], []),
            ("run.sh", ["now executable"], []),
            ('moved → to "b" é', [], []),
            ("windows.py", ["new"], ["a = 1␍", "\ufffdU+000Cb"]),
            ("z.patch", ["new"], ["diff --git a/x b/x", "@@ -1 +1 @@", "-a"]),
        ]:
            expect(file(page, name).locator("summary")).to_be_visible()
            expect(file(page, name).locator(".tag")).to_have_text(tags)
            expect(file(page, name).locator(".add, .remove")).to_have_text(lines)


def test_a_huge_change_comes_as_it_is_read(pair, page):
    here, _ = pair
    files = {f"part{n:03}.py": f"x = {n}\n" * 400 for n in range(120)}
    hand_in(here, "x-2", files | {"a.py": "y = 1\n" * 2500}, approve=False)
    with serving(here, "--no-sync") as site:
        assert site.get("diff?id=x-2").count("<code>") < 2000
        page.goto(site.url + "review?id=x-2")
        expect(page.locator("#files summary")).to_contain_text("+50,500")
        file(page, "a.py").locator("summary").click()
        for count in (999, 1999):
            expect(file(page, "a.py").locator(".add")).to_have_count(count)
            file(page, "a.py").locator(".add").last.scroll_into_view_if_needed()
        expect(file(page, "a.py").locator(".add")).to_have_count(2500)
        file(page, "part119.py").locator("summary").scroll_into_view_if_needed()
        expect(file(page, "part119.py").locator(".add")).to_have_count(400)
        assert page.locator(".add").count() < 15_000
        file(page, "part060.py").evaluate("file => file.scrollIntoView()")
        expect(file(page, "part060.py").locator(".add")).to_have_count(400)
        page.reload()
        expect(file(page, "part060.py").locator(".add")).to_have_count(400)
        expect(file(page, "part060.py")).to_be_in_viewport()


def test_the_code_stays_in_place_and_no_message_covers_the_verdict(pair, page):
    here, _ = pair
    hand_in(here, "x-2", {"a.py": "x = 1\n" * 300}, approve=False, acceptance_criteria="- [ ] Fast")
    with serving(here, "--no-sync") as site:
        page.set_viewport_size({"width": 340, "height": 700})
        page.goto(site.url + "review?id=x-2")
        page.get_by_role("checkbox").click()
        expect(page.locator(".add")).to_have_count(300)
        expect(page.locator("form[aria-busy]")).to_have_count(0)
        page.evaluate("scrollTo(0, 2000)")
        page.keyboard.type("arThe line in the middle is wrong")
        expect(page.locator("#verdict textarea")).to_have_value("The line in the middle is wrong")
        assert page.evaluate("scrollY") == 2000

        def gap():
            message, verdict = (page.locator(one).bounding_box() for one in (".toast", "#verdict"))
            return verdict["y"] - message["y"] - message["height"]

        eventually(lambda: gap() > 0)


def test_landing_is_in_sight(pair, page):
    here, other = pair
    for n, files in enumerate([{"readme": "two"}, {"readme": "three"}], 2):
        hand_in(other, f"x-{n}", files)
    other.api.land(check="true")
    hand_in(other, "x-4", {"four": "4"}, blocked_by="x-1")
    hand_in(other, "x-5", {"five": "5"})
    hand_in(other, "x-6", {"readme": "six"})
    other.git("checkout", "-qb", "apart")
    other.api.isolate()
    other.add("x-7")
    commit(other, {"seven": "7"})
    other.git("push", "-q", "origin", "apart")
    other.api.request_review("x-7")
    lead(other).approve("x-7")
    other.git("checkout", "-q", "main")
    other.api.sync()
    with serving(here) as site:
        page.goto(site.url + "landing")
        expect(page.locator("#waits .subject .id")).to_have_text(["x-4", "x-5", "x-6", "x-7"])
        expect(page.locator("#waits li", has_text="x-6")).to_contain_text("conflicts with")
        expect(page.locator("#waits")).to_contain_text("It waits for x-1")
        expect(page.locator("#sent-back")).to_contain_text("x-3")
        expect(page.locator("#sent-back")).to_contain_text("conflicts with")
        other.git("merge", "-q", "--no-edit", "origin/main", "x-5")
        other.git("push", "-q", "origin", "main")
        button(page, "Synced just now").click()
        expect(page.locator("#landed .subject .id")).to_have_text(["x-5", "x-2"])
        page.locator("#landed").get_by_role("link", name="The review").last.click()
        expect(page.locator(".add")).to_have_text(["two"])


def test_a_run_is_in_sight_and_a_dead_agent_stands_out(world, pair, page):
    here, _ = pair
    started = world.path / "started"
    agent = script(
        world.path / "agent",
        f"echo mine >readme; [ -e {started}.1 ] || {{ touch {started}.1; exit 1; }}\n"
        f"touch {started}; exec sleep 90",
    )
    hand_in(here, "x-2", {"readme": "theirs"}, approve=False)
    command = [BEADS, "run", "--no-check", "--", agent]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        serving(here, "--no-sync") as site,
        subprocess.Popen(command, cwd=here.path, **quiet) as run,
    ):
        try:
            eventually(started.exists)
            page.goto(site.url + "sessions")
            expect(page.locator("#at-work")).to_contain_text("runner, try 2")
            expect(page.locator("#at-work")).to_contain_text("So far: 1 try")
            expect(page.locator("#tries")).to_contain_text("Failed, by runner")
            expect(page.locator("#overlaps")).to_contain_text("They would conflict in readme")
            expect(page.locator(".abandoned")).to_have_count(0)
        finally:
            run.kill()
        expect(page.locator("#at-work .abandoned")).to_contain_text("has died")
        page.get_by_role("link", name="Inbox").click()
        expect(waiting(page, "x-1")).to_contain_text("Its holder has died")
        page.get_by_role("link", name="Board").click()
        expect(card(page, "x-1")).to_contain_text("its agent is gone")
        page.get_by_role("link", name="Graph").click()
        expect(page.locator(".node.abandoned")).to_contain_text([re.compile("x-1.*agent is gone")])


def test_it_says_why_it_could_not_sync_and_sends_the_answer_later(remote, pair, page):
    here, other = pair
    Tracker(here.path, actor="agent").ask("x-1", "Which?")
    with serving(here) as site:
        page.goto(site.url + "inbox")
        expect(page.locator("#sync")).to_have_text("Synced just now")
        away = remote.path.rename(remote.path.with_name("away"))
        page.get_by_label("Your answer").fill("That")
        button(page, "Answer").click()
        expect(page.locator("#sync-problem")).to_contain_text("What you changed is kept here")
        expect(page.locator("#sync-problem")).to_contain_text("origin")
        away.rename(remote.path)
        button(page, "Try again").click()
        expect(page.locator("#sync")).to_have_text("Synced just now")
        other.api.sync()
        assert other.api.get("x-1").data["requests"][0]["outcome"] == "That"


def test_an_undo_hears_first_what_other_clones_have_done(pair, page):
    here, other = pair
    hand_in(other, "x-2", {"a": "1"}, approve=False)
    other.api.handoff("x-1", "a")
    sync(other, here)
    with serving(here) as site:
        page.goto(site.url + "inbox")
        button(page, "Take it").click()
        eventually(lambda: (here.api.get("x-1").claim or {}).get("confirmed"))
        button(page, "Undo").click()
        expect(button(page, "Take it")).to_be_visible()
        assert not here.api.get("x-1").claim
        button(page, "Approve").click()
        eventually(lambda: other.api.land(check="true").results)
        expect(page.locator("#sync")).to_have_text("Synced just now")
        button(page, "Undo").click()
        expect(page.locator("#toasts")).to_contain_text("nothing was undone")
    assert here.api.review("x-2").request["details"]["approved"]


def test_an_undo_of_what_has_yet_to_leave_hears_of_a_colleagues_answer(pair):
    here, other = pair
    here.api.ask("x-1", "Drop it?")
    sync(here, other)
    other.api.answer("x-1", "No")
    other.api.sync()
    with serving(here) as site:
        site.act("undo", choice=site.act("answer", id="x-1", text="Yes")["undo"])
        assert here.api.get("x-1").data["requests"][0]["outcome"] == "No"


def test_an_undo_says_if_other_clones_cannot_hear_of_it(remote, pair):
    here, _ = pair
    with serving(here, warns="kept for the next sync") as site:
        said = site.act("comment", id="x-1", text="Hello")
        eventually(lambda: "Synced" in site.get("api/version"))
        remote.path.rename(remote.path.with_name("away"))
        [notice] = site.act("undo", choice=said["undo"])["notices"]
        assert "only once the board can sync" in notice


def test_it_says_as_it_stops_if_a_change_could_not_be_sent(remote, pair):
    here, _ = pair
    script(remote.path / "hooks/pre-receive", "exit 1")
    with serving(here, warns="kept for the next sync") as site:
        site.act("comment", id="x-1", text="Hello")


def test_nothing_leaves_that_the_door_keeps_in(remote, pair, page):
    here, _ = pair
    before = remote.git("for-each-ref")
    lead(here).comment("x-1", "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5")
    with serving(here) as site:
        page.goto(site.url)
        expect(page.locator("#sync-problem")).to_contain_text("looks like a credential")
    assert here.error("--from", ".", "web", "--export", "out")["code"] == "credential_held"
    here.beads("init", "--stealth")
    with serving(here) as site:
        page.goto(site.url)
        button(page, "Does not sync").click()
        expect(page.locator(".tip")).to_contain_text("stealth mode")
    assert remote.git("for-each-ref") == before


def test_open_puts_the_secret_on_no_command_line(world, repo, page, monkeypatch):
    told = world.path / "told"
    browser = script(world.path / "browser", f'echo "$@" >{told}.new; mv {told}.new {told}')
    monkeypatch.setenv("BROWSER", str(browser))
    with serving(repo, "--open") as site:
        eventually(told.exists)
        address = told.read_text().strip()
        assert site.prefix.strip("/") not in address
        opened = Path(unquote(urlsplit(address).path))
        assert [stat.S_IMODE(p.stat().st_mode) for p in (opened, opened.parent)] == [0o600, 0o700]
        page.goto(address)
        page.wait_for_url(site.url)
    eventually(lambda: not opened.exists())
