"""The ops that no other table runs, against their kernels."""

import numpy as np
import pytest

import analyses
import graph
from tests.analyses.shapes.tensorflow.test_network_and_data_ops import first_op, report_of, sizes_for
from tests.oracle import tensorflow_cases_siblings, tensorflow_cases_state
from tests.oracle.tensorflow_cases import Case, apply
from tests.oracle.tensorflow_harness import Input, check, check_error, control_flow, tf

raw = tf.raw_ops


@pytest.mark.parametrize("case", tensorflow_cases_siblings.CASES + tensorflow_cases_state.CASES, ids=first_op)
def test_claims_hold(case):
    def build(*placeholders):
        return [case.build(op, *placeholders) for op in case.ops]

    report = check(build, *case.placeholders(), sizes=sizes_for(case), resolved=False).report
    assert {entry["code"] for entry in report["diagnostics"]} <= {"frozen-axis"}


def test_the_rest_of_a_tensor_array():
    def build(x):
        handle, flow = apply("TensorArrayV3", 2, dtype=tf.float32)
        flow = apply("TensorArraySplitV3", handle, x, [1, 2], flow)[0]
        apply("TensorArrayGradWithShape", handle, flow, [4], source="gradient")
        return tf.zeros(apply("TensorArraySizeV3", handle, flow))

    assert check(build, (3, "c")).shape == [2]


def test_functions_over_elements():
    def build(x):
        twice = tf.function(lambda row: tf.concat([row, row], 0)).get_concrete_function(tf.TensorSpec([3]))
        rows = tf.data.Dataset.from_tensor_slices(x).map(twice)
        mapped = raw.MapDefun(
            arguments=[x], captured_inputs=[], output_types=[x.dtype], output_shapes=[[6]], f=twice
        )
        fixed = tf.compat.v1.data.make_one_shot_iterator(tf.data.Dataset.range(9))
        return rows.take(1).get_single_element(), mapped, fixed.get_next()

    assert check(build, ("n", 3)).shapes == [[6], ["n", 6], []]


def test_checkpoints_of_both_formats(tmp_path):
    def build(x):
        old, part, whole = (str(tmp_path / name) for name in ("old", "part", "whole"))
        saved = raw.Save(filename=old, tensor_names=["x"], data=[x])
        with tf.control_dependencies(
            [saved, raw.SaveV2(prefix=part, tensor_names=["x"], shape_and_slices=[""], tensors=[x])]
        ):
            raw.MergeV2Checkpoints(
                checkpoint_prefixes=[part], destination_prefix=whole, delete_old_dirs=False
            )
            wanted = {"file_pattern": old, "tensor_name": "x", "dt": x.dtype}
            return raw.Restore(**wanted), raw.RestoreSlice(shape_and_slice="", **wanted)

    assert check(build, ("n", 3), resolved=False).shapes == [None, None]


@pytest.mark.parametrize("kind", ["Map", "OrderedMap"])
def test_a_peek_sees_what_was_staged(kind):
    def build(x):
        area, key = {"dtypes": [tf.float32], "shared_name": "area"}, np.int64(1)
        with tf.control_dependencies(
            [getattr(raw, kind + "Stage")(key=key, indices=[0], values=[x], **area)]
        ):
            return apply(kind + "Peek", key, [0], **area)

    assert check(build, ("n", 2), sizes=[{"n": 3}], resolved=False).runs[0][kind + "Peek:0"][0].shape == (
        3,
        2,
    )


@pytest.mark.parametrize("stateful", [False, True])
def test_functional_conditionals(stateful):
    def build(x, index):
        ways = [lambda: x[1:], lambda: tf.fill([2, 3], tf.cast(tf.timestamp(), x.dtype)) if stateful else x]
        with control_flow(functional=True):
            return tf.cond(index > 0, *ways), tf.switch_case(index, ways)

    shapes = check(build, ("n", 3), Input((), "int32", high=2), resolved=False, optimized=True).shapes
    assert [shape[1] for shape in shapes] == [3, 3]


@pytest.mark.parametrize(("declared", "shape"), [(None, []), ([None, 3], [0, 3]), ([2, 3], [2, 3])])
def test_a_fake_parameter(declared, shape):
    assert check(lambda: raw.FakeParam(dtype=tf.float32, shape=declared) + 1, optimized=True).shape == shape


def test_a_composite_gives_back_its_components():
    def build(x):
        encoded = raw.CompositeTensorVariantFromComponents(components=[x, tf.shape(x)], metadata="")
        values, sizes = raw.CompositeTensorVariantToComponents(
            encoded=encoded, metadata="", Tcomponents=[x.dtype, tf.int32]
        )
        return encoded, values, tf.zeros(sizes * 2)

    assert check(build, ("n", 3), optimized=True).shapes == [[], ["n", 3], ["2 * n", 6]]


@pytest.mark.parametrize(
    ("op", "dtype", "last"),
    [
        ("FFTND", "complex64", 6),
        ("IFFTND", "complex64", 6),
        ("RFFTND", "float32", 4),
        ("IRFFTND", "complex64", 6),
    ],
)
def test_transforms_of_the_gpu(op, dtype, last):
    assert report_of(Case(op, f"{dtype}: n h 8", "shape: h 6", [-2, 2])) == [["n", "h", last]]


@pytest.mark.parametrize("op", [raw.Shape, lambda input, **attrs: raw.ShapeN(input=[input], **attrs)])
def test_a_shape_that_int32_cannot_hold(op):
    largest = 2**31 - 2
    assert check(lambda x: op(input=x), (largest, 0), optimized=True).value == [largest, 0]
    assert check(lambda x: op(input=x, out_type="int64"), (2**32, 0), optimized=True).value == [2**32, 0]
    assert "fit in int32" in check_error(lambda x: op(input=x), (largest + 1, 0))["message"]


def test_a_lists_element_shape_wraps_around_in_int32():
    def element_shape():
        items = raw.EmptyTensorList(
            element_shape=tf.constant([2**32 + 3], tf.int64), max_num_elements=-1, element_dtype=tf.float32
        )
        return raw.TensorListElementShape(input_handle=items, shape_type=tf.int32)

    assert check(element_shape).value == [3]


@pytest.mark.parametrize(("dtype", "value"), [("int32", None), ("int64", 2**32)])
def test_a_size_that_int32_cannot_hold(dtype, value):
    """With no run, which would take 4 GB."""
    b = graph.Builder()
    size = b.op("Size", b.input("x", "uint8", [2**16, 2**16]), out_type=dtype)
    result = analyses.infer_shapes(b.build())
    assert (result.tensors[size.name].value, len(result.errors)) == (value, int(value is None))


@pytest.mark.parametrize("version", ["", "V2"])
def test_tables_from_files_and_tensors(version, tmp_path):
    def build(keys):
        file, types = str(tmp_path / "words"), {"key_dtype": tf.string, "value_dtype": tf.int64}
        (fixed,), (mutable,) = (apply(f"{kind}HashTable{version}", **types) for kind in ("", "Mutable"))
        with tf.control_dependencies([raw.WriteFile(filename=file, contents="a")]):
            apply(f"InitializeTableFromTextFile{version}", fixed, file, key_index=-2, value_index=-1)
        for op in ("Import", "Insert"):
            apply(f"LookupTable{op}{version}", mutable, keys, tf.zeros_like(keys, tf.int64))
        return apply(f"LookupTableFind{version}", mutable, keys, np.int64(0))

    assert check(build, Input(("n",), "string")).shape == ["n"]


def test_distinct_and_nth_elements():
    def build(x):
        found = [apply(op, x[0])[1] for op in ("Unique", "UniqueWithCounts")]
        found += [apply(op, x, [0])[1] for op in ("UniqueV2", "UniqueWithCountsV2")]
        return [*found, *apply("NthElement", x, 1)]

    assert check(build, ("n", 3)).shapes == [[3], [3], ["n"], ["n"], ["n"]]


def test_shifts_broadcast():
    def build(x):
        return raw.LeftShift(x=x, y=[[1], [2]]), raw.RightShift(x=x, y=[[1], [2]])

    assert check(build, Input(("n",), "int32")).shapes == [[2, "n"]] * 2


def test_groups_need_not_divide_the_channels_of_an_empty_result():
    def build(x, filters):
        return raw.Conv2D(input=x, filter=filters, strides=[1, 1, 3, 1], padding="VALID")

    checked = check(build, (1, 7, "w", "c"), (2, 3, 1, 1), sizes=[{"w": 1, "c": 2}, {"w": 3, "c": 1}])
    assert len(checked.runs) == 2
