"""The keyword arguments of the API, for type checkers. A test keeps them equal to the schema."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import TypedDict


class IssueFields(TypedDict, total=False):
    """Fields that `create` and `update` take. None, or "", clears one. Leave out the others."""

    description: str | None
    design: str | None
    acceptance_criteria: str | None
    notes: str | None
    spec_id: str | None
    status: str | None
    priority: int | str | None
    issue_type: str | None
    assignee: str | None
    owner: str | None
    estimated_minutes: int | str | None
    due_at: date | str | None
    defer_until: date | str | None
    external_ref: str | None
    pinned: bool | None
    ephemeral: bool | None
    is_template: bool | None


class Filters(TypedDict, total=False):
    """Conditions that every listed issue meets. Several values of one mean any of them.

    Each takes one value or a list, but for `parent` and `where`. None is no condition.
    """

    status: str | Sequence[str] | None
    issue_type: str | Sequence[str] | None
    priority: int | str | Sequence[int | str] | None
    assignee: str | Sequence[str] | None
    unassigned: bool
    #: All of these labels.
    labels: str | Sequence[str] | None
    #: At least one of these labels.
    any_labels: str | Sequence[str] | None
    #: Its children; for `ready` and `blocked`, all its descendants.
    parent: str | None
    #: One of these whole ids.
    ids: str | Sequence[str] | None
    #: What `run` may take: no text from an import or a forge, unless it was assigned here or
    #: another filter names it. `next` then goes by the default branch's code, not the checkout's.
    unattended: bool
    #: A query, such as `priority<2 AND NOT label=later`.
    where: str | None


class CheckpointFields(TypedDict, total=False):
    """What a session says of itself. A text of "" clears that field.

    `questions` are still open, and `decisions` are still to be made.
    """

    #: An issue's id, or any words.
    working_on: str | None
    thread: str | None
    next: str | None
    topic: str | None
    summary: str | None
    questions: str | Sequence[str]
    decisions: str | Sequence[str]
    directives: str | Sequence[str]
    dispatches: str | Sequence[str]
    missions: str | Sequence[str]
