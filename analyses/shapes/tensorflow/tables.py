"""Lookup tables. A handle carries the shapes of one key and of one value, which never change."""

from analyses.shapes.algebra import unknown
from analyses.shapes.call import Call, Outputs, ShapeRules, complete
from analyses.shapes.demands import may_fail, require_rank
from analyses.shapes.facts import Contents, Fact
from analyses.shapes.functions import product
from analyses.shapes.patterns import pattern, scalars
from analyses.shapes.tensorflow.handles import (
    PartialShape,
    handle,
    is_complete,
    parts,
    require_fit,
    require_same,
    shape_attribute,
    stacked,
)

rules = ShapeRules("tensorflow", complete=True)


def _every_form(*tables: str) -> list[str]:
    return [form.format(table) for table in tables for form in ("{}", "{}V2", "Anonymous{}")]


@rules.register(*_every_form("HashTable", "MutableHashTable", "MutableHashTableOfTensors"))
def _table(call: Call) -> Outputs:
    value = shape_attribute(call, "value_shape") if "value_shape" in call.attrs else ()
    if "value_shape" in call.attrs and (not is_complete(value) or len(value or ()) != 1):
        may_fail("the kernel may need each value to be a vector")
    return handle(call, Contents("table", (Fact(None, ()), Fact(None, value))))


@rules.register(*_every_form("MutableDenseHashTable"), complete=False)
def _dense_table(call: Call) -> Outputs:
    shapes = Fact(None, call.input(0).shape), Fact(None, shape_attribute(call, "value_shape"))
    return handle(call, Contents("dense table", shapes))


def _values_for_keys(call: Call) -> tuple[PartialShape, PartialShape]:
    """The shapes of one value, and of those for all the keys in input 1."""
    table = call.input(0)
    key, value = parts(table, "table") or parts(table, "dense table") or (Fact(), Fact())
    if not parts(table, "table"):
        may_fail("the table is not known, or is a dense one")
    if key.shape is None or value.shape is None or (keys := call.shape_if_ranked(1)) is None:
        return value.shape, None
    require_rank(keys, len(key.shape), or_more=True)
    return value.shape, keys[: len(keys) - len(key.shape)] + value.shape


@rules.register("LookupTableFind", "LookupTableFindV2")
def _find(call: Call) -> Outputs:
    """There is one default, or one for each key."""
    value, values = _values_for_keys(call)
    if value is not None and values is not None and (default := call.shape_if_ranked(2)) is not None:
        require_same(
            default, value if len(default) == len(value) else values, "the sizes of values and defaults"
        )
    return call.like(1) if [part.shape for part in parts(call.input(0), "table")] == [(), ()] else values


@rules.register("LookupTableInsert", "LookupTableInsertV2", "LookupTableImport", "LookupTableImportV2")
def _insert(call: Call) -> Outputs:
    values = _values_for_keys(call)[1] if parts(call.input(0), "table") else None
    if values is None or len(values) > 1:
        may_fail("the kernel may need a vector of keys")
    if values is not None:
        require_fit(call, 2, values, "the sizes of the keys and the values")
    return []


@rules.register("LookupTableExport", "LookupTableExportV2")
def _export(call: Call) -> Outputs:
    count = unknown()
    if buckets := parts(call.input(0), "dense table"):
        widths = [None if part.shape is None else product(complete(part.shape)) for part in buckets]
        return [Fact(None, (count, width)) for width in widths]
    return [Fact(None, stacked(count, part.shape)) for part in parts(call.input(0), "table")]


rules.update(
    {
        "InitializeTable InitializeTableV2": pattern("_ [key] [key] ->"),
        "InitializeTableFromTextFile InitializeTableFromTextFileV2": pattern("_ [] ->"),
        "LookupTableSize LookupTableSizeV2": scalars,
    }
)
rules.register("InitializeTableFromDataset", "LookupTableRemoveV2", complete=False)(scalars)
