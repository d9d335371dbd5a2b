"""The ops that ONNX or onnxruntime defines. A model's own function of the same name is never called.

`builtin.txt` has a line for each: its domain, its type, its first opset, and the one that dropped it, or inf.
"""

from functools import cache
from pathlib import Path


def is_builtin(domain: str, op: str, opset: int) -> bool:
    since, dropped = _table().get((domain, op), (0, 0))
    return since <= opset < dropped


@cache
def _table() -> dict[tuple[str, str], tuple[int, float]]:
    rows = map(str.split, Path(__file__).with_suffix(".txt").read_text("ascii").splitlines())
    return {(domain, op): (int(since), float(dropped)) for domain, op, since, dropped in rows}
