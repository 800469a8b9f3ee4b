"""One try at one issue, from its claim to its record."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from gitbeads.engine import host_session, keys, session_files
from gitbeads.engine.branching.code_source import CodeSource
from gitbeads.engine.branching.position import Position
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, FileError
from gitbeads.git import merging, process, state
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import Repo, read_text
from gitbeads.index import queries, requests
from gitbeads.landing.testing import Tests
from gitbeads.model import tries
from gitbeads.model.code import code_of
from gitbeads.model.schema import Issue
from gitbeads.model.shapes import Cost
from gitbeads.model.text import one_line, some
from gitbeads.model.types import Document
from gitbeads.sessions.news import hearing
from gitbeads.steering import checking, editable, questions, shell
from gitbeads.store.layout import ISSUES
from gitbeads.workplaces import endings, marks, output, prompt
from gitbeads.workplaces.checkout import Checkout
from gitbeads.workplaces.marks import LiveTry, Mark

_QUESTION_CHARS = 8000


@dataclass
class Saved:
    """What an agent has left, now that it is committed."""

    #: Whether it differs from what the agent was given; and from the default branch.
    has_changed: bool = False
    has_work: bool = False
    #: Why it cannot be handed in as it is; or "".
    obstacle: str = ""
    #: Where it holds what looks like a credential, for which it is not pushed; or "".
    credential: str = ""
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
    ) -> None:
        self._open_at = open_at
        self._home = home
        self._live = live
        self._tests = tests
        self._is_settled = False
        self._checked: Document | None = None
        self._output = output.Output(home.repo, _safe_name(issue))
        record = home.write(lambda transaction: transaction.record(ISSUES, issue.uid))
        self._earlier = [facts for _, _, facts in tries.in_order(record)]
        self._mark = marks.load(home.repo, issue.uid) or _new_mark(home.repo, issue, self._earlier)
        self.issue, self.tries, self.log = issue, tries.counted(record), self._output.path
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

    @cached_property
    def _rejection(self) -> Document:
        """Its last review, if that went against it."""
        asked = self._home.read(
            lambda db: requests.about(db, queries.row_of(db, self.issue.uid) or 0)
        )
        last = [one for one in asked if one["kind"] == "review"][-1:]
        is_rejected = last and last[0]["details"].get("approved") is False
        return dict(last[0]) if is_rejected and "tip" in code_of(last[0]["details"]) else {}

    def open(self) -> None:
        """Make its worktree, or find it, with all earlier work and the default branch merged in.

        It raises WouldLoseData where a person has to get something out of the way.
        """
        repo = self._home.repo
        while True:
            with write_lock(repo, "workplaces.lock"):
                mark = marks.load(repo, self.issue.uid) or self._mark
                if mark.session == self.session or not marks.is_open(repo, mark.session):
                    if mark.session not in ("", self.session):
                        self._earlier.append({"session": mark.session})
                    vars(self._mark).update(vars(mark), session=self.session, cost=None)
                    self._mark.was_assigned = bool(self.issue.fields.get("was_assigned"))
                    self._mark.save(repo)
                    break
            if self._home.is_interrupted():
                raise KeyboardInterrupt
            time.sleep(0.2)  # the last try has lost its claim, and is yet to end
        self._checkout.open(code_of(self._rejection.get("details", {})))
        with session_files.editing(self._there, self.session) as draft:
            draft.set("branch", self.branch)

    def environment(self, slot: int) -> dict[str, str]:
        """All of the agent's variables."""
        repo = self._home.repo
        foreign = (*host_session.VARIABLES, "BEADS_BRANCH")
        kept = {name: text for name, text in process.environment().items() if name not in foreign}
        own = {"BEADS_ACTOR": self._home.actor, "BEADS_SESSION": self.session, "PWD": self.folder}
        return kept | editable.environment(repo, self.folder) | self._variables(slot) | own

    def _variables(self, slot: int) -> dict[str, str]:
        checkout = self._home.repo.cwd
        return {"BEADS_ISSUE": self.issue.id, "BEADS_SLOT": str(slot), "BEADS_CHECKOUT": checkout}

    def _run(self, command: str, slot: int) -> tuple[int, str]:
        with self._checkout.providing():
            return shell.run(self._home, command, self.folder, **self._variables(slot))

    def set_up(self, slot: int) -> str:
        """Run the set-up command, if there is one. Returns how it failed; or ""."""
        if not (command := self._tests.setup):
            return ""
        code, tail = self._run(command, slot)
        if left := [*self._mark.provided]:
            self._home.notify(
                f"git does not ignore {some(left)}, which the set-up or the check has left. The "
                "run commits none of that, but an agent might"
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
            remarks.append(f"A merge of {label} is under way. Resolve the conflicts in: {files}")
        last = self._earlier[-1] if self._earlier else {}
        ended = "" if last.get("outcome") == tries.HANDED_IN else self._output.end_of_last()
        text = prompt.compose(self._there, self.issue.uid, self._tests.check, remarks, ended)
        if self._earlier or self.issue.data.get("last_checkpoint"):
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
        facts = (self.issue.uid, self.session, self.branch)
        return self._home.read(lambda db: endings.standing(db, *facts))

    def ask(self, text: str) -> None:
        """Ask a question that holds the issue up."""
        said = self.redacted(text)[:_QUESTION_CHARS]
        self._home.write(lambda t: questions.ask(t, self.issue.uid, said, None, True, None))

    def save(self) -> Saved:
        """Commit what the agent has left, and push the branch. It can be called again."""
        self._output.flush()
        checkout, mark = self._checkout, self._mark
        if mark.session != self.session or not (mark.is_whole and os.path.lexists(mark.folder)):
            return Saved()
        self._ask_from_file()
        editable.point_back(self.folder, self._home.repo.cwd)
        saved = Saved(obstacle=checkout.commit())
        saved.has_changed = checkout.has_changed()
        if not checkout.main:
            checkout.source.look()
        if not (base := checkout.base()):
            return saved
        saved.has_work, saved.obstacle = True, saved.obstacle or self._obstacle(base)
        if self.standing() != endings.GONE:
            saved.credential = checkout.credential(base)
            saved.refusal = "" if saved.credential else checkout.push()
        return saved

    def _ask_from_file(self) -> None:
        path = os.path.join(self.folder, prompt.QUESTION_FILE)
        if os.path.isfile(path) and not os.path.islink(path):
            text = read_text(path).encode(errors="replace").decode().strip()
            if text and self.standing() != endings.GONE:
                self.ask(text)
            state.remove(path)

    def _obstacle(self, base: str) -> str:
        if files := self._checkout.unresolved(base):
            return f"it left conflicts in {one_line(some(files))}"
        # What could not land may pass now that it is merged; what a reader refused is as it was.
        verdict = self._rejection
        is_refused = verdict and "it could not land" not in verdict["outcome"]
        if is_refused and self._checkout.is_same_work(verdict["details"]["tip"], base):
            return "the work is still as it was rejected"
        return ""

    def check(self, slot: int) -> str:
        """Run the check, if there is one, on what is saved. Returns how it failed; or ""."""
        if not (command := self._tests.check):
            return ""
        tip = self._checkout.tip
        code, tail = self._run(command, slot)
        if code:
            return f"{shell.failure('the check', command, code)}:\n{tail}".rstrip(":\n")
        if self._checkout.tip != tip:
            return "another commit was checked out by the end of the check"
        tree = merging.trees(self._home.repo, [tip])[tip]
        self._checked = checking.outcome(command, code, tail, tip, tree)
        return ""

    def hand_in(self, *, approve: bool) -> bool:
        """Record the try, and ask for a review. Returns whether that is approved too.

        With `approve` it is, unless the project requires a review.
        """
        uid = self.issue.uid

        def work(transaction: Transaction) -> bool:
            self._record(transaction, tries.HANDED_IN, f"Handed in on {self.branch}", False)
            if self._checked:
                checking.keep(transaction, [uid], self._checked)
            return endings.hand_in(transaction, uid, approve=approve)

        is_approved = self._there.write(work)
        self._is_settled = True
        return is_approved

    def put_back(self, outcome: str, text: str, *, last: bool = False) -> None:
        """Record the try, and give up the claim. After the `last`, it waits in the inbox.

        `outcome` is `failed`, `unchanged`, `put aside` or `given up`; or `asked` or `stopped`,
        which use up no try. One that is `stopped` before its agent began leaves no record.
        """
        mark, uid = self._mark, self.issue.uid
        is_opened = mark.session == self.session
        was_assigned = self.issue.fields.get("was_assigned", is_opened and mark.was_assigned)

        def work(transaction: Transaction) -> None:
            endings.release_all(transaction, uid, self.branch, was_assigned)
            if (is_opened and mark.cost) or outcome in tries.FAILURES:
                self._record(transaction, outcome, self.redacted(text), last)

        self._home.write(work)
        self._is_settled = True

    def _record(self, transaction: Transaction, outcome: str, text: str, last: bool) -> None:
        mark = self._mark
        cost = mark.cost if mark.session == self.session else None
        facts = {name: value for name, value in (cost or {}).items() if value is not None}
        facts |= {"outcome": outcome, "session": self.session, "branch": self.branch, "last": last}
        facts["tip"] = self._home.repo.ref(f"refs/heads/{self.branch}")
        endings.record(transaction, self.issue.uid, text, facts)

    def close(self) -> None:
        """End its session. If it was neither handed in nor put back, `Shift.recover` does that."""
        with (
            suppress(BeadsError, OSError),
            session_files.editing(self._home, self.session) as draft,
        ):
            draft.set("branch", self.branch)
            draft.set("ended_at", draft.time)
        self._live.end(is_settled=self._is_settled)


def _safe_name(issue: Issue) -> str:
    """For a branch or a file."""
    is_safe = re.fullmatch(r"(?a)\w[\w-]{0,80}(\.\d{1,6}){0,8}", issue.id)
    return issue.id if is_safe else issue.uid[:12]


def _new_mark(repo: Repo, issue: Issue, earlier: list[Document]) -> Mark:
    """In stealth mode no id goes into the code. A renamed issue keeps its branch."""
    branch = tries.BRANCH + (issue.uid[:12] if repo.is_stealthy else _safe_name(issue))
    known = str(earlier[-1].get("branch")) if earlier else ""
    if re.fullmatch(rf"(?a){tries.BRANCH}\w[\w-]{{0,80}}(\.\d{{1,6}}){{0,8}}", known):
        branch = known
    elif any(other.branch == branch for other in marks.every(repo)):
        branch += f"-{issue.uid[:6]}"
    folder = os.path.join(home_of_worktrees(repo), branch.removeprefix(tries.BRANCH))
    while os.path.lexists(folder):
        folder += "_"
    return Mark(issue.uid, branch, folder)


def home_of_worktrees(repo: Repo) -> str:
    """Beside the project, since tools look for their settings and packages in the folders above."""
    project = repo.common_dir.removesuffix("/.git")
    if "/.git/" in project:  # a submodule
        project = repo.cwd
    folder = os.path.realpath(repo.setting(keys.RUN_FOLDER) or f"{project}.run")
    existing = folder
    while not os.path.exists(existing):
        existing = os.path.dirname(existing)
    if not (os.path.isdir(existing) and os.access(existing, os.W_OK)):
        raise FileError(
            f"no worktree can be made in {folder}",
            "Choose another place with `git beads config set run.folder PATH`.",
        )
    return folder
