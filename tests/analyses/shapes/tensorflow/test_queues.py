"""Queues and other state that outlives a run, against real runs."""

import pytest

from tests.oracle.tensorflow_harness import Input, check, check_error, run_first, tf, v1

raw = tf.raw_ops
FLOAT = [tf.float32]


def put(queue, x):
    return raw.QueueEnqueueV2(handle=queue, components=[x])


def take(queue, *after):
    with tf.control_dependencies(after):
        return raw.QueueDequeueV2(handle=queue, component_types=FLOAT)[0]


@pytest.mark.parametrize(
    "second",
    [
        lambda queue: put(tf.identity(queue), tf.zeros([5, 3])),
        lambda queue: raw.QueueEnqueueManyV2(handle=queue, components=[tf.zeros([1, 5, 3])]),
        lambda queue: tf.function(lambda: (put(queue, tf.zeros([5, 3])), 0)[1], autograph=False)(),
    ],
)
def test_every_enqueue_is_seen(second):
    def build():
        queue = raw.FIFOQueueV2(component_types=FLOAT)
        first = take(queue, put(queue, tf.zeros([2, 3])))
        with tf.control_dependencies([first]):
            return first, take(queue, second(queue))

    first, later = check(build, resolved=False).shapes
    assert isinstance(first[0], str) and first[0] != later[0] and first[1] == later[1] == 3


@pytest.mark.parametrize("make", [raw.FIFOQueueV2, raw.RandomShuffleQueueV2, raw.PaddingFIFOQueueV2])
def test_an_enqueue_of_unknown_shape_leaves_the_declaration(make):
    def build(x):
        queue = make(component_types=FLOAT, shapes=[[2, 3]])
        return take(queue, put(queue, x)), x

    assert check(build, Input((2, 3), ranked=False)).shapes == [[2, 3], [2, 3]]


def test_only_a_private_queue_is_known_from_its_enqueues():
    def build(name):
        queue = raw.FIFOQueueV2(component_types=FLOAT, shared_name=name)
        return take(queue, put(queue, tf.zeros([2])))

    assert check(lambda: build("")).shape == [2]
    assert check(lambda: build("shared"), resolved=False).shape is None


def test_an_element_may_come_from_an_earlier_run():
    def build(x):
        queue = raw.FIFOQueueV2(component_types=FLOAT)
        run_first(put(queue, x))
        return take(queue, put(queue, x))

    assert check(build, ("n", 3), resolved=False).shape[1] == 3


def test_two_dequeues_do_not_share_a_size():
    def build(x, y):
        queue = raw.FIFOQueueV2(component_types=FLOAT)
        first = take(queue, put(queue, x))
        with tf.control_dependencies([first]):
            return first, take(queue, put(queue, y))

    first, second = check(build, ("n",), ("m",), resolved=False).shapes
    assert first != second


def test_a_cycle_of_queues_settles():
    def build():
        a, b = (raw.FIFOQueueV2(component_types=FLOAT) for _ in range(2))
        x = take(a, put(a, tf.zeros([1, 4])))
        y = take(b, put(b, tf.concat([x, x], 0)))
        return take(a, put(a, y))

    size, width = check(build, resolved=False).shape
    assert isinstance(size, str) and width == 4


def test_batches():
    def build(x):
        queue = raw.PaddingFIFOQueueV2(component_types=FLOAT, shapes=[[None]])
        with tf.control_dependencies([raw.QueueEnqueueManyV2(handle=queue, components=[x])]):
            return [
                raw.QueueDequeueManyV2(handle=queue, n=n, component_types=FLOAT) for n in (tf.shape(x)[0], 0)
            ]

    full, empty = check(build, ("n", 5), resolved=False).shapes
    assert full == ["n", 5] and empty[0] == 0 and empty[1] != 5


def test_a_priority_comes_first():
    def build(x):
        queue = raw.PriorityQueue(component_types=FLOAT, shapes=[[3]])
        with tf.control_dependencies(
            [raw.QueueEnqueue(handle=queue, components=[tf.constant(1, tf.int64), x])]
        ):
            return queue, raw.QueueDequeueMany(handle=queue, n=1, component_types=[tf.int64, tf.float32])

    assert check(build, (3,)).shapes == [[2], [1], [1, 3]]


@pytest.mark.parametrize(("x", "code"), [((4,), "shape-mismatch"), (Input((3,), "int32"), "dtype-mismatch")])
def test_an_element_must_fit(x, code):
    check_error(lambda x: put(raw.FIFOQueueV2(component_types=FLOAT, shapes=[[3]]), x), x, code=code)


def test_a_reader():
    def build():
        queue = raw.FIFOQueueV2(component_types=[tf.string])
        with tf.control_dependencies([put(queue, "work")]):
            return raw.ReaderReadV2(reader_handle=raw.IdentityReaderV2(), queue_handle=queue)

    assert check(build).shapes == [[], []]


def test_a_barrier():
    def build(x):
        barrier = raw.Barrier(component_types=FLOAT, shapes=[[3]])
        with tf.control_dependencies(
            [raw.BarrierInsertMany(handle=barrier, keys=["a", "b"], values=x, component_index=0)]
        ):
            return raw.BarrierTakeMany(handle=barrier, num_elements=2, component_types=FLOAT)

    assert check(build, (2, 3)).shapes == [[2], [2], [2, 3]]


def test_staging_areas():
    def build(x, y):
        key, area = tf.constant(0, tf.int64), {"dtypes": FLOAT * 2, "shared_name": "area"}
        puts = (
            raw.Stage(values=[x, y], shared_name="line"),
            raw.MapStage(key=key, indices=[0, 1], values=[y, x], **area),
        )
        with tf.control_dependencies(puts):
            return raw.Unstage(dtypes=FLOAT * 2, shared_name="line"), raw.MapUnstage(
                key=key, indices=[0, 1], **area
            )

    assert check(build, (2,), (3, 4)).shapes == [[2], [3, 4], [3, 4], [2]]


def test_lookup_tables():
    def build(keys):
        plain = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1, 2], [3.0, 4.0]), 0.0)
        rows = raw.MutableHashTableOfTensorsV2(key_dtype=tf.int32, value_dtype=tf.float32, value_shape=[4])
        return plain.lookup(keys), raw.LookupTableFindV2(
            table_handle=rows, keys=keys, default_value=tf.zeros([4])
        )

    assert check(build, Input(("n", 2), "int32")).shapes == [["n", 2], ["n", 2, 4]]


def test_iterators_give_what_they_declare():
    def build(x):
        batches = tf.data.Dataset.from_tensor_slices(x).repeat().batch(2, drop_remainder=True)
        iterator = v1.data.make_initializable_iterator(batches)
        run_first(iterator.initializer)
        return (
            iterator.get_next(),
            iterator.get_next_as_optional().get_value(),
            batches.take(1).get_single_element(),
        )

    assert check(build, ("n", 3)).shapes == [[2, 3]] * 3


def test_a_queue_that_a_dataset_fills_escapes():
    def build():
        queue = raw.FIFOQueueV2(component_types=FLOAT)

        def fill(count, _):
            with tf.control_dependencies([put(queue, tf.zeros([5]))]):
                return count + 1

        filled = tf.data.Dataset.range(1).reduce(0, tf.autograph.experimental.do_not_convert(fill))
        return take(queue, filled, put(queue, tf.zeros([2])))

    assert check(build, resolved=False).shape is None


def test_what_this_run_demands_says_nothing_of_an_earlier_enqueue():
    """The first run enqueues five elements and then fails. The second succeeds, and dequeues them."""

    def build(x):
        queue = raw.FIFOQueueV2(component_types=FLOAT)
        run_first(put(queue, x))
        return take(queue, tf.ensure_shape(x, [3]))

    checked = check(build, ("n",), sizes=[{"n": 5}, {"n": 3}], resolved=False)
    assert checked.report["tensors"]["x0:0"]["shape"] == [3] and checked.shape != [3]
