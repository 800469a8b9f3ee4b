"""The form that creates or edits an issue: what it shows, and what saving it does."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from contextlib import suppress

from gitbeads.api.tracker import Tracker
from gitbeads.errors import InvalidInput, LostRace
from gitbeads.model import times
from gitbeads.model.fields import Time
from gitbeads.model.schema import FIELDS, LONG_TEXTS, Issue
from gitbeads.model.types import Document

#: The fields that the command line can set too, less the names that other tools give an issue.
_SHOWN = [name for name, f in FIELDS.items() if f.flags and name not in ("spec_id", "external_ref")]
_DATES = [name for name in _SHOWN if isinstance(FIELDS[name], Time)]
_PLAIN = [*(name for name in _SHOWN if name not in _DATES), "parent"]
#: Lists, which are saved as additions and removals and so never clash with another edit.
_SETS = ("labels", "blocked_by")
_LOOKED_BACK = 20


class Clash(LostRace):
    """It carries the other versions, so that saving again replaces those and no later ones."""

    def __init__(self, tracker: Tracker, issue: Issue, texts: dict[str, str]) -> None:
        changes = [
            change for entry in tracker.log(issue.uid, _LOOKED_BACK) for change in entry.changes
        ]
        authors = {change.field: change.actor for change in reversed(changes)}
        self.theirs = {
            name: {"text": text, "mark": mark(name, text), "by": authors.get(name, "somebody")}
            for name, text in texts.items()
        }
        who = " and ".join(dict.fromkeys(one["by"] for one in self.theirs.values()))
        what = " and ".join(name.replace("_", " ") for name in texts)
        super().__init__(
            f"{who} changed the {what} of {issue.id} while you were editing",
            "Nothing was saved. Save again to replace their version, which stays in the history.",
        )


def values(issue: Issue | None) -> dict[str, str]:
    """The text of each field; for None, that of a new issue."""
    data = issue.fields if issue else {name: field.default for name, field in FIELDS.items()}
    shown = {name: "" if data.get(name) is None else str(data[name]) for name in _PLAIN}
    for name in _DATES:
        instant = times.instant(data.get(name))
        day = "" if instant is None else times.format_local(instant, "%Y-%m-%d")
        shown[name] = times.whole_day(data.get(name)) or day
    edges = data.get("dependencies", ())
    blockers = (edge["depends_on_id"] for edge in edges if edge["type"] == "blocks")
    return shown | {"labels": ", ".join(data.get("labels", ())), "blocked_by": ", ".join(blockers)}


def mark(name: str, text: str) -> str:
    """What a field sends back to say which value it started from. Browsers alter the text."""
    return text if name in _SETS else hashlib.sha256(text.encode()).hexdigest()[:16]


def create(tracker: Tracker, fields: Mapping[str, str], key: str | None) -> Issue:
    given: Document = {name: text for name, text in _checked(fields).items() if text.strip()}
    for name in _SETS:
        given[name] = _members(given.get(name, ""))
    return tracker.create(given.pop("title", ""), key=key, **given)


def update(
    tracker: Tracker,
    key: str,
    fields: Mapping[str, str],
    seen: Mapping[str, str],
    force: bool,
    bases: Mapping[str, str],
) -> Issue:
    """Save the fields that the user changed, unless somebody else changed one of them too.

    `bases` has the long texts as the form first showed them, so that changes to those can merge.
    """
    issue = tracker.get(key)
    now = values(issue)
    changes: Document = {name: text for name, text in _checked(fields).items() if name not in _SETS}
    clashes = [
        name
        for name, text in changes.items()
        if not force and text != now[name] and seen.get(name) != mark(name, now[name])
    ]
    for name in [name for name in clashes if name in LONG_TEXTS and name in bases]:
        with suppress(LostRace):
            tracker.update(issue.uid, based_on={name: bases[name]}, **{name: changes[name]})
            clashes.remove(name)
            del changes[name]
    if clashes:
        raise Clash(tracker, issue, {name: now[name] for name in clashes})

    def difference(name: str) -> tuple[list[str], list[str]]:
        before = _members(seen.get(name, "")) if name in fields else []
        after = _members(fields.get(name, ""))
        return [w for w in after if w not in before], [w for w in before if w not in after]

    changes["add_labels"], changes["remove_labels"] = difference("labels")
    changes["blocked_by"], unblocking = difference("blocked_by")
    for blocker in set(unblocking) & set(_members(now["blocked_by"])):
        tracker.remove_dependency(issue.uid, blocker, "blocks")
    return tracker.update(issue.uid, **changes)


def _checked(fields: Mapping[str, str]) -> Mapping[str, str]:
    if unknown := set(fields) - {*_PLAIN, *_DATES, *_SETS}:
        raise InvalidInput(f"the form has no field called {min(unknown)!r}", "Reload the page.")
    return fields


def _members(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]
