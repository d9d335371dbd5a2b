"""One run of the solver over a program: the transfer function of the shape analysis."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial

from analyses.flow import Program, Role
from analyses.shapes.algebra import Expr, equals
from analyses.shapes.call import OMITTED, Call
from analyses.shapes.demands import Demand, ShapeError
from analyses.shapes.engine.evaluation import Evaluator, Outcome, failed
from analyses.shapes.engine.idioms import may_reshape
from analyses.shapes.engine.merges import LoopHead, leave_loop, merge
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.engine.stored import believed
from analyses.shapes.facts import DEAD, UNKNOWN, Fact
from analyses.shapes.state import StateAccess, Write, sites_of
from analyses.shapes.values.tensors import only_element
from lattice import Worklist

Facts = tuple[Fact, ...]
Step = Callable[[int, Facts], Sequence[Fact]]
Summarize = Callable[[Program, int, Facts], Outcome]
Override = Callable[[Fact], Fact]

_PASSING = frozenset({Role.FORWARD, Role.ENTER, Role.BACK})
_ANNOTATED = _PASSING | {Role.EXIT, Role.SWITCH}
_NO_OUTCOME = Outcome(())
_TOKEN = (Fact("bool", ()),)
_INDEX = Fact("int32", ())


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
        self._heads: dict[int, LoopHead] = {}
        self._overrides = overrides
        self._steps = self._plan(given)
        worklist = Worklist(program.schedule, self.facts, self._transfer(), self._bound, self._describe)
        self._state = StateAccess(
            worklist.wake,
            self._cell_height,
            lambda size: symbols.depth(size.symbols) > 0,
            cache(partial(may_reshape, program)),
        )
        self._state.replay(earlier_writes)
        worklist.solve()
        while self._state.release_readers():
            worklist.solve()
        self.visits, self.bound = worklist.visits, worklist.bound
        self.lasting_writes = self._state.lasting_writes
        del self._steps, self._state, self._heads  # they refer back to this object

    def inputs(self, node: int) -> Facts:
        return tuple([self.facts[tensor] for tensor in self.program.data(node)])

    def demands(self, node: int) -> Sequence[Demand]:
        outcome = self.outcomes[node]
        return outcome.demands if outcome.is_plain else self.named_demands.get(node, ())

    def _bound(self, nodes: int, carried: int) -> int:
        return self._evaluator.height * nodes * max(1, carried) ** 2

    def _cell_height(self) -> int:
        """A cell holds a fact for each input of the widest writer."""
        return self._evaluator.height * self._most_operands

    @cached_property
    def _most_operands(self) -> int:
        return max(map(len, self.program.operands))

    def _describe(self, node: int) -> str:
        return " > ".join(self.program.path(node))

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
        by_role: dict[Role, Step] = {
            **dict.fromkeys(_PASSING, self._forward),
            Role.TOKEN: lambda node, inputs: (DEAD,) if DEAD in inputs else _TOKEN,
            Role.TRIGGER: lambda node, inputs: (),
            Role.EXIT: self._exit,
            Role.SWITCH: self._switch,
            Role.MERGE: self._merge,
            Role.CHOOSE: self._choose,
            Role.SUMMARY: self._unexpanded,
            Role.OPAQUE: self._unexpanded,
        }
        steps = {node: by_role[role] for node, role in program.roles.items() if role is not Role.IDENTITY}
        for node in steps if aggressive else ():
            if program.roles[node] in _ANNOTATED:
                steps[node] = partial(self._refined, steps[node])
        steps.update(dict.fromkeys(program.heads, self._head))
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
        return self._apply(node, inputs, self._evaluator.memo.get((self.program.operators[node], inputs)))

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

    def _forward(self, node: int, inputs: Facts) -> Sequence[Fact]:
        return inputs or [UNKNOWN] * len(self.program.outputs(node))

    def _exit(self, node: int, inputs: Facts) -> Sequence[Fact]:
        if not inputs[0].symbols:
            return inputs
        return (leave_loop(self._symbols, node, self.program.depths[node], inputs[0]),)

    def _switch(self, node: int, inputs: Facts) -> Sequence[Fact]:
        data, selector = inputs
        ways = len(self.program.operators[node].output_dtypes)
        if selector.dead or (selector.elements is None and not selector.failed):
            return (DEAD if selector.dead else data,) * ways
        data = failed(data) if selector.failed else data
        index = only_element(selector)
        if isinstance(index, int):
            facts = [DEAD] * ways
            facts[index if 0 <= index < ways else -1] = data
            return facts
        if not isinstance(index, Expr):
            return (data,) * ways
        earlier = [equals(index, way) for way in range(ways - 1)]
        last = DEAD if any(test.holds for test in earlier) else data
        return [*(DEAD if test.fails else data for test in earlier), last]

    def _merge(self, node: int, inputs: Facts) -> Sequence[Fact]:
        live = [index for index, fact in enumerate(inputs) if not fact.dead]
        taken = Fact("int32", (), live) if len(live) == 1 else _INDEX
        return self._merged(node, merge(self._symbols, node, inputs), taken)

    def _head(self, node: int, inputs: Facts) -> Sequence[Fact]:
        if (head := self._heads.get(node)) is None:
            head = self._heads[node] = LoopHead(self._symbols, node)
        count = self.program.heads[node]
        entry = inputs[0] if count == 1 else merge(self._symbols, node, inputs[:count])
        return self._merged(node, head.visit(entry, inputs[count:-1], self.program.depths[node]))

    def _merged(self, node: int, fact: Fact, taken: Fact = _INDEX) -> Sequence[Fact]:
        """TensorFlow's Merge also tells which input it took."""
        if len(self.program.operators[node].output_dtypes) == 1:
            return (fact,)
        return fact, DEAD if fact.dead else taken

    def _choose(self, node: int, inputs: Facts) -> Sequence[Fact]:
        selector, *options = inputs
        index = only_element(selector)
        if selector.dead:
            return (DEAD,)
        if isinstance(index, int):
            return (options[index if 0 <= index < len(options) else -1],)
        flag = index if isinstance(index, Expr) and selector.dtype == "bool" else None
        return (merge(self._symbols, node, options, flag),)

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
