"""Proofs and witnesses against trying every small size."""

import itertools
import os
import random

import pytest

from analyses.shapes import algebra
from analyses.shapes.algebra import parse_size, symbol
from analyses.shapes.algebra.conditions import FALSE
from analyses.shapes.algebra.extrema import stretched
from analyses.shapes.algebra.proofs import implies, witness

DOMAINS = {"a": range(1, 15), "b": range(12), "h": range(4, 21, 4)}
SYMBOLS = {"a": symbol("a"), "b": symbol("b", 0), "h": symbol("h", 4, 20, multiple_of=4)}
POINTS = [dict(zip(DOMAINS, values)) for values in itertools.product(*DOMAINS.values())]
COMPARISONS = {"==": algebra.equals, "<=": algebra.at_most, "!=": algebra.differs}


def random_size(rng, depth):
    if not depth or rng.random() < 0.25:
        return rng.choice([*SYMBOLS.values(), *SYMBOLS.values(), rng.randrange(4), rng.randrange(13)])
    x, y, number = random_size(rng, depth - 1), random_size(rng, depth - 1), rng.randrange(2, 5)
    positive, stretch = algebra.maximum(y, 1), stretched(algebra.maximum(x, 0), algebra.maximum(y, 0))
    linear = [x + y, x - y, x * number, x // number, x % number, algebra.minimum(x, y), algebra.maximum(x, y)]
    return rng.choice([*linear, *linear, x * y, x // positive, x % positive, stretch])


def random_condition(rng):
    condition = FALSE
    while condition.fails or rng.random() < 0.2:
        condition |= rng.choice([*COMPARISONS.values(), algebra.at_most])(
            random_size(rng, 2), random_size(rng, 1)
        )
    return random_condition(rng) if condition.holds else condition


def test_random_conditions():
    rng, proved, refuted = random.Random(0), 0, 0
    trials = int(os.environ.get("PROOF_TRIALS", "150"))
    for _ in range(trials):
        condition, *premises = (random_condition(rng) for _ in range(rng.randrange(2, 5)))

        def shows(sizes, premises=premises, condition=condition):
            return all(each.evaluate(sizes) for each in premises) and not condition.evaluate(sizes)

        if implies(premises, condition):
            proved += 1
            assert not any(map(shows, POINTS)), (premises, condition)
        elif (found := witness(premises, condition)) is not None:
            refuted += 1
            assert shows(found), (premises, condition)
            for name, size in found.items():
                assert SYMBOLS[name].low <= size <= SYMBOLS[name].high
            assert found.get("h", 0) % 4 == 0
    assert min(proved, refuted) > trials // 5
    assert proved + refuted > 0.95 * trials


def read(text):
    condition = FALSE
    for relation in text.split(" or "):
        how = next(how for how in COMPARISONS if how in relation)
        condition |= COMPARISONS[how](*map(parse_size, relation.split(how)))
    return condition


@pytest.mark.parametrize(
    ("premises", "condition"),
    [
        (["past + seq <= 48"], "seq <= 47"),
        (["past + seq <= 48"], "min(past + seq, 64) == past + seq"),
        (["a <= b", "b <= c", "c <= a"], "a == c"),
        (["a == 2 * b", "b == 3 * c"], "a % 6 == 0"),
        (["a * b <= 1024"], "a <= 1024"),
        (["a == b or a == 1", "2 <= a"], "max(a, b) == a"),
        (["h % 8 == 7 or h % 8 == 0"], "w * ((h + 1) // 2) == 4 * w * ((h + 7) // 8)"),
        ([], "n // 2 + (n + 1) // 2 == n"),
        ([], "min(a, b) + max(a, b) == a + b"),
    ],
)
def test_what_is_proved(premises, condition):
    assert implies(list(map(read, premises)), read(condition))


@pytest.mark.parametrize(
    ("premises", "condition", "sizes"),
    [
        (["past + seq <= 4096"], "past + seq <= 48", {"past": 1, "seq": 48}),
        ([], "n <= 131072", {"n": 131073}),
        (["a % 32 == 0", "b == a + 5"], "a % 64 == 0", {"a": 32, "b": 37}),
        (["m <= 10", "1000 <= n + m"], "m <= 9", {"m": 10, "n": 990}),
        (["k == 7"], "a == b", {"a": 1, "b": 2, "k": 7}),
    ],
)
def test_a_witness_is_small(premises, condition, sizes):
    premises, condition = list(map(read, premises)), read(condition)
    assert (witness(premises, condition), implies(premises, condition)) == (sizes, False)
