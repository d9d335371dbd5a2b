"""Full types as a domain of the driver. Types decide no predicate, so every branch counts."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from typing import Protocol

from analyses.framework.domain import RuleDomain, Step
from analyses.framework.program import Program
from analyses.fulltypes.agreement import as_output, filled
from analyses.fulltypes.evaluation import Evaluator, Outcome, Types
from analyses.fulltypes.order import FullTypes, declared_type, height_above
from analyses.fulltypes.stored import Stored
from analyses.fulltypes.terms import ANY, NEVER, FullType, tensor_of

_INDEX = tensor_of("int32")
_NO_OUTCOME = Outcome(())


class ReverseFlow(Protocol):
    """Types that flow from a node back to the handle that it initialises. Each such handle is a cell."""

    @property
    def initialisers(self) -> Mapping[int, Sequence[int]]:
        """For each node that initialises any, its handles."""

    def written(self, inputs: Types) -> FullType:
        """What an initialiser with these inputs puts into the cells."""

    def typed(self, handle: int, own: FullType, held: FullType) -> FullType:
        """A handle's type, from what its own node gives and what its cell holds."""


class TypeDomain(RuleDomain[FullType, Outcome]):
    def __init__(
        self, program: Program, evaluator: Evaluator, reverse: ReverseFlow, fed: Collection[int]
    ) -> None:
        super().__init__(program, FullTypes(), ANY, height_above, evaluator.memo, _NO_OUTCOME)
        self.overridden = fed
        self.evaluator = evaluator
        self.stored = Stored(program, evaluator)
        self.survived: dict[int, Outcome] = {}
        """A conflict that a node survives widens its output, which round a loop hides it. So it is kept."""
        self.rejected: set[int] = set()
        """The tensors with a wrong stored type."""
        self._reverse = reverse
        self._handles = {handle for handles in reverse.initialisers.values() for handle in handles}
        self._as_output = cache(as_output)

    def apply(self, node: int, inputs: Types, known: Outcome | None) -> Sequence[FullType]:
        outcome = self.outcomes[node] = known or self.evaluator.evaluate(self.program.operators[node], inputs)
        if not (outcome.is_plain or outcome.fails):
            self.survived.setdefault(node, outcome)
        return outcome.facts

    def copy(self, node: int, inputs: Types) -> Sequence[FullType]:
        is_custom = self.evaluator.is_custom(self.program.operators[node])
        return self.transfer(node, inputs) if is_custom else self.forward(node, inputs)

    def forward(self, node: int, inputs: Types) -> Sequence[FullType]:
        dtypes = self.program.operators[node].output_dtypes
        return list(map(self._as_output, inputs + (ANY,) * (len(dtypes) - len(inputs)), dtypes))

    def switch(self, node: int, inputs: Types) -> Sequence[FullType]:
        return self.forward(node, tuple(super().switch(node, inputs)))

    def head(self, node: int, inputs: Types) -> Sequence[FullType]:
        outputs = super().head(node, inputs)
        self.cells.record_height(outputs[0])
        return outputs

    def merged(self, node: int, fact: FullType) -> Sequence[FullType]:
        return self.forward(node, (fact, _INDEX))

    def override(self, value: int, computed: FullType) -> FullType:
        return tensor_of(self.program.declared_dtype(value))

    def specialize(self, steps: list[Step[FullType]]) -> None:
        program = self.program
        for tensor, declared in program.graph.inputs.items():
            if program.declared_dtype(tensor) in (None, "variant"):
                steps[program.producer(tensor)] = partial(_constantly, declared_type(declared))
        for node in program.unexplained_heads:
            steps[node] = self._declared
        wrappers: Sequence[
            tuple[Callable[[Step[FullType], int, Types], Sequence[FullType]], Collection[int]]
        ] = (
            (self._initialising, self._reverse.initialisers),
            (self._initialised, set(map(program.producer, self._handles))),
            (self._checked, set(map(program.producer, self.stored.claims))),
        )
        for wrapper, nodes in wrappers:
            for node in nodes:
                steps[node] = partial(wrapper, steps[node])

    def arriving(self, node: int, inputs: Types) -> Sequence[FullType]:
        return [self.merged(node, type_)[0] for type_ in inputs]

    def _declared(self, node: int, inputs: Types) -> Sequence[FullType]:
        return self.evaluator.declared(self.program.operators[node])

    def _initialising(self, step: Step[FullType], node: int, inputs: Types) -> Sequence[FullType]:
        for handle in self._reverse.initialisers[node]:
            self.cells.write(handle, self._reverse.written(inputs))
        return step(node, inputs)

    def _initialised(self, step: Step[FullType], node: int, inputs: Types) -> Sequence[FullType]:
        return [
            self._reverse.typed(tensor, type_, self.cells.read(tensor, node))
            if tensor in self._handles
            else type_
            for tensor, type_ in zip(self.program.outputs(node), step(node, inputs))
        ]

    def _checked(self, step: Step[FullType], node: int, inputs: Types) -> Sequence[FullType]:
        types = list(step(node, inputs))
        for port, tensor in enumerate(self.program.outputs(node)):
            if claim := self.stored.claims.get(tensor):
                self.rejected.discard(tensor)
                if not claim.fits(types[port]):
                    self.rejected.add(tensor)
                elif claim.believed and types[port] is not NEVER:
                    types[port] = filled(types[port], claim.type)
        return types


def _constantly(type_: FullType, node: int, inputs: Types) -> Types:
    return (type_,)
