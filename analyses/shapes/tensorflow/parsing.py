"""Examples, CSV, raw bytes and protocol buffers."""

from collections.abc import Sequence

from analyses.attributes import BadAttributeError
from analyses.shapes.algebra import at_most, divides, unknown
from analyses.shapes.call import Call, Output, ShapeRules, like_first
from analyses.shapes.demands import (
    is_empty,
    may_fail,
    may_fail_if_empty,
    require,
    same_shape,
    same_size,
)
from analyses.shapes.excuses import excused
from analyses.shapes.facts import Axis, Shape
from analyses.shapes.functions import product
from analyses.shapes.patterns import pattern, scalars
from analyses.shapes.tensorflow.handles import partial_shape, require_same
from analyses.shapes.tensorflow.operands import require_flat, require_single, scalar_size
from analyses.shapes.tensorflow.sparse import by_component, sparse

rules = ShapeRules("tensorflow", complete=True)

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
    require_flat(call, 0)
    return (
        call.shape(0, 0)
        if "Single" in op
        else call.shape_if_ranked(0)
        if op.endswith("V2")
        else call.shape(0, 1)
    )


def _require_defaults(call: Call, stop: int, prefix: str = "") -> None:
    """They are the inputs just before `stop`. An empty one makes its feature a required one."""
    declared = [partial_shape(each) for each in call.attrs.tensor_types(f"{prefix}dense_shapes")]
    for index, wanted in enumerate(declared, stop - len(declared)):
        if wanted is None or None in wanted[1:]:
            may_fail("the kernel may refuse a feature's shape")
        elif None in wanted:
            require_single(call, index)
        elif (given := call.shape_if_ranked(index)) is not None:
            may_fail_if_empty(given)
            with excused(call, is_empty(given)):
                require_same(given, wanted, "the sizes of a feature and its default")


def _require_names(call: Call, batch: _Batch) -> None:
    if batch is not None and (names := call.shape_if_ranked(1)) is not None and not is_empty(names).holds:
        with excused(call, is_empty(names)):
            same_shape(batch, names, what="the numbers of examples and names")


def _require_keys(call: Call, counts: Sequence[int]) -> None:
    """They follow the examples and their names."""
    for index, count in enumerate(counts, 2):
        if (keys := call.shape_if_ranked(index)) is not None:
            same_size(product(keys), count, what="the numbers of keys and features")


@rules.register("ParseExample", "ParseExampleV2", "ParseSingleExample")
def _parse_examples(call: Call) -> list[Output]:
    op, batch = call.operator.type, _batch(call)
    features = _features(call, batch)
    counts = [_count(call, types) for types in ("sparse_types", "Tdense", "ragged_value_types")]
    same_size(call.attrs.integer("num_sparse", counts[0]), counts[0], what="the numbers of sparse features")
    _require_defaults(call, len(call.inputs))
    if op != "ParseSingleExample":
        _require_names(call, batch)
        _require_keys(call, counts if op.endswith("V2") else [1] * sum(counts))
    return features


@rules.register(
    "ParseSequenceExample", "ParseSequenceExampleV2", "ParseSingleSequenceExample", complete=False
)
def _parse_sequences(call: Call) -> list[Output]:
    batch, lists = _batch(call), "feature_list_"
    dense = _dense_features(call, lists, f"{lists}dense_types", None if batch is None else (*batch, None))
    is_single = "Single" in call.operator.type
    _require_defaults(call, len(call.inputs) - is_single, "context_")
    if call.operator.type.endswith("V2"):
        context = "context_sparse_types", "Tcontext_dense", "context_ragged_value_types"
        listed = [f"{lists}{kind}_types" for kind in ("sparse", "dense", "ragged_value", "dense")]
        _require_keys(call, [_count(call, types) for types in (*context, *listed)])
    lengths = [] if is_single else [batch] * len(dense)
    return [
        *_features(call, batch, "context_"),
        *_sparse_features(call, f"{lists}sparse_types", batch, own_rank=2),
        *dense,
        *lengths,
        *_ragged_features(call, lists, batch, depth=2),
    ]


@rules.register("DecodeCSV")
def _decode_csv(call: Call) -> list[Output]:
    for index in range(1, len(call.inputs)):
        require_flat(call, index)
        for size in call.shape_if_ranked(index) or ():
            require(at_most(size, 1), "a field must have at most one default", size)
    return [call.like(0)] * call.output_count


@rules.register("DecodePaddedRaw")
def _decode_padded(call: Call) -> Output:
    bits = "".join(filter(str.isdigit, call.attrs.text("out_type")))
    length, width = scalar_size(call, 1), max(int(bits or 8) // 8, 1)
    require(at_most(1, length), "the length must be positive", length)
    require(divides(width, length), "the length must be a multiple of an element's bytes", length, width)
    return (*call.shape(0), length // width)


@rules.register("DecodeProtoV2")
def _decode_proto(call: Call) -> list[Output]:
    shape, fields = call.shape(0), call.output_count - 1
    may_fail_if_empty(shape)
    return [(*shape, fields), *[(*shape, None)] * fields]


rules.update(
    {
        "DecodeRaw": pattern("[*shape] -> [*shape _]"),
        "DecodeJSONExample DecodeCompressed": like_first,
        "SerializeTensor": scalars,
        "ParseTensor": pattern("[] -> _"),
    }
)
rules.register("EncodeProto", complete=False)(pattern("[*batch _] [*batch _] -> [*batch]"))
