"""Short texts from other programs: hook payloads, batch lines, commit trailers and searches."""

import json
import shlex
from contextlib import suppress

from fuzz.properties import UID, indexed
from gitbeads.cli.commands import batch
from gitbeads.engine.branching import trailers
from gitbeads.errors import BeadsError, InvalidInput
from gitbeads.git.log import Logged
from gitbeads.hosts import hook
from gitbeads.index.queries import Selection
from gitbeads.model import events
from gitbeads.sessions import budget, trimming
from gitbeads.sessions.story import telling
from gitbeads.sessions.story.rewinds import without_taken_back

#: The first byte chooses the parser.
SEEDS = [
    b'0{"hook_event_name":"SessionStart","session_id":"s-1","cwd":"/app","source":"compact"}',
    b'0{"hook_event_name":"PostToolUse","tool_name":"Bash","tool_input":{"command":"make"},'
    b'"tool_response":"Exit code: 2"}',
    b'0{"hook_event_name":"AfterTool","tool_name":"write_todos","tool_input":{"todos":[{}]}}',
    b'0{"hook_event_name":"UserPromptSubmit","prompt":"<ide_selection>/a</ide_selection>Fix it"}\n'
    b'{"hook_event_name":"Stop","last_assistant_message":"1. A\\n2. B\\nWhich?"}',
    b'0{"type":"user","message":{"content":[{"type":"tool_result","is_error":true,"content":"x"},'
    b'{"type":"text","text":"But keep it"}]}}',
    b'0{"type":"user","parentUuid":"a","message":{"content":"One"}}\n'
    b'{"type":"user","parentUuid":"a","message":{"content":"Two"}}\n'
    b'{"payload":{"type":"thread_rolled_back","num_turns":1}}',
    b'0{"payload":{"type":"function_call","call_id":"c","arguments":"{\\"session_id\\":7}"}}\n'
    b'{"payload":{"type":"function_call_output","call_id":"c","output":"Exit code: 1"}}',
    b'0{"workspace_roots":["/app"],"session_id":7,"source":"\\ud800\\n"}',
    b"1epic = create \"Checkout\" -t epic\n# note\ncreate 'Two\nlines' --parent $epic -p=1\r\n",
    b'1["git","beads","dep","add","$1","x-2"]\nclose x-1 \\\n --reason=done --json\n',
    b"1update x-1 --due +3d -e 1h\nlabel add x-1 -- -a\ncomment x-1 hi --actor a\nlist -n 5 -h\n",
    b"2Fix it\n\n  * Closes: x-1, x-2\r\nBead:\tx-3.1\nSee x-4.\n",
    b'3login "retry  token" NEAR(a b) title:* -x ^y',
    '3日本語 café ① \\ "open'.encode(),
]


def check(data):
    if data:
        (_hook, _batch, _trailers, _search)[data[0] % 4](data[1:])


def _hook(data):
    """Each line is a hook's input, and an entry of a transcript. All that comes of them is told."""
    for name in hook.NAMES:
        log, reader = [], hook.parse(name, b"").reader()
        for line in data.split(b"\n"):
            payload = hook.parse(name, line)
            words = (payload.event, payload.parent, payload.agent, payload.folder, payload.source)
            assert all(word.isprintable() and len(word) < 4096 for word in words)
            assert all(path.startswith("/") for path in payload.touched())
            json.dumps(payload.before_tool())
            log += [*payload.events(), *payload.repeated(), *reader.read(payload.raw)]
        log = [trimming.trimmed(event, str, str) for event in log]
        assert all(events.parse(event.stored()) for event in log)
        log = without_taken_back(log)
        sections = telling.sections(telling.Story(log, log), everything=False)
        lines = budget.fit([], sections, [], 2000).text.splitlines()
        ours = ("", *(section.heading for section in sections))
        assert all(line.startswith(("> ", "Not all")) or line in ours for line in lines)


def _batch(data):
    text = data.decode(errors="replace")
    numbers = []
    for number, line in batch.logical_lines(text):
        numbers.append(number)
        with suppress(BeadsError):
            batch._with_names(batch._parse(line)[1], {"1": "x-1", "epic": "x-2"})
    assert numbers == sorted(set(numbers)) and max(numbers, default=1) <= text.count("\n") + 1

    # Quoted either way, any text is one word of one command.
    words = ["create", "--", text]
    for line, title in (
        (json.dumps(words), text),
        (shlex.join(words), text.replace("\r\n", "\n")),
    ):
        [(_, line)] = batch.logical_lines(line)
        assert batch._parse(line)[1].values["title"] == title


def commit(message):
    return Logged("0" * 40, [], "Author", 0, 0, message)


def _trailers(data):
    message = data.decode(errors="replace")
    [found] = trailers.read([message])
    assert all(word in ("bead", "closes") and name in message for word, name in found)
    again = "Subject\n\n" + "".join(f"{word}: {name}\n" for word, name in found)
    assert trailers.read([again]) == [found]
    with indexed((UID, {"id": (0, "", "x-1")})) as db:
        [named] = trailers.mentioned(db, [commit(message)])
        assert set(named) == {UID} or ("closes", "x-1") not in found


def _search(data):
    """No text is a syntax error, and an issue is found by its own title."""
    text = data.decode(errors="replace")
    with indexed((UID, {"id": (0, "", "x-1"), "title": (0, "", text)})) as db:
        try:
            assert len(Selection(db).best_matches(text, None)) == 1
        except InvalidInput:
            assert not text.replace('"', "").strip()
