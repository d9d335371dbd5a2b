"""Examples, CSV, raw bytes and protocol buffers."""

from analyses.attributes import BadAttributeError
from analyses.shapes.algebra import unknown
from analyses.shapes.call import Call, Output, ShapeRules, like_first
from analyses.shapes.facts import Axis, Shape
from analyses.shapes.patterns import pattern, scalars
from analyses.shapes.tensorflow.handles import partial_shape
from analyses.shapes.tensorflow.sparse import by_component, sparse

rules = ShapeRules("tensorflow")

_Batch = Shape | None
"""The shape of the serialized examples: a scalar or a vector."""


def _count(call: Call, types: str) -> int:
    return len(call.attrs.texts(types, ()))


def _sparse_features(call: Call, types: str, batch: _Batch, own_rank: int = 1) -> list[Output]:
    counts = [unknown() for _ in range(_count(call, types))]
    if batch is None:
        return by_component([[(count, None), (count,), (None,)] for count in counts])
    return by_component([sparse(count, (*batch, *[None] * own_rank)) for count in counts])


def _dense_features(call: Call, prefix: str, types: str, leading: tuple[Axis, ...] | None) -> list[Output]:
    declared = call.attrs.tensor_types(f"{prefix}dense_shapes")
    if len(declared) != _count(call, types):
        raise BadAttributeError(f"attribute '{prefix}dense_shapes' must have a shape for each of {types!r}")
    shapes = map(partial_shape, declared)
    return [None if leading is None or shape is None else (*leading, *shape) for shape in shapes]


def _ragged_features(call: Call, prefix: str, batch: _Batch, depth: int = 1) -> list[Output]:
    """The values, the outermost splits, and the inner ones."""
    count = _count(call, f"{prefix}ragged_value_types")
    outer = (batch[0] + 1,) if batch else None
    return [*[(None,)] * count, *[outer] * count, *[(None,)] * (count * (depth - 1))]


def _features(call: Call, batch: _Batch, prefix: str = "") -> list[Output]:
    return [
        *_sparse_features(call, f"{prefix}sparse_types", batch),
        *_dense_features(call, prefix, f"T{prefix}dense", batch),
        *_ragged_features(call, prefix, batch),
    ]


def _batch(call: Call) -> _Batch:
    op = call.operator.type
    return () if "Single" in op else call.shape_if_ranked(0) if op.endswith("V2") else call.shape(0, 1)


@rules.register("ParseExample", "ParseExampleV2", "ParseSingleExample")
def _parse_examples(call: Call) -> list[Output]:
    return _features(call, _batch(call))


@rules.register("ParseSequenceExample", "ParseSequenceExampleV2", "ParseSingleSequenceExample")
def _parse_sequences(call: Call) -> list[Output]:
    batch, lists = _batch(call), "feature_list_"
    dense = _dense_features(call, lists, f"{lists}dense_types", None if batch is None else (*batch, None))
    lengths = [] if "Single" in call.operator.type else [batch] * len(dense)
    return [
        *_features(call, batch, "context_"),
        *_sparse_features(call, f"{lists}sparse_types", batch, own_rank=2),
        *dense,
        *lengths,
        *_ragged_features(call, lists, batch, depth=2),
    ]


@rules.register("DecodeCSV")
def _decode_csv(call: Call) -> list[Output]:
    return [call.like(0)] * call.output_count


@rules.register("DecodePaddedRaw")
def _decode_padded(call: Call) -> Output:
    bits = "".join(filter(str.isdigit, call.attrs.text("out_type")))
    return (*call.shape(0), call.sizes(1, 1)[0] * 8 // max(int(bits or 8), 8))


@rules.register("DecodeProtoV2")
def _decode_proto(call: Call) -> list[Output]:
    shape, fields = call.shape(0), call.output_count - 1
    return [(*shape, fields), *[(*shape, None)] * fields]


rules.update(
    {
        "DecodeRaw": pattern("[*shape] -> [*shape _]"),
        "DecodeJSONExample DecodeCompressed": like_first,
        "EncodeProto": pattern("[*batch _] -> [*batch]"),
        "SerializeTensor": scalars,
        "ParseTensor": pattern("[] -> _"),
    }
)
