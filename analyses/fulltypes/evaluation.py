"""Applies an op's rule, once for each distinct tuple of input types."""

from collections.abc import Sequence
from typing import NamedTuple

from analyses.flow import FLOW
from analyses.fulltypes.agreement import ConflictError, Side, UnsetError, contradicts
from analyses.fulltypes.call import TypeCall, TypeRule, TypeRules
from analyses.fulltypes.constructors import declared_types
from analyses.fulltypes.order import join, limited, meet, normal
from analyses.fulltypes.rules import find_rule
from analyses.fulltypes.terms import NEVER, FullType, tensor_of
from graph import GraphError, Operator

Types = tuple[FullType, ...]


class Outcome(NamedTuple):
    types: Types
    conflict: tuple[Side, Side] | None = None
    fails: bool = False
    """The conflict stops the node, so its outputs are NEVER and cannot widen away their own cause."""
    trouble: str = ""
    """Why the rule gave no answer."""


class Evaluator:
    """`fixed` has the outputs of each operator met so far that has no rule."""

    def __init__(self, rules: TypeRules | None) -> None:
        self.fixed: dict[Operator, Types] = {}
        self._custom = rules
        self._memo: dict[tuple[Operator, Types], Outcome] = {}
        self._rules: dict[tuple[str, str, int], TypeRule | None] = {}
        self._declared: dict[tuple[str, tuple[str | None, ...]], Types] = {}

    def evaluate(self, operator: Operator, inputs: Types) -> Outcome:
        if outcome := self._memo.get((operator, inputs)):
            return outcome
        declared = self.declared(operator)
        if rule := self._rule(operator):
            outcome = self._memo[operator, inputs] = _apply(rule, TypeCall(operator, inputs, declared))
            return outcome
        self.fixed[operator] = declared
        return Outcome(declared)

    def declared(self, operator: Operator) -> Types:
        dtypes = operator.output_dtypes
        if "variant" in dtypes:  # only what a variant holds can depend on other attributes
            return declared_types(operator)
        if operator.domain != "tensorflow":
            return tuple(map(tensor_of, dtypes))
        key = operator.type, dtypes
        return self._declared.get(key) or self._declared.setdefault(key, declared_types(operator))

    def _rule(self, operator: Operator) -> TypeRule | None:
        key = operator.domain, operator.type, operator.version
        if key not in self._rules:
            custom = self._custom.find(operator) if self._custom and operator.domain != FLOW else None
            self._rules[key] = custom or find_rule(operator)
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
        return Outcome(tuple(types), trouble=f"the type rule for {call.operator.type} raised {error!r}")
    conflict = call.reported
    for port, (declared, type_) in enumerate(zip(call.declared, found)):
        if contradicts(type_, declared):
            conflict = conflict or (Side(type_, 0 if call.inputs else None), Side(declared))
            types[port] = join(type_, declared)
        else:
            types[port] = meet(type_, declared)
    return Outcome(tuple(types), conflict)
