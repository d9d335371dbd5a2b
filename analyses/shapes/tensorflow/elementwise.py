"""Arithmetic, comparisons, activations, selections and casts."""

from collections.abc import Callable
from functools import partial
from functools import reduce as fold

from analyses.shapes import functions
from analyses.shapes.algebra import Size, differs, equals
from analyses.shapes.call import Call, Outputs, ShapeRules, UnknownShape, complete
from analyses.shapes.demands import (
    ShapeError,
    is_empty,
    may_fail,
    recorded_demands,
    require,
    require_rank,
    same_shape,
    same_size,
)
from analyses.shapes.facts import Element, Fact, Shape
from analyses.shapes.state import dereferenced
from analyses.shapes.tensorflow.grappler import optimised
from analyses.shapes.tensorflow.operands import (
    common_rank,
    may_fail_above,
    may_fail_to_broadcast,
    result_dtype,
    unchanged,
)
from analyses.shapes.tensorflow.variants import summed
from analyses.shapes.values import elements, movement, tensors
from analyses.shapes.values.dtypes import FLOATS, INTEGER_RANGES

rules = ShapeRules("tensorflow", complete=True)

_BITS = {
    name: bits
    for bits, names in {
        8: "bool int8 uint8 qint8 quint8",
        16: "int16 uint16 qint16 quint16 float16 bfloat16",
        32: "int32 uint32 qint32 float32",
        64: "int64 uint64 float64 complex64",
        128: "complex128",
    }.items()
    for name in names.split()
}


def _unary(operation: elements.Unary | None, call: Call) -> Outputs:
    fact, dtype = call.input(0), result_dtype(call)
    if operation is None or fact.elements is None:
        return call.like(0, dtype)
    return tensors.elementwise(operation, (fact,), dtype)


def _broadcasting(operation: Callable[..., Element] | None, call: Call) -> Fact:
    first, second, dtype = call.input(0), call.input(1), result_dtype(call)
    if first.shape is None and second.shape == ():
        return call.like(0, dtype)
    if second.shape is None and first.shape == ():
        return call.like(1, dtype)
    if dtype in FLOATS and first.elements and second.elements:
        operation = optimised(operation, call)
    may_fail_to_broadcast(first.shape or (), second.shape or ())
    return tensors.elementwise(operation, call.inputs, dtype)


def _dividing(operation: elements.Binary, call: Call) -> Outputs:
    result = _broadcasting(operation, call)
    if result.dtype in INTEGER_RANGES and not (unused := is_empty(complete(result.shape or ()))).holds:
        for divisor in dict.fromkeys(call.input(1).elements or (None,)):
            if isinstance(divisor, Size) and result.shape is not None:
                require(differs(divisor, 0) | unused, "an integer must not be divided by 0")
            else:
                may_fail("an integer may be divided by 0")
    return result


@rules.register("Pow")
def _power(call: Call) -> Outputs:
    result = _broadcasting(elements.power, call)
    if result.dtype in INTEGER_RANGES and result.shape is not None:
        reason = "the exponent of an integer must not be negative"
        call.require_elements(1, 0, None, reason, unless=is_empty(call.shape(0)))
    return result


def _square(element: Element) -> Element:
    return elements.multiply(element, element)


def _rectify(element: Element) -> Element:
    return elements.maximum(element, 0 if isinstance(element, Size) else 0.0)


def _truncated_quotient(a: Element, b: Element) -> Element:
    quotient = elements.divide_as_written(a, b)
    return None if isinstance(quotient, float) else elements.truncate(quotient)


_UNARY: dict[str, elements.Unary | None] = {
    "Neg": elements.negate,
    "Abs": elements.absolute,
    "Sign": elements.sign,
    "Square": _square,
    "Floor": elements.floor,
    "Ceil": elements.ceil,
    "Round Rint": elements.round_half_even,
    "LogicalNot": elements.logical_not,
    "Relu": _rectify,
    "Sqrt Rsqrt Reciprocal Inv Exp Expm1 Log Log1p Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh "
    "Atanh Erf Erfc Erfinv Ndtri Lgamma Digamma Dawsn Expint FresnelCos FresnelSin Spence "
    "BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e "
    "BesselY0 BesselY1 IsFinite IsInf IsNan Invert PopulationCount Real Imag Angle Conj ComplexAbs "
    "Sigmoid Relu6 LeakyRelu Elu Selu Softplus Softsign": None,
}
_BINARY: dict[str, elements.Binary | None] = {
    "Add AddV2": elements.add,
    "Sub": elements.subtract,
    "Mul": elements.multiply,
    "Maximum": elements.maximum,
    "Minimum": elements.minimum,
    "Less": elements.less,
    "LessEqual": elements.less_equal,
    "Greater": elements.greater,
    "GreaterEqual": elements.greater_equal,
    "LogicalAnd": elements.logical_and,
    "LogicalOr": elements.logical_or,
    "SquaredDifference DivNoNan MulNoNan Xdivy Xlogy Xlog1py Atan2 NextAfter Complex Igamma Igammac "
    "IgammaGradA RandomGammaGrad Zeta Polygamma BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift": None,
}
_DIVISIONS: dict[str, elements.Binary] = {
    "Div RealDiv": elements.divide,
    "FloorDiv": elements.floor_divide,
    "TruncateDiv": _truncated_quotient,
    "FloorMod": elements.floor_modulo,
    "Mod TruncateMod": elements.truncate_modulo,
}
rules.update({ops: partial(_unary, operation) for ops, operation in _UNARY.items()})
rules.update({ops: partial(_broadcasting, operation) for ops, operation in _BINARY.items()})
rules.update({ops: partial(_dividing, operation) for ops, operation in _DIVISIONS.items()})


@rules.register("Bucketize")
def _bucketize(call: Call) -> Outputs:
    boundaries = list(call.attrs.reals("boundaries"))
    require(boundaries == sorted(boundaries), "the boundaries must be sorted", code="bad-attribute")
    return call.like(0, "int32")


@rules.register("Equal", "NotEqual")
def _equality(call: Call) -> Outputs:
    is_equal = call.operator.type == "Equal"
    operation = elements.equal if is_equal else elements.not_equal
    if call.attrs.flag("incompatible_shape_error", True):
        return _broadcasting(operation, call)
    # Shapes that do not broadcast give one scalar.
    with recorded_demands() as demands:
        try:
            result = _broadcasting(operation, call)
        except ShapeError:
            return tensors.scalar("bool", not is_equal)
    may_fail_above(5, result.rank or 0)
    return None if demands else result


def _agreed_shape(call: Call, indices: range) -> Shape | None:
    rank = common_rank(call, indices)
    return None if rank is None else same_shape(*[call.shape(index, rank) for index in indices])


@rules.register(
    "ReluGrad", "Relu6Grad", "LeakyReluGrad", "EluGrad", "SeluGrad", "SoftplusGrad", "SoftsignGrad"
)
@rules.register("ApproximateEqual")
def _same_shapes(call: Call) -> Outputs:
    may_fail_above(8, call.rank(0) or 0)
    return _agreed_shape(call, range(2))


@rules.register("Cross")
def _cross(call: Call) -> Outputs:
    if (shape := _agreed_shape(call, range(2))) is None:
        return None
    require_rank(shape, 1, or_more=True)
    return (*shape[:-1], same_size(3, shape[-1], what="3 and the last size"))


@rules.register("TanhGrad", "SigmoidGrad", "SqrtGrad", "RsqrtGrad", "ReciprocalGrad", "InvGrad")
def _same_counts(call: Call) -> Outputs:
    """These kernels compare only the numbers of elements."""
    first, second = call.shape_if_ranked(0), call.shape_if_ranked(1)
    if first is not None and second is not None and first != second:
        same_size(functions.product(first), functions.product(second), what="the numbers of elements")
    return call.like(0)


@rules.register("AddN")
@rules.register("AccumulateNV2", complete=False)
def _add_n(call: Call) -> Outputs:
    shape, dtype = _agreed_shape(call, range(len(call.inputs))), result_dtype(call)
    if dtype == "variant":
        may_fail("the containers may not match")
        return summed(call.inputs)
    # A sum of more than two floats depends on the order in which the kernel takes them.
    if any(fact.elements is None for fact in call.inputs) or (dtype in FLOATS and len(call.inputs) > 2):
        return shape
    if dtype in FLOATS and len(call.inputs) == 2:
        return _broadcasting(elements.add, call)
    return tensors.elementwise(lambda *terms: fold(elements.add, terms), call.inputs, dtype)


@rules.register("Betainc")
def _scalars_or_same_shapes(call: Call) -> Outputs:
    shapes = [shape for index in range(3) if (shape := call.shape_if_ranked(index))]
    if shapes:
        return same_shape(*shapes)
    return () if all(fact.shape == () for fact in call.inputs) else None


@rules.register("ClipByValue")
def _clip(call: Call) -> Outputs:
    shape = call.shape(0)
    for index in (1, 2):
        shape = same_shape(shape, call.shape_if_ranked(index) or shape)
    if call.input(0).elements is None or None in (call.rank(1), call.rank(2)):
        return shape
    return tensors.elementwise(_clipped, call.inputs, result_dtype(call))


def _clipped(value: Element, low: Element, high: Element) -> Element:
    return elements.maximum(elements.minimum(value, high), low)


@rules.register("SelectV2")
def _select_v2(call: Call) -> Outputs:
    result = tensors.elementwise(elements.select, call.inputs, call.input(1).dtype)
    may_fail_above(8, result.rank or 0)
    return result


@rules.register("Select")
def _select(call: Call) -> Outputs:
    """The condition is a scalar, a vector that picks whole rows, or has the shape of the two choices."""
    condition, shape = call.shape_if_ranked(0), _agreed_shape(call, range(1, 3))
    if shape is None:
        return condition if condition and len(condition) > 1 else None
    if condition is None:
        return shape
    if len(condition) == 1 and shape:
        shape = (same_size(shape[0], condition[0], what="the numbers of rows"), *shape[1:])
    elif condition:
        shape = same_shape(shape, condition)
    if (small := movement.small_shape(shape)) is None:
        return shape
    padded = call.input(0).with_shape(condition + (1,) * (len(shape) - len(condition)))
    columns = [movement.stretched_elements(fact, small) for fact in (padded, *call.inputs[1:])]
    return Fact(call.input(1).dtype, shape, list(map(elements.select, *columns)))


@rules.register("Cast")
def _cast(call: Call) -> Outputs:
    fact, dtype = call.input(0), result_dtype(call)
    if fact.elements is None or (dtype in FLOATS and call.attrs.flag("Truncate", False)):
        return call.like(0, dtype)
    return tensors.cast(dereferenced(fact), dtype, rewritable=True)


@rules.register("Bitcast")
def _bitcast(call: Call) -> Outputs:
    source, target = call.input(0).dtype or "", result_dtype(call) or ""
    if source == target:
        return unchanged(call)
    if source not in _BITS or target not in _BITS:
        raise UnknownShape
    if _BITS[source] == _BITS[target]:
        return call.like(0, target)
    if _BITS[source] > _BITS[target]:
        return (*call.shape(0), _BITS[source] // _BITS[target])
    shape, parts = call.shape(0, min_rank=1), _BITS[target] // _BITS[source]
    require(equals(shape[-1], parts), f"the last axis must have size {parts}", shape[-1])
    return shape[:-1]


@rules.register("ToBool")
def _to_bool(call: Call) -> Outputs:
    """A scalar is true unless it is zero, and any other tensor unless it is empty."""
    fact = call.input(0)
    if shape := call.shape_if_ranked(0):
        return tensors.scalar("bool", differs(functions.product(shape), 0).indicator())
    return tensors.scalar("bool", elements.cast(tensors.only_element(fact), fact.dtype, "bool"))
