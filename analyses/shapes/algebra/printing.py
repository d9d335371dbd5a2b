"""Sizes as Python expressions, written the way a person would."""

from __future__ import annotations

from math import gcd

from analyses.shapes.algebra.terms import (
    Atom,
    Monomial,
    Operation,
    Symbol,
    Terms,
    add,
    precedence,
    quotient_by_number,
)

_Factor = tuple[str, bool]
"""Its text, and whether it needs parentheses inside a product."""


def format_terms(terms: Terms) -> str:
    terms, parts = _take_remainders(terms)
    constant = terms.get((), 0)
    monomials = sorted(filter(None, terms), key=precedence)
    if constant and not parts and len(monomials) == 1 == terms[monomials[0]]:
        match quotient_by_number(monomials[0]):
            case dividend, divisor if constant < 0 and () in dividend:
                return _infix(add(dividend, {(): constant * divisor}), "//", {(): divisor})
    parts += [_product(monomial, terms[monomial]) for monomial in monomials]
    if constant or not parts:
        parts.append((constant, []))
    first = next((part for part in parts if part[0] > 0), parts[0])
    parts.remove(first)
    text = ("-" if first[0] < 0 else "") + _magnitude(*first, enclosed=first[0] < 0)
    return text + "".join(f" {'-' if part[0] < 0 else '+'} {_magnitude(*part)}" for part in parts)


def _magnitude(coefficient: int, factors: list[_Factor], enclosed: bool = False) -> str:
    if abs(coefficient) != 1 or not factors:
        factors = [(str(abs(coefficient)), False), *factors]
    return " * ".join(
        f"({text})" if loose and (enclosed or len(factors) > 1) else text for text, loose in factors
    )


def _product(monomial: Monomial, coefficient: int) -> tuple[int, list[_Factor]]:
    factors = []
    for atom in monomial:
        if isinstance(atom, Symbol) and atom.step > 1:
            common = gcd(coefficient, atom.step)
            coefficient //= common
            left = atom.step // common
            factors.append((f"{atom.name} // {left}", True) if left > 1 else (atom.name, False))
        else:
            factors.append(_factor(atom))
    return coefficient, factors


def _factor(atom: Atom) -> _Factor:
    if isinstance(atom, Symbol):
        return "?" if atom.anonymous else atom.name, False
    assert isinstance(atom, Operation)
    if not atom.text:
        atom.text = _operation(atom)
    return atom.text, atom.function not in ("min", "max")


def _operation(atom: Operation) -> str:
    if atom.function in ("//", "%"):
        return _infix(atom.operands[0], atom.function, atom.operands[1])
    listed = ", ".join(map(format_terms, atom.operands))
    return (
        f"max({listed}) * min({listed}, 1)" if atom.function == "broadcast" else f"{atom.function}({listed})"
    )


def _infix(left: Terms, operator: str, right: Terms) -> str:
    dividend, divisor = format_terms(left), format_terms(right)
    if len(left) > 1 or dividend.startswith("-"):
        dividend = f"({dividend})"
    return f"{dividend} {operator} ({divisor})" if " " in divisor else f"{dividend} {operator} {divisor}"


def _take_remainders(terms: Terms) -> tuple[Terms, list[tuple[int, list[_Factor]]]]:
    """Find each `x - d * (x // d)`, which reads better as `x % d`."""
    parts = []
    for monomial in sorted(terms, key=precedence):
        match quotient_by_number(monomial):
            case dividend, divisor if monomial in terms and terms[monomial] % divisor == 0:
                times = -terms[monomial] // divisor
                if all(terms.get(m) == times * c for m, c in dividend.items() if m):
                    terms = add(terms, add(dividend, {monomial: -divisor}), -times)
                    parts.append((times, [(_infix(dividend, "%", {(): divisor}), True)]))
    return terms, parts
