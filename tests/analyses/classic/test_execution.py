import contextlib
import random
import sys

import pytest

from analyses.classic import constants, intervals
from graph.python.emitter import Emitter
from graph.python.scopes import Scope
from lattice import Interval
from tests.analyses.classic.programs import check_program, environment
from tests.analyses.classic.standard_library import check_file, source_files
from tests.analyses.classic.tracing import Checker

ASYNC = """
async def f(a):
    total = 0
    async with opened() as b:
        async for c in numbers():
            if c > a:
                break
            total += await same(c)
        else:
            del b
    return total, [total + i async for i in numbers()], b
"""
GENERATOR = """
def f(a):
    n = 0
    try:
        while n < 5:
            b = yield (n := n + 1)
            if n == a:
                return b
    finally:
        yield from [n, b]
"""
LATER_CLAUSES = """
def f(a):
    b = 0
    try:
        raise ExceptionGroup("", [KeyError(), ValueError()][:a])
    except* KeyError:
        c = 1
    except* (b := ValueError):
        c = 2
    return b, c
"""
DEFINITIONS = """
def f(a):
    b = 1
    @(b := staticmethod)
    def g(p=(c := a), *, q: b = (d := 2)) -> a:
        return p
    class K(*[], metaclass=(e := type)):
        def method(self):
            return c
    print(*(h := []), end=(h := ""), *(h := ()))
    return K().method(), d, e, g, h
"""
GENERICS = """
def f(a):
    b = int
    type Alias[T] = list[b]
    def g[U: b](p: U = a) -> b: ...
    class K[W](b): ...
    b = str
    return Alias.__value__, g.__type_params__[0].__bound__, K
"""


async def numbers():
    for number in range(3):
        yield number


async def same(value):
    return value


@pytest.mark.parametrize(
    "source",
    [
        *[ASYNC, GENERATOR, LATER_CLAUSES, DEFINITIONS],
        pytest.param(GENERICS, marks=pytest.mark.skipif(sys.version_info < (3, 12), reason="newer syntax")),
    ],
    ids=["async", "generator", "except*", "definitions", "generics"],
)
def test_what_random_programs_lack(source):
    helpers = {"opened": contextlib.nullcontext, "numbers": numbers, "same": same}
    checker = Checker(source, environment(random.Random(0)) | helpers)
    assert sum(checker.check(a) for a in (1, 2, 9)) > 15


def test_random_programs():
    assert sum(map(check_program, range(80))) > 8_000


@pytest.mark.parametrize(
    "sabotage",
    [
        lambda patch: patch.setitem(constants._BINARY, "+", lambda a, b: a - b),
        lambda patch: patch.setitem(intervals._NEGATED, "<", ">"),
        lambda patch: patch.setattr(Interval, "__neg__", lambda self: self),
        lambda patch: patch.setattr(Scope, "_note_closure", lambda *_: None),
        lambda patch: patch.setattr(Emitter, "saved", lambda _, __, value: value),
    ],
    ids=["folding", "narrowing", "negation", "closures", "order"],
)
def test_the_check_catches_a_wrong_analysis(monkeypatch, sabotage):
    sabotage(monkeypatch)
    with pytest.raises(AssertionError, match=r" (at|to) Event"):
        for seed in range(400):
            check_program(seed)


def test_a_sample_of_the_standard_library():
    names = {"contextlib.py", "textwrap.py", "taskgroups.py", "fractions.py"}
    assert sum(check_file(path)["functions"] for path in source_files() if path.name in names) > 100
