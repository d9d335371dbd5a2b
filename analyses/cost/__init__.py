"""What a model costs, as formulas: multiply-adds, weights and peak memory.

It uses only the public interface of the other packages, as an analysis of your own would.
"""

from analyses.cost.estimation import estimate_cost
from analyses.cost.fitting import largest_size
from analyses.cost.result import Caveat, CostResult, NodeCost, Peak, Weights
from analyses.cost.rules import CostCall, CostRule, CostRules

__all__ = [
    "Caveat",
    "CostCall",
    "CostResult",
    "CostRule",
    "CostRules",
    "NodeCost",
    "Peak",
    "Weights",
    "estimate_cost",
    "largest_size",
]
