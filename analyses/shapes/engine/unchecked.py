"""The nodes that may fail for a reason of size, although all that the model requires is met."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from analyses.framework.guards import Guard
from analyses.framework.roles import Role
from analyses.shapes.algebra import Condition, equals
from analyses.shapes.algebra.clauses import either
from analyses.shapes.demands import Caveat, Demand
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.counters import Counters
from analyses.shapes.engine.frames import frame_faults
from analyses.shapes.engine.guard_conditions import skipping
from analyses.shapes.engine.iterations import Iteration
from analyses.shapes.engine.requirements import Requirements
from analyses.shapes.engine.stored import untrue_stored_shapes
from analyses.shapes.engine.unloadable import unloadable_nodes

_MAX_PROOFS = 2_000


def unchecked_nodes(analysis: Analysis, requirements: Requirements) -> dict[int, str]:
    """Each of them with its first reason, in the order of the nodes."""
    found: dict[int, str] = {}
    for node, reason in _Doubts(analysis, requirements):
        if analysis.execution.may_run(node):
            found.setdefault(node, reason)
    return dict(sorted(found.items()))


class _Doubts:
    def __init__(self, analysis: Analysis, requirements: Requirements) -> None:
        self._analysis, self._requirements = analysis, requirements
        self._proved: dict[Condition, bool] = {}
        self._excuses = cache(self._skipping)

    def __iter__(self) -> Iterator[tuple[int, str]]:
        analysis = self._analysis
        for claim, _ in (*analysis.unifier.contradictions, *self._requirements.contradictions):
            yield claim.node, claim.demand.reason
        for node, outcome in enumerate(analysis.last.outcomes):
            if outcome.error:
                yield node, outcome.error.message
            elif outcome.caveats or outcome.demands:
                for doubt in self._unproved(node, [*outcome.caveats, *analysis.last.domain.demands(node)]):
                    if not (analysis.program.depths[node] and self._is_safe_in_each_iteration(node)):
                        yield doubt
        # The last pass takes these for granted, so it no longer shows them.
        for node, demand in analysis.claims:
            if not all(map(analysis.symbols.is_input, demand.condition.symbols)):
                yield from self._unproved(node, [demand])
        yield from ((node, error.message) for node, error in unloadable_nodes(analysis))
        yield from self._ranks()
        yield from self._control_flow()
        yield from untrue_stored_shapes(analysis).items()

    def _unproved(self, node: int, demands: Iterable[Demand]) -> Iterator[tuple[int, str]]:
        excuses = self._excuses(self._analysis.execution.guard_of(node))
        for demand in demands:
            is_proved = all(map(self._proves, either(excuses, [demand.condition])))
            if not is_proved and not self._is_void(node, demand):
                is_settled = all(map(self._analysis.symbols.is_input, demand.condition.symbols))
                cause = ", if the node runs" if is_settled else ", and the inputs' sizes do not decide that"
                yield node, demand.reason + ("" if isinstance(demand, Caveat) else cause)
                return

    def _is_void(self, node: int, demand: Demand) -> bool:
        program, evaluator = self._analysis.program, self._analysis.last.domain.setting.evaluator
        ops = evaluator.rule_set(program.operators[node].domain).void_after.get(demand.reason)
        if not ops or (maker := self._maker(program.data(node)[0])) is None:
            return False
        return program.operators[maker].type in ops and not evaluator.is_custom(program.operators[maker])

    def _maker(self, tensor: int) -> int | None:
        """The op that computed a tensor, through copies, and through a loop that is sure to run."""
        program, exits = self._analysis.program, 0
        while tensor not in self._analysis.request.feeds:
            node, sources = program.producer(tensor), program.sources(tensor)
            exits += program.roles.get(node) is Role.EXIT
            if node in program.heads and exits and len(sources) == 2 and self._is_reached(sources[1]):
                tensor, exits = sources[1], exits - 1
            elif len(sources) == 1:
                (tensor,) = sources
            else:
                return None if sources else node
        return None

    def _is_reached(self, back: int) -> bool:
        """Whether a loop's first iteration surely comes to this back edge."""
        guards, program = self._analysis.execution.guards, self._analysis.program
        excuses, is_exact = skipping(guards, guards.tensors[back], self._first.fact)
        is_plain = is_exact and program.depths[program.producer(back)] == 1 and not program.has_bare_cycles
        return is_plain and any(all(map(self._proves, excuse.negated())) for excuse in excuses)

    @cached_property
    def _first(self) -> Iteration:
        return Iteration.first(self._analysis.last)

    def _is_safe_in_each_iteration(self, node: int) -> bool:
        """The solution does not know the counters of a loop, which may be all that an index needs."""
        execution, numbered = self._analysis.execution, self._counters.numbered
        outcome = numbered.outcome(node)
        excuses, _ = skipping(execution.guards, execution.guard_of(node), numbered.fact)
        conditions = [condition for condition, _ in (*outcome.caveats, *outcome.demands)]
        is_known = not (outcome.error or outcome.ranks or any(fact.failed for fact in outcome.facts))
        return is_known and all(map(self._proves, either(excuses, conditions)))

    @cached_property
    def _counters(self) -> Counters:
        return Counters(self._analysis.last, self._analysis.execution.guards)

    def _proves(self, condition: Condition) -> bool:
        if condition not in self._proved:
            is_tried = bool(condition.relations) and len(self._proved) < _MAX_PROOFS
            self._proved[condition] = self._requirements.proves(condition) if is_tried else condition.holds
        return self._proved[condition]

    def _skipping(self, guard: Guard) -> list[Condition]:
        return skipping(self._analysis.execution.guards, guard, self._analysis.last.facts.__getitem__)[0]

    def _ranks(self) -> Iterator[tuple[int, str]]:
        """`requires` speaks of sizes. It covers a rank only where sizes decide that."""
        analysis = self._analysis
        for tensor, (rank, node) in analysis.ranks.items():
            if not self._follows(tensor, rank) and analysis.program.producer(tensor) != node:
                yield node, f"an input of unknown rank must have rank {rank}"
        for node, outcome in enumerate(analysis.last.outcomes):
            for _, rank in outcome.ranks:
                yield node, f"an input of unknown rank must have rank {rank}"

    def _follows(self, tensor: int, rank: int) -> bool:
        """Whether a tensor has this rank, given the ranks of its node's inputs and all that is required."""
        program, last = self._analysis.program, self._analysis.last
        if tensor in self._analysis.request.feeds:
            return False
        if sources := program.sources(tensor):
            return all(last.facts[source].rank == rank or last.facts[source].dead for source in sources)
        node = program.producer(tensor)
        if (found := last.outcomes[node].result_rank) is not None:
            return self._proves(equals(found, rank))
        own = dict(zip(program.outputs(node), last.outcomes[node].facts))
        return tensor in own and own[tensor].rank == rank

    def _control_flow(self) -> Iterator[tuple[int, str]]:
        program, facts = self._analysis.program, self._analysis.last.facts
        for node, role in program.roles.items():
            is_live = not all(facts[tensor].dead for tensor in program.outputs(node))
            if role in (Role.UNEXPANDED, Role.RECURSIVE) and (is_live or not program.outputs(node)):
                yield node, "what its body demands is not collected"
            elif role is Role.SWITCH and is_live and facts[program.operands[node][1]].shape != ():
                yield node, "its selector must be a scalar"
        yield from frame_faults(program)
        for node, remark in program.unexplained():
            yield node, remark.message
        goal, guards = self._analysis.request.goal, self._analysis.execution.guards
        for tensor in goal.tensors if goal else ():
            if facts[tensor].dead or guards.tensors[tensor]:
                yield program.producer(tensor), "it is requested, and may not be computed"
