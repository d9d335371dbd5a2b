"""A solution as a Graphviz picture. Each node shows the fact that it gets, and what it changes."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from typing import TypeVar, cast, overload

from lattice.dense import Flow
from lattice.equations import Equations, Unknowns, tables_of
from lattice.errors import brief
from lattice.protocol import equivalent, require_callable
from lattice.sparse import Facts
from lattice.verification import require_solution

N = TypeVar("N", bound=Hashable)
T = TypeVar("T")

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


@overload
def to_dot(
    solution: Flow[N, T] | Facts[N, T],
    *,
    label: Callable[[N], object] = str,
    show: Callable[[T], object] = lambda fact: fact,
) -> str: ...


@overload
def to_dot(
    solution: Unknowns[N, T] | Equations,
    *,
    label: Callable[[N], object] = str,
    show: Callable[[T], object] = lambda fact: fact,
) -> str: ...


def to_dot(
    solution: Flow[N, T] | Facts[N, T] | Unknowns[N, T] | Equations,
    *,
    label: Callable[[N], object] = str,
    show: Callable[[T], object] = lambda fact: fact,
) -> str:
    """The DOT text. `show` may turn a fact into a string, or into a set or mapping whose changes are listed.

    Edges run in program order for a dense solution, and otherwise the way that facts flow. Of equations it
    draws the keys solved so far.
    """
    require_solution("to_dot", solution)
    require_callable("label", label)
    require_callable("show", show)
    if isinstance(solution, Flow):
        graph = solution._problem.graph
        texts = {node: _box(solution, node, label(node), show) for node in solution.before}
        return _digraph(texts, ((source, target) for source in graph for target in graph[source]))
    if isinstance(solution, Facts):
        values, inputs = solution._problem[:2]
        texts = {value: f"{label(value)}\n{_text(show(fact))}" for value, fact in solution.items()}
        return _digraph(
            texts, ((values[n], value) for value, sources in zip(values, inputs) for n in sources)
        )
    boxes = {
        unknown: f"{table.name}({label(cast(N, key))})\n{_text(show(cast(T, unknown.fact)))}"
        for table in tables_of(solution)
        for key, unknown in table.unknowns.items()
    }
    return _digraph(boxes, ((read, reader) for reader in boxes for read in reader.reads if read in boxes))


def _digraph(texts: Mapping[N, str], edges: Iterable[tuple[N, N]]) -> str:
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
