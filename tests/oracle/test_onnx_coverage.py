"""Every ONNX rule meets a kernel, with optimisations off and on and through `annotate`, or has an excuse."""

import pytest

import graph
from analyses.shapes.onnx.rule_set import RULE_SET
from tests.oracle import onnx_fuzz, onnx_reference_cases
from tests.oracle.onnx_generators import random_model
from tests.oracle.onnx_harness import MICROSOFT, NCHWC, NEWEST_OPSET, Model, check, onnxruntime
from tests.oracle.onnx_ops_listed import BLOCKED_CHANNELS, CASES, UNRESOLVED, add_case

KERNELS = {
    (kernel.domain or "ai.onnx", kernel.op_name)
    for kernel in onnxruntime.capi._pybind_state.get_all_opkernel_def()
    if kernel.provider == "CPUExecutionProvider"
}
NO_CPU_KERNEL = """
    BiasAdd BiasDropout BiasSoftmax BiasSplitGelu BitmaskBiasDropout BitmaskDropout ComplexMul ComplexMulConj
    DecoderAttention DecoderMaskedSelfAttention FusedMatMulActivation GatedRelativePositionBias GemmFastGelu
    GemmFloat8 GemmaRotaryEmbedding GroupNorm IsAllFinite LongformerAttention MatMulNBitsMlp MatMulNBitsQkv
    MulInteger NhwcConv NhwcFusedConv PackedAttention PackedMultiHeadAttention PagedAttention
    QLinearReduceMean RelativePositionBias RemovePadding RestorePadding SkipGroupNorm SwiGLU TorchEmbedding
"""
EXCUSES = {
    **{(MICROSOFT, op): "onnxruntime's CPU build has no kernel" for op in NO_CPU_KERNEL.split()},
    (MICROSOFT, "MatMulFpQ4"): "the kernel needs AVX-512",
    (MICROSOFT, "SparseAttention"): "the kernel needs its caches bound to its outputs",
    (MICROSOFT, "SparseToDenseMatMul"): "a plain run cannot feed a sparse tensor",
    (MICROSOFT, "WhisperBeamSearch"): "it needs a whole encoder and decoder; BeamSearch has the same rule",
    ("ai.onnx", "ImageDecoder"): "only the reference evaluator runs it, and needs Pillow",
    ("ai.onnx.preview.training", "Gradient"): "only training builds run it",
}
SIZES = {"n": [1, 2, 3], "m": [4, 1, 3], "h": [5, 3, 4], "w": [2, 7, 3]}
RUNNABLE = [
    case for case in CASES if (NCHWC, "Conv") in KERNELS or not any(case is c for c in BLOCKED_CHANNELS)
]
MAX_ROUNDS = 200


def model_of(case):
    name, _, attributes = case
    kind = "ml_opset" if name.startswith("ml.") else "opset"
    model = Model(sizes=SIZES, **({kind: attributes["opset"]} if "opset" in attributes else {}))
    return model, add_case(model, *case)


def rule_key(domain, op, opset):
    """An op has a rule for each span of opsets, and each must be run."""
    versions = RULE_SET.rules._rules.get((domain, op), ())
    return domain, op, max((since for since in versions if since <= opset), default=None)


def rules_run(model):
    """A node is in a model only if its kernel has run."""
    return {rule_key(o.domain, o.type, o.version) for o in graph.from_proto(model.proto()).operators}


@pytest.mark.parametrize("case", RUNNABLE, ids=lambda case: case[0])
def test_a_listed_op(case):
    model, outputs = model_of(case)
    check(model, () if any(case is other for other in UNRESOLVED) else outputs)


def test_every_kernel_has_a_rule():
    assert {op for _, op in KERNELS - set(RULE_SET.rules)} == {"If", "Loop", "Scan"}


def test_no_excuse_is_stale():
    assert EXCUSES.keys() <= set(RULE_SET.rules)
    assert not KERNELS & {(MICROSOFT, op) for op in NO_CPU_KERNEL.split()}


def test_every_rule_meets_a_kernel():
    rules = {(*op, since) for op, versions in RULE_SET.rules._rules.items() for since in versions}
    run = {key for case in RUNNABLE for key in rules_run(model_of(case)[0])}
    run |= {
        rule_key(attributes.get("domain", "ai.onnx"), op, NEWEST_OPSET + 1)
        for op, *_, attributes in onnx_reference_cases.CASES
    }
    assert not {key[:2] for key in run} & EXCUSES.keys()
    missing = {
        (domain, op, since)
        for domain, op, since in rules - run
        if (domain, op) not in EXCUSES
        and (domain != NCHWC or (domain, op) in KERNELS)
        # onnxruntime starts at opset 7. test_old_opsets.py compares the older forms with the newer.
        and (domain != "ai.onnx" or since >= (rule_key(domain, op, 7)[2] or 0))
    }
    families = [onnx_fuzz.FAMILIES[name] for name in ("tensors", "network", "fused", "classical")]
    generators = list(dict.fromkeys(entry for family in families for entry in family))
    for seed in range(MAX_ROUNDS * len(generators)):
        model = random_model([generators[seed % len(generators)]], seed, steps=1)
        if found := missing & rules_run(model):
            check(model)
            if not (missing := missing - found):
                break
    assert not missing
