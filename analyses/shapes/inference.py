"""The entrance to the shape analysis."""

from collections.abc import Iterable, Mapping, Sequence

from analyses.flow import expand
from analyses.options import listed
from analyses.shapes.call import ShapeRules
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.evaluation import Evaluator
from analyses.shapes.engine.request import resolve
from analyses.shapes.result import ShapeResult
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
) -> ShapeResult:
    """The dtype, symbolic shape and small value of every tensor. The graph is not changed.

    inputs: narrows graph inputs, as in `{"x": [1, "h", "w", 3]}`; None keeps an axis as declared.
    outputs, signature: what must run. By default a SavedModel's signature, else everything.
    assume: ranges and divisibility of input symbols, such as "past >= 0". By default each is at least 1.
    feeds: tensors that are fed from outside, so that only their dtypes are known.
    assume_valid_feeds: fed tensors keep their shapes.
    aggressive: also evaluate every small op on known inputs, and use recorded annotations.
    rules: rules for custom ops. They take precedence over the built-in ones.

    An option that does not fit the model raises `OptionError`. Errors in the model become diagnostics.
    """
    request = resolve(graph, inputs or {}, listed(outputs), signature, listed(feeds), assume_valid_feeds)
    with paused_collector():
        return ShapeResult(Analysis(expand(graph), request, listed(assume), Evaluator(rules, aggressive)))
