"""The types that a model declares for its inputs, its outputs and the tensors between."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from graph.attributes import TensorType
from graph.errors import GraphError
from graph.limits import MAX_RANK
from graph.onnx.dtypes import DTYPES
from graph.onnx.tensors import Source
from graph.onnx.views import View, parse


def declared_type(declared: View) -> TensorType:
    for field in ("tensor_type", "sparse_tensor_type"):
        if declared.HasField(field):
            tensor = getattr(declared, field)
            if len(tensor.shape.dim) > MAX_RANK:
                raise GraphError(f"a declared shape has more than {MAX_RANK} axes")
            shape = tuple(map(_axis, tensor.shape.dim[:])) if tensor.HasField("shape") else None
            return TensorType(DTYPES.get(tensor.elem_type), shape)
    if declared.HasField("sequence_type"):
        return TensorType("variant", (), "sequence", declared_type(declared.sequence_type.elem_type))
    if declared.HasField("optional_type"):
        return TensorType("variant", (), "optional", declared_type(declared.optional_type.elem_type))
    if declared.HasField("map_type"):
        return TensorType("variant", (), "map", declared_type(declared.map_type.value_type))
    return TensorType("variant", ()) if declared.HasField("opaque_type") else TensorType()


def _axis(axis: View) -> int | str | None:
    return declared_axis(axis.dim_value if axis.HasField("dim_value") else axis.dim_param)


def declared_axis(axis: int | str) -> int | str | None:
    if isinstance(axis, int):
        return axis if axis >= 0 else None
    return None if axis.strip() in ("", "?", "-1") else axis


class StoredTypes(Mapping[int, TensorType]):
    """A body's `value_info` and output types, decoded at the first look. An output's own type wins."""

    def __init__(
        self, value_info: Sequence[bytes], outputs: Sequence[View], numbers: Mapping[str, int], source: Source
    ) -> None:
        self._value_info = value_info
        self._outputs = outputs
        self._numbers = numbers
        self._source = source

    @cached_property
    def _types(self) -> Mapping[int, TensorType]:
        with self._source.blamed():
            return self._decode(
                [*(parse("Value", encoded) for encoded in self._value_info[:]), *self._outputs]
            )

    def _decode(self, values: Sequence[View]) -> Mapping[int, TensorType]:
        types: dict[int, TensorType] = {}
        decoded: dict[bytes, TensorType] = {}  # A model's many tensors have few different types.
        for value in values:
            tensor = self._numbers.get(value.name, -1)
            if tensor >= 0 and (key := value.type.SerializeToString()):
                stored = decoded.get(key) or decoded.setdefault(key, declared_type(value.type))
                if stored.shape is None and (earlier := types.get(tensor)):
                    stored = earlier._replace(dtype=stored.dtype or earlier.dtype)
                types[tensor] = stored
        return types

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_value_info": self._value_info[:]}  # A repeated field cannot be pickled.

    def __getitem__(self, tensor: int) -> TensorType:
        return self._types[tensor]

    def __iter__(self) -> Iterator[int]:
        return iter(self._types)

    def __len__(self) -> int:
        return len(self._types)
