"""Symbolic shapes for MLIR's `scf` and `tensor` dialects, as parsed by xDSL: `python mlir_shapes.py FILE`.

MLIR writes every dynamic size as `?`, so its verifier cannot see that two of them never agree.
"""

import sys
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects import arith, builtin, func, scf, tensor
from xdsl.ir import Attribute, Block, SSAValue
from xdsl.parser import Parser

import graph
import monoflow
from analyses import dialects
from analyses.shapes import Call, Fact, Outputs, same_shape

DTYPES = {"index": "int64", "i1": "bool", "i32": "int32", "i64": "int64", "f32": "float32", "f64": "float64"}
COMPARISONS = {0: "Equal", 2: "Less", 3: "LessOrEqual", 4: "Greater", 5: "GreaterOrEqual"}

SCF = monoflow.Dialect(
    "mlir",
    {
        "scf.if": dialects.conditional(then="region0", otherwise="region1"),
        "scf.for": dialects.for_loop(body="region0"),
        "scf.while": dialects.while_loop(test="region0", body="region1"),
    },
)

rules = monoflow.ShapeRules("mlir")
rules.update(
    {
        "arith.constant": lambda call: Fact(
            call.operator.output_dtypes[0], (), [call.attrs.integer("value")]
        ),
        "arith.addi": lambda call: call.delegate("Add", domain="ai.onnx"),
        "arith.muli": lambda call: call.delegate("Mul", domain="ai.onnx"),
        "arith.remui": lambda call: call.delegate("Mod", domain="ai.onnx"),
        "arith.cmpi": lambda call: call.delegate(
            COMPARISONS[call.attrs.integer("predicate")], domain="ai.onnx"
        ),
        "arith.addf arith.mulf": lambda call: same_shape(call.shape(0), call.shape(1)),
        "tensor.concat": lambda call: call.delegate(
            "Concat", domain="ai.onnx", axis=call.attrs.integer("dim")
        ),
        "tensor.dim": lambda call: Fact("int64", (), [call.shape(0)[call.constant(1)]]),
    }
)


@rules.register("tensor.empty")
def empty(call: Call) -> Outputs:
    """The operands are the sizes that the result's type leaves dynamic."""
    dynamic = (call.sizes(index, 1)[0] for index in range(len(call.inputs)))
    return tuple(next(dynamic) if size < 0 else size for size in call.attrs.integers("shape"))


def dtype_of(type_: Attribute) -> str:
    return DTYPES[str(type_.element_type if isinstance(type_, builtin.TensorType) else type_)]


def shape_of(type_: Attribute) -> list[int]:
    return [max(size, -1) for size in type_.get_shape()] if isinstance(type_, builtin.TensorType) else []


def lower(block: Block, builder: graph.Builder, values: dict[SSAValue, graph.Tensor]) -> list[graph.Tensor]:
    """Adds a node for each operation, whatever it is, and returns the operands of the terminator."""
    for argument in block.args:
        values[argument] = builder.input(
            argument.name_hint or "", dtype_of(argument.type), shape_of(argument.type)
        )
    *operations, terminator = block.ops
    for op in operations:
        attrs: dict[str, graph.Setting] = {"shape": shape_of(op.results[0].type) if op.results else []}
        attrs |= {key: v.value.data for key, v in op.properties.items() if isinstance(v, builtin.IntegerAttr)}
        for number, region in enumerate(op.regions):
            inner = builder.region()
            attrs[f"region{number}"] = inner.returns(
                *(lower(region.block, inner, values) if region.blocks else ())
            )
        operands, dtypes = (
            [values[each] for each in op.operands],
            [dtype_of(each.type) for each in op.results],
        )
        name = op.results[0].name_hint if op.results else None
        values.update(
            zip(op.results, builder.node(op.name, *operands, name=name or "", outputs=dtypes, attrs=attrs))
        )
    return [values[each] for each in terminator.operands]


def check(text: str) -> monoflow.ShapeResult:
    """The shapes in the text's first function."""
    context = Context()
    for dialect in (builtin.Builtin, arith.Arith, func.Func, scf.Scf, tensor.Tensor):
        context.load_dialect(dialect)
    module = Parser(context, text).parse_module()
    module.verify()
    function = next(op for op in module.ops if isinstance(op, func.FuncOp))
    builder = graph.Builder(function.sym_name.data, domain="mlir")
    model = builder.build(*lower(function.body.block, builder, {}))
    return monoflow.infer_shapes(model, rules=rules, dialect=SCF)


if __name__ == "__main__":
    print(check(Path(sys.argv[1]).read_text("utf-8")))
