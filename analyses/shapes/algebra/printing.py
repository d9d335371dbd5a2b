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
    by_key,
    precedence,
    quotient_by_number,
    scale,
    without,
)

_Factor = tuple[str, bool]
"""Its text, and whether it needs parentheses inside a product."""


def format_terms(terms: Terms) -> str:
    terms, parts = _take_remainders(folded(terms))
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


def folded(terms: Terms) -> Terms:
    """With terms moved into a `min` or `max` where that is shorter: `n - max(n - 7, 0)` is `min(n, 7)`.

    The result is only for printing, since its new atoms are not in normal form.
    """
    for monomial in sorted(terms, key=precedence):
        for atom in monomial:
            if isinstance(atom, Operation) and atom.function in ("min", "max"):
                for operand in atom.operands:
                    if shorter := _moved_into(terms, monomial, atom, operand):
                        return folded(shorter)
    return terms


def _moved_into(terms: Terms, monomial: Monomial, extremum: Operation, operand: Terms) -> Terms | None:
    """Move the terms that cancel against this operand, if the whole then has fewer."""
    times, factors = terms[monomial], without(monomial, (extremum,)) or ()
    outside = {inner: tuple(sorted(inner + factors, key=by_key)) for inner in operand}
    moved = {inner: -c for inner, c in operand.items() if terms.get(outside[inner]) == -c * times}
    if not moved:
        return None
    operands = [add(each, moved) for each in extremum.operands]
    if sum(len(each) or 1 for each in operands) >= len(moved) + sum(
        len(each) or 1 for each in extremum.operands
    ):
        return None
    sign = 1 if any(c > 0 for each in operands for inner, c in each.items() if inner) else -1
    atom = Operation()
    atom.function = "min" if (extremum.function == "min") == (sign > 0) else "max"
    atom.operands = tuple(scale(each, sign) for each in sorted(operands, key=lambda each: not any(each)))
    atom.key, atom.divisor, atom.text = f"{extremum.key}'", 0, ""
    gone = {monomial, *(outside[inner] for inner in moved)}
    rest = {other: c for other, c in terms.items() if other not in gone}
    return rest | {tuple(sorted((*factors, atom), key=by_key)): times * sign}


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
