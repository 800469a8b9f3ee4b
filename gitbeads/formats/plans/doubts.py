"""Where an import cannot tell new work from stored issues, it asks, and changes nothing."""

from __future__ import annotations

from gitbeads.engine.transaction import Transaction
from gitbeads.errors import InvalidInput, UnsureMatch
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.plans.earlier import Earlier
from gitbeads.formats.plans.tasks import is_dropped, is_open
from gitbeads.model.records import values
from gitbeads.model.text import count, one_line
from gitbeads.model.types import Document, Uid
from gitbeads.store.layout import ISSUES

_SHOWN = 20


def require_answer(unsure: str | None) -> None:
    if unsure not in (None, "same", "new"):
        raise InvalidInput(f"{unsure!r} is no answer for --unsure", "Give `same` or `new`.")


def refuse_any(transaction: Transaction, found: Earlier, rows: list[Incoming]) -> None:
    def stored(uid: Uid) -> Document:
        return values(transaction.record(ISSUES, uid))

    tasks, lines = rows[1:] if found.epic else rows, []
    for place in found.doubts[:_SHOWN]:
        row, task = tasks[place], stored(found.pairs[place])
        lines.append(
            f'  line {row.line}, "{one_line(row.values["title"], 60)}", is {_state(row.values)}, '
            f"and may be {_named(task)}, which is {_state(task)}"
        )
    if len(found.doubts) > _SHOWN:
        lines.append(f"  and {count(len(found.doubts) - _SHOWN, 'more task')}")
    if found.is_unsure:
        top = next(
            filter(None, (stored(uid) for uid in (found.epic, *found.pairs.values()) if uid))
        )
        cause = (
            f"that was at {found.old_path}"
            if found.old_path
            else "differ in their titles, texts or other tasks"
        )
        head = (
            f"cannot tell whether this is a new plan, or goes on with that of {_named(top)}: they "
            f"have {count(found.exact, 'task')} in common, but {cause}"
        )
        hint = "Add `--unsure same` if it is that plan, or `--unsure new`."
        if lines:
            head += ". If it goes on, these are in doubt too:"
            hint += " `same` takes those lines for those issues, so reword any that is new."
    elif lines:
        head = "cannot tell whether these tasks are new, or issues that the plan has made:"
        hint = (
            "Add `--unsure same` if they are those issues, or `--unsure new`. If only some are, "
            "first tick their lines or close their issues, and then give `new`."
        )
    else:
        return
    raise UnsureMatch("\n".join([head, *lines]), f"{hint} Nothing was changed.")


def _state(task: Document) -> str:
    if "deleted" in task:
        return "deleted"
    return "not done" if is_open(task) else "dropped" if is_dropped(task) else "done"


def _named(task: Document) -> str:
    return f'{task["id"]} "{one_line(str(task.get("title")), 60)}"'
