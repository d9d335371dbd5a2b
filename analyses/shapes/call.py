"""What a shape rule is given, and what it returns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import inf
from typing import TYPE_CHECKING, Final, NamedTuple, Protocol, Self, TypeAlias

from analyses.attributes import Attributes
from analyses.diagnostics import Remark
from analyses.registry import Registry
from analyses.shapes.algebra import Condition, Expr, Size, at_most, unknown
from analyses.shapes.algebra.clauses import clauses
from analyses.shapes.algebra.conditions import FALSE
from analyses.shapes.demands import Demand, ShapeError, is_empty, may_fail, nonnegative, require, require_rank
from analyses.shapes.facts import MAX_ELEMENTS, Axis, Contents, Fact, Shape
from graph import Graph, GraphError, Operator

if TYPE_CHECKING:
    from analyses.shapes.state import StateAccess
    from graph import Setting

OMITTED: Final = Fact(contents=Contents("omitted"))
"""The fact of an optional input that was left out."""
RUNTIME_DEPENDENT: Final = "runtime-dependent"


class UnknownShape(Exception):
    """Too little is known for the rule to go on. Its outputs keep their dtypes, and its demands stand."""


class _Attributes(Attributes):
    __slots__ = ()

    def flag(self, name: str, default: bool | None = None) -> bool:
        """Of an integer other than 0 and 1, some kernels ask whether it is 0, and others whether it is 1."""
        if (value := self.integer(name, default)) not in (0, 1):
            raise UnknownShape
        return bool(value)


class ElementRange(NamedTuple):
    """Each element of an input must lie from `low` to `high`, unless the `excuse` holds.

    With a `column`, only those at that place on the last axis must.
    """

    operand: int
    low: Size | None
    high: Size | None
    reason: str
    column: int | None
    excuse: Condition

    def demands(self, least: Iterable[Size], greatest: Iterable[Size]) -> Iterator[tuple[Demand, Size, Size]]:
        """What such elements must meet, each with the element and its limit."""
        pairs = [(at_most(self.low, e), e, self.low) for e in least] if self.low is not None else []
        pairs += [(at_most(e, self.high), e, self.high) for e in greatest] if self.high is not None else []
        for condition, element, limit in pairs:
            for clause in clauses(condition):
                yield Demand(clause | self.excuse, self.reason), element, limit

    def require(self, least: Iterable[Size], greatest: Iterable[Size]) -> None:
        for demand, element, limit in self.demands(least, greatest):
            reason = f"{self.reason}, whose limit is {limit}"
            if demand.condition.fails:
                sizes = [element] if self.high is None else [element, self.high + 1]
                raise ShapeError(f"{reason}, found {element}", "bad-index", sizes)
            require(demand.condition, reason)


class Engine(Protocol):
    """What a call can ask of the analysis."""

    def apply_built_in(self, call: Call) -> list[Fact]: ...

    def apply_body(self, body: Graph, arguments: tuple[Fact, ...]) -> Sequence[Fact]: ...


class Call:
    """One op applied to facts. Results are memoised, so a rule may depend on nothing else.

    Internal: `__init__`, `state`, `unranked`, `uses_state`, `ranks`, `mirror`, `added_axes`, `remarks`,
    `depends_on_runtime`, `apply_body`, `element_ranges`, `asked_for_rank`, `result_rank`, `with_inputs`.
    """

    __slots__ = (
        "_engine",
        "_shapes",
        "_state",
        "added_axes",
        "aggressive",
        "asked_for_rank",
        "attrs",
        "element_ranges",
        "inputs",
        "mirror",
        "operator",
        "ranks",
        "remarks",
        "result_rank",
        "uses_state",
    )

    def __init__(
        self,
        operator: Operator,
        inputs: tuple[Fact, ...],
        aggressive: bool,
        state: StateAccess,
        engine: Engine | None = None,
    ) -> None:
        self._engine = engine
        self.operator = operator
        self.inputs = inputs
        self.attrs: Attributes = _Attributes(operator.attrs)
        self.aggressive = aggressive
        self._state = state
        self._shapes: dict[int, Shape] = {}
        # What the engine learns from the rule's questions.
        self.uses_state = False
        self.ranks: tuple[tuple[int, int], ...] = ()
        self.mirror: tuple[int, Fact] | None = None
        self.added_axes = 0
        self.remarks: tuple[Remark, ...] = ()
        self.element_ranges: tuple[ElementRange, ...] = ()
        self.asked_for_rank = False
        self.result_rank: Size | None = None
        """Set by a rule whose result has a rank that depends on sizes."""

    @property
    def output_count(self) -> int:
        return len(self.operator.output_dtypes)

    @property
    def state(self) -> StateAccess:
        """Queues, variables and other mutable state. A rule that uses this is not memoised."""
        self.uses_state = True
        return self._state

    def with_inputs(self, inputs: tuple[Fact, ...]) -> Call:
        return Call(self.operator, inputs, self.aggressive, self._state, self._engine)

    def has(self, index: int) -> bool:
        """Whether an optional input is given."""
        return index < len(self.inputs) and self.inputs[index] is not OMITTED

    def input(self, index: int) -> Fact:
        try:
            if (fact := self.inputs[index]) is not OMITTED:
                return fact
        except IndexError:
            pass
        raise ShapeError(f"input {index} is missing", "missing-input")

    def rank(self, index: int) -> int | None:
        self.asked_for_rank = True
        return self.input(index).rank

    def shape(self, index: int, rank: int | None = None, *, min_rank: int = 0) -> Shape:
        """An input's shape. Given `rank`, it is demanded; without, an unknown rank raises `UnknownShape`."""
        fact = self.input(index)
        if fact.shape is None or fact.unnamed:
            shape = self._complete(index % len(self.inputs), fact, rank)
        else:
            shape = fact.shape  # type: ignore[assignment]  # no axis is None unless it is unnamed
        if rank is not None or min_rank:
            require_rank(shape, min_rank if rank is None else rank, or_more=rank is None)
        return shape

    def shape_if_ranked(self, index: int) -> Shape | None:
        return None if self.rank(index) is None else self.shape(index)

    def like(self, index: int, dtype: str | None = None) -> Fact:
        """A tensor with an input's shape, of any rank, and its dtype unless another is given."""
        fact = self.input(index)
        self.mirror = index, Fact(dtype or fact.dtype, fact.shape)
        return self.mirror[1]

    def unranked(self, index: int, added_axes: int) -> Fact:
        """A result with more axes than an input of unknown rank. A rank demanded of it is carried back."""
        self.added_axes = added_axes
        return self.like(index)

    def forward(self, index: int) -> Fact:
        """An input as it is, with its value and contents."""
        self.mirror = index, self.input(index)
        return self.mirror[1]

    def integers(self, index: int, count: int | None = None) -> tuple[Size, ...]:
        """The elements of an integer input, flat. Each that is not known is a fresh unknown of either sign.

        Given `count`, that many are demanded; without, an unknown number raises `UnknownShape`.
        """
        return tuple([unknown(-inf) if e is None else e for e in self._integers(index, count)])

    def sizes(self, index: int, count: int | None = None) -> Shape:
        """Like `integers`, for an input whose elements must not be negative, such as a shape."""
        given = self._integers(index, count)
        if None in given:
            self.require_elements(index, 0, None, "a size must not be negative")
        return tuple([unknown() if e is None else nonnegative(e) for e in given])

    def constants_if_known(self, index: int) -> tuple[int, ...] | None:
        """The elements of an integer or boolean input, if all are numbers."""
        fact = self.input(index)
        if fact.elements is None:
            return () if 0 in (fact.shape or ()) else None
        numbers = tuple([element for element in fact.elements if isinstance(element, int)])
        return numbers if len(numbers) == len(fact.elements) else None

    def constants(self, index: int, count: int | None = None) -> tuple[int, ...]:
        """Like `constants_if_known`, but raises `UnknownShape` if they are not known."""
        numbers = self.constants_if_known(index)
        if numbers is None:
            raise UnknownShape
        _require_count(index, count, len(numbers))
        return numbers

    def constant(self, index: int) -> int:
        return self.constants(index, 1)[0]

    def require_elements(
        self,
        index: int,
        low: Size | None,
        high: Size | None,
        reason: str,
        *,
        column: int | None = None,
        unless: Condition = FALSE,
    ) -> None:
        """The op fails if an element of an integer input is below `low` or above `high`. None is no limit.

        `column` picks the elements at one place on the last axis. `unless` says when the op does not look.
        """
        fact, shape = self.input(index), self.shape_if_ranked(index)
        if (excuse := unless | is_empty(shape or ())).holds:
            return
        wanted = ElementRange(index, low, high, reason, column, excuse)
        given = fact.elements or (None,)
        if column is not None and fact.elements and shape and isinstance(width := shape[-1], int):
            given = given[column::width]
        numbers = [element for element in given if isinstance(element, int)]
        symbolic = [element for element in dict.fromkeys(given) if isinstance(element, Expr)]
        wanted.require([*sorted(numbers)[:1], *symbolic], [*sorted(numbers)[-1:], *symbolic])
        if not all(isinstance(element, Size) for element in given):
            if low is not None and high is not None and shape is not None:
                require(at_most(low, high) | excuse, f"{reason}, and none can", code="bad-index")
            self.element_ranges += (wanted,)

    def require_indices(
        self,
        index: int,
        size: Size,
        *,
        wraps: bool = False,
        column: int | None = None,
        unless: Condition = FALSE,
    ) -> None:
        """`require_elements` for indices into an axis. If `wraps`, negative ones count from its end."""
        reason = "an index must lie within the axis"
        self.require_elements(index, -size if wraps else 0, size - 1, reason, column=column, unless=unless)

    def delegate(
        self,
        op: str | None = None,
        inputs: Sequence[Fact | None] | None = None,
        /,
        *,
        domain: str | None = None,
        version: int | None = None,
        **attrs: Setting,
    ) -> list[Fact]:
        """The outputs that a built-in rule gives, with its demands and errors.

        With no arguments it is the rule of this very op. Otherwise it is that of `op` with these attributes,
        in the newest version unless one is given, on this call's inputs or on `inputs`.
        """
        facts = (
            self.inputs if inputs is None else tuple([OMITTED if fact is None else fact for fact in inputs])
        )
        operator = self.operator
        if op is not None:
            operator = _operator(op, domain or operator.domain, version, facts, self.output_count, attrs)
        assert self._engine
        call = Call(operator, facts, self.aggressive, self._state, self._engine)
        try:
            return self._engine.apply_built_in(call)
        finally:
            self.uses_state |= call.uses_state
            self.remarks += call.remarks
            self.asked_for_rank |= call.asked_for_rank
            for wanted in call.element_ranges:
                if inputs is None:
                    self.element_ranges += (wanted,)
                else:
                    may_fail(wanted.reason)
            if inputs is None:
                self.ranks += call.ranks
                self.mirror, self.added_axes = call.mirror, call.added_axes

    def apply_body(self, body: Graph, arguments: Sequence[Fact]) -> Sequence[Fact]:
        """A body's results for its parameters and captures, or none if it fails or is not followed."""
        assert self._engine
        return self._engine.apply_body(body, tuple(arguments))

    def warn(self, code: str, message: str) -> None:
        self.remarks += (Remark("warning", code, message),)

    def depends_on_runtime(self, message: str) -> None:
        """The result is what the usual runtime gives, and another may differ. It is never annotated."""
        if all(remark.code != RUNTIME_DEPENDENT for remark in self.remarks):
            self.remarks += (Remark("note", RUNTIME_DEPENDENT, message),)

    def _complete(self, index: int, fact: Fact, rank: int | None) -> Shape:
        if index not in self._shapes:
            if fact.shape is None:
                if rank is None:
                    raise UnknownShape
                self.ranks += ((index, rank),)
            self._shapes[index] = complete((None,) * (rank or 0) if fact.shape is None else fact.shape)
        return self._shapes[index]

    def _integers(self, index: int, count: int | None) -> Sequence[Axis]:
        fact = self.input(index)
        if fact.elements is not None:
            _require_count(index, count, len(fact.elements))
            return [e if isinstance(e, (int, Expr)) else None for e in fact.elements]
        if (shape := fact.static_shape) is not None:
            found = 1
            for axis in shape:
                found *= axis
            _require_count(index, count, found)
            count = found
        if count is None or count > MAX_ELEMENTS:
            raise UnknownShape
        return [None] * count


def like_first(call: Call) -> Fact:
    """The rule of an op whose result has the shape of its first input."""
    return call.like(0)


def complete(shape: Sequence[Axis]) -> Shape:
    """The shape with a fresh unknown for each axis that is None."""
    return tuple([unknown() if axis is None else axis for axis in shape])


def completed(fact: Fact) -> Shape:
    """`complete` of a fact's shape, which is () if its rank is unknown."""
    shape = fact.shape or ()
    return complete(shape) if fact.unnamed else shape  # type: ignore[return-value]  # then no axis is None


def _operator(
    op: str,
    domain: str,
    version: int | None,
    inputs: Sequence[Fact],
    outputs: int,
    attrs: Mapping[str, Setting],
) -> Operator:
    """The op as a builder makes it, which knows its signature and the defaults of its attributes."""
    from graph import Builder

    builder = Builder(domain=domain) if version is None else Builder(domain=domain, version=version)
    try:
        operands = [None if fact is OMITTED else builder.input("", fact.dtype) for fact in inputs]
        builder.node(op, *operands, outputs=outputs, attrs=attrs)
    except GraphError as error:  # the rule is at fault, and not the model
        raise ValueError(error.cause) from None
    return builder.build().operators[-1]


def _require_count(index: int, expected: int | None, found: int) -> None:
    if expected is not None and expected != found:
        require(False, f"input {index} must have {expected} element{'s' * (expected != 1)}", found)


Output: TypeAlias = Fact | tuple[Axis, ...] | None
"""A fact, or only a shape (None: unknown rank). Where the op's signature gives a dtype, that one is used."""
Outputs: TypeAlias = Output | list[Output] | list[Fact] | list[Shape]
"""A list has an entry for each output. Those that it leaves out are unknown."""
ShapeRule: TypeAlias = Callable[[Call], Outputs]


class ShapeRules(Registry[ShapeRule]):
    """Shape rules by op. Given to `infer_shapes`, they add to the built-in rules or replace them.

    A rule is `complete` if its op cannot fail for a reason of size once its demands are met, except where it
    calls `may_fail`. What is said here is the default for `register` and `update`.

    Internal: `is_complete`.
    """

    def __init__(self, domain: str | None = None, *, complete: bool = False) -> None:
        super().__init__(domain)
        self._default = complete
        self._complete = Registry[bool](domain)

    def register(
        self, *ops: str, domain: str | None = None, since: int = 0, complete: bool | None = None
    ) -> Callable[[ShapeRule], ShapeRule]:
        """A decorator: the rule serves these ops from version `since` until a later rule's."""
        is_complete = self._default if complete is None else complete
        self._complete.register(*ops, domain=domain, since=since)(is_complete)
        return super().register(*ops, domain=domain, since=since)

    def update(
        self,
        table: Mapping[str, ShapeRule],
        *,
        domain: str | None = None,
        since: int = 0,
        complete: bool | None = None,
    ) -> None:
        """Register a table of rules. A key may name several ops, with spaces between them."""
        for ops, rule in table.items():
            self.register(*ops.split(), domain=domain, since=since, complete=complete)(rule)

    def is_complete(self, operator: Operator) -> bool:
        return bool(self._complete.find(operator))

    def __or__(self, other: Self) -> Self:
        merged = super().__or__(other)
        merged._complete = self._complete | other._complete
        return merged
