"""Questions that the rules of several ONNX families ask of an op's operands."""

from analyses.shapes.algebra import Size, differs, equals
from analyses.shapes.algebra.periodic import is_impossible
from analyses.shapes.call import Call
from analyses.shapes.demands import require, same_shape
from analyses.shapes.facts import Shape
from analyses.shapes.functions import product


def expect(call: Call, index: int, shape: Shape, what: str) -> Shape:
    """Demand this shape of an input, if it is given. Returns the most telling size for each axis."""
    return same_shape(shape, call.shape(index, len(shape)), what=what) if call.has(index) else shape


def expect_unless_empty(call: Call, index: int, size: Size, result: Shape, what: str) -> None:
    """Demand this many elements of an input that the kernel only looks at when it has a result to fill."""
    if call.has(index) and call.rank(index) is not None and (found := product(call.shape(index))) != size:
        require(equals(found, size) | equals(product(result), 0), f"{what} must be equal", size, found)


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
