"""Proves each obligation, or refutes it with a witness. What stays open is tried at a few fixed sizes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice

from analyses.comparison.alignment import Alignment
from analyses.comparison.divergence import first_divergence
from analyses.comparison.obligations import Obligation, Obligations, of_interface
from analyses.comparison.ports import Ports, match_ports
from analyses.comparison.records import Change, Comparison, Verdict
from analyses.comparison.sides import Side
from analyses.comparison.witnesses import Witnesses
from analyses.shapes.result import ShapeResult, analysis_of, problem_of
from graph.collector import paused_collector

_MAX_CHANGES = 100


def compare(before: ShapeResult, after: ShapeResult, *, match: Mapping[str, str] | None = None) -> Comparison:
    """Whether `after` accepts all the sizes that `before` does, with outputs of the same dtypes and shapes.

    Inputs and outputs correspond by name, with or without `:0`, by signature key, or as `match` maps old
    names to new ones. The sizes are those of `before`: what `after` was told of its own plays no part.
    """
    for result in (before, after):
        if not isinstance(result, ShapeResult):
            raise TypeError(f"compare takes two results of infer_shapes, not a {type(result).__name__}")
    with paused_collector():
        ports, problems = match_ports(problem_of(before), problem_of(after), dict(match or {}))
        old, new = (
            Side(problem, analysis_of(result) if problem is problem_of(result) else problem.solve())
            for result, problem in zip((before, after), problems)
        )
        changes = _Judge(old, new, ports).changes()
        breaks = [change for change in changes if change.kind != "open"]
        verdict: Verdict = "broken" if breaks else "unknown" if changes else "preserved"
        harmless = [
            Change("interface", f"the input {name} is gone, and a runtime may refuse to be fed it", name)
            for _, partner, name, _ in ports.inputs
            if partner is None
        ]
        if all(None not in port for port in ports.inputs):
            harmless += _Judge(new, old, ports.swapped()).widening()
        assumes = tuple(map(str, old.requirements.assumptions))
        return Comparison(verdict, (*(breaks or changes), *harmless), assumes)


class _Judge:
    def __init__(self, before: Side, after: Side, ports: Ports) -> None:
        self._before, self._after, self._ports = before, after, ports
        self._witnesses = Witnesses(before, ports.inputs)

    def changes(self) -> list[Change]:
        """The breaks or, if none is found, what is open."""
        if self._before.accepted.is_empty:
            causes = [f"{self._before.program.place(n)}: {why}" for n, why in self._before.failures.items()]
            return [Change("open", "; ".join(["the first model runs at no size", *causes[:1]]))]
        found = self._breaks()
        if any(change.kind != "open" for change in found):
            return found
        found += self._settled(self._obligations.of_doubts())
        return next(filter(None, self._probed()), found) if found else []

    def widening(self) -> list[Change]:
        """With the models swapped: sizes that only the second one accepts."""
        found = [] if self._before.accepted.is_empty else self._breaks(with_outputs=False)
        witnesses = [change.witness for change in found if change.kind == "narrowed"]
        return [Change("widened", "sizes that were refused are accepted", witness=w) for w in witnesses[:1]]

    def _probed(self) -> Iterator[list[Change]]:
        """With numbers for sizes, rules know much that they cannot say in symbols."""
        for fixed in map(self._witnesses.fixed, self._witnesses.probes()):
            if fixed.always_runs:
                found = _Judge(fixed, self._after, self._ports)._breaks()
                yield [change for change in found if change.kind != "open"]

    def _breaks(self, with_outputs: bool = True) -> list[Change]:
        declared = list(of_interface(self._before, self._after, self._ports))
        found = self._settled(declared)
        if any(change.kind in ("dtype", "narrowed") for change in found):
            return found  # Its facts would be about inputs that it refuses.
        found += self._settled(self._obligations.of_demands())
        return found + self._settled(self._obligations.of_outputs() if with_outputs else ())

    @cached_property
    def _aligned(self) -> Alignment:
        return Alignment(self._before, self._after, self._ports)

    @cached_property
    def _obligations(self) -> Obligations:
        return Obligations(self._aligned, self._ports)

    def _settled(self, obligations: Iterable[Obligation]) -> list[Change]:
        return list(islice((change for each in obligations for change in self._settle(each)), _MAX_CHANGES))

    def _settle(self, obligation: Obligation) -> Iterator[Change]:
        """Nothing if it is proved; the change with a witness if it is refuted; else an open one."""
        change, clauses, node, premises = obligation
        accepted = self._before.accepted.under(premises)
        unproved = [clause for clause in clauses if not accepted.proves(clause)]
        if not unproved or change.kind == "open":
            yield from [change] if unproved else []
            return
        is_computed = any(atom.anonymous or atom.owner for clause in unproved for atom in clause.symbols)
        doubt = "the inputs' sizes do not decide that" if is_computed else "no proof and no witness was found"
        for run in (run for clause in unproved for run in self._witnesses.against(clause, premises)):
            if self._witnesses.is_sure(run):
                path = (
                    ()
                    if node is None
                    else first_divergence(self._before, self._aligned.after, node, run.sizes)
                )
                yield replace(change, witness=self._witnesses.named(run), path=path)
                return
            doubt = "the first model is not sure to run where that shows"
            for node_, why in islice(self._before.unchecked.items(), 1):
                doubt += f" ({self._before.program.place(node_)}: {why})"
        yield replace(change, kind="open", message=f"{change.message}, but {doubt}")
