"""Some hosts start their servers with next to none of their own variables."""

import os
from contextlib import suppress

import psutil

from gitbeads.model import tries

_OF_A_TRY = ("BEADS_SESSION", "BEADS_ACTOR")


def rejoin_try() -> None:
    """Under a run's agent, act as that agent, or its words would pass for a person's."""
    for parent in psutil.Process().parents():
        with suppress(psutil.Error, OSError):
            theirs = parent.environ()
            if theirs.get("BEADS_SESSION", "").startswith(tries.SESSION):
                os.environ.update({name: theirs[name] for name in _OF_A_TRY if name in theirs})
                return
