"""Taking a change back, with a new one."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from gitbeads.engine.lifecycle import proof
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput, LostRace, NotFound
from gitbeads.git import log as git_log
from gitbeads.git.log import Logged
from gitbeads.git.objects import Objects
from gitbeads.history import overtaken
from gitbeads.history.log import NOISE, SEARCHED_COMMITS, Entry, changed_records, entry_of, trees_of
from gitbeads.history.overtaken import is_anothers
from gitbeads.index import queries, requests
from gitbeads.issues.edit import WIRING, Edit
from gitbeads.model import attention, displaced, origins, records
from gitbeads.model.claims import holder
from gitbeads.model.limits import UNTIL_MERGED
from gitbeads.model.records import Draft, same, value_of
from gitbeads.model.schema import UNDONE
from gitbeads.model.text import some
from gitbeads.model.types import Oid, Record, Uid
from gitbeads.store import layout, trees
from gitbeads.store.layout import ISSUES


class _Change(NamedTuple):
    """What a commit did to one record."""

    kind: str
    uid: Uid
    before: Record
    after: Record
    #: What went to main from an isolated branch was for everybody, and so is taking it back.
    to_main: bool

    @property
    def is_rewiring(self) -> bool:
        changed = (key for key in self.after if self.after[key] != self.before.get(key))
        return any(key.startswith(WIRING) for key in changed)

    @property
    def is_ending(self) -> bool:
        return bool(value_of(self.after, "closed") and not value_of(self.before, "closed"))


def undo(space: Workspace, revision: str | None) -> Entry:
    """Take back a commit, by default this session's latest, with a new one. Returns that commit."""

    def work(transaction: Transaction) -> Entry:
        commit = _to_undo(transaction, revision)
        halves = [commit, *_beside(transaction, commit)]
        changes = [one for half in halves for one in _changes(transaction.objects, half)]
        issues = sorted((c for c in changes if c.kind == ISSUES), key=lambda c: not c.is_ending)
        for one in issues:
            if "metadata/request" not in one.after:
                overtaken.require_not_taken(transaction, one.uid, one.before, one.after)
            elif issues[0].is_ending:
                overtaken.require_as_left(transaction, one.uid, one.after, commit.sha)
        under_way = overtaken.under_way(transaction)
        reverted = [_revert(transaction, one) for one in changes]
        for one in issues:
            if one.is_ending:
                overtaken.require_still_wanted(transaction, one.uid, records.latest(one.after))
        # Only now, as a change of order that is half taken back has a cycle.
        if rewired := [one.uid for one in issues if one.is_rewiring]:
            rows = (queries.row_of(transaction.db, uid) for uid in rewired)
            Edit(transaction, rewired[0]).warn_of_cycles([*filter(None, rows)])
        overtaken.warn_of_workers(transaction, under_way, (one.uid for one in issues))
        steps = transaction.shared_steps or transaction.steps
        transaction.steps = [(next((uid for uid, _ in steps), ""), f"Undo: {commit.subject}")]
        transaction.trailers["Undoes"] = commit.sha
        entry = entry_of(transaction.objects, commit)
        return entry if any(reverted) else replace(entry, changes=[])

    return space.write(work)


def _changes(objects: Objects, commit: Logged) -> list[_Change]:
    pairs = list(changed_records(objects, *trees_of(objects, commit)))
    to_main = trees.find(objects, objects.root(commit.sha), layout.BRANCH_STATE) is None
    to_main &= any(_is_for_everybody(before, after) for *_, before, after in pairs)
    # Without its link to a forge, an issue would be pulled in again.
    return [_Change(*pair, to_main) for pair in pairs if pair[0] != "github"]


def _beside(transaction: Transaction, commit: Logged) -> list[Logged]:
    """The commits with the rest of the same change: its ephemeral part, or main's part."""
    objects, found = transaction.objects, []
    is_of_branch = trees.find(objects, objects.root(commit.sha), layout.BRANCH_STATE)
    for ref in (layout.MAIN, layout.EPHEMERAL) if is_of_branch else (layout.EPHEMERAL,):
        if tip := transaction.tips.get(ref):
            found += git_log.commits(objects.repo, f"-{SEARCHED_COMMITS}", tip)
    return [one for one in found if one.trailer("Beside") == commit.sha]


def _to_undo(transaction: Transaction, revision: str | None) -> Logged:
    space, repo = transaction.context, transaction.objects.repo
    if revision is not None:
        found = git_log.commits(repo, "-1", oid) if (oid := repo.resolve(revision)) else []
        if (
            not found
            or trees.find(transaction.objects, transaction.objects.root(found[0].sha), layout.META)
            is None
        ):
            raise NotFound(f"{revision!r} is not a commit of the issues", "See `git beads log`.")
        if len(found[0].parents) != 1:
            raise InvalidInput(
                f"{revision} is a merge, or the first commit", "Name a change from `git beads log`."
            )
        overtaken.require_in_history(transaction, found[0].sha)
        return found[0]
    layers = space.layers(transaction.tips)
    shared = [transaction.tips[ref] for ref in layers if ref != layout.EPHEMERAL]
    local = [transaction.tips[ref] for ref in layers if ref == layout.EPHEMERAL]
    latest = [one for tips in (shared, local) if tips and (one := _latest(transaction, tips))]
    if not latest:
        raise NotFound(
            "this session has no recent change to undo", "Name a commit from `git beads log`."
        )
    if len(latest) == 1:
        return latest[0]
    return max(latest, key=lambda commit: (commit.committed, _stamp(transaction.objects, commit)))


def _latest(transaction: Transaction, tips: list[Oid]) -> Logged | None:
    """This session's last change in some histories that has not been undone."""
    options = ("--no-merges", "--date-order", f"-{SEARCHED_COMMITS}")
    recent = git_log.commits(transaction.objects.repo, *options, *tips)
    undone_by: dict[str, list[str]] = {}
    for commit in recent:
        if not commit.trailer("Beside"):
            undone_by.setdefault(commit.trailer("Undoes"), []).append(commit.sha)

    def stands(sha: str) -> bool:
        return not any(map(stands, undone_by.get(sha, ())))

    own = (one for one in recent if one.trailer("Session") == transaction.context.session)
    for commit in own:
        is_a_change = not any(map(commit.trailer, ("Undoes", "Automatic", "Beside")))
        if is_a_change and commit.parents and stands(commit.sha):
            return commit
    return None


def _stamp(objects: Objects, commit: Logged) -> int:
    """A commit's own time is only in seconds."""
    pairs = changed_records(objects, *trees_of(objects, commit))
    return max((records.latest(after) for *_, after in pairs), default=0)


def _is_for_everybody(before: Record, after: Record) -> bool:
    shared = ("metadata/request", "handoff", "claim/")
    return "metadata/request" in after or any(
        key.startswith(shared) and after[key] != before.get(key) for key in after
    )


def _revert(transaction: Transaction, change: _Change) -> bool:
    """Returns whether anything was left to take back."""
    kind, uid, before, after, to_main = change
    edit = Edit(transaction, uid) if kind == ISSUES else None
    draft = edit.draft if edit else transaction.draft(kind, uid)
    if edit and "id" not in before:  # it may have been made permanent, and not made
        before = transaction.before_it_was_shared(uid, after) or before
    if edit and "id" not in before and "id" in after:
        _remove(edit, after)
    else:
        _set_back(transaction, edit, draft, change._replace(before=before))
        displaced.unsettle(draft, before, after)
        attention.call_again(draft, before, after)
        proof.revive_check(draft, before, after)
    if edit:
        edit.to_main = to_main
        edit.save("Undo")
    else:
        transaction.save(kind, uid, draft, "Undo")
    return bool(draft.changed)


def _set_back(transaction: Transaction, edit: Edit | None, draft: Draft, change: _Change) -> None:
    """Give each key its earlier value, unless it has changed again."""
    before, after, warn = change.before, change.after, transaction.notices.append
    name, has_moved_on = draft.get("id") or change.kind, draft.record != after
    # What the change has displaced since is somebody's later word than what it replaced.
    rivals: Record = {
        lost.field: (0, lost.actor, lost.value)
        for lost in displaced.unsettled(draft.record)
        if lost.key not in after
    }
    details = value_of(after, "metadata/request")
    is_approval = isinstance(details, dict) and details.get("approved")
    for key in after:
        was, became = value_of(rivals if key in rivals else before, key), value_of(after, key)
        if key.startswith(NOISE) or same(was, became):
            continue
        if key == "closed" and was and is_anothers(transaction, draft.record):
            raise LostRace(
                f"somebody else has claimed {name} since; nothing was undone",
                f"To close it all the same, run `git beads close {name}`.",
            )
        held = holder(draft.record) if key.startswith("claim/") and was else None
        if held and (held.key, held.lease) != (key, UNTIL_MERGED):
            continue  # it was only renewed, or somebody else holds the issue by now
        # A claim that was renewed or confirmed since is still the one that was made.
        if not (same(draft.get(key), became) or (key.startswith("claim/") and not was)):
            if not same(draft.get(key), was):
                warn(f"{key} of {name} has changed since, and was left as it is")
        elif key in rivals:
            if edit:
                edit.bring_back(key, was)
            draft.stamp_as_before(key, rivals)
            what = displaced.called(key, is_request=bool(edit and edit.is_request))
            warn(f"{rivals[key][1]} gave another {what} at the same time, which now stands")
        elif is_approval:  # like it, this loses to a rejection that was not seen
            draft.set_weakly(key, was)
        elif edit and key == "closed" and was and has_moved_on:
            edit.bring_back(key, was)
        elif key in ("status", "assignee") and is_anothers(transaction, draft.record):
            warn(f"{key} of {name} stays, as somebody else has claimed it")
        else:
            origins.set_again(draft, key, before)


def _remove(edit: Edit, made: Record) -> None:
    if others := overtaken.builders(edit.transaction, edit.uid, edit.draft.record, made):
        raise LostRace(
            f"{some(others)} built on {edit.name} since it was made; nothing was undone",
            f"See `git beads show {edit.name}`."
            if edit.is_request
            else f"To remove it all the same, run `git beads delete {edit.name}`.",
        )
    _stop_landing(edit)
    edit.set_state("deleted", {"at": edit.now, "by": edit.draft.actor, "reason": UNDONE})


def _stop_landing(removed: Edit) -> None:
    """For the gate of an approval: another clone may be landing the work at this moment."""
    details = removed.draft.get("metadata/request") if removed.is_request else {}
    if details.get("closes") and (about := requests.subject(removed.db, removed.uid)):
        work = Edit(removed.transaction, about)
        work.to_main = True
        work.stand_against_landing()
        work.keep("Undo")
