"""Elementwise ops: mathematics, activations, comparisons, logic and casts."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Final

from analyses.dialects.onnx.signatures import cast_dtype
from analyses.shapes import functions
from analyses.shapes.algebra import Expr, Size, differs, lowest, maximum
from analyses.shapes.call import Call, ShapeRule, ShapeRules, complete
from analyses.shapes.demands import is_empty, may_fail, require, same_shape, same_size
from analyses.shapes.facts import Element, Fact, Ratio
from analyses.shapes.onnx.operands import expect_scalar, may_fail_if_unknown, switch
from analyses.shapes.values import elements, ratios, tensors
from analyses.shapes.values.dtypes import FLOATS, INTEGER_RANGES, WIDE_FLOATS, fit
from analyses.shapes.values.rounding import assume_at_most

rules = ShapeRules("ai.onnx", complete=True)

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
        return reduce(lambda a, b: tensors.elementwise(operation, (a, b), dtype), _terms(call))

    return rule


def _terms(call: Call) -> list[Fact]:
    """The inputs of an op that takes any number. They broadcast only since opset 8."""
    indices = range(max(len(call.inputs), 1))
    if call.operator.version < 8:
        same_shape(*map(call.shape, indices))
    return list(map(call.input, indices))


def _require_divisor(call: Call, result: Fact) -> Fact:
    """An integer cannot be divided by 0."""
    if result.dtype not in FLOATS:
        may_fail_if_unknown(call, 1)
        for divisor in dict.fromkeys(call.input(1).elements or ()):
            if isinstance(divisor, Size) and not (nonzero := differs(divisor, 0)).holds:
                may_fail("a divisor may be 0", unless=nonzero)
                if result.shape is not None:
                    require(nonzero | is_empty(complete(result.shape)), "a divisor must not be 0")
    return result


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
        "Celu Elu HardSigmoid HardSwish LeakyRelu Mish Selu Shrink Sigmoid Softplus Softsign Swish "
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

    return _require_divisor(call, tensors.elementwise(quotient, (a, b), dtype))


@rules.register("PRelu", since=7)
def _parametric_relu(call: Call) -> Fact:
    x, slope = call.input(0), call.input(1)
    result, shape = tensors.elementwise(None, (x, slope), x.dtype or slope.dtype), x.shape
    grown = result.shape or ()
    if shape is not None and (len(grown) > len(shape) or any(a == 1 != b for a, b in zip(shape, grown))):
        call.depends_on_runtime("onnxruntime also broadcasts the input to the slope")
    return result


@rules.register("Gelu")
def _gelu(call: Call) -> Fact:
    call.attrs.choice("approximate", ("none", "tanh"), "none")
    return call.like(0)


@rules.register("Sum")
def _sum(call: Call) -> Fact:
    terms = _terms(call)
    # Sums of floats depend on the order in which a runtime takes them.
    return tensors.elementwise(elements.add if len(terms) == 2 else None, terms, terms[0].dtype)


@rules.register("IsInf")
def _is_infinite(call: Call) -> Fact:
    sought = {math.inf: call.attrs.flag("detect_positive", True)}
    sought[-math.inf] = call.attrs.flag("detect_negative", True)
    test = _on_floats(lambda a: sought.get(a, False))
    return tensors.elementwise(test, (call.input(0),), "bool")


@rules.register("Mod")
def _modulo(call: Call) -> Fact:
    a, b, truncates = call.input(0), call.input(1), switch(call, "fmod")
    if a.dtype in FLOATS and call.operator.version < 28:
        require(truncates, "before opset 28, floats need fmod", code="bad-attribute")
    operation = elements.truncate_modulo if truncates else elements.floor_modulo
    return _require_divisor(call, tensors.elementwise(operation, (a, b), a.dtype))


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
    expect_scalar(call, 1, 2)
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
    source, target = call.input(0).dtype, cast_dtype(call.operator)
    if source and target:
        same_size(_bits(source), _bits(target), what="the widths of the dtypes")
    return Fact(None, call.input(0).shape)


def _bits(dtype: str) -> int:
    return int(found[0]) if (found := re.search(r"\d+", dtype)) else 8


@rules.register("Softmax", "LogSoftmax", "Hardmax", "LogCumSumExp")
def _along_axis(call: Call) -> Fact:
    default = 0 if call.operator.type == "LogCumSumExp" else -1 if call.operator.version >= 13 else 1
    axis, rank = call.attrs.integer("axis", default), call.rank(0)
    if rank is not None and not -rank <= axis < rank:
        may_fail("the axis is out of range")
        # Before opset 11 the axis may be the rank itself, as in Flatten. An empty input is not checked.
        if call.operator.version >= 11 and all(map(lowest, call.shape(0))):
            functions.normalize_axis(axis, rank)
    return call.like(0)
