"""Where paths meet. The join leaves axes unknown, and each is then named after the merge."""

from collections.abc import Sequence
from functools import reduce

from analyses.shapes.algebra import Expr, Size, highest, lowest, select
from analyses.shapes.call import complete
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.facts import DEAD, Contents, Fact
from analyses.shapes.lattice import join, join_contents, same_element
from analyses.shapes.state import is_reference
from analyses.shapes.values import elements

_MAX_SELECTED_WEIGHT = 40
"""A size that depends on a condition is written out only while it stays readable."""


def merge(symbols: SymbolTable, node: int, facts: Sequence[Fact], selector: Expr | None = None) -> Fact:
    """The join of the facts. A `selector`, 0 or 1, says which of two it is, and then no axis is lost."""
    distinct = dict.fromkeys(facts)
    joined = reduce(join, distinct, DEAD)
    sources = [fact for fact in distinct if not fact.dead and fact.failed == joined.failed]
    if len(sources) < 2 or joined.shape is None or is_reference(joined):
        return joined
    if len(sources) != 2 or len(facts) != 2:
        selector = None
    shape = list(joined.shape)
    for axis, size in enumerate(shape):
        if size is None:
            sizes = [complete(fact.shape)[axis] for fact in sources if fact.shape]
            exact = select(selector, sizes[1], sizes[0]) if selector else None
            low, high = min(map(lowest, sizes)), max(map(highest, sizes))
            shape[axis] = exact if _is_readable(exact) else symbols.size("merge", node, 0, axis, low, high)
    value = joined.elements
    if selector and sources[0].shape == sources[1].shape and sources[0].elements and sources[1].elements:
        chosen = [elements.select(selector, b, a) for a, b in zip(sources[0].elements, sources[1].elements)]
        value = tuple(
            [e if _is_readable(e) else known for e, known in zip(chosen, value or [None] * len(chosen))]
        )
    return Fact(joined.dtype, shape, value, joined.contents, joined.failed)


def _is_readable(size: object) -> bool:
    if isinstance(size, Expr):
        return not size.anonymous and size.weight <= _MAX_SELECTED_WEIGHT
    return isinstance(size, int)


def leave_loop(symbols: SymbolTable, node: int, depth: int, fact: Fact) -> Fact:
    """A symbol made in the loop means "in this iteration", so sizes that use one get a new name."""
    if not (inner := symbols.made_within(fact.symbols, depth)):
        return fact
    shape = list(fact.shape or ())
    renamed: dict[Expr, Size] = {}
    for axis, size in enumerate(shape):
        if isinstance(size, Expr) and not inner.isdisjoint(size.symbols):
            if size not in renamed:
                renamed[size] = symbols.size("merge", node, 0, axis, size.low, size.high)
            shape[axis] = renamed[size]
    fact = fact.with_shape(fact.shape and shape)
    return _forget_loop(symbols, depth, fact) if fact.elements or fact.contents else fact


class LoopHead:
    """Remembers only which parts of a carried value vary, and outputs the current entry with those renamed.

    Accumulating whole facts would lose an axis that only an outer loop changes, and starting afresh at each
    entry would cost 2**depth visits. A back edge is compared with the output that it was computed from.
    """

    __slots__ = ("_axes", "_dtype", "_elements", "_entry", "_held", "_node", "_rank", "_sent", "_symbols")

    def __init__(self, symbols: SymbolTable, node: int) -> None:
        self._symbols, self._node = symbols, node
        self._entry = self._sent = DEAD
        self._dtype = self._rank = False
        self._axes: dict[int, int] = {}  # each varying axis, with the least size seen: 0, or 1 for any other
        self._elements = 0  # a bit for each varying element
        self._held: tuple[Contents | None] | None = None

    def visit(self, entry: Fact, backs: Sequence[Fact], depth: int) -> Fact:
        sent, is_stale = self._sent, entry is not self._entry
        for back in backs:
            if not (back is sent or back.dead or sent.dead or (back.failed and not sent.failed)):
                is_stale |= self._widen(sent, back, depth)
        if is_stale:
            self._entry, self._sent = entry, self._generalize(entry)
        return self._sent

    def _widen(self, sent: Fact, back: Fact, depth: int) -> bool:
        """Note what came back different. Says whether any of it is news."""
        widened = False
        if back.contents != sent.contents:
            held = _forget_loop(self._symbols, depth - 1, back).contents
            self._held, widened = (join_contents(self._held[0], held) if self._held else held,), True
        if back.dtype != sent.dtype and sent.dtype is not None:
            self._dtype = widened = True
        if sent.shape is None:
            return widened
        if back.shape is None or len(back.shape) != len(sent.shape):
            self._rank = True
            return True
        for axis, size in enumerate(back.shape):
            if size != sent.shape[axis]:
                low = int(size is not None and lowest(size) > 0)
                if low < self._axes.get(axis, 2):
                    self._axes[axis], widened = low, True
        returned = back.elements if back.shape == sent.shape else None
        for index, element in enumerate(sent.elements or ()):
            if element is not None and not (returned and same_element(element, returned[index])):
                self._elements |= 1 << index
                widened = True
        return widened

    def _generalize(self, entry: Fact) -> Fact:
        if entry.dead or not (self._axes or self._elements or self._held or self._rank or self._dtype):
            return entry
        shape = None if self._rank or entry.shape is None else list(entry.shape)
        for axis, low in self._axes.items():
            if shape and axis < len(shape):
                size = shape[axis]
                low = self._axes[axis] = low and int(size is not None and lowest(size) > 0)
                shape[axis] = (
                    None if is_reference(entry) else self._symbols.size("merge", self._node, 0, axis, low)
                )
        value = entry.elements and [
            None if self._elements >> i & 1 else e for i, e in enumerate(entry.elements)
        ]
        contents = join_contents(entry.contents, self._held[0]) if self._held else entry.contents
        if self._dtype:
            return Fact(None, shape, None, contents, entry.failed)
        return Fact(entry.dtype, shape, value, contents, entry.failed)


def _forget_loop(symbols: SymbolTable, depth: int, fact: Fact) -> Fact:
    return fact.map_sizes(lambda size: None if symbols.made_within(size.symbols, depth) else size)
