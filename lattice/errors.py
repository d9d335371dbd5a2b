"""The ways in which solving can fail."""

from collections.abc import Sequence


class ConvergenceError(RuntimeError):
    """The visits ran past their bound: a transfer is not monotone, or the lattice needs a widening."""

    def __init__(self, node: object, values: Sequence[object], bound: int) -> None:
        super().__init__(node, values, bound)
        self.node = node
        self.values = tuple(values)
        self.bound = bound

    def __str__(self) -> str:
        history = " -> ".join(map(repr, self.values))
        return f"no fixpoint within {self.bound} visits: {self.node!r} keeps changing ({history})"
