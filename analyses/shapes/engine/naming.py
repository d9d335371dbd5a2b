"""Symbols, each named after the axis whose size it is. A name means the same in every round and pass."""

import keyword
import re
from collections.abc import Iterable, Mapping, Sequence
from math import inf
from typing import Literal, NamedTuple, TypeAlias

from analyses.framework.program import Program
from analyses.shapes.algebra import Expr, Size
from analyses.shapes.algebra.expression import owned_symbol
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import Bound, Symbol
from analyses.shapes.demands import Demand
from analyses.shapes.facts import Axis, Fact
from analyses.shapes.state import is_reference

Kind: TypeAlias = Literal["input", "data", "merge"]

_NOT_A_WORD = re.compile(r"[^0-9A-Za-z_]+")


class Origin(NamedTuple):
    """The axis that a symbol names. `tensor` is the program's number."""

    kind: Kind
    tensor: int
    axis: int
    node: int
    is_declared: bool
    """Whether the model or the user chose the name."""


class SymbolTable:
    def __init__(self, program: Program, prefix: str = "") -> None:
        self.origins: dict[str, Origin] = {}
        self._learned: Mapping[str, Size] = {}
        self._program = program
        self._prefix = prefix
        self._names: dict[tuple[int, int, str], str] = {}
        self._suffixes: dict[str, int] = {}

    def name(self, kind: Kind, node: int, port: int, axis: int, wanted: str = "") -> str:
        """The name of an output's axis: a unique identifier, made from `wanted` or from the node's name."""
        tensor = self._program.starts[node] + port
        if (name := self._names.get((tensor, axis, wanted))) is None:
            name = stem = self._prefix + identifier(wanted or f"{self._stem(node, port)}_{axis}")
            while name in self.origins:
                self._suffixes[stem] = suffix = self._suffixes.get(stem, 1) + 1
                name = f"{stem}_{suffix}"
            self._names[tensor, axis, wanted] = name
            self.origins[name] = Origin(kind, tensor, axis, node, bool(wanted))
        return name

    def _stem(self, node: int, port: int) -> str:
        program = self._program
        if node in program.helpers:
            tensor = program.model_tensor(program.starts[node] + port)
            node = program.producer(tensor)
            port = tensor - program.starts[node]
        return f"{program.node_name(node)}_{port}" if port else program.node_name(node)

    def size(self, kind: Kind, node: int, port: int, axis: int, low: Bound = 0, high: Bound = inf) -> Size:
        name = self.name(kind, node, port, axis)
        if name in self._learned:
            return self._learned[name]
        owner = "" if self._prefix else self._program.graph.identity  # a prefixed symbol never leaves
        return owned_symbol(owner, name, max(low, 0), max(high, 0))

    def learn(self, sizes: Mapping[str, Size]) -> None:
        """From now on, give these sizes in the place of symbols."""
        self._learned = sizes

    def is_input(self, atom: Symbol) -> bool:
        return atom.name in self.origins and self.origins[atom.name].kind == "input"

    def made_within(self, symbols: Iterable[Symbol], depth: int) -> set[Symbol]:
        """Those of the symbols that were made inside more than `depth` loops."""
        depths, origins = self._program.depths, self.origins
        return {atom for atom in symbols if atom.name in origins and depths[origins[atom.name].node] > depth}

    def name_unknowns(
        self, node: int, facts: Sequence[Fact], demands: Sequence[Demand] = ()
    ) -> tuple[list[Fact], Sequence[Demand]]:
        """Name each unknown axis. Values and demands that rest on any other unknown are dropped."""
        names: dict[Symbol, Size] = {}
        for port, fact in enumerate(facts):
            for axis, size in enumerate(fact.shape or ()):
                atom = size.atom if isinstance(size, Expr) else None
                if isinstance(atom, Symbol) and atom.anonymous and atom not in names:
                    names[atom] = self.size("data", node, port, axis, atom.low, atom.high)
        compound: dict[Expr, Size] = {}

        def resolve(size: Expr) -> Axis:
            named = substitute(size, names) if size.anonymous else size
            return compound.get(size) if isinstance(named, Expr) and named.anonymous else named

        def name_axis(port: int, axis: int, size: Axis) -> Size:
            if size is None:
                return self.size("data", node, port, axis)
            if isinstance(size, int):
                return size
            if (named := resolve(size)) is None:
                named = compound[size] = self.size("data", node, port, axis, size.low, size.high)
            return named

        result = []
        for port, fact in enumerate(facts):
            if fact.unnamed and not is_reference(fact):
                shape = fact.shape and [name_axis(port, axis, size) for axis, size in enumerate(fact.shape)]
                fact = fact.with_shape(shape)
            result.append(fact.map_sizes(resolve) if fact.unnamed else fact)
        renamed = [Demand(demand.condition.substitute(names), demand.reason) for demand in demands]
        return result, tuple([demand for demand in renamed if not demand.condition.holds])


def identifier(text: str) -> str:
    """A Python identifier that resembles the text."""
    name = text.replace("/", "_").lstrip("_") if "/" in text else text
    if not (name.isidentifier() and name.isascii()):
        name = _NOT_A_WORD.sub("_", name).strip("_")
    if not name[:1].isidentifier():
        name = f"n{name}"
    return f"{name}_" if keyword.iskeyword(name) or name in ("min", "max") else name
