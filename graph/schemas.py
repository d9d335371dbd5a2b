"""Protobuf classes from a short schema, in private pools so that they live beside the official ones.

A schema has a line for each enum or message. A field is `name=number:type`, followed by `*` if it is
repeated or by `|group` if it belongs to a oneof. A map is written as the repeated entries that encode it,
which keeps their order. The syntax is proto3, which refuses a string that is not UTF-8.
"""

import re
from functools import cache

from google.protobuf import any_pb2, descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import Message

_Field = descriptor_pb2.FieldDescriptorProto
_FIELD = re.compile(r"(\w+)=(\d+):([\w.]+)(\*?)\|?(\w*)")


def schema_class(package: str, schema: str, name: str, *, presence: bool = False) -> type[Message]:
    """With `presence`, a zero differs from an absent field, as in proto2."""
    pool = _pool(package, schema, presence)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(f"{package}.{name}"))


def enums(schema: str) -> dict[str, dict[str, int]]:
    lines = (line.split() for line in schema.splitlines() if line.startswith("enum"))
    return {
        name: {label: int(number) for label, number in (value.split("=") for value in values)}
        for _, name, *values in lines
    }


@cache
def _pool(package: str, schema: str, presence: bool) -> descriptor_pool.DescriptorPool:
    file = descriptor_pb2.FileDescriptorProto(
        name=f"{package}.proto", package=package, syntax="proto3", dependency=[any_pb2.DESCRIPTOR.name]
    )
    for name, values in enums(schema).items():
        enum = file.enum_type.add(name=name)
        for label, number in values.items():
            enum.value.add(name=label, number=number)
    for line in schema.splitlines():
        if line.startswith("message"):
            _add_fields(file.message_type.add(name=line.split()[1]), line, package, presence)
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(any_pb2.DESCRIPTOR.serialized_pb)
    pool.AddSerializedFile(file.SerializeToString())
    return pool


def _add_fields(message: descriptor_pb2.DescriptorProto, line: str, package: str, presence: bool) -> None:
    oneofs: dict[str, int] = {}
    for name, number, kind, repeated, oneof in _FIELD.findall(line):
        label = _Field.LABEL_REPEATED if repeated else _Field.LABEL_OPTIONAL
        field = message.field.add(name=name, number=int(number), label=label)
        if kind.islower():
            field.type = getattr(_Field, "TYPE_" + kind.upper())
        else:
            field.type_name = kind if kind.startswith(".") else f".{package}.{kind}"
        if oneof or (presence and not repeated):
            field.oneof_index = oneofs.setdefault(oneof or f"has_{name}", len(oneofs))
    for oneof in oneofs:
        message.oneof_decl.add(name=oneof)
