"""Reading sizes from text, such as the `past + seq` that a model declares for an axis."""

import ast
import operator
from collections.abc import Callable

from analyses.shapes.algebra.expression import Size, symbol
from analyses.shapes.algebra.extrema import maximum, minimum

_MAX_LENGTH = 4096
_MAX_BITS = 128
_OPERATORS: dict[type[ast.operator], Callable[[Size, Size], Size]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}


def parse_size(text: str, lookup: Callable[[str], Size] = symbol) -> Size:
    """A Python expression over integers and names with `+ - * // % min() max()`. Else a ValueError."""
    try:
        return read_size(ast.parse(text.strip() if len(text) < _MAX_LENGTH else "", mode="eval").body, lookup)
    except (SyntaxError, RecursionError, ZeroDivisionError) as error:
        raise ValueError(f"{text!r} is not a size") from error


def read_size(node: ast.expr, lookup: Callable[[str], Size]) -> Size:
    match node:
        case ast.Constant(value=int(value)):
            return int(value)
        case ast.Name(id=name):
            return lookup(name)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -read_size(operand, lookup)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](read_size(left, lookup), read_size(right, lookup))
        case ast.BinOp(
            left=ast.Constant(value=int(base)), op=ast.Pow(), right=ast.Constant(value=int(power))
        ):
            if base.bit_length() * power <= _MAX_BITS:
                return int(base**power)
        case ast.Call(func=ast.Name(id="min" | "max" as name), args=[_, *_] as arguments, keywords=[]):
            return (minimum if name == "min" else maximum)(*[read_size(a, lookup) for a in arguments])
    raise ValueError(f"{ast.unparse(node)!r} is not a size")
