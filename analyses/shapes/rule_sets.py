"""The built-in rules, by domain."""

from collections.abc import Mapping
from typing import Final

from analyses.framework.roles import HELPER
from analyses.shapes import helpers, onnx, tensorflow
from analyses.shapes.onnx import control_flow as onnx_helpers
from analyses.shapes.onnx import unrolling
from analyses.shapes.rule_set import RuleSet
from analyses.shapes.tensorflow import control_flow as tensorflow_helpers
from graph import CORE

_HELPERS = helpers.rules | onnx_helpers.rules | unrolling.rules | tensorflow_helpers.rules
BUILT_IN: Final[Mapping[str, RuleSet]] = {
    "tensorflow": tensorflow.RULE_SET,
    **{domain: onnx.RULE_SET for domain, _ in onnx.RULE_SET.rules if domain},
    **dict.fromkeys((CORE, HELPER), RuleSet(_HELPERS, extremes=helpers.extremes)),
}
