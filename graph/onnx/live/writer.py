"""Writes inferred types into the values of an `onnx_ir` model, as they would be written into its file."""

from collections.abc import Mapping, Sequence

import onnx
import onnx_ir as ir

from graph.attributes import TensorType
from graph.onnx.live.copies import BodyCopy, RegionsCopy
from graph.onnx.live.reader import Reader
from graph.onnx.scope import function_name
from graph.onnx.writer import harmless_types, write_type


def annotate(reader: Reader, types: Mapping[str, TensorType]) -> bool:
    """`types` are for the graph that the reader gave. Says whether anything changed."""
    harmless, names = harmless_types(_probe(reader), types, {}), reader.copier.names[reader.model.graph]
    computed = [(value, harmless.get(name)) for value, name in names.items() if value.producer() is not None]
    changes = [_write(inferred, value) for value, inferred in computed if inferred]
    return any(changes)


def _write(inferred: TensorType, value: ir.Value) -> bool:
    """The value gets new objects, since others may share its old ones."""
    stored = onnx.TypeProto()
    if value.type is not None:
        ir.serde.serialize_type_into(stored, value.type)
        if value.shape is not None:
            ir.serde.serialize_shape_into(stored, value.shape)
    before = stored.SerializeToString()
    if not write_type(inferred, stored) or stored.SerializeToString() == before:
        return False
    value.type = ir.serde.deserialize_type_proto_for_type(stored)
    value.shape = ir.serde.deserialize_type_proto_for_shape(stored)
    return True


def _probe(reader: Reader) -> onnx.ModelProto:
    """The model for onnx's own inference: without its weights, and with distinct names."""
    model = reader.model
    # Before version 4, an initializer had to be an input too.
    probe = onnx.ModelProto(ir_version=max(model.ir_version, 4), opset_import=_opsets(model.graph))
    _fill(probe.graph, reader.body)
    for function in model.functions.values():
        (body, header), graph = reader.functions[function_name(*function.identifier())], onnx.GraphProto()
        assert isinstance(body, BodyCopy)
        _fill(graph, body)
        defaults = [each for each in header.attribute_proto if not isinstance(each, RegionsCopy)]
        probe.functions.add(
            name=function.name,
            domain=function.domain,
            overload=function.overload,
            opset_import=_opsets(function.graph),
            input=header.input,
            output=header.output,
            node=graph.node,
            attribute=[name for name, each in function.attributes.items() if each.value is None],
            attribute_proto=[onnx.AttributeProto.FromString(each.SerializeToString()) for each in defaults],
        )
    return probe


def _opsets(graph: ir.Graph) -> Sequence[onnx.OperatorSetIdProto]:
    return [onnx.helper.make_opsetid(*opset) for opset in graph.opset_imports.items()]


def _fill(graph: onnx.GraphProto, body: BodyCopy) -> None:
    graph.name = body.name
    outputs = [(name, body.stored_types.get(name, TensorType())) for name in body.results]
    others = [(name, stored) for name, stored in body.stored_types.items() if name not in body.results]
    for field, values in (graph.input, body.inputs), (graph.output, outputs), (graph.value_info, others):
        for name, stored in values:
            write_type(stored, field.add(name=name).type)
    for name, encoded in body.constants.items():
        graph.initializer.add(name=name).MergeFromString(encoded)
    for wiring, (op_type, domain, overload, attributes) in zip(body.nodes, body.operations):
        node = graph.node.add(op_type=op_type, domain=domain, overload=overload, **wiring._asdict())
        for attribute in attributes:
            if isinstance(attribute, bytes):
                node.attribute.add().MergeFromString(attribute)
                continue
            held = node.attribute.add(name=attribute.name, type=attribute.type)
            for inner in attribute.graphs:
                _fill(held.g if held.type == held.GRAPH else held.graphs.add(), inner)
