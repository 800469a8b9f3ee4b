"""Moving a piece of work from one state to another. Every route does it here, by the table."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial

from gitbeads.engine import run_agents, session_files
from gitbeads.engine.lifecycle import proof
from gitbeads.engine.transaction import Transaction
from gitbeads.errors import InvalidInput, LostRace
from gitbeads.index import awaited, queries, requests
from gitbeads.model import attention, origins, times, tries
from gitbeads.model.claims import FARTHEST, Claim, claims, holder, is_held
from gitbeads.model.code import branches_of, code_of
from gitbeads.model.limits import UNTIL_MERGED
from gitbeads.model.moves import DONE, MOVES, STATES, Move
from gitbeads.model.schema import (
    BOARD,
    COMPOUNDS,
    EXEMPT_LABEL,
    PARENT,
    REQUEST_TYPES,
    WITHOUT_PROOF,
    judges_code,
    label_key,
)
from gitbeads.model.types import Document, Uid
from gitbeads.store.layout import ISSUES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Request

#: The moves that a question or a gate can make too.
_FOR_REQUESTS = ("close", "drop", "delete", "restore", "reopen", "put back")
#: The moves that a run makes for its agent.
_FOR_THE_RUN = ("close", "close when merged", "release", "put back")
#: The moves that undo or give a verdict, and so are not for a run's agent.
_FOR_PEOPLE = ("approve", "reject", "drop", "delete", "restore", "reopen")
#: The moves that it may make on work that is not its own.
_FOR_ANY_AGENT = ("claim", "start", "ask")
#: The starts of the keys by which a person holds work back from a run.
_HOLDING = ("assignee", "defer_until", "dep/blocks/")
#: The starts of the keys by which a run's filter can name an issue.
_NAMING = ("id", "label/", f"dep/{PARENT}/", "assignee", "external_ref", "spec_id")
_DETAILS = "metadata/request"


class Work:
    """Changes to one issue, all under one stamp. Nothing is kept until `keep`."""

    def __init__(self, transaction: Transaction, uid: Uid) -> None:
        self.transaction = transaction
        self.db = transaction.db
        self.uid = uid
        self.draft = transaction.draft(ISSUES, uid)
        self.now = times.format_utc(self.draft.time)
        #: Whether the changes go to main even from an isolated branch.
        self.to_main = False

    @property
    def name(self) -> str:
        return str(self.draft.get("id") or self.uid)

    @property
    def status(self) -> str:
        if isinstance(self.draft.get("closed"), dict) or self._is_closed_here_alone():
            return "closed"
        if is_held(self.draft.record):
            return "in_progress"
        return str(self.draft.get("status") or "open")

    @property
    def state(self) -> str:
        """One of `STATES`."""
        if self.draft.get("deleted"):
            return "deleted"
        if (status := self.status) == "closed":
            return status
        if waits := {one["kind"] for one in self.requests() if one["open"] and is_verdict(one)}:
            return "review" if "review" in waits else "merging"
        return {"open": "open", "in_progress": "working"}.get(status, "on hold")

    def requests(self) -> list[Request]:
        """All that were ever made about it, the oldest first."""
        self.transaction.index.link()
        return requests.about(self.db, queries.row_of(self.db, self.uid) or 0)

    @property
    def is_request(self) -> bool:
        has_details = isinstance(self.draft.get(_DETAILS), dict)
        return has_details and self.draft.get("issue_type") in REQUEST_TYPES.values()

    @property
    def is_left_to_run(self) -> bool:
        """Whether a run's agent is acting on work. It is free only with the steps that it files."""
        context = self.transaction.context
        if self.is_request or self.transaction.automatic or not run_agents.is_acting(context):
            return False
        held, is_own = holder(self.draft.record), self.draft.get("created_by") == context.actor
        is_taken = run_agents.has_workplace(context.repo, self.uid)
        if held and held.session != context.named_session:
            is_taken |= held.session.startswith(tries.SESSION)
        return is_taken or not is_own or self.state in DONE

    @property
    def is_tried_here(self) -> bool:
        """Whether it is the issue that a run has given to the agent who is acting."""
        return run_agents.is_trying(self.transaction.context, self.uid)

    def leave_to_person(self, what: str) -> None:
        """Of a request: a run's agent may end only what it has asked itself, on its own issue."""
        context = self.transaction.context
        if self.transaction.automatic or not run_agents.is_acting(context):
            return
        about = requests.subject(self.db, self.uid)
        is_own = self.draft.get("created_by") == context.actor
        if not (is_own and about and Work(self.transaction, about).is_tried_here):
            run_agents.refuse(context, what)

    @property
    def close_reason(self) -> str | None:
        assumed = self.transaction.index.unpushed.get(self.uid, {}).get("closed", (0, "", None))
        closed = self.draft.get("closed") or assumed[2]
        return closed.get("reason") if isinstance(closed, dict) else None

    def required(self) -> list[str]:
        labels = [key.removeprefix("label/") for key, _ in self.draft.members("label/")]
        return proof.required(self.db, self.draft.get("issue_type"), labels)

    def warn(self, message: str) -> None:
        if not self.transaction.is_assuming:  # which is done again and again
            self.transaction.notices.append(message)

    def keep(self, summary: str) -> None:
        if self.draft.changed:
            self.refuse_to_enlist(self.draft.changed)
            self.draft.set("updated_at", self.now)
            self.transaction.save(ISSUES, self.uid, self.draft, summary, to_main=self.to_main)

    def move(
        self, name: str, *, force: bool = False, code: Document | None = None, judged: str = ""
    ) -> bool:
        """Make a move of the table, or raise. False if it has nothing to do in this state.

        `code` is what its proof has to be of. The caller adds what is particular to the move, and
        itself ends the request that it has `judged`.
        """
        move, state = MOVES[name], self.state
        self._refuse_for_requests(name)
        if state not in move.start and not (force and state in move.forced):
            if state in move.idle:
                self.warn(f"{self.name} {STATES[state]}; there was nothing to {name}")
                return False
            how = f"See `git beads {'reopen' if state == 'closed' else 'show'} {self.name}`."
            raise LostRace(
                f"{self.name} {STATES[state]}",
                "Take other work, or take it back with --force." if state in move.forced else how,
            )
        is_left = name not in _FOR_ANY_AGENT and self.is_left_to_run
        if is_left and (name in _FOR_PEOPLE or not self.is_tried_here):
            run_agents.refuse(self.transaction.context, f"{name} {self.name}")
        if is_left and name in _FOR_THE_RUN:
            self.warn(
                f"{self.name} is left to the run, which closes work once it has checked and landed "
                "it. When you are done, just end"
            )
            return False
        held = holder(self.draft.record)
        if held and "free" in move.needs and not force and self._stands_in_the_way(held):
            raise taken(self.name, held)
        if lacking := self.lacking(move.needs, code or {}, as_landed=name == "land"):
            raise InvalidInput(
                f"this project requires a {lacking[0]} of the latest code of {self.name}",
                f"{proof.HINTS[lacking[0]]} Work that needs none takes the label {EXEMPT_LABEL}; "
                "work that was not done, --not-planned or --duplicate-of.",
            )
        is_undone = move.end in ("open", "on hold", "working")
        self._lift(keep_marks=is_undone)
        self._change_assignee(move, state, held)
        if move.claim == "ends" or (name == "start" and self._is_lapsed(held)):
            if held and not force and self._stands_in_the_way(held):
                self.warn(
                    f"{self.name} was claimed by {held.actor} (session {held.session}), till now"
                )
            self._end_claims(until_merged=move.end == "closed")
        for request in self.requests() if move.requests != "none" else []:
            is_ending = move.requests == "all" or is_verdict(request)
            if request["open"] and is_ending and request["uid"] != judged:
                self._end_request(request, name)
        if is_undone and state == "closed" and str(self.close_reason).startswith(WITHOUT_PROOF):
            self.draft.set(label_key(EXEMPT_LABEL), None)
        if is_undone and (state in (*DONE, "closed") or name == "reopen"):
            # Even if it was not closed here, so that this stands against a clone that closes it.
            self.set_state("closed", None)
            self.draft.stamp("closed", None)
            self.draft.clear("landed/")
        if move.end in ("open", "on hold"):
            self.draft.set("status", "open")
        elif move.end in ("working", "review", "merging"):
            self.draft.set("status", "in_progress")
            self.draft.set("started_at", self.draft.get("started_at") or self.now)
        return True

    def handed_in(self) -> Document:
        """The code whose review or merge it waits for, if it does."""
        asked = [one for one in self.requests() if one["open"] and is_verdict(one)]
        return code_of(asked[-1]["details"]) if asked else {}

    def code(self) -> Document:
        """The code of this work: what is checked out, unless it was handed in from elsewhere."""
        here, handed_in = self.transaction.checked_out(), self.handed_in()
        return here if not handed_in or here.get("branch") in branches_of(handed_in) else handed_in

    def lacking(
        self, needs: Sequence[str], code: Document, *, as_landed: bool = False
    ) -> list[str]:
        """Of these kinds of proof, those that are required and that this code does not have.

        What its branch went on to needs them too; or with `as_landed`, as much of that as landed.
        """
        wanted = [word for word in self.required() if word in needs] if needs else []
        if not wanted:
            return []
        codes, on_default = [code], []
        for wait in awaited.last_on_their_branches(awaited.load(self.db)):
            if wait.issue == self.uid and wait.kind == "closing":
                counted = set(wait.landed)
                if not as_landed and code.get("tip") == wait.tip:
                    counted.update(self.transaction.position.heads_of(*wait.branches))
                codes += [one for one in wait.changes if one["tip"] in counted]
                on_default = [{"tip": commit} for commit in wait.landed.values()]
        is_checked = partial(proof.is_checked, self.transaction, self.draft.record)
        is_reviewed = partial(proof.is_reviewed, self.transaction, self.requests())
        has = {
            # Once it has landed, a check of the default branch is one of it.
            "check": lambda: all(map(is_checked, codes)) or any(map(is_checked, on_default)),
            "review": lambda: all(map(is_reviewed, codes)),
        }
        return [word for word in wanted if not has[word]()]

    def set_closed(self, reason: str | None, *, after: int | None = None, at: str = "") -> None:
        """Follows a move to `closed`. With `after`, it loses to every edit made since that time."""
        closed = {"at": at or self.now, "reason": reason}
        if after is None:
            self.set_state("closed", closed | {"session": self.transaction.context.named_session})
        else:
            self.draft.set_weakly("closed", closed, after)

    def stand_against_landing(self) -> None:
        """Just beat the close of a clone that lands it unseen. This counts as no reopening."""
        if not self.draft.get("closed"):
            was_meant = attention.is_meant(self.draft.record, "closed")
            self.draft.stamp_weakly("closed", None, self.draft.record.get("closed", (0,))[0] + 1)
            if not was_meant:
                attention.disown(self.draft, "closed")

    def set_code(self, code: Document) -> None:
        """Follows `set_closed`: keep the code that it was closed with, if that has changes."""
        at, old = self.draft.get("closed")["at"], self.draft.get("code")
        if isinstance(old, dict) and code_of(old).get("tip") not in (None, code.get("tip")):
            self.draft.set(f"earlier/{old['tip']}", old)
        # A clone that lacks the default branch's history cannot tell, and leaves that to others.
        is_unknown = (
            "tip" in code and "base" not in code and self.transaction.context.repo.remotes()
        )
        self.draft.set("code", code | {"at": at} if code.get("patch") or is_unknown else None)

    def set_state(self, register: str, members: Document | None) -> None:
        """Write `closed` or `deleted`, in place of any stray part of it that an import carried."""
        self.draft.set(
            register, members and {key: value for key, value in members.items() if value}
        )
        for name in COMPOUNDS[register].values():
            self.draft.set(f"extra/{name}", None)

    def refuse_to_enlist(self, changed: Collection[str]) -> None:
        """A run's agent must not give the run work that it would otherwise leave alone."""
        context = self.transaction.context
        if self.transaction.automatic or not run_agents.is_acting(context) or self.is_tried_here:
            return
        before = self.transaction.record(ISSUES, self.uid)
        holds = (before[key] for key in changed if key in before and key.startswith(_HOLDING))
        if any(value and context.actor not in (value, by) for _, by, value in holds):
            run_agents.refuse(context, f"take or free {self.name}, which somebody holds back")
        if origins.is_unvetted(before) and any(key.startswith(_NAMING) for key in changed):
            run_agents.refuse(context, f"label, move or assign {self.name}, which is from outside")

    def _refuse_for_requests(self, name: str) -> None:
        if not self.is_request:
            return
        is_review = self.draft.get("issue_type") == REQUEST_TYPES["review"]
        decides = is_review or self.draft.get(_DETAILS).get("closes")
        is_spent = self.status == "closed" and name in ("delete", "restore")
        # Its issue may have gone with an isolated branch, and then no verdict can end it.
        is_spent |= name == "close" and not requests.subject(self.db, self.uid)
        if name not in _FOR_REQUESTS or (decides and not is_spent):
            raise InvalidInput(
                f"{self.name} is a request, and not work",
                "Use `answer`, `review approve`, `review reject` or `gate open`; or take a review "
                "back by reopening its issue.",
            )
        self.leave_to_person(f"{name} {self.name}")

    def _is_lapsed(self, held: Claim | None) -> bool:
        session = self.transaction.context.session
        return held is not None and held.until <= times.now() and held.session != session

    def _stands_in_the_way(self, held: Claim) -> bool:
        """A claim keeps other sessions off, but not the parent of a subagent that has finished."""
        context = self.transaction.context
        # What a person has taken on their board is theirs at the terminal too.
        if held.session in (context.session, BOARD + context.session) or self._is_lapsed(held):
            return False
        return not session_files.has_handed_back(context, held.session, context.session)

    def _end_claims(self, *, until_merged: bool) -> None:
        held = holder(self.draft.record)
        if held and until_merged and self.transaction.is_isolated and not self.to_main:
            waiting = held._replace(until=times.now() + UNTIL_MERGED, lease=UNTIL_MERGED)
            self.draft.set(held.key, waiting.value())
            return
        for claim in claims(self.draft.record):
            if self._is_lapsed(claim):  # as far as this clone knows: a renewal elsewhere stands
                self.draft.set_weakly(claim.key, None)
        self.draft.clear("claim/")

    def _change_assignee(self, move: Move, state: str, held: Claim | None) -> None:
        draft = self.draft
        _, chooser, assignee = draft.record.get("assignee", (0, "", None))
        if move.assignee == "the actor":
            draft.stamp("assignee", draft.actor)
        elif move.assignee == "the actor, if none":
            draft.set("assignee", held.actor if held else assignee or draft.actor)
        elif move.assignee == "holder goes" and state not in ("open", "on hold"):
            if held or (chooser == assignee and draft.get("started_at")):
                draft.set("assignee", None)
        elif move.assignee == "goes":
            draft.set("assignee", None)

    def _end_request(self, request: Request, name: str) -> None:
        move = MOVES[name]
        outcome = f"Withdrawn, as {self.name} {STATES[move.end]}"
        if move.end in DONE:
            outcome = "Replaced by a later request"
        elif move.requests != "all" and name != "reject":
            what = "its review" if request["kind"] == "review" else "its wait for a merge"
            what = "its approval" if request["details"].get("review") else what
            self.warn(f"{self.name} no longer waits for {request['id']}: {what} is withdrawn")
        ended = Work(self.transaction, Uid(request["uid"]))
        # What an isolated branch closes is still open for the others.
        ended.to_main = self.to_main or move.requests != "all"
        if request["kind"] == "review" and move.end == "review":
            # This stands against an approval that was not seen, and not against a rejection.
            stamps = {key: ended.draft.record.get(key, (0,))[0] + 1 for key in ("closed", _DETAILS)}
            ended.set_closed(outcome, after=stamps["closed"])
            ended.draft.set_weakly(
                _DETAILS, request["details"] | {"replaced": True}, stamps[_DETAILS]
            )
            ended.keep("")
            return
        ended.set_closed(outcome, after=0 if move.requests == "all" else None)
        if request["kind"] == "review" and move.requests != "all":
            # This stands against an approval by a clone that is behind.
            ended.draft.stamp(_DETAILS, request["details"])
        ended.keep("")

    def _is_closed_here_alone(self) -> bool:
        assumed = self.transaction.index.unpushed.get(self.uid, {}).get("closed")
        return assumed is not None and assumed[0] > self.draft.record.get("closed", (0,))[0]

    def _lift(self, *, keep_marks: bool) -> None:
        """End what was assumed of it because of a merge that is not pushed, before it is moved."""
        assumed = self.transaction.index.unpushed.get(self.uid)
        if assumed and not self.transaction.is_assuming:
            for key in assumed if keep_marks else ():
                if key.startswith("closes/"):
                    self.draft.set(key, True)
            self.transaction.unassume([self.uid, *(Uid(one["uid"]) for one in self.requests())])


def is_verdict(request: Request) -> bool:
    return judges_code(REQUEST_TYPES[request["kind"]], request["details"])


def taken(name: str, held: Claim) -> LostRace:
    hint = "Take other work with `git beads claim --next`. If that session is gone, add --force."
    if held.until > times.now() + FARTHEST:
        hint += " Its clock may be wrong: see `git beads doctor`."
    until = times.format_local(held.until)
    return LostRace(
        f"{name} is claimed by {held.actor} (session {held.session}) until {until}", hint
    )


def end_orphans(transaction: Transaction) -> None:
    """End the requests that an import, a sync or an undo has left with nothing to wait for."""
    transaction.index.link()
    for uid, issue, outcome in requests.orphans(transaction.db):
        ended = Work(transaction, uid)
        ended.to_main = not issue or transaction.has_ended_on_main(issue)
        ended.set_closed(outcome, after=0)
        ended.keep(f"Close {ended.name}: {outcome}")
