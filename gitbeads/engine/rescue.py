"""Saving what only the index still holds, when git has lost our refs and their objects."""

from __future__ import annotations

from contextlib import closing, suppress

from gitbeads import files
from gitbeads.engine.context import Context
from gitbeads.errors import MissingObject
from gitbeads.git import state
from gitbeads.git.objects import Objects
from gitbeads.index import database, exported, memories
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model import times
from gitbeads.model.text import count, to_json
from gitbeads.model.types import Document, Oid
from gitbeads.store import layout


def read(context: Context, objects: Objects) -> list[Document]:
    """What the index holds, if git no longer has the tree that it was made from."""
    if db := database.existing(context.index_path):
        with closing(db), suppress(*database.FAULTS):
            try:
                for tree in database.get_state(db, "trees").split():
                    objects.tree(Oid(tree))
            except MissingObject:
                return _records(db)
    return []


def _records(db: Database) -> list[Document]:
    """Issues, memories and notes, as lines for `import`."""
    issues = exported.issues(db, Selection(db).rows("id"))
    return [*issues, *memories.lines(db), *memories.note_lines(db)]


def save_missing(context: Context, held: list[Document], rebuilt: Database) -> None:
    present = set(map(to_json, _records(rebuilt)))
    if lines := [line for line in map(to_json, held) if line not in present]:
        path = state.RESCUED.path(context.repo, str(times.now() // times.SECOND))
        files.replace(path, [(line + "\n").encode() for line in lines])
        context.notify(
            f"git had lost {layout.MAIN} and its objects. {count(len(lines), 'record')} that only "
            f"the index still held were saved; get them back with `git beads import {path}`"
        )
