"""Joining what was fetched into our refs, and saying what came of it."""

from __future__ import annotations

import os
from contextlib import closing, suppress
from dataclasses import dataclass, field

from gitbeads.engine import remotes, session_store, strangers
from gitbeads.engine.context import Context
from gitbeads.errors import (
    BeadsError,
    DamagedData,
    LimitExceeded,
    NewerFormat,
    NoRemote,
)
from gitbeads.git import revisions, state
from gitbeads.git.objects import Objects
from gitbeads.index import database
from gitbeads.model.secrets import Secret
from gitbeads.model.text import one_line, to_json
from gitbeads.model.types import Oid
from gitbeads.store import history, layout
from gitbeads.store.contests import Conflict

_SHOWN = 10


@dataclass
class Merged:
    """Our refs, before and after they took in what had been fetched."""

    tips: dict[str, Oid]
    old_tips: dict[str, Oid]
    conflicts: list[Conflict] = field(default_factory=list)
    #: Why a tracking ref could not be joined.
    faults: dict[str, BeadsError] = field(default_factory=dict)
    purged: bool = False
    #: The secrets that main and some remote had not both been purged of.
    secrets: list[Secret] = field(default_factory=list)

    @property
    def tip(self) -> Oid | None:
        return self.tips.get(layout.MAIN)

    @property
    def moved(self) -> list[str]:
        return [ref for ref, oid in self.tips.items() if oid != self.old_tips.get(ref)]


def join_fetched(context: Context, objects: Objects, tips: dict[str, Oid]) -> Merged:
    """Work out, in memory, our refs with every tracking ref joined into them."""
    if unfetched := remotes.incomplete(context, tips):
        context.notify("this partial clone lacks records that a fetch named; run `git beads sync`")
        tips = {ref: oid for ref, oid in tips.items() if ref not in unfetched}
    merged = Merged(dict(tips), tips)
    # Each main goes first, as it says what the overlays must be purged of.
    for tracking, theirs in sorted(tips.items(), key=lambda tip: ("/branches/" in tip[0], tip)):
        remote, ref = layout.split_tracking(tracking) or ("", "")
        if not ref or (ours := merged.tips.get(ref)) == theirs:
            continue
        try:
            if error := strangers.refusal(context, objects, remote, _with_a_main(tips)):
                raise error
            main = None if ref == layout.MAIN else merged.tip
            joined = history.join_commits(objects, ours, theirs, remote, context.actor, main=main)
        except (DamagedData, LimitExceeded, NewerFormat, NoRemote) as fault:
            merged.faults[tracking] = fault
            continue
        merged.tips[ref] = joined.tip
        merged.conflicts += joined.conflicts
        merged.purged |= joined.purged
        merged.secrets += joined.secrets if ref == layout.MAIN else []
        report_set_aside(context, joined.set_aside)
        for remark in joined.remarks[:_SHOWN]:
            context.notify(remark)
    return merged


def absorb(context: Context, objects: Objects) -> Merged:
    """Commit the join of what was fetched. The caller holds the write lock."""
    while True:
        if (tips := context.tips()) and layout.MAIN not in tips and restore_main(context, objects):
            context.notify(f"{layout.MAIN} had been deleted, and was put back")
            continue
        if _restore_overwritten(context, objects, tips):
            continue
        merged = join_fetched(context, objects, tips)
        old = merged.old_tips
        if merged.purged or merged.secrets:
            note_purge(context)
            session_store.scrub(context, objects, merged.secrets)
        if all(objects.publish(ref, merged.tips[ref], old.get(ref)) for ref in merged.moved):
            return merged


def _with_a_main(tips: dict[str, Oid]) -> dict[str, Oid]:
    """A clone that has no main yet is the project of the first remote that has one."""
    mains = (
        tip
        for ref, tip in sorted(tips.items())
        if ref.endswith("/main") and "/branches/" not in ref
    )
    first = tips.get(layout.MAIN) or next(mains, None)
    return tips | {layout.MAIN: first} if first else tips


def _restore_overwritten(context: Context, objects: Objects, tips: dict[str, Oid]) -> bool:
    """Join back what a fetch took from main, where some refspec lets a fetch write there."""
    tip = tips.get(layout.MAIN)
    if not tip or not remotes.overwriting(context.repo) or not (last := last_whole_tip(context)):
        return False
    joined = history.join_commits(objects, tip, last, "this clone", context.actor)
    if joined.tip == tip or not objects.publish(layout.MAIN, joined.tip, tip):
        return False
    context.notify(f"a fetch had overwritten {layout.MAIN}; this clone's changes were put back")
    return True


def _purge_file(context: Context) -> str:
    return state.PURGE_PENDING.path(context.repo)


def note_purge(context: Context, *, done: bool = False) -> None:
    """Keep in mind, through a crash, that this clone's own files have yet to be cleaned."""
    open(_purge_file(context), "w").close()
    if done:
        os.unlink(_purge_file(context))


def is_purge_pending(context: Context) -> bool:
    return os.path.exists(_purge_file(context))


def last_whole_tip(context: Context) -> Oid | None:
    """Main's commit as the index last knew it, if git still has all of it."""
    last = ""
    if db := database.existing(context.index_path):
        with closing(db), suppress(*database.FAULTS):
            last = database.get_state(db, "tips").partition(" ")[0]
    commit = context.repo.data.resolve(last) if last else None
    if commit and not revisions.are_whole(context.repo.data, [commit]):
        return None
    return commit


def is_main_garbled(context: Context) -> bool:
    """Whether main's file is there, and holds no commit's id."""
    data = context.repo.data
    return os.path.isfile(os.path.join(data.common_dir, layout.MAIN)) and not data.ref(layout.MAIN)


def restore_main(context: Context, objects: Objects) -> bool:
    """Put a lost main back from the index, which also knows what was never pushed.

    The caller holds the write lock.
    """
    if is_main_garbled(context):
        os.unlink(os.path.join(objects.repo.common_dir, layout.MAIN))
    commit = last_whole_tip(context)
    return commit is not None and objects.publish(layout.MAIN, commit, None)


def report(context: Context, merged: Merged) -> None:
    for error in merged.faults.values() if merged.tip else ():
        context.notify(f"fetched changes were not taken in: {error.message}. {error.hint}")
    if merged.purged:
        context.notify(
            "the history of the issues was purged elsewhere; your changes are kept. "
            "Run `git gc --prune=now` to remove the old history from this clone"
        )
    for conflict in merged.conflicts[:_SHOWN]:
        context.notify(describe(conflict))
    if (more := len(merged.conflicts) - _SHOWN) > 0:
        context.notify(f"{more:,} more values were displaced; `git beads conflicts` lists them")


def describe(conflict: Conflict) -> str:
    kept, displaced = (
        one_line(to_json(value), 60) for value in (conflict.kept, conflict.displaced)
    )
    return (
        f"{conflict.id}: both sides changed {conflict.field}; kept {kept} ({conflict.kept_by}) "
        f"over {displaced} ({conflict.displaced_by}); see `git beads conflicts`"
    )


def report_set_aside(context: Context, blobs: list[tuple[str, str]]) -> None:
    for path, reason in blobs[:_SHOWN]:
        context.notify(f"set aside a malformed record at {path}: {reason}")
    if len(blobs) > _SHOWN:
        context.notify(f"set aside {len(blobs) - _SHOWN:,} more malformed records")
