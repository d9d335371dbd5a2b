"""Elementwise ops: mathematics, activations, comparisons, logic and casts."""

import math
import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Final

from analyses.dialects.onnx.signatures import cast_dtype
from analyses.shapes import functions
from analyses.shapes.algebra import Expr, lowest, maximum
from analyses.shapes.call import Call, ShapeRule, ShapeRules
from analyses.shapes.demands import same_shape
from analyses.shapes.facts import Element, Fact, Ratio
from analyses.shapes.values import elements, ratios, tensors
from analyses.shapes.values.dtypes import INTEGER_RANGES, WIDE_FLOATS, fit
from analyses.shapes.values.rounding import assume_at_most

rules = ShapeRules("ai.onnx")

_EXACT_POWERS: Final = 2**24
"""Runtimes take powers in floating point, even of integers."""


def _unary(operation: elements.Unary, dtype: str | None = None) -> ShapeRule:
    def rule(call: Call) -> Fact:
        fact = call.input(0)
        if fact.elements is None:
            return call.like(0, dtype)
        return tensors.elementwise(operation, (fact,), dtype or fact.dtype)

    return rule


def _binary(operation: elements.Binary | None, dtype: str | None = None) -> ShapeRule:
    def rule(call: Call) -> Fact:
        a, b = call.input(0), call.input(1)
        return tensors.elementwise(operation, (a, b), dtype or a.dtype or b.dtype)

    return rule


def _variadic(operation: elements.Binary | None) -> ShapeRule:
    def rule(call: Call) -> Fact:
        dtype = call.input(0).dtype
        return reduce(lambda a, b: tensors.elementwise(operation, (a, b), dtype), call.inputs)

    return rule


def _on_floats(operation: Callable[[float], Element]) -> elements.Unary:
    return lambda a: operation(a) if isinstance(a := ratios.as_number(a), float) else None


def _on_integers(operation: Callable[[int, int], Element]) -> elements.Binary:
    return lambda a, b: operation(a, b) if isinstance(a, int) and isinstance(b, int) else None


def _rectify(a: Element) -> Element:
    return elements.maximum(a, 0 if isinstance(a, (int, Expr)) else 0.0)


_square_root: Final = _on_floats(lambda a: math.sqrt(a) if a >= 0 else None)

_UNARY: Final[Mapping[str, elements.Unary]] = {
    "Abs": elements.absolute,
    "BitwiseNot": lambda a: elements.subtract(-1, a),
    "Ceil": elements.ceil,
    "Floor": elements.floor,
    "Neg": elements.negate,
    "Not": elements.logical_not,
    "Reciprocal": lambda a: elements.divide(1.0, a),
    "Relu": _rectify,
    "Round": elements.round_half_even,
    "Sign": elements.sign,
    "Sqrt": _square_root,
}
_BINARY: Final[Mapping[str, elements.Binary]] = {
    "Add": elements.add,
    "Sub": elements.subtract,
    "Mul": elements.multiply,
    "And": elements.logical_and,
    "Or": elements.logical_or,
    "Xor": elements.not_equal,
    "BitwiseAnd": _on_integers(operator.and_),
    "BitwiseOr": _on_integers(operator.or_),
    "BitwiseXor": _on_integers(operator.xor),
}
_COMPARISONS: Final[Mapping[str, elements.Binary]] = {
    "Equal": elements.equal,
    "Greater": elements.greater,
    "GreaterOrEqual": elements.greater_equal,
    "Less": elements.less,
    "LessOrEqual": elements.less_equal,
}

rules.update({op: _unary(operation) for op, operation in _UNARY.items()})
rules.update({op: _binary(operation) for op, operation in _BINARY.items()}, since=7)
rules.update({op: _binary(operation, "bool") for op, operation in _COMPARISONS.items()}, since=7)
rules.update(
    {
        "Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Exp Expm1 Log Log1p Sin Sinh Tan Tanh "
        "Celu Elu Gelu HardSigmoid HardSwish LeakyRelu Mish Selu Shrink Sigmoid Softplus Softsign Swish "
        "ThresholdedRelu": lambda call: call.like(0),
        "GeGLU SwiGLU": lambda call: same_shape(call.shape(0), call.shape(1)),
        "Identity": lambda call: call.forward(0),
        "IsNaN": _unary(_on_floats(math.isnan), "bool"),
        "Max": _variadic(elements.maximum),
        "Min": _variadic(elements.minimum),
        "Mean": _variadic(None),
    }
)


@rules.register("Div", since=7)
def _divide(call: Call) -> Fact:
    a, b = call.input(0), call.input(1)
    dtype = a.dtype or b.dtype

    def quotient(x: Element, y: Element) -> Element:
        result = fit(elements.divide(x, y), dtype)
        if dtype in WIDE_FLOATS and x == 1 and isinstance(result, float) and math.frexp(result)[0] != 0.5:
            # onnxruntime turns (1 / y) * z into z / y, so the next op may never see this rounding.
            return ratios.observed_as(result, elements.divide(ratios.from_size(1, dtype), y))
        return result

    return tensors.elementwise(quotient, (a, b), dtype)


@rules.register("PRelu", since=7)
def _parametric_relu(call: Call) -> Fact:
    x, slope = call.input(0), call.input(1)
    result, shape = tensors.elementwise(None, (x, slope), x.dtype or slope.dtype), x.shape
    grown = result.shape or ()
    if shape is not None and (len(grown) > len(shape) or any(a == 1 != b for a, b in zip(shape, grown))):
        call.depends_on_runtime("onnxruntime also broadcasts the input to the slope")
    return result


@rules.register("Sum")
def _sum(call: Call) -> Fact:
    # Sums of floats depend on the order in which a runtime takes them.
    return tensors.elementwise(
        elements.add if len(call.inputs) == 2 else None, call.inputs, call.input(0).dtype
    )


@rules.register("IsInf")
def _is_infinite(call: Call) -> Fact:
    sought = {math.inf: call.attrs.flag("detect_positive", True)}
    sought[-math.inf] = call.attrs.flag("detect_negative", True)
    test = _on_floats(lambda a: sought.get(a, False))
    return tensors.elementwise(test, (call.input(0),), "bool")


@rules.register("Mod")
def _modulo(call: Call) -> Fact:
    operation = elements.truncate_modulo if call.attrs.flag("fmod", False) else elements.floor_modulo
    return tensors.elementwise(operation, (call.input(0), call.input(1)), call.input(0).dtype)


@rules.register("BitShift")
def _shift(call: Call) -> Fact:
    shift = (
        operator.lshift if call.attrs.choice("direction", ("LEFT", "RIGHT")) == "LEFT" else operator.rshift
    )
    dtype = call.input(0).dtype
    bits = INTEGER_RANGES.get(dtype or "", (0, 0))[1].bit_length()
    operation = _on_integers(lambda a, b: shift(a, b) if a >= 0 and 0 <= b < bits else None)
    return tensors.elementwise(operation, (call.input(0), call.input(1)), dtype)


@rules.register("Pow", since=7)
def _power(call: Call) -> Fact:
    return tensors.elementwise(_exact_power, (call.input(0), call.input(1)), call.input(0).dtype)


def _exact_power(base: Element, exponent: Element) -> Element:
    base, exponent = ratios.as_number(base), ratios.as_number(exponent)
    if isinstance(base, float) and exponent == 0.5:
        root = _square_root(base)
        return root if isinstance(root, float) and root.is_integer() and 0 < base < _EXACT_POWERS else None
    if isinstance(exponent, float) and exponent.is_integer():
        exponent = int(exponent)
    if isinstance(base, Ratio):
        return elements.multiply(base, base) if exponent == 2 else None
    whole = int(base) if isinstance(base, float) and base and base.is_integer() else base
    result = elements.power(whole, exponent)
    if isinstance(result, Expr) and exponent != 1:
        return result if assume_at_most(maximum(result, -result), 2**53) else None
    if not isinstance(result, int):
        return result
    if abs(result) > _EXACT_POWERS:
        return None
    return float(result) if isinstance(base, float) else result


@rules.register("Where")
def _where(call: Call) -> Fact:
    facts = call.input(0), call.input(1), call.input(2)
    return tensors.elementwise(elements.select, facts, facts[1].dtype or facts[2].dtype)


@rules.register("Clip")
def _clip(call: Call) -> Fact:
    fact = call.input(0)
    if fact.elements is None:
        return call.like(0)
    values = fact.elements
    for index, name, operation in ((1, "min", elements.maximum), (2, "max", elements.minimum)):
        if call.has(index) or name in call.attrs:
            limit = tensors.only_element(call.input(index)) if call.has(index) else call.attrs.real(name)
            values = tuple([fit(operation(value, limit), fact.dtype) for value in values])
    # A limit that is left out is the largest finite number, which an infinity does not pass.
    return Fact(
        fact.dtype, fact.shape, [None if value in (math.inf, -math.inf) else value for value in values]
    )


@rules.register("Cast", "CastLike")
def _cast(call: Call) -> Fact:
    fact = call.input(0)
    dtype = cast_dtype(call.operator) if call.operator.type == "Cast" else call.input(1).dtype
    if dtype is None:
        return Fact(None, fact.shape)
    return call.like(0, dtype) if fact.elements is None else tensors.cast(fact, dtype)


@rules.register("BitCast")
def _reinterpret(call: Call) -> Fact:
    return Fact(None, call.input(0).shape)


@rules.register("Softmax", "LogSoftmax", "Hardmax", "LogCumSumExp")
def _along_axis(call: Call) -> Fact:
    default = 0 if call.operator.type == "LogCumSumExp" else -1 if call.operator.version >= 13 else 1
    axis, rank = call.attrs.integer("axis", default), call.rank(0)
    # Before opset 11 the axis may be the rank itself, as in Flatten. Of an empty input, it is not checked.
    if rank is not None and call.operator.version >= 11 and all(map(lowest, call.shape(0))):
        functions.normalize_axis(axis, rank)
    return call.like(0)
