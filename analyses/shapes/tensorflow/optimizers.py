"""Ops that apply a gradient to a variable and its slots, and accumulators of gradients."""

from functools import partial
from typing import Final

from analyses.shapes.call import Call, Outputs, ShapeRules, complete
from analyses.shapes.demands import may_fail_if_empty, require_rank
from analyses.shapes.facts import UNKNOWN, Contents, Fact
from analyses.shapes.patterns import scalars
from analyses.shapes.tensorflow.handles import (
    handle,
    narrowed,
    parts,
    require_fit,
    require_same,
    shape_attribute,
)
from analyses.shapes.tensorflow.variables import checked_shape, updated

rules = ShapeRules("tensorflow")

# The inputs of each dense op: `v` a variable, `s` a scalar, `g` the gradient.
_LAYOUTS: Final = {
    "AdaMax": "vvvsssssg",
    "Adam": "vvvssssssg",
    "AdamWithAmsgrad": "vvvvssssssg",
    "AddSign": "vvssssg",
    "GradientDescent": "vsg",
    "PowerSign": "vvssssg",
}
# These have a sparse form too, whose indices follow the gradient.
_SPARSE_LAYOUTS: Final = {
    "Adadelta": "vvvsssg",
    "Adagrad": "vvsg",
    "AdagradDA": "vvvgssss",
    "AdagradV2": "vvssg",
    "CenteredRMSProp": "vvvvssssg",
    "Ftrl": "vvvgssss",
    "FtrlV2": "vvvgsssss",
    "KerasMomentum": "vvsgs",
    "Momentum": "vvsgs",
    "ProximalAdagrad": "vvsssg",
    "ProximalGradientDescent": "vsssg",
    "RMSProp": "vvvssssg",
}
_ONLY_FOR_RESOURCES: Final = ("AdamWithAmsgrad", "KerasMomentum")


def _apply(layout: str, call: Call) -> Outputs:
    shape = checked_shape(call)
    for index in range(1, layout.count("v")):
        slot = checked_shape(call, index)
        if slot != shape and slot is not None:
            if shape is not None:
                require_same(slot, shape, "the sizes of a variable and of its slot")
            shape = narrowed(shape, slot)
    for index, (role, fact) in enumerate(zip(layout, call.inputs)):
        if fact.shape != () and role == "s":
            call.shape(index, 0)
    if "i" in layout:
        rows = call.shape(layout.index("i"), 1)
        if shape is not None:
            require_rank(shape, 1, or_more=True)
            call.require_indices(layout.index("i"), complete(shape)[0])
            may_fail_if_empty(complete(shape[1:]))
            shape = rows + shape[1:]
    require_fit(call, layout.index("g"), shape, "the sizes of the gradient and of the variable")
    return updated(call)


for _name, _layout in (_LAYOUTS | _SPARSE_LAYOUTS).items():
    for _prefix in ("Resource",) if _name in _ONLY_FOR_RESOURCES else ("Resource", ""):
        rules.register(f"{_prefix}Apply{_name}", complete=True)(partial(_apply, _layout))
        if _name in _SPARSE_LAYOUTS:
            rules.register(f"{_prefix}SparseApply{_name}", complete=True)(
                partial(_apply, _layout.replace("g", "gi"))
            )


@rules.register("ConditionalAccumulator", "ResourceConditionalAccumulator", "SparseConditionalAccumulator")
def _accumulator(call: Call) -> Outputs:
    return handle(call, Contents("accumulator", (Fact(None, shape_attribute(call, "shape")),)))


rules.update(
    {
        "AccumulatorTakeGradient ResourceAccumulatorTakeGradient": (
            lambda call: list(parts(call.input(0), "accumulator"))
        ),
        "SparseAccumulatorTakeGradient": lambda call: [Fact(None, (None,)), UNKNOWN, Fact(None, (None,))],
        "AccumulatorApplyGradient AccumulatorNumAccumulated AccumulatorSetGlobalStep "
        "ResourceAccumulatorApplyGradient ResourceAccumulatorNumAccumulated ResourceAccumulatorSetGlobalStep "
        "SparseAccumulatorApplyGradient": scalars,
    }
)
