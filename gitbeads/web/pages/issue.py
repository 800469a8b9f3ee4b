"""One issue: its page, its history, and the dialogs that change it."""

from __future__ import annotations

from gitbeads.api.results import Card
from gitbeads.model import tries
from gitbeads.model.schema import PARENT
from gitbeads.web import changes, forms
from gitbeads.web.view import View

#: Headings for an edge's type: as seen from the issue that has it, and from its target.
_HEADINGS = {PARENT: ("Part of", "Children"), "blocks": ("Depends on", "Blocks")}
_CHANGES = 50


def issue(view: View) -> str:
    found = view.tracker.issue_page(view.query.get("id", ""))
    related: dict[str, list[Card | str]] = {h: [] for pair in _HEADINGS.values() for h in pair}
    for link in found.links:
        words = link.kind.replace("-", " ").capitalize()
        heading = _HEADINGS.get(link.kind, (words, f"{words} (incoming)"))[link.incoming]
        if isinstance(link.other, str) or not link.other.is_request:
            related.setdefault(heading, []).append(link.other)
    return view.render(
        "issue",
        card=found.card,
        issue=found.card.issue,
        related={heading: others for heading, others in related.items() if others},
        commits=found.commits,
        spent=tries.spent(found.card.issue.attempts),
    )


def history(view: View) -> str:
    most = view.most("history", _CHANGES)
    found = view.tracker.log(view.query.get("id", ""), most + 1)
    entries = [(entry, changes.in_words(entry)) for entry in found[:most]]
    return view.render("history", entries=entries, has_more=len(found) > most)


def form(view: View) -> str:
    edited = view.tracker.get(view.query["id"]) if view.query.get("id") else None
    preset = {"parent": view.query["parent"]} if view.query.get("parent") else {}
    statuses = view.tracker.choices("status")
    return view.render(
        "form", values=forms.values(edited) | preset, issue=edited, statuses=statuses
    )


def picks(view: View) -> str:
    """The options of a field that takes ids."""
    return view.render(
        "picks", cards=view.tracker.page("unfinished", view.query.get("q", "")).cards
    )


def moving(view: View) -> str:
    [card] = view.tracker.cards([view.query.get("id", "")])
    return view.render("moving", card=card)
