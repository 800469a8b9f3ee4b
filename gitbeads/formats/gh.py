"""GitHub's issues as JSON, from `gh issue list --json` or from its REST API."""

from __future__ import annotations

import re
from collections.abc import Iterable

from gitbeads.formats import columns, dialects
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.report import ImportReport
from gitbeads.model import ids
from gitbeads.model.types import Document, Uid, Value

#: The kind of record that links an issue to one on GitHub.
LINKS = "github"
#: What `github sync` puts at the end of a body that it wrote. GitHub does not show it.
_MARK = re.compile(r"(?m)^<!-- gitbeads ([0-9a-f]{16,32})(?: (\S+))? -->[ \t]*$")
_COVERS = {
    "body": "description",
    "state": "closed",
    "closed": "closed",
    "labels": "label/",
    "assignees": "assignee",
    "milestone": "extra/milestone",
}
_ONLY_IN_PULLS = ("pull_request", "head_ref_name", "is_draft")


def mark(key: str, name: str = "") -> str:
    return f"<!-- gitbeads {key}{' ' + name if name and '--' not in name else ''} -->"


def unmark(body: Value) -> tuple[str, str, str]:
    """A body's own text; and the key and the name in its mark, if it has one."""
    text = body.replace("\r\n", "\n") if isinstance(body, str) else ""
    key, name = [("", ""), *_MARK.findall(text)][-1]
    return _MARK.sub("", text).rstrip(), key, name


def uid_for(url: str) -> Uid:
    return ids.derive_uid("github", url.lower())


def comment_key(number: int) -> str:
    return ids.derive_uid("github comment", str(number))[:16]


def login(user: Value) -> str:
    name = user.get("login") if isinstance(user, dict) else user
    return name if isinstance(name, str) else ""


def close_reason(state_reason: Value) -> str | None:
    word = columns.word(str(state_reason))
    return word.replace("_", " ") if word in ("not_planned", "duplicate") else None


def is_issue(raw: Document) -> bool:
    """Whether an object is GitHub's, and not a line of bd's export."""
    if "issue_type" in raw and isinstance(raw.get("id"), str):
        return False  # whatever other fields it carries along
    keys = {key.strip().lower(): value for key, value in raw.items()}
    name = keys.get("id")
    if isinstance(name, str) and not name.isdigit():
        return re.match(r"I_k|PR_k|MDU6|MDExO", name) is not None
    return "number" in keys or (name is None and _number(keys) is not None)


def _number(given: Document) -> int | None:
    url = str(given.get("html_url") or given.get("url"))
    found = re.fullmatch(r"(?a)#?(\d{1,12})(\.0)?", str(given.get("number")).strip())
    found = found or re.search(r"(?a)/(?:issues|pull)/(\d{1,12})$", url)
    return int(found[1]) if found else None


def read(objects: Iterable[tuple[int, Document]], report: ImportReport) -> list[Incoming]:
    issues = []
    pulls = 0
    for line, raw in objects:
        given = columns.worded(raw)
        url = str(given.get("html_url") or given.get("url") or "").strip()
        if any(key in given for key in _ONLY_IN_PULLS) or re.search(r"/pull/\d+$", url):
            pulls += 1
        elif (number := _number(given)) is None:
            report.error(line, "it has no number; add `number` to gh's --json")
        else:
            issues.append((line, _object(given, number, url)))
    if pulls:
        report.leave_out(None, f"pull requests were left out: {pulls:,}", pulls)
    return dialects.read_parts(issues, report, lambda raw: frozenset(raw.pop("_covers")))


def _listed(value: Value) -> list[Value]:
    value = value.get("nodes", [value]) if isinstance(value, dict) else value
    return value if isinstance(value, list) else [value] if isinstance(value, str) else []


def _object(given: Document, number: int, url: str) -> Document:
    text = unmark(given.get("body"))[0]
    people = [who for who in map(login, _listed(given.get("assignees"))) if who]
    milestone = given.get("milestone")
    raw: Document = {key: given.get(key) for key in ("title", "created_at", "updated_at")} | {
        "id": f"gh-{number}",
        "_uid": uid_for(url) if url else None,
        "_covers": [_COVERS[key] for key in given.keys() & _COVERS.keys()],
        "description": text,
        "external_ref": url,
        "created_by": login(given.get("author") or given.get("user")),
        "assignee": people[0] if people else None,
        "assignees": people if len(people) > 1 else None,
        "labels": _listed(given.get("labels")),
        "milestone": (milestone.get("title") if isinstance(milestone, dict) else milestone) or None,
        "comments": [_comment(comment) for comment in _listed(given.get("comments"))],
    }
    if "assignees" in given:
        raw["_covers"].append("extra/assignees")
    state = columns.word(str(given.get("state") or given.get("closed")))
    if state in ("closed", "true") or (state == "none" and given.get("closed_at")):
        raw["status"], raw["closed_at"] = "closed", given.get("closed_at")
        raw["close_reason"] = close_reason(given.get("state_reason"))
    elif state not in ("open", "false", "none"):
        raw["status"] = state
    return raw


def _comment(raw: Value) -> Value:
    if not isinstance(raw, dict):
        return raw
    given = columns.worded(raw)
    text, key, _ = unmark(given.get("body"))
    found = re.search(r"(?a)#issuecomment-(\d{1,18})$", str(given.get("url")))
    number = int(found[1]) if found else 0
    return {
        "id": key[:16] or (comment_key(number) if number else None),
        "author": login(given.get("author") or given.get("user")),
        "text": text,
        "created_at": given.get("created_at"),
        "github_id": number,
    }
