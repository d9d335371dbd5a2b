"""The facts of a graph's inputs, with a symbol for each dynamic axis, in the range that is assumed of it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial

from analyses.diagnostics import OptionError
from analyses.framework.program import Program
from analyses.shapes.algebra import Expr, Size, parse_size, symbol
from analyses.shapes.containers import declared_fact
from analyses.shapes.engine.assumptions import Range, read_assumptions
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.facts import Fact
from graph import TensorType
from graph.attributes import Formula

_PLACEHOLDERS = frozenset(
    {"none", "null", "nil", "nan", "unk", "unknown", "undefined", "dynamic", "dyn", "any"}
)
"""What exporters write for an axis that has no name. Two such axes need not be equal."""


class Inputs:
    def __init__(
        self, program: Program, symbols: SymbolTable, types: Mapping[int, TensorType], assume: Iterable[str]
    ) -> None:
        self.types = types
        self.ranges: dict[str, Range] = {}
        """What is assumed of each input symbol."""
        self.spellings: dict[str, str] = {}
        """The model's own name for each input symbol that it names."""
        self._program = program
        self._symbols = symbols
        self._assumed = read_assumptions(assume)
        self._by_text: dict[str, Size] = {}
        self._derived: set[str] = set()
        self._named = [
            (tensor, axis, text)
            for tensor, declared in types.items()
            for axis, text in enumerate(declared.shape or ())
            if isinstance(text, str) and _is_name(text)
        ]
        self._own_ranges = {name: found for *_, text in self._named for name, found in _ranges_in(text)}
        # The model's own identifiers are named first, so that they keep their spelling.
        for tensor, axis, text in sorted(self._named, key=lambda found: not found[2].isidentifier()):
            if text not in self._by_text:
                self._by_text[text] = self._size(tensor, axis, text)
        self.facts = {tensor: self._fact(tensor, declared) for tensor, declared in types.items()}
        if strangers := sorted(self._assumed.keys() - self.ranges.keys()):
            known = ", ".join(list(self.ranges)[:20]) or "none"
            raise OptionError(f"assume: {strangers[0]!r} is not an input symbol (the model has: {known})")

    def axis(self, tensor: int, axis: int) -> Size:
        """The symbol of an axis that has no name."""
        return self._symbol(tensor, axis, "")

    def trusted_names(self) -> dict[str, int]:
        """The file's names that tie axes together, each with an input that has it. No runtime checks them."""
        declared = self._program.graph.inputs
        own = [
            (text, tensor)
            for tensor, _, text in self._named
            if not isinstance(text, Formula) and tensor in declared and text in (declared[tensor].shape or ())
        ]
        uses = Counter(text for text, _ in own)
        return {text: tensor for text, tensor in own if uses[text] > 1 or text in self._derived}

    def _fact(self, tensor: int, declared: TensorType) -> Fact:
        if declared.shape is None or declared.container:
            return declared_fact(declared)
        named = [self._by_text.get(size) if isinstance(size, str) else size for size in declared.shape]
        shape = [self.axis(tensor, axis) if size is None else size for axis, size in enumerate(named)]
        return Fact(declared.dtype, shape)

    def _size(self, tensor: int, axis: int, text: str) -> Size:
        names = None if text.isidentifier() else _names_in(text)
        if names is not None and self._is_expression(text, names):
            self._derived.add(text)
            return parse_size(text, partial(self._named_symbol, tensor, axis))
        return self._symbol(tensor, axis, text)

    def _is_expression(self, text: str, names: frozenset[str]) -> bool:
        """Whether a text is more than a name, as `2*n` is and `batch-size` is not."""
        if not isinstance(text, Formula):  # in a file, each of its names must be an axis too
            return bool(names) and names <= self._by_text.keys()
        others = (_names_in(other) or () for *_, other in self._named if other != text)
        return text.size is not None or len(names) < 2 or not all(map(names.isdisjoint, others))

    def _named_symbol(self, tensor: int, axis: int, name: str) -> Size:
        if name not in self._by_text:
            self._by_text[name] = self._symbol(tensor, axis, name)
        return self._by_text[name]

    def _symbol(self, tensor: int, axis: int, wanted: str) -> Size:
        node = self._program.producer(tensor)
        name = self._symbols.name("input", node, tensor - self._program.starts[node], axis, wanted)
        if wanted:
            self.spellings[name] = str(wanted)
        assumed = self.ranges[name] = self._assumed.get(name, Range()).within(
            self._own_ranges.get(wanted, Range())
        )
        try:
            return symbol(name, assumed.least, assumed.high, assumed.multiple_of)
        except ValueError as error:
            raise OptionError(f"assume: {error}") from None


def _is_name(text: str) -> bool:
    """In a file, `0`, `-2`, `*` and `None` say only that the axis is dynamic."""
    if isinstance(text, Formula):
        return "?" not in text
    return any(map(str.isalpha, text)) and text.strip().lower() not in _PLACEHOLDERS


def _names_in(text: str) -> frozenset[str] | None:
    """None if the text is no expression."""
    try:
        size = parse_size(text)
    except ValueError:
        return None
    return size.names if isinstance(size, Expr) else frozenset()


def _ranges_in(text: str) -> Iterable[tuple[str, Range]]:
    """The ranges of the symbols of a size that a program gave as an axis."""
    size = text.size if isinstance(text, Formula) else None
    for atom in size.symbols if isinstance(size, Expr) else ():
        yield atom.name, Range(int(max(atom.low, 0)) * atom.step, atom.high * atom.step, atom.step)
