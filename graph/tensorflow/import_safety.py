"""Which shapes can be written without making TensorFlow's import fail.

The import runs each op's shape function on the stored shapes of its inputs, and merges the result with those
of its outputs. So a true shape can do harm in two ways: it contradicts what a wrong shape function said
further up, or it reaches one that refuses it. Every node is suspected of both unless it is known to be safe.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias, TypeVar

from graph.attributes import FunctionRef, TensorType
from graph.ir import CORE, Graph, Operator
from graph.tensorflow.assembly import declared_type
from graph.tensorflow.columns import OPS_WITH_STORED_SHAPES
from graph.tensorflow.trusted_ops import is_plain, is_trusted, parameter_ranks

_T = TypeVar("_T")
_Fixed: TypeAlias = tuple[int | None, ...] | None
"""What the import reads of a shape: the rank and the numbers."""

_DECLARATIONS = ("Placeholder", "VariableV2")
_CROSS_ENTROPY = "SoftmaxCrossEntropyWithLogits"


class ImportSafety:
    """What `exhaustive` types leave out is dead or failed. The import runs its shape functions even so."""

    def __init__(
        self, graph: Graph, types: Mapping[str, TensorType], exhaustive: bool, unsigned: Collection[int]
    ) -> None:
        self._graph = graph
        self._shapes = [_fixed(types.get(name)) for name in graph.tensor_names]
        self._readers = defaultdict[int, list[int]](list)
        for node, operands in enumerate(graph.operands):
            for tensor in operands:
                self._readers[tensor].append(node)
        self._sound = _sound_operators(graph)
        self._suspects = {node for node in range(len(graph.operators)) if not self._is_safe(node)}
        self._suspects.update(self._misdeclared())
        absent = (
            {t for t, name in enumerate(graph.tensor_names) if name not in types} if exhaustive else set()
        )
        idle = {node for tensor in absent for node in self._readers[tensor]}
        idle |= {node for node in map(graph.producer, absent) if absent.issuperset(graph.outputs(node))}
        self._idle = idle.difference(unsigned)
        # An op with no signature is not TensorFlow's to refuse.
        own = self._suspects.difference(unsigned)
        misled = _closure((tensor for node in own for tensor in graph.outputs(node)), self._results)
        self._doubtful = idle.union(own, map(graph.producer, misled)).difference(unsigned)

    def endangered(self) -> set[int]:
        """The tensors that lead to a node which gives a reason to fear the import. Being untested is none."""
        graph = self._graph
        odd = [node for node in self._suspects if graph.operators[node] in self._sound]
        misled = [
            reader
            for node in self._suspects
            for port in _misjudged_ports(graph.operators[node])
            for reader in self._readers[graph.output_starts[node] + port]
        ]
        return self._before(self._idle.union(odd, misled))

    def withheld(self) -> set[int]:
        graph = self._graph
        kept_back = self._before(self._doubtful) - self._already_known()
        stale = [
            tensor
            for tensor, stored in graph.stored_types.items()
            if tensor in kept_back and not _implies(self._shapes[tensor], _fixed(stored))
        ]
        misjudged = [tensor for node in self._suspects for tensor in graph.outputs(node)]
        # Some handles are taken for vectors.
        handles = {
            tensor
            for start, operator in zip(graph.output_starts, graph.operators)
            for tensor, dtype in enumerate(operator.output_dtypes, start)
            if dtype == "resource"
        }
        return kept_back | handles | _closure(misjudged + stale, self._results)

    def _before(self, nodes: Iterable[int]) -> set[int]:
        """The tensors that could show the import a shape which these nodes refuse. A Merge refuses none."""
        strict = [node for node in nodes if "Merge" not in self._graph.operators[node].type]
        return _closure((t for node in strict for t in self._graph.operands[node]), self._sources)

    def _sources(self, tensor: int) -> Sequence[int]:
        return self._graph.operands[self._graph.producer(tensor)]

    def _results(self, tensor: int) -> list[int]:
        return [result for node in self._readers[tensor] for result in self._graph.outputs(node)]

    def _is_safe(self, node: int) -> bool:
        graph, shapes = self._graph, self._shapes
        operator, operands, outputs = graph.operators[node], graph.operands[node], graph.outputs(node)
        if operator not in self._sound:
            return False
        # Kernels skip their checks on empty tensors. An empty vector is mostly the shape of a scalar.
        if operands and any(
            len(shape) > 1 and 0 in shape for t in (*operands, *outputs) if (shape := shapes[t])
        ):
            return False
        for index, ranks in parameter_ranks(operator.type).items():
            if (shape := shapes[operands[index]]) is not None and len(shape) not in ranks:
                return False
        if operator.attrs.get("data_format") == "NCHW" and len(shapes[operands[0]] or ()) == 2:
            return False  # Only the kernels take a matrix for an image with no height.
        if operator.type == _CROSS_ENTROPY:  # Only the kernel is sure to broadcast.
            logits, labels = (shapes[tensor] or () for tensor in operands)
            return logits == labels or 1 not in logits + labels
        if _is_taken_for_invariant(operator):
            return all(_implies(shapes[last], shapes[first]) for first, last in zip(operands, outputs))
        believed = operator.type in OPS_WITH_STORED_SHAPES and operator.attrs.get("output_shapes")
        return type(believed) is not tuple or all(
            _may_agree(shapes[tensor], _fixed(shape)) for tensor, shape in zip(outputs, believed)
        )

    def _misdeclared(self) -> Iterator[int]:
        """The import takes a variable to hold what it declares. At these nodes it may not."""
        graph, operators = self._graph, self._graph.operators
        if any(each.type == "Assign" and not each.attrs.get("validate_shape") for each in set(operators)):
            yield from (node for node, each in enumerate(operators) if each.type in ("VariableV2", "Assign"))
        for variable, operator in enumerate(operators):
            if operator.type == "VarHandleOp":
                handles = _closure(graph.outputs(variable), self._handles_from)
                users = [node for handle in handles for node in self._readers[handle]]
                if not all(
                    _may_agree(self._shapes[value], _fixed(operator.attrs.get("shape")))
                    for node in users
                    if operators[node].type in ("ReadVariableOp", "AssignVariableOp")
                    for value in (*graph.operands[node][1:], *graph.outputs(node))
                ):
                    yield from users

    def _handles_from(self, handle: int) -> list[int]:
        graph = self._graph
        copies = [node for node in self._readers[handle] if "resource" in graph.operators[node].output_dtypes]
        return [tensor for node in copies for tensor in graph.outputs(node)]

    def _already_known(self) -> set[int]:
        """The tensors whose ranks and fixed sizes the import finds without our help."""
        graph, known = self._graph, set[int]()
        for node, (operator, operands) in enumerate(zip(graph.operators, graph.operands)):
            outputs = graph.outputs(node)
            if operator.type in _DECLARATIONS:
                is_known = self._shapes[outputs[0]] == _fixed(declared_type(operator))
            else:
                is_known = is_plain(operator.type) and all(
                    tensor in known
                    and self._shapes[tensor] is not None
                    and (dtype not in ("int32", "int64") or self._is_constant(tensor))
                    for tensor, dtype in zip(operands, operator.input_dtypes)
                )
            known.update(outputs if is_known and node not in self._suspects else ())
        return known

    def _is_constant(self, tensor: int) -> bool:
        return self._graph.operators[self._graph.producer(tensor)].type == "Const"


def _sound_operators(graph: Graph) -> set[Operator]:
    """Those whose shape functions are sound. The import follows calls, so all that these reach must be."""
    callers = defaultdict[Operator, list[Operator]](list)
    top = set(graph.operators)
    unsound, pending, seen = list[Operator](), list(top), set(top)
    while pending:
        operator = pending.pop()
        callee = operator.callee or (operator.type.endswith("PartitionedCall") and operator.attrs.get("f"))
        if isinstance(callee, FunctionRef) and callee.name in graph.function_names:
            for inner in set(graph.function(callee).operators):
                callers[inner].append(operator)
                pending += () if inner in seen else (inner,)
                seen.add(inner)
                unsound += [operator] if _needs_shapes(inner) else ()
        elif operator.domain != CORE and not _is_sound(operator):
            unsound.append(operator)
    return top - _closure(unsound, callers.__getitem__)


def _is_sound(operator: Operator) -> bool:
    if operator.attrs.get("T") == "resource" and "resource" not in operator.output_dtypes:
        return False  # Shape and its kin would show that some handles are taken for vectors.
    if isinstance(batch := operator.attrs.get("batch_dims"), int) and batch < 0:
        return False
    return is_trusted(operator.type) and _has_usual_window(operator)


def _needs_shapes(operator: Operator) -> bool:
    """Whether only its tensors' shapes show it to be safe. We are given none for a function's body."""
    doubtful = ("Switch", "VariableV2", "VarHandleOp", _CROSS_ENTROPY)
    may_be_matrix = operator.type.startswith("BiasAdd") and operator.attrs.get("data_format") == "NCHW"
    return operator.type in doubtful or may_be_matrix or _is_taken_for_invariant(operator)


def _misjudged_ports(operator: Operator) -> Sequence[int]:
    """The outputs to which a shape function is known to give wrong sizes."""
    if operator.type in ("FractionalMaxPool", "FractionalAvgPool"):
        return (1, 2)
    is_wrong = operator.type in ("ExtractVolumePatches", "RaggedTensorToVariant")
    return (0,) if is_wrong or not _has_usual_window(operator) else ()


def _is_taken_for_invariant(operator: Operator) -> bool:
    return operator.type.endswith("While") and not operator.attrs.get("output_shapes")


def _has_usual_window(operator: Operator) -> bool:
    """Kernels and shape functions differ on windows over the batch or the channels, and on dilations."""
    channels = 1 if str(operator.attrs.get("data_format")).startswith("NC") else -1
    for name in ("strides", "ksize", "dilations"):
        if type(entries := operator.attrs.get(name)) is tuple and len(entries) > 2:
            is_spatial = name != "dilations" or operator.type == "Conv2D"
            if set((entries[0], entries[channels]) if is_spatial else entries) != {1}:
                return False
    return True


def _fixed(declared: object) -> _Fixed:
    if not isinstance(declared, TensorType) or declared.shape is None:
        return None
    return tuple([axis if isinstance(axis, int) else None for axis in declared.shape])


def _may_agree(shape: _Fixed, other: _Fixed) -> bool:
    if shape is None or other is None:
        return True
    return len(shape) == len(other) and all(None in pair or pair[0] == pair[1] for pair in zip(shape, other))


def _implies(shape: _Fixed, other: _Fixed) -> bool:
    if shape is None or other is None:
        return other is None
    return len(shape) == len(other) and all(given in (None, size) for size, given in zip(shape, other))


def _closure(start: Iterable[_T], following: Callable[[_T], Iterable[_T]]) -> set[_T]:
    found, pending = set[_T](), list(start)
    while pending:
        if (item := pending.pop()) not in found:
            found.add(item)
            pending += following(item)
    return found
