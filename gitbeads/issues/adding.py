"""Updates that only add to an issue, when a transaction makes many of them.

The first is an edit like any other. Those that follow wait in the transaction, so that a thousand
notes or labels cost one save, and not a thousand growing ones.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from gitbeads.engine import run_agents
from gitbeads.engine.transaction import Transaction
from gitbeads.errors import NotFound
from gitbeads.index import database, documents, names, queries
from gitbeads.issues.naming import identify
from gitbeads.model import limits, notes, schema
from gitbeads.model.schema import Issue
from gitbeads.model.types import Document, Uid, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import IssueData


class _Awaited(Issue):
    """The result of such an update. It is read once it is wanted, or once the issue is saved."""

    def __init__(self, transaction: Transaction, uid: Uid, name: str) -> None:
        self.uid = uid
        self.id = name
        self._transaction = transaction
        self._saved = transaction.when_saved(uid, lambda: _read(transaction, uid))

    @cached_property
    def data(self) -> IssueData:  # type: ignore[override]
        try:
            if not self._saved:
                self._transaction.save_added()
        except database.FAULTS:  # its index is closed
            raise NotFound(f"that update of {self.id} was taken back", "Read it anew.") from None
        return self._saved[0].data.copy()


def _read(transaction: Transaction, uid: Uid) -> Issue:
    transaction.index.link()
    return documents.load(transaction.db, [queries.row_of(transaction.db, uid) or 0])[0]


def later(
    transaction: Transaction,
    typed: str,
    *,
    add_labels: Sequence[str],
    remove_labels: Sequence[str],
    note: str | None,
    metadata: Mapping[str, Value],
) -> Issue | None:
    """None if the update has to be an edit of its own, as those do that a rule has to look at."""
    if not transaction.touched or "request" in metadata:
        return None
    transaction.index.link()
    n = names.resolve_live(transaction.db, typed)
    if queries.identity(transaction.db, n)[0] not in transaction.touched:
        return None
    if run_agents.is_acting(transaction.context):
        return None
    changes: Document = dict.fromkeys(map(schema.label_key, remove_labels))
    changes |= dict.fromkeys(map(schema.label_key, add_labels), True)
    changes |= {schema.metadata_key(key): value for key, value in metadata.items()}
    if note is not None:
        limits.check_text("the note to append", note)
        changes[notes.APPENDED] = note
    if not changes:
        return None
    uid, name, _ = identify(transaction, typed, n)
    groups = ", ".join(dict.fromkeys(key.partition("/")[0] for key in changes))
    transaction.add(uid, changes, f"Update {name}: {groups}")
    return _Awaited(transaction, uid, name)
