"""Constructors, lists, datasets, iterators, ONNX, and users' rules."""

import doctest
import runpy
from pathlib import Path

import pytest

from analyses.fulltypes import FullType, TypeRules
from analyses.fulltypes.rules import find_rule, lists
from analyses.fulltypes.rules.datasets import rules as dataset_rules
from analyses.fulltypes.rules.variants import rules as variant_rules
from graph import Builder, Operator, TensorType
from graph.tensorflow import op_signature
from tests.analyses.fulltypes.graphs import FLOATS, Sketch, analysed, conflicts_of, elements, types_of

DOCS = Path(__file__).parents[3] / "docs"
RAGGED_ROWS = "PRODUCT[RAGGED[FLOAT]]"


def test_every_rule_is_for_a_real_op():
    ops = [op for _, op in lists.rules | dataset_rules | variant_rules]
    assert [op for op in ops if not op_signature(op) or not find_rule(Operator(op, "tensorflow"))] == []


def records(b):
    return b.op("TFRecordDataset", "file", "", 0)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda b: b.constant(1.0), "TENSOR[FLOAT]"),
        (lambda b: b.op("Shape", b.constant(1.0), out_type="int64"), "SHAPE_TENSOR[INT64]"),
        (lambda b: b.list("qint8"), "ARRAY[TENSOR]"),
        (lambda b: b.list("variant"), "ARRAY"),
        (lambda b: b.op("TensorListFromTensor", b.ragged(), -1), "ARRAY[RAGGED[FLOAT]]"),
        (lambda b: b.op("TensorListFromTensor", b.op("Shape", 1.0), -1), "ARRAY[TENSOR[INT32]]"),
        (lambda b: b.op("TensorListResize", b.list(), 3), FLOATS),
        (lambda b: b.op("AddN", [b.list(), b.op("ZerosLike", b.list())]), FLOATS),
        (lambda b: b.op("OptionalGetValue", b.optional(b.list()), **elements("variant")), FLOATS),
        (lambda b: b.op("MutexLock", b.op("MutexV2")), "MUTEX_LOCK"),
        (records, "DATASET[TENSOR[STRING]]"),
        (
            lambda b: b.op("BatchDatasetV2", records(b), 2, False, **elements("string")),
            "DATASET[PRODUCT[TENSOR[STRING]]]",
        ),
        (
            lambda b: b.op(
                "ZipDataset",
                [b.slices(b.ragged()), b.slices(b.constant([1]))],
                **elements("variant", "int32"),
            ),
            "DATASET[PRODUCT[RAGGED[FLOAT], TENSOR[INT32]]]",
        ),
        (
            lambda b: b.op(
                "ConcatenateDataset", b.slices(b.ragged()), b.slices(b.ragged("int32")), **elements("variant")
            ),
            "DATASET[PRODUCT[RAGGED]]",
        ),
        (
            lambda b: b.op("DatasetFromGraph", b.op("DatasetToGraphV2", b.slices(b.ragged()))),
            f"DATASET[{RAGGED_ROWS}]",
        ),
        (lambda b: b.op("DatasetFromGraph", b.input("text", "string")), "DATASET"),
        (
            lambda b: b.op("IteratorFromStringHandleV2", b.op("IteratorToStringHandle", b.iterator("int32"))),
            "ITERATOR[PRODUCT[TENSOR[INT32]]]",
        ),
    ],
)
def test_an_op_gives_its_type(make, expected):
    b = Sketch()
    b.op("Identity", make(b), name="out")
    assert types_of(b)["out:0"] == expected


@pytest.mark.parametrize(
    ("items", "element"),
    [
        ("known", "RAGGED[FLOAT]"),
        ("known other", "RAGGED"),
        ("known unknown", "ANY"),
        ("unknown known", "ANY"),
    ],
)
def test_a_list_covers_all_that_was_put_in(items, element):
    b = Sketch()
    made = {"known": b.ragged(), "other": b.ragged("int32"), "unknown": b.input("x", "variant")}
    target = b.list("variant")
    for item in items.split():
        target = b.op("TensorListSetItem", target, 0, made[item])
    b.node("TensorListPopBack", target, -1, element_dtype="variant", name="pop")
    types = types_of(b)
    assert (types["pop:0"], types["pop:1"]) == (f"ARRAY[{element}]".removesuffix("[ANY]"), element)


def test_an_item_says_nothing_of_the_rest_of_an_unknown_list():
    b = Sketch()
    b.op("TensorListPushBack", b.input("x", "variant"), b.ragged(), name="push")
    assert types_of(b)["push:0"] == "ARRAY"


def test_a_wrong_item_in_a_loop_is_one_conflict():
    b = Sketch()
    item = b.constant(1, name="item")
    (done,) = b.loop([b.list(name="items")], lambda x: [b.op("TensorListPushBack", x, item, name="push")])
    b.op("TensorListStack", done, -1, element_dtype="float32")
    assert conflicts_of(b) == [f"push: TENSOR[INT32] from 'item' does not fit {FLOATS} from 'items'"]
    assert analysed(b)[0]["push:0"] == "ARRAY[TENSOR[INT32]]"


def test_different_containers_in_one_list_conflict_even_in_a_loop():
    b = Sketch()
    start = b.op("TensorListPushBack", b.list("variant"), b.list(), name="start")
    b.loop([start], lambda x: [b.op("TensorListPushBack", x, b.op("OptionalNone", name="none"), name="push")])
    assert conflicts_of(b) == [f"push: OPTIONAL from 'none' does not fit ARRAY[{FLOATS}] from 'start'"]
    assert analysed(b)[0]["exit0:0"] == "ARRAY"


@pytest.mark.parametrize(
    "nothing",
    [
        lambda b: b.op("OptionalGetValue", b.op("OptionalNone"), **elements("variant")),
        lambda b: b.op("TensorListGetItem", b.list("variant"), 0, -1, element_dtype="variant"),
    ],
)
def test_an_op_on_no_value_adds_nothing_to_a_merge(nothing):
    b = Sketch()
    b.merge(b.op("TensorListPushBack", nothing(b), 1, name="push"), b.list())
    types = types_of(b)
    assert (types["push:0"], types["merge:0"]) == ("ARRAY[TENSOR[INT32]]", FLOATS)


def test_the_wrong_container_is_a_conflict():
    b = Sketch()
    b.op("OptionalHasValue", b.list(name="items"), name="has")
    assert conflicts_of(b) == [f"has: {FLOATS} from 'items' does not fit OPTIONAL, which 'has' declares"]


def test_a_dataset_that_declares_other_dtypes_claims_neither():
    b = Sketch()
    b.op(
        "BatchDatasetV2", b.slices(b.constant([1]), name="slices"), 2, False, name="batch", **elements("bool")
    )
    assert [text.partition(":")[0] for text in conflicts_of(b)] == ["batch"]
    assert analysed(b)[0]["batch:0"] == "DATASET[PRODUCT[TENSOR]]"


def initialise_through_a_call(b, handle):
    f = b.function("initialise")
    dataset, iterator = f.input("dataset", "variant"), f.input("iterator", "resource")
    f.node("MakeIterator", dataset, iterator)
    b.call(f.returns(iterator), b.slices(b.ragged("int32")), handle)


@pytest.mark.parametrize(
    ("also", "element"),
    [
        (lambda b, handle: None, "RAGGED[FLOAT]"),
        (lambda b, handle: b.node("MakeIterator", b.slices(b.ragged("int32")), handle), "RAGGED"),
        (initialise_through_a_call, "RAGGED"),
        (lambda b, handle: b.node("MakeIterator", b.input("x", "variant"), b.op("Identity", handle)), "ANY"),
        (lambda b, handle: b.op("IteratorToStringHandle", handle), "ANY"),
        (lambda b, handle: b.node("DeserializeIterator", handle, b.input("x", "variant")), "ANY"),
        (lambda b, handle: b.op("Unheard", handle), "ANY"),
    ],
)
def test_an_iterator_covers_all_that_may_initialise_it(also, element):
    b = Sketch()
    handle = b.iterator("variant")
    b.op("IteratorGetNext", handle, name="next", **elements("variant"))
    b.node("MakeIterator", b.slices(b.ragged()), b.op("Identity", handle))
    also(b, handle)
    types = types_of(b)
    assert (types["iterator:0"], types["next:0"]) == (f"ITERATOR[PRODUCT[{element}]]", element)


def test_a_shared_iterator_holds_only_its_dtypes():
    b = Sketch()
    b.node("MakeIterator", b.slices(b.ragged()), b.iterator("variant", shared_name="everyone's"))
    assert types_of(b)["iterator:0"] == "ITERATOR[PRODUCT[ANY]]"


def test_an_iterator_may_feed_its_own_dataset():
    b = Sketch()
    handle = b.iterator("variant")
    item = b.op("IteratorGetNext", handle, **elements("variant"))
    for value in (b.op("OptionalNone"), b.optional(item)):
        b.node("MakeIterator", b.slices(value), handle)
    assert types_of(b)["iterator:0"].startswith("ITERATOR[PRODUCT[OPTIONAL[PRODUCT[OPTIONAL")


def test_an_iterator_over_a_file_is_spelled_like_its_dataset():
    b = Sketch()
    b.node("MakeIterator", records(b), handle := b.iterator("string"))
    b.op("IteratorGetNextAsOptional", handle, name="next", **elements("string"))
    types = types_of(b)
    assert types["iterator:0"] == "ITERATOR[TENSOR[STRING]]"
    assert types["next:0"] == "OPTIONAL[PRODUCT[TENSOR[STRING]]]"


@pytest.mark.parametrize("port", [0, 1])
def test_the_reverse_function_goes_by_port(port):
    b = Sketch()
    ways = b.node("Switch", b.input("handle", "resource"), b.input("p", "bool"), name="switch")
    b.node("MakeIterator", b.slices(b.constant([1]), b.ragged()), b.op("Identity", ways[port]))
    types = types_of(b)
    assert types[f"switch:{port}"] == "ITERATOR[PRODUCT[TENSOR[INT32], ANY]]"
    assert types[f"switch:{1 - port}"] == types["handle:0"] == "ANY"


@pytest.mark.parametrize(
    ("is_sure", "expected"), [(True, "ITERATOR[PRODUCT[TENSOR[INT32]]]"), (False, "ANY")]
)
def test_a_handle_from_outside_is_typed_if_the_initialiser_is_sure_to_run(is_sure, expected):
    b = Sketch()
    dataset = b.slices(b.constant([1]))
    dataset = dataset if is_sure else b.op("Switch", dataset, b.input("p", "bool"))
    b.node("MakeIterator", dataset, b.op("Identity", b.input("handle", "resource")))
    assert types_of(b)["handle:0"] == expected


def test_a_dataset_of_other_dtypes_is_refused():
    b = Sketch()
    b.node("MakeIterator", b.slices(b.constant([1]), name="slices"), b.iterator("bool"), name="make")
    assert conflicts_of(b) == [
        "make: DATASET[PRODUCT[TENSOR[INT32]]] from 'slices' does not fit "
        "ITERATOR[PRODUCT[TENSOR[BOOL]]] from 'iterator'"
    ]


def test_onnx_tensors_sequences_and_optionals():
    b = Builder(domain="ai.onnx", version=18)
    x = b.input("x", "float16")
    body = b.region()
    _, going, carried = body.input("i"), body.input("going"), body.input("carried")
    body.returns(going, body.op("SequenceInsert", carried, body.op("Relu", x)), body.op("Shape", x))
    empty = b.op("SequenceEmpty", dtype=10)
    filled, shapes = b.node("Loop", b.input("n", "int64"), None, empty, body=body, outputs=2)
    maybe = b.op("Optional", filled)
    outputs = [filled, shapes, maybe, b.op("SequenceAt", b.op("OptionalGetElement", maybe), 0)]
    outputs += [b.op("Cast", x, to=9), b.op("Optional", type=TensorType("int8")), b.op("Unheard", x)]
    graph = b.build(*outputs)
    types = types_of(graph)
    assert [types[graph.tensor_names[tensor]] for tensor in graph.results] == [
        "ARRAY[TENSOR[HALF]]",
        "TENSOR[INT64]",
        "OPTIONAL[ARRAY[TENSOR[HALF]]]",
        "TENSOR[HALF]",
        "TENSOR[BOOL]",
        "OPTIONAL[TENSOR[INT8]]",
        "ANY",
    ]


def test_a_users_rule_wins_and_its_failure_is_one_warning():
    rules = TypeRules()
    rules.update({"OptionalNone": lambda call: FullType("MUTEX_LOCK"), "Broken": lambda call: call.inputs[3]})
    b = Sketch()
    b.op("OptionalNone", name="none")
    for name in "ba":
        b.node("Broken", name=name, outputs=["int32"])
    types, diagnostics = analysed(b, rules=rules)
    assert (types["none:0"], types["a:0"]) == ("MUTEX_LOCK", "TENSOR[INT32]")
    assert diagnostics == [
        "warning[rule-failed] a: the type rule for Broken raised IndexError('tuple index out of range')"
    ]


def test_the_example_of_custom_types(capsys):
    runpy.run_path(str(DOCS / "examples/custom_types.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        FLOATS,
        f"error[type-conflict] misuse: {FLOATS} from 'window' does not fit DATASET, which 'misuse' declares",
        "ARRAY[TENSOR]",
    ]


def test_the_manual_runs():
    failed, attempted = doctest.testfile(str(DOCS / "full-types.md"), module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed
