"""Lists, arrays, stacks and optionals, against real runs."""

import pytest

from tests.oracle.tensorflow_harness import Input, check, check_error, control_flow, tf

raw = tf.raw_ops
FLOAT = {"element_dtype": tf.float32}


@pytest.mark.parametrize("functional", [False, True])
def test_a_recurrent_loop_and_its_gradient(functional):
    def build(x, w):
        with control_flow(functional):
            y = tf.scan(lambda h, row: tf.tanh(h @ w + row), x, tf.zeros_like(x[0]))
            return y, tf.gradients(tf.reduce_sum(y), [x, w])

    assert check(build, ("t", "n", 3), (3, 3)).shapes == [["t", "n", 3], ["t", "n", 3], [3, 3]]


@pytest.mark.parametrize(("skipped", "is_unchecked"), [(0, False), (1, True)])
def test_a_list_has_an_item_after_a_loop_that_is_sure_to_run(skipped, is_unchecked):
    def build(x):
        def body(i, items):
            return i + 1, raw.TensorListSetItem(input_handle=items, index=i, item=x[0])

        rows = tf.shape(x)[0]
        items = raw.TensorListReserve(element_shape=[-1], num_elements=rows, **FLOAT)
        with control_flow(True):
            _, items = tf.while_loop(lambda i, _: i < rows, body, (skipped, items))
        return raw.TensorListStack(input_handle=items, element_shape=[-1], **FLOAT)

    assert bool(check(build, ("t", "n")).report["unchecked"]) == is_unchecked


def test_a_list_keeps_its_symbols_through_a_call():
    def build(x):
        items = tf.function(lambda y: raw.TensorListFromTensor(tensor=y, element_shape=-1), autograph=False)(
            x
        )
        items = raw.TensorListPushBack(input_handle=items, tensor=x[0])
        return raw.TensorListStack(input_handle=items, element_shape=-1, **FLOAT)

    assert check(build, ("n", "m")).shape == ["n + 1", "m"]


@pytest.mark.parametrize("functional", [False, True])
def test_an_item_keeps_no_size_of_its_iteration(functional):
    def build(x):
        def body(y, items):
            return tf.concat([y, y], 0), raw.TensorListPushBack(input_handle=items, tensor=y)

        start = x, raw.EmptyTensorList(element_shape=-1, max_num_elements=-1, **FLOAT)
        with control_flow(functional):
            y, items = tf.while_loop(
                lambda y, _: tf.shape(y)[0] < 30, body, start, (tf.TensorShape(None),) * 2
            )
        return y, raw.TensorListGetItem(input_handle=items, index=0, element_shape=-1, **FLOAT)

    last, item = check(build, ("n", "m"), resolved=False).shapes
    assert item[0] not in ("n", last[0]) and item[1] == "m"


def test_an_unset_item_has_the_shape_that_is_asked_for():
    def build(x):
        items = raw.TensorListReserve(element_shape=-1, num_elements=2, **FLOAT)
        items = raw.TensorListSetItem(input_handle=items, index=0, item=x)
        return [
            raw.TensorListGetItem(input_handle=items, index=1, element_shape=s, **FLOAT) for s in (-1, [7, 3])
        ]

    like_others, asked = check(build, ("n", 3), resolved=False).shapes
    assert like_others == ["n", 3] and asked[0] != "n" and asked[1] == 3


def test_an_item_must_fit_element_shape():
    def build(x):
        items = raw.EmptyTensorList(element_shape=[-1, 3], max_num_elements=-1, **FLOAT)
        return raw.TensorListPushBack(input_handle=items, tensor=x)

    check_error(build, ("n", 4), code="shape-mismatch")


def test_concatenating_a_list():
    def build(x):
        items = raw.TensorListFromTensor(tensor=x, element_shape=-1)
        return raw.TensorListConcat(input_handle=items, **FLOAT)

    assert check(build, ("n", 2, "m")).shapes == [["2 * n", "m"], ["n"]]


def test_an_array_keeps_its_size_and_symbols():
    def build(x):
        with control_flow(functional=False):
            array = tf.TensorArray(tf.float32, tf.shape(x)[0], clear_after_read=False).unstack(x)
            return array.read(0), array.stack(), array.concat()

    assert check(build, ("n", 2, "m")).shapes == [[2, "m"], ["n", 2, "m"], ["2 * n", "m"]]


def test_an_unwritten_element_reads_as_zeros():
    def build():
        handle, flow = raw.TensorArrayV3(size=2, dtype=tf.int32, element_shape=[1])
        flow = raw.TensorArrayWriteV3(handle=handle, index=0, value=[5], flow_in=flow)
        return raw.TensorArrayReadV3(handle=handle, index=1, flow_in=flow, dtype=tf.int32)

    checked = check(build)
    assert checked.shape == [1] and checked.value is None


def test_a_stack_keeps_values():
    def build(x):
        stack = raw.StackV2(max_size=-1, elem_type=tf.int32)
        with tf.control_dependencies([raw.StackPushV2(handle=stack, elem=tf.shape(x))]):
            return raw.StackPopV2(handle=stack, elem_type=tf.int32)

    assert check(build, ("n", 3)).value == ["n", 3]


def test_the_gradient_of_a_conditional_gets_shapes_from_optionals():
    def build(x, flag):
        y = tf.cond(flag, lambda: tf.exp(tf.concat([x, x], 0))[::2] * x, lambda: x)
        return tf.gradients(y, x)

    assert check(build, ("n", 3), Input((), "bool")).shape == ["n", 3]


def test_a_map():
    def build(x):
        entries = raw.TensorMapInsert(input_handle=raw.EmptyTensorMap(), key=1, value=x)
        return raw.TensorMapLookup(input_handle=entries, key=1, value_dtype=tf.float32)

    assert check(build, ("n", 3)).shape == ["n", 3]


@pytest.mark.parametrize(("index", "shape"), [(0, ["n", 3]), (1, None)])
def test_a_place_that_a_scatter_skips_holds_an_empty_vector(index, shape):
    def build(x):
        items = raw.EmptyTensorList(element_shape=-1, max_num_elements=-1, **FLOAT)
        items = raw.TensorListScatterIntoExistingList(input_handle=items, tensor=x[None], indices=[index])
        return raw.TensorListGetItem(input_handle=items, index=0, element_shape=-1, **FLOAT)

    assert check(build, ("n", 3), resolved=False).shape == shape


def _rows(x, indices, count=-1):
    return raw.TensorListScatterV2(tensor=x, indices=indices, element_shape=-1, num_elements=count)


def _list(x):
    return raw.TensorListFromTensor(tensor=x, element_shape=-1)


def _array(size, **attrs):
    handle, flow = raw.TensorArrayV3(size=size, dtype=tf.float32, **attrs)
    return {"handle": handle, "flow_in": flow}


REQUIREMENTS = {
    "get_item": (
        lambda x: raw.TensorListGetItem(input_handle=_list(x), index=2, element_shape=-1, **FLOAT),
        ["n >= 3"],
        True,
    ),
    "scatter": (lambda x: _rows(x, [0, 1, 3], tf.shape(x)[1]), ["m >= 4", "n == 3"], True),
    "scatter_into": (
        lambda x: raw.TensorListScatterIntoExistingList(input_handle=_list(x), tensor=x, indices=[0, 1, 7]),
        ["n == 3"],
        True,
    ),
    "split": (
        lambda x: raw.TensorListSplit(tensor=x, element_shape=[-1, 4], lengths=[1, 2]),
        ["m == 4", "n == 3"],
        False,
    ),
    "array_write": (
        lambda x: raw.TensorArrayWriteV3(index=2, value=x, **_array(tf.shape(x)[0])),
        ["n >= 3"],
        False,
    ),
    "array_scatter": (
        lambda x: raw.TensorArrayScatterV3(indices=[0, 1, 2], value=x, **_array(5, element_shape=[4])),
        ["m == 4", "n == 3"],
        False,
    ),
    "array_split": (
        lambda x: raw.TensorArraySplitV3(value=x, lengths=[1, 1, 0, 1], **_array(tf.shape(x)[1])),
        ["m == 4", "n == 3"],
        False,
    ),
}


@pytest.mark.parametrize("case", REQUIREMENTS)
def test_what_a_container_requires(case):
    build, requires, is_complete = REQUIREMENTS[case]
    report = check(build, ("n", "m"), sizes=[{"n": 3, "m": 4}], resolved=False).report
    assert (sorted(report["requires"]), not report["unchecked"]) == (requires, is_complete)


@pytest.mark.parametrize(
    "build",
    [
        lambda x: raw.TensorListPushBack(input_handle=tf.reshape(_list(x), []), tensor=[1]),
        lambda x: raw.TensorArrayReadV3(index=0, dtype=tf.int32, **_array(1, element_shape=[2])),
    ],
)
def test_an_op_must_name_the_dtype_of_its_container(build):
    check_error(build, ("n", 1), code="dtype-mismatch")
