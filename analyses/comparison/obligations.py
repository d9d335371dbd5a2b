"""All that must be proved for the second model to preserve the first."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from analyses.comparison.alignment import Alignment
from analyses.comparison.dead_code import item_dtype, new_dead_code
from analyses.comparison.ports import Ports
from analyses.comparison.records import Change
from analyses.comparison.sides import Side, names_in
from analyses.shapes.algebra import Condition, equals
from analyses.shapes.algebra.conditions import FALSE
from analyses.shapes.algebra.statements import Statement
from analyses.shapes.containers import ListContents
from analyses.shapes.engine.frames import frame_faults
from analyses.shapes.facts import Fact, format_shape

_NEVER = (FALSE,)


class Obligation(NamedTuple):
    """The `change` is real wherever a clause is false. An open one is merely not ruled out there."""

    change: Change
    clauses: Sequence[Condition] = _NEVER
    node: int | None = None
    """Where it shows in the second model."""
    premises: Sequence[Condition] = ()
    """At other sizes the second model fails anyway, or its facts do not hold."""


def of_interface(before: Side, after: Side, ports: Ports) -> Iterator[Obligation]:
    for old, new, name, _ in ports.inputs:
        if old is None:
            yield Obligation(Change("interface", f"the input {name} is new", name))
        elif new is not None and new in after.analysis.inputs.types:
            yield from _of_declaration(before, after, name, old, new)
    for old, new, name, _ in ports.outputs:
        if old is None or new is None:
            fate = "new" if old is None else "gone"
            yield Obligation(Change("interface", f"the output {name} is {fate}", name))


def _of_declaration(before: Side, after: Side, name: str, old: int, new: int) -> Iterator[Obligation]:
    """A runtime holds an input to the dtype, the rank and the numbers that the model declares."""
    fact, declared = (
        before.facts[old],
        after.program.graph.inputs.get(new) or after.analysis.inputs.types[new],
    )
    was = before.analysis.inputs.types.get(old)
    if fact.dtype and declared.dtype and fact.dtype != declared.dtype:
        message = f"the input {name} was {fact.dtype}, and is {declared.dtype}"
        yield Obligation(Change("dtype", message, name, fact.dtype, declared.dtype))
    elif declared.container or (was and was.container) or (declared.dtype and not fact.dtype):
        yield from (
            []
            if declared == was
            else [Obligation(Change("open", f"the input {name} has another type", name))]
        )
    elif declared.shape is not None:
        numbers = tuple([axis if isinstance(axis, int) else None for axis in declared.shape])
        message = (
            f"the input {name} was {format_shape(fact.shape)}, and must be {format_shape(declared.shape)}"
        )
        change = Change("open" if fact.shape is None else "narrowed", message, name, fact.shape, numbers)
        if fact.shape is None or len(fact.shape) != len(numbers):
            yield Obligation(change)
        else:
            pairs = zip(fact.shape, numbers)
            yield Obligation(change, [equals(a, b) for a, b in pairs if a is not None and b is not None])


class Obligations:
    """Those that need the second model's facts."""

    def __init__(self, aligned: Alignment, ports: Ports) -> None:
        self._aligned, self._before, self._after = aligned, aligned.before, aligned.after
        self._ports = ports
        passes = self._after.analysis.first, self._after.analysis.last
        self._limits = {
            (node, limit): aligned.condition(limit)
            for solved in passes
            for node, outcome in enumerate(solved.outcomes)
            for limit, _ in outcome.assumptions
        }
        """What the second model's facts rest on, such as the range in which a float is exact."""
        self._within_limits = list(dict.fromkeys(self._limits.values()))

    def of_demands(self) -> Iterator[Obligation]:
        after, limits = self._after, self._within_limits
        for node, reason in after.failures.items():
            change = Change("narrowed", f"{after.program.place(node)} fails at every size: {reason}")
            yield Obligation(change, _NEVER, node, limits)
        if after.requirements.clash and not after.failures:
            yield Obligation(
                Change("narrowed", "none of the sizes is accepted any more"), _NEVER, None, limits
            )
        for statement, claims in zip(after.requirements.conditions, after.requirements.claims):
            node, (_, reason) = claims[0]
            message = f"{after.program.place(node)} now needs {statement}: {reason}"
            yield Obligation(
                Change("narrowed", message, self._input_of(statement)), self._clauses(statement), node, limits
            )

    def of_outputs(self) -> Iterator[Obligation]:
        required = [clause for each in self._after.requirements.conditions for clause in self._clauses(each)]
        for old, new, name, _ in () if self._after.failures else self._ports.outputs:
            if old is not None and new is not None:
                for each in self._of_output(name, old, new):
                    node = self._after.program.producer(new)
                    yield each._replace(node=node, premises=[*self._within_limits, *required])

    def of_doubts(self) -> Iterator[Obligation]:
        after = self._after
        for (node, limit), clause in self._limits.items():
            is_idle = not after.analysis.execution.may_run(node) or self._before.accepted.proves(clause)
            if not (is_idle or self._aligned.has_twin(node)):
                message = f"the result of {after.program.place(node)} is known only if {limit}"
                yield Obligation(Change("open", message, path=after.program.path(node)))
        for node, news in new_dead_code(self._before, after):
            message = f"{after.program.place(node)} {news}"
            yield Obligation(Change("open", message, path=after.program.path(node)))
        # Frames are no part of a value, so a twin does not vouch for them.
        faults = list(frame_faults(after.program))
        for node, reason in faults if len(faults) > len(list(frame_faults(self._before.program))) else ():
            message = f"{after.program.place(node)} may fail: {reason}"
            yield Obligation(Change("open", message, path=after.program.path(node)))
        # A runtime may refuse to load a model with a broken node, whether or not the outputs need it.
        errors = {
            node: each.error.message for node, each in enumerate(after.analysis.last.outcomes) if each.error
        }
        for node, reason in (errors | after.unchecked).items():
            if not self._aligned.has_twin(node):
                message = (
                    f"{after.program.place(node)} may fail, and has no twin in the first model: {reason}"
                )
                yield Obligation(Change("open", message, path=after.program.path(node)))

    def _of_output(self, name: str, old: int, new: int) -> Iterator[Obligation]:
        was, now = self._before.facts[old], self._after.facts[new]
        is_guarded = now.dead or self._after.guards.tensors[new]
        found = list(self._of_facts(name, was, now))
        if is_guarded:
            found = [Obligation(Change("open", f"{name} may not be computed", name))]
        is_settled = all(clause.holds for each in found for clause in each.clauses)
        yield from [] if is_settled or self._aligned.are_alike(old, new) else found

    def _of_facts(self, name: str, was: Fact, now: Fact) -> Iterator[Obligation]:
        if was.dtype and now.dtype and was.dtype != now.dtype:
            yield Obligation(
                Change("dtype", f"{name} was {was.dtype}, and is {now.dtype}", name, was.dtype, now.dtype)
            )
        if (
            was.shape is None
            or now.shape is None
            or not (was.dtype and now.dtype)
            or was.failed
            or now.failed
        ):
            yield Obligation(
                Change("open", f"{name} was {_typed(was)}, and is {_typed(now)}: too little is known", name)
            )
            return
        old = [self._aligned.size(self._before, size) for size in was.shape]
        new = [self._aligned.size(self._after, size) for size in now.shape]
        message = f"{name} was {format_shape(was.shape)}, and is {format_shape(now.shape)}"
        change = Change("shape", message, name, was.shape, now.shape)
        yield Obligation(change, list(map(equals, old, new)) if len(old) == len(new) else _NEVER)
        if "variant" == was.dtype == now.dtype:
            for each in self._of_contents(name, was, now):
                yield each._replace(
                    change=Change("open", f"what {name} holds is not proved to be alike", name)
                )

    def _of_contents(self, name: str, was: Fact, now: Fact) -> Iterator[Obligation]:
        """Two lists are alike if they are equally long, and their items are alike one by one, or all."""
        old, new = ListContents.of(was), ListContents.of(now)
        if not (old and new) or any(each.has_gaps and each.element_shape.dtype for each in (old, new)):
            yield Obligation(Change("open", ""))
            return
        yield from self._of_facts(
            name, Fact(item_dtype(was), [old.length]), Fact(item_dtype(now), [new.length])
        )
        is_listed = old.is_listed and new.is_listed
        for items in zip(old.first_items, new.first_items) if is_listed else [(old.item, new.item)]:
            yield from self._of_facts(name, *items)

    def _clauses(self, statement: Statement) -> list[Condition]:
        after = self._after
        own = {**after.analysis.inputs.sizes, **after.accepted.computed}
        return [self._aligned.condition(clause) for clause in statement.over(own)]

    def _input_of(self, statement: Statement) -> str | None:
        shapes = {
            p.name: self._before.facts[p.before].shape or ()
            for p in self._ports.inputs
            if p.before is not None
        }
        return next((name for name, shape in shapes.items() if names_in(shape) & set(statement.names)), None)


def _typed(fact: Fact) -> str:
    return f"{fact.dtype or '?'}{format_shape(fact.shape)}"
