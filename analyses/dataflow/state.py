"""Mutable state in a value graph: which handles reach which state, and the edges that writes add.

A site is a piece of state: the name that its nodes share, or else the tensor where its handle comes from.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache

from analyses.dataflow.domain import ValueDomain
from analyses.dataflow.value_graph import Application, ValueGraph
from analyses.framework import driver
from analyses.framework.program import Program
from analyses.framework.roles import Role
from analyses.framework.state import Access, Effect
from graph import ABSENT, Operator
from lattice import Cells, MaySet

Sites = frozenset[Hashable]

_NO_SITES: Sites = frozenset()
_MAY_HOLD_HANDLES = (None, "resource", "variant")


def add_state(program: Program, values: ValueGraph, selectors: Callable[[int], Iterable[int]]) -> None:
    """What is written flows to the site, and from there to each handle. An update gains outputs for that."""
    aliases = _Aliases(program, values)
    if not aliases.origins and not any(map(aliases.name, values.applications)):
        return
    sites = aliases.solve()
    contents: Callable[[Hashable], int] = cache(lambda site: values.new_value(is_carried=True))
    for index, application in enumerate(values.applications):
        node, inputs, outputs, _ = application
        access, name = aliases.access(application), aliases.name(application)
        handles = [inputs[place] for place in aliases.handles(application) if sites[inputs[place]]]
        reached = _NO_SITES.union([name] if name else (), *(sites[handle] for handle in handles))
        if access and access.writes and reached:
            values.connect(selectors(node), map(contents, reached))
        if access and access.effect is Effect.STORE:
            values.connect([each for each in inputs if each not in handles], map(contents, reached))
        elif access and access.effect is Effect.UPDATE:
            updated = [values.new_value() for _ in handles]
            values.applications[index] = application._replace(outputs=[*outputs, *updated])
            for value, handle in zip(updated, handles):
                values.connect([value], map(contents, sites[handle]))
        if name and access and access.effect is Effect.ALLOCATE:
            values.connect(outputs[:1], [contents(name)])
        elif name:
            values.connect([contents(name)], outputs)
    for tensor in range(program.starts[-1]):
        if sites[tensor] and (tensor in aliases.origins or not program.sources(tensor)):
            values.connect(map(contents, sites[tensor]), [tensor])


class _Aliases:
    """A points-to analysis (Andersen 1994). A cell holds the handles that were put into a site."""

    def __init__(self, program: Program, values: ValueGraph) -> None:
        self._program = program
        self._values = values
        self._access = cache(self._declared_access)
        self.origins = self._find_origins()

    def access(self, application: Application) -> Access | None:
        is_op = application.made is None and self._program.roles.get(application.node) is not Role.COPY
        return self._access(self._program.operators[application.node]) if is_op else None

    def handles(self, application: Application) -> Sequence[int]:
        """The places of the inputs through which the op may reach state."""
        access, places = self.access(application), range(len(application.inputs))
        return (
            places if access is _UNDECLARED else [p for p in access.handles if p in places] if access else ()
        )

    def name(self, application: Application) -> str | None:
        access, node = self.access(application), application.node
        if not (access and access.name):
            return None
        return access.name(self._program.operators[node], self._program.node_name(node))

    def solve(self) -> Sequence[Sites]:
        seeds = [(tensor, frozenset[Hashable]([tensor])) for tensor in sorted(self.origins)]
        domain = ValueDomain[Sites](self._program, self._values, MaySet(), self._transfer, seeds)
        most_rises = len(seeds) + len(self._values.applications)
        self._cells = Cells[Hashable, Sites](MaySet(), domain.woken.extend, lambda: most_rises)
        return driver.solve(domain).facts

    def _transfer(self, number: int, inputs: tuple[Sites, ...]) -> Sequence[Sites]:
        application = self._values.applications[number]
        access, name = self.access(application), self.name(application)
        dtypes = self._program.operators[application.node].output_dtypes
        if access is None:  # a copy of a reference is a plain tensor
            kept = [
                sites if dtype in (*_MAY_HOLD_HANDLES, "string") else _NO_SITES
                for sites, dtype in zip(inputs, dtypes)
            ]
            return (kept + [_NO_SITES] * len(application.outputs))[: len(application.outputs)]
        handles = self.handles(application)
        reached = _NO_SITES.union([name] if name else (), *(inputs[place] for place in handles))
        others = _NO_SITES.union(*(sites for place, sites in enumerate(inputs) if place not in handles))
        for site in reached if access.writes else ():
            self._cells.write(site, others)
        held = others.union(*(self._cells.read(site, self._values.size + number) for site in reached))
        if access is _UNDECLARED:
            held |= reached
        returned = reached if access.returns_handle or access.effect is Effect.ALLOCATE else _NO_SITES
        return [returned | held if dtype in _MAY_HOLD_HANDLES else returned for dtype in dtypes]

    def _declared_access(self, operator: Operator) -> Access:
        construct = self._program.dialect.meaning(operator)
        return construct if isinstance(construct, Access) else _UNDECLARED

    def _find_origins(self) -> set[int]:
        """Where handles start: allocations, resources, and whatever a declared handle is a copy of."""
        program, origins, pending = self._program, set[int](), list[int]()
        for application in self._values.applications:
            access = self.access(application)
            if access and access is not _UNDECLARED:
                pending += [application.inputs[place] for place in self.handles(application)]
                pending += application.outputs[: access.effect is Effect.ALLOCATE]
        for node, operator in enumerate(program.operators):
            if "resource" in operator.output_dtypes:
                pending += [
                    t
                    for t, dtype in zip(program.outputs(node), operator.output_dtypes)
                    if dtype == "resource"
                ]
        seen, made = {ABSENT}, {application.made for application in self._values.applications}
        while pending:
            if (tensor := pending.pop()) not in seen:
                seen.add(tensor)
                pending += (sources := () if tensor in made else program.sources(tensor))
                origins.update(() if sources else [tensor])
        return origins


_UNDECLARED = Access(Effect.UPDATE)
"""Any input of such an op may be a handle, and so may any output."""
