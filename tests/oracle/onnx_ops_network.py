"""Random layers of neural networks."""

from tests.oracle.onnx_generators import Generators, any_axis, maybe, pick

generators = Generators()


@generators.add()
def softmax(model, rng):
    x = pick(model, rank=range(1, 5))
    model.op(rng.choice(["Softmax", "LogSoftmax", "Hardmax"]), x, axis=maybe(rng, any_axis(rng, x.rank)))


@generators.add()
def instance_normalization(model, rng):
    x = pick(model, rank=range(3, 5), where=lambda x: x.fixed(1))
    model.op("InstanceNormalization", x, model.weights([x.shape[1]]), model.weights([x.shape[1]]))
