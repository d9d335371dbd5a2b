"""Carries a demanded rank back to the tensors whose rank it fixes."""

from collections.abc import Container, Iterator, Sequence

from analyses.flow import Role
from analyses.shapes.engine.solution import Solution

_PORT_BY_PORT = frozenset({Role.FORWARD, Role.ENTER, Role.BACK})
_JOINING = frozenset({Role.MERGE, Role.CHOOSE, Role.EXIT})
_MAX_SEARCHED = 256


def implied_ranks(
    solution: Solution, feeds: Container[int], tensor: int, rank: int
) -> Iterator[tuple[int, int]]:
    """The tensor, and those upstream that have been computed with a rank that follows from its rank."""
    program = solution.program
    while tensor >= 0 and rank >= 0:
        yield tensor, rank
        node = program.producer(tensor)
        if tensor in feeds or not (sources := _sources(solution, node, tensor)):
            return
        if program.roles.get(node) in _JOINING:
            tensor = _only_origin(solution, feeds, tensor)
        else:
            tensor, rank = sources[0], rank - solution.outcomes[node].added_axes


def _sources(solution: Solution, node: int, tensor: int) -> Sequence[int]:
    """The inputs that an output may take its rank from."""
    program = solution.program
    role, data = program.roles.get(node), program.data(node)
    if role in _JOINING:
        return data[role is Role.CHOOSE :]
    if role in _PORT_BY_PORT or program.operators[node].type == "IdentityN":
        return data[tensor - program.starts[node] :][:1]
    index = 0 if role is Role.SWITCH else solution.outcomes[node].mirror
    return () if index is None else data[index:][:1]


def _only_origin(solution: Solution, feeds: Container[int], joined: int) -> int:
    """The tensor whose rank `joined` has on every path and after any number of iterations, or else -1."""
    program = solution.program
    seen, pending, origins = {joined}, [joined], list[int]()
    while pending and len(origins) < 2 and len(seen) < _MAX_SEARCHED:
        node = program.producer(tensor := pending.pop())
        keeps_rank = tensor >= 0 and tensor not in feeds and not solution.outcomes[node].added_axes
        if sources := _sources(solution, node, tensor) if keeps_rank else ():
            new = {source for source in sources if not solution.facts[source].dead} - seen
            seen |= new
            pending += new
        else:
            origins.append(tensor)
    if pending or len(origins) != 1:
        return -1
    is_in_loop = program.depths[program.producer(origins[0])] > program.depths[program.producer(joined)]
    return -1 if is_in_loop else origins[0]
