"""Where two models part ways, as far as the names of their tensors show it."""

from collections.abc import Mapping

from analyses.comparison.sides import Side
from analyses.shapes.algebra import Size
from analyses.shapes.facts import Fact, size_at


def first_divergence(before: Side, after: Side, node: int, sizes: Mapping[str, int]) -> tuple[str, ...]:
    """From a node of the second model, back along tensors that differ from their namesakes at these sizes."""
    program, facts = after.program, after.analysis.first.facts
    namesakes = {
        (before.program.prefix(instance) + name).removesuffix(":0"): before.facts[instance.first_tensor + own]
        for instance in before.program.instances
        for name, own in instance.graph.tensor_numbers.items()
    }
    pending, seen = list(program.data(node)), {-1}
    while pending:
        if (tensor := pending.pop()) in seen:
            continue
        seen.add(tensor)
        producer = program.producer(tensor)
        place = "" if producer in program.helpers else program.tensor_place(tensor).removesuffix(":0")
        if (namesake := namesakes.get(place)) is None or facts[tensor].shape is None:
            pending += program.data(producer)
        elif program.data(producer) and _differ(namesake, facts[tensor], sizes):  # a constant shows no place
            node, pending = producer, list(program.data(producer))
    return program.path(node)


def _differ(old: Fact, new: Fact, sizes: Mapping[str, int]) -> bool:
    first, second = old.shape_at(sizes), new.shape_at(sizes)
    if first is None or second is None:
        return False
    if len(first) != len(second) or (old.dtype and new.dtype and old.dtype != new.dtype):
        return True
    pairs = (*zip(first, second), *zip(_values(old, sizes), _values(new, sizes)))
    return any(None not in pair and pair[0] != pair[1] for pair in pairs)


def _values(fact: Fact, sizes: Mapping[str, int]) -> list[int | None]:
    return [size_at(element, sizes) if isinstance(element, Size) else None for element in fact.elements or ()]
