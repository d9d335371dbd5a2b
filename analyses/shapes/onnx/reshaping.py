"""Ops that give the same elements another shape."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from math import gcd

from analyses.shapes import functions
from analyses.shapes.algebra import (
    Condition,
    Expr,
    Size,
    at_most,
    differs,
    equals,
    lowest,
    unknown,
)
from analyses.shapes.algebra.expression import from_terms
from analyses.shapes.algebra.narrowing import EmptyRangeError, narrow
from analyses.shapes.algebra.periodic import is_impossible
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import Symbol
from analyses.shapes.call import Call, Output, ShapeRules, UnknownShape
from analyses.shapes.demands import may_fail, require
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.onnx.operands import may_fail_if_left_out, note_difference

rules = ShapeRules("ai.onnx", complete=True)

_MAX_DOUBTFUL = 2


@rules.register("Reshape")
def _reshape(call: Call) -> Fact:
    shape = call.shape_if_ranked(0)
    if call.has(1):
        call.shape(1, 1)
    allows_zero = call.attrs.integer("allowzero", 0) == 1
    target = call.integers(1) if call.operator.version >= 5 else call.attrs.integers("shape")
    doubtful = [axis for axis, size in enumerate(target) if size != -1 and lowest(size) < 1]
    if doubtful and not allows_zero:
        target = _with_zeros_copied(shape, target, doubtful)
        for size in target if -1 in target else ():
            require(size == -1 or at_most(1, size), "the sizes beside -1 must be positive", size)
    if doubtful and (-1 in target or any(lowest(size) < 0 for size in target)):
        for size in [target[axis] for axis in doubtful]:
            may_fail("a size beside -1 may be 0", unless=differs(size, 0))
    result = functions.reshape(shape, target)
    if shape is not None and -1 in target and allows_zero:
        # Beside a 0, onnxruntime leaves out the zeros of both shapes. That is the same only if they pair off.
        ours, theirs = (Counter(s for s in sizes if s != -1 and lowest(s) < 1) for sizes in (target, shape))
        if ours and ours != theirs:
            result = functions.with_axis(result, target.index(-1), unknown())
    return call.input(0).with_shape(result)


def _with_zeros_copied(shape: Shape | None, target: Shape, doubtful: list[int]) -> Shape:
    """A size of 0 stands for the input's size on the same axis, also if the 0 was computed."""
    sizes = list(target)
    for axis in doubtful:
        size = target[axis]
        if shape is not None and axis >= len(shape):
            require(differs(size, 0), f"a size of 0 needs an input with axis {axis}")
        elif size == 0:
            sizes[axis] = unknown() if shape is None else shape[axis]
        elif isinstance(size, Expr) and not size.anonymous and not differs(size, 0).holds:
            if shape is None:
                sizes[axis] = unknown(min(size.low, 0))
            elif _is_zero_with(shape[axis], size):
                continue
            elif _fails_at_zero(shape, target, size):
                require(differs(size, 0), "a size of 0 copies an axis that the empty input cannot fill")
            elif _miscounts_at_zero(shape, target, size):
                require(differs(size, 0), "a size of 0 copies an axis, and then the elements do not fit")
            else:
                sizes[axis] = size + shape[axis] * equals(size, 0).indicator()
    return tuple(sizes)


def _fails_at_zero(shape: Shape, target: Shape, size: Expr) -> bool:
    """Whether, when `size` is 0, the input has no elements and the target has some."""
    copied = [
        shape[place] if place < len(shape) and _is_zero_with(other, size) else other
        for place, other in enumerate(target)
    ]
    return all(lowest(other) > 0 for other in copied) and any(_is_zero_with(other, size) for other in shape)


def _miscounts_at_zero(shape: Shape, target: Shape, size: Expr) -> bool:
    """Whether the numbers of elements differ when `size` is 0, as for an image smaller than a window."""
    others = {other for other in target if lowest(other) < 1 and other not in (size, 0, -1)}
    if len(others) > _MAX_DOUBTFUL or any(lowest(other) < 0 for other in others):
        return False
    cases = [[equals(size, 0)], *([equals(other, 0), at_most(1, other)] for other in sorted(others, key=str))]
    try:
        return all(_miscounts(shape, target, case) for case in product(*cases))
    except (EmptyRangeError, ZeroDivisionError):
        return False


def _miscounts(shape: Shape, target: Shape, case: Sequence[Condition]) -> bool:
    """Whether the reshape fails, or is never reached, in the ranges that the conditions leave."""
    replacements: dict[Symbol, Size] = {}
    for condition in case:
        if condition.substitute(replacements).fails:
            return True
        if len(condition.symbols) == 1 and (found := narrow(condition)):
            replacements.setdefault(*found)
    shape, target = (tuple([substitute(size, replacements) for size in sizes]) for sizes in (shape, target))
    if any(lowest(size) < 1 and size not in (0, -1) for size in target):
        return False
    if 0 in target[len(shape) :]:
        return True
    wanted = functions.product(shape[axis] if size == 0 else size for axis, size in enumerate(target))
    return -1 not in target and is_impossible(equals(functions.product(shape), wanted))


def _is_zero_with(size: Size, cause: Expr) -> bool:
    """Whether `size` is a multiple of the part of `cause` that can be 0."""
    if len(cause.terms) == 1:
        (factors,) = cause.terms
        core = functions.product(from_terms({(atom,): 1}) for atom in factors if atom.low < 1)
    else:
        core = cause // gcd(*cause.terms.values())
    return size // core * core == size


@rules.register("Flatten")
def _flatten(call: Call) -> Output:
    axis = call.attrs.integer("axis", 1)
    if axis < 0 and call.operator.version < 11:
        may_fail("onnx's inference takes no negative axis before opset 11")
    if (shape := call.shape_if_ranked(0)) is None:
        return (unknown() if axis else 1, unknown())
    if axis != len(shape):
        axis = functions.normalize_axis(axis, len(shape))
    return call.input(0).with_shape((functions.product(shape[:axis]), functions.product(shape[axis:])))


def _axes(call: Call) -> tuple[int, ...] | None:
    axes = call.constants_if_known(1) if call.has(1) else call.attrs.integers("axes", ())
    if axes is None:
        may_fail("its axes are not known")
    return axes


@rules.register("Squeeze")
def _squeeze(call: Call) -> Output:
    shape, axes = call.shape(0), _axes(call)
    may_fail_if_left_out(call, 1)
    if call.has(1):
        call.shape(1, 1)
    if axes is None:
        # Several axes may name the same one.
        return (None,) * (len(shape) - 1) if call.input(1).shape == (1,) else None
    result = functions.squeeze(shape, axes or None)
    if not axes and (call.has(1) or "axes" in call.attrs) and result != shape:
        raise UnknownShape  # runtimes differ on whether an empty list means every axis or none
    if result is None:
        call.result_rank = sum(differs(size, 1).indicator() for size in shape)
    return call.input(0).with_shape(result)


@rules.register("Unsqueeze")
def _unsqueeze(call: Call) -> Output:
    shape, axes = call.shape(0), _axes(call)
    require(call.has(1) or "axes" in call.attrs, "the axes must be given", code="missing-input")
    if call.has(1) and call.rank(1):
        call.shape(1, 1)
    if axes is None:
        rank = len(shape) + len(call.integers(1))
        return (1 if all(size == 1 for size in shape) else None,) * rank
    if call.operator.version < 11 and min(axes, default=0) < 0:
        note_difference(call, "onnxruntime takes a negative axis before opset 11")
    return call.input(0).with_shape(functions.unsqueeze(shape, axes))
