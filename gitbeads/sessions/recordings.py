"""What was recorded of an agent's session: one small file, into which each event is folded.

A recording holds the state that a successor needs, not a log. So its size, and the time to read
it, do not grow with the number of events.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress

from gitbeads.engine import credentials, identity
from gitbeads.engine.context import Context
from gitbeads.git.repo import Repo, read_text, write_text
from gitbeads.model import events, quickjson, times
from gitbeads.model.events import Event
from gitbeads.model.types import Document, Value

LIFETIME = 14 * times.DAY
MOST = 100
#: A session whose process cannot be seen counts as running for this long after its last event.
_QUIET = 15 * times.MINUTE
_MOST_FILES = 400
_MOST_TODOS = 60
_MOST_FAILURES = 20
_MOST_PROMPTS = 8
#: A prompt shorter than this, such as "go on", is not the request.
REQUEST_CHARS = 40
_DONE = ("completed", "done", "deleted", "cancelled")


class Recording:
    """Its attributes are what its file holds. A dataclass would cost a recap a tenth more."""

    def __init__(self, conversation: str = "", session: str = "", host: str = "") -> None:
        #: The host's own name for the conversation, and the session that its commands belong to.
        self.conversation = conversation
        self.session = session
        self.host = host
        self.git_dir = ""
        self.branch = ""
        self.process = ""
        self.started_at = 0
        self.seen_at = 0
        self.ended = False
        #: The first prompt of any length, and later ones, the oldest first.
        self.request = ""
        self.prompts: list[str] = []
        self.answers: list[str] = []
        self.plan = ""
        #: What the agent said at the end of its last turn; and whether it has begun another.
        self.said = ""
        self.in_turn = False
        #: The files that it changed, the latest last.
        self.files: list[str] = []
        #: Unfinished to-dos by id, each as [text, status].
        self.todos: dict[str, list[str]] = {}
        #: Commands that failed and have not passed since, as [command, the end of its output].
        self.failing: dict[str, list[str]] = {}
        #: The last commands, as [command, outcome]. An unknown outcome has the output's last line.
        self.commands: list[list[str]] = []
        #: What the session before it in this worktree left, in case this one carries that on.
        self.earlier: list[str] = []

    @property
    def is_running(self) -> bool:
        if self.ended or identity.has_ended(self.process):
            return False
        return identity.can_see(self.process) or self.seen_at > times.now() - _QUIET

    def take(self, event: Event, repo: Repo) -> None:
        def kept(text: str, most: int) -> str:
            return _clip(credentials.redact(repo, _clip(text.strip(), 20 * most)), most)

        self.in_turn = event.kind != events.TURN_END
        if event.kind == events.PROMPT:
            self._prompt(kept(event.text, 3000))
        elif event.kind == events.ANSWER:
            answer = f"{kept(event.detail, 300)} Answer: {kept(event.text, 400)}".strip()
            self.answers = _latest(self.answers, answer, 10)
        elif event.kind == events.PLAN:
            self.plan = kept(event.text, 4000) or self.plan
        elif event.kind == events.TURN_END:
            self.said = kept(event.text, 1500) or self.said
        elif event.kind == events.EDIT:
            self.files = _latest(self.files, kept(event.text, 400), _MOST_FILES)
        elif event.kind == events.COMMAND:
            output = kept(event.detail, 3000) if not event.ok else ""
            self._command(identity.short_hash(event.text), kept(event.text, 400), event.ok, output)
        else:
            self._todos(event.kind, [(i[:80], kept(t, 300), s[:20]) for i, t, s in event.items])

    def _prompt(self, text: str) -> None:
        if not self.request and len(text) >= REQUEST_CHARS:
            self.request = text
        if text:
            self.prompts = _latest(self.prompts, text, _MOST_PROMPTS + 1)
        if len(self.prompts) > _MOST_PROMPTS:
            brief = (prompt for prompt in self.prompts[:-2] if len(prompt) < REQUEST_CHARS)
            self.prompts.remove(next(brief, self.prompts[0]))

    def _command(self, key: str, command: str, ok: bool | None, output: str) -> None:
        outcome = {True: "passed", False: "failed", None: "ran"}[ok]
        if ok is None and output.strip():  # Codex gives no exit code, so the output has to tell
            outcome += f": {output.strip().splitlines()[-1][-160:]}"
        self.commands = [*(c for c in self.commands if c[0] != command), [command, outcome]][-5:]
        if ok is not None:
            self.failing.pop(key, None)
        if ok is False:
            self.failing[key] = [command, _telling_lines(output)]
            self.failing = dict(list(self.failing.items())[-_MOST_FAILURES:])

    def _todos(self, kind: str, items: list[tuple[str, str, str]]) -> None:
        if kind == events.TODOS:
            self.todos = {key: todo for key, todo in self.todos.items() if not key.startswith(kind)}
        for name, text, status in items:
            old = self.todos.get(key := f"{kind} {name}", ["", "pending"])
            self.todos[key] = [text or old[0], status or old[1]]
        open_ones = [(key, t) for key, t in self.todos.items() if t[0] and t[1] not in _DONE]
        self.todos = dict(open_ones[-_MOST_TODOS:])

    def legacy(self) -> list[str]:
        """A few lines for the next session in this worktree."""
        asked = dict.fromkeys(filter(None, [self.request, *self.prompts[-1:]]))
        lines = [f"Asked: {_clip(text, 400)}" for text in asked]
        lines += [f"To do: {text}" for text, _ in self.todos.values()][:8]
        lines += [f"Edited: {', '.join(self.files[-12:])}"] if self.files else []
        return lines if self.request or not self.earlier else [*self.earlier, *lines][:14]

    def shared(self) -> Document:
        """Without what names this machine."""
        return vars(self) | {"git_dir": "", "process": ""}


def _latest(items: list[str], item: str, most: int) -> list[str]:
    return [*(other for other in items if other != item), item][-most:]


def _clip(text: str, most: int) -> str:
    """The start and the end, cut between words so that no part of a token is left."""
    text = text.encode(errors="replace").decode()
    if len(text) <= most:
        return text
    start, end = text[: most * 2 // 3], text[-most // 3 :]
    before = start.rsplit(None, 1)[0]
    return f"{before if len(before) > len(start) - 120 else start} […] {end.split(None, 1)[-1]}"


def _telling_lines(output: str) -> str:
    """The lines of a failure that name it, and its last one."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    signs = ("error", "fail", "panic", "assert", "exception", "not found", "denied")
    named = [line for line in lines[:-1] if any(sign in line.lower() for sign in signs)]
    return " / ".join(line[:160] for line in [*(named[:3] or lines[-3:-1]), *lines[-1:]])


def parse(raw: Value) -> Recording | None:
    """A recording from its JSON, which a remote may have written."""
    if not isinstance(raw, dict):
        return None
    found = Recording()
    for name, default in vars(found).items():
        if type(value := raw.get(name)) is type(default):
            setattr(found, name, value)
    pairs = [*found.todos.values(), *found.failing.values(), *found.commands]
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        return None
    lists = (found.prompts, found.answers, found.files, found.earlier, *pairs)
    return found if all(isinstance(text, str) for texts in lists for text in texts) else None


def _folder(repo: Repo) -> str:
    return os.path.join(repo.state_dir, "recordings")


def _path(repo: Repo, conversation: str) -> str:
    return os.path.join(_folder(repo), identity.short_hash(conversation) + ".json")


def _read(path: str) -> Recording | None:
    try:
        found = parse(quickjson.loads(read_text(path)))
    except (ValueError, OSError):
        return None
    return found if found and found.seen_at > times.now() - LIFETIME else None


def load(repo: Repo, conversation: str) -> Recording | None:
    return _read(_path(repo, conversation))


def save(repo: Repo, recording: Recording) -> None:
    os.makedirs(_folder(repo), mode=0o700, exist_ok=True)
    write_text(_path(repo, recording.conversation), quickjson.dumps(vars(recording)))


def _paths(repo: Repo) -> list[str]:
    """The latest first."""
    found = []
    with suppress(OSError):
        for entry in os.scandir(_folder(repo)):
            with suppress(OSError):
                found.append((entry.stat().st_mtime_ns, entry.path))
    return [path for _, path in sorted(found, reverse=True)]


def recent(repo: Repo, most: int = 20) -> list[Recording]:
    return [found for path in _paths(repo)[:most] if (found := _read(path))]


def in_worktree(context: Context) -> list[Recording]:
    """Those of this worktree, but not of subagents; the latest first."""
    here = [r for r in recent(context.repo) if r.git_dir == context.repo.git_dir and r.host]
    return sorted(here, key=lambda recording: -recording.seen_at)


def expire(repo: Repo) -> None:
    import shutil

    oldest = (times.now() - LIFETIME) / times.SECOND
    for position, path in enumerate(_paths(repo)):
        with suppress(OSError):
            if position >= MOST or os.stat(path).st_mtime < oldest:
                os.unlink(path)
    with suppress(OSError):
        for entry in os.scandir(os.path.join(repo.state_dir, "told")):
            if entry.stat().st_mtime < oldest:
                shutil.rmtree(entry.path)


def discard_all(repo: Repo) -> None:
    import shutil

    shutil.rmtree(_folder(repo), ignore_errors=True)


def rewrite_all(repo: Repo, change: Callable[[Value], Value]) -> None:
    for path in _paths(repo):
        found = _read(path)
        os.unlink(path)
        if found and (changed := parse(change(vars(found)))):
            save(repo, changed)
