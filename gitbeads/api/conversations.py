"""An agent's conversation, as its host's hooks tell of it.

A host waits for its hooks, and sends one for each tool call. So this loads no tracker unless it
has something to say, and leaves the recording of an event to a forked process.
"""

from __future__ import annotations

import os

from gitbeads.engine import identity, processes
from gitbeads.engine.host_session import chosen as chosen_session
from gitbeads.engine.listeners import Listener
from gitbeads.errors import BeadsError, NotARepository
from gitbeads.git.repo import Repo
from gitbeads.model.events import Event
from gitbeads.model.speakers import McpCall, Speaker
from gitbeads.model.types import Document
from gitbeads.sessions import marks, queue, scopes
from gitbeads.sessions.marks import Marks
from gitbeads.sessions.news.glance import Glance
from gitbeads.store import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitbeads.api.tracker import Tracker
    from gitbeads.sessions.listening import Listening

__all__ = [
    "Conversation",
    "McpCall",
    "Speaker",
    "caller_of",
    "chosen_session",
    "hear_out",
    "note_caller",
    "project_among",
]


class Conversation:
    """It belongs to one worktree, wherever the agent's shell goes.

    `folders` are where the host says that it is, the likeliest first.
    """

    def __init__(self, speaker: Speaker, folders: list[str]) -> None:
        self._speaker = speaker
        self._repo = _repository(speaker.parent or speaker.conversation, folders)
        self._marks = Marks(self._repo, speaker.conversation)
        self._process = ""
        self._touched: list[str] = []
        self._refs = self._repo.data.refs(layout.SHARED, layout.TRACKING)
        self._glanced: Glance | None = None
        self.has_tracker = bool(self._refs)
        #: Whether `uninstall` has taken all but the issues, so that nothing is to be kept.
        self.is_uninstalled = self.has_tracker and not identity.is_in_use(self._repo)

    def settle_in(self, folder: str, *, anew: bool) -> None:
        """Find its worktree and its host's process: at its first event, or `anew`."""
        self._process, worktree = self._marks.home()
        is_known = bool(worktree and self._speaker.conversation) and not anew
        if not is_known or not self._move_to(worktree):
            self._move_to(folder)
            is_known = False
        if not is_known or processes.is_gone(self._process):
            self._process = Marks(self._repo, self._speaker.parent).home()[0]
            if not (self._speaker.parent and self._process) or processes.is_gone(self._process):
                self._process = processes.driver()
            self._marks.set_home(self._process, self._repo.cwd)

    def _move_to(self, folder: str) -> bool:
        """False if the folder is in no worktree of this clone."""
        found = self._repo if folder == self._repo.cwd else _find(folder)
        if found and found.common_dir == self._repo.common_dir:
            self._repo = found
        return found is self._repo

    def record(
        self,
        told: Callable[[], list[Event]],
        overhear: Callable[[str, Document], list[Event]],
        *,
        is_start: bool,
        is_end: bool,
        owes_recap_for_summary: bool,
    ) -> None:
        """Store what a hook told, after what is new in the transcript. It returns at once.

        `overhear` gets the host, if it is another conversation's, and the position to move on.
        """
        try:
            ticket = queue.take_ticket(self._repo)
            if os.fork():
                queue.hand_over(ticket)
                return
        except OSError:  # nothing can be written, or no process can be started
            return
        try:
            os.setsid()
            # The host waits until nobody has its pipes open.
            nowhere = os.open(os.devnull, os.O_RDWR)
            for descriptor in (0, 1, 2):
                os.dup2(nowhere, descriptor)
            os.nice(5)
            listening = self._listening()
            listening.store(ticket, told(), overhear, is_start, is_end, owes_recap_for_summary)
            queue.finish(ticket)
            if not is_end:
                listening.look_around()
        finally:
            queue.finish(ticket)
            os._exit(0)

    def wait_until_recorded(self) -> None:
        queue.wait(self._repo, patience=2)

    def searched_to(self, length: int) -> int:
        """Note that the transcript is searched up to here. Returns how far it was before."""
        before = int(self._marks.get(marks.SEARCHED) or 0)
        if before != length:
            self._marks.put(marks.SEARCHED, str(length))
        return before if before <= length else 0

    def touch(self, paths: list[str], *, is_edit: bool) -> None:
        """It read or changed these files, so `news` is to have their memories and overlaps."""
        inside = [self._repo.relative(path) for path in paths]
        if scopes.may_have_news(self._repo, self._marks, inside):
            self._touched = inside
            self._marks.put(marks.TOUCHED, "\0".join([self._marks.get(marks.TOUCHED), *inside]))
        if is_edit and paths:
            self._follow_edit(paths[0])
            if shared := self._glance().may_overlap([*map(self._workplace().relative, paths)]):
                self._marks.put(marks.CHANGED, "\0".join([self._marks.get(marks.CHANGED), *shared]))

    def _follow_edit(self, path: str) -> None:
        """An agent may make a worktree and work there, though its conversation stays at home."""
        if not os.path.isdir(f"{self._repo.common_dir}/worktrees"):
            return
        found = _find(os.path.dirname(path))
        if found and found.common_dir == self._repo.common_dir and found.worktree:
            elsewhere = "" if found.cwd == self._repo.cwd else found.cwd
            if elsewhere != self._marks.get(marks.WORKS_IN):
                self._marks.put(marks.WORKS_IN, elsewhere)

    def _workplace(self) -> Repo:
        """The worktree of its last edit."""
        folder = self._marks.get(marks.WORKS_IN)
        return (folder and _find(folder)) or self._repo

    def news(self, quote: str) -> str:
        """The recap, if it is owed; else the news of its work, and the memories of its files."""
        if owed := self._marks.take(marks.RECAP_OWED):
            return self.recap(quote, owed)
        said = []
        # A subagent that shares its parent's session must not take the parent's news.
        if not (self._speaker.is_subagent and self._speaker.session in ("", chosen_session())):
            changed = [*filter(None, self._marks.take(marks.CHANGED).split("\0"))]
            if changed or self._glance().may_have_news():
                said.append(self._listening(self._workplace()).news(changed, quote))
        touched = [*self._touched, *self._marks.take(marks.TOUCHED).split("\0")]
        if any(touched):
            said.append(self._listening().memories([*filter(None, touched)], quote))
        return "\n".join(filter(None, said))

    def _glance(self) -> Glance:
        if self._glanced is None:
            session = self._speaker.session
            if self._speaker.may_lack_session and not Listener.of(self._repo, session).exists:
                session = ""
            adopts = not self._speaker.is_subagent
            self._glanced = Glance(self._workplace(), session, self._refs, adopts=adopts)
        return self._glanced

    def owe_recap(self, source: str) -> None:
        self._marks.put(marks.RECAP_OWED, source)

    def is_first_to_start(self, installation: str, source: str) -> bool:
        """False for the second of two hooks, the user's and the project's, that one event runs."""
        from gitbeads.sessions.listening import is_first_to_start

        return is_first_to_start(self._repo, self._marks, installation, source)

    def recap(self, quote: str, source: str) -> str:
        """`source` is why it starts: `compact`, `clear`, or anything else."""
        text = self._listening().recap(quote, source)
        self._marks.take(marks.RECAP_OWED)
        return text

    def before_compaction(self, *, owe_recap: bool) -> None:
        self._marks.forget_memories()
        if owe_recap:
            self.owe_recap("compact")
        self._listening().before_compaction()

    def end(self) -> None:
        self._listening().end()

    def _listening(self, repo: Repo | None = None) -> Listening:
        from gitbeads.api.tracker import Tracker
        from gitbeads.engine import session_files
        from gitbeads.sessions.listening import Listening

        session = self._speaker.session
        space = Tracker((repo or self._repo).cwd, session=session or None)._space
        if self._speaker.may_lack_session and not session_files.is_known(space, session):
            space.named_session = ""
        space.process = self._process
        return Listening(space, self._speaker)


def _find(folder: str) -> Repo | None:
    try:
        return Repo.find(folder) if os.path.isdir(folder) else None
    except NotARepository:
        return None


def _repository(conversation: str, folders: list[str]) -> Repo:
    """The one that knows the conversation, if the shell is in a repository inside it or the hook
    was started there; and else the first.
    """
    first = None
    for folder in filter(None, [*folders, "."]):
        repo = _find(folder)
        first = first or repo
        while repo:
            if Marks(repo, conversation).home()[1]:
                return repo
            repo = repo.enclosing()
    return first or Repo.find()


def project_among(roots: list[str]) -> str:
    """Of an editor's folders, the first that uses us; and else the first."""
    using = (root for root in roots if (repo := _find(root)) and identity.is_in_use(repo))
    return (next(using, "") if roots[1:] else "") or next(iter(roots), "")


def hear_out(tracker: Tracker, overhear: Callable[[str, Document], list[Event]]) -> None:
    """For a successor that has no hooks: take in the end of the last agent's transcript."""
    from contextlib import suppress

    from gitbeads.git.lock import impatient
    from gitbeads.sessions import recordings

    space = tracker._space
    queue.wait(space.repo, patience=2)
    if space.is_writable and recordings.every(space.repo):
        from gitbeads.sessions.listening import hear_out_predecessor

        with suppress(BeadsError, OSError), impatient():
            hear_out_predecessor(space, overhear, space.session)


def note_caller(folder: str, call: McpCall, session: str) -> None:
    """Leave word for our MCP server of whose call is about to come."""
    from gitbeads.sessions import callers

    if repo := _find(folder or "."):
        callers.note(repo, call, session)


def caller_of(call: McpCall) -> str:
    """For the MCP server: the session that a hook said this call is from, or ""."""
    from gitbeads.sessions import callers

    return callers.take(repo, call) if (repo := _find(".")) else ""
