"""Changing issues. Each method is one commit, or part of a transaction."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from gitbeads.api import types
from gitbeads.api.base import Base, checked, for_people, operation
from gitbeads.errors import InvalidInput
from gitbeads.model.fields import listed
from gitbeads.model.schema import Issue
from gitbeads.model.types import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.engine.transaction import Transaction


class Writing(Base):
    @operation
    def atomically(self, work: Callable[[], types.T]) -> types.T:
        """Make all the changes of `work` in one commit, or none if it raises.

        `work` is run again if the store moved under it, so it should have no other effects.
        Inside another transaction, only its own changes are taken back if it raises.
        """
        return self._space.writer.run(lambda _: work())

    @operation
    def undoably(self, work: Callable[[], types.T]) -> tuple[types.T, list[str]]:
        """`atomically`, which also gives the commits that `undo` needs to take it all back."""
        result, transaction = self._space.writer.run(lambda transaction: (work(), transaction))
        return result, list(transaction.commits)

    @operation
    def transaction(self) -> types.AbstractContextManager[object]:
        """`atomically` as a `with` block. It cannot be run again, so it may raise LostRace."""
        return self._space.writer.begin()

    def rehearsal(self) -> types.AbstractContextManager[object]:
        """A `with` block whose changes are seen inside it, and then thrown away."""
        return self._space.writer.rehearse()

    @operation
    def create(
        self,
        title: str,
        *,
        id: str | None = None,
        key: str | None = None,
        parent: str | None = None,
        blocked_by: str | Sequence[str] = (),
        deps: Sequence[tuple[str, str]] = (),
        labels: str | Sequence[str] = (),
        metadata: Mapping[str, Value] | None = None,
        **fields: types.Unpack[types.IssueFields],
    ) -> Issue:
        """Make an issue. `deps` are (edge type, id) pairs; their targets need not exist yet.

        If others have nearly the same title, a notice and its data's `may_duplicate` name them.
        Of all calls with one `key`, on any clones, only the first makes an issue.
        """
        from gitbeads.issues import write

        given = {"title": title} | {k: v for k, v in fields.items() if v is not None}
        relations = write.Relations(parent, blocked_by, deps, labels, metadata)
        return self._space.write(lambda t: write.create(t, id, given, relations, key))

    @operation
    def next_child_id(self, parent: str) -> str:
        """`PARENT.N`, to give `create` in the same transaction.

        If another clone uses the same number, the one that syncs later takes the next.
        """
        from gitbeads.index import names, queries

        return self._space.read(
            lambda db: names.next_child(db, queries.identity(db, names.resolve(db, parent))[1])
        )

    @operation
    def update(
        self,
        id: str,
        /,
        *,
        title: str | None = None,
        new_id: str | None = None,
        parent: str | None = None,
        blocked_by: str | Sequence[str] = (),
        deps: Sequence[tuple[str, str]] = (),
        add_labels: str | Sequence[str] = (),
        remove_labels: str | Sequence[str] = (),
        append_notes: str | None = None,
        metadata: Mapping[str, Value] | None = None,
        if_status: str | None = None,
        tick: str | Sequence[str] = (),
        untick: str | Sequence[str] = (),
        based_on: Mapping[str, str] | None = None,
        **fields: types.Unpack[types.IssueFields],
    ) -> Issue:
        """Change the fields that are given. With `if_status`, only if the issue has that status.

        `parent=""` leaves it with no parent. A None in `metadata` removes that key.
        `tick` and `untick` name `- [ ]` lines of the acceptance criteria, by number or by text.
        `based_on` has the texts that the new ones were made from. What others have changed since is
        merged in, and LostRace is raised where both changed the same lines.

        Where one transaction adds many notes, labels or keys of metadata to an issue, a result may
        already show those that were added after it.
        """
        from gitbeads.issues import write

        others = (title, new_id, parent, if_status)
        only_adds = others == (None,) * 4 and not (fields or blocked_by or deps or tick or untick)
        if only_adds and self._space.transaction:
            from gitbeads.issues.adding import later

            sets = {"add_labels": listed(add_labels), "remove_labels": listed(remove_labels)}
            if issue := self._space.write(
                lambda t: later(t, id, note=append_notes, metadata=metadata or {}, **sets)
            ):
                return issue
        return self._edit(
            id,
            lambda edit: write.update(
                edit,
                write.rebased(
                    edit, {**({} if title is None else {"title": title}), **fields}, based_on or {}
                ),
                write.Relations(parent, blocked_by, deps, add_labels, metadata),
                new_id=new_id,
                remove_labels=remove_labels,
                append_notes=append_notes,
                if_status=if_status,
                ticks=dict.fromkeys(listed(tick), True) | dict.fromkeys(listed(untick), False),
            ),
        )

    @operation
    def close(
        self,
        id: str,
        reason: str | None = None,
        *,
        check: str | None = None,
        when_merged: bool = False,
        no_code: bool = False,
        not_planned: bool = False,
        duplicate_of: str | None = None,
        superseded_by: str | None = None,
    ) -> Issue:
        """Close an issue. The result's `unblocked` names the issues that this made ready.

        The shell command `check` must pass first; if it does not, that is a failed attempt. With
        `when_merged`, it closes once the code that is checked out has reached the default branch.
        With `no_code`, that code is no part of it, so nothing waits for its merge.

        With `not_planned`, it is dropped: it needs no proof, and is not finished work. So it is
        with `duplicate_of` or `superseded_by`, and that issue takes over what waited for it.
        """
        [issue] = self.close_all(
            [id],
            reason,
            check=check,
            when_merged=when_merged,
            no_code=no_code,
            not_planned=not_planned,
            duplicate_of=duplicate_of,
            superseded_by=superseded_by,
        )
        return issue

    @operation
    def close_all(
        self,
        ids: Sequence[str] = (),
        reason: str | None = None,
        *,
        where: str | None = None,
        check: str | None = None,
        when_merged: bool = False,
        no_code: bool = False,
        not_planned: bool = False,
        duplicate_of: str | None = None,
        superseded_by: str | None = None,
    ) -> list[Issue]:
        """`close` in one commit, for these issues and the unfinished ones that fit a query."""
        from gitbeads.issues import write
        from gitbeads.issues.edit import Edit
        from gitbeads.steering import closing

        if when_merged and no_code:
            raise InvalidInput("with no code, there is no merge to wait for", "Leave one out.")
        chosen = self._chosen(ids, where)
        other = superseded_by if duplicate_of is None else duplicate_of
        if not_planned or other is not None:
            given = (duplicate_of, superseded_by, check)
            if not_planned + when_merged + sum(one is not None for one in given) > 1:
                raise InvalidInput(
                    "work is dropped in one way, and then has no check and no merge",
                    "Leave one of the options out.",
                )
            kind = "supersedes" if duplicate_of is None else "duplicates"

            def drop(transaction: Transaction) -> list[Issue]:
                from gitbeads.issues import dropping

                if other is None:
                    return dropping.not_planned(transaction, chosen, reason)
                # A query that finds the duplicates finds the original too.
                kept = Edit.of(transaction, other).uid
                edits = (Edit.of(transaction, id) for id in chosen if id in ids or id != kept)
                return [dropping.give_way(edit, kind, other, reason) for edit in edits]

            return self._space.write(drop)

        def work(transaction: Transaction) -> list[Issue]:
            edits = (Edit.of(transaction, id) for id in chosen)
            if when_merged:
                return [closing.when_merged(edit, reason) for edit in edits]
            with transaction.in_bulk(where is not None):
                return [write.close(edit, reason, no_code=no_code) for edit in edits]

        return closing.checked(self._space, chosen, check, work)

    @operation
    def update_all(
        self, ids: Sequence[str] = (), *, where: str | None = None, **changes: Value
    ) -> list[Issue]:
        """`update` in one commit, for these issues and those that `issues(where=...)` lists."""

        def work(transaction: Transaction) -> list[Issue]:
            with transaction.in_bulk(where is not None):
                return [self.update(id, **changes) for id in self._chosen(ids, where)]

        return self._space.writer.run(work)

    def _chosen(self, ids: Sequence[str], where: str | None) -> list[str]:
        from gitbeads.issues import read

        found = [] if where is None else self._space.read(lambda db: read.uids(db, where))
        return list(dict.fromkeys([*ids, *found]))

    @operation
    def reopen(self, id: str, reason: str | None = None) -> Issue:
        """Make an issue open again. Why it was closed, and why reopened, become a comment."""
        from gitbeads.issues import write

        return self._edit(id, lambda edit: write.reopen(edit, reason))

    @operation
    def delete(self, id: str, reason: str | None = None) -> Issue:
        """Hide an issue on every clone. Nothing is erased, and `restore` brings it back."""
        from gitbeads.issues import write

        return self._edit(id, lambda edit: write.delete(edit, reason))

    @operation
    def restore(self, id: str) -> Issue:
        """Bring back a deleted issue, as it was."""
        from gitbeads.issues import write

        return self._edit(id, write.restore, deleted=True)

    @operation
    def comment(self, id: str, text: str) -> types.Comment:
        """Add a comment, and return it."""
        from gitbeads.issues import write

        return self._space.write(lambda transaction: write.comment(transaction, id, text))

    @operation
    def attempt(self, id: str, text: str, *, failed: bool = False) -> types.Attempt:
        """Record what was tried. Failed attempts are in the recap, so that nobody repeats them."""
        from gitbeads.issues import write

        return self._space.write(lambda transaction: write.attempt(transaction, id, text, failed))

    @for_people("remove a comment")
    @operation
    def remove_entries(self, id: str, entries: Sequence[str]) -> Issue:
        """Drop comments and attempts, by their ids, as from an issue that has grown too large.

        The history keeps them. To take a secret out of that too, use `purge`.
        """
        from gitbeads.issues import write

        return self._edit(id, lambda edit: write.remove_entries(edit, entries))

    @operation
    def add_dependency(
        self, id: str, depends_on: str, type: str = "blocks", *, allow_missing: bool = False
    ) -> types.Dependency:
        """Make `id` depend on another issue. An edge that would close a cycle is refused."""
        from gitbeads.issues import write

        return self._space.write(lambda t: write.link(t, id, depends_on, type, allow_missing))

    @operation
    def remove_dependency(
        self, id: str, depends_on: str, type: str | None = None
    ) -> list[types.Dependency]:
        """Remove the edges from `id` to another issue: all of them, or the one of that type."""
        from gitbeads.issues import write

        return self._edit(id, lambda edit: write.unlink(edit, depends_on, type))

    @checked
    def edit_text(self, text: str, save: Callable[[str], None]) -> None:
        """Open `text` in git's editor and pass the result to `save`. If that fails, it is kept."""
        from gitbeads.issues.text_editor import edit_text

        edit_text(self._space, text, save)
