"""The multiply-adds of each kind of product, free of any format."""

from collections.abc import Iterator, Sequence

from analyses.shapes import Shape, Size, functions, recorded_demands
from analyses.shapes.algebra import product_of, sum_of


def matmul(left: Shape, result: Shape, transposed: bool = False) -> Size:
    """Each element of the result sums along the last axis of `left`, or along the one before."""
    return product_of([*result, left[-2 if transposed and len(left) > 1 else -1]])


def convolution(places: Shape, window: Shape) -> Size:
    """Each element of the result, or if transposed of the input, meets one filter's `window`."""
    return product_of([*places, *window])


def attention(queries: Shape, keys: Size, key_size: Size, value_size: Size) -> Size:
    """Each query scores all keys, masked or not, and then mixes as many values."""
    return product_of([*queries, keys, key_size + value_size])


def dense(rows: Shape, *matrices: Size) -> Size:
    """Each row, such as a token or a step of one sequence, meets each element of some matrices once."""
    return product_of([*rows, sum_of(matrices)])


def einsum(equation: str, shapes: Sequence[Shape]) -> Size:
    """Operands are multiplied from left to right. An axis that only one of a pair needs is summed first."""
    inputs, arrow, output = "".join(equation.split()).partition("->")
    operands = [dict(_axes(text, shape)) for text, shape in zip(inputs.split(","), shapes)]
    kept = set(output) if arrow else {".", *(letter for letter in inputs if inputs.count(letter) == 1)}
    left, counts = operands[0], []
    for done, right in enumerate(operands[1:], 2):
        later = {axis for axis in left | right if axis[0] in kept or any(axis in x for x in operands[done:])}
        with recorded_demands():
            shared = {x: functions.broadcast((left[x],), (right[x],))[0] for x in left if x in right}
        sizes = {axis: size for axis, size in (left | right).items() if axis in later} | shared
        counts.append(product_of(sizes.values()))
        left = {axis: size for axis, size in sizes.items() if axis in later}
    return sum_of(counts)


def _axes(subscripts: str, shape: Shape) -> Iterator[tuple[str, Size]]:
    """Those of an ellipsis are named by their places from its end."""
    before, _, after = subscripts.partition("...")
    batch = [f".{place}" for place in range(len(shape) - len(before + after), 0, -1)]
    return zip([*before, *batch, *after], shape)
