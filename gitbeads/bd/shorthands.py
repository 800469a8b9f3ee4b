"""`todo`, `kv`, `state` and `set-state`: other names for tasks, settings and labels."""

from __future__ import annotations

from gitbeads.bd import values
from gitbeads.bd.context import ID, IDS, Context, change, option, said, switch
from gitbeads.bd.showing import live
from gitbeads.cli.spec import Argument, Command, Group, Result, command
from gitbeads.errors import UsageError
from gitbeads.model.types import Document

_KEY = Argument("key")


@command(switch("--all"))
def list_todos(context: Context, all: bool) -> Result:
    """List the unfinished tasks."""
    issues = context.tracker.issues(all=all, issue_type="task", **context.page(None))
    return values.listing(issues, "No TODOs found")


@change(Argument("words", "TITLE", many=True), option("--priority -p"), option("--description -d"))
def add_todo(
    context: Context, words: list[str], priority: str | None, description: str | None
) -> Result:
    """Make a task."""
    given: Document = {"priority": priority, "description": description}
    return values.changed([context.tracker.create(" ".join(words), **given)], "Created", one=True)


@change(IDS, option("--reason"))
def finish_todos(context: Context, ids: list[str], reason: str | None) -> Result:
    """Close tasks."""
    reason = reason or "Completed"
    closed = [issue.id for issue in context.tracker.close_all(ids, reason)]
    return said([f"Closed {id}" for id in closed], {"closed": closed, "reason": reason})


def _pairs(context: Context, *, secrets: bool = False) -> dict[str, str]:
    found = context.tracker.bd_settings(secrets=secrets)
    return {key[3:]: value for key, value in found.items() if key.startswith("kv.")}


def _assign(context: Context, key: str, value: str | None) -> None:
    if key.startswith("memory."):
        raise UsageError(
            "keys under memory. are bd's memories", "Use `bd remember` or `bd forget`."
        )
    context.tracker.set_bd_setting(f"kv.{key}", value)


@change(_KEY, Argument("value"))
def set_pair(context: Context, key: str, value: str) -> Result:
    """Keep a value for every clone, as the setting `custom.kv.KEY`."""
    _assign(context, key, value)
    return said([f"Set {key}"], {"key": key, "value": value})


@command(_KEY)
def get_pair(context: Context, key: str) -> Result:
    """Print a value."""
    if not (value := _pairs(context, secrets=True).get(key, "")):
        context.warn(f"{key} (not set)")
    return said(value, {"key": key, "value": value, "found": bool(value)}, int(not value))


@change(_KEY)
def clear_pair(context: Context, key: str) -> Result:
    """Remove a value."""
    _assign(context, key, None)
    return said([f"Cleared {key}"], {"key": key, "deleted": "true"})


@command()
def list_pairs(context: Context) -> Result:
    """List the values."""
    found = _pairs(context)
    return said([f"{key} = {value}" for key, value in found.items()] or ["No pairs set."], found)


@command(ID)
def list_states(context: Context, id: str) -> Result:
    """List an issue's labels of the form `dimension:value`."""
    issue = live(context, id)
    states = dict(label.split(":", 1) for label in issue.labels if ":" in label)
    lines = [f"{name}: {value}" for name, value in states.items()] or ["No state labels."]
    return said(lines, {"issue_id": issue.id, "states": states})


@command(ID, Argument("dimension"))
def state(context: Context, id: str, dimension: str) -> Result:
    """Print the value of one dimension."""
    found = list_states.run(context, id).data
    value = found["states"].get(dimension)
    data = {"issue_id": found["issue_id"], "dimension": dimension, "value": value}
    return said([value or f"(no {dimension} state set)"], data)


@change(ID, Argument("pair", "DIMENSION=VALUE"), option("--reason"))
def set_state(context: Context, id: str, pair: str, reason: str | None) -> Result:
    """Give an issue the label `dimension:value`, in place of any other of that dimension."""
    tracker, (dimension, _, value) = context.tracker, pair.partition("=")
    if not (dimension and value):
        raise UsageError(f"invalid state format {pair!r}", "Write it like health=failing.")
    label = f"{dimension}:{value}"

    def work() -> Document:
        issue = live(context, id)
        held = [one for one in issue.labels if one.startswith(f"{dimension}:")]
        data: Document = {"issue_id": issue.id, "dimension": dimension}
        if held == [label]:
            return data | {"value": value, "changed": False}
        tracker.update(issue.uid, add_labels=[label], remove_labels=[*{*held} - {label}])
        if reason:
            tracker.comment(issue.uid, f"Set {pair}: {reason}")
        old = held[0].removeprefix(f"{dimension}:") if held else None
        return data | {"old_value": old, "new_value": value, "changed": True}

    data = tracker.atomically(work)
    return said([f"✓ Set {dimension} = {value} on {data['issue_id']}"], data)


COMMANDS: dict[str, Command | Group] = {
    "todo": Group(
        "", {"-": list_todos, "list": list_todos, "add": add_todo, "done": finish_todos}, "-"
    ),
    "kv": Group("", {"set": set_pair, "get": get_pair, "clear": clear_pair, "list": list_pairs}),
    "state": Group("", {"-": state, "list": list_states}, "-"),
    "set-state": set_state,
}
