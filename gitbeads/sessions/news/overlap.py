"""Two pieces of work in one file. It goes by what is really changed, and it only warns."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from contextlib import suppress

from gitbeads.engine import pacing
from gitbeads.engine.listeners import Listener, Pulse
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.git import state
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import write_text
from gitbeads.model import quickjson
from gitbeads.model.shapes import News, Overlap
from gitbeads.model.text import one_line
from gitbeads.sessions.news import comparing
from gitbeads.sessions.news.places import Place

#: The next survey is put off for so many times as long as this one took, and at least so long.
_REST, _LEAST_SECONDS = 20, 5.0
#: A file's times lag the clock.
_SLACK_SECONDS = 0.05
_MOST_NAMED = 10


def _name(place: Place, path: str) -> str:
    """What an overlap with that place is known by. Its issue may only be learnt later."""
    where = place.folder or place.branch or place.tip
    return f"{place.issue.uid if place.issue else where}:{path}"


def every(space: Workspace) -> list[Overlap]:
    target, found = comparing.find(space)
    return [
        {
            "issue_id": one.issue.id if one.issue else "",
            "holder": one.holder,
            "session": one.session,
            "branch": one.branch,
            "other_issue_id": other.issue.id if other.issue else "",
            "other_holder": other.holder,
            "other_branch": other.branch,
            "files": [*map(_printable, files)],
            "conflicts": [_printable(path) for path, conflicts in files.items() if conflicts],
        }
        for one, other, files in comparing.pairs(space, target, found)
    ]


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")


def take(space: Workspace, listener: Listener, paths: Sequence[str]) -> list[News]:
    """This worktree's overlaps in these files that a session has not been told of."""
    paths = [*dict.fromkeys(paths)][:1000]
    target, found = comparing.find(space, paths)
    news: list[News] = []
    for _, other, files in comparing.pairs(space, target, found, of=space.repo.cwd):
        # Its issue may be learnt only later, or may have ended since it was told of.
        known, anonymous = set(listener.overlaps), Place(other.branch, other.tip, other.checkout)
        once = "" if other.issue else "once "
        new = {
            path: conflicts
            for path, conflicts in files.items()
            if known.isdisjoint(
                [_name(other, path), _name(anonymous, path), once + _name(anonymous, path)]
            )
        }
        names = [(_name(other, path), f"once {_name(anonymous, path)}") for path in files]
        listener.overlaps += [name for both in names for name in both if name not in known]
        if new:
            name, text = other.issue.id if other.issue else "", _told(other, new)
            news.append({"kind": "overlap", "issue_id": name, "by": other.holder, "text": text})
    return news


def _told(other: Place, files: dict[str, bool]) -> str:
    where = f"on {other.branch}" if other.branch else "on no branch"
    who = f"Work {where} by {other.holder}"
    if other.issue:
        role = "held by" if other.issue.claim else "done by"
        who = (
            f"{other.issue.id} ({one_line(other.issue.title, 80)}), {role} {other.holder} {where},"
        )
    elif other.checkout:
        who = f"The worktree {other.folder}, {where},"
    named = [
        f"{_printable(path)} ({'the two would conflict' if files[path] else 'no conflict so far'})"
        for path in sorted(files, key=lambda path: not files[path])
    ]
    rest = f", and {len(named) - _MOST_NAMED} more" if len(named) > _MOST_NAMED else ""
    return one_line(f"{who} has also changed {', '.join(named[:_MOST_NAMED])}{rest}")


def survey(space: Workspace, *, force: bool = False) -> None:
    """Note all that is changed, for `Glance`. It rests long enough to cost the machine little."""
    repo = space.repo
    if not (force or pacing.is_due(state.SURVEY_DUE, repo)):
        return
    with (
        suppress(BeadsError, OSError),
        write_lock(repo, "survey.lock", patience=10 if force else 0),
    ):
        pacing.put_off(state.SURVEY_DUE, repo, _LEAST_SECONDS)
        space.catch_up()
        began, work = time.time(), Pulse(repo).work
        target, found = comparing.find(space) if work else ("", [])
        overlaps: dict[str, dict[str, str]] = {}
        for one, other, files in comparing.pairs(space, target, found):
            named = {_name(other, path): path for path in files}
            overlaps.setdefault(one.folder, {}).update(named)
        head = {"at": began - _SLACK_SECONDS, "work": work, "overlaps": overlaps}
        listed = (f"\0{f}\1{p.folder}\0" for p in found if p.is_live for f in p.files)
        write_text(
            state.SURVEY.path(repo), f"{quickjson.dumps(head)}\n{_printable(''.join(listed))}"
        )
        pacing.put_off(state.SURVEY_DUE, repo, max(_LEAST_SECONDS, _REST * (time.time() - began)))
