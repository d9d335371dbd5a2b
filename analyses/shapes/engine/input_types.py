"""The types of a graph's inputs: what the model declares, narrowed by the options `inputs` and `sizes`."""

import re
from collections.abc import Mapping, Sequence

from analyses.diagnostics import OptionError
from analyses.framework.dialect import DefaultInput
from analyses.framework.program import Program
from analyses.framework.request import Request
from analyses.shapes.algebra import Expr
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.engine.inputs import Inputs
from analyses.shapes.engine.naming import SymbolTable
from graph import TensorType

_WORD = re.compile(r"\w+")


def input_types(
    program: Program, request: Request, inputs: Mapping[str, Sequence[int | str | None]]
) -> Mapping[int, TensorType]:
    types = dict(program.graph.inputs)
    renames: dict[str, int | str] = {}
    given = {}
    for name, axes in inputs.items():
        tensor = request.find(name, "inputs")
        declared = types.get(tensor) or _default_input(program, tensor)
        if declared is None or declared.container:
            raise OptionError(f"{name!r} is not an input tensor of the graph")
        if isinstance(axes, str) or not all(isinstance(axis, int | str | None) for axis in axes):
            raise OptionError(f"input {name!r} must be given a list of sizes, names and None, not {axes!r}")
        given[tensor] = _narrowed(name, declared, axes, renames)
    if renames:  # a name that the model gives to several axes means one size
        for tensor, declared in types.items():
            shape = declared.shape and tuple(_renamed(axis, renames) for axis in declared.shape)
            types[tensor] = declared._replace(shape=shape)
            if tensor in given:
                versions = zip(declared.shape or (), shape or (), given[tensor].shape or ())
                merged = tuple(renamed if new == old else new for old, renamed, new in versions)
                given[tensor] = given[tensor]._replace(shape=merged) if shape else given[tensor]
    return types | given


def with_sizes(
    program: Program, types: Mapping[int, TensorType], sizes: Mapping[str, int]
) -> Mapping[int, TensorType]:
    """The types with numbers in the place of these symbols."""
    narrowed = dict(types)
    for tensor, fact in Inputs(program, SymbolTable(program), types, ()).facts.items() if sizes else ():
        for axis, size in enumerate(fact.shape or ()):
            if isinstance(size, Expr) and not size.names.isdisjoint(sizes):
                fixed = substitute(
                    size, {a: sizes[a.name] // a.step for a in size.symbols if a.name in sizes}
                )
                shape = list(narrowed[tensor].shape or ())
                shape[axis] = fixed if isinstance(fixed, int) else str(fixed)
                narrowed[tensor] = narrowed[tensor]._replace(shape=tuple(shape))
    return narrowed


def _default_input(program: Program, tensor: int) -> TensorType | None:
    operator = program.model_operator(program.producer(tensor))
    construct = program.dialect.find(operator)
    return construct.declared(operator) if isinstance(construct, DefaultInput) else None


def _renamed(axis: int | str | None, renames: Mapping[str, int | str]) -> int | str | None:
    if not isinstance(axis, str) or axis in renames:
        return renames[axis] if isinstance(axis, str) else axis
    text = _WORD.sub(lambda word: f"({renames[word[0]]})" if word[0] in renames else word[0], axis)
    return axis if text == axis else type(axis)(text)


def _narrowed(
    name: str, declared: TensorType, given: Sequence[int | str | None], renames: dict[str, int | str]
) -> TensorType:
    """The declared type with the axes that the user gave. `renames` collects what becomes of its names."""
    if declared.shape is not None and len(declared.shape) != len(given):
        raise OptionError(f"input {name!r} has rank {len(declared.shape)}, but {len(given)} axes were given")
    shape: list[int | str | None] = []
    for axis, (old, new) in enumerate(zip(declared.shape or [None] * len(given), given)):
        if new in (None, -1, "?", ""):
            new = old
        elif isinstance(new, int) and (not 0 <= new < 2**63 or (isinstance(old, int) and old != new)):
            cause = f": it is {old}" if new >= 0 else ""
            raise OptionError(f"axis {axis} of input {name!r} cannot be {new}{cause}")
        elif isinstance(old, int):
            renames.update({new: old} if isinstance(new, str) else {})
            new = old
        elif isinstance(old, str) and new is not None and old != new:
            renames.setdefault(old, new)
        shape.append(new)
    return declared._replace(shape=tuple(shape))
