"""ai.onnx.ml: linear, support-vector and tree models. What their weights and nodes hold counts as data."""

from collections.abc import Sequence

from analyses.shapes.algebra import Size, at_most, below, unknown
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import may_fail, require, same_size
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.onnx.classical import examples, length_of, listed, same_length
from analyses.shapes.onnx.operands import positive
from analyses.shapes.onnx.side_inputs import require_attribute

rules = ShapeRules("ai.onnx.ml", complete=True)


def _classified(call: Call, scores: Size) -> list[Output]:
    count, _ = examples(call)
    return [Fact(listed(call, "classlabels_")[0], (count,)), (count, scores)]


def _check_coefficients(call: Call, rows: int) -> None:
    """onnxruntime ignores those that are left over."""
    needed, found = rows * examples(call)[1], len(call.attrs.reals("coefficients"))
    require(at_most(needed, found), "each feature must have its coefficients", found, needed)


@rules.register("LinearRegressor")
def _regress_linearly(call: Call) -> Shape:
    targets = positive(call, "targets", 1)
    _check_coefficients(call, targets)
    return (examples(call)[0], targets)


@rules.register("LinearClassifier")
def _classify_linearly(call: Call) -> list[Output]:
    """Two classes may share one row of coefficients."""
    (_, classes), rows = listed(call, "classlabels_"), length_of(call, "intercepts")
    _check_coefficients(call, rows)
    is_usual = rows == classes or (rows, classes) == (1, 2)
    if not is_usual or length_of(call, "coefficients") % rows:
        may_fail("its intercepts do not match its classes or its coefficients")
    return _classified(call, classes if is_usual or not rows else unknown())


def _check_supports(call: Call, vectors: int, rows: int, offsets: int) -> None:
    """With no support `vectors` the model is linear. Its coefficients have `rows` rows."""
    call.attrs.choice("kernel_type", ("LINEAR", "POLY", "RBF", "SIGMOID"), "LINEAR")
    weights = length_of(call, "support_vectors" if vectors else "coefficients")
    features, left = divmod(weights, vectors or rows)
    same_size(examples(call)[1], features, what="the numbers of features of the input and the model")
    require_attribute(length_of(call, "coefficients") >= rows * vectors, "coefficients", "cover the vectors")
    if left or not features or length_of(call, "rho") < offsets or length_of(call, "kernel_params") != 3:
        may_fail("its attributes have unusual lengths")


@rules.register("SVMRegressor")
def _regress_by_supports(call: Call) -> Shape:
    _check_supports(call, max(call.attrs.integer("n_supports", 0), 0), rows=1, offsets=1)
    return (examples(call)[0], 1)


@rules.register("SVMClassifier")
def _classify_by_supports(call: Call) -> list[Output]:
    """Without odds, support vectors give a score for each pair of classes."""
    (_, classes), counts = listed(call, "classlabels_"), call.attrs.integers("vectors_per_class", ())
    pairs, odds = classes * (classes - 1) // 2, same_length(call, "prob_a", "prob_b")
    if not any(counts):
        _check_supports(call, 0, rows=classes, offsets=1)
        return _classified(call, classes)
    require_attribute(len(counts) == classes, "vectors_per_class", "have a count for each class")
    require_attribute(not 0 < odds < pairs, "prob_a", "cover each pair of classes")
    _check_supports(call, sum(counts), rows=classes - 1, offsets=pairs)
    return _classified(call, classes if odds else max(pairs, 2))


def _check_trees(call: Call, features: Sequence[int], columns: str, count: int) -> None:
    """`features` are those that some node tests, and attribute `columns` says to what each leaf adds."""
    last, width = max(features, default=0), examples(call)[1]
    if call.rank(0) == 1:
        may_fail("onnxruntime takes a vector for one feature")
    else:
        require(below(last, width), "the input must have each feature that a tree tests", width, last + 1)
    is_inside = all(0 <= column < count for column in call.attrs.integers(columns))
    require_attribute(is_inside, columns, f"be below {count}")


def _check_older_trees(call: Call, role: str, count: int) -> None:
    """Their leaves are among their nodes."""

    def either(name: str) -> str:
        return f"{name}_as_tensor" if f"{name}_as_tensor" in call.attrs else name

    links = [f"nodes_{name}ids" for name in ("tree", "node", "feature", "truenode", "falsenode")]
    same_length(call, "nodes_modes", either("nodes_values"), *links)
    same_length(call, f"{role}_ids", f"{role}_treeids", f"{role}_nodeids", either(f"{role}_weights"))
    nodes = zip(call.attrs.integers("nodes_featureids"), call.attrs.texts("nodes_modes"))
    _check_trees(call, [feature for feature, mode in nodes if mode != "LEAF"], f"{role}_ids", count)


@rules.register("TreeEnsembleClassifier")
def _classify_by_trees(call: Call) -> list[Output]:
    _, classes = listed(call, "classlabels_")
    _check_older_trees(call, "class", classes)
    return _classified(call, classes)


@rules.register("TreeEnsembleRegressor")
def _regress_by_trees(call: Call) -> Shape:
    targets = positive(call, "n_targets")
    _check_older_trees(call, "target", targets)
    return (examples(call)[0], targets)


@rules.register("TreeEnsemble")
def _run_trees(call: Call) -> Shape:
    targets = positive(call, "n_targets")
    links = [f"nodes_{side}{name}" for side in ("true", "false") for name in ("nodeids", "leafs")]
    same_length(call, "nodes_featureids", "nodes_splits", "nodes_modes", *links)
    same_length(call, "leaf_targetids", "leaf_weights")
    require_attribute("tree_roots" in call.attrs, "tree_roots", "be given")
    _check_trees(call, call.attrs.integers("nodes_featureids"), "leaf_targetids", targets)
    return (examples(call)[0], targets)
