"""The manual page and the command reference, made from the commands' own declarations.

`python -m gitbeads.cli.manual` prints the reference, which is docs/commands.md.
"""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gitbeads import __version__
from gitbeads.cli import registry
from gitbeads.cli.spec import GLOBAL_OPTIONS, Command, Group, Option

_EXIT_CODES = {
    "0": "Done.",
    "1": "Failed.",
    "2": "Wrong usage.",
    "3": "No such issue, or no work to offer.",
    "4": "Lost a race: somebody else claimed or changed it first.",
    "5": "The remote could not be reached. The work is safe in this clone.",
}


@dataclass
class _Entry:
    name: str
    usage: str
    paragraphs: list[str]
    options: dict[str, str]
    examples: list[str]


def _entries(name: str, spec: Command | Group) -> Iterator[_Entry]:
    prose, _, examples = inspect.cleandoc(spec.help).partition("\nExamples:\n")
    paragraphs = [" ".join(part.split()) for part in prose.strip().split("\n\n")]
    if isinstance(spec, Group):
        choice = "|".join(spec.commands) if len(spec.commands) < 8 else "COMMAND"
        words, options = [f"[{choice}]" if spec.default else choice, "..."], {}
    else:
        options = _options(spec.options)
        words = ["[OPTIONS]"] if options else []
        words += [argument.usage for argument in spec.arguments]
    lines = [line.removeprefix("  ") for line in examples.rstrip().splitlines()]
    yield _Entry(name, " ".join(["git beads", name, *words]), paragraphs, options, lines)
    for word, inner in spec.commands.items() if isinstance(spec, Group) else ():
        if inner is not registry.load(word):  # `task` only repeats commands of the root
            yield from _entries(f"{name} {word}", inner)


def _options(options: Iterable[Option]) -> dict[str, str]:
    return {
        ", ".join(option.flags) + ("" if option.kind is bool else f" {option.metavar}"): option.help
        for option in options
        if not option.hidden
    }


def _sections() -> Iterator[tuple[str, list[_Entry]]]:
    listed = {name for names in registry.SECTIONS.values() for name in names}
    others = tuple(name for name in registry.names() if name not in listed)
    for title, names in (registry.SECTIONS | {"Other commands": others}).items():
        specs = ((name, registry.load(name)) for name in names)
        if entries := [entry for name, spec in specs if spec for entry in _entries(name, spec)]:
            yield title, entries


def _root() -> _Entry:
    return next(_entries("", Group(registry.HELP, {})))


def markdown() -> str:
    def text(prose: str) -> str:
        """Only what is between backticks is markup."""
        parts = prose.split("`")
        parts[::2] = [re.sub(r"([\\*<$\[])", r"\\\1", part) for part in parts[::2]]
        return "`".join(parts)

    def table(heading: str, rows: dict[str, str]) -> str:
        cells = [(heading, "Meaning"), ("---", "---")]
        cells += [(f"`{name}`", text(meaning)) for name, meaning in rows.items()]
        return "\n".join(
            "| " + " | ".join(c.replace("|", "\\|") for c in row) + " |" for row in cells
        )

    sections = list(_sections())
    blocks = [
        "# Commands",
        "`git beads` and `beads` are one program. This page is made from the commands' own help "
        "by `python -m gitbeads.cli.manual`.",
        "\n".join(
            f"- {title}: " + ", ".join(f"[{e.name}](#{e.name})" for e in found if " " not in e.name)
            for title, found in sections
        ),
        "## Options of every command",
        table("Option", _options(GLOBAL_OPTIONS)),
        "## Exit codes",
        table("Code", _EXIT_CODES),
    ]
    for title, entries in sections:
        blocks.append(f"## {title}")
        for entry in entries:
            blocks += [f"### {entry.name}", f"`{entry.usage}`", *map(text, entry.paragraphs)]
            blocks += [table("Option", entry.options)] if entry.options else []
            blocks += ["\n".join(["```console", *entry.examples, "```"])] if entry.examples else []
    return "\n\n".join(blocks) + "\n"


def roff() -> str:
    def literal(line: str) -> str:
        for char, escape in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga")):
            line = line.replace(char, escape)
        line = line.replace("~", r"\(ti").replace("^", r"\(ha")
        return r"\&" + re.sub(r"[^\x00-\x7f]", lambda found: rf"\[u{ord(found[0]):04X}]", line)

    def text(prose: str) -> str:
        return re.sub(r"\\\(ga(.*?)\\\(ga", r"\\fB\1\\fR", literal(prose))

    def table(rows: dict[str, str]) -> list[str]:
        return [f".TP\n\\fB{literal(name)}\\fR\n{text(meaning)}" for name, meaning in rows.items()]

    def examples(lines: list[str]) -> list[str]:
        return [".PP", ".RS 4", ".nf", *map(literal, lines), ".fi", ".RE"] if lines else []

    root = _root()
    purpose = root.paragraphs[0].rstrip(".")
    lines = [
        f'.TH GIT-BEADS 1 "" "gitbeads {__version__}" "gitbeads manual"',
        *(".nh", ".ad l", ".SH NAME", rf"git-beads \- {purpose[0].lower()}{purpose[1:]}"),
        *(".SH SYNOPSIS", r"\fBgit beads\fR [OPTIONS] COMMAND ...", ".SH DESCRIPTION"),
        text("`git beads` and `beads` are one program. `git beads COMMAND -h` gives brief help."),
        *(f".PP\n{text(paragraph)}" for paragraph in root.paragraphs[1:]),
        *examples(root.examples),
        *(".SH OPTIONS", "Every command takes these.", *table(_options(GLOBAL_OPTIONS))),
    ]
    for title, entries in _sections():
        lines.append(f".SH {title.upper()}")
        for entry in entries:
            lines += [f".SS {entry.name}", f"\\fB{literal(entry.usage)}\\fR"]
            lines += [f".PP\n{text(paragraph)}" for paragraph in entry.paragraphs]
            lines += [*table(entry.options), *examples(entry.examples)]
    lines += [".SH EXIT STATUS", *table(_EXIT_CODES), ".SH SEE ALSO", r"\fBgit\fR(1)"]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(markdown().encode())
