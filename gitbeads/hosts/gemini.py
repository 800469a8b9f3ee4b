"""Gemini CLI, by its hooks reference and its source."""

from __future__ import annotations

from gitbeads.hosts import payload
from gitbeads.hosts.payload import Payload, answer_to
from gitbeads.hosts.transcript import Reader
from gitbeads.hosts.values import as_object, as_text, number_after, objects_in, text_in
from gitbeads.model import events, wrappers
from gitbeads.model.events import Event
from gitbeads.model.types import Document

#: What it has the model say to the summary, when it has compressed a conversation.
_THANKS = "Got it. Thanks for the additional context!"
_STEERING = "User steering update:"
#: What it puts around the output of a command.
_FRAME = ("<untrusted_context>", "</untrusted_context>", "Process Group PGID:")


class Chat(Reader):
    def __init__(self) -> None:
        super().__init__()
        #: The last message, if it was the user's and may be a summary.
        self._snapshot = ""

    def read(self, entry: Document) -> list[Event]:
        """Some releases write a compressed history as one entry, and some message by message."""
        history = objects_in(as_object(entry.get("$set")).get("messages"))
        found = [event for message in history[:6] for event in self._summary(message)]
        if entry.get("type") in ("user", "gemini"):
            found = [*self._summary(entry), *_said(entry)]
        self.is_waiting = bool(self._snapshot)
        return found

    def _summary(self, message: Document) -> list[Event]:
        before, text = self._snapshot, text_in(message.get("content"))
        self._snapshot = text if "<state_snapshot>" in text else ""
        return [Event(events.SUMMARY, before)] if before and text == _THANKS else []


def _said(message: Document) -> list[Event]:
    """A reply has plain text. One that is in parts is an old one, written again."""
    content = message.get("content")
    if message.get("type") == "gemini":
        return [Event(events.REMARK, as_text(content))] if as_text(content).strip() else []
    typed = (as_text(part.get("text")) for part in objects_in(content))
    return [Event(events.ASIDE, _steered(text)) for text in typed if text.startswith(_STEERING)]


def _steered(text: str) -> str:
    return text.partition("<user_input>")[2].rpartition("</user_input>")[0].strip()


class Gemini(Payload):
    name = "gemini"
    kinds = {  # noqa: RUF012
        "SessionStart": payload.START,
        "PreCompress": payload.COMPACT,
        "SessionEnd": payload.END,
        "BeforeAgent": payload.PROMPT,
        "AfterTool": payload.TOOL,
        "AfterAgent": payload.TURN_END,
    }
    project_variable = "GEMINI_PROJECT_DIR"
    names_session = False
    compaction_sign = _THANKS.encode()
    reader = Chat
    quote = "|"  # it would turn > into &gt;

    def __init__(self, raw: Document) -> None:
        super().__init__(raw)
        # It says this before every request, whether or not it will compress.
        if self.kind == payload.COMPACT and raw.get("trigger") != "manual":
            self.kind = ""

    @property
    def takes_context(self) -> bool:
        """After /clear, it drops what the start of the session adds."""
        return super().takes_context and self.source != "clear"

    def events(self) -> list[Event]:
        prompt = as_text(self.raw.get("prompt"))
        if self.kind == payload.PROMPT and prompt.startswith(_STEERING):
            return wrappers.taken_apart(_steered(prompt))
        return super().events()

    def reply(self, context: str) -> Document:
        """With no terminal, it puts the recap into the prompt."""
        return super().reply(as_plain_text(context) if self.kind == payload.START else context)

    def said(self) -> str:
        return as_text(self.raw.get("prompt_response")).removeprefix("[no response text]")

    def output(self) -> str:
        lines = super().output().split("\n")
        return "\n".join(line for line in lines if not line.startswith(_FRAME)).removeprefix(
            "Output: "
        )

    def outcome(self) -> str:
        """It names the exit code unless that is 0, or there is none."""
        text = super().output().removeprefix(_FRAME[0]).lstrip()
        if text.startswith(("Command moved to background", "Command is running in background")):
            return events.BACKGROUND
        if text.startswith("Command was") or "\nSignal: " in text[-200:]:
            return events.STOPPED
        if self.failure() or number_after("\nExit Code: ", text[-400:]):
            return events.FAILED
        return events.SUCCEEDED if text.startswith("Output: ") else events.UNTOLD

    def answers(self, questions: list[Document]) -> list[Event]:
        answers = as_object(as_object(self.output().strip()).get("answers"))
        said = (text_in(answers.get(str(number))) for number in range(len(questions)))
        return [answer_to(asked, text) for asked, text in zip(questions, said, strict=True) if text]


def as_plain_text(prompt: str) -> str:
    """It would take `@path` in an issue for an order to read that file."""
    return prompt.replace("@", "\\@")


HOST = Gemini
