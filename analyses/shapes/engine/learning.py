"""What the demands of nodes teach about the whole graph: the sizes of symbols, and the ranks of tensors."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from analyses.framework.roles import Role
from analyses.shapes.algebra import Expr, equals
from analyses.shapes.algebra.clauses import clauses
from analyses.shapes.algebra.narrowing import bounded_below
from analyses.shapes.algebra.premises import is_polynomial
from analyses.shapes.algebra.terms import Symbol
from analyses.shapes.demands import Demand
from analyses.shapes.engine.ceilings import claims_on_ceilings
from analyses.shapes.engine.guard_conditions import GuardedClaims
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.engine.passes import Execution, Pass, is_demanding
from analyses.shapes.engine.ranks import implied_ranks
from analyses.shapes.engine.unification import Claim, Unifier
from analyses.shapes.rule_set import Implied, Wiring

_DECIDING = (Role.SWITCH, Role.MERGE, Role.CHOOSE)


class News(NamedTuple):
    ranked: Sequence[int]
    replaced: set[Symbol]


class Learner:
    def __init__(self, symbols: SymbolTable, feeds: Collection[int], execution: Execution) -> None:
        self.unifier = Unifier(symbols.origins)
        self.claims: dict[Claim, None] = {}
        """All that was demanded by nodes that are sure to run, in order."""
        self.ranks: dict[int, tuple[int, int]] = {}
        """Tensors whose rank follows only from a demand, each with that rank and the node that demands it."""
        self._symbols = symbols
        self._feeds = feeds
        self._execution = execution
        self._guarded: Sequence[int] = ()

    def learn_from_all(self, latest: Pass, is_first: bool) -> News:
        sure, self._guarded = self._execution.by_certainty(latest.demanding)
        claims, ranked = self._claims(latest, sure), self._ranks(latest, [*sure, *self._guarded])
        for node, demand, rank in self._implied_by_idioms(latest):
            if demand and self._execution.is_sure(node) and _is_named(demand):
                claims.append(Claim(node, demand))
            if rank is not None and (tensor := latest.program.starts[node]) not in self.ranks:
                self.ranks[tensor] = rank, node
                ranked.append(tensor)
        claims += GuardedClaims(latest, self._execution.guards).of(self._guarded)
        claims += [*self._rank_claims(latest), *claims_on_ceilings(latest, self._execution, claims)]
        self.claims.update(dict.fromkeys(claims))
        if is_first and not self._guarded and self._only_bound_idle_symbols(latest, claims):
            claims = []
        return News(ranked, self.unifier.add(claims, latest.program.dependency_order))

    def learn_from(self, latest: Pass, nodes: Iterable[int]) -> News:
        sure, guarded = self._execution.by_certainty(n for n in nodes if is_demanding(latest.outcomes[n]))
        self.claims.update(dict.fromkeys(claims := self._claims(latest, sure)))
        ranked = self._ranks(latest, [*sure, *guarded])
        return News(ranked, self.unifier.add(claims, latest.program.dependency_order))

    def could_tell_more(self, latest: Pass, replaced: set[Symbol]) -> bool:
        """Whether solving again could give more than substituting for these symbols does."""
        solved = self.unifier.solved
        narrowed = all(
            isinstance(size := solved[atom], Expr) and size.names == {atom.name} for atom in replaced
        )
        return bool(replaced) and _lost_something_to(latest, replaced, narrowed)

    def guarded_claims(self, latest: Pass) -> Iterator[Claim]:
        """The demands of the nodes that run only if a guard passes, in the light of all that was learned."""
        for node in filter(self._execution.guards.is_exact, self._guarded):
            for demand in filter(_is_named, latest.domain.demands(node)):
                with suppress(ZeroDivisionError):
                    yield Claim(node, Demand(demand.condition.substitute(self.unifier.solved), demand.reason))

    def _claims(self, latest: Pass, nodes: Iterable[int]) -> list[Claim]:
        claims: dict[object, Claim] = {}
        for node in nodes:
            for demand in latest.domain.demands(node):
                if demand.condition not in claims and _is_named(demand):
                    claims[demand.condition] = Claim(node, demand)
        return list(claims.values())

    def _ranks(self, latest: Pass, nodes: Iterable[int]) -> list[int]:
        """Returns the tensors that are newly ranked. A rank demanded under a guard stays under that guard."""
        guards, ranked = self._execution.guards, []
        for node in (node for node in nodes if not guards.is_conditional(node) or guards.is_exact(node)):
            for index, needed in latest.outcomes[node].ranks:
                for tensor, rank in implied_ranks(
                    latest, self._feeds, latest.program.operands[node][index], needed
                ):
                    is_outside = (
                        guards.is_conditional(node) and not guards.nodes[node] <= guards.tensors[tensor]
                    )
                    if is_outside or tensor in self.ranks:
                        break
                    self.ranks[tensor] = rank, node
                    ranked.append(tensor)
        return ranked

    def _rank_claims(self, latest: Pass) -> Iterator[Claim]:
        """Where sizes decide a rank that was demanded, as after a Squeeze with no axes."""
        for tensor, (rank, node) in self.ranks.items():
            producer = latest.program.producer(tensor)
            found = latest.outcomes[producer].result_rank
            if found is not None and self._execution.is_sure(producer) and tensor not in self._feeds:
                reason = (
                    f"its input must have rank {rank}, so {latest.program.place(producer)} must give that"
                )
                demands = [Demand(clause, reason) for clause in clauses(equals(found, rank))]
                yield from (Claim(node, demand) for demand in filter(_is_named, demands))

    def _implied_by_idioms(self, latest: Pass) -> Iterator[Implied]:
        program, evaluator = latest.program, latest.domain.setting.evaluator
        for domain in sorted({operator.domain for operator in program.distinct_operators}):
            if idioms := evaluator.rule_set(domain).idioms:

                def is_built_in(node: int, domain: str = domain) -> bool:
                    operator = program.operators[node]
                    return operator.domain == domain and not evaluator.is_custom(operator)

                yield from idioms(
                    Wiring(program, latest.facts, self._feeds, is_built_in, latest.domain.named_demands)
                )

    def _only_bound_idle_symbols(self, latest: Pass, claims: Sequence[Claim]) -> bool:
        """Whether each claim is a lower bound on a size made in the graph, which nothing has a use for."""
        atoms = [bounded_below(claim.demand.condition) for claim in claims]
        made = {atom for atom in atoms if atom and self._symbols.origins[atom.name].kind != "input"}
        if not made or not made.issuperset(atoms):
            return False
        facts = [fact for fact in set(latest.facts) if not made.isdisjoint(fact.symbols)]
        is_plain = all(is_polynomial(size) for fact in facts for size in fact.expressions())
        return is_plain and not _lost_something_to(latest, made, only_narrowed=True)


def _lost_something_to(latest: Pass, replaced: set[Symbol], only_narrowed: bool) -> bool:
    """Whether a node that met one of these symbols left anything open.

    If none did, the facts are exact expressions, and substituting in them is as good as solving again.
    """
    program, facts, roles = latest.program, latest.facts, latest.program.roles
    touched = {fact for fact in set(facts) if not replaced.isdisjoint(fact.symbols)}
    undecided = {node for node, role in roles.items() if role in _DECIDING}
    if only_narrowed:
        undecided -= program.heads.keys()  # a narrower range does not stop an axis from varying
    undecided.update(latest.domain.named_demands)
    undecided.update([program.producer(t) for t, fact in enumerate(facts[:-1]) if fact.shape is None])
    return any(
        facts[tensor] in touched
        for node in undecided
        for tensor in program.operands[node][roles.get(node) is Role.SWITCH :]
    )


def _is_named(demand: Demand) -> bool:
    return not any(atom.anonymous for atom in demand.condition.symbols)
