"""ONNX's side of the fuzzer: chains the generators of every `onnx_ops_*.py`."""

from importlib import import_module
from pathlib import Path

from tests.oracle import onnx_refusals
from tests.oracle.fuzz import Trial
from tests.oracle.onnx_generators import random_model
from tests.oracle.onnx_variants import faults_of

_STEPS = 12
FAMILIES = {
    path.stem.removeprefix("onnx_ops_"): import_module(f"tests.oracle.{path.stem}").generators
    for path in sorted(Path(__file__).parent.glob("onnx_ops_*.py"))
}


def build(seed, only=(), steps=_STEPS):
    """The graph of this seed. `only` names families or generators."""
    chosen = [
        (generator, opsets)
        for family, generators in FAMILIES.items()
        for generator, opsets in generators
        if not only or family in only or generator.__name__ in only
    ]
    return random_model(chosen, seed, steps)


def trial(seed, only=()):
    model = build(seed, only)
    return Trial(model.steps, faults_of(model), model.refused)


def generator_names():
    return sorted({generator.__name__ for generators in FAMILIES.values() for generator, _ in generators})


def verdicts(seed, only, trials, steps=None):
    """A short graph's steps, and what is said of other shapes. In a long one, failures hide each other."""
    model = build(seed, only, steps=steps or (1, 1, 2, 4)[seed % 4])
    return model.steps, onnx_refusals.verdicts(model, seed=seed, trials=trials) if model.nodes else []
