"""What an agent's host tells the recorder. The adapters make these from its payloads."""

#: The user said `text`; the user answered the question `detail` with `text`.
PROMPT, ANSWER = "prompt", "answer"
#: The file `text` was changed.
EDIT = "edit"
#: The shell ran `text`, and printed `detail`.
COMMAND = "command"
#: The to-do list is now `items`; or only the items named there have changed.
TODOS, TASKS = "todos", "tasks"
PLAN = "plan"
#: The agent ended its turn by saying `text`.
TURN_END = "turn end"


class Event:
    """`ok` is None where the host does not say. An item is (id, text, status)."""

    def __init__(
        self,
        kind: str,
        text: str = "",
        detail: str = "",
        *,
        ok: bool | None = None,
        items: list[tuple[str, str, str]] | None = None,
    ) -> None:
        self.kind = kind
        self.text = text
        self.detail = detail
        self.ok = ok
        self.items = items or []
