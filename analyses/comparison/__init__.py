"""Whether one model accepts all the sizes that another does, and gives outputs of the same shapes."""

from analyses.comparison.comparing import compare
from analyses.comparison.records import Change, ChangeKind, Comparison, Verdict

__all__ = ["Change", "ChangeKind", "Comparison", "Verdict", "compare"]
