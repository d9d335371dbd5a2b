"""What the families with state share: handles, and shapes that a kernel holds tensors to."""

from collections.abc import Sequence
from typing import TypeAlias

from analyses.shapes.call import Call
from analyses.shapes.demands import require_rank, same_size
from analyses.shapes.facts import Axis, Contents, Fact
from graph import TensorType

PartialShape: TypeAlias = tuple[Axis, ...] | None


def handle(call: Call, contents: Contents | None = None) -> Fact:
    """Older ops name their state by a pair of strings, where newer ones have a resource."""
    dtype = call.operator.output_dtypes[0]
    return Fact(dtype, (2,) if dtype == "string" else (), None, contents)


def parts(fact: Fact, kind: str) -> tuple[Fact, ...]:
    return fact.contents.parts if fact.contents and fact.contents.kind == kind else ()


def partial_shape(declared: TensorType) -> PartialShape:
    if declared.shape is None:
        return None
    return tuple([axis if isinstance(axis, int) else None for axis in declared.shape])


def shape_attribute(call: Call, name: str) -> PartialShape:
    return partial_shape(call.attrs.tensor_type(name, TensorType()))


def is_complete(shape: PartialShape) -> bool:
    return shape is not None and None not in shape


def narrowed(shape: PartialShape, enforced: PartialShape) -> PartialShape:
    """The shape of a tensor that a kernel has found to fit `enforced`."""
    if shape is None or enforced is None or len(shape) != len(enforced):
        return shape if enforced is None else enforced
    return tuple([found if wanted is None else wanted for found, wanted in zip(shape, enforced)])


def require_fit(call: Call, index: int, enforced: PartialShape, what: str, skip: int = 0) -> None:
    """Demand that an input, less its first `skip` axes, has the sizes that are known in `enforced`."""
    if enforced is not None and (skip or call.input(index).shape != enforced):
        require_same(call.shape(index, skip + len(enforced))[skip:], enforced, what)


def require_same(shape: Sequence[Axis], other: Sequence[Axis], what: str) -> None:
    require_rank(shape, len(other))
    for found, wanted in zip(shape, other):
        if found is not None and wanted is not None:
            same_size(found, wanted, what=what)


def stacked(count: Axis, shape: PartialShape) -> PartialShape:
    return None if shape is None else (count, *shape)


def row(call: Call, index: int) -> Fact:
    """One slice of an input along its first axis."""
    fact = call.input(index)
    if fact.shape is None:
        return Fact(fact.dtype)
    require_rank(fact.shape, 1, or_more=True)
    return Fact(fact.dtype, fact.shape[1:])
