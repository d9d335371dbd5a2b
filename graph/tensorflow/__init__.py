"""TensorFlow's formats and op signatures, without TensorFlow. `graph.load` reads the files."""

from graph.tensorflow.operators import DOMAIN
from graph.tensorflow.schema import message_class
from graph.tensorflow.signatures import Argument, OpSignature, op_names, op_signature

__all__ = ["DOMAIN", "Argument", "OpSignature", "message_class", "op_names", "op_signature"]
