"""Lowers expressions to steps, in the order in which Python evaluates them."""

import ast
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import Final

from graph.python.cfg import Constant, Operation, Step, Value, Variable
from graph.python.emitter import Edge, Emitter, Evaluation, Task
from graph.python.scopes import Scope, header, loop_variables

_SPELLINGS: Final[Mapping[str, str]] = {
    **{"Add": "+", "Sub": "-", "Mult": "*", "Div": "/", "FloorDiv": "//", "Mod": "%", "Pow": "**"},
    **{"MatMult": "@", "LShift": "<<", "RShift": ">>", "BitOr": "|", "BitXor": "^", "BitAnd": "&"},
    **{"Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">="},
    **{"Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in"},
    **{"UAdd": "+", "USub": "-", "Invert": "~", "Not": "not"},
}


def operation(operator: ast.AST, *operands: Constant | Variable | None) -> Operation | None:
    """An unknown operand may overload the operator, so then the result is unknown."""
    return None if None in operands else Operation(_SPELLINGS[type(operator).__name__], operands)


class Expressions(Emitter):
    def __init__(self, scope: Scope, builtins: frozenset[str]) -> None:
        super().__init__(scope)
        self._builtins = builtins

    def evaluate(self, node: ast.AST) -> Evaluation:
        match node:
            case ast.Name():
                return self.access("read", node, node.id)
            case ast.Constant():
                return Constant(node.value)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
                return Constant(-number)
            case ast.UnaryOp():
                return operation(node.op, self.operand(node, (yield self.evaluate(node.operand))))
            case ast.BinOp():
                return (yield self.binary(node.left, node.op, node.right))
            case ast.NamedExpr():
                return self.access("assign", node.target, node.target.id, (yield self.evaluate(node.value)))
            case ast.Compare(ops=[_]):
                return (yield self.binary(node.left, node.ops[0], node.comparators[0]))
            case ast.Compare() | ast.BoolOp() | ast.IfExp():
                return (yield self._choice(node))
            case ast.Call(args=[argument]) if self.calls_builtin(node, "len"):
                return Operation("len", (self.operand(node, (yield self.evaluate(argument))),))
            case ast.Dict():
                yield self.evaluate_all(chain(*zip(node.keys, node.values)))
            case ast.Lambda():
                yield self.evaluate_all(header(node)[0])
            case ast.GeneratorExp():
                yield self.evaluate(node.generators[0].iter)
            case ast.ListComp() | ast.SetComp() | ast.DictComp():
                yield self._comprehension(node)
            case _:
                yield self.evaluate_all(ast.iter_child_nodes(node))
        return None

    def evaluate_all(self, nodes: Iterable[ast.AST | None]) -> Task:
        for node in filter(None, nodes):
            yield self.evaluate(node)

    def binary(self, left: ast.expr, operator: ast.AST, right: ast.expr) -> Evaluation:
        first = self.operand(left, (yield self.evaluate(left)), then=right)
        return operation(operator, first, self.operand(right, (yield self.evaluate(right))))

    def calls_builtin(self, call: ast.Call, name: str) -> bool:
        """Whether it calls this builtin, with plain arguments."""
        is_plain = not call.keywords and not any(isinstance(arg, ast.Starred) for arg in call.args)
        return (
            isinstance(call.func, ast.Name) and call.func.id == name and name in self._builtins and is_plain
        )

    def store(self, target: ast.expr, value: Value = None) -> Task:
        match target:
            case ast.Name():
                self.access(
                    "delete" if isinstance(target.ctx, ast.Del) else "assign", target, target.id, value
                )
            case ast.Tuple() | ast.List():
                for element in target.elts:
                    yield self.store(element)
            case ast.Starred():
                yield self.store(target.value)
            case _:
                yield self.evaluate(target)

    def test(self, node: ast.expr, when: bool, exits: list[Edge]) -> Task:
        """Leaves for `exits` if the expression's truth is `when`. Each comparison gets its own branch."""
        decided: list[Edge] = []
        match node:
            case ast.UnaryOp(op=ast.Not()):
                yield self.test(node.operand, not when, exits)
            case ast.BoolOp():
                stops_on = isinstance(node.op, ast.Or)
                for value in node.values[:-1]:
                    yield self.test(value, stops_on, exits if stops_on == when else decided)
                yield self.test(node.values[-1], when, exits)
            case ast.IfExp():
                yield self.either(
                    node.test, self.test(node.body, when, exits), self.test(node.orelse, when, exits)
                )
            case ast.Compare():
                failed = decided if when else exits
                last = yield self._chain(node, lambda link: self.branch(node, link, False, failed))
                self.branch(node, last, when, exits)
            case _:
                self.branch(node, (yield self.evaluate(node)), when, exits)
        self.edges += decided

    def either(self, condition: ast.expr, then: Task, otherwise: Task) -> Task:
        failed: list[Edge] = []
        yield self.test(condition, False, failed)
        yield then
        done, self.edges = self.edges, failed
        yield otherwise
        self.edges += done

    def _chain(self, node: ast.Compare, check: Callable[[Value], None]) -> Evaluation:
        """Hands each comparison of `a < b < c` but the last to `check`, and gives the last."""
        left = self.operand(node.left, (yield self.evaluate(node.left)), then=node.comparators[0])
        for operator, middle, following in zip(node.ops, node.comparators, node.comparators[1:]):
            right = self.operand(middle, (yield self.evaluate(middle)), then=following)
            check(operation(operator, left, right))
            left = right
        last = node.comparators[-1]
        return operation(node.ops[-1], left, self.operand(last, (yield self.evaluate(last))))

    def _choice(self, node: ast.Compare | ast.BoolOp | ast.IfExp) -> Evaluation:
        """An expression that skips some of its parts. Each way through it assigns one temporary."""
        result = self.temporary()
        decided: list[Edge] = []

        def settle(part: Evaluation) -> Task:
            self.emit("assign", node, result.name, (yield part))

        def stop_if(truth: bool, value: Value) -> None:
            self.emit("assign", node, result.name, value)
            self.branch(node, value if isinstance(value, Constant) else result, truth, decided)

        if isinstance(node, ast.IfExp):
            yield self.either(node.test, settle(self.evaluate(node.body)), settle(self.evaluate(node.orelse)))
        elif isinstance(node, ast.Compare):
            yield settle(self._chain(node, lambda link: stop_if(False, link)))
        else:
            for value in node.values[:-1]:
                stop_if(isinstance(node.op, ast.Or), (yield self.evaluate(value)))
            yield settle(self.evaluate(node.values[-1]))
        self.edges += decided
        return result

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp) -> Task:
        """Nested loops in line. Only the first iterable is outside the comprehension's scope."""
        yield self.evaluate(node.generators[0].iter)
        hidden = self.hidden
        self.hidden |= loop_variables(node, self.scope.owner)
        loops: list[tuple[Step, list[Edge], list[Edge]]] = []
        for generator in node.generators:
            if loops:
                yield self.evaluate(generator.iter)
            head, skipped, exhausted = self.emit("point", node), list[Edge](), list[Edge]()
            loops.append((head, skipped, exhausted))
            self.branch(node, None, False, exhausted)
            yield self.store(generator.target)
            for condition in generator.ifs:
                yield self.test(condition, False, skipped)
        yield self.evaluate_all([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt])
        for head, skipped, exhausted in reversed(loops):
            self.edges += skipped
            self.go_to(head)
            self.edges = exhausted
        self.hidden = hidden
