"""Every type that the API takes or gives. `gitbeads.NAME` and `types.NAME` lead here."""

from gitbeads.drawing.graph import Graph
from gitbeads.engine.settings import Setting
from gitbeads.formats.exporting import ExportReport
from gitbeads.formats.report import ImportChange, ImportReport, Problem
from gitbeads.github.report import GitHubReport
from gitbeads.history.check import Failure
from gitbeads.history.log import Change, Entry
from gitbeads.issues.board import Card, IssuePage, Link, Page
from gitbeads.landing.overview import LandingEntry
from gitbeads.landing.report import Landing, LandReport
from gitbeads.landing.review_diff import ReviewDiff
from gitbeads.landing.under_review import Review
from gitbeads.migration.reconciliation import Reconciliation
from gitbeads.model.arguments import CheckpointFields, Filters, IssueFields
from gitbeads.model.schema import Issue, Issues
from gitbeads.model.shapes import (
    AgentDigest,
    Attempt,
    BlamedCommit,
    ChangedFile,
    Checkpoint,
    Claim,
    Comment,
    Commit,
    Compaction,
    Cost,
    DaemonStatus,
    Day,
    Dependency,
    Displaced,
    EpicProgress,
    Event,
    Forecast,
    InboxItem,
    IssueData,
    LastCheckpoint,
    LeftOut,
    Memory,
    Neglected,
    News,
    Note,
    Overlap,
    Recollection,
    Request,
    SessionEntry,
    SessionInfo,
    Snapshot,
    Spread,
    Stats,
    StatsSummary,
    Step,
    Story,
    Throughput,
    Totals,
)
from gitbeads.planning.compaction import CompactReport
from gitbeads.planning.epics import Epic
from gitbeads.sessions.budget import Recap
from gitbeads.sessions.snapshots.restoring import RestoreReport
from gitbeads.setup.bd_script import BdScript
from gitbeads.setup.checkouts import Worktree
from gitbeads.setup.doctor import Finding
from gitbeads.setup.git_hooks import HooksReport
from gitbeads.setup.host_install import HostReport
from gitbeads.setup.init import InitReport
from gitbeads.setup.uninstall import UninstallReport
from gitbeads.setup.up import UpReport
from gitbeads.steering.plans import Plan
from gitbeads.store.contests import Conflict
from gitbeads.sync.branches import Branch
from gitbeads.sync.epochs import PurgeReport
from gitbeads.sync.report import SyncReport
from gitbeads.workplaces.fleet import Holding, Try
from gitbeads.workplaces.outlook import Outlook, Planned
from gitbeads.workplaces.shift import Shift
from gitbeads.workplaces.workplace import Saved, Workplace

__all__ = [
    "AgentDigest",
    "Attempt",
    "BdScript",
    "BlamedCommit",
    "Branch",
    "Card",
    "Change",
    "ChangedFile",
    "Checkpoint",
    "CheckpointFields",
    "Claim",
    "Comment",
    "Commit",
    "CompactReport",
    "Compaction",
    "Conflict",
    "Cost",
    "DaemonStatus",
    "Day",
    "Dependency",
    "Displaced",
    "Entry",
    "Epic",
    "EpicProgress",
    "Event",
    "ExportReport",
    "Failure",
    "Filters",
    "Finding",
    "Forecast",
    "GitHubReport",
    "Graph",
    "Holding",
    "HooksReport",
    "HostReport",
    "ImportChange",
    "ImportReport",
    "InboxItem",
    "InitReport",
    "Issue",
    "IssueData",
    "IssueFields",
    "IssuePage",
    "Issues",
    "LandReport",
    "Landing",
    "LandingEntry",
    "LastCheckpoint",
    "LeftOut",
    "Link",
    "Memory",
    "Neglected",
    "News",
    "Note",
    "Outlook",
    "Overlap",
    "Page",
    "Plan",
    "Planned",
    "Problem",
    "PurgeReport",
    "Recap",
    "Recollection",
    "Reconciliation",
    "Request",
    "RestoreReport",
    "Review",
    "ReviewDiff",
    "Saved",
    "SessionEntry",
    "SessionInfo",
    "Setting",
    "Shift",
    "Snapshot",
    "Spread",
    "Stats",
    "StatsSummary",
    "Step",
    "Story",
    "SyncReport",
    "Throughput",
    "Totals",
    "Try",
    "UninstallReport",
    "UpReport",
    "Workplace",
    "Worktree",
]
