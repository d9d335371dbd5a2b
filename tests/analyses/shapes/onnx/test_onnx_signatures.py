"""The table of dtypes against the schemas of the installed onnx package."""

import subprocess
import sys

import pytest

from analyses.dialects.onnx import signatures
from analyses.shapes.onnx.rule_set import RULE_SET

onnx = pytest.importorskip("onnx")


def test_outputs_that_share_an_input_type_variable_get_its_dtype():
    checked = 0
    for schema in onnx.defs.get_all_schemas_with_history():
        if schema.domain or schema.since_version > 21 or not (schema.inputs and schema.outputs):
            continue
        source, result = schema.inputs[0], schema.outputs[0]
        if source.type_str == result.type_str and source.is_homogeneous and "tensor(float)" in source.types:
            found = signatures._resolve("ai.onnx", schema.name, schema.since_version, ("float32",), 1)
            assert found == ("float32",), (schema.name, schema.since_version)
            checked += 1
    assert checked > 200


def test_the_tables_are_those_of_the_installed_packages():
    pytest.importorskip("onnxruntime")
    from scripts.generate_onnx_signatures import ROOT, TABLES

    for path, table in TABLES.items():
        assert (ROOT / path).read_text() == table(), "run python scripts/generate_onnx_signatures.py"


def test_the_newest_opsets_are_those_of_the_installed_packages():
    runtime = pytest.importorskip("onnxruntime").capi._pybind_state
    schemas = [*onnx.defs.get_all_schemas(), *runtime.get_all_operator_schema()]
    newest = {s.domain or "ai.onnx": s.since_version for s in sorted(schemas, key=lambda s: s.since_version)}
    assert {domain: newest[domain] for domain, _ in RULE_SET.rules} == signatures.NEWEST_OPSETS


def test_the_dialect_does_not_import_onnx():
    script = (
        "import sys, analyses.shapes.onnx.rule_set; sys.exit('onnx' in sys.modules or 'numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
