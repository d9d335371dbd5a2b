"""Where knowledge was lost. An unknown is followed upstream for as long as another unknown is to blame."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from math import prod
from typing import Literal, NamedTuple

from analyses.framework.roles import Role
from analyses.shapes.algebra import Expr, Size
from analyses.shapes.algebra.shortening import fewest
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import Symbol, by_key
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.explanation.probing import Spot, carriers, has_rule, is_index_type, reapply, stand_in
from analyses.shapes.explanation.records import Loss, LossKind
from analyses.shapes.facts import MAX_ELEMENTS, Fact, format_shape
from analyses.shapes.state import sites_of

_WORDING: Mapping[LossKind, tuple[str, str]] = {
    "no-rule": ("there is no shape rule for {op}", "register a rule for {op}, and pass it with --rules"),
    "feed": (
        "{tensor} is fed, so it may have any shape and value",
        "pass --assume-valid-feeds to keep its shape, or do not feed it to keep its value too",
    ),
    "input-rank": ("the input {tensor} declares no rank", "give its shape, as in --input {tensor}=batch,128"),
    "error": ("the node fails", "fix the error that is reported there"),
    "call": (
        "the call is recursive, or one of too many to follow",
        "state the shape of its result with a Reshape or an EnsureShape",
    ),
    "merge": (
        "{detail}",
        "make the shapes agree, or fix the choice with a constant, --input or --assume",
    ),
    "state": (
        "what {detail} holds has no one known shape",
        "declare the shape where the variable, queue, list or dataset is made",
    ),
    "data": (
        "the shape depends on {detail}",
        "if it is in fact fixed, state it with a Reshape; if constants decide it, try --aggressive",
    ),
    "sizes": (
        "no one formula gives the shape for all sizes of {detail}",
        "fix them with --size, or narrow them with --assume",
    ),
}
_HIDE_VALUES = ("no-rule", "feed", "error", "call")
"""A value that is unknown for any other reason is just data."""
_MAX_SHOWN = 4
_MAX_TRIED = 8
_TRIAL_SIZES = (24, 61)
"""Not small, since a tensor with one element has few shapes that its values could decide."""


class Gap(NamedTuple):
    """Something unknown about a tensor: its rank, its value, or an axis."""

    tensor: int
    part: Literal["rank", "value"] | int


class Losses:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._program = analysis.program
        self._facts = analysis.facts
        self._sources: dict[Gap, Gap | None] = {}
        self._losses: dict[Gap, Loss] = {}
        self._first: dict[object, Loss] = {}

    def ranked(self) -> dict[Loss, int]:
        """Each loss with the number of tensors whose shapes it leaves open, the costliest first."""
        program, facts = self._program, self._facts
        open_facts = {
            fact for fact in set(facts) if not fact.dead and (fact.shape is None or self._gaps(0, fact))
        }
        costs: Counter[Loss] = Counter()
        for instance in program.instances if open_facts else ():
            for tensor, name in enumerate(instance.graph.tensor_names, instance.first_tensor):
                if name and facts[tensor] in open_facts:
                    for loss in dict.fromkeys(map(self.behind, self._gaps(tensor, facts[tensor]))):
                        costs[loss] += 1
        return dict(costs.most_common())

    def behind(self, gap: Gap) -> Loss:
        source = self.source(gap)
        if source not in self._losses:
            loss = self._describe(source)
            key = loss.op if loss.kind == "no-rule" else (loss.kind, loss.path)
            self._losses[source] = self._first.setdefault(key, loss)
        return self._losses[source]

    def gaps_in(self, size: Size | None) -> list[Gap]:
        """The axes after which a size's symbols are named, but for those of inputs."""
        origins = self._analysis.symbols.origins
        found = (
            [origins[name] for name in sorted(size.names & origins.keys())] if isinstance(size, Expr) else []
        )
        return [Gap(origin.tensor, origin.axis) for origin in found if origin.kind != "input"]

    def source(self, start: Gap) -> Gap:
        """The gap furthest upstream that is to blame for this one."""
        trail: dict[Gap, None] = {}
        gap: Gap | None = start
        while gap is not None and gap not in self._sources and gap not in trail:
            trail[gap] = None
            gap = self._upstream(gap)
        source = self._sources.get(gap) if gap else None
        if gap in trail:  # round a loop, in which nothing but a head can have lost it
            cycle = [each for each in list(trail)[list(trail).index(gap) :] if each.part != "value"]
            heads = (each for each in cycle if self._program.producer(each.tensor) in self._program.heads)
            source = next(heads, None)
        for gap in reversed(trail):
            if source is None and (gap.part != "value" or self._kind(gap) in _HIDE_VALUES):
                source = gap
            self._sources[gap] = source
        return self._sources[start] or start

    def _gaps(self, tensor: int, fact: Fact) -> list[Gap]:
        if fact.shape is None:
            return [Gap(tensor, "rank")]
        return [
            gap
            for axis, size in enumerate(fact.shape)
            if not isinstance(size, int)
            for gap in (self.gaps_in(size) if size else [Gap(tensor, axis)])
        ]

    def _upstream(self, gap: Gap) -> Gap | None:
        program, facts = self._program, self._facts
        if self._kind(gap) in (*_HIDE_VALUES, "input-rank"):
            return None
        node = program.producer(gap.tensor)
        operands = [tensor for tensor in carriers(program, gap.tensor) if not facts[tensor].dead]
        if isinstance(gap.part, int):
            for tensor in operands:
                shape = facts[tensor].shape or ()
                if gap.part < len(shape) and shape[gap.part] is None:
                    return Gap(tensor, gap.part)
                if gap.part < len(shape) and program.roles.get(node) is Role.EXIT:
                    return next(iter(self.gaps_in(shape[gap.part])), None)
            if not has_rule(program, node) or not self._needs_more(node, gap.tensor, gap.part):
                return None
        unranked = [Gap(tensor, "rank") for tensor in operands if facts[tensor].shape is None]
        if gap.part == "rank" and not has_rule(program, node):
            return next(iter(unranked), None)
        valueless = [
            Gap(tensor, "value")
            for tensor in reversed(operands)
            if _lacks_value(facts[tensor]) or self._is_shape_of_unranked(tensor)
        ]
        return next(iter(unranked + valueless), None)

    def _is_shape_of_unranked(self, tensor: int) -> bool:
        """Whether it is an integer vector whose length is unknown because a rank is."""
        fact = self._facts[tensor]
        lengths = self._gaps(tensor, fact) if is_index_type(fact) and fact.rank == 1 else ()
        makers = (self._program.data(self._program.producer(length.tensor)) for length in lengths)
        return any(
            operand >= 0 and (self._facts[operand].shape is None or _lacks_value(self._facts[operand]))
            for operands in makers
            for operand in operands
        )

    def _needs_more(self, node: int, tensor: int, axis: int) -> bool:
        """Whether the rule would know this axis if it knew the ranks and the small values of its inputs."""
        ranks, operands = dict(self._analysis.last.outcomes[node].ranks), self._program.data(node)
        inputs = [self._facts[operand] for operand in operands]
        for index, operand in enumerate(operands):  # There is no telling what a rank would be.
            is_unranked = operand >= 0 and inputs[index].shape is None and index not in ranks
            if is_unranked or self._is_shape_of_unranked(operand):
                return True
        if (informed := list(_informed(inputs, ranks))) == inputs:
            return False
        shape = reapply(self._analysis, node, informed).facts[tensor - self._program.starts[node]].shape or ()
        size = shape[axis] if axis < len(shape) else None
        return size is not None and not (isinstance(size, Expr) and size.anonymous)

    def _kind(self, gap: Gap) -> LossKind:
        analysis, node = self._analysis, self._program.producer(gap.tensor)
        outcome, role = analysis.last.outcomes[node], self._program.roles.get(node)
        keeps_shape = analysis.request.feeds.get(gap.tensor)
        if keeps_shape is False or (keeps_shape and gap.part == "value"):
            return "feed"
        if gap.tensor in analysis.inputs.facts:
            return "input-rank" if gap.part == "rank" else "data"
        if outcome.error:
            return "error"
        if not outcome.has_rule:
            return "no-rule"
        if role in (Role.UNEXPANDED, Role.RECURSIVE) and outcome.remarks:
            return "call"
        if role in (Role.MERGE, Role.CHOOSE, Role.EXIT) or self._is_unexplained(node):
            return "merge"
        return "data" if self._handle(gap.tensor) is None else "state"

    def _is_unexplained(self, node: int) -> bool:
        program = self._program
        return program.helpers.get(node, node) in program.unexplained_cycles or (
            program.helpers.get(node) in program.unexplained_regions
        )

    def _handle(self, tensor: int) -> int | None:
        """The variable, queue, list or dataset from which a tensor is read."""
        for each in (*carriers(self._program, tensor), tensor):
            if sites_of(self._facts[each]) or self._facts[each].dtype in ("resource", "variant"):
                return each
        return None

    def _describe(self, gap: Gap) -> Loss:
        program, kind = self._program, self._kind(gap)
        names = self._deciding_symbols(gap) if kind == "data" else []
        kind = "sizes" if names else kind
        detail = " and ".join(names[:_MAX_SHOWN]) or self._detail(gap, kind)
        node = program.producer(gap.tensor)
        op = program.model_operator(node).type
        words = {"op": op, "tensor": program.tensor_place(gap.tensor), "detail": detail}
        cause, remedy = (template.format_map(words) for template in _WORDING[kind])
        return Loss(kind, program.path(node), op, cause, remedy)

    def _detail(self, gap: Gap, kind: LossKind) -> str:
        program, facts = self._program, self._facts
        operands = [tensor for tensor in carriers(program, gap.tensor) if not facts[tensor].dead]
        if kind == "state" and (handle := self._handle(gap.tensor)) is not None:
            return program.tensor_place(handle)
        if kind == "merge" and self._is_unexplained(program.producer(gap.tensor)):
            return "no dialect explains its cycle or region"
        if kind == "merge":
            distinct = dict.fromkeys(format_shape(facts[tensor].shape) for tensor in operands)
            shapes = list(distinct)[:_MAX_SHOWN]
            if program.producer(gap.tensor) in program.heads:
                return f"the shape changes from one iteration to the next; it starts as {shapes[0]}"
            return f"paths with different shapes meet: {' and '.join(shapes)}"
        unknown = [
            tensor for tensor in operands if facts[tensor].elements is None or _lacks_value(facts[tensor])
        ]
        deciding = (
            self._deciding_values(gap, unknown) or [t for t in unknown if _lacks_value(facts[t])] or unknown
        )
        names = [program.tensor_place(tensor) for tensor in deciding[:_MAX_SHOWN]]
        return f"the values in {', '.join(names)}" if names else "what happens at run time"

    def _deciding_symbols(self, gap: Gap) -> list[str]:
        """The symbols with numbers for which the rule would know the shape, whatever the values are."""
        facts = {tensor: self._facts[tensor] for tensor in carriers(self._program, gap.tensor)}
        atoms = sorted({atom for fact in facts.values() for atom in fact.symbols}, key=by_key)

        def suffice(fixed: list[Symbol]) -> bool:
            verdicts = set()
            for size in _TRIAL_SIZES:
                numbers = {atom: int(min(max(size, atom.low), atom.high)) for atom in fixed}
                with suppress(ZeroDivisionError):
                    change = partial(substitute, replacements=numbers)
                    verdicts.add(self._closes(gap, {t: fact.map_sizes(change) for t, fact in facts.items()}))
            return verdicts - {None} == {True}

        is_closed = len(atoms) <= _MAX_TRIED and suffice(atoms)
        return [atom.name for atom in fewest(atoms, suffice)] if is_closed else []

    def _deciding_values(self, gap: Gap, unknown: list[int]) -> list[int]:
        """Those of the small tensors with whose values the rule would know the shape."""
        filled = {t: ones for t in unknown[:_MAX_TRIED] if (ones := _filled_with_ones(self._facts[t]))}

        def suffice(known: list[int]) -> bool:
            return bool(self._closes(gap, {tensor: filled[tensor] for tensor in known}))

        return fewest(list(filled), suffice) if suffice(list(filled)) else []

    def _closes(self, gap: Gap, instead: Mapping[int, Fact]) -> bool | None:
        """Whether the rule knows this part of the shape with these operands. None if it refuses them."""
        program, node = self._program, self._program.producer(gap.tensor)
        if gap.part == "value" or not has_rule(program, node):
            return False
        outcome = reapply(self._analysis, node, [instead.get(t, self._facts[t]) for t in program.data(node)])
        if (shape := outcome.facts[gap.tensor - program.starts[node]].shape) is None:
            return None if outcome.error else False
        sizes = () if gap.part == "rank" else shape[gap.part : gap.part + 1]
        return not any(size is None or (isinstance(size, Expr) and size.anonymous) for size in sizes)


def _filled_with_ones(fact: Fact) -> Fact | None:
    """A small tensor with ones for what is unknown of its value."""
    if (shape := fact.static_shape) is None or not 0 < prod(shape) <= MAX_ELEMENTS or fact.contents:
        return None
    one = True if fact.dtype == "bool" else 1.0 if "float" in (fact.dtype or "") else 1
    return Fact(fact.dtype, shape, [one if e is None else e for e in fact.elements or [None] * prod(shape)])


def _lacks_value(fact: Fact) -> bool:
    """Whether it could be a shape, an axis or a count, and some of it is unknown."""
    shape = fact.static_shape
    is_small = (
        is_index_type(fact) and shape is not None and len(shape) <= 2 and 0 < prod(shape) <= MAX_ELEMENTS
    )
    return is_small and (fact.elements is None or None in fact.elements)


def _informed(inputs: list[Fact], ranks: Mapping[int, int]) -> Iterator[Fact]:
    for operand, fact in enumerate(inputs):
        if fact.shape is None and operand in ranks:
            fact = fact.with_shape([stand_in(operand, Spot("axis", axis)) for axis in range(ranks[operand])])
        if _lacks_value(fact):
            known = fact.elements or [None] * prod(fact.static_shape or ())
            filled = [stand_in(operand, Spot("element", i)) if e is None else e for i, e in enumerate(known)]
            fact = Fact(fact.dtype, fact.shape, filled)
        yield fact
