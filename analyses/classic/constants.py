"""Conditional constant propagation (Wegman and Zadeck 1991): branches that are never taken are ignored."""

import operator
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Final

from analyses.classic.environments import Bindings, Environment, solve_values
from graph.python import Constant, ControlFlowGraph, Operation, Step, Value, Variable
from lattice import BOTTOM, TOP, UNREACHABLE, Flat, Flow, Unreachable

_FLAT: Final = Flat[object]()
_LARGEST: Final = 256  # Limits a result's bytes, an exponent, a shift and a repeat count.

_UNARY: Final[Mapping[str, Callable[..., object]]] = {
    "+": operator.pos,
    "-": operator.neg,
    "not": operator.not_,
    "len": len,
    "~": lambda a: ~+a,  # Inverting a bool warns.
}
_BINARY: Final[Mapping[str, Callable[..., object]]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "**": operator.pow},
    **{"//": operator.floordiv, "%": operator.mod, "<<": operator.lshift, ">>": operator.rshift},
    **{"|": operator.or_, "^": operator.xor, "&": operator.and_, "@": operator.matmul},
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt},
    **{">=": operator.ge, "is": operator.is_, "is not": operator.is_not},
    **{"in": lambda a, b: a in b, "not in": lambda a, b: a not in b},
}


def propagate_constants(cfg: ControlFlowGraph) -> Flow[Step, Environment[object] | Unreachable]:
    """Each variable's one possible value, or `TOP`. A step that can never run is `UNREACHABLE`."""
    return solve_values(cfg, _FLAT, _evaluate, _assume)


def _evaluate(value: Value, environment: Bindings[object]) -> object:
    match value:
        case Constant(constant):
            return constant
        case Variable(name):
            return environment.get(name, BOTTOM)
        case Operation(symbol, operands) if symbol != "range":
            return _FLAT.apply(
                partial(_fold, symbol), *(_evaluate(operand, environment) for operand in operands)
            )
    return TOP


def _assume(test: Value, truth: bool, environment: Bindings[object]) -> Bindings[object] | Unreachable:
    fact = _evaluate(test, environment)
    return environment if fact is TOP or (fact is not BOTTOM and bool(fact) == truth) else UNREACHABLE


def _fold(symbol: str, *operands: object) -> object:
    if len(operands) == 2 and not _is_foldable(symbol, *operands):
        return TOP
    try:
        result = (_UNARY if len(operands) == 1 else _BINARY)[symbol](*operands)
    except (ArithmeticError, TypeError, ValueError):
        return BOTTOM
    return result if sys.getsizeof(result) <= _LARGEST else TOP


def _is_foldable(symbol: str, a: object, b: object) -> bool:
    """False if the result could be huge, or depends on which equal objects the interpreter shares."""
    match symbol, a, b:
        case "is" | "is not", _, _:
            return any(operand is None or isinstance(operand, bool) for operand in (a, b))
        case "%", str() | bytes(), _:
            return False
        case ("**" | "<<", int(), int(n)) | ("*", str() | bytes(), int(n)) | ("*", int(n), str() | bytes()):
            return n <= _LARGEST
    return True
