"""Shapes that the file records. They are often stale, so they are believed only as a last resort."""

from collections.abc import Sequence

from analyses.framework.program import Program
from analyses.shapes.containers import declared_fact
from analyses.shapes.facts import Fact
from graph import TensorType


def with_stored_types(program: Program, node: int, facts: Sequence[Fact]) -> list[Fact]:
    """The outputs of an op that has no rule, with what the file records where nothing else is known."""
    result = []
    for fact, stored in zip(facts, stored_types(program, node)):
        if stored and fact.shape is None and not fact.dead:
            declared = declared_fact(stored)
            fact = Fact(fact.dtype or declared.dtype, declared.shape, None, declared.contents, fact.failed)
        result.append(fact)
    return result


def stored_types(program: Program, node: int) -> list[TensorType | None]:
    instance, number = program.locate(node)
    return [instance.graph.stored_types.get(tensor) for tensor in instance.graph.outputs(number)]
