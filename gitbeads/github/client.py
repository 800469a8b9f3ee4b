"""A forge's REST API: paging, redirects, rate limits, retries and errors, as GitHub's docs ask."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import Message
from email.utils import parsedate_to_datetime
from functools import partial
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urljoin
from urllib.request import HTTPRedirectHandler, Request, build_opener

from gitbeads.engine import door, outgoing
from gitbeads.engine.context import Context
from gitbeads.errors import CredentialHeld, RemoteRefused, RemoteUnreachable
from gitbeads.github import access
from gitbeads.model import limits, times
from gitbeads.model.text import one_line
from gitbeads.model.types import Document, Value

_TRIES = 4
_REDIRECTS = 5
#: A longer wait for a rate limit ends the run instead.
_PATIENCE_SECONDS = 130
RESUME = "Nothing is lost. Run it again, and it goes on from where it stopped."


class Refusal(RemoteRefused):
    """The forge said no to this one request. Others may yet work."""

    def __init__(self, message: str, status: int, hint: str = "") -> None:
        super().__init__(message, hint)
        self.status = status


def not_github(what: str) -> RemoteRefused:
    return RemoteRefused(
        f"the answer is not what the API of GitHub or Gitea sends ({what})",
        "Check `git beads config get github.url`, and any proxy.",
    )


@dataclass
class _Answer:
    status: int
    headers: Message
    data: Value


class _NoRedirects(HTTPRedirectHandler):
    """urllib would turn a write into a read, and take the token to any host."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class Client:
    def __init__(
        self, context: Context, url: str, token: str, *, timeout: float, pause: float
    ) -> None:
        self._context = context
        #: The issue that is being sent.
        self.subject = ""
        self._url = url
        self.name = access.forge_name(url)
        self._hint = access.token_hint(url)
        self._token = token
        self.has_token = bool(token)
        self._timeout = timeout
        self._pause = pause
        self._notify = context.notify
        self._opener = build_opener(_NoRedirects)
        self._next_write = self._next_request = 0.0
        #: GitHub's clock at its last answer. Ours may be wrong.
        self.now = times.now()

    def call(
        self, method: str, path: str, body: Document | None = None, *, refusals: int = 499
    ) -> Value:
        """A status up to `refusals` is an answer, and one above it a failure of the server."""
        request = partial(self._request, method, self._url + path, body, refusals)
        if method == "GET":
            return request().data
        purged = outgoing.purged_here(self._context.repo)
        found = outgoing.in_values(self.subject, (body or {}).items(), purged)
        try:
            return door.let_out(self._context, None, lambda _: list(found), request).data
        except CredentialHeld as error:  # it keeps no other issue back
            raise Refusal(f"{error.message}. {error.hint}", 0) from None

    def pages(self, start: str) -> Iterator[tuple[list[Value], str]]:
        """Each page of a list, with the address of the next. `start` is that, or a path."""
        url = self._url + start if start.startswith("/") else start
        seen = set()
        while url:
            seen.add(url)
            answer = self._request("GET", url, None)
            link = re.search(r'<([^>]*)>\s*;\s*rel="next"', answer.headers.get("Link", ""))
            url = urljoin(url, link[1]) if link else ""
            if not isinstance(answer.data, list) or url in seen:
                raise not_github("no list, or its pages go round in a circle")
            yield answer.data, url

    def require_token(self) -> None:
        if not self._token:
            raise RemoteRefused(
                f"there is no token, so nothing can be sent to {self.name}", self._hint
            )

    def _request(
        self, method: str, url: str, body: Document | None, refusals: int = 499
    ) -> _Answer:
        failures = redirects = 0
        while True:
            try:
                answer = self._send(method, url, body)
            except (OSError, HTTPException) as error:
                cause = str(getattr(error, "reason", error)) or type(error).__name__
            else:
                if answer.status < 300:
                    return answer
                if answer.status < 400 and (redirects := redirects + 1) <= _REDIRECTS:
                    url = urljoin(url, answer.headers.get("Location", ""))
                    continue
                if (wait := self._limited_for(answer, failures)) is not None:
                    failures += 1
                    self._wait(wait, last=failures == _TRIES)
                    continue
                cause = self._explain(answer)
                if answer.status == 401:
                    raise RemoteRefused(f"{self.name} refused the token ({cause})", self._hint)
                if answer.status <= refusals:
                    hint = self._hint if answer.status in (403, 404) else ""
                    raise Refusal(f"{self.name} refused it ({cause})", answer.status, hint)
            # A POST may have worked, and a second would make a copy. The next run finds out.
            if (failures := failures + 1) >= _TRIES or method == "POST":
                raise RemoteUnreachable(f"{self._url} failed: {self._safe(cause)}", RESUME)
            time.sleep(self._pause * 2 ** (failures - 1))

    def _send(self, method: str, url: str, body: Document | None) -> _Answer:
        if not url.startswith(self._url + "/") or re.search(r"[^!-~]", url):
            raise RemoteRefused(
                f"{self.name} pointed to {self._safe(url)}, which is outside {self._url}",
                "The token was not sent there. If the API has moved, set github.url.",
            )
        if wait := max(0, self._next_request - time.monotonic()):
            self._wait(wait, last=False)
        if method != "GET":
            self.require_token()
            time.sleep(max(0, self._next_write - time.monotonic()))
        headers = {
            "Accept": "application/vnd.github+json",
            "Content-Type": "application/json",
            "User-Agent": "gitbeads",
            "X-GitHub-Api-Version": "2022-11-28",
        } | ({"Authorization": f"Bearer {self._token}"} if self._token else {})
        content = None if body is None else json.dumps(body).encode()
        try:
            response = self._opener.open(
                Request(url, content, headers, method=method), None, self._timeout
            )
        except HTTPError as error:
            response = error
        with response:
            content = response.read(limits.OBJECT_BYTES)
            if len(content) < _number(response.headers.get("Content-Length")):
                raise HTTPException("the connection was dropped halfway")
        if method != "GET":
            self._next_write = time.monotonic() + self._pause
        return self._take(response.status, response.headers, content)

    def _take(self, status: int, headers: Message, content: bytes) -> _Answer:
        try:
            self.now = (
                int(parsedate_to_datetime(headers.get("Date", "")).timestamp()) * times.SECOND
            )
        except (ValueError, OverflowError):
            self.now = times.now()
        if status < 400 and headers.get("X-RateLimit-Remaining") == "0":
            self._next_request = time.monotonic() + self._until_reset(headers)
        try:
            return _Answer(status, headers, json.loads(content) if content else None)
        except (ValueError, RecursionError):
            if status < 300:
                raise not_github("not JSON") from None
            return _Answer(status, headers, None)

    def _until_reset(self, headers: Message) -> int:
        return max(1, _number(headers.get("X-RateLimit-Reset")) - self.now // times.SECOND + 1)

    def _limited_for(self, answer: _Answer, failures: int) -> int | None:
        """The seconds to wait, if this answer is a rate limit."""
        errors = answer.data.get("errors") if isinstance(answer.data, dict) else None
        codes = (
            [e.get("code") for e in errors if isinstance(e, dict)] if type(errors) is list else []
        )
        if answer.status == 422 and "abuse" in codes:
            return _number(answer.headers.get("Retry-After"), 60 << failures)
        if answer.status not in (403, 429):
            return None
        if "Retry-After" in answer.headers:
            return _number(answer.headers["Retry-After"], 60)
        if answer.headers.get("X-RateLimit-Remaining") == "0":
            return self._until_reset(answer.headers)
        if answer.status == 429 or "rate limit" in self._explain(answer).lower():
            return 60 << failures
        return None

    def _wait(self, seconds: float, *, last: bool) -> None:
        if last or seconds > _PATIENCE_SECONDS:
            until = times.format_local(times.now() + int(seconds + 59) * times.SECOND)
            raise RemoteUnreachable(
                f"{self.name}'s rate limit is used up until {until}",
                RESUME + ("" if self._token else f" {self._hint}"),
            )
        self._notify(f"{self.name}'s rate limit is reached; waiting {seconds:.0f} s")
        time.sleep(seconds)

    def _explain(self, answer: _Answer) -> str:
        data = answer.data if isinstance(answer.data, dict) else {}
        parts = [f"{answer.status} {data.get('message', '')}".strip()]
        for error in data["errors"] if isinstance(data.get("errors"), list) else ():
            if isinstance(error, dict):
                words = (error.get(key, "") for key in ("resource", "field", "code"))
                error = error.get("message") or " ".join(map(str, words))
            parts.append(str(error))
        return self._safe(": ".join(parts))

    def _safe(self, text: str) -> str:
        return one_line(text.replace(self._token, "***") if self._token else text, 300)


def _number(text: str | None, default: int = 0) -> int:
    return int(text) if text and re.fullmatch(r"[0-9]{1,12}", text) else default
