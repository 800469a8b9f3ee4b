"""The flags that `create` and `update` share, as arguments of the API."""

from __future__ import annotations

from gitbeads.bd import values
from gitbeads.bd.context import Context, option, switch
from gitbeads.cli.options import metadata_object
from gitbeads.errors import InvalidInput, UsageError
from gitbeads.model import bd_dates, schema
from gitbeads.model.types import Document

#: bd's own further spellings. Otherwise its flags for a field are ours.
_ALSO = {"description": "--body --message -m", "acceptance_criteria": "--acceptance-criteria"}
FIELDS = (
    *(
        option(" ".join([*reversed(field.flags), _ALSO.get(name, "")]), name=name)
        for name, field in schema.FIELDS.items()
        if field.flags
    ),
    option("--body-file --description-file"),
    switch("--stdin"),
    option("--design-file"),
    option("--append-notes"),
    option("--parent"),
    option("--metadata"),
    switch("--ephemeral"),
)


def arguments(context: Context, flags: Document) -> Document:
    """The values of FIELDS that were given."""
    given = {name: value for name, value in flags.items() if value not in (None, False, [])}
    if given.get("description") == "-":
        given["stdin"] = given.pop("description")
    if len(given.keys() & {"description", "body_file", "stdin"}) > 1:
        raise UsageError("the description is given twice", "Use -d, --body-file or --stdin.")
    if given.pop("stdin", None):
        given["body_file"] = "-"
    for flag, name in (("body_file", "description"), ("design_file", "design")):
        if flag in given:
            given[name] = context.read_text(given.pop(flag))
    for name, flag in (("due_at", "--due"), ("defer_until", "--defer")):
        if given.get(name):
            given[name] = _date(flag, given[name])
    if "issue_type" in given:
        given["issue_type"] = values.issue_type(given["issue_type"])
    if "metadata" in given:
        text = given["metadata"]
        text = context.read_text(text[1:]) if text[:1] == "@" else text
        given["metadata"] = metadata_object(text)
    return given


def _date(flag: str, text: str) -> str:
    try:
        return bd_dates.when(text)
    except InvalidInput as error:
        raise InvalidInput(f"invalid {flag} format: {error.message}", error.hint) from None
