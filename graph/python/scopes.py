"""Python's scope rules: which names are a function's variables, and which of them other code can reach."""

import ast
from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple, TypeAlias

from graph.python.cfg import FunctionNode

Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

# Builtins that read all of their caller's variables when given no more than this many arguments.
_INTROSPECTING: Final = {"locals": 0, "vars": 0, "dir": 0, "eval": 3, "exec": 3, "breakpoint": 0}


def mangled(name: str, owner: str) -> str:
    """The name that Python uses inside the class `owner`."""
    if name.startswith("__") and not name.endswith("__") and owner.strip("_"):
        return f"_{owner.lstrip('_')}{name}"
    return name


def parameters(function: FunctionNode) -> list[ast.arg]:
    args = function.args
    return list(filter(None, [*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg]))


def body_of(definition: FunctionNode | ast.ClassDef) -> list[ast.AST]:
    return [definition.body] if isinstance(definition, ast.Lambda) else [*definition.body]


def is_type_alias(node: ast.AST) -> bool:
    return type(node).__name__ == "TypeAlias"  # The class is new in Python 3.12.


def header(definition: FunctionNode | ast.ClassDef) -> tuple[list[ast.expr], list[ast.AST]]:
    """What a definition evaluates where it stands, in order, and what it may evaluate elsewhere."""
    decorators = [] if isinstance(definition, ast.Lambda) else definition.decorator_list
    generics: list[ast.AST] = getattr(definition, "type_params", [])
    if isinstance(definition, ast.ClassDef):
        bases = [*definition.bases, *(keyword.value for keyword in definition.keywords)]
        return (decorators, [*generics, *bases]) if generics else ([*decorators, *bases], [])
    defaults = filter(None, [*definition.args.defaults, *definition.args.kw_defaults])
    annotations = [*(arg.annotation for arg in parameters(definition)), getattr(definition, "returns", None)]
    return [*decorators, *defaults], [*generics, *filter(None, annotations)]


def bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(ctx=ast.Store() | ast.Del()):
            return node.id
        case ast.arg():
            return node.arg
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.MatchMapping():
            return node.rest
    name = getattr(node, "name", None)  # A definition, handler, capture pattern or type parameter.
    return name if isinstance(name, str) else None


def loop_variables(comprehension: Comprehension, owner: str) -> set[str]:
    names: set[str] = set()
    pending = [generator.target for generator in comprehension.generators]
    while pending:
        match pending.pop():
            case ast.Name(id=name):
                names.add(mangled(name, owner))
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                pending += targets
            case ast.Starred(value=target):
                pending.append(target)
    return names


def _own_nodes(function: FunctionNode) -> Iterator[ast.AST]:
    """The syntax that can bind a name in this function's scope."""
    pending = body_of(function)
    while pending:
        yield (node := pending.pop())
        if isinstance(node, FunctionNode | ast.ClassDef):
            here, elsewhere = header(node)
            pending += here if getattr(node, "type_params", None) else [*here, *elsewhere]
        elif isinstance(node, ast.comprehension):
            pending += node.ifs
        elif isinstance(node, ast.AnnAssign) and not (node.simple or node.value):
            pending += [node.annotation, *ast.iter_child_nodes(node.target)]  # `(x): int` binds nothing.
        elif is_type_alias(node):
            pending.append(next(ast.iter_child_nodes(node)))
        else:
            pending += ast.iter_child_nodes(node)


class _Names(NamedTuple):
    local: frozenset[str]
    declared_global: frozenset[str]
    assigned_in_expressions: frozenset[str]


def _names(function: FunctionNode, owner: str) -> _Names:
    def mangle(names: Iterable[str | None]) -> frozenset[str]:
        return frozenset(mangled(name, owner) for name in names if name)

    nodes = [*parameters(function), *_own_nodes(function)]
    outer = mangle(name for node in nodes if isinstance(node, ast.Nonlocal) for name in node.names)
    declared = mangle(name for node in nodes if isinstance(node, ast.Global) for name in node.names)
    walruses = mangle(node.target.id for node in nodes if isinstance(node, ast.NamedExpr))
    return _Names(mangle(map(bound_name, nodes)) - outer - declared, declared, walruses)


class _Place(NamedTuple):
    owner: str
    hidden: frozenset[str] = frozenset()
    """Names that mean something else here."""
    is_closure: bool = False


class Scope:
    """Where it cannot be sure, it takes a variable to be within a closure's reach."""

    def __init__(self, function: FunctionNode, owner: str) -> None:
        self.owner = owner
        self.variables, _, self.assigned_in_expressions = _names(function, owner)
        self._function = function
        self.captured: set[str] = set()
        self.shared: dict[str, ast.AST] = {}
        self.deletable: set[str] = set()
        pending = [(node, _Place(owner)) for node in body_of(function)]
        while pending:
            node, place = pending.pop()
            if place.is_closure:
                self._note_closure(node, place)
            elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                self._note_call(node.func.id, len(node.args))
            for children, inner in _parts(node, place):
                pending += [(child, inner) for child in children]
        self.captured.update(self.shared)
        self.deletable.intersection_update(self.shared)

    def _note_closure(self, node: ast.AST, place: _Place) -> None:
        def ours(*names: str) -> list[str]:
            meant = (mangled(name, place.owner) for name in names)
            return [name for name in meant if name in self.variables and name not in place.hidden]

        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                self.captured.update(ours(name))
            case ast.Name(id=name, ctx=ast.Del()) | ast.ExceptHandler(name=str(name)):
                self.deletable.update(ours(name))
            case ast.NamedExpr():
                self.shared.update(dict.fromkeys(ours(node.target.id), node))
            case ast.Nonlocal():
                self.shared.update(dict.fromkeys(ours(*node.names), node))

    def _note_call(self, callee: str, arguments: int) -> None:
        if arguments <= _INTROSPECTING.get(callee, -1):
            self.captured |= self.variables
        elif callee == "super" and not arguments:
            self.captured.update(mangled(arg.arg, self.owner) for arg in parameters(self._function)[:1])


def _parts(node: ast.AST, place: _Place) -> Iterator[tuple[Iterable[ast.AST], _Place]]:
    """A node's children, in groups that share a place."""
    if isinstance(node, FunctionNode | ast.ClassDef):
        here, elsewhere = header(node)
        closure = place._replace(is_closure=True)
        yield here, place
        yield elsewhere, closure
        if isinstance(node, ast.ClassDef):
            inside = closure._replace(owner=node.name)  # What a class binds hides nothing from its methods.
            yield getattr(node, "type_params", ()), inside
        else:
            names = _names(node, place.owner)
            inside = closure._replace(hidden=place.hidden | names.local | names.declared_global)
        yield body_of(node), inside
    elif isinstance(node, Comprehension):
        first = node.generators[0]
        hidden = place.hidden | loop_variables(node, place.owner)
        inside = _Place(place.owner, hidden, place.is_closure or isinstance(node, ast.GeneratorExp))
        yield [first.iter], place
        yield [first.target, *first.ifs], inside
        yield (child for child in ast.iter_child_nodes(node) if child is not first), inside
    else:
        yield ast.iter_child_nodes(node), place._replace(is_closure=True) if is_type_alias(node) else place
