"""Ops that onnxruntime cannot run, and ONNX's reference evaluator can.

A case is an op, its inputs (a tuple is a shape), their dtype, the number of outputs and the attributes.
"""

import numpy as np

TRAINING, PREVIEW = "ai.onnx.preview.training", "ai.onnx.preview"
RATE_AND_STEP = [np.float32(0.1), np.int64(1)]
HEADS = {"q_num_heads": 4, "kv_num_heads": 2, "update_rule": "linear"}
MOMENTUM = {"domain": TRAINING, "alpha": 0.9, "beta": 1.0, "mode": "standard", "norm_coefficient": 0.0}

CASES = [
    ("Pack", [(2, "n")], "uint8", 1, {"bits": 3}),
    ("Pack", [("n", 2)], "uint8", 1, {"radix": 3, "group_size": 5, "axis": 0, "output_type": 12}),
    ("Unpack", [("n", 3), np.int64(8)], "uint8", 1, {"bits": 3}),
    ("CausalConvWithState", [(2, 3, "n"), (3, 1, 4)], "float32", 2, {"dilation": 2}),
    ("LinearAttention", [(1, "n", 8), (1, "n", 4), (1, "n", 6)], "float16", 3, HEADS),
    ("LSTM", [("n", 3, 2), (1, 4, 2), (1, 4, 1)], "float32", 2, {"layout": 1, "hidden_size": 1}),
    ("FlexAttention", [(1, 2, "n", 2), (1, 2, 3, 2), (1, 2, 3, 5)], "float32", 1, {"domain": PREVIEW}),
    ("Adagrad", [*RATE_AND_STEP, *[("n",), (2, 1)] * 3], "float32", 4, {"domain": TRAINING}),
    ("Adam", [*RATE_AND_STEP, *[("n", 2)] * 4], "float64", 3, {"domain": TRAINING}),
    ("Momentum", [*RATE_AND_STEP, *[("n", 2)] * 3], "float32", 2, MOMENTUM),
    *[(op, [("n", 2)], "float32", 1, {}) for op in ("Expm1", "Log1p", "LogCumSumExp")],
    *[(op, [("n", 2)] * 2, "float32", 1, {}) for op in ("GeGLU", "SwiGLU")],
    ("GroupedMatMul", [(3, 2), (2, 2, "n"), np.zeros((3, 2), "int64")], "float32", 1, {}),
    ("DequantizePacked", [np.zeros(68, "uint8")], "uint8", 1, {"format": "gguf:q8_0", "shape": [2, 32]}),
]
