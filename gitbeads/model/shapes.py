"""The named types of results that are plain dicts, and so are their own JSON.

Importing `typing` costs a fifth of a read, so code on the read path names these through
`gitbeads.model.types`, which loads this module only when an annotation is evaluated.
"""

from __future__ import annotations

from typing import Any, TypedDict


class Dependency(TypedDict, total=False):
    """An edge from `issue_id` to `depends_on_id`. `get` adds the facts of the far end."""

    issue_id: str
    depends_on_id: str
    type: str
    created_at: str
    created_by: str
    id: str
    title: str
    status: str
    priority: int
    issue_type: str
    dependency_type: str


class Comment(TypedDict, total=False):
    #: A number, where an import gave one.
    id: str | int
    issue_id: str
    author: str
    text: str
    created_at: str


class Attempt(Comment, total=False):
    """One that `run` made also has `try`: its `Cost`, `outcome`, `branch`, `tip` and `session`."""

    failed: bool


class Cost(TypedDict):
    """What an agent took for one try. What its host did not report is None."""

    seconds: float | None
    #: With those that were read from a cache.
    input_tokens: int | None
    output_tokens: int | None
    usd: float | None


class Totals(Cost):
    """The sum of what is known of some tries, and for how many tokens or money are not."""

    tries: int
    without_tokens: int
    without_usd: int


class Claim(TypedDict):
    session: str
    actor: str
    since: str
    until: str
    #: Whether a remote accepted it.
    confirmed: bool


class Displaced(TypedDict):
    """A value that lost to a concurrent edit. The keys mean what they do in a `Conflict`."""

    id: str
    uid: str
    kind: str
    field: str
    kept: Any
    kept_by: str
    displaced: Any
    displaced_by: str


class Request(TypedDict):
    """Something that is asked of a person, or waited for. It is an issue of its own."""

    id: str
    uid: str
    #: `question`, `review` or `gate`.
    kind: str
    #: The id of the issue that it is about; "" if there is none.
    issue_id: str
    text: str
    by: str
    #: Who is asked; "" for anybody.
    to: str
    created_at: str
    open: bool
    #: Once it is not open: the answer, the verdict, or what opened the gate.
    outcome: str
    #: The rest, by kind. A review has `branch`, `base`, `tip` and `commits`; a gate has `awaits`.
    details: dict[str, Any]


class InboxItem(TypedDict):
    #: `question`, `review`, `gate`, `merge`, `handoff`, `displaced`, `lapsed`, `failing`,
    #: `unlanded` or `stuck`.
    kind: str
    #: What to name in the command that deals with it.
    id: str
    issue_id: str
    by: str
    text: str
    #: That command, without `git beads`.
    command: str
    #: When it began to wait.
    created_at: str
    #: The ids of the work that cannot go on until it is dealt with; for a cycle, in its order.
    blocks: list[str]
    #: The isolated branch on which alone its issue can be seen; else "".
    branch: str


class AgentDigest(TypedDict):
    """What one actor did. Each entry is a line of text that starts with an id."""

    actor: str
    closed: list[str]
    #: Closed as a duplicate or as not planned.
    dropped: list[str]
    failed: list[str]
    asked: list[str]
    committed: list[str]
    stuck: list[str]
    #: The tries that `run` made under this name: for each issue, and in all.
    tried: list[str]
    cost: Totals


class Commit(TypedDict):
    """A commit of the code."""

    sha: str
    created_at: str
    author: str
    subject: str


class ChangedFile(TypedDict):
    path: str
    #: It differs if the file was renamed.
    old_path: str
    #: Counts of lines; None for a binary file.
    added: int | None
    removed: int | None
    #: Whether a tool made it, by its name or by the attribute `linguist-generated`.
    generated: bool


class Compaction(TypedDict, total=False):
    summary: str
    source: str
    at: str


class LastCheckpoint(TypedDict):
    """Where the last session to hold an issue had got to."""

    session: str
    actor: str
    next: str
    thread: str
    summary: str


class IssueData(TypedDict, total=False):
    """An issue as JSON. A key with no value is left out, and an import may have added others."""

    id: str
    title: str
    description: str
    design: str
    acceptance_criteria: str
    notes: str
    spec_id: str
    status: str
    priority: int
    issue_type: str
    assignee: str
    owner: str
    estimated_minutes: int
    created_at: str
    created_by: str
    updated_at: str
    started_at: str
    due_at: str
    defer_until: str
    external_ref: str
    pinned: bool
    ephemeral: bool
    is_template: bool
    closed_at: str
    close_reason: str
    closed_by_session: str
    deleted_at: str
    deleted_by: str
    delete_reason: str
    metadata: Any
    labels: list[str]
    dependencies: list[Dependency]
    comments: list[Comment]
    attempts: list[Attempt]
    claim: Claim
    compaction: Compaction
    parent: str
    dependency_count: int
    dependent_count: int
    comment_count: int
    # From `get` and `blocked`.
    dependents: list[Dependency]
    commits: list[Commit]
    #: Only in an export: the ids that it has had, each with until when.
    former_ids: dict[str, str]
    displaced: list[Displaced]
    requests: list[Request]
    blocked_by: list[str]
    blocked_by_count: int
    blocked_reasons: list[str]
    # From `create`, `close` and `claim`.
    may_duplicate: list[IssueData]
    near_match: bool
    unblocked: list[str]
    confirmed: bool
    was_assigned: bool
    last_checkpoint: LastCheckpoint
    briefing: dict[str, Any]
    # From `next`.
    score: float
    reasons: list[str]
    # From `dependency_tree`.
    depth: int
    parent_id: str
    edge_from_parent: str
    repeated: bool
    truncated: bool
    # From a `Portfolio`.
    project: str


class _Found(TypedDict, total=False):
    #: Only on what a search found by being loosened.
    near_match: bool


class Memory(_Found):
    key: str
    value: str
    updated_at: str
    author: str
    #: A pinned memory is in every recap. One with paths or labels comes with such work.
    pinned: bool
    paths: list[str]
    labels: list[str]


class Note(TypedDict):
    """An entry of the journal."""

    text: str
    author: str
    created_at: str


class Step(TypedDict):
    at: str
    text: str


class SessionInfo(TypedDict):
    session: str
    actor: str
    branch: str
    working_on: str
    #: The ids of the unfinished issues that it is working on.
    issues: list[str]
    seen_at: str | None
    alive: bool


class SessionEntry(SessionInfo):
    #: Whether it is the session that asked.
    current: bool
    #: `alive`; `quiet` for a while; `ended` by its host; or `died`, as its process is gone.
    state: str
    next: str
    questions: list[str]


class News(TypedDict):
    #: `comment`, `question`, `answer`, `verdict`, `description`, `acceptance`, `design`, `lost`,
    #: `closed`, `reopened`, `landed` or `overlap`.
    kind: str
    #: For an overlap, the other work's; "" if that has none.
    issue_id: str
    #: "" where that is not known.
    by: str
    text: str


class Overlap(TypedDict):
    """Files that one piece of work has changed, and another too. What is not known is ""."""

    issue_id: str
    holder: str
    session: str
    branch: str
    other_issue_id: str
    other_holder: str
    other_branch: str
    files: list[str]
    #: Those of them whose two changes would conflict.
    conflicts: list[str]


class Checkpoint(SessionInfo):
    thread: str
    next: str
    topic: str
    summary: str
    questions: list[str]
    decisions: list[str]
    directives: list[str]
    dispatches: list[str]
    missions: list[str]
    #: Its last changes, oldest first.
    steps: list[Step]
    checkpoint_at: str | None
    compacted_at: str | None
    read_at: str | None
    #: Where it was found: `remote`, `local ref` or `local copy`.
    source: str


class Event(TypedDict, total=False):
    """`event` is watching, created, updated, closed, reopened, deleted, restored or gone.

    An issue is `gone` when it leaves the view, as one of an isolated branch does with a checkout.
    """

    event: str
    at: str
    id: str
    actor: str
    #: The keys of the issue's JSON that changed.
    changed: list[str]
    #: The id that it had before, if that has changed.
    former_id: str
    commit: str
    issue: IssueData


class Story(TypedDict, total=False):
    """Why an issue was done as it was."""

    id: str
    title: str
    status: str
    description: str
    design: str
    close_reason: str
    decisions: list[Story]
    failed_attempts: list[Attempt]


class BlamedCommit(Commit):
    issues: list[Story]


class StatsSummary(TypedDict):
    total_issues: int
    open_issues: int
    in_progress_issues: int
    closed_issues: int
    deferred_issues: int
    pinned_issues: int
    blocked_issues: int
    ready_issues: int
    epics_eligible_for_closure: int
    average_lead_time_hours: float


class Day(TypedDict):
    date: str
    created: int
    closed: int
    #: What was unfinished at its end.
    open: int


class Throughput(TypedDict):
    created: int
    #: Work that was done, and work that was closed as a duplicate or as not planned.
    closed: int
    dropped: int
    closed_per_week: float
    daily: list[Day]


class Spread(TypedDict):
    count: int
    median_hours: float | None
    p85_hours: float | None


class Forecast(TypedDict):
    earliest: str
    likely: str
    latest: str


class EpicProgress(TypedDict):
    id: str
    title: str
    priority: int
    total: int
    closed: int
    in_progress: int
    blocked: int
    due_at: str | None
    forecast: Forecast | None


class Neglected(TypedDict):
    count: int
    #: The worst few, each with its id, title, priority and the date in question.
    issues: list[IssueData]


class Stats(TypedDict):
    summary: StatsSummary
    by_status: dict[str, int]
    by_priority: dict[str, int]
    by_type: dict[str, int]
    by_assignee: dict[str, int]
    days: int
    throughput: Throughput
    lead_time: Spread
    cycle_time: Spread
    epics: list[EpicProgress]
    stale: Neglected
    overdue: Neglected
    #: Of the tries that `run` made in those days.
    cost: Totals


class DaemonStatus(TypedDict, total=False):
    """`running` and `log`; while it runs, also what it last did and will do next."""

    running: bool
    log: str
    #: Whether this call started it.
    started: bool
    pid: int
    remote: str
    started_at: str
    interval_seconds: float
    debounce_seconds: float
    syncs: int
    failures: int
    last_sync_at: str | None
    last_error: str | None
    next_sync_at: str


class Recollection(TypedDict):
    """A passage of a recorded conversation."""

    at: str
    #: `user`, `agent`, `subagent`, `host` or `tool`; `sync` for all that another clone shared.
    who: str
    #: The kind of event, such as `prompt`, `turn end` or `command`.
    kind: str
    text: str
    #: The host's name for the conversation, and the host.
    session: str
    host: str


class LeftOut(TypedDict):
    """Something that a snapshot does not hold, or that a restore did not write."""

    path: str
    #: Such as `too large` or `a submodule`.
    reason: str


class Snapshot(TypedDict):
    """A copy of uncommitted work."""

    id: str
    created_at: str
    branch: str
    #: The commit that was checked out.
    head: str
    #: `end of turn`, `compaction`, `checkpoint`, `by hand` or `before a restore`.
    reason: str
    files: list[str]
    #: How many files and submodules it does not hold.
    left_out: int
    #: Which they are; at most 200 are named.
    left_out_files: list[LeftOut]
    #: Whether it was made in this worktree.
    here: bool
