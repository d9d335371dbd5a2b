"""The dtypes of ONNX's ops: which each input takes, which must agree, and what the outputs are.

`signatures.txt` has a line for each op: `domain:type`, then `opset:inputs>outputs` for each opset in
which the dtypes changed. A parameter is a dtype, a capital letter for a type variable, or `?` for any
type. With `*` after it, the last one repeats. Where an input brings a variable in, `/` and a hexadecimal
sum of `BITS` may follow: the dtypes that it can stand for.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Final, NamedTuple

from analyses.attributes import Attributes, BadAttributeError
from graph import Operator
from graph.onnx.dtypes import DTYPES

NEWEST_OPSETS: Final[Mapping[str, int]] = {
    "ai.onnx": 29,
    "ai.onnx.ml": 5,
    "ai.onnx.preview": 1,
    "ai.onnx.preview.training": 1,
    "com.microsoft": 1,
    "com.microsoft.nchwc": 1,
}
"""For each domain, the last opset that the signatures and the rules were written for."""

BITS: Final[Mapping[str, int]] = {"variant": 1} | {name: 1 << number for number, name in DTYPES.items()}

_OLDEST_RUNNABLE_OPSET: Final = 7
_NAMED_DTYPES: Final = {name.upper(): name for name in DTYPES.values()} | {
    "FLOAT": "float32",
    "DOUBLE": "float64",
}


class DtypeMismatchError(ValueError):
    """An input has a dtype that the op does not take there."""


class _Choice(NamedTuple):
    """An attribute that decides the dtype of some outputs.

    Without it, the first of `defaults` counts that is a dtype, or the place of an input that is given.
    """

    attribute: str
    defaults: tuple[str | int, ...] = ()
    outputs: tuple[int, ...] = (0,)


_CHOICES: Final = {
    op: choice
    for ops, choice in {
        "Cast BitCast": _Choice("to"),
        "Bernoulli EyeLike RandomNormalLike RandomUniformLike": _Choice("dtype", (0,)),
        "RandomNormal RandomUniform": _Choice("dtype", ("float32",)),
        "Multinomial": _Choice("dtype", ("int32",)),
        "BlackmanWindow HammingWindow HannWindow MelWeightMatrix": _Choice("output_datatype", ("float32",)),
        "LayerNormalization": _Choice("stash_type", ("float32",), (1, 2)),
        "QuantizeLinear": _Choice("output_dtype", (2, "uint8")),
        "DequantizeLinear": _Choice("output_dtype", (1,)),
    }.items()
    for op in ops.split()
}


def output_dtypes(
    operator: Operator, inputs: tuple[str | None, ...], is_given: Callable[[int], bool]
) -> Sequence[str | None]:
    """The dtype of each output, as far as the signature and attributes tell, once the inputs' are checked."""
    own = inputs[: len(inputs) - operator.captured]
    dtypes = _resolve(operator.domain, operator.type, operator.version, own, len(operator.output_dtypes))
    if (choice := _CHOICES.get(operator.type)) and operator.domain == "ai.onnx":
        chosen = _chosen(operator, choice, inputs, is_given)
        return [dtype or (chosen if place in choice.outputs else None) for place, dtype in enumerate(dtypes)]
    return dtypes


def dtype_attribute(attrs: Attributes, name: str) -> str | None:
    """The dtype whose number an attribute holds. None for a number that a later ONNX may have given out."""
    if (number := attrs.integer(name)) < 1:
        raise BadAttributeError(f"attribute {name!r} must be a dtype's number, found {number}")
    return DTYPES.get(number)


def cast_dtype(operator: Operator) -> str | None:
    """Before opset 6, Cast has the dtype's name in place of its number."""
    if isinstance(name := operator.attrs.get("to"), str) and operator.version < 6:
        return _NAMED_DTYPES.get(name.upper())
    return dtype_attribute(Attributes(operator.attrs), "to")


def _chosen(
    operator: Operator, choice: _Choice, inputs: Sequence[str | None], is_given: Callable[[int], bool]
) -> str | None:
    if operator.type == "Cast":
        return cast_dtype(operator)
    if operator.attrs.get(choice.attribute, 0) == 0:
        for default in choice.defaults:
            if isinstance(default, str):
                return default
            if is_given(default):
                return inputs[default]
    return dtype_attribute(Attributes(operator.attrs), choice.attribute)


@lru_cache(maxsize=1024)
def _resolve(
    domain: str, op: str, opset: int, given: tuple[str | None, ...], output_count: int
) -> tuple[str | None, ...]:
    history = [entry.split(":") for entry in _table().get(f"{domain}:{op}", "").split()]
    signature = next((text for since, text in reversed(history) if int(since) <= opset), ">")
    inputs, outputs = signature.split(">")
    bound: dict[str, str] = {}
    masks: dict[str, int] = {}
    for place, (word, dtype) in enumerate(zip(_parameters(inputs, len(given)), given)):
        parameter, _, allowed = word.partition("/")
        if allowed and _is_enforced(domain, opset):
            masks[parameter] = int(allowed, 16)
        if dtype and dtype in BITS and not BITS[dtype] & masks.get(parameter, -1):
            options = ", ".join(name for name, bit in BITS.items() if bit & masks[parameter])
            raise DtypeMismatchError(f"input {place} must be one of {options}, found {dtype}")
        if dtype and parameter != "?":
            expected = bound.setdefault(parameter, dtype) if parameter.isupper() else parameter
            if dtype != expected:
                raise DtypeMismatchError(f"input {place} must be {expected}, found {dtype}")
    return tuple([name if name.islower() else bound.get(name) for name in _parameters(outputs, output_count)])


def _is_enforced(domain: str, opset: int) -> bool:
    """A later opset may allow more dtypes, and the runtimes of the first ones did not hold models to them."""
    return (_OLDEST_RUNNABLE_OPSET if domain == "ai.onnx" else 1) <= opset <= NEWEST_OPSETS[domain]


def _parameters(side: str, count: int) -> list[str]:
    names = side.removesuffix("*").split(",") if side else []
    return (names + [names[-1] if side.endswith("*") else "?"] * count)[:count]


@cache
def _table() -> dict[str, str]:
    lines = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines)
