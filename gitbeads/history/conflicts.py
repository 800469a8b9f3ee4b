"""Values that concurrent edits displaced. History is read for this report, never for the merge."""

from __future__ import annotations

from dataclasses import replace

from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.git import log as git_log
from gitbeads.git.objects import Objects
from gitbeads.history.log import SEARCHED_COMMITS, tips_in_view
from gitbeads.index import losses
from gitbeads.issues.edit import Edit
from gitbeads.model import displaced
from gitbeads.model.types import Uid, Value
from gitbeads.store import history, trees
from gitbeads.store.contests import Conflict
from gitbeads.store.join import Join, view_of
from gitbeads.store.layout import ISSUES


def conflicts(space: Workspace, typed: str | None) -> list[Conflict]:
    """The values that concurrent edits displaced, where nobody has written the field since."""
    wanted = typed and space.uid_of(typed)
    tips = tips_in_view(space)
    found: dict[tuple[str, str, str], Conflict] = {}
    base_texts: dict[tuple[str, str, str], str | None] = {}
    with Objects(space.repo) as objects:
        now = view_of(objects, *(objects.root(tip) for tip in tips))
        for commit in git_log.commits(objects.repo, "--merges", f"-{SEARCHED_COMMITS}", *tips):
            ours, theirs = commit.parents[:2]
            join = Join(objects)
            merged = join.roots(objects.root(ours), objects.root(theirs))
            paths = [path for path in join.blended if not wanted or wanted in path]
            bases = objects.repo.merge_bases(ours, theirs) if paths else []
            for path in paths:
                then, current = (trees.read(objects, tree, path) for tree in (merged, now))
                for conflict in history.conflicts(objects, bases, ours, theirs, [path]):
                    key = (conflict.uid, conflict.field, repr(conflict.displaced))
                    base_texts[key] = conflict.base
                    is_as_merged = current.get(conflict.field) == then[conflict.field]
                    if is_as_merged or _lost_again(found, conflict):
                        found.setdefault(key, conflict)
    # A record keeps its losers through a purge, a text merge, and any number of later merges.
    for lost in space.read(lambda db: losses.find(db, uid=wanted or None)):
        key = (lost["uid"], lost["field"], repr(lost["displaced"]))
        found.setdefault(key, Conflict(**lost, displaced_in=tips[-1], base=base_texts.get(key)))
    return list(found.values())


def _lost_again(later: dict[tuple[str, str, str], Conflict], conflict: Conflict) -> bool:
    """Whether the winner was itself displaced by a later merge, as when three clones disagree."""
    return (conflict.uid, conflict.field, repr(conflict.kept)) in later


def restore(space: Workspace, conflict: Conflict, *, keep: bool, text: str | None) -> Value:
    """Write the displaced value again; with `keep`, the winner; or a `text` in place of both.

    Each settles the conflict. Returns the value.
    """
    if text is not None and conflict.both() is None:
        raise InvalidInput(f"the {conflict.field} is no long text", "Keep it, or restore it.")

    def work(transaction: Transaction) -> Value:
        uid = Uid(conflict.uid)
        verb = "Mix" if text is not None else "Keep" if keep else "Restore"
        summary = f"{verb} the {conflict.field} of {conflict.id}"
        edit = Edit(transaction, uid) if conflict.kind == ISSUES else None
        draft = edit.draft if edit else transaction.draft(conflict.kind, uid)
        as_it_stands = replace(conflict, kept=draft.get(conflict.field))
        value = as_it_stands.settled(keep=keep) if text is None else text
        write = edit.bring_back if edit else draft.stamp
        write(conflict.field, value)
        displaced.settle(draft, decided=True)
        if edit:
            edit.save_restored(summary)
        else:
            transaction.save(conflict.kind, uid, draft, summary)
        return value

    return space.write(work)
