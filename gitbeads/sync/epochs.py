"""Starting the history again without a secret; and again, if more of it comes in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from gitbeads.engine import fetched, refresh, session_store
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import DamagedData, LostRace
from gitbeads.git import log
from gitbeads.git.lock import write_lock
from gitbeads.git.objects import Objects
from gitbeads.model import ids, times
from gitbeads.model.records import Draft, merge, next_time, same, value_of
from gitbeads.model.secrets import Secret, out_of
from gitbeads.model.types import Oid
from gitbeads.store import (
    history,
    known_secrets,
    layout,
    lineage,
    meta,
    places,
    purges,
    scrubbing,
    trees,
)
from gitbeads.store.contests import BOOKKEEPING, name_of
from gitbeads.store.known_secrets import Known
from gitbeads.store.layout import MAIN

#: A search stops at these. One that is forgotten only makes it longer.
_REMEMBERED_TIPS = 100


@dataclass
class PurgeReport:
    #: The records that held it, by id or key, and the sessions, recordings and snapshots.
    records: list[str] = field(default_factory=list)
    #: How many histories came before the new one.
    epoch: int = 0
    dry_run: bool = False
    #: Whether any version of any record, or a commit message, had it.
    in_history: bool = False


def meta_of(objects: Objects, commit: Oid) -> meta.Meta:
    found = trees.read_meta(objects, objects.root(commit), "this clone")
    found.require_writable("this clone")
    return found


def start_anew(
    space: Workspace,
    secrets: Sequence[Secret],
    *,
    dry_run: bool = False,
    only_if_found: bool = False,
) -> PurgeReport:
    """Overwrite the secrets in every ref of ours, and drop its history."""
    with write_lock(space.repo), Objects(space.repo) as objects:
        merged = fetched.absorb(space, objects)
        if merged.tip is None:
            raise space.not_initialized()
        restart_old_overlays(space, objects, merged.tips)
        tips = {ref: oid for ref, oid in merged.tips.items() if not layout.split_tracking(ref)}
        epoch = 1 + max(meta_of(objects, tip).epoch for tip in tips.values())
        report = PurgeReport([], epoch, dry_run)
        if not dry_run:
            session_store.publish(space, objects)
        known = Known(ids.random_uid())
        known.secrets, known.is_own = list(secrets), True
        known.replaced = known.searched = purges.all_tips(objects)
        where = places.of(objects, secrets, known.searched)
        report.in_history = bool(where) or _is_in_a_message(objects, secrets, known.searched)
        main = objects.root(tips[MAIN])
        roots = {ref: _scrubbed(objects, tip, secrets, report, main) for ref, tip in tips.items()}
        for session in session_store.everything(space, objects).values():
            if scrubbing.scrubbed(session, secrets) != session:
                report.records.append(f"the session {value_of(session, 'session')}")
        if dry_run:
            return report
        if only_if_found and not (report.in_history or report.records):
            return PurgeReport([], epoch - 1)
        main = purges.with_purge(objects, roots[MAIN], known.uid, where, times.now())
        shared = [tip for ref, tip in tips.items() if layout.is_history(ref)]
        roots[MAIN] = lineage.replacing(objects, main, shared)
        known_secrets.save(space.repo, known)
        fetched.note_purge(space)
        for ref in sorted(tips, key=lambda ref: ref != MAIN):
            tree = _on_new_main(objects, roots[ref], tips[MAIN], secrets)
            tips[ref] = _restart(space, objects, ref, tips[ref], tree, epoch)
        session_store.scrub(space, objects, secrets)
        refresh.discard_indexes(space)
    return report


def _is_in_a_message(objects: Objects, secrets: Sequence[Secret], tips: list[str]) -> bool:
    said = [f"{commit.author} {commit.message}" for commit in log.commits(objects.repo, *tips)]
    return bool(out_of(secrets, said) != said)


def _scrubbed(
    objects: Objects, tip: Oid, secrets: Sequence[Secret], report: PurgeReport, main: Oid
) -> Oid:
    tree = objects.root(tip)
    files = scrubbing.scrubbed_files(objects, tree, secrets, None, last=True)
    for path, record in files.items():
        if record and "updated_at" in record:  # so that a file which repeats it is out of date
            draft = Draft(record, next_time(record, times.now()), record["updated_at"][1])
            draft.stamp("updated_at", times.format_utc(draft.time))
            record.update(draft.record)
        if record:  # an overlay has only what its branch changed
            kind, uid = layout.identify(path) or (path, "")
            named = merge(scrubbing.scrubbed(trees.read(objects, main, path), secrets), record)
            if (name := name_of(f"{kind}-{uid[:8]}".rstrip("-"), named)) not in report.records:
                report.records.append(name)
    return scrubbing.applied(objects, tree, files)


def _on_new_main(objects: Objects, tree: Oid, main: Oid, secrets: Sequence[Secret]) -> Oid:
    """An overlay that names no old commit, with whose id a guess at its content could be tested.

    The new main stands in for the one that it began on, if they agree in all that it changed.
    """
    state = trees.read(objects, tree, layout.BRANCH_STATE)
    if not (start := state.get("start")):
        return tree
    under = history.underlay(objects, tree)

    def agrees(path: str) -> bool:
        then = scrubbing.scrubbed(trees.read(objects, under, path), secrets)
        now = trees.read(objects, objects.root(main), path)
        changed = (k for k in trees.read(objects, tree, path) if not k.startswith(BOOKKEEPING))
        return all(same(value_of(then, key), value_of(now, key)) for key in changed)

    fits = under and all(agrees(change.path) for change in trees.diff(objects, None, tree))
    state["start"] = (start[0] + 1, start[1], main if fits else None)
    return scrubbing.applied(objects, tree, {layout.BRANCH_STATE: state})


def _restart(space: Workspace, objects: Objects, ref: str, old: Oid, tree: Oid, epoch: int) -> Oid:
    commit = purges.new_history(objects, tree, epoch, space.actor)
    if not objects.publish(ref, commit, old):
        raise LostRace(f"{ref} moved during the purge", "Run it again.")
    return commit


def restart_old_overlays(space: Workspace, objects: Objects, tips: dict[str, Oid]) -> None:
    """After a purge elsewhere, do the same to the overlays that it did not reach."""
    overlays = [ref for ref in tips if ref.startswith(layout.BRANCHES) or ref == layout.EPHEMERAL]
    if not overlays or not (epoch := meta_of(objects, tips[MAIN]).epoch):
        return
    main = objects.root(tips[MAIN])
    for ref in overlays:
        if meta_of(objects, tips[ref]).epoch < epoch:
            secrets = purges.secrets(objects, purges.records(objects, main))
            tree = scrubbing.without(objects, objects.root(tips[ref]), secrets, main)
            tree = _on_new_main(objects, tree, tips[MAIN], secrets)
            tips[ref] = _restart(space, objects, ref, tips[ref], tree, epoch)


def watch_for(space: Workspace, secrets: Sequence[Secret]) -> None:
    """Have `watch_own` purge secrets that are not here, should they come."""
    known = Known(ids.random_uid())
    known.secrets, known.is_own = list(secrets), True
    known_secrets.save(space.repo, known)


def watch_own(space: Workspace, objects: Objects, key: str) -> bool:
    """Purge again if a remote has a secret at a place that this clone had not seen.

    No other clone can know of such a place. Returns whether it changed anything.
    """
    repo, has_changed = space.repo, False
    for known in known_secrets.every(repo):
        theirs = repo.refs(layout.tracking_folder(key)) if known.is_own else {}
        new = {ref: tip for ref, tip in theirs.items() if tip not in known.searched}
        if not new:
            continue
        searched = [f"^{tip}" for tip in known.searched]
        main, sessions = (layout.tracking_folder(key) + name for name in ("main", "sessions"))
        if known.uid in _purges_of(objects, theirs.get(main)):
            spans = _carried(
                objects, [tip for ref, tip in new.items() if ref != sessions], searched
            )
        else:
            spans = [[*new.values(), *searched]]
        found = {place for span in spans for place in places.of(objects, known.secrets, span)}
        for record in purges.records(objects, objects.root(space.tips()[MAIN])).values():
            found -= set(purges.places_in(record))
        if found:
            start_anew(space, known.secrets)
            space.notify("a secret that was purged here came in again, and was purged again")
            known.is_own, has_changed = False, True  # the new purge watches in its place
        elif sessions in new and places.of(objects, known.secrets, [new[sessions]]):
            with write_lock(repo):  # they have no history to drop
                session_store.scrub(space, objects, known.secrets)
            has_changed = True
        earlier = [tip for tip in known.searched if tip not in theirs.values()]
        known.searched = [*earlier[-_REMEMBERED_TIPS:], *theirs.values()]
        known_secrets.save(repo, known)
    return has_changed


def _carried(objects: Objects, tips: list[Oid], searched: list[str]) -> list[list[str]]:
    """The commits by which clones brought work from before they heard of the purge.

    Those are neither an edit nor a merge. What somebody writes after hearing is their own act.
    """
    commits = log.commits(objects.repo, "--ignore-missing", *tips, *searched) if tips else []
    return [
        [commit.sha, *(f"^{parent}" for parent in commit.parents)]
        for commit in commits
        if len(commit.parents) < 2 and not commit.trailer("Session")
    ]


def _purges_of(objects: Objects, tip: Oid | None) -> set[str]:
    try:
        return set(purges.records(objects, objects.root(tip))) if tip else set()
    except DamagedData:
        return set()
