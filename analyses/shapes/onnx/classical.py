"""ai.onnx.ml: the ops that encode features and labels."""

from math import prod

from analyses.attributes import BadAttributeError
from analyses.shapes import functions
from analyses.shapes.algebra import Size, at_most, unknown
from analyses.shapes.call import Call, ShapeRules, like_first
from analyses.shapes.demands import may_fail_if_empty, nonnegative, require, same_size
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.onnx.operands import positive
from analyses.shapes.onnx.side_inputs import require_attribute
from graph import TensorData

rules = ShapeRules("ai.onnx.ml", complete=True)
rules.update(
    {
        "Binarizer": like_first,
        "OneHotEncoder": lambda call: (*call.shape(0), listed(call, "cats_")[1]),
        "DictVectorizer": lambda call: (1, listed(call, suffix="_vocabulary")[1]),
    }
)

_LIST_DTYPES = {"string": "string", "int64": "int64", "int": "int64", "float": "float32"}


def examples(call: Call) -> tuple[Size, Size]:
    """The numbers of examples and of features. A vector is one example."""
    if (shape := call.shape_if_ranked(0)) is None:
        return unknown(), unknown()
    require(len(shape) in (1, 2), "the features must have rank 1 or 2", len(shape), code="rank-mismatch")
    return shape[0] if len(shape) == 2 else 1, shape[-1]


def listed(call: Call, prefix: str = "", suffix: str = "s") -> tuple[str, int]:
    """The dtype and length of a list that has an attribute for each dtype, such as `cats_strings`."""
    for name, dtype in _LIST_DTYPES.items():
        values = call.operator.attrs.get(prefix + name + suffix)
        if type(values) is tuple and values:
            return dtype, len(values)
    raise BadAttributeError(f"attribute '{prefix}string{suffix}' or its like for numbers is missing")


def length_of(call: Call, name: str) -> int:
    """That of an attribute which is a list or a tensor, or 0 if it is missing."""
    values = call.operator.attrs.get(name)
    return (
        prod(values.shape) if isinstance(values, TensorData) else len(values) if type(values) is tuple else 0
    )


def same_length(call: Call, first: str, *others: str) -> int:
    for name in others:
        require_attribute(length_of(call, name) == length_of(call, first), name, f"be as long as {first!r}")
    return length_of(call, first)


@rules.register("Normalizer")
def _normalize(call: Call) -> Fact:
    call.attrs.choice("norm", ("MAX", "L1", "L2"), "MAX")
    examples(call)
    return call.like(0)


@rules.register("Imputer")
def _impute(call: Call) -> Fact:
    """If there is not a value for each feature, onnxruntime takes the first."""
    listed(call, "imputed_value_")
    if call.rank(0) is not None:
        call.shape(0, min_rank=1)
    return call.like(0)


@rules.register("Scaler")
def _scale(call: Call) -> Fact:
    count = same_length(call, "scale", "offset")
    require_attribute(count > 0, "scale", "not be empty")
    if call.rank(0) is not None:
        features = call.shape(0, min_rank=1)[:2][-1]
        same_size(features, count if count > 1 else features, what="the numbers of features and scales")
    return call.like(0)


@rules.register("ZipMap")
def _zip(call: Call) -> Shape:
    same_size(examples(call)[1], listed(call, "classlabels_")[1], what="the numbers of scores and labels")
    return ()


@rules.register("CategoryMapper", "LabelEncoder")
def _swap_labels(call: Call) -> Fact:
    if call.operator.type == "CategoryMapper":
        require_attribute(
            same_length(call, "cats_strings", "cats_int64s") > 0, "cats_strings", "not be empty"
        )
    source = call.input(0)
    return Fact({"string": "int64", "int64": "string"}.get(source.dtype or ""), source.shape)


@rules.register("LabelEncoder", since=2)
def _encode_labels(call: Call) -> Fact:
    (_, keys), (dtype, values) = _labels(call, "keys_"), _labels(call, "values_")
    require(keys == values, "each key must have a value", keys, values, code="bad-attribute")
    return call.like(0, dtype)


def _labels(call: Call, prefix: str) -> tuple[str | None, int]:
    name = f"{prefix}tensor"
    return (
        (call.attrs.tensor(name).dtype, length_of(call, name)) if name in call.attrs else listed(call, prefix)
    )


@rules.register("ArrayFeatureExtractor")
def _extract(call: Call) -> Shape:
    """A vector gives one row."""
    *rows, features = call.shape(0, min_rank=1)
    count = functions.product(call.shape(1))
    require(at_most(1, count), "there must be an index", count)
    call.require_indices(1, features)
    return (*(rows or (1,)), count)


@rules.register("FeatureVectorizer")
def _join_features(call: Call) -> Shape:
    """Each input is cut or padded to its width."""
    widths = call.attrs.integers("inputdimensions")
    require_attribute(len(widths) == len(call.inputs), "inputdimensions", "have a size for each input")
    shapes = [call.shape(index, min_rank=1) for index in range(len(widths)) if call.rank(index) is not None]
    may_fail_if_empty(*shapes)
    counts = [shape[0] if len(shape) > 1 else 1 for shape in shapes] or [unknown()]
    return (same_size(*counts, what="the numbers of examples"), nonnegative(sum(widths)))


@rules.register("CastMap")
def _cast_map(call: Call) -> Fact:
    dtypes = {"TO_FLOAT": "float32", "TO_STRING": "string", "TO_INT64": "int64"}
    is_dense = call.attrs.choice("map_form", ("DENSE", "SPARSE"), "DENSE") == "DENSE"
    length = unknown() if is_dense else positive(call, "max_map", 1)
    return Fact(dtypes[call.attrs.choice("cast_to", list(dtypes), "TO_FLOAT")], (1, length))
