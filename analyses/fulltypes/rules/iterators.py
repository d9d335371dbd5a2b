"""The reverse function: an iterator has the type of the datasets that initialise it.

Its dtypes are fixed when it is made, and a dataset with others is refused. What its variant components hold
is known only if every use of its handle is in sight. Each typed handle reads a cell that initialisers write.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

from analyses.framework.guards import Guards
from analyses.framework.program import Program
from analyses.framework.roles import Role
from analyses.fulltypes.order import make
from analyses.fulltypes.rules.components import dtypes_only, refined
from analyses.fulltypes.rules.datasets import CREATORS, INITIALISERS
from analyses.fulltypes.terms import ANY, FullType

_READERS = frozenset(
    {
        *("IteratorGetNext", "IteratorGetNextSync", "IteratorGetNextAsOptional", "IteratorGetDevice"),
        *("MultiDeviceIteratorGetNextFromShard", "SerializeIterator"),
        *("DeleteIterator", "DeleteMultiDeviceIterator"),
    }
)
_CONTROL = frozenset(Role) - {Role.UNEXPANDED, Role.RECURSIVE}


class Iterators:
    """`initialisers` has each such node with the handles that it types. Those in `private` have no other."""

    def __init__(self, program: Program) -> None:
        self.initialisers: dict[int, list[int]] = {}
        self.private: set[int] = set()
        self._program = program
        if INITIALISERS.isdisjoint([operator.type for operator in program.distinct_operators]):
            return
        for node, operator in enumerate(program.operators):
            if operator.domain != "tensorflow":
                continue
            if operator.type in CREATORS and not operator.attrs.get("shared_name"):
                handle = program.starts[node]
                for initialiser in self._all_initialisers(handle):
                    self.initialisers.setdefault(initialiser, []).append(handle)
                    self.private.add(handle)
            elif operator.type in INITIALISERS and len(program.data(node)) > 1:
                self.initialisers.setdefault(node, []).extend(self._foreign_handle(node))

    def written(self, inputs: Sequence[FullType]) -> FullType:
        """The elements of the dataset."""
        return inputs[0].arg() if inputs[0].id in ("DATASET", "NEVER") else ANY

    def typed(self, handle: int, own: FullType, held: FullType) -> FullType:
        """A handle's type, from what its node says and the join of its datasets' elements."""
        if handle not in self.private:
            return make("ITERATOR", [dtypes_only(held)]) if own is ANY else own
        if own.id != "ITERATOR":
            return own
        is_bare = held.id == "TENSOR" and own.arg().args == (held,)  # as file readers spell it
        return make("ITERATOR", [held if is_bare else refined(own.arg(), held)])

    def _all_initialisers(self, handle: int) -> Sequence[int]:
        """The nodes that may initialise a new iterator. There are none if its handle goes out of sight."""
        program = self._program
        schedule, initialisers = program.schedule, []
        pending, seen = [handle], {handle}
        while pending:
            tensor = pending.pop()
            if tensor in program.graph.results:
                return ()
            for node in {schedule.order[place] for place in schedule.readers[tensor]}:
                op = program.operators[node].type if program.operators[node].domain == "tensorflow" else ""
                if program.roles.get(node) in _CONTROL:
                    aliases = {out for out in program.outputs(node) if tensor in program.sources(out)} - seen
                    pending += aliases
                    seen |= aliases
                elif op in INITIALISERS:
                    initialisers += [node] if program.data(node)[1:2] == (tensor,) else []
                elif op not in _READERS and tensor in program.data(node):
                    return ()
        return initialisers

    def _foreign_handle(self, initialiser: int) -> Iterator[int]:
        """The earliest alias of the handle that exists only where the initialiser runs, if made elsewhere."""
        program = self._program
        if (handle := program.data(initialiser)[1]) < 0:
            return
        aliases = list(_copied_from(program, handle))
        if program.operators[program.producer(aliases[-1])].type in CREATORS:
            return
        guards = self._guards
        yield from [alias for alias in aliases if guards.nodes[initialiser] <= guards.tensors[alias]][-1:]

    @cached_property
    def _guards(self) -> Guards:
        return Guards(self._program)


def _copied_from(program: Program, tensor: int) -> Iterator[int]:
    """The tensor, its only source, and so on up to one that is computed or merged."""
    seen = set()
    while tensor not in seen:
        yield tensor
        seen.add(tensor)
        if len(earlier := program.sources(tensor)) == 1:
            tensor = earlier[0]
