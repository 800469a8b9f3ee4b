"""The moves that nobody asks for: those that time makes, and code that reaches the default branch.

Code has landed once it is on the remote's default branch. What only this clone's has is assumed in
the index and never committed, so a merge that is backed out leaves nothing behind.
"""

from __future__ import annotations

from gitbeads.engine import hook_marks
from gitbeads.engine.branching import landing, trailers
from gitbeads.engine.lifecycle import closing_commits, later, linking, proof, unlanded
from gitbeads.engine.lifecycle.work import Work, end_orphans
from gitbeads.engine.transaction import Transaction
from gitbeads.git import log
from gitbeads.index import awaited, commits, database, queries, requests
from gitbeads.index.awaited import Awaited
from gitbeads.model import times
from gitbeads.model.code import REACHED, code_of, includes
from gitbeads.model.moves import MOVES
from gitbeads.model.types import Uid
from gitbeads.store.layout import ISSUES

#: In the index's state: the default branch's commit, and the tips that it was found to lack.
_LACKED = "code lacked"


def follow(transaction: Transaction) -> None:
    db, position = transaction.db, transaction.position
    assumed = awaited.closed_here_alone(transaction.db)
    transaction.unassume(list(transaction.index.unpushed))
    end_orphans(transaction)
    for uid in requests.due(db, times.now()):
        _open(transaction, uid, "Its time has come")
    later.note(transaction, waits := awaited.load(db))
    before, *lacked = database.get_state(db, _LACKED).split() or [""]
    if position.final:
        was_lacked = set(lacked) if position.last_known() else set()
        known = [wait for wait in waits if _marks(wait) <= was_lacked]
        if before != position.final:
            _land(transaction, waits, known, position.final, [before])
        _land(transaction, waits, [wait for wait in waits if wait not in known], position.final, [])
        marks = (mark for wait in waits for mark in _marks(wait))
        database.set_state(db, _LACKED, " ".join([position.final, *marks]))
    trailers.follow(db, transaction.context.repo, position)
    due = commits.due(db)
    linking.by_trailers(transaction, [row for row, _ in due])
    for row, closes_at in due:
        if closes_at:
            closing_commits.close(transaction, row, closes_at, is_news=row[0] not in assumed)
    commits.note_as_acted_on(db)
    if position.final and before != position.final:
        unlanded.follow(transaction, position.final, before)
    elif commits.has_unlanded(db):
        unlanded.note_heads(transaction)
    if unpushed := _unpushed(transaction):
        with transaction.assuming():
            _land(transaction, waits := awaited.load(db), waits, *unpushed)
            for row, closes_at in trailers.unpushed(transaction.context.repo, position):
                if closes_at:
                    closing_commits.close(transaction, row, closes_at, is_news=False)
    _tell(transaction, assumed)
    transaction.index.settle()
    position.remember()


def land_now(transaction: Transaction, gate: Uid, issue: Uid) -> None:
    """For a gate that was just made to close an issue: do so, if there is nothing to wait for."""
    position, assumed = transaction.position, awaited.closed_here_alone(transaction.db)
    waits = [wait for wait in awaited.load(transaction.db, issue=issue) if wait.uid == gate]
    if not waits:  # a repository with no code
        _close_by_gate(Work(transaction, issue), gate, "There is no code to wait for")
        return
    everything = awaited.load(transaction.db)
    if position.final:
        _land(transaction, everything, waits, position.final, [])
    if (unpushed := _unpushed(transaction)) and Work(transaction, issue).state == "merging":
        with transaction.assuming():
            _land(transaction, everything, waits, *unpushed)
        _tell(transaction, assumed)


def arrived(transaction: Transaction, gate: Uid, issue: Uid, commit: str) -> None:
    """For code that we have just landed ourselves, by that commit."""
    for wait in awaited.load(transaction.db, issue=issue):
        if wait.uid == gate:
            _arrive(transaction, wait, commit, set())
            linking.by_code(transaction, [(wait, wait.code)], commit)


def _close_by_gate(work: Work, gate: Uid, outcome: str) -> None:
    """The move `land`. It loses to any reopening that was not seen."""
    details = Work(work.transaction, gate).draft.get("metadata/request")
    work.to_main = True
    work.move("land", code=code_of(details), judged=gate)
    work.set_closed(reason := str(details.get("reason") or outcome), after=0)
    work.set_code(code_of(details) | {"merged": True})
    work.keep(f"Close {work.name}: {reason}")
    _open(work.transaction, gate, outcome)


def _marks(wait: Awaited) -> set[str]:
    return {f"{wait.uid}{code['tip']}" for code in (wait.code, *wait.later)}


def _unpushed(transaction: Transaction) -> tuple[str, list[str]] | None:
    """This clone's default branch and the remote's, if that lacks some of its commits."""
    local, final = transaction.position.local, transaction.position.final
    if not (local and final) or local == final:
        return None
    return None if log.is_ancestor(transaction.context.repo, local, final) else (local, [final])


def _land(
    transaction: Transaction,
    everything: list[Awaited],
    waits: list[Awaited],
    target: str,
    since: list[str],
) -> None:
    repo = transaction.context.repo
    waits = [wait for wait in waits if wait.kind != "review"]
    codes = [code for wait in waits for code in (wait.code, *wait.later)]
    found = landing.wholly_landed(repo, codes, target, since)
    last = {
        wait.branch: wait
        for wait in awaited.last_on_their_branches(everything)
        if wait.kind != "gate"
    }
    arrived = []
    for wait in waits if found else []:
        tips = {code["tip"] for code in (wait.code, *wait.later)} & found
        above = last.get(wait.branch, wait)
        if is_below := wait.kind != "gate" and above.tip != wait.tip:
            # What followed on its branch is other work, which takes it along if that is amended.
            tips = {wait.tip, *(code["tip"] for code in wait.later if code.get("same"))} & found
            if includes(above.code, wait.tip) and not _is_proven(transaction, wait):
                tips |= {code["tip"] for code in above.later} & found
        elif tips and wait.kind == "closing" and wait.branch:
            later.note_merged(transaction, wait, target)
            tips |= landing.landed(repo, wait.later, target)
        if tips:
            changed = set() if is_below else tips & {code["tip"] for code in wait.changes}
            _arrive(transaction, wait, target, changed)
            went_on = [
                code | {"late": wait.kind == "closed" and not code.get("same")}
                for code in wait.later
                if code.get("same") or code["tip"] in changed
            ]
            arrived += [(wait, wait.code), *((wait, c) for c in went_on if c["tip"] in tips)]
            is_last = wait.kind == "closed" and wait.branch and not is_below
            if is_last and (head := later.merged_head(repo, wait, target)):
                arrived.append((wait, wait.code | {"tip": head, "late": True}))
    linking.by_code(transaction, arrived, target)


def _arrive(transaction: Transaction, wait: Awaited, target: str, changed: set[str]) -> None:
    """Its code is in `target`. `changed` are the tips that came with it, and have more changes."""
    outcome = REACHED + transaction.position.default
    work = Work(transaction, wait.issue)
    if wait.kind == "gate":
        _open(transaction, wait.uid, outcome)
        return
    if wait.kind == "closing" and work.state != "merging":
        return
    unproven = changed if changed and _is_proven(transaction, wait) else set()
    for tip in unproven or [wait.tip]:
        work.draft.set_weakly(f"landed/{tip}", work.draft.get(f"landed/{tip}") or target)
    if wait.kind == "closing" and not unproven:
        if not (lacking := work.lacking(MOVES["land"].needs, wait.code, as_landed=True)):
            _close_by_gate(work, wait.uid, outcome)
            return
        work.warn(f"the code of {work.name} has landed, but it lacks the {lacking[0]} to close")
    summary = f"Note that the code of {work.name} has landed"
    transaction.save(ISSUES, work.uid, work.draft, summary, to_main=True)


def _is_proven(transaction: Transaction, wait: Awaited) -> bool:
    """Whether a verdict was given on that code, which later changes must not pass under."""
    work = Work(transaction, wait.issue)
    judged = (one["details"] for one in work.requests())
    if any(
        one.get("approved") and proof.covers(transaction.position, one, wait.code) for one in judged
    ):
        return True
    is_wanted = wait.kind == "closing" or "check" in work.required()
    # A close has a later stamp than its check, and is no reopening.
    record = {
        key: held for key, held in work.draft.record.items() if key != "closed" or not held[2]
    }
    return is_wanted and proof.is_checked(transaction, record, wait.code)


def _open(transaction: Transaction, uid: Uid, outcome: str) -> None:
    gate = Work(transaction, uid)
    gate.to_main = True
    gate.set_closed(outcome, after=0)
    gate.keep(f"Close {gate.name}: {outcome}")


def _tell(transaction: Transaction, before: set[str]) -> None:
    default, notify = transaction.position.default, transaction.notices.append
    now = awaited.closed_here_alone(transaction.db)
    for name in sorted(now - before):
        notify(f"{name} {hook_marks.closed_here_alone(default)}")
    unfinished = queries.Selection(transaction.db).unfinished()
    for name in sorted(before - now):
        if unfinished.with_id(name).count():
            notify(f"{name} is not closed any more, as its code has left {default}")
