"""Holds one rule against its kernel, with no shape function in between to refuse odd inputs.

The kernel runs eagerly on arrays. The rule sees the same inputs with random parts made symbolic or hidden.
"""

from math import inf, isnan

import numpy as np

from analyses.shapes.algebra import Expr, evaluate, symbol
from analyses.shapes.call import Call, UnknownShape
from analyses.shapes.demands import Caveat, EngineRecord, ShapeError, listener, may_fail
from analyses.shapes.facts import Fact, Ratio
from analyses.shapes.tensorflow.rule_set import RULE_SET
from analyses.shapes.values import tensors
from graph import TensorData, TensorType
from graph.tensorflow.operators import signed_operator
from graph.tensorflow.signatures import op_signature
from tests.oracle.tensorflow_runs import OPS_RUN, tf


def operator_for(op, inputs, attrs):
    """`inputs` has an array for each argument, or a list of them."""
    signature, attrs = op_signature(op), dict(attrs)
    for argument, given in zip(signature.inputs, inputs):
        if argument.number_attr:
            attrs[argument.number_attr] = len(given)
        if argument.type_attr:
            attrs[argument.type_attr] = tf.as_dtype((given[0] if argument.is_list else given).dtype).name
    return signed_operator(signature, attrs, 2000)


def run(operator, arrays):
    """The kernel's outputs, or None if it refuses."""
    return outcome if isinstance(outcome := attempt(operator, arrays), list) else None


def attempt(operator, arrays):
    """The kernel's outputs, or the error with which it refuses."""
    from tensorflow.python.eager import context, execute

    kinds, attrs = op_signature(operator.type).attr_kinds, []
    for name, value in operator.attrs.items():
        if kinds[name] == "type":
            value = tf.as_dtype(value).as_datatype_enum
        attrs += [name, tf.TensorShape(value.shape) if isinstance(value, TensorType) else value]
    inputs, count = list(map(tf.constant, arrays)), len(operator.output_dtypes)
    try:
        outputs = execute.execute(operator.type.encode(), count, inputs, tuple(attrs), context.context())
    except tf.errors.OpError as error:
        return error
    OPS_RUN.add(operator.type)
    return [np.asarray(output.numpy()) for output in outputs]


def infer(operator, facts):
    """The rule's outputs in aggressive mode, its demands and caveats, and the call."""
    call = Call(operator, tuple(facts), True, None)
    token = listener.set(demands := EngineRecord())
    try:
        outputs = RULE_SET.rules.find(operator)(call)
    except UnknownShape:
        may_fail("too little is known")
        outputs = []
    finally:
        listener.reset(token)
    outputs = [*outputs, *[None] * call.output_count] if isinstance(outputs, list) else [outputs]
    facts = [output if isinstance(output, Fact) else Fact(None, output) for output in outputs]
    typed = [Fact(dtype, fact.shape, fact.elements) for fact, dtype in zip(facts, operator.output_dtypes)]
    return RULE_SET.refine(call, typed), demands, call


class Blur:
    """Makes facts that are true of arrays. Each part is given up with the probability `chance`."""

    def __init__(self, random, chance):
        self.sizes = {}
        self._random = random
        self._chance = chance

    def fact(self, array):
        dtype = tf.as_dtype(array.dtype).name
        if self._hits(0.15):
            return Fact(dtype)
        if self._hits(0.5):
            return Fact(dtype, [self._size(size, 0) for size in array.shape])
        data = TensorData(dtype, array.shape, lambda: _flat(array))
        elements = tensors.constant(data).elements or ()
        if dtype in ("int32", "int64"):
            elements = [self._size(element, -inf) if abs(element) < 99 else element for element in elements]
        return Fact(dtype, array.shape, elements)

    def truth(self, condition):
        """None if it depends on a size that was hidden."""
        return (
            condition.evaluate(self.sizes) if all(s.name in self.sizes for s in condition.symbols) else None
        )

    def _hits(self, share):
        return self._random.random() < self._chance * share

    def _size(self, size, least):
        if not self._hits(0.8):
            return size
        if self._hits(0.2):
            return None
        low = self._random.choice([bound for bound in (least, 0, 1, 1) if bound <= size])
        name = f"s{len(self.sizes) if self._hits(0.5) else ''}_{size}_{low}".replace("-", "m")
        self.sizes[name] = size
        return symbol(name, low)


def faults(operator, arrays, results, blur):
    """What the rule gets wrong about a run that succeeded."""
    facts = list(map(blur.fact, arrays))
    try:
        outputs, demands, call = infer(operator, facts)
    except ShapeError as error:
        return [f"{facts}: {error}"]
    found = [f"input {index} of rank {rank}" for index, rank in call.ranks if arrays[index].ndim != rank]
    for demand in _all_demands(demands, call, arrays):
        if not isinstance(demand, Caveat) and blur.truth(demand.condition) is False:
            found.append(f"demands {demand.condition}: {demand.reason}")
    for fact, result in zip(outputs, results):
        pairs = [*zip(fact.shape or (), result.shape), *zip(fact.elements or (), _flat(result))]
        if fact.rank not in (None, result.ndim) or not all(_agrees(*pair, blur.sizes) for pair in pairs):
            found.append(f"claims {fact}, ran as {result.shape} {_flat(result)[:17]}")
    return [f"{facts}: {fault}" for fault in found]


def missed_refusal(operator, arrays, blur):
    """For a run that failed: the facts, if the rule vouches for them."""
    facts = list(map(blur.fact, arrays))
    if not RULE_SET.rules.is_complete(operator) or any(fact.shape is None for fact in facts):
        return None
    try:
        _, demands, call = infer(operator, facts)
    except ShapeError:
        return None
    is_met = all(blur.truth(demand.condition) for demand in _all_demands(demands, call, arrays))
    return facts if is_met else None


def _all_demands(demands, call, arrays):
    yield from demands
    for wanted in call.element_ranges:
        array = arrays[wanted.operand]
        if wanted.column is not None:
            array = array[..., wanted.column : wanted.column + 1]
        if array.size:
            yield from (demand for demand, _, _ in wanted.demands([int(array.min())], [int(array.max())]))


def _flat(array):
    """NumPy holds a quantised element as a record with one field."""
    return tuple((array[array.dtype.names[0]] if array.dtype.names else array).ravel().tolist())


def _agrees(claim, actual, sizes):
    if isinstance(claim, Ratio):
        return True
    if isinstance(claim, Expr):
        return claim.low <= actual <= claim.high if claim.anonymous else evaluate(claim, sizes) == actual
    return claim is None or claim == actual or (isnan(claim) and isnan(actual))
