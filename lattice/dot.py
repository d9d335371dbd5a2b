"""A solution as a Graphviz picture. Each node shows the fact that it gets, and what it changes."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from typing import TypeVar

from lattice.dense import Flow
from lattice.errors import brief
from lattice.protocol import equivalent
from lattice.sparse import Facts

N = TypeVar("N", bound=Hashable)
T = TypeVar("T")

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def to_dot(
    solution: Flow[N, T] | Facts[N, T],
    *,
    label: Callable[[N], object] = str,
    show: Callable[[T], object] = lambda fact: fact,
) -> str:
    """The DOT text. `show` may turn a fact into a string, or into a set or mapping whose changes are listed.

    Edges run in program order for a dense solution, and the way that facts flow for a sparse one.
    """
    edges: Iterable[tuple[N, N]]
    if isinstance(solution, Facts):
        values, inputs = solution._problem.values, solution._problem.inputs
        texts = {value: f"{label(value)}\n{_text(show(fact))}" for value, fact in solution.items()}
        edges = [(values[source], value) for value, sources in zip(values, inputs) for source in sources]
    else:
        texts = {node: _box(solution, node, label(node), show) for node in solution.before}
        graph = solution._problem.graph
        edges = [(source, target) for source in graph for target in graph[source]]
    numbers = {node: number for number, node in enumerate(texts)}
    lines = ["digraph {", '  node [shape=box, fontname="monospace"];']
    lines += [f'  n{numbers[node]} [label="{_quote(text)}"];' for node, text in texts.items()]
    lines += [f"  n{numbers[source]} -> n{numbers[target]};" for source, target in edges]
    return "\n".join([*lines, "}\n"])


def _box(flow: Flow[N, T], node: N, title: object, show: Callable[[T], object]) -> str:
    before, after = show(flow.before[node]), show(flow.after[node])
    is_same = equivalent(flow._problem.lattice, flow.before[node], flow.after[node])
    return f"{title}\nbefore: {_text(before)}\nafter: {'the same' if is_same else _change(before, after)}"


def _change(before: object, after: object) -> str:
    gained: Set[object] | Mapping[object, object]
    if isinstance(before, Set) and isinstance(after, Set):
        gained, lost = after - before, before - after
    elif isinstance(before, Mapping) and isinstance(after, Mapping):
        gained = {
            key: fact for key, fact in after.items() if key not in before or _text(before[key]) != _text(fact)
        }
        lost = before.keys() - after.keys()
    else:
        return _text(after)
    return " ".join(sign + _text(part) for sign, part in (("+", gained), ("-", lost)) if part) or _text(after)


def _text(fact: object, is_part: bool = False) -> str:
    """Sets are sorted, so that the picture does not depend on the hash seed."""
    if isinstance(fact, Set):
        return f"{{{', '.join(sorted(_text(element, True) for element in fact))}}}"
    if isinstance(fact, Mapping):
        return f"{{{', '.join(sorted(f'{_text(k, True)}: {_text(v, True)}' for k, v in fact.items()))}}}"
    if isinstance(fact, tuple) and not hasattr(fact, "_fields"):
        return f"({', '.join(_text(part, True) for part in fact)})"
    return fact if isinstance(fact, str) and not is_part else brief(fact)


def _quote(text: str) -> str:
    """The inside of a DOT string that shows `text` as it is, flush left, with long lines wrapped."""
    lines = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in text.split("\n"))
    pieces = (line[at : at + 100] for line in lines for at in range(0, len(line) or 1, 100))
    return "".join(piece.translate(_ESCAPES) + "\\l" for piece in pieces)
