"""Variables, optimisers and checkpoints, against real runs."""

import pytest

from tests.oracle.tensorflow_harness import (
    ANONYMOUS,
    Input,
    check,
    check_error,
    control_flow,
    run_first,
    tf,
    v1,
)

op_def_registry = pytest.importorskip("tensorflow.python.framework.op_def_registry")
raw = tf.raw_ops
FLAG = Input((), "bool")


def resource(value, shape, name="v"):
    handle = raw.VarHandleOp(dtype=tf.float32, shape=shape, shared_name=name)
    run_first(raw.AssignVariableOp(resource=handle, value=value))
    return handle


def reference(shape):
    variable = raw.VariableV2(shape=shape, dtype=tf.float32)
    run_first(raw.Assign(ref=variable, value=tf.ones(shape), validate_shape=False))
    return variable


def read(handle, after=None):
    with tf.control_dependencies([] if after is None else [after]):
        return raw.ReadVariableOp(resource=handle, dtype=tf.float32)


def assign(handle, value, after=None):
    with tf.control_dependencies([] if after is None else [after]):
        return raw.AssignVariableOp(resource=handle, value=value)


def private(value):
    """An anonymous variable is new in each step, so it is filled in the same one."""
    handle = raw.VarHandleOp(dtype=tf.float32, shape=None, shared_name=ANONYMOUS)
    with tf.control_dependencies([assign(handle, value)]):
        return tf.identity(handle)


def unranked(*shape):
    return Input(shape, ranked=False)


@pytest.mark.parametrize(("other", "rank"), [([3, 3], None), ([3], 1)])
def test_merged_handles_read_as_either_variable(other, rank):
    def build(flag):
        a, b = resource(tf.zeros([2]), [2], "a"), resource(tf.zeros(other), other, "b")
        merged, _ = raw.Merge(inputs=[raw.Switch(data=a, pred=flag)[0], raw.Switch(data=b, pred=flag)[1]])
        return read(merged)

    shape = check(build, FLAG, sizes=[{}] * 6, resolved=False).shape
    assert shape is None if rank is None else len(shape) == rank and isinstance(shape[0], str)


def test_two_reads_do_not_share_a_size():
    def build():
        handle = resource(tf.zeros([2, 4]), [None, 4])
        before = read(handle)
        return before, read(handle, after=assign(handle, tf.zeros([5, 4]), after=before))

    before, after = check(build, resolved=False).shapes
    assert before[0] != after[0] and before[1] == after[1] == 4


def test_unvalidated_assignment_to_a_resource():
    def build(x):
        handle = resource(tf.zeros([2]), [2])
        return read(handle, after=assign(tf.identity(handle), x))

    assert check(build, unranked(5), resolved=False).shape is None


def test_unvalidated_assignment_to_a_reference():
    def build():
        variable = reference([2, 4])
        before = tf.identity(variable)
        with tf.control_dependencies([before]):
            changed = raw.Assign(ref=variable, value=tf.zeros([5, 4]), validate_shape=False)
        with tf.control_dependencies([changed]):
            return before, tf.identity(variable)

    before, after = check(build, resolved=False).shapes
    assert before[0] != after[0] and before[1] == after[1] == 4


def test_a_variable_keeps_no_symbol_of_the_run_that_wrote_it():
    (size, _) = check(lambda x: read(private(x)), ("n", 3), resolved=False).shape
    assert size != "n"


def test_only_a_private_variable_is_known_from_its_writes():
    assert check(lambda: read(private(tf.zeros([2])))).shape == [2]
    assert check(lambda: read(resource(tf.zeros([2]), None)), resolved=False).shape is None


def test_handles_with_no_name_are_one_variable():
    def build():
        return read(resource(tf.zeros([2]), [2], "")), read(resource(tf.zeros([3]), [3], ""))

    assert [2] not in check(build, resolved=False).shapes


def test_a_write_through_a_stacked_handle_is_not_missed():
    def build(x):
        handle = private(tf.zeros([2]))
        return read(handle, after=assign(tf.reshape(tf.reshape(handle, [1]), []), x))

    assert check(build, (5,), resolved=False).shape != [2]


def test_a_call_returns_a_handle_with_its_contents():
    def build():
        handle = resource(tf.zeros([2, 3]), [2, 3])
        return read(tf.function(lambda h: tf.identity(h), autograph=False)(handle))

    assert check(build).shape == [2, 3]


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_saver_loses_no_variable(use_resource, tmp_path):
    def build():
        variable = v1.Variable(tf.zeros([2, 3]), use_resource=use_resource)
        saver = v1.train.Saver(filename=str(tmp_path / "model"), reshape=True)
        run_first(v1.get_default_graph().get_tensor_by_name(saver.saver_def.save_tensor_name))
        return variable + 1

    assert check(build).shape == [2, 3]


def test_reads_of_parts():
    def build(i):
        handle = resource(tf.zeros([4, 5, 6]), [4, 5, 6])
        return (
            raw.ResourceGather(resource=handle, indices=i, dtype=tf.float32),
            raw.ResourceGatherNd(resource=handle, indices=i, dtype=tf.float32),
            tf.zeros(raw.VariableShape(input=handle)),
        )

    assert check(build, Input(("n", 2), "int32")).shapes == [["n", 2, 5, 6], ["n", 6], [4, 5, 6]]


@pytest.mark.parametrize(
    "update",
    [
        lambda x: raw.Assign(ref=reference([2, 3]), value=x),
        lambda x: raw.AssignSub(ref=reference([2, 3]), value=x),
        lambda x: raw.AssignAddVariableOp(resource=resource(tf.zeros([2, 3]), [2, 3]), value=x),
        lambda x: raw.ScatterUpdate(ref=reference([9, 3]), indices=[0, 1], updates=x),
    ],
)
def test_an_update_must_fit(update):
    assert check(lambda x: (update(x), x)[1], ("n", 3)).shape == [2, 3]
    check_error(update, (2, 4), code="shape-mismatch")


_SLOTS = {"var", "m", "v", "vhat", "accum", "accum_update", "linear", "mg", "ms", "mom"}
_SLOTS |= {"gradient_accumulator", "gradient_squared_accumulator"}
OPTIMIZERS = [
    name for name in dir(raw) if name.removeprefix("Resource").removeprefix("Sparse").startswith("Apply")
]


def optimizer_step(name, gradient, **replaced):
    arguments = {}
    for argument in op_def_registry.get(name).input_arg:
        if argument.name in _SLOTS:
            made = (
                resource(tf.ones([4, 3]), [4, 3], argument.name) if "Resource" in name else reference([4, 3])
            )
        else:
            special = {
                "grad": gradient,
                "delta": gradient,
                "indices": [0, 1],
                "global_step": tf.constant(1, tf.int64),
            }
            made = special.get(argument.name, -0.5 if argument.name == "lr_power" else 0.5)
        arguments[argument.name] = replaced.get(argument.name, made)
    return getattr(raw, name)(**arguments)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_an_optimizer_fixes_the_shape_of_its_gradient(name):
    rows = 2 if "Sparse" in name else 4
    sizes = [{"n": rows, "m": 3}, {"n": rows + 1, "m": 3}, {"n": rows, "m": 4}]
    checked = check(lambda g: (g, optimizer_step(name, g)), ("n", "m"), sizes=sizes)
    assert checked.shapes == [[rows, 3]] + ([] if "Resource" in name else [[4, 3]])


def test_a_learning_rate_must_be_a_scalar():
    check_error(
        lambda g, lr: optimizer_step("ResourceApplyAdam", g, lr=lr), (4, 3), (1,), code="rank-mismatch"
    )


def test_an_accumulator_gives_its_declared_shape():
    def build(x):
        accumulator = v1.ConditionalAccumulator(tf.float32, [2, 3])
        with tf.control_dependencies([accumulator.apply_grad(x, local_step=99)]):
            return accumulator.take_grad(1)

    assert check(build, (2, 3)).shape == [2, 3]


def test_a_reference_that_changes_in_a_loop():
    def build():
        variable = reference([1, 4])

        def body(i):
            with tf.control_dependencies([i]):
                grown = raw.Assign(
                    ref=variable, value=tf.concat([variable, variable], 0), validate_shape=False
                )
            with tf.control_dependencies([grown]):
                return i + 1

        with control_flow(functional=False):
            done = tf.while_loop(lambda i: i < 2, body, [0])
        with tf.control_dependencies(tf.nest.flatten(done)):
            return tf.identity(variable)

    rows, columns = check(build, resolved=False).shape
    assert isinstance(rows, str) and columns == 4


@pytest.mark.parametrize("is_initialised", [True, False])
def test_a_validated_assignment_keeps_the_shape_of_an_initialised_variable(is_initialised):
    def build(x):
        handle = raw.VarHandleOp(dtype=tf.float32, shape=[2], shared_name="v")
        if is_initialised:
            run_first(assign(handle, tf.zeros([2])))
        return read(handle, after=raw.AssignVariableOp(resource=handle, value=x, validate_shape=True))

    checked = check(build, ("n",), sizes=[{"n": 5}, {"n": 2}], resolved=is_initialised)
    assert checked.report["requires"] == (["n == 2"] if is_initialised else [])


@pytest.mark.parametrize("validate", [True, False])
def test_an_assignment_in_the_function_of_a_dataset(validate):
    def build(size):
        handle = resource(tf.zeros([2]), [2])

        @tf.function
        def step(total, _):
            raw.AssignVariableOp(resource=handle, value=tf.zeros([size]), validate_shape=validate)
            return total

        return read(handle, after=tf.data.Dataset.range(1).reduce(0, step))

    size = Input((), "int32", value=2 if validate else 5)
    assert check(build, size, resolved=False).shape == ([2] if validate else None)
