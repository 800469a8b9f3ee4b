"""One repository's issues on GitHub, as the requests that read and change them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import quote, urlencode

from gitbeads.engine.github_settings import check_repo
from gitbeads.github import payloads
from gitbeads.github.client import Client
from gitbeads.github.payloads import Comment, Ticket
from gitbeads.model.schema import PARENT
from gitbeads.model.types import Document, Value

BLOCKS = "blocks"


class Forge:
    title_chars = 256
    #: Whether an issue says if it has edges, so that most need no request for them.
    tells_of_edges = True
    #: The types of edge that it may have.
    edge_types: tuple[str, ...] = (BLOCKS, PARENT)

    def __init__(self, client: Client, about: Document) -> None:
        self.client = client
        self.repo = check_repo(str(about["full_name"]))
        #: The address of the repository's pages.
        self.home = str(about["html_url"])
        self._issues = f"/repos/{self.repo}/issues"

    def listings(self, since: str) -> dict[str, str]:
        """Where the lists of `issues` and `comments` start."""
        # By creation, so that an edit during the listing moves nothing to an earlier page.
        query = {"sort": "created", "direction": "asc", "per_page": "100"}
        query |= {"since": since} if since else {}
        return {
            "issues": f"{self._issues}?{urlencode({'state': 'all'} | query)}",
            "comments": f"{self._issues}/comments?{urlencode(query)}",
        }

    def pages(self, start: str) -> Iterator[tuple[list[Value], str]]:
        return self.client.pages(start)

    def as_githubs(self, raw: Value) -> Value:
        """An issue or a comment, in the shape that GitHub gives it."""
        return raw

    def issue(self, method: str, number: int | None, body: Document | None = None) -> Ticket:
        """Read, change, or without a number make an issue. Gives it as it then is."""
        path = self._issues if number is None else f"{self._issues}/{number}"
        return payloads.ticket(self.as_githubs(self.client.call(method, path, body)))

    def comments(self, number: int) -> list[Comment]:
        pages = self.pages(f"{self._issues}/{number}/comments?per_page=100")
        return [payloads.comment(raw) for page, _ in pages for raw in page]

    def post_comment(self, number: int, text: str) -> Comment:
        made = self.client.call("POST", f"{self._issues}/{number}/comments", {"body": text})
        return payloads.comment(self.as_githubs(made))

    def delete_comment(self, id: int) -> None:
        self.client.call("DELETE", f"{self._issues}/comments/{id}")

    def add_labels(self, number: int, names: list[str]) -> None:
        self.client.call("POST", f"{self._issues}/{number}/labels", {"labels": names})

    def remove_label(self, number: int, name: str) -> None:
        self.client.call("DELETE", f"{self._issues}/{number}/labels/{quote(name, safe='')}")

    def reassign(self, ticket: Ticket, old: str | None, new: str | None) -> None:
        """The old assignee goes only once the new one is accepted. Any others stay."""
        path = f"{self._issues}/{ticket.number}/assignees"
        if new:
            after = payloads.ticket(self.client.call("POST", path, {"assignees": [new]}))
            if new.lower() not in map(str.lower, after.assignees):
                return
        if old:
            self.client.call("DELETE", path, {"assignees": [old]})

    def edges(self, number: int) -> dict[str, set[int]]:
        """For each type of edge that this server has, the issues that one leads to."""
        raw = self.client.call("GET", f"{self._issues}/{number}")
        found: dict[str, set[int]] = {}
        if "sub_issues_summary" in (raw := raw if isinstance(raw, dict) else {}):
            ours = rf"(?i).*/repos/{re.escape(self.repo)}/issues/([0-9]{{1,18}})"
            parent = re.fullmatch(ours, str(raw.get("parent_issue_url")))
            found[PARENT] = {int(parent[1])} if parent else set()
        if "issue_dependencies_summary" in raw:
            path = f"{self._issues}/{number}/dependencies/blocked_by?per_page=100"
            found[BLOCKS] = self._numbers(path) if payloads.has_blockers(raw) else set()
        return found

    def _numbers(self, path: str) -> set[int]:
        """Of the listed issues, those in this repository."""
        listed = (payloads.ticket(raw) for page, _ in self.pages(path) for raw in page)
        return {ticket.number for ticket in listed if ticket.url.startswith(f"{self.home}/")}

    def set_edge(self, number: int, kind: str, target: int, present: bool) -> None:
        call = self.client.call
        if kind == PARENT:
            body: Document = {"sub_issue_id": self.issue("GET", number).id}
            if present:
                call("POST", f"{self._issues}/{target}/sub_issues", body | {"replace_parent": True})
            else:
                call("DELETE", f"{self._issues}/{target}/sub_issue", body)
            return
        path, id = f"{self._issues}/{number}/dependencies/blocked_by", self.issue("GET", target).id
        if present:
            call("POST", path, {"issue_id": id})
        else:
            call("DELETE", f"{path}/{id}")
