"""Before 3.11.5, Python matches a possessive repeat of a group wrongly, and Debian 12 has 3.11.2.

That let passwords through. An atomic group, `(?>(?:...)*)`, means the same and works everywhere.
"""

import ast
import re

from support import ROOT

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,()]+\})\+")


def texts(source):
    """Its strings. What is filled in to one may be a group, and so stands as `()`."""
    for node in ast.walk(ast.parse(source)):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        if isinstance(node, ast.JoinedStr | ast.Constant):
            yield "".join(str(p.value) if isinstance(p, ast.Constant) else "()" for p in parts)


def test_no_pattern_repeats_a_group_possessively():
    for sample in ('"(?:ab?c)*+"', 'f"(?:a|bc){{1,{MOST}}}+"', 'f"{WORD}++"'):
        assert any(map(POSSESSIVE_GROUP.search, texts(sample)))
    found = [
        (path.name, text)
        for path in (ROOT / "gitbeads").rglob("*.py")
        for text in texts(path.read_text())
        if POSSESSIVE_GROUP.search(text)
    ]
    assert found == []
