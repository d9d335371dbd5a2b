"""Rules written as one line, for ops whose outputs only rearrange the sizes of their inputs.

    pattern("[batch _ _ channel] <height width> -> [batch height width channel]")

Inputs and outputs stand in order, and inputs past the last one named may be anything.

    [a 4 _]   a shape. A name is the same size wherever it stands, and `_` is any size.
    [*a b]    `*a` names any number of axes, and `...` skips them.
    [a+4*b]   a sum of products of names that stand alone elsewhere
    [$k]      an integer attribute
    <a b>     an integer input whose elements are these sizes
    _         any tensor
    =1        an output with the shape of input 1

A name that only outputs have is a size that depends on the data.
"""

import re
from collections.abc import Sequence
from functools import cache

from analyses.shapes.algebra import Condition, Size, equals, unknown
from analyses.shapes.call import Call, Output, ShapeRule, UnknownShape
from analyses.shapes.demands import nonnegative, require, require_rank, same_shape, same_size
from analyses.shapes.facts import Axis, Shape
from analyses.shapes.functions import product

_Tensor = tuple[str, tuple[str, ...]]
"""A tensor's first character, and the words that follow it."""


def pattern(text: str) -> ShapeRule:
    def rule(call: Call) -> list[Output]:
        inputs, outputs = _parse(text)
        match = _Match(call, inputs)
        return [match.output(tensor) for tensor in outputs]

    return rule


def scalars(call: Call) -> list[Output]:
    return [()] * call.output_count


def is_empty(*shapes: Shape) -> Condition:
    """One of the tensors has no elements."""
    condition = Condition()
    for shape in shapes:
        for size in shape:
            condition |= equals(size, 0)
    return condition


def same_unless(excuse: Condition, size: Size, other: Size, what: str) -> Size:
    """Demand equal sizes in the runs where `excuse` is false. Where they may differ, `size` is returned."""
    if excuse.fails:
        return same_size(size, other, what=what)
    require(equals(size, other) | excuse, f"{what} must be equal", size, other)
    return size


def require_same_rank(first: Sequence[Axis], second: Sequence[Axis], what: str) -> None:
    require(len(first) == len(second), f"{what} must be equal", len(first), len(second), code="rank-mismatch")


def shape_value(call: Call, index: int) -> Shape | None:
    """The shape that an input spells out, or None if even its length is unknown."""
    try:
        return call.sizes(index)
    except UnknownShape:
        return None


@cache  # keyed by the patterns in this package, so it stays small
def _parse(text: str) -> tuple[tuple[_Tensor, ...], ...]:
    return tuple(
        tuple((t[0], tuple(t[1:].rstrip("]>").split())) for t in re.findall(r"\[.*?\]|<.*?>|\S+", side))
        for side in text.split("->")
    )


def _variadic(words: Sequence[str]) -> int | None:
    return next((index for index, word in enumerate(words) if word[0] in "*."), None)


class _Match:
    """The sizes that the names of a pattern stand for in one call."""

    def __init__(self, call: Call, inputs: Sequence[_Tensor]) -> None:
        self._call = call
        self._sizes: dict[str, Size] = {}
        self._runs: dict[str, Shape] = {}
        self._formulas: list[tuple[str, Size]] = []
        for index, (kind, words) in enumerate(inputs):
            if kind != "_" and (shape := self._read(index, kind, words)) is not None:
                self._bind(words, shape)
        for formula, size in self._formulas:
            what = "sizes" if formula.isdigit() else f"a size and {formula.lstrip('$')}"
            same_size(size, self._evaluate(formula), what=what)

    def output(self, tensor: _Tensor) -> Output:
        kind, words = tensor
        if kind == "=":
            return self._call.like(int(words[0]))
        if kind == "_" or any(word[0] == "*" and word not in self._runs for word in words):
            return None
        shape: list[Size] = []
        for word in words:
            shape += self._runs[word] if word[0] == "*" else [self._evaluate(word)]
        return tuple(shape)

    def _read(self, index: int, kind: str, words: Sequence[str]) -> Shape | None:
        call = self._call
        if _variadic(words) is None:
            return call.shape(index, len(words)) if kind == "[" else call.sizes(index, len(words))
        return call.shape_if_ranked(index) if kind == "[" else shape_value(call, index)

    def _bind(self, words: Sequence[str], shape: Shape) -> None:
        if (start := _variadic(words)) is not None:
            require_rank(shape, len(words) - 1, or_more=True)
            stop = start + len(shape) - len(words) + 1
            if words[start] != "...":
                self._bind_run(words[start], shape[start:stop])
            words, shape = (*words[:start], *words[start + 1 :]), shape[:start] + shape[stop:]
        for word, size in zip(words, shape):
            if not word.isidentifier():
                self._formulas.append((word, size))
            elif word != "_":
                self._sizes[word] = same_size(self._sizes.get(word, size), size, what=f"{word} sizes")

    def _bind_run(self, name: str, sizes: Shape) -> None:
        known, what = self._runs.get(name, sizes), name[1:]
        require_same_rank(known, sizes, f"{what} ranks")
        self._runs[name] = same_shape(known, sizes, what=f"{what} sizes")

    def _evaluate(self, formula: str) -> Size:
        return sum(product(map(self._factor, term.split("*"))) for term in formula.split("+"))

    def _factor(self, word: str) -> Size:
        if word[0] == "$":
            return nonnegative(self._call.attrs.integer(word[1:]), f"attribute {word[1:]!r}")
        if word.isdigit():
            return int(word)
        if word == "_" or word not in self._sizes:
            self._sizes[word] = unknown()
        return self._sizes[word]
