"""Choosing issues by filters, and loading them with what holds them up."""

from __future__ import annotations

from gitbeads.index import commits, documents, losses, names, queries, requests
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.issues import vocabulary
from gitbeads.model import schema
from gitbeads.model.fields import listed
from gitbeads.model.schema import FIELDS, ME, Issue, Issues
from gitbeads.model.types import Document, Uid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.git.repo import Repo
    from gitbeads.model.arguments import Filters
    from gitbeads.model.shapes import Commit


def select(
    db: Database, filters: Filters, *, deep: bool = False, with_requests: bool = False
) -> Selection:
    """What fits the filters. A request fits only those that name its type or its id."""
    statuses = [_status(db, word) for word in listed(filters.get("status"))]
    found = (
        Selection(db)
        .one_of("status", statuses)
        .one_of("type", [vocabulary.issue_type(db, t) for t in listed(filters.get("issue_type"))])
        .one_of("priority", [FIELDS["priority"].parse(p) for p in listed(filters.get("priority"))])
        .one_of("assignee", [db.actor() if a == ME else a for a in listed(filters.get("assignee"))])
    )
    if filters.get("ids") is not None:
        found = found.with_ids(listed(filters["ids"]))
    if statuses and not {"closed", "tombstone"} & set(statuses):
        found = found.unfinished()  # says nothing new, but lets SQLite use that index
    if filters.get("unassigned"):
        found = found.unassigned()
    if labels := listed(filters.get("labels")):
        found = found.labelled_with_all(labels)
    if any_labels := listed(filters.get("any_labels")):
        found = found.labelled(any_labels)
    if parent := filters.get("parent"):
        found = found.under(names.resolve(db, parent), deep=deep)
    types, ids = listed(filters.get("issue_type")), listed(filters.get("ids"))
    if (query := filters.get("where")) is not None:
        from gitbeads.index import conditions

        found = conditions.narrowed(found, query, lambda word: _status(db, word))
        types = [*types, *conditions.values_named(query, "type")]
        ids = [*ids, *conditions.values_named(query, "id")]
    if filters.get("unattended"):
        found = found.vetted(named(found, filters).rows())
    if with_requests:
        return found
    if not (types or ids):
        return found.work()
    return found.work_or_named(map(schema.type_name, types), ids)


def named(fitting: Selection, filters: Filters) -> Selection:
    """Of the active issues that fit the filters, those that one of them names.

    A filter on the priority, the type or the like names nothing: anybody's text may fit it.
    """
    if any(filters.get(name) for name in ("ids", "labels", "any_labels", "parent", "assignee")):
        return fitting.active()
    if (query := filters.get("where")) is None:
        return fitting.among([])
    from gitbeads.index import conditions

    return conditions.narrowed(fitting.active(), query, str, to_named=True)


def _status(db: Database, word: str) -> str:
    return "tombstone" if schema.status_name(word) == "tombstone" else vocabulary.status(db, word)


def statuses_named(filters: Filters) -> list[str]:
    """The statuses that the filters ask about. With any, finished issues are not left out."""
    named = [schema.status_name(word) for word in listed(filters.get("status"))]
    if query := filters.get("where"):
        from gitbeads.index import conditions

        named += conditions.statuses_named(query)
    return named


def scope(db: Database, filters: Filters, *, all: bool, deep: bool = False) -> Selection:
    """Unfinished issues, or with `all` closed ones too, unless the filters name a status."""
    found, named = select(db, filters, deep=deep), statuses_named(filters)
    if "tombstone" in named:
        return found
    return found.live() if all or named else found.unfinished()


def with_whole_ids(db: Database, filters: Filters) -> Filters:
    """An id may be any start of one. One that names no issue is refused."""
    if "ids" not in filters:
        return filters
    rows = (names.resolve(db, id) for id in listed(filters["ids"]))
    return filters | {"ids": [queries.identity(db, n)[1] for n in rows]}


def uids(db: Database, where: str) -> list[Uid]:
    """The work that a bulk change with this query touches."""
    found = scope(db, {"where": where}, all=False).work()
    return [queries.identity(db, n)[0] for n in found.rows("id")]


def get(db: Database, id: str) -> Issue:
    n = names.resolve(db, id)
    [issue] = documents.load(db, [n])
    documents.add_neighbours(db, n, issue)
    explain(db, n, issue, db.now())
    if issue.status == "open" and queries.is_failing(db, issue.uid):
        reason = "it keeps failing, and is not offered until a person comments on it or reopens it"
        issue.data.setdefault("blocked_reasons", []).append(reason)
    if issue.status == "open" and n in queries.oversized(db):
        reason = "it is past the limit of size, and is not offered until it is trimmed"
        issue.data.setdefault("blocked_reasons", []).append(reason)
    if asked := requests.about(db, n):
        issue.data["requests"] = asked
    if lost := losses.find(db, uid=issue.uid):
        issue.data["displaced"] = lost
    return issue


def with_commits(repo: Repo, db: Database, id: str) -> Issue:
    issue = get(db, id)
    if found := commits_of(repo, db, issue.uid, issue.id):
        issue.data["commits"] = found
    return issue


def commits_of(repo: Repo, db: Database, uid: Uid, name: str) -> list[Commit]:
    """A commit whose trailer names it counts until it lands only while a branch has it."""
    found = commits.commits_of(db, uid, name)
    if not (unlanded := found and commits.unlanded_among(db, (one["sha"] for one in found))):
        return found
    from gitbeads.git import revisions

    gone = revisions.abandoned(repo, unlanded)
    return [commit for commit in found if commit["sha"] not in gone]


def is_made(db: Database, uid: Uid) -> bool:
    """Whether there is such an issue, deleted or not, whose making was not undone."""
    n = queries.row_of(db, uid)
    return n is not None and documents.load(db, [n])[0].fields.get("delete_reason") != schema.UNDONE


def page(
    found: Selection, rows: list[int], limit: int | None, count: bool, *, explained: bool = False
) -> Issues:
    """Those rows of a selection as issues; if `explained`, each with what holds it up."""
    issues = Issues(documents.load(found.db, rows))
    if count:
        issues.total = found.count() if limit and len(rows) == limit else len(rows)
    for n, issue in zip(rows, issues, strict=True) if explained else ():
        explain(found.db, n, issue, found.db.now())
    return issues


def dependency_tree(db: Database, id: str, reverse: bool, max_depth: int | None) -> list[Issue]:
    from gitbeads.index import graph

    nodes = list(graph.spanning_tree(db, names.resolve(db, id), incoming=reverse, depth=max_depth))
    rows = [node[0] for node in nodes]
    issues = dict(zip(rows, documents.load(db, rows), strict=True))
    tree = []
    for n, depth, above, kind, repeated, truncated in nodes:
        place: Document = {"depth": depth, "parent_id": issues[above].id if above else ""}
        place |= {"edge_from_parent": kind, "repeated": repeated, "truncated": truncated}
        tree.append(Issue(issues[n].uid, issues[n].fields | place))
    return tree


def explain(db: Database, n: int, issue: Issue, now: int) -> None:
    """Say what holds an issue up, here or in another project."""
    documents.add_blockers(db, n, issue, now)
    for blocker, reason in db.outside.get(n, ()):
        blockers = list(dict.fromkeys([*issue.blocked_by, blocker]))
        issue.data |= {"blocked_by": blockers, "blocked_by_count": len(blockers)}
        issue.data.setdefault("blocked_reasons", []).append(reason)
