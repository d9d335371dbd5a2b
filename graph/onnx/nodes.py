"""From encoded NodeProtos to columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, repeat
from operator import eq

from graph.batches import BATCH_NODES, END, gather, only_names, shared
from graph.onnx.views import parse, view_class
from graph.onnx.weights import without_weights
from graph.weights import HEAVY


class Ports:
    """The inputs or the outputs of some nodes, by name. All are in one list, and `counts` divides it."""

    def __init__(self, names: list[str], counts: list[int]) -> None:
        self.names = names
        self.counts = counts

    @classmethod
    def of(cls, lists: Sequence[Sequence[str]]) -> "Ports":
        return cls(list(chain.from_iterable(lists)), list(map(len, lists)))

    @classmethod
    def joined(cls, parts: Iterable["Ports"]) -> "Ports":
        whole = cls([], [])
        for part in parts:
            whole.names += part.names
            whole.counts += part.counts
        return whole

    @cached_property
    def starts(self) -> list[int]:
        return list(accumulate(self.counts, initial=0))

    def spans(self) -> Iterator[slice]:
        return map(slice, self.starts, self.starts[1:])

    def __getitem__(self, node: int) -> list[str]:
        return self.names[self.starts[node] : self.starts[node + 1]]

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.names.__getitem__, self.spans())

    def extended(self, extra: Mapping[int, Sequence[str]]) -> "Ports":
        """With further names for some nodes, which are given in order."""
        names, counts, kept = list[str](), self.counts.copy(), 0
        for node, added in extra.items():
            names += (*self.names[kept : self.starts[node + 1]], *added)
            counts[node] += len(added)
            kept = self.starts[node + 1]
        return Ports(names + self.names[kept:], counts)


def read_nodes(encoded: Sequence[bytes]) -> tuple[list[str], Ports, Ports, list[bytes]]:
    """Their names, inputs and outputs, and each as an encoded Operation, so that like nodes are equal."""
    names, inputs, outputs, operations = list[str](), list[Ports](), list[Ports](), list[bytes]()
    by_form: dict[bytes, bytes] = {}
    for start in range(0, len(encoded), BATCH_NODES):
        batch = encoded[start : start + BATCH_NODES]
        if max(map(len, batch)) > HEAVY:
            batch = [without_weights(node, "node") if len(node) > HEAVY else node for node in batch]
        named, read, defined, forms = _gathered(batch) or _parsed(batch)
        names += named
        inputs.append(Ports(shared(read.names, defined.names), read.counts))
        outputs.append(defined)
        by_form |= {form: _operation(form) for form in set(forms) if form not in by_form}
        operations += map(by_form.__getitem__, forms)
    return names, Ports.joined(inputs), Ports.joined(outputs), operations


_Batch = tuple[list[str], Ports, Ports, Sequence[bytes]]


def _gathered(batch: Sequence[bytes]) -> _Batch | None:
    if not (found := gather(view_class("Columns"), ("name", "input", "output"), batch)):
        return None
    columns, forms = found
    names, inputs, outputs = (_ports(column, len(batch)) for column in columns.values())
    is_named_once = names.counts.count(1) == len(batch)
    last_names = names.names if is_named_once else [each[-1] if each else "" for each in names]
    return last_names, inputs, outputs, forms


def _ports(column: list[str], nodes: int) -> Ports:
    if names := only_names(column, nodes):
        return Ports(names, [1] * nodes)
    *runs, _ = bytes(map(eq, column, repeat(END))).split(b"\1")
    return Ports([name for name in column if name != END], list(map(len, runs)))


def _parsed(batch: Sequence[bytes]) -> _Batch:
    """One by one, which also finds what is wrong with a node."""
    nodes = [parse("Columns", node) for node in batch]
    inputs, outputs = Ports.of([node.input for node in nodes]), Ports.of([node.output for node in nodes])
    return [node.name[-1] if node.name else "" for node in nodes], inputs, outputs, batch


def _operation(form: bytes) -> bytes:
    """Without names and comments, those of tensors too."""
    operation = parse("Operation", form)
    operation.DiscardUnknownFields()
    encoded: bytes = operation.SerializeToString()
    return encoded
