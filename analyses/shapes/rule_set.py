"""What a domain of ops gives the shape engine. The engine is handed these, and imports none."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from frozendict import frozendict

from analyses.framework.program import Program
from analyses.shapes.call import Call, ShapeRules
from analyses.shapes.demands import Demand, ShapeError
from analyses.shapes.extremes.query import ExtremeRules
from analyses.shapes.facts import Fact
from graph import Operator


class Wiring(NamedTuple):
    """A solved program, in which to look for idioms: patterns of several nodes that no one rule can see."""

    program: Program
    facts: Sequence[Fact]
    feeds: Container[int]
    is_built_in: Callable[[int], bool]
    """Whether a node's facts came from the built-in rule."""
    naming: Iterable[int]
    """The nodes that made symbols."""


class Implied(NamedTuple):
    """What an idiom says of a node: a demand, or the rank of its first output."""

    node: int
    demand: Demand | None = None
    rank: int | None = None


def declared_dtypes(call: Call) -> Sequence[str | None]:
    """The output dtypes that the reader took from the op's signature, once the inputs' are checked."""
    for index, (expected, fact) in enumerate(zip(call.operator.input_dtypes, call.inputs)):
        if expected != fact.dtype and expected and fact.dtype:
            raise ShapeError(f"input {index} must be {expected}, found {fact.dtype}", "dtype-mismatch")
    return call.operator.output_dtypes


class RuleSet(NamedTuple):
    rules: ShapeRules
    dtypes: Callable[[Call], Sequence[str | None]] = declared_dtypes
    """Runs before an op's rule."""
    refusal: Callable[[Operator], ShapeError | None] = lambda operator: None
    """Why the runtime does not load an op with these attributes, whatever its inputs."""
    refine: Callable[[Call, list[Fact]], list[Fact]] | None = None
    """Runs after the rule, in aggressive mode."""
    idioms: Callable[[Wiring], Iterable[Implied]] | None = None
    may_reshape: Callable[[Program, int], bool] | None = None
    """Whether a node may give a variable another shape, in a function that is not followed."""
    newest: Mapping[str, int] = frozendict()
    """For each domain that has versions, the last that the rules were written for."""
    extremes: ExtremeRules = ExtremeRules()
    void_after: Mapping[str, Container[str]] = frozendict()
    """The reasons for `may_fail` that do not apply where input 0 was computed by one of some ops."""
