"""Applies an op's rule, once for each distinct tuple of input types."""

from collections.abc import Callable, Sequence

from analyses.framework.roles import HELPER
from analyses.fulltypes.agreement import ConflictError, Side, UnsetError, contradicts
from analyses.fulltypes.call import TypeCall, TypeRule, TypeRules
from analyses.fulltypes.order import join, limited, meet, normal
from analyses.fulltypes.terms import NEVER, FullType
from graph import GraphError, Operator

Types = tuple[FullType, ...]


class Outcome:
    """If the conflict `fails` the node, its outputs are NEVER, and cannot widen away their own cause."""

    __slots__ = ("conflict", "facts", "fails", "is_plain", "rule_failure")

    def __init__(
        self,
        facts: Types,
        conflict: tuple[Side, Side] | None = None,
        fails: bool = False,
        rule_failure: str = "",
    ) -> None:
        self.facts = facts
        self.conflict = conflict
        self.fails = fails
        self.rule_failure = rule_failure
        self.is_plain = not (conflict or rule_failure)


class Evaluator:
    """Holds the rules and the memo. An op with no rule has the types that `declared_types` gives."""

    def __init__(
        self,
        built_in: Callable[[Operator], TypeRule | None],
        declared_types: Callable[[Operator], Types],
        custom: TypeRules | None,
    ) -> None:
        self.memo: dict[tuple[Operator, Types], Outcome] = {}
        self._built_in = built_in
        self._declared_types = declared_types
        self._custom = custom
        self._rules: dict[tuple[str, str, int], TypeRule | None] = {}
        self._declared: dict[tuple[str, str, tuple[str | None, ...]], Types] = {}

    def evaluate(self, operator: Operator, inputs: Types) -> Outcome:
        """The outcome of a call that is not in the memo."""
        declared, rule = self.declared(operator), self._rule(operator)
        outcome = _apply(rule, TypeCall(operator, inputs, declared)) if rule else Outcome(declared)
        self.memo[operator, inputs] = outcome
        return outcome

    def declared(self, operator: Operator) -> Types:
        if "variant" in operator.output_dtypes:  # only what a variant holds can depend on other attributes
            return self._declared_types(operator)
        key = operator.domain, operator.type, operator.output_dtypes
        return self._declared.get(key) or self._declared.setdefault(key, self._declared_types(operator))

    def is_custom(self, operator: Operator) -> bool:
        return self._custom is not None and self._rule(operator) is not self._built_in(operator)

    def _rule(self, operator: Operator) -> TypeRule | None:
        key = operator.domain, operator.type, operator.version
        if key not in self._rules:
            custom = self._custom.find(operator) if self._custom and operator.domain != HELPER else None
            self._rules[key] = custom or self._built_in(operator)
        return self._rules[key]


def _apply(rule: TypeRule, call: TypeCall) -> Outcome:
    types, nothing = list(call.declared), (NEVER,) * len(call.declared)
    if NEVER in call.inputs:
        return Outcome(nothing)
    try:
        answer = rule(call)
        listed: Sequence[FullType] = (answer,) if isinstance(answer, FullType) else answer or ()
        found = [normal(limited(type_)) for type_ in listed]
    except ConflictError as error:
        return Outcome(nothing, error.sides, fails=True)
    except UnsetError:
        return Outcome(nothing)
    except GraphError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        return Outcome(tuple(types), rule_failure=f"the type rule for {call.operator.type} raised {error!r}")
    conflict = call.reported
    for port, (declared, type_) in enumerate(zip(call.declared, found)):
        if contradicts(type_, declared):
            conflict = conflict or (Side(type_, 0 if call.inputs else None), Side(declared))
            types[port] = join(type_, declared)
        else:
            types[port] = meet(type_, declared)
    return Outcome(tuple(types), conflict)
