"""Who changed what, when, and from what."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from gitbeads.engine import at_time
from gitbeads.engine.workspace import Workspace
from gitbeads.git import log as git_log
from gitbeads.git import shallow
from gitbeads.git.log import Logged
from gitbeads.git.objects import Objects
from gitbeads.model import attention, boxes, displaced, links, spells, times
from gitbeads.model.records import merge, same, value_of
from gitbeads.model.schema import ME
from gitbeads.model.types import Oid, Record, Uid, Value
from gitbeads.store import history, layout, trees
from gitbeads.store.join import view_of
from gitbeads.store.layout import ISSUES, MAIN

#: Keys that change with others, and say nothing by themselves.
NOISE = (
    *("updated_at", "imported", "closes/", "later/", "earlier/", "landed/", "purged/"),
    *(displaced.PREFIX, spells.PREFIX, attention.UNMEANT, links.FORMER_ID),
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
    space.triggers.fetch_copy(whole=True)
    space.catch_up()
    tips = space.tips()
    found = [tips[ref] for ref in space.layers(tips)] if MAIN in tips else list(tips.values())
    shallow.require_all_of(space.repo.data, found, "the history of the issues")
    return found


def changed_records(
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
    for kind, uid, before, after in changed_records(objects, old, new, path):
        either = before | after
        name = str(
            value_of(either, "id")
            or value_of(either, "key")
            or (uid[:12] if kind == ISSUES else kind)
        )
        for key in sorted(either, key=lambda key: (key not in ("id", "title"), key)):
            was, now = value_of(before, key), value_of(after, key)
            if not key.startswith(NOISE) and not same(was, now):
                about = _ticked_line(key, after) or _ticked_line(key, before)
                changes.append(Change(kind, name, key, was, now, either[key][1], about))
    return changes


def _ticked_line(key: str, record: Record) -> str:
    criteria = value_of(record, "acceptance_criteria")
    if not (key.startswith("tick/") and isinstance(criteria, str)):
        return ""
    return next((box.text for box in boxes.find(criteria) if key == f"tick/{box.key}"), "")


def trees_of(objects: Objects, commit: Logged) -> tuple[Oid | None, Oid]:
    """The trees before and after a commit. The first commit has none before."""
    return objects.root(commit.parents[0]) if commit.parents else None, objects.root(commit.sha)


def entry_of(objects: Objects, commit: Logged, path: str | None = None) -> Entry:
    changes = _changes(objects, *trees_of(objects, commit), path)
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
                    and (entry := entry_of(objects, commit, path)).changes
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
        new = new or space.at
        return _changes(
            objects, before, now if new is None else at_time.tree_at(objects, new, *tips)
        )
