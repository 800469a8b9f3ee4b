"""The one way out of the clone. It knows stealth mode, the right remote and held credentials."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import TypeVar

from gitbeads.engine import outgoing, remotes, session_store, strangers
from gitbeads.engine.context import Context
from gitbeads.engine.outgoing import Held
from gitbeads.engine.remote import Remote
from gitbeads.errors import CredentialHeld, NoRemote, RemoteUnreachable
from gitbeads.git.objects import Objects
from gitbeads.model.text import one_line, some
from gitbeads.model.types import Document, Oid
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
    remotes.require_open(context)
    with Objects(context.repo) as objects:
        if to:
            require_same_project(context, objects, to)
            strangers.require_no_other_code(context, to)
        require_no_credential(context, found(objects), "sync" if to else "github sync")
    return send()


def let_code_out(context: Context, name: str, quoted: Document, send: Callable[[], T]) -> T:
    """`let_out`, for a push of the project's own code, which stealth mode does not keep in.

    `quoted` has what we put into its messages from the record called `name`.
    """
    found = outgoing.in_values(name, quoted.items(), outgoing.purged_here(context.repo))
    require_no_credential(context, list(found))
    return send()


def in_refs(
    context: Context, tips: Iterable[Oid], to: Remote | None = None
) -> Callable[[Objects], list[Held]]:
    """For `let_out`: what these commits of ours would take with them.

    What a bundle or another working clone has may still be held there, so that does not count.
    """
    repo, chosen = context.repo, remotes.default_name(context)

    @cache
    def counts(key: str) -> bool:
        if to and key == to.key:
            return True
        # Of working clones, only the one that this clone syncs with is noted as having our refs.
        is_chosen = to and chosen and key == remotes.key_of(repo, chosen)
        is_private = is_chosen and remotes.is_working_clone(repo, chosen)
        return remotes.had_data(repo, key) and not is_private

    known = {
        tip
        for ref, tip in (context.tips() | session_store.session_refs(context)).items()
        if (place := layout.split_tracking(ref)) and counts(place[0])
    }
    if to and to.seen() is None:
        known.update(remotes.last_seen(repo, to.key))
    return lambda objects: outgoing.in_commits(objects, tips, sorted(known))


def held(context: Context, *more: Oid) -> list[Held]:
    """The credentials in all of our shared refs, and in `more` commits."""
    sessions = context.repo.data.lookup(layout.SESSIONS_REF)
    with Objects(context.repo) as objects:
        return in_refs(context, [*context.own_tips().values(), *sessions.values(), *more])(objects)


def choose(context: Context, name: str | None = None) -> Remote:
    """The remote that the user named, or the default one."""
    remotes.require_open(context)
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


def require_same_project(context: Context, objects: Objects, remote: Remote) -> None:
    """What was fetched from another project's store is dropped."""
    if error := strangers.refusal(context, objects, remote.key, context.tips(), remote.label):
        remote.forget_fetched()
        raise error
    for url in remote.transport.push_urls():
        # What cannot be fetched from cannot be joined with. Some set a mere word, to stop pushes.
        if os.path.exists(url) or re.search("[:/]", url):
            with suppress(RemoteUnreachable):
                _require_same_at(context, objects, remote, Remote(context, url))


def _require_same_at(context: Context, objects: Objects, remote: Remote, address: Remote) -> None:
    """An address that a remote is only pushed to is looked at once, before the first push."""
    if address.had_data():
        return
    if remote.key not in context.joining:
        with address.previewed(remote.folder) as theirs:
            is_new = remote.name == remotes.recorded(context) and remotes.has_moved(context)
            if is_new and address.tracking_ref(layout.MAIN) not in theirs:
                raise strangers.other_address(context)
            if error := strangers.refusal(
                context, objects, address.key, context.tips() | theirs, address.label
            ):
                raise error
    address.note_data()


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
    found = [one for one in found if one.name not in context.allowed]
    if not found:
        return
    places = [one_line(f"{one.name} ({one.field}, at '{one.start}…')") for one in found]
    names = list(dict.fromkeys(one.name for one in found))[:_MOST_NAMES]
    allow = " ".join(f"--allow {shlex.quote(one_line(name))}" for name in names)
    raise CredentialHeld(
        f"nothing left this clone, as there is what looks like a credential in {some(places)}",
        "If it is one, pipe it to `git beads purge --yes`; editing it out leaves it in the "
        f"history. If a person has seen that it is none, run `git beads {command} {allow}`.",
    )
