"""Long maxima, and bounds over ranges, against every point of a grid."""

from itertools import product
from random import Random

from analyses.shapes.algebra import (
    evaluate,
    maximum,
    maximum_of,
    minimum,
    product_of,
    sum_of,
    symbol,
    undominated,
    upper_bound,
)

H, W = symbol("h"), symbol("w", 0, multiple_of=2)
GRID = [{"h": h, "w": w} for h, w in product([*range(1, 12), 17, 33, 1000], [*range(0, 12, 2), 34, 10**6])]


def factor(rng):
    x, step = rng.choice([H, W]), rng.choice([2, 3, 4, 8])
    halved = (x + rng.randrange(-1, step)) // step
    return rng.choice(
        [1, x, halved, halved, halved, x % step, minimum(x, 5), maximum(x - 3, W), x // H, W % H]
    )


def size(rng):
    terms = ([rng.choice([-1, 1, 2, 4, 9, 30]), factor(rng), factor(rng)] for _ in range(rng.randint(1, 3)))
    return sum_of(map(product_of, terms))


def test_a_pruned_maximum_has_the_value_of_the_whole():
    rng, dropped = Random(0), 0
    for _ in range(20):
        sizes = [size(rng) for _ in range(12)]
        largest, dropped = maximum_of(sizes), dropped + len(sizes) - len(undominated(sizes))
        for point in GRID:
            assert evaluate(largest, point) == max(evaluate(each, point) for each in sizes), (sizes, point)
    assert dropped > 30


def test_halved_images_and_means_are_dropped():
    early, late = (16 * ((H + step - 1) // step) * ((symbol("v") + step - 1) // step) for step in (2, 4))
    assert undominated([late, early]) == [early]
    assert undominated([4 * H, 3 * H + W, 2 * H + 2 * W, 4 * W]) == [4 * H, 4 * W]


def test_an_upper_bound_holds_all_over_its_range():
    rng, found = Random(1), 0
    for _ in range(200):
        expression, low, high = size(rng), rng.choice([None, 2]), rng.choice([None, 9, W + 2])
        if (bound := upper_bound(expression, {"h": (low, high)})) is not None:
            found += 1
            for point in GRID:
                if (low or 1) <= point["h"] and (high is None or point["h"] <= evaluate(high, point)):
                    assert evaluate(expression, point) <= evaluate(bound, {"w": point["w"]})
    assert found > 120
