"""ai.onnx.ml: encoders, and linear, support-vector and tree models."""

from analyses.attributes import BadAttributeError
from analyses.shapes import functions
from analyses.shapes.algebra import Size, unknown
from analyses.shapes.call import Call, Output, ShapeRules, like_first
from analyses.shapes.demands import nonnegative
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.onnx.operands import positive

rules = ShapeRules("ai.onnx.ml")
rules.update(
    {
        "Binarizer Imputer Normalizer Scaler": like_first,
        "LinearRegressor": lambda call: (_examples(call), positive(call, "targets", 1)),
        "SVMRegressor": lambda call: (_examples(call), 1),
        "TreeEnsemble TreeEnsembleRegressor": lambda call: (_examples(call), positive(call, "n_targets")),
        "OneHotEncoder": lambda call: (*call.shape(0), _listed(call, "cats_")[1]),
        "DictVectorizer": lambda call: (1, _listed(call, suffix="_vocabulary")[1]),
        "ZipMap": lambda call: (),
    }
)

_LIST_DTYPES = {"string": "string", "int64": "int64", "int": "int64", "float": "float32"}


def _examples(call: Call) -> Size:
    """A vector is one example."""
    shape = call.shape_if_ranked(0)
    if shape is None or len(shape) not in (1, 2):
        return unknown()
    return shape[0] if len(shape) == 2 else 1


def _listed(call: Call, prefix: str = "", suffix: str = "s") -> tuple[str, int]:
    """The dtype and length of a list that has an attribute for each dtype, such as `cats_strings`."""
    for name, dtype in _LIST_DTYPES.items():
        values = call.operator.attrs.get(prefix + name + suffix)
        if type(values) is tuple and values:
            return dtype, len(values)
    raise BadAttributeError(f"attribute '{prefix}string{suffix}' or its like for numbers is missing")


@rules.register("LinearClassifier", "SVMClassifier", "TreeEnsembleClassifier")
def _classify(call: Call) -> list[Output]:
    dtype, classes = _listed(call, "classlabels_")
    scores: Size = classes
    if call.operator.type == "LinearClassifier":
        intercepts = len(call.attrs.reals("intercepts", ()))
        scores = classes if intercepts in (0, classes) or (intercepts, classes) == (1, 2) else unknown()
    elif any(call.attrs.integers("vectors_per_class", ())) and not call.attrs.reals("prob_a", ()):
        scores = max(classes * (classes - 1) // 2, 2)  # one for each pair of classes
    examples = _examples(call)
    return [Fact(dtype, (examples,)), (examples, scores)]


@rules.register("CategoryMapper", "LabelEncoder")
def _swap_labels(call: Call) -> Fact:
    source = call.input(0)
    return Fact({"string": "int64", "int64": "string"}.get(source.dtype or ""), source.shape)


@rules.register("LabelEncoder", since=2)
def _encode_labels(call: Call) -> Fact:
    if "values_tensor" in call.attrs:
        return call.like(0, call.attrs.tensor("values_tensor").dtype)
    return call.like(0, _listed(call, "values_")[0])


@rules.register("ArrayFeatureExtractor")
def _extract(call: Call) -> Shape:
    """A vector gives one row."""
    return (*(call.shape(0, min_rank=1)[:-1] or (1,)), functions.product(call.shape(1)))


@rules.register("FeatureVectorizer")
def _join_features(call: Call) -> Shape:
    return (_examples(call), nonnegative(sum(call.attrs.integers("inputdimensions"))))


@rules.register("CastMap")
def _cast_map(call: Call) -> Fact:
    dtypes = {"TO_FLOAT": "float32", "TO_STRING": "string", "TO_INT64": "int64"}
    is_dense = call.attrs.choice("map_form", ("DENSE", "SPARSE"), "DENSE") == "DENSE"
    length = unknown() if is_dense else positive(call, "max_map", 1)
    return Fact(dtypes[call.attrs.choice("cast_to", list(dtypes), "TO_FLOAT")], (1, length))
