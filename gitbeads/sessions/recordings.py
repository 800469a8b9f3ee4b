"""The files of recordings. refs_spec.md describes them.

A recording is a log of one conversation's events, which is only added to until it has to be
thinned, and a small head that says whose it is and how it stands. Only their owner can read them.
"""

from __future__ import annotations

import os
from contextlib import AbstractContextManager, suppress

from gitbeads.engine import identity, keys
from gitbeads.git import sharing, state
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import Repo, read_text
from gitbeads.model import events, limits, quickjson, times
from gitbeads.model.events import Event
from gitbeads.model.types import Document, Value
from gitbeads.sessions import folded

LIFETIME = 14 * times.DAY
#: So many of the latest are kept, and as many of subagents; but no more bytes than this in all.
MOST = 100
ALL_BYTES = 50 * limits.MIB
#: Past either of these, a log is thinned to half.
LOG_BYTES = limits.MIB
LOG_EVENTS = 3000
_SHARED = ("conversation", "host", "branch", "started_at", "seen_at", "in_turn", "ended")
_HEAD, _LOG, _FOLDED = ".head", ".log", ".json"


class Recording:
    """The head. Its attributes are what its file holds."""

    def __init__(self, conversation: str = "", session: str = "", host: str = "") -> None:
        #: The host's own name for the conversation, and the session that its commands belong to.
        self.conversation = conversation
        self.session = session
        self.host = host
        #: Whether it is a subagent's; and whose, where the host says.
        self.is_subagent = False
        self.parent = ""
        #: The conversation whose agent ran this one's host as a command.
        self.caller = ""
        #: Whether a program started it, and it has only looked around and answered one prompt.
        self.is_errand = False
        #: Whether it is a copy of what another clone shared; and whether this one shares it.
        self.is_synced = False
        self.is_shared = False
        #: The id of its worktree, or in the first format its git directory; and its last branch.
        self.worktree = ""
        self.branch = ""
        #: The worktree that it began in.
        self.began_in = ""
        self.process = ""
        self.started_at = 0
        self.seen_at = 0
        self.in_turn = False
        self.ended = False
        #: The conversation before it, and whether it was told to carry that one on.
        self.follows = ""
        self.has_resumed = False
        #: How far the host's transcript has been read, in the host's own terms.
        self.transcript: Document = {}
        #: How many events the log has, and how many it has lost by thinning.
        self.length = 0
        self.thinned = 0


def _head_of(stored: Value) -> Recording | None:
    if not isinstance(stored, dict):
        return None
    found = Recording()
    for name, default in vars(found).items():
        if type(value := stored.get(name)) is type(default):
            setattr(found, name, value)
    return found


def _log_of(stored: Document) -> list[Event]:
    if isinstance(listed := stored.get("events"), list):
        return [event for one in listed if (event := events.parse(one))]
    return folded.as_log(stored)


def as_shared(recording: Recording, log: list[Event]) -> Document:
    """For a session's record; so without what names this machine."""
    head = {key: getattr(recording, key) for key in _SHARED}
    return head | {"events": [event.stored() for event in log]}


def from_shared(stored: Value) -> tuple[Recording, list[Event]] | None:
    """Any clone may have written it, so nothing in it is this clone's user's."""
    if not isinstance(stored, dict) or not (log := _log_of(stored)):
        return None
    head = _head_of({key: stored.get(key) for key in _SHARED}) or Recording()
    head.is_synced, head.ended, head.seen_at = True, True, min(head.seen_at, times.now())
    for event in log:
        if event.kind in (*events.OF_USER, events.RELAYED):
            event.kind, event.purpose = events.RELAYED, events.SYNCED
    return head, log


def is_on(repo: Repo) -> bool:
    return repo.enabled(keys.RECORD, default=True)


def _folder(repo: Repo) -> str:
    return state.RECORDINGS.path(repo)


def _stem(repo: Repo, conversation: str) -> str:
    return os.path.join(_folder(repo), identity.short_hash(conversation))


def locked(repo: Repo) -> AbstractContextManager[None]:
    return write_lock(repo, "recordings.lock")


def _json(path: str) -> Value:
    try:
        return quickjson.loads(read_text(path))
    except (ValueError, OSError):
        return None


def _read_head(stem: str) -> Recording | None:
    stored = _json(stem + _HEAD)
    if stored is None and isinstance(stored := _json(stem + _FOLDED), dict):
        stored |= {"is_subagent": not stored.get("host"), "worktree": stored.get("git_dir")}
    found = _head_of(stored)
    return found if found and found.seen_at > times.now() - LIFETIME else None


def load(repo: Repo, conversation: str) -> Recording | None:
    return _read_head(_stem(repo, conversation))


def _files(repo: Repo) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(_folder(repo)))
    except OSError:
        return []


def every(repo: Repo) -> list[Recording]:
    """The latest first."""
    stems = {os.path.splitext(file.path)[0] for file in _files(repo)}
    found = [head for stem in stems if (head := _read_head(stem))]
    return sorted(found, key=lambda head: -head.seen_at)


def log_of(repo: Repo, recording: Recording, kinds: tuple[str, ...] = ()) -> list[Event]:
    """With `kinds`, only such events. A line that a crash has torn is passed over."""
    stem, found = _stem(repo, recording.conversation), []
    with suppress(OSError):
        for line in read_text(stem + _LOG).split("\n"):
            if kinds and not any(kind in line[:50] for kind in kinds):
                continue
            try:
                event = events.parse(quickjson.loads(line))
            except ValueError:
                continue
            if event:
                found.append(event)
    if isinstance(old := _json(stem + _FOLDED), dict):
        found += folded.as_log(old)
    return [event for event in found if event.kind in kinds] if kinds else found


def as_line(event: Event) -> str:
    return quickjson.dumps(event.stored(), ascii_only=False) + "\n"


def _replace(path: str, text: str) -> None:
    with open(path + "-new", "wb", opener=sharing.open_private) as file:
        file.write(text.encode(errors="replace"))
    os.replace(path + "-new", path)


def save(repo: Repo, recording: Recording) -> None:
    """The head alone. The caller holds the lock."""
    _replace(_stem(repo, recording.conversation) + _HEAD, quickjson.dumps(vars(recording)))


def append(repo: Repo, recording: Recording, new: list[Event]) -> bool:
    """Add to the log, and save the head. False if the log has outgrown its bounds."""
    stem = _stem(repo, recording.conversation)
    if os.path.exists(stem + _FOLDED):
        replace_log(repo, recording, log_of(repo, recording))
        os.unlink(stem + _FOLDED)
    with open(stem + _LOG, "a+b", opener=sharing.open_private) as file:
        if file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
            file.write(b"\n")
        file.write("".join(map(as_line, new)).encode(errors="replace"))
        size = file.tell()
    recording.length += len(new)
    save(repo, recording)
    return size <= LOG_BYTES and recording.length <= LOG_EVENTS


def replace_log(repo: Repo, recording: Recording, log: list[Event]) -> None:
    _replace(_stem(repo, recording.conversation) + _LOG, "".join(map(as_line, log)))
    recording.length = len(log)
    save(repo, recording)


def expire(repo: Repo) -> None:
    """Drop what is too old or too much. The caller holds the lock."""
    sizes: dict[str, int] = {}
    for file in _files(repo):
        stem = os.path.splitext(file.path)[0]
        sizes[stem] = sizes.get(stem, 0) + file.stat().st_size
    heads = every(repo)
    main = [head for head in heads if not head.is_subagent][:MOST]
    of_subagents = [head for head in heads if head.is_subagent][:MOST]
    kept, room = set(), ALL_BYTES
    for stem in (_stem(repo, head.conversation) for head in (*main, *of_subagents)):
        room -= sizes.get(stem, 0)
        if room >= 0:
            kept.add(stem)
    oldest = (times.now() - LIFETIME) / times.SECOND
    known = {_stem(repo, head.conversation) for head in heads}
    for file in _files(repo):
        stem = os.path.splitext(file.path)[0]
        # What cannot be read may be another user's, or a later release's.
        if stem not in kept and (stem in known or file.stat().st_mtime < oldest):
            with suppress(OSError):
                os.unlink(file.path)


def discard_all(repo: Repo) -> None:
    with locked(repo):
        state.remove(_folder(repo))
