"""Carries a demanded rank back to the tensors whose rank it fixes."""

from collections.abc import Container, Iterator, Sequence

from analyses.framework.roles import Role
from analyses.shapes.engine.passes import Pass

_JOINING = frozenset({Role.MERGE, Role.CHOOSE, Role.EXIT})
_MAX_SEARCHED = 256


def implied_ranks(latest: Pass, feeds: Container[int], tensor: int, rank: int) -> Iterator[tuple[int, int]]:
    """The tensor, and those upstream that have been computed with a rank that follows from its rank."""
    program = latest.program
    while tensor >= 0 and rank >= 0:
        yield tensor, rank
        node = program.producer(tensor)
        if tensor in feeds or not (sources := _sources(latest, node, tensor)):
            return
        if program.roles.get(node) in _JOINING:
            tensor = _only_origin(latest, feeds, tensor)
        else:
            tensor, rank = sources[0], rank - latest.outcomes[node].added_axes


def _sources(latest: Pass, node: int, tensor: int) -> Sequence[int]:
    """The inputs that an output may take its rank from."""
    index = latest.outcomes[node].mirror
    return latest.program.sources(tensor) if index is None else latest.program.data(node)[index:][:1]


def _only_origin(latest: Pass, feeds: Container[int], joined: int) -> int:
    """The tensor whose rank `joined` has on every path and after any number of iterations, or else -1."""
    program = latest.program
    seen, pending, origins = {joined}, [joined], list[int]()
    while pending and len(origins) < 2 and len(seen) < _MAX_SEARCHED:
        node = program.producer(tensor := pending.pop())
        keeps_rank = tensor >= 0 and tensor not in feeds and not latest.outcomes[node].added_axes
        if sources := _sources(latest, node, tensor) if keeps_rank else ():
            new = {source for source in sources if not latest.facts[source].dead} - seen
            seen |= new
            pending += new
        else:
            origins.append(tensor)
    if pending or len(origins) != 1:
        return -1
    is_in_loop = program.depths[program.producer(origins[0])] > program.depths[program.producer(joined)]
    return -1 if is_in_loop else origins[0]
