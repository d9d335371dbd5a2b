import pytest

from lattice import Interval, Intervals, check_laws
from tests.lattice.support import Bits, Naturals


@pytest.mark.parametrize(
    ("fault", "law"),
    [
        ({"leq": lambda a, b: a < b}, "leq is reflexive"),
        ({"bottom": lambda: 1}, "bottom is least"),
        ({"leq": lambda a, b: not a or 0 <= b - a <= 1}, "leq is transitive"),
        ({"join": lambda a, b: a}, "join is an upper bound"),
        ({"join": lambda a, b: a | b | 8}, "join is idempotent"),
        ({"join": lambda a, b: a | b | 8 * (a > b)}, "join is commutative"),
        ({"join": lambda a, b: a if a == b else 7}, "join is the least upper bound"),
        ({"top": lambda: 3}, "top is greatest"),
        ({"meet": min}, "meet is a lower bound"),
        ({"meet": lambda a, b: 0}, "meet is the greatest lower bound"),
        ({"widen": lambda old, new: old}, "widen is an upper bound"),
        ({"narrow": lambda old, new: 0}, "narrow stays between"),
        ({"height": 2}, "no chain has more steps"),
    ],
)
def test_each_fault_is_found_and_named(fault, law):
    domain = Bits()
    assert check_laws(domain, [1, 2, 3, 4]) is None
    vars(domain).update(fault)
    assert check_laws(domain, [1, 2, 3, 4]).law.startswith(law)


def test_a_join_that_changes_its_argument_is_found():
    domain = Naturals()
    domain.bottom, domain.join = set, set.__ior__
    assert "leaves its arguments" in check_laws(domain, [{1}, {2}]).law


def test_a_transfer_that_is_not_monotone_gets_its_counterexample():
    def flip(fact):
        return fact ^ 1

    found = check_laws(Bits(), [1, 2], transfers=[lambda fact: fact | 4, flip])
    assert str(found) == "flip is monotone (a <= b gives f(a) <= f(b)): fails for a = 0, b = 1"


def test_a_widening_that_does_not_end_is_found():
    domain, step = Intervals(), [lambda x: x + 1]
    assert check_laws(domain, [Interval(0, 0)], transfers=step) is None
    domain.widen = domain.join
    assert "widening ends" in check_laws(domain, [Interval(0, 0)], transfers=step).law


def test_a_check_of_nothing_is_refused():
    with pytest.raises(ValueError, match="at least one sample"):
        check_laws(Bits(), [])
