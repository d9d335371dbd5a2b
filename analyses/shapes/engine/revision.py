"""Takes a finished analysis through edits of its top-level graph, at the cost of the nodes that they reach.

What an analysis learns follows from the conditions that are demanded, in their order. While these stay the
same in its first pass and its last, so does `requires`, and each fact is a function of its node's inputs.
Any edit for which that might not hold raises `UnfollowedError`, and the revision is then of no further use.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from heapq import heappop, heappush
from os import urandom
from typing import Generic, TypeVar

from analyses.framework.expansion import has_bodies
from analyses.shapes.algebra import Condition
from analyses.shapes.algebra.expression import bare, symbol_atom
from analyses.shapes.algebra.premises import is_polynomial
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.demands import Demand
from analyses.shapes.engine.analysis import Analysis, shortened_facts
from analyses.shapes.engine.element_ranges import ElementChecker
from analyses.shapes.engine.evaluation import Outcome
from analyses.shapes.engine.passes import Pass
from analyses.shapes.extremes.computing import is_integral
from analyses.shapes.facts import DEAD, Fact, without_error_bounds
from graph import ABSENT, Operator
from lattice.numbering import reachable

N = TypeVar("N", bound=Hashable)
V = TypeVar("V", bound=Hashable)

_SPACING = 1 << 20
"""Between the levels of neighbours, so that a new node seldom moves those after it."""
_SPARE_NODES = 1000
_VISITS_PER_NODE = 8
_BLANK = Outcome(())
_BLANK.is_plain = True


class UnfollowedError(Exception):
    """Only a whole analysis can say what an edit leads to."""


class Revision(Generic[N, V]):
    """The caller has keys for the graph's `nodes`, in order, and `values` has the numbers of its tensors.

    The analysis is changed in place: a new node gets the next number, and a removed one keeps its own.
    """

    def __init__(self, analysis: Analysis, nodes: Sequence[N], values: Mapping[V, int]) -> None:
        program, graph = analysis.program, analysis.program.graph
        self.tensors = dict(values)
        self._analysis, self._program = analysis, program
        self._passes = list(dict.fromkeys((analysis.first, analysis.last)))
        self._keys = dict(enumerate(nodes))
        self._numbers = {key: node for node, key in self._keys.items()}
        self._values = {tensor: value for value, tensor in values.items()}
        self._levels = {node: place * _SPACING for place, node in enumerate(program.schedule.order)}
        self._readers = defaultdict[int, set[int]](set)
        for node, operands in enumerate(graph.operands):
            for tensor in operands:
                self._readers[tensor].add(node)
        self._pinned = _before_bodies(analysis)
        self._is_followable = _is_followable(analysis)
        self._capacity = 2 * len(program.operators) + _SPARE_NODES
        self._finished = dict(zip(analysis.last.facts[: len(graph.tensor_names)], analysis.facts))
        self._demanding = {n for each in self._passes for n in self._keys if _asks(each.outcomes[n])}
        self._demanded = self._conditions(sorted(self._demanding))
        self._checks: dict[int, set[int] | None] = {
            node: None for each in self._passes for node in self._keys if each.outcomes[node].element_ranges
        }
        """The nodes that check indices, each with the tensors that it looks at once these are known."""
        self._pending: set[int] = set()
        self._reached: set[int] = set()
        self._lost: list[int] = []
        self._are_demands_stale = False
        self._owner = ""

    def fact(self, value: V) -> Fact:
        analysis = self._analysis
        fact = analysis.last.facts[self.tensors[value]]
        if fact not in self._finished:
            learned = analysis.inputs, analysis.unifier, analysis.claims
            (self._finished[fact],) = shortened_facts(analysis.unifier.substituted([fact]), *learned)
        return self.owned(without_error_bounds([self._finished[fact]])[0])

    def owned(self, fact: Fact) -> Fact:
        """An edited graph is another graph: a size that it computes need not be what it was."""
        renewed = {
            atom: bare(symbol_atom(atom.name, atom.low, atom.high, atom.step, self._owner))
            for atom in fact.symbols
            if atom.owner and self._owner
        }
        return fact.map_sizes(lambda size: substitute(size, renewed)) if renewed else fact

    def readers(self, key: N) -> list[N]:
        """The nodes that read its outputs, as far as has been told."""
        outputs = self._program.outputs(self._numbers[key]) if key in self._numbers else ()
        return [self._keys[node] for tensor in outputs for node in self._readers[tensor]]

    def believing(self) -> list[N]:
        """The nodes for whose outputs the stored types may count."""
        outcomes = self._analysis.first.outcomes
        return [
            key for node, key in self._keys.items() if node in self._pinned or not outcomes[node].has_rule
        ]

    def add(self, key: N, operator: Operator, outputs: Sequence[V | None]) -> None:
        """It has no operands until it is connected."""
        program = self._program
        node, start = len(program.operators), program.starts[-1]
        _follow_if(
            self._is_followable and node < self._capacity and not has_bodies(program.dialect, operator)
        )
        program.operators.append(operator)
        program.operands.append(())
        program.starts.append(start + len(outputs))
        if (construct := program.dialect.find(operator)) and construct.role:
            program.roles[node] = construct.role
        for each in self._passes:
            each.facts[start:start] = [DEAD] * len(outputs)
            each.outcomes.append(_BLANK)
        for tensor, value in enumerate(outputs, start):
            if value is not None:
                self.tensors[value], self._values[tensor] = tensor, value
        self._keys[node], self._numbers[key], self._levels[node] = key, node, 0
        self._pending.add(node)

    def connect(self, key: N, inputs: Sequence[V | None]) -> None:
        _follow_if(all(value is None or value in self.tensors for value in inputs))
        self._rewire(node := self._numbers[key], [ABSENT if x is None else self.tensors[x] for x in inputs])
        self._pending.add(node)

    def remove(self, key: N) -> None:
        self._rewire(node := self._numbers.pop(key), ())
        for each in self._passes:
            self._replace(each, node, _BLANK)
        for tensor in self._program.outputs(node):
            self._lost.append(tensor)
            if tensor in self._values:
                del self.tensors[self._values.pop(tensor)]
        del self._keys[node]

    def settle(self, order: Iterable[N], may_have_moved: bool) -> None:
        """`order` has the nodes as they stand now. It is read only if the demands may differ."""
        _follow_if(not any(self._readers.pop(tensor, None) for tensor in self._lost))
        self._propagate()
        self._owner = urandom(8).hex() if self._reached else self._owner
        self._check_indices()
        if self._are_demands_stale or may_have_moved:
            demanding = {self._keys[node]: node for node in self._demanding & self._keys.keys()}
            nodes = [demanding[key] for key in filter(demanding.__contains__, order)]
            _follow_if(self._conditions(nodes) == self._demanded)
        self._pending, self._reached, self._lost, self._are_demands_stale = set(), set(), [], False

    def _rewire(self, node: int, operands: Sequence[int]) -> None:
        _follow_if(self._is_followable and node not in self._pinned)
        for tensor in self._program.operands[node]:
            self._readers[tensor].discard(node)
        for tensor in operands:
            self._readers[tensor].add(node)
        self._program.operands[node] = tuple(operands)
        self._reached.add(node)

    def _propagate(self) -> None:
        """A node waits until its level is above its producers', so that it meets only final facts."""
        program, levels = self._program, self._levels
        waiting = self._pending & self._keys.keys()
        heap = sorted((levels[node], node) for node in waiting)
        for _ in range(_VISITS_PER_NODE * self._capacity):  # the levels on a cycle would rise for ever
            if not heap:
                return
            waiting.remove(node := heappop(heap)[1])
            readers = {reader for tensor in program.outputs(node) for reader in self._readers[tensor]}
            above = max([levels[program.producer(x)] for x in program.operands[node] if x >= 0], default=-1)
            if above >= levels[node]:
                levels[node] = above + 1
                woken = {node, *(reader for reader in readers if levels[reader] <= levels[node])}
            else:
                changes = [self._evaluate(each, node) for each in self._passes]
                woken = readers if any(changes) else set()
                self._reached.add(node)
            for other in woken - waiting:
                waiting.add(other)
                heappush(heap, (levels[other], other))
        raise UnfollowedError

    def _evaluate(self, solved: Pass, node: int) -> bool:
        """Says whether a fact changed."""
        program, facts, outcome = self._program, solved.facts, _outcome(solved, node)
        if outcome.facts is solved.outcomes[node].facts:  # the same call, but a rank may go back another way
            _follow_if(all(facts[x].shape is not None for x in program.operands[node] if x >= 0))
            return False
        self._replace(solved, node, outcome)
        outputs = slice(program.starts[node], program.starts[node + 1])
        before, facts[outputs] = facts[outputs], outcome.facts
        return before != facts[outputs]

    def _replace(self, solved: Pass, node: int, outcome: Outcome) -> None:
        _follow_if(self._is_ordinary(solved.outcomes[node]) and self._is_ordinary(outcome))
        self._record(solved, node, outcome)
        if outcome.element_ranges:
            self._checks[node] = None

    def _record(self, solved: Pass, node: int, outcome: Outcome) -> None:
        before, solved.outcomes[node] = solved.outcomes[node], outcome
        if _asks(before) != _asks(outcome):
            self._demanding.add(node)
            self._are_demands_stale = True

    def _check_indices(self) -> None:
        """These checks look upstream through integer tensors, at more than their facts.

        A whole analysis lets them share what they find, which makes no difference unless one meets a limit.
        """
        tensors = [tensor for node in self._reached for tensor in self._program.outputs(node)]
        integral = {x for x in tensors if any(is_integral(each.facts[x]) for each in self._passes)}
        if not integral and self._reached.isdisjoint(self._checks):
            return
        for node, inspected in list(self._checks.items()):
            if inspected is None or node in self._reached or not inspected.isdisjoint(integral):
                del self._checks[node]
                for solved in (each for each in self._passes if each.outcomes[node].element_ranges):
                    checker = ElementChecker(solved.domain, solved.facts)
                    outcome = checker.checked(node, _outcome(solved, node))
                    is_as_named = outcome.is_plain or outcome.demands == solved.outcomes[node].demands
                    _follow_if(is_as_named and not checker.is_exhausted)
                    self._record(solved, node, outcome)
                    self._checks[node] = checker.inspected.union(self._checks.get(node) or ())

    def _is_ordinary(self, outcome: Outcome) -> bool:
        """Whether it has no say in what is learned, or in how often the program is solved, but by demands."""
        if not outcome.is_plain or outcome.ranks or outcome.result_rank is not None:
            return False
        is_input = self._analysis.symbols.is_input
        return all(
            fact.dtype
            and fact.shape is not None
            and (all(map(is_input, fact.symbols)) or all(map(is_polynomial, fact.expressions())))
            for fact in outcome.facts
        )

    def _conditions(self, nodes: Sequence[int]) -> tuple[list[list[Condition]], set[Condition]]:
        """What each pass demands of named symbols, in order, and what the rules assume."""
        demanded, assumed = [], set[Condition]()
        for each in self._passes:
            found = dict.fromkeys(demand.condition for node in nodes for demand in each.domain.demands(node))
            demanded.append([c for c in found if not any(atom.anonymous for atom in c.symbols)])
            assumed.update(limit.condition for node in nodes for limit in each.outcomes[node].assumptions)
        return demanded, assumed


def _follow_if(is_safe: object) -> None:
    if not is_safe:
        raise UnfollowedError


def _asks(outcome: Outcome) -> list[Demand]:
    return [*outcome.demands, *outcome.assumptions]


def _outcome(solved: Pass, node: int) -> Outcome:
    """What the rule gives, before any check of indices."""
    program, evaluator = solved.program, solved.domain.setting.evaluator
    call = program.operators[node], tuple([solved.facts[tensor] for tensor in program.operands[node]])
    if call not in evaluator.memo:
        evaluator.evaluate(*call, solved.domain.state)
        _follow_if(call in evaluator.memo)  # else the rule has used state
    return evaluator.memo[call]


def _before_bodies(analysis: Analysis) -> set[int]:
    """The nodes with bodies and all that leads to them, where guards and counters look at the wiring."""
    graph, dialect = analysis.program.graph, analysis.program.dialect
    holding = {operator for operator in set(graph.operators) if has_bodies(dialect, operator)}
    if not holding:
        return set()
    sources = [[graph.producer(x) for x in operands if x >= 0] for operands in graph.operands]
    return reachable(sources, [node for node, operator in enumerate(graph.operators) if operator in holding])


def _is_followable(analysis: Analysis) -> bool:
    """Not after a pass that is no longer at hand, nor if the shape of the whole graph had a say."""
    program, origins = analysis.program, analysis.symbols.origins
    made = {name for name, origin in origins.items() if origin.kind != "input"}
    guards = analysis.execution.guards.tensors[: len(program.graph.tensor_names)] if program.held else ()
    return (
        analysis.visits == sum(each.solution.visits for each in {analysis.first, analysis.last})
        and not analysis.unifier.contradictions  # which are laid at the deepest node
        and not any(name.rpartition("_")[0] in made for name in made)  # who came first got the plain name
        and not any(guards)
    )
