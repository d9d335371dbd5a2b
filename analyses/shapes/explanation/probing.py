"""Asks a rule what its result depends on, by applying it again with symbols in the place of some sizes.

Equal numbers prove nothing: a convolution may have 8 channels on both sides, and only its kernel decides.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from analyses.framework.program import Program
from analyses.shapes.algebra import Expr, Size, lowest, symbol
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.evaluation import Outcome
from analyses.shapes.facts import Element, Fact, Ratio
from analyses.shapes.lattice import ShapeLattice
from analyses.shapes.state import StateAccess, Surroundings
from lattice import Cells


class Spot(NamedTuple):
    """Where a size stands in a fact."""

    part: Literal["axis", "element", "contents"]
    position: int

    def __str__(self) -> str:
        return self.part if self.part == "contents" else f"{self.part} {self.position}"


def sizes_in(fact: Fact) -> dict[Spot, Size]:
    """The known sizes in a fact's shape, value and contents. A ratio counts as its numerator."""
    sizes = {Spot("axis", axis): size for axis, size in enumerate(fact.shape or ()) if size is not None}
    for position, element in enumerate(fact.elements or ()):
        if isinstance(size := element.numerator if isinstance(element, Ratio) else element, Size):
            sizes[Spot("element", position)] = size
    held = (size for part in fact.contents.parts for size in sizes_in(part).values()) if fact.contents else ()
    return sizes | {Spot("contents", position): size for position, size in enumerate(held)}


def is_index_type(fact: Fact) -> bool:
    return fact.dtype in ("int32", "int64")


def holds_indices(fact: Fact) -> bool:
    return is_index_type(fact) and bool(fact.elements)


def has_rule(program: Program, node: int) -> bool:
    """Whether a rule computes the node, and not the engine's control flow."""
    return (
        node not in program.roles and node not in program.malformed and node not in program.unexplained_cycles
    )


def carriers(program: Program, tensor: int) -> Sequence[int]:
    """The operands from which a tensor can have its sizes."""
    return program.sources(tensor) or [t for t in program.data(program.producer(tensor)) if t >= 0]


def reapply(analysis: Analysis, node: int, inputs: Iterable[Fact]) -> Outcome:
    """The node's rule on other inputs. It finds all mutable state empty."""
    evaluator, key = analysis.last.domain.setting.evaluator, (analysis.program.operators[node], tuple(inputs))
    cells: Cells[Hashable, Fact] = Cells(ShapeLattice(), lambda nodes: None, lambda: 2**62)
    return evaluator.memo.get(key) or evaluator.evaluate(*key, StateAccess(cells, Surroundings()))


def stand_in(operand: int, spot: Spot, low: int = 1) -> Size:
    """A symbol for one size of one input. No model's symbol has a name with spaces."""
    return symbol(f"{operand} {spot.part} {spot.position}", low)


def with_stand_ins(inputs: Sequence[Fact], spots: Iterable[tuple[int, Spot]]) -> list[Fact]:
    """The inputs with a symbol at each of these axes and elements."""
    shapes = [list(fact.shape or ()) for fact in inputs]
    values: list[list[Element]] = [list(fact.elements or ()) for fact in inputs]
    changed = set()
    for operand, spot in spots:
        sizes = shapes[operand] if spot.part == "axis" else values[operand]
        old = sizes[spot.position]
        sizes[spot.position] = stand_in(operand, spot, int(not isinstance(old, Size) or lowest(old) > 0))
        changed.add(operand)
    return [
        Fact(fact.dtype, shapes[operand], values[operand] or None, fact.contents)
        if operand in changed
        else fact
        for operand, fact in enumerate(inputs)
    ]


def stood_in(size: Size | None, spots: Iterable[tuple[int, Spot]]) -> Iterator[tuple[int, Spot]]:
    """The spots whose stand-ins a size uses."""
    names = size.names if isinstance(size, Expr) else ()
    return (found for found in spots if names and str(stand_in(*found)) in names)
