"""Shapes as a domain of the driver. Here a selector with a known value leaves the other ways dead."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from analyses.diagnostics import Remark
from analyses.framework.domain import RuleDomain, Step
from analyses.framework.program import Program
from analyses.framework.roles import Role
from analyses.framework.state import Access
from analyses.shapes.algebra import Expr, equals, highest, lowest
from analyses.shapes.call import OMITTED, Call
from analyses.shapes.demands import Demand, ShapeError
from analyses.shapes.engine.believed_types import with_stored_types
from analyses.shapes.engine.evaluation import Evaluator, Outcome, failed
from analyses.shapes.engine.merges import LoopHead, leave_loop, merge
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.facts import DEAD, UNKNOWN, Fact
from analyses.shapes.lattice import ShapeLattice, height_above
from analyses.shapes.state import StateAccess, Surroundings, Write, sites_of
from analyses.shapes.values.tensors import only_element
from graph import Graph

Facts = tuple[Fact, ...]

_ANNOTATED = frozenset({Role.FORWARD, Role.ENTER, Role.BACK, Role.EXIT, Role.SWITCH})
_NO_OUTCOME = Outcome(())
_TOKEN = (Fact("bool", ()),)
_INDEX = Fact("int32", ())


class Setting(NamedTuple):
    """What one solution starts from."""

    evaluator: Evaluator
    symbols: SymbolTable
    given: Mapping[int, Fact]
    overridden: Collection[int] = ()
    override: Callable[[int, Fact], Fact] = lambda tensor, fact: fact
    earlier_writes: Iterable[Write] = ()
    feeds: Collection[int] = ()


class ShapeDomain(RuleDomain[Fact, Outcome]):
    lattice: ShapeLattice

    def __init__(self, program: Program, setting: Setting) -> None:
        super().__init__(program, ShapeLattice(), OMITTED, height_above, setting.evaluator.memo, _NO_OUTCOME)
        self.setting = setting
        self.overridden = setting.overridden
        self.named_demands: dict[int, Sequence[Demand]] = {}
        """For a node that named unknowns, its outcome's demands in those names."""
        self.state = StateAccess(self.cells, _surroundings(program, setting))
        self.state.replay(setting.earlier_writes)
        self._evaluator = setting.evaluator
        self._symbols = setting.symbols
        self._loop_heads: dict[int, LoopHead] = {}

    def demands(self, node: int) -> Sequence[Demand]:
        outcome = self.outcomes[node]
        return outcome.demands if outcome.is_plain else self.named_demands.get(node, ())

    def amend(self, node: int, outcome: Outcome) -> None:
        """Give a node an outcome that has the same facts, and further demands."""
        if node in self.named_demands:
            added = outcome.demands[len(self.outcomes[node].demands) :]
            self.named_demands[node] = [*self.named_demands[node], *added]
        self.outcomes[node] = outcome

    def apply(self, node: int, inputs: Facts, known: Outcome | None) -> Sequence[Fact]:
        self.state.node = node
        outcome = known or self._evaluator.evaluate(self.program.operators[node], inputs, self.state)
        self.outcomes[node] = outcome
        if outcome.is_plain:
            return outcome.facts
        facts = outcome.facts
        if not outcome.has_rule:
            for fact in inputs:
                self.state.escape(fact)
            facts = with_stored_types(self.program, node, facts)
        facts, self.named_demands[node] = self._symbols.name_unknowns(node, facts, outcome.demands)
        return facts

    def copy(self, node: int, inputs: Facts) -> Sequence[Fact]:
        """Each loop's facts are new to the memo, and a plain tensor needs no rule to be copied."""
        if len(inputs) == 1 and self._evaluator.is_standard:
            (fact,), dtypes = inputs, self.program.operators[node].output_dtypes
            if fact.shape is not None and not fact.contents and dtypes == (fact.dtype,):
                self.outcomes[node] = _NO_OUTCOME
                return inputs
        return self.transfer(node, inputs)

    def forward(self, node: int, inputs: Facts) -> Sequence[Fact]:
        return inputs or [UNKNOWN] * len(self.program.outputs(node))

    def token(self, node: int, inputs: Facts) -> Sequence[Fact]:
        return ((DEAD,) if DEAD in inputs else _TOKEN) if self.program.outputs(node) else ()

    def exit(self, node: int, inputs: Facts) -> Sequence[Fact]:
        if not inputs[0].symbols:
            return inputs
        return (leave_loop(self._symbols, node, self.program.depths[node], inputs[0]),)

    def switch(self, node: int, inputs: Facts) -> Sequence[Fact]:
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

    def merge(self, node: int, inputs: Facts) -> Sequence[Fact]:
        live = [index for index, fact in enumerate(inputs) if not fact.dead]
        outputs = self.merged(node, merge(self.lattice, self._symbols, node, inputs))
        return (outputs[0], Fact("int32", (), live)) if len(live) == 1 < len(outputs) else outputs

    def choose(self, node: int, inputs: Facts) -> Sequence[Fact]:
        selector, *options = inputs
        if selector.dead:
            return (DEAD,)
        if (way := chosen_way(selector, options)) is not None:
            return (options[way],)
        flag = only_element(selector) if selector.dtype == "bool" else None
        return (merge(self.lattice, self._symbols, node, options, flag if isinstance(flag, Expr) else None),)

    def head(self, node: int, inputs: Facts) -> Sequence[Fact]:
        if (head := self._loop_heads.get(node)) is None:
            head = self._loop_heads[node] = LoopHead(
                self.lattice, self._symbols, node, self.program.depths[node]
            )
        count = self.program.heads[node]
        entry = inputs[0] if count == 1 else merge(self.lattice, self._symbols, node, inputs[:count])
        if (fact := head.visit(entry, inputs[count:-1])) is not inputs[-1]:
            self.cells.record_height(fact)
        return self.merged(node, fact)

    def merged(self, node: int, fact: Fact) -> Sequence[Fact]:
        if len(self.program.operators[node].output_dtypes) == 1:
            return (fact,)
        return fact, DEAD if fact.dead else _INDEX

    def unexpanded(self, node: int, inputs: Facts) -> Sequence[Fact]:
        """Nothing shows what such a body writes through a handle, so it may be anything."""
        if DEAD in inputs:
            return [DEAD] * len(self.program.outputs(node))
        for fact in inputs:
            for site in sites_of(fact):
                self.state.store(site, [Fact(held.dtype) for held in site.declared])
        plain = tuple([Fact(fact.dtype, fact.shape) if sites_of(fact) else fact for fact in inputs])
        body = self.program.operators[node].attrs["body"]
        assert isinstance(body, Graph)
        is_recursive = self.program.roles[node] is Role.RECURSIVE
        return self.apply(
            node, inputs, recursion(body) if is_recursive else self._evaluator.summarize(body, plain)
        )

    def gated(self, step: Step[Fact], gates: int, node: int, inputs: Facts) -> Sequence[Fact]:
        if DEAD in inputs[-gates:]:
            self.outcomes[node] = _NO_OUTCOME
            return [DEAD] * len(self.program.outputs(node))
        return step(node, inputs[:-gates])

    def specialize(self, steps: list[Step[Fact]]) -> None:
        program = self.program
        given = set(map(program.producer, self.setting.given))
        for node in given:
            steps[node] = self._given
        if self._evaluator.aggressive:
            for node in given.union(node for node, role in program.roles.items() if role in _ANNOTATED):
                steps[node] = partial(self._refined, steps[node])
        for node in (*program.unexplained_heads, *program.malformed):
            steps[node] = self._unknown

    def override(self, value: int, computed: Fact) -> Fact:
        fact = self.setting.override(value, computed)
        if fact.contents != computed.contents:
            self.state.node = self.program.producer(value)
            self.state.escape(computed)
        return fact

    def release_readers(self) -> bool:
        return self.state.release_readers()

    def arriving(self, node: int, inputs: Facts) -> Sequence[Fact]:
        """Nothing comes back to the head of a loop that is never entered."""
        return () if all(fact.dead for fact in inputs[: self.program.heads[node]]) else inputs

    def covers(self, value: int, required: Fact, found: Fact) -> bool:
        """A symbol that a node made stands for any size in its range there. No run gets past a failure."""
        if required is found or found.failed:
            return True
        node, origins = self.program.producer(value), self._symbols.origins
        own = {atom for atom in found.symbols if atom.name in origins and origins[atom.name].node == node}
        pairs = () if required.failed else zip(required.shape or (), found.shape or ())
        return self.lattice.leq(
            required, found.map_sizes(lambda size: size if own.isdisjoint(size.symbols) else None)
        ) and all(
            size is None or named is None or lowest(named) <= lowest(size) <= highest(size) <= highest(named)
            for size, named in pairs
        )

    def check_selectors(self, facts: Sequence[Fact]) -> None:
        """A model's own Switch needs a scalar. This changes no fact, so it waits until they are final."""
        program = self.program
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

    def _given(self, node: int, inputs: Facts) -> Sequence[Fact]:
        return (self.setting.given[self.program.starts[node]],)

    def _refined(self, step: Step[Fact], node: int, inputs: Facts) -> Sequence[Fact]:
        """Aggressive mode also has its say on inputs, calls and control flow, which no rule sees."""
        call = Call(self.program.operators[node], inputs, True, self.state)
        return self.apply(node, inputs, self._evaluator.refine(call, step(node, inputs)))

    def _unknown(self, node: int, inputs: Facts) -> Sequence[Fact]:
        """A node that closes an unexplained cycle, or does not fit its bodies."""
        self.state.node = node
        for fact in inputs:
            self.state.escape(fact)
        cause = self.program.malformed.get(node)
        facts = [Fact(dtype, failed=bool(cause)) for dtype in self.program.operators[node].output_dtypes]
        return self.apply(node, inputs, Outcome(facts, ShapeError(cause, "bad-body") if cause else None))


def recursion(body: Graph) -> Outcome:
    return not_followed(body, f"{body.name!r} calls itself, so the results of that call are unknown")


def not_followed(body: Graph, reason: str) -> Outcome:
    outcome = Outcome([UNKNOWN] * len(body.results))
    outcome.remarks = [Remark("warning", "call-not-followed", reason)]
    return outcome


def chosen_way(selector: Fact, options: Sequence[Fact]) -> int | None:
    """The option that a known selector picks. If that never ends, only runs that take another count."""
    if not isinstance(index := only_element(selector), int):
        return None
    way = index if 0 <= index < len(options) else len(options) - 1
    return None if options[way].dead else way


def _surroundings(program: Program, setting: Setting) -> Surroundings:
    def shared_name(node: int) -> str | None:
        access = program.dialect.meaning(operator := program.operators[node])
        return (
            access.name(operator, program.node_name(node))
            if isinstance(access, Access) and access.name
            else None
        )

    def may_reshape(node: int) -> bool:
        test = setting.evaluator.rule_set(program.operators[node].domain).may_reshape
        return bool(test and test(program, node))

    symbols = setting.symbols
    return Surroundings(
        lambda size: bool(symbols.made_within(size.symbols, 0)), shared_name, cache(may_reshape)
    )
