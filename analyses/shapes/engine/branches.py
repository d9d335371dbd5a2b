"""What a node in a branch or a loop body demands holds for the tensors that are computed only with it."""

from collections.abc import Iterable

from analyses.flow import Program
from analyses.flow.certainty import Guard, Guards, Test
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.engine.unification import Claim, Unifier
from analyses.shapes.facts import Fact


def narrow_branches(
    program: Program, symbols: SymbolTable, guards: Guards, claims: Iterable[Claim], facts: list[Fact]
) -> list[Fact]:
    """The facts, each in the light of the claims whose guards its own guard includes."""
    filed: dict[Test, dict[Guard, list[Claim]]] = {}  # under one test, so that few are looked at
    for claim in claims:
        guard = guards.nodes[claim.node]
        filed.setdefault(max(guard), {}).setdefault(guard, []).append(claim)
    if not filed:
        return facts
    guarded: dict[Guard, list[int]] = {}
    for tensor, guard in enumerate(guards.tensors):
        if guard and facts[tensor].symbols:
            guarded.setdefault(guard, []).append(tensor)
    narrowed = list(facts)
    for guard, tensors in guarded.items():
        groups = [group for test in sorted(guard) for group in filed.get(test, {}).items()]
        unifier = Unifier(symbols.origins)
        unifier.add(
            [claim for tests, group in groups if tests <= guard for claim in group], program.seniority
        )
        for tensor, fact in zip(tensors, unifier.substituted([facts[tensor] for tensor in tensors])):
            narrowed[tensor] = fact
    return narrowed
