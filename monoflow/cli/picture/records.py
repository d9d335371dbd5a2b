"""What a picture consists of. Records refer to each other by their numbers in its tables.

All text is printable. The page gets each record as a JSON array, and `assets/model.js` names the fields.
"""

from typing import Final, Literal, NamedTuple, TypeAlias

NONE: Final = -1
"""In place of a record's number."""

Mark: TypeAlias = Literal["", "note", "warning", "loss", "error"]
MARKS: Final[tuple[Mark, ...]] = ("", "note", "warning", "loss", "error")
"""Of several marks, the last in this order shows."""

State: TypeAlias = Literal["known", "open", "failed", "dead"]


class Type(NamedTuple):
    """An `open` shape has an axis, or a rank, that the inputs' sizes are not known to decide."""

    label: str
    with_value: str
    state: State


class Tensor(NamedTuple):
    name: str
    type: int
    producer: int


class Op(NamedTuple):
    type: str
    attributes: tuple[tuple[str, str], ...]


class Node(NamedTuple):
    """A node in no `group` is a constant or weight, which shows only among the `lines` of its readers."""

    name: str
    op: int
    group: int
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    controls: tuple[int, ...]
    lines: tuple[str, ...]
    style: Literal["", "input", "dead"]
    module: str
    """The one that it was exported from, if the file says."""


class Group(NamedTuple):
    """A whole graph, a name scope, or a run of neighbours. A group stands after its `parent`."""

    label: str
    kind: Literal["graph", "scope", "run"]
    parent: int
    holder: int = NONE
    """The node that runs this graph as its body."""
    span: str = ""
    """The first and the last member of a run that is labelled by its ops."""


class Line(NamedTuple):
    """A line of text in which a `name` may lead to a `node`."""

    before: str
    name: str = ""
    after: str = ""
    node: int = NONE
    is_indented: bool = False


class Finding(NamedTuple):
    """A diagnostic or a loss of knowledge, with the nodes in the picture that bear it."""

    mark: Mark
    title: str
    place: str
    message: str
    details: tuple[Line, ...]
    nodes: tuple[int, ...] = ()


class Pointer(NamedTuple):
    """An entry of the overview, such as an input or a requirement, with the first `node` that it concerns."""

    text: str
    remark: str
    node: int


class Shade(NamedTuple):
    """A box's cost in words, and as a share of the largest, from 0 to 1."""

    text: str
    depth: float


class Picture(NamedTuple):
    """Only a loop's back edge leads to a node with a lower number."""

    title: str
    summary: tuple[str, ...]
    verdict: str
    lists: dict[str, list[Pointer]]
    """The overview's entries, by heading."""
    home: int
    """The graph that shows first. It is group 0, unless that only wraps a call."""
    types: list[Type]
    tensors: list[Tensor]
    ops: list[Op]
    nodes: list[Node]
    groups: list[Group]
    findings: list[Finding]
    node_marks: list[Mark]
    group_marks: list[Mark]
    """A group, and a node with bodies, also has the marks of what is inside."""
    centre: int
    node_shades: dict[int, Shade]
    group_shades: dict[int, Shade]
