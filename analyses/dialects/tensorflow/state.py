"""What TensorFlow's ops do to variables, queues, tables and the like. Their signatures tell most of it."""

import re
from functools import lru_cache
from typing import Final

from analyses.framework.dialect import Construct
from analyses.framework.state import Access, Effect
from graph import Operator
from graph.tensorflow.signatures import Argument, OpSignature, op_signature

_ANONYMOUS: Final = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""The name that asks TensorFlow for a resource that is not shared."""

# Any other stateful op that takes a handle is taken to update it.
_LOADS: Final = (
    r"_?ReadVariables?Op|ResourceGather(Nd)?|VariableShape|IsVariableInitialized|VarIsInitializedOp"
    r"|DisableCopyOnRead|Destroy.*|Ref(Select|Identity)|DebugGradientRefIdentity|FakeQueue"
    r"|LookupTable(Find|Size|Export)(V2)?|Queue(Size|IsClosed)(V2)?"
    r"|TensorArray(Read|Gather|Pack|Concat|Size|Close|Grad)(V2|V3|WithShape)?|StackClose(V2)?"
    r"|(MultiDevice)?Iterator(To|From)StringHandle(V2)?|(Ordered)?Map(Peek|Size|IncompleteSize)|Stage(Peek|Size)"
)
_STORES: Final = (
    r"Assign(VariableOp)?|(Resource)?(Scatter(Nd)?Update|StridedSliceAssign)"
    r"|LookupTable(Insert|Import|Remove)(V2)?|InitializeTable(V2)?|Queue(Enqueue|Dequeue|Close).*"
    r"|Stack(Push|Pop)(V2)?|(Ordered)?Map(Stage|Unstage(NoKey)?|Clear)|Stage(Clear)?|Unstage"
)
_STAGING: Final = r"((Ordered)?Map|Stage|Unstage)(Stage|Unstage(NoKey)?|Peek|(Incomplete)?Size|Clear)?"
"""A staging area has no handle: the ops that use it name it."""


class StateBySignature(Construct):
    def for_operator(self, operator: Operator) -> Access | None:
        access, signature = _by_type(operator.type)
        if not (access and signature and (handles := _handles(operator, signature))):
            return access
        returns_handle = access.effect is Effect.ALLOCATE or operator.type.endswith("ToStringHandle")
        effect = _effect(operator.type)  # a handle that is stored is a value like any other
        return Access(
            effect, handles[:1] if effect is Effect.STORE else handles, returns_handle=returns_handle
        )


@lru_cache(maxsize=4096)
def _by_type(op: str) -> tuple[Access | None, OpSignature | None]:
    """What an op does if it is given no handle, and its signature if it could be."""
    if (signature := op_signature(op)) is None:
        return None, None
    if re.fullmatch(_STAGING, op):
        return Access(_effect(op), (), _staging_area), None
    if any(_is_handle(output, output.dtype) for output in signature.outputs):
        access = Access(Effect.ALLOCATE, (), _shared_name)
    else:  # one that is run only for its effect, such as Assert, stores to state outside the graph
        access = Access(Effect.STORE if signature.is_stateful and not signature.outputs else Effect.LOAD)
    return access, signature if signature.inputs else None


def _effect(op: str) -> Effect:
    return (
        Effect.LOAD
        if re.fullmatch(_LOADS, op)
        else Effect.STORE
        if re.fullmatch(_STORES, op)
        else Effect.UPDATE
    )


def _shared_name(operator: Operator, node: str) -> str | None:
    """The name under which a session keeps the state that a node allocates, if other nodes can use it."""
    attrs = operator.attrs
    name = attrs.get("shared_name")
    if not name and (operator.type in ("Variable", "VariableV2") or attrs.get("use_node_name_sharing")):
        name = node
    # Variable handles with no name all refer to one variable.
    if name == _ANONYMOUS or not (name or operator.type == "VarHandleOp"):
        return None
    return f"{attrs.get('container', '')}/{name}"


def _staging_area(operator: Operator, node: str) -> str:
    return f"staged {operator.attrs.get('container', '')}/{operator.attrs.get('shared_name', '')}"


def _handles(operator: Operator, signature: OpSignature) -> list[int]:
    """The inputs through which an op can reach state. An op such as Pack only moves handles about."""
    runs_function = any(kind.endswith(("func", "func)")) for kind in signature.attr_kinds.values())
    can_reach = signature.is_stateful or runs_function
    inputs = [(argument, dtype) for argument in signature.inputs for dtype in argument.dtypes(operator.attrs)]
    return [
        index
        for index, (argument, dtype) in enumerate(inputs)
        if _is_handle(argument, dtype if can_reach else argument.dtype)
    ]


def _is_handle(argument: Argument, dtype: str | None) -> bool:
    """Older ops name their state by a string, where newer ones have a resource."""
    is_named = dtype == "string" and argument.name in ("handle", "grad_handle", "string_handle")
    return argument.is_ref or dtype == "resource" or is_named
