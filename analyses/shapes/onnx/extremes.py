"""The extremes of the results of ONNX's ops."""

from analyses.shapes.extremes import computing, moving
from analyses.shapes.extremes.query import ExtremeRules, Extremes, Query
from analyses.shapes.onnx.indexing import selection

rules = ExtremeRules("ai.onnx")

rules.update(
    {
        "Constant": computing.constant,
        "Range": computing.counted,
        "CumSum": computing.accumulated,
        "NonZero": lambda query: computing.coordinates(query, 0),
        "ArgMax ArgMin": lambda query: computing.places(
            query.call.shape(0)[query.call.attrs.integer("axis", 0)]
        ),
        "Reshape Flatten Squeeze Unsqueeze": moving.reshaped,
        "Expand Tile": moving.repeated,
        "Split": lambda query: moving.split(query, 0, query.call.attrs.integer("axis", 0)),
        "Gather": lambda query: moving.gathered(query, query.call.attrs.integer("axis", 0)),
        "GatherElements GatherND Compress": moving.selected,
        "ReverseSequence": moving.reordered,
    }
)
# Before opset 7, an attribute says which axes are broadcast.
rules.update(
    {
        "Add Sub Mul Div Mod Neg Abs Sign Min Max Clip Relu Where Cast Not And Or "
        "Equal Less LessOrEqual Greater GreaterOrEqual": computing.elementwise
    },
    since=7,
)


@rules.register("ConstantOfShape")
def _filled(query: Query) -> Extremes | None:
    return computing.listed(query.call.attrs.tensor("value").elements(1), (), ())


@rules.register("Transpose")
def _transposed(query: Query) -> Extremes:
    return moving.transposed(query, query.call.attrs.integers("perm", range(len(query.window))[::-1]))


@rules.register("Slice")
def _sliced(query: Query) -> Extremes:
    chosen = selection(query.call)
    return moving.sliced(query, chosen) if chosen else moving.selected(query)


@rules.register("Concat")
def _joined(query: Query) -> Extremes:
    return moving.joined(query, range(len(query.call.inputs)), query.call.attrs.integer("axis"))


@rules.register("TopK")
def _top(query: Query) -> Extremes:
    if query.port == 0:
        return moving.selected(query)
    return computing.places(query.call.shape(0)[query.call.attrs.integer("axis", -1)])
