"""A review: what was asked, what the author says, the check, and the change itself."""

from __future__ import annotations

from gitbeads.api.results import ReviewDiff
from gitbeads.errors import NotFound
from gitbeads.web import code_diff, seen
from gitbeads.web.code_diff import File
from gitbeads.web.pages.inbox import APPROVE, HAND_BACK, REJECT
from gitbeads.web.view import View

#: So many lines come with the list of files. The other files are fetched as they come into view.
_AT_ONCE = 1500
#: So many lines of one file are fetched at a time.
_CHUNK = 1000
_DIFFS_KEPT = 4
#: The files of the diffs that were last looked at, each by a digest of its patch.
_parsed: dict[str, list[File]] = {}


def review(view: View) -> str:
    found = view.tracker.review(view.query.get("id", ""))
    request, card = found.request, found.card
    target = view.card(request["uid"]) if request["id"] != card.issue.id else card
    is_approved = request["details"].get("approved") and card.stage == "merging" and not found.later
    buttons = [REJECT, APPROVE] if request["open"] else [HAND_BACK] if is_approved else []
    return view.render(
        "review",
        review=found,
        target=target,
        buttons=buttons,
        # It is told from a later review by this, however the address has named it.
        pinned=target.issue.uid if target else request["uid"],
        others=_others(view, request["id"], request["created_at"]),
    )


def _others(view: View, id: str, asked_at: str) -> list[str]:
    """The addresses of the other reviews that wait, from the next one round to the previous."""
    waiting = [item for item in view.inbox if item["kind"] == "review" and item["id"] != id]
    waiting.sort(key=lambda item: item["created_at"] < asked_at)
    views = ((view.on(item["branch"]), item) for item in waiting)
    return [
        seeing.to.page("review", id=item["id"])
        for seeing, item in views
        if not item["branch"] or seeing.card(item["issue_id"])
    ]


def standing(view: View) -> str:
    """Apart from the diff, since it changes as the default branch moves."""
    try:
        found = view.tracker.review_diff(view.query.get("id", ""), patch=False, fetch=False)
    except NotFound:
        found = None
    return view.render("standing", diff=found)


def diff(view: View) -> str:
    found, remark = _change(view)
    mark, files = _parse(found)
    at_once, total = set(), 0
    for number, file in enumerate(files):
        if not file.why_folded and (total := total + len(file.lines)) <= _AT_ONCE:
            at_once.add(number)
    return view.render(
        "diff", diff=found, files=files, at_once=at_once, mark=mark, remark=remark, chunk=_CHUNK
    )


def lines(view: View) -> str:
    """Some lines of one file, of the very diff that the page has listed."""
    mark, number = view.query.get("diff", ""), view.number("file", 0)
    if mark not in _parsed:
        _parse(_change(view)[0])
    if number >= len(files := _parsed.get(mark, [])):
        raise NotFound("the change is no longer the one that this page lists", "Reload the page.")
    file, start = files[number], view.number("start", 0)
    return view.render("lines", file=file, number=number, start=start, mark=mark, chunk=_CHUNK)


def _change(view: View) -> tuple[ReviewDiff, str]:
    """With a remark, if it is the whole change although less was asked for."""
    id, remark = view.query.get("id", ""), ""
    if view.query.get("since"):
        try:
            return view.tracker.review_diff(id, since_rejection=True, fetch=False), ""
        except NotFound as error:
            remark = error.message
    return view.tracker.review_diff(id, fetch=False), remark


def _parse(found: ReviewDiff) -> tuple[str, list[File]]:
    for old in list(_parsed)[: 1 - _DIFFS_KEPT]:
        _parsed.pop(old, None)
    mark = seen.digest(found.patch)
    _parsed[mark] = files = code_diff.files(found)
    return mark, files
