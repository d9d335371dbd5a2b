"""Shapes that the file records. They are often stale, so they are believed only as a last resort."""

from collections.abc import Iterator, Sequence

from analyses.framework.program import Program
from analyses.shapes.algebra import equals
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


def stale_types(program: Program, facts: Sequence[Fact]) -> Iterator[tuple[int, TensorType]]:
    """The tensors whose stored type the inferred fact contradicts."""
    verdicts: dict[tuple[Fact, TensorType], bool] = {}
    for instance in program.instances:
        for tensor, stored in instance.graph.stored_types.items():
            key = facts[instance.first_tensor + tensor], stored
            if key not in verdicts:
                verdicts[key] = _contradicts(*key)
            if verdicts[key]:
                yield instance.first_tensor + tensor, stored


def _contradicts(fact: Fact, stored: TensorType) -> bool:
    if fact.failed or stored.container:
        return False
    if fact.dtype and stored.dtype and fact.dtype != stored.dtype:
        return True
    if fact.shape is None or stored.shape is None:
        return False
    return len(fact.shape) != len(stored.shape) or any(
        isinstance(recorded, int) and size is not None and equals(size, recorded).fails
        for size, recorded in zip(fact.shape, stored.shape)
    )
