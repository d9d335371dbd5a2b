"""Where paths meet. The lattice leaves the axes that differ unknown, and each is named after the merge."""

from collections.abc import Sequence
from functools import reduce

from analyses.shapes.algebra import Expr, Size, highest, lowest, select
from analyses.shapes.algebra.substitution import defined_everywhere
from analyses.shapes.engine.evaluation import failed
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.facts import DEAD, Axis, Fact
from analyses.shapes.lattice import ShapeLattice, named_axes, same_element
from analyses.shapes.values import elements

_MAX_SELECTED_WEIGHT = 40
"""A size that depends on a condition is written out only while it stays readable."""


def merge(
    lattice: ShapeLattice, symbols: SymbolTable, node: int, facts: Sequence[Fact], flag: Expr | None = None
) -> Fact:
    """The join of the facts. A `flag`, 0 or 1, says which of two it is, and then no axis is lost."""
    distinct = dict.fromkeys(facts)
    joined = reduce(lattice.join, distinct, DEAD)
    sources = [fact for fact in distinct if not fact.dead and fact.failed == joined.failed]
    if len(sources) < 2:
        return joined
    if len(sources) != 2 or len(facts) != 2:
        flag = None

    def name(axis: int, sizes: Sequence[Size]) -> Axis:
        if flag and _is_readable(exact := defined_everywhere(select(flag, sizes[1], sizes[0]))):
            return exact
        return symbols.size("merge", node, 0, axis, min(map(lowest, sizes)), max(map(highest, sizes)))

    joined = joined.with_shape(joined.shape and named_axes(joined.shape, joined.contents, sources, name))
    if not (flag and sources[0].shape == sources[1].shape and sources[0].elements and sources[1].elements):
        return joined
    chosen = [elements.select(flag, b, a) for a, b in zip(sources[0].elements, sources[1].elements)]
    chosen = [defined_everywhere(each) if isinstance(each, Expr) else each for each in chosen]
    value = [
        e if _is_readable(e) else known for e, known in zip(chosen, joined.elements or [None] * len(chosen))
    ]
    return Fact(joined.dtype, joined.shape, value, joined.contents, joined.failed)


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
    """Widens what it sent with what comes back. At a new entry it starts over, but for the parts that varied.

    Joining the entries would lose an axis that only an outer loop changes, and starting afresh at each would
    cost 2**depth visits. A back edge is always compared with the output that it was computed from.
    """

    __slots__ = ("_depth", "_entry", "_lattice", "_node", "_sent", "_symbols")

    def __init__(self, lattice: ShapeLattice, symbols: SymbolTable, node: int, depth: int) -> None:
        self._lattice, self._symbols, self._node, self._depth = lattice, symbols, node, depth
        self._entry = self._sent = DEAD

    def visit(self, entry: Fact, backs: Sequence[Fact]) -> Fact:
        if entry.dead:
            return entry
        sent, widen = self._sent, self._lattice.widen
        for back in backs:
            if not (back is sent or back.dead or sent.dead or (back.failed and not sent.failed)):
                sent = widen(sent, self._comparable(back, sent), self._name)
        if entry is not self._entry:
            varies = sent is not self._entry
            sent = widen(entry, _with_varied_parts(entry, self._entry, sent), self._name) if varies else entry
        self._entry, self._sent = entry, sent
        return sent

    def _name(self, axis: int, sizes: Sequence[Size]) -> Axis:
        """Of a varying axis, only whether it stays positive is kept."""
        return self._symbols.size("merge", self._node, 0, axis, int(min(map(lowest, sizes)) > 0))

    def _comparable(self, back: Fact, sent: Fact) -> Fact:
        """A join keeps the contents that only one side has, so these must lose this iteration's symbols."""
        if back.contents != sent.contents:
            held = _forget_loop(self._symbols, self._depth - 1, back).contents
            back = Fact(back.dtype, back.shape, back.elements, held, back.failed)
        return failed(back) if sent.failed else back


def _with_varied_parts(entry: Fact, earlier: Fact, widened: Fact) -> Fact:
    """The entry with those parts of `widened` in which that differs from the `earlier` entry."""
    shape = None if widened.shape is None and earlier.shape is not None else entry.shape
    if shape and earlier.shape and widened.shape and len(shape) == len(earlier.shape):
        shape = tuple(
            [new if old == wide else wide for new, old, wide in zip(shape, earlier.shape, widened.shape)]
        )
    value = entry.elements
    if value and earlier.elements and len(value) == len(earlier.elements):
        kept = widened.elements or (None,) * len(value)
        value = tuple(
            [
                new if same_element(old, wide) else None
                for new, old, wide in zip(value, earlier.elements, kept)
            ]
        )
    dtype = entry.dtype if widened.dtype == earlier.dtype else None
    contents = entry.contents if widened.contents == earlier.contents else widened.contents
    return Fact(dtype, shape, value, contents, entry.failed)


def _forget_loop(symbols: SymbolTable, depth: int, fact: Fact) -> Fact:
    return fact.map_sizes(lambda size: None if symbols.made_within(size.symbols, depth) else size)
