"""A recording as sections of the recap."""

from __future__ import annotations

from gitbeads.sessions.budget import Item, Section, joined, texts
from gitbeads.sessions.recordings import REQUEST_CHARS, Recording

_ALL = "prime --budget 0"
#: Past this many characters, files are listed by folder.
_WHOLE_PATHS = 2500


def _compact(text: str) -> Item:
    """Its start stays as it was typed. Further on, runs of spaces would only cost room."""
    return Item(text[:100] + " " * text[100:101].isspace() + " ".join(text[100:].split()), text)


def asked(recording: Recording) -> list[Section]:
    later = [prompt for prompt in recording.prompts if prompt != recording.request]
    weighty = [prompt for prompt in later if len(prompt) >= REQUEST_CHARS]
    # The latest and the latest of any weight are always kept, so they have their own section.
    last = [prompt for prompt in later if prompt in (*weighty[-1:], later[-1])]
    between = [prompt for prompt in weighty if prompt not in last][-3:]
    if recording.request in recording.prompts[-1:] and last:
        last.append(recording.request[:100])
    first = [_compact(recording.request)] if recording.request else []
    plan = [Item(recording.plan, recording.plan, True)] if recording.plan else []
    return [
        Section("request", "What the user first asked:", first, _ALL, 0, width=1000),
        Section("prompts", "Then, in order:", [*map(_compact, between)], _ALL, 5, width=220),
        Section(
            "latest_prompts", "What the user said last:", [*map(_compact, last)], _ALL, 0, width=800
        ),
        Section(
            "answers",
            "Questions that the user answered:",
            texts(recording.answers[::-1]),
            _ALL,
            3,
            width=400,
        ),
        Section("plan", "The plan:", plan, _ALL, 3, width=1400),
    ]


def progress(recording: Recording) -> list[Section]:
    todos = [
        Item(f"[{status.replace('_', ' ')}] {text}", {"text": text, "status": status})
        for text, status in recording.todos.values()
    ]
    failing = [
        Item(
            f"$ {command[:200]}" + (f"  gave: {output}" if output else ""),
            {"command": command, "output": output},
        )
        for command, output in [*recording.failing.values()][:-4:-1]
    ]
    commands = [
        Item(
            f"({outcome}) {command[:120]}" + (f"  ended with: {end}" if end else ""),
            {"command": command, "outcome": outcome},
        )
        for command, kept in recording.commands[:-4:-1]
        for outcome, _, end in [kept.partition(": ")]
        if outcome != "failed"
    ]
    said = (
        "The last turn was cut short. Before it, you said:"
        if recording.in_turn
        else "You last said:"
    )
    return [
        Section("todos", "To-dos that are still open:", todos, _ALL, 0, width=160, first=60),
        Section(
            "edited",
            "Files that you edited, the latest first:",
            _files(recording),
            _ALL,
            0,
            first=6,
        ),
        Section(
            "failing",
            "Commands that failed and have not passed since, the latest first:",
            failing,
            _ALL,
            1,
            width=420,
            first=1,
        ),
        Section(
            "commands", "Your last other commands, the latest first:", commands, _ALL, 5, width=300
        ),
        Section(
            "said", said, [_compact(recording.said)] if recording.said else [], _ALL, 3, width=600
        ),
        Section(
            "earlier",
            "The session before, in this worktree:",
            texts(recording.earlier),
            _ALL,
            3 if not recording.request else 7,
            width=400,
        ),
    ]


def _files(recording: Recording) -> list[Item]:
    paths = recording.files[::-1]
    if sum(map(len, paths)) <= _WHOLE_PATHS:
        return joined(paths)
    folders: dict[str, list[str]] = {}
    for path in paths:
        folder, slash, name = path.rpartition("/")
        folders.setdefault(folder + slash, []).append(name)
    return joined(
        [
            f"{folder}{{{names.text}}}"
            for folder, all in folders.items()
            for names in joined(all, 600)
        ]
    )
