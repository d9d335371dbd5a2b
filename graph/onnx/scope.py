"""What a body is read against: its model's functions, its opsets, and the call that it serves."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Final, NamedTuple, TypeAlias

from frozendict import frozendict

from graph.attributes import Attribute, FunctionRef
from graph.ir import Graph
from graph.onnx.tensors import Source
from graph.onnx.views import View

STANDARD: Final = "ai.onnx"

OMITTED: Final = "omitted arguments"
"""The key in a call's FunctionRef for the places of the arguments that it leaves out."""


Function: TypeAlias = tuple[bytes | View, View]
"""Its body, encoded or copied, and its header."""


class Scope(NamedTuple):
    source: Source
    opsets: Mapping[str, int]
    functions: Mapping[str, Function]
    function_names: tuple[str, ...]
    function_body: Callable[[FunctionRef], Graph]
    bindings: Mapping[str, Attribute] = frozendict()
    """The attributes that the call gives to the enclosing function."""
    defaults: Mapping[str, View] = frozendict()
    omitted: frozenset[str] = frozenset()
    """The enclosing function's parameters that have no argument."""
    depth: int = 0


def imported_opsets(imports: Iterable[View]) -> dict[str, int]:
    return {opset.domain or STANDARD: opset.version for opset in imports}


def function_name(domain: str, name: str, overload: str) -> str:
    """As ONNX's text format writes a call. The quotes keep `a."b.C"` apart from `a.b.C`."""
    prefix = "" if domain in ("", STANDARD) else _quoted(domain, r"[\w.]+") + "."
    return prefix + _quoted(name) + (f":{_quoted(overload)}" if overload else "")


def _quoted(text: str, plain: str = r"\w+") -> str:
    return text if re.fullmatch(plain, text) else json.dumps(text, ensure_ascii=False)
