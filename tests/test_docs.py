"""An example that the docs get wrong fails the build."""

import inspect
import json
import re
import shlex
import sys

import pytest
from blake3 import blake3
from support import ROOT, edge, record, run

from gitbeads.cli import parser, registry
from gitbeads.cli.spec import Group
from gitbeads.model import codec, ids, limits
from gitbeads.model.records import merge
from gitbeads.model.view import entry_id

PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("fuzz/*.md")]
SPEC = (ROOT / "refs_spec.md").read_text()


def blocks(text, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", text)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p.read_text(), "sh")], ids=lambda p: p.name
)
@pytest.mark.slow
def test_the_examples_of_a_page_run(world, remote, page):
    clone = world.clone(remote, "app")
    (home := world.path / "home").mkdir()
    (home / ".gitconfig").write_text(run(".", "sh", "-c", "cat ~/.gitconfig").stdout)
    for block in blocks(page.read_text(), "sh"):
        run(clone.path, "bash", "-ec", block, env={"HOME": str(home)})
    for block in blocks(page.read_text(), "python"):
        run(clone.path, sys.executable, "-c", block)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)$", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def every_command(specs=None):
    names = [name for names in registry.SECTIONS.values() for name in names]
    for spec in specs or map(registry.load, names):
        yield spec
        if isinstance(spec, Group):
            yield from every_command(spec.commands.values())


def test_every_command_has_examples_that_parse():
    for spec in every_command():
        examples = inspect.cleandoc(spec.help).partition("\nExamples:\n")[2]
        lines = re.findall(r"git beads ((?:'[^']*'|\"[^\"]*\"|[^|<>)&\n])*)", examples)
        assert lines, spec.help
        for line in lines:
            assert not isinstance(parser.parse(shlex.split(line, comments=True)), str), line


def test_the_overview_and_the_reference_have_every_command():
    modules = {path.stem.rstrip("_") for path in (ROOT / "gitbeads/cli/commands").glob("[a-z]*.py")}
    listed = {name for names in registry.SECTIONS.values() for name in names}
    assert modules - listed == {"task", "textconv"}
    generated = run(ROOT, sys.executable, "-m", "gitbeads.cli.manual").stdout
    assert (ROOT / "docs/commands.md").read_text() == generated, "run `contrib/dev docs`"
    generated = run(ROOT, sys.executable, "-m", "gitbeads.api.reference").stdout
    assert (ROOT / "docs/api.md").read_text() == generated, "run `contrib/dev docs`"


def test_the_vectors_of_the_spec():
    def registers(raw):
        return {key: tuple(register) for key, register in raw.items()}

    vectors = json.loads(blocks(SPEC, "json")[0])
    for case in vectors["encoding"]:
        assert codec.encode(registers(case["record"])).hex() == case["hex"]
        assert codec.decode(bytes.fromhex(case["hex"])) == registers(case["record"])
    for case in vectors["merge"]:
        a, b, merged = (registers(case[name]) for name in ("a", "b", "merged"))
        assert merge(a, b) == merge(b, a) == merged
    for case in vectors["uid"]:
        by_the_spec = blake3("\0".join(case["parts"]).encode()).digest()[:16].hex()
        assert ids.derive_uid(*case["parts"]) == by_the_spec == case["uid"]
    for case in vectors["entry"]:
        assert entry_id(case["entry"]) == case["key"]


def test_the_spec_states_the_limits_that_are_in_force():
    stated = re.findall(r"(?m)\| ([\d,]+)(?: characters| MiB)? \|$", SPEC.partition("## Limits")[2])
    sizes = (limits.VALUE_BYTES, limits.RECORD_WRITE_BYTES, limits.OBJECT_BYTES)
    value, written, read = (size // limits.MIB for size in sizes)
    expected = [
        limits.NAME_CHARS,
        limits.LINE_CHARS,
        value,
        limits.NESTING,
        written,
        read,
        limits.TREE_DEPTH,
    ]
    assert stated == [f"{limit:,}" for limit in expected]


def test_the_reader_in_contrib_agrees_with_the_product(repo):
    repo.load(
        record("x-1", labels=["a/b"]), record("x-2", status="closed", dependencies=[edge("x-1")])
    )
    repo.add("x-3", "x-4", priority=0, parent="x-1")
    repo.api.delete("x-3")
    repo.api.claim("x-4")
    read = map(
        json.loads,
        run(repo.path, sys.executable, ROOT / "contrib/read_issues.py").stdout.splitlines(),
    )
    keys = ("id", "title", "status", "priority", "issue_type", "labels")
    assert sorted(read, key=lambda found: found["id"]) == [
        {key: getattr(issue, key) for key in ("uid", *keys)}
        | {"edges": [[e["type"], repo.api.get(e["depends_on_id"]).uid] for e in issue.dependencies]}
        for issue in map(repo.api.get, ("x-1", "x-2", "x-3", "x-4"))
    ]
