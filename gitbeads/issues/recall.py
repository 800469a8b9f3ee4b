"""What the project already knows that bears on the work in hand."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from gitbeads.index import documents, likeness, memories, names, search
from gitbeads.index.database import Database
from gitbeads.model.schema import Issue, Issues

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Memory

#: So few memories cost less to show than one that is missed.
_FEW = 5
_MOST = 10


class Focus(NamedTuple):
    """The work in hand."""

    issues: Sequence[Issue] = ()
    #: What the user asked, and what the session says that it is doing; the most telling first.
    texts: Sequence[str] = ()
    #: From the top of the working tree.
    files: Sequence[str] = ()

    def terms(self) -> dict[str, float]:
        gists = [search.gist(issue.fields) for issue in self.issues[:3]]
        title = " ".join(title for title, _ in gists) or " ".join(self.texts)[:200]
        files = " ".join(path.rpartition("/")[2] for path in self.files[:20])
        return likeness.terms(title, files, *(t[:600] for t in self.texts), *(b for _, b in gists))


def covers(pattern: str, path: str) -> bool:
    """Whether a memory's path, which is a file, a folder or a glob, takes in a file."""
    pattern = pattern.removeprefix("./").rstrip("/")
    forms = (pattern, pattern + "/*", pattern.replace("**/", ""))
    return any(fnmatchcase(path, form) for form in forms)


def bears_on(pattern: str, path: str) -> bool:
    """`covers`; or for a folder, whether the memory's path lies inside it."""
    folder = "" if path == "." else f"{path}/"
    return (
        covers(pattern, path)
        or covers(pattern, folder)
        or pattern.removeprefix("./").startswith(folder)
    )


def scoped_to(db: Database, files: Sequence[str]) -> "list[Memory]":
    placed = memories.load(db, memories.placed(db)).values()
    return [m for m in placed if any(covers(p, file) for p in m["paths"] for file in files)]


def relevant_memories(db: Database, focus: Focus) -> "list[Memory]":
    """Those that are pinned, those in whose scope the work is, and then the closest."""
    placed = memories.load(db, memories.placed(db))
    labels = {label for issue in focus.issues for label in issue.labels}
    prose = " ".join([*focus.texts, *(f"{i.title} {i.description[:4000]}" for i in focus.issues)])
    files = [*focus.files, *(word.strip("`'\".,:;()") for word in prose.split() if "/" in word)]
    in_scope = {memory["key"] for memory in scoped_to(db, files[:200])}
    rows = [n for n, memory in placed.items() if memory["pinned"]]
    rows += [n for n, m in placed.items() if m["key"] in in_scope or labels & set(m["labels"])]
    terms = focus.terms()
    rows += likeness.memories(db, terms)[:_MOST]
    if not terms or memories.count(db) <= _FEW:
        rows += [n for n in memories.newest(db, _MOST) if n not in placed]
    return list(memories.load(db, list(dict.fromkeys(rows))).values())


def earlier_work(db: Database, focus: Focus, limit: int = 3) -> list[Issue]:
    """Closed issues that were about the same, and that say how it ended or what failed."""
    terms = focus.terms()
    close = likeness.closed_work(db, terms, 4 * limit)
    found = documents.load(db, close)
    return [
        issue
        for issue in found
        if len(issue.close_reason) > len("Completed") or any(a["failed"] for a in issue.attempts)
    ][:limit]


def related(db: Database, id: str, limit: int) -> Issues:
    """The issues whose text is closest to one's. Edges play no part."""
    [issue] = documents.load(db, [n := names.resolve(db, id)])
    terms = likeness.terms(*search.gist(issue.fields))
    return Issues(documents.load(db, likeness.other_work(db, terms, n, limit)))
