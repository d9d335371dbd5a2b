"""Numbers the iterations of each loop, and writes its counters as a start plus a step times that number."""

from functools import cached_property
from math import inf

from analyses.framework.guards import Guard, Guards, Predicate
from analyses.shapes.algebra import Condition, Expr, Size, at_most, maximum, minimum, symbol
from analyses.shapes.algebra.clauses import clauses
from analyses.shapes.algebra.expression import bare
from analyses.shapes.algebra.substitution import defined_everywhere
from analyses.shapes.algebra.terms import Symbol
from analyses.shapes.engine.iterations import Iteration
from analyses.shapes.engine.passes import Pass
from analyses.shapes.facts import Fact
from analyses.shapes.values.tensors import only_element, scalar


class Counters:
    def __init__(self, latest: Pass, guards: Guards) -> None:
        self._latest, self._program, self._guards = latest, latest.program, guards
        self._loops: dict[Symbol, Guard] = {}
        """For the number of each loop's iteration, the guard under which another follows."""
        self._probe = Iteration(latest, self._any_value)
        self.numbered = Iteration(latest, self._closed_form)
        """Any iteration, in terms of its number."""

    def in_last_iteration(self, condition: Condition) -> Condition:
        """A condition over the facts of `numbered`, for each loop whose last iteration is known."""
        for _ in range(self._deepest):  # the trips of an inner loop may depend on an outer one's number
            ends = {atom: end for atom in condition.symbols if (end := self._last(atom)) is not None}
            condition = condition.substitute(ends)
        return condition

    def trips(self, predicate: Predicate) -> Size | None:
        """Of the loop that goes on while the predicate holds, if counters and steady sizes decide it."""
        tensor = self._guards.tensor_of(predicate)
        flag = None if tensor is None else only_element(self.numbered.fact(tensor))
        if not isinstance(flag, Expr):
            return None
        numbers = flag.symbols & self._loops.keys()
        if [self._loops[atom] for atom in numbers] != [{predicate}]:
            return None
        (number,), symbols = numbers, self._latest.domain.setting.symbols
        trips = self._counted_trips(number)
        if trips is None or symbols.made_within(flag.symbols, predicate.depth - 1):
            return None
        trips = maximum(trips, 0)
        for clause in clauses(at_most(1, defined_everywhere(flag))):
            trips *= 1 if number in clause.symbols else clause.indicator()
        return trips

    def _any_value(self, head: int, entry: Fact) -> Fact | None:
        """A symbol for a carried integer, to see what one iteration adds to it."""
        fact = self._latest.facts[self._program.starts[head]]
        is_open = fact.dtype in ("int32", "int64") and fact.shape == () and fact.elements is None
        return scalar(fact.dtype, symbol(f"~counter{head}", -inf)) if is_open else None

    def _closed_form(self, head: int, entry: Fact) -> Fact | None:
        program, first = self._program, only_element(entry)
        _, back, *others = program.data(head)
        if others or not isinstance(first, Size) or not self._any_value(head, entry):
            return None
        before, after = (only_element(self._probe.fact(x)) for x in (program.starts[head], back))
        guard = frozenset(each for each in self._guards.tensors[back] if each.depth == program.depths[head])
        if not (guard and isinstance(before, Expr) and isinstance(after, Size)):
            return None
        number = symbol(f"~iteration{sorted(guard)}", 0)
        assert isinstance(number, Expr)
        self._loops.update(dict.fromkeys(number.symbols, guard))
        return scalar(entry.dtype, first + step * number) if isinstance(step := after - before, int) else None

    def _last(self, number: Symbol) -> Size | None:
        trips = self._trips.get(number) if number not in self._loops else self._counted_trips(number)
        if trips is None or not all(map(self._is_steady, trips.symbols if isinstance(trips, Expr) else ())):
            return None
        return maximum(trips - 1, 0)

    def _is_steady(self, atom: Symbol) -> bool:
        """Whether it is an input's size, or the number of an outer loop's iteration."""
        return (
            atom in self._loops or atom in self._trips or self._latest.domain.setting.symbols.is_input(atom)
        )

    def _counted_trips(self, number: Symbol) -> Size | None:
        """If the loop goes on just while its counters are within limits."""
        (predicate, *others), counts = self._loops[number], list[Size]()
        tensor = self._guards.tensor_of(predicate)
        flag = None if tensor is None else only_element(self.numbered.fact(tensor))
        if others or (predicate.way, predicate.ways) != (1, 2) or not isinstance(flag, Expr):
            return None
        for clause in clauses(at_most(1, defined_everywhere(flag))):
            if number in clause.symbols:
                (margin, comparison), *alternatives = clause.relations
                fall = -margin.terms.get((number,), 0)
                first = margin + fall * bare(number)
                is_linear = isinstance(first, int) or number not in first.symbols
                if alternatives or comparison != ">=" or fall <= 0 or not is_linear:
                    return None
                counts.append(first // fall + 1)
        return minimum(*counts) if counts else None

    @cached_property
    def _trips(self) -> dict[Symbol, Size | None]:
        """For the loops that number their own iterations."""
        facts = self._latest.facts
        return {
            atom: (facts[trips].shape or (None,))[0]
            for earlier, trips in self._program.trips.items()
            for atom in facts[earlier].symbols
            if facts[earlier].shape == (bare(atom),)
        }

    @cached_property
    def _deepest(self) -> int:
        return max(self._program.depths)
