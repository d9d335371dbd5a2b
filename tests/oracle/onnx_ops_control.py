"""Random branches, loops, scans and local functions, whose bodies are random graphs in turn."""

import numpy as np

from tests.oracle.onnx_generators import Generators, any_axis, grow, maybe, pick
from tests.oracle.onnx_harness import LOCAL, Rejected

generators = Generators()

_MAX_DEPTH = 2


def depth(model):
    return 1 + depth(model.parent) if model.parent else 0


def new_body(model):
    if depth(model) >= _MAX_DEPTH:
        raise Rejected("nested too deeply")
    return model.body()


def fill(body):
    grow(body, body.parent.generators, body.rng.randint(0, 3))


def some_size(model, rng):
    """A scalar: the size of an axis."""
    x = pick(model, None, range(1, 5))
    return model.op("Gather", model.op("Shape", x), rng.randrange(x.rank))


def below(model, a, b):
    """Before opset 9, only floats are compared."""
    return model.op("Less", *(x if model.opset >= 9 else model.op("Cast", x, to=1) for x in (a, b)))


def condition(model, rng):
    match rng.randrange(5):
        case 0:
            return model.constant(rng.random() < 0.5)
        case 1:
            return model.input([], "bool", values=(0, 2))
        case 2:
            return model.op("Equal", some_size(model, rng), rng.randint(1, 3))
    return below(model, some_size(model, rng), rng.choice([some_size(model, rng), model.constant(4)]))


def demanding(body, rng):
    """A node that fails for some sizes, so that only the runs which avoid this body may be left."""
    body.min_runs = 1
    x = pick(body, rank=range(1, 4))
    return (
        body.op("Reshape", x, [rng.randint(2, 3), -1])
        if rng.random() < 0.5
        else body.op("Add", x, pick(body))
    )


@generators.add(weight=3)
def branch(model, rng):
    bodies, rank = [new_body(model) for _ in range(2)], rng.choice([range(5), rng.randrange(4)])
    gives_shape, branches = rng.random() < 0.4, []
    for body in bodies:
        fill(body)
        result = pick(body, rank=rank)
        if rng.random() < 0.3:
            demanding(body, rng)
        branches.append(body.subgraph(result, *[body.op("Shape", result)] * gives_shape))
    then, otherwise = branches
    model.op("If", condition(model, rng), then_branch=then, else_branch=otherwise, outputs=1 + gives_shape)


def next_state(body, rng, state, iteration):
    if state.dtype == "int64":
        return body.op(rng.choice(["Add", "Add", "Sub", "Mul"]), state, rng.choice([1, 2, iteration]))
    axis = rng.randrange(state.rank) if state.rank else None
    match rng.randrange(7) if state.rank else 0:
        case 0:
            return pick(body, rank=state.rank)
        case 1:
            return body.op("Concat", state, body.op("Gather", state, [0], axis=axis), axis=axis)
        case 2:
            return body.op("Concat", state, rng.choice([state, pick(body, rank=state.rank)]), axis=axis)
        case 3:
            return body.op("Transpose", state)
        case 4 if body.opset >= 10:
            return body.op("Slice", state, [1], [2**62], [axis])
        case 5:
            return pick(body)
    return body.op("Neg", state)


@generators.add(weight=4)
def loop(model, rng):
    body = new_body(model)
    starts = [some_size(model, rng) if rng.random() < 0.3 else pick(model) for _ in range(rng.randint(1, 2))]
    trips = rng.choice([0, 1, 3, model.input([], "int64"), some_size(model, rng), None])
    iteration, going = body.parameter(0, []), body.parameter(True, [])
    states = [body.parameter(start) for start in starts]
    fill(body)
    stops_early = trips is None or rng.random() < 0.3
    if stops_early:
        going = below(body, iteration, rng.choice([body.constant(1), some_size(model, rng)]))
    results = [next_state(body, rng, state, iteration) for state in states]
    if rng.random() < 0.2:
        results.reverse()
    results += [rng.choice([iteration, states[0], pick(body)]) for _ in range(rng.randint(0, 2))]
    if rng.random() < 0.15:
        demanding(body, rng)
    enters = rng.choice([True, condition(model, rng)]) if trips is None or rng.random() < 0.6 else None
    model.op("Loop", trips, enters, *starts, body=body.subgraph(going, *results), outputs=len(results))


@generators.add(since=11)
def loop_over_sequence(model, rng):
    body, first = new_body(model), pick(model)
    start = model.op("SequenceConstruct", first) if rng.random() < 0.5 else model.op("SequenceEmpty")
    _, going, items = body.parameter(0, []), body.parameter(True, []), body.parameter(start)
    fill(body)
    subgraph = body.subgraph(going, body.op("SequenceInsert", items, rng.choice([first, pick(body)])))
    filled = model.op("Loop", rng.choice([0, 2, some_size(model, rng)]), True, start, body=subgraph)
    model.op("SequenceLength", filled)
    model.op("SequenceAt", filled, rng.choice([0, -1]))
    model.op("ConcatFromSequence", filled, axis=0, new_axis=rng.randint(0, 1))


@generators.add(since=9, weight=2)
def scan(model, rng):
    body, start, sequence = new_body(model), pick(model), pick(model, rank=range(1, 4))
    axis = any_axis(rng, sequence.rank) if model.opset >= 11 else rng.randrange(sequence.rank)
    state, item = body.parameter(start), body.parameter(model.op("Gather", sequence, np.int64(0), axis=axis))
    fill(body)
    each = rng.choice([item, state, pick(body)])
    model.op(
        "Scan",
        start,
        sequence,
        body=body.subgraph(body.op("Neg", state), each, ranked=True),
        num_scan_inputs=1,
        scan_input_axes=[axis],
        scan_output_axes=maybe(rng, [rng.randint(0, each.rank)]),
        outputs=2,
    )


@generators.add(weight=2)
def local_function(model, rng):
    body, first = new_body(model), pick(model)
    body.parameter(first)
    grow(body, model.generators, rng.randint(1, 3))
    name, captures = body.function(pick(body), pick(body, None))
    for argument in (first, pick(model, rank=first.rank)):
        model.op(name, argument, *captures, domain=LOCAL, outputs=2)
