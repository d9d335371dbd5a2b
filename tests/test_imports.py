"""Imports run one way, and the oracles stay out of the product."""

import ast
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ALLOWED = {
    "lattice": {"frozendict", "rpds", "typing_extensions"},
    "graph": {"frozendict", "typing_extensions", "google", "onnx", "onnx_ir"},
    "analyses": {"frozendict", "typing_extensions", "google", "graph", "lattice"},
    "monoflow": {"google", "onnx", "onnx_ir", "rich", "xstatic", "analyses", "graph", "lattice"},
}
# Each part of the shape analysis knows only those before it.
SHAPE_LAYERS = [["algebra"], ["functions"], ["values"], ["tensorflow", "onnx"], ["engine"], ["explanation"]]


def imports(folder):
    for file in sorted((ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((file, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((file, f"{node.module}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize("package", ALLOWED)
def test_a_package_imports_only_what_it_may(package):
    used = {name.partition(".")[0] for _, name in imports(package)}
    assert package in used
    assert used - sys.stdlib_module_names - ALLOWED[package] == {package}


@pytest.mark.parametrize("part", ["framework", "dialects", "shapes", "fulltypes", "classic"])
def test_analyses_know_nothing_of_each_other(part):
    others = tuple(f"analyses.{other}" for other in {"shapes", "fulltypes", "classic"} - {part})
    assert [(file.name, name) for file, name in imports(f"analyses/{part}") if name.startswith(others)] == []


@pytest.mark.parametrize(
    ("part", "unknown"),
    [
        ("framework", ("analyses.dialects", "analyses.dataflow", "graph.onnx", "graph.tensorflow")),
        ("dialects", ("analyses.framework.driver", "analyses.framework.domain", "analyses.dataflow")),
        (
            "shapes/engine",
            ("analyses.dialects", "analyses.shapes.rule_sets", "graph.onnx", "graph.tensorflow"),
        ),
        ("shapes/engine", ("analyses.shapes.onnx", "analyses.shapes.tensorflow")),
    ],
)
def test_the_driver_and_the_formats_know_nothing_of_each_other(part, unknown):
    assert [(file.name, name) for file, name in imports(f"analyses/{part}") if name.startswith(unknown)] == []


@pytest.mark.parametrize(("level", "part"), [(i, p) for i, parts in enumerate(SHAPE_LAYERS) for p in parts])
def test_the_shape_analysis_is_layered(level, part):
    later = tuple(f"analyses.shapes.{p}." for parts in SHAPE_LAYERS[level:] for p in parts if p != part)
    found = [
        (file.name, name) for file, name in imports(f"analyses/shapes/{part}") if f"{name}.".startswith(later)
    ]
    assert found == []
