"""Regenerates the two data files of `graph.tensorflow` from the installed TensorFlow.

`signatures.pb` is an OpList of every registered op, without prose. `schema.txt` has the name, number and type
of every field that a SavedModel can hold, in the notation that `graph/tensorflow/schema.py` describes.
Afterwards, set `SIGNATURES_VERSION` in `graph/tensorflow/allowed_values.py`.
"""

from pathlib import Path

from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from google.protobuf.descriptor_pb2 import FieldDescriptorProto
from tensorflow.core.framework.op_def_pb2 import OpList
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.client import pywrap_tf_session

FOLDER = Path(__file__).parent.parent / "graph" / "tensorflow"


def signatures() -> bytes:
    registry = OpList.FromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList()))
    for op in registry.op:
        for unused in ("summary", "description", "deprecation"):
            op.ClearField(unused)
        for part in (*op.input_arg, *op.output_arg, *op.attr):
            part.ClearField("description")
    return OpList(op=sorted(registry.op, key=lambda op: op.name)).SerializeToString(deterministic=True)


def flat_name(described: Descriptor | EnumDescriptor) -> str:
    if described.full_name.startswith("google."):
        return "." + described.full_name
    return described.full_name.removeprefix("tensorflow.").replace(".", "_")


def field_notation(field: FieldDescriptor) -> str:
    named = field.message_type or field.enum_type
    kind = flat_name(named) if named else FieldDescriptorProto.Type.Name(field.type)[len("TYPE_") :].lower()
    if field.is_repeated:
        kind += "*"
    elif field.containing_oneof:
        kind += "|" + field.containing_oneof.name
    elif field.has_presence and not field.message_type:
        kind += "|has_" + field.name
    return f"{field.name}={field.number}:{kind}"


def schema() -> str:
    lines: dict[str, str] = {}
    pending = [SavedModel.DESCRIPTOR]
    while pending:
        message = pending.pop()
        name = flat_name(message)
        if name in lines or name.startswith("."):
            continue
        lines[name] = " ".join(["message", name, *map(field_notation, message.fields)])
        pending += [field.message_type for field in message.fields if field.message_type]
        for enum in filter(None, (field.enum_type for field in message.fields)):
            values = [f"{value.name}={value.number}" for value in enum.values]
            lines[flat_name(enum)] = " ".join(["enum", flat_name(enum), *values])
    return "".join(line + "\n" for line in sorted(lines.values()))


if __name__ == "__main__":
    (FOLDER / "signatures.pb").write_bytes(signatures())
    (FOLDER / "schema.txt").write_text(schema(), encoding="utf-8")
