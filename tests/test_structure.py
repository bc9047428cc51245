import ast
import graphlib
import re
from collections import Counter
from pathlib import Path

import grimp

import workbench

PACKAGE = Path(workbench.__file__).parent
SOURCES = {
    file.relative_to(PACKAGE).as_posix(): file.read_text(encoding="utf-8")
    for file in PACKAGE.rglob("*.py")
}


def test_no_class_name_is_defined_twice():
    nodes = (node for source in SOURCES.values() for node in ast.parse(source).body)
    uses = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in uses.items() if count > 1] == []


def test_no_modules_import_each_other_in_a_circle():
    """Late imports and those for annotations count too. The root only passes names on."""
    graph = grimp.build_graph("workbench", cache_dir=None)
    imports = {
        module: graph.find_modules_directly_imported_by(module)
        for module in graph.modules - {"workbench"}
    }
    graphlib.TopologicalSorter(imports).prepare()


def test_the_names_of_results_are_spelt_in_one_file():
    spelt = [name for name, source in SOURCES.items() if re.search("[\"'](final|target)/", source)]
    assert set(spelt) == {"run/names.py"}
