"""The entrance to the shape analysis."""

from collections.abc import Iterable, Mapping, Sequence

from analyses.diagnostics import OptionError
from analyses.dialects.builtin import program_for
from analyses.framework.dialect import Dialect
from analyses.framework.request import Request
from analyses.shapes.algebra import Condition
from analyses.shapes.call import ShapeRules
from analyses.shapes.engine.assumptions import read_conditions
from analyses.shapes.engine.key_names import for_each_signature, key_names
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

    `sizes`, `assume` and `must_accept` may name an axis by a signature's key, as in `tokens_1`.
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
        keyed = [names for key, names in key_names(analysis).items() if signature in (None, key)]
        second_names = dict.fromkeys(name for names in keyed for name in names)
        if any(name in second_names for names in _names(problem).values() for name in names):
            problem = _without_keys(problem, keyed)  # Only a solution tells which symbols there are.
            analysis = problem.solve()
        for option, names in _names(problem).items():
            analysis.inputs.check_names(names, option, second_names)
        return ShapeResult(problem, analysis)


def _names(problem: Problem) -> dict[str, list[str]]:
    """The symbols that each option names."""
    return {
        "sizes": list(problem.sizes),
        "assume": [name for each in problem.assumed for name in each.names],
        "must_accept": [name for each in problem.must_accept for name in each.names],
    }


def _without_keys(problem: Problem, keyed: Sequence[Mapping[str, str]]) -> Problem:
    sizes: dict[str, int] = {}
    for name, size in problem.sizes.items():
        for symbol in [names[name] for names in keyed if name in names] or [name]:
            if sizes.setdefault(symbol, size) != size:
                raise OptionError(f"sizes: {symbol} is given as both {sizes[symbol]} and {size}")
    return problem._replace(
        sizes=sizes,
        assumed=list(for_each_signature(problem.assumed, keyed)),
        must_accept=list(for_each_signature(problem.must_accept, keyed)),
    )
