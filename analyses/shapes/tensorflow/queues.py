"""Queues, barriers, staging areas, and the readers that take their work from a queue."""

from collections.abc import Sequence

from analyses.shapes.algebra import Size, highest, lowest, unknown
from analyses.shapes.call import Call, Output, Outputs, ShapeRule, ShapeRules
from analyses.shapes.demands import require, same_size
from analyses.shapes.facts import ELSEWHERE, UNKNOWN, Contents, Fact, Site
from analyses.shapes.lattice import join_shapes
from analyses.shapes.patterns import scalars
from analyses.shapes.state import handle_to, sites_of
from analyses.shapes.tensorflow.handles import (
    handle,
    narrowed,
    partial_shape,
    parts,
    require_fit,
    row,
    stacked,
)

rules = ShapeRules("tensorflow")


def _both_versions(ops: str) -> list[str]:
    return [op + version for op in ops.split() for version in ("", "V2")]


def _components(call: Call) -> list[Fact]:
    dtypes = call.attrs.texts("component_types", ())
    shapes = [partial_shape(shape) for shape in call.attrs.tensor_types("shapes", ())] or [None] * len(dtypes)
    require(len(shapes) == len(dtypes), "each component needs one shape", len(shapes), code="bad-attribute")
    return [Fact(dtype, shape) for dtype, shape in zip(dtypes, shapes)]


@rules.register(*_both_versions("FIFOQueue PaddingFIFOQueue RandomShuffleQueue PriorityQueue"))
def _queue(call: Call) -> Outputs:
    declared = _components(call)
    if call.operator.type.startswith("Priority"):
        declared.insert(0, Fact("int64", ()))
    return handle(
        call, handle_to(call.state.allocate("queue", declared, shared_name=call.state.shared_name()))
    )


@rules.register(*_both_versions("QueueEnqueue QueueEnqueueMany"))
def _enqueue(call: Call) -> Outputs:
    many, inputs = "Many" in call.operator.type, range(1, len(call.inputs))
    items = [row(call, index) if many else call.input(index) for index in inputs]
    if many and (counts := [call.shape(index)[0] for index in inputs if call.rank(index)]):
        same_size(*counts, what="the components' batch sizes")
    sites = sites_of(call.input(0))
    if len(sites) == 1 and ELSEWHERE not in sites:
        _require_components(call, next(iter(sites)), skip=int(many))
    for site in sites:
        if len(site.declared) == len(items):
            fitted = [item.with_shape(narrowed(item.shape, d.shape)) for item, d in zip(items, site.declared)]
            call.state.store(site, fitted)
    return []


def _require_components(call: Call, site: Site, skip: int) -> None:
    count = len(site.declared)
    require(len(call.inputs) == count + 1, f"the queue has {count} components", len(call.inputs) - 1)
    for index, declared in enumerate(site.declared, 1):
        found = call.input(index).dtype
        need = f"input {index} must be {declared.dtype}, found {found}"
        require(found in (None, declared.dtype), need, code="dtype-mismatch")
        require_fit(call, index, declared.shape, "the sizes of a component and of its declaration", skip)


def _dequeue(call: Call) -> list[Fact]:
    return list(call.state.read(call.input(0)) or ())[: call.output_count]


def _at_most(count: Size) -> Size:
    """A batch that is cut short where its source runs out, though never to nothing."""
    return unknown(min(max(lowest(count), 0), 1), max(highest(count), 0))


@rules.register(*_both_versions("QueueDequeueMany QueueDequeueUpTo"))
def _dequeue_many(call: Call) -> Outputs:
    (count,) = call.sizes(1, 1)
    shapes = [item.shape for item in _dequeue(call)]
    if lowest(count) <= 0:
        # An empty batch is made from the declaration, with 0 for the axes that a padding queue leaves open.
        for site in sites_of(call.input(0)):
            empty = [d.shape and tuple([axis or 0 for axis in d.shape]) for d in site.declared]
            shapes = list(map(join_shapes, shapes, empty))
    batch = _at_most(count) if "UpTo" in call.operator.type else count
    return [Fact(None, stacked(batch, shape)) for shape in shapes]


@rules.register("BarrierTakeMany")
def _take_many(call: Call) -> Outputs:
    (count,) = call.sizes(1, 1)
    batch = unknown(0, highest(count)) if call.attrs.flag("allow_small_batch", False) else count
    values = parts(call.input(0), "barrier")[: call.output_count - 2]
    outputs: list[Output] = [(batch,), (batch,), *[stacked(batch, value.shape) for value in values]]
    return outputs


def _staged(call: Call, positions: Sequence[int]) -> list[Site]:
    """A staging area has no handle: the ops that use it name it. Each component is a site of its own."""
    kind = call.operator.type.partition("Map")[0] + "map" if "Map" in call.operator.type else "stage"
    return [Site(kind, f"{call.state.shared_name()}/{position}", (UNKNOWN,)) for position in positions]


@rules.register("Stage", "MapStage", "OrderedMapStage")
def _stage(call: Call) -> Outputs:
    every = range(len(call.attrs.texts("dtypes")))
    is_map = call.operator.type != "Stage"
    positions = call.constants_if_known(1) if is_map else every
    given = call.inputs[2:] if is_map else call.inputs
    values = given if positions else [UNKNOWN] * len(every)
    for site, value in zip(_staged(call, positions or every), values):
        call.state.store(site, (value,))
    return []


def _unstage(indices: int | None, keys: int = 0) -> ShapeRule:
    def rule(call: Call) -> Outputs:
        count = call.output_count - keys
        positions = range(count) if indices is None else call.constants(indices)[:count]
        return [UNKNOWN] * keys + [call.state.load((site,))[0] for site in _staged(call, positions)]

    return rule


rules.update(
    {
        "QueueDequeue QueueDequeueV2": _dequeue,
        "Unstage StagePeek": _unstage(None),
        "MapUnstage MapPeek OrderedMapUnstage OrderedMapPeek": _unstage(1),
        "MapUnstageNoKey OrderedMapUnstageNoKey": _unstage(0, keys=1),
        "Barrier": lambda call: handle(call, Contents("barrier", tuple(_components(call)))),
        "FakeQueue": lambda call: handle(call, call.input(0).contents),
        "BarrierClose BarrierIncompleteSize BarrierInsertMany BarrierReadySize StageClear StageSize MapClear "
        "MapIncompleteSize MapSize OrderedMapClear OrderedMapIncompleteSize OrderedMapSize": scalars,
    }
)
rules.register(
    "LMDBReader",
    *_both_versions("FixedLengthRecordReader IdentityReader TextLineReader TFRecordReader WholeFileReader"),
    complete=True,
)(handle)
rules.register(*_both_versions("ReaderReadUpTo"))(lambda call: [Fact(None, (unknown(),))] * 2)
rules.register(*_both_versions("ReaderRead ReaderRestoreState ReaderSerializeState"))(scalars)
rules.register(
    *_both_versions(
        "QueueClose QueueIsClosed QueueSize ReaderNumRecordsProduced ReaderNumWorkUnitsCompleted ReaderReset"
    ),
    complete=True,
)(scalars)
