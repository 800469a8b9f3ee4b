"""bd's flags that select issues, as filters of the API. Most become a `where` query."""

from __future__ import annotations

from gitbeads.bd import values
from gitbeads.bd.context import option, switch
from gitbeads.cli.spec import Filter
from gitbeads.errors import UsageError
from gitbeads.model import bd_dates, schema
from gitbeads.model.filters import FILTERS
from gitbeads.model.query import quote
from gitbeads.model.types import Document, Value

PINNED = "(status=pinned OR pinned=true)"
UNFINISHED = "status!=closed"

#: The filters that bd has too, each with its further spellings.
_SHARED = {
    "priority": "",
    "assignee": "",
    "unassigned": "--no-assignee",
    "labels": "",
    "any_labels": "",
    "parent": "--filter-parent",
}
_CONTAINS = {
    "--title --title-contains": "title",
    "--desc-contains": "description",
    "--notes-contains": "notes",
    "--external-contains": "external_ref",
}
_DATED = ("created", "updated", "closed", "due", "defer")
_SWITCHES = {
    "--empty-description": "description=none",
    "--no-labels": "label=none",
    "--no-parent": "parent=none",
    "--deferred": "(defer!=none OR status=deferred)",
    "--overdue": f"{UNFINISHED} AND due<now",
    "--pinned": PINNED,
    "--no-pinned": f"NOT {PINNED}",
}

COMMON = (
    option("--type -t", list, "issue_type"),
    *(
        Filter(
            name, *reversed(FILTERS[name].flags), *more.split(), kind=FILTERS[name].kind, help=""
        )
        for name, more in _SHARED.items()
    ),
    option("--exclude-label", list),
    option("--exclude-type", list),
    option("--metadata-field", tuple),
    option("--has-metadata-key"),
)
ALL = (
    option("--status -s --state", list),
    *COMMON,
    option("--id", list),
    option("--label-pattern"),
    option("--spec"),
    option("--priority-min"),
    option("--priority-max"),
    *(option(flags, name=f"in {field}") for flags, field in _CONTAINS.items()),
    *(option(f"--{word}-{side}") for word in _DATED for side in ("after", "before")),
    *(switch(flag, flag) for flag in _SWITCHES),
)


def arguments(given: Document, *more: str) -> Document:
    """The filters of a command line, and `more` terms. No deleted issue meets them.

    To bd, a blank filter is none. That holds here for a list, but not for a claim.
    """
    found = {name: given.get(name) for name in _SHARED}
    if not given.get("claim"):
        found = {name: _without_blanks(value) for name, value in found.items()}
    statuses = [word for word in given.get("status", ()) if word != "all"]
    terms = [*_terms(given), *more]
    if "tombstone" in map(schema.status_name, statuses):
        terms.append("status!=tombstone")
    found |= {"status": statuses or None, "ids": given.get("id") or None}
    return found | ({"where": " AND ".join(terms)} if terms else {})


def _without_blanks(value: Value) -> Value:
    return ([one for one in value if one] if isinstance(value, list) else value) or None


def not_of_type(words: list[str]) -> list[str]:
    return [f"type!={quote(values.issue_type(word))}" for word in words]


def any_type(words: list[str], *others: str) -> str:
    """Of one of these types, or fitting another term. Naming its type is what lists a request."""
    named = [f"type={quote(values.issue_type(word))}" for word in words]
    return f"({' OR '.join([*named, *others])})"


def _terms(given: Document) -> list[str]:
    terms = not_of_type(given.get("exclude_type", []))
    # To bd, a type that nothing has is no mistake.
    if kinds := given.get("issue_type"):
        terms.append(any_type(kinds))
    terms += [f"label!={quote(label)}" for label in given.get("exclude_label", ())]
    plain = {"label_pattern": "label=", "has_metadata_key": "has_metadata_key="}
    plain |= {"priority_min": "priority>=", "priority_max": "priority<="}
    plain |= {f"in {field}": f"{field}=" for field in _CONTAINS.values()}
    terms += [start + quote(given[name]) for name, start in plain.items() if given.get(name)]
    if spec := given.get("spec"):
        terms.append(f"spec={quote(spec + '*')}")
    for pair in given.get("metadata_field", ()):
        key, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"--metadata-field {pair!r} has no value", "Write it like team=web.")
        terms.append(f"{quote('metadata.' + key)}={quote(value)}")
    for word in _DATED:
        for side, sign in (("after", ">"), ("before", "<")):
            if text := given.get(f"{word}_{side}"):
                terms.append(word + sign + quote(bd_dates.when(text)))
    return terms + [term for flag, term in _SWITCHES.items() if given.get(flag)]
