"""Purging a secret: overwrite it, and start a history that never had it."""

from __future__ import annotations

import glob
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce

from gitbeads import files
from gitbeads.engine import background, fetched, refresh, session_store
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import DamagedData, InvalidInput, NewerFormat
from gitbeads.git.lock import write_lock
from gitbeads.git.objects import Objects
from gitbeads.git.repo import read_text
from gitbeads.model import quickjson, times
from gitbeads.model.records import Draft, next_time
from gitbeads.model.secrets import SHORTEST, Secret
from gitbeads.model.text import to_json
from gitbeads.model.types import Oid
from gitbeads.sessions import markdown, purging, queue
from gitbeads.sessions.snapshots import purging as snapshot_purging
from gitbeads.store import layout, purges
from gitbeads.store.contests import name_of
from gitbeads.store.layout import MAIN
from gitbeads.sync import daemon
from gitbeads.sync.epochs import meta_of, restart, restart_old_overlays


@dataclass
class PurgeReport:
    #: The records that held it, by id or key, and the recordings. It may also have been in the
    #: history alone.
    records: list[str] = field(default_factory=list)
    #: How many histories came before the new one.
    epoch: int = 0
    dry_run: bool = False


def purge(space: Workspace, text: str, *, dry_run: bool) -> PurgeReport:
    if len(text.strip()) < SHORTEST:
        raise InvalidInput(
            f"a secret of under {SHORTEST} characters would match too much", "Give all of it."
        )
    space.prepare()
    secret = Secret.of(text)
    queue.wait(space.repo)
    recorded = purging.holding(space.repo, secret)
    with write_lock(space.repo), Objects(space.repo) as objects:
        merged = fetched.absorb(space, objects)
        if merged.tip is None:
            raise space.not_initialized()
        restart_old_overlays(space, objects, merged.tips)
        tips = {ref: oid for ref, oid in merged.tips.items() if layout.is_history(ref)}
        report = PurgeReport(
            [], 1 + max(meta_of(objects, tip).epoch for tip in tips.values()), dry_run
        )
        roots = {ref: _scrubbed(objects, tip, secret, report) for ref, tip in tips.items()}
        report.records += [f"the recording of {name}" for name in recorded]
        if dry_run:
            return report
        main = purges.with_secret(
            objects, roots[MAIN], secret, times.now(), secret.removed_from(space.actor)
        )
        roots[MAIN] = purges.replacing(objects, main, tips.values())
        fetched.note_purge(space)
        for ref in sorted(tips, key=lambda ref: ref != MAIN):
            restart(space, objects, ref, tips[ref], roots[ref], report.epoch)
        session_store.scrub(space, objects, [secret])
        refresh.discard_indexes(space)
    clean_up(space)
    background.hold_back(space, False)
    return report


def _scrubbed(objects: Objects, tip: Oid, secret: Secret, report: PurgeReport) -> Oid:
    tree = objects.root(tip)
    files = purges.scrubbed_files(objects, tree, [secret], None, last=True)
    for path, record in files.items():
        if record and "updated_at" in record:  # so that a file which repeats it is out of date
            draft = Draft(record, next_time(record, times.now()), record["updated_at"][1])
            draft.stamp("updated_at", times.format_utc(draft.time))
            record.update(draft.record)
        if record and (name := name_of(path, record)) not in report.records:
            report.records.append(name)
    return purges.applied(objects, tree, files)


def _without(secrets: list[Secret], content: bytes) -> bytes:
    text = content.decode(errors="surrogateescape")
    for secret in secrets:
        text = secret.removed_from(text)
    return text.encode(errors="surrogateescape")


def clean_up(space: Workspace) -> None:
    """Take the purged secrets out of this clone's other files, and let the old history go."""
    repo = space.repo
    with write_lock(repo), Objects(repo) as objects:
        tips = space.tips()
        secrets = purges.secrets(objects, objects.root(tips[MAIN]))
        epoch = meta_of(objects, tips[MAIN]).epoch
        session_store.publish(space, objects)
        # The next sync with such a remote fetches what it needs.
        for ref, tip in tips.items():
            remote, local = layout.split_tracking(ref) or ("", "")
            with suppress(DamagedData, NewerFormat):
                if local == MAIN and meta_of(objects, tip).epoch < epoch:
                    objects.repo.delete_refs(
                        list(objects.repo.refs(layout.tracking_folder(remote)))
                    )
    space.write(lambda transaction: space.after_commit(transaction.db))
    queue.wait(repo)
    purging.purge(repo, secrets)
    for secret in secrets:
        markdown.rewrite(space, secret.removed_from)
    snapshot_purging.rewrite(repo, lambda content: _without(secrets, content))
    for path in glob.glob(f"{glob.escape(repo.common_dir)}/beads-saved-*.jsonl"):
        lines = map(quickjson.loads, read_text(path).split("\n")[:-1])
        kept = reduce(lambda records, secret: secret.removed_from(records), secrets, list(lines))
        files.replace(path, [(to_json(record) + "\n").encode() for record in kept])
    daemon.discard_log(repo)
    fetched.note_purge(space, done=True)
