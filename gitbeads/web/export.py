"""A read-only site in a folder. Any static host can serve it, and it opens from the disk too."""

from __future__ import annotations

import json
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from gitbeads.api.tracker import Tracker
from gitbeads.errors import FileError, WouldLoseData
from gitbeads.model import limits
from gitbeads.model.types import Document
from gitbeads.web.addresses import FileAddresses
from gitbeads.web.pages import SORTS, Pages

#: Marks a folder as ours to write in again.
_MARKER = ".gitbeads-site"
_BATCH = 500
#: What tells a page of ours from one that somebody added.
_SIGN = b'<body class="page-issue" data-version='


@dataclass
class SiteReport:
    path: str
    issues: int


def export_site(tracker: Tracker, path: str) -> SiteReport:
    """Write the site, in place of an earlier one. Other files that were added to it stay."""
    folder = Path(path)
    to = FileAddresses()
    pages = Pages(tracker, to)
    top = {"board": pages.board, "list": pages.list, "graph": pages.graph, "charts": pages.charts}
    made = {to.page(name): page({}) for name, page in top.items()}
    for file in resources.files("gitbeads.web").joinpath("static").iterdir():
        made[to.static(file.name)] = file.read_text("utf-8")
    try:
        _take(folder)
        for name, text in made.items():
            (folder / name).write_text(text, "utf-8")
        return SiteReport(path, tracker.consistently(lambda: _issues(tracker, folder)))
    except OSError as error:
        raise FileError(
            f"cannot write {error.filename or path}: {error.strerror}",
            "Name a folder that can be written and has room.",
        ) from None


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


def _issues(tracker: Tracker, folder: Path) -> int:
    """Write a page for each issue, and the catalogue from which the browser filters and pages."""
    to = FileAddresses()
    top, inner = Pages(tracker, to), Pages(tracker, FileAddresses("../"))
    uids = tracker.order()
    entries: list[Document] = []
    stale = set((folder / "issues").glob("*.html"))
    for start in range(0, len(uids), _BATCH):
        for card in tracker.cards(uids[start : start + _BATCH]):
            file = folder / to.issue(card.key)
            file.write_text(inner.issue({"id": card.issue.uid}), "utf-8")
            stale.discard(file)
            issue = card.issue
            entries.append(
                {
                    "html": top.render("card", card=card),
                    "text": card.text,
                    "id": issue.id,
                    "title": f"{issue.id} {issue.title}",
                    "stage": card.stage,
                    "request": card.is_request,
                    "type": [issue.issue_type],
                    "priority": [str(issue.priority)],
                    "assignee": [issue.assignee],
                    "label": issue.labels,
                }
            )
    for file in stale:
        if _SIGN in file.read_bytes():
            file.unlink()
    place = {uid: position for position, uid in enumerate(uids)}
    orders = {sort: [place[uid] for uid in tracker.order(sort)] for sort in SORTS}
    catalogue = json.dumps({"size": limits.PAGE, "issues": entries, "orders": orders})
    # A script, because a page that was opened from the disk may not fetch.
    (folder / "catalogue.js").write_text(f"window.catalogue = {catalogue};\n")
    return sum(not entry["request"] for entry in entries)
