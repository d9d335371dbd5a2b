"""Runs an ONNX model node by node in onnxruntime, through its bodies, and counts its work and its memory."""

from collections import ChainMap
from functools import lru_cache
from itertools import count

import numpy as np

import analyses
import graph
from analyses.cost import CostRules
from analyses.shapes.algebra import evaluate, product_of
from tests.oracle.onnx_runs import onnx, session_for

helper = onnx.helper


class Held:
    """A value with the identity of its memory. Constants occupy none."""

    def __init__(self, value, is_constant=False):
        self.value = value
        arrays = [] if is_constant or value is None else value if isinstance(value, list) else [value]
        self.size = sum(array.nbytes for array in arrays)


class Trace:
    """`work` adds up the elements of each node's first output, which gives every op something to count."""

    def __init__(self, proto, feeds):
        self._proto, self._functions = proto, {function.name: function for function in proto.functions}
        self._steps, self.work = [], 0
        """What each step reads, and what it makes."""
        self.values = ChainMap({name: Held(value) for name, value in feeds.items()})
        self._steps.append(([], inputs := list(self.values.values())))
        self._steps.append((self._graph(proto.graph, self.values, inputs), []))

    @property
    def peak(self):
        last = {held: at for at, step in enumerate(self._steps) for part in step for held in part}
        live, peak = set(), 0
        for at, (_, made) in enumerate(self._steps):
            live.update(made)
            peak = max(peak, sum(held.size for held in live))
            live = {held for held in live if last[held] > at}
        return peak

    def _graph(self, body, scope, inputs_at_first=()):
        for data in getattr(body, "initializer", ()):
            scope[data.name] = Held(onnx.numpy_helper.to_array(data), is_constant=True)
        for node in body.node:
            inputs = [scope[name] if name else None for name in node.input]
            if function := self._functions.get(node.op_type):
                made = self._graph(function, ChainMap(dict(zip(function.input, inputs))))
            else:
                attrs = {each.name: helper.get_attribute_value(each) for each in node.attribute}
                run = {"If": self._branch, "Loop": self._loop, "Scan": self._scan}.get(node.op_type)
                values = run(scope, inputs, **attrs) if run else self._kernel(node, inputs)
                made = [Held(value, node.op_type == "Constant") for value in values]
                captured = [scope[name] for name in _names_within(node) if name in scope]
                self._steps.append(([*filter(None, inputs), *captured], list(made)))
            scope.update(zip(node.output, made))
            self._steps.append((inputs_at_first, []))
            inputs_at_first = ()
        return [scope[getattr(output, "name", output)] for output in body.output]

    def _body(self, body, scope, arguments):
        results = self._graph(body, scope.new_child(dict(zip([x.name for x in body.input], arguments))))
        self._steps.append((results, []))
        return results

    def _made(self, *values):
        self._steps.append(([], made := [Held(np.array(value)) for value in values]))
        return list(made)

    def _branch(self, scope, inputs, then_branch, else_branch):
        return [x.value for x in self._body(then_branch if inputs[0].value else else_branch, scope, ())]

    def _loop(self, scope, inputs, body):
        (limit, heeded, *state), rows = [*inputs, None][: max(len(inputs), 2)], []
        going = heeded is None or heeded.value
        for trip in count() if limit is None else range(int(limit.value)):
            if not going:
                break
            flag, *results = self._body(body, scope, [*self._made(trip, True), *state])
            going, state = flag.value, results[: len(state)]
            rows.append(results[len(state) :])
        return self._finish(state, rows, [0] * (len(body.output) - 1 - len(state)))

    def _scan(self, scope, inputs, body, num_scan_inputs, scan_input_axes, scan_output_axes=(0,)):
        state, rows = inputs[:-num_scan_inputs], []
        for row in np.moveaxis(inputs[-1].value, scan_input_axes[0], 0):
            results = self._body(body, scope, [*state, *self._made(row)])
            state = results[: len(state)]
            rows.append(results[len(state) :])
        return self._finish(state, rows, scan_output_axes)

    def _finish(self, state, rows, axes):
        columns = [[held.value for held in column] for column in zip(*rows)]
        if len(axes) != len(columns) or any(len({x.shape for x in column}) > 1 for column in columns):
            raise NotImplementedError("a stack of no rows, or of unequal ones, is the runtime's guess")
        self._steps.append(([held for row in rows for held in row], []))
        stacks = map(np.stack, columns, axes)
        return [*(held.value for held in state), *stacks]

    def _kernel(self, node, inputs):
        feeds = {name: held.value for name, held in zip(node.input, inputs) if held}
        declared = [_declared(name, value) for name, value in feeds.items()]
        alone = helper.make_graph(
            [node], "node", declared, [onnx.ValueInfoProto(name=x) for x in node.output]
        )
        model = helper.make_model(alone, opset_imports=self._proto.opset_import, ir_version=10)
        values = _session(model.SerializeToString()).run(None, feeds)
        self.work += getattr(values[0], "size", 1) if _has_work(node.op_type) else 0
        return values


_session = lru_cache(maxsize=256)(session_for)


def _declared(name, value):
    if isinstance(value, list):
        dtype = helper.np_dtype_to_tensor_dtype(value[0].dtype) if value else 1
        return helper.make_tensor_sequence_value_info(name, dtype, None)
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), None)


def _names_within(node):
    for inner in (inner for attribute in node.attribute for inner in attribute.g.node):
        yield from (*inner.input, *_names_within(inner))


def _has_work(op):
    return op != "Constant" and "Sequence" not in op and "Optional" not in op


def faults(proto, feeds, assume=()):
    """The cost, and each of its claims that one of the runs contradicts."""
    shapes = analyses.infer_shapes(graph.from_proto(proto), assume=assume)
    rules = CostRules()
    for domain, op in {(step.operator.domain, step.operator.type) for step in shapes.operations}:
        rules.register(op, domain=domain)(
            lambda call, op=op: product_of(call.result()) if _has_work(op) else 0
        )
    cost, found = analyses.estimate_cost(shapes, rules=rules), []
    for given in feeds:
        try:
            trace = Trace(proto, given)
        except NotImplementedError:
            continue
        arrays = {name: x.value for name, x in trace.values.items() if isinstance(x.value, np.ndarray)}
        sizes = {
            str(axis): size
            for name, array in arrays.items()
            for axis, size in zip(shapes.tensors[name].shape or (), array.shape)
        }
        for figure, counted in (("macs", trace.work), ("peak_bytes", trace.peak)):
            found += contradictions(cost, figure, counted, sizes)
    return cost, found


def contradictions(cost, figure, counted, sizes):
    """A formula is checked if `sizes` has its symbols."""
    if any(caveat[:2] == (figure, "omitted") for caveat in cost.caveats):
        return
    for claim, is_exact in ((getattr(cost, figure), cost.exact[figure]), (cost.upper_bounds[figure], False)):
        if claim is not None and sizes.keys() >= getattr(claim, "names", set()):
            value = evaluate(claim, sizes)
            if value < counted or (is_exact and value != counted):
                yield f"{figure} is {counted}, but {claim} gives {value}"
