"""The changes that can be made to one issue, inside a transaction."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

from gitbeads.engine import order, run_agents
from gitbeads.engine.lifecycle.proof import CODELESS
from gitbeads.engine.lifecycle.work import Work
from gitbeads.engine.transaction import Transaction
from gitbeads.errors import AlreadyExists, InvalidInput, NotFound
from gitbeads.index import documents, graph, names, queries
from gitbeads.issues import edges, vocabulary
from gitbeads.issues.naming import identify
from gitbeads.model import attention, dropping, ids, limits, notes, origins, schema, times
from gitbeads.model.claims import holder
from gitbeads.model.records import value_of
from gitbeads.model.schema import FIELDS, PARENT, Issue
from gitbeads.model.text import count, one_line, some
from gitbeads.model.types import Document, Uid, Value
from gitbeads.model.view import entry_id, text_of
from gitbeads.store.layout import ISSUES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Attempt, Dependency

_AUTOMATIC = ("id", "created_at", "created_by", "updated_at", "started_at")
#: The starts of the keys that can close a cycle.
WIRING = ("dep/", "deleted", "id")


class Edit(Work):
    """Changes to one issue's fields, beside its moves. Nothing is kept until `save`."""

    def __init__(self, transaction: Transaction, uid: Uid) -> None:
        super().__init__(transaction, uid)
        self._new_edges: list[edges.Target] = []
        self._arrived = False

    @classmethod
    def of(cls, transaction: Transaction, typed: str, *, deleted: bool = False) -> Edit:
        """Edit the issue that a user named. One that is deleted is refused, unless `deleted`."""
        transaction.index.link()
        db = transaction.db
        n = names.resolve(db, typed, deleted=True) if deleted else names.resolve_live(db, typed)
        return cls(transaction, identify(transaction, typed, n)[0])

    @classmethod
    def made_before(cls, transaction: Transaction, keyed: Uid) -> Edit | None:
        """The issue that a key made, unless that was undone. A deleted one is refused."""
        edit = cls(transaction, keyed)
        if not edit.draft.get("id") or edit.was_undone:
            return None
        if edit.state == "deleted":
            raise AlreadyExists(
                f"{edit.name} was made with that key, and has been deleted; nothing was added",
                f"Run `git beads restore {edit.name}`, or use another key.",
            )
        edit.warn(f"{edit.name} was made with that key before; nothing was added")
        return edit

    @classmethod
    def new(cls, transaction: Transaction, name: str | None, keyed: Uid | None = None) -> Edit:
        """`keyed` is the uid of an issue that other clones may be making too."""
        db = transaction.db
        uid = keyed or ids.random_uid()
        if keyed and queries.row_of(db, keyed):  # it was undone, and is made again
            (edit := cls(transaction, keyed)).restore()
            edit.rename(name or edit.name)
            return edit
        if name is None:
            prefix = vocabulary.prefix(db)
            # Deleted issues keep their names, so a name is never used twice.
            digits = uid
            while queries.named(db, name := f"{prefix}-{ids.suffix(digits, queries.size(db))}"):
                digits = ids.random_uid()
            uid = keyed or digits
        assert name is not None
        edit = cls(transaction, uid)
        if keyed:  # a retry elsewhere must lose to the first call, and to every edit since
            edit.draft.time = times.first_wins()
        edit.rename(name)
        edit.draft.set("created_at", edit.now)
        edit.draft.set("created_by", edit.draft.actor)
        for field in FIELDS.values():
            if field.default is not None:
                edit.draft.set(field.name, field.default)
        return edit

    @property
    def was_undone(self) -> bool:
        return schema.is_undone(self.draft.record)

    def rename(self, name: str) -> None:
        limits.check_value("the id", ids.check_name(name))
        for other in set(queries.named(self.db, name)) - {self.uid}:
            deleted = value_of(self.transaction.record(ISSUES, other), "deleted")
            raise AlreadyExists(
                f"{'a deleted' if deleted else 'an'} issue called {name} already exists",
                f"Choose another id, or run `git beads {'restore' if deleted else 'show'} {name}`.",
            )
        self.draft.set("id", name)
        self._arrived = True

    def set_fields(self, fields: Mapping[str, Value]) -> None:
        if unknown := [name for name in fields if name not in FIELDS or name in _AUTOMATIC]:
            raise TypeError(f"unexpected field {unknown[0]!r}")
        if fields.get("assignee") and origins.is_unvetted(self.draft.record):
            run_agents.refuse(
                self.transaction.context, f"assign {self.name}, which is from outside"
            )
            self.draft.stamp("assignee", self.draft.get("assignee"))  # even to the same actor
        if "assignee" in fields and self.draft.get("started_at") and self.state == "working":
            held = holder(self.draft.record)
            was = held.actor if held else self.draft.get("assignee")
            if was and was != FIELDS["assignee"].parse(fields["assignee"]):
                self.move("hand off")
        for name, raw in sorted(fields.items(), key=lambda item: item[0] != "status"):
            field = FIELDS[name]
            value = field.parse(raw)
            if value is None and (name == "title" or field.default is not None):
                raise InvalidInput(f"the {name} cannot be empty", "Give it a value.")
            if name == "status":
                self.set_status(value)
            elif name == "issue_type":
                self._set_type(vocabulary.issue_type(self.db, value))
            elif name in schema.LONG_TEXTS:
                self._set_text(name, value)
            else:
                self.draft.set(name, value)
            if name == "assignee" and value and attention.failures(self.draft.record):
                self.draft.stamp("handoff", {"to": value, "note": ""})  # it is theirs to try

    def _set_type(self, word: str) -> None:
        was = self.draft.get("issue_type")
        is_request = word in schema.REQUEST_TYPES.values() or self.is_request
        if is_request and word != was and "created_at" not in self.draft.changed:
            raise InvalidInput(
                f"{self.name} is a {was}, and work and requests do not turn into each other",
                "Make a request with `ask`, `review request` or `gate add`.",
            )
        self.draft.set("issue_type", word)

    def _set_text(self, name: str, text: str | None) -> None:
        old = text_of(self.draft.record, name)
        if (old or None) == text:
            return
        self.draft.set(name, text)
        if name == "notes":
            self.draft.clear("note/")
        elif name == "acceptance_criteria":
            self.draft.clear("tick/")
        is_within = old in (text or "") or set(old.split("\n")) <= set((text or "").split("\n"))
        lost = old and not is_within
        if lost and (name == "notes" or not (text or "").strip()):
            self.warn(
                f"{'replaced' if text else 'cleared'} the {name} of {self.name} "
                f"({count(len(old), 'character')}: {one_line(old, 80)!r}). Get the text back with "
                f"`git beads show {self.name} --at {(self.transaction.tip or '')[:12]}`."
                + (" To add to notes, use --append-notes." if name == "notes" else "")
            )

    def append_note(self, text: str) -> None:
        limits.check_text("the note to append", text)
        notes.append(self.draft, text)

    def tick(self, which: str, ticked: bool) -> None:
        """Tick a line of the acceptance criteria: the one of that number, or with that text."""
        from gitbeads.model import boxes

        found = boxes.find(text_of(self.draft.record, "acceptance_criteria"))
        numbered = {str(number): box for number, box in enumerate(found, 1)}
        fits = [box for box in found if which.casefold() in box.text.casefold()]
        fits = [box for box in fits if box.text == which] or fits
        if which.isdigit():
            fits = [numbered[which]] if which in numbered else []
        if len(fits) != 1:
            listed = "; ".join(f"{n}: {one_line(b.text, 40)}" for n, b in [*numbered.items()][:20])
            raise InvalidInput(
                f"{which!r} names {len(fits) or 'none'} of the boxes of {self.name}",
                f"Give a number. {listed}"
                if found
                else "Write them in --acceptance as `- [ ] TEXT`.",
            )
        if fits[0].is_ticked != ticked:
            self.draft.set(f"tick/{fits[0].key}", ticked)

    def set_metadata(self, members: Mapping[str, Value]) -> None:
        for key, value in members.items():
            self.draft.set(schema.metadata_key(key), value)

    def set_label(self, label: str, present: bool) -> None:
        if label == attention.HUMAN and not present and self.draft.get(schema.label_key(label)):
            run_agents.refuse(self.transaction.context, f"take {self.name} from a person")
        self.draft.set(schema.label_key(label), present or None)

    def add_entry(self, group: str, text: str, **more: Value) -> Attempt:
        """Add a comment or an attempt."""
        key, entry = new_entry(group, text, self.draft.actor, self.now, more)
        self.draft.set(f"{group}/{key}", entry)
        return cast("Attempt", {"id": key, "issue_id": self.name} | entry)

    def remove_entry(self, entry: str) -> None:
        """Drop a comment or an attempt, by the `id` that it is shown with."""
        held = [*self.draft.members("comment/"), *self.draft.members("attempt/")]
        shown = {key: one.get("id") if isinstance(one, dict) else None for key, one in held}
        found = [key for key, id in shown.items() if str(id or key.partition("/")[2]) == entry]
        if len(found) != 1:
            raise NotFound(
                f"{entry!r} is the id of no one comment or attempt of {self.name}",
                f"`git beads show {self.name} --json` has their ids.",
            )
        self.draft.set(found[0], None)

    def give_up(self, reason: str | None) -> None:
        """For a run's agent, which says that it cannot finish. The run ends the claim."""
        said = attention.RELEASED + (reason or "no reason was given")
        self.add_entry("comment", said)
        self.warn(f"this try of {self.name} counts as failed, and its files are kept. Now just end")

    def set_status(self, word: str) -> None:
        if schema.status_name(word) == "tombstone":
            raise InvalidInput("deleting is not a status", f"Use `git beads delete {self.name}`.")
        status = vocabulary.status(self.db, word)
        if status == "closed":
            self.close(None)
            return
        if status == "open" and self.is_tried_here:
            self.give_up(None)
            return
        is_failing = self.status == "open" == status and attention.failures(self.draft.record)
        if self.status == "closed" or is_failing:
            self.reopen(None)
        if not self.move({"open": "put back", "in_progress": "start"}.get(status, "hold")):
            return
        self.draft.set("status", status)
        wakes = times.instant(self.draft.get("defer_until")) or times.NEVER
        if status == "deferred" and wakes <= times.now():
            self.draft.set("defer_until", None)  # or it would wake at once

    def close(self, reason: str | None, *, no_code: bool = False, move: str = "close") -> None:
        """Unless `no_code`, it keeps the code in hand, if the default branch lacks that.

        The `move` is `close`, or `drop` for work that was not done and so has no code.
        """
        no_code |= move == "drop"
        closed = self.draft.get("closed")
        if isinstance(closed, dict) and (no_code or reason not in (None, "", closed.get("reason"))):
            self._amend_closing(closed, reason)
            self.draft.set("code", None if no_code else self.draft.get("code"))
            return
        is_ours = not (no_code or self.transaction.is_bulk) and self._may_have_code()
        code = self.code() if is_ours or self.required() else {}
        awaited, expected = code if is_ours else self.handed_in(), Document()
        if is_ours and code and not closed:
            from gitbeads.engine.lifecycle import own_code

            awaited, expected = own_code.at_close(self, code)
        has_landed = any(self.draft.members("landed/")) and self.state == "merging"
        if self.move(move, code=code):
            self.set_closed(reason)
            self.set_code({} if no_code or has_landed else awaited)
            if expected:
                self.draft.set(f"earlier/{expected['tip']}", expected | {"expected": True})
            if is_ours and code and not awaited.get("patch"):  # its commits may have landed by now
                from gitbeads.engine.lifecycle import unlanded

                unlanded.on_closing(self)
        elif reason and self.is_left_to_run:
            self.add_entry("comment", reason)

    def _amend_closing(self, closed: Document, reason: str | None) -> None:
        """Another reason does not make dropped work done, as that would get round its proof."""
        was, verdict = dropping.verdict(closed.get("reason")), dropping.verdict(reason)
        if reason and was and not verdict:
            self.warn(f"{self.name} stays closed as {was!r}. If it was done, reopen it first")
            reason = dropping.reason_for(was, reason)
        if verdict and not was and self.is_left_to_run:
            run_agents.refuse(self.transaction.context, f"drop {self.name}")
        if verdict and not was:
            self.warn(f"{self.name} had been closed as done, and no longer counts as that")
        if reason and closed.get("reason") not in (None, reason):
            self.add_entry("comment", f"Earlier reason for closing: {closed['reason']}")
        self.set_state("closed", closed | ({"reason": reason} if reason else {}))

    def _may_have_code(self) -> bool:
        gave_way = any(any(self.draft.members(f"dep/{kind}/")) for kind in schema.GIVING_WAY)
        is_new = queries.row_of(self.db, self.uid) is None
        return not (gave_way or is_new or self.draft.get("issue_type") in CODELESS)

    def reopen(self, reason: str | None) -> None:
        earlier = self.close_reason if self.status == "closed" else None
        failures, context = attention.failures(self.draft.record), self.transaction.context
        is_named = context.named_actor or context.named_session
        is_an_agent = is_named and not context.session.startswith(schema.BOARD)
        if (
            is_an_agent
            and self.status != "closed"
            and any(by == context.actor for _, by, _ in failures)
        ):
            raise InvalidInput(
                f"{self.name} keeps failing for {context.actor}, and waits for a person",
                "Take other work, or say what you need with `git beads ask`.",
            )
        if self.state == "open" and not failures:
            self.warn(f"{self.name} was already open")
            return
        self.move("reopen")
        for kind in schema.GIVING_WAY if dropping.verdict(earlier) else ():
            self.draft.clear(f"dep/{kind}/")
        if reason or earlier:
            text = f"Reopened: {reason}" if reason else "Reopened."
            self.add_entry(
                "comment", text + (f"\nIt had been closed: {earlier}" if earlier else "")
            )

    def restore(self) -> None:
        self.set_state("deleted", None)
        self._arrived = True

    def bring_back(self, key: str, value: Value) -> None:
        """Write a value from the history. One that changes the issue's state is a move."""
        is_change = value != self.draft.get(key) and not self.is_request
        if is_change and key in ("status", "assignee") and self.status != "closed":
            self.set_fields({key: value or {"status": "open"}.get(key)})
        elif is_change and key == "closed" and bool(value) != (self.status == "closed"):
            is_dropped = isinstance(value, dict) and dropping.verdict(value.get("reason"))
            self.move("drop" if is_dropped else "close" if value else "reopen", code=self.code())
        self.draft.stamp(key, value)

    def add_edge(self, word: str, typed: str, *, may_be_missing: bool = False) -> Dependency:
        target = edges.find(self.transaction, self.uid, self.name, word, typed, may_be_missing)
        if not any(map(self.draft.get, edges.keys(self.db, self.uid, target))):
            self.draft.set(target.key, target.detail(self.now, self.draft.actor))
            self._new_edges.append(target)
        return target.dependency(self.name)

    def remove_edges(self, typed: str, word: str | None) -> list[Dependency]:
        held = self._edges()
        name = typed
        if all(edge[1] != typed for edge in held):
            name = queries.identity(self.db, names.resolve(self.db, typed))[1]
        kind = word and schema.edge_type(word)
        found = [edge for edge in held if edge[1] == name and kind in (None, edge[0])]
        if not found:
            raise NotFound(
                f"{self.name} has no {kind + ' ' if kind else ''}edge to {name}",
                f"`git beads show {self.name}` lists its edges. The waiting issue is named first.",
            )
        if self.is_request and any(edge[0] == schema.ABOUT for edge in found):
            raise InvalidInput(f"{self.name} is a request about {name}", "That edge has to stay.")
        for uid in queries.named(self.db, name):
            if (target := Work(self.transaction, uid)).is_request:
                target.leave_to_person(f"take {name} off {self.name}")
        for _, _, key in found:
            self.draft.set(key, None)
        return [{"issue_id": self.name, "depends_on_id": name, "type": edge[0]} for edge in found]

    def set_parent(self, typed: str) -> None:
        """Make that issue the only parent; with "", leave none."""
        parent = self.add_edge(PARENT, typed)["depends_on_id"] if typed else None
        for kind, name, key in self._edges():
            if kind == PARENT and name != parent:
                self.draft.set(key, None)

    def _edges(self) -> list[tuple[str, str, str]]:
        """(type, the target's current id, key) of each edge that the issue had before this edit."""
        n = queries.row_of(self.db, self.uid)
        return [
            (
                kind,
                queries.identity(self.db, dst)[1] if dst else name,
                schema.edge_key(kind, Uid(uid)),
            )
            for kind, uid, name, dst in (graph.edges_from(self.db, n) if n else ())
        ]

    def save(self, summary: str) -> int:
        """Keep the changes, if there are any. Returns the issue's row."""
        self.keep(summary)
        self.transaction.index.link()
        n = queries.row_of(self.db, self.uid)
        assert n is not None
        for target in self._new_edges:
            edges.refuse_cycle(self.db, n, target)
        is_placed = "closed" in self.draft.changed or any(e.kind == PARENT for e in self._new_edges)
        is_work = is_placed and self.status != "closed" and not self.is_request
        if is_work and (added := order.close_gaps(self.db, n, self.draft)):
            self.keep("")
            self.warn(f"{self.name} waits for {some(added)}, as work between them was dropped")
        # Edges that named this issue while it was absent count from now on.
        if self._arrived and graph.neighbours(self.db, n, incoming=True):
            self.warn_of_cycles([n])
        return n

    def warn_of_cycles(self, rows: list[int]) -> None:
        for cycle in graph.cycles(self.db, rows):
            self.warn(f"these issues now wait for each other: {graph.describe(self.db, cycle)}")

    def save_restored(self, summary: str) -> None:
        """Save values taken from history. They may close a cycle, which is then reported."""
        self._arrived |= any(key.startswith(WIRING) for key in self.draft.changed)
        self.save(summary)

    def saved(self, summary: str) -> Issue:
        return documents.load(self.db, [self.save(summary)])[0]

    def changes(self) -> str:
        """The names of what changed, for a commit message."""
        groups = (key.partition("/")[0] for key in self.draft.changed)
        return ", ".join(dict.fromkeys(name for name in groups if name not in _AUTOMATIC[1:]))


def new_entry(group: str, text: str, actor: str, now: str, more: Document) -> tuple[str, Document]:
    """A comment or an attempt, with its id."""
    limits.check_text(f"the {group}", text)
    entry = {"author": actor, "text": text, "created_at": now, **more}
    return entry_id(entry), entry
