"""The facts of a graph's inputs: what the model declares, narrowed by `inputs` and `assume`."""

from collections.abc import Iterable, Mapping, Sequence

from analyses.diagnostics import OptionError
from analyses.flow import Program
from analyses.shapes.algebra import Size, parse_size, symbol
from analyses.shapes.engine.assumptions import Range, read_assumptions
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.facts import Contents, Fact
from graph import TensorType


class Inputs:
    """`facts` has each input tensor's fact, and `ranges` each input symbol's assumptions."""

    def __init__(
        self, program: Program, symbols: SymbolTable, types: Mapping[int, TensorType], assume: Iterable[str]
    ) -> None:
        self._program = program
        self._symbols = symbols
        self._assumed = read_assumptions(assume)
        self._by_text: dict[str, Size] = {}
        self.ranges: dict[str, Range] = {}
        axes = [
            (t, axis, text) for t, declared in types.items() for axis, text in enumerate(declared.shape or ())
        ]
        # The model's own identifiers are named first, so that they keep their spelling.
        for tensor, axis, text in sorted(axes, key=lambda found: not str(found[2]).isidentifier()):
            if isinstance(text, str) and text not in self._by_text:
                derived = None if text.isidentifier() else self._derive(text)
                self._by_text[text] = self._symbol(tensor, axis, text) if derived is None else derived
        self.facts = {tensor: self._fact(tensor, declared) for tensor, declared in types.items()}
        if strangers := sorted(self._assumed.keys() - self.ranges.keys()):
            known = ", ".join(list(self.ranges)[:20]) or "none"
            raise OptionError(f"assume: {strangers[0]!r} is not an input symbol (the model has: {known})")

    def axis(self, tensor: int, axis: int) -> Size:
        """The symbol of an axis that has no name."""
        return self._symbol(tensor, axis, "")

    def _fact(self, tensor: int, declared: TensorType) -> Fact:
        if declared.shape is None or declared.container:
            return declared_fact(declared)
        named = [self._by_text[size] if isinstance(size, str) else size for size in declared.shape]
        shape = [self.axis(tensor, axis) if size is None else size for axis, size in enumerate(named)]
        return Fact(declared.dtype, shape)

    def _derive(self, text: str) -> Size | None:
        """An axis declared as an expression over other inputs' names."""
        try:
            return parse_size(text, self._by_text.__getitem__)
        except (KeyError, ValueError):
            return None

    def _symbol(self, tensor: int, axis: int, wanted: str) -> Size:
        node = self._program.producer(tensor)
        name = self._symbols.name("input", node, tensor - self._program.starts[node], axis, wanted)
        assumed = self.ranges[name] = self._assumed.get(name, Range())
        try:
            return symbol(name, assumed.least, assumed.high, assumed.multiple_of)
        except ValueError as error:
            raise OptionError(f"assume: {error}") from None


def declared_fact(declared: TensorType) -> Fact:
    """A declared type with its named axes left unknown."""
    axes = [axis if isinstance(axis, int) else None for axis in declared.shape or ()]
    shape = None if declared.shape is None else axes
    contents = None
    if declared.element and declared.container in ("sequence", "optional"):
        kind, summary = ("list", "int64") if declared.container == "sequence" else ("optional", "bool")
        contents = Contents(kind, (Fact(summary, ()), declared_fact(declared.element)))
    return Fact(declared.dtype, shape, None, contents)


def narrow(
    name: str, declared: TensorType, given: Sequence[int | str | None], renames: dict[str, int | str]
) -> TensorType:
    """The declared type with the axes that the user gave. `renames` collects what becomes of its names."""
    if declared.shape is not None and len(declared.shape) != len(given):
        raise OptionError(f"input {name!r} has rank {len(declared.shape)}, but {len(given)} axes were given")
    shape: list[int | str | None] = []
    for axis, (old, new) in enumerate(zip(declared.shape or [None] * len(given), given)):
        if new in (None, -1, "?", ""):
            new = old
        elif isinstance(new, int) and (not 0 <= new < 2**63 or (isinstance(old, int) and old != new)):
            cause = f": it is {old}" if new >= 0 else ""
            raise OptionError(f"axis {axis} of input {name!r} cannot be {new}{cause}")
        elif isinstance(old, int):
            renames.update({new: old} if isinstance(new, str) else {})
            new = old
        elif isinstance(old, str) and new is not None and old != new:
            renames.setdefault(old, new)
        shape.append(new)
    return declared._replace(shape=tuple(shape))
