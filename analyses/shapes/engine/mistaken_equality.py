"""Catches a custom rule that uses `==` on sizes as if it compared their values.

`require(n % 8 == 0, ...)` is handed a plain False. So a rule that compared two forms runs again where their
values are equal. If it fails in only one of the two runs, its answer does not hold at all sizes.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from analyses.shapes.algebra import Condition, Size, differs
from analyses.shapes.algebra.expression import comparisons
from analyses.shapes.algebra.proofs import witness
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.call import Call
from analyses.shapes.demands import Demand, ShapeError, listener, may_fail, recorded_demands
from analyses.shapes.facts import Fact

_MAX_TRIED = 4
"""How many comparisons of one run are tried, and how many in a row, as in `a == b and c == d`."""

Facts = tuple[Fact, ...]
Run = Callable[[Facts], list[Fact]]


def run_custom(rule: Callable[[Call], list[Fact]], call: Call) -> list[Fact] | None:
    """The rule's facts, or None if its error came of that mistake."""

    def run(inputs: Facts) -> list[Fact]:
        return rule(call.with_inputs(inputs))

    result, unequal = _watched(partial(rule, call))
    fails = isinstance(result, ShapeError)
    demanded = [demand.condition for demand in listener.get() or () if type(demand) is Demand]
    if not call.uses_state and _can_turn(run, call.inputs, unequal, demanded, fails, _MAX_TRIED):
        advice = "`==` compares the forms of sizes, so give `require` equals(a, b), differs or divides"
        call.warn("mistaken-equality", f"the rule for {call.operator.type} is wrong at some sizes: {advice}")
        may_fail("its rule compares the forms of sizes")
    elif isinstance(result, ShapeError):
        raise result
    return None if isinstance(result, ShapeError) else result


def _watched(run: Callable[[], list[Fact]]) -> tuple[list[Fact] | ShapeError, list[Condition]]:
    """What the rule gives, and the open conditions that it took to be true."""
    token = comparisons.set([])
    try:
        result: list[Fact] | ShapeError = run()
    except ShapeError as error:
        result = error
    finally:
        compared = comparisons.get() or []
        comparisons.reset(token)
    own = [(a, b) for a, b, module in compared if isinstance(b, Size) and not module.startswith("analyses.")]
    return result, [each for a, b in dict.fromkeys(own) if (each := differs(a, b)).relations][:_MAX_TRIED]


def _can_turn(
    run: Run, inputs: Facts, unequal: Sequence[Condition], given: Sequence[Condition], fails: bool, depth: int
) -> bool:
    """Whether the rule decides the other way at sizes that meet `given`, and not one of `unequal`."""
    for condition in unequal if depth else ():
        if (sizes := witness(given, condition)) is not None:
            fix = partial(substitute, replacements={a: sizes[a.name] // a.step for a in condition.symbols})
            with recorded_demands(), suppress(ArithmeticError, LookupError, TypeError, ValueError):
                fixed = tuple([fact.map_sizes(fix) for fact in inputs])
                result, further = _watched(partial(run, fixed))
                if isinstance(result, ShapeError) != fails:
                    return True
                if fails and _can_turn(run, fixed, further, (), fails, depth - 1):
                    return True
    return False
