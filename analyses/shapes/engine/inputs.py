"""The facts of a graph's inputs, with a symbol for each dynamic axis, in the range that is assumed of it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial

from analyses.diagnostics import OptionError
from analyses.framework.program import Program
from analyses.shapes.algebra import Condition, Expr, Size, parse_size, symbol
from analyses.shapes.algebra.conditions import FALSE
from analyses.shapes.algebra.proofs import implies
from analyses.shapes.algebra.statements import Statement, all_of
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.containers import declared_fact
from analyses.shapes.demands import Demand
from analyses.shapes.engine.assumptions import Range, split_assumptions
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.engine.unification import Claim, Unifier
from analyses.shapes.facts import Fact
from graph import TensorType
from graph.attributes import Formula

_PLACEHOLDERS = frozenset(
    {"none", "null", "nil", "nan", "unk", "unknown", "undefined", "dynamic", "dyn", "any"}
)
"""What exporters write for an axis that has no name. Two such axes need not be equal."""


class Inputs:
    def __init__(
        self,
        program: Program,
        symbols: SymbolTable,
        types: Mapping[int, TensorType],
        assume: Iterable[Statement],
    ) -> None:
        self.types = types
        self.ranges: dict[str, Range] = {}
        """What is assumed of each input symbol."""
        self.sizes: dict[str, Size] = {}
        """Each input symbol in that range."""
        self._assumed, self.others = split_assumptions(assume)
        """`others` are the assumptions that say more than a range."""
        self.spellings: dict[str, str] = {}
        """The model's own name for each input symbol that it names."""
        self._program = program
        self._symbols = symbols
        self._by_text: dict[str, Size] = {}
        self._derived: set[str] = set()
        self._named = [
            (tensor, axis, text)
            for tensor, declared in types.items()
            for axis, text in enumerate(declared.shape or ())
            if isinstance(text, str) and is_axis_name(text)
        ]
        self._own_ranges = {name: found for *_, text in self._named for name, found in _ranges_in(text)}
        # The model's own identifiers are named first, so that they keep their spelling.
        for tensor, axis, text in sorted(self._named, key=lambda found: not found[2].isidentifier()):
            if text not in self._by_text:
                self._by_text[text] = self._size(tensor, axis, text)
        facts = [self._fact(tensor, declared) for tensor, declared in types.items()]
        self._unifier = self._solve_others()
        self.facts = dict(zip(types, self._unifier.substituted(facts)))

    def check_names(self, names: Iterable[str], option: str, second_names: Iterable[str] = ()) -> None:
        if strangers := sorted(set(names) - self.sizes.keys()):
            known = ", ".join([*second_names, *self.sizes][:20]) or "none"
            raise OptionError(f"{option}: {strangers[0]!r} is not an input symbol (the model has: {known})")

    def may_be_zero(self) -> set[str]:
        return {name for name, assumed in self.ranges.items() if not assumed.least}

    def solved(self, name: str) -> Size:
        """What stands for an input symbol in `facts`."""
        return substitute(self.sizes[name], self._unifier.solved)

    def current(self, learned: Unifier) -> dict[str, Size]:
        """What stands for each input symbol, given all that was learned."""
        return {name: substitute(self.solved(name), learned.solved) for name in self.sizes}

    def assumptions(self) -> list[Statement]:
        ranges = [each for name, assumed in sorted(self.ranges.items()) for each in assumed.conditions(name)]
        return [*ranges, *self.others]

    def premises(self, sizes: Mapping[str, Size]) -> list[Condition]:
        """What `others` say of these sizes."""
        return [clause for each in self.others for clause in each.over(sizes)]

    def tied_to(self, name: str) -> set[str]:
        """The symbols that share an assumption with this one."""
        return {other for each in self.others if name in each.names for other in each.names}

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
            self.sizes[name] = symbol(name, assumed.least, assumed.high, assumed.multiple_of)
        except ValueError:
            raise OptionError(f"no size is left for {name} by what is assumed and given") from None
        return self.sizes[name]

    def _solve_others(self) -> Unifier:
        """An input of unknown rank has no symbols yet, so what is assumed of it simplifies nothing."""
        known = [each for each in self.others if self.sizes.keys() >= set(each.names)]
        clauses = [clause for each in known for clause in each.over(self.sizes)]
        unifier = Unifier(self._symbols.origins)
        if not (is_empty := implies(clauses, FALSE)):
            unifier.add([Claim(0, Demand(clause, "it is assumed")) for clause in clauses], lambda _: (0, ""))
        if is_empty or unifier.contradictions:
            raise OptionError(f"assume: no size is left by {all_of(known)}")
        return unifier


def is_axis_name(text: str) -> bool:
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
