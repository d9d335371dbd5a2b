"""Reference and resource variables, and checkpoints.

A variable holds the join of all that is assigned to it, and what was declared if others can reach it. A
reference has the shape that its variable holds, so only an assignment that may change it touches the state.
"""

from functools import reduce
from typing import Final

from analyses.shapes import functions
from analyses.shapes.algebra import equals
from analyses.shapes.call import Call, Outputs, ShapeRules, UnknownShape, complete
from analyses.shapes.demands import is_empty, may_fail, may_fail_if_empty, require_rank, same_size
from analyses.shapes.facts import ELSEWHERE, UNKNOWN, Axis, Contents, Fact, Shape, Site
from analyses.shapes.lattice import join
from analyses.shapes.patterns import pattern, scalars
from analyses.shapes.state import handle_to, sites_of
from analyses.shapes.tensorflow.gathering import gathered_at, require_scatter
from analyses.shapes.tensorflow.handles import (
    PartialShape,
    is_complete,
    require_dtype,
    require_fit,
    require_same,
    shape_attribute,
)
from analyses.shapes.tensorflow.operands import reported, require_single, vector_length
from analyses.shapes.tensorflow.slicing import require_assignable
from analyses.shapes.values.dtypes import INTEGER_RANGES

rules = ShapeRules("tensorflow", complete=True)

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
    for site in sites_of(fact):
        # An anonymous variable is new in each run, and is an empty vector until it is assigned.
        if _is_anonymous(site) and call.state.load((_flag("assigned", site),)) != (_YES,):
            return UNKNOWN
    if not found:
        return UNKNOWN
    require_dtype(call, "dtype", found[0].dtype)
    return found[0]


def checked_shape(call: Call, index: int = 0) -> PartialShape:
    """The shape of a variable against which the kernel checks its other inputs."""
    if not is_complete(shape := held(call, index).shape):
        may_fail("the shape of the variable is not known")
    return shape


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
    for site in filter(_is_anonymous, sites):
        state.store(_flag("assigned", site), (_YES,))
    if not call.attrs.flag("validate_shape", False):
        for site in sites:
            state.store(_initialised(site), (_YES,))
    elif sites and ELSEWHERE not in sites and state.load(map(_initialised, sites)) == (_YES,):
        shape = checked_shape(call)
    else:
        may_fail("the variable may hold another shape")
    if shape is None:
        _replace(call)
    else:
        require_fit(call, 1, shape, _AGAINST)
        state.write(call.input(0), (call.input(1).with_shape(shape),))
    return []


def _flag(kind: str, site: Site) -> Site:
    """A cell that holds `_YES` once that is stored, and is unknown if it never is."""
    return Site(kind, site.key, (UNKNOWN,), site.outlives_run)


def _is_anonymous(site: Site) -> bool:
    return site.kind == "variable" and isinstance(site.key, int)


def _initialised(site: Site) -> Site:
    """Whether the graph assigns to the variable without validation."""
    return _flag("initialised", site)


@rules.register("AssignAdd", "AssignSub", "AssignAddVariableOp", "AssignSubVariableOp")
def _update(call: Call) -> Outputs:
    require_fit(call, 1, checked_shape(call), _AGAINST)
    return updated(call)


@rules.register(*[prefix + kind for prefix in ("Scatter", "ResourceScatter") for kind in _SCATTERS])
def _scatter(call: Call) -> Outputs:
    """The updates are rows, or one scalar for all."""
    shape, indices, updates = checked_shape(call), call.input(1).shape, call.input(2).shape
    if call.operator.type.endswith("Div") and call.input(2).dtype in INTEGER_RANGES:
        may_fail("an integer may be divided by 0")
    if shape is not None and indices is not None:
        require_rank(shape, 1, or_more=True)
        _require_rows(call, complete(shape))
        if updates and call.output_count:
            require_same(updates, indices + shape[1:], "the sizes of the updates and of their places")
        elif updates:
            _expect_same(updates, indices + shape[1:])
    return updated(call)


def _expect_same(shape: tuple[Axis, ...], other: tuple[Axis, ...]) -> None:
    """How closely the kernels for resources compare the updates differs among releases."""
    require_rank(shape, len(other))
    for size, wanted in zip(complete(shape), complete(other)):
        may_fail("the updates may not fit their places", unless=equals(size, wanted))


def _require_rows(call: Call, shape: Shape) -> None:
    call.require_indices(1, shape[0], unless=is_empty(shape[1:]))
    may_fail_if_empty(shape[1:])


@rules.register(*[prefix + kind for prefix in ("Scatter", "ResourceScatter") for kind in _ND_SCATTERS])
def _scatter_nd(call: Call) -> Outputs:
    if (shape := checked_shape(call)) is not None:
        require_scatter(call, complete(shape))
    return updated(call)


@rules.register("StridedSliceAssign", "ResourceStridedSliceAssign")
def _assign_slice(call: Call) -> Outputs:
    shape = checked_shape(call)
    require_assignable(call, None if shape is None else complete(shape))
    return updated(call)


def _held_shape(call: Call) -> Shape:
    if (shape := held(call).shape) is None:
        raise UnknownShape
    return complete(shape)


@rules.register("ResourceGather")
def _gather(call: Call) -> Outputs:
    shape, indices, batch = _held_shape(call), call.shape(1), call.attrs.integer("batch_dims", 0)
    if batch:
        may_fail("the indices may not fit the batch")
    elif shape:
        _require_rows(call, shape)
    # The kernel takes the batch sizes from the variable, and never compares them with the indices'.
    return functions.gather(shape, shape[:batch] + indices[batch:], batch, batch)


@rules.register("SymbolicGradient", complete=False)
def _symbolic_gradient(call: Call) -> Outputs:
    """The gradients of a function's arguments, which are the first inputs."""
    for fact in call.inputs:
        call.state.escape(fact)
    return [Fact(None, held(call, index).shape) for index in range(call.output_count)]


@rules.register("SaveV2", "RestoreV2", complete=False)
def _checkpoint(call: Call) -> Outputs:
    require_single(call, 0)
    count = call.output_count + len(call.inputs[3:])
    same_size(count, vector_length(call, 1), vector_length(call, 2), what="the numbers of tensors and names")
    return [Fact(contents=_RESTORED)] * call.output_count


@rules.register("VariableShape")
def _variable_shape(call: Call) -> Outputs:
    fact = held(call)
    return Fact(call.operator.output_dtypes[0], (fact.rank,), reported(call, fact.shape))


rules.update(
    {
        "ReadVariableOp": held,
        "_ReadVariablesOp": lambda call: [held(call, index) for index in range(len(call.inputs))],
        "ResourceGatherNd": lambda call: gathered_at(call, _held_shape(call)),
        "DestroyTemporaryVariable": lambda call: call.input(0).shape,
        "IsVariableInitialized VarIsInitializedOp DestroyResourceOp DisableCopyOnRead MutexV2 MutexLock "
        "ConsumeMutexLock": scalars,
        "ShardedFilename": pattern("[] [] [] -> []"),
        "ShardedFilespec": pattern("[] [] -> []"),
    }
)
rules.update(
    {
        "RefSelect": lambda call: reduce(join, call.inputs[2:], call.input(1)),
        "Restore RestoreSlice": lambda call: [Fact(contents=_RESTORED)] * call.output_count,
        "CountUpTo ResourceCountUpTo Save SaveSlices MergeV2Checkpoints": scalars,
    },
    complete=False,
)
