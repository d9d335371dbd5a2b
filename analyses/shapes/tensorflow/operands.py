"""Ways of reading a call that several families share."""

from itertools import groupby

from analyses.shapes.algebra import Size, equals, lowest, unknown
from analyses.shapes.call import Call
from analyses.shapes.demands import may_fail, require, same_size
from analyses.shapes.facts import Axis, Fact, Shape
from analyses.shapes.state import is_reference
from graph.limits import MAX_RANK

_BROADCAST_RUNS = 5


def result_dtype(call: Call) -> str | None:
    return call.operator.output_dtypes[0] or call.input(0).dtype


def reported(call: Call, sizes: tuple[Axis, ...] | None) -> tuple[Axis, ...] | None:
    """The kernels fail from the largest int32 on, so nothing wraps around. Symbols are taken to be less."""
    if result_dtype(call) == "int32":
        for size in filter(None, sizes or ()):
            require(lowest(size) < 2**31 - 1, "a size must fit in int32", size)
    return sizes


def unchanged(call: Call, index: int = 0) -> Fact:
    """Only the Ref ops pass on a reference to a variable."""
    return call.like(index) if is_reference(call.input(index)) else call.forward(index)


def integer(call: Call, index: int) -> Size:
    return call.integers(index, 1)[0]


def constant_if_known(call: Call, index: int) -> int | None:
    """For an axis or the like, which cannot be checked unless it is a number."""
    if isinstance(value := integer(call, index), int):
        return value
    may_fail(f"input {index} is not a constant")
    return None


def axes_if_known(call: Call, index: int) -> tuple[int, ...] | None:
    if (axes := call.constants_if_known(index)) is None:
        may_fail(f"input {index} is not a constant")
    return axes


def scalar_if_known(call: Call, index: int) -> int | None:
    call.shape(index, 0)
    return constant_if_known(call, index)


def scalar_size(call: Call, index: int) -> Size:
    call.shape(index, 0)
    return call.sizes(index, 1)[0]


def vector_sizes(call: Call, index: int) -> Shape:
    call.shape(index, 1)
    return call.sizes(index)


def require_flat(call: Call, index: int) -> None:
    rank = call.rank(index) or 0
    require(rank < 2, f"input {index} must have rank 0 or 1", rank, code="rank-mismatch")


def vector_length(call: Call, index: int) -> Size:
    return call.shape(index, 1)[0]


def shape_of_rank(call: Call, rank: Size) -> Shape:
    """The shape of input 0, whose rank is the length of another input."""
    if isinstance(rank, int) and rank <= MAX_RANK:
        return call.shape(0, rank)
    shape = call.shape(0)
    same_size(len(shape), rank, what="the rank and the number of entries given for its axes")
    return shape


def require_single(call: Call, index: int) -> None:
    """Many kernels take a vector of one element where their documentation asks for a scalar."""
    for size in call.shape_if_ranked(index) or ():
        require(equals(size, 1), f"input {index} must have one element", size)


def may_fail_above(limit: int, rank: int) -> None:
    """Many kernels are compiled once for each rank up to a limit, which differs among releases."""
    if rank > limit:
        may_fail(f"the kernel may refuse more than {limit} axes")


def may_fail_to_broadcast(*shapes: tuple[Axis, ...]) -> None:
    """Kernels merge neighbouring axes that stretch alike, and take five such runs."""
    if (rank := max(map(len, shapes))) <= _BROADCAST_RUNS:
        return
    kinds = [
        axis if None in sizes or len(set(sizes) - {1}) > 1 else tuple([size == 1 for size in sizes])
        for axis, sizes in enumerate(zip(*[(1,) * (rank - len(shape)) + shape for shape in shapes]))
        if set(sizes) != {1}
    ]
    may_fail_above(_BROADCAST_RUNS, len(list(groupby(kinds))))


def unknown_shape(rank: int) -> Shape:
    return tuple([unknown() for _ in range(rank)])


def common_rank(call: Call, indices: range) -> int | None:
    """The first rank that is known among inputs that must all have the same."""
    return next((rank for rank in map(call.rank, indices) if rank is not None), None)
