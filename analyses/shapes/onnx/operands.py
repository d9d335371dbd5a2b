"""Questions that the rules of several ONNX families ask of an op's operands."""

from analyses.shapes.algebra import Size, differs, equals
from analyses.shapes.algebra.periodic import is_impossible
from analyses.shapes.call import Call
from analyses.shapes.demands import may_fail, require, same_shape
from analyses.shapes.facts import Shape
from analyses.shapes.functions import product


def expect(call: Call, index: int, shape: Shape, what: str) -> Shape:
    """Demand this shape of an input, if it is given. Returns the most telling size for each axis."""
    return same_shape(shape, call.shape(index, len(shape)), what=what) if call.has(index) else shape


def expect_unless_empty(call: Call, index: int, size: Size, result: Shape, what: str) -> None:
    """Demand this many elements of an input that the kernel only looks at when it has a result to fill."""
    if call.has(index) and call.rank(index) is not None and (found := product(call.shape(index))) != size:
        require(equals(found, size) | equals(product(result), 0), f"{what} must be equal", size, found)


def expect_scalar(call: Call, *indices: int) -> None:
    """Demand that each of these inputs, if it is given, is a scalar or a vector of one element."""
    for index in filter(call.has, indices):
        if shape := call.shape_if_ranked(index):
            require(len(shape) == 1, f"input {index} must have rank 0 or 1", len(shape), code="rank-mismatch")
            require(equals(shape[0], 1), f"input {index} must have 1 element", shape[0])


def may_fail_unless_scalar(call: Call, *indices: int) -> None:
    """For scalars in whose place onnxruntime takes some other shapes."""
    if any(call.rank(index) != 0 for index in filter(call.has, indices)):
        may_fail("an input that should be a scalar is not")


def may_fail_if_left_out(call: Call, index: int) -> None:
    """For a last input that onnxruntime misses if it has an empty name, rather than none."""
    if index < len(call.inputs) and not call.has(index):
        may_fail("an input is left out by an empty name")


def may_fail_if_unknown(call: Call, *indices: int) -> None:
    """For inputs whose elements the op checks."""
    for fact in map(call.input, filter(call.has, indices)):
        if 0 not in (fact.shape or ()) and None in (fact.elements or (None,)):
            may_fail("a value that it checks is not known")


def size_vector(call: Call, index: int, count: int | None = None) -> Shape:
    """Like `call.sizes`, for an input that must have rank 1."""
    call.shape(index, 1)
    may_fail_if_unknown(call, index)
    return call.sizes(index, count)


def switch(call: Call, name: str) -> bool:
    """A flag that is off by default, and for which no other number than 1 means "on"."""
    number = call.attrs.integer(name, 0)
    require(number in (0, 1), f"attribute {name!r} must be 0 or 1", number, code="bad-attribute")
    return bool(number)


def positive(call: Call, name: str, default: int | None = None) -> int:
    number = call.attrs.integer(name, default)
    require(number > 0, f"attribute {name!r} must be positive", number, code="bad-attribute")
    return number


def note_difference(call: Call, reason: str) -> None:
    """The specification, or onnx's own inference, gives another shape than onnxruntime's kernel."""
    call.depends_on_runtime(f"other runtimes may give another shape: {reason}")


def compare_runtimes(call: Call, reason: str, size: Size, *others: Size) -> None:
    """Like `note_difference`, but only if the kernel's `size` can differ from one of theirs."""
    if not all(other == size or is_impossible(differs(size, other)) for other in others):
        note_difference(call, reason)
