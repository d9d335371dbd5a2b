"""The types that an op gives whatever its inputs: from its signature's constructors, or else its dtypes."""

from collections.abc import Mapping

from analyses.fulltypes.order import make
from analyses.fulltypes.terms import ANY, FullType, tensor_of
from graph import Attribute, Operator, TypeTree


def declared_types(operator: Operator) -> tuple[FullType, ...]:
    if operator.domain == "tensorflow" and not operator.callee:
        from graph.tensorflow import op_signature

        signature = op_signature(operator.type)
        if signature and any(output.constructor for output in signature.outputs):
            attrs = operator.attrs
            return tuple(
                construct(output.constructor, attrs) if output.constructor else tensor_of(dtype)
                for output in signature.outputs
                for dtype in output.dtypes(attrs)
            )
    return tuple(map(tensor_of, operator.output_dtypes))


def construct(template: TypeTree, attrs: Mapping[str, Attribute]) -> FullType:
    """A constructor with the attributes' dtypes in place of VAR and FOR_EACH. What they leave open is ANY."""
    if template.id == "FOR_EACH":
        container, member, variable = template.args
        dtypes = attrs.get(name := variable.s or "")
        if type(dtypes) is not tuple or not dtypes:
            return ANY
        return make(container.id, [construct(member, {**attrs, name: dtype}) for dtype in dtypes])
    if template.id == "VAR":
        return _tensor(template, attrs).arg()
    if template.id == "TENSOR" and template.args and template.args[0].id == "VAR":
        return _tensor(template.args[0], attrs)
    return make(template.id, [construct(arg, attrs) for arg in template.args])


def _tensor(variable: TypeTree, attrs: Mapping[str, Attribute]) -> FullType:
    dtype = attrs.get(variable.s or "")
    if type(dtype) is tuple and len(dtype) == 1:
        dtype = dtype[0]
    return tensor_of(dtype) if isinstance(dtype, str) else ANY
