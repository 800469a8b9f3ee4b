"""Opening the index. Git is the only truth: this file can be deleted at any time."""

from __future__ import annotations

import os
import sqlite3

from gitbeads.errors import BeadsError
from gitbeads.index import packing
from gitbeads.model import quickjson, times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import TypeVar, TypeVarTuple

    T = TypeVar("T")
    Arguments = TypeVarTuple("Arguments")

#: What using a damaged index can raise.
FAULTS = (sqlite3.DatabaseError, quickjson.Malformed)


class IndexFault(Exception):
    """One of FAULTS that our own code met, as against an error of a caller's own database."""


def guarded(work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Run code of ours that uses the index."""
    try:
        return work(*arguments)
    except FAULTS as error:
        raise IndexFault(str(error)) from error


class Database(sqlite3.Connection):
    #: The rows that issues of other projects hold up, each with (blocker, reason) pairs.
    outside: Mapping[int, list[tuple[str, str]]] = {}
    #: Whether the SQL functions that `--where` uses have been added.
    has_functions = False
    #: For a view of the past: the moment by which leases, deferrals and due dates are judged.
    moment: int | None = None
    #: Who is asking. It is a call, as finding that out runs git.
    actor: Callable[[], str] = str

    def now(self) -> int:
        return times.now() if self.moment is None else self.moment

    def begin_reading(self) -> None:
        """Until `commit` or `rollback`, every query sees the index as the first one did."""
        self.execute("BEGIN")

    def begin_writing(self) -> None:
        self.execute("BEGIN IMMEDIATE")

    def stop_waiting_for_writers(self) -> None:
        self.execute("PRAGMA busy_timeout = 0")

    def is_sound(self) -> bool:
        return bool(self.execute("PRAGMA quick_check").fetchone()[0] == "ok")

    def expect_scattered_reads(self) -> None:
        """Map the file, which spares a system call for each page. It is never cut short in use."""
        self.execute(f"PRAGMA mmap_size = {2**30}")


#: Raise this when the tables, or what goes into them, change. Any other version is rebuilt.
VERSION = 12
#: A list of any length as one SQL parameter; see `among`.
EACH = "(SELECT value FROM json_each(?))"

#: The cache is in KiB. Only bulk writes come near it.
_SETTINGS = "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32768"


def full_text(table: str, columns: str) -> str:
    """The SQL for a table that finds words and keeps no text, and for the list of its words."""
    return f"""
        CREATE VIRTUAL TABLE {table} USING fts5 (
            {columns}, content='', tokenize='unicode61 remove_diacritics 2');
        CREATE VIRTUAL TABLE {table}_list USING fts5vocab ({table}, row);"""


_TABLES = f"""
BEGIN;
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;

-- Narrow, so that filtering and sorting touch few pages. The JSON is in `docs`.
CREATE TABLE issues (
    n INTEGER PRIMARY KEY,
    uid TEXT NOT NULL UNIQUE,
    id TEXT, folded TEXT, short TEXT,  -- the id; in lower case; and that without its prefix
    status TEXT, priority INT, type TEXT, assignee TEXT,
    created INT, updated INT, started INT, closed INT, due INT, minutes INT,
    heading TEXT,  -- the title, of an epic or a milestone alone
    session TEXT, leased INT,  -- who has claimed it, and until when
    renewal INT,   -- when that lease is half spent
    deferred INT,  -- until when, by its own fields
    active INT,    -- can block, and be blocked
    workable INT,  -- ready, as far as its own fields say
    request INT,   -- a question, a review or a gate, which is not work
    unvetted INT,  -- active, with text from an import or a forge, and assigned by nobody here
    dropped INT,   -- closed without being done
    blocked INT DEFAULT 0,
    held INT DEFAULT 0  -- until when it, or anything above it, is deferred
);
CREATE INDEX by_id ON issues (id);
CREATE INDEX by_folded ON issues (folded);
CREATE INDEX by_short ON issues (short);
-- These hold every column that is asked of them, so that a count reads no other page.
CREATE INDEX unfinished ON issues (
    priority, created DESC, id, status, type, updated, leased, active, blocked, held, request
) WHERE status NOT IN ('closed', 'tombstone');
CREATE INDEX kinds ON issues (status, type, priority, assignee, request)
    WHERE status NOT IN ('closed', 'tombstone');
CREATE INDEX ready ON issues (priority, created DESC, id, held, leased, workable, blocked, request)
    WHERE workable AND NOT blocked;
CREATE INDEX planned ON issues (n, priority, due, minutes, held, workable, blocked, active)
    WHERE active;
CREATE INDEX finished ON issues (closed, created, started, status, request, dropped)
    WHERE status = 'closed';
CREATE INDEX dropped ON issues (id) WHERE dropped;
CREATE INDEX dated ON issues (due) WHERE due IS NOT NULL AND active;
CREATE INDEX assigned ON issues (assignee)
    WHERE assignee != '' AND status NOT IN ('closed', 'tombstone');
CREATE INDEX epics ON issues (priority, id, heading, due, active)
    WHERE active AND heading IS NOT NULL;
CREATE INDEX begun ON issues (assignee, updated) WHERE status = 'in_progress';
CREATE INDEX claimed ON issues (session, renewal, leased) WHERE session IS NOT NULL;
CREATE INDEX asking ON issues (type, due)
    WHERE active AND type IN ('message', 'merge-request', 'gate');
CREATE INDEX answered ON issues (closed) WHERE type = 'message';
-- See packing.py.
CREATE TABLE docs (n INTEGER PRIMARY KEY, doc TEXT, packed BLOB);
CREATE TABLE labels (n INT, label TEXT, PRIMARY KEY (n, label)) WITHOUT ROWID;
CREATE INDEX by_label ON labels (label);

-- `dst` is the issue with that uid, else the one with that name, else NULL.
CREATE TABLE edges (
    src INT, type TEXT, uid TEXT, name TEXT, detail TEXT, any_child INT, dst INT,
    loose INT DEFAULT 0,
    live INT DEFAULT 0,  -- it orders work that is still to do
    PRIMARY KEY (src, type, uid)
) WITHOUT ROWID;
CREATE INDEX by_dst ON edges (dst, type);
CREATE INDEX live ON edges (type, dst, live) WHERE live;
CREATE INDEX holding ON edges (src, type, live) WHERE live;
CREATE INDEX eager ON edges (dst, any_child) WHERE any_child;
-- The edges that have not found their target by its uid, and so may yet lead elsewhere.
CREATE INDEX by_target_uid ON edges (uid) WHERE loose;
CREATE INDEX by_target_name ON edges (name) WHERE loose;

{full_text("words", "title, body")}

-- Room for all that one statement of loader.py brings.
INSERT INTO words (words, rank) VALUES ('hashsize', 16000000);

-- The titles again. Search looks here first, and a common word's list is far shorter.
{full_text("titles", "title, columnsize=0")}

-- Words without their endings. A memory's row is that in `records`.
CREATE VIRTUAL TABLE memory_stems USING fts5 (
    body, tokenize='porter unicode61 remove_diacritics 2'
);

-- Issues with a claim that no remote has accepted yet, whether or not it is the one that counts.
CREATE TABLE provisional (uid TEXT PRIMARY KEY) WITHOUT ROWID;

-- What needs somebody's eye: a `displaced` value of `actor`, a `mistyped` field, and the rest that
-- model/attention.py and model/links.py find. An issue is `unlabelled` for a label that it had,
-- and `oversized` past the limit of a record.
CREATE TABLE marks (uid TEXT, kind TEXT, what TEXT, field TEXT, actor TEXT, detail TEXT);
CREATE INDEX marked ON marks (uid);
CREATE INDEX by_mark ON marks (what);

-- Registers that issues will get once this clone's default branch is pushed. They are in no
-- commit, and are joined to the records as those are put in. `committed` is the JSON without them.
CREATE TABLE unpushed (uid TEXT PRIMARY KEY, registers TEXT, committed BLOB) WITHOUT ROWID;

-- Code commits that name an issue in a trailer. `change` stays the same through a rebase.
CREATE TABLE commits (
    id TEXT, change TEXT, sha TEXT, time INT, author TEXT, subject TEXT,
    closes_at INT,  -- when it reached the default branch, if that was with `Closes:`
    is_due INT,     -- it has reached that branch, and is yet to be acted on
    fate TEXT,      -- `landed`; `squashed`, if it has landed as part of another; or NULL
    PRIMARY KEY (id, change)
) WITHOUT ROWID;
CREATE INDEX due ON commits (id) WHERE is_due;

-- The last commit that was made on each branch, in any checkout that was seen.
CREATE TABLE heads (branch BLOB PRIMARY KEY, sha TEXT, seconds INT) WITHOUT ROWID;

-- Records of every other kind, as JSON without their stamps.
CREATE TABLE records (
    n INTEGER PRIMARY KEY, kind TEXT, uid TEXT, time INT, doc TEXT, UNIQUE (kind, uid)
);
CREATE INDEX by_time ON records (kind, time);

-- The memories that are not forgotten. `placed` is for those that are pinned or have a scope.
CREATE TABLE memories (n INTEGER PRIMARY KEY, time INT, author TEXT, placed INT);
CREATE INDEX placed ON memories (n) WHERE placed;
PRAGMA user_version = {VERSION};
COMMIT;
"""


def _open(address: str) -> Database:
    db = sqlite3.connect(
        address,
        uri=True,
        isolation_level=None,
        timeout=60,
        factory=Database,
        check_same_thread=False,  # for loader.py
    )
    db.create_function("unpacked", 1, packing.text, deterministic=True)
    return db


def _address(path: str, options: str) -> str:
    quoted = path.replace("%", "%25").replace("?", "%3F").replace("#", "%23")
    return f"file:{quoted}?{options}"


def _connect(path: str, options: str) -> Database:
    db = _open(_address(path, options))
    try:
        if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            raise sqlite3.DatabaseError("the index has another version")
        db.executescript(_SETTINGS)
    except sqlite3.DatabaseError:
        db.close()
        raise
    return db


def existing(path: str) -> Database | None:
    """The index at `path`, if it is there and can be read."""
    try:
        return _connect(path, "mode=rw")
    except sqlite3.DatabaseError:
        pass
    # A write-ahead log needs a writable folder. Where there is no log, the file is whole.
    if os.access(os.path.dirname(path), os.W_OK) or os.path.exists(path + "-wal"):
        return None
    try:
        return _connect(path, "immutable=1")
    except sqlite3.DatabaseError:
        return None


def _make_tables(db: sqlite3.Connection) -> None:
    try:
        db.execute("SELECT iif(1, json('1'), 0)")  # `iif` came with 3.32
        db.executescript(_TABLES)
    except sqlite3.OperationalError as error:
        if not str(error).startswith(("no such function", "no such module")):
            raise
        raise BeadsError(
            f"this Python has SQLite {sqlite3.sqlite_version}, which falls short ({error})",
            "gitbeads needs SQLite 3.32 or later, with FTS5 and JSON1. Use another Python.",
        ) from None


def copy(source: Database, path: str) -> Database:
    """A copy of an index, in place of any at `path`. The caller holds the write lock."""
    return _build(path, source.backup)


def rebuild(path: str, fill: Callable[[Database], object]) -> Database:
    """A new index, in place of any at `path`. The caller holds the write lock."""

    def make(db: Database) -> None:
        _make_tables(db)
        fill(db)

    return _build(path, make)


def _build(path: str, make: Callable[[Database], object]) -> Database:
    """It gets its name only once it is whole. So it needs no log, and each page is written once."""
    draft = path.removesuffix(".sqlite") + "-new.sqlite"
    discard(path)
    discard(draft)
    db = _open(_address(draft, "mode=rwc"))
    try:
        db.executescript(f"PRAGMA journal_mode = OFF; {_SETTINGS}")
        make(db)
        db.execute("PRAGMA journal_mode = WAL")
        db.close()
        os.replace(draft, path)
    finally:
        db.close()
        discard(draft)
    return _connect(path, "mode=rw")


def in_memory(source: Database | None) -> Database:
    """A private index that starts as a copy of `source`, or empty."""
    db = _open(":memory:")
    if source is None:
        _make_tables(db)
    else:
        source.backup(db)
    return db


def discard(path: str) -> None:
    for suffix in ("-wal", "-shm", ""):
        try:
            os.unlink(path + suffix)
        except FileNotFoundError:
            pass


def get_state(db: Database, key: str) -> str:
    row = db.execute("SELECT value FROM state WHERE key = ?", (key,)).fetchone()
    return str(row[0]) if row else ""


def set_state(db: Database, key: str, value: str) -> None:
    db.execute("REPLACE INTO state VALUES (?, ?)", (key, value))


def among(values: Iterable[int | str]) -> str:
    """The parameter for `IN {EACH}`."""
    return quickjson.dumps(list(values))
