"""A claim that a session is asking for."""

from typing import NamedTuple

from gitbeads.model.types import Document, Uid


class Request(NamedTuple):
    #: Unique, and in the order of asking. It becomes the claim's key.
    key: str
    actor: str
    session: str
    branch: str
    lease: int
    force: bool
    #: The issues as they were typed, all or none; with none, the best that fits the filters.
    ids: list[str]
    filters: Document
    recent: list[Uid]
