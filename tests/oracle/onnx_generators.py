"""Seeded random ONNX ops, and the graphs chained from them.

Each `onnx_ops_*.py` beside this file has `generators = Generators()`. A generator takes the model and its
random source, picks operands, and adds a node or a few. It need not be careful: what onnxruntime refuses is
left out of the graph.

    @generators.add(since=13)
    def softmax(model, rng):
        x = pick(model, rank=range(1, 5))
        model.op("Softmax", x, axis=any_axis(rng, x.rank))
"""

from itertools import islice
from random import Random

from tests.oracle.onnx_harness import NEWEST_OPSET, Model, Rejected, onnx
from tests.oracle.onnx_variants import faults_of

OLDEST_OPSET = 7
_AXIS_NAMES = ("n", "m", "h", "w")


class Generators(list):
    """Entries of a generator and the opsets that it serves."""

    def add(self, since=OLDEST_OPSET, until=NEWEST_OPSET, weight=1):
        def register(generator):
            self.extend([(generator, range(since, until + 1))] * weight)
            return generator

        return register


def pick(model, dtype="float32", rank=range(5), where=lambda tensor: True):
    """A tensor with this dtype (None: any) and rank (a number or several): mostly a recent one, else new."""
    rng, ranks = model.rng, [rank] if isinstance(rank, int) else list(rank)
    found = (
        tensor
        for tensor in reversed(visible(model))
        if not tensor.initializer
        and tensor.is_plain
        and dtype in (None, tensor.dtype)
        and tensor.rank in ranks
        and tensor.has_one_rank
        and where(tensor)
    )
    if rng.random() < 0.85 and (choices := list(islice(found, 4 if rng.random() < 0.7 else None))):
        return rng.choice(choices)
    for _ in range(20):
        shape = [any_size(rng) for _ in range(rng.choice(ranks))]
        tensor = model.input(
            shape, dtype or rng.choice(["float32", "int64"]), ranked=model.empty or rng.random() < 0.93
        )
        if where(tensor):
            return tensor
    raise Rejected("no tensor fits")


def is_filled(tensor):
    """Whether it has elements in every run. Some kernels hang or crash on an empty tensor."""
    return all(map(all, tensor.shapes))


def visible(model):
    """The tensors of the model and of those around it, the newest last."""
    return [*(visible(model.parent) if model.parent else ()), *model.tensors]


def any_size(rng):
    """A declared axis: a name or a small number."""
    return rng.choice(_AXIS_NAMES) if rng.random() < 0.55 else rng.choice([1, 1, 2, 3, 4, 6])


def any_axis(rng, rank):
    return rng.randrange(-rank, rank)


def maybe(rng, value, chance=0.5):
    """The value, or None, which leaves an input or attribute out."""
    return value if rng.random() < chance else None


def grow(model, generators, steps):
    """Apply random generators to a model or a body. They may call this in turn, with `model.generators`."""
    usable = [generator for generator, opsets in generators if model.opset in opsets]
    model.generators = generators
    for _ in range(steps):
        if not model.runs:  # a body, whose last runs have failed around it
            raise Rejected("no run is left")
        generator = model.rng.choice(usable)
        try:
            generator(model, model.rng)
        except Rejected as reason:
            model.refused.append((generator.__name__, str(reason)))
        else:
            model.steps.append(generator.__name__)


def random_model(generators, seed, steps=8):
    rng = Random(seed)
    opsets = sorted({opset for _, opsets in generators for opset in opsets})
    ml_opset, empty = rng.choice([1, 3, 3, 3, 5]), rng.random() < 0.3
    model = Model(rng.choice(opsets), seed=rng.getrandbits(32), empty=empty, ml_opset=ml_opset)
    model.min_runs = 2
    grow(model, generators, steps)
    return model


def assert_sound_graphs(generators, seeds, steps=8):
    """Check a random graph for each seed."""
    nodes = 0
    for seed in seeds:
        model = random_model(generators, seed, steps)
        found = faults_of(model)
        assert not found, "\n".join([f"seed {seed}", *found[:5], onnx.printer.to_text(model.proto())])
        nodes += len(model.nodes)
    assert nodes >= len(seeds), "the generators hardly make a node that runs"
