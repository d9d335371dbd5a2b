"""Which tensors are other tensors handed on unchanged."""

from collections.abc import Iterator, Sequence

from analyses.flow import Program, Role

PASSING = frozenset({Role.IDENTITY, Role.ENTER, Role.EXIT, Role.BACK, Role.SWITCH})
"""Each output of such a node is its first input."""


def sources(program: Program, tensor: int) -> Sequence[int]:
    """The tensors that this one may be. There are none if its node computes it."""
    node = program.producer(tensor)
    role, data, port = program.roles.get(node), program.data(node), tensor - program.starts[node]
    if role in PASSING:
        data = data[:1]
    elif role is Role.FORWARD or program.operators[node].type == "IdentityN":
        data = data[port : port + 1]
    elif role is Role.CHOOSE:
        data = data[1:]
    elif role is not Role.MERGE or port:
        return ()
    return [source for source in data if source >= 0]


def chain(program: Program, tensor: int) -> Iterator[int]:
    """The tensor, its only source, and so on up to one that is computed or merged."""
    seen = set()
    while tensor not in seen:
        yield tensor
        seen.add(tensor)
        if len(earlier := sources(program, tensor)) == 1:
            tensor = earlier[0]
