"""Questions that the rules of several ONNX families ask of an op's operands."""

from analyses.shapes.algebra import Size, equals, unknown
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


def agreed(specified: Size, computed: Size) -> Size:
    """A size on which the specification and onnxruntime may differ."""
    return specified if equals(specified, computed).holds else unknown()
