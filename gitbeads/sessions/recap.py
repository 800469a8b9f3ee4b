"""The recap: where a session was, what comes next, and what already failed."""

from contextlib import suppress
from typing import NamedTuple

from gitbeads.engine import session_files
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, InvalidInput
from gitbeads.git import log
from gitbeads.git.objects import Objects
from gitbeads.index import documents, losses
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection, row_of
from gitbeads.issues import memory
from gitbeads.issues.recall import Focus
from gitbeads.model import ids, times, tries
from gitbeads.model.limits import RECAP_BYTES
from gitbeads.model.schema import Issue
from gitbeads.model.types import Document, Oid, Uid
from gitbeads.sessions import brief, checkpoints, conversations, opening, succession
from gitbeads.sessions.brief import headline
from gitbeads.sessions.budget import Item, Recap, Section, fit, texts
from gitbeads.sessions.checkpoints import Session
from gitbeads.sessions.git_state import GitState
from gitbeads.sessions.news import hearing
from gitbeads.sessions.succession import Inheritance
from gitbeads.store.layout import MAIN

_LEAST_BUDGET = 500
_LISTED = 10
_HOW_TO = (
    "",
    "To work: `git beads claim --next`, `close ID --reason TEXT`, `create TITLE`, `sync`. As you "
    "go: `checkpoint --next TEXT`, `attempt ID TEXT --failed`, `remember TEXT`.",
)
_HOW_TO_WITH_TOOLS = (
    "",
    "To work, use the tools `claim`, `close`, `create` and `sync`. As you go: `checkpoint` with "
    "`next`, `attempt` with `failed`, and `remember`.",
)
#: A run's agent has one issue, and is not shown text that nobody chose for it.
_OTHER_WORK = ("assigned", "changes", "ready", "parallel", "elsewhere", "earlier_work")


class Listener(NamedTuple):
    """What a host's hook knows of who gets the recap."""

    conversation: str = ""
    #: The host says that a compaction just happened, seen by a hook or not.
    compacted: bool = False
    #: A subagent has a task of its own, and is offered nobody else's.
    is_subagent: bool = False
    #: What starts a quoted line.
    quote: str = ">"
    #: The user has just cleared the conversation before.
    was_cleared: bool = False
    #: Whether it stays in this clone, and so may hold what was recorded.
    private: bool = True
    #: A session that it wants to take over, but cannot yet.
    wanted: str = ""
    #: Whether the remote has just answered, and so may be asked if it has a snapshot.
    is_online: bool = False
    #: The keys of the sections that it has been told already.
    knows: tuple[str, ...] = ()
    #: Whether it has the tools of the MCP server, and perhaps no shell.
    has_tools: bool = False


def prime(
    space: Workspace,
    budget: int = RECAP_BYTES,
    listener: Listener | None = None,
    *,
    mark_read: bool = True,
) -> Recap:
    if 0 < budget < _LEAST_BUDGET or budget < 0:
        raise InvalidInput(f"a recap needs at least {_LEAST_BUDGET} bytes", "Use 0 for no limit.")
    space.offline, was_offline = True, space.offline
    try:
        return space.promptly(lambda: _prime(space, budget, listener or Listener(), mark_read))
    finally:
        space.offline = was_offline


def _prime(space: Workspace, budget: int, listener: Listener, mark_read: bool) -> Recap:
    space.catch_up()
    tip = space.tips().get(MAIN)
    with Objects(space.repo) as objects:
        past = succession.find(
            space,
            objects,
            listener.conversation,
            alone=listener.is_subagent,
            recorded=listener.private,
            wanted=listener.wanted,
        )
        if past.has_shared_wip and listener.is_online:
            from gitbeads.sessions.snapshots import sharing

            past.has_shared_wip = sharing.may_be_on_remote(space)
        recap = space.read(lambda db: _Composer(space, db, past, listener).compose(objects, budget))
    if mark_read and space.is_writable and not space.is_behind:
        with suppress(BeadsError, OSError):
            _mark_read(space, past.own, tip)
            before = [past.offered.text("session")] if past.offered else []
            before += [past.recording.session] if past.recording else []
            hearing.inherit(space, before)
            hearing.discount(space, recap.text, listener.quote)
            if past.recording and past.standing == succession.SHARED:
                from gitbeads.sessions import recorder

                recorder.take_in(space, past.recording, past.log)
            if (offered := past.offered) and _is_unread(offered):
                with session_files.editing(space, offered.text("session"), offered.record) as draft:
                    draft.set("offered_at", draft.time)
    return recap


def _is_unread(snapshot: Session, mark: str = "offered_at") -> bool:
    written = max(snapshot.time("checkpoint_at"), snapshot.time("compacted_at"))
    return written > max(snapshot.time("read_at"), snapshot.time(mark))


def _mark_read(space: Workspace, own: Session, tip: Oid | None) -> None:
    with session_files.editing(space, space.session, own.record) as draft:
        if _is_unread(own, "read_at"):
            draft.set("read_at", draft.time)
        draft.set("seen_tip", tip)


class _Composer:
    def __init__(
        self, space: Workspace, db: Database, past: Inheritance, listener: Listener
    ) -> None:
        self._space = space
        self._db = db
        db.expect_scattered_reads()
        self._past = past
        self._listener = listener
        self._own = own = past.own
        self._session = session = past.offered or own
        rows = session.work(db)
        known = session.has_checkpoint or rows or session.steps
        self._source = session.source if known else "minimal"
        self._work = documents.load(db, rows or self._active_work())
        unread = own.time("compacted_at") > own.time("read_at")
        just_now = times.now() if listener.compacted else 0
        self._compacted_at = own.time("compacted_at") if unread else just_now
        self._is_news = _is_unread(session, "offered_at" if past.offered else "read_at")

    def _active_work(self) -> list[int]:
        """With no session to say: what this one has claimed, or else this actor has begun."""
        begun = Selection(self._db).in_progress()
        rows = begun.claimed_by(self._space.session).rows("updated", _LISTED)
        if rows or self._past.beside or self._listener.is_subagent:
            return rows
        if any(step["text"].startswith("Claim ") for step in self._own.steps):
            begun = begun.unclaimed()  # it had work of its own, so another's claim is not its work
        return begun.for_actor_or_nobody(self._space.actor).rows("updated", 3)

    def compose(self, objects: Objects, budget: int) -> Recap:
        retold = conversations.Retelling(self._space, self._past, everything=not budget)
        sections = self._sections(objects, retold, everything=not budget)
        has_tools, quote = self._listener.has_tools, self._listener.quote
        closing, unwanted = list(_HOW_TO_WITH_TOOLS if has_tools else _HOW_TO), self._listener.knows
        if self._space.named_session.startswith(tries.SESSION):
            closing, unwanted = [], (*unwanted, *_OTHER_WORK)
        sections = [s._replace(items=[], total=0) if s.key in unwanted else s for s in sections]
        fitted = fit(self._opening(), sections, closing, budget, quote, for_tools=has_tools)
        offered = self._past.offered
        data: Document = {
            "session": self._space.session,
            "source": self._source,
            "offered_from": offered and offered.text("session"),
            "compacted_at": times.format_utc(self._compacted_at) if self._compacted_at else None,
            "new": self._is_news,
        }
        kept: Document = dict(fitted.kept)
        for key in (
            *checkpoints.TEXTS,
            "description",
            "acceptance_criteria",
            "design",
            "issue_notes",
        ):
            kept[key] = next(iter(kept[key]), None)
        kept |= retold.fields(fitted.kept)
        return Recap(fitted.text, data | kept | {"omitted": fitted.omitted})

    def _opening(self) -> list[str]:
        past = self._past
        behind = "A long write is under way, so the issues below may be out of date."
        return [
            *opening.compaction(self._compacted_at),
            *opening.checkpoint(past, self._source, self._is_news),
            *opening.predecessor(past, self._space.branch, self._listener.was_cleared),
            *opening.other_places(past),
            *([behind] if self._space.is_behind else []),
            opening.quoting(past, self._listener.quote),
        ]

    def _told(self, key: str, heading: str, rank: int) -> Section:
        """A part of the checkpoint. What was said of an issue ends with the work on it."""
        session, uids = self._session, [issue.uid for issue in self._work]
        found = session.entries(key) if key in checkpoints.LISTS else [session.text(key)]
        if key in ("next", "thread"):
            found, about_uids = [session.text_during(key, uids)], session.issues_of(key)
            others = [issue.id for issue in self._work[1:] if issue.uid in about_uids]
            if found[0] and others and uids[0] not in about_uids:
                item = Item(f"For {others[0]}: {found[0]}", found[0])
                return Section(key, heading, [item], "checkpoint", rank)
        elif key == "questions":
            found = session.unanswered(self._db)
        elif key == "working_on" and (about := session.text("issue")):
            is_only_an_id = about in uids[:1] and " " not in found[0]
            found = [] if is_only_an_id or about not in uids else found
        return Section(key, heading, texts(found), "checkpoint", rank)

    def _withholds(self, other: Issue) -> bool:
        is_try = self._space.named_session.startswith(tries.SESSION)
        return is_try and brief.kept_from_run(self._space, self._work[0], other)

    def _sections(
        self, objects: Objects, retold: conversations.Retelling, everything: bool
    ) -> list[Section]:
        space, db, work = self._space, self._db, self._work
        told, starts = self._told, [times.instant(issue.started_at) for issue in work]
        git = GitState(space, db, min(filter(None, [*starts, retold.started_at]), default=0))
        next_step = told("next", "Your next step:", 0)
        left = None
        if work and not next_step.items and work[0].started_at and not self._past.beside:
            left = checkpoints.last_on(space, objects, work[0].uid, ())
        aims = [str(item.data) for item in next_step.items]
        said = [*retold.requests, *aims, self._session.text("working_on")]
        files = [*retold.edited, *(change.path for change in git.changed)]
        focus = Focus(work, [*filter(None, said)], files)
        assigned, total_assigned = self._assigned()
        steps = [
            Item(f"{opening.clock(s['at'])} {s['text']}", s["text"])
            for s in self._session.steps[:-4:-1]
        ]
        heading = "You were working on:" if self._source != "minimal" else "In progress:"
        return [
            Section("warnings", "First, know this:", texts(self._warnings()), "sessions", 0),
            Section("issues", heading, [*map(headline, work)], brief.show(work), 0),
            rejected := brief.rejections(db, [*work, *assigned]),
            told("working_on", "Your aim, in your own words:", 1),
            told("thread", "The thread of the work:", 3),
            next_step,
            brief.answers(db, work, space.actor),
            brief.comments(space.actor, work, rejected),
            *brief.task(db, work, withholds=self._withholds),
            brief.last_holder(left),
            *retold.sections,
            *git.sections(retold.edited),
            Section("steps", "Your last steps, the latest first:", steps, "log", 4),
            told("questions", "Questions still open:", 3),
            brief.failures(work, git.reverts),
            told("decisions", "Decisions not yet made:", 4),
            told("directives", "Directives that you noted as pending:", 3),
            told("dispatches", "Work that you handed to others:", 4),
            told("missions", "Your wider missions:", 5),
            told("topic", "The last topic with the user:", 5),
            told("summary", "Your summary so far:", 5),
            Section(
                "assigned",
                "Assigned to you:",
                [*map(headline, assigned)],
                "list -a @me",
                2,
                total_assigned,
                first=5,
            ),
            *self._surroundings(),
            *brief.knowledge(db, focus, everything),
            self._ready(),
        ]

    def _assigned(self) -> tuple[list[Issue], int]:
        """The first of the issues that wait for this actor, and how many there are."""
        in_hand = [row_of(self._db, issue.uid) or 0 for issue in self._work]
        assigned = Selection(self._db).assigned_to(self._space.actor).work().without(in_hand)
        return documents.load(self._db, assigned.rows(limit=_LISTED)), assigned.count()

    def _surroundings(self) -> list[Section]:
        db, past = self._db, self._past
        notes = memory.notes(db, since=memory.start_of_day(1))[::-1]
        beside = (s for s in past.beside[:_LISTED] if s.has_checkpoint or s.work(db))
        parallel = [session.text("session") for session in beside]
        running = [
            f"{r.host} {r.conversation}: {conversations.first_request(self._space.repo, r)[:120]}"
            for r in past.running[:_LISTED]
        ]
        other = past.elsewhere
        there = (
            [f"On {other.text('branch')}, next: {other.text('next')}"]
            if other and other.text("next")
            else []
        )
        if moved := past.moved:
            request = conversations.first_request(self._space.repo, moved)[:120]
            there.append(f"Session {moved.session} went to a worktree on {moved.branch}: {request}")
        return [
            Section("elsewhere", "Where your last session was:", texts(there), "sessions", 2),
            Section(
                "parallel",
                "Running beside you; if one was you, run `git beads up --resume SESSION`:",
                texts(parallel),
                "sessions",
                6,
            ),
            Section(
                "running",
                "Other agents that are still open in this folder. If the user wants one's work "
                "taken over, run `git beads up --resume SESSION`:",
                texts(running),
                "sessions",
                2,
            ),
            Section(
                "changes",
                "What others changed since your last recap:",
                self._changes(),
                "log",
                10,
                width=160,
            ),
            Section(
                "notes",
                "Notes of today and yesterday:",
                [Item(f"{n['author']}: {n['text']}", n) for n in notes[:_LISTED]],
                "journal",
                8,
                len(notes),
                400,
            ),
        ]

    def _ready(self) -> Section:
        """Only a few, for a session that has work."""
        ready = Selection(self._db).ready(times.now())
        rows = ready.leaves().rows(limit=3 if self._work or self._past.recording else _LISTED)
        items = [*map(headline, documents.load(self._db, rows))]
        return Section("ready", "Ready to start:", items, "ready", 9, ready.count_leaves(), 200)

    def _warnings(self) -> list[str]:
        ours = (self._space.session, self._session.text("session"))
        claimed = [Uid(s["uid"]) for s in self._session.steps if s["text"].startswith("Claim ")]
        rows = [n for uid in dict.fromkeys(claimed) if (n := row_of(self._db, uid))]
        unheard = hearing.pending(self._space, self._db) if self._space.at is None else []
        news = [item for item in unheard if item["kind"] in ("lost", "closed")]
        taken = {
            f"{issue.id} is now claimed by {claim['actor']} (session {claim['session']})"
            for issue in (*self._work, *documents.load(self._db, rows))
            if (claim := issue.claim) and claim["session"] not in ours
            if all(item["issue_id"] != issue.id for item in news)
        }
        both = "the tool `show`" if self._listener.has_tools else "`git beads conflicts`"
        lost = [
            f"Your {one['field']} of {one['id']} was displaced by an edit of {one['kept_by']}; "
            f"{both} has both"
            for one in losses.find(self._db, actor=self._space.actor)[:_LISTED]
        ]
        taken = taken if self._source != "minimal" else set()
        told = [f"{item['issue_id']}: {item['text']}" for item in news]
        return [*told, *sorted(taken), *lost, *brief.handed_in(self._db, self._work)]

    def _changes(self) -> list[Item]:
        since = self._own.text("seen_tip") or self._session.text("seen_tip")
        tip = self._space.tips().get(MAIN)
        if since == tip or not tip or not ids.is_oid(since):
            return []
        ours = (self._space.session, self._session.text("session"))
        found = log.commits(
            self._space.repo.data, "--ignore-missing", "--no-merges", "-100", tip, f"^{since}"
        )
        news = [
            c
            for c in found
            if c.parents and c.trailer("Session") not in ours and not c.trailer("Automatic")
        ]
        return [
            Item(f"{c.author}: {c.subject}", {"actor": c.author, "summary": c.subject})
            for c in news[:_LISTED]
        ]
