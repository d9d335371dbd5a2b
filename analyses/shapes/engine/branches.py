"""What a node in a branch or a loop body demands holds for the tensors that are computed only with it."""

from collections.abc import Iterable
from itertools import product

from analyses.framework.guards import Guard, Guards, Predicate
from analyses.framework.program import Program
from analyses.shapes.algebra import Condition
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.engine.unification import Claim, Unifier
from analyses.shapes.facts import Fact

_MAX_INHERITED = 8
"""Claims on one symbol from one outer guard. It keeps the work linear in a body with many conditionals."""


def narrow_branches(
    program: Program, symbols: SymbolTable, guards: Guards, claims: Iterable[Claim], facts: list[Fact]
) -> list[Fact]:
    """The facts, each in the light of the claims whose guards its own guard includes."""
    own: dict[Guard, dict[Condition, Claim]] = {}
    # Each claim is filed under one predicate and each of its symbols, for inner guards to find.
    filed: dict[tuple[Predicate, str], list[Claim]] = {}
    for claim in claims:
        guard, condition = guards.nodes[claim.node], claim.demand.condition
        if own.setdefault(guard, {}).setdefault(condition, claim) is claim:
            for atom in condition.symbols:
                filed.setdefault((max(guard), atom.name), []).append(claim)
    if not filed:
        return facts
    guarded: dict[Guard, list[int]] = {}
    for tensor, guard in enumerate(guards.tensors):
        if guard and facts[tensor].symbols:
            guarded.setdefault(guard, []).append(tensor)
    narrowed = list(facts)
    for guard, tensors in guarded.items():
        names = {atom.name for tensor in tensors for atom in facts[tensor].symbols}
        keys = product(sorted(guard), sorted(names))
        found = [claim for key in keys for claim in filed.get(key, ())[:_MAX_INHERITED]]
        inherited = [claim for claim in found if guards.nodes[claim.node] < guard]
        unifier = Unifier(symbols.origins)
        unifier.add([*inherited, *own.get(guard, {}).values()], program.dependency_order)
        for tensor, fact in zip(tensors, unifier.substituted([facts[tensor] for tensor in tensors])):
            narrowed[tensor] = fact
    return narrowed
