"""Where the API of Gitea and Forgejo differs from GitHub's."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from urllib.parse import parse_qsl, urlencode

from gitbeads.formats import gh
from gitbeads.github import payloads
from gitbeads.github.client import Client, Refusal, not_github
from gitbeads.github.forge import BLOCKS, Forge
from gitbeads.github.payloads import Comment, Ticket
from gitbeads.model.types import Document, Value


class Gitea(Forge):
    title_chars = 255
    tells_of_edges = False

    def __init__(self, client: Client, about: Document) -> None:
        super().__init__(client, about)
        tracker = about.get("internal_tracker")
        has_blockers = isinstance(tracker, dict) and tracker.get("enable_issue_dependencies")
        self.edge_types = (BLOCKS,) if has_blockers else ()

    def listings(self, since: str) -> dict[str, str]:
        # Issues come newest first, so a new one only moves others to a later page.
        query = {"since": since} if since else {}
        return {
            "issues": f"{self._issues}?{urlencode({'state': 'all', 'type': 'issues'} | query)}",
            "comments": f"{self._issues}/comments?{urlencode(query)}",
        }

    def pages(self, start: str) -> Iterator[tuple[list[Value], str]]:
        """Few of its lists name their next page, and a server may cut them short. So count on."""
        path, _, given = start.partition("?")
        query, last = {"limit": "50", "page": "1"} | dict(parse_qsl(given)), None
        while path and (page := self._list(f"{path}?{urlencode(query)}")) and page != last:
            query["page"], last = str(int(query["page"]) + 1), page
            yield [*filter(None, map(self.as_githubs, page))], f"{path}?{urlencode(query)}"
        yield [], ""

    def _list(self, path: str) -> list[Value]:
        if not isinstance(found := self.client.call("GET", path) or [], list):
            raise not_github("no list")
        return found

    def as_githubs(self, raw: Value) -> Value:
        """None for a comment on a pull request."""
        if not isinstance(raw, dict) or "user" not in raw:
            return raw
        if raw.get("pull_request_url"):
            return None
        shaped = {key: value for key, value in raw.items() if value or key != "pull_request"}
        # It matters only for a post that has a mark, and takes a request.
        if gh.unmark(raw.get("body"))[1] and gh.login(raw["user"]).lower() in self._writers:
            shaped["author_association"] = "COLLABORATOR"
        return shaped

    @cached_property
    def _writers(self) -> set[str]:
        """Who may write to the repository, and so be assigned. It tells only who is signed in."""
        with suppress(Refusal):
            if self.client.has_token:
                users = self._list(f"/repos/{self.repo}/assignees")
                return {gh.login(user).lower() for user in users}
        return set()

    def issue(self, method: str, number: int | None, body: Document | None = None) -> Ticket:
        if body and len(body.get("title") or "") > self.title_chars:  # it would cut it silently
            limit = f"{self.client.name} takes titles of up to {self.title_chars} characters"
            raise Refusal(limit, 422)
        return super().issue(method, number, body)

    def comments(self, number: int) -> list[Comment]:
        listed = self._list(f"{self._issues}/{number}/comments")
        return [payloads.comment(self.as_githubs(raw)) for raw in listed]

    @cached_property
    def _labels(self) -> dict[str, Value]:
        """The id of each label of the organisation and the repository, by its lower case."""
        found: list[Value] = []
        for owner in (f"/orgs/{self.repo.partition('/')[0]}", f"/repos/{self.repo}"):
            with suppress(Refusal):  # the owner may be a person
                found += [label for page, _ in self.pages(f"{owner}/labels") for label in page]
        return _ids(found)

    def add_labels(self, number: int, names: list[str]) -> None:
        for name in (name for name in names if name.lower() not in self._labels):
            body = {"name": name, "color": "#ededed"}
            made = self.client.call("POST", f"/repos/{self.repo}/labels", body)
            self._labels.update(_ids([made]))
        ids = [self._labels.get(name.lower()) for name in names]
        self.client.call("POST", f"{self._issues}/{number}/labels", {"labels": ids})

    def remove_label(self, number: int, name: str) -> None:
        path = f"{self._issues}/{number}/labels"
        if id := _ids(self._list(path)).get(name.lower()):
            self.client.call("DELETE", f"{path}/{id}")

    def reassign(self, ticket: Ticket, old: str | None, new: str | None) -> None:
        if not new or new.lower() in self._writers:  # any other name makes the server fail
            others = [name for name in ticket.assignees if name.lower() != old]
            self.issue("PATCH", ticket.number, {"assignees": [*others, *filter(None, [new])]})

    def edges(self, number: int) -> dict[str, set[int]]:
        path = f"{self._issues}/{number}/dependencies"
        return {kind: self._numbers(path) for kind in self.edge_types}

    def set_edge(self, number: int, kind: str, target: int, present: bool) -> None:
        owner, name = self.repo.split("/")
        body = {"owner": owner, "repo": name, "index": target}
        # It answers 500 to an edge that would close a cycle.
        path = f"{self._issues}/{number}/dependencies"
        self.client.call("POST" if present else "DELETE", path, body, refusals=500)


def _ids(labels: list[Value]) -> dict[str, int]:
    found = (label for label in labels if isinstance(label, dict) and type(label.get("id")) is int)
    return {str(label.get("name")).lower(): label["id"] for label in found}
