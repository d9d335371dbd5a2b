"""ONNX's side of the fuzzer: chains the generators of every `onnx_ops_*.py`."""

from importlib import import_module
from pathlib import Path

from tests.oracle.fuzz import Trial
from tests.oracle.onnx_generators import random_model
from tests.oracle.onnx_variants import faults_of

_STEPS = 12
FAMILIES = {
    path.stem.removeprefix("onnx_ops_"): import_module(f"tests.oracle.{path.stem}").generators
    for path in sorted(Path(__file__).parent.glob("onnx_ops_*.py"))
}


def build(seed, only=()):
    """The graph of this seed. `only` names families or generators."""
    chosen = [
        (generator, opsets)
        for family, generators in FAMILIES.items()
        for generator, opsets in generators
        if not only or family in only or generator.__name__ in only
    ]
    return random_model(chosen, seed, _STEPS)


def trial(seed, only=()):
    model = build(seed, only)
    return Trial(model.steps, faults_of(model), model.refused)
