"""Regenerates the `TABLES` from the schemas of the installed onnx and onnxruntime.

The module beside each describes its notation.
"""

import json
from collections import defaultdict
from operator import attrgetter
from pathlib import Path

import onnx
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema, schemadef

from analyses.dialects.onnx.signatures import BITS
from graph.onnx.dtypes import DTYPES

Schema = onnx.defs.OpSchema | schemadef.OpSchema
Parameter = onnx.defs.OpSchema.FormalParameter | schemadef.OpSchema.FormalParameter

ROOT = Path(__file__).parent.parent
DOMAINS = ("", "ai.onnx.ml", "ai.onnx.preview", "com.microsoft", "com.microsoft.nchwc")
NAMES = {f"tensor({onnx.TensorProto.DataType.Name(number).lower()})": name for number, name in DTYPES.items()}


def dtypes_of(parameter: Parameter) -> set[str | None]:
    return {NAMES.get(kind) if "tensor" in kind.split("(")[0] else "variant" for kind in parameter.types}


def notation(parameter: Parameter, variables: dict[str, str], dtypes: set[str | None], is_input: bool) -> str:
    from_onnx = hasattr(parameter, "type_str")
    variable = parameter.type_str if from_onnx else parameter.typeStr
    homogeneous = parameter.is_homogeneous if from_onnx else parameter.isHomogeneous
    variadic = parameter.option.name == "Variadic"
    if len(dtypes) == 1 and None not in dtypes:
        word = str(*dtypes)
    elif variadic and not homogeneous:
        word = "?"
    elif variable in variables:
        word = variables[variable]
    else:
        word = variables[variable] = chr(ord("A") + len(variables))
        if is_input and dtypes and None not in dtypes:
            word += f"/{sum(BITS[dtype] for dtype in dtypes if dtype):x}"
    return word + "*" * variadic


def signature(schemas: list[Schema]) -> str:
    """That of the last schema. An input may have a dtype if any of them allows it."""
    variables: dict[str, str] = {}
    inputs = [
        notation(
            given, variables, set().union(*(dtypes_of(s.inputs[i]) for s in schemas if s.inputs[i:])), True
        )
        for i, given in enumerate(schemas[-1].inputs)
    ]
    outputs = [notation(result, variables, dtypes_of(result), False) for result in schemas[-1].outputs]
    return f"{','.join(inputs)}>{','.join(outputs)}"


def signatures() -> str:
    ops: dict[str, dict[int, list[Schema]]] = defaultdict(lambda: defaultdict(list))
    # Where both know a version of an op, the standard's own schema comes last.
    for schema in (*get_all_operator_schema(), *onnx.defs.get_all_schemas_with_history()):
        if schema.domain in DOMAINS:
            ops[f"{schema.domain or 'ai.onnx'}:{schema.name}"][schema.since_version].append(schema)
    lines = []
    for op, versions in sorted(ops.items()):
        history = [(since, signature(versions[since])) for since in sorted(versions)]
        changes = [now for before, now in zip([(0, ""), *history], history) if before[1] != now[1]]
        lines.append(" ".join([op, *(f"{since}:{text}" for since, text in changes)]))
    return "\n".join(lines) + "\n"


def builtins() -> str:
    standard = [s for s in onnx.defs.get_all_schemas_with_history() if s.domain in ("", "ai.onnx.ml")]
    spans: dict[str, list[object]] = {}
    for schema in sorted([*get_all_operator_schema(), *standard], key=lambda schema: schema.since_version):
        span = spans.setdefault(f"{schema.domain or 'ai.onnx'} {schema.name}", [schema.since_version, "inf"])
        span[1] = schema.since_version if schema.deprecated else "inf"
    return "".join(f"{op} {since} {dropped}\n" for op, (since, dropped) in sorted(spans.items()))


def defaults() -> str:
    lines, latest = [], {}
    for schema in sorted(
        onnx.defs.get_all_schemas_with_history(), key=attrgetter("domain", "name", "since_version")
    ):
        op = f"{schema.domain or 'ai.onnx'} {schema.name}"
        given = {
            name: each.default_value for name, each in schema.attributes.items() if each.default_value.name
        }
        values = {name: onnx.helper.get_attribute_value(value) for name, value in given.items()}
        encoded = json.dumps(values, sort_keys=True, default=bytes.decode)
        if encoded != latest.get(op, "{}"):
            lines.append(f"{op} {schema.since_version} {encoded}\n")
        latest[op] = encoded
    return "".join(lines)


TABLES = {
    "analyses/dialects/onnx/signatures.txt": signatures,
    "graph/onnx/builtin.txt": builtins,
    "graph/onnx/defaults.txt": defaults,
}

if __name__ == "__main__":
    for path, table in TABLES.items():
        (ROOT / path).write_text(table())
