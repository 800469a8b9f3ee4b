"""Sending what changed here to GitHub. Each step can be cut off, and is found done next time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from gitbeads.engine.transaction import Transaction
from gitbeads.formats import gh
from gitbeads.github import payloads
from gitbeads.github.client import Client, Refusal
from gitbeads.github.intake import Intake
from gitbeads.github.pairs import LABEL, Pair, essence, field_names
from gitbeads.github.payloads import Comment, Ticket
from gitbeads.github.report import GitHubChange
from gitbeads.model.types import Document, Uid

_TITLE_CHARS = 256
_NOT_PLANNED = re.compile(r"(?i)\s*(not.planned|won.?t.?(fix|do)|cancell?ed|duplicate)")


def _marked(text: str | None, mark: str) -> str:
    return "\n\n".join(filter(None, (gh.unmark(text)[0], mark)))


class Pusher:
    """`base` is the path of the repository's issues, and `home` the address of its pages."""

    def __init__(self, client: Client, intake: Intake, base: str, home: str) -> None:
        self._client = client
        self._intake = intake
        self._report = intake.report
        self._base = base
        self._home = home

    @contextmanager
    def _step(self, name: str) -> Iterator[None]:
        """What GitHub refuses is reported, and stops nothing else."""
        try:
            yield
        except Refusal as error:
            self._intake.refused(name, error)

    def publish(self, uid: Uid) -> None:
        """Make the issue on GitHub. The rest of its fields follow as any change does."""
        pair = self._intake.pair(uid)
        ours = pair.ours()
        if self._report.dry_run:
            keys = [*ours, *(["comment"] if self._unsent_comments(pair) else [])]
            self._report.add([GitHubChange(pair.name, None, "published", field_names(keys))])
            return
        sent = {key: ours[key] for key in ("title", "description") if ours.get(key)}
        body = _marked(sent.get("description"), gh.mark(uid, pair.name))
        with self._step(pair.name):
            made = self._client.call("POST", self._base, {"title": sent.get("title"), "body": body})
            ticket = payloads.ticket(made)
            self._intake.take_tickets([ticket], sent)
            self._report.add([GitHubChange(pair.name, ticket.number, "published", list(sent))])

    def close_surplus(self, number: int) -> None:
        with self._step(f"#{number}"):
            body = {"state": "closed", "state_reason": "duplicate"}
            self._client.call("PATCH", f"{self._base}/{number}", body)

    def _unsent(self, pair: Pair) -> Document:
        dropped = self._intake.progress.dropped.get(pair.uid, {})
        return {
            key: value
            for key, value in pair.unsent().items()
            if key not in dropped or dropped[key] != essence(key, value)
        }

    def _unsent_comments(self, pair: Pair) -> list[tuple[str, str]]:
        dropped = self._intake.progress.dropped.get(pair.uid, {})
        return [item for item in pair.unsent_comments() if f"comment/{item[0]}" not in dropped]

    def push_all(self) -> None:
        intake = self._intake

        def changed(transaction: Transaction) -> list[tuple[int, Pair]]:
            pairs = ((n, Pair(transaction, uid)) for n, uid in sorted(intake.uids.items()))
            return [
                (number, pair)
                for number, pair in pairs
                if not (pair.is_new or pair.issue.get("deleted") or number in intake.progress.gone)
                if self._unsent(pair) or self._unsent_comments(pair)
            ]

        found = intake.space.write(changed)
        for done, (number, pair) in enumerate(found, 1):
            if self._report.dry_run:
                keys = [*self._unsent(pair), *(["comment"] if self._unsent_comments(pair) else [])]
                self._report.add([GitHubChange(pair.name, number, "pushed", field_names(keys))])
                continue
            self._client.require_token()
            with self._step(pair.name):
                self._push(number, pair)
            intake.space.progress("Sending", done, len(found))

    def fetch(self, number: int) -> Ticket | None:
        """One issue as it is now; None if it was deleted or transferred."""
        try:
            ticket = payloads.ticket(self._client.call("GET", f"{self._base}/{number}"))
            if ticket.url.startswith(self._home + "/"):
                return ticket
        except Refusal as error:
            if error.status not in (404, 410):
                raise
        self._intake.progress.gone.append(number)
        self._intake.space.notify(f"#{number} was deleted or transferred, and is no longer synced")
        return None

    def comments(self, number: int) -> list[Comment]:
        pages = self._client.pages(f"{self._base}/{number}/comments?per_page=100")
        return [payloads.comment(raw) for page, _ in pages for raw in page]

    def _push(self, number: int, pair: Pair) -> None:
        intake = self._intake
        # GitHub has no conditional write, so look again at the last moment.
        if not (ticket := self.fetch(number)):
            return
        intake.take_tickets([ticket])
        if ticket.comments and self._unsent_comments(pair):
            intake.take_comments(self.comments(number))
        pair = intake.pair(pair.uid)
        sent = self._send_fields(ticket, pair, self._unsent(pair))
        posted = self._send_comments(number, pair)
        if sent and (after := self.fetch(number)):
            intake.take_tickets([after], sent)
        still = intake.pair(pair.uid).unsent()
        keys = [key for key in sent if key not in still] + ["comment"] * bool(posted)
        if keys:
            self._report.add([GitHubChange(pair.name, number, "pushed", field_names(keys))])

    def _send_fields(self, ticket: Ticket, pair: Pair, changes: Document) -> Document:
        """Labels and assignees go one by one, so that those which others add meanwhile stay."""
        path = f"{self._base}/{ticket.number}"
        sent: Document = {}

        def send(keys: list[str], method: str, end: str, body: Document | None) -> Document:
            with self._step(pair.name):
                answer: Document = self._client.call(method, path + end, body)
                sent.update({key: changes[key] for key in keys})
                return answer
            return {}

        patch: Document = {"title": changes["title"]} if changes.get("title") else {}
        if len(patch.get("title", "")) > _TITLE_CHARS:  # so that its refusal stops nothing else
            send(["title"], "PATCH", "", patch)
            patch, changes = {}, {key: changes[key] for key in changes.keys() - {"title"}}
        if "description" in changes:
            mark = gh.mark(ticket.key, ticket.name) if ticket.key else ""
            patch["body"] = _marked(changes["description"], mark)
        if closed := changes.get("closed"):
            undone = _NOT_PLANNED.match(str(closed.get("reason", "")))
            patch |= {"state": "closed", "state_reason": "not_planned" if undone else "completed"}
        elif "closed" in changes:
            patch["state"] = "open"
        if patch:
            send(
                [k for k in ("title", "description", "closed") if k in changes], "PATCH", "", patch
            )

        if added := [key for key in changes if key.startswith(LABEL) and changes[key]]:
            send(added, "POST", "/labels", {"labels": [changes[key] for key in added]})
        for label in ticket.labels:
            if changes.get(key := LABEL + label.lower(), True) is None:
                send([key], "DELETE", f"/labels/{quote(label, safe='')}", None)

        if "assignee" in changes:
            new, old = changes["assignee"], pair.seen("assignee")
            if new and (answer := send(["assignee"], "POST", "/assignees", {"assignees": [new]})):
                new = new.lower() not in map(str.lower, payloads.ticket(answer).assignees)
            # The old one goes only once GitHub has accepted the new.
            if old and not new:
                send(["assignee"], "DELETE", "/assignees", {"assignees": [old]})
        return sent

    def _send_comments(self, number: int, pair: Pair) -> int:
        posted = []
        for key, text in self._unsent_comments(pair):
            body = {"body": _marked(text, gh.mark(key))}
            try:
                made = self._client.call("POST", f"{self._base}/{number}/comments", body)
                posted.append(payloads.comment(made))
            except Refusal as error:
                self._intake.refused(pair.name, error)
                if error.status == 422:  # a comment cannot be edited, so it would fail for ever
                    self._intake.progress.dropped.setdefault(pair.uid, {})[f"comment/{key}"] = True
        if not posted:
            return 0
        # Another clone may have posted the same at the same moment. The later copy goes.
        everything = {comment.id: comment for comment in (*self.comments(number), *posted)}
        for ours in list(posted):
            if any(
                (c.key, c.text) == (ours.key, ours.text) and c.id < ours.id
                for c in everything.values()
            ):
                self._client.call("DELETE", f"{self._base}/comments/{ours.id}")
                del everything[ours.id]
                posted.remove(ours)
        self._intake.take_comments(list(everything.values()))
        return len(posted)
