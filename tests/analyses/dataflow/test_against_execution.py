"""A dependence analysis, beside what really changes when one input does."""

import itertools
import random
from functools import partial

import pytest

import analyses
import lattice
from tests.analyses.dataflow.programs import INPUTS, random_program, run_onnx, run_tensorflow


def spread(node, facts):
    return [frozenset().union(*facts)] * len(node.outputs)


def gather(node, facts):
    return [frozenset().union(*facts)] * len(node.inputs)


@pytest.fixture(params=["switch and merge", "functional", "onnx"])
def build(request):
    if request.param == "onnx":
        return partial(run_onnx, pytest.importorskip("onnx"), pytest.importorskip("onnxruntime"))
    return partial(
        run_tensorflow, pytest.importorskip("tensorflow"), functional=request.param == "functional"
    )


def observed(run, count):
    """For each output, the inputs whose change has changed it."""
    found = [set() for _ in range(count)]
    for p, q in itertools.product([1, 3], repeat=2):
        base = [1, 10, 100, 1000, p, q]
        before = run(base)
        for place, name in enumerate(INPUTS):
            after = run([*base[:place], base[place] + 2, *base[place + 1 :]])
            for names, old, new in zip(found, before, after):
                names.update(name if old != new else "")
    return ["".join(sorted(names)) for names in found]


def claimed(model, inputs, outputs, control=True):
    """The same from a forward analysis, once a backward one has been seen to agree."""
    boundary = {tensor: frozenset(name) for tensor, name in zip(inputs, INPUTS)}
    forward = analyses.solve(model, lattice.MaySet(), spread, boundary=boundary, control=control)
    boundary = {output: frozenset([output]) for output in outputs}
    backward = analyses.solve(
        model, lattice.MaySet(), gather, boundary=boundary, direction="backward", control=control
    )
    assert lattice.verify(forward) == lattice.verify(backward) == []
    found = ["".join(sorted(forward.tensors[output])) for output in outputs]
    reaching = [[n for n, t in zip(INPUTS, inputs) if output in backward.tensors[t]] for output in outputs]
    assert found == list(map("".join, reaching))
    return found


def test_carried_values_and_branches_are_kept_apart(build):
    def program(backend, a, b, c, d, p, q):
        add = backend.add
        first, second, third = backend.loop(p, [a, b, c], lambda x, y, z: [add(x, y), add(y, y), add(z, d)])
        chosen = backend.cond(q, lambda: add(a, a), lambda: add(c, c))
        return [first, second, third, chosen, add(d, d)]

    model, inputs, outputs, run = build(program)
    expected = ["abp", "bp", "cdp", "acq", "d"]
    assert observed(run, 5) == expected
    assert (
        claimed(model, inputs, outputs) == claimed(analyses.infer_shapes(model), inputs, outputs) == expected
    )
    assert claimed(model, inputs, outputs, control=False) == ["ab", "b", "cd", "ac", "d"]


@pytest.mark.parametrize("seed", range(6))
def test_random_programs(build, seed):
    model, inputs, outputs, run = build(random_program(random.Random(seed)))
    found = claimed(analyses.infer_shapes(model), inputs, outputs)
    assert [set(real) - set(names) for real, names in zip(observed(run, 4), found)] == [set()] * 4
    assert found != [INPUTS] * 4


@pytest.mark.parametrize("functional", [False, True])
def test_state_is_followed_through_aliases_branches_and_loops(functional):
    tf = pytest.importorskip("tensorflow")

    def program(backend, a, b, c, d, p, q):
        def after(effect, value):
            with tf.control_dependencies([effect]):
                return tf.identity(value() if callable(value) else value)

        one, two, three, counter = (tf.Variable(0.0) for _ in range(4))
        alias = tf.identity(tf.stack([one.handle, one.handle])[1])
        stored = after(tf.raw_ops.AssignVariableOp(resource=alias, value=a), one.read_value)
        branch = backend.cond(p, lambda: after(two.assign(b, read_value=False), d), lambda: d + 0)
        (looped,) = backend.loop(q, [d], lambda x: [after(three.assign_add(c, read_value=False), x)])

        def test(i):
            return after(counter.assign_add(1.0, read_value=False), i) < q

        tested = tf.while_loop(test, lambda i: [i + 1], [0.0])[0]
        queue = tf.queue.FIFOQueue(99, tf.float32, [()])
        reads = [
            after(branch, two.read_value),
            after(looped, three.read_value),
            after(tested, counter.read_value),
        ]
        return [stored, *reads, after(queue.enqueue(d), queue.dequeue)]

    model, inputs, outputs, run = run_tensorflow(tf, program, functional)
    assert claimed(model, inputs, outputs) == observed(run, 5) == ["a", "bp", "cq", "q", "d"]
