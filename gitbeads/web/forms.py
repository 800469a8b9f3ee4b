"""The form that creates or edits an issue: what it shows, and what saving it does."""

from __future__ import annotations

import re
from collections.abc import Mapping

from gitbeads.api.results import Change, Conflict
from gitbeads.api.tracker import Tracker
from gitbeads.errors import InvalidInput
from gitbeads.model import boxes, times
from gitbeads.model.fields import Time
from gitbeads.model.schema import FIELDS, LONG_TEXTS, PARENT, Issue
from gitbeads.model.types import Document
from gitbeads.web.changes import value_in_words
from gitbeads.web.naming import issue_named, issues_named, members
from gitbeads.web.prose_diff import differences
from gitbeads.web.seen import Stale, digest

#: The fields that the command line can set too, less the names that other tools give an issue.
_SHOWN = [name for name, f in FIELDS.items() if f.flags and name not in ("spec_id", "external_ref")]
_DATES = [name for name in _SHOWN if isinstance(FIELDS[name], Time)]
_PLAIN = [*(name for name in _SHOWN if name not in _DATES), "parent"]
#: Lists, which are saved as additions and removals and so never clash with another edit.
_SETS = ("labels", "blocked_by")
_LOOKED_BACK = 50
#: Beside its own, the starts of the keys that decide what a field shows.
_WRITTEN_BY = {
    "status": ("closed", "deleted", "claim/"),
    "assignee": ("claim/",),
    "notes": ("note/",),
    "acceptance_criteria": ("tick/",),
    "parent": (f"dep/{PARENT}/",),
}


def values(issue: Issue | None) -> dict[str, str]:
    """The text of each field; for None, that of a new issue."""
    data = issue.fields if issue else {name: field.default for name, field in FIELDS.items()}
    shown = {name: "" if data.get(name) is None else str(data[name]) for name in _PLAIN}
    for name in _DATES:
        instant = times.instant(data.get(name))
        local = "" if instant is None else times.format_local(instant, "%Y-%m-%dT%H:%M")
        shown[name] = times.whole_day(data.get(name)) or local.removesuffix("T00:00")
    edges = data.get("dependencies", ())
    # Its questions, reviews and gates block it too, but have ways of their own to end.
    asked = {request["id"] for request in issue.data.get("requests", ())} if issue else set()
    targets = (edge["depends_on_id"] for edge in edges if edge["type"] == "blocks")
    blockers = (target for target in targets if target not in asked)
    return shown | {"labels": ", ".join(data.get("labels", ())), "blocked_by": ", ".join(blockers)}


def mark(name: str, text: str) -> str:
    """What a field sends back to say which value it started from. Browsers alter the text."""
    return text if name in _SETS else digest(text)


def create(tracker: Tracker, fields: Mapping[str, str]) -> Issue:
    given: Document = {name: text for name, text in _checked(fields).items() if text.strip()}
    given["labels"] = members(given.get("labels", ""))
    given["blocked_by"] = issues_named(tracker, given.get("blocked_by", ""))
    if "parent" in given:
        given["parent"] = issue_named(tracker, given["parent"].strip())
    return tracker.create(given.pop("title", ""), **given)


def update(
    tracker: Tracker,
    key: str,
    fields: Mapping[str, str],
    seen: Mapping[str, str],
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
        if text != now[name] and seen.get(name) != mark(name, now[name])
    ]
    for name in changes.keys() & bases.keys() & set(LONG_TEXTS):
        texts = _as_conflict(issue, name, now[name], changes[name], bases[name])
        changes[name] = texts.settled(keep=False)
        is_merged = texts.base == now[name] or changes[name] == texts.settled(keep=True)
        if name in clashes and is_merged:
            clashes.remove(name)
    was_open = seen.get("status") not in (None, mark("status", "closed"))
    if was_open and issue.status == "closed" and "status" not in changes:
        clashes.append("status")
    if clashes:
        raise _clash(tracker, issue, {name: now[name] for name in clashes}, changes)
    if changes.get("parent", "").strip():
        changes["parent"] = issue_named(tracker, changes["parent"].strip())
    if "labels" in fields:
        before, after = members(seen.get("labels", "")), members(fields["labels"])
        changes["add_labels"] = [label for label in after if label not in before]
        changes["remove_labels"] = [label for label in before if label not in after]
    if "blocked_by" in fields:
        before = members(seen.get("blocked_by", ""))
        after = issues_named(tracker, fields["blocked_by"], known=before)
        changes["blocked_by"] = [blocker for blocker in after if blocker not in before]
        for blocker in set(before) & set(members(now["blocked_by"])) - set(after):
            tracker.remove_dependency(issue.uid, blocker, "blocks")
    if changes.get("status") != "closed":
        return tracker.update(issue.uid, **changes)
    del changes["status"]
    tracker.update(issue.uid, **changes)
    return tracker.move(issue.uid, "closed").issue


def _as_conflict(issue: Issue, name: str, now: str, mine: str, base: str) -> Conflict:
    if "\r\n" in now:  # a browser shows and sends every line end as one character
        mine, base = (re.sub(r"\r?\n", "\r\n", text) for text in (mine, base))
    # As in a sync, a tick and an appended note clash with nothing.
    if name == "acceptance_criteria":
        before = {box.key: box.is_ticked for box in boxes.find(base)}
        ticks = {b.key: b.is_ticked for b in boxes.find(now) if before.get(b.key) != b.is_ticked}
        mine, base = boxes.ticked(mine, ticks), boxes.ticked(base, ticks)
    elif name == "notes" and (not base or now.startswith(base + "\n")):
        added = now.removeprefix(base).lstrip("\n")
        mine, base = "\n".join(filter(None, [mine, added])), now
    return Conflict(issue.id, issue.uid, name, now, "", mine, "", "", "issues", base)


def _clash(tracker: Tracker, issue: Issue, texts: dict[str, str], mine: Mapping[str, str]) -> Stale:
    """It carries the other versions, so that saving again replaces those and no later ones."""
    changes = [change for entry in tracker.log(issue.uid, _LOOKED_BACK) for change in entry.changes]

    def author(name: str) -> str:
        keys = (name, *_WRITTEN_BY.get(name, ()))
        # The renewal of a claim changes nothing that the form shows.
        own = (c for c in changes if c.field.startswith(keys) and not _is_renewal(c))
        return next((change.actor for change in own), "somebody")

    theirs = {
        name: {
            "text": None if name in LONG_TEXTS else text,
            "words": value_in_words(name, text),
            "mark": mark(name, text),
            "by": author(name),
            "html": differences(text, mine[name]) if name in LONG_TEXTS else "",
        }
        for name, text in texts.items()
    }
    who = " and ".join(dict.fromkeys(map(author, texts)))
    what = " and ".join(name.replace("_", " ") for name in texts)
    was = "were" if len(texts) > 1 or what.endswith(("notes", "criteria")) else "was"
    return Stale(
        f"the {what} of {issue.id} {was} changed by {who} meanwhile",
        "Save again to keep the form as it now is; where the two clash, yours wins.",
        theirs=theirs,
    )


def _is_renewal(change: Change) -> bool:
    return change.field.startswith("claim/") and bool(change.old and change.new)


def _checked(fields: Mapping[str, str]) -> Mapping[str, str]:
    if unknown := set(fields) - {*_PLAIN, *_DATES, *_SETS}:
        raise InvalidInput(f"the form has no field called {min(unknown)!r}", "Reload the page.")
    return fields
