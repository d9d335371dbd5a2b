"""Reference and resource variables, and checkpoints.

A variable holds the join of all that is assigned to it, and what was declared if others can reach it. A
reference has the shape that its variable holds, so only an assignment that may change it touches the state.
"""

from functools import reduce
from typing import Final

from analyses.shapes import functions
from analyses.shapes.call import Call, Outputs, ShapeRules, UnknownShape, complete
from analyses.shapes.facts import ELSEWHERE, UNKNOWN, Contents, Fact, Shape, Site
from analyses.shapes.lattice import join
from analyses.shapes.patterns import scalars
from analyses.shapes.state import handle_to, sites_of
from analyses.shapes.tensorflow.handles import require_fit, require_same, shape_attribute
from analyses.shapes.tensorflow.operands import reported

rules = ShapeRules("tensorflow")

_RESTORED: Final = Contents("restored")
_YES: Final = Fact("bool", ())
_SCATTERS: Final = ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max")
_ND_SCATTERS: Final = ("NdUpdate", "NdAdd", "NdSub", "NdMin", "NdMax")
_AGAINST: Final = "the sizes of the value and of the variable"


def held(call: Call, index: int = 0) -> Fact:
    """What is in the variable that an input refers to, by reference or by handle."""
    fact = call.input(index)
    if call.operator.input_dtypes[index : index + 1] != ("resource",):
        return fact
    found = call.state.read(fact) if fact.contents else None
    return found[0] if found else UNKNOWN


def updated(call: Call) -> Outputs:
    """An op that updates a variable in place returns its reference, or nothing for a handle."""
    return [call.input(0)] if call.output_count else []


def _declared(call: Call) -> tuple[Fact]:
    return (Fact(call.attrs.text("dtype"), shape_attribute(call, "shape")),)


@rules.register("Variable", "VariableV2", "TemporaryVariable")
def _reference(call: Call) -> Outputs:
    state = call.state
    site = state.allocate("reference", _declared(call), shared_name=state.shared_name())
    # It has its declared shape before anything is assigned.
    state.store(site, site.declared)
    return Fact(None, state.load((site,))[0].shape, None, handle_to(site))


@rules.register("VarHandleOp")
def _resource(call: Call) -> Outputs:
    site = call.state.allocate("variable", _declared(call), shared_name=call.state.shared_name())
    return Fact("resource", (), None, handle_to(site))


def _replace(call: Call) -> None:
    """A checkpoint is taken to fit the declaration."""
    value, sites = call.input(1), sites_of(call.input(0))
    if (not sites or ELSEWHERE in sites) and value.contents != _RESTORED:
        call.state.write_through_unknown(value)
    for site in sites:
        call.state.store(site, site.declared if value.contents == _RESTORED else (value,))


@rules.register("Assign")
def _assign(call: Call) -> Outputs:
    reference = call.input(0)
    if call.attrs.flag("validate_shape", True):
        return _update(call)
    _replace(call)
    # Its readers may run after another assignment, so this is not simply the value's shape.
    found = call.state.read(reference)
    return Fact(None, found[0].shape if found else None, None, reference.contents)


@rules.register("AssignVariableOp")
def _assign_resource(call: Call) -> Outputs:
    """The kernel validates against what is there, which is something only if another node initialises it."""
    state, sites, shape = call.state, sites_of(call.input(0)), None
    if not call.attrs.flag("validate_shape", False):
        for site in sites:
            state.store(_initialised(site), (_YES,))
    elif sites and ELSEWHERE not in sites and state.load(map(_initialised, sites)) == (_YES,):
        shape = held(call).shape
    if shape is None:
        _replace(call)
    else:
        require_fit(call, 1, shape, _AGAINST)
        state.write(call.input(0), (call.input(1).with_shape(shape),))
    return []


def _initialised(site: Site) -> Site:
    """A cell that holds `_YES` if the graph assigns to the variable without validation."""
    return site._replace(kind="initialised", declared=(UNKNOWN,))


@rules.register("AssignAdd", "AssignSub", "AssignAddVariableOp", "AssignSubVariableOp")
def _update(call: Call) -> Outputs:
    require_fit(call, 1, held(call).shape, _AGAINST)
    return updated(call)


@rules.register(*[f"Scatter{kind}" for kind in _SCATTERS])
def _scatter(call: Call) -> Outputs:
    shape, indices, updates = (call.input(index).shape for index in range(3))
    if shape and updates and indices is not None:
        require_same(updates, indices + shape[1:], "the sizes of the updates and of their places")
    return updated(call)


def _held_shape(call: Call) -> Shape:
    if (shape := held(call).shape) is None:
        raise UnknownShape
    return complete(shape)


@rules.register("ResourceGather")
def _gather(call: Call) -> Outputs:
    shape, indices, batch = _held_shape(call), call.shape(1), call.attrs.integer("batch_dims", 0)
    # The kernel takes the batch sizes from the variable, and never compares them with the indices'.
    return functions.gather(shape, shape[:batch] + indices[batch:], batch, batch)


@rules.register("SymbolicGradient")
def _symbolic_gradient(call: Call) -> Outputs:
    """The gradients of a function's arguments, which are the first inputs."""
    for fact in call.inputs:
        call.state.escape(fact)
    return [Fact(None, held(call, index).shape) for index in range(call.output_count)]


@rules.register("VariableShape")
def _variable_shape(call: Call) -> Outputs:
    fact = held(call)
    return Fact(call.operator.output_dtypes[0], (fact.rank,), reported(call, fact.shape))


rules.update(
    {
        "ReadVariableOp": held,
        "_ReadVariablesOp": lambda call: [held(call, index) for index in range(len(call.inputs))],
        "ResourceGatherNd": lambda call: functions.gather_nd(_held_shape(call), call.shape(1)),
        "DestroyTemporaryVariable": lambda call: call.input(0).shape,
        "RefSelect": lambda call: reduce(join, call.inputs[2:], call.input(1)),
        "IsVariableInitialized VarIsInitializedOp CountUpTo ResourceCountUpTo DestroyResourceOp "
        "DisableCopyOnRead MutexV2 MutexLock ConsumeMutexLock": scalars,
        "StridedSliceAssign ResourceStridedSliceAssign": updated,
        " ".join(f"Scatter{kind}" for kind in _ND_SCATTERS): updated,
        " ".join(f"ResourceScatter{kind}" for kind in _SCATTERS + _ND_SCATTERS): updated,
        "Restore RestoreSlice RestoreV2": lambda call: [Fact(contents=_RESTORED)] * call.output_count,
        "Save SaveV2 SaveSlices MergeV2Checkpoints ShardedFilename ShardedFilespec": scalars,
    }
)
