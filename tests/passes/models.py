"""Small models of `onnx_ir`, from text."""

import onnx_ir as ir


def parsed(text, functions=""):
    return ir.from_onnx_text(f'<ir_version: 10, opset_import: ["" : 18, "own" : 1]>\ng {text}\n{functions}')


def value(model, name):
    return ir.convenience.create_value_mapping(model.graph)[name]


def node(model, output):
    return value(model, output).producer()


def insert(model, name, op, *others, **attributes):
    """A new node after a value, whose readers now read that node."""
    old = value(model, name)
    uses, new = old.uses(), ir.node(op, [old, *(value(model, other) for other in others)], attributes)
    uses[0].node.prepend(new) if old.producer() is None else old.producer().append(new)
    for reader, place in uses:
        reader.replace_input_with(place, new.outputs[0])
    return new
