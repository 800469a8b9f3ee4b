"""A running `git beads web`, and a browser to look at it."""

import http.client
import json
import shutil
import subprocess
from contextlib import contextmanager
from html.parser import HTMLParser
from urllib.parse import urlsplit

import pytest
from land_support import hand_in
from support import BEADS, eventually, sync

from gitbeads import Tracker

_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


class Site:
    def __init__(self, url):
        self.url = url
        self.host, self.prefix = urlsplit(url)[1:3]

    def ask(self, path, body=None, **headers):
        """The status and text of an answer. A path without a leading slash gets the token."""
        connection = http.client.HTTPConnection(self.host, timeout=60)
        if body is not None:
            own = {"Origin": f"http://{self.host}", "Content-Type": "application/json"}
            headers = {name: value for name, value in (own | headers).items() if value}
        connection.request(
            "GET" if body is None else "POST",
            path if path.startswith("/") else self.prefix + path,
            None if body is None else json.dumps(body),
            headers,
        )
        answer = connection.getresponse()
        text = answer.read().decode()
        connection.close()
        return answer.status, text

    def get(self, path, status=200):
        answer = self.ask(path)
        assert answer[0] == status, answer
        return answer[1]

    def act(self, action, status=200, **body):
        answer = self.ask(f"api/{action}", body)
        assert answer[0] == status, answer
        return json.loads(answer[1])


@contextmanager
def serving(repo, *words, warns=None):
    command = [BEADS, "web", "--json", "--port", "0", *words]
    with subprocess.Popen(
        command, cwd=repo.path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield Site(json.loads(process.stdout.readline())["url"])
        finally:
            process.terminate()
        said = [line for line in process.stderr if "still sending" not in line]
        assert [bool(warns and warns in line) for line in said] == ([True] if warns else []), said


@contextmanager
def chromium():
    # The shell has the same engine, and does not build a window for each page.
    names = ("chromium-headless-shell", "chromium", "chromium-browser")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*_OFFLINE, "--disable-quic"])


def elements(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def ids(page, pane):
    return page.locator(f"[data-pane={pane}] .card .id")


def card(page, id):
    return page.locator(".card", has=page.get_by_text(id, exact=True))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def waiting(page, id):
    """The inbox's card for an issue."""
    return page.locator("#inbox > .panel", has=page.locator(".subject .id", has_text=id))


def commits_since(repo, tip):
    return repo.git("log", "--format=%s", f"{tip}..refs/beads/main").splitlines()


MINE = "One, by me.\n\nTwo.\n\nThree, by me.\n\nFour.\n\nFive."
THEIRS = "One, by them.\n\nTwo.\n\nThree.\n\nFour.\n\nFive, by them."
#: By the issue that it is about, the kind of each item that `fill_inbox` makes.
KINDS = {
    "x-human": "question",
    "x-asked": "question",
    "x-noted": "question",
    "x-review": "review",
    "x-gate": "gate",
    "x-merge": "merge",
    "x-handed": "handoff",
    "x-text": "displaced",
    "x-lapsed": "lapsed",
    "x-failing": "failing",
    "x-unlanded": "unlanded",
    "x-idle": "stuck",
    "x-loop": "stuck",
}


def fill_inbox(lead, other):
    """One of each kind for the first of two clones, and `x-after`, which waits for `x-human`."""
    agent = Tracker(lead.path, actor="agent", session="night")
    lead.add(*(id for id in KINDS if id not in ("x-review", "x-merge")), "x-round")
    lead.add("x-after", blocked_by="x-human", acceptance_criteria="- [ ] Fast")
    lead.api.update("x-text", description=MINE.replace(", by me", ""))
    sync(lead, other)
    lead.api.update("x-text", description=MINE, blocked_by="x-round")
    lead.api.add_dependency("x-loop", "x-round")
    other.api.update("x-text", description=THEIRS)
    other.api.add_dependency("x-round", "x-loop")
    sync(lead, other)
    hand_in(lead, "x-merge", {"merge.py": "pass\n"})
    hand_in(lead, "x-review", {"review.py": "pass\n"}, approve=False)
    lead.git("checkout", "-qb", "aside")
    lead.commit(aside="1")
    agent.close("x-unlanded")
    lead.git("checkout", "-q", "main")
    with agent.transaction():
        agent.update("x-human", add_labels="human", description="May I drop the **old** table?")
        agent.ask("x-asked", "Which <b>one</b>?", blocking=True)
        agent.add_gate("x-gate", person=lead.actor)
        agent.handoff("x-handed", lead.actor, "It needs your key")
        agent.update("x-idle", status="in_progress")
        for _ in range(3):
            agent.attempt("x-failing", "It hangs", failed=True)
    Tracker(lead.path, actor="silent", session="gone").claim("x-lapsed", lease="1s", local=True)
    agent.checkpoint(working_on="x-noted", questions=["Tabs or spaces?"])
    eventually(lambda: len(lead.api.inbox()) == len(KINDS))
