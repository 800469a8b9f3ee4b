"""What this clone knows of each purge. It holds fingerprints, so it is private and never shared."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress

from gitbeads.git import sharing, state
from gitbeads.git.repo import Repo, read_text
from gitbeads.model import quickjson
from gitbeads.model.secrets import Secret
from gitbeads.model.types import Uid


class Known:
    def __init__(self, uid: Uid) -> None:
        #: The uid of the purge's record.
        self.uid = uid
        self.secrets: list[Secret] = []
        #: Whether they have been taken out of this clone's own files.
        self.is_cleaned = False
        #: The remotes whose shared snapshots have been looked at since.
        self.remotes: list[str] = []
        #: Whether it was made here. The rest is only for such a one.
        self.is_own = False
        #: The commits that it replaced. Another clone's purge may point into them.
        self.replaced: list[str] = []
        #: The commits whose history has been searched for the secrets.
        self.searched: list[str] = []

    def learn(self, texts: Iterable[str]) -> bool:
        """Returns whether any of them was new."""
        before = len(self.secrets)
        for text in texts:
            for new in Secret.with_lines(text):
                if not any(old.as_in(new.text) == new.text for old in self.secrets):
                    self.secrets.append(new)
        self.secrets.sort(key=lambda secret: -secret.length)
        self.is_cleaned &= len(self.secrets) == before
        return len(self.secrets) > before


def _path(repo: Repo, uid: str) -> str:
    return os.path.join(state.PURGED.path(repo), uid)


def load(repo: Repo, uid: Uid) -> Known:
    """What cannot be read, such as another user's, is not known."""
    known = Known(uid)
    with suppress(OSError, ValueError):
        stored = quickjson.loads(read_text(_path(repo, uid)))
        vars(known).update(stored)
        known.secrets = [secret for one in stored["secrets"] if (secret := Secret.parse(one))]
    return known


def save(repo: Repo, known: Known) -> None:
    stored = vars(known) | {"secrets": [secret.fingerprint() for secret in known.secrets]}
    path = _path(repo, known.uid)
    with open(draft := f"{path}.{os.getpid()}", "w", opener=sharing.open_private) as file:
        file.write(quickjson.dumps(stored))
    os.replace(draft, path)


def every(repo: Repo) -> list[Known]:
    try:
        names = sorted(os.listdir(state.PURGED.path(repo)))
    except OSError:
        return []
    return [load(repo, Uid(name)) for name in names if "." not in name]


def secrets(repo: Repo) -> list[Secret]:
    return [secret for known in every(repo) for secret in known.secrets]
