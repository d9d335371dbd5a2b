"""From what a caller gives an analysis to the program that it runs on."""

from analyses.dialects import ONNX, TENSORFLOW
from analyses.framework.control_flow import conditional, while_loop
from analyses.framework.dialect import Dialect, Primitive
from analyses.framework.expansion import expand
from analyses.framework.program import Program
from analyses.framework.roles import Role
from graph import CORE, Graph

_CORE = Dialect(
    CORE,
    {
        "Parameter": Primitive(Role.FORWARD),
        "If": conditional("then_branch", "else_branch"),
        "While": while_loop("cond", "body"),
    },
)
BUILT_IN = _CORE | TENSORFLOW | ONNX


def program_for(graph: Graph, dialect: Dialect | None) -> Program:
    """`dialect` adds to the built-in ones, and takes precedence."""
    if not isinstance(graph, Graph):
        advice = "call its build()" if hasattr(graph, "build") else "use graph.load() or graph.from_proto()"
        raise TypeError(f"the model must be a Graph, not {type(graph).__name__}: {advice}")
    return expand(graph, BUILT_IN if dialect is None else BUILT_IN | Dialect.checked(dialect, "dialect"))
