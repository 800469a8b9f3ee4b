"""What a mirror would move. The joins are made in memory, from refs that nothing else looks at."""

from __future__ import annotations

from contextlib import ExitStack
from functools import cached_property

from gitbeads.engine import door, fetched, session_files, session_store, strangers
from gitbeads.engine.remote import Remote
from gitbeads.engine.workspace import Workspace
from gitbeads.git.objects import Objects
from gitbeads.model.types import Oid, Record, Uid
from gitbeads.store import layout, trees
from gitbeads.store.layout import MAIN, SESSIONS, SESSIONS_REF
from gitbeads.sync.report import SyncReport, Tally, note_arrived, note_sent


class Rehearsal:
    """First `look` at every remote, and then `foretell` each. The fetched refs end with `stack`."""

    def __init__(self, space: Workspace, stack: ExitStack) -> None:
        self._space = space
        self._stack = stack
        self._objects = stack.enter_context(Objects(space.repo))
        self._own = space.own_tips()
        #: By remote: its main and overlays, under the names of our tracking refs.
        self._tips: dict[Remote, dict[str, Oid]] = {}
        self._sessions: dict[Remote, dict[Uid, Record]] = {}

    def look(self, remote: Remote) -> None:
        space, objects = self._space, self._objects
        theirs = self._stack.enter_context(remote.previewed())
        sessions = theirs.get(remote.tracking_ref(SESSIONS_REF))
        tips = {
            ref: tip
            for ref, tip in theirs.items()
            if (place := layout.split_tracking(ref)) and layout.is_history(place[1])
        }
        # By its turn, this clone would have the history of each remote before it.
        mains = [self._own.get(MAIN), *(t.get(r.tracking_ref(MAIN)) for r, t in self._tips.items())]
        others = {
            r: t for r, t in space.tips().items() if not r.startswith(remote.tracking_ref(""))
        }
        refusals = [
            strangers.refusal(
                space, objects, remote.key, others | tips | {MAIN: main}, remote.label
            )
            for main in mains
            if main
        ]
        if refusals and refusals[0] and all(refusals):
            raise refusals[0]
        if not tips and not remote.is_bundle:
            strangers.require_no_other_code(space, remote)
        self._stack.enter_context(door.told(space, join=[remote.key]))
        self._tips[remote] = tips
        self._sessions[remote] = self._sessions_in(sessions)

    def foretell(self, remote: Remote, report: SyncReport) -> None:
        objects, merged, theirs = self._objects, self._merged, self._tips[remote]
        if fault := merged.faults.get(remote.tracking_ref(MAIN)):
            raise fault
        arrived, sent = Tally(), Tally()
        alone = fetched.join_fetched(self._space, objects, self._own | theirs)
        for ref in alone.moved:
            arrived.add(objects, ref, self._own.get(ref), alone.tips[ref])
        for ref in filter(layout.is_history, merged.tips):
            sent.add(objects, ref, theirs.get(remote.tracking_ref(ref)), merged.tips[ref])
        issues = merged.tip and trees.folder(objects, objects.root(merged.tip), layout.ISSUES)
        note_arrived(report, arrived, sum(1 for _ in trees.diff(objects, None, issues)))

        here, there = self._sessions_in(self._space.repo.ref(SESSIONS_REF)), self._sessions[remote]
        copies = session_files.local_copies(self._space)
        every = session_store.joined([here, *self._sessions.values()], copies)
        lacking = {uid for uid in every if every[uid] != there.get(uid)}
        if coming := {uid for uid in every if every[uid] != here.get(uid)} - lacking:
            report.others_received[SESSIONS] = len(coming)
        if remote.is_bundle:
            return
        door.require_no_credential(self._space, door.held(self._space))
        note_sent(report, sent)
        if lacking:
            report.others_pushed[SESSIONS] = len(lacking)
        report.published = remote.tracking_ref(MAIN) not in theirs

    @cached_property
    def _merged(self) -> fetched.Merged:
        theirs = {ref: tip for tips in self._tips.values() for ref, tip in tips.items()}
        return fetched.join_fetched(self._space, self._objects, self._own | theirs)

    def _sessions_in(self, commit: Oid | None) -> dict[Uid, Record]:
        return session_store.in_commit(self._objects, commit) if commit else {}
