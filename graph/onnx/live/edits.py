"""Finds what has changed in an `onnx_ir` model since it was read, by comparing it with notes of it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import compress, count, filterfalse
from operator import attrgetter, is_not, ne
from typing import Any, NamedTuple, TypeVar

import onnx_ir as ir

from graph.onnx.live.copier import Copier, constants_of, opsets, regions
from graph.onnx.live.leaves import declared, is_a, is_weight
from graph.onnx.live.reader import Maker, Reader

K = TypeVar("K")

_NO_ATTRIBUTES: Mapping[str, object] = {}
_SUFFIXES = re.compile(r"(_\d+)+$")


class Edits(NamedTuple):
    """A maker of which more than the inputs changed is both removed and added."""

    removed: list[Maker]
    added: list[Maker]
    rewired: list[Maker]
    may_have_moved: bool
    """Whether a node of an earlier edit may stand elsewhere now."""


class _Note(NamedTuple):
    inputs: Sequence[ir.Value | None]
    name: str | None
    op_type: str
    domain: str
    overload: str
    attributes: Mapping[str, object]
    outputs: Sequence[ir.Value]


def _getter(cls: type, *paths: str) -> Callable[[object], Any]:
    """Reads the slot behind each property where there is one, which makes a scan three times as fast."""
    return attrgetter(*[f"_{path}" if hasattr(cls, f"_{path.split('.')[0]}") else path for path in paths])


_fields = _getter(ir.Node, "inputs", "name", "op_type", "domain", "overload", "attributes.data", "outputs")
_name = _getter(ir.Value, "name")


class Watcher:
    """`scan` and `around` give the edits since either was last called, or None if these are not local.

    It also matters what types the outputs of the `typed` makers declare, and which names the `named` get.
    """

    def __init__(self, reader: Reader, typed: Iterable[Maker], named: Iterable[Maker]) -> None:
        self._model, self._graph = reader.model, reader.model.graph
        self._order, self._has_unplaced = list(self._graph), False
        self._read_names = reader.copier.names[self._graph]
        self._is_irregular = reader.copier.is_irregular
        self._notes: dict[Maker, _Note] = {}
        self._nodes: dict[ir.Node, _Note] = {}
        self._names: dict[ir.Value, str | None] = {}
        self._constants: dict[ir.Value, object] = {}
        """These three repeat the notes in the forms that are quickest to scan."""
        self._arrays: dict[Maker, list[tuple[ir.TensorProtocol, bytes]]] = {}
        """The small constants whose elements can be written in place."""
        for maker in filter(self._is_present, reader.makers()):
            self._remember(maker)
        self._holders = [node for node in self._order if node.attributes.data and any(regions(node))]
        self._typed = [value for maker in typed for value in _note(maker).outputs]
        self._stems = {stem for maker in named for stem in _stems(_note(maker), _name)}
        self._surroundings = self._look_around()

    def scan(self) -> Edits | None:
        order, constants = list(self._graph), constants_of(self._graph)
        before, after = _differing(self._order, order)
        is_kept = set(before).intersection(after).__contains__
        are_moved = list(filter(is_kept, before)) != list(filter(is_kept, after))
        if are_moved or self._look_around() != self._surroundings:
            return None
        changed = [
            *(self._nodes.keys() ^ order if self._has_unplaced else filterfalse(is_kept, before + after)),
            *_outdated(self._nodes, _fields),
            *map(_maker, _outdated(self._names, _name)),
            *(constants.keys() | self._constants.keys() if constants != self._constants else ()),
            *filter(self._is_overwritten, self._arrays),
        ]
        may_have_moved, self._order, self._has_unplaced = self._has_unplaced, order, False
        return self._edits(filter(self._is_changed, changed), may_have_moved)

    def around(self, nodes: Sequence[ir.Node], readers: Callable[[Maker], Iterable[Maker]]) -> Edits | None:
        """Looks at these nodes and their neighbours, and on from any that changed.

        `readers` gives the nodes that read a maker's outputs before the edits.
        """
        if any(any(regions(node)) or (node.graph is None and node not in self._notes) for node in nodes):
            return self.scan()  # it has a body, or may have been in one
        changed: dict[Maker, None] = {}
        pending = [*nodes, *(other for node in nodes for other in self._neighbours(node, readers))]
        for maker in pending:  # it grows on the way
            if maker.graph not in (None, self._graph):
                return self.scan()
            if maker not in changed and self._is_changed(maker):
                changed[maker] = None
                pending += self._neighbours(maker, readers)
        self._has_unplaced = True
        return self._edits(changed, False)

    def _neighbours(self, maker: Maker, readers: Callable[[Maker], Iterable[Maker]]) -> Iterator[Maker]:
        now = _note(maker)
        yield from readers(maker)
        yield from map(_maker, filter(None, (*now.inputs, *self._notes.get(maker, now).inputs)))
        for value in now.outputs:
            yield from value.consumers()

    def _edits(self, changed: Iterable[Maker], may_have_moved: bool) -> Edits | None:
        edits = Edits([], [], [], may_have_moved)
        for maker in dict.fromkeys(changed):
            if self._is_same_operation(maker):
                edits.rewired.append(maker)
                self._remember(maker)
                continue
            stems = set[str]()
            if maker in self._notes:
                edits.removed.append(maker)
                stems |= _stems(self._notes[maker], self._names.get)
            if self._is_present(maker):
                edits.added.append(maker)
                stems |= _stems(_note(maker), _name)
            if not stems.isdisjoint(self._stems):
                return None
        for maker in edits.removed:
            self._forget(maker)
        for maker in edits.added:
            self._remember(maker)
        return None if self._is_irregular and any(edits[:3]) else edits

    def _is_present(self, maker: Maker) -> bool:
        is_maker = isinstance(maker, ir.Node) or (maker.is_initializer() and maker.const_value is not None)
        return is_maker and maker.graph is self._graph

    def _is_changed(self, maker: Maker) -> bool:
        if maker not in self._notes:
            return self._is_present(maker)
        return not self._is_same_operation(maker) or _note(maker).inputs != self._notes[maker].inputs

    def _is_same_operation(self, maker: Maker) -> bool:
        """Whether it was there and still is, and nothing but its inputs can have changed."""
        old = self._notes.get(maker)
        return (
            old is not None
            and self._is_present(maker)
            and old[1:] == _note(maker)[1:]
            and all(value.name == self._names[value] for value in old.outputs)
            and not self._is_overwritten(maker)
        )

    def _is_overwritten(self, maker: Maker) -> bool:
        return any(tensor.numpy().tobytes() != noted for tensor, noted in self._arrays.get(maker, ()))

    def _remember(self, maker: Maker) -> None:
        note = _note(maker)
        self._notes[maker] = note = note._replace(attributes=dict(note.attributes) or _NO_ATTRIBUTES)
        self._names.update({value: value.name for value in note.outputs})
        if isinstance(maker, ir.Node):
            self._nodes[maker] = note
        else:
            self._constants[maker] = maker.const_value
        held = [each.value if type(each) is ir.Attr else each for each in note.attributes.values()]
        if arrays := [each for each in held if is_a(each, ir.Tensor) and not is_weight(each)]:
            self._arrays[maker] = [(tensor, tensor.numpy().tobytes()) for tensor in arrays]

    def _forget(self, maker: Maker) -> None:
        self._arrays.pop(maker, None)
        if isinstance(maker, ir.Node):
            del self._nodes[maker]
        for value in self._notes.pop(maker).outputs:
            del self._names[value]
            self._constants.pop(value, None)

    def _look_around(self) -> object:
        """All that counts besides the nodes and initializers of the top-level graph."""
        graph, copier = self._model.graph, Copier()
        inputs = [(x, x.name, declared(x), self._is_present(x)) for x in graph.inputs]
        bodies = [copier.operation(node, self._read_names) for node in self._holders]
        functions = copier.functions(self._model)
        return graph, opsets(graph), inputs, list(map(declared, self._typed)), bodies, functions, copier.names


def _note(maker: Maker) -> _Note:
    if isinstance(maker, ir.Node):
        return _Note._make(_fields(maker))
    return _Note((), maker.name, "", "", "", {"value": maker.const_value}, (maker,))


def _outdated(noted: Mapping[K, object], read: Callable[[K], object]) -> Iterator[K]:
    """No Python runs for what has not changed."""
    return compress(noted, map(ne, map(read, noted), noted.values()))


def _differing(before: list[K], after: list[K]) -> tuple[list[K], list[K]]:
    """Both without the start and the end that they share."""
    shorter = min(len(before), len(after))
    start = next(compress(count(), map(is_not, before, after)), shorter)
    end = min(
        next(compress(count(), map(is_not, reversed(before), reversed(after))), shorter), shorter - start
    )
    return before[start : len(before) - end], after[start : len(after) - end]


def _maker(value: ir.Value) -> Maker:
    producer = value.producer()
    return value if producer is None else producer


def _stems(note: _Note, name_of: Callable[[ir.Value], str | None]) -> set[str]:
    """Two makers can contend for a name only if they share one of these."""
    outputs = list(map(name_of, note.outputs))
    wanted = note.name or "_".join(filter(None, [note.op_type, *outputs[:1]]))
    return {_SUFFIXES.sub("", each) for each in (wanted, *outputs) if each}
