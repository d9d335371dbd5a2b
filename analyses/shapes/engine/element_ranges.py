"""Holds the extremes of integer tensors against the ranges that ops want their elements in."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from functools import lru_cache
from math import inf

from analyses.attributes import BadAttributeError
from analyses.framework.roles import Role
from analyses.shapes.algebra import Expr, Size, highest, lowest, unknown
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.call import Call, ElementRange, UnknownShape
from analyses.shapes.demands import Assumption, Caveat, ShapeError, recorded_demands
from analyses.shapes.engine.domain import ShapeDomain
from analyses.shapes.engine.evaluation import Outcome
from analyses.shapes.extremes.computing import is_integral, listed
from analyses.shapes.extremes.query import Extremes, Query, Span, Window, shape_of, whole
from analyses.shapes.facts import Fact
from analyses.shapes.state import is_reference
from analyses.shapes.values.dtypes import INTEGER_RANGES, fit

_MAX_DEPTH = 60
_MAX_QUERIES = 2_000
"""For one input of one op."""


class ElementChecker:
    """`facts` are those of the domain's solution, or of one iteration of its loops."""

    def __init__(self, domain: ShapeDomain, facts: Sequence[Fact]) -> None:
        self._domain, self._program, self._facts = domain, domain.program, facts
        self._found: dict[tuple[int, Window], Extremes] = {}
        self._displaced: set[tuple[int, Window]] = set()
        """Those whose forms still have the unknowns of the tensors that their elements were moved from."""
        self._queries = 0
        self.is_exhausted = False
        """Whether a search has met a limit."""
        self.sources: dict[int, None] = {}
        """The tensors with known values from which the extremes were worked out."""

    @property
    def inspected(self) -> set[int]:
        """The tensors whose facts and producers the checks so far depend on."""
        return {tensor for tensor, _ in self._found}

    def checked(self, node: int, outcome: Outcome) -> Outcome:
        """The outcome with demands on the elements that are sure to be there, and caveats on all others."""
        result = copy(outcome)
        with recorded_demands() as demands:
            for wanted in outcome.element_ranges:
                found = self._extremes(node, wanted)
                try:
                    wanted.require(found.held[:1], found.held[-1:])
                except ShapeError as error:
                    result.error = error.with_traceback(None)
                # Which indices to feed is the user's affair, so long as zeros would do.
                forms = [*map(_at_zero, found.forms)] if found.is_fed else found.forms
                reason = f"{wanted.reason}, and too little is known of the values"
                caveats = [Caveat(demand.condition, reason) for demand, _, _ in wanted.demands(forms, forms)]
                result.caveats = [*result.caveats, *caveats]
        result.demands = [*outcome.demands, *demands]
        return result

    def _extremes(self, node: int, wanted: ElementRange) -> Extremes:
        tensor = self._program.data(node)[wanted.operand]
        window, self._queries = whole(shape_of(self._facts[tensor])), 0
        if wanted.column is None:
            return self._find(tensor, window, 0)
        found = self._find(tensor, window and (*window[:-1], Span(wanted.column, 1)), 0)
        return found if window else found.some()

    def _find(self, tensor: int, window: Window, depth: int) -> Extremes:
        if (tensor, window) not in self._found:
            fact, found = self._facts[tensor], None
            self._queries += 1
            is_within_reach = depth < _MAX_DEPTH and self._queries < _MAX_QUERIES
            self.is_exhausted |= not is_within_reach
            if is_within_reach and is_integral(fact) and not (fact.failed or is_reference(fact)):
                found = listed(fact.elements, fact.static_shape or (), window)
                self.sources.update({tensor: None} if found else {})
                found = found or self._of_producer(tensor, window, depth + 1)
            self._found[tensor, window] = _as_stored(found, fact.dtype, window)
        return self._found[tensor, window]

    def _in_place(self, tensor: int, window: Window, depth: int) -> Extremes:
        """With unknowns of its own. Renaming is costly, so it waits until forms may be combined."""
        found = self._find(tensor, window, depth)
        if (tensor, window) in self._displaced:
            self._displaced.remove((tensor, window))
            found = self._found[tensor, window] = found.moved()
        return found

    def _of_producer(self, tensor: int, window: Window, depth: int) -> Extremes | None:
        program, facts, setting = self._program, self._facts, self._domain.setting
        node = program.producer(tensor)
        operator, operands = program.operators[node], program.data(node)
        if tensor in setting.given or tensor in setting.feeds:
            return Extremes((), (_any_element(facts[tensor].dtype),), is_fed=True)
        if setting.evaluator.is_custom(operator):
            return None
        if node in program.roles:
            parts = [self._of_copied(source, tensor, window, depth) for source in self._sources(tensor)]
            return parts[0] if len(parts) == 1 else Extremes.union([p._replace(held=()) for p in parts])
        if not (rule := setting.evaluator.rule_set(operator.domain).extremes.find(operator)):
            return None

        def moved_from(index: int, part: Window) -> Extremes:
            self._displaced.add((tensor, window))
            return self._find(operands[index], part, depth)

        query = Query(
            Call(operator, tuple([facts[x] for x in operands]), False, self._domain.state, setting.evaluator),
            [facts[output] for output in program.outputs(node)],
            tensor - program.starts[node],
            window,
            lambda index, part: self._in_place(operands[index], part, depth),
            moved_from,
            lambda part: self._find(tensor, part, depth),
        )
        with recorded_demands() as demands, suppress(UnknownShape, ShapeError, BadAttributeError):
            asked, found = self._queries, rule(query)
            if asked == self._queries:  # it makes its elements, as a range does
                self.sources.update({x: None for x in operands if facts[x].elements})
            return None if Assumption in map(type, demands) else found
        return None

    def _of_copied(self, source: int, tensor: int, window: Window, depth: int) -> Extremes:
        before, after = shape_of(self._facts[source]), shape_of(self._facts[tensor])
        if before == after:
            return self._in_place(source, window, depth)
        found = self._in_place(source, whole(before), depth)
        return found if window == whole(after) else found.some()

    def _sources(self, tensor: int) -> Sequence[int]:
        """What it is a copy of in this very iteration. Nothing is followed out of a loop."""
        program = self._program
        node, sources = program.producer(tensor), program.sources(tensor)
        if node in program.heads:
            entries, backs = sources[: program.heads[node]], sources[program.heads[node] :]
            sources = entries if all(self._hands_on(tensor, back) for back in backs) else ()
        is_exit = program.roles[node] is Role.EXIT
        return () if is_exit else [source for source in sources if not self._facts[source].dead]

    def _hands_on(self, head: int, back: int) -> bool:
        for _ in range(_MAX_DEPTH):
            if back == head or back in self._domain.setting.feeds:
                break
            if len(sources := self._program.sources(back)) != 1:
                return False
            (back,) = sources
        return back == head


def _as_stored(found: Extremes | None, dtype: str | None, window: Window) -> Extremes:
    """Nothing is known of a tensor in which an element may have overflowed."""
    if found is None or not found.forms or not all(_fits(size, dtype) for size in found.held + found.forms):
        return Extremes((), (_any_element(dtype),))
    if found.only_element is not None:
        return Extremes.uniform(found.only_element)
    is_point = bool(window) and all(span.length == 1 for span in window)
    return Extremes.uniform(found.held[0]) if is_point and found.held else found


@lru_cache(maxsize=256)
def _fits(size: Size, dtype: str | None) -> bool:
    if dtype not in INTEGER_RANGES:
        return 0 <= lowest(size) <= highest(size) <= 1
    low, high = INTEGER_RANGES[dtype]
    bounds = [bound for bound in (lowest(size), highest(size)) if abs(bound) != inf]
    return fit(size, dtype) == size and all(low <= bound <= high for bound in bounds)


def _any_element(dtype: str | None) -> Size:
    """A wide integer gets no bounds, since arithmetic on it would then seem to overflow."""
    low, high = (0, 1) if dtype == "bool" else INTEGER_RANGES.get(dtype or "", (-inf, inf))
    return unknown(low, high) if high < 2**16 else unknown(low and -inf)


def _at_zero(form: Size) -> Size:
    try:
        return substitute(form, dict.fromkeys(form.symbols, 0)) if isinstance(form, Expr) else form
    except ZeroDivisionError:
        return form
