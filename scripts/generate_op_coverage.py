"""Regenerates `docs/ops.md` from the rule registries."""

import pkgutil
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

from analyses.dialects import ONNX, TENSORFLOW, Dialect
from analyses.framework.dialect import OTHER_OPS
from analyses.shapes import onnx, tensorflow
from analyses.shapes.rule_sets import BUILT_IN
from graph.tensorflow.assembly import PLACEHOLDERS

TARGET = Path(__file__).parent.parent / "docs" / "ops.md"

INTRODUCTION = """\
# Supported ops

These ops have a shape rule. Any other op gives outputs of unknown shape and one warning for its type, and the
analysis goes on. You can [add a rule](rules.md) of your own.

`Conv3DBackpropFilter{,V2}` stands for `Conv3DBackpropFilter` and `Conv3DBackpropFilterV2`. Each family is a
module of `analyses/shapes/tensorflow/` or `analyses/shapes/onnx/`. `python scripts/generate_op_coverage.py`
writes this page.

TensorFlow's rules follow its standard kernels. An output whose shape depends on the device, such as the
workspace of `FusedBatchNormV3` or the unrequested vectors of `Svd`, is unknown. With oneDNN enabled,
TensorFlow gives an empty convolution result its input's shape; monoflow gives the shape that the op defines.

ONNX's rules follow onnxruntime where it accepts more than the specification: a 2 by 2 pool gives
`max(h // 2, 1)`, and `SplitToSequence` with a split of 1 obeys `keepdims`, as exporters expect.
Where the two give different sizes, as for a `Resize` of 10 by 0.7, the size is onnxruntime's, the node has a
`runtime-dependent` note, and `annotate` leaves it out. For dilated SAME pooling the size is unknown.
Opsets 1 to 29 have rules.
"""

Families = dict[str, set[tuple[str, str]]]
"""The domain and type of each op, by the name of its family."""


def families(package: ModuleType, domain: str, built_in: Iterable[str]) -> Families:
    """`built_in` are the ops that the reader or the engine handles with no rule."""
    found = {"inputs and control flow": {(domain, op) for op in built_in}}
    served = set(BUILT_IN[domain].rules)
    for name in sorted(module.name for module in pkgutil.iter_modules(package.__path__)):
        if ops := served.intersection(getattr(import_module(f"{package.__name__}.{name}"), "rules", ())):
            found[name.replace("_", " ")] = ops
    return found


def declared(dialect: Dialect, domain: str) -> list[str]:
    """The ops that a dialect explains with no rule."""
    return [op for _, op in set(dialect) - set(BUILT_IN[domain].rules) if op != OTHER_OPS]


def abbreviated(ops: Iterable[str]) -> str:
    """Ops that differ only in a version suffix are written once."""
    versions = defaultdict(list)
    for op in sorted(ops):
        stem = re.sub(r"V\d$", "", op)
        versions[stem].append(op.removeprefix(stem))
    return " ".join(
        stem + (ends[0] if len(ends) == 1 else f"{{{','.join(ends)}}}") for stem, ends in versions.items()
    )


def section(title: str, domain: str, by_family: Families) -> Iterator[str]:
    own = {family: [op for owner, op in ops if owner == domain] for family, ops in by_family.items()}
    count = len(set().union(*own.values()))
    yield f"## {title}: {count} {'op' if count == 1 else 'ops'}\n"
    yield "| Family | Ops |\n|---|---|"
    yield from (f"| {family} | `{abbreviated(ops)}` |" for family, ops in own.items() if ops)
    yield ""


def page() -> str:
    built_in = [*PLACEHOLDERS, "Const", *declared(TENSORFLOW, "tensorflow")]
    lines = [INTRODUCTION, *section("TensorFlow", "tensorflow", families(tensorflow, "tensorflow", built_in))]
    onnx_families = families(onnx, "ai.onnx", ["Constant", *declared(ONNX, "ai.onnx")])
    for domain in sorted({domain for ops in onnx_families.values() for domain, _ in ops}):
        lines += section(f"ONNX, `{domain}`", domain, onnx_families)
    return "\n".join(lines)


if __name__ == "__main__":
    TARGET.write_text(page(), encoding="utf-8")
