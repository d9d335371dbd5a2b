import ast
from graphlib import TopologicalSorter
from pathlib import Path

from analyses.shapes import algebra


def imported_siblings(file):
    """Also those imported inside a function or under TYPE_CHECKING. The package itself is `__init__`."""
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            modules = [f"{algebra.__name__}.{node.module or ''}" if node.level else node.module]
        else:
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for module in modules:
            if module.startswith(algebra.__name__):
                yield module.removeprefix(algebra.__name__).lstrip(".") or "__init__"


def test_the_modules_import_each_other_without_a_cycle():
    imports = {file.stem: set(imported_siblings(file)) for file in Path(algebra.__file__).parent.glob("*.py")}
    order = list(TopologicalSorter(imports).static_order())  # raises CycleError
    assert (order[0], sorted(order)) == ("terms", sorted(imports))
