"""`config`: settings."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli.app import App
from gitbeads.cli.spec import Argument, Group, Result, command
from gitbeads.cli.style import Style

_KEY = Argument("key")


@command(_KEY)
def get(app: App, key: str) -> Result:
    """Print a setting.

    Examples:
      git beads config get prefix
    """
    value = app.tracker.get_setting(key)
    return Result({"key": key, "value": value}, lambda style: [style(value)])


@command(_KEY, Argument("value"))
def set_value(app: App, key: str, value: str | None) -> Result:
    """Change a setting.

    Examples:
      git beads config set status.custom review,qa
      git beads config set export.path .beads/issues.jsonl
    """
    now = app.tracker.set_setting(key, value)
    return Result({"key": key, "value": now}, lambda style: [style(f"{key} = {now}")])


@command(_KEY)
def unset(app: App, key: str) -> Result:
    """Put a setting back to its default.

    Examples:
      git beads config unset export.path
    """
    return set_value.run(app, key, None)


@command()
def list_all(app: App) -> Result:
    """List every setting, with what it means.

    Examples:
      git beads config list
    """
    values = app.tracker.settings()

    def text(style: Style) -> Iterator[str]:
        for key, value in values.items():
            yield f"{style(key, 'cyan')} = {style(value)}".rstrip()
            if setting := app.tracker.known_settings().get(key):
                yield style(
                    f"  {setting.help} ({'this clone' if setting.git_key else 'shared'})", "dim"
                )

    return Result(values, text)


COMMAND = Group(
    """Read and change settings.

    Shared settings reach every clone with `sync`. The others are in this clone's git config.

    Examples:
      git beads config list
      git beads config set types.custom incident
    """,
    {"get": get, "set": set_value, "unset": unset, "list": list_all},
)
