"""The ways in which solving can fail."""

from collections.abc import Sequence

_LONGEST_VALUE = 200


class ConvergenceError(RuntimeError):
    """The visits ran past their bound: a transfer is not monotone, or the lattice needs a widening."""

    def __init__(
        self, node: object, values: Sequence[object], bound: int, unit: str = "visits", advice: str = ""
    ) -> None:
        super().__init__(node, values, bound, unit, advice)
        self.node = node
        self.values = tuple(values)
        self.bound = bound
        self._unit = unit
        self._advice = advice

    def __str__(self) -> str:
        history = " -> ".join(map(brief, self.values))
        problem = f"no fixpoint within {self.bound} {self._unit}: {self.node!r} keeps changing ({history})"
        return f"{problem}; {self._advice}" if self._advice else problem


class MissingEquationError(LookupError):
    """An analysis read another that was declared and never defined."""


def brief(value: object) -> str:
    """A `repr` that fits in a message. A value that has grown without end can be of any size."""
    is_huge = isinstance(value, int) and value.bit_length() > 3 * _LONGEST_VALUE  # `repr` refuses those
    text = f"{value:#x}" if is_huge else repr(value)
    half = _LONGEST_VALUE // 2
    return text if len(text) <= _LONGEST_VALUE else f"{text[:half]} ... {text[-half:]}"
