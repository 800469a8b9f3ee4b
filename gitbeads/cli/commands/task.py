"""`task`: the commands for issues, under that word."""

from __future__ import annotations

from gitbeads.cli.registry import SECTIONS, load
from gitbeads.cli.spec import Group

COMMAND = Group(
    """The commands for issues, under the word `task`.

    Examples:
      git beads task create "Fix the login redirect"
      git beads task list --open
    """,
    {
        name: spec
        for name in SECTIONS["Find work"] + SECTIONS["Change issues"]
        if (spec := load(name))
    },
)
