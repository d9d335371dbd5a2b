"""Random layers of neural networks: windows, normalisations, resizing, recurrence and signals."""

from tests.oracle.onnx_generators import Generators, any_axis, any_size, is_filled, maybe, pick

generators = Generators()

SCALES = [0.25, 0.5, 0.6, 0.7, 1 / 3, 1.0, 1.0, 1.1, 1.5, 2.0, 2.0, 2.3, 3.0, 0.123457]


def image(model, rank=range(3, 5), dtype="float32"):
    """A tensor whose channels are the same in all runs, so that weights can fit it."""
    return pick(model, dtype, rank, where=lambda x: x.fixed(1))


def several(rng, count, low, high):
    return [rng.randint(low, high) for _ in range(count)]


def window(rng, kernel, dilated=True):
    """The attributes of a window with this kernel."""
    mode = rng.choice([None, None, None, "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"])
    pads = [rng.randrange(size) for size in kernel * 2]
    return {
        "auto_pad": mode,
        "pads": maybe(rng, pads, 0.7 if mode in (None, "NOTSET") else 0.1),
        "strides": maybe(rng, several(rng, len(kernel), 1, 3), 0.7),
        "dilations": maybe(rng, several(rng, len(kernel), 1, 2), 0.3 * dilated),
    }


def filters(model, rng, x, dtype="float32"):
    """Weights for a convolution of `x`, and its attributes."""
    kernel, groups = several(rng, x.rank - 2, 1, 3), rng.choice([1, 1, x.shape[1]])
    weights = model.weights([groups * rng.randint(1, 2), x.shape[1] // groups, *kernel], dtype)
    return weights, {"group": groups, "kernel_shape": maybe(rng, kernel), **window(rng, kernel)}


@generators.add(weight=3)
def convolution(model, rng):
    x = image(model, range(3, 6))
    weights, attributes = filters(model, rng, x)
    model.op("Conv", x, weights, maybe(rng, model.weights([weights.shape[0]])), **attributes)


@generators.add()
def convolution_with_any_weights(model, rng):
    x = pick(model, rank=range(3, 5))
    model.op(rng.choice(["Conv", "ConvTranspose"]), x, pick(model, rank=x.rank, where=is_filled))


@generators.add(weight=2)
def transposed_convolution(model, rng):
    x = image(model)
    kernel = several(rng, x.rank - 2, 1, 4)
    model.op(
        "ConvTranspose",
        x,
        model.weights([x.shape[1], rng.randint(1, 2), *kernel]),
        group=rng.choice([1, x.shape[1]]),
        output_padding=maybe(rng, several(rng, len(kernel), 0, 1), 0.3),
        output_shape=maybe(rng, several(rng, len(kernel), 1, 6), 0.15),
        **window(rng, kernel),
    )


@generators.add(since=19)
def deformable_convolution(model, rng):
    x = image(model, 4)
    offsets = model.op("Conv", x, model.weights([8, x.shape[1], 2, 2]), strides=[2, 1])
    model.op("DeformConv", x, model.weights([3, x.shape[1], 2, 2]), offsets, strides=[2, 1])


@generators.add(weight=4)
def pool(model, rng):
    x, op = pick(model, rank=range(3, 6)), rng.choice(["MaxPool", "AveragePool", "LpPool"])
    kernel = several(rng, x.rank - 2, 1, 4)
    dilated = model.opset >= {"MaxPool": 10, "AveragePool": 19, "LpPool": 18}[op]
    has_ceil = model.opset >= (18 if op == "LpPool" else 10)
    model.op(
        op,
        x,
        outputs=rng.randint(1, 2) if op == "MaxPool" else 1,
        kernel_shape=kernel,
        ceil_mode=maybe(rng, 1, 0.5 * has_ceil),
        **window(rng, kernel, dilated),
    )


@generators.add(since=11)
def padded_window(model, rng):
    """The optimiser moves the padding into the window."""
    x, kernel, (a, b, c, d) = image(model, 4), several(rng, 2, 2, 3), several(rng, 4, 0, 1)
    x = model.op("Pad", x, [0, 0, a, b, 0, 0, c, d], maybe(rng, 0.0), mode="constant")
    attributes = {"kernel_shape": kernel, "strides": several(rng, 2, 1, 3), "pads": [0] * 4}
    match rng.choice(["Conv", "MaxPool", "AveragePool"]):
        case "Conv":
            x = model.op("Conv", x, model.weights([2, x.shape[1], *kernel]), **attributes)
        case op:
            counted = 1 if op == "AveragePool" else None
            x = model.op(op, x, ceil_mode=rng.randint(0, 1), count_include_pad=counted, **attributes)
    model.op("Relu", x)


@generators.add()
def global_pool(model, rng):
    model.op(
        rng.choice(["GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"]), pick(model, rank=range(2, 6))
    )


@generators.add(since=9)
def unpool(model, rng):
    x = pick(model, rank=range(3, 5))
    attributes = {"kernel_shape": several(rng, x.rank - 2, 1, 3), "strides": several(rng, x.rank - 2, 1, 3)}
    pooled, _ = model.op("MaxPool", x, outputs=2, **attributes)
    places = model.op("Cast", model.op("Sub", pooled, pooled), to=7)
    model.op("MaxUnpool", pooled, places, maybe(rng, model.op("Shape", x)), **attributes)


@generators.add(since=10)
def regions(model, rng):
    x, count = pick(model, rank=4, where=is_filled), any_size(rng)
    if rng.random() < 0.5:
        model.op("MaxRoiPool", x, model.input([count, 5], values=(0, 0)), pooled_shape=several(rng, 2, 1, 3))
    else:
        batches = model.input([count], "int64", values=(0, 1))
        model.op("RoiAlign", x, model.input([count, 4]), batches, output_height=maybe(rng, 2))


@generators.add()
def softmax(model, rng):
    x = pick(model, rank=range(1, 5))
    model.op(rng.choice(["Softmax", "LogSoftmax", "Hardmax"]), x, axis=maybe(rng, any_axis(rng, x.rank + 1)))


@generators.add()
def dropout(model, rng):
    model.op("Dropout", pick(model), outputs=rng.randint(1, 2) if model.opset >= 10 else 1)


@generators.add()
def channel_normalization(model, rng):
    x = image(model, range(2, 5))
    vector = model.weights([x.shape[1]])
    match rng.randrange(5):
        case 0:
            model.op("InstanceNormalization", x, vector, vector)
        case 1:
            model.op("BatchNormalization", x, *[vector] * 4)
        case 2:
            model.op("BatchNormalization", x, *[vector] * 4, outputs=3, training_mode=1)
        case 3:
            model.op("LRN", x, size=3)
        case 4:
            model.op("LpNormalization", x)


@generators.add(since=17)
def layer_normalization(model, rng):
    x = pick(model, rank=range(1, 5))
    op, most = rng.choice(
        [("LayerNormalization", 3), ("SimplifiedLayerNormalization", 2), ("RMSNormalization", 1)]
    )
    axis = rng.choice([-1, any_axis(rng, x.rank)])
    scale = model.weights(rng.choice([x.shape[axis:], x.shape[-1:], [1]]))
    model.op(op, x, scale, axis=axis, outputs=rng.randint(1, most))


@generators.add(until=9)
def upsample(model, rng):
    x = pick(model, rank=range(1, 5))
    scales = [max(rng.choice(SCALES), 1.0) for _ in range(x.rank)]
    model.op("Upsample", x, scales) if model.opset == 9 else model.op("Upsample", x, scales=scales)


@generators.add(since=10, weight=2)
def resize_by_scales(model, rng):
    x = pick(model, rank=range(1, 5))
    axes = maybe(rng, [any_axis(rng, x.rank)], 0.4 * (model.opset >= 18))
    scales = [rng.choice(SCALES) for _ in axes or x.shape]
    region = [] if model.opset == 10 else [model.constant([], "float32")]
    model.op("Resize", x, *region, model.fed(scales) if rng.random() < 0.1 else scales, axes=axes)


@generators.add(since=11, weight=2)
def resize_to_sizes(model, rng):
    x, empty = pick(model, rank=range(1, 5)), model.constant([], "float32")
    sizes = several(rng, x.rank, 1, 7) if rng.random() < 0.5 else model.op("Shape", pick(model, rank=x.rank))
    policy = maybe(rng, rng.choice(["not_larger", "not_smaller"]), 0.5 * (model.opset >= 18))
    model.op("Resize", x, empty, empty if model.opset < 13 else None, sizes, keep_aspect_ratio_policy=policy)


@generators.add()
def blocks(model, rng):
    model.op(rng.choice(["DepthToSpace", "SpaceToDepth"]), pick(model, rank=4), blocksize=rng.randint(1, 2))


@generators.add(since=20)
def sample_grid(model, rng):
    x = pick(model, rank=(4, 5), where=lambda x: x.fixed(0))
    size = model.op("Shape", x) if rng.random() < 0.5 else [x.shape[0], *several(rng, x.rank - 1, 1, 4)]
    grid = model.op("AffineGrid", model.weights([x.shape[0], x.rank - 2, x.rank - 1]), size)
    model.op("GridSample", x, grid)


@generators.add(since=18)
def crop_centre(model, rng):
    x = pick(model, rank=range(1, 5))
    axes = maybe(rng, [any_axis(rng, x.rank)])
    model.op("CenterCropPad", x, several(rng, len(axes or x.shape), 1, 6), axes=axes)


@generators.add(since=18)
def columns_to_image(model, rng):
    model.op("Col2Im", model.input([any_size(rng), 2 * rng.randint(1, 3), 6]), [3, 3], [1, 2])


@generators.add(since=10)
def suppress_boxes(model, rng):
    batch, count = rng.choice(["n", 1]), any_size(rng)
    boxes, scores = model.input([batch, count, 4]), model.input([batch, rng.randint(1, 2), count])
    model.op("NonMaxSuppression", boxes, scores, maybe(rng, [rng.randint(0, 4)], 0.8))


@generators.add(weight=2)
def recurrence(model, rng):
    x = pick(model, rank=3, where=lambda x: x.fixed(2) and is_filled(x))
    op, gates = rng.choice([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
    direction, hidden = rng.choice([None, "reverse", "bidirectional"]), rng.randint(1, 3)
    rows = [1 + (direction == "bidirectional"), gates * hidden]
    operands = [x, model.weights([*rows, x.shape[2]]), model.weights([*rows, hidden])]
    attributes = {"hidden_size": hidden, "direction": direction, "outputs": 2 + (op == "LSTM")}
    _, state, *_ = model.op(op, *operands, **attributes)
    if rng.random() < 0.3:
        model.op(op, *operands, None, None, state, **attributes)


@generators.add(since=13)
def loss(model, rng):
    scores = pick(model, rank=range(2, 5))
    labels = model.op("ArgMax", scores, axis=1, keepdims=0)
    op, most = rng.choice([("NegativeLogLikelihoodLoss", 1), ("SoftmaxCrossEntropyLoss", 2)])
    model.op(op, scores, labels, outputs=rng.randint(1, most), reduction=rng.choice([None, "none", "sum"]))


@generators.add(since=17)
def fourier(model, rng):
    x = model.input([*(any_size(rng) for _ in range(rng.randint(2, 3))), rng.randint(1, 2)])
    axis, length = maybe(rng, rng.choice([1, -2, x.rank - 2])), maybe(rng, rng.randint(1, 6))
    flags = {"onesided": rng.randint(0, 1), "inverse": rng.randint(0, 1)}
    if is_filled(x):
        model.op("DFT", x, length, axis, **flags) if model.opset >= 20 else model.op(
            "DFT", x, length, axis=axis, **flags
        )


@generators.add(since=17)
def spectrogram(model, rng):
    x, length = model.input([any_size(rng), any_size(rng), 1]), rng.randint(2, 5)
    taper = maybe(rng, model.op(rng.choice(["HannWindow", "HammingWindow", "BlackmanWindow"]), length))
    model.op("STFT", x, rng.randint(1, 3), taper, length, onesided=maybe(rng, 0))
    model.op("MelWeightMatrix", rng.randint(1, 4), 8 * length, 8000, 0.0, 2000.0)


@generators.add(since=23, weight=2)
def attention(model, rng):
    batch, length, keys, past = (rng.choice(["n", "m", "h", 1, 2]) for _ in range(4))
    heads, shared, size, value_size = rng.choice([2, 4]), rng.choice([1, 2]), 2, rng.choice([2, 3])
    shapes = [(heads, length, size), (shared, keys, size), (shared, keys, value_size)]
    is_flat = rng.random() < 0.5
    operands = [model.input([batch, n, h * d] if is_flat else [batch, h, n, d]) for h, n, d in shapes]
    if rng.random() < 0.5:
        operands += [None, *(model.input([batch, shared, past, d]) for d in (size, value_size))]
    attributes = {"q_num_heads": heads, "kv_num_heads": shared} if is_flat else {}
    model.op("Attention", *operands, outputs=rng.choice([1, 3, 4]), **attributes)
