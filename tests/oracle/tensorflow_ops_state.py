"""Generators of variables, queues, lists, arrays and other containers."""

from tests.oracle.tensorflow_fuzz import GUARDED
from tests.oracle.tensorflow_harness import ANONYMOUS, tf

raw = tf.raw_ops


def _loosened(g, axes):
    """A declaration that a tensor with these axes fits."""
    if g.flag(0.2):
        return None
    return [axis if isinstance(axis, int) and g.flag(0.7) else None for axis in axes]


def _element_shape(g, axes):
    if g.flag(0.2):
        return tf.constant(-1)
    return g.sizes([axis if g.flag(0.7) else -1 for axis in axes])


def _variant(g, axes):
    """Axes that mostly, but not always, are the same."""
    return g.axes(g.integer(0, 2)) if g.flag(0.1) else [axis if g.flag(0.8) else g.axis() for axis in axes]


def _name(g):
    return g.graph.unique_name("state")


def resource_variable(g):
    x = g.tensor()
    name = g.choice(_name(g), ANONYMOUS)
    handle = raw.VarHandleOp(dtype=tf.float32, shape=_loosened(g, g.shape(x)), shared_name=name)
    last, reads = tf.no_op(), []
    for value in (x, g.tensor(shape=_variant(g, g.shape(x)))):
        with tf.control_dependencies([last]):
            last = raw.AssignVariableOp(resource=g.choice(handle, tf.identity(handle)), value=value)
        if g.flag(0.3):
            with tf.control_dependencies([last]):
                last = raw.AssignAddVariableOp(resource=handle, value=value)
        with tf.control_dependencies([last]):
            reads.append(raw.ReadVariableOp(resource=handle, dtype=tf.float32))
            last = tf.group(reads[-1], raw.VariableShape(input=handle))
    return reads


def gather_from_variable(g):
    axes = [g.integer(1, 3) for _ in range(g.integer(1, 3))]
    handle = raw.VarHandleOp(dtype=tf.float32, shape=axes, shared_name=_name(g))
    batch = g.integer(0, len(axes) - 1)
    indices = g.placeholder(axes[:batch] + g.axes(g.integer(0, 2)), "int32", high=1)
    coordinates = g.placeholder([*g.axes(g.integer(0, 2)), g.integer(0, len(axes))], "int32", high=1)
    with tf.control_dependencies([raw.AssignVariableOp(resource=handle, value=tf.zeros(axes))]):
        if g.flag():
            return raw.ResourceGatherNd(resource=handle, indices=coordinates, dtype=tf.float32)
        return raw.ResourceGather(resource=handle, indices=indices, dtype=tf.float32, batch_dims=batch)


def reference_variable(g):
    axes = [g.integer(1, 3) for _ in range(g.integer(0, 2))]
    reference = raw.Assign(
        ref=raw.VariableV2(shape=axes, dtype=tf.float32), value=tf.zeros(axes), validate_shape=False
    )
    if axes and g.flag():
        indices = g.placeholder(g.axes(g.integer(0, 2)), "int32", high=1)
        updates = g.tensor(shape=g.choice([], g.shape(indices) + axes[1:]))
        reference = raw.ScatterAdd(ref=reference, indices=indices, updates=updates)
    before = tf.identity(reference)
    with tf.control_dependencies([before]):
        changed = raw.Assign(ref=reference, value=g.tensor(shape=_variant(g, axes)), validate_shape=False)
    return before, tf.identity(changed)


def queue(g):
    x = g.tensor(rank=(0, 2))
    declared = _loosened(g, g.shape(x))
    if declared is None or (None in declared and g.flag(0.3)):
        handle = raw.FIFOQueueV2(component_types=[tf.float32])
    else:
        make = (
            raw.PaddingFIFOQueueV2
            if None in declared
            else g.choice(raw.FIFOQueueV2, raw.RandomShuffleQueueV2)
        )
        handle = make(component_types=[tf.float32], shapes=[declared])
    other = g.tensor(
        shape=[
            a if d is not None else g.choice(a, g.axis()) for a, d in zip(g.shape(x), declared or [None] * 2)
        ]
    )
    first = raw.QueueEnqueueV2(handle=handle, components=[x])
    second = raw.QueueEnqueueManyV2(handle=tf.identity(handle), components=[tf.stack([other, other])])
    with tf.control_dependencies([first, second]):
        if not handle.op.get_attr("shapes") or g.flag(0.3):
            return raw.QueueDequeueV2(handle=handle, component_types=[tf.float32])
        take = g.choice(raw.QueueDequeueManyV2, raw.QueueDequeueUpToV2)
        return take(handle=handle, n=g.size(g.axis(0, 3)), component_types=[tf.float32])


def _new_list(g, x):
    length, *axes = g.shape(x)
    shape = _element_shape(g, axes)
    return g.choice(
        lambda: raw.EmptyTensorList(element_shape=shape, max_num_elements=-1, element_dtype=tf.float32),
        lambda: raw.TensorListReserve(
            element_shape=shape, num_elements=g.size(length), element_dtype=tf.float32
        ),
        lambda: raw.TensorListFromTensor(tensor=x, element_shape=shape),
        lambda: raw.TensorListScatterV2(
            tensor=x, indices=tf.range(g.size(length)) * 2, element_shape=shape, num_elements=g.choice(-1, 12)
        ),
        lambda: raw.TensorListSplit(
            tensor=g.tensor(shape=[2 * axes[0], *axes[1:]]),
            element_shape=shape,
            lengths=g.sizes([axes[0]] * 2, "int64"),
        ),
    )()


def _changed_list(g, handle, axes):
    def item():
        return g.tensor(shape=axes if g.flag(0.8) else _variant(g, axes))

    return g.choice(
        lambda: raw.TensorListPushBack(input_handle=handle, tensor=item()),
        lambda: raw.TensorListSetItem(
            input_handle=handle,
            index=g.size(g.choice(0, g.axis())),
            item=item(),
            resize_if_index_out_of_bounds=g.flag(0.7),
        ),
        lambda: raw.TensorListResize(input_handle=handle, size=g.size(g.axis())),
        lambda: raw.TensorListScatterIntoExistingList(
            input_handle=handle, tensor=item()[None], indices=[g.integer(0, 6)]
        ),
        lambda: raw.TensorListConcatLists(input_a=handle, input_b=handle, element_dtype=tf.float32),
        lambda: raw.AddN(inputs=[handle, raw.ZerosLike(x=handle)]),
        lambda: tf.cond(
            g.placeholder([], "bool"),
            lambda: handle,
            lambda: raw.TensorListPushBack(input_handle=handle, tensor=item()),
            name=GUARDED,
        ),
    )()


def tensor_list(g):
    x = g.tensor(rank=(2, 3))
    axes = g.shape(x)[1:]
    handle = _new_list(g, x)
    for _ in range(g.integer(0, 3)):
        handle = _changed_list(g, handle, axes)
    raw.TensorListLength(input_handle=handle)
    own = raw.TensorListElementShape(input_handle=handle, shape_type=tf.int32)
    asked = {
        "input_handle": handle,
        "element_shape": g.choice(own, _element_shape(g, axes)),
        "element_dtype": tf.float32,
    }
    return g.choice(
        lambda: raw.TensorListStack(**asked),
        lambda: raw.TensorListGetItem(index=g.integer(0, 1), **asked),
        lambda: raw.TensorListPopBack(**asked),
        lambda: raw.TensorListGather(indices=g.placeholder([g.axis()], "int32", high=2), **asked),
        lambda: raw.TensorListConcatV2(leading_dims=tf.zeros([0], tf.int64), **asked),
        lambda: raw.TensorListConcat(
            input_handle=handle, element_dtype=tf.float32, element_shape=_loosened(g, axes)
        ),
    )()


def tensor_array(g):
    x = g.tensor(rank=(2, 3))
    length, *axes = g.shape(x)
    handle, flow = raw.TensorArrayV3(
        size=g.size(length + 1),
        dtype=tf.float32,
        element_shape=_loosened(g, axes),
        dynamic_size=g.flag(0.3),
        clear_after_read=False,
        identical_element_shapes=g.flag(),
    )
    if g.flag(0.8):
        flow = raw.TensorArrayScatterV3(
            handle=handle, indices=tf.range(g.size(length)), value=x, flow_in=flow
        )
    if g.flag(0.7):
        value = g.tensor(shape=_variant(g, axes))
        flow = raw.TensorArrayWriteV3(handle=handle, index=g.size(length), value=value, flow_in=flow)
    if g.flag(0.3):
        handle, flow = raw.TensorArrayGradV3(handle=handle, flow_in=flow, source="gradient")
        return raw.TensorArrayReadV3(handle=handle, index=0, flow_in=flow, dtype=tf.float32)
    size = raw.TensorArraySizeV3(handle=handle, flow_in=flow)
    array = {"handle": handle, "flow_in": flow, "dtype": tf.float32}
    return g.choice(
        lambda: raw.TensorArrayReadV3(index=g.choice(0, size - 1), **array),
        lambda: raw.TensorArrayGatherV3(
            indices=tf.range(g.choice(size, 1, 0)), element_shape=_loosened(g, axes), **array
        ),
        lambda: raw.TensorArrayConcatV3(element_shape_except0=_loosened(g, axes[1:]), **array),
    )()


def stack(g):
    handle = raw.StackV2(max_size=-1, elem_type=tf.int32)
    axes = g.axes(2)
    pushes = [raw.StackPushV2(handle=handle, elem=g.sizes(sizes)) for sizes in (axes, _variant(g, axes))]
    with tf.control_dependencies(pushes):
        return tf.zeros(raw.StackPopV2(handle=handle, elem_type=tf.int32))


def optional(g):
    x = g.tensor()
    y = g.tensor(shape=_variant(g, g.shape(x)))
    held = tf.cond(
        g.placeholder([], "bool"),
        lambda: raw.OptionalFromValue(components=[x]),
        g.choice(raw.OptionalNone, lambda: raw.OptionalFromValue(components=[y])),
    )
    return tf.cond(
        raw.OptionalHasValue(optional=held),
        lambda: raw.OptionalGetValue(optional=held, output_types=[tf.float32], output_shapes=[None])[0],
        lambda: x,
    )


def lookup_table(g):
    key, value = ([g.integer(1, 3)] * g.integer(0, 1) for _ in range(2))
    common = {"value_dtype": tf.float32, "shared_name": _name(g)}
    if key or g.flag(0.3):
        marks = {"empty_key": tf.fill(key, -1), "deleted_key": tf.fill(key, -2)}
        table = raw.MutableDenseHashTableV2(value_shape=value, initial_num_buckets=4, **marks, **common)
    elif value:
        table = raw.MutableHashTableOfTensorsV2(key_dtype=tf.int32, value_shape=value, **common)
    else:
        table = raw.MutableHashTableV2(key_dtype=tf.int32, **common)
    raw.LookupTableExportV2(table_handle=table, Tkeys=tf.int32, Tvalues=tf.float32)
    keys = g.placeholder(g.axes(g.integer(1, 1 if key else 2)) + key, "int32")
    return raw.LookupTableFindV2(table_handle=table, keys=keys, default_value=tf.zeros(value))


def staging_area(g):
    x = g.tensor()
    name = _name(g)
    puts = [raw.Stage(values=[v], shared_name=name) for v in (x, g.tensor(shape=_variant(g, g.shape(x))))]
    with tf.control_dependencies(puts):
        return raw.Unstage(dtypes=[tf.float32], shared_name=name)
