"""Sending what changed here to GitHub. Each step can be cut off, and is found done next time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from gitbeads.engine.transaction import Transaction
from gitbeads.formats import gh
from gitbeads.github import edges
from gitbeads.github.client import Refusal
from gitbeads.github.edges import Edge
from gitbeads.github.forge import Forge
from gitbeads.github.intake import Intake
from gitbeads.github.pairs import LABEL, Pair, essence, field_names
from gitbeads.github.payloads import Ticket
from gitbeads.github.report import GitHubChange
from gitbeads.model import dropping
from gitbeads.model.types import Document, Uid
from gitbeads.model.walks import dependency_order


def _marked(text: str | None, mark: str) -> str:
    return "\n\n".join(filter(None, (gh.unmark(text)[0], mark)))


class Pusher:
    def __init__(self, forge: Forge, intake: Intake) -> None:
        self._forge = forge
        self._intake = intake
        self._report = intake.report

    @contextmanager
    def _step(self, name: str) -> Iterator[None]:
        """What GitHub refuses is reported, and stops nothing else."""
        self._forge.client.subject = name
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
            ticket = self._forge.issue("POST", None, {"title": sent.get("title"), "body": body})
            self._intake.take_tickets([ticket], sent)
            self._report.add([GitHubChange(pair.name, ticket.number, "published", list(sent))])

    def close_surplus(self, number: int) -> None:
        with self._step(f"#{number}"):
            body = {"state": "closed", "state_reason": "duplicate"}
            self._forge.issue("PATCH", number, body)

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

    def _unsent_edges(self, pair: Pair) -> dict[Edge, bool]:
        """Only inside a transaction."""
        dropped = self._intake.progress.dropped.get(pair.uid, {})
        found = edges.unsent(pair, self._forge.edge_types, self._intake.numbers)
        return {edge: now for edge, now in found.items() if dropped.get("/".join(edge)) != now}

    def push_all(self) -> None:
        intake = self._intake

        def changed(transaction: Transaction) -> list[tuple[int, Pair, list[str]]]:
            found = {}
            for number, uid in sorted(intake.uids.items()):
                pair = Pair(transaction, uid)
                if pair.is_new or pair.issue.get("deleted") or number in intake.progress.gone:
                    continue
                keys = [*self._unsent(pair), *(kind for kind, _ in self._unsent_edges(pair))]
                if keys := keys + ["comment"] * bool(self._unsent_comments(pair)):
                    found[number] = (number, pair, keys)
            # Gitea closes an issue only after its blockers.
            blockers = {
                number: [
                    n for _, to in edges.seen(pair) if (n := intake.numbers.get(to, 0)) in found
                ]
                for number, pair, _ in found.values()
            }
            return [found[number] for number in dependency_order(found, blockers)]

        found = intake.space.write(changed)
        for done, (number, pair, keys) in enumerate(found, 1):
            if self._report.dry_run:
                self._report.add([GitHubChange(pair.name, number, "pushed", field_names(keys))])
                continue
            self._forge.client.require_token()
            with self._step(pair.name):
                self._push(number, pair, any(key in self._forge.edge_types for key in keys))
            intake.space.progress("Sending", done, len(found))

    def fetch(self, number: int) -> Ticket | None:
        """One issue as it is now; None if it was deleted or transferred."""
        try:
            ticket = self._forge.issue("GET", number)
            if ticket.url.startswith(self._forge.home + "/"):
                return ticket
        except Refusal as error:
            if error.status not in (404, 410):
                raise
        self._intake.progress.gone.append(number)
        self._intake.space.notify(f"#{number} was deleted or transferred, and is no longer synced")
        return None

    def _push(self, number: int, pair: Pair, with_edges: bool) -> None:
        intake = self._intake
        # There is no conditional write, so look again at the last moment.
        if not (ticket := self.fetch(number)):
            return
        intake.take_tickets([ticket])
        if ticket.comments and self._unsent_comments(pair):
            intake.take_comments(self._forge.comments(number))
        # On Gitea, an edge to an open issue would stop this one from closing.
        linked = self._send_edges(number, pair, False) if with_edges else []
        pair = intake.pair(pair.uid)
        sent = self._send_fields(ticket, pair, self._unsent(pair))
        linked += self._send_edges(number, pair, True) if with_edges else []
        posted = self._send_comments(number, pair)
        if sent and (after := self.fetch(number)):
            intake.take_tickets([after], sent)
        still = intake.pair(pair.uid).unsent()
        keys = [key for key in sent if key not in still] + linked + ["comment"] * bool(posted)
        if keys:
            self._report.add([GitHubChange(pair.name, number, "pushed", field_names(keys))])

    def _send_edges(self, number: int, pair: Pair, present: bool) -> list[str]:
        """Send the edges that were added, or those that were removed. Returns their types."""
        intake = self._intake

        def wanted() -> list[Edge]:
            found = intake.space.write(lambda t: self._unsent_edges(Pair(t, pair.uid)))
            return [edge for edge in found if found[edge] == present]

        if not wanted():
            return []
        intake.take_edges({number: (there := self._forge.edges(number))})
        sent = []
        for kind, target in wanted():
            with self._step(pair.name):
                if kind in there:
                    self._forge.set_edge(number, kind, intake.numbers[target], present)
                    sent.append(kind)
                    continue
            intake.progress.dropped.setdefault(pair.uid, {})[f"{kind}/{target}"] = present
        if sent:
            intake.take_edges({number: self._forge.edges(number)})
        return sent

    def _send_fields(self, ticket: Ticket, pair: Pair, changes: Document) -> Document:
        """Labels and assignees go one by one, so that those which others add meanwhile stay."""
        forge, number = self._forge, ticket.number
        sent: Document = {}

        def send(keys: Sequence[str], request: Callable[..., object], *arguments: object) -> None:
            with self._step(pair.name):
                request(*arguments)
                sent.update({key: changes[key] for key in keys})

        patch: Document = {"title": changes["title"]} if changes.get("title") else {}
        if len(patch.get("title", "")) > forge.title_chars:  # so that its refusal stops no other
            send(["title"], forge.issue, "PATCH", number, patch)
            patch, changes = {}, {key: changes[key] for key in changes.keys() - {"title"}}
        if "description" in changes:
            mark = gh.mark(ticket.key, ticket.name) if ticket.key else ""
            patch["body"] = _marked(changes["description"], mark)
        if closed := changes.get("closed"):
            undone = dropping.verdict(closed.get("reason"))
            patch |= {"state": "closed", "state_reason": "not_planned" if undone else "completed"}
        elif "closed" in changes:
            patch["state"] = "open"
        if patch:
            keys = [key for key in ("title", "description", "closed") if key in changes]
            send(keys, forge.issue, "PATCH", number, patch)
        if added := [key for key in changes if key.startswith(LABEL) and changes[key]]:
            send(added, forge.add_labels, number, [changes[key] for key in added])
        for label in ticket.labels:
            if changes.get(key := LABEL + label.lower(), True) is None:
                send([key], forge.remove_label, number, label)
        if "assignee" in changes:
            send(["assignee"], forge.reassign, ticket, pair.seen("assignee"), changes["assignee"])
        return sent

    def _send_comments(self, number: int, pair: Pair) -> int:
        posted = []
        for key, text in self._unsent_comments(pair):
            try:
                made = self._forge.post_comment(number, _marked(text, gh.mark(key)))
                posted.append(made)
            except Refusal as error:
                self._intake.refused(pair.name, error)
                if error.status == 422:  # a comment cannot be edited, so it would fail for ever
                    self._intake.progress.dropped.setdefault(pair.uid, {})[f"comment/{key}"] = True
        if not posted:
            return 0
        # Another clone may have posted the same at the same moment. The later copy goes.
        everything = {comment.id: comment for comment in (*self._forge.comments(number), *posted)}
        for ours in list(posted):
            if any(
                (c.key, c.text) == (ours.key, ours.text) and c.id < ours.id
                for c in everything.values()
            ):
                self._forge.delete_comment(ours.id)
                del everything[ours.id]
                posted.remove(ours)
        self._intake.take_comments(list(everything.values()))
        return len(posted)
