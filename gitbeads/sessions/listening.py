"""What a conversation's hooks do, where that takes the tracker."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from copy import copy

from gitbeads.engine import (
    background,
    host_session,
    identity,
    keys,
    leases,
    pacing,
    processes,
    session_files,
)
from gitbeads.engine.listeners import Listener, Pulse
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.git import state
from gitbeads.git.lock import impatient, write_lock
from gitbeads.git.repo import Repo
from gitbeads.model import events, times, tries
from gitbeads.model.events import Event
from gitbeads.model.speakers import Speaker
from gitbeads.model.types import Document
from gitbeads.sessions import (
    activity,
    marks,
    memory_paths,
    purging,
    queue,
    recorder,
    recordings,
    succession,
)
from gitbeads.sessions.marks import Marks
from gitbeads.sessions.recordings import Recording

_MEMORY_BYTES = 3000
#: Two installations of one hook are run within this long of each other.
_TWIN_SECONDS = 10

Overhear = Callable[[str, Document], list[Event]]


class Listening:
    def __init__(self, space: Workspace, speaker: Speaker) -> None:
        self._space = space
        self._speaker = speaker
        self._name = speaker.conversation or space.session
        self._marks = Marks(space.repo, speaker.conversation)

    def store(
        self,
        ticket: queue.Ticket,
        told: list[Event],
        overhear: Overhear,
        is_start: bool,
        is_end: bool,
        owes_recap_for_summary: bool,
    ) -> None:
        """Store an event once those before it are stored, and do what is worth doing after it."""
        space = self._space
        work = [*map(copy, told)] if self._speaker.parent else []
        for event in told:
            event.at = ticket.at
        queue.wait(space.repo, ticket)
        if not recordings.is_on(space.repo):
            self._marks.put(marks.UNRECORDED)
            return
        purging.learn_purges(space)
        if is_start and not self._speaker.is_subagent:
            hear_out_predecessor(space, overhear, self._name)
        with recordings.locked(space.repo):
            recording, new = self._add(told, overhear, is_end)
            self._tell_parent(work)
        if is_start or is_end:
            self._end_subagents(is_end)
        if owes_recap_for_summary and any(event.kind == events.SUMMARY for event in new):
            self._marks.forget_memories()
            self._marks.put(marks.RECAP_OWED, "compact")
        kinds = {event.kind for event in told}
        if events.TURN_END in kinds and not self._speaker.is_subagent:
            recorder.save_work(space, recording, "end of turn")
        queue.finish(ticket)
        if told and space.tips():
            with impatient():
                self._follow_up(kinds)

    def _add(
        self, told: list[Event], overhear: Overhear, is_end: bool
    ) -> tuple[Recording, list[Event]]:
        from gitbeads.sessions.story import continuing

        space, speaker = self._space, self._speaker
        recording = recorder.opened(space, self._name, speaker.host, speaker.is_subagent)
        heard = overhear("", recording.transcript)
        if self._marks.take(marks.UNRECORDED):  # the transcript has what was said meanwhile
            heard = []
        # A subagent that only stops, such as one that writes a summary, is not worth keeping.
        telling = [e for e in told if e.kind != events.TURN_END or not speaker.is_subagent]
        if not (heard or telling or recordings.load(space.repo, self._name)):
            return recording, []
        recording.worktree, recording.branch = identity.worktree_id(space.repo), space.branch
        recording.session, recording.process = space.session, space.process or ""
        recording.seen_at, recording.ended = times.now(), is_end
        recording.parent = speaker.parent
        for event in told:
            if event.kind == events.TURN_END:  # which is when it is shared
                recording.is_shared = space.repo.enabled(keys.RECORD_SHARE)
            if event.kind != events.SUMMARY and event.purpose != events.TO_HOST:
                recording.in_turn = event.kind != events.TURN_END
            if event.kind == events.PROMPT or continuing.is_work(event):
                is_scripted = speaker.is_scripted or bool(recording.caller)
                recording.is_errand = (
                    is_scripted and event.kind == events.PROMPT and not recording.length
                )
        for event in (*heard, *told) if recording.caller else ():
            if event.kind == events.PROMPT:
                event.kind, event.purpose = events.RELAYED, events.CALLED
        return recording, recorder.add(space.repo, recording, heard, told)

    def _tell_parent(self, told: list[Event]) -> None:
        """What a subagent changes and checks in its parent's worktree is the parent's work too."""
        repo, name = self._space.repo, self._speaker.parent
        if not told or not (parent := recordings.load(repo, name)):
            return
        from gitbeads.sessions.story import shell

        is_apart = parent.worktree != identity.worktree_id(repo)
        theirs = Repo(repo.git_dir, Marks(repo, name).home()[1])
        work = [event for event in told if event.kind == events.EDIT]
        if is_apart and repo.cwd.startswith(f"{theirs.cwd}/"):
            # Its own worktree lies inside the parent's, but those are not the parent's files.
            work = [edit for edit in work if repo.relative(edit.text).startswith("/")]
        for event in (event for event in told if event.kind == events.COMMAND and not is_apart):
            if event.outcome != events.BACKGROUND and shell.may_bear_on_checks(event.text[:4000]):
                event.purpose = f"By a subagent. {event.purpose}"
                work.append(event)
        if work:
            parent.seen_at = times.now()
            recorder.add(theirs, parent, [], work)

    def _end_subagents(self, has_ended: bool) -> None:
        """Those that went with their host have had no hook of their own for that."""
        for one in recordings.every(self._space.repo):
            is_left = (
                one.parent == self._name and one.in_turn and one.session != self._space.session
            )
            if is_left and (has_ended or processes.has_ended(one.process)):
                self._end_session(one.session, host_session.chosen() or self._name)

    def _follow_up(self, kinds: set[str]) -> None:
        space = self._space
        if events.PROMPT in kinds:
            space.read(lambda db: memory_paths.publish(space.repo, db))
        activity.stay_alive(space)
        if leases.is_due(space):  # an agent that is busy editing still holds its work
            space.renew_leases()

    def look_around(self) -> None:
        """What finds the news for a later hook. The host does not wait for this."""
        space = self._space
        background.try_again(space)
        if space.tips() and Listener.of(space.repo, space.session).heard:
            background.refresh_soon(space)
        if space.tips() and Pulse(space.repo).work and pacing.is_due(state.SURVEY_DUE, space.repo):
            from gitbeads.sessions.news import overlap

            space.offline = True
            overlap.survey(space)

    def news(self, changed: list[str], quote: str) -> str:
        from gitbeads.sessions.news import telling

        told = telling.news(self._space, quote, changed, adopts=not self._speaker.is_subagent)
        return told.text if told else ""

    def recap(self, quote: str, source: str) -> str:
        from gitbeads.sessions import recap

        space, speaker = self._space, self._speaker
        listener = recap.Listener(
            speaker.conversation, source == "compact", speaker.is_subagent, quote, source == "clear"
        )

        def work() -> str:
            space.read(lambda db: memory_paths.publish(space.repo, db))
            return recap.prime(space, listener=listener).text

        if source == "startup" and space.named_session.startswith(tries.SESSION):
            return ""  # a run has put it into the prompt
        space.offline = True
        return space.promptly(work)

    def memories(self, touched: list[str], quote: str) -> str:
        from gitbeads.issues import recall
        from gitbeads.sessions import brief
        from gitbeads.sessions.budget import QUOTES, Section, fit

        space = self._space
        found = space.promptly(lambda: space.read(lambda db: recall.scoped_to(db, touched)))
        new = [one for one in found if self._marks.add(marks.TOLD + memory_paths.mark_of(one))]
        if not new:
            return ""
        section = Section(
            "", "Memories about this file:", [*map(brief.memory_line, new)], "memories"
        )
        return fit([QUOTES.format(quote)], [section], [], _MEMORY_BYTES, quote).text

    def before_compaction(self) -> None:
        from gitbeads.sessions import checkpoints

        space = self._space
        with impatient():
            with suppress(BeadsError, OSError):
                checkpoints.mark(space, {"compacted_at": times.now()}, patience=1)
            if recordings.is_on(space.repo):
                queue.wait(space.repo, patience=1)
                recorder.save_work(space, recordings.load(space.repo, self._name), "compaction")
        background.start_sync(space)

    def end(self) -> None:
        """A subagent that shares its parent's session does not end that."""
        space, speaker = self._space, self._speaker
        parent = host_session.chosen() or speaker.parent
        if speaker.is_subagent and space.named_session in ("", parent):
            return
        self._end_session(space.session, parent if speaker.is_subagent else None)

    def _end_session(self, session: str, parent: str | None) -> None:
        if session != parent and session_files.is_known(self._space, session):
            with impatient(), session_files.editing(self._space, session) as draft:
                draft.set("ended_at", draft.time)
                draft.set("parent", parent)
            if parent:
                from gitbeads.sessions.news import hearing

                with (
                    suppress(BeadsError, OSError),
                    self._space.acting_as(self._space.actor, parent),
                ):
                    hearing.inherit(self._space, [session])


def hear_out_predecessor(space: Workspace, overhear: Overhear, own: str) -> None:
    """No hook follows what an agent says, or is told, just before it is killed."""
    with recordings.locked(space.repo):
        before = succession.predecessor(space, space.process or "")
        if before is None or before.conversation == own or not before.transcript:
            return
        if not Marks(space.repo, before.conversation).get(marks.UNRECORDED):
            recorder.add(space.repo, before, overhear(before.host, before.transcript), [])


def is_first_to_start(repo: Repo, marked: Marks, installation: str, source: str) -> bool:
    """The mark has the time and the source of the last start, and the hooks that it ran."""
    with suppress(BeadsError, OSError), write_lock(repo, "sessions.lock", patience=1):
        when, _, rest = marked.get(marks.STARTED).partition("\n")
        last_source, *answered = rest.split("\n")
        is_same = last_source == source and float(when or 0) > time.time() - _TWIN_SECONDS
        is_first = not is_same or installation in answered
        hooks = [installation] if is_first else [*answered, installation]
        marked.put(marks.STARTED, "\n".join([str(time.time()), source, *hooks]))
        return is_first
    return True
