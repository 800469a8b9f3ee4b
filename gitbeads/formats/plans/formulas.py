"""A file for `plan`: Markdown with variables in it, or one of bd's formulas."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Iterator, Mapping

from gitbeads.errors import InvalidInput, LimitExceeded
from gitbeads.formats import decoding
from gitbeads.formats.plans.steps import Step
from gitbeads.formats.report import ImportReport
from gitbeads.model.types import Document, Value

MOST_BYTES = 2**20
_MOST_STEPS = 2000
_DEEPEST = 8
_PIPED = "the input"
_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods")
_VARIABLE = r"\{\{\s*([A-Za-z_][\w-]*)\s*\}\}"
_CONDITION = rf"(!?){_VARIABLE}(?:\s*([=!])=\s*(.*))?"
_UNSUPPORTED = ("extends", "compose", "advice", "template", "expand", "loop", "on_complete")
_FIELDS = {"title": "title", "description": "description", "notes": "notes", "type": "issue_type",
           "priority": "priority", "assignee": "assignee"}  # fmt: skip


def read(
    data: bytes,
    path: str,
    given: Mapping[str, str],
    report: ImportReport,
    encoding: str | None = None,
) -> list[Step]:
    """The epic, and then each step after its parent. What was piped in has no path."""
    name = path or _PIPED
    if name.lower().endswith((".toml", ".json")):
        steps = _formula(formula(data, name, report, encoding), name, given)
    elif name.lower().endswith(_TABLES):
        raise _no_plan(path)
    else:
        steps = _markdown(_lines(data, name, report, encoding), path, given, report)
    if len(steps) > _MOST_STEPS:
        raise LimitExceeded(f"{name} has more than {_MOST_STEPS:,} steps", "Split it.")
    if len(steps) < 2:
        raise InvalidInput(
            f"{name} has no steps",
            "Write each like `1. Title`, `- [ ] Title` or `### Task 1: Title`.",
        )
    return steps


def _no_plan(path: str) -> InvalidInput:
    return InvalidInput(
        f"{path or _PIPED} is a table of issues, and no plan", "Give it to `git beads import`."
    )


def _lines(data: bytes, name: str, report: ImportReport, encoding: str | None) -> list[str]:
    if len(data) > MOST_BYTES:
        raise LimitExceeded(f"{name} is larger than a plan may be (1 MiB)", "Split it.")
    return decoding.text_lines(decoding.unfenced(decoding.as_utf8(data, report, encoding)))


def _filled(value: Value, variables: Mapping[str, str]) -> Value:
    """A variable that is not known is left as it is, as it may be another tool's."""
    if isinstance(value, list):
        return [_filled(item, variables) for item in value]
    if isinstance(value, str):
        return re.sub(_VARIABLE, lambda found: variables.get(found[1], found[0]), value)
    return value


def _require_known(given: Mapping[str, str], known: set[str], name: str) -> None:
    if unknown := sorted(given.keys() - known):
        listed = ", ".join(sorted(known)) or "none"
        raise InvalidInput(f"{name} has no variable called {unknown[0]}", f"It has: {listed}.")


def _unset(variable: str) -> InvalidInput:
    return InvalidInput(f"the plan needs a value for {variable}", f"Add `--var {variable}=VALUE`.")


def _markdown(
    lines: list[str], path: str, given: Mapping[str, str], report: ImportReport
) -> list[Step]:
    from gitbeads.formats.plans import markdown, outline

    name = path or _PIPED
    if not name.lower().endswith(".md") and outline.has_list_in_cell(lines):
        raise _no_plan(path)
    _require_known(given, set(re.findall(_VARIABLE, "\n".join(lines))), name)
    steps = markdown.read(lines, path, report, bullets=True).steps
    if not report.ok:
        first = report.first_error
        raise InvalidInput(f"line {first.line} of {name}: {first.message}", "Mend it.")
    for step in steps:
        title = re.sub("`[^`]*`", "", step.fields["title"])
        if missing := [
            variable for variable in re.findall(_VARIABLE, title) if variable not in given
        ]:
            raise _unset(missing[0])
        step.fields = {key: _filled(value, given) for key, value in step.fields.items()}
    return steps


def formula(data: bytes, name: str, report: ImportReport, encoding: str | None = None) -> Document:
    """A formula as it is written, with nothing filled in."""
    text = "\n".join(_lines(data, name, report, encoding))
    try:
        table = json.loads(text) if name.lower().endswith(".json") else tomllib.loads(text)
        return dict(_typed(json.loads(json.dumps(table, default=str)), dict, name))  # TOML's dates
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{name} cannot be read: {error}", "Mend it.") from None


def _formula(formula: Document, name: str, given: Mapping[str, str]) -> list[Step]:
    if "userStories" in formula:
        raise InvalidInput(f"{name} is Ralph's, and no formula", f"Run `git beads import {name}`.")
    _require_supported(formula, name)
    declared = _typed(formula.get("vars", {}), dict, "vars")
    _require_known(given, {*declared, *re.findall(_VARIABLE, str(formula))}, name)
    variables = dict(given) | {key: _value(key, declared[key], given) for key in declared}
    about = {"title": formula.get("formula") or name, "description": formula.get("description")}
    for variable, key in (("title", "title"), ("desc", "description")):  # as bd does
        about[key] = variables.get(variable) or about[key]
    steps = [Step("", {key: _filled(value, variables) for key, value in about.items()})]
    skipped: dict[str, list[str]] = {}
    steps += _steps(formula.get("steps", []), [], variables, skipped, True)
    known = [step.key for step in steps]
    if len({*known, *skipped}) < len(known) + len(skipped):
        raise InvalidInput(f"two steps of {name} have one id", "Give each its own.")
    keys = set(known)
    for step in steps:
        # What waited for a step that is left out waits for what that did.
        pending, seen, step.needs = step.needs, set(), []
        while pending:
            if (need := pending.pop(0)) not in keys and need not in skipped:
                raise InvalidInput(f"step {step.key} needs {need}, which is no step", "Mend it.")
            if need not in seen:
                seen.add(need)
                pending += skipped.get(need, [])
                step.needs += [need] * (need in keys)
    return steps


def _typed(value: Value, kind: type, what: str) -> Value:
    if not isinstance(value, kind):
        wanted = {"dict": "a table", "list": "a list", "str": "text"}[kind.__name__]
        raise InvalidInput(f"{what} must be {wanted}", "Mend the formula.")
    return value


def _require_supported(table: Document, what: str) -> None:
    if used := [key for key in _UNSUPPORTED if table.get(key)]:
        raise InvalidInput(
            f"{what} uses `{used[0]}`, which plans do not have", "Write out its steps."
        )


def _value(key: str, declared: Value, given: Mapping[str, str]) -> str:
    rules = declared if isinstance(declared, dict) else {"default": declared}
    if key not in given and rules.get("required") and "default" not in rules:
        raise _unset(key)
    value = str(given.get(key, rules.get("default", "")))
    choices = [*map(str, _typed(rules.get("enum", []), list, f"the enum of {key}"))]
    if key in given and choices and value not in choices:
        raise InvalidInput(f"{key} cannot be {value!r}", f"Use one of: {', '.join(choices)}.")
    try:
        if key in given and not re.search(str(rules.get("pattern", "")), value):
            raise InvalidInput(f"{key} cannot be {value!r}", f"It must match {rules['pattern']}.")
    except re.error as error:
        raise InvalidInput(f"the pattern of {key} is wrong: {error}", "Mend it.") from None
    return value


def _holds(condition: str, variables: Mapping[str, str]) -> bool:
    if not (found := re.fullmatch(_CONDITION, condition.strip())):
        raise InvalidInput(
            f"{condition!r} is not a condition", "Write {{x}}, !{{x}}, {{x}} == a or {{x}} != a."
        )
    value = variables.get(found[2], "")
    if found[3]:
        return (value == found[4].strip("\"'")) == (found[3] == "=")
    return (value.lower() not in ("", "false", "0", "no", "off")) != bool(found[1])


def _steps(
    tables: Value,
    parents: list[str],
    variables: Mapping[str, str],
    skipped: dict[str, list[str]],
    wanted: bool,
) -> Iterator[Step]:
    if len(parents) > _DEEPEST:
        raise LimitExceeded(f"steps are nested more than {_DEEPEST} deep", "Flatten them.")
    for table in _typed(tables, list, "steps"):
        key = _typed(_typed(table, dict, "a step").get("id") or None, str, "the id of each step")
        _require_supported(table, f"step {key}")
        lists = {
            name: [*map(str, _typed(table.get(name, []), list, f"`{name}` of step {key}"))]
            for name in ("needs", "depends_on", "labels")
        }
        needs = [*lists["needs"], *lists["depends_on"]]
        condition = _typed(table.get("condition", ""), str, f"the condition of step {key}")
        if is_in := wanted and (not condition or _holds(condition, variables)):
            fields = {"title": key} | {
                ours: _filled(table[theirs], variables)
                for theirs, ours in _FIELDS.items()
                if theirs in table
            }
            gate = _typed(table.get("gate", {}), dict, f"the gate of step {key}")
            gate = {name: str(_filled(value, variables)) for name, value in gate.items()}
            yield Step(
                key, fields, "".join(parents[-1:]), needs, _filled(lists["labels"], variables), gate
            )
        else:
            skipped[key] = needs
        yield from _steps(table.get("children", []), [*parents, key], variables, skipped, is_in)
