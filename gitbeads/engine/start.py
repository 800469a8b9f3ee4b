"""The first commit of a store."""

from __future__ import annotations

import os

from gitbeads.engine.context import Context
from gitbeads.git.lock import write_lock
from gitbeads.git.objects import Objects
from gitbeads.model import ids, times
from gitbeads.model.types import Record
from gitbeads.store import layout, trees


def default_prefix(context: Context) -> str:
    return ids.prefix_from(os.path.basename(context.repo.common_dir.removesuffix("/.git")))


def start(context: Context, prefix: str | None = None) -> None:
    """Make the first commit, unless there is data here already."""
    repo = context.repo
    with write_lock(repo):
        if context.tips():
            return
        prefix = prefix or default_prefix(context)
        # A default must lose to any chosen prefix, and to an earlier default that the team is
        # using.
        record: Record = {"prefix": (times.first_wins(), "", prefix)}
        with Objects(repo) as objects:
            blob = trees.add_record(objects, record, "the settings")
            tree = trees.replace(objects, trees.empty(objects), {layout.SETTINGS_PATH: blob})
            objects.publish(
                layout.MAIN,
                objects.add_commit(tree, [], context.actor, "Start tracking issues"),
                None,
            )
