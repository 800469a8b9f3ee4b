"""Running one agent under its warden, and ending it when it hangs or is no longer wanted."""

from __future__ import annotations

import os
import selectors
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import psutil

from gitbeads.hosts.unattended.common import Agent
from gitbeads.model.limits import MIB
from gitbeads.running import warden

if TYPE_CHECKING:
    from gitbeads import Cost, Workplace

IDLE, OVERTIME, STOPPED = "idle", "overtime", "stopped"
#: From a host's result, or its word of a limit, to its exit.
_LINGER_SECONDS = 10.0
_TICK_SECONDS = 0.2
#: How often its output and its cost are written down.
_KEEP_SECONDS = 2.0
_LINE_BYTES = 8 * MIB


class Watch:
    """`is_unwanted` is asked several times a second."""

    def __init__(
        self,
        agent: Agent,
        place: Workplace,
        idle: float,
        allowed: float,
        is_unwanted: Callable[[], bool],
    ) -> None:
        self._agent = agent
        self._place = place
        self._idle = idle
        self._allowed = allowed
        self._is_unwanted = is_unwanted
        self._began = self._active = self._kept = time.monotonic()
        self._ended: float | None = None
        self._lines: list[bytes] = []
        self._files: object = None
        self._looked = self._began
        #: Why we ended it: one of the three above, or "". And its exit code, unless we did.
        self.cut_off = ""
        self.code: int | None = None

    @property
    def cost(self) -> Cost:
        agent = self._agent
        return {
            "seconds": round((self._ended or time.monotonic()) - self._began, 2),
            "input_tokens": agent.input_tokens,
            "output_tokens": agent.output_tokens,
            "usd": agent.usd,
        }

    def run(self, command: list[str], env: dict[str, str], prompt: str) -> None:
        self._place.note_cost(self.cost)
        try:
            with self._started(command, env, prompt) as (child, let_go):
                self._listen(child, let_go)
        finally:
            self._ended = time.monotonic()
            self._keep()
        self._agent.end(self.code)

    @contextmanager
    def _started(
        self, command: list[str], env: dict[str, str], prompt: str
    ) -> Iterator[tuple[subprocess.Popen[bytes], Callable[[], None]]]:
        """The warden, and a call that has it end the agent."""
        libraries = os.path.dirname(os.path.dirname(psutil.__file__))
        theirs, ours = os.pipe()
        with open(theirs), open(ours, "w") as lifeline, tempfile.TemporaryFile() as given:
            given.write(prompt.encode(errors="replace"))
            given.seek(0)
            child = subprocess.Popen(
                [sys.executable, "-I", "-S", warden.__file__, str(theirs), libraries, *command],
                cwd=self._place.folder,
                env=env,
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=(theirs, self._place.lock),
                start_new_session=True,  # so that no signal to our group spares the agent
            )
            with child, closing(lifeline):
                yield child, lifeline.close

    def _listen(self, child: subprocess.Popen[bytes], let_go: Callable[[], None]) -> None:
        assert child.stdout and child.stderr
        is_let_go = False
        with selectors.DefaultSelector() as streams:
            for stream in (child.stdout, child.stderr):
                streams.register(stream, selectors.EVENT_READ, bytearray())
            while streams.get_map():
                has_exited = child.poll() is not None
                ready = streams.select(0 if has_exited else _TICK_SECONDS)
                if has_exited and not ready:  # what it left in the background has the pipes
                    break
                for key, _ in ready:
                    if not self._take(key.fd, key.data, key.fileobj is child.stderr):
                        streams.unregister(key.fileobj)
                if time.monotonic() - self._kept > _KEEP_SECONDS or len(self._lines) > 5000:
                    self._keep()
                if not (is_let_go or has_exited) and (is_let_go := self._must_end()):
                    let_go()
        code = child.wait()
        self.code = None if is_let_go else code

    def _take(self, descriptor: int, unfinished: bytearray, is_error: bool) -> bool:
        """Returns False at the end of the stream."""
        self._active = time.monotonic()
        unfinished += (data := os.read(descriptor, 65536))
        is_all = not data or len(unfinished) > _LINE_BYTES
        end = len(unfinished) if is_all else unfinished.rfind(b"\n", -len(data)) + 1
        for line in bytes(unfinished[:end]).splitlines():
            self._agent.hear(line, is_error)
            self._lines.append(line + b"\n")
        del unfinished[:end]
        return bool(data)

    def _keep(self) -> None:
        lines, self._lines, self._kept = self._lines, [], time.monotonic()
        if lines:
            self._place.add_output(b"".join(lines).decode(errors="replace"))
        self._place.note_cost(self.cost)

    def _must_end(self) -> bool:
        now, agent = time.monotonic(), self._agent
        if (agent.has_ended or agent.limit) and now - self._active > min(
            _LINGER_SECONDS, self._idle
        ):
            return True
        # Some say nothing until their end, so a change to the files counts too.
        if now - max(self._active, self._looked) > self._idle / 4:
            before, self._files, self._looked = self._files, self._place.fingerprint(), now
            self._active = now if before != self._files else self._active
        if self._is_unwanted():
            self.cut_off = STOPPED
        elif now - self._began > self._allowed:
            self.cut_off = OVERTIME
        elif now - self._active > self._idle:
            self.cut_off = IDLE
        return bool(self.cut_off)
