"""Describes the public interface as text. `python -m tests.public_api` writes it to `public_api.txt`.

The description is read from the source, so it shows types as they are spelled there. It leaves out the
members, and constructors' parameters, that a class's docstring lists after "Internal:".
"""

import ast
import copy
import re
from argparse import ArgumentParser
from functools import cache
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parent.parent
SNAPSHOT = ROOT / "tests" / "public_api.txt"
MODULES = [
    *("lattice", "graph", "graph.limits", "graph.onnx", "graph.python", "graph.tensorflow"),
    *("analyses", "analyses.classic", "analyses.comparison", "analyses.cost"),
    *("analyses.dialects", "analyses.fulltypes"),
    *("analyses.shapes", "analyses.shapes.algebra", "analyses.shapes.functions"),
    *("monoflow", "monoflow.passes"),
]
COMMANDS = ["infer", "check", "explain", "diff", "cost", "annotate", "view"]
PACKAGES = ("lattice", "graph", "analyses", "monoflow")
PLUMBING = {"__slots__", "__repr__", "__post_init__", "__getattr__", "__setattr__", "__delattr__"}
PLUMBING |= {"__reduce__", "__copy__", "__deepcopy__", "__getstate__", "__setstate__"}


@cache
def statements(module):
    """The top level of a module as a type checker sees it."""
    path = ROOT / module.replace(".", "/")
    tree = ast.parse((path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text("utf-8"))
    return [inner for outer in tree.body for inner in (outer.body if isinstance(outer, ast.If) else [outer])]


def bound_names(statement):
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.AnnAssign(target=ast.Name(name)):
            return [name]
        case ast.Assign(targets=targets):
            return [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
    return []


@cache
def definition(module, name):
    """The module that defines a name, and the statements that do. None if the name is not ours."""
    if found := [statement for statement in statements(module) if name in bound_names(statement)]:
        return module, tuple(found)
    for statement in statements(module):
        if isinstance(statement, ast.ImportFrom) and statement.module.partition(".")[0] in PACKAGES:
            for alias in statement.names:
                if (alias.asname or alias.name) == name and statement.module != module:
                    return definition(statement.module, alias.name)
    return None


def exports():
    return {(module, name): definition(module, name) for module in MODULES for name in names_of(module)}


def names_of(module):
    return sorted(import_module(module).__all__)


def internal_members(cls):
    return set(re.findall(r"`(\w+)`", (ast.get_docstring(cls) or "").partition("Internal:")[2]))


def members(module, cls):
    """Each member's name and declaration, with those that come from a private base."""
    for base in cls.bases:
        name = ast.unparse(base).partition("[")[0]
        if name.startswith("_"):
            home, (found, *_) = definition(module, name)
            yield from members(home, found)
    for statement in cls.body:
        if isinstance(statement, ast.If):  # attributes that only a type checker sees as properties
            for each in statement.body[::2]:
                yield each.name, ast.AnnAssign(ast.Name(each.name), each.returns, None, 1)
        yield from ((name, statement) for name in bound_names(statement))
        if isinstance(statement, ast.FunctionDef) and statement.name == "__init__":
            for node in ast.walk(statement):
                if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                    yield node.attr, ast.Expr(ast.Name(f"self.{node.attr}"))


def public_bases(module, cls):
    """A private base is left out, but a class that it makes a tuple shows as one."""
    for base in cls.bases:
        if not (name := ast.unparse(base).partition("[")[0]).startswith("_"):
            yield base
        else:
            yield from (b for b in definition(module, name)[1][0].bases if ast.unparse(b) == "NamedTuple")


def without_body(module, function, hidden=()):
    """Parameters are left out from the first hidden one on, and a named default shows its value."""
    stub = copy.deepcopy(function)
    arguments, stub.body = stub.args, [ast.Expr(ast.Constant(...))]
    is_property = any("property" in ast.unparse(decorator) for decorator in function.decorator_list)
    stub.decorator_list = [ast.Name("property")] * is_property
    while any(argument.arg in hidden for argument in arguments.args):
        del arguments.args[-1], arguments.defaults[-1]
    for default in (*arguments.defaults, *arguments.kw_defaults):
        if isinstance(default, ast.Name) and default.id.isupper():
            default.id = repr(getattr(import_module(module), default.id))
    return stub


def declaration(module, statement):
    """The statement without what is private."""
    if isinstance(statement, ast.FunctionDef):
        return without_body(module, statement)
    if not isinstance(statement, ast.ClassDef):
        return statement
    stub, hidden, body = copy.copy(statement), internal_members(statement) | PLUMBING, {}
    for name, member in members(module, statement):
        if name not in hidden and (name.endswith("__") or not name.startswith("_")):
            if isinstance(member, ast.FunctionDef):
                member = without_body(module, member, hidden if name in ("__init__", "__new__") else ())
            body.setdefault(ast.unparse(member) if isinstance(member, ast.FunctionDef) else name, member)
    stub.bases = list(public_bases(module, statement))
    stub.body, stub.decorator_list = [*body.values()] or [ast.Expr(ast.Constant(...))], []
    return stub


def is_type(statement):
    """A class or an alias, as opposed to a constant or a type variable."""
    name = bound_names(statement)[0]
    is_variable = isinstance(statement, ast.Assign) and ast.unparse(statement.value).startswith("TypeVar")
    return name.lstrip("_")[0].isupper() and not name.isupper() and not is_variable


def mentioned_types(module, stub):
    """Our own types that a declaration names, each with its definition."""
    for node in ast.walk(stub):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and "|" in node.value:
            yield from mentioned_types(module, ast.parse(node.value))
        elif isinstance(node, ast.Name) and (found := definition(module, node.id)) and is_type(found[1][0]):
            yield node.id, found


def public_declarations():
    """For each exported name: where it is exported, where it is defined, and its declarations."""
    for (module, name), found in exports().items():
        home, defining = found or (module, ())
        yield module, name, home, [declaration(home, statement) for statement in defining]


def python_lines():
    current, seen = None, {}
    for module, name, home, stubs in public_declarations():
        if module != current:
            yield f"\n## {(current := module)}\n"
        if seen.setdefault((home, name), module) != module:
            yield f"{name} = {seen[home, name]}.{name}"
        elif not stubs or (name.isupper() and isinstance(stubs[0], ast.Assign | ast.AnnAssign)):
            value = getattr(import_module(module), name)
            yield f"{name} = {value!r}" if isinstance(value, int | str) else name
        else:
            for stub in stubs:
                text = re.sub(r":\n +\.\.\.", "", ast.unparse(stub))
                yield re.sub(r"\n\n+", "\n", re.sub(r"@property\n +def ", "property ", text))


def command_lines():
    for command in COMMANDS:
        yield f"\n## monoflow {command}\n"
        parser = ArgumentParser(add_help=False)
        import_module(f"monoflow.cli.{command}").add_arguments(parser)
        for action in sorted(parser._actions, key=lambda action: action.option_strings[-1:]):
            value = action.metavar if action.nargs != 0 else None
            many = action.nargs == "+" or action.default == []
            default = f"(default {action.default})" if action.default else None
            yield " ".join(filter(None, [", ".join(action.option_strings), value, "..." * many, default]))


def describe():
    heading = "The public interface. `python -m tests.public_api` rewrites this file."
    return "\n".join([heading, *python_lines(), *command_lines()]) + "\n"


if __name__ == "__main__":
    SNAPSHOT.write_text(describe(), "utf-8")
