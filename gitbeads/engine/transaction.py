"""Changes to records that become one commit, or none."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial

from gitbeads.engine import credentials, hook_marks, listeners, sizes
from gitbeads.engine.branching.position import Position
from gitbeads.engine.context import Context
from gitbeads.engine.layers import Layers
from gitbeads.errors import LostRace
from gitbeads.git.objects import Objects
from gitbeads.index import database, queries
from gitbeads.index.database import Database, guarded
from gitbeads.index.projection import Projection
from gitbeads.model import attention, displaced, limits, links, notes, spells, times
from gitbeads.model.claims import holder, is_in_other_hands
from gitbeads.model.codec import encode
from gitbeads.model.records import Draft, next_time, value_of
from gitbeads.model.schema import Issue
from gitbeads.model.text import count, one_line
from gitbeads.model.types import Document, Oid, Record, Uid, Value
from gitbeads.store import layout
from gitbeads.store.layout import EPHEMERAL, MAIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.engine.branching.claimed_branches import ClaimedBranches
    from gitbeads.engine.branching.fates import Branches

_MESSAGE_LINES = 50
#: How many records of one commit are searched, to warn of a credential at once.
_CHECKED_RECORDS = 200
#: The keys of an issue whose change its holder is told of.
_NEWS = ("comment/", "closed", "deleted", *listeners.TEXTS)


class RefMoved(LostRace):
    """Something that does not take our lock, such as a push into this repository, got in first."""


class Transaction:
    """Changes that become one commit, or none.

    Each saved record goes into the index at once, inside an SQL transaction that is committed
    only after git's, so that later steps see earlier ones.
    """

    def __init__(
        self,
        context: Context,
        objects: Objects,
        db: Database,
        tips: dict[str, Oid],
        tree: Oid | None = None,
    ) -> None:
        self.context = context
        self.objects = objects
        self.db = db
        self.index = Projection(db)
        self.tips = dict(tips)
        self.notices: list[str] = []
        #: The issues of other projects that new edges lead to.
        self.external: list[str] = []
        #: The issues that were made, as their maker was given them.
        self.created: list[Issue] = []
        #: The first records that were saved, each with its path and a name for messages.
        self.written: list[tuple[str, str, Draft]] = []
        #: The first issues that were saved, each with the keys that changed.
        self.saved: list[tuple[Uid, list[str]]] = []
        #: The records that were saved or added to.
        self.touched: set[Uid] = set()
        #: Whether it was committed with changes; and whether those renewed a confirmed claim.
        self.changed = self.renewed = False
        #: Once it is committed: the commits to undo, to take it back.
        self.commits: list[Oid] = []
        #: Whether it saved an attempt or a memory, which should outlive this machine.
        self.is_trail = False
        #: Whether somebody waits for it, as for a question or its answer.
        self.is_awaited = False
        #: Whether somebody would, if they have claimed its issue since this clone last fetched.
        self.may_be_awaited = False
        #: Added to the commit message, by name.
        self.trailers: dict[str, str] = {}
        #: Whether nobody asked for this change, so that it is no activity and nothing to undo.
        self.automatic = False
        #: Whether the issues were chosen by a query, so that the checkout's code is not theirs.
        self.is_bulk = False
        #: This clone's branches, once they have been read.
        self.branches: Branches | None = None
        #: Whether saves go to the index's `unpushed`, and not to git.
        self.is_assuming = False
        #: (uid, summary) of what was changed; the uid is an issue's, or "".
        self.steps: list[tuple[str, str]] = []
        roots = {ref: objects.root(tips[ref]) for ref in context.layers(tips)}
        self._layers = Layers(objects, {MAIN: tree} if tree else roots)
        #: The issues that were saved as ephemeral.
        self._kept_here: set[str] = set()
        #: By issue: the keys and values that `add` was given, and that its record has yet to get.
        self._added: dict[Uid, list[tuple[str, Value]]] = {}
        self._last_added = 0
        #: By issue: how to read it once those are saved, and the list that is to get the result.
        self._readers: dict[Uid, tuple[Callable[[], Issue], list[Issue]]] = {}
        self._checked_out: Document | None = None
        #: Inside a savepoint: an issue's list in `_added`, and its length, before each change.
        self._undo_added: list[tuple[Uid, list[tuple[str, Value]], int]] = []
        #: Inside a savepoint: (kind, uid, ref, the blob that was staged before) of each save.
        self._undo: list[tuple[str, Uid, str, Oid | None]] | None = None

    @property
    def tip(self) -> Oid | None:
        """The commit that this one will follow."""
        return self.tips.get(self._layers.target)

    @property
    def is_isolated(self) -> bool:
        return self._layers.target != MAIN

    @cached_property
    def position(self) -> Position:
        return Position(self.context.repo, self.db, self.tips)

    @cached_property
    def claimed_branches(self) -> ClaimedBranches:
        from gitbeads.engine.branching.claimed_branches import ClaimedBranches

        record = partial(self.record, layout.ISSUES)
        return ClaimedBranches(self.position, self.db, self.context.actor, record)

    def checked_out(self) -> Document:
        """The code of the branch in view; empty where there is none."""
        if self._checked_out is None:
            from gitbeads.engine.branching.landing import describe

            branch, position = self.context.branch, self.position
            tip = position.commit_of(branch)
            if not (tip or self.context.named_branch):  # its name is no text that we can store
                tip, branch = self.context.repo.resolve("HEAD"), ""
            self._checked_out = describe(self.context.repo, position, tip, branch) if tip else {}
        return self._checked_out

    def has_ended_on_main(self, uid: Uid) -> bool:
        record = self._layers.stored(MAIN, layout.record_path(layout.ISSUES, uid))
        return bool(value_of(record, "closed") or value_of(record, "deleted"))

    @contextmanager
    def in_bulk(self, is_bulk: bool) -> Iterator[None]:
        self.is_bulk = is_bulk
        try:
            yield
        finally:
            self.is_bulk = False

    @contextmanager
    def assuming(self) -> Iterator[None]:
        self.is_assuming = True
        try:
            yield
        finally:
            self.is_assuming = False

    def unassume(self, uids: list[Uid]) -> None:
        for uid in self.index.unpushed.keys() & uids:
            self.index.assume(uid, {})
            self.index.put(layout.ISSUES, uid, self.record(layout.ISSUES, uid))

    def record(self, kind: str, uid: Uid) -> Record:
        if kind == layout.ISSUES and uid in self._added:
            self._save_added(uid)
        return self._layers.record(layout.record_path(kind, uid))

    def stays_here(self, uid: Uid) -> bool:
        """Whether an issue is ephemeral, and was never anything else."""
        return self._layers.stays_here(uid)

    def before_it_was_shared(self, uid: Uid, written: Record) -> Record:
        """An issue as it last was while ephemeral, unless `written` is a change from that time."""
        if EPHEMERAL not in self._layers.roots or value_of(written, "ephemeral"):
            return {}
        return self._layers.stored(EPHEMERAL, layout.record_path(layout.ISSUES, uid))

    def draft(self, kind: str, uid: Uid) -> Draft:
        record = self.record(kind, uid)
        return Draft(record, next_time(record, times.now()), self.context.actor)

    def save(
        self,
        kind: str,
        uid: Uid,
        draft: Draft,
        summary: str = "",
        *,
        to_main: bool = False,
        was_oversized: bool = False,
    ) -> bool:
        """Keep a draft if it changed anything. `summary` goes into the commit message.

        One that `was_oversized` in another store may be so here.
        """
        if not draft.changed:
            return False
        if self.is_assuming:
            changed = {key: draft.record[key] for key in draft.changed if key != "updated_at"}
            self.index.assume(uid, self.index.unpushed.get(uid, {}) | changed)
            self.index.put(kind, uid, self.record(kind, uid))
            return True
        displaced.settle(draft)
        if kind == layout.ISSUES:
            links.keep_former_id(draft)
        if draft.actor == self.context.actor:  # and not an import's
            attention.outdate_attempts(draft)
            spells.keep(draft)
        records = self._layers.placed(kind, uid, draft, to_main=to_main)
        name = str(draft.get("id") or f"a record of {kind}")
        blobs: dict[str, Oid | None] = {}
        if EPHEMERAL in records:
            self._kept_here.add(uid)
            blobs = dict.fromkeys(self._layers.shared)  # it may have begun as an ordinary issue
        elif len(self.written) < _CHECKED_RECORDS:
            self.written.append((layout.record_path(kind, uid), name, draft))
            if "ephemeral" in draft.changed and draft.get("ephemeral"):
                self.notices.append(f"{name} is in the shared history, and still syncs")
        whole = sizes.encoded(draft, name, is_exempt=self.automatic or was_oversized)
        for ref, record in records.items():
            blobs[ref] = self.objects.add_blob(whole if record is draft.record else encode(record))
        for ref, blob in blobs.items():
            before = self._layers.stage(ref, layout.record_path(kind, uid), blob)
            if self._undo is not None:
                self._undo.append((kind, uid, ref, before))
        self.index.put(kind, uid, draft.record, len(whole))
        self.touched.add(uid)
        if kind == layout.ISSUES and len(self.saved) < _CHECKED_RECORDS:
            self.saved.append((uid, draft.changed))
            if EPHEMERAL not in records and draft.actor == self.context.actor:
                self._see_who_should_hear(draft)
        self.is_trail |= kind == layout.MEMORIES or any(
            k.startswith("attempt/") for k in draft.changed
        )
        if summary:
            self.say(summary, uid if kind == layout.ISSUES else "")
        return True

    def _see_who_should_hear(self, draft: Draft) -> None:
        before, context = draft.original, self.context
        if self.automatic or "id" not in before:
            return
        held, is_turned = holder(before), "closed" in draft.changed
        # Others wait for the end of a claim that they know of, and for a close to be taken back.
        has_finished = is_turned and held is not None and held.confirmed
        is_reopened = is_turned and value_of(before, "closed") and not draft.get("closed")
        if has_finished or (is_reopened and draft.get("started_at")):
            self.is_awaited = True
        self.is_awaited |= is_in_other_hands(before, context.session, context.actor)
        self.may_be_awaited |= any(key.startswith(_NEWS) for key in draft.changed)

    def add(self, uid: Uid, changes: Document, summary: str) -> None:
        """Set keys of an issue. Its record is saved only when it is next wanted.

        So a thousand comments or edges on one issue cost one save, and not a thousand growing ones.
        """
        for key, value in changes.items():
            limits.check_value(key, key)
            limits.check_value(key, value)
        entries = self._added.setdefault(uid, [])
        if self._undo is not None:
            self._undo_added.append((uid, entries, len(entries)))
        entries += changes.items()
        self.touched.add(uid)
        self.say(summary, uid)

    def when_saved(self, uid: Uid, read: Callable[[], Issue]) -> list[Issue]:
        """A list that gets the issue once all that has been added to it is saved."""
        return self._readers.setdefault(uid, (read, []))[1]

    def time_to_add(self, uid: Uid) -> int:
        """A time to show for what is added now: after all that the issue is known to have."""
        known = queries.changed_at(self.db, uid)
        seen = {"updated": (known, "", None), "added": (self._last_added, "", None)}
        self._last_added = next_time(seen, times.now())
        return self._last_added

    def save_added(self) -> None:
        """Before the index is asked for whole issues."""
        for uid in list(self._added):
            self._save_added(uid)

    def _save_added(self, uid: Uid) -> None:
        entries = self._added.pop(uid)
        if self._undo is not None:
            self._undo_added.append((uid, entries, len(entries)))
        draft = self.draft(layout.ISSUES, uid)
        for key, value in entries:
            if key != notes.APPENDED:
                draft.set(key, value)
        if appended := [text for key, text in entries if key == notes.APPENDED]:
            notes.append(draft, "\n".join(appended))
        if draft.changed:
            draft.set("updated_at", times.format_utc(draft.time))
        self.save(layout.ISSUES, uid, draft)
        if uid in self._readers:
            read, results = self._readers.pop(uid)
            results.append(read())

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Take back what the block saved if it raises. The caller may yet commit the rest."""
        outer = self._undo
        self._undo = undo = [] if outer is None else outer
        start, added = len(undo), len(self._undo_added)
        lists: tuple[list[Value], ...] = (
            self.steps,
            self.notices,
            self.external,
            self.created,
            self.written,
            self.saved,
        )
        lengths = [len(entries) for entries in lists]
        trailers, automatic = dict(self.trailers), self.automatic
        try:
            yield
        except BaseException:
            for entries, length in zip(lists, lengths, strict=True):
                del entries[length:]
            self.trailers, self.automatic = trailers, automatic
            saves, additions = undo[start:], self._undo_added[added:]
            del undo[start:], self._undo_added[added:]
            guarded(self._take_back, saves, additions)
            raise
        finally:
            self._undo = outer
            if outer is None:
                self._undo_added.clear()

    def _take_back(
        self,
        saves: list[tuple[str, Uid, str, Oid | None]],
        additions: list[tuple[Uid, list[tuple[str, Value]], int]],
    ) -> None:
        for uid, entries, length in reversed(additions):
            self._added[uid] = entries[:length]
        for kind, uid, ref, blob in reversed(saves):
            self._layers.stage(ref, layout.record_path(kind, uid), blob)
        for kind, uid in dict.fromkeys(
            [*(save[:2] for save in saves), *((layout.ISSUES, added[0]) for added in additions)]
        ):
            self.index.put(kind, uid, self.record(kind, uid))

    def say(self, summary: str, uid: str = "") -> None:
        # The door searches records, and not the messages and sessions that quote them.
        said = credentials.redact(summary[:1000])
        self.steps.append((uid, one_line(said, 120)))

    @property
    def shared_steps(self) -> list[tuple[str, str]]:
        """The steps that others may hear of."""
        return [step for step in self.steps if step[0] not in self._kept_here]

    def stage(self) -> dict[str, Oid]:
        """The commits that hold the changes, by ref: the overlay's first. No ref moves."""
        self.save_added()
        commits: dict[str, Oid] = {}
        before, actor = self._layers.apply(), self.context.actor
        for ref in sorted(before, key=lambda ref: ref == EPHEMERAL):
            parent = self.tips.get(ref) or self.objects.add_commit(before[ref], [], actor, "Start")
            message = self._message(self.steps if ref == EPHEMERAL else self.shared_steps)
            if commits:  # so that `undo` takes them all back
                message += f"\nBeside: {next(iter(commits.values()))}"
            commits[ref] = self.objects.add_commit(
                self._layers.roots[ref], [parent], actor, message
            )
        return {ref: commits[ref] for ref in before}

    def commit(self) -> bool:
        """Make the changes durable. False if there were none."""
        commits = self.stage()
        self.index.settle()
        if not commits:
            self.db.commit()
            return False
        tips = self.tips | commits
        roots = (self._layers.roots[ref] for ref in self.context.layers(tips))
        database.set_state(self.db, "trees", " ".join(roots))
        database.set_state(self.db, "tips", self.context.fingerprint(tips))
        first, *rest = commits
        if not self.objects.publish(first, commits[first], self.tips.get(first)):
            raise RefMoved(f"{first} moved during the change; nothing was written", "Try again.")
        for ref in rest:  # too late to start again, so join with whatever moved it
            tip, expected = commits[ref], self.tips[ref]
            while not self.objects.publish(ref, tip, expected):
                from gitbeads.store import history

                expected = self.objects.repo.ref(ref) or expected
                tip = history.join_commits(self.objects, tip, expected, ref, self.context.actor).tip
        self.tips |= commits
        self.changed = True
        self.commits = [next(oid for ref, oid in commits.items() if ref != EPHEMERAL or not rest)]
        # The change is safe in git. An index that missed it catches up on the next read.
        with suppress(*database.FAULTS):
            self.db.commit()
            hook_marks.update(self.context.repo, self.db, self.tips)
            self.context.triggers.after_commit(self.db)
        return True

    def _message(self, steps: list[tuple[str, str]]) -> str:
        first, *rest = said = [summary for _, summary in steps] or ["Change records"]
        if rest:
            more = count(len(rest), "more change")
            first = "\n".join([f"{one_line(first, 60)}, and {more}\n", *said[:_MESSAGE_LINES]])
        trailers = {"Session": self.context.session} | self.trailers
        trailers |= {"Automatic": "yes"} if self.automatic else {}
        return "\n".join([first, "", *(f"{k}: {one_line(v, 200)}" for k, v in trailers.items())])
