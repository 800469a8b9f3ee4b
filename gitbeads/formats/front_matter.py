"""The YAML at the top of a Markdown file."""

from __future__ import annotations

import re

import yaml

from gitbeads.errors import InvalidInput
from gitbeads.model.text import one_line
from gitbeads.model.types import Document


def read(lines: list[str]) -> tuple[Document, int]:
    """Its values, and the number of lines up to its end."""
    rules = (number for number, line in enumerate(lines[:2000]) if line.rstrip() == "---")
    first, second = next(rules, 0), next(rules, 0)
    if not second or any(lines[:first]) or not re.match(r"[\w\"' -]+:( |$)", lines[first + 1]):
        return {}, 0
    # Backlog.md takes `@name` without the quotes that YAML asks for.
    top = re.sub(
        r"(?m)^(?:assignee|reporter):.*|^ *- @.*",
        lambda line: re.sub(r"(?<=[ \[,])(@[^,\]\n\"]*)", r'"\1"', line[0]),
        "\n".join(lines[first + 1 : second]),
    )
    try:
        given = yaml.load(top, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        cause = one_line(" ".join(str(error).split()), 160)
        raise InvalidInput(f"the YAML at its top is wrong ({cause})", "Mend it.") from None
    return (given, second + 1) if isinstance(given, dict) else ({}, 0)
