"""Generators that put other generators' ops into conditionals, loops and calls."""

from tests.oracle.tensorflow_fuzz import GUARDED, generators
from tests.oracle.tensorflow_harness import ANONYMOUS, control_flow, tf

raw = tf.raw_ops

_MAX_DEPTH = 2
_RESHAPINGS = (
    lambda x, i: x + 1,
    lambda x, i: tf.concat([x, x], 0),
    lambda x, i: tf.concat([x, x[..., :1]], -1),
    lambda x, i: x[1:],
    lambda x, i: x[::2],
    lambda x, i: x[:i],
    lambda x, i: x[None],
    lambda x, i: tf.transpose(x),
    lambda x, i: tf.reshape(x, [-1]),
    lambda x, i: tf.reduce_sum(x, 0, keepdims=True),
    lambda x, i: tf.zeros(tf.shape(x) + i),
    lambda x, i: tf.fill([tf.size(x) % 5, i], 1.0),
    lambda x, i: tf.boolean_mask(tf.reshape(x, [-1]), tf.reshape(x, [-1]) > 1),
)


def _predicate(g):
    return g.choice(
        lambda: tf.constant(g.flag()),
        lambda: g.placeholder([], "bool"),
        lambda: g.choice(raw.Less, raw.Equal, raw.GreaterEqual)(x=g.size(g.axis()), y=g.size(g.axis())),
    )()


def _step(g, x, axes, counter, depth):
    """A float tensor computed from `x`, which at first has these axes."""
    if depth < _MAX_DEPTH and g.flag(0.25):
        return g.choice(_conditional, _loop, _call)(g, x, axes, depth + 1)[0]
    if g.flag(0.6):
        return g.choice(*_RESHAPINGS)(x, counter)
    others = [generate for name, generate in generators().items() if not name.startswith("flow.")]
    outer, g.pool = g.pool, [g.remember(x, axes)]
    try:
        outputs = tf.nest.flatten(g.choice(*others)(g), expand_composites=True)
    finally:
        g.pool = outer
    numeric = [t for t in outputs if tf.is_tensor(t) and (t.dtype.is_floating or t.dtype.is_integer)]
    return tf.cast(g.choice(*numeric), tf.float32) if numeric else x


def _conditional(g, x, axes, depth):
    def branch():
        y = _step(g, x, axes, 2, depth)
        return [y, tf.shape(y)]

    with control_flow(functional=g.flag()):
        if g.flag(0.2):
            return tf.switch_case(g.size(g.axis(0, 3)), [branch] * 3)
        return tf.cond(_predicate(g), branch, branch)


def _call(g, x, axes, depth):
    @tf.function(autograph=False, input_signature=[tf.TensorSpec(None), tf.TensorSpec([], tf.int32)])
    def function(y, size):
        y = _step(g, y, axes, size, depth)
        return [y, tf.shape(y)]

    return function(x, g.size(g.axis())) + (function(x + x, 1) if g.flag() else [])


def _loop(g, x, axes, depth):
    """It carries two tensors, which may trade places, and a size."""
    trips, swaps = g.size(g.axis(0, 3)), g.flag(0.3)

    def body(i, y, z, size):
        y = _step(g, y, axes, i, depth)
        return i + 1, *((z, y) if swaps else (y, z)), g.choice(size, size + 1, tf.size(y) % 7)

    start = (0, x, g.choice(x, g.placeholder(g.axes(len(axes)))), g.size(g.axis()))
    _, y, z, size = _while(g, trips, body, start)
    return [y, z, tf.zeros([size])]


def _while(g, trips, body, start):
    anything = (tf.TensorShape([]), *[tf.TensorShape(None)] * (len(start) - 1))
    with control_flow(functional=g.flag()):
        return tf.while_loop(lambda i, *_: i < trips, body, start, anything)


def _guarded(g, wrap):
    x = g.tensor(rank=(1, 3))
    with tf.name_scope(GUARDED):
        return wrap(g, x, g.shape(x), 1)


def conditional(g):
    return _guarded(g, _conditional)


def loop(g):
    return _guarded(g, _loop)


def call(g):
    return _guarded(g, _call)


def loop_over_state(g):
    return _guarded(g, g.choice(_collected_in_list, _collected_in_array, _passed_through_state))


def _collected_in_list(g, x, axes, depth):
    trips, reserved = g.size(g.axis(0, 3)), g.flag()
    kind = {"element_shape": g.choice(-1, [-1] * len(axes), g.sizes(axes)), "element_dtype": tf.float32}
    start = (
        raw.TensorListReserve(num_elements=trips, **kind)
        if reserved
        else raw.EmptyTensorList(max_num_elements=-1, **kind)
    )

    def body(i, y, items):
        y = _step(g, y, axes, i, depth) if g.flag() else y
        if reserved:
            return i + 1, y, raw.TensorListSetItem(input_handle=items, index=i, item=y)
        return i + 1, y, raw.TensorListPushBack(input_handle=items, tensor=y)

    _, y, items = _while(g, trips, body, (0, x, start))
    if g.flag():
        return y, raw.TensorListStack(input_handle=items, **kind)
    return y, raw.TensorListGetItem(input_handle=items, index=0, **kind)


def _collected_in_array(g, x, axes, depth):
    trips = g.size(g.axis(1, 3))
    handle, flow = raw.TensorArrayV3(size=trips, dtype=tf.float32, clear_after_read=False)

    def body(i, y, flow):
        y = _step(g, y, axes, i, depth) if g.flag() else y
        return i + 1, y, raw.TensorArrayWriteV3(handle=handle, index=i, value=y, flow_in=flow)

    _, y, flow = _while(g, trips, body, (0, x, flow))
    return y, raw.TensorArrayReadV3(handle=handle, index=0, flow_in=flow, dtype=tf.float32)


def _passed_through_state(g, x, axes, depth):
    """Each iteration takes a tensor from a queue or a variable, and puts another back."""
    is_queue = g.flag()
    if is_queue:
        handle = raw.FIFOQueueV2(component_types=[tf.float32])
    else:
        handle = raw.VarHandleOp(dtype=tf.float32, shape=None, shared_name=ANONYMOUS)

    def put(y):
        return (
            raw.QueueEnqueueV2(handle=handle, components=[y])
            if is_queue
            else raw.AssignVariableOp(resource=handle, value=y)
        )

    def take(after):
        with tf.control_dependencies([after]):
            if is_queue:
                return raw.QueueDequeueV2(handle=handle, component_types=[tf.float32])[0]
            return raw.ReadVariableOp(resource=handle, dtype=tf.float32)

    def body(i):
        with tf.control_dependencies([put(_step(g, take(i), axes, i, depth))]):
            return (i + 1,)

    with tf.control_dependencies([put(x)]):
        start = tf.identity(0)
    return take(tf.nest.flatten(_while(g, g.size(g.axis(0, 3)), body, (start,)))[0])
