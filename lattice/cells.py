"""Facts that any node may read or add to, such as what a queue holds (Apinis, Seidl and Vojdani 2012)."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

from lattice.errors import ConvergenceError
from lattice.protocol import Lattice, require_lattice

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


class Cells(Generic[K, T]):
    """Each cell is the join of all that was written to it. When it rises, its readers are woken.

    `wake` is a worklist's. `height()` is how often one cell may rise, which bounds cycles through cells.
    """

    def __init__(
        self, lattice: Lattice[T], wake: Callable[[Iterable[int]], None], height: Callable[[], int]
    ) -> None:
        require_lattice(lattice)
        self._lattice = lattice
        self._wake = wake
        self._height = height
        self._bottom = lattice.bottom()
        self._facts: dict[K, T] = {}
        self._readers: defaultdict[K, set[int]] = defaultdict(set)
        self._rises: Counter[K] = Counter()

    def read(self, cell: K, reader: int) -> T:
        """The cell's fact. The node `reader` now depends on it."""
        self._readers[cell].add(reader)
        return self._facts.get(cell, self._bottom)

    def write(self, cell: K, fact: T) -> None:
        """Join `fact` into the cell."""
        old = self._facts.get(cell, self._bottom)
        if self._lattice.leq(fact, old):
            return
        new = self._facts[cell] = self._lattice.join(old, fact)
        if cell in self._readers:
            self._rises[cell] += 1
            if self._rises[cell] > self._height():
                raise ConvergenceError(cell, (old, new), self._height())
            self._wake(self._readers[cell])

    def unwritten(self) -> list[K]:
        """The cells that were read and are still at bottom."""
        return [cell for cell in self._readers if cell not in self._facts]
