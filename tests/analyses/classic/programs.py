"""Seeded random functions that use all of Python's control flow, and always end.

`python -m tests.analyses.classic.programs COUNT` checks that many against execution.
"""

import contextlib
import random
import re
import sys
from types import SimpleNamespace

from tests.analyses.classic.tracing import Checker

VARIABLES = "abcd"
LITERALS = [*map(str, range(-2, 6)), "0", "1", "10", "True", "False"]
ODD_LITERALS = ["None", "1.0", "-0.0", "2.5", "'s'", "''"]
LEAVES = {
    "V": VARIABLES,
    "N": LITERALS,
    "O": ["+", "-", "*", "//", "%", "&", "|", "^", "/"],
    "R": ["<", "<=", ">", ">=", "==", "!="],
    "X": ["KeyError", "ValueError", "NameError"],
}

# A capital letter stands for a random part: one of LEAVES, an Expression, Condition or Pattern, or a block
# (B; L in a loop, M in a match, S in an except*). `tick` ends loops, and `small` keeps ranges short.
STARTS = ["c = N", "c = N\nd = N", "a = N\nb = N\nc = N\nd = N", "a = len(items())\nb = N\nc = a * N\nd = N"]
EXPRESSIONS = [
    *["(E O E)", "(V + 1)", "(V - E)", "(V * 2)", "(E % 3)"] * 2,
    *["(-E)", "(~E)", "(not E)", "(E if C else E)", "(E and E)", "(E or E or E)", "C", "(E >> 1)"],
    *["(V := E)", "(V + (V := E))", "flaky(E)", "flaky(value=E)", "len([E, *[E]])", "{E: E, E: E}[1]"],
    *["len([E for V in items() if C])", "len({E: (w := E) for i in items() for j in items()})", "later()"],
    *["len({(V := E) for i in items()})", "(lambda q=E: q + V)()", "len(f'{V}{V}')", "w"],
]
CONDITIONS = [
    *["(V R E)", "(E R V)", "(V R V)"] * 2,
    *["(E R E R E)", "(C and C)", "(C or C)", "(not C)", "(C if C else C)", "(V is None)", "E", "coin()"],
]
PATTERNS = [
    "0",
    "1 | 2",
    "None",
    "True",
    "[V, 1]",
    "[*V] | {1: V}",
    "int(V)",
    "(0 | 3) as V",
    "space.one",
    "-1",
]
SIMPLE = [
    *["V = E", "V = E", "V += E", "V -= 1", "V = N"] * 3,
    *["V, V = E, E", "V = V = E", "V, *V = [E, E]", "V, (V, V) = E, flaky((1, 2))", "V: int = E", "V: int"],
    *["del V", "flaky(V)", "flaky(V)", "assert C, E", "space.x = E", "space.one *= 1 ** bool(E)", "pass"],
    *["import sys as V", "later = lambda: V", "later = (V + i for i in (1, 2)).__next__"],
    "later = ((V := 7) for i in (1, 2)).__next__",
]
JUMPS = ["return E", "raise X", "raise ExceptionGroup('', [X(), X()])"]
COMPOUND = [
    *["if C:B", "if C:B\nelse:B", "if C:B\nelif C:B\nelse:B", "try:B\nfinally:B"] * 2,
    *["while tick() and C:L", "while C and tick():L\nelse:B", "for V in items():L\nelse:B"],
    *["for V in range(small(E)):L", "for V in range(N, V % 4):L", "for V in range(4, N, -2):L"],
    *["d = 0\nwhile d < N and tick():\n    d += 1 L", "while True:\n    if not tick(): break L"],
    *[
        "try:B\nexcept X:B",
        "try:B\nexcept Exception as V:B\nelse:B",
        "try:B\nexcept X as V:B\nexcept:B\nfinally:B",
    ],
    "try:B\nexcept* X as V:S\nexcept* (X if C else X):S",
    *["with manager(E) as V:B", "with manager(E), manager(E) as (V, V):B"],
    "match E:\n    case P:M\n    case P if C:M",
    "match flaky([E, E]):\n    case P:M\n    case V if C:M\n    case _:M",
    "def later():\n    nonlocal b\n    b = 9\n    return V",
    "def later():\n    nonlocal c\n    del c",
    "class Inner:\n    field = V",
]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def function(self):
        start = self.random.choice([*STARTS, *STARTS[2:] * 2]) + "\nw = 0\nlater = int"
        body = self.fill(start, 0, ()) + "".join("\n" + self.statement(3, JUMPS) for _ in range(4))
        return "def f(a, b):" + indented(f"{body}\nreturn a, b, c, d\nd = 0")

    def statement(self, depth, jumps):
        roll = self.random.random()
        choices = (
            COMPOUND if depth > 0 and roll < 0.2 * depth else jumps if roll > 0.9 and depth < 3 else SIMPLE
        )
        return self.fill(self.random.choice(choices), depth, jumps)

    def block(self, depth, jumps):
        return indented("\n".join(self.statement(depth - 1, jumps) for _ in range(self.random.randint(1, 3))))

    def fill(self, template, depth, jumps, size=2):
        choice = self.random.choice

        def part(match):
            match match[0]:
                case "E" if size > 0 and self.random.random() < 0.5:
                    return self.fill(choice(EXPRESSIONS), depth, jumps, size - 1)
                case "E":
                    return choice([*VARIABLES * 8, *LITERALS * 2, choice(ODD_LITERALS)])
                case "C":
                    return self.fill(
                        choice(CONDITIONS if size > 0 else CONDITIONS[:3]), depth, jumps, size - 1
                    )
                case "P":
                    return choice(PATTERNS).replace("V", choice(VARIABLES))
                case "B":
                    return self.block(depth, jumps)
                case "L":
                    return self.block(depth, [*jumps, "break", "continue", "break", "continue"])
                case "M":
                    return self.block(depth, jumps).replace("\n", "\n    ")
                case "S":
                    return self.block(depth, JUMPS[1:])
            return choice(LEAVES[match[0]])

        return re.sub(r"\b[A-Z]\b", part, template)


def indented(text):
    return f"\n{text}".replace("\n", "\n    ")


def environment(chance):
    """What the programs call. It raises, swallows and stops as `chance` decides."""
    ticks = iter(range(1_000_000))

    def flaky(value):
        if chance.random() < 0.3:
            raise chance.choice([KeyError, ValueError])
        return value

    @contextlib.contextmanager
    def manager(value):
        with contextlib.suppress(Exception if chance.random() < 0.5 else ()):
            yield chance.choice([value, (1, 2)])
        flaky(None)

    return {
        "flaky": flaky,
        "manager": manager,
        "coin": lambda: chance.random() < 0.5,
        "tick": lambda: next(ticks) % 5 != 4,
        "items": lambda: map(flaky, range(2)) if chance.random() < 0.2 else range(chance.randrange(3)),
        "small": lambda value: value % 4,
        "space": SimpleNamespace(one=1),
    }


def check_program(seed):
    """The number of accesses checked. It is 0 for the few programs that Python's compiler refuses."""
    source, chance = Writer(seed).function(), random.Random(seed)
    try:
        checker = Checker(source, environment(chance))
        return sum(
            checker.check(chance.randint(-3, 6), chance.choice([0, 1, 4, True, 2.5])) for _ in range(6)
        )
    except SyntaxError:
        return 0
    except Exception as error:
        error.add_note(f"seed {seed}:\n{source}")
        raise


if __name__ == "__main__":
    counts = [check_program(seed) for seed in range(int(sys.argv[1]))]
    print(f"{sum(map(bool, counts))} programs, {sum(counts)} accesses, no fault")
