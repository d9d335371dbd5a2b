"""Bounds on what a model may ask for. They lie far above real models, and make a refusal quick."""

from typing import Final

__all__ = ["MAX_NESTING", "MAX_PORTS", "MAX_RANK", "MAX_TENSORS", "MAX_UNUSED_OUTPUTS"]

MAX_RANK: Final = 254
"""Axes of a declared shape or a constant. This is TensorFlow's own limit."""

MAX_NESTING: Final = 100
"""Levels of messages within messages in a file. This is the limit of the protobuf parsers."""

MAX_PORTS: Final = 1_000_000
"""Inputs, or outputs, of one node."""

MAX_TENSORS: Final = 10_000_000
"""Tensors of one graph."""

MAX_UNUSED_OUTPUTS: Final = 200_000
"""Tensors of one graph beyond four for each node and edge in its file. A few bytes can ask for many."""
