"""Lookup tables. A handle carries the shapes of one key and of one value, which never change."""

from analyses.shapes.algebra import unknown
from analyses.shapes.call import Call, Outputs, ShapeRules, complete
from analyses.shapes.demands import require_rank
from analyses.shapes.facts import Contents, Fact
from analyses.shapes.functions import product
from analyses.shapes.patterns import scalars
from analyses.shapes.tensorflow.handles import handle, parts, shape_attribute, stacked

rules = ShapeRules("tensorflow")


def _every_form(*tables: str) -> list[str]:
    return [form.format(table) for table in tables for form in ("{}", "{}V2", "Anonymous{}")]


@rules.register(*_every_form("HashTable", "MutableHashTable", "MutableHashTableOfTensors"))
def _table(call: Call) -> Outputs:
    value = shape_attribute(call, "value_shape") if "value_shape" in call.attrs else ()
    return handle(call, Contents("table", (Fact(None, ()), Fact(None, value))))


@rules.register(*_every_form("MutableDenseHashTable"))
def _dense_table(call: Call) -> Outputs:
    shapes = Fact(None, call.input(0).shape), Fact(None, shape_attribute(call, "value_shape"))
    return handle(call, Contents("dense table", shapes))


@rules.register("LookupTableFind", "LookupTableFindV2")
def _find(call: Call) -> Outputs:
    table = call.input(0)
    key, value = parts(table, "table") or parts(table, "dense table") or (Fact(), Fact())
    if key.shape is None or value.shape is None:
        return None
    if key.shape == value.shape == ():
        return call.like(1)
    keys = call.shape(1)
    require_rank(keys, len(key.shape), or_more=True)
    return keys[: len(keys) - len(key.shape)] + value.shape


@rules.register("LookupTableExport", "LookupTableExportV2")
def _export(call: Call) -> Outputs:
    count = unknown()
    if buckets := parts(call.input(0), "dense table"):
        widths = [None if part.shape is None else product(complete(part.shape)) for part in buckets]
        return [Fact(None, (count, width)) for width in widths]
    return [Fact(None, stacked(count, part.shape)) for part in parts(call.input(0), "table")]


rules.update(
    {
        "InitializeTable InitializeTableV2 InitializeTableFromDataset InitializeTableFromTextFile "
        "InitializeTableFromTextFileV2 LookupTableImport LookupTableImportV2 LookupTableInsert "
        "LookupTableInsertV2 LookupTableRemoveV2 LookupTableSize LookupTableSizeV2": scalars
    }
)
