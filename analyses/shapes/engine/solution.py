"""One run of the solver over a program: the transfer function of the shape analysis."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial

from analyses.flow import Program, Role
from analyses.shapes.call import OMITTED, Call
from analyses.shapes.demands import Demand, ShapeError
from analyses.shapes.engine.evaluation import Evaluator, Outcome
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.engine.routing import Facts, Routing
from analyses.shapes.engine.stored import believed
from analyses.shapes.engine.tensorflow_idioms import may_reshape
from analyses.shapes.facts import DEAD, Fact
from analyses.shapes.state import StateAccess, Write, sites_of
from lattice import Worklist

Step = Callable[[int, Facts], Sequence[Fact]]
Summarize = Callable[[Program, int, Facts], Outcome]
Override = Callable[[Fact], Fact]

_PASSING = frozenset({Role.FORWARD, Role.ENTER, Role.BACK})
_ANNOTATED = _PASSING | {Role.EXIT, Role.SWITCH}
_NO_OUTCOME = Outcome(())
_TOKEN = (Fact("bool", ()),)


class Solution:
    """`given` tensors have the fact stated, and `overrides` change what a node computed, as a feed does."""

    def __init__(
        self,
        program: Program,
        evaluator: Evaluator,
        symbols: SymbolTable,
        given: Mapping[int, Fact],
        overrides: Mapping[int, Override],
        summarize: Summarize,
        earlier_writes: Iterable[Write] = (),
    ) -> None:
        self.program = program
        self.facts = [DEAD] * program.starts[-1] + [OMITTED]  # an absent input is tensor -1
        self.outcomes = [_NO_OUTCOME] * len(program.operators)
        self.named_demands: dict[int, Sequence[Demand]] = {}
        """For a node that named unknowns, its outcome's demands in those names."""
        self._evaluator = evaluator
        self._symbols = symbols
        self._summarize = summarize
        self._overrides = overrides
        self._steps = self._plan(given)
        worklist = Worklist(program.schedule, self.facts, self._transfer(), self._bound, program.place)
        self._state = StateAccess(
            worklist.wake,
            self._cell_height,
            lambda size: bool(symbols.made_within(size.symbols, 0)),
            cache(partial(may_reshape, program)),
        )
        self._state.replay(earlier_writes)
        worklist.solve()
        while self._state.release_readers():
            worklist.solve()
        self._check_selectors()
        self.visits, self.bound = worklist.visits, worklist.bound
        self.lasting_writes = self._state.lasting_writes
        del self._steps, self._state  # they refer back to this object

    def inputs(self, node: int) -> Facts:
        return tuple([self.facts[tensor] for tensor in self.program.data(node)])

    def demands(self, node: int) -> Sequence[Demand]:
        outcome = self.outcomes[node]
        return outcome.demands if outcome.is_plain else self.named_demands.get(node, ())

    def _check_selectors(self) -> None:
        """A model's own Switch needs a scalar. This changes no fact, so it waits until they are final."""
        program, facts = self.program, self.facts
        for node, role in program.roles.items():
            if role is Role.SWITCH and (selector := facts[program.operands[node][1]]).shape != ():
                is_live = not all(facts[tensor].dead for tensor in program.outputs(node))
                if is_live and not selector.failed and node not in program.helpers:
                    outcome = Outcome(())
                    outcome.remarks = self.outcomes[node].remarks
                    if selector.shape is None:
                        outcome.ranks = ((1, 0),)
                    else:
                        outcome.error = ShapeError("the predicate must be a scalar", "rank-mismatch")
                    self.outcomes[node] = outcome

    def _bound(self, nodes: int, carried: int) -> int:
        return self._evaluator.height * nodes * max(1, carried) ** 2

    def _cell_height(self) -> int:
        """A cell holds a fact for each input of the widest writer."""
        return self._evaluator.height * self._most_operands

    @cached_property
    def _most_operands(self) -> int:
        return max(map(len, self.program.operands))

    def _transfer(self) -> Step:
        """The hot path: most nodes cost two look-ups."""
        steps, operators, outcomes = self._steps, self.program.operators, self.outcomes
        recall, apply = self._evaluator.memo.get, self._apply

        def transfer(node: int, inputs: Facts) -> Sequence[Fact]:
            if node in steps:
                return steps[node](node, inputs)
            outcome = recall((operators[node], inputs))
            if outcome is not None and outcome.is_plain:
                outcomes[node] = outcome
                return outcome.facts
            return apply(node, inputs, outcome)

        return transfer

    def _plan(self, given: Mapping[int, Fact]) -> dict[int, Step]:
        """The nodes that need more than a rule."""
        program, aggressive = self.program, self._evaluator.aggressive
        routing = Routing(program, self._symbols)
        by_role: dict[Role, Step] = {
            **dict.fromkeys(_PASSING, routing.forward),
            Role.TOKEN: lambda node, inputs: (DEAD,) if DEAD in inputs else _TOKEN,
            Role.TRIGGER: lambda node, inputs: (),
            Role.EXIT: routing.exit,
            Role.SWITCH: routing.switch,
            Role.MERGE: routing.merge,
            Role.CHOOSE: routing.choose,
            Role.SUMMARY: self._unexpanded,
            Role.OPAQUE: self._unexpanded,
        }
        steps = {node: by_role[role] for node, role in program.roles.items() if role is not Role.IDENTITY}
        for node in steps if aggressive else ():
            if program.roles[node] in _ANNOTATED:
                steps[node] = partial(self._refined, steps[node])
        if program.heads and self._evaluator.is_standard:  # each loop's facts are new, so the memo is no help
            steps.update({node: self._identity for node, role in program.roles.items() if node not in steps})
        steps.update(dict.fromkeys(program.heads, routing.head))
        steps.update(dict.fromkeys(program.malformed, self._malformed))
        for tensor, fact in given.items():
            self._evaluator.meet(fact)
            step = partial(_constantly, (fact,))
            steps[program.producer(tensor)] = partial(self._refined, step) if aggressive else step
        gated, recall = cache(partial(partial, self._gated)), self._recall
        for node, count in program.gates.items():
            steps[node] = gated(steps.get(node, recall), count)
        for node in {program.producer(tensor) for tensor in self._overrides}:
            steps[node] = partial(self._overridden, steps.get(node, self._recall))
        return steps

    def _recall(self, node: int, inputs: Facts) -> Sequence[Fact]:
        outcome = self._evaluator.memo.get((self.program.operators[node], inputs))
        if outcome is None or not outcome.is_plain:
            return self._apply(node, inputs, outcome)
        self.outcomes[node] = outcome
        return outcome.facts

    def _identity(self, node: int, inputs: Facts) -> Sequence[Fact]:
        fact = inputs[0]
        if fact.contents or fact.shape is None or fact.dtype != self.program.operators[node].output_dtypes[0]:
            return self._recall(node, inputs)
        self.outcomes[node] = _NO_OUTCOME
        return inputs

    def _apply(self, node: int, inputs: Facts, outcome: Outcome | None) -> Sequence[Fact]:
        self._state.node = node
        if outcome is None:
            operator = self.program.operators[node]
            outcome = self._evaluator.evaluate(operator, inputs, self._state)
        self.outcomes[node] = outcome
        if outcome.is_plain:
            return outcome.facts
        facts = outcome.facts
        if not outcome.ruled:
            for fact in inputs:
                self._state.escape(fact)
            facts = believed(self.program, node, facts)
        facts, self.named_demands[node] = self._symbols.christen("data", node, facts, outcome.demands)
        return facts

    def _gated(self, step: Step, count: int, node: int, inputs: Facts) -> Sequence[Fact]:
        if DEAD in inputs[-count:]:
            self.outcomes[node] = _NO_OUTCOME
            return [DEAD] * len(self.program.outputs(node))
        return step(node, inputs[:-count])

    def _overridden(self, step: Step, node: int, inputs: Facts) -> Sequence[Fact]:
        facts = []
        for tensor, fact in zip(self.program.outputs(node), step(node, inputs)):
            facts.append(self._overrides[tensor](fact) if tensor in self._overrides else fact)
            if facts[-1].contents != fact.contents:
                self._state.node = node
                self._state.escape(fact)
        return facts

    def _refined(self, step: Step, node: int, inputs: Facts) -> Sequence[Fact]:
        """Aggressive mode also has its say on inputs, calls and control flow, which no rule sees."""
        call = Call(self.program.operators[node], inputs, True, self._state)
        return self._apply(node, inputs, self._evaluator.refine(call, step(node, inputs)))

    def _malformed(self, node: int, inputs: Facts) -> Sequence[Fact]:
        facts = [Fact(dtype, failed=True) for dtype in self.program.operators[node].output_dtypes]
        return self._apply(node, inputs, Outcome(facts, ShapeError(self.program.malformed[node], "bad-body")))

    def _unexpanded(self, node: int, inputs: Facts) -> Sequence[Fact]:
        """Nothing shows what such a body writes through a handle, so it may be anything."""
        if DEAD in inputs:
            return [DEAD] * len(self.program.outputs(node))
        for fact in inputs:
            for site in sites_of(fact):
                self._state.store(site, [Fact(held.dtype) for held in site.declared])
        plain = tuple([Fact(fact.dtype, fact.shape) if sites_of(fact) else fact for fact in inputs])
        return self._apply(node, inputs, self._summarize(self.program, node, plain))


def _constantly(facts: Facts, node: int, inputs: Facts) -> Facts:
    return facts
