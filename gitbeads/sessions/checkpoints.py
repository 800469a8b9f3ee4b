"""Sessions and their checkpoints: who is alive, on what, and where each had got to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import cast

from gitbeads.engine import identity, outgoing, processes, session_files, session_store
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import AmbiguousId, Busy, InvalidInput, NotFound
from gitbeads.git.lock import write_lock
from gitbeads.git.objects import Objects
from gitbeads.index import documents, names, queries, requests
from gitbeads.index.database import Database
from gitbeads.issues.read import is_made
from gitbeads.model import limits, times
from gitbeads.model.fields import listed
from gitbeads.model.ids import derive_uid
from gitbeads.model.records import latest, merge, values
from gitbeads.model.schema import Issue
from gitbeads.model.types import Document, Record, Uid, Value
from gitbeads.sessions import activity
from gitbeads.store.layout import MAIN, SESSIONS_REF

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Checkpoint, LastCheckpoint, Request, SessionEntry

#: A session counts as alive for this long after it was last seen.
ALIVE = 15 * times.MINUTE
#: A checkpoint's texts, each replaced when it is given.
TEXTS = ("working_on", "thread", "next", "topic", "summary")
#: A checkpoint's lists, each added to until an entry is resolved.
LISTS = ("questions", "decisions", "directives", "dispatches", "missions")
_TEXT_CHARS = 16_384
_LIST_ENTRIES = 100
_FILED_STEPS = 20


class Session:
    """A session's record, read with care, since a remote may have written it."""

    def __init__(self, record: Record, source: str = "") -> None:
        self.record = record
        #: The layer that it came from: `remote`, `local ref` or `local copy`.
        self.source = source
        self._values = values(record)

    def get(self, key: str) -> Value:
        return self._values.get(key)

    def text(self, key: str) -> str:
        value = self._values.get(key)
        return value if isinstance(value, str) else ""

    def time(self, key: str) -> int:
        value = self._values.get(key)
        return value if type(value) is int and value > 0 else 0

    def entries(self, key: str, kind: type = str) -> list[Value]:
        value = self._values.get(key)
        return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []

    @property
    def steps(self) -> list[Document]:
        shape = {"at": int, "uid": str, "text": str}
        return [
            s
            for s in self.entries("steps", dict)
            if all(type(s.get(k)) is t for k, t in shape.items())
        ]

    @property
    def has_checkpoint(self) -> bool:
        return any(map(self.text, TEXTS)) or any(map(self.entries, LISTS))

    @property
    def alive(self) -> bool:
        recent = self.time("seen_at") > times.now() - ALIVE
        return (
            recent and not self.time("ended_at") and not processes.has_ended(self.text("process"))
        )

    @property
    def state(self) -> str:
        if self.time("ended_at"):
            return "ended"
        if processes.has_ended(self.text("process")):
            return "died"
        return "alive" if self.alive else "quiet"

    def work(self, db: Database) -> list[int]:
        """The rows of the unfinished issues that it is working on, the likeliest first."""
        named = [queries.row_of(db, Uid(self.text("issue")))]
        claimed = [queries.row_of(db, uid) for uid in queries.claimed_by(db, self.text("session"))]
        begun = [
            queries.unclaimed_row(db, step["uid"], any_status=step["text"].startswith("Attempt "))
            for step in reversed(self.steps)
        ]
        rows = dict.fromkeys(n for n in (*named, *claimed, *begun) if n)
        return [n for n in rows if queries.identity(db, n)[2] not in ("closed", "tombstone")]

    def unanswered(self, db: Database) -> list[str]:
        """The questions of its checkpoint that have not become issues by being answered."""
        actor = self.text("actor")
        return [q for q in self.entries("questions") if not is_made(db, question_uid(actor, q))]

    def step_for(self, uid: str) -> Document:
        """The next step and the thread that it saved while working on an issue."""
        saved = self._values.get(f"step/{uid}")
        return (
            {k: v for k, v in saved.items() if isinstance(v, str)}
            if isinstance(saved, dict)
            else {}
        )

    def issues_of(self, key: str) -> list[str]:
        """The uids of the issues that `next` or `thread` was saved for."""
        written = self.record.get(key, (0,))[0]
        return [
            k[5:]
            for k, kept in self.record.items()
            if k.startswith("step/")
            and kept[0] >= written
            and isinstance(kept[2], dict)
            and kept[2].get(key) == self.text(key)
        ]

    def text_during(self, key: str, work: Sequence[str]) -> str:
        """`next` or `thread`. One that was saved for an issue holds only during work on that."""
        about = self.issues_of(key)
        if not about or set(about) & set(work):
            return self.text(key)
        return next((text for uid in work if (text := self.step_for(uid).get(key))), "")

    def view(self, db: Database) -> Checkpoint:
        data: Document = {key: self.text(key) for key in ("session", "actor", "branch", *TEXTS)}
        data |= {key: self.entries(key) for key in LISTS}
        data["issues"] = [queries.identity(db, n)[1] for n in self.work(db)]
        data["working_on"] = data["working_on"] or next(iter(data["issues"]), "")
        data["steps"] = [
            {"at": times.format_utc(max(0, s["at"])), "text": s["text"]} for s in self.steps
        ]
        for key in ("seen_at", "checkpoint_at", "compacted_at", "read_at"):
            data[key] = times.format_utc(self.time(key)) if self.time(key) else None
        return cast("Checkpoint", data | {"alive": self.alive, "source": self.source})


def load(space: Workspace, objects: Objects, session: str) -> Session:
    """One session, from the newer of the remote's ref and ours, or else from the plain copy."""
    uid = session_files.uid_of(session)
    record: Record = {}
    source = ""
    # Ours first, so that the remote is named only where it knew more.
    for ref, commit in sorted(
        session_store.session_refs(space).items(), key=lambda item: item[0] != SESSIONS_REF
    ):
        if (
            merged := merge(record, session_store.in_commit(objects, commit, uid).get(uid, {}))
        ) != record:
            record, source = merged, "local ref" if ref == SESSIONS_REF else "remote"
    copy = session_files.local_copy(space, uid)
    if (
        source == "local ref"
        and "session" not in copy
        and Session(record).text("clone") != identity.clone_id(space.repo)
    ):
        source = "remote"  # a sync brought it into our ref
    record = merge(record, copy)
    if latest(record) < times.now() - session_store.LIFETIME:
        return Session({})
    return Session(record, source or "local copy")


def everyone(space: Workspace, objects: Objects) -> list[Session]:
    """Every session that has done anything, the latest first."""
    found = map(Session, session_store.everything(space, objects).values())
    return sorted((s for s in found if s.text("session")), key=lambda s: -s.time("seen_at"))


def registry(space: Workspace) -> list[SessionEntry]:
    if space.at is not None:
        space.notify("sessions keep no history, so none is known for that time")
        return []
    with Objects(space.repo) as objects:
        found = everyone(space, objects)

    def entries(db: Database) -> list[SessionEntry]:
        asked: dict[Session | None, list[str]] = {}
        for request in requests.pending(db):
            if request["kind"] == "question":
                asked.setdefault(_asker(found, request), []).append(request["text"])
        return [entry(db, session, asked.get(session, [])) for session in found]

    def entry(db: Database, session: Session, asked: list[str]) -> SessionEntry:
        from gitbeads.model import shapes

        view: Document = {**session.view(db)}
        work = documents.load(db, session.work(db))
        held = [issue.id for issue in work if _holds(session, issue)]
        if view["working_on"] in {*view["issues"]} - {*held}:
            view["working_on"] = next(iter(held), "")
        view |= {
            "issues": held,
            "current": view["session"] == space.session,
            "state": session.state,
        }
        view["next"] = session.text_during("next", [issue.uid for issue in work])
        view["questions"] = [*session.unanswered(db), *asked]
        return cast("SessionEntry", {key: view[key] for key in shapes.SessionEntry.__annotations__})

    return space.read(entries)


def _asker(sessions: list[Session], question: Request) -> Session | None:
    """Of its actor's sessions, the one whose steps have it; or else the latest."""
    own = [session for session in sessions if session.text("actor") == question["by"]]
    sure = (one for one in own if any(step["uid"] == question["uid"] for step in one.steps))
    return next(sure, next(iter(own), None))


def _holds(session: Session, issue: Issue) -> bool:
    """False for work that it has released, or lost to another."""
    if issue.claim:
        return issue.claim["session"] == session.text("session")
    if issue.status == "in_progress":
        return issue.assignee in ("", session.text("actor"))
    return not issue.started_at


def current(space: Workspace) -> Checkpoint:
    with Objects(space.repo) as objects:
        snapshot = load(space, objects, space.session)
    return space.read(snapshot.view) | {"session": space.session}


def heartbeat(space: Workspace) -> Checkpoint:
    space.renew_leases()
    activity.record(space, [], space.tips().get(MAIN))
    return current(space)


def mark(space: Workspace, changes: Mapping[str, Value], patience: float = 60) -> None:
    """Change this session's snapshot, in the plain copy and in the ref."""
    space.require_writable()
    space.require_data()
    with Objects(space.repo) as objects:
        with session_files.editing(
            space, space.session, load(space, objects, space.session).record
        ) as draft:
            activity.beat(space, draft)
            for key, value in changes.items():
                draft.set(key, value(Session(draft.record)) if callable(value) else value)
        if space.transaction is None:
            # If a long write has the lock, the plain copy serves until the next sync.
            with suppress(Busy), write_lock(space.repo, patience=patience):
                session_store.publish(space, objects)


def checkpoint(
    space: Workspace, fields: Mapping[str, Value], resolve: list[str], clear: bool
) -> Checkpoint:
    """Set texts ("" clears one), add to lists, and drop entries that hold a `resolve` text."""
    changes: dict[str, Value] = dict.fromkeys((*TEXTS, *LISTS, "issue")) if clear else {}
    for key, value in fields.items():
        if key not in (*TEXTS, *LISTS):
            raise TypeError(f"unexpected checkpoint field {key!r}")
        for text in [value] if key in TEXTS and value is not None else listed(value):
            if not isinstance(text, str):
                raise InvalidInput(f"{key} takes text, and not {text!r:.40}", "Give it as text.")
            limits.check_length(key, text, _TEXT_CHARS)
        if key in TEXTS and value is not None:
            changes[key] = value.strip() or None
    if "working_on" in changes:
        changes["issue"] = space.read(lambda db: _issue_named(db, changes["working_on"] or ""))
    now: Document = {**current(space)} if resolve else {}
    for text in resolve:
        if not text or not any(
            text.casefold() in entry.casefold() for key in LISTS for entry in now[key]
        ):
            raise NotFound(
                f"no entry of the checkpoint holds {text!r}", "See `git beads checkpoint`."
            )

    def updated(key: str) -> Value:
        def compute(snapshot: Session) -> list[str] | None:
            old = [] if clear else snapshot.entries(key)
            kept = [e for e in old if not any(text.casefold() in e.casefold() for text in resolve)]
            entries = list(dict.fromkeys([*kept, *filter(str.strip, listed(fields.get(key)))]))
            if len(entries) > _LIST_ENTRIES:
                raise InvalidInput(
                    f"a checkpoint holds at most {_LIST_ENTRIES} {key}", "Drop some with --resolve."
                )
            return entries or None

        return compute

    changes |= {key: updated(key) for key in LISTS}
    space.require_writable()
    if outgoing.in_values("", fields.items(), outgoing.purged_here(space.repo)):
        space.notify(outgoing.warning("the checkpoint"))
    mark(space, changes | _steps(space, changes, clear) | {"checkpoint_at": times.now()})
    return heartbeat(space)


def _steps(space: Workspace, changes: Mapping[str, Value], clear: bool) -> Document:
    """The changes that file a next step and a thread under the issue in hand."""
    with Objects(space.repo) as objects:
        own = load(space, objects, space.session)
    filed = sorted(
        (k for k in values(own.record) if k.startswith("step/")), key=own.record.__getitem__
    )
    dropped: Document = dict.fromkeys(filed if clear else filed[:-_FILED_STEPS])
    said = {key: changes[key] for key in ("next", "thread") if key in changes}
    in_hand = space.read(lambda db: [queries.identity(db, n)[0] for n in own.work(db)[:1]])
    if (
        (not any(said.values()) and clear)
        or not said
        or not (uid := changes.get("issue") or next(iter(in_hand), ""))
    ):
        return dropped
    step = ({} if clear else own.step_for(uid)) | said
    return dropped | {f"step/{uid}": {key: text for key, text in step.items() if text} or None}


def last_on(
    space: Workspace, objects: Objects, uid: str, holders: Sequence[str]
) -> LastCheckpoint | None:
    """Where the last other session to work on an issue had got to. `holders` once claimed it."""
    for other in everyone(space, objects):
        step = other.step_for(uid)
        if not step and other.text("session") in holders:
            step = {key: other.text_during(key, [uid]) for key in ("next", "thread")}
        if any(step.values()) and other.text("session") != space.session:
            return {
                "session": other.text("session"),
                "actor": other.text("actor"),
                "next": step.get("next", ""),
                "thread": step.get("thread", ""),
                "summary": other.text("summary"),
            }
    return None


def _issue_named(db: Database, text: str) -> Uid | None:
    """The issue that a text is the id of, or starts with the whole id of."""
    first = next(iter(text.split()), "").rstrip(":,")
    if first != text:
        return next(iter(queries.named(db, first)), None)
    with suppress(NotFound, AmbiguousId):
        return queries.identity(db, names.resolve(db, text))[0]
    return None


def resume(space: Workspace, session: str) -> None:
    """Take over another session's checkpoint."""
    with Objects(space.repo) as objects:
        other = load(space, objects, session)
    if not other.text("session"):
        raise unknown(session)
    if session == space.session:
        return
    taken = {
        key: value
        for key, value in values(other.record).items()
        if key in (*TEXTS, *LISTS, "issue", "steps", "seen_tip", "recording")
        or key.startswith("step/")
    }
    with session_files.editing(space, session, other.record) as draft:
        draft.set("resumed_by", space.session)
    mark(space, taken | {"checkpoint_at": times.now()})


def unknown(session: str) -> NotFound:
    return NotFound(f"there is no session called {session!r}", "See `git beads sessions`.")


def exists(space: Workspace, session: str) -> bool:
    with Objects(space.repo) as objects:
        return bool(load(space, objects, session).text("session"))


def question_uid(actor: str, text: str) -> Uid:
    """The issue that a checkpoint's question becomes, once it is answered."""
    return derive_uid("question", actor, text)
