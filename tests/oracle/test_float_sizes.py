"""Claims on sizes through floats, against both runtimes with their optimisations off and on.

The analysis sees the sizes of a shape. The runtime is fed many sizes at once, in a vector.
"""

from random import Random

import numpy as np
import pytest

import analyses
import graph
from tests.oracle import onnx_harness, tensorflow_formulas, tensorflow_harness
from tests.oracle.float_formulas import LARGEST, claimed, fold, random_formula
from tests.oracle.onnx_harness import element_type, helper, onnx, onnxruntime
from tests.oracle.tensorflow_harness import tf, v1

NAMES = ("n", "m")


def in_tensorflow(formula, dtype):
    """A graph from the shape of x to y, and for each setting a function from vectors of sizes to y."""
    with tf.Graph().as_default() as analysed:
        sizes = tf.unstack(tf.shape(v1.placeholder("float32", [None, None], "x")))
        tf.identity(tensorflow_formulas.compute(formula, dtype, dict(zip(NAMES, sizes))), "y")
    with tf.Graph().as_default() as fed:
        sizes = {name: v1.placeholder("int64", [None], name) for name in NAMES}
        y = tensorflow_formulas.compute(formula, dtype, sizes)

    def runner(optimised):
        config = v1.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
        config.graph_options.rewrite_options.disable_meta_optimizer = not optimised
        session = v1.Session(graph=fed, config=config)
        return lambda given: session.run(y, {sizes[name]: given[name] for name in NAMES})

    return analysed.as_graph_def(), "y:0", [runner(False), runner(True)]


def in_onnx(formula, dtype):
    nodes = []

    def node(op, *operands, **attributes):
        nodes.append(helper.make_node(op, operands, [f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def leaf(given):
        if given in NAMES:
            return node("Cast", given, to=element_type(dtype))
        return node("Constant", value=onnx.numpy_helper.from_array(np.array([given], dtype)))

    def model(first, inputs):
        body = helper.make_graph(first + nodes, "g", inputs, [onnx.ValueInfoProto(name=y)])
        return helper.make_model(body, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)

    def runner(level):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level, options.intra_op_num_threads = level, 1
        fed = model(
            [], [helper.make_tensor_value_info(name, element_type("int64"), [None]) for name in NAMES]
        )
        session = onnxruntime.InferenceSession(fed.SerializeToString(), options)
        return lambda given: session.run(None, given)[0]

    result = fold(formula, leaf, lambda op, *operands: node(op, *operands, fmod=1 if op == "Mod" else None))
    y = node("Cast", result, to=element_type("int64"))
    sizes = [helper.make_node("Shape", ["x"], [name], start=at, end=at + 1) for at, name in enumerate(NAMES)]
    x = helper.make_tensor_value_info("x", element_type("float32"), [None, None])
    levels = onnxruntime.GraphOptimizationLevel
    return model(sizes, [x]), y, [runner(levels.ORT_DISABLE_ALL), runner(levels.ORT_ENABLE_ALL)]


def infer(proto, output, sizes=NAMES):
    result = analyses.infer_shapes(graph.from_proto(proto), inputs={"x": list(sizes)})
    assert not result.diagnostics
    return (result.tensors[output].elements or [None])[0], result.assumes


def many_sizes(seed):
    """Small sizes, sizes of every magnitude, and those just below each limit that can be stated."""
    random = np.random.default_rng(seed)
    below_limits = [2**exponent - np.arange(500) for exponent in range(16, 26)]
    n = np.concatenate([np.arange(1, 3000), *below_limits, (2 ** random.uniform(0, 26, 20_000)).astype(int)])
    m = (2 ** random.uniform(0, 25, len(n))).astype(int)
    return {"n": n, "m": np.where(random.random(len(n)) < 0.5, m, m % 50 + 1)}


def check_formula(build, formula, dtype, seed):
    """Returns whether the analysis claimed anything."""
    proto, output, runners = build(formula, dtype)
    sizes = many_sizes(seed)
    results = [run(sizes) for run in runners]
    claim, assumes = infer(proto, output)
    if claim is not None:
        allowed = np.ones(len(sizes["n"]), bool)
        for condition in assumes:
            allowed &= claimed(condition, {name: sizes[name].astype(float) for name in NAMES})
        assert allowed[:1000].mean() > 0.4, (formula, assumes)
        for result in results:
            wrong = allowed & (claimed(claim, sizes) != result)
            assert not wrong.any(), (formula, dtype, claim, assumes, sizes["n"][wrong], sizes["m"][wrong])
    # A size that the analysis knows may still be no constant to the optimiser.
    places = np.flatnonzero(results[0] != results[1])[:3].tolist() + Random(seed).sample(range(20_000), 3)
    for at in [20, 209, *places]:
        static = [int(sizes[name][at]) for name in NAMES]
        number, _ = infer(proto, output, static)
        assert number is None or all(result[at] == number for result in results), (formula, dtype, static)
    return claim is not None


@pytest.mark.parametrize("build", [in_tensorflow, in_onnx])
def test_random_formulas(build):
    claims = 0
    for seed in range(100):
        rng = Random(seed)
        formula = random_formula(rng, rng.choice([NAMES[:1], NAMES]))
        claims += check_formula(build, formula, rng.choice(["float32", "float32", "float64"]), seed)
    assert claims >= 30


@pytest.mark.parametrize(
    ("formula", "tensorflow", "onnx"),
    [
        (("Ceil", ("Mul", "n", 0.5)), "(n + 1) // 2", "(n + 1) // 2"),
        (("Identity", ("Mul", "n", 1024.0)), "1024 * n", "1024 * n"),
        (("Floor", ("Div", "n", 7.0)), "n // 7", "n // 7"),
        (("Ceil", ("Div", "n", 7.0)), None, "(n + 6) // 7"),
        (("Ceil", ("Add", ("Div", ("Sub", "n", 3.0), 3.0), 1.0)), "(n + 2) // 3", "(n + 2) // 3"),
        (("Floor", ("Div", ("Mul", "n", 5.0), 3.0)), None, "5 * n // 3"),
        (("Floor", ("Mul", "n", 0.3)), "3 * n // 10", "3 * n // 10"),
        (("Ceil", ("Mul", "n", 0.3)), None, None),
        (("Floor", ("Div", "n", "m")), "n // m", "n // m"),
        (("Floor", ("Mul", ("Mul", "n", "m"), 0.25)), "m * n // 4", "m * n // 4"),
        (("Floor", ("Mul", ("Div", 1.0, 41.0), "n")), None, None),
        (("Floor", ("Mul", "n", "n")), None, None),
        (("Floor", ("Sub", ("Div", "n", 10.0), ("Mul", "n", 0.1))), None, None),
        (("Ceil", ("Add", "n", 2.0**-23)), None, None),
        (("Floor", ("Mul", ("Mul", ("Mul", "n", 0.96875), 0.96875), 0.96875)), None, None),
        (("Equal", ("Mod", ("Sub", "n", 1.0), ("Sub", "n", 1.0)), 0.0), None, None),
    ],
)
def test_what_is_claimed(formula, tensorflow, onnx):
    for build, expected in ((in_tensorflow, tensorflow), (in_onnx, onnx)):
        check_formula(build, formula, "float32", 0)
        claim, _ = infer(*build(formula, "float32")[:2])
        assert (claim and str(claim)) == expected


@pytest.mark.parametrize(
    ("formula", "dtype", "limits"),
    [
        (("Ceil", ("Mul", "n", 0.5)), "float32", [f"n <= {LARGEST}"]),
        (("Ceil", ("Mul", "n", 0.5)), "float64", []),
        (("Floor", ("Mul", "n", "m")), "float32", [f"m * n <= {LARGEST}"]),
        (("Floor", ("Mul", "n", 0.7071)), "float32", []),
    ],
)
def test_a_limit_is_stated_only_where_a_claim_rests_on_it(formula, dtype, limits):
    _, assumes = infer(*in_onnx(formula, dtype)[:2])
    assert list(assumes) == ["m >= 1", "n >= 1", *limits]


@pytest.mark.parametrize(
    "hide", [lambda x, a: tf.stack([x[0], a])[1], lambda x, a: tf.where(tf.size(x) > 0, a, 1.0)]
)
def test_a_number_that_grappler_cannot_see_is_regrouped(hide):
    with tf.Graph().as_default() as built:
        x = v1.placeholder("float32", [None])
        product = hide(x, 21.0) * 3.0
        y = tf.cast(tf.math.ceil(product / 7.0), "int32")
    assert v1.Session(graph=built).run(y, {x: [1]}) == 10
    tensors = analyses.infer_shapes(graph.from_proto(built.as_graph_def())).tensors
    assert (tensors[product.name].value, tensors[y.name].value) == (63, None)


def test_a_rounded_reciprocal_is_fused_by_onnxruntime():
    proto, output, runners = in_onnx(("Ceil", ("Mul", ("Div", 1.0, "n"), "m")), "float32")
    assert [run({"n": np.array([7]), "m": np.array([21])}) for run in runners] == [4, 3]
    assert infer(proto, output, [7, 21])[0] is None


@pytest.mark.parametrize("step", [1.0, 0.5, 3.0, 7.0, 0.1, 0.3, 0.7, 1.2])
@pytest.mark.parametrize("start", [0.0, 0.5, 0.1, -2.0])
def test_the_length_of_a_float_range(start, step):
    sizes = [*range(1, 45), 4095, 8610, 16383]

    def in_steps(x):
        return tf.shape(tf.range(start, tf.cast(tf.shape(x)[0], "float32"), step))

    found = tensorflow_harness.check(in_steps, ("n",), sizes=[{"n": n} for n in sizes]).value
    model = onnx_harness.Model(18, {"n": sizes})
    limit = model.op("Cast", model.op("Size", model.input(["n"])), to=element_type("float32"))
    steps = model.op("Range", start, limit, step)
    onnx_harness.check(model, resolved=[steps] * (start == 0 and step in (1, 0.5, 3, 7)))
    assert (start, step) != (0, 7) or found == ["(n + 6) // 7"]
