"""Sessions' snapshots in `refs/beads/sessions`, whose commits have no parents.

Ordinary commands rewrite only the files of `session_files`, so they add nothing to the repository.
A checkpoint or a sync copies those into the ref.
"""

from __future__ import annotations

from collections.abc import Sequence

from gitbeads.engine.context import Context
from gitbeads.engine.session_files import local_copies, remove_copy, save_copy
from gitbeads.errors import BeadsError, DamagedData, LimitExceeded, NewerFormat
from gitbeads.git.lock import write_lock
from gitbeads.git.objects import Objects
from gitbeads.model import times, tries
from gitbeads.model.records import Draft, latest, merge, next_time, value_of, values
from gitbeads.model.types import Oid, Record, Uid
from gitbeads.store import layout, trees
from gitbeads.store.layout import SESSIONS, SESSIONS_REF

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.secrets import Secret

#: A session that was silent for this long is forgotten.
LIFETIME = 30 * times.DAY
#: And so are all but this many of the latest.
MOST = 200
#: A run's tries are counted apart, or one night would push out everybody's checkpoints.
_MOST_TRIES = 100
#: What any session has. A try's is shared only if it has more, such as a checkpoint.
_BARE = ("session", "actor", "branch", "clone", "seen_at", "seen_tip", "steps", "ended_at")
#: These alone are worth a new commit only once the ref's copy is this old.
_MINOR = ("seen_at", "read_at", "offered_at", "seen_tip")
_STALE = 2 * times.MINUTE
#: These mean something only on this machine.
_LOCAL = ("process", "unheard", "parent", "shown")


def session_refs(context: Context) -> dict[str, Oid]:
    """Our ref of sessions, and each remote's."""
    refs = context.repo.data.refs(layout.SHARED, layout.TRACKING)
    return {
        ref: oid
        for ref, oid in refs.items()
        if (layout.split_tracking(ref) or ("", ref))[1] == SESSIONS_REF
    }


def in_commit(objects: Objects, commit: Oid, only: Uid | None = None) -> dict[Uid, Record]:
    """The snapshots in a commit; none, if it is damaged or not ours."""
    try:
        tree = objects.root(commit)
        trees.read_meta(objects, tree, SESSIONS_REF)
        if only:
            found = {only: trees.read(objects, tree, layout.record_path(SESSIONS, only))}
        else:
            places = ((layout.identify(c.path), c.new) for c in trees.diff(objects, None, tree))
            found = {
                p[1]: trees.load(objects, blob)[0] for p, blob in places if p and p[0] == SESSIONS
            }
    except (DamagedData, LimitExceeded):
        return {}
    return {uid: _shared(record) for uid, record in found.items() if record}


def _shared(record: Record) -> Record:
    return {key: register for key, register in record.items() if key not in _LOCAL}


def everything(context: Context, objects: Objects) -> dict[Uid, Record]:
    """Every session that has not expired, from all the refs and the plain copies."""
    sources = [in_commit(objects, commit) for commit in set(session_refs(context).values())]
    return _unexpired(_merged([*sources, local_copies(context)]))


def _merged(sources: list[dict[Uid, Record]]) -> dict[Uid, Record]:
    found: dict[Uid, Record] = {}
    for source in sources:
        for uid, record in source.items():
            found[uid] = merge(found.get(uid, {}), record)
    return found


def _unexpired(found: dict[Uid, Record]) -> dict[Uid, Record]:
    newest = sorted(found, key=lambda uid: (latest(found[uid]), uid), reverse=True)
    of_tries = [uid for uid in newest if _is_of_try(found[uid])][:_MOST_TRIES]
    kept = {*of_tries, *[uid for uid in newest if not _is_of_try(found[uid])][:MOST]}
    since = times.now() - LIFETIME
    return {uid: found[uid] for uid in newest if uid in kept and latest(found[uid]) > since}


def _is_of_try(record: Record) -> bool:
    return str(value_of(record, "session")).startswith(tries.SESSION)


def is_bare_try(record: Record) -> bool:
    return _is_of_try(record) and all(key in (*_BARE, *_LOCAL) for key in values(record))


def joined(held: list[dict[Uid, Record]], copies: dict[Uid, Record]) -> dict[Uid, Record]:
    """What our ref is to have, from what some commits have and from the plain copies."""
    found = _merged(held)
    for uid, copy in copies.items():
        shared = _shared(copy)
        if "session" in shared and not is_bare_try(shared) and _is_news(found.get(uid, {}), shared):
            found[uid] = merge(found.get(uid, {}), shared)
    return _unexpired(found)


def has_unsent(context: Context, objects: Objects) -> bool:
    """Whether our ref has anything that no remote's has."""
    refs = session_refs(context)
    ours = in_commit(objects, refs.pop(SESSIONS_REF)) if SESSIONS_REF in refs else {}
    theirs = _merged([in_commit(objects, commit) for commit in refs.values()])
    return _unexpired(_merged([theirs, ours])) != _unexpired(theirs)


def publish(context: Context, objects: Objects) -> Oid | None:
    """Join the plain copies and the remotes' refs into ours. The caller holds the write lock."""
    from gitbeads.engine.strangers import refusal

    refs = {
        ref: tip
        for ref, tip in session_refs(context).items()
        if not (
            (place := layout.split_tracking(ref))
            and refusal(context, objects, place[0], context.tips())
        )
    }
    ours = refs.get(SESSIONS_REF)
    if any(_is_newer_format(objects, commit) for commit in set(refs.values())):
        return None
    held = {commit: in_commit(objects, commit) for commit in set(refs.values())}
    copies = local_copies(context)
    found = joined(list(held.values()), copies)
    for uid in copies.keys() - _unexpired(copies).keys():
        remove_copy(context, uid)

    # A remote's commit that already says it all is taken as it is, so that clones come to rest.
    same = [refs[ref] for ref in sorted(refs) if held[refs[ref]] == found and found]
    tip = same[0] if same else None
    if tip is None:
        if not found and not any(held.values()):
            return ours
        tip = _commit(context, objects, found, held.get(ours, {}) if ours else {}, ours)
    return tip if tip == ours or objects.publish(SESSIONS_REF, tip, ours) else ours


def _commit(
    context: Context,
    objects: Objects,
    found: dict[Uid, Record],
    old: dict[Uid, Record],
    ours: Oid | None,
) -> Oid:
    blobs = {
        layout.record_path(SESSIONS, uid): trees.add_record(objects, found[uid], "the checkpoint")
        if uid in found
        else None
        for uid in found.keys() | old.keys()
        if found.get(uid) != old.get(uid)
    }
    base = objects.root(ours) if ours and old else trees.empty(objects)
    return objects.add_commit(trees.replace(objects, base, blobs), [], context.actor, "Sessions")


def _is_news(stored: Record, copy: Record) -> bool:
    changed = [key for key, register in merge(stored, copy).items() if stored.get(key) != register]
    return any(key not in _MINOR for key in changed) or latest(copy) > latest(stored) + _STALE


def _is_newer_format(objects: Objects, commit: Oid) -> bool:
    try:
        trees.read_meta(objects, objects.root(commit), "").require_writable("")
    except BeadsError as error:
        return isinstance(error, NewerFormat)
    return False


def scrub(context: Context, objects: Objects, secrets: Sequence[Secret]) -> None:
    """Take secrets out of every session. The caller holds the write lock, and publishes."""
    from gitbeads.store import scrubbing

    with write_lock(context.repo, "sessions.lock"):
        for uid, record in everything(context, objects).items():
            clean = scrubbing.scrubbed(record, secrets, last=True)
            draft = Draft(clean, next_time(clean, times.now()), "")
            # These quote only the start of a text, which may be part of the secret.
            draft.set("steps", None)
            draft.set("unheard", None)
            draft.set("seen_tip", None)  # a commit of the old history
            save_copy(context, uid, draft.record)
