"""Applies one rule to facts. An outcome is free of any node, so equal layers of a model share it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, Protocol

from analyses.attributes import Attributes, BadAttributeError
from analyses.diagnostics import Remark
from analyses.framework.dialect import Dialect
from analyses.framework.roles import HELPER, Role
from analyses.framework.state import Access
from analyses.shapes.algebra import Size
from analyses.shapes.call import OMITTED, Call, ElementRange, Outputs, ShapeRule, ShapeRules, UnknownShape
from analyses.shapes.demands import (
    Assumption,
    Caveat,
    Demand,
    EngineRecord,
    ShapeError,
    assume,
    listener,
    may_fail,
)
from analyses.shapes.engine import declared_ops
from analyses.shapes.engine.mistaken_equality import run_custom
from analyses.shapes.facts import DEAD, Fact
from analyses.shapes.rule_set import RuleSet
from analyses.shapes.state import NothingWritten, StateAccess
from graph import Graph, GraphError, Operator
from graph.limits import MAX_RANK

_MAX_SIZE = 2**63 - 1
_NO_RULES = RuleSet(ShapeRules())


class Outcome:
    """What a rule gave and asked for. Its `facts` may hold unknowns that each node names for itself."""

    demands: Sequence[Demand] = ()
    assumptions: Sequence[Demand] = ()
    caveats: Sequence[Demand] = ()
    """Unless all these hold, the op may fail although its demands are met."""
    element_ranges: Sequence[ElementRange] = ()
    result_rank: Size | None = None
    ranks: Sequence[tuple[int, int]] = ()
    """Inputs of unknown rank, each with the rank that the op needs."""
    mirror: int | None = None
    """The input whose shape each output has, but for `added_axes`."""
    added_axes = 0
    remarks: Sequence[Remark] = ()
    has_rule = True

    def __init__(self, facts: Sequence[Fact], error: ShapeError | None = None) -> None:
        self.facts = facts
        self.error = error
        self.is_plain = False
        """The facts serve any node as they are."""


class BodySolver(Protocol):
    def __call__(self, evaluator: "Evaluator", body: Graph, arguments: tuple[Fact, ...], /) -> Outcome: ...


class _Found(NamedTuple):
    rule_set: RuleSet
    rule: ShapeRule | None
    is_custom: bool
    is_complete: bool


class Evaluator:
    """Holds the rules and the memo. A custom rule comes first, then a built-in one, then the dialect's."""

    def __init__(
        self,
        built_in: Mapping[str, RuleSet],
        custom: ShapeRules | None,
        dialect: Dialect,
        aggressive: bool,
        summaries: Callable[[], BodySolver],
    ) -> None:
        self._new_summaries = summaries
        self._summaries = summaries()
        self.memo: dict[tuple[Operator, tuple[Fact, ...]], Outcome] = {}
        self.aggressive = aggressive
        self.is_standard = custom is None and not aggressive
        self._built_in = built_in
        self._custom = custom
        self.dialect = dialect
        self._found: dict[tuple[str, str, int], _Found] = {}

    def without_memo(self) -> "Evaluator":
        return Evaluator(self._built_in, self._custom, self.dialect, self.aggressive, self._new_summaries)

    def rule_set(self, domain: str) -> RuleSet:
        return self._built_in.get(domain, _NO_RULES)

    def is_custom(self, operator: Operator) -> bool:
        return self._find(operator).is_custom

    def evaluate(self, operator: Operator, inputs: tuple[Fact, ...], state: StateAccess) -> Outcome:
        """The outcome of a call that is not in the memo."""
        if DEAD in inputs:
            outcome = self.memo[operator, inputs] = Outcome((DEAD,) * len(operator.output_dtypes))
            outcome.is_plain = True
            return outcome
        call = Call(operator, inputs, self.aggressive, state, self)
        demands = EngineRecord()
        token = listener.set(demands)
        try:
            outcome = self._apply(call)
        except NothingWritten:
            return Outcome((DEAD,) * call.output_count)
        finally:
            listener.reset(token)
        is_failed = outcome.error is not None
        for fact in inputs:
            is_failed |= fact.failed
        if is_failed:
            outcome.facts = [failed(fact) for fact in outcome.facts]
        elif demands or call.ranks or call.element_ranges or call.result_rank is not None:
            outcome.ranks, outcome.element_ranges = call.ranks, call.element_ranges
            outcome.result_rank = call.result_rank
            outcome.demands = [each for each in demands if type(each) is Demand]
            outcome.assumptions = [each for each in demands if type(each) is Assumption]
            outcome.caveats = [each for each in demands if type(each) is Caveat]
        if call.mirror and set(outcome.facts) == {call.mirror[1]}:
            outcome.mirror, outcome.added_axes = call.mirror[0], call.added_axes
        outcome.remarks = call.remarks
        outcome.is_plain = outcome.has_rule
        for fact in outcome.facts:
            outcome.is_plain &= not fact.unnamed
            if fact.contents is None and fact.dtype == "resource":  # the rule lost track of any handle
                _let_handles_escape(call)
        if not call.uses_state:
            self.memo[operator, inputs] = outcome
        return outcome

    def refine(self, call: Call, facts: Sequence[Fact]) -> Outcome:
        """Aggressive mode's outcome for facts that the engine worked out itself."""
        refine = self.rule_set(call.operator.domain).refine
        try:
            outcome = Outcome(refine(call, list(facts)) if refine else facts)
        except BadAttributeError as error:
            return Outcome(facts, ShapeError(str(error), "bad-attribute"))
        outcome.remarks = call.remarks
        return outcome

    def _apply(self, call: Call) -> Outcome:
        operator = call.operator
        rule_set, rule, is_custom, is_complete = self._find(operator)
        dtypes: Sequence[str | None] = operator.output_dtypes
        try:
            dtypes = rule_set.dtypes(call)
            if is_custom:
                call.attrs = Attributes(operator.attrs)  # whose flags may be any integer
                run = partial(_run, rule, dtypes=dtypes, is_complete=is_complete)
                facts = run_custom(run, call) or _as_facts([], dtypes)
            else:
                facts = _run(rule, call, dtypes, is_complete)
            if self.aggressive and rule_set.refine:
                facts = rule_set.refine(call, facts)
        except ShapeError as error:
            return Outcome(_as_facts([], dtypes), error.with_traceback(None))
        except BadAttributeError as error:
            return Outcome(_as_facts([], dtypes), ShapeError(str(error), "bad-attribute"))
        except GraphError:
            raise
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            call.warn("rule-failed", f"the rule for {operator.type} raised {error!r}")
            may_fail("its rule raised an exception")
            facts = _as_facts([], dtypes)
        if is_custom and not call.uses_state and self._may_write(operator):
            _let_handles_escape(call)
        outcome = Outcome(facts)
        outcome.has_rule = rule is not None
        return outcome

    def summarize(self, body: Graph, arguments: tuple[Fact, ...]) -> Outcome:
        """The outcome of a body that is solved on its own."""
        return self._summaries(self, body, arguments)

    def apply_body(self, body: Graph, arguments: tuple[Fact, ...]) -> Sequence[Fact]:
        outcome = self.summarize(body, arguments)
        is_kept = all(assume(*each) for each in outcome.assumptions)
        return (
            outcome.facts if is_kept and not any(fact.failed or fact.dead for fact in outcome.facts) else ()
        )

    def apply_built_in(self, call: Call) -> list[Fact]:
        rule_set = self.rule_set(call.operator.domain)
        if (rule := rule_set.rules.find(call.operator)) is None:
            raise LookupError(f"{call.operator.domain} has no built-in rule for {call.operator.type}")
        return _run(rule, call, rule_set.dtypes(call), rule_set.rules.is_complete(call.operator))

    def _find(self, operator: Operator) -> _Found:
        key = operator.domain, operator.type, operator.version
        if (found := self._found.get(key)) is None:
            rule_set = self.rule_set(operator.domain)
            custom = self._custom.find(operator) if self._custom and operator.domain != HELPER else None
            if custom and self._custom:
                found = _Found(rule_set, custom, True, self._custom.is_complete(operator))
            elif rule := rule_set.rules.find(operator):
                found = _Found(rule_set, rule, False, rule_set.rules.is_complete(operator))
            else:
                construct = self.dialect.find(operator)
                is_copy = construct is not None and construct.role is Role.COPY
                found = _Found(rule_set, declared_ops.rule_for(construct), False, is_copy)
            self._found[key] = found
        return found

    def _may_write(self, operator: Operator) -> bool:
        construct = self.dialect.meaning(operator)
        if isinstance(construct, Access):
            return construct.writes
        return not construct or construct.role is not Role.COPY


def failed(fact: Fact) -> Fact:
    return fact if fact.dead else Fact(fact.dtype, fact.shape, fact.elements, fact.contents, failed=True)


def _let_handles_escape(call: Call) -> None:
    for fact in call.inputs:
        if fact.contents:
            call.state.escape(fact)


def _run(rule: ShapeRule | None, call: Call, dtypes: Sequence[str | None], is_complete: bool) -> list[Fact]:
    if not is_complete:
        may_fail("its rule does not state all that it checks" if rule else "it has no rule")
    try:
        facts = _as_facts(rule(call) if rule else [], dtypes)
    except UnknownShape:
        may_fail("too little is known of its inputs")
        return _as_facts([], dtypes)
    if (call.asked_for_rank or len(call.inputs) > 1) and call.operator.domain != HELPER:
        for fact in call.inputs:
            if fact.shape is None and fact is not OMITTED:
                may_fail("an input has an unknown rank")
    return facts


def _as_facts(outputs: Outputs, dtypes: Sequence[str | None]) -> list[Fact]:
    listed = outputs if isinstance(outputs, list) else (outputs,)
    facts = []
    for index, dtype in enumerate(dtypes):
        output = listed[index] if index < len(listed) else None
        if not isinstance(output, Fact):
            output = Fact(dtype, output)
        elif dtype != output.dtype and dtype and not output.dead:
            output = Fact(dtype, output.shape, None if output.dtype else output.elements, output.contents)
        if output.shape:
            _check(output)
        facts.append(output)
    return facts


def _check(fact: Fact) -> None:
    shape = fact.shape or ()
    if len(shape) > MAX_RANK:
        raise ShapeError(f"the result would have rank {len(shape)}, more than {MAX_RANK}", "rank-mismatch")
    for size in shape:
        if type(size) is int and not 0 <= size <= _MAX_SIZE:
            raise ShapeError(f"the result would have a size of {size}", sizes=[size])
