"""Optionals and TensorMaps, and sums and zeros of any immutable container.

An optional's value is one fact that holds its components. A map's parts are the join of its values and the
join of its keys.
"""

from collections.abc import Sequence
from functools import reduce

from analyses.shapes.algebra import unknown
from analyses.shapes.call import Call, Output, Outputs, ShapeRules
from analyses.shapes.containers import OptionalContents, container
from analyses.shapes.facts import DEAD, UNKNOWN, Contents, Fact
from analyses.shapes.lattice import join
from analyses.shapes.patterns import pattern
from analyses.shapes.state import dereferenced
from analyses.shapes.tensorflow.handles import narrowed, partial_shape, parts, require_one_container, stacked

rules = ShapeRules("tensorflow")


def optional(components: Sequence[Fact], is_present: bool | None) -> Fact:
    payload = DEAD if is_present is False else container("components", *map(dereferenced, components))
    return OptionalContents(payload, is_present).fact()


def declared_outputs(call: Call) -> list[Fact]:
    """Iterators and optionals fail on an element that does not fit `output_shapes`."""
    dtypes, shapes = call.attrs.texts("output_types"), call.attrs.tensor_types("output_shapes")
    return [Fact(dtype, partial_shape(shape)) for dtype, shape in zip(dtypes, shapes)]


def summed(facts: Sequence[Fact]) -> Fact:
    """The sum of containers, or the zeros like one: the same structure with other numbers in it."""
    fact = reduce(join, facts)
    if fact.dead:
        return fact
    contents = fact.contents
    if contents is None or contents.kind not in ("list", "optional", "components"):
        return Fact(fact.dtype, fact.shape)
    payload = len(contents.parts) if contents.kind == "components" else 1
    held = (*[summed([part]) for part in contents.parts[:payload]], *contents.parts[payload:])
    return Fact(fact.dtype, fact.shape, None, Contents(contents.kind, held))


@rules.register("OptionalGetValue")
def _get_value(call: Call) -> Outputs:
    held = OptionalContents.of(call.input(0))
    components = parts(held.value, "components") if held else ()
    declared = declared_outputs(call)
    if len(components) != len(declared):
        return declared
    return [fact.with_shape(narrowed(fact.shape, wanted.shape)) for fact, wanted in zip(components, declared)]


@rules.register("OptionalHasValue", complete=True)
def _has_value(call: Call) -> Output:
    require_one_container(call)
    held = OptionalContents.of(call.input(0))
    return Fact("bool", (), (held.is_present,)) if held else ()


def _entries(call: Call) -> tuple[Fact, ...]:
    require_one_container(call)
    return parts(call.input(0), "map") or (UNKNOWN, UNKNOWN)


@rules.register("TensorMapInsert", complete=True)
def _insert(call: Call) -> Outputs:
    value, key = _entries(call)
    return container("map", join(value, dereferenced(call.input(2))), join(key, dereferenced(call.input(1))))


@rules.register("TensorMapLookup")
def _lookup(call: Call) -> Output:
    value = _entries(call)[0]
    return None if value.dead else value


rules.update(
    {
        "OptionalFromValue": lambda call: optional(call.inputs, is_present=True),
        "OptionalNone": lambda call: optional((), is_present=False),
        "EmptyTensorMap": lambda call: container("map", DEAD, DEAD),
        "TensorMapHasKey TensorMapSize": pattern("[] -> []"),
    },
    complete=True,
)
rules.update(
    {
        "TensorMapErase": lambda call: call.forward(0),
        "TensorMapStackKeys": lambda call: stacked(unknown(), _entries(call)[1].shape),
    }
)
