"""Runs a function under a tracer, and checks its graph and all five analyses against what happened.

Each piece of syntax is compiled on a line of its own, so a bytecode instruction names its node. The accesses
to variables that the interpreter makes must then be a path through the graph along which every fact holds.
"""

import ast
import dis
import inspect
import sys
import warnings
from functools import cache
from typing import NamedTuple

from analyses import classic
from graph.python import read_source
from lattice import TOP, UNREACHABLE

KINDS = {"LOAD": "read", "STORE": "assign", "DELETE": "delete"}
ACCESSES = {f"{verb}_{place}" for verb in KINDS for place in ("FAST", "DEREF")} | {"LOAD_FAST_CHECK"}
COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>")
LONGEST_TRACE = 600


class Event(NamedTuple):
    kind: str
    variable: str
    node: ast.AST | None
    is_own: bool
    """False in a closure, and in an annotation, which the graph treats as one."""
    values: dict
    """The variables that the frame can see, before the access. UNBOUND stands for no value."""


UNBOUND = object()


class TooLong(BaseException):
    pass


def shadowed_names(function):
    """For each node in a comprehension, the names that the comprehension binds."""
    shadowed = {}
    for node in ast.walk(function):
        if generators := getattr(node, "generators", None):
            names = {n.id for g in generators for n in ast.walk(g.target) if isinstance(n, ast.Name)}
            outside = set(ast.walk(generators[0].iter))
            for inner in ast.walk(node):
                if inner not in outside:
                    shadowed.setdefault(inner, set()).update(names)
    return shadowed


@cache
def accesses(code):
    """The kind, variable and line of the access at each offset."""
    found, previous = {}, None
    for instruction in dis.get_instructions(code):
        moves_cell = (
            "FAST" in instruction.opname and instruction.argval in code.co_cellvars + code.co_freevars
        )
        if instruction.opname in ACCESSES and not moves_cell:
            access = (
                KINDS[instruction.opname.split("_")[0]],
                instruction.argval,
                instruction.positions.lineno,
            )
            if access[0] == "delete" and previous and found.get(previous.offset) == ("assign", *access[1:]):
                found[previous.offset] = ("unbind", *access[1:])  # The end of `except ... as`.
            else:
                found[instruction.offset] = access
        previous = instruction
    return found


class Checker:
    """For the first function of a module, whose closures must not reuse its names for their own variables."""

    def __init__(self, source, namespace):
        self.cfg = cfg = read_source(source)[0]
        self.live = classic.live_variables(cfg).before
        self.reaching = classic.reaching_definitions(cfg).before
        self.bound = classic.definite_assignment(cfg).before
        self.constants = classic.propagate_constants(cfg).before
        self.ranges = classic.integer_ranges(cfg).before
        self.nodes = dict(enumerate((n for n in ast.walk(cfg.function) if hasattr(n, "lineno")), 1))
        for line, node in self.nodes.items():
            node.lineno = node.end_lineno = line
            node.col_offset = node.end_col_offset = 0
        self.shadowed = shadowed_names(cfg.function)
        fields = [getattr(n, field, None) for n in self.nodes.values() for field in ("annotation", "returns")]
        self.annotations = {node for annotation in filter(None, fields) for node in ast.walk(annotation)}
        namespace = dict(namespace)
        with warnings.catch_warnings(action="ignore"):
            exec(compile(ast.Module([cfg.function], []), "<traced>", "exec"), namespace)
        self.function = namespace[cfg.name]

    def check(self, *arguments):
        """The number of accesses that were checked."""
        events, returned = self._trace(arguments)
        cfg, parameters = self.cfg, self.cfg.function.args.args
        definitions = {parameter.arg: set(cfg.steps_of(parameter)) for parameter in parameters}
        steps = {cfg.entry}
        for event, live in zip(events, really_live(events)):
            if event.is_own:
                candidates = {step for step in self._next_accesses(steps) if stands_for(step, event)}
                assert candidates, f"no path from {steps} to {event}"
                faults = {step: self._fault(step, event.values, live, definitions) for step in candidates}
                steps = {step for step, fault in faults.items() if not fault}
                assert steps, f"{faults} at {event}"
            if event.kind == "assign":
                shares = {s for s in cfg if s.kind == "share" and s.variable == event.variable}
                definitions[event.variable] = steps if event.is_own else shares
            elif event.kind != "read":
                definitions.pop(event.variable, None)
        assert not returned or cfg.exit in self._next_accesses(steps), f"no path from {steps} to the exit"
        return sum(event.is_own for event in events)

    def _next_accesses(self, steps):
        seen, pending = set(), [successor for step in steps for successor in self.cfg[step]]
        while pending:
            step = pending.pop()
            if step not in seen and UNREACHABLE not in (self.constants[step], self.ranges[step]):
                seen.add(step)
                if (
                    step.variable not in self.cfg.variables
                    or step.kind == "share"
                    or type(step.node) is ast.arg
                ):
                    pending += self.cfg[step]
        return seen

    def _fault(self, step, values, live, definitions):
        if not live <= self.live[step]:
            return f"{set(live - self.live[step])} is live"
        for steps in definitions.values():
            if steps.isdisjoint(self.reaching[step]):
                return f"{steps} reaches"
        for variable, value in values.items():
            constant, interval = (
                facts[step].get(variable, UNBOUND) for facts in (self.constants, self.ranges)
            )
            if value is UNBOUND:
                if variable in self.bound[step]:
                    return f"{variable} is unbound"
            elif constant is not TOP and (type(constant), repr(constant)) != (type(value), repr(value)):
                return f"{variable} is not {constant!r}"
            elif interval is not TOP and not (
                interval is not UNBOUND and isinstance(value, int) and value in interval
            ):
                return f"{variable} is not in {interval}"
        return None

    def _trace(self, arguments):
        events, main, variables = [], self.function.__code__, self.cfg.variables

        def on_call(frame, event, _):
            if frame.f_code.co_filename != "<traced>":
                return None
            frame.f_trace, frame.f_trace_opcodes = on_event, True
            return on_event

        def on_event(frame, event, _):
            code = frame.f_code
            if event == "opcode" and (access := accesses(code).get(frame.f_lasti)):
                kind, variable, line = access
                node = self.nodes.get(line)
                hidden = self.shadowed.get(node, set()) if kind != "unbind" else set()
                visible = (variables if code is main else variables & set(code.co_freevars)) - hidden
                # Since Python 3.12 a comprehension itself saves and restores the names that it hides.
                if variable in visible and not (hasattr(node, "generators") and kind != "unbind"):
                    owner = frame
                    while owner.f_code.co_name in COMPREHENSIONS:
                        owner = owner.f_back
                    # It also clears the names of the comprehensions within it, unless it uses them.
                    shown = {variable} if hidden else visible
                    values = {name: frame.f_locals.get(name, UNBOUND) for name in shown}
                    is_own = owner.f_code is main and node not in self.annotations
                    events.append(Event(kind, variable, node, is_own, values))
                    if len(events) > LONGEST_TRACE:
                        raise TooLong
            return on_event

        outer = sys.gettrace()
        sys._getframe().f_trace_opcodes = True  # Python 3.12 looks for this before tracing starts.
        sys.settrace(on_call)
        try:
            with warnings.catch_warnings(action="ignore"):
                result = self.function(*arguments)
                if inspect.iscoroutinefunction(self.function):
                    result = result.__await__()
                if main.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE):
                    list(result)
        except (Exception, BaseExceptionGroup, TooLong):
            return events[:LONGEST_TRACE], False
        finally:
            sys.settrace(outer)
        return events[:LONGEST_TRACE], len(events) <= LONGEST_TRACE


def stands_for(step, event):
    if (step.kind, step.variable) != (event.kind, event.variable):
        return False
    return step.node is event.node or not isinstance(step.node, ast.Name)


def really_live(events):
    """For each event, the variables whose next access, that event included, needs their value."""
    live, history = frozenset(), []
    for event in reversed(events):
        live = live | {event.variable} if event.kind in ("read", "delete") else live - {event.variable}
        history.append(live)
    return reversed(history)
