"""Checks the shapes of a toy compiler's IR. There is no model file, and the ops are its own."""

from collections.abc import Sequence
from typing import NamedTuple

import analyses
import graph
import lattice
from analyses.shapes import (
    Call,
    Fact,
    Outputs,
    ShapeLattice,
    ShapeRules,
    complete,
    functions,
    require,
    symbol,
)
from analyses.shapes.algebra import divides


class Instruction(NamedTuple):
    result: str
    op: str
    operands: tuple[str, ...]
    factor: int = 1


PARAMETERS: dict[str, list[int | str]] = {"audio": ["batch", "time", 80], "weights": [160, 32], "bias": [64]}
PROGRAM = [
    Instruction("pooled", "pool", ("audio",), factor=2),
    Instruction("folded", "fold", ("pooled",), factor=2),
    Instruction("hidden", "dot", ("folded", "weights")),
    Instruction("shifted", "add", ("hidden", "bias")),
]

rules = ShapeRules("toy")
rules.update(
    {
        "add mul": lambda call: call.like(0).with_shape(functions.broadcast(call.shape(0), call.shape(1))),
        "dot": lambda call: call.like(0).with_shape(functions.matmul(call.shape(0), call.shape(1))),
    }
)


@rules.register("pool")
def pool(call: Call) -> Outputs:
    batch, time, width = call.shape(0, rank=3)
    steps = functions.window(time, kernel=3, stride=call.attrs.integer("factor"), padding="same")
    return Fact(call.input(0).dtype, (batch, steps, width))


@rules.register("fold")
def fold(call: Call) -> Outputs:
    """Puts neighbouring steps side by side."""
    batch, time, width = call.shape(0, rank=3)
    factor = call.attrs.integer("factor")
    require(divides(factor, time), f"the steps must be a multiple of {factor}", time)
    return Fact(call.input(0).dtype, (batch, time // factor, width * factor))


def lower(program: Sequence[Instruction]) -> graph.Graph:
    builder = graph.Builder(domain="toy")
    values = {name: builder.input(name, "float32", shape) for name, shape in PARAMETERS.items()}
    for result, op, operands, factor in program:
        values[result] = builder.op(op, *(values[name] for name in operands), name=result, factor=factor)
    return builder.build()


def shape_of_a_growing_buffer() -> Fact:
    """With no `Graph` at all: the shape lattice and functions on the solver, over a loop in SSA form."""
    operands = {"buffer": ["frame", "longer"], "longer": ["buffer", "frame"]}
    shapes, frame = ShapeLattice(), Fact("float32", (symbol("batch"), 1, 80))

    def transfer(value: str, facts: tuple[Fact, ...]) -> Fact:
        if value == "buffer":
            return shapes.join(*facts)
        if facts[0].shape is None or facts[1].shape is None:
            return facts[0]
        return Fact("float32", functions.concat([complete(facts[0].shape), complete(facts[1].shape)], axis=1))

    return lattice.solve_sparse(operands, shapes, transfer, boundary={"frame": frame})["buffer"]


if __name__ == "__main__":
    result = analyses.infer_shapes(lower(PROGRAM), rules=rules)
    for instruction in PROGRAM:
        print(f"{instruction.result}: {result.outputs(instruction.result)[0]}")
    print("requires", *result.requires)
    print(*result.diagnostics, sep="\n")
    print("buffer:", shape_of_a_growing_buffer())
