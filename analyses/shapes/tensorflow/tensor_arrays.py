"""TensorArrays and stacks: mutable, but gone when the run ends, so they keep its symbols.

An array's handle carries its size, unless it can grow. An element that was never written reads as zeros.
Reads and writes also fail for their order, such as a second write to one place, so they are not complete.
"""

from typing import Final

from analyses.shapes.algebra import lowest, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import same_size
from analyses.shapes.facts import ELSEWHERE, UNKNOWN, Axis, Contents, Fact, Site
from analyses.shapes.patterns import scalars
from analyses.shapes.state import handle_to, sites_of
from analyses.shapes.tensorflow.handles import (
    PartialShape,
    handle,
    is_complete,
    narrowed,
    parts,
    require_dtype,
    require_fit,
    require_lengths,
    require_row_indices,
    row,
    shape_attribute,
    stacked,
)
from analyses.shapes.tensorflow.operands import scalar_size, unchanged

rules = ShapeRules("tensorflow")

_GRADIENT: Final = "array gradient"


def _all_versions(*verbs: str) -> list[str]:
    return [f"TensorArray{verb}{version}" for verb in verbs for version in ("", "V2", "V3")]


def _size(call: Call) -> Axis:
    size = parts(call.input(0), "array")
    return size[0].shape[0] if size and size[0].shape else None


def _require_places(call: Call, rank: int) -> None:
    """Input 1 has indices into the array."""
    call.shape(1, rank)
    size = _size(call)
    call.require_elements(1, 0, None if size is None else size - 1, "an index must lie within the array")


def _element(call: Call) -> Fact:
    if len(sites := sites_of(call.input(0))) == 1:
        for declared in next(iter(sites)).declared:
            require_dtype(call, "dtype", declared.dtype)
    found = call.state.read(call.input(0))
    return found[0] if found else UNKNOWN


def _put(call: Call, item: Fact) -> None:
    """Values are not kept, since zeros and sums of gradients are read too."""
    for site in sites_of(call.input(0)) - {ELSEWHERE}:
        shape = narrowed(item.shape, site.declared[0].shape if site.declared else None)
        call.state.store(site, (Fact(item.dtype, shape),))


def _declared(call: Call) -> list[PartialShape]:
    return [site.declared[0].shape if site.declared else None for site in sites_of(call.input(0))]


@rules.register(*_all_versions(""), complete=True)
def _array(call: Call) -> Outputs:
    size = scalar_size(call, 0)
    declared = Fact(call.attrs.text("dtype"), shape_attribute(call, "element_shape"))
    site = call.state.allocate("array", (declared,), outlives_run=False)
    if is_complete(declared.shape):
        call.state.store(site, site.declared)
    length = Fact(None, (None if call.attrs.flag("dynamic_size", False) else size,))
    return [handle(call, handle_to(site, length)), Fact(None, ())][: call.output_count]


@rules.register(*_all_versions("Grad"), "TensorArrayGradWithShape")
def _gradient(call: Call) -> Outputs:
    """All nodes with one `source` get the same array, which starts as zeros like the original's elements."""
    original, source = call.input(0), call.attrs.text("source")
    prepends = call.has(2)
    sites = set()
    for site in sites_of(original):
        if site != ELSEWHERE:
            shape = None if prepends or not site.declared else site.declared[0].shape
            site = Site(_GRADIENT, f"{site.key}/{source}", (Fact(None, shape),), outlives_run=False)
        sites.add(site)
    gradient = handle(call, Contents("array", parts(original, "array"), frozenset(sites)))
    call.state.write(gradient, (UNKNOWN if prepends else _element(call),))
    return [gradient, Fact(None, ())][: call.output_count]


@rules.register(*_all_versions("Read"))
def _read(call: Call) -> Outputs:
    _require_places(call, 0)
    return _element(call)


@rules.register(*_all_versions("Write"))
def _write(call: Call) -> Outputs:
    _require_places(call, 0)
    if len(declared := _declared(call)) == 1:
        require_fit(call, 2, declared[0], "the sizes of an element and of its declaration")
    _put(call, call.input(2))
    return call.like(-1)


@rules.register(*_all_versions("Scatter"), "TensorArrayUnpack")
def _scatter(call: Call) -> Outputs:
    if len(call.inputs) == 4:
        _require_places(call, 1)
        require_row_indices(call, 2, 1)
        if len(declared := _declared(call)) == 1 and lowest(call.shape(1, 1)[0]) > 0:
            require_fit(call, 2, declared[0], "the sizes of a row and of its declaration", skip=1)
    _put(call, row(call, -2))
    return call.like(-1)


@rules.register(*_all_versions("Split"))
def _split(call: Call) -> Outputs:
    require_lengths(call, 1, 2)
    if (size := _size(call)) is not None:
        same_size(size, call.shape(2, 1)[0], what="the size of the array and the number of lengths")
    lengths = set(call.input(2).elements or ())
    length = lengths.pop() if len(lengths) == 1 else None
    item = row(call, 1)
    _put(call, Fact(item.dtype, stacked(length if isinstance(length, int) else None, item.shape)))
    return call.like(-1)


@rules.register(*_all_versions("Gather"), "TensorArrayPack")
def _gather(call: Call) -> Outputs:
    if has_indices := len(call.inputs) == 3:
        _require_places(call, 1)
    count = call.shape(1, 1)[0] if has_indices else _packed_size(call)
    wanted = shape_attribute(call, "element_shape")
    # The array learns the shape that is asked of it, and from then on can make zeros of it.
    if any(is_complete(narrowed(wanted, declared)) for declared in _declared(call)):
        _put(call, Fact(call.attrs.text("dtype"), wanted))
    return stacked(count, narrowed(_element(call).shape, wanted))


def _packed_size(call: Call) -> Axis:
    """Of a gradient array, only the part that was scattered or split into is packed."""
    return None if any(site.kind == _GRADIENT for site in sites_of(call.input(0))) else _size(call)


@rules.register(*_all_versions("Concat"))
def _concat(call: Call) -> Outputs:
    count = _packed_size(call)
    wanted = stacked(None, shape_attribute(call, "element_shape_except0"))
    shape = narrowed(_element(call).shape, wanted)
    rows = None if count is None or not shape or shape[0] is None else count * shape[0]
    return [Fact(None, (rows, *shape[1:]) if shape else None), Fact(None, (count,))]


@rules.register(*_all_versions("Size"), complete=True)
def _array_size(call: Call) -> Outputs:
    size = _size(call)
    return Fact("int32", (), (unknown() if size is None else size,))


@rules.register("Stack", "StackV2", complete=True)
def _stack(call: Call) -> Outputs:
    if call.has(0):
        call.shape(0, 0)
    return handle(call, handle_to(call.state.allocate("stack", (UNKNOWN,), outlives_run=False)))


@rules.register("StackPush", "StackPushV2")
def _push(call: Call) -> Outputs:
    call.state.write(call.input(0), (call.input(1),))
    return unchanged(call, 1)


rules.register("StackPop", "StackPopV2")(_element)
rules.register(*_all_versions("Close"), "StackClose", "StackCloseV2", complete=True)(scalars)
