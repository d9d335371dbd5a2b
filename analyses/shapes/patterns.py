"""What an op needs of its inputs' shapes, and what it gives, written as one line.

    pattern("[batch _ _ channel] <height width> -> [batch height width channel]")

Inputs and outputs stand in order, and inputs past the last one named may be anything.

    [a 4 _]   a shape. A name is the same size wherever it stands, and `_` is any size.
    [*a b]    `*a` names any number of axes, and `...` skips them.
    [a+4*b]   a sum of products of names that stand alone elsewhere
    [a|1]     one of several such sums
    [$k]      an integer attribute
    <a b>     an integer input whose elements are these sizes
    [a]?      an input that may be left out
    _         any tensor
    =1        an output with the shape of input 1

A name that only outputs have is a size that depends on the data.
"""

import re
from collections.abc import Sequence
from functools import lru_cache, partial, reduce
from operator import or_
from typing import NamedTuple

from analyses.shapes.algebra import Size, equals, unknown
from analyses.shapes.call import Call, Output, ShapeRule, UnknownShape
from analyses.shapes.demands import (
    nonnegative,
    require,
    require_rank,
    require_same_rank,
    same_shape,
    same_size,
)
from analyses.shapes.facts import Shape
from analyses.shapes.functions import product


class _Tensor(NamedTuple):
    kind: str
    """Its first character."""
    words: tuple[str, ...]
    is_optional: bool


def pattern(text: str) -> ShapeRule:
    """The rule that a line such as `[m k] [k n] -> [m n]` describes."""
    inputs, _, outputs = text.partition("->")
    return partial(_matched, inputs, outputs)


def _matched(inputs: str, outputs: str, call: Call) -> list[Output]:
    return Match(call, inputs).outputs(outputs)


def scalars(call: Call) -> list[Output]:
    return [()] * call.output_count


def shape_value(call: Call, index: int) -> Shape | None:
    """The shape that an input spells out, or None if even its length is unknown."""
    try:
        return call.sizes(index)
    except UnknownShape:
        return None


@lru_cache(maxsize=1024)
def _parse(text: str) -> tuple[_Tensor, ...]:
    return tuple(
        _Tensor(found[0], tuple(found[1:].rstrip("]>?").split()), found[-1] == "?")
        for found in re.findall(r"\[.*?\]\??|<.*?>\??|\S+", text)
    )


def _variadic(words: Sequence[str]) -> int | None:
    return next((index for index, word in enumerate(words) if word[0] in "*."), None)


class Match:
    """The sizes that the names of a pattern's inputs stand for in one call, for a rule that needs more.

    `known` gives names their sizes beforehand. `match["a+b"]` is a size.
    """

    def __init__(self, call: Call, inputs: str, /, **known: Size) -> None:
        self._call = call
        self._sizes = known
        self._runs: dict[str, Shape] = {}
        self._formulas: list[tuple[str, Size]] = []
        for index, (kind, words, is_optional) in enumerate(_parse(inputs)):
            is_read = kind != "_" and (not is_optional or call.has(index))
            if is_read and (shape := self._read(index, kind, words)) is not None:
                self._bind(words, shape)
        for formula, size in self._formulas:
            self._demand(formula, size)

    def __getitem__(self, formula: str) -> Size:
        return sum(product(map(self._factor, term.split("*"))) for term in formula.split("+"))

    def outputs(self, text: str) -> list[Output]:
        return [self._output(kind, words) for kind, words, _ in _parse(text)]

    def _demand(self, formula: str, size: Size) -> None:
        if "|" in formula:
            options = [self[option] for option in formula.split("|")]
            fits = reduce(or_, [equals(size, option) for option in options])
            require(fits, f"a size must be {formula.replace('|', ' or ').replace('$', '')}", size, *options)
        else:
            what = "sizes" if formula.isdigit() else f"a size and {formula.lstrip('$')}"
            same_size(size, self[formula], what=what)

    def _output(self, kind: str, words: Sequence[str]) -> Output:
        if kind == "=":
            return self._call.like(int(words[0]))
        if kind == "_" or any(word[0] == "*" and word not in self._runs for word in words):
            return None
        shape: list[Size] = []
        for word in words:
            shape += self._runs[word] if word[0] == "*" else [self[word]]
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

    def _factor(self, word: str) -> Size:
        if word[0] == "$":
            return nonnegative(self._call.attrs.integer(word[1:]), f"attribute {word[1:]!r}")
        if word.isdigit():
            return int(word)
        if word == "_" or word not in self._sizes:
            self._sizes[word] = unknown()
        return self._sizes[word]
