"""The loops and branches around each node, be they bodies or made of Switch and Merge."""

from collections.abc import Sequence
from functools import cache, cached_property

from analyses.framework.guards import Guard, Guards, Predicate
from analyses.framework.roles import Role
from analyses.shapes.algebra import Expr, Size, equals
from analyses.shapes.algebra.expression import bare
from analyses.shapes.algebra.substitution import defined_everywhere, substitute
from analyses.shapes.algebra.terms import Symbol
from analyses.shapes.containers import ListContents
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.counters import Counters
from analyses.shapes.facts import Fact
from analyses.shapes.operations.records import Branch, Loop
from analyses.shapes.state import is_reference
from analyses.shapes.values.tensors import only_element


class Nesting:
    def __init__(self, analysis: Analysis, facts: Sequence[Fact]) -> None:
        self._analysis, self._program, self._facts = analysis, analysis.program, facts
        self._is_flat = not self._program.heads and Role.SWITCH not in self._program.roles.values()
        # No way counts as dead here, so that a loop which is sure to be entered has a predicate too.
        self._guards = Guards(
            self._program,
            may_differ=analysis.request.feeds.__contains__,
            may_change=lambda tensor: is_reference(facts[tensor]),
        )
        self._around: dict[tuple[Guard, Guard, int], tuple[Loop | Branch, ...]] = {}
        self._loops: dict[Guard, Loop] = {}
        self._varying = cache(self._made_within)
        self._widened = cache(self._widen)

    def around(self, node: int) -> tuple[Loop | Branch, ...]:
        if self._is_flat:
            return ()
        guard, repeats, depth = key = (
            self._guards.nodes[node],
            self._guards.repeats[node],
            self._program.depths[node],
        )
        if key in self._around:
            return self._around[key]
        found, is_shared = list[Loop | Branch](), True
        for level in range(depth + 1):
            going = frozenset(each for each in repeats if each.depth == level and each in self._continuing)
            if level:
                found.append(self._loop(going, guard, node, level))
                is_shared &= bool(going)
            choices = [each for each in guard - going if each.depth == level]
            found += filter(None, [self._branch(each, node) for each in sorted(choices, key=self._place)])
        if is_shared and not self._is_fed_under_guard:
            self._around[key] = tuple(found)
        return tuple(found)

    def fact(self, tensor: int) -> Fact:
        """A branch may narrow a symbol. That is undone, since sizes from several branches will meet."""
        fact = self._facts[tensor]
        return fact if self._is_flat or not self._guards.tensors[tensor] else self._widened(fact)

    def _loop(self, going: Guard, guard: Guard, node: int, depth: int) -> Loop:
        if len(going) != 1:
            return Loop(self._program.path(node), None, self._varying(depth))
        if going not in self._loops:
            (predicate,) = going
            switch = self._guards.switch_of(predicate)
            trips = None if switch is None else self._trips(predicate, switch)
            path = self._program.path(node if switch is None else switch)
            self._loops[going] = Loop(path, self._general(trips), self._varying(depth))
        loop = self._loops[going]
        return loop if going <= guard or loop.trips is None else loop._replace(trips=loop.trips + 1)

    def _trips(self, predicate: Predicate, switch: int) -> Size | None:
        program = self._program
        if switch in program.helpers and (counted := program.counted.get(program.helpers[switch])):
            held = ListContents.of(fact := self._facts[counted[0]])
            return None if fact.failed else held.length if held else (fact.shape or (None,))[0]
        trips = self._counters.trips(predicate)
        return self._analysis.unifier.simplified(trips) if isinstance(trips, Expr) else trips

    def _branch(self, predicate: Predicate, node: int) -> Branch | None:
        """None if the way is always taken."""
        program, (selector, way, ways, _) = self._program, predicate
        switch = self._guards.switch_of(predicate)
        if switch is None or self._is_fed_under_guard:  # nothing says which other nodes this excludes
            return Branch(program.path(node), 0, 2, None)
        index = None if selector == program.starts[switch] else only_element(self._facts[selector])
        taken: Size | None = None
        if isinstance(index, Size) and not self._facts[selector].failed:
            flags = [equals(self._general(index) or 0, each).indicator() for each in range(ways - 1)]
            taken = self._general(flags[way] if way < ways - 1 else 1 - sum(flags))
        return None if taken == 1 else Branch(program.path(switch), way, ways, taken)

    def _place(self, predicate: Predicate) -> int:
        switch = self._guards.switch_of(predicate)
        return len(self._program.operators) if switch is None else self._program.schedule.positions[switch]

    def _widen(self, fact: Fact) -> Fact:
        return fact.map_sizes(self._general)

    def _general(self, size: Size | None) -> Size | None:
        """The size over each symbol's whole range. It has a value even where it is not computed."""
        if not isinstance(size, Expr):
            return size
        if not self._widest.keys() >= size.names:
            return None
        wide = {a: bare(b) * b.step // a.step for a in size.symbols if (b := self._widest[a.name]) is not a}
        general = defined_everywhere(substitute(size, wide))
        return None if isinstance(general, Expr) and general.anonymous else general

    def _made_within(self, depth: int) -> frozenset[str]:
        depths, origins = self._program.depths, self._analysis.symbols.origins
        return frozenset(name for name, origin in origins.items() if depths[origin.node] >= depth)

    @cached_property
    def _widest(self) -> dict[str, Symbol]:
        atoms = {atom for fact in set(self._facts) for atom in fact.symbols}
        return {a.name: a for a in sorted(atoms, key=lambda a: (a.step, a.low, -a.high), reverse=True)}

    @cached_property
    def _continuing(self) -> set[Predicate]:
        """The predicates under which a loop goes on."""
        program, found = self._program, set[Predicate]()
        for head, entries in program.heads.items():
            guards = [self._guards.tensors[back] for back in program.data(head)[entries:]]
            own = {each for guard in guards for each in guard if each.depth == program.depths[head]}
            found |= own if len(own) == 1 else set()
        return found

    @cached_property
    def _counters(self) -> Counters:
        return Counters(self._analysis.last, self._guards)

    @cached_property
    def _is_fed_under_guard(self) -> bool:
        """What follows a fed tensor runs whatever its guard says."""
        return any(self._guards.tensors[tensor] for tensor in self._analysis.request.feeds)
