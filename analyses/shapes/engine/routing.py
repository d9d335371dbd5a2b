"""The steps of control flow. They route facts and join them, and apply no rule."""

from collections.abc import Sequence

from analyses.flow import Program
from analyses.shapes.algebra import Expr, equals
from analyses.shapes.engine.evaluation import failed
from analyses.shapes.engine.merges import LoopHead, leave_loop, merge
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.facts import DEAD, UNKNOWN, Fact
from analyses.shapes.values.tensors import only_element

Facts = tuple[Fact, ...]

_INDEX = Fact("int32", ())


class Routing:
    """A method for each role. The loop heads remember what varies, so one object serves one solution."""

    def __init__(self, program: Program, symbols: SymbolTable) -> None:
        self._program = program
        self._symbols = symbols
        self._heads: dict[int, LoopHead] = {}

    def forward(self, node: int, inputs: Facts) -> Sequence[Fact]:
        return inputs or [UNKNOWN] * len(self._program.outputs(node))

    def exit(self, node: int, inputs: Facts) -> Sequence[Fact]:
        if not inputs[0].symbols:
            return inputs
        return (leave_loop(self._symbols, node, self._program.depths[node], inputs[0]),)

    def switch(self, node: int, inputs: Facts) -> Sequence[Fact]:
        data, selector = inputs
        ways = len(self._program.operators[node].output_dtypes)
        if selector.dead or (selector.elements is None and not selector.failed):
            return (DEAD if selector.dead else data,) * ways
        data = failed(data) if selector.failed else data
        index = only_element(selector)
        if isinstance(index, int):
            facts = [DEAD] * ways
            facts[index if 0 <= index < ways else -1] = data
            return facts
        if not isinstance(index, Expr):
            return (data,) * ways
        earlier = [equals(index, way) for way in range(ways - 1)]
        last = DEAD if any(test.holds for test in earlier) else data
        return [*(DEAD if test.fails else data for test in earlier), last]

    def merge(self, node: int, inputs: Facts) -> Sequence[Fact]:
        live = [index for index, fact in enumerate(inputs) if not fact.dead]
        taken = Fact("int32", (), live) if len(live) == 1 else _INDEX
        return self._merged(node, merge(self._symbols, node, inputs), taken)

    def head(self, node: int, inputs: Facts) -> Sequence[Fact]:
        if (head := self._heads.get(node)) is None:
            head = self._heads[node] = LoopHead(self._symbols, node)
        count = self._program.heads[node]
        entry = inputs[0] if count == 1 else merge(self._symbols, node, inputs[:count])
        return self._merged(node, head.visit(entry, inputs[count:-1], self._program.depths[node]))

    def _merged(self, node: int, fact: Fact, taken: Fact = _INDEX) -> Sequence[Fact]:
        """TensorFlow's Merge also tells which input it took."""
        if len(self._program.operators[node].output_dtypes) == 1:
            return (fact,)
        return fact, DEAD if fact.dead else taken

    def choose(self, node: int, inputs: Facts) -> Sequence[Fact]:
        selector, *options = inputs
        index = only_element(selector)
        if selector.dead:
            return (DEAD,)
        # If the chosen option never ends, as an endless loop does not, only a run that takes another counts.
        if (
            isinstance(index, int)
            and not (chosen := options[index if 0 <= index < len(options) else -1]).dead
        ):
            return (chosen,)
        flag = index if isinstance(index, Expr) and selector.dtype == "bool" else None
        return (merge(self._symbols, node, options, flag),)
