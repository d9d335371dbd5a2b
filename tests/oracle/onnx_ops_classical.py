"""Random ops of ai.onnx.ml, and those on strings."""

from tests.oracle.onnx_generators import Generators, maybe, pick
from tests.oracle.onnx_harness import ML

generators = Generators()


def features(model):
    return pick(model, rank=(1, 2, 2, 2), where=lambda x: x.fixed(-1))


def labels(rng, count, numbers="classlabels_ints"):
    return (
        {numbers: list(range(count))} if rng.random() < 0.5 else {"classlabels_strings": list("abcd")[:count]}
    )


def stump(role, columns):
    """The attributes of one tree with two leaves, which add to the first and the last of the columns."""
    nodes = {
        "treeids": [0, 0, 0],
        "nodeids": [0, 1, 2],
        "featureids": [0, 0, 0],
        "modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
        "values": [1.0, 0.0, 0.0],
        "truenodeids": [1, 0, 0],
        "falsenodeids": [2, 0, 0],
    }
    leaves = {"treeids": [0, 0], "nodeids": [1, 2], "ids": [0, columns - 1], "weights": [0.25, 0.75]}
    return {f"nodes_{k}": v for k, v in nodes.items()} | {f"{role}_{k}": v for k, v in leaves.items()}


@generators.add()
def linear_model(model, rng):
    x, rows = features(model), rng.randint(1, 3)
    weights = {"coefficients": [0.5] * rows * x.shape[-1], "intercepts": [0.0] * rows}
    if rng.random() < 0.5:
        model.op("LinearRegressor", x, domain=ML, targets=rows, **weights)
    else:
        model.op("LinearClassifier", x, domain=ML, outputs=2, **weights, **labels(rng, max(rows, 2)))


@generators.add()
def support_vectors(model, rng):
    x, classes = features(model), rng.randint(2, 4)
    pairs, width = classes * (classes - 1) // 2, x.shape[-1]
    odds = maybe(rng, [0.5] * pairs)
    model.op(
        "SVMRegressor", x, domain=ML, coefficients=[0.5] * width, rho=[0.0], kernel_params=[0.1, 0.0, 3.0]
    )
    model.op(
        "SVMClassifier",
        x,
        domain=ML,
        outputs=2,
        vectors_per_class=[1] * classes,
        support_vectors=[0.5] * classes * width,
        coefficients=[0.5] * classes * (classes - 1),
        rho=[0.0] * pairs,
        kernel_params=[0.1, 0.0, 3.0],
        prob_a=odds,
        prob_b=odds,
        **labels(rng, classes),
    )


@generators.add()
def trees(model, rng):
    x, columns = features(model), rng.randint(1, 3)
    if rng.random() < 0.5:
        model.op("TreeEnsembleRegressor", x, domain=ML, n_targets=columns, **stump("target", columns))
    else:
        attributes = stump("class", columns) | labels(rng, max(columns, 2), "classlabels_int64s")
        model.op("TreeEnsembleClassifier", x, domain=ML, outputs=2, **attributes)


@generators.add(weight=2)
def encoder(model, rng):
    x = pick(model, rank=range(1, 4))
    op, inputs, attributes = rng.choice(
        [
            ("Binarizer", [x], {}),
            ("Normalizer", [x], {}),
            ("Scaler", [x], {"scale": [2.0], "offset": [1.0]}),
            ("Imputer", [x], {"imputed_value_floats": [0.0]}),
            ("OneHotEncoder", [x], {"cats_int64s": [0, 1, 2]}),
            ("LabelEncoder", [x], {"keys_floats": [0.0], "values_strings": ["a"]}),
            ("LabelEncoder", [x], {"keys_floats": [0.0], "values_int64s": [1]}),
            ("ArrayFeatureExtractor", [x, rng.choice([0, [0, 0], [[0], [0], [0]]])], {}),
            ("FeatureVectorizer", [x, x], {"inputdimensions": [2, 3]}),
        ]
    )
    model.op(op, *inputs, domain=ML, **attributes)


@generators.add(since=10)
def text(model, rng):
    x = pick(model, "string", range(3))
    grams = {"ngram_counts": [0], "ngram_indexes": [0, 4], "pool_strings": ["0", "1"], "mode": "TF"}
    match rng.randrange(6):
        case 0:
            model.op("StringNormalizer", x, stopwords=maybe(rng, ["0", "1"]), is_case_sensitive=1, locale="C")
        case 1:
            model.op("TfIdfVectorizer", x, min_gram_length=1, max_gram_length=1, max_skip_count=0, **grams)
        case 2:
            model.op("CategoryMapper", x, domain=ML, cats_strings=["0"], cats_int64s=[5])
        case 3:
            model.op("StringConcat", x, pick(model, "string", range(3)))
        case 4:
            model.op("StringSplit", x, delimiter="1", outputs=2)
        case 5:
            model.op("RegexFullMatch", x, pattern="1")
