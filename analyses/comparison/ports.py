"""Which input or output of one model is which of the other."""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import NamedTuple

from analyses.diagnostics import OptionError
from analyses.framework.must_execute import computed_ends, reached_nodes
from analyses.framework.request import Goal
from analyses.shapes.problem import Problem
from graph import Graph

Named = Mapping[int, str]
"""Tensors, each with the name that callers use: a signature's key, or else its own."""


class Port(NamedTuple):
    """A tensor in each model, with its name there. One that a model lacks is None."""

    before: int | None
    after: int | None
    name: str
    new_name: str

    def swapped(self) -> "Port":
        return Port(self.after, self.before, self.new_name, self.name)


class Ports(NamedTuple):
    inputs: list[Port]
    outputs: list[Port]

    def swapped(self) -> "Ports":
        return Ports([port.swapped() for port in self.inputs], [port.swapped() for port in self.outputs])


def match_ports(before: Problem, after: Problem, match: Mapping[str, str]) -> tuple[Ports, list[Problem]]:
    """The ports, and the two problems of computing just these outputs.

    A model that declares no outputs has those of the other, or else the tensors that nothing reads.
    """
    matcher = _Matcher(before.program.graph, after.program.graph, match)
    old, new = _outputs(before), _outputs(after)
    if is_undeclared := old is None and new is None:
        old = _unread(before.program.graph)
    outputs = matcher.ports(old or _all(before), new or _all(after), set(old or ()), set(new or ()))
    before = _computing(before, [] if is_undeclared else [port.before for port in outputs])
    after = _computing(after, [] if is_undeclared else [port.after for port in outputs])
    inputs = matcher.ports(_inputs(before), _inputs(after), _needed(before), _needed(after))
    if unused := sorted(match.keys() - matcher.used):
        raise OptionError(
            f"match: {unused[0]!r} and {match[unused[0]]!r} are not two inputs, nor two outputs"
        )
    return Ports(inputs, outputs), [before, after]


def _computing(problem: Problem, outputs: list[int | None]) -> Problem:
    """Without the other signatures, and with these outputs if it declares none."""
    request = copy(problem.request)
    request.alternatives = ()
    if outputs and _outputs(problem) is None:
        request.goal = Goal(
            [tensor for tensor in outputs if tensor is not None], (), frozenset(request.feeds)
        )
    is_same = request.goal is problem.request.goal and not problem.request.alternatives
    return problem if is_same else problem._replace(request=request)


class _Matcher:
    def __init__(self, before: Graph, after: Graph, match: Mapping[str, str]) -> None:
        self.used: set[str] = set()
        self._graphs = before, after
        self._match = match

    def ports(self, old: Named, new: Named, old_needed: set[int], new_needed: set[int]) -> list[Port]:
        """The user's pairs come first, then equal names, and last names that are equal but for `:0`."""
        olds, news = (_spellings(graph, named) for graph, named in zip(self._graphs, (old, new)))
        pairs: dict[int, int] = {}
        for name, new_name in self._match.items():
            if (first := _find(olds, name)) is not None and (second := _find(news, new_name)) is not None:
                if first in pairs or second in pairs.values():
                    raise OptionError(f"match: {name!r} or {new_name!r} is matched twice")
                pairs[first] = second
                self.used.add(name)
        taken = set(pairs.values())
        exact = {name: tensor for tensor, name in new.items()}
        for tensor, partner in (
            *((tensor, exact.get(name)) for tensor, name in old.items()),
            *((tensor, news.get(name)) for name, tensor in olds.items()),
        ):
            if tensor not in pairs and partner is not None and partner not in taken:
                pairs[tensor] = partner
                taken.add(partner)
        found = [
            Port(tensor, partner := pairs.get(tensor), name, name if partner is None else new[partner])
            for tensor, name in old.items()
            if tensor in old_needed or pairs.get(tensor) in new_needed
        ]
        return found + [Port(None, t, name, name) for t, name in new.items() if t in new_needed - taken]


def _spellings(graph: Graph, named: Named) -> dict[str, int]:
    spellings: dict[str, int] = {}
    for names in (named, {tensor: graph.tensor_names[tensor] for tensor in named}):
        for tensor, name in names.items():
            spellings.setdefault(name.removesuffix(":0"), tensor)
    return spellings


def _find(spellings: Mapping[str, int], name: str) -> int | None:
    return spellings.get(name.removesuffix(":0"))


def _outputs(problem: Problem) -> Named | None:
    graph, request = problem.program.graph, problem.request
    if request.goal is None:
        return _keyed(graph, graph.results, {}) if graph.results else None
    if not (request.goal.tensors or request.goal.nodes):
        raise OptionError(f"choose a signature to compare (the model has: {', '.join(graph.signatures)})")
    tensors = [
        *request.goal.tensors,
        *(tensor for node in request.goal.nodes for tensor in graph.outputs(node)),
    ]
    return _keyed(graph, tensors, request.signature.outputs if request.signature else {})


def _inputs(problem: Problem) -> Named:
    graph, request = problem.program.graph, problem.request
    given = [request.find(name, "inputs") for name in problem.inputs]
    keys = request.signature.inputs if request.signature else {}
    return _keyed(graph, [*graph.inputs, *given, *request.feeds], keys)


def _needed(problem: Problem) -> set[int]:
    """A model that declares its outputs is fed all its inputs, whichever of them are asked for."""
    graph, request = problem.program.graph, problem.request
    reached = None if graph.results else reached_nodes(graph, request)
    return {
        t for t in _inputs(problem) if reached is None or graph.producer(t) in reached or t in request.feeds
    }


def _keyed(graph: Graph, tensors: Iterable[int], keys: Mapping[str, str]) -> Named:
    by_name = {name: key for key, name in sorted(keys.items(), reverse=True)}
    return {tensor: by_name.get(name := graph.tensor_names[tensor], name) for tensor in tensors}


def _all(problem: Problem) -> Named:
    return {tensor: name for tensor, name in enumerate(problem.program.graph.tensor_names) if name}


def _unread(graph: Graph) -> Named:
    """The outputs of the nodes that no other reads or waits for."""
    return _keyed(graph, computed_ends(graph), {})
