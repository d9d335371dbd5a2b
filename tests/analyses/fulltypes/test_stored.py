"""Types that the file records."""

import pytest

from analyses import infer_full_types
from analyses.fulltypes import FullType
from tests.analyses.fulltypes.graphs import FLOATS, Sketch, analysed, conflicts_of, storing, types_of


def passed_on(make):
    b = Sketch()
    b.op("Identity", make(b), name="out")
    return b.build()


@pytest.mark.parametrize(
    ("dtype", "stored", "expected"),
    [
        ("variant", FLOATS, FLOATS),
        ("variant", "ARRAY[FLOAT]", FLOATS),
        ("variant", "DATASET[PRODUCT[TENSOR[LEGACY_VARIANT], TENSOR[UNSET]]]", "DATASET[PRODUCT[ANY, ANY]]"),
        ("variant", "ARRAY[VAR['T']]", "ARRAY"),
        ("variant", "NAMED[ID(777), 'new']", "NAMED[ID(777), 'new']"),
        ("int32", "SHAPE_TENSOR", "SHAPE_TENSOR[INT32]"),
        ("int32", "LITERAL[INT32, 3]", "TENSOR[INT32]"),
        ("int32", "UNSET", "TENSOR[INT32]"),
    ],
)
def test_a_stored_type_fills_what_is_unknown(dtype, stored, expected):
    graph = storing(passed_on(lambda b: b.input("x", dtype)), x=f"PRODUCT[{stored}]")
    assert types_of(graph)["out:0"] == expected


def test_a_stale_type_is_a_conflict_and_is_not_used():
    graph = storing(passed_on(lambda b: b.list(name="items")), out="PRODUCT[ARRAY[TENSOR[INT32]]]")
    assert conflicts_of(graph) == [
        f"out: ARRAY[TENSOR[INT32]], stored for 'out:0', contradicts {FLOATS} from 'items'"
    ]
    assert analysed(graph)[0]["out:0"] == FLOATS


@pytest.mark.parametrize(
    ("dtype", "stored"), [("variant", "TENSOR[FLOAT]"), ("resource", "ARRAY"), ("bool", "ARRAY")]
)
def test_a_stored_type_must_fit_the_dtype(dtype, stored):
    graph = storing(passed_on(lambda b: b.input("x", dtype)), x=f"PRODUCT[{stored}]")
    (conflict,) = conflicts_of(graph)
    assert conflict.startswith(f"x: {stored}, stored for 'x:0', contradicts")


def test_what_tensorflow_stores_after_a_merge_is_not_believed():
    graph = passed_on(lambda b: b.merge(b.input("x", "variant"), b.list()))
    types = types_of(storing(graph, merge=f"PRODUCT[{FLOATS}, TENSOR[INT32]]", out=f"PRODUCT[{FLOATS}]"))
    assert types["merge:0"] == types["out:0"] == "ANY"


@pytest.mark.parametrize("stored", [FLOATS, "PRODUCT", "PRODUCT[ARRAY, ARRAY]"])
def test_a_malformed_type_is_ignored_with_a_warning(stored):
    types, (diagnostic,) = analysed(storing(passed_on(lambda b: b.input("x", "variant")), x=stored))
    assert types["out:0"] == "ANY"
    assert diagnostic.startswith(
        "warning[bad-stored-type] x: the stored type is ignored: it must be a PRODUCT of 1"
    )


def test_node_types_can_be_stored_again():
    graph = passed_on(lambda b: b.merge(b.optional(name="maybe"), b.op("OptionalNone", name="none")))
    stored = {
        node: str(FullType.from_tree(tree)) for node, tree in infer_full_types(graph).node_types().items()
    }
    assert stored.keys() == {"maybe", "none", "merge", "out"}
    assert stored["none"] == "PRODUCT[OPTIONAL]"
    assert types_of(storing(graph, **stored)) == types_of(graph)


def test_node_types_leave_out_what_tensorflow_would_fail_on():
    graph = passed_on(lambda b: b.op("DatasetToGraphV2", b.slices(b.constant([1]), name="slices")))
    assert infer_full_types(graph).node_types().keys() == {"slices"}
