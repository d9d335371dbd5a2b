"""Models that demand given conditions of their input's axes, n and m."""

from analyses.shapes import ShapeRules, require
from analyses.shapes.algebra import parse_size
from analyses.shapes.algebra.statements import parse_statements
from tests.analyses.shapes.graphs import infer, with_inputs

RULES = ShapeRules()


@RULES.register("Needs")
def _needs(call):
    sizes = dict(zip("nm", call.shape(0)))
    for statement in parse_statements(call.attrs.text("text")):
        for clause in statement.over(sizes):
            require(clause, "the test's condition must hold")


@RULES.register("Gives")
def _gives(call):
    return (parse_size(call.attrs.text("text"), dict(zip("nm", call.shape(0))).__getitem__),)


def model_that_needs(*conditions, gives="n", **options):
    """One node for each condition, and a vector `out` whose length it `gives`."""
    b, x = with_inputs(x=["n", "m"])
    for index, condition in enumerate(conditions):
        b.op("Needs", x, text=condition, name=f"node{index}")
    b.op("Gives", x, text=gives, name="out", outputs=["float32"])
    return infer(b, rules=RULES, **options)
