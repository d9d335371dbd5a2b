"""From Python source to the graph of each function in it."""

import ast
import os
from collections.abc import Iterator
from pathlib import Path

from graph.collector import paused_collector
from graph.errors import GraphError
from graph.python.cfg import ControlFlowGraph, FunctionNode
from graph.python.emitter import run
from graph.python.scopes import Scope, body_of, bound_name
from graph.python.statements import Statements


def read_file(path: str | os.PathLike[str]) -> list[ControlFlowGraph]:
    """The graph of each function, method and lambda in a file, in the order of their positions."""
    try:
        return read_source(Path(path).read_bytes())
    except OSError as error:
        raise GraphError(error.strerror or str(error), file=os.fspath(path)) from None
    except GraphError as error:
        error.file = os.fspath(path)
        raise


def read_source(source: str | bytes) -> list[ControlFlowGraph]:
    """The same for a module's text, in the syntax of the Python that is running."""
    with paused_collector():
        module = _parse(source)
        bound = set(map(bound_name, ast.walk(module)))
        builtins = frozenset() if "*" in bound else frozenset({"len", "range"} - bound)
        graphs = [_graph(function, name, owner, builtins) for function, name, owner in _functions(module)]
    return sorted(graphs, key=lambda cfg: (cfg.function.lineno, cfg.function.col_offset))


def _parse(source: str | bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError as error:
        raise GraphError(f"line {error.lineno}: {error.msg}" if error.lineno else error.msg) from None
    except ValueError as error:
        raise GraphError(str(error)) from None
    except (RecursionError, MemoryError):
        raise GraphError("the source is nested too deeply for Python's parser") from None


def _functions(module: ast.Module) -> Iterator[tuple[FunctionNode, str, str]]:
    """Each function with its dotted name, and the innermost class around it."""
    pending: list[tuple[ast.AST, str, str]] = [(module, "", "")]
    while pending:
        node, prefix, owner = pending.pop()
        body: set[ast.AST] = set()
        if isinstance(node, FunctionNode | ast.ClassDef):
            name, body = prefix + getattr(node, "name", "<lambda>"), set(body_of(node))
            inner_owner = node.name if isinstance(node, ast.ClassDef) else owner
            pending += [(part, f"{name}.", inner_owner) for part in body_of(node)]
            if not isinstance(node, ast.ClassDef):
                yield node, name, owner
        pending += [(child, prefix, owner) for child in ast.iter_child_nodes(node) if child not in body]


def _graph(function: FunctionNode, name: str, owner: str, builtins: frozenset[str]) -> ControlFlowGraph:
    scope = Scope(function, owner)
    lowering = Statements(scope, builtins)
    run(lowering.function(function))
    reach = map(frozenset, (scope.captured, scope.shared, scope.deletable))
    return ControlFlowGraph(name, function, tuple(lowering.steps), scope.variables, *reach)
