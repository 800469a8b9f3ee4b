"""The ways to narrow a list of issues. Each front end takes its parameters from this table."""

from __future__ import annotations


class Filter:
    """`kind` is bool for a switch, str for one value, list for several words, and tuple for several
    values that may hold commas."""

    def __init__(self, *flags: str, kind: type, help: str, metavar: str = "") -> None:
        self.flags = flags
        self.kind = kind
        self.help = help
        self.metavar = metavar


#: `Filters` has the same names, for type checkers. One with no flag is not on the command line.
FILTERS = {
    "status": Filter(
        "-s", "--status", kind=list, metavar="WORD", help="With one of these statuses."
    ),
    "issue_type": Filter("-t", "--type", kind=list, metavar="WORD", help="Of one of these types."),
    "priority": Filter(
        "-p", "--priority", kind=list, metavar="0-4", help="With one of these priorities."
    ),
    "assignee": Filter("-a", "--assignee", kind=tuple, metavar="NAME", help="Assigned to NAME."),
    "unassigned": Filter("-u", "--unassigned", kind=bool, help="Assigned to nobody."),
    "labels": Filter("-l", "--label", kind=list, metavar="LABEL", help="With all of these labels."),
    "any_labels": Filter(
        "--label-any", kind=list, metavar="LABEL", help="With any of these labels."
    ),
    "parent": Filter("--parent", kind=str, metavar="ID", help="Under that issue."),
    "ids": Filter(kind=list, help="With one of these whole ids."),
    "unattended": Filter(kind=bool, help="Fit for an agent that nobody watches."),
    "where": Filter(
        "--where", kind=str, metavar="QUERY", help="Such as 'priority<2 AND updated>7d'."
    ),
}
SORTS = (
    "priority",
    "newest",
    "created",
    "oldest",
    "hybrid",
    "order",
    "updated",
    "closed",
    "due",
    "id",
    "title",
    "status",
    "type",
    "assignee",
)
