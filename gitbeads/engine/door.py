"""The one way out of the clone. It knows stealth mode, the right remote and held credentials."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from gitbeads.engine import outgoing, remotes, session_store, strangers
from gitbeads.engine.context import Context
from gitbeads.engine.outgoing import Held
from gitbeads.engine.remote import Remote
from gitbeads.errors import CredentialHeld, NoRemote
from gitbeads.git.objects import Objects
from gitbeads.model.text import one_line, some
from gitbeads.model.types import Oid
from gitbeads.store import layout

T = TypeVar("T")

_MOST_NAMES = 200


def let_out(
    context: Context,
    to: Remote | None,
    found: Callable[[Objects], Sequence[Held]],
    send: Callable[[], T],
) -> T:
    """Call `send`, unless what it would send must stay here.

    `to` is a remote that has been fetched from, or None for a forge. `found` gives the credentials
    in what is to go.
    """
    require_open(context)
    with Objects(context.repo) as objects:
        if to:
            require_same_project(context, objects, to)
        require_no_credential(context, found(objects), "sync" if to else "github sync")
    return send()


def in_refs(context: Context, tips: Iterable[Oid]) -> Callable[[Objects], list[Held]]:
    """For `let_out`: what these commits of ours would take with them."""
    refs = context.tips() | session_store.session_refs(context)
    known = sorted({oid for ref, oid in refs.items() if layout.split_tracking(ref)})
    return lambda objects: outgoing.in_commits(objects, tips, known)


def choose(context: Context, name: str | None = None) -> Remote:
    """The remote that the user named, or the default one."""
    require_open(context)
    if not (name := name or remotes.default_name(context)):
        raise NoRemote(
            "there is no remote to sync with",
            "Add one with `git remote add origin URL`, or choose one with "
            "`git beads init --remote NAME`.",
        )
    return Remote(context, name)


def recorded(context: Context) -> Remote | None:
    """The remote that the user chose, if there is one and the clone is not in stealth mode."""
    name = remotes.recorded(context)
    return Remote(context, name) if name else None


def require_open(context: Context) -> None:
    if context.repo.is_stealthy:
        raise NoRemote(
            "this clone is in stealth mode, so its issues go to no remote",
            "To share them, run `git beads init --no-stealth`.",
        )


def require_same_project(context: Context, objects: Objects, remote: Remote) -> None:
    """What was fetched from another project's store is dropped."""
    if error := strangers.refusal(context, objects, remote.key, context.tips(), remote.label):
        remote.forget_fetched()
        raise error


@contextmanager
def told(
    context: Context, *, join: Iterable[str] = (), allow: Iterable[str] = ()
) -> Iterator[None]:
    """For one operation: the keys of the remotes to join, and the records that may leave."""
    before = context.joining, context.allowed
    context.joining, context.allowed = {*before[0], *join}, {*before[1], *allow}
    try:
        yield
    finally:
        context.joining, context.allowed = before


def require_no_credential(context: Context, found: Sequence[Held], command: str = "sync") -> None:
    if not (held := [one for one in found if one.name not in context.allowed]):
        return
    places = [one_line(f"{one.name} ({one.field}, at '{one.start}…')") for one in held]
    names = list(dict.fromkeys(one.name for one in held))[:_MOST_NAMES]
    allow = " ".join(f"--allow {shlex.quote(one_line(name))}" for name in names)
    raise CredentialHeld(
        f"nothing was pushed, as there is what looks like a credential in {some(places)}",
        "If it is one, pipe it to `git beads purge --yes`; editing it out leaves it in the "
        f"history. If a person has seen that it is none, run `git beads {command} {allow}`.",
    )
