"""Aggressive evaluation of the small ops whose rules give no value."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from analyses.shapes import functions
from analyses.shapes.call import Call
from analyses.shapes.facts import MAX_EVALUATED, Element, Fact
from analyses.shapes.tensorflow import exact
from analyses.shapes.values.dtypes import FLOATS
from analyses.shapes.values.movement import coordinates, groups, offsets, stretched_elements
from analyses.shapes.values.ratios import as_number


class _Tensor(NamedTuple):
    """A small tensor whose elements are all real numbers."""

    dtype: str
    shape: tuple[int, ...]
    numbers: Sequence[float]

    def groups(self, axes: Sequence[int]) -> list[list[float]]:
        """For each place on the other axes, the elements along these."""
        axes = functions.normalize_axes(axes, len(self.shape))
        return [[self.numbers[place] for place in group] for group in groups(self.shape, axes)]

    def at(self, place: Sequence[int]) -> float:
        return self.numbers[offsets(self.shape, [(index,) for index in place])[0]]

    def integers(self) -> list[int]:
        return list(map(int, self.numbers))


_Evaluator: TypeAlias = Callable[[Call, Sequence[_Tensor], tuple[int, ...]], Sequence[Sequence[Element]]]
"""From a call, its inputs and the shape of its first output to the elements of each output."""


def evaluated(call: Call, outputs: list[Fact]) -> list[Fact]:
    """The outputs, with the elements that evaluation adds."""
    evaluate = _EVALUATORS.get(call.operator.type)
    inputs = [tensor for tensor in map(_known, call.inputs) if tensor] if evaluate else []
    shapes = [shape for shape in map(_small_shape, outputs) if shape is not None]
    if not evaluate or len(inputs) < len(call.inputs) or len(shapes) < len(outputs):
        return outputs
    try:
        results = evaluate(call, inputs, shapes[0])
    except (ArithmeticError, ValueError, LookupError):  # the kernel fails, or its result is not defined
        return outputs
    return [
        Fact(fact.dtype, fact.shape, [_stored(element, fact.dtype) for element in result])
        if fact.elements is None or None in fact.elements
        else fact
        for fact, result in zip(outputs, results)
    ]


def _stored(element: Element, dtype: str | None) -> Element:
    return exact.stored(element, (dtype or "").removeprefix("q"))


def _small_shape(fact: Fact) -> tuple[int, ...] | None:
    shape = fact.static_shape
    return shape if shape is not None and math.prod(size or 1 for size in shape) <= MAX_EVALUATED else None


def _known(fact: Fact) -> _Tensor | None:
    shape = _small_shape(fact)
    given = map(as_number, fact.elements or ())
    numbers = [e for e in given if isinstance(e, (int, float)) and _stored(e, fact.dtype) is not None]
    if shape is None or fact.dtype is None or len(numbers) != math.prod(shape):
        return None
    return _Tensor(fact.dtype, shape, numbers)


def _elementwise(operation: Callable[..., Element]) -> _Evaluator:
    def evaluate(call: Call, inputs: Sequence[_Tensor], shape: tuple[int, ...]) -> list[list[Element]]:
        columns = [map(as_number, stretched_elements(fact, shape)) for fact in call.inputs]
        return [[_attempt(operation, inputs[0].dtype, *numbers) for numbers in zip(*columns)]]

    return evaluate


def _attempt(operation: Callable[..., Element], *arguments: object) -> Element:
    try:
        return operation(*arguments)
    except (ArithmeticError, ValueError, LookupError):
        return None


def _reduction(fold: Callable[[Sequence[float], str], Element]) -> _Evaluator:
    def evaluate(call: Call, inputs: Sequence[_Tensor], shape: tuple[int, ...]) -> list[list[Element]]:
        data, axes = inputs[:2]
        return [[_attempt(fold, group, data.dtype) for group in data.groups(axes.integers())]]

    return evaluate


def _ordered(numbers: Sequence[float]) -> Sequence[float]:
    if any(map(math.isnan, numbers)):
        raise ArithmeticError
    return numbers


def _sole_place(pick: Callable[[Sequence[float]], float], numbers: Sequence[float], dtype: str) -> Element:
    """Which of several equal elements wins is not defined."""
    best = pick(_ordered(numbers))
    return numbers.index(best) if numbers.count(best) == 1 else None


def _top_k(call: Call, inputs: Sequence[_Tensor], shape: tuple[int, ...]) -> list[list[float]]:
    values, places = list[float](), list[float]()
    for row in inputs[0].groups([-1]) if call.attrs.flag("sorted", True) else ():
        best = sorted(range(len(row)), key=_ordered(row).__getitem__, reverse=True)[: shape[-1]]
        values += [row[place] for place in best]
        places += best
    return [values, places]


def _matmul(call: Call, inputs: Sequence[_Tensor], shape: tuple[int, ...]) -> list[list[Element]]:
    (a, b), flag = inputs, call.attrs.flag
    rows, columns = a.groups([1 - flag("transpose_a", False)]), b.groups([int(flag("transpose_b", False))])

    def dot(row: Sequence[float], column: Sequence[float]) -> float:
        return exact.total([exact.product(pair, a.dtype) for pair in zip(row, column)], a.dtype)

    return [[_attempt(dot, row, column) for row in rows for column in columns]]


def _segment_sum(call: Call, inputs: Sequence[_Tensor], shape: tuple[int, ...]) -> list[list[Element]]:
    data, ids = inputs[:2]
    columns = data.groups(range(len(ids.shape)))

    def total(column: Sequence[float], segment: int) -> Element:
        terms = [term for term, at in zip(column, ids.numbers) if at == segment]
        return _attempt(exact.total, terms, data.dtype)

    return [[total(column, segment) for segment in range(shape[0]) for column in columns]]


def _scatter(call: Call, inputs: Sequence[_Tensor], shape: tuple[int, ...]) -> list[list[Element]]:
    op = call.operator.type
    indices, updates = inputs[:2] if op == "ScatterNd" else inputs[1:]
    terms = [[number] for number in ([0] * math.prod(shape) if op == "ScatterNd" else inputs[0].numbers)]
    if len(indices.shape) < 2:
        raise LookupError
    numbers = iter(updates.numbers)
    for place in indices.groups([-1]):
        if not all(0 <= index < size for index, size in zip(place, shape)):
            raise LookupError
        for offset in offsets(shape, [*([int(i)] for i in place), *map(range, shape[len(place) :])]):
            terms[offset].append(next(numbers) * (-1 if op.endswith("Sub") else 1))
    if op.endswith("Update"):
        return [[written[-1] if len(written) < 3 else None for written in terms]]
    return [[_attempt(exact.total, written, updates.dtype) for written in terms]]


def _quantized(operation: Callable[[exact.Quantized, exact.Quantized], exact.Quantized]) -> _Evaluator:
    def evaluate(call: Call, inputs: Sequence[_Tensor], shape: tuple[int, ...]) -> list[Sequence[Element]]:
        if {inputs[0].dtype, inputs[1].dtype} != {"quint8"}:
            raise LookupError
        x, y = (side.integers() for side in inputs[:2])
        bounds = [bound.numbers[0] for bound in inputs[2:]]
        codes, low, high = operation(exact.Quantized(x, *bounds[:2]), exact.Quantized(y, *bounds[2:]))
        # The kernels broadcast in a way of their own, with other rounding.
        return [codes if inputs[0].shape == inputs[1].shape and len(x) > 1 else (), [low], [high]]

    return evaluate


def _moved(source: Callable[[Call, Sequence[_Tensor], Sequence[int]], Sequence[int] | None]) -> _Evaluator:
    """An op that fills each place of its output from a place of its first input, or else with zero."""

    def evaluate(call: Call, inputs: Sequence[_Tensor], shape: tuple[int, ...]) -> list[list[Element]]:
        zero = 0.0 if inputs[0].dtype in FLOATS else 0
        places = [source(call, inputs, place) for place in coordinates(shape)]
        return [[zero if place is None else inputs[0].at(place) for place in places]]

    return evaluate


def _mirrored(call: Call, inputs: Sequence[_Tensor], place: Sequence[int]) -> list[int]:
    repeated = call.attrs.text("mode") == "SYMMETRIC"
    inner = [index - before for index, before in zip(place, inputs[1].integers()[::2])]
    return [
        -index - repeated if index < 0 else min(index, 2 * size - 2 + repeated - index)
        for index, size in zip(inner, inputs[0].shape)
    ]


def _on_diagonal(call: Call, inputs: Sequence[_Tensor], place: Sequence[int]) -> Sequence[int] | None:
    half = len(place) // 2
    return place[:half] if place[:half] == place[half:] else None


_EVALUATORS: dict[str, _Evaluator] = {
    op: evaluate
    for ops, evaluate in {
        **{ops: _elementwise(operation) for ops, operation in exact.ELEMENTWISE.items()},
        "Sum": _reduction(exact.total),
        "Prod": _reduction(exact.product),
        "Mean": _reduction(exact.mean),
        "Max": _reduction(lambda numbers, dtype: max(_ordered(numbers))),
        "Min": _reduction(lambda numbers, dtype: min(_ordered(numbers))),
        "ArgMax": _reduction(partial(_sole_place, max)),
        "ArgMin": _reduction(partial(_sole_place, min)),
        "TopK TopKV2": _top_k,
        "MatMul": _matmul,
        "SegmentSum UnsortedSegmentSum": _segment_sum,
        "ScatterNd TensorScatterUpdate TensorScatterAdd TensorScatterSub": _scatter,
        "QuantizedAdd": _quantized(exact.quantized_sum),
        "QuantizedMul": _quantized(exact.quantized_product),
        "MirrorPad": _moved(_mirrored),
        "Diag": _moved(_on_diagonal),
        "DiagPart": _moved(lambda call, inputs, place: [*place, *place]),
    }.items()
    for op in ops.split()
}
