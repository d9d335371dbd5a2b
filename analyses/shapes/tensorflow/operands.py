"""Ways of reading a call that several families share."""

from analyses.shapes.algebra import Size, equals, unknown
from analyses.shapes.call import Call
from analyses.shapes.demands import require
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.state import dereferenced


def result_dtype(call: Call) -> str | None:
    return call.operator.output_dtypes[0] or call.input(0).dtype


def unchanged(call: Call, index: int = 0) -> Fact:
    fact = call.input(index)
    return call.forward(index) if dereferenced(fact) is fact else call.like(index)


def integer(call: Call, index: int) -> Size:
    return call.integers(index, 1)[0]


def constant_if_known(call: Call, index: int) -> int | None:
    value = integer(call, index)
    return value if isinstance(value, int) else None


def vector_length(call: Call, index: int) -> Size:
    return call.shape(index, 1)[0]


def require_single(call: Call, index: int) -> None:
    """Many kernels take a vector of one element where their documentation asks for a scalar."""
    for size in call.shape_if_ranked(index) or ():
        require(equals(size, 1), f"input {index} must have one element", size)


def unknown_shape(rank: int) -> Shape:
    return tuple([unknown() for _ in range(rank)])


def common_rank(call: Call, indices: range) -> int | None:
    """The first rank that is known among inputs that must all have the same."""
    return next((rank for rank in map(call.rank, indices) if rank is not None), None)
