"""Plans: Markdown lists, and formulas in TOML and JSON."""

from contextlib import suppress

from gitbeads.errors import BeadsError
from gitbeads.formats.plans import formulas
from gitbeads.formats.report import ImportReport

#: The first byte chooses the kind of file.
SEEDS = [
    b"0# Ship\nWhy.\n1. Build\n   - [ ] Linux\n   - [x] Mac\n     More.\n2) Tag\n## B\n1. Tell\n",
    b'1formula = "f"\n[vars]\nv = "1"\n[[steps]]\nid = "a"\ncondition = "{{v}} == 2"\n'
    b'[[steps]]\nid = "b"\nneeds = ["a"]\ngate = {type = "timer", timeout = "1h"}\n',
    b'2{"steps": [{"id": "a", "labels": ["{{x}}"], "children": [{"id": "b", "priority": 1}]}]}',
]


def check(data):
    """A plan is refused with a message, or each step follows its parent and needs only steps."""
    with suppress(BeadsError):
        epic, *steps = formulas.read(
            data[1:], ("p.md", "p.toml", "p.json")[sum(data[:1]) % 3], {}, ImportReport()
        )
        keys = [epic.key, *(step.key for step in steps)]
        for place, step in enumerate(steps, 1):
            assert step.parent in keys[:place]
            assert set(step.needs) <= set(keys)
