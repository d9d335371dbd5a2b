"""Two analyses on an IR that `lattice` has never seen: dead stores, and array indices that need no check."""

from dataclasses import dataclass, field
from typing import Literal

from frozendict import frozendict

import lattice
from lattice import UNREACHABLE, Interval, Unreachable

Operand = str | int  # a variable or a literal


@dataclass(frozen=True)
class Instruction:
    op: Literal["copy", "add", "load", "less", "return"]  # `less` goes to its first successor if true
    target: str | None
    operands: tuple[Operand, ...]
    successors: list[str] = field(default_factory=list)


ARRAY_LENGTH = 100
PROGRAM = {
    "start": Instruction("copy", "i", (0,), ["clear"]),
    "clear": Instruction("copy", "total", (0,), ["test"]),
    "test": Instruction("less", None, ("i", ARRAY_LENGTH), ["read", "peek"]),
    "read": Instruction("load", "item", ("i",), ["sum"]),
    "sum": Instruction("add", "total", ("total", "item"), ["step"]),
    "step": Instruction("add", "i", ("i", 1), ["test"]),
    "peek": Instruction("load", "last", ("i",), ["done"]),
    "done": Instruction("return", None, ("total",)),
}
SUCCESSORS = {label: instruction.successors for label, instruction in PROGRAM.items()}


def liveness() -> lattice.Flow[str, frozenset[str]]:
    def transfer(label: str, live: frozenset[str]) -> frozenset[str]:
        instruction = PROGRAM[label]
        return live - {instruction.target} | {name for name in instruction.operands if isinstance(name, str)}

    return lattice.solve_dense(SUCCESSORS, lattice.MaySet[str](), transfer, direction="backward")


Ranges = frozendict[str, Interval]
VARIABLES = lattice.MapLattice[str, Interval](lattice.Intervals())


def evaluate(operand: Operand, known: Ranges) -> Interval:
    return VARIABLES.get(known, operand) if isinstance(operand, str) else Interval.of(operand)


def ranges() -> lattice.Flow[str, Ranges | Unreachable]:
    def transfer(label: str, known: Ranges) -> Ranges:
        match PROGRAM[label]:
            case Instruction("copy", str(target), (source,)):
                return VARIABLES.set(known, target, evaluate(source, known))
            case Instruction("add", str(target), (left, right)):
                return VARIABLES.set(known, target, evaluate(left, known) + evaluate(right, known))
            case Instruction("load", str(target)):
                return VARIABLES.set(known, target, Interval(0, 255))
        return known

    def branch(source: str, target: str, known: Ranges) -> Ranges | Unreachable:
        match PROGRAM[source]:
            case Instruction("less", _, (str(name), limit), [if_true, _]):
                value = evaluate(name, known).where(
                    "<" if target == if_true else ">=", evaluate(limit, known)
                )
                return VARIABLES.set(known, name, value) if value else UNREACHABLE
        return known

    states = lattice.Lift(VARIABLES)
    return lattice.solve_dense(
        SUCCESSORS,
        states,
        states.transfer(transfer),
        boundary={"start": VARIABLES.bottom()},
        edge_transfer=states.edge_transfer(branch),
    )


def main() -> None:
    live, known = liveness(), ranges()
    assert not lattice.verify(live) and not lattice.verify(known)
    for label, instruction in PROGRAM.items():
        if instruction.target and instruction.target not in live.after[label]:
            print(f"{label}: {instruction.target} is never used")
        if instruction.op == "load" and (state := known.before[label]) is not UNREACHABLE:
            index = evaluate(instruction.operands[0], state)
            is_safe = index.low >= 0 and index.high < ARRAY_LENGTH
            print(f"{label}: the index is in {index}, which {'is safe' if is_safe else 'needs a check'}")


if __name__ == "__main__":
    main()
