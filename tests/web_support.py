"""A running `git beads web`, and a browser to look at it."""

import http.client
import json
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from support import BEADS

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
def serving(repo, *words):
    command = [BEADS, "web", "--json", "--port", "0", *words]
    with subprocess.Popen(
        command, cwd=repo.path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield Site(json.loads(process.stdout.readline())["url"])
        finally:
            process.terminate()
        assert process.stderr.read() == ""


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if path is None:
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*_OFFLINE, "--disable-quic"])


def ids(page, pane):
    return page.locator(f"[data-pane={pane}] .card .id")


def card(page, id):
    return page.locator(".card", has=page.get_by_text(id, exact=True))
