"""The public names, the command's flags and the JSON format change only on purpose."""

import ast
import re
from importlib import import_module

import pytest

from tests import public_api
from tests.cli.running import BROKEN, FLOAT, READER, monoflow, node, placeholder, saved

TRACE = {
    "tensor": "str",
    "part": "str",
    "size": "str",
    "steps": [{"tensor": "str", "op": "str", "part": "str", "size": "str", "note": "str"}],
    "losses": [],
}
LOSS = {"kind": "str", "path": ["str"], "op": "str", "cause": "str", "remedy": "str"}
DIAGNOSTIC = {"severity": "str", "code": "str", "node": "str", "path": ["str"], "message": "str"}


def test_the_interface_is_the_recorded_one():
    """After a deliberate change, run `python -m tests.public_api`."""
    assert public_api.describe().splitlines() == public_api.SNAPSHOT.read_text("utf-8").splitlines()


@pytest.mark.parametrize("name", public_api.MODULES)
def test_each_exported_name_exists(name):
    module = import_module(name)
    assert [export for export in module.__all__ if not hasattr(module, export)] == []


def test_each_type_in_a_public_signature_is_public():
    exported = set(public_api.exports().values())
    hidden = {
        (name, type_name)
        for _, name, home, stubs in public_api.public_declarations()
        for stub in stubs
        for type_name, found in public_api.mentioned_types(home, stub)
        if found not in exported
        and found[0] != "lattice.domains.parts"  # mypy infers these; nobody writes them
    }
    assert sorted(hidden) == []


def test_no_public_signature_has_any():
    assert [line for line in public_api.python_lines() if re.search(r"\bAny\b", line)] == []


def test_what_a_class_calls_internal_is_one_of_its_members():
    for home, (statement, *_) in filter(None, public_api.exports().values()):
        if isinstance(statement, ast.ClassDef):
            names = {name for name, _ in public_api.members(home, statement)}
            assert public_api.internal_members(statement) <= names


def test_the_manual_names_each_public_module():
    manual = (public_api.ROOT / "docs/architecture.md").read_text("utf-8")
    assert [module for module in public_api.MODULES if f"`{module}`" not in manual] == []


def layout(value):
    """Types in the place of values. A list's first item stands for all."""
    if isinstance(value, dict):
        return {key: layout(item) for key, item in value.items()}
    return list(map(layout, value[:1])) if isinstance(value, list) else type(value).__name__


def test_the_json_of_infer(tmp_path):
    model = saved(
        tmp_path,
        placeholder("x", -1, 2),
        node("size", "Shape", "x", T=FLOAT),
        node("no", "Const", dtype="type: DT_BOOL", value="tensor { dtype: DT_BOOL bool_val: false }"),
        node("switch", "Switch", "x", "no", T=FLOAT),
        node("custom", "Custom", "x"),
    )
    (report,) = monoflow("infer", "--json", model).reports
    assert layout(report.pop("diagnostics")) == [DIAGNOSTIC]
    assert layout(report.pop("stats")) == {"nodes": "int", "visits": "int", "bound": "int"}
    x = {"dtype": "float32", "shape": ["x_0", 2], "full_type": "TENSOR[FLOAT]"}
    assert report == {
        "format": 1,
        "model": str(model),
        "tensors": {
            "x:0": x,
            "size:0": {
                "dtype": "int32",
                "shape": [2],
                "value": ["x_0", 2],
                "full_type": "SHAPE_TENSOR[INT32]",
            },
            "no:0": {"dtype": "bool", "shape": [], "value": False, "full_type": "TENSOR[BOOL]"},
            "switch:0": x,
            "switch:1": {"dtype": None, "shape": None, "dead": True},
            "custom:0": {"dtype": None, "shape": None},
        },
        "symbols": {"x_0": {"tensor": "x:0", "axis": 0, "kind": "input", "low": 1, "high": None}},
        "requires": [],
        "required_by": [],
        "unchecked": [["custom"]],
        "assumes": ["x_0 >= 1"],
    }


def test_the_json_of_check_adds_causes():
    (report,) = monoflow("check", "--json", BROKEN).reports
    assert layout(report["diagnostics"]) == [DIAGNOSTIC | {"causes": [TRACE]}]


def test_the_json_of_explain():
    (report,) = monoflow("explain", "--json", READER, "size").reports
    heading = {"format": "int", "model": "str", "tensor": "str", "dtype": "str", "shape": ["int"]}
    assert layout(report) == heading | {"value": ["str"], "traces": [TRACE]}
    (report,) = monoflow("explain", "--json", BROKEN, "letters").reports
    assert layout(report["traces"][0]["losses"]) == [LOSS]
