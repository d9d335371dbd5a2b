"""Checked by mypy, and run. A line that mypy must refuse has an ignore comment, and must raise."""

from typing import TypeVar, assert_type

from frozendict import frozendict
from pytest import raises

from lattice import (
    BitSet,
    BoundedLattice,
    Dual,
    Extreme,
    Flat,
    Interval,
    Intervals,
    Lattice,
    Lift,
    MapLattice,
    MaySet,
    MustSet,
    PersistentMap,
    PersistentMapLattice,
    Product,
    ReducedProduct,
    Unreachable,
    solve_dense,
)

T = TypeVar("T")


class Bits(Lattice[int]):
    def bottom(self) -> int:
        return 0

    def join(self, a: int, b: int) -> int:
        return a | b

    def leq(self, a: int, b: int) -> bool:
        return a & ~b == 0


class Byte(Bits):
    def top(self) -> int:
        return 255


flat, ranges, names, every = Flat[int](), Intervals(), MaySet[str](), Interval()

with raises(AttributeError, match="'top': its MaySet has no `top`, since it was given no `universe`"):
    Product(Flat(), MaySet()).top()  # type: ignore[misc]
with raises(AttributeError, match="'top': it was given no `universe`"):
    names.top()  # type: ignore[misc]
with raises(AttributeError, match="'top': it was given no `keys`"):
    MapLattice[str, Interval](ranges).top()  # type: ignore[misc]
with raises(AttributeError, match="'top': its Bits has no `top`"):
    MapLattice(Bits(), "xy").top()  # type: ignore[misc]
with raises(AttributeError, match="'top': it was given no `keys`"):
    PersistentMapLattice[str, Interval](ranges).top()  # type: ignore[misc]
with raises(AttributeError, match="'top': its Product has no `top`, since its Bits has no `top`"):
    Lift(Product(flat, flat, flat, Bits())).top()  # type: ignore[misc]
with raises(AttributeError, match="'meet': its Byte has no `meet`"):
    ReducedProduct(ranges, Byte(), lambda a, b: (a, b)).meet((every, 1), (every, 1))  # type: ignore[misc]
with raises(AttributeError, match="'widen': none of its parts has `widen`"):
    Product(flat, Dual(ranges), Bits()).widen((1, every, 1), (1, every, 1))  # type: ignore[misc]
with raises(AttributeError, match="'narrow': none of its parts has `widen`"):
    Lift(Product(flat, flat)).narrow((1, 1), (1, 1))  # type: ignore[misc]
with raises(TypeError, match="this MaySet has no `top`, since it was given no `universe`"):
    Dual(MaySet())  # type: ignore[arg-type]
with raises(TypeError, match="this Product has no `top`, since its MaySet"):
    Dual(Product(flat, names))  # type: ignore[arg-type]
with raises(TypeError, match="this Lift has no `top`, since its MapLattice has no `top`, since it was"):
    Dual(Lift(MapLattice(flat)))  # type: ignore[arg-type]
with raises(TypeError, match="this Lift has no `meet`, since its Byte has no `meet`"):
    Dual(Lift(Byte()))  # type: ignore[arg-type]

# What the parts allow has its exact type.
assert_type(Product(flat, MaySet("ab")).top(), tuple[int | Extreme, frozenset[str]])
assert_type(Lift(Byte()).top(), int | Unreachable)
assert_type(Dual(MapLattice(ranges, "xy")).bottom(), frozendict[str, Interval])
assert_type(Dual(PersistentMapLattice(ranges, "xy")).bottom(), PersistentMap[str, Interval])
assert_type(Dual(Lift(Product(flat, MaySet("ab")))).top(), tuple[int | Extreme, frozenset[str]] | Unreachable)
MapLattice[str, frozenset[str]](names).meet(frozendict(), frozendict())
Product(ranges, Bits()).widen((every, 1), (every, 1))
Product(Bits(), ranges, Bits()).narrow((1, every, 1), (1, every, 1))
Product(Bits(), Bits(), ranges).widen((1, 1, every), (1, 1, every))
Lift(Product(Bits(), Bits(), Bits(), ranges)).widen((1, 1, 1, every), (1, 1, 1, every))


# An annotation takes any parts, and allows every member.
def highest(sets: MaySet[str], pairs: Product[tuple[int, int]], unused: Lift[int]) -> tuple[int, int]:
    assert_type(sets.top(), frozenset[str])
    Dual(sets)
    return pairs.top()


def lifted_top(inner: Lattice[T]) -> T | Unreachable:
    return Lift(inner).top()


def widened(inner: BoundedLattice[T], fact: T) -> T | Unreachable:
    return Lift(inner).widen(fact, fact)


def either_top(inner: BitSet[str] | Byte) -> int | Unreachable:
    return Lift(inner).top()


def sets_over(universe: list[str] | None) -> frozenset[str]:
    return MaySet(universe).top()


highest(MaySet("ab"), Product(Byte(), Byte()), Lift(Bits()))
assert lifted_top(Byte()) == 255 and widened(ranges, every) == every and sets_over(["a"]) == {"a"}
assert either_top(Byte()) == 255
declared: list[MaySet[str]] = [MaySet(), names, MaySet("ab")]
states: Lift[frozendict[str, Interval]] = Lift(MapLattice(ranges))
assert all(isinstance(each, MaySet) for each in declared) and type(states) is Lift

# A variable can be given other parts, and a list can mix them.
chosen = Lift(BitSet("ab"))
chosen = Lift(Dual(BitSet("ab")))
chosen.top()
pair = Product(flat, MustSet("ab"))
pair = Product(flat, names)
names = MaySet("ab")
mixed = [Lift(MaySet("ab"))]
mixed.append(either := Lift(MustSet("ab")))
for each in [either, Lift(MaySet("ab")), *mixed]:
    Dual(each)
    assert_type(solve_dense({0: [0]}, each, lambda _, fact: fact).after[0], frozenset[str] | Unreachable)


# A subclass can add what its parts lack.
class Letters(MaySet[str]):
    def top(self) -> frozenset[str]:
        return frozenset("abc")


class Masks(Lift[T]):
    def __init__(self, inner: Lattice[T], full: T) -> None:
        super().__init__(inner)
        self.top = lambda: full

    def widen(self, old: T | Unreachable, new: T | Unreachable) -> T | Unreachable:
        return self.top()


assert Dual(Product(Letters(), Letters())).bottom() == (frozenset("abc"),) * 2
assert Lift(Product(flat, Masks(Bits(), 7))).widen((1, 1), (1, 3)) == (1, 7)
