"""Holds the types that the file records against the facts.

onnxruntime takes stored shapes for granted: it folds Shape nodes with their numbers, and hands a buffer from
one tensor to another whose axes have the same names. So a number claims that size, and a name claims that
all the axes which have it are equal. A claim is reported only if it is shown to be untrue, and leaves its
node unchecked unless it is proved.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from analyses.diagnostics import Remark
from analyses.framework.program import TOP, Instance
from analyses.shapes.algebra import Condition, Size, equals, parse_size
from analyses.shapes.algebra.conditions import FALSE
from analyses.shapes.algebra.proofs import implies, witness
from analyses.shapes.containers import ListContents, OptionalContents
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.inputs import is_axis_name
from analyses.shapes.facts import Fact, format_shape
from graph import TensorType

_MAX_WEIGHED = 200
"""Of more distinct claims than this, the rest are neither proved nor refuted."""


class _Axis(NamedTuple):
    tensor: int
    axis: int
    size: Size | None


class _Claim(NamedTuple):
    """What a stored shape says of a tensor. `condition` is None if the facts cannot express it."""

    tensor: int
    stored: TensorType
    condition: Condition | None
    namesake: _Axis | None = None
    """The first axis with the same name."""
    is_meant: bool = True
    """Whether the file's author surely meant it, which is not so for two axes named `None`."""
    is_relied_on: bool = True


def untrue_stored_shapes(analysis: Analysis) -> dict[int, str]:
    """The nodes whose stored shapes a runtime relies on, and that are not proved true, each with a reason."""
    program, judge, found = analysis.program, _Judge(analysis), dict[int, str]()
    for claim in _Claims(analysis):
        if claim.is_relied_on and (claim.condition is None or not judge.proves(claim.condition)):
            reason = "the runtime relies on its stored shape, which is not proved true"
            found[program.producer(claim.tensor)] = reason
    return found


def stale_types(analysis: Analysis) -> Iterator[tuple[int, Remark]]:
    """A remark for each tensor whose stored type is shown to be untrue, with its node."""
    program, judge, reported = analysis.program, _Judge(analysis), set[int]()

    def remark(tensor: int, stored: TensorType, detail: str, is_fatal: bool = False) -> tuple[int, Remark]:
        reported.add(tensor)
        fact, name = analysis.facts[tensor], program.tensor_name(tensor)
        recorded = (stored.dtype or "") + ("" if stored.shape is None else format_shape(stored.shape))
        text = f"{name} is stored as {recorded}, but is {fact.dtype or ''}{format_shape(fact.shape)}{detail}"
        found = Remark("error", "stored-dtype", text) if is_fatal else Remark("warning", "stale-shape", text)
        return program.producer(tensor), found

    for instance in program.instances:
        for tensor, stored, fact in _computed(analysis, instance, instance.graph.stored_types):
            if fact.dtype and stored.dtype and fact.dtype != stored.dtype and not stored.container:
                is_fatal = _is_checked_on_load(analysis, instance, tensor)
                yield remark(tensor, stored, ", so the model does not load" * is_fatal, is_fatal)
    for claim in _Claims(analysis):
        if claim.is_meant and claim.condition is not None and claim.tensor not in reported:
            if (sizes := judge.refutation(claim.condition, claim.tensor)) is None:
                continue
            detail = f" (untrue at {', '.join(f'{name}={n}' for name, n in sizes.items())})" if sizes else ""
            if (other := claim.namesake) and other.tensor not in analysis.inputs.facts:
                place = f"axis {other.axis} of {program.tensor_name(other.tensor)}"
                detail = f", and {place}, which is {other.size}, has the same name as one of its axes{detail}"
            yield remark(claim.tensor, claim.stored, detail)


def _computed(
    analysis: Analysis, instance: Instance, types: Mapping[int, TensorType]
) -> Iterator[tuple[int, TensorType, Fact]]:
    for own, stored in sorted(types.items()):
        if not (fact := analysis.facts[instance.first_tensor + own]).failed and not fact.dead:
            yield instance.first_tensor + own, stored, fact


def _is_checked_on_load(analysis: Analysis, instance: Instance, tensor: int) -> bool:
    """onnxruntime drops what is stored in a function."""
    program = analysis.program
    while instance.holder != TOP:
        if instance.graph.name in program.graph.function_names:
            return False
        instance, _ = program.locate(instance.holder)
    return not _is_given(analysis, tensor)


def _is_given(analysis: Analysis, tensor: int) -> bool:
    """Whether it has a declaration of its own, so that a runtime ignores what else is stored of it."""
    program = analysis.program
    return program.model_operator(program.producer(tensor)).type in ("Input", "Parameter", "Constant")


class _Claims:
    """Those that do not plainly hold, in the order of the tensors."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._graph = analysis.program.graph
        self._named: dict[str, _Axis] = {}
        self._formula = cache(self._parse)

    def __iter__(self) -> Iterator[_Claim]:
        analysis, plain = self._analysis, set[tuple[TensorType, Fact]]()
        for instance in analysis.program.instances:
            for tensor, declared, fact in _computed(analysis, instance, instance.graph.inputs):
                for claim in self._of(instance, tensor, declared, fact):
                    if claim.namesake or instance.holder != TOP:  # The runtime checks the rest of a feed.
                        yield self._as_used(claim._replace(is_meant=False), is_ignored=False)
            for tensor, stored, fact in _computed(analysis, instance, instance.graph.stored_types):
                if (stored, fact) not in plain:
                    claims = list(self._of(instance, tensor, stored, fact))
                    yield from (self._as_used(claim, _is_given(analysis, tensor)) for claim in claims)
                    if not claims and None not in (fact.shape or ()):
                        plain.add((stored, fact))

    def _of(self, instance: Instance, tensor: int, whole: TensorType, fact: Fact) -> Iterator[_Claim]:
        stored, fact = _innermost(whole, fact)
        if stored.shape is None:
            return
        claim = _Claim(tensor, whole, None, is_meant=stored is whole)
        if fact.shape is None or len(fact.shape) != len(stored.shape):
            yield claim._replace(condition=None if fact.shape is None else FALSE)
            return
        for axis, (size, recorded) in enumerate(zip(fact.shape, stored.shape)):
            if isinstance(recorded, int) and size != recorded:
                yield claim._replace(condition=_equal(size, recorded))
            elif isinstance(recorded, str):
                first = self._named.setdefault(recorded, here := _Axis(tensor, axis, size))
                if first is not here and (size is None or size != first.size):
                    is_own = is_axis_name(recorded) and first.tensor >= instance.first_tensor
                    condition, is_meant = _equal(size, first.size), claim.is_meant and is_own
                    yield _Claim(tensor, whole, condition, first, is_meant, tensor not in self._unread)
                is_computed = instance.holder == TOP and tensor not in self._graph.inputs
                if is_computed and (meant := self._formula(recorded)) is not None and meant != size:
                    yield claim._replace(condition=_equal(size, meant), is_relied_on=False)

    def _as_used(self, claim: _Claim, is_ignored: bool) -> _Claim:
        """TensorFlow refuses a contradiction, and has no other use for a stored shape."""
        program = self._analysis.program
        if program.model_operator(program.producer(claim.tensor)).domain == "tensorflow":
            is_ignored = claim.condition != FALSE
        return claim._replace(is_relied_on=False) if is_ignored else claim

    def _parse(self, text: str) -> Size | None:
        """The size that a text such as `past + 1` means, if all its names are those of input axes."""

        def lookup(name: str) -> Size:
            if (axis := self._named[name]).size is None or axis.tensor not in self._graph.inputs:
                raise KeyError(name)
            return axis.size

        with suppress(KeyError, ValueError):
            return parse_size(text, lookup) if is_axis_name(text) and not text.isidentifier() else None
        return None

    @cached_property
    def _unread(self) -> set[int]:
        """The results that no node reads. Their buffers are not shared, so their names do no harm."""
        return set(self._graph.results).difference(*self._graph.operands)


def _equal(first: Size | None, second: Size | None) -> Condition | None:
    return None if first is None or second is None else equals(first, second)


def _innermost(stored: TensorType, fact: Fact) -> tuple[TensorType, Fact]:
    """Of a container, the stored type and the fact of its items."""
    while stored.element is not None:
        items, optional = ListContents.of(fact), OptionalContents.of(fact)
        stored, fact = stored.element, items.item if items else optional.value if optional else Fact()
    return (TensorType() if fact.dead else stored), fact


class _Judge:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._proved: dict[Condition, bool] = {}
        self._witnesses: dict[Condition, dict[str, int] | None] = {}

    def proves(self, condition: Condition) -> bool:
        if condition not in self._proved and len(self._proved) < _MAX_WEIGHED:
            self._proved[condition] = not condition.fails and implies(self._known, condition)
        return self._proved.get(condition, condition.holds)

    def refutation(self, condition: Condition, tensor: int) -> dict[str, int] | None:
        """Accepted sizes at which the tensor is computed and the claim is false. Empty if it always is."""
        analysis, names = self._analysis, sorted({atom.name for atom in condition.symbols})
        if condition.fails or (not self.proves(condition) and all(map(self.proves, condition.negated()))):
            return {}
        is_sure = analysis.execution.is_sure(analysis.program.producer(tensor))
        if not is_sure or self.proves(condition) or not self._free.issuperset(names):
            return None
        if condition not in self._witnesses and len(self._witnesses) < _MAX_WEIGHED:
            self._witnesses[condition] = witness(self._safe, condition)
        found = self._witnesses.get(condition)
        return None if found is None else {name: found[name] for name in names}

    @cached_property
    def _known(self) -> list[Condition]:
        """What holds in every run that succeeds."""
        analysis, unifier = self._analysis, self._analysis.unifier
        demands = [claim.demand for claim in analysis.claims if not unifier.is_disputed(claim)]
        demands += [each for outcome in analysis.last.outcomes for each in outcome.assumptions]
        assumed = analysis.inputs.premises(analysis.inputs.current(unifier))
        return [*assumed, *self._current([demand.condition for demand in demands])]

    @cached_property
    def _safe(self) -> list[Condition]:
        """Also what any node asks of the inputs, even under a guard or only to be sure."""
        last = self._analysis.last
        asked = [
            demand.condition
            for node, outcome in enumerate(last.outcomes)
            for demand in (*last.domain.demands(node), *outcome.caveats)
            if all(atom.name in self._analysis.inputs.sizes for atom in demand.condition.symbols)
        ]
        return [*self._known, *self._current(asked)]

    @cached_property
    def _free(self) -> set[str]:
        """The input symbols, but for those that reach an op with no rule, which may ask anything of them."""
        analysis, outcomes = self._analysis, self._analysis.last.outcomes
        if analysis.unifier.contradictions or any(outcome.error for outcome in outcomes):
            return set()
        opaque = (node for node, outcome in enumerate(outcomes) if not outcome.has_rule)
        facts = {analysis.facts[tensor] for node in opaque for tensor in analysis.program.data(node)}
        return analysis.inputs.sizes.keys() - {atom.name for fact in facts for atom in fact.symbols}

    def _current(self, conditions: list[Condition]) -> Iterator[Condition]:
        for condition in dict.fromkeys(conditions):
            with suppress(ZeroDivisionError):
                if (left := condition.substitute(self._analysis.unifier.solved)).relations:
                    yield left
