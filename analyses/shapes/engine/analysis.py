"""A whole shape analysis: solve, learn from what was demanded, and follow what that changes.

What is learned wakes the nodes that it concerns, on the worklist. But heads and cells keep what they once
held, so a pass from scratch follows. Another is made only for a tensor that gets its rank, which happens
once, or for a symbol that is replaced, which counts `_REPLACEMENTS` times. That bounds the passes.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from analyses.framework.program import Program
from analyses.framework.request import Request
from analyses.shapes.algebra import Expr, Size
from analyses.shapes.algebra.expression import bare
from analyses.shapes.algebra.shortening import Shortener
from analyses.shapes.algebra.statements import Statement
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import Symbol
from analyses.shapes.engine.branches import narrow_branches
from analyses.shapes.engine.domain import Setting
from analyses.shapes.engine.evaluation import Evaluator
from analyses.shapes.engine.inputs import Inputs
from analyses.shapes.engine.learning import Learner, News
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.engine.passes import Execution, Pass, solve_pass
from analyses.shapes.engine.unification import Claim, Unifier
from analyses.shapes.facts import Fact
from analyses.shapes.state import is_reference
from graph import TensorType

_MAX_PREMISES = 24
_REPLACEMENTS = 4
"""Its two bounds, its divisor and an equality. Two symbols could raise each other's bounds for ever."""


class Analysis(NamedTuple):
    program: Program
    request: Request
    inputs: Inputs
    symbols: SymbolTable
    execution: Execution
    unifier: Unifier
    claims: Iterable[Claim]
    ranks: Mapping[int, tuple[int, int]]
    first: Pass
    """The solution from the inputs alone."""
    last: Pass
    """The one that knows what was demanded."""
    facts: list[Fact]
    visits: int
    bound: int


def analyse(
    program: Program,
    request: Request,
    types: Mapping[int, TensorType],
    assume: Iterable[Statement],
    evaluator: Evaluator,
) -> Analysis:
    symbols = SymbolTable(program)
    imposed = _Imposed(program, request, symbols, inputs := Inputs(program, symbols, types, assume))
    setting = Setting(
        evaluator, symbols, imposed.given, imposed.overridden, imposed.override, feeds=request.feeds
    )
    first = last = solve_pass(program, setting)
    setting = setting._replace(earlier_writes=first.domain.state.lasting_writes)
    execution = Execution(program, request, first.facts)
    learner = Learner(symbols, request.feeds, execution)
    visits = bound = 0
    while True:
        news = imposed.fresh(learner.learn_from_all(last, last is first))
        is_settled = not news.ranked and not learner.could_tell_more(last, news.replaced)
        while not is_settled and (woken := imposed.adopt(learner, news)) and last is not first:
            news = imposed.fresh(learner.learn_from(last, last.solution.revisit(woken)))
        visits, bound = visits + last.solution.visits, bound + last.solution.bound
        if is_settled:
            break
        last = solve_pass(program, setting)
        execution.follow(last.facts)
    unifier = learner.unifier
    facts = unifier.substituted(last.facts)
    facts = shortened_facts(facts, inputs, unifier, learner.claims)
    facts = narrow_branches(program, symbols, execution.guards, learner.guarded_claims(last), facts)
    learned = unifier, learner.claims, learner.ranks
    return Analysis(program, request, inputs, symbols, execution, *learned, first, last, facts, visits, bound)


def shortened_facts(
    facts: list[Fact], inputs: Inputs, unifier: Unifier, claims: Iterable[Claim]
) -> list[Fact]:
    """The facts in the light of the requirements that replace no symbol."""
    premises = inputs.premises(inputs.current(unifier)) if inputs.others else []
    for claim in claims:
        with suppress(ZeroDivisionError):
            left = claim.demand.condition.substitute(unifier.solved)
            is_required = left.relations and all(atom.name in inputs.sizes for atom in left.symbols)
            premises += [left] if is_required and not unifier.is_disputed(claim) else []
    if not 0 < len(premises := list(dict.fromkeys(premises))) <= _MAX_PREMISES:
        return facts
    shortener = Shortener(premises)
    shorten = cache(shortener.shorten)
    changed = {
        f: f.map_sizes(shorten) for f in dict.fromkeys(facts) if not shortener.symbols.isdisjoint(f.symbols)
    }
    return list(map(changed.get, facts, facts))


class _Imposed:
    """What a pass takes from outside the rules: inputs, feeds, and all that was learned before it."""

    def __init__(self, program: Program, request: Request, symbols: SymbolTable, inputs: Inputs) -> None:
        self.given = dict(inputs.facts)
        self.overridden = set(request.feeds)
        self._program = program
        self._feeds = request.feeds
        self._symbols = symbols
        self._inputs = inputs
        self._ranks: dict[int, int] = {}
        self._solved: Mapping[Symbol, Size] = {}
        self._replacements: Counter[str] = Counter()

    def fresh(self, news: News) -> News:
        """The news without the symbols that have had their turns."""
        for name in {atom.name for atom in news.replaced}:
            self._replacements[name] += 1
        return News(news.ranked, {a for a in news.replaced if self._replacements[a.name] <= _REPLACEMENTS})

    def adopt(self, learner: Learner, news: News) -> set[int]:
        """Impose all that was learned so far. Returns the nodes that now give something else."""
        self._ranks.update({tensor: learner.ranks[tensor][0] for tensor in news.ranked})
        self.overridden.update(news.ranked)
        changed = set(news.ranked)
        if learner.unifier.solved.keys() != self._solved.keys() or learner.unifier.premises:
            self._solved = learner.unifier.solved
            self._symbols.learn(_by_name(self._solved))
            facts = dict(zip(self.given, learner.unifier.substituted(list(self._inputs.facts.values()))))
            changed.update(tensor for tensor, fact in facts.items() if fact is not self.given[tensor])
            self.given.update(facts)
        if not news.ranked and not news.replaced:
            return set()
        origins = self._symbols.origins
        return {*map(self._program.producer, changed), *(origins[atom.name].node for atom in news.replaced)}

    def override(self, tensor: int, fact: Fact) -> Fact:
        if tensor in self._feeds:
            dtype = fact.dtype or self._program.declared_dtype(tensor)
            fact = Fact(dtype, fact.shape if self._feeds[tensor] else None)
        if tensor not in self._ranks or fact.shape is not None or fact.dead or is_reference(fact):
            return fact
        axes = range(self._ranks[tensor])
        if tensor in self.given:
            return fact.with_shape(
                [substitute(self._inputs.axis(tensor, axis), self._solved) for axis in axes]
            )
        node = self._program.producer(tensor)
        port = tensor - self._program.starts[node]
        return fact.with_shape([self._symbols.size("data", node, port, axis) for axis in axes])


def _by_name(solved: Mapping[Symbol, Size]) -> dict[str, Size]:
    """A symbol that a replacement uses must stay the same object when its node names it again."""
    sizes: dict[str, Size] = {}
    for atom, size in solved.items():
        sizes.setdefault(atom.name, size * atom.step)
    for size in solved.values():
        for atom in size.symbols if isinstance(size, Expr) else ():
            sizes.setdefault(atom.name, bare(atom) * atom.step)
    return sizes
