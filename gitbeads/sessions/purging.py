"""Finding a secret in the recordings, and keeping purged ones out of them."""

from __future__ import annotations

import os
from contextlib import suppress

from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.git import state
from gitbeads.git.objects import Objects
from gitbeads.git.repo import Repo
from gitbeads.model.secrets import Secret
from gitbeads.sessions import recordings
from gitbeads.store import known_secrets
from gitbeads.store.layout import MAIN


def purged(repo: Repo) -> list[Secret]:
    """The command that purged one is recorded only afterwards, and a transcript still has it."""
    return known_secrets.secrets(repo)


def learn_purges(space: Workspace) -> None:
    """In a new clone: the fingerprints that purges of format 1 shared."""
    if not os.path.exists(folder := state.PURGED.path(space.repo)) and (
        tip := space.tips().get(MAIN)
    ):
        from gitbeads.store import purges

        with suppress(BeadsError, OSError), Objects(space.repo) as objects:
            os.makedirs(folder, mode=0o700, exist_ok=True)
            purges.secrets(objects, purges.records(objects, objects.root(tip)))


def holding(repo: Repo, secrets: list[Secret]) -> list[str]:
    """The conversations whose recordings have one of the secrets."""
    found = []
    for recording in recordings.every(repo):
        stored = [event.stored() for event in recordings.log_of(repo, recording)]
        if any(secret.removed_from(stored) != stored for secret in secrets):
            found.append(recording.conversation)
    return found
