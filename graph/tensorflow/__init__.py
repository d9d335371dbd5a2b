"""TensorFlow's op signatures and messages, and the writer for its files. `graph.load` reads them."""

from graph.tensorflow.operators import DOMAIN
from graph.tensorflow.schema import message_class
from graph.tensorflow.signatures import Argument, OpSignature, op_names, op_signature
from graph.tensorflow.values import full_type_message, type_tree
from graph.tensorflow.writer import annotate

__all__ = [
    "DOMAIN",
    "Argument",
    "OpSignature",
    "annotate",
    "full_type_message",
    "message_class",
    "op_names",
    "op_signature",
    "type_tree",
]
