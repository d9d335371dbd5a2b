"""Builds graphs in code: for a compiler's own IR, and for tests."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from frozendict import frozendict

from graph.attributes import Attribute, FunctionRef, Symbolic, TensorData, TensorType
from graph.draft import Draft, Tensor
from graph.errors import GraphError
from graph.ir import ABSENT, CORE, NEWEST, Graph, Operator
from graph.limits import MAX_NESTING
from graph.literals import ConstantValue, input_shape, known_sizes, tensor_data
from graph.tensorflow import arguments
from graph.tensorflow.checks import check_cycles, check_input_count
from graph.tensorflow.operators import DOMAIN, signed_operator
from graph.tensorflow.signatures import OpSignature, op_signature

Operand: TypeAlias = "Tensor | ConstantValue | Sequence[Tensor | ConstantValue] | None"
"""A tensor, a value to make a constant of, the tensors of a list argument, or None for one left out."""

Setting: TypeAlias = "Attribute | Builder | Sequence[Setting]"
"""An attribute's value. A list becomes a tuple; a function or region is given as its builder."""

_SingleAttribute = int | float | str | TensorType | TensorData | FunctionRef | Graph | None


class Builder:
    """Adds nodes one by one, and gives an immutable Graph. Mistakes raise GraphError where they are made.

    Ops belong to `domain` unless they name another. `version` is its opset or producer version.
    """

    def __init__(self, name: str = "", *, domain: str = DOMAIN, version: int = NEWEST) -> None:
        self._draft = Draft(name)
        self._domain = domain
        self._version = version
        self._depth = 0

    def input(
        self, name: str, dtype: str | None = None, shape: Sequence[int | str | Symbolic | None] | None = None
    ) -> Tensor:
        """An input of the graph, or the next parameter of a function or region.

        An axis may be a name, or an expression over names: as text, or as a size of `analyses.shapes`.
        """
        with self._draft.adding(name, "input") as name:
            return self._draft.add_input(
                name, TensorType(dtype, None if shape is None else input_shape(shape))
            )

    def constant(
        self,
        value: ConstantValue,
        dtype: str | None = None,
        *,
        shape: Sequence[int] | None = None,
        name: str = "",
    ) -> Tensor:
        """A scalar or nested lists. With `shape`, a scalar fills it and a list is laid out in it."""
        with self._draft.adding(name, "Constant") as name:
            integers = "int32" if self._domain == DOMAIN else "int64"
            return self._draft.add_constant(name, tensor_data(value, dtype, shape, integers))

    def weight(self, dtype: str, shape: Sequence[int], *, name: str = "") -> Tensor:
        """A constant whose elements do not matter."""
        with self._draft.adding(name, "Constant") as name:
            return self._draft.add_constant(name, TensorData(dtype, known_sizes(shape), lambda: None))

    def op(
        self,
        type: str,
        /,
        *inputs: Operand,
        name: str = "",
        domain: str | None = None,
        after: Iterable[Tensor | str] = (),
        attrs: Mapping[str, Setting] = frozendict(),
        **settings: Setting,
    ) -> Tensor:
        """Adds a node as `node` does, and gives its first output."""
        outputs = self.node(type, *inputs, name=name, domain=domain, after=after, attrs={**attrs, **settings})
        if not outputs:
            raise GraphError(f"{type!r} has no output; add it with node()")
        return outputs[0]

    def node(
        self,
        type: str,
        /,
        *inputs: Operand,
        name: str = "",
        domain: str | None = None,
        outputs: int | Sequence[str | None] = 1,
        after: Iterable[Tensor | str] = (),
        attrs: Mapping[str, Setting] = frozendict(),
        **settings: Setting,
    ) -> tuple[Tensor, ...]:
        """Adds a node, and gives all its outputs.

        A TensorFlow op gets its outputs, its default attributes and those that its inputs imply from its
        signature. For any other, `outputs` is their number or their dtypes. `after` has the nodes that must
        run first, by name or by an output. `attrs` is for attributes whose names are taken as keywords.
        """
        domain = self._domain if domain is None else domain
        with self._draft.adding(name, type) as name:
            given = {**attrs, **settings}
            signature = op_signature(type) if domain == DOMAIN else None
            if signature:
                operator, operands = self._signed(signature, inputs, given)
            else:
                operands = self._operands(inputs)
                own = len(operands)
                values = {key: self._attribute(value, operands) for key, value in given.items()}
                operator = Operator(
                    type,
                    domain,
                    frozendict(values),
                    _dtypes(outputs),
                    (),
                    self._version,
                    None,
                    len(operands) - own,
                )
            return self._draft.add(name, operator, operands, after)

    def call(
        self,
        function: Builder,
        /,
        *inputs: Operand,
        name: str = "",
        outputs: int | Sequence[str | None] | None = None,
        after: Iterable[Tensor | str] = (),
    ) -> tuple[Tensor, ...]:
        """Calls a function. `outputs` is needed only if it has not yet returned, as in a recursion."""
        body = function._draft
        with self._draft.adding(name, body.name) as name:
            callee = self._draft.reference(body)
            if outputs is None and body.results is None:
                raise GraphError(f"function {body.name!r} has not returned yet; give outputs=")
            dtypes = (
                tuple(result.dtype for result in body.results or ()) if outputs is None else _dtypes(outputs)
            )
            operands = self._operands(inputs)
            check_input_count(body.name, len(body.inputs), len(operands))
            operator = Operator(body.name, self._domain, frozendict(), dtypes, (), self._version, callee)
            return self._draft.add(name, operator, operands, after)

    def cond(
        self, predicate: Tensor, then: Builder, otherwise: Builder, /, *, name: str = ""
    ) -> tuple[Tensor, ...]:
        """Runs one of two regions that have no parameters, and gives its results. It works in any domain."""
        with self._draft.adding(name, "cond") as name:
            count = len(_results(then, "the first branch", 0))
            _results(otherwise, "the second branch", 0, count)
            dtypes = _common_dtypes(_results(then), _results(otherwise))
        bodies = {"then_branch": then, "else_branch": otherwise}
        return self.node("If", predicate, name=name, domain=CORE, outputs=dtypes, attrs=bodies)

    def loop(
        self, state: Sequence[Tensor], test: Builder, step: Builder, /, *, name: str = ""
    ) -> tuple[Tensor, ...]:
        """Replaces the state by the results of `step` while `test` gives true. It works in any domain.

        Both regions take the state as their parameters. Gives the state at the end.
        """
        with self._draft.adding(name, "loop") as name:
            if isinstance(state, Tensor) or not all(isinstance(each, Tensor) for each in state):
                raise GraphError("the state is a list of tensors")
            _results(test, "the test", len(state), 1)
            dtypes = _common_dtypes(state, _results(step, "the step", len(state), len(state)))
        return self.node("While", *state, name=name, domain=CORE, outputs=dtypes, cond=test, body=step)

    def back_edge(self, dtype: str | None = None) -> Tensor:
        """Stands for a tensor that is made later, as a loop's head needs. `connect` says which."""
        return self._draft.back_edge(dtype)

    def connect(self, back_edge: Tensor, tensor: Tensor) -> None:
        self._draft.connect(back_edge, tensor)

    def function(self, name: str) -> Builder:
        """A builder for a function of this graph's library. End it with `returns`."""
        return self._nested(self._draft.function(name), depth=0)

    def region(self, name: str = "") -> Builder:
        """A builder for a nested graph that captures the outer tensors it uses. End it with `returns`."""
        if self._depth == MAX_NESTING:
            raise GraphError(f"regions are nested more than {MAX_NESTING} deep")
        return self._nested(self._draft.region(name), self._depth + 1)

    def returns(self, *results: Tensor) -> Builder:
        """Ends a function or region. Gives its builder, which is the value for an attribute or a call."""
        if not self._draft.is_body:
            raise GraphError("only a function or region returns; end the graph with build()")
        self._check(self._draft.close(results))
        return self

    def build(self, *results: Tensor) -> Graph:
        """The graph so far, with the outputs that it declares."""
        if self._draft.is_body:
            raise GraphError("end a function or region with returns(), and build the graph that holds it")
        for name, function in self._draft.library.items():
            if function.results is None:
                raise GraphError(f"function {name!r} has not returned")
        return self._check(self._draft.graph(results))

    def _check(self, graph: Graph) -> Graph:
        """Only TensorFlow's ops have a rule on where a cycle may close."""
        if self._draft.has_back_edges and {each.domain for each in graph.operators} <= {DOMAIN, CORE}:
            check_cycles(graph, range(len(graph.operators)))
        return graph

    def _nested(self, draft: Draft, depth: int) -> Builder:
        nested = Builder(domain=self._domain, version=self._version)
        nested._draft, nested._depth = draft, depth
        return nested

    def _operands(self, inputs: Sequence[Operand]) -> list[int]:
        items = [item for each in inputs for item in _items(each)]
        return [ABSENT if item is None else self._draft.use(self._tensor(item, None)) for item in items]

    def _tensor(self, item: Tensor | ConstantValue | None, dtype: Attribute) -> Tensor:
        if item is None:
            raise GraphError("a TensorFlow op has no optional inputs")
        return (
            item
            if isinstance(item, Tensor)
            else self.constant(item, dtype if isinstance(dtype, str) else None)
        )

    def _signed(
        self, signature: OpSignature, inputs: Sequence[Operand], given: Mapping[str, Setting]
    ) -> tuple[Operator, list[int]]:
        attrs = arguments.conform(
            signature, {key: self._attribute(value, None) for key, value in given.items()}
        )
        groups = arguments.distribute(signature, [_items(each) for each in inputs])
        groups = [
            (argument, [] if argument.is_list and items == [[]] else items) for argument, items in groups
        ]
        # Tensors go first, so that a plain value takes its dtype from its neighbours.
        for argument, items in groups:
            if argument.type_attr:
                known = [item.dtype for item in items if isinstance(item, Tensor) and item.dtype]
                arguments.imply(argument._replace(number_attr=""), known, attrs)
        operands: list[int] = []
        for argument, items in groups:
            tensors = [self._tensor(item, argument.dtype or attrs.get(argument.type_attr)) for item in items]
            arguments.imply(argument, [tensor.dtype for tensor in tensors], attrs)
            operands += map(self._draft.use, tensors)
        operator = signed_operator(signature, attrs, self._version)
        check_input_count(signature.name, len(operator.input_dtypes), len(operands))
        return operator, operands

    def _attribute(self, value: Setting, operands: list[int] | None) -> Attribute:
        """What a region captures is added to `operands`."""
        if isinstance(value, Builder):
            if value._draft.outer is None:
                return self._draft.reference(value._draft)
            if operands is None:
                raise GraphError("a TensorFlow op takes functions, not regions")
            return self._draft.hold(value._draft, operands)
        if isinstance(value, str | TensorType | FunctionRef) or not isinstance(value, Sequence):
            if not isinstance(value, _SingleAttribute):
                raise GraphError(f"{value!r} cannot be an attribute")
            return value
        return tuple(self._attribute(item, operands) for item in value)


def _results(
    body: Builder, what: str = "", parameters: int | None = None, count: int | None = None
) -> Sequence[Tensor]:
    """What a region or function returns, once it is seen to have that many parameters and results."""
    if not isinstance(body, Builder) or (results := body._draft.results) is None:
        raise GraphError(f"{what} must be a region that has returned")
    for kind, found, wanted in (("parameters", body._draft.inputs, parameters), ("results", results, count)):
        if wanted not in (None, len(found)):
            raise GraphError(f"the {kind} of {what} must number {wanted}, found {len(found)}")
    return results


def _common_dtypes(first: Sequence[Tensor], second: Sequence[Tensor]) -> list[str | None]:
    return [a.dtype if a.dtype == b.dtype else None for a, b in zip(first, second)]


def _dtypes(outputs: int | Sequence[str | None]) -> tuple[str | None, ...]:
    if isinstance(outputs, str):
        return (outputs,)
    return (None,) * outputs if isinstance(outputs, int) else tuple(outputs)


def _items(operand: Operand) -> list[Tensor | ConstantValue | None]:
    """A list with a tensor in it is several inputs. Any other list is one constant."""
    if isinstance(operand, Sequence) and any(isinstance(item, Tensor) for item in operand):
        return list(operand)
    return [operand]  # type: ignore[list-item]  # There is no tensor in it.
