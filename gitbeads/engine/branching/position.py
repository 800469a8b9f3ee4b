"""Where the code stands. Every read checks this, so it only looks at files and the index."""

from __future__ import annotations

import os

from gitbeads.git.repo import Repo, read_text
from gitbeads.index import database, documents, requests
from gitbeads.index.database import Database
from gitbeads.model import times
from gitbeads.model.types import Oid
from gitbeads.store import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Commit

#: Options of `git log` that leave out the commits which cannot have a trailer of ours.
WITH_TRAILERS = (
    "--extended-regexp",
    "--regexp-ignore-case",
    "--grep=^[[:space:]]*(bead|closes)[[:space:]]*:",
)
_USUAL_DEFAULTS = ("main", "master", "trunk")
_ORIGIN = "refs/remotes/origin/"


class Position:
    """The branch that is checked out and the default branch, with their commits."""

    def __init__(self, repo: Repo, db: Database, tips: dict[str, Oid]) -> None:
        self._db = db
        self._key = f"code {repo.git_dir!a}"
        self.settings = documents.settings(db)
        self.branch = repo.branch()
        named = self.settings.get("branches.default") or repo.symbolic(_ORIGIN + "HEAD")
        candidates = (
            [named.removeprefix(_ORIGIN)] if named and ".." not in named else _USUAL_DEFAULTS
        )
        places = {name: (f"refs/heads/{name}", _ORIGIN + name) for name in candidates}
        head = f"refs/heads/{self.branch}"
        found = repo.lookup(head, *(ref for refs in places.values() for ref in refs))
        existing = [name for name, refs in places.items() if found.keys() & set(refs)]
        #: The branch that finished work is merged into.
        self.default = existing[0] if existing else candidates[0] if named else _first_branch(repo)
        if self.default not in places:
            places[self.default] = (f"refs/heads/{self.default}", _ORIGIN + self.default)
            found |= repo.lookup(*places[self.default])
        default_refs = places[self.default]
        self.default_tips = sorted({found[ref] for ref in default_refs if ref in found})
        self.head = found.get(head)
        # A local overlay changes with every write; only its coming, or a remote's, is news.
        overlays = sorted(
            ref if ref.startswith(layout.BRANCHES) else oid
            for ref, oid in tips.items()
            if not ref.endswith("/main") or "/branches/" in ref
        )
        if overlays:  # so is a branch's coming or going
            overlays += [*sorted(repo.refs("refs/heads/")), str(_size(repo.git_dir + "/logs/HEAD"))]
        gates = requests.gates(db, times.now())
        self._has_overlays = bool(overlays)
        self._state = "\n".join(
            (
                " ".join(self.default_tips),
                self.head or "",
                ascii(self.branch),
                ascii(overlays),
                gates,
            )
        )

    def is_known(self) -> bool:
        """Whether the code was followed up to here, and no `Closes:` is waiting to be acted on."""
        return database.get_state(self._db, self._key) == self._state and not to_close(self._db)

    def last_known(self) -> tuple[list[str], list[str]] | None:
        """The default branch's commits, and the checked-out one, when they were last followed."""
        lines = database.get_state(self._db, self._key).split("\n")
        return (lines[0].split(), lines[1].split()) if len(lines) > 1 else None

    def moved_idly(self, repo: Repo) -> bool:
        """Whether the code has only got commits that mean nothing to the issues.

        Most do not, and a look at them then spares a read the whole write path.
        """
        known = self.last_known()
        if not known or self._has_overlays or to_close(self._db):
            return False
        if requests.has_self_opening_gates(self._db):
            return False
        defaults, heads = known
        # A commit that this branch had may have reached the default one, and then counts anew.
        tips = {*self.default_tips, *filter(None, [self.head])}
        seen = defaults if self.default_tips != defaults else [*defaults, *heads]
        from gitbeads.git import loose

        new = loose.new_commits(repo, tips, seen)
        if tips and new is not None and not any(map(_may_have_trailer, new)):
            return True
        revisions = (*tips, *(f"^{oid}" for oid in seen), "--")
        done = repo.try_git("rev-list", "-1", "--ignore-missing", *WITH_TRAILERS, *revisions)
        return bool(tips) and not done.returncode and not done.stdout

    def remember(self) -> None:
        database.set_state(self._db, self._key, self._state)

    def remember_if_free(self) -> None:
        """`remember`, at the end of a read. If anybody has written since it began, leave it."""
        try:
            self._db.execute("PRAGMA busy_timeout = 0")
            self.remember()
            self._db.execute("COMMIT")
        except database.FAULTS:
            pass


def _may_have_trailer(commit: bytes) -> bool:
    lines = commit.partition(b"\n\n")[2].lower().splitlines()
    return any(line.lstrip().startswith((b"bead", b"closes")) for line in lines)


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return 0


def _first_branch(repo: Repo) -> str:
    """With no usual name to go by: the branch that once was the only one. Else none."""
    path = os.path.join(repo.state_dir, "first-branch")
    if not (name := read_text(path)) and (branch := repo.branch()):
        if repo.worktree and repo.refs("refs/heads/").keys() - {f"refs/heads/{branch}"}:
            return ""
        try:
            with open(path, "wb") as file:
                file.write(os.fsencode(branch))
        except OSError:
            pass
        return branch
    return name


def to_close(db: Database) -> list[tuple[str, str, str, int, str, str]]:
    """(uid, change, sha, time, author, subject) of each `Closes:` of an issue that is here."""
    return db.execute(
        "SELECT uid, change, sha, to_close, author, subject FROM commits CROSS JOIN issues "
        "USING (id) WHERE to_close"
    ).fetchall()


def commits_of(db: Database, name: str) -> list[Commit]:
    """The code commits that name an issue in a `Bead:` or `Closes:` trailer, oldest first."""
    return [
        {"sha": sha, "created_at": times.format_utc(time), "author": author, "subject": subject}
        for sha, time, author, subject in db.execute(
            "SELECT sha, time, author, subject FROM commits WHERE id = ? ORDER BY time, sha",
            (name,),
        )
    ]
