"""What the families with state share: handles, and shapes that a kernel holds tensors to."""

from collections.abc import Sequence
from typing import TypeAlias

from analyses.shapes.call import Call
from analyses.shapes.demands import ShapeError, may_fail, require_rank, same_size
from analyses.shapes.facts import Axis, Contents, Fact
from analyses.shapes.tensorflow.operands import require_single
from graph import TensorType

PartialShape: TypeAlias = tuple[Axis, ...] | None

_UNDECLARED = TensorType()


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
    return partial_shape(call.attrs.tensor_type(name, _UNDECLARED))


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


def require_dtype(call: Call, attribute: str, held: str | None) -> None:
    """An op that names the dtype of some state must name the one that it has."""
    if held and (wanted := call.attrs.text(attribute, held)) != held:
        raise ShapeError(f"{attribute} must be {held}, found {wanted}", "dtype-mismatch")


def require_one_container(call: Call, index: int = 0) -> None:
    require_single(call, index)
    if call.rank(index):
        may_fail("the kernel may take only a scalar container")


def require_lengths(call: Call, split: int, lengths: int) -> None:
    """One input is cut along its first axis into parts of the lengths that another gives."""
    call.shape(lengths, 1)
    if call.input(lengths).elements is None:
        may_fail("the lengths may not add up to the first axis")
    elif call.rank(split):
        total = sum(call.sizes(lengths))
        same_size(call.shape(split)[0], total, what="the first axis and the sum of the lengths")


def require_row_indices(call: Call, rows: int, indices: int) -> None:
    (count,) = call.shape(indices, 1)
    if call.rank(rows):
        same_size(count, call.shape(rows)[0], what="the numbers of indices and of rows")


def stacked(count: Axis, shape: PartialShape) -> PartialShape:
    return None if shape is None else (count, *shape)


def row(call: Call, index: int) -> Fact:
    """One slice of an input along its first axis."""
    fact = call.input(index)
    if fact.shape is None:
        return Fact(fact.dtype)
    require_rank(fact.shape, 1, or_more=True)
    return Fact(fact.dtype, fact.shape[1:])
