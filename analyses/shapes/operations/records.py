"""What `ShapeResult.operations` consists of."""

from typing import Literal, NamedTuple

from analyses.shapes.algebra import Size
from analyses.shapes.containers import ListContents, OptionalContents
from analyses.shapes.facts import Fact
from graph import Graph, Operator


class Loop(NamedTuple):
    """What lies within runs `trips` times, or None if that is unknown. A loop's test has one trip more.

    `path` tells one loop from another. The `varying` symbols may have another size in each trip.
    """

    path: tuple[str, ...]
    trips: Size | None
    varying: frozenset[str]


class Branch(NamedTuple):
    """What lies within runs only if the conditional at `path` goes this `way`, of so many `ways`.

    If sizes decide that, `taken` is 1 where it does, and 0 elsewhere.
    """

    path: tuple[str, ...]
    way: int
    ways: int
    taken: Size | None


class Operation(NamedTuple):
    """One use of a node of `graph`. For each node before it in `path`, `bodies` says which body it lies in.

    A `custom` node has no built-in rule, and an `unfollowed` one runs a body whose nodes are not listed. A
    `control` step only steers: it is a call, conditional or loop, the start or end of a body, or a Switch or
    the like. A `dead` node never runs. An `output` is no node: it reads the tensor that its path names.

    `reads` has, for each input, the name of the tensor that holds it, behind any calls and switches.
    `defines` has a name for each output, unless that is left out or only handed on.
    `within` has the loops and branches around the step, the outermost first.
    """

    path: tuple[str, ...]
    bodies: tuple[str, ...]
    graph: Graph
    operator: Operator
    kind: Literal["input", "op", "custom", "unfollowed", "control", "dead", "output"]
    inputs: tuple[Fact | None, ...]
    outputs: tuple[Fact, ...]
    reads: tuple[str | None, ...]
    defines: tuple[str | None, ...]
    within: tuple[Loop | Branch, ...]


class HeldTensors(NamedTuple):
    """A stretch of tensors that `fact` describes. Unless `is_exact`, there may be fewer."""

    fact: Fact
    length: Size | None
    is_exact: bool


def held_tensors(fact: Fact) -> tuple[HeldTensors, ...] | None:
    """What is in a list, a sequence or an optional. None for anything else."""
    if optional := OptionalContents.of(fact):
        is_empty = optional.value.dead or optional.is_present is False
        return () if is_empty else (HeldTensors(optional.value, 1, optional.is_present is True),)
    if not (held := ListContents.of(fact)):
        return None
    if held.item.dead or held.is_listed:
        return tuple(HeldTensors(item, 1, True) for item in held.first_items)
    return (HeldTensors(held.item, held.length, not held.has_gaps),)
