"""Random ops of the kinds that onnxruntime's optimiser and quantiser emit."""

import numpy as np

from tests.oracle.onnx_generators import Generators, any_axis, is_filled, maybe, pick
from tests.oracle.onnx_harness import MICROSOFT
from tests.oracle.onnx_ops_network import filters, image, several, window

generators = Generators()

SCALE = (0.5, np.uint8(1))
"""The scale and zero point that follow a quantised operand."""


def fused(model, op, *inputs, **attributes):
    return model.op(op, *inputs, domain=MICROSOFT, **attributes)


def quantized(model, x):
    return model.op("QuantizeLinear", x, *SCALE)


def rows(model, rank=range(1, 5)):
    """A tensor whose last axis is the same in all runs."""
    return pick(model, rank=rank, where=lambda x: x.fixed(-1))


def lengths(rng):
    """A batch size, and the lengths of the queries, the keys and the past."""
    return [rng.choice([name, name, 1, 2]) for name in ("n", "m", "h", "w")]


@generators.add()
def activation(model, rng):
    x, op = rows(model), rng.choice(["Gelu", "QuickGelu", "FastGelu", "BiasGelu"])
    fused(model, op, x, model.weights(x.shape[-1:]) if op in ("FastGelu", "BiasGelu") else None)


@generators.add()
def fused_convolution(model, rng):
    x = image(model)
    weights, attributes = filters(model, rng, x)
    fused(model, "FusedConv", x, weights, activation="Relu", **attributes)


@generators.add(weight=2)
def fused_product(model, rng):
    a = pick(model, rank=range(1, 5))
    flip, flip_batch = rng.randint(0, 1), maybe(rng, 1, 0.3)
    flags = {"transA": flip, "transB": 1 - flip, "transBatchA": flip_batch, "transBatchB": flip_batch}
    fused(model, "FusedMatMul", a, rng.choice([a, a, pick(model, rank=range(1, 5))]), **flags)


@generators.add()
def fused_general_product(model, rng):
    a = rows(model, 2)
    fused(model, "FusedGemm", a, model.weights([3, a.shape[1]]), transB=1, activation="Relu")


@generators.add()
def skip_normalization(model, rng):
    x, op = rows(model, (2, 3)), rng.choice(["SkipLayerNormalization", "SkipSimplifiedLayerNormalization"])
    fused(model, op, x, x, model.weights(x.shape[-1:]), outputs=rng.choice([1, 4]))


@generators.add()
def embedding(model, rng):
    ids = model.input(lengths(rng)[:2], "int32")
    table, vector = model.weights([9, 4]), model.weights([4])
    operands = [ids, None, table, table, None, vector, vector, maybe(rng, ids)]
    fused(model, "EmbedLayerNormalization", *operands, outputs=rng.randint(2, 3))


@generators.add()
def projecting_attention(model, rng):
    batch, length, _, past = lengths(rng)
    sizes = rng.choice([None, None, [4, 4, 6]])
    columns, cache = sum(sizes or [12]), maybe(rng, model.input([2, batch, 2, past, 2]))
    operands = [model.input([batch, length, 3]), model.weights([3, columns]), model.weights([columns])]
    outputs = 2 if cache else rng.randint(1, 2)
    fused(model, "Attention", *operands, None, cache, num_heads=2, qkv_hidden_sizes=sizes, outputs=outputs)


@generators.add(weight=2)
def multi_head_attention(model, rng):
    (batch, length, keys, past), size = lengths(rng), rng.choice([2, 3])
    query = model.input([batch, length, 4])
    if rng.random() < 0.3:
        operands = [model.input([batch, 2, keys, d]) for d in (2, size)]
    else:
        operands = [model.input([batch, keys, 2 * d]) for d in (2, size)]
        if rng.random() < 0.5:
            operands += [None, None, None, *(model.input([batch, 2, past, d]) for d in (2, size))]
    fused(model, "MultiHeadAttention", query, *operands, num_heads=2, outputs=rng.choice([1, 3]))


@generators.add(since=13, weight=2)
def grouped_attention(model, rng):
    _, length, _, past = lengths(rng)
    is_packed = rng.random() < 0.5
    widths = [32] if is_packed else [16, 8, 8]
    operands = [model.input([1, length, width]) for width in widths] + [None, None] * is_packed
    cache = maybe(rng, model.input([1, 1, past, 8]), 0.8)
    total = model.op("Gather", model.op("Shape", operands[0]), [1])
    if cache and rng.random() < 0.7:  # otherwise the cache is a buffer, or too short to be one
        total = model.op("Add", total, model.op("Gather", model.op("Shape", cache), [2]))
    total = model.op("Cast", total, to=6)
    last = model.op("Sub", total, np.int32(1))
    scores = maybe(rng, 1, 0.3)
    attributes = {"num_heads": 2, "kv_num_heads": 1, "qk_output": scores, "outputs": 4 if scores else 3}
    fused(model, "GroupQueryAttention", *operands, cache, cache, last, total, **attributes)


@generators.add()
def rotary_embedding(model, rng):
    x, table = model.input([*lengths(rng)[:2], 8]), model.weights([16, 2])
    fused(model, "RotaryEmbedding", x, [0], table, table)


@generators.add(since=10)
def quantize(model, rng):
    x = pick(model)
    if rng.random() < 0.5:
        model.op("DequantizeLinear", *model.op("DynamicQuantizeLinear", x, outputs=3))
    else:
        fused(model, "DequantizeLinear", fused(model, "QuantizeLinear", x, 0.5, maybe(rng, np.int8(0))), 0.5)


@generators.add(since=10, weight=2)
def quantized_convolution(model, rng):
    x = quantized(model, image(model))
    weights, attributes = filters(model, rng, x, "uint8")
    match rng.randrange(3):
        case 0:
            model.op("ConvInteger", x, weights, **attributes)
        case 1:
            model.op("QLinearConv", x, *SCALE, weights, *SCALE, *SCALE, **attributes)
        case 2:
            x = model.op("Transpose", x, perm=[0, *range(2, x.rank), 1])
            fused(model, "QLinearConv", x, *SCALE, weights, *SCALE, *SCALE, channels_last=1, **attributes)


@generators.add(since=10, weight=2)
def quantized_product(model, rng):
    real = rows(model)
    a, b = quantized(model, real), model.weights([real.shape[-1], 3], "uint8")
    match rng.randrange(5):
        case 0:
            model.op("MatMulInteger", a, b)
        case 1:
            model.op("QLinearMatMul", a, *SCALE, b, *SCALE, *SCALE)
        case 2:
            fused(model, "DynamicQuantizeMatMul", real, b, 0.5)
        case 3:
            fused(model, "MatMulIntegerToFloat", a, b, 0.5, 0.5)
        case 4 if a.rank == 2:  # the kernel takes a vector, but no model that shows it loads
            fused(model, "QGemm", a, *SCALE, b, *SCALE, None, *rng.choice([SCALE, ()]))


@generators.add()
def packed_product(model, rng):
    x = rows(model)
    blocks = -(-x.shape[-1] // 16)
    weights, scales = model.weights([3, blocks, 8], "uint8"), model.weights([3, blocks])
    fused(model, "MatMulNBits", x, weights, scales, K=x.shape[-1], N=3, bits=4, block_size=16)


@generators.add()
def gather_blocks(model, rng):
    bits, indices = rng.choice([4, 8]), model.input(lengths(rng)[: rng.randint(0, 2)], "int64")
    table, scales = model.weights([5, 4 * bits], "uint8"), model.weights([5, 2])
    fused(model, "GatherBlockQuantized", table, indices, scales, bits=bits, block_size=16)


@generators.add(since=10, weight=2)
def quantized_pool(model, rng):
    x = quantized(model, pick(model, rank=range(3, 5), where=is_filled))
    smallest = min(min(shape[1:]) for shape in x.shapes)  # the kernel crashes when no window fits
    kernel, last = several(rng, x.rank - 2, 1, min(smallest, 3)), rng.randint(0, 1)
    attributes = {"kernel_shape": kernel, "ceil_mode": maybe(rng, 1), **window(rng, kernel, dilated=False)}
    match rng.randrange(3):
        case 0:
            fused(model, "QLinearGlobalAveragePool", x, *SCALE, *SCALE, channels_last=last)
        case 1:
            fused(model, "QLinearAveragePool", x, *SCALE, *SCALE, channels_last=last, **attributes)
        case 2:
            fused(model, "NhwcMaxPool", x, **attributes)


@generators.add(since=10)
def quantized_arithmetic(model, rng):
    a = quantized(model, pick(model, rank=range(1, 5)))
    b = rng.choice([a, quantized(model, pick(model, rank=a.rank))])
    match rng.randrange(3):
        case 0:
            fused(model, rng.choice(["QLinearAdd", "QLinearMul"]), a, *SCALE, b, *SCALE, *SCALE)
        case 1:
            fused(model, rng.choice(["QLinearSigmoid", "QLinearLeakyRelu"]), a, *SCALE, *SCALE)
        case 2 if a is b or (is_filled(a) and is_filled(b)):  # else the kernel takes more than loads
            fused(model, "QLinearConcat", *SCALE, a, *SCALE, b, *SCALE, axis=any_axis(rng, a.rank))


@generators.add()
def forerunner(model, rng):
    x = pick(model, rank=range(1, 4))
    match rng.randrange(5):
        case 0:
            fused(model, "UnfoldTensor", x, dim=any_axis(rng, x.rank), size=2, step=rng.randint(1, 3))
        case 1:
            fused(model, "ExpandDims", x, np.int32(any_axis(rng, x.rank + 1)))
        case 2:
            fused(model, "Unique", x, outputs=3)
        case 3:
            fused(model, "CDist", x, x)
        case 4:
            fused(model, "Pad", x, several(rng, 2 * x.rank, 0, 2))
