"""docs/private-names.md stays true."""

import ast
import re
from pathlib import Path

from tests.test_structure import SOURCES

TESTS = Path(__file__).parent
PAGE = (TESTS.parent / "docs/private-names.md").read_text(encoding="utf-8")
INTERNAL = re.compile(
    r"numba\.core|mlflow\.(store|server|utils)|matplotlib\.backends|joblib\.externals"
    r"|pandas\.core|(?!workbench|__future__).*\._"
)


def is_listed(module, name):
    return f"{module}.{name}`" in PAGE or (f"{name}`" if name[0] == "_" else f"`{module}`") in PAGE


def test_every_private_import_is_listed():
    nodes = (node for source in SOURCES.values() for node in ast.walk(ast.parse(source)))
    private = {
        (node.module, alias.name)
        for node in nodes
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if INTERNAL.match(f"{node.module}.{alias.name}")
    }
    assert private
    assert [name for name in private if not is_listed(*name)] == []


def test_every_guard_exists():
    source = "".join(file.read_text(encoding="utf-8") for file in TESTS.rglob("test_*.py"))
    guards = re.findall(r"`(test_\w+)`", PAGE)
    assert guards
    assert [name for name in guards if f"def {name}(" not in source] == []
