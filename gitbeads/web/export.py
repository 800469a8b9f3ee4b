"""A read-only site in a folder. Any static host can serve it, and it opens from the disk too."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from gitbeads.api.results import Card
from gitbeads.api.tracker import Tracker
from gitbeads.errors import FileError, WouldLoseData
from gitbeads.model import limits
from gitbeads.model.text import FILLER
from gitbeads.model.types import Document, Uid
from gitbeads.web.addresses import FileAddresses
from gitbeads.web.pages.known import PAGES
from gitbeads.web.view import SORTS, View

#: Marks a folder as ours to write in again.
_MARKER = ".gitbeads-site"
_BATCH = 500
_TOP = ("board", "list", "graph", "charts")
#: What tells a page of ours from one that somebody added.
_SIGN = b'<body class="page-issue" data-version='


@dataclass
class SiteReport:
    path: str
    issues: int


def export_site(tracker: Tracker, path: str) -> SiteReport:
    """Write the site, in place of an earlier one. Other files that were added to it stay."""
    try:
        return SiteReport(path, tracker.consistently(lambda: _write(tracker, Path(path))))
    except OSError as error:
        raise FileError(
            f"cannot write {error.filename or path}: {error.strerror}",
            "Name a folder that can be written and has room.",
        ) from None


def _write(tracker: Tracker, folder: Path) -> int:
    """Only work is published. A request has no page, so nothing links to it or quotes it."""
    uids = {card.key: card.issue.uid for card in _work(tracker)}
    to = FileAddresses(uids)
    made = {to.page(name): PAGES[name](View(tracker, to)) for name in _TOP}
    for file in resources.files("gitbeads.web").joinpath("static").iterdir():
        made[to.static(file.name)] = file.read_text("utf-8")
    _take(folder)
    for name, text in made.items():
        (folder / name).write_text(text, "utf-8")
    _issues(tracker, folder, uids)
    return len(uids)


def _work(tracker: Tracker) -> Iterator[Card]:
    uids = tracker.order()
    for start in range(0, len(uids), _BATCH):
        cards = tracker.cards(uids[start : start + _BATCH])
        yield from (card for card in cards if not card.is_request)


def _take(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    visible = sorted(file.name for file in folder.iterdir() if not file.name.startswith("."))
    if visible and not (folder / _MARKER).exists():
        raise WouldLoseData(
            f"{folder} holds other files, such as {visible[0]}",
            "Name a new or empty folder, or one that an earlier export wrote.",
        )
    (folder / _MARKER).write_text("Written by `git beads web --export`.\n")
    for name in ("issues", "static"):
        (folder / name).mkdir(exist_ok=True)


def _issues(tracker: Tracker, folder: Path, uids: dict[str, Uid]) -> None:
    """Write a page for each issue, and the catalogue from which the browser filters and pages."""
    top, inner = View(tracker, FileAddresses(uids)), View(tracker, FileAddresses(uids, "../"))
    entries: list[Document] = []
    stale = set((folder / "issues").glob("*.html"))
    for card in _work(tracker):
        file, issue = folder / top.to.issue(card.key), card.issue
        inner.query = {"id": issue.uid}
        file.write_text(PAGES["issue"](inner), "utf-8")
        stale.discard(file)
        entries.append(
            {
                "html": top.render("card", card=card),
                "text": card.text,
                "id": issue.id,
                "title": f"{issue.id} {issue.title}",
                "stage": card.stage,
                "type": [issue.issue_type],
                "priority": [str(issue.priority)],
                "assignee": [issue.assignee],
                "label": issue.labels,
            }
        )
    for file in stale:
        if _SIGN in file.read_bytes():
            file.unlink()
    place: dict[str, int] = {uid: position for position, uid in enumerate(uids.values())}
    orders = {sort: [place[uid] for uid in tracker.order(sort) if uid in place] for sort in SORTS}
    rules = {"size": limits.PAGE, "enough": limits.ENOUGH_MATCHES, "filler": sorted(FILLER)}
    catalogue = json.dumps(rules | {"issues": entries, "orders": orders})
    # A script, because a page that was opened from the disk may not fetch.
    (folder / "catalogue.js").write_text(f"window.catalogue = {catalogue};\n")
