"""Only `index/` speaks SQL, so that its tables can change without anybody else knowing."""

import ast
import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent.parent / "gitbeads"
#: It reads bd's own database.
OTHER_DATABASES = ("migration/stores.py",)
METHODS = {"execute", "executemany", "executescript", "cursor", "where"}
STATEMENT = re.compile(
    r"\bSELECT\b.*\bFROM\b|\b(INSERT|REPLACE) INTO\b|\bUPDATE \w+ SET\b|\bDELETE FROM\b"
    r"|\bPRAGMA \w|\bINDEXED BY\b|\b(ORDER|GROUP) BY\b|\bIS (NOT )?NULL\b|\bBEGIN IMMEDIATE\b",
    re.DOTALL,
)
FRAGMENTS = {"EACH", "FORGOTTEN", "HOLDS_UP", "IN_REVIEW", "LIVE", "PENDING", "UNFINISHED", "WORK"}
INDEX_MODULES = {path.stem for path in (SOURCE / "index").glob("*.py")}


def is_sql(node):
    match node:
        case ast.Call(func=ast.Attribute(attr=name)):
            return name in METHODS
        case ast.Constant(value=str(text)):
            return bool(STATEMENT.search(text))
        case ast.ImportFrom(module=str(module), names=names):
            return module.startswith("gitbeads.index") and any(n.name in FRAGMENTS for n in names)
        case ast.Attribute(value=ast.Name(id=module), attr=name):
            return module in INDEX_MODULES and name in FRAGMENTS
    return False


def lines_with_sql(code):
    return sorted({node.lineno for node in ast.walk(ast.parse(code)) if is_sql(node)})


def test_no_sql_lies_outside_the_index():
    found = {
        name: lines
        for path in SOURCE.rglob("*.py")
        if not (name := path.relative_to(SOURCE).as_posix()).startswith("index/")
        and name not in OTHER_DATABASES
        and (lines := lines_with_sql(path.read_text()))
    }
    assert found == {}


@pytest.mark.parametrize(
    "code",
    [
        "db.execute(query)",
        "found.where('blocked')",
        "query = 'SELECT n FROM issues'",
        "from gitbeads.index.queries import LIVE",
        "condition = queries.UNFINISHED",
    ],
)
def test_sql_is_recognised(code):
    assert lines_with_sql(code) == [1]
