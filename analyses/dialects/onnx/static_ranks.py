"""Whether a runtime knows a tensor's rank without running the model.

A Loop with no iteration gives its scan outputs that rank. If the runtime lacks it, they are vectors.
"""

from typing import Final

from analyses.framework.program import Program
from graph import CORE

_FROM_RANKS: Final = frozenset(
    [
        "Abs",
        "Add",
        "And",
        "ArgMax",
        "ArgMin",
        "Cast",
        "Ceil",
        "Clip",
        "Concat",
        "Conv",
        "Cos",
        "CumSum",
        "Div",
        "Equal",
        "Erf",
        "Exp",
        "Flatten",
        "Floor",
        "Gather",
        "Gemm",
        "Greater",
        "GreaterOrEqual",
        "Identity",
        "LeakyRelu",
        "Less",
        "LessOrEqual",
        "Log",
        "LogSoftmax",
        "MatMul",
        "Max",
        "Min",
        "Mod",
        "Mul",
        "Neg",
        "Not",
        "Or",
        "Pow",
        "Reciprocal",
        "Relu",
        "Shape",
        "Sigmoid",
        "Sign",
        "Sin",
        "Size",
        "Softmax",
        "Sqrt",
        "Sub",
        "Sum",
        "Tanh",
        "Transpose",
        "Where",
    ]
)
"""ONNX's inference gives these ops a rank if their inputs have one."""
_FROM_CONSTANTS: Final = frozenset(
    [
        "ReduceMax",
        "ReduceMean",
        "ReduceMin",
        "ReduceProd",
        "ReduceSum",
        "Reshape",
        "Slice",
        "Squeeze",
        "Unsqueeze",
    ]
)
"""And these, if their other inputs are constants."""
_MAX_SEARCHED = 1000


def has_static_rank(program: Program, tensor: int) -> bool:
    pending, seen = [tensor], {-1, tensor}
    while pending and len(seen) < _MAX_SEARCHED:
        if (needed := _needed(program, pending.pop())) is None:
            return False
        pending += (new := set(needed) - seen)
        seen |= new
    return not pending


def _needed(program: Program, tensor: int) -> tuple[int, ...] | None:
    """The tensors whose ranks give this one its rank. None if they may not."""
    node = program.producer(tensor)
    if node in program.helpers:
        return None
    instance, _ = program.locate(node)
    graph, own, operator = instance.graph, tensor - instance.first_tensor, program.operators[node]
    declared = graph.inputs.get(own) or graph.stored_types.get(own)
    if (declared and declared.shape is not None) or _is_constant(program, tensor):
        return ()
    operands = program.data(node)
    if operator.type == "Conv" and "kernel_shape" not in operator.attrs:
        return None  # inference gives up unless the weights' sizes are numbers
    if own in graph.captures or (operator.domain == "ai.onnx" and operator.type in _FROM_RANKS):
        return operands
    is_plain = operator.domain == "ai.onnx" and operator.type in _FROM_CONSTANTS and operator.version >= 13
    constants = [_is_constant(program, operand) for operand in operands[1:]]
    return operands[:1] if is_plain and all(constants) and (constants or "axes" in operator.attrs) else None


def _is_constant(program: Program, tensor: int) -> bool:
    """Inference reads the values of a graph's own constants only, and not of those that it captures."""
    operator = program.operators[program.producer(tensor)]
    return tensor >= 0 and operator.type == "Constant" and operator.domain in (CORE, "ai.onnx")
