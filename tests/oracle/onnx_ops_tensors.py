"""Random core ops on tensors, and the computations on shapes that feed them."""

import numpy as np

from tests.oracle.onnx_generators import Generators, any_axis, maybe, pick, visible
from tests.oracle.onnx_harness import Rejected, element_type

generators = Generators()

LARGEST = 2**63 - 1
_UNARY = (
    "Abs Neg Sign Relu Floor Ceil Round Sqrt Reciprocal Identity Exp Tanh IsNaN IsInf BitwiseNot Softsign"
)
_ARITHMETIC = ["Add", "Sub", "Mul", "Div", "Mod", "Max", "Min"]
_COMPARISONS = ["Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"]
_REDUCTIONS = "Sum Prod Max Min Mean L1 L2 SumSquare LogSum LogSumExp"


def anything(model, rank=range(5)):
    """A float tensor, or a small one of integers whose value the analysis may know."""
    rng = model.rng
    if rng.random() < 0.6:
        return pick(model, rng.choice(["float32", "float32", "int64"]), rank)
    shape = [rng.randint(1, 3) for _ in range(rng.choice(list(rank)))]
    known = model.weights(shape, "int64", (-3, 6))
    return model.op("Add", known, size(model)) if rng.random() < 0.4 else known


def vector(model, items):
    """A vector from numbers and tensors of one element."""
    if all(isinstance(item, int) for item in items):
        return model.constant(items, "int64")
    return model.op("Concat", *([item] if isinstance(item, int) else item for item in items), axis=0)


def axis_size(model, x, axis):
    return model.op("Gather", model.op("Shape", x), [axis])


def size(model):
    """A tensor of shape [1] that is computed from an axis. It may be 0 or negative."""
    rng = model.rng
    if rng.random() < 0.08:
        return model.fed([rng.randint(-1, 3)])
    x = pick(model, rank=range(1, 5))
    length = axis_size(model, x, any_axis(rng, x.rank))
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        other = [rng.choice([1, 2, 3, -2])] if rng.random() < 0.7 else axis_size(model, x, 0)
        op = rng.choice(_ARITHMETIC if model.opset >= 12 else _ARITHMETIC[:4])
        length = model.op(op, length, nonzero(model, other) if op in ("Div", "Mod") else other)
    return length


def nonzero(model, divisor):
    """The divisor, unless dividing by it could end the process."""
    if not isinstance(divisor, list) and not all(divisor.samples[run].all() for run in model.runs):
        raise Rejected("a divisor is 0")
    return divisor


def number(model, low, high):
    return size(model) if model.rng.random() < 0.35 else model.rng.randint(low, high)


def scalar(model, low, high):
    return model.op("Reshape", vector(model, [number(model, low, high)]), [])


def some_axes(rng, rank, least=1):
    return [axis - rng.choice([0, rank]) for axis in rng.sample(range(rank), rng.randint(least, rank))]


def with_axes(model, op, x, axes, since, **attributes):
    """`axes` is an attribute before the opset `since`, and an input from then on."""
    if model.opset < since:
        return model.op(op, x, axes=axes, **attributes)
    hidden = axes and model.rng.random() < 0.15
    return model.op(op, x, model.fed(axes) if hidden else axes, **attributes)


@generators.add()
def unary(model, rng):
    model.op(rng.choice(_UNARY.split()), anything(model))


@generators.add(weight=2)
def binary(model, rng):
    op = rng.choice([*_ARITHMETIC, *_COMPARISONS, "Pow", "Sum", "Mean", "PRelu", "BitwiseAnd", "BitwiseXor"])
    a = anything(model)
    b = pick(model, a.dtype) if rng.random() < 0.6 else model.weights([], a.dtype, (1, 4))
    model.op(op, a, nonzero(model, b) if op in ("Div", "Mod") else b, fmod=maybe(rng, 1, 0.4 * (op == "Mod")))


@generators.add(since=11)
def choice(model, rng):
    a, b = size(model), vector(model, [number(model, -1, 4), number(model, -1, 4)])
    test = model.op(rng.choice(_COMPARISONS[:3]), a, b)
    if rng.random() < 0.5:
        other = model.op("Not", model.op("Less", b, [rng.randint(0, 5)]))
        test = model.op(rng.choice(["And", "Or", "Xor"]), test, other)
    model.op("Cast", test, to=element_type(rng.choice(["int64", "float32"])))
    model.op("ConstantOfShape", model.op("Where", test, a, b))


@generators.add(weight=2)
def through_floats(model, rng):
    real = element_type(rng.choice(["float32", "float32", "float64"]))
    value = model.op("Cast", size(model), to=real)
    for _ in range(rng.randint(1, 3)):
        op = rng.choice(
            ["Add", "Sub", "Mul", "Div", "Div", "Floor", "Ceil", "Round", "Pow", "Max", "Neg", "Sqrt"]
        )
        if op in ("Floor", "Ceil", "Round", "Neg", "Sqrt"):
            value = model.op(op, value)
        elif rng.random() < 0.25:
            value = model.op(op, value, model.op("Cast", size(model), to=real))
        else:
            value = model.op(
                op, value, model.constant(rng.choice([0.5, 2, 2, 3, 7, 0.1, 1.5, -1]), value.dtype)
            )
    model.op("Cast", value, to=element_type("int64"))


@generators.add()
def cast(model, rng):
    x, dtype = anything(model), rng.choice(["float32", "int32", "int64", "uint8", "bool", "float64"])
    if model.opset >= 15 and rng.random() < 0.3:
        model.op("CastLike", x, model.constant(0, dtype))
    else:
        model.op("Cast", x, to=element_type(dtype))


@generators.add()
def clip(model, rng):
    x = anything(model)
    if model.opset < 11:
        model.op("Clip", x, min=maybe(rng, 1.0), max=maybe(rng, 2.0))
    else:
        model.op("Clip", x, *(maybe(rng, model.weights([], x.dtype, (0, 5)), 0.7) for _ in range(2)))


@generators.add()
def measure(model, rng):
    x = pick(model, None)
    ends = {end: maybe(rng, rng.randint(-5, 5)) for end in ("start", "end") if model.opset >= 15}
    model.op("Size", x)
    model.op("Shape", x, **ends)


@generators.add(weight=2)
def reduction(model, rng):
    x, op = anything(model), "Reduce" + rng.choice(_REDUCTIONS.split()[: rng.choice([4, 10])])
    since = 13 if op == "ReduceSum" else 18
    flags = {"keepdims": maybe(rng, 0), "noop_with_empty_axes": maybe(rng, 1, 0.3 * (model.opset >= since))}
    with_axes(model, op, x, maybe(rng, some_axes(rng, x.rank, 0), 0.8), since, **flags)


@generators.add()
def extreme(model, rng):
    x, last = anything(model, range(1, 4)), maybe(rng, 1, 0.5 * (model.opset >= 12))
    op = rng.choice(["ArgMax", "ArgMin"])
    model.op(op, x, axis=maybe(rng, any_axis(rng, x.rank)), keepdims=maybe(rng, 0), select_last_index=last)


@generators.add(since=11)
def running(model, rng):
    x, op = anything(model, range(1, 4)), rng.choice(["CumSum", "CumProd"][: 1 + (model.opset >= 26)])
    model.op(op, x, any_axis(rng, x.rank), exclusive=maybe(rng, 1), reverse=maybe(rng, 1))


@generators.add(weight=4)
def reshape(model, rng):
    x = anything(model, range(1, 5))
    target = [axis_size(model, x, axis) for axis in range(x.rank)]
    if rng.random() < 0.5:
        rng.shuffle(target)
    if len(target) > 1 and rng.random() < 0.4:
        target[-2:] = [model.op("Mul", *target[-2:])]
    for replacement in (0, -1, None):
        if rng.random() < 0.35:
            target[rng.randrange(len(target))] = size(model) if replacement is None else replacement
    if rng.random() < 0.3:
        target.insert(rng.randint(0, len(target)), rng.choice([1, 1, 2, -1]))
    model.op("Reshape", x, vector(model, target), allowzero=maybe(rng, 1, 0.4 * (model.opset >= 14)))


@generators.add(weight=2)
def change_rank(model, rng):
    x = anything(model)
    match rng.randrange(3):
        case 0:
            model.op("Flatten", x, axis=maybe(rng, rng.randint(-x.rank, x.rank), 0.8))
        case 1:
            ones = [axis for axis in range(x.rank) if x.shape[axis] == 1 and rng.random() < 0.7]
            with_axes(model, "Squeeze", x, maybe(rng, ones, 0.8), 13)
        case 2:
            with_axes(model, "Unsqueeze", x, rng.sample(range(-1, x.rank + 1), rng.randint(1, 2)), 13)


@generators.add()
def transpose(model, rng):
    x = anything(model, range(1, 5))
    model.op("Transpose", x, perm=maybe(rng, rng.sample(range(x.rank), x.rank), 0.8))


@generators.add(weight=2)
def concat(model, rng):
    x = anything(model, range(1, 4))
    others = [rng.choice([x, pick(model, x.dtype, x.rank)]) for _ in range(rng.randint(0, 2))]
    parts, axis = [x, *others], any_axis(rng, x.rank)
    rng.shuffle(parts)
    # An empty input that takes up room leaves memory that nothing wrote.
    for shapes in zip(*(part.shapes for part in parts)):
        if any(map(all, shapes)) and any(shape[axis] and not all(shape) for shape in shapes):
            parts = [model.op("Cast", part, to=element_type("bool")) for part in parts]
            break
    model.op("Concat", *parts, axis=axis)


@generators.add(weight=2)
def split(model, rng):
    x, count = anything(model, range(1, 4)), rng.randint(2, 3)
    axis = any_axis(rng, x.rank)
    if rng.random() < 0.5:
        model.op("Split", x, outputs=count, axis=axis, num_outputs=count if model.opset >= 18 else None)
    elif model.opset < 13:
        model.op("Split", x, outputs=2, axis=axis, split=[1, x.shape[axis] - 1])
    else:
        first = vector(model, [number(model, 0, 2)])
        rest = model.op("Sub", axis_size(model, x, axis), first)
        model.op("Split", x, vector(model, [first, rest]), outputs=2, axis=axis)


@generators.add(weight=4)
def slice_axes(model, rng):
    x = anything(model, range(1, 4))
    axes = some_axes(rng, x.rank)
    far = [LARGEST, -LARGEST, 2**31 - 1]
    if model.opset < 10:
        starts, ends = ([rng.choice([*range(-7, 7), *far]) for _ in axes] for _ in range(2))
        model.op("Slice", x, starts=starts, ends=ends, axes=maybe(rng, axes, 0.8))
        return
    starts, ends = (
        vector(model, [rng.choice(far) if rng.random() < 0.25 else number(model, -7, 7) for _ in axes])
        for _ in range(2)
    )
    steps = [size(model) if rng.random() < 0.1 else rng.choice([1, 2, 3, -1, -1, -2]) for _ in axes]
    model.op("Slice", x, starts, ends, maybe(rng, axes, 0.8), maybe(rng, vector(model, steps), 0.7))


@generators.add(weight=2)
def gather(model, rng):
    x = anything(model, range(1, 4))
    indices = rng.choice([model.weights([2] * rng.randint(0, 2), "int64", (-2, 3)), size(model)])
    model.op("Gather", x, indices, axis=maybe(rng, any_axis(rng, x.rank), 0.8))


@generators.add(since=9, weight=2)
def by_elements(model, rng):
    x = anything(model, range(1, 4))
    shape, axis = [rng.randint(1, 2) for _ in range(x.rank)], any_axis(rng, x.rank)
    indices = model.weights(shape, "int64", (-2, 2))
    if model.opset >= 11 and rng.random() < 0.4:
        model.op("GatherElements", x, indices, axis=axis)
    else:
        op = "ScatterElements" if model.opset >= 11 else "Scatter"
        model.op(op, x, indices, model.weights(shape, x.dtype), axis=axis, reduction=combination(model))


@generators.add(since=11, weight=2)
def by_slices(model, rng):
    x = anything(model, range(1, 4))
    depth, rows = rng.randint(1, x.rank), [rng.randint(1, 2) for _ in range(rng.randint(0, 2))]
    indices = model.weights([*rows, depth], "int64", (-2, 2))
    if rng.random() < 0.5:
        model.op("GatherND", x, indices, batch_dims=maybe(rng, 1, 0.3 * (model.opset >= 12 and bool(rows))))
    else:
        updates = model.weights([*rows, *x.shape[depth:]], x.dtype)
        model.op("ScatterND", x, indices, updates, reduction=combination(model))


def combination(model):
    return maybe(model.rng, model.rng.choice(["add", "mul", "max", "min"]), 0.5 * (model.opset >= 18))


@generators.add(since=8, weight=2)
def repeat(model, rng):
    x = anything(model, range(4))
    op, count = rng.choice([("Expand", rng.randint(0, 3)), ("Tile", x.rank)])
    model.op(op, x, vector(model, [rng.choice([1, number(model, 0, 3)]) for _ in range(count)]))


@generators.add(weight=2)
def pad(model, rng):
    x, mode = anything(model, range(1, 4)), maybe(rng, rng.choice(["edge", "reflect"]), 0.3)
    if model.opset < 11:
        model.op("Pad", x, pads=[rng.randint(-1, 2) for _ in range(2 * x.rank)], mode=mode)
        return
    axes = maybe(rng, some_axes(rng, x.rank), 0.5 * (model.opset >= 18))
    pads = vector(model, [number(model, -1, 2) for _ in range(2 * (len(axes) if axes else x.rank))])
    model.op("Pad", x, pads, maybe(rng, model.constant(7, x.dtype)), axes, mode=mode)


@generators.add(since=11, weight=2)
def arange(model, rng):
    limits = [scalar(model, -3, 3), scalar(model, -3, 9), model.constant(rng.choice([1, 1, 2, 3, -1, -2]))]
    if rng.random() < 0.4:
        limits = [model.op("Cast", limit, to=element_type("float32")) for limit in limits]
        limits[2] = model.op("Mul", limits[2], rng.choice([1.0, 0.5, 0.1, 0.7]))
    steps = model.op("Range", *limits)
    if rng.random() < 0.5:
        model.op("Gather", steps, rng.choice([0, -1, 1]))


@generators.add(since=9)
def fill(model, rng):
    shape = vector(model, [number(model, 0, 3) for _ in range(rng.randint(0, 3))])
    value = maybe(rng, np.array([rng.randint(0, 2)], rng.choice(["int64", "bool", "float32"])), 0.8)
    filled = model.op("ConstantOfShape", shape, value=value)
    model.op(rng.choice(["NonZero", "EyeLike", "Identity"]), filled)


@generators.add(since=9)
def patterns(model, rng):
    x = anything(model, range(1, 4))
    match rng.randrange(3):
        case 0:
            model.op("OneHot", x, scalar(model, 1, 4), [2, 5], axis=maybe(rng, any_axis(rng, x.rank + 1)))
        case 1:
            model.op(
                "EyeLike", x, k=maybe(rng, rng.randint(-2, 2)), dtype=maybe(rng, element_type("float64"))
            )
        case 2:
            model.op("Trilu", x, maybe(rng, rng.randint(-2, 2)), upper=maybe(rng, 0))


@generators.add(since=9, weight=2)
def search(model, rng):
    x = anything(model, range(1, 4))
    axis = maybe(rng, any_axis(rng, x.rank))
    match rng.randrange(4):
        case 0:
            model.op("NonZero", model.op("Greater", x, model.constant(1, x.dtype)))
        case 1:
            flags = rng.choice([model.weights([rng.randint(1, 4)], "bool"), model.input(["n"], "bool")])
            model.op("Compress", x, flags, axis=axis)
        case 2:
            model.op("Unique", x, outputs=4, axis=axis, sorted=maybe(rng, 0))
        case 3 if model.opset < 10:
            model.op("TopK", x, outputs=2, axis=axis, k=rng.randint(1, 2))
        case 3:
            largest = maybe(rng, 0, 0.5 * (model.opset >= 11))
            model.op("TopK", x, vector(model, [number(model, 0, 2)]), outputs=2, axis=axis, largest=largest)


@generators.add(weight=2)
def products(model, rng):
    x = anything(model, range(1, 4))
    y = rng.choice([pick(model, x.dtype, range(1, 4)), model.weights([x.shape[-1], 2], x.dtype)])
    match rng.randrange(5):
        case 0 | 1:
            model.op("MatMul", x, y)
        case 2:
            model.op("Gemm", x, y, pick(model, rank=range(3)), transA=maybe(rng, 1), transB=maybe(rng, 1))
        case 3:
            left, right = ("".join(rng.sample("ijk", z.rank)) for z in (x, y))
            output = rng.choice(["", "->", "->" + left[0], "->" + right])
            model.op("Einsum", x, y, equation=rng.choice([f"{left},{right}{output}", "...i,...i->..."]))
        case 4:
            model.op("Det", x)


@generators.add()
def random_numbers(model, rng):
    x, dtype = pick(model), maybe(rng, element_type("float64"))
    match rng.choice(["RandomNormal", "RandomUniformLike", "Bernoulli", "Multinomial"]):
        case "RandomNormal" as op:
            model.op(op, shape=[2, 3], dtype=dtype)
        case "Multinomial" as op:
            x = pick(model, rank=2, where=lambda x: all(map(all, x.shapes)))
            model.op(op, x, sample_size=maybe(rng, 3), dtype=maybe(rng, element_type("int64")))
        case op:
            model.op(op, x, dtype=dtype)


@generators.add(since=11, weight=2)
def new_sequence(model, rng):
    x = anything(model, range(1, 4))
    match rng.randrange(4):
        case 0:
            model.op("SequenceEmpty", dtype=element_type(x.dtype))
        case 1:
            model.op(
                "SequenceConstruct", x, *(pick(model, x.dtype, x.rank) for _ in range(rng.randint(0, 2)))
            )
        case _:
            axis = any_axis(rng, x.rank)
            pieces = rng.choice([None, scalar(model, 1, 3), [1, x.shape[axis] - 1]])
            model.op("SplitToSequence", x, pieces, axis=axis, keepdims=maybe(rng, 0))


@generators.add(since=11, weight=4)
def use_sequence(model, rng):
    if not any(tensor.type.startswith("seq(tensor") for tensor in visible(model)):
        new_sequence(model, rng)
    if not (sequences := [tensor for tensor in visible(model) if tensor.type.startswith("seq(tensor")]):
        raise Rejected("there is no sequence")
    sequence, position = rng.choice(sequences[-2:]), scalar(model, -2, 2)
    match rng.randrange(4):
        case 0:
            sequence = model.op("SequenceInsert", sequence, pick(model, sequence.dtype), maybe(rng, position))
        case 1:
            sequence = model.op("SequenceErase", sequence, maybe(rng, position))
        case 2:
            model.op("ConcatFromSequence", sequence, axis=rng.randint(-1, 1), new_axis=maybe(rng, 1))
    model.op("SequenceLength", sequence)
    model.op("SequenceAt", sequence, rng.choice([0, -1, position]))


@generators.add(since=15)
def optional(model, rng):
    x = anything(model)
    wrapped = x if model.opset >= 18 and rng.random() < 0.3 else model.op("Optional", x)
    model.op("OptionalHasElement", wrapped)
    model.op("OptionalGetElement", wrapped)
