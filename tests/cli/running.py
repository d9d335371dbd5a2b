"""Runs the command in this process, and writes small models for it."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from monoflow.cli import main

ROOT = Path(__file__).parents[2]
READER, BROKEN, DECODER = (
    ROOT / "examples" / name for name in ("reader.pbtxt", "broken.pbtxt", "decoder.onnx")
)
COMMAND = [sys.executable, "-m", "monoflow"]
FLOAT, INT = "type: DT_FLOAT", "type: DT_INT32"


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def reports(self):
        return [json.loads(line) for line in self.out.splitlines()]


class Terminal(io.StringIO):
    def isatty(self):
        return True


def monoflow(*arguments, stream=io.StringIO):
    with redirect_stdout(stream()) as out, redirect_stderr(stream()) as err:
        status = main(list(map(str, arguments)))
    return Run(status, out.getvalue(), err.getvalue())


def refused(*arguments):
    """The one line with which the command turns down a call."""
    status, out, err = monoflow(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "unexpected" not in err
    return err


def node(name, op, *inputs, **attrs):
    wiring = "".join(f'input: "{tensor}" ' for tensor in inputs)
    values = "".join(f'attr {{ key: "{key}" value {{ {value} }} }} ' for key, value in attrs.items())
    return f'node {{ name: "{name}" op: "{op}" {wiring}{values}}}\n'


def dims(*sizes):
    return " ".join(f"dim {{ size: {size} }}" for size in sizes)


def placeholder(name, *sizes):
    return node(name, "Placeholder", dtype=FLOAT, shape=f"shape {{ {dims(*sizes)} }}")


def constant(name, value, *sizes, dtype="INT32"):
    field = {"INT32": "int_val", "INT64": "int64_val", "FLOAT": "float_val"}[dtype]
    tensor = f"tensor {{ dtype: DT_{dtype} tensor_shape {{ {dims(*sizes)} }} {field}: {value} }}"
    return node(name, "Const", dtype=f"type: DT_{dtype}", value=tensor)


def saved(folder, *nodes, name="model.pbtxt"):
    (folder / name).write_text("".join(nodes) + "versions { producer: 1882 }", encoding="utf-8")
    return folder / name
