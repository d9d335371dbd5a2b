"""Mutable state. A handle is a set of allocation sites, and what each site holds is a cell of the solver.

So a write through any alias reaches every reader, also round a cycle of queues.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from analyses.shapes.algebra import Expr
from analyses.shapes.facts import DEAD, ELSEWHERE, Contents, Fact, Site
from analyses.shapes.lattice import join
from lattice import Cells

_Cell = tuple[str, str | int]
Write = tuple[_Cell, Fact]

_ASSIGNABLE = ("variable", "reference")
_NO_SITES = frozenset[Site]()
_STRAY = "assigned through unknown handles"


class NothingWritten(Exception):
    """A read has to wait: the node is visited again when something is written."""


class Surroundings(NamedTuple):
    """What rules cannot see of the program."""

    is_from_loop: Callable[[Expr], bool] = lambda size: False
    shared_name: Callable[[int], str | None] = lambda node: None
    may_reshape: Callable[[int], bool] = lambda node: False


class StateAccess:
    """What rules do with handles. `node` is the node being visited."""

    def __init__(self, cells: Cells[Hashable, Fact], surroundings: Surroundings) -> None:
        self.node = 0
        self.lasting_writes: dict[Write, None] = {}
        """What was written to state that outlives the run."""
        self._cells = cells
        self._in_loop, self._shared_name, self._may_reshape = surroundings
        self._waiting: dict[Hashable, Site] = {}
        self._lasting: dict[tuple[Fact, ...], Fact] = {}

    def shared_name(self) -> str:
        """The name, if any, by which other nodes can reach the state that this one allocates or uses."""
        return self._shared_name(self.node) or ""

    def allocate(
        self, kind: str, declared: Sequence[Fact], *, shared_name: str = "", outlives_run: bool = True
    ) -> Site:
        """This node's state. Others can reach a shared name, so it holds what was declared."""
        site = Site(kind, shared_name or self.node, tuple(declared), outlives_run)
        if shared_name:
            self.store(site, site.declared)
        return site

    def read(self, handle: Fact) -> tuple[Fact, ...] | None:
        """The join of all that was written through any alias, or None if the handle's origin is unknown."""
        sites = sites_of(handle)
        return None if not sites or ELSEWHERE in sites else self.load(sites)

    def load(self, sites: Iterable[Site]) -> tuple[Fact, ...]:
        held = DEAD
        for site in sites:
            found = self._cells.read(site[:2], self.node)
            if found.dead:
                self._waiting[site[:2]] = site
            held = join(held, found)
        if held.contents is None:
            raise NothingWritten
        return held.contents.parts

    def write(self, handle: Fact, facts: Sequence[Fact]) -> None:
        for site in sites_of(handle):
            self.store(site, facts)

    def store(self, site: Site, facts: Sequence[Fact]) -> None:
        """Write to one site, without the symbols that may mean another size at the read."""
        facts = tuple(facts)
        held = self._lasting.get(facts) if site.outlives_run else None
        if held is None:
            if any(fact.failed for fact in facts):
                return
            held = Fact(contents=Contents("held", tuple([_stored(f, site.outlives_run) for f in facts])))
            if site.outlives_run:
                held = self._lasting[facts] = held.map_sizes(lambda size: None)
            else:
                held = held.map_sizes(lambda size: None if size.anonymous or self._in_loop(size) else size)
        write = site[:2], held
        if site.outlives_run:
            if write in self.lasting_writes:
                return
            self.lasting_writes[write] = None
        self._cells.write(*write)

    def write_through_unknown(self, value: Fact) -> None:
        """An assignment through a handle of unknown origin may reach any variable that has escaped."""
        self.store(Site(_STRAY, ""), (Fact(None, value.shape),))

    def replay(self, writes: Iterable[Write]) -> None:
        """An earlier run may have written such facts, although this run's demands rule them out."""
        for cell, held in writes:
            self._cells.write(cell, held)

    def escape(self, handle: Fact) -> None:
        """The handle goes where the analysis cannot follow, so its state may hold all that was declared."""
        for site in sites_of(handle):
            self.store(site, site.declared)
            if site.kind == "variable" and self._may_reshape(self.node):
                self.store(site, [Fact(held.dtype) for held in site.declared])
            if site.kind in _ASSIGNABLE and (stray := self._cells.read((_STRAY, ""), self.node).contents):
                self.store(site, [Fact(held.dtype, stray.parts[0].shape) for held in site.declared])
        for part in handle.contents.parts if handle.contents else ():
            self.escape(part)

    def release_readers(self) -> bool:
        """State that the graph never writes is written from outside. Says whether there was any."""
        unwritten = [cell for cell in self._cells.unwritten() if cell in self._waiting]
        for cell in unwritten:
            self.store(self._waiting[cell], self._waiting[cell].declared)
        return bool(unwritten)


def sites_of(handle: Fact) -> frozenset[Site]:
    return handle.contents.sites if handle.contents else _NO_SITES


def handle_to(site: Site, *parts: Fact) -> Contents:
    """`parts` are what never changes about the state, such as its size."""
    return Contents(site.kind, parts, frozenset((site,)))


def is_reference(fact: Fact) -> bool:
    """Each consumer of a reference may find the variable with another shape, so its axes get no names."""
    return fact.contents is not None and fact.contents.kind == "reference"


def dereferenced(fact: Fact) -> Fact:
    """What an op reads from a tensor that may be a reference to a variable."""
    return Fact(fact.dtype, fact.shape) if is_reference(fact) else fact


def _stored(fact: Fact, outlives_run: bool) -> Fact:
    """Lasting state keeps no value: what a graph writes first is seldom all that is ever there."""
    return Fact(fact.dtype, fact.shape, None if outlives_run else fact.elements, dereferenced(fact).contents)
