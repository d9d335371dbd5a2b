"""A model's cost as numbers with units."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from typing import Literal

from analyses import OptionError
from analyses.cost import CostRules, NodeCost, estimate_cost
from analyses.cost.bounds import Bounds, names_in
from monoflow.cli.model import Model
from monoflow.cli.rules import load_rules


class Figures:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.cost = estimate_cost(model.shapes, rules=load_rules(model.args.rules, CostRules))
        self.bound = cache(Bounds(model.shapes).for_any_data)
        """A size over the input symbols, whatever the data are."""

    def by_node(self, figure: Literal["macs", "live_bytes"], option: str) -> list[tuple[NodeCost, int]]:
        """A number for each node, which the option needs. What depends on data counts at its bound."""
        found = []
        for node in self.cost.nodes:
            if isinstance(bound := self.bound(size := getattr(node, figure) or 0), int):
                found.append((node, bound))
            elif bound is None:
                raise OptionError(f"{option} needs numbers, but the cost at {node.path[-1]} is {size}")
            else:
                left = {name for each in self.cost.nodes for name in self._open(each, figure)}
                raise OptionError(f"{option} needs numbers: give --size for {', '.join(sorted(left))}")
        return found

    def _open(self, node: NodeCost, figure: str) -> frozenset[str]:
        return names_in(self.bound(getattr(node, figure) or 0))


def amount(count: int) -> str:
    """Such as `3.86 G`."""
    return _scaled(count, 1000, ("", "k", "M", "G", "T", "P", "E"))


def in_bytes(count: int) -> str:
    return _scaled(count, 1024, ("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"))


def _scaled(count: int, base: int, units: Sequence[str]) -> str:
    power = sum(count >= base**power for power in range(1, len(units)))
    value = Decimal(count) / base**power
    return f"{value:.{0 if not power or value >= 100 else 1 if value >= 10 else 2}f} {units[power]}".rstrip()
