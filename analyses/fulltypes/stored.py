"""The full types that a file records. They may be stale, or not even well formed."""

from typing import NamedTuple

from analyses.framework.program import Program
from analyses.fulltypes.agreement import contradicts
from analyses.fulltypes.evaluation import Evaluator, Types
from analyses.fulltypes.order import join, limited, make, normal
from analyses.fulltypes.terms import ANY, ELEMENT_DTYPES, EMPTY, FullType
from graph import Operator, TypeTree

_HANDLES: dict[str | None, FullType] = {"variant": EMPTY, "resource": FullType("ITERATOR")}
"""For each dtype, a type that contradicts all that cannot have that dtype."""
_OF_VALUES = frozenset({"ARRAY", "OPTIONAL", "DATASET", "ITERATOR", "PRODUCT"})


class Claim(NamedTuple):
    type: FullType
    dtype: str | None
    believed: bool
    """False after a merge. There the type follows from the inputs, and TensorFlow records it too narrow."""

    def fits(self, inferred: FullType) -> bool:
        by_dtype = _HANDLES.get(self.dtype, ANY)
        return not contradicts(self.type, inferred) and not contradicts(self.type, by_dtype)


class Stored:
    """`claims` are by tensor, where the file says more than the op's signature. `malformed` is by node."""

    def __init__(self, program: Program, evaluator: Evaluator) -> None:
        self.claims: dict[int, Claim] = {}
        self.malformed: dict[int, str] = {}
        self._program = program
        self._merged: dict[int, bool] = {}
        read: dict[tuple[TypeTree, Operator], dict[int, FullType] | str] = {}
        for instance in program.instances:
            for number, tree in instance.graph.stored_full_types.items():
                node = instance.first_node + number
                operator = program.operators[node]
                if (news := read.get((tree, operator))) is None:
                    news = read[tree, operator] = _news(tree, evaluator.declared(operator))
                if isinstance(news, str):
                    self.malformed[node] = news
                    continue
                for port, type_ in news.items():
                    tensor = program.starts[node] + port
                    believed = not self._is_merged(tensor)
                    self.claims[tensor] = Claim(type_, operator.output_dtypes[port], believed)

    def _is_merged(self, tensor: int) -> bool:
        merged, passed = self._merged, []
        while tensor not in merged:
            earlier = self._program.sources(tensor)
            merged[tensor] = len(earlier) > 1
            passed.append(tensor)
            if len(earlier) == 1:
                tensor = earlier[0]
        merged.update(dict.fromkeys(passed, merged[tensor]))
        return merged[tensor]


def _news(tree: TypeTree, declared: Types) -> dict[int, FullType] | str:
    """By port, what a node's stored type adds to the declared ones. Or else what is wrong with it."""
    if tree.id == "UNSET":
        return {}
    if tree.id != "PRODUCT" or len(tree.args) != len(declared):
        found = f"one of {len(tree.args)}" if tree.id == "PRODUCT" else tree.id
        return f"the stored type is ignored: it must be a PRODUCT of {len(declared)}, found {found}"
    claims = [_value(normal(limited(FullType.from_tree(arg)))) for arg in tree.args]
    return {port: claim for port, claim in enumerate(claims) if join(declared[port], claim) is not claim}


def _value(type_: FullType) -> FullType:
    """The type of a value, spelled as the rules spell it."""
    if type_.id in ELEMENT_DTYPES:
        return FullType("TENSOR", [type_])
    # TensorFlow writes a bare TENSOR for a resource, and a bare PRODUCT for members that it does not know.
    if type_.id in ("VAR", "FOR_EACH") or (type_.id in ("TENSOR", "PRODUCT") and not type_.args):
        return ANY
    return make(type_.id, map(_value, type_.args)) if type_.id in _OF_VALUES else type_
