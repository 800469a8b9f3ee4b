"""Purging a secret: from the issues and their history, and from every other file of ours."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from gitbeads import files
from gitbeads.engine import fetched, session_store
from gitbeads.engine.remote import Remote
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import DamagedData, InvalidInput, NewerFormat
from gitbeads.git import clones, state
from gitbeads.git.lock import write_lock
from gitbeads.git.objects import Objects
from gitbeads.git.repo import read_text
from gitbeads.model import quickjson, secrets
from gitbeads.model.secrets import REPLACEMENT, SHORTEST, Secret
from gitbeads.sessions import markdown, purging, queue, recordings
from gitbeads.sessions.snapshots import purging as snapshots
from gitbeads.store import known_secrets, layout
from gitbeads.store.layout import MAIN, SESSIONS_REF
from gitbeads.sync import epochs, projects
from gitbeads.sync.epochs import PurgeReport

#: These are repositories, so they are rewritten through git and not file by file.
_IN_GIT = (state.STEALTH, state.SNAPSHOTS)


def purge(space: Workspace, text: str, *, dry_run: bool) -> PurgeReport:
    if len(text := text.strip()) < SHORTEST:
        raise InvalidInput(
            f"a secret of under {SHORTEST} characters would match too much", "Give all of it."
        )
    if text in REPLACEMENT:
        raise InvalidInput(f"a purge leaves {REPLACEMENT} behind", "Give the secret itself.")
    space.prepare()
    found = Secret.with_lines(text)
    queue.wait(space.repo)
    recorded = purging.holding(space.repo, found)
    in_snapshots = partial(
        snapshots.rewrite, space.repo, partial(secrets.out_of_file, found), dry_run=True
    )
    # One that is found nowhere may be misspelt, which must not cost the history.
    report = epochs.start_anew(space, found, dry_run=dry_run, only_if_found=not recorded)
    if not (dry_run or recorded or report.records or report.in_history):
        if in_snapshots():
            report = epochs.start_anew(space, found)  # by which other clones hear of it
        else:
            epochs.watch_for(space, found)
    report.records += [f"the recording of {name}" for name in recorded]
    changed = in_snapshots() if dry_run else clean_up(space)
    report.records += [f"the snapshot {name}" for name in changed]
    return report


def clean_up(space: Workspace) -> list[str]:
    """Take the purged secrets out of this clone's other files, and let the old history go.

    Returns the snapshots that held one.
    """
    repo = space.repo
    queue.wait(repo)
    waiting = [known for known in known_secrets.every(repo) if not known.is_cleaned]
    found = [secret for known in waiting for secret in known.secrets]
    with recordings.locked(repo), write_lock(repo):
        _drop_old_history(space)
        for entry in state.TABLE:
            for path in entry.existing(repo) if entry not in _IN_GIT else ():
                _treat(path, entry.purge, found)
        for path in state.strays(repo):
            _treat(path, state.REWRITE, found)
    space.write(lambda transaction: space.triggers.after_commit(transaction.db))
    changed = snapshots.rewrite(repo, partial(secrets.out_of_file, found)) if found else []
    markdown.rewrite(space, partial(secrets.out_of, found))
    projects.drop_own_copies(repo)
    for known in waiting:
        known.is_cleaned = True
        known_secrets.save(repo, known)
    fetched.note_purge(space, done=True)
    return changed


def _drop_old_history(space: Workspace) -> None:
    with Objects(space.repo) as objects:
        tips = space.tips()
        epochs.restart_old_overlays(space, objects, tips)
        epoch = epochs.meta_of(objects, tips[MAIN]).epoch
        session_store.publish(space, objects)
        # The next sync with such a remote fetches what it needs.
        for ref, tip in tips.items():
            remote, local = layout.split_tracking(ref) or ("", "")
            with suppress(DamagedData, NewerFormat):
                if local == MAIN and epochs.meta_of(objects, tip).epoch < epoch:
                    objects.repo.delete_refs(
                        list(objects.repo.refs(layout.tracking_folder(remote)))
                    )
    _drop_copies_as_branches(space)
    data = space.repo.data
    data.delete_refs(list(data.refs(layout.PREVIEW)))
    clones.forget_moves(data, list(data.refs(layout.SHARED, layout.TRACKING, layout.LOCAL)))
    if space.repo.is_stealthy:  # the user's own `git gc` does not reach it
        clones.prune(data)


def _drop_copies_as_branches(space: Workspace) -> None:
    """Where a remote keeps our refs as branches, git has tracking refs and reflogs of its own."""
    repo = space.repo
    for name in repo.remotes():
        if (folder := Remote(space, name).folder).startswith("refs/heads/"):
            place = f"refs/remotes/{name}/{folder.removeprefix('refs/heads/')}"
            ours = {ref: layout.SHARED + ref.removeprefix(place) for ref in repo.refs(place)}
            repo.delete_refs(
                [r for r, own in ours.items() if layout.is_history(own) or own == SESSIONS_REF]
            )


def _treat(path: str, treatment: str, found: Sequence[Secret]) -> None:
    with suppress(FileNotFoundError):
        if treatment == state.DELETE:
            state.remove(path)
        elif treatment == state.EMPTY:
            os.truncate(path, 0)
        elif treatment == state.REWRITE and found:
            inside = [os.path.join(at, name) for at, _, names in os.walk(path) for name in names]
            for file in [path] if os.path.isfile(path) else inside:
                _rewrite(file, found)


def _rewrite(path: str, found: Sequence[Secret]) -> None:
    """Whatever release wrote it. It keeps its mode and its time."""
    try:
        text, status = read_text(path), os.stat(path)
    except PermissionError:  # another user's, which cannot be shown to be clean
        os.unlink(path)
        return
    if (new := "\n".join(_cleaned_lines(text, found))) != text:
        files.replace(path, [new.encode(errors="surrogateescape")])
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _cleaned_lines(text: str, found: Sequence[Secret]) -> Iterator[str]:
    for secret in found:  # once it has been met whole, it is known where it was cut too
        secret.as_in(text)
    for line in text.split("\n"):
        try:
            old = quickjson.loads(line)
        except ValueError:
            yield secrets.out_of(found, line)
        else:
            new = secrets.out_of(found, old)
            yield line if new == old else quickjson.dumps(new, ascii_only=False)
