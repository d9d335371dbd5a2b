import pickle
import random

import pytest

from analyses.fulltypes import ANY, NEVER, FullType, FullTypes, tensor_of
from graph import GraphError
from graph.tensorflow.values import type_ids
from lattice import check_laws

parse = FullType.parse
LATTICE = FullTypes()
LEAVES = ["ANY", "UNSET", "NEVER", "EMPTY", "FLOAT", "STRING", "LEGACY_VARIANT"]
HEADS = ["TENSOR", "SHAPE_TENSOR", "ENCODED", "ARRAY", "OPTIONAL", "ITERATOR", "PRODUCT"]


def random_type(generator, heads, depth=2):
    if not depth or generator.random() < 0.2:
        return FullType(generator.choice(LEAVES))
    args = [random_type(generator, heads, depth - 1) for _ in range(generator.choice([0, 1, 1, 1, 2, 2, 3]))]
    return FullType(generator.choice(heads), args, generator.choice([None] * 6 + ["a", 1]))


@pytest.mark.parametrize("seed", range(8))
def test_the_laws_hold(seed):
    generator = random.Random(seed)
    heads = HEADS[:3] if seed % 2 else HEADS
    samples = [random_type(generator, heads, 1 + seed // 4) for _ in range(30)]
    wrap = [lambda type_: FullType("OPTIONAL", [type_])]
    assert check_laws(LATTICE, samples, transfers=wrap, trials=500) is None


@pytest.mark.parametrize(
    ("a", "b", "joined", "met"),
    [
        ("ARRAY", "ARRAY[TENSOR[FLOAT]]", "ARRAY", "ARRAY[TENSOR[FLOAT]]"),
        ("UNSET", "ARRAY[TENSOR[FLOAT]]", "ANY", "ARRAY[TENSOR[FLOAT]]"),
        ("TENSOR[LEGACY_VARIANT]", "RAGGED[UNSET]", "ANY", "RAGGED"),
        ("TENSOR[FLOAT]", "TENSOR[INT32]", "TENSOR", "TENSOR[NEVER]"),
        ("PRODUCT[BOOL]", "PRODUCT[BOOL, BOOL]", "ANY", "NEVER"),
        ("SHAPE_TENSOR[INT32]", "TENSOR[INT32]", "TENSOR[INT32]", "SHAPE_TENSOR[INT32]"),
        ("ENCODED[DATASET]", "TENSOR[STRING]", "TENSOR", "ENCODED[DATASET, STRING]"),
        ("LITERAL[INT32, 1]", "LITERAL[INT32, 2]", "LITERAL[INT32]", "NEVER"),
        ("ARRAY", "OPTIONAL", "ANY", "EMPTY"),
    ],
)
def test_join_and_meet(a, b, joined, met):
    assert str(LATTICE.join(parse(a), parse(b))) == joined
    assert str(LATTICE.meet(parse(a), parse(b))) == met


def test_widening_cuts_at_a_depth():
    assert str(FullTypes(depth=2).widen(NEVER, parse("ARRAY[OPTIONAL[TENSOR[FLOAT]]]"))) == "ARRAY[OPTIONAL]"


@pytest.mark.parametrize("label", [None, "", 'it\'s "x"]\n', "é", 0, -(2**63)])
def test_every_id_prints_parses_and_converts(label):
    for id in [*type_ids().values(), "77777", "-5"]:
        type_ = FullType(id, [FullType("UNSET"), FullType(id, label=label), ANY], label)
        assert parse(str(type_)) is type_
        assert eval(repr(type_)) is type_
        assert FullType.from_proto(type_.to_proto()) is type_
        assert pickle.loads(pickle.dumps(type_)) is type_


@pytest.mark.parametrize(
    "text",
    [
        "",
        "LIST",
        "ARRAY[",
        "ARRAY[1, ANY]",
        "ARRAY[1.5]",
        "ANY[ANY][ANY]",
        "f(1)",
        "ARRAY[" * 150 + "ANY" + "]" * 150,
    ],
)
def test_bad_text_is_refused(text):
    with pytest.raises(ValueError, match="full type"):
        parse(text)


def test_a_type_is_immutable():
    with pytest.raises(AttributeError, match="immutable"):
        ANY.id = "ARRAY"


def test_the_bottom_has_no_message():
    with pytest.raises(GraphError, match="NEVER"):
        NEVER.to_proto()


def test_what_a_dtype_says():
    dtypes = ["float16", "uint8", "qint8", "variant", "resource", None]
    assert [str(tensor_of(dtype)) for dtype in dtypes] == [
        "TENSOR[HALF]",
        "TENSOR[UINT8]",
        "TENSOR",
        *["ANY"] * 3,
    ]
