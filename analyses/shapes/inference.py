"""The entrance to the shape analysis."""

from collections.abc import Iterable, Mapping, Sequence

from analyses.dialects.builtin import program_for
from analyses.framework.dialect import Dialect
from analyses.framework.request import Request
from analyses.shapes.algebra import Condition
from analyses.shapes.call import ShapeRules
from analyses.shapes.engine.assumptions import read_conditions
from analyses.shapes.problem import Problem
from analyses.shapes.result import ShapeResult
from graph import Graph
from graph.collector import paused_collector


def infer_shapes(
    graph: Graph,
    *,
    inputs: Mapping[str, Sequence[int | str | None]] | None = None,
    sizes: Mapping[str, int] | None = None,
    outputs: Iterable[str] = (),
    signature: str | None = None,
    assume: Iterable[str | Condition] | Condition = (),
    must_accept: Iterable[str | Condition] | Condition = (),
    feeds: Iterable[str] = (),
    assume_valid_feeds: bool = False,
    aggressive: bool = False,
    rules: ShapeRules | None = None,
    dialect: Dialect | None = None,
) -> ShapeResult:
    """The dtype, symbolic shape and small value of every tensor. The graph is not changed.

    inputs: narrows graph inputs, as in `{"x": [1, "h", "w", 3]}`; None keeps an axis as declared.
    sizes: fixes input symbols by name, as in `{"seq": 512}`.
    outputs, signature: what must run. By default a SavedModel's signature, else everything.
    assume: conditions on input symbols, such as "past + seq <= 48". By default each is at least 1.
    must_accept: it is an error unless all sizes that meet these conditions and `assumes` meet `requires`.
    feeds: tensors that are fed from outside, so that only their dtypes are known.
    assume_valid_feeds: fed tensors keep their shapes.
    aggressive: also evaluate every small op on known inputs, and use recorded annotations.
    rules: rules for custom ops. They take precedence over the built-in ones.
    dialect: the control flow and state among custom ops.

    An option that does not fit the model raises `OptionError`. Errors in the model become diagnostics.
    """
    custom = None if rules is None else ShapeRules.checked(rules, "rules")
    inputs, sizes = dict(inputs or {}), dict(sizes or {})
    assumed, wanted = read_conditions(assume, "assume"), read_conditions(must_accept, "must_accept")
    with paused_collector():
        program = program_for(graph, dialect)
        request = Request(
            graph, outputs=outputs, signature=signature, feeds=feeds, assume_valid_feeds=assume_valid_feeds
        )
        problem = Problem(program, request, inputs, sizes, assumed, wanted, aggressive, custom)
        analysis = problem.solve()
        analysis.inputs.check_names(sizes, "sizes")
        for option, statements in {"assume": assumed, "must_accept": wanted}.items():
            analysis.inputs.check_names([name for each in statements for name in each.names], option)
        return ShapeResult(problem, analysis)
