"""The multiply-adds of a run: each node's own times its loops' trips, and one way of each conditional."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from analyses import BadAttributeError
from analyses.cost import onnx, tensorflow
from analyses.cost.bounds import Bounds, Within, varying_in
from analyses.cost.result import Caveat
from analyses.cost.rules import CostCall, CostRules
from analyses.shapes import Branch, Loop, Operation, ShapeError, Size, UnknownShape, symbol
from analyses.shapes.algebra import maximum_of, product_of, sum_of

Path = tuple[str, ...]
BUILT_IN = onnx.rules | tensorflow.rules
_MALFORMED = (BadAttributeError, ShapeError, IndexError, ZeroDivisionError)


@dataclass
class _Region:
    """The run, a loop or a branch: the counts of its own nodes, and the regions within it."""

    counts: list[Size] = field(default_factory=list)
    inner: dict[Loop | Branch, _Region] = field(default_factory=dict)


class Macs:
    """`add` each operation, and then ask for the `total`."""

    def __init__(self, rules: CostRules, bounds: Bounds, symbols: Iterable[str]) -> None:
        self.caveats: list[Caveat] = []
        self._rules, self._bounds = rules, bounds
        self._regions: dict[Within, _Region] = {(): _Region()}
        self._memo: dict[object, tuple[Size | None, str]] = {}
        self._names = set(symbols)
        self._trips: dict[Loop, Size] = {}

    def add(self, operation: Operation) -> Size | None:
        """Its count over all its trips, or None if that is unknown."""
        if operation.kind in ("control", "output"):
            return 0
        if (key := (operation.operator, operation.inputs, operation.outputs)) not in self._memo:
            self._memo[key] = self._count(operation)
        (count, reason), path, within = self._memo[key], operation.path, operation.within
        if count is not None and varying_in(count, within):
            reason = "its sizes may change from trip to trip"
        if count is not None:
            count = self._bounds.in_any_trip(count, within)
        if reason:
            self.caveats.append(Caveat("macs", "omitted" if count is None else "bound", path, reason))
        if not count:
            return count
        self._region(within).counts.append(count)
        loops = [(each, within[:depth]) for depth, each in enumerate(within) if isinstance(each, Loop)]
        return product_of([count, *(self._trips_of(*loop) for loop in loops)])

    def total(self) -> Size:
        for within in sorted(self._regions, key=len, reverse=True):
            region, conditionals = self._regions[within], dict[Path, dict[Branch, Size]]()
            for each, inner in region.inner.items():
                if isinstance(each, Loop):
                    region.counts.append(product_of([self._trips[each], *inner.counts]))
                else:
                    conditionals.setdefault(each.path, {})[each] = inner.counts[0]
            either = [self._either(ways, within) for ways in conditionals.values()]
            region.counts = [sum_of([*region.counts, *either])]
        return self._regions[()].counts[0]

    def _count(self, operation: Operation) -> tuple[Size | None, str]:
        """The count of one call, and why it is unknown or only a bound."""
        op = operation.operator.type
        if (rule := self._rules.find(operation.operator) or BUILT_IN.find(operation.operator)) is None:
            return (0, "") if operation.kind == "op" else (None, f"the cost of {op} is unknown")
        if any(fact.failed for fact in operation.outputs):
            return None, "it lies at or after an error"
        try:
            count = rule(call := CostCall(operation))
        except (UnknownShape, *_MALFORMED):
            return None, f"the shapes of {op} are unknown, or do not fit it"
        if count is None or not self._bounds.is_known(count):
            return None, f"the cost of {op} is unknown"
        return count, call.excess

    def _region(self, within: Within) -> _Region:
        for depth in range(0 if within in self._regions else len(within)):
            outer = self._regions[within[:depth]]
            self._regions[within[: depth + 1]] = outer.inner.setdefault(within[depth], _Region())
        return self._regions[within]

    def _trips_of(self, loop: Loop, within: Within) -> Size:
        if loop not in self._trips:
            trips, reason = None if loop.trips is None else self._bounds.in_any_trip(loop.trips, within), ""
            if trips is None:
                trips = self._new_symbol(loop.path[-1])
                reason = f"its trips are unknown, so {trips} stands for the most that a node in it runs"
            elif varying_in(loop.trips, within):
                reason = "its trips may change with those of the loop around it"
            self.caveats += [Caveat("macs", "bound", loop.path, reason)] if reason else []
            self._trips[loop] = trips
        return self._trips[loop]

    def _new_symbol(self, node: str) -> Size:
        name = "_".join(["trips", *re.findall("[0-9A-Za-z]+", node)])
        while name in self._names:
            name += "_"
        self._names.add(name)
        return symbol(name, 0)

    def _either(self, ways: dict[Branch, Size], within: Within) -> Size:
        """A way that is not listed has no products."""
        first = next(iter(ways))
        if len(ways) == first.ways and len(set(ways.values())) == 1:
            return ways[first]
        flags = [way.taken for way in ways if way.taken is not None and not varying_in(way.taken, within)]
        if len(flags) == len(ways):
            return sum_of(map(product_of, zip(flags, ways.values())))
        self.caveats.append(Caveat("macs", "bound", first.path, "the costliest branch is counted"))
        return maximum_of(ways.values())
