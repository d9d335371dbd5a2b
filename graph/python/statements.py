"""Lowers statements to steps."""

import ast
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from graph.python.cfg import Constant, FunctionNode, Operation, Step, Value
from graph.python.emitter import Edge, Evaluation, Task
from graph.python.expressions import Expressions
from graph.python.patterns import match_pattern
from graph.python.scopes import Scope, bound_name, header, is_type_alias, parameters

_Jump: TypeAlias = Literal["break", "continue", "return"]


class Statements(Expressions):
    def __init__(self, scope: Scope, builtins: frozenset[str]) -> None:
        super().__init__(scope, builtins)
        self._jumps: defaultdict[_Jump, list[Edge]] = defaultdict(list)
        """Edges that wait for the enclosing loop, `finally` or function to give them a target."""

    def function(self, node: FunctionNode) -> Task:
        self.emit("entry", node)
        for parameter in parameters(node):
            self.access("assign", parameter, parameter.arg)
        for name, declaration in sorted(self.scope.shared.items()):
            self.emit("share", declaration, name)
        if isinstance(node, ast.Lambda):
            self.emit("return", node.body, value=(yield self.evaluate(node.body)))
        else:
            yield self._block(node.body)
        self.edges += self._jumps["return"]
        self.emit("exit", node)

    def _block(self, statements: Sequence[ast.stmt]) -> Task:
        temporaries = self.temporaries
        for statement in statements:
            yield self._statement(statement)
            self.temporaries = temporaries

    def _statement(self, node: ast.stmt) -> Task:
        match node:
            case ast.Assign():
                yield self._assign(node.targets, node.value)
            case ast.AnnAssign(value=ast.expr() as value):
                yield self._assign([node.target], value)
            case ast.AnnAssign():
                yield self.evaluate_all(ast.iter_child_nodes(node.target))
            case ast.AugAssign():
                result = yield self.binary(node.target, node.op, node.value)
                if isinstance(node.target, ast.Name):
                    yield self.store(node.target, result)
            case ast.Delete():
                for target in node.targets:
                    yield self.store(target)
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    self.access("assign", alias, bound_name(alias) or "")
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield self.evaluate_all(header(node)[0])
                self.access("assign", node, node.name)
            case ast.If():
                yield self.either(node.test, self._block(node.body), self._block(node.orelse))
            case ast.While() | ast.For() | ast.AsyncFor():
                yield self._loop(node)
            case ast.Match():
                yield self._match(node)
            case ast.With() | ast.AsyncWith():
                yield self._with(node, node.items)
            case ast.Try() | ast.TryStar() if node.finalbody:
                yield self._finally(node, self._try(node), lambda: self._block(node.finalbody))
            case ast.Try() | ast.TryStar():
                yield self._try(node)
            case ast.Return() | ast.Break() | ast.Continue() | ast.Raise() | ast.Assert():
                yield self._jump(node)
            case _ if is_type_alias(node):
                self.access("assign", node, vars(node)["name"].id)
            case _:
                yield self.evaluate_all(ast.iter_child_nodes(node))
                self.emit("point", node)

    def _assign(self, targets: Sequence[ast.expr], source: ast.expr) -> Task:
        values: list[Value] = []
        match targets, source:
            case [ast.Tuple(elts=parts)], ast.Tuple(elts=sources) if _pair_up(parts, sources):
                targets = parts
                for each in sources:
                    values.append(self.saved(each, (yield self.evaluate(each))))
            case [_], _:
                values.append((yield self.evaluate(source)))
            case _:
                values = [self.saved(source, (yield self.evaluate(source)))] * len(targets)
        for target, value in zip(targets, values):
            yield self.store(target, value)

    def _jump(self, node: ast.Return | ast.Break | ast.Continue | ast.Raise | ast.Assert) -> Task:
        if isinstance(node, ast.Return):
            self.emit(
                "return", node, value=(yield self.evaluate(node.value)) if node.value else Constant(None)
            )
            self._jumps["return"] += self.leave()
        elif isinstance(node, ast.Break | ast.Continue):
            self.emit("point", node)
            self._jumps["break" if isinstance(node, ast.Break) else "continue"] += self.leave()
        else:
            passed: list[Edge] = []
            if isinstance(node, ast.Assert):
                yield self.test(node.test, True, passed)
            yield self.evaluate_all([node.msg] if isinstance(node, ast.Assert) else [node.exc, node.cause])
            self.emit("raise", node)
            self.edges = passed

    def _loop(self, node: ast.While | ast.For | ast.AsyncFor) -> Task:
        finished: list[Edge] = []
        if isinstance(node, ast.While):
            head = self.emit("point", node)
            yield self.test(node.test, False, finished)
        else:
            element = yield self._element_of(node.iter)
            head = self.emit("point", node)
            self.branch(node, None, False, finished)
            yield self.store(node.target, element)
        outer, self._jumps = self._jumps, defaultdict(list)
        yield self._block(node.body)
        inner, self._jumps = self._jumps, outer
        outer["return"] += inner["return"]
        self.edges += inner["continue"]
        self.go_to(head)
        self.edges = finished
        yield self._block(node.orelse)
        self.edges += inner["break"]

    def _element_of(self, iterable: ast.expr) -> Evaluation:
        if not (
            isinstance(iterable, ast.Call)
            and self.calls_builtin(iterable, "range")
            and 0 < len(iterable.args) < 4
        ):
            yield self.evaluate(iterable)
            return None
        given = []
        for argument in iterable.args:
            given.append(self.saved(argument, (yield self.evaluate(argument))))
        bounds = [Constant(0), *given] if len(given) == 1 else given
        return Operation("range", (*bounds, Constant(1))[:3])

    def _match(self, node: ast.Match) -> Task:
        subject = self.saved(node.subject, (yield self.evaluate(node.subject)))
        done: list[Edge] = []
        for case in node.cases:
            failed: list[Edge] = []
            yield match_pattern(self, case.pattern, subject, failed)
            if case.guard:
                yield self.test(case.guard, False, failed)
            yield self._block(case.body)
            done += self.edges
            self.edges = failed
        self.edges += done

    def _guard(self, node: ast.AST, body: Task, caught: list[Edge]) -> Task:
        """Lowers `body` with a handler of its own, from which an edge is added to `caught`.

        Like any step, the handler has an edge to the outer handler: that is how an exception passes by.
        """
        outer, self.handler = self.handler, Step("point", node)
        handler = self.handler
        self.emit("point", node)
        yield body
        self.handler, completed = outer, self.leave()
        self.place(handler)
        caught += self.edges
        self.edges = completed

    def _with(self, node: ast.With | ast.AsyncWith, items: Sequence[ast.withitem]) -> Task:
        if not items:
            yield self._block(node.body)
            return
        target = items[0].optional_vars

        def inside() -> Task:
            if target and not isinstance(target, ast.Name):
                yield self.store(target)
            yield self._with(node, items[1:])

        yield self.evaluate(items[0].context_expr)
        if isinstance(target, ast.Name):  # Binding a plain name cannot fail.
            yield self.store(target)
        swallowed: list[Edge] = []
        yield self._guard(node, inside(), swallowed)
        self.edges += swallowed

    def _try(self, node: ast.Try | ast.TryStar) -> Task:
        if not node.handlers:
            yield self._block(node.body)
            return
        unhandled: list[Edge] = []
        yield self._guard(node, self._block(node.body), unhandled)
        yield self._block(node.orelse)
        completed = self.leave()
        handled: list[Edge] = []
        for clause in node.handlers:
            if isinstance(node, ast.TryStar) and handled:  # Its type is evaluated even if nothing is left.
                self.edges = handled
                yield self.evaluate_all([clause.type])
                handled = self.leave()
            self.edges, unhandled = unhandled, []
            if clause.type:
                yield self.evaluate(clause.type)
                self.branch(clause, None, False, unhandled)
            if isinstance(node, ast.TryStar):  # The later clauses run too, even if this one raises.
                yield self._guard(clause, self._except(clause), unhandled)
                self.branch(clause, None, False, unhandled)
            else:
                yield self._except(clause)
            handled += self.edges
        self.edges = unhandled
        self.emit("raise", node)
        self.edges = completed + handled

    def _except(self, clause: ast.ExceptHandler) -> Task:
        def unbind() -> Task:
            self.access("unbind", clause, clause.name or "")
            yield from ()

        if clause.name:
            self.access("assign", clause, clause.name)
            yield self._finally(clause, self._block(clause.body), unbind)
        else:
            yield self._block(clause.body)

    def _finally(self, node: ast.AST, body: Task, cleanup: Callable[[], Task]) -> Task:
        """Each way out of `body` gets its own copy of the cleanup, so that their facts do not mix."""
        outer, self._jumps = self._jumps, defaultdict(list)
        raised: list[Edge] = []
        yield self._guard(node, body, raised)
        inner, self._jumps = self._jumps, outer
        completed = self.leave()
        ways_out = [(edges, outer[jump]) for jump, edges in inner.items()]
        onwards: list[Edge] = []
        for edges, destination in [*ways_out, (completed, onwards)]:
            if edges:
                self.edges = edges
                self.emit("point", node)
                yield cleanup()
                destination += self.leave()
        self.edges = raised
        yield cleanup()
        self.emit("raise", node)
        self.edges = onwards


def _pair_up(targets: Sequence[ast.expr], sources: Sequence[ast.expr]) -> bool:
    return len(targets) == len(sources) and not any(isinstance(e, ast.Starred) for e in [*targets, *sources])
