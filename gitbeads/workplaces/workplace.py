"""One try at one issue, from its claim to its record."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

from gitbeads.engine import host_session, session_files, session_store
from gitbeads.engine.branching.code_source import CodeSource
from gitbeads.engine.branching.position import Position
from gitbeads.engine.listeners import Listener
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.git import merging, process, state, work_branch
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import read_text
from gitbeads.index.database import Database
from gitbeads.landing.testing import Tests
from gitbeads.model import tries
from gitbeads.model.arguments import Filters
from gitbeads.model.code import code_of
from gitbeads.model.limits import MIB
from gitbeads.model.schema import Issue
from gitbeads.model.shapes import Cost
from gitbeads.model.text import one_line, some
from gitbeads.model.types import Document
from gitbeads.sessions.news import hearing
from gitbeads.sessions.snapshots import saving
from gitbeads.steering import checking, editable, questions, shell
from gitbeads.workplaces import endings, inspecting, marks, naming, output, prompt
from gitbeads.workplaces.checkout import Checkout
from gitbeads.workplaces.earlier import Earlier
from gitbeads.workplaces.marks import LiveTry

_QUESTION_CHARS = 8000
_AS_REJECTED = "the work is still as it was rejected"
#: By the state of the issue.
_HANDED_IN = {
    "review": "On {}, for review",
    "merging": "On {}, to land",
    "closed": "It is closed, as the default branch has all its work",
}


@dataclass
class Saved:
    """What an agent has left, now that it is committed."""

    #: Whether it differs from what the agent was given; and from the default branch.
    has_changed: bool = False
    has_work: bool = False
    #: Why it cannot be handed in as it is; or "".
    obstacle: str = ""
    #: What a person has to see to before it is pushed, such as a credential; or "".
    question: str = ""
    #: Why its push was refused; or "".
    refusal: str = ""


class Workplace:
    """An issue that a `Shift` has claimed, with its worktree. It is for one thread at a time.

    Call `open`, `set_up`, the agent, `save` and `check`; then `hand_in` or `put_back`; and `close`.
    """

    issue: Issue
    session: str
    #: The earlier tries that count against it, since a person last took it in hand.
    tries: list[Document]
    #: Whether it was last sent back for a conflict; and whether a try of it was ever excused.
    has_conflicted: bool
    was_excused: bool
    #: The file that gets its output.
    log: str
    #: A descriptor for whatever ends the agent after a kill. No run resumes while it is open.
    lock: int

    def __init__(
        self,
        open_at: Callable[[str], Workspace],
        home: Workspace,
        issue: Issue,
        live: LiveTry,
        tests: Tests,
        filters: Filters,
        approved: dict[str, Earlier],
    ) -> None:
        self._open_at = open_at
        self._home = home
        self._live = live
        self._tests = tests
        self._filters = filters
        self._approved = approved
        approved.pop(issue.uid, None)
        self._is_settled = self._is_as_rejected = False
        self._checked: Document | None = None
        self._output = output.Output(home.repo, naming.safe_name(issue))
        self._earlier = earlier = Earlier(home, issue.uid)
        #: The facts of the last try, which may have ended in a kill with only its session known.
        self._last = earlier.tries[-1] if earlier.tries else {}
        self._known = [str(facts.get("session")) for facts in earlier.tries]
        mark = marks.load(home.repo, issue.uid)
        self._mark = mark or naming.new_mark(home.repo, issue, str(self._last.get("branch")))
        if self._mark.session == live.session:
            self._known = self._mark.known
        self.issue, self.tries, self.log = issue, earlier.counted(), self._output.path
        self.has_conflicted = earlier.has_conflicted
        self.was_excused = any(facts.get("excused") for facts in earlier.tries)
        self.session, self.lock = live.session, live.descriptor

    @property
    def folder(self) -> str:
        """The top of its worktree."""
        return self._mark.folder

    @property
    def branch(self) -> str:
        """The branch of its worktree."""
        return self._mark.branch

    @cached_property
    def _checkout(self) -> Checkout:
        home, name = self._home, one_line(self.issue.id)
        source = CodeSource(home, home.read(lambda db: Position(home.repo, db, {})))
        message = "Work of an agent" if home.repo.is_stealthy else f"Work on {name}\n\nBead: {name}"
        return Checkout(home, source, self._mark, message + "\n")

    @cached_property
    def _there(self) -> Workspace:
        return self._open_at(self.folder)

    @property
    def rejection(self) -> str:
        """The verdict of its last review, if that went against it."""
        return review["outcome"] if (review := self._earlier.rejection) else ""

    def open(self) -> None:
        """Make its worktree, or find it, with all earlier work and the default branch merged in.

        It raises WouldLoseData where a person has to get something out of the way.
        """
        repo = self._home.repo
        while True:
            with write_lock(repo, "workplaces.lock"):
                mark = marks.load(repo, self.issue.uid) or self._mark
                if mark.session == self.session or not state.is_live_try(repo, mark.session):
                    if mark.cost and mark.session not in (*self._known, self.session):
                        self._last = {"session": mark.session}
                    vars(self._mark).update(vars(mark), session=self.session, cost=None, given="")
                    self._mark.was_assigned = bool(self.issue.fields.get("was_assigned"))
                    self._mark.known = self._known
                    self._mark.save(repo)
                    break
            if self._home.is_interrupted():
                raise KeyboardInterrupt
            time.sleep(0.2)  # the last try has lost its claim, and is yet to end
        rejection = self._earlier.rejection
        rejected = code_of(rejection["details"]) if rejection else {}
        self._checkout.open(rejected, str(self._last.get("built_on")))
        with session_files.editing(self._there, self.session) as draft:
            draft.set("branch", self.branch)

    def environment(self, slot: int) -> dict[str, str]:
        """All of the agent's variables."""
        repo = self._home.repo
        foreign = (*host_session.VARIABLES, "BEADS_BRANCH")
        kept = {name: text for name, text in process.environment().items() if name not in foreign}
        own = editable.environment(repo, self.folder) | self._variables(slot)
        return kept | own | {"PWD": self.folder}

    def _variables(self, slot: int) -> dict[str, str]:
        return {
            "BEADS_ISSUE": self.issue.id,
            "BEADS_SLOT": str(slot),
            "BEADS_CHECKOUT": self._home.repo.cwd,
            "BEADS_ACTOR": self._home.actor,
            "BEADS_SESSION": self.session,
        }

    def _run(self, command: str, slot: int) -> tuple[int, str]:
        """The output of one that fails goes into the log, and an excerpt of it is returned."""
        with self._checkout.providing():
            variables = self._variables(slot)
            code, said = shell.run_at_length(self._home, command, self.folder, MIB, variables)
        if not code:
            return code, shell.tail(said)
        self._output.add(f"\n$ {command}\n{said}\n")
        return code, output.excerpt(said)

    def set_up(self, slot: int) -> str:
        """Run the set-up command, if there is one. Returns how it failed; or ""."""
        if not (command := self._tests.setup):
            return ""
        code, tail = self._run(command, slot)
        if left := [*self._mark.provided]:
            self._home.notify(
                f"the set-up or the check has left {some(left)} uncommitted, and git does not "
                "ignore that. The run commits none of it, but an agent might"
            )
        if not code:
            return ""
        failure = f"{shell.failure('the set-up', command, code)}:\n{tail}".rstrip(":\n")
        self._checkout.remarks.append(f"Mend this first: {failure}")
        return failure

    @property
    def is_fresh(self) -> bool:
        """Whether it has nothing but the default branch."""
        return self._checkout.tip == self._checkout.main

    def prompt(self) -> str:
        """The rules, the whole brief, and the recap of the last try."""
        checkout, label = self._checkout, self._checkout.source.label
        remarks = [*checkout.remarks]
        if not self.is_fresh:
            remarks.insert(0, f"It has the work of earlier tries: see `git diff {label}...`.")
        if checkout.conflicts:
            files = ", ".join(map(one_line, checkout.conflicts))
            remarks.append(
                f"The run has begun a merge of {label}. Resolve the conflicts in: {files}"
            )
        if left := not self.is_fresh and inspecting.with_markers(checkout, checkout.main):
            remarks.append(f"An earlier try has left conflicts in: {one_line(', '.join(left))}")
        if stashes := work_branch.stashes(self._home.repo, self.branch):
            remarks.append(
                f"An earlier try has stashed work: see `git stash show -p {stashes[0]}`."
            )
        has_failed_to_land = self._earlier.could_not_land and not self.has_conflicted
        if absent := has_failed_to_land and one_line(some(work_branch.ignored(checkout.repo))):
            remarks.append(f"To land, it must pass without what git ignores here: {absent}.")
        last = self._last
        ended = "" if last.get("outcome") == tries.HANDED_IN else self._output.end_of_last()
        self._earlier = Earlier(self._home, self.issue.uid) if self._tests.setup else self._earlier
        text = prompt.compose(
            self._there, self.issue.uid, self._filters, self._tests.check, remarks, ended
        )
        if last or self.issue.data.get("last_checkpoint"):
            text += "\n" + prompt.of_last_try(self._there, str(last.get("session", "")))
        with suppress(BeadsError, OSError):
            hearing.discount(self._there, text)
        return text

    def add_output(self, text: str) -> None:
        """Keep whole lines of the agent's output, redacted."""
        self._output.add(text)

    def redacted(self, text: str) -> str:
        """Without credentials, and without what was purged."""
        return output.redacted(self._home.repo, text)

    def note_cost(self, cost: Cost) -> None:
        """What the agent has cost so far. It is recorded at the end, also after a kill."""
        self._mark.cost = dict(cost)
        self._mark.save(self._home.repo)

    def fingerprint(self) -> object:
        """It changes when the agent commits, or writes a file that git does not ignore."""
        return self._checkout.fingerprint()

    def standing(self) -> str:
        """`ours`; `asked` or `waits`, if it is held up; `put back` by somebody; or `gone`."""
        return self._home.read(self.standing_in)

    def standing_in(self, db: Database) -> str:
        return endings.standing(db, self.issue.uid, self.session, self.branch, self._known)

    def is_overtaken(self) -> bool:
        """Whether others have changed the task, commented or answered since the prompt was made."""
        return self._earlier.is_outdated(self._home)

    def why_given_up(self) -> str:
        """The reason with which its agent has released the issue; or ""."""
        before, now = self._earlier.releases(), Earlier(self._home, self.issue.uid).releases()
        return next((now[key] for key in now.keys() - before.keys()), "")

    def has_commented(self) -> bool:
        """Whether its agent has, which shows that it could work."""
        return Earlier(self._home, self.issue.uid).own_comments() > self._earlier.own_comments()

    def children(self) -> list[Issue]:
        """Those of its issue, such as the parts that an agent has split it into."""
        return self._home.read(lambda db: endings.children(db, self.issue.uid))

    def wait_for_answers(self) -> bool:
        """Have the questions of this try hold the issue up. Returns whether there are any."""
        known = {one["uid"] for one in self._earlier.questions}
        asked = Earlier(self._home, self.issue.uid).questions
        if new := [one["uid"] for one in asked if one["open"] and one["uid"] not in known]:
            self._home.write(lambda transaction: endings.block(transaction, self.issue.uid, new))
        return bool(new)

    def ask(self, text: str) -> None:
        """Ask a question that holds the issue up, unless that is gone."""
        said = self.redacted(text)[:_QUESTION_CHARS]
        if self.standing() != endings.GONE:
            self._home.write(lambda t: questions.ask(t, self.issue.uid, said, None, True, None))

    def save(self, *, was_cut_off: bool = False) -> Saved:
        """Commit what the agent has left, and push the branch. It can be called again."""
        self._output.flush()
        checkout, mark = self._checkout, self._mark
        if mark.session != self.session or not (mark.is_whole and mark.given):
            return Saved()
        checkout.reopen()
        checkout.note_own_branches()
        self._ask_from_file()
        editable.point_back(self.folder, self._home.repo.cwd)
        saved = Saved(obstacle=checkout.commit())
        if was_cut_off:
            checkout.take_back_stash()
        saved.has_changed = checkout.has_changed()
        if not checkout.main:
            checkout.source.look()
        if not (base := checkout.base()):
            return saved
        # What could not land may pass now that it is merged; what a reader refused is as it was.
        refused = None if self._earlier.could_not_land else self._earlier.rejection
        obstacle = inspecting.obstacle(checkout, base)
        if (
            refused
            and not obstacle
            and inspecting.is_still(checkout, base, refused["details"]["tip"])
        ):
            self._is_as_rejected = True
            obstacle = "" if self._earlier.has_word_since_rejection else _AS_REJECTED
        saved.has_work, saved.obstacle = True, saved.obstacle or obstacle
        if self.standing() != endings.GONE and base != checkout.tip:
            saved.question = inspecting.question(checkout, base)
            if not saved.question:
                saved.refusal = checkout.remote.move_to(checkout.tip, checkout.repo, base)
        return saved

    def _ask_from_file(self) -> None:
        path = os.path.join(self._checkout.repo.cwd, prompt.QUESTION_FILE)
        if os.path.isfile(path) or os.path.islink(path):
            text = "" if os.path.islink(path) else read_text(path).encode(errors="replace").decode()
            if text.strip():
                self.ask(text.strip())
            state.remove(path)

    def check(self, slot: int) -> str:
        """Run the check, if there is one, on what is saved. Returns how it failed; or ""."""
        if not (command := self._tests.check):
            return ""
        tip, provided = self._checkout.tip, dict(self._mark.provided)
        code, tail = self._run(command, slot)
        if self._mark.provided != provided:  # which is dropped later, and may be a person's
            with suppress(BeadsError, OSError):
                saving.save(self._there, "end of turn")
        if code:
            return f"{shell.failure('the check', command, code)}:\n{tail}".rstrip(":\n")
        if self._checkout.tip != tip:
            return "another commit was checked out by the end of the check"
        tree = merging.trees(self._home.repo, [tip])[tip]
        self._checked = checking.outcome(command, code, tail, tip, tree)
        return ""

    def hand_in(self, remark: str = "", *, approve: bool) -> str:
        """Record the try, and ask for a review. Returns what is to come of it, in words.

        With `approve`, that review is approved too, unless the project requires another's, its
        commits would close other issues, or it is still as it was rejected. It raises WouldLoseData
        as `open` does.
        """
        uid, checkout = self.issue.uid, self._checkout
        checkout.require_nothing_dropped(checkout.main)
        closed = inspecting.closed_by_trailers(checkout) if approve else []
        if others := [
            name
            for name in self._home.read(partial(endings.unfinished, closed))
            if name != self.issue.id
        ]:
            remark = f"Its commits would close {one_line(some(others))} too.\n{remark}"
        if self._is_as_rejected:
            remark = f"{_AS_REJECTED.capitalize()}.\n{remark}"
        approve = approve and not (others or self._is_as_rejected)

        def work(transaction: Transaction) -> str:
            text = f"Handed in on {self.branch}\n{self.redacted(remark)}".strip()
            self._record(transaction, tries.HANDED_IN, text)
            if self._checked:
                checking.keep(transaction, [uid], self._checked)
            return endings.hand_in(transaction, uid, approve=approve)

        state = self._there.write(work)
        self._is_settled = True
        if state == "merging":
            self._approved[uid] = self._earlier
        return f"{_HANDED_IN[state].format(self.branch)}\n{remark}".strip()

    def put_back(
        self, outcome: str, text: str, *, last: bool = False, excused: bool = False
    ) -> None:
        """Record the try, and give up the claim. After the `last`, it waits in the inbox.

        `outcome` is `failed`, `unchanged`, `put aside`, `overtaken`, `given up`, `asked` or
        `stopped`. One that is `stopped` before its agent began leaves no record. One is
        `excused` if a fault has stopped it.
        """
        mark, uid = self._mark, self.issue.uid
        is_opened = mark.session == self.session
        was_assigned = self.issue.fields.get("was_assigned", is_opened and mark.was_assigned)

        def work(transaction: Transaction) -> None:
            is_ours = self.standing_in(transaction.db) != endings.GONE
            endings.release_all(transaction, uid if is_ours else None, was_assigned)
            if (is_opened and mark.cost) or outcome in tries.FAILURES:
                self._record(transaction, outcome, self.redacted(text), last=last, excused=excused)

        self._home.write(work)
        self._is_settled = True

    def _record(self, transaction: Transaction, outcome: str, text: str, **flags: bool) -> None:
        mark = self._mark
        cost = mark.cost if mark.session == self.session else None
        facts = {name: value for name, value in (cost or {}).items() if value is not None}
        facts |= {"outcome": outcome, "session": self.session, "branch": self.branch}
        facts |= {name: True for name, is_set in flags.items() if is_set}
        facts["built_on"] = mark.built_on
        facts["tip"] = self._home.repo.ref(f"refs/heads/{self.branch}")
        endings.record(transaction, self.issue.uid, text, facts)

    def close(self) -> None:
        """End its session. If it was neither handed in nor put back, `Shift.recover` does that."""
        with suppress(BeadsError, OSError):
            with session_files.editing(self._home, self.session) as draft:
                draft.set("branch", self.branch)
                draft.set("ended_at", draft.time)
            if session_store.is_bare_try(draft.record):
                session_files.remove_copy(self._home, session_files.uid_of(self.session))
            state.remove(Listener.of(self._home.repo, self.session).path)
        self._live.end(is_settled=self._is_settled)
