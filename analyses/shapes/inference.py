"""The entrance to the shape analysis."""

from collections.abc import Iterable, Mapping, Sequence

from analyses.dialects.builtin import program_for
from analyses.framework.dialect import Dialect
from analyses.framework.request import Request, listed
from analyses.shapes.call import ShapeRules
from analyses.shapes.engine.analysis import analyse
from analyses.shapes.engine.evaluation import Evaluator
from analyses.shapes.engine.input_types import input_types
from analyses.shapes.engine.summaries import Summaries
from analyses.shapes.result import ShapeResult
from analyses.shapes.rule_sets import BUILT_IN
from graph import Graph
from graph.collector import paused_collector


def infer_shapes(
    graph: Graph,
    *,
    inputs: Mapping[str, Sequence[int | str | None]] | None = None,
    outputs: Iterable[str] = (),
    signature: str | None = None,
    assume: Iterable[str] = (),
    feeds: Iterable[str] = (),
    assume_valid_feeds: bool = False,
    aggressive: bool = False,
    rules: ShapeRules | None = None,
    dialect: Dialect | None = None,
) -> ShapeResult:
    """The dtype, symbolic shape and small value of every tensor. The graph is not changed.

    inputs: narrows graph inputs, as in `{"x": [1, "h", "w", 3]}`; None keeps an axis as declared.
    outputs, signature: what must run. By default a SavedModel's signature, else everything.
    assume: ranges and divisibility of input symbols, such as "past >= 0". By default each is at least 1.
    feeds: tensors that are fed from outside, so that only their dtypes are known.
    assume_valid_feeds: fed tensors keep their shapes.
    aggressive: also evaluate every small op on known inputs, and use recorded annotations.
    rules: rules for custom ops. They take precedence over the built-in ones.
    dialect: the control flow and state among custom ops.

    An option that does not fit the model raises `OptionError`. Errors in the model become diagnostics.
    """
    custom = None if rules is None else ShapeRules.checked(rules, "rules")
    with paused_collector():
        program = program_for(graph, dialect)
        request = Request(
            graph, outputs=outputs, signature=signature, feeds=feeds, assume_valid_feeds=assume_valid_feeds
        )
        types = input_types(program, request, inputs or {})
        evaluator = Evaluator(BUILT_IN, custom, program.dialect, aggressive, Summaries)
        return ShapeResult(analyse(program, request, types, listed(assume), evaluator))
