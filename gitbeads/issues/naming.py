"""Saying so when what a user typed may not be the issue that they meant."""

from __future__ import annotations

from gitbeads.engine.transaction import Transaction
from gitbeads.index import names, queries
from gitbeads.model.types import Uid


def identify(transaction: Transaction, typed: str, n: int) -> tuple[Uid, str, str]:
    """As `queries.identity`. If only the start of the id was typed, a notice says so."""
    uid, name, status = queries.identity(transaction.db, n)
    if not name.lower().endswith(low := typed.strip().lower()) and not uid.startswith(low):
        transaction.notices.append(f"took {typed.strip()} to mean {name}")
    for other in names.formerly(transaction.db, name) if typed != uid else ():
        transaction.notices.append(f"{other} was once called {name} too; this is the other issue")
    return uid, name, status
