"""What a result says of each symbol: the axis that it names, and its bounds."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from math import inf
from typing import Literal, NamedTuple

from analyses.framework.program import SEPARATOR
from analyses.shapes.algebra import Expr, Size, highest, lowest, minimum
from analyses.shapes.algebra.substitution import covering_symbol
from analyses.shapes.algebra.terms import Symbol, by_key
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.ceilings import ceiling_of
from analyses.shapes.engine.naming import Origin
from analyses.shapes.facts import Fact
from analyses.shapes.report import Json, size_json


class _NamedAxis(NamedTuple):
    tensor: str
    axis: int
    kind: Literal["input", "data", "merge"]


class SymbolOrigin(_NamedAxis):
    """The `axis` of `tensor` whose size a symbol is, and its `kind`. It unpacks to these three.

    For a tensor inside a body, `tensor` has the path to it. `low` and `high` are its bounds, or None.
    """

    low: Size | None = None
    high: Size | None = None

    def to_json(self) -> dict[str, Json]:
        return self._asdict() | {"low": size_json(self.low), "high": size_json(self.high)}


def symbol_origins(analysis: Analysis, facts: Sequence[Fact]) -> dict[str, SymbolOrigin]:
    """The input symbols, and every other that a fact uses."""
    program = analysis.program
    versions = {name: covering_symbol(atoms) for name, atoms in versions_in(facts).items()}
    versions |= analysis.inputs.sizes
    found = {}
    for name, origin in analysis.symbols.origins.items():
        if name in versions:
            *holders, _ = program.path(program.producer(program.model_tensor(origin.tensor)))
            place = SEPARATOR.join([*holders, program.tensor_name(origin.tensor)])
            found[name] = entry = SymbolOrigin(place, origin.axis, origin.kind)
            low, high = lowest(versions[name]), highest(versions[name])
            highs = [*ceilings(analysis, origin, versions), *([int(high)] if high < inf else [])]
            entry.low, entry.high = int(low), minimum(*highs) if highs else None
    return found


def versions_in(facts: Sequence[Fact]) -> dict[str, list[Symbol]]:
    """The named symbols that the facts use. A branch may know a narrower range of one."""
    versions: dict[str, list[Symbol]] = {}
    for atom in sorted({atom for fact in set(facts) for atom in fact.symbols}, key=by_key):
        if not atom.anonymous:
            versions.setdefault(atom.name, []).append(atom)
    return versions


def ceilings(analysis: Analysis, origin: Origin, names: Collection[str]) -> list[Size]:
    """The size that the axis cannot exceed, if its rule gave one that these symbols can express."""
    with suppress(ZeroDivisionError):
        ceiling = ceiling_of(analysis.last, origin)
        ceiling = analysis.unifier.simplified(ceiling) if isinstance(ceiling, Expr) else ceiling
        if isinstance(ceiling, int) or (ceiling is not None and all(name in names for name in ceiling.names)):
            return [ceiling]
    return []
