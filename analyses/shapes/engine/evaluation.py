"""Applies one rule to facts. An outcome is free of any node, so equal layers of a model share it."""

from collections.abc import Sequence

from analyses.attributes import BadAttributeError
from analyses.flow import FLOW
from analyses.shapes import control, onnx, tensorflow
from analyses.shapes.call import Call, Dialect, Outputs, Remark, ShapeRule, ShapeRules, UnknownShape
from analyses.shapes.demands import Demand, ShapeError, listener
from analyses.shapes.facts import DEAD, Fact
from analyses.shapes.state import NothingWritten, StateAccess
from graph import CORE, GraphError, Operator
from graph.limits import MAX_RANK

_MAX_SIZE = 2**63 - 1
_DIALECTS = {
    "tensorflow": tensorflow.DIALECT,
    **dict.fromkeys((CORE, FLOW), control.DIALECT),
    **{domain: onnx.DIALECT for domain, _ in onnx.DIALECT.rules if domain},
}
_NO_DIALECT = Dialect(ShapeRules())


class Outcome:
    """What a rule gave and asked for. Its `facts` may hold unknowns that each node names for itself."""

    demands: Sequence[Demand] = ()
    assumptions: Sequence[Demand] = ()
    ranks: Sequence[tuple[int, int]] = ()
    """Inputs of unknown rank, each with the rank that the op needs."""
    mirror: int | None = None
    """The input whose shape each output has, but for `added_axes`."""
    added_axes = 0
    remarks: Sequence[Remark] = ()
    ruled = True

    def __init__(self, facts: Sequence[Fact], error: ShapeError | None = None) -> None:
        self.facts = facts
        self.error = error
        self.is_plain = False
        """The facts serve any node as they are."""


class Evaluator:
    """Holds the rules and the memo. `height` bounds how often any fact met so far can rise."""

    def __init__(self, rules: ShapeRules | None, aggressive: bool) -> None:
        self.memo: dict[tuple[Operator, tuple[Fact, ...]], Outcome] = {}
        self.height = 3
        self.is_standard = rules is None and not aggressive
        self._custom = rules
        self.aggressive = aggressive
        self._found: dict[tuple[str, str, int], tuple[Dialect, ShapeRule | None]] = {}

    def evaluate(self, operator: Operator, inputs: tuple[Fact, ...], state: StateAccess) -> Outcome:
        """The outcome of a call that is not in the memo."""
        if DEAD in inputs:
            outcome = self.memo[operator, inputs] = Outcome((DEAD,) * len(operator.output_dtypes))
            outcome.is_plain = True
            return outcome
        call = Call(operator, inputs, self.aggressive, state)
        demands: list[Demand] = []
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
        elif demands or call.ranks:
            outcome.ranks = call.ranks
            outcome.demands = [each for each in demands if type(each) is Demand]
            outcome.assumptions = [each for each in demands if type(each) is not Demand]
        if call.mirror and set(outcome.facts) == {call.mirror[1]}:
            outcome.mirror, outcome.added_axes = call.mirror[0], call.added_axes
        outcome.remarks = call.remarks
        outcome.is_plain = outcome.ruled
        for fact in outcome.facts:
            outcome.is_plain &= not fact.unnamed
            if fact.contents or fact.elements or 2 + 2 * len(fact.shape or ()) > self.height:
                self.meet(fact)
            if fact.contents is None and fact.dtype == "resource":  # the rule lost track of any handle
                for given in inputs:
                    call.state.escape(given)
        if not call.uses_state:
            self.memo[operator, inputs] = outcome
        return outcome

    def refine(self, call: Call, facts: Sequence[Fact]) -> Outcome:
        """Aggressive mode's outcome for facts that the engine worked out itself."""
        refine = _DIALECTS.get(call.operator.domain, _NO_DIALECT).refine
        try:
            outcome = Outcome(refine(call, list(facts)) if refine else facts)
        except BadAttributeError as error:
            return Outcome(facts, ShapeError(str(error), "bad-attribute"))
        outcome.remarks = call.remarks
        return outcome

    def meet(self, fact: Fact) -> None:
        if (height := _height(fact)) > self.height:
            self.height = height

    def _apply(self, call: Call) -> Outcome:
        operator = call.operator
        key = operator.domain, operator.type, operator.version
        dialect, rule = self._found.get(key) or self._found.setdefault(key, self._find(operator))
        dtypes: Sequence[str | None] = operator.output_dtypes
        try:
            dtypes = dialect.dtypes(call)
            try:
                facts = _as_facts(rule(call) if rule else [], dtypes)
            except UnknownShape:
                facts = _as_facts([], dtypes)
            if self.aggressive and dialect.refine:
                facts = dialect.refine(call, facts)
        except ShapeError as error:
            return Outcome(_as_facts([], dtypes), error.with_traceback(None))
        except BadAttributeError as error:
            return Outcome(_as_facts([], dtypes), ShapeError(str(error), "bad-attribute"))
        except GraphError:
            raise
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            call.warn("rule-failed", f"the rule for {operator.type} raised {error!r}")
            facts = _as_facts([], dtypes)
        outcome = Outcome(facts)
        outcome.ruled = rule is not None
        return outcome

    def _find(self, operator: Operator) -> tuple[Dialect, ShapeRule | None]:
        dialect = _DIALECTS.get(operator.domain, _NO_DIALECT)
        custom = self._custom.find(operator) if self._custom and operator.domain != FLOW else None
        return dialect, custom or dialect.rules.find(operator)


def failed(fact: Fact) -> Fact:
    return fact if fact.dead else Fact(fact.dtype, fact.shape, fact.elements, fact.contents, failed=True)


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


def _height(fact: Fact) -> int:
    """Dead and unknown rank, two steps for an axis (a positive symbol, any symbol), one for an element."""
    height = 2 + 2 * len(fact.shape or ()) + len(fact.elements or ())
    if fact.contents:
        height += 1 + len(fact.contents.sites) + sum(map(_height, fact.contents.parts))
    return height
