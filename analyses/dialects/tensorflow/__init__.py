"""TensorFlow's control flow and state."""

from typing import Final

from analyses.dialects.tensorflow.control_flow import CONTROL_FLOW
from analyses.dialects.tensorflow.state import StateBySignature
from analyses.framework.dialect import OTHER_OPS, Dialect

_OPS = {**CONTROL_FLOW, OTHER_OPS: StateBySignature()}
TENSORFLOW: Final = Dialect("tensorflow", _OPS)
