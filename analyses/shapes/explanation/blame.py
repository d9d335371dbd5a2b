"""Which sizes take part in an error or a demand: those without which the rule would not raise it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from analyses.shapes.algebra import Condition, Expr, Size
from analyses.shapes.algebra.shortening import fewest
from analyses.shapes.demands import ShapeError
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.element_ranges import ElementChecker
from analyses.shapes.engine.evaluation import Outcome
from analyses.shapes.engine.passes import Pass
from analyses.shapes.engine.unification import Claim
from analyses.shapes.explanation.probing import carriers, has_rule, holds_indices, reapply, with_stand_ins
from analyses.shapes.explanation.records import Trace
from analyses.shapes.explanation.tracing import Place, Tracer

_MAX_SUSPECTS = 32
_MAX_CAUSES = 6
_OF_SIZE = ("shape-mismatch", "bad-index")

_Suspect = tuple[int, Place]
"""An operand's index, and a size in it."""


class Blame:
    """For one node in one of the analysis's solutions."""

    def __init__(self, analysis: Analysis, solved: Pass, node: int) -> None:
        self._analysis = analysis
        self._solved = solved
        self._node = node
        self._inputs = solved.solution.inputs(node)
        self._tracer = Tracer(analysis, solved.facts)
        self._places = [
            (operand, place)
            for operand, tensor in enumerate(analysis.program.data(node))
            for place in self._tracer.places(tensor)
        ]

    @staticmethod
    def for_claim(analysis: Analysis, claim: Claim) -> tuple[Trace, ...]:
        condition = claim.demand.condition
        is_late = claim.demand not in analysis.first.domain.demands(claim.node) and (
            claim.demand in analysis.last.domain.demands(claim.node)
        )
        blame = Blame(analysis, analysis.last if is_late else analysis.first, claim.node)
        needed = blame._needed(
            blame._suspects(()), lambda outcome: any(each.condition == condition for each in outcome.demands)
        )
        needed = needed or blame._behind_indices() or blame._behind_flag()
        return blame._traces(needed) or blame.for_symbols([condition], with_numbers=True)

    def for_error(self, error: ShapeError) -> tuple[Trace, ...]:
        if not error.sizes and error.code not in _OF_SIZE:
            return ()
        needed = self._needed(
            self._suspects(error.sizes),
            lambda after: bool(after.error and after.error.message == error.message),
        )
        # Where no rule can be asked, the first place of each size stands for it.
        alike = {place.size: place for _, place in reversed(self._places) if place.size in error.sizes}
        return self._traces(needed or self._behind_indices() or reversed(alike.values()))

    def for_symbols(self, conditions: Sequence[Condition], with_numbers: bool = False) -> tuple[Trace, ...]:
        """The sizes that share a symbol with the conditions, and perhaps the axes that are their limits."""
        if any(condition.fails for condition in conditions):
            return self._traces(self._behind_flag() or self._behind_indices())
        names = {atom.name for condition in conditions for atom in condition.symbols}
        limits = {abs(size.terms.get((), 0)) for each in conditions for size, _ in each.relations} - {0, 1}
        return self._traces(
            place
            for _, place in self._places
            if (isinstance(place.size, Expr) and place.size.names & names)
            or (with_numbers and place.spot.part == "axis" and place.size in limits)
        )

    def _behind_indices(self) -> list[Place]:
        """The axes that limit the node's indices, and the computed values that these are made from."""
        program, outcome = self._analysis.program, self._solved.outcomes[self._node]
        checker = ElementChecker(self._solved.domain, self._solved.facts)
        checker.checked(self._node, outcome)
        sizes = {wanted.high + 1 for wanted in outcome.element_ranges if wanted.high is not None}
        indices = {wanted.operand for wanted in outcome.element_ranges}
        limits = [p for operand, p in self._places if p.size in sizes and operand not in indices]
        return limits[:1] + self._elements(x for x in checker.sources if program.data(program.producer(x)))

    def _behind_flag(self) -> list[Place]:
        """The integers from which the node's first input was computed, if that is a boolean."""
        program, facts = self._analysis.program, self._solved.facts
        flags = [tensor for tensor in program.data(self._node)[:1] if facts[tensor].dtype == "bool"]
        compared: list[int] = []
        for flag in flags:  # it grows on the way
            operands = carriers(program, flag)
            booleans = [tensor for tensor in operands if facts[tensor].dtype == "bool"]
            flags += [tensor for tensor in booleans if tensor not in flags][: _MAX_SUSPECTS - len(flags)]
            compared += [] if booleans else operands
        return self._elements(compared)

    def _elements(self, tensors: Iterable[int]) -> list[Place]:
        """The last of each stands for the others."""
        places = [place for tensor in tensors for place in self._tracer.places(tensor)[-1:]]
        return [place for place in places if place.spot.part == "element"]

    def _suspects(self, named: Sequence[Size]) -> list[_Suspect]:
        """`named` are the sizes that the rule itself gives as the cause."""
        suspects: list[_Suspect] = []
        lengths: list[_Suspect] = []
        for operand, place in self._places:
            # A symbol for the length of a value hides the value too, so a length is the last to be suspected.
            if holds_indices(self._inputs[operand]):
                (lengths if place.spot.part == "axis" else suspects).append((operand, place))
            elif place.spot.part == "axis":
                suspects.append((operand, place))
        unseen = Counter(named) - Counter(place.size for _, place in suspects)
        suspects += [(operand, place) for operand, place in lengths if place.size in unseen]
        if named and unseen.keys() <= {place.size for _, place in suspects}:
            suspects = [(operand, place) for operand, place in suspects if place.size in named]
        return suspects[:_MAX_SUSPECTS]

    def _needed(self, suspects: list[_Suspect], persists: Callable[[Outcome], bool]) -> list[Place]:
        """Those that remain if one after another is left open, for as long as the trouble persists.

        To leave each open alone would show nothing where two axes clash in the same way.
        """

        def suffice(kept: list[_Suspect]) -> bool:
            opened = [(operand, place.spot) for operand, place in suspects if (operand, place) not in kept]
            return persists(reapply(self._analysis, self._node, with_stand_ins(self._inputs, opened)))

        if not has_rule(self._analysis.program, self._node) or not suffice(suspects):
            return []
        return [place for _, place in fewest(suspects, suffice)]

    def _traces(self, places: Iterable[Place]) -> tuple[Trace, ...]:
        name = self._analysis.program.tensor_place
        return tuple(
            Trace(name(place.tensor), str(place.spot), str(place.size), self._tracer.steps(place))
            for place in list(dict.fromkeys(places))[:_MAX_CAUSES]
        )
