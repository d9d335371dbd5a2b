"""A whole shape analysis: solve, unify what was demanded, and solve again if that tells the rules more."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from analyses.flow import Program, Role
from analyses.shapes.algebra import Expr, Size
from analyses.shapes.algebra.expression import bare
from analyses.shapes.algebra.narrowing import bounded_below
from analyses.shapes.algebra.premises import is_polynomial
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import Symbol
from analyses.shapes.demands import Demand
from analyses.shapes.engine.branches import narrow_branches
from analyses.shapes.engine.evaluation import Evaluator
from analyses.shapes.engine.inputs import Inputs
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.engine.ranks import implied_ranks
from analyses.shapes.engine.request import Request
from analyses.shapes.engine.running import Running
from analyses.shapes.engine.solution import Override, Solution
from analyses.shapes.engine.summaries import Summaries
from analyses.shapes.engine.tensorflow_idioms import Idioms
from analyses.shapes.engine.unification import Claim, Unifier
from analyses.shapes.facts import Fact
from analyses.shapes.state import Write, is_reference

_DECIDING = (Role.SWITCH, Role.MERGE, Role.CHOOSE)
_MAX_PASSES = 6
"""Each pass is sound on its own, so stopping early only leaves something unknown."""


class Analysis:
    """`first` is the solution from the inputs alone, and `last` the one that knows what was demanded."""

    def __init__(
        self, program: Program, request: Request, assume: Iterable[str], evaluator: Evaluator
    ) -> None:
        self.program = program
        self.request = request
        self.symbols = SymbolTable(program)
        self.inputs = Inputs(program, self.symbols, request.types, assume)
        self.running = Running(program, request)
        self.unifier = Unifier(self.symbols.origins)
        self.claims: dict[Claim, None] = {}
        """All that was demanded by nodes that are sure to run, in order."""
        self.ranks: dict[int, tuple[int, int]] = {}
        """Tensors whose rank follows only from a demand, each with that rank and the node that demands it."""
        self.visits = self.bound = 0
        self.evaluator = evaluator
        self._summaries = Summaries(evaluator)
        self._guarded: list[int] = []
        self.first = self.last = self._solve()
        for passes in range(1, _MAX_PASSES + 1):
            if not self._learn() or passes == _MAX_PASSES:
                break
            self.last = self._solve(self.first.lasting_writes)
        facts, guards = self.unifier.substituted(self.last.facts), self.running.guards
        self.facts = narrow_branches(program, self.symbols, guards, self._guarded_claims(), facts)

    def _solve(self, earlier_writes: Iterable[Write] = ()) -> Solution:
        self.symbols.learn(self._sizes_by_name())
        given = dict(zip(self.inputs.facts, self.unifier.substituted(list(self.inputs.facts.values()))))
        overrides: dict[int, Override] = {
            tensor: partial(self._override, tensor) for tensor in (*self.request.feeds, *self.ranks)
        }
        summarize = self._summaries.summarize
        solution = Solution(
            self.program, self.evaluator, self.symbols, given, overrides, summarize, earlier_writes
        )
        self.visits += solution.visits
        self.bound += solution.bound
        self.running.follow(solution.facts)
        return solution

    def _override(self, tensor: int, fact: Fact) -> Fact:
        node = self.program.producer(tensor)
        port = tensor - self.program.starts[node]
        if tensor in self.request.feeds:
            dtype = fact.dtype or self.program.operators[node].output_dtypes[port]
            fact = Fact(dtype, fact.shape if self.request.feeds[tensor] else None)
        if tensor not in self.ranks or fact.shape is not None or fact.dead or is_reference(fact):
            return fact
        axes = range(self.ranks[tensor][0])
        if tensor in self.inputs.facts:
            sizes = [self.inputs.axis(tensor, axis) for axis in axes]
            return fact.with_shape([substitute(size, self.unifier.solved) for size in sizes])
        return fact.with_shape([self.symbols.size("data", node, port, axis) for axis in axes])

    def _learn(self) -> bool:
        """Unify the last solution's demands. Says whether solving again could tell more."""
        solution = self.last
        sure, self._guarded = self.running.asking(solution.outcomes)
        known_ranks = len(self.ranks)
        claims: dict[object, Claim] = {}
        idioms = Idioms(self.program, solution.facts, self.request.feeds)
        paddings = idioms.padded_sizes(solution.named_demands)
        padded = [(node, demand) for node, demand in paddings if self.running.is_sure(node)]
        for node, demand in (*self._demands(sure), *padded):
            if demand.condition not in claims and _is_named(demand):
                claims[demand.condition] = Claim(node, demand)
        for node in (*sure, *self._guarded):
            self._learn_ranks(node)
        for node in idioms.whole_reductions():
            self.ranks.setdefault(self.program.starts[node], (0, node))
        self.claims.update(dict.fromkeys(claims.values()))
        telling = list(claims.values())
        if self._only_bound_idle_symbols(telling):
            telling.clear()
        replaced = self.unifier.add(telling, self.program.seniority)
        if len(self.ranks) > known_ranks or not replaced:
            return len(self.ranks) > known_ranks
        solved = self.unifier.solved
        narrowed = all(
            isinstance(size := solved[atom], Expr) and size.names == {atom.name} for atom in replaced
        )
        return self._lost_something_to(replaced, narrowed)

    def _sizes_by_name(self) -> dict[str, Size]:
        """A symbol that a replacement uses must stay the same object when its node names it again."""
        sizes: dict[str, Size] = {}
        for atom, size in self.unifier.solved.items():
            sizes.setdefault(atom.name, size * atom.step)
        for size in self.unifier.solved.values():
            for atom in size.symbols if isinstance(size, Expr) else ():
                sizes.setdefault(atom.name, bare(atom) * atom.step)
        return sizes

    def _only_bound_idle_symbols(self, claims: Sequence[Claim]) -> bool:
        """Whether each claim is a lower bound on a size made in the graph, which nothing has a use for."""
        atoms = [bounded_below(claim.demand.condition) for claim in claims]
        made = {atom for atom in atoms if atom and self.symbols.origins[atom.name].kind != "input"}
        if not made or not made.issuperset(atoms) or self._guarded or self.last is not self.first:
            return False
        facts = [fact for fact in set(self.last.facts) if not made.isdisjoint(fact.symbols)]
        is_plain = all(is_polynomial(size) for fact in facts for size in fact.expressions())
        return is_plain and not self._lost_something_to(made, only_narrowed=True)

    def _lost_something_to(self, replaced: set[Symbol], only_narrowed: bool) -> bool:
        """Whether a node that met one of these symbols left anything open.

        If none did, the facts are exact expressions, and substituting in them is as good as solving again.
        """
        program, solution = self.program, self.last
        facts, roles = solution.facts, program.roles
        touched = {fact for fact in set(facts) if not replaced.isdisjoint(fact.symbols)}
        undecided = {node for node, role in roles.items() if role in _DECIDING}
        if only_narrowed:
            undecided -= program.heads.keys()  # a narrower range does not stop an axis from varying
        undecided.update(solution.named_demands)
        undecided.update([program.producer(t) for t, fact in enumerate(facts[:-1]) if fact.shape is None])
        return any(
            facts[tensor] in touched
            for node in undecided
            for tensor in program.operands[node][roles.get(node) is Role.SWITCH :]
        )

    def _demands(self, nodes: Iterable[int]) -> list[tuple[int, Demand]]:
        return [(node, demand) for node in nodes for demand in self.last.demands(node)]

    def _learn_ranks(self, node: int) -> None:
        """A rank that is demanded under a guard goes no further back than the guard does."""
        guards = self.running.guards
        for index, needed in self.last.outcomes[node].ranks:
            operand = self.program.operands[node][index]
            for tensor, rank in implied_ranks(self.last, self.request.feeds, operand, needed):
                is_outside = guards.is_conditional(node) and not guards.nodes[node] <= guards.tensors[tensor]
                if is_outside or tensor in self.ranks:
                    break
                self.ranks[tensor] = rank, node

    def _guarded_claims(self) -> Iterator[Claim]:
        for node, demand in self._demands(self._guarded):
            if _is_named(demand):
                with suppress(ZeroDivisionError):
                    condition = demand.condition.substitute(self.unifier.solved)
                    yield Claim(node, Demand(condition, demand.reason))


def _is_named(demand: Demand) -> bool:
    return not any(atom.anonymous for atom in demand.condition.symbols)
