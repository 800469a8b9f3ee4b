"""What an agent host's hook calls. The event itself says which repository it is about."""

from __future__ import annotations

import os

from gitbeads.api.tracker import Tracker
from gitbeads.model.types import Document
from gitbeads.setup.hosts import events


def answer_host(host: str, scope: str, data: bytes) -> Document:
    """The JSON to give the host. `scope` says which settings file the hook is in."""
    payload = events.parse(data)
    folder = payload.folder if os.path.isdir(payload.folder) else None
    tracker = Tracker(folder, session=events.session_of(host, payload))
    return events.answer(tracker._space, host, scope, payload)
