"""Who changed what, when, and from what; and taking a change back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from gitbeads.engine import at_time
from gitbeads.engine.lifecycle.work import is_verdict
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput, LostRace, NotFound
from gitbeads.git import log as git_log
from gitbeads.git.log import Logged
from gitbeads.git.objects import Objects
from gitbeads.index import graph, requests
from gitbeads.issues.edit import Edit
from gitbeads.model import attention, boxes, displaced, origins, records, spells, times
from gitbeads.model.claims import holder
from gitbeads.model.moves import DONE
from gitbeads.model.records import merge, same, value_of
from gitbeads.model.schema import ME, UNDONE
from gitbeads.model.text import some
from gitbeads.model.types import Oid, Record, Uid, Value
from gitbeads.store import history, layout, trees
from gitbeads.store.join import view_of
from gitbeads.store.layout import ISSUES, MAIN

#: Keys that change with others, and say nothing by themselves.
_NOISE = (
    *("updated_at", "imported", "closes/", "later/", "landed/", "purged/"),
    *(displaced.PREFIX, spells.PREFIX, attention.UNMEANT),
)
SEARCHED_COMMITS = 500


@dataclass
class Change:
    """One register. `field` is its key, such as `title`, `closed` or `label/backend`."""

    kind: str
    id: str
    field: str
    old: Value
    new: Value
    actor: str
    #: For a tick, the text of its line.
    about: str = ""


@dataclass
class Entry:
    commit: str
    created_at: str
    actor: str
    session: str
    summary: str
    changes: list[Change]


def tips_in_view(space: Workspace) -> list[Oid]:
    """The commits whose history is in view."""
    space.catch_up()
    tips = space.tips()
    return [tips[ref] for ref in space.layers(tips)] if MAIN in tips else list(tips.values())


def _pairs(
    objects: Objects, old: Oid | None, new: Oid, path: str | None = None
) -> Iterator[tuple[str, Uid, Record, Record]]:
    """(kind, uid, before, after) of each record that differs between two trees."""
    under = history.underlay(objects, new)
    for found in [path] if path else (change.path for change in trees.diff(objects, old, new)):
        if (place := layout.identify(found)) and place[0] not in layout.OF_PURGES:
            base = trees.read(objects, under, found)
            before, after = (merge(base, trees.read(objects, tree, found)) for tree in (old, new))
            yield *place, before, after


def _changes(objects: Objects, old: Oid | None, new: Oid, path: str | None = None) -> list[Change]:
    changes = []
    for kind, uid, before, after in _pairs(objects, old, new, path):
        either = before | after
        name = str(
            value_of(either, "id")
            or value_of(either, "key")
            or (uid[:12] if kind == ISSUES else kind)
        )
        for key in sorted(either, key=lambda key: (key not in ("id", "title"), key)):
            was, now = value_of(before, key), value_of(after, key)
            if not key.startswith(_NOISE) and not same(was, now):
                about = _ticked_line(key, after) or _ticked_line(key, before)
                changes.append(Change(kind, name, key, was, now, either[key][1], about))
    return changes


def _ticked_line(key: str, record: Record) -> str:
    criteria = value_of(record, "acceptance_criteria")
    if not (key.startswith("tick/") and isinstance(criteria, str)):
        return ""
    return next((box.text for box in boxes.find(criteria) if key == f"tick/{box.key}"), "")


def _trees(objects: Objects, commit: Logged) -> tuple[Oid | None, Oid]:
    """The trees before and after a commit. A shallow clone's first commit has none before."""
    return objects.root(commit.parents[0]) if commit.parents else None, objects.root(commit.sha)


def _entry(objects: Objects, commit: Logged, path: str | None = None) -> Entry:
    changes = _changes(objects, *_trees(objects, commit), path)
    when = times.format_utc(commit.committed * times.SECOND)
    return Entry(
        commit.sha, when, commit.author, commit.trailer("Session"), commit.subject, changes
    )


def log(
    space: Workspace,
    typed: str | None,
    limit: int | None,
    since: str | None = None,
    author: str | None = None,
) -> list[Entry]:
    """The changes to one issue, or to everything, newest first."""
    path = None
    if typed is not None:
        uid = space.uid_of(typed)
        path = layout.record_path(ISSUES, uid)
    if space.copy_of:
        space.notify("--from fetches no history; use a clone to see it")
        return []
    options = ["--no-merges", "--full-history", "--date-order", *tips_in_view(space)]
    if space.at is not None:
        options.append(f"--min-age={at_time.moment(space.repo, space.at)}")
    if since is not None:
        options.append(f"--max-age={at_time.moment(space.repo, since)}")
    author = space.actor if author == ME else author
    entries: list[Entry] = []
    batch = 2 * limit if limit else -1
    with Objects(space.repo) as objects:
        for skip in range(0, 2**62, batch) if limit else [0]:
            paths = [f":(top){path}"] if path else []
            commits = git_log.commits(
                objects.repo, *options, f"--skip={skip}", f"--max-count={batch}", paths=paths
            )
            for commit in commits:
                if (
                    author in (None, commit.author)
                    and (entry := _entry(objects, commit, path)).changes
                ):
                    entries.append(entry)
                if len(entries) == limit:
                    return entries
            if len(commits) < batch:
                break
    return entries


def diff(space: Workspace, old: str, new: str | None) -> list[Change]:
    """What differs between two moments; the second is now, unless given."""
    tips = tips_in_view(space)
    with Objects(space.repo) as objects:
        before = at_time.tree_at(objects, old, *tips)
        now = view_of(objects, *(objects.root(tip) for tip in tips))
        return _changes(
            objects, before, now if new is None else at_time.tree_at(objects, new, *tips)
        )


def undo(space: Workspace, revision: str | None) -> Entry:
    """Take back a commit, by default this session's latest, with a new one. Returns that commit."""

    def work(transaction: Transaction) -> Entry:
        objects = transaction.objects
        commit = _to_undo(transaction, revision)
        halves = [commit, *_beside(transaction, commit)]
        pairs = [pair for half in halves for pair in _pairs(objects, *_trees(objects, half))]
        # What went to main from an isolated branch was for everybody, and so is taking it back.
        is_shared = trees.find(objects, objects.root(commit.sha), layout.BRANCH_STATE) is None
        is_shared &= any(_is_for_everybody(before, after) for *_, before, after in pairs)
        for kind, uid, before, after in pairs:
            if kind != "github":  # without its link, an issue would be pulled in again
                _revert(transaction, kind, uid, before, after, to_main=is_shared)
        for _, uid, before, after in pairs:
            if value_of(after, "closed") and not value_of(before, "closed"):
                _require_still_wanted(transaction, uid)
        steps = transaction.shared_steps or transaction.steps
        transaction.steps = [(next((uid for uid, _ in steps), ""), f"Undo: {commit.subject}")]
        transaction.trailers["Undoes"] = commit.sha
        return _entry(objects, commit)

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
    pairs = _pairs(objects, *_trees(objects, commit))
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
        if others := _builders(transaction, uid, draft.record, after):
            raise LostRace(
                f"{some(others)} built on {edit.name} since it was made; nothing was undone",
                f"See `git beads show {edit.name}`."
                if edit.is_request
                else f"To remove it all the same, run `git beads delete {edit.name}`.",
            )
        edit.set_state("deleted", {"at": edit.now, "by": draft.actor, "reason": UNDONE})
    else:
        for key in after:
            was, became = value_of(before, key), value_of(after, key)
            if key.startswith(_NOISE) or same(was, became):
                continue
            if key == "closed" and was and _is_anothers(transaction, draft.record):
                raise LostRace(
                    f"somebody else has claimed {draft.get('id')} since; nothing was undone",
                    f"To close it all the same, run `git beads close {draft.get('id')}`.",
                )
            if key.startswith("claim/") and was and holder(draft.record):
                continue  # somebody else holds the issue by now
            # A claim that was renewed or confirmed since is still the one that was made.
            if same(draft.get(key), became) or (key.startswith("claim/") and not was):
                if edit and key == "closed" and was and has_moved_on:
                    edit.bring_back(key, was)
                elif key not in ("status", "assignee") or not _is_anothers(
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
    if edit:
        edit.to_main = to_main
        edit.save_restored("Undo")
    else:
        transaction.save(kind, uid, draft, "Undo")


def _require_still_wanted(transaction: Transaction, uid: Uid) -> None:
    """A review, or the wait for a merge, does not come back for work that has moved on."""
    if Edit(transaction, uid).is_request and (about := requests.subject(transaction.db, uid)):
        edit = Edit(transaction, about)
        is_taken = edit.state in DONE and _is_anothers(transaction, edit.draft.record)
        is_asked_again = sum(one["open"] and is_verdict(one) for one in edit.requests()) > 1
        if is_taken or is_asked_again or edit.draft.get("closed") or edit.draft.get("deleted"):
            raise LostRace(
                f"{edit.name} has moved on since; nothing was undone",
                f"See `git beads show {edit.name}`.",
            )


def _is_anothers(transaction: Transaction, record: Record) -> bool:
    held = holder(record)
    return held is not None and held.actor != transaction.context.actor


def _builders(transaction: Transaction, uid: Uid, now: Record, made: Record) -> list[str]:
    """The other actors who have since written in an issue, or made an edge to it."""
    actors = {
        actor
        for key, (_, actor, value) in now.items()
        if value is not None and now[key] != made.get(key) and not key.startswith(_NOISE)
    }
    actors |= graph.authors_of_edges_to(transaction.db, uid)
    makers = {actor for _, actor, _ in made.values()}
    # An import gives its edges the authors that the file names.
    return (
        []
        if "import" in makers and now == made
        else sorted(actors - makers - {transaction.context.actor})
    )
