"""The built-in type rules. An op with none has the types that its signature declares."""

from analyses.fulltypes.call import TypeRule
from analyses.fulltypes.rules import core, datasets, lists, variants
from graph import Operator

_RULES = core.rules | datasets.rules | lists.rules | variants.rules


def find_rule(operator: Operator) -> TypeRule | None:
    if not operator.domain.startswith(("ai.onnx", "com.microsoft")):
        return _RULES.find(operator)
    from analyses.fulltypes.rules import onnx  # a TensorFlow model need not wait for it

    return onnx.rules.find(operator) or onnx.by_signature
