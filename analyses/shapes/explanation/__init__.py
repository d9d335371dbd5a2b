"""Why a shape is what it is. The analysis records nothing for this: it is worked out from the final facts."""

from analyses.shapes.explanation.records import Explanation, Loss, LossKind, Step, Trace

__all__ = ["Explanation", "Loss", "LossKind", "Step", "Trace"]
