"""Taking a change back, with a new one."""

from __future__ import annotations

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
from gitbeads.index import requests
from gitbeads.issues.edit import Edit
from gitbeads.model import attention, displaced, origins, records
from gitbeads.model.claims import holder
from gitbeads.model.records import same, value_of
from gitbeads.model.schema import UNDONE
from gitbeads.model.text import some
from gitbeads.model.types import Oid, Record, Uid
from gitbeads.store import layout, trees
from gitbeads.store.layout import ISSUES


def undo(space: Workspace, revision: str | None) -> Entry:
    """Take back a commit, by default this session's latest, with a new one. Returns that commit."""

    def work(transaction: Transaction) -> Entry:
        objects = transaction.objects
        commit = _to_undo(transaction, revision)
        halves = [commit, *_beside(transaction, commit)]
        pairs = [
            pair for half in halves for pair in changed_records(objects, *trees_of(objects, half))
        ]
        # What went to main from an isolated branch was for everybody, and so is taking it back.
        is_shared = trees.find(objects, objects.root(commit.sha), layout.BRANCH_STATE) is None
        is_shared &= any(_is_for_everybody(before, after) for *_, before, after in pairs)
        issues = {uid: (before, after) for kind, uid, before, after in pairs if kind == ISSUES}
        ended = [
            uid
            for uid, (before, after) in issues.items()
            if value_of(after, "closed") and not value_of(before, "closed")
        ]
        for uid in dict.fromkeys([*ended, *issues]) if ended else ():
            if "metadata/request" in (after := issues[uid][1]):
                overtaken.require_as_left(transaction, uid, after)
        under_way = overtaken.under_way(transaction)
        for kind, uid, before, after in pairs:
            if kind != "github":  # without its link, an issue would be pulled in again
                _revert(transaction, kind, uid, before, after, to_main=is_shared)
        stamps = {uid: records.latest(after) for uid, (_, after) in issues.items()}
        for uid in ended:
            overtaken.require_still_wanted(transaction, uid, stamps[uid])
        overtaken.warn_of_workers(transaction, under_way, stamps.items())
        steps = transaction.shared_steps or transaction.steps
        transaction.steps = [(next((uid for uid, _ in steps), ""), f"Undo: {commit.subject}")]
        transaction.trailers["Undoes"] = commit.sha
        return entry_of(objects, commit)

    return space.write(work)


def _beside(transaction: Transaction, commit: Logged) -> list[Logged]:
    """The commit with what the same change did to ephemeral issues, if it did anything."""
    if not (tip := transaction.tips.get(layout.EPHEMERAL)):
        return []
    recent = git_log.commits(transaction.objects.repo, f"-{SEARCHED_COMMITS}", tip)
    return [one for one in recent if one.trailer("Beside") == commit.sha]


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
    undone = set()
    options = ("--no-merges", "--date-order", f"-{SEARCHED_COMMITS}")
    for commit in git_log.commits(transaction.objects.repo, *options, *tips):
        if target := commit.trailer("Undoes"):
            undone.add(target)
        elif (
            commit.trailer("Session") == transaction.context.session
            and commit.sha not in undone
            and commit.parents
            and not commit.trailer("Automatic")
            and not commit.trailer("Beside")
        ):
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


def _revert(
    transaction: Transaction, kind: str, uid: Uid, before: Record, after: Record, *, to_main: bool
) -> None:
    edit = Edit(transaction, uid) if kind == ISSUES else None
    draft = edit.draft if edit else transaction.draft(kind, uid)
    has_moved_on = draft.record != after
    if edit and "id" not in before:  # it may have been made permanent, and not made
        before = transaction.before_it_was_shared(uid, after) or before
    if edit and "id" not in before and "id" in after:
        if others := overtaken.builders(transaction, uid, draft.record, after):
            raise LostRace(
                f"{some(others)} built on {edit.name} since it was made; nothing was undone",
                f"See `git beads show {edit.name}`."
                if edit.is_request
                else f"To remove it all the same, run `git beads delete {edit.name}`.",
            )
        _stop_landing(edit)
        edit.set_state("deleted", {"at": edit.now, "by": draft.actor, "reason": UNDONE})
    else:
        # What the change has displaced since is somebody's later word than what it replaced.
        rivals: Record = {
            lost.field: (0, lost.actor, lost.value)
            for lost in displaced.unsettled(draft.record)
            if lost.key not in after
        }
        for key in after:
            was, became = value_of(rivals if key in rivals else before, key), value_of(after, key)
            if key.startswith(NOISE) or same(was, became):
                continue
            if key == "closed" and was and is_anothers(transaction, draft.record):
                raise LostRace(
                    f"somebody else has claimed {draft.get('id')} since; nothing was undone",
                    f"To close it all the same, run `git beads close {draft.get('id')}`.",
                )
            if key.startswith("claim/") and was and holder(draft.record):
                continue  # somebody else holds the issue by now
            # A claim that was renewed or confirmed since is still the one that was made.
            if same(draft.get(key), became) or (key.startswith("claim/") and not was):
                if key in rivals:
                    if edit:
                        edit.bring_back(key, was)
                    draft.stamp_as_before(key, rivals)
                    what = displaced.called(key, is_request=bool(edit and edit.is_request))
                    transaction.notices.append(
                        f"{rivals[key][1]} gave another {what} at the same time, which now stands"
                    )
                elif edit and key == "closed" and was and has_moved_on:
                    edit.bring_back(key, was)
                elif key not in ("status", "assignee") or not is_anothers(
                    transaction, draft.record
                ):
                    origins.set_again(draft, key, before)
                else:
                    transaction.notices.append(
                        f"{key} of {draft.get('id')} stays, as somebody else has claimed it"
                    )
            elif not same(draft.get(key), was):
                transaction.notices.append(
                    f"{key} of {draft.get('id') or kind} has changed since, and was left as it is"
                )
        displaced.unsettle(draft, before, after)
        attention.call_again(draft, before, after)
        proof.revive_check(draft, before, after)
    if edit:
        edit.to_main = to_main
        edit.save_restored("Undo")
    else:
        transaction.save(kind, uid, draft, "Undo")


def _stop_landing(removed: Edit) -> None:
    """For the gate of an approval: another clone may be landing the work at this moment."""
    details = removed.draft.get("metadata/request") if removed.is_request else {}
    if details.get("closes") and (about := requests.subject(removed.db, removed.uid)):
        work = Edit(removed.transaction, about)
        work.to_main = True
        work.stand_against_landing()
        work.keep("Undo")
