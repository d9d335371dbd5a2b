"""Execution shows that the analyses are never wrong. These show that they know something."""

import ast
from math import inf
from pathlib import Path

import pytest

from analyses import classic
from graph.python import read_source
from lattice import TOP, UNREACHABLE, Interval


def function(body):
    return read_source("def f(p):\n    " + body.replace("\n", "\n    "))[0]


def returned(analysis, body):
    """The fact of `x` at the exit."""
    cfg = function(body)
    known = analysis(cfg).before[cfg.exit]
    return known if known is UNREACHABLE else known["x"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x = 2\nx = x * 3 + 1", 7),
        ("x = 1\nwhile p:\n    if x != 1:\n        x = 2", 1),
        ("a, x = 1, 2\na, x = x, a", 1),
        ("a = 1\nx = a + (a := 5) + a", 11),
        ("a = 0\nx = a or 'no' if a is not None else p", "no"),
        ("a = 2\nx = 1 < a < 3", True),
        ("x = 1 if p else 1.0", TOP),
        ("x = 1\ntry:\n    x = 2\n    p()\nfinally:\n    x += 1", 3),
        ("match 2:\n    case 1: x = 'one'\n    case x: pass", 2),
        ("x = 1\n[x for x in p]\ng = lambda: x", 1),
        ("x = 1\ndef g():\n    nonlocal x", TOP),
        ("x = 1 // 0", UNREACHABLE),
        ("x = 9 ** 9 ** 9 ** 9", TOP),
        ("x = 'a' * 10 ** 12", TOP),
        ("x = '%9999999999d' % 1", TOP),
        ("a = 1000\nx = a is 1000", TOP),
    ],
)
def test_constants(body, expected):
    assert repr(returned(classic.propagate_constants, body)) == repr(expected)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x = 0\nwhile x < 100:\n    x += 1", Interval(100, 100)),
        ("x = 0\nn = 50\nwhile x < n:\n    x += 2", Interval(50, 51)),
        ("x = 0\nwhile p():\n    x += 1", Interval(0, inf)),
        ("x = 0\nwhile p():\n    if x < 40:\n        x += 1", Interval(0, 40)),
        ("for i in range(10):\n    for j in range(i):\n        x = i * j", Interval(0, 72)),
        ("for x in range(9, 0, -1): pass", Interval(1, 9)),
        ("for x in range(p): pass", Interval(0, inf)),
        ("range = p\nfor x in range(3): pass", TOP),
        ("x = len(p)\nassert 2 <= x < 8", Interval(2, 7)),
        ("x = len(p) & 15\nif not x: raise p", Interval(1, 15)),
        ("x = p % 10", TOP),
        ("x = 2\nwhile p():\n    x *= x", Interval(2, inf)),
    ],
)
def test_ranges(body, expected):
    assert returned(classic.integer_ranges, body) == expected


@pytest.mark.parametrize(
    ("body", "is_bound"),
    [
        ("if p: x = 1", False),
        ("if p: x = 1\nelse: raise p", True),
        ("while True:\n    x = 1\n    if p: break", True),
        ("for x in p: pass", False),
        ("for _ in p:\n    x = 1\n    break\nelse: x = 2", True),
        ("try: x = p()\nexcept E: x = 0", True),
        ("try: x = p()\nexcept* E: x = 0\nexcept* F: x = 1", True),
        ("try: x = p()\nfinally: p()", True),
        ("x = 1\ntry: p()\nexcept E as x: pass", False),
        ("with p: x = p()", False),
        ("with p as x: p()", True),
        ("if not (p and (x := p())): raise p", True),
        ("[x := i for i in p]", False),
        ("match p:\n    case [x] | {1: x}: pass\n    case _: x = 0", True),
        ("x = 0\ndef g():\n    nonlocal x\n    x += 1", True),
        ("x = 0\ndef g():\n    nonlocal x\n    del x", False),
    ],
)
def test_definite_assignment(body, is_bound):
    cfg = function(body)
    assert cfg.exit in {successor for step in cfg for successor in cfg[step]}
    assert ("x" in classic.definite_assignment(cfg).before[cfg.exit]) == is_bound


@pytest.mark.parametrize(
    ("rest", "is_live"),
    [
        ("x = 2\nreturn x", False),
        ("while True: p(x)", True),
        ("try:\n    x = p()\nexcept E:\n    return x", True),
        ("return [x for x in p], lambda x: x", False),
        ("return [x for x in x]", True),
        ("return lambda: x", True),
        ("return locals()", True),
        ("del x", True),
    ],
)
def test_liveness(rest, is_live):
    cfg = function(f"x = 1\n{rest}")
    first = next(step for step in cfg if step.variable == "x" and isinstance(step.node, ast.Name))
    assert ("x" in classic.live_variables(cfg).after[first]) == is_live


def test_reaching_definitions():
    cfg = function("x = 1\nx = 2\nwhile p:\n    x = 3\ny = 4\ndel y\nreturn\nx = 5")
    reaching = classic.reaching_definitions(cfg).before[cfg.exit]
    assert {(step.variable, step.line) for step in reaching} == {("p", 1), ("x", 3), ("x", 5)}


def test_the_manual_s_example_holds():
    page = (Path(__file__).parents[3] / "docs" / "classic.md").read_text(encoding="utf-8")
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["risky"]
