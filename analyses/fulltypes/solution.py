"""One run of the solver over a program: the transfer function of the full-type analysis.

Types do not decide predicates, so every branch counts and the operands that only schedule a node are ignored.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, partial

from analyses.flow import Program, Role
from analyses.fulltypes.agreement import as_output, filled
from analyses.fulltypes.aliases import PASSING
from analyses.fulltypes.evaluation import Evaluator, Outcome, Types
from analyses.fulltypes.iterators import Iterators
from analyses.fulltypes.order import MAX_DEPTH, FullTypes, join, join_all, limited
from analyses.fulltypes.rules.core import declared_input
from analyses.fulltypes.stored import Stored
from analyses.fulltypes.terms import ANY, NEVER, FullType, tensor_of
from lattice import Cells, Worklist

Step = Callable[[int, Types], Sequence[FullType]]

_INDEX = tensor_of("int32")
_STEPS_PER_ID = 4
"""One place in a type can rise from NEVER through ENCODED and TENSOR to ANY, and lose its label."""


class Solution:
    """`outcomes` has the nodes with a finding, `rejected` the tensors with a wrong stored type."""

    def __init__(self, program: Program, evaluator: Evaluator, fed: Collection[int]) -> None:
        self.program = program
        self.types = [NEVER] * program.starts[-1] + [ANY]  # an absent input is tensor -1
        self.outcomes: dict[int, Outcome] = {}
        self.rejected: set[int] = set()
        self.stored = Stored(program, evaluator)
        self._evaluator = evaluator
        self._iterators = Iterators(program)
        self._fed = fed
        self._largest = MAX_DEPTH
        self._as_outputs = cache(_as_outputs)
        self._steps = self._plan()
        worklist = Worklist(program.schedule, self.types, self._transfer(), self._bound, program.place)
        self._cells: Cells[int, FullType] = Cells(FullTypes(), worklist.wake, self._height)
        worklist.solve()
        self.visits, self.bound = worklist.visits, worklist.bound
        del self._steps, self._cells  # they refer back to this object

    def _height(self) -> int:
        return _STEPS_PER_ID * self._largest

    def _bound(self, nodes: int, carried: int) -> int:
        return self._height() * nodes * max(1, carried) ** 2

    def _transfer(self) -> Step:
        """The hot path: most ops have no rule, and cost two look-ups."""
        steps, operators = self._steps, self.program.operators
        fixed, apply = self._evaluator.fixed.get, self._apply

        def transfer(node: int, inputs: Types) -> Sequence[FullType]:
            if node in steps:
                return steps[node](node, inputs)
            types = fixed(operators[node])
            return apply(node, inputs) if types is None else types

        return transfer

    def _plan(self) -> dict[int, Step]:
        """The nodes that need more than a rule."""
        program = self.program
        by_role: dict[Role, Step] = {
            **dict.fromkeys(PASSING, self._pass),
            Role.FORWARD: self._forward,
            Role.MERGE: self._merge,
            Role.CHOOSE: self._choose,
        }
        steps = {node: by_role[role] for node, role in program.roles.items() if role in by_role}
        steps.update(dict.fromkeys(program.heads, self._head))
        for tensor, declared in program.graph.inputs.items():
            if program.operators[node := program.producer(tensor)].output_dtypes[0] in (None, "variant"):
                steps[node] = partial(_constantly, (declared_input(declared),))
        wrappers: Sequence[tuple[Callable[[Step, int, Types], Sequence[FullType]], Iterable[int]]] = (
            (self._initialising, self._iterators.cells),
            (self._initialised, set(map(program.producer, self._iterators.handles))),
            (self._checked, set(map(program.producer, self.stored.claims))),
            (self._overridden, set(map(program.producer, self._fed))),
        )
        for wrapper, nodes in wrappers:
            for node in nodes:
                steps[node] = partial(wrapper, steps.get(node, self._apply))
        return steps

    def _data(self, node: int, inputs: Types) -> Types:
        gates = self.program.gates.get(node)
        return inputs[:-gates] if gates else inputs

    def _apply(self, node: int, inputs: Types) -> Sequence[FullType]:
        operator = self.program.operators[node]
        if (types := self._evaluator.fixed.get(operator)) is not None:
            return types
        outcome = self._evaluator.evaluate(operator, self._data(node, inputs))
        # A conflict that the node survives widens its output, which round a loop hides it. So it is kept.
        if node in self.outcomes and self.outcomes[node].fails:
            del self.outcomes[node]
        if outcome.conflict or outcome.trouble:
            self.outcomes.setdefault(node, outcome)
        return outcome.types

    def _pass(self, node: int, inputs: Types) -> Sequence[FullType]:
        return self._as_outputs(inputs[0] if inputs else ANY, self.program.operators[node].output_dtypes)

    def _forward(self, node: int, inputs: Types) -> Sequence[FullType]:
        dtypes = self.program.operators[node].output_dtypes
        given = self._data(node, inputs) or (ANY,) * len(dtypes)
        return [self._as_outputs(type_, (dtype,))[0] for type_, dtype in zip(given, dtypes)]

    def _choose(self, node: int, inputs: Types) -> Sequence[FullType]:
        return (join_all(self._data(node, inputs)[1:]),)

    def _merge(self, node: int, inputs: Types) -> Sequence[FullType]:
        return self._merged(node, join_all(self._data(node, inputs)))

    def _head(self, node: int, inputs: Types) -> Sequence[FullType]:
        """The last input is the head's own output, so it only rises."""
        *arrived, type_ = self._data(node, inputs)
        for other in arrived:
            if other is not type_:
                type_ = self._widened(join(type_, other))
        return self._merged(node, type_)

    def _widened(self, type_: FullType) -> FullType:
        type_ = limited(type_)
        self._largest = max(self._largest, type_.size)
        return type_

    def _merged(self, node: int, type_: FullType) -> Sequence[FullType]:
        """TensorFlow's Merge also tells which input it took."""
        dtypes = self.program.operators[node].output_dtypes
        return (self._as_outputs(type_, dtypes)[0], _INDEX)[: len(dtypes)]

    def _initialising(self, step: Step, node: int, inputs: Types) -> Sequence[FullType]:
        element = inputs[0].arg() if inputs[0].id in ("DATASET", "NEVER") else ANY
        for handle in self._iterators.cells[node]:
            self._cells.write(handle, self._widened(element))
        return step(node, inputs)

    def _initialised(self, step: Step, node: int, inputs: Types) -> Sequence[FullType]:
        return [
            self._iterators.typed(tensor, type_, self._cells.read(tensor, node))
            if tensor in self._iterators.handles
            else type_
            for tensor, type_ in zip(self.program.outputs(node), step(node, inputs))
        ]

    def _checked(self, step: Step, node: int, inputs: Types) -> Sequence[FullType]:
        types = list(step(node, inputs))
        for port, tensor in enumerate(self.program.outputs(node)):
            if claim := self.stored.claims.get(tensor):
                self.rejected.discard(tensor)
                if not claim.fits(types[port]):
                    self.rejected.add(tensor)
                elif claim.believed and types[port] is not NEVER:
                    types[port] = filled(types[port], claim.type)
        return types

    def _overridden(self, step: Step, node: int, inputs: Types) -> Sequence[FullType]:
        dtypes = self.program.operators[node].output_dtypes
        outputs = zip(self.program.outputs(node), dtypes, step(node, inputs))
        return [tensor_of(dtype) if tensor in self._fed else type_ for tensor, dtype, type_ in outputs]


def _as_outputs(type_: FullType, dtypes: Sequence[str | None]) -> Types:
    return tuple([as_output(type_, dtype) for dtype in dtypes])


def _constantly(types: Types, node: int, inputs: Types) -> Types:
    return types
