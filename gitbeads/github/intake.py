"""Deciding which issue here each one on GitHub is, and merging it into the store."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property

from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.formats import gh
from gitbeads.formats.matching import issues_by_reference
from gitbeads.github import edges, progress
from gitbeads.github.forge import Forge
from gitbeads.github.pairs import Pair, essence, field_names
from gitbeads.github.payloads import Comment, Ticket
from gitbeads.github.report import GitHubChange, GitHubReport, Problem
from gitbeads.index import documents, queries
from gitbeads.index.database import Database
from gitbeads.model import ids
from gitbeads.model.text import count
from gitbeads.model.types import Document, Uid


class Intake:
    """The store's side of one run. `repo` is the host and the id, which outlasts a rename."""

    def __init__(self, space: Workspace, forge: Forge, repo: str, report: GitHubReport) -> None:
        self._forge = forge
        self._there = forge.client.name
        self.space = space
        self.repo = repo
        self.report = report
        self.progress = progress.load(space, repo)
        self._unlinked = set(self.progress.unlinked)
        #: Uid -> number, and the reverse, of each linked issue.
        self.numbers = space.read(self._links)
        self.uids = {number: uid for uid, number in self.numbers.items()}

    def _links(self, db: Database) -> dict[Uid, int]:
        links = ((uid, link.get("issue")) for uid, _, link in documents.records(db, gh.LINKS))
        return {
            uid: there["number"]
            for uid, there in links
            if isinstance(there, dict) and there.get("repo") == self.repo
            if type(there.get("number")) is int
        }

    def keep_progress(self) -> None:
        if not self.report.dry_run:
            progress.save(self.space, self.repo, self.progress)

    def pair(self, uid: Uid) -> Pair:
        """An issue as it is now, to read."""
        return self.space.write(lambda transaction: Pair(transaction, uid))

    def take_tickets(self, tickets: Sequence[Ticket], sent: Document | None = None) -> None:
        """Merge issues in one commit. `sent` is what we have just written to the only one."""

        def work(transaction: Transaction) -> list[tuple[int, Pair]]:
            return [
                (ticket.number, pair)
                for ticket in tickets
                if (pair := self._ticket(transaction, ticket, sent or {}))
            ]

        if tickets:
            self._commit(work)

    def take_comments(self, comments: Sequence[Comment]) -> None:
        """Those on pull requests have no issue here, and are left out."""

        def work(transaction: Transaction) -> list[tuple[int, Pair]]:
            numbers = sorted({comment.number for comment in comments} & self.uids.keys())
            pairs = {number: Pair(transaction, self.uids[number]) for number in numbers}
            for comment in comments:
                if comment.number in pairs:
                    pairs[comment.number].merge_comment(comment)
            for pair in pairs.values():
                pair.save()
            return list(pairs.items())

        if any(comment.number in self.uids for comment in comments):
            self._commit(work)

    def take_edges(self, found: dict[int, dict[str, set[int]]]) -> None:
        """Merge what `Forge.edges` gave for each of these issues."""

        def work(transaction: Transaction) -> list[tuple[int, Pair]]:
            pairs = [(n, Pair(transaction, self.uids[n])) for n in found if n in self.uids]
            for number, pair in pairs:
                edges.merge(pair, found[number], self.uids, self.numbers)
                pair.save()
            return pairs

        self._commit(work)
        self._unlinked -= found.keys()
        self.progress.unlinked = [n for n in self.progress.unlinked if n not in found]

    def _commit(self, work: Callable[[Transaction], list[tuple[int, Pair]]]) -> None:
        def described(transaction: Transaction) -> list[tuple[int, Pair]]:
            pairs = work(transaction)
            changed = sum(bool(pair.issue.changed or pair.link.changed) for _, pair in pairs)
            transaction.say(
                f"Sync {count(changed, 'issue')} with {self._there}'s {self.report.repo}"
            )
            return pairs

        pairs = self.space.write(described)
        changes = []
        for number, pair in pairs:
            self.uids.pop(self.numbers.get(pair.uid, 0), None)
            self.numbers[pair.uid], self.uids[number] = number, pair.uid
            self.report.conflicts += pair.conflicts
            if pair.taken:
                action = "created" if pair.is_new else "updated"
                changes.append(GitHubChange(pair.name, number, action, field_names(pair.taken)))
        self.report.add(changes)
        self.keep_progress()

    def _ticket(self, transaction: Transaction, ticket: Ticket, sent: Document) -> Pair | None:
        number, state = ticket.number, self.progress
        awaited = state.waiting.pop(str(number), None)
        unknown_past = False
        if number in self.uids:
            pair = Pair(transaction, self.uids[number])
            is_fresh = awaited is not None
        elif found := self._identify(transaction, ticket, awaited is None):
            pair, is_fresh = found, True
            unknown_past = not pair.is_new and pair.uid not in state.chosen
            pair.attach(self.repo, ticket, self._free_name(transaction.db, ticket, pair.uid))
        else:
            return None
        if is_fresh and state.since and ticket.comments and number not in state.unread:
            state.unread.append(number)
        may_have_edges = ticket.has_edges or not self._forge.tells_of_edges or edges.seen(pair)
        if may_have_edges and self._forge.edge_types and number not in self._unlinked:
            self._unlinked.add(number)
            state.unlinked.append(number)
        for key in pair.merge(ticket, unknown_past=unknown_past, sent=sent):
            state.dropped.setdefault(pair.uid, {})[key] = essence(key, sent[key])
            what = f"the change of {key.replace('/', ' ')}"
            why = f"{sent[key]!r} cannot be assigned there, or " if key == "assignee" else ""
            transaction.notices.append(
                f"{pair.name}: {self._there} ignored {what} ({why}the token lacks push access); "
                "it is kept here, and not sent again"
            )
        pair.save()
        return pair

    def _identify(self, transaction: Transaction, ticket: Ticket, tell: bool) -> Pair | None:
        """The issue that an unlinked one on GitHub is. None leaves it alone.

        Anybody can type a mark. So a mark never links an issue that is here, and with that
        publishes it, unless the user chose that issue in this clone.
        """
        if ids.is_uid(ticket.key):
            pair = Pair(transaction, uid := Uid(ticket.key))
            alike = essence("title", pair.issue.get("title")) == essence("title", ticket.title)
            link = pair.link.get("issue")
            ours = (
                link.get("number")
                if isinstance(link, dict) and link.get("repo") == self.repo
                else None
            )
            chosen = uid in self.progress.chosen and (alike or ticket.by_insider)
            if link is None:
                if chosen or (pair.is_new and ticket.by_insider):
                    return pair
                self.progress.waiting[str(ticket.number)] = uid
                if tell:
                    transaction.notices.append(
                        f"#{ticket.number} was published from another clone; it is synced here "
                        "once both have run `git beads sync`"
                    )
                return None
            if type(ours) is int and chosen and ticket.number < ours:
                self.progress.surplus.append(ours)  # two clones made it at once; the first counts
                return pair
            if ours and (alike or ticket.closed_at):
                return None
        return self._unmarked(transaction, ticket)

    def _unmarked(self, transaction: Transaction, ticket: Ticket) -> Pair:
        """One that an import brought here before, or else a new one."""
        pair = Pair(transaction, gh.uid_for(ticket.url))
        if pair.is_new:
            named = queries.named(transaction.db, f"gh-{ticket.number}")
            for uid in (*self._referring.get(ticket.url, ()), *named):
                other = Pair(transaction, uid)
                if (
                    not other.link.record
                    and other.issue.get("title") == ticket.title
                    and other.issue.get("external_ref") in (None, ticket.url)
                ):
                    return other
        return pair

    @cached_property
    def _referring(self) -> dict[str, list[Uid]]:
        return self.space.read(issues_by_reference)

    def _free_name(self, db: Database, ticket: Ticket, uid: Uid) -> str:
        name = f"gh-{ticket.number}"
        if ticket.key == uid:
            with suppress(BeadsError):
                name = ids.check_name(ticket.name)
        return f"{name}-{ids.suffix(uid)}" if set(queries.named(db, name)) - {uid} else name

    def refused(self, name: str, error: BeadsError) -> None:
        self.report.problems.append(Problem(name, error.message))
