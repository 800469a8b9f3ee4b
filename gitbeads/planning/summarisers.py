"""Summaries that somebody else writes: checking one, and asking the user's command for one."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
from contextlib import suppress

from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, InvalidInput
from gitbeads.git import process
from gitbeads.model import limits
from gitbeads.model.schema import Issue
from gitbeads.model.text import one_line, to_json
from gitbeads.model.types import Value

SUMMARY_CHARS = 4000
_COMMAND_SECONDS = 120


def checked(issue: Issue, summary: Value) -> str:
    if not isinstance(summary, str) or not summary.strip():
        raise InvalidInput(f"the summary of {issue.id} is missing or empty", "Give it some text.")
    if len(summary := summary.strip()) > SUMMARY_CHARS:
        raise InvalidInput(
            f"the summary of {issue.id} has {len(summary):,} characters",
            f"Shorten it to {SUMMARY_CHARS:,} or fewer.",
        )
    limits.check_value(f"the summary of {issue.id}", summary)
    return str(summary)


def ask(space: Workspace, command: str, issue: Issue) -> str:
    """Run the user's command. The issue reaches it on standard input, never in its words."""
    whole = {name: value for name, value in issue.data.items() if name != "compaction"}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        ["sh", "-c", command],
        cwd=space.repo.cwd,
        env=process.environment(),
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        start_new_session=True,
    ) as child:
        try:
            out, err = child.communicate(to_json(whole).encode() + b"\n", _COMMAND_SECONDS)
        except BaseException as error:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            if not isinstance(error, subprocess.TimeoutExpired):
                raise
            raise _command_failed(issue, f"no answer in {_COMMAND_SECONDS} seconds") from None
    if child.returncode:
        said = one_line(err.decode(errors="replace").strip(), 300)
        raise _command_failed(issue, f"exit code {child.returncode}" + (said and f": {said}"))
    try:
        return checked(issue, out.decode(errors="replace"))
    except InvalidInput as error:
        raise _command_failed(issue, error.message) from None


def _command_failed(issue: Issue, cause: str) -> BeadsError:
    return BeadsError(
        f"compact.command failed on {issue.id} ({cause})",
        "The summaries before it were kept. Mend the command, or extract the rest after "
        "`git beads config unset compact.command`.",
    )


def read_summaries(text: str) -> list[Value]:
    """The items of a JSON array, or of one JSON object after another."""
    if fenced := re.fullmatch(r"(?s)```\w*\s(.*)```", text.strip()):  # as a model answers
        text = fenced[1]
    decoder = json.JSONDecoder()
    items: list[Value] = []
    position = 0
    try:
        while start := re.compile(r"\S").search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            items += value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        raise InvalidInput(
            f"the summaries are not JSON: {error}",
            'Give [{"id": "…", "summary": "…"}], or name one issue and give plain text.',
        ) from None
    if not position:
        raise InvalidInput("no summaries were given", "Pipe them in, or use --summary FILE.")
    return items
