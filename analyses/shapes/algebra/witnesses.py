"""Witnesses for people: more effort to find one, and then the least sizes that still show the same."""

from collections.abc import Callable, Iterator, Sequence
from math import inf
from random import Random

from analyses.shapes.algebra.conditions import Condition
from analyses.shapes.algebra.narrowing import first_passing
from analyses.shapes.algebra.proofs import are_met, implies, least_sizes, symbols_of, witness
from analyses.shapes.algebra.terms import Symbol

_SAMPLES = 3_000
_SMALL_STEPS = 64
_ROUNDS = 4


def small_witness(premises: Sequence[Condition], condition: Condition) -> dict[str, int] | None:
    """A size for each symbol, at which the premises hold and the condition is false, if any is found."""
    wanted, atoms = [*condition.negated(), *premises], symbols_of([condition, *premises])
    found = witness(premises, condition)
    if found is None and not implies(premises, condition):
        found = next((sizes for sizes in _samples(atoms) if are_met(wanted, sizes)), None)
    return found and _shrunk(found, atoms, lambda sizes: are_met(wanted, sizes))


def _samples(atoms: Sequence[Symbol]) -> Iterator[dict[str, int]]:
    """Small sizes first. The seed is fixed, so that a question always has the same answer."""
    random, least = Random(0), least_sizes(atoms)
    for count in range(_SAMPLES):
        bits = 2 + count * 12 // _SAMPLES
        steps = {a: int(min(random.getrandbits(random.randint(0, bits)), a.high - a.low)) for a in atoms}
        yield {a.name: least[a.name] + (a.low > -inf) * step * a.step for a, step in steps.items()}


def _shrunk(
    sizes: dict[str, int], atoms: Sequence[Symbol], shows: Callable[[dict[str, int]], bool]
) -> dict[str, int]:
    """One symbol after another gets the least size that will do, the largest first."""
    least = least_sizes(atoms)

    def lowered(atom: Symbol) -> dict[str, int]:
        def at(steps: int) -> dict[str, int]:
            return sizes | {atom.name: least[atom.name] + steps * atom.step}

        room = (sizes[atom.name] - least[atom.name]) // atom.step
        edge = first_passing(lambda steps: shows(at(steps)), 0, room)
        tries = [*range(min(room, _SMALL_STEPS)), *range(max(edge - _SMALL_STEPS, 0), min(edge + 1, room))]
        return next(filter(shows, map(at, tries)), sizes)

    for _ in range(_ROUNDS):
        earlier = sizes
        for atom in sorted(atoms, key=lambda atom: -earlier[atom.name]):
            sizes = lowered(atom)
        if sizes == earlier:
            break
    return sizes
