"""Builds a graph from a function, runs it for several input sizes, and checks every claim against the runs.

    assert check(lambda x: tf.concat([x, x], 0), ("n", 3)).shape == ["2 * n", 3]
    check(lambda x, i: tf.gather(x, i), (5, 3), Input(("k",), "int32", high=5), sizes=[{"k": 0}, {"k": 4}])
    check(lambda x: tf.where(x > 0), ("n",), resolved=False)
    check_error(lambda x, y: x + y, (2,), (3,), code="shape-mismatch")

Importing this module skips a test file where TensorFlow is missing, so take `tf` from here.
"""

import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

import analyses
import graph
from tests.oracle import claims, refusals, tensorflow_refusals
from tests.oracle.tensorflow_round_trip import faults_of_true_shapes
from tests.oracle.tensorflow_runs import execute, tf, v1

ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""The `shared_name` of a resource that is not shared."""

_FIRST = "run_first"
_SIZES = ((1, 1, 1, 1), (2, 3, 5, 4), (7, 4, 2, 3), (12, 9, 8, 6), (6, 6, 6, 6))


class Input(NamedTuple):
    """A placeholder. A bare shape stands for one of float32.

    An axis is a number, a symbol, or an expression over other inputs' symbols. Elements are random, from
    `low` to just below `high`, unless `value` gives them. `ranked=False` leaves the shape undeclared.
    """

    shape: tuple
    dtype: str = "float32"
    low: int = 0
    high: int = 3
    value: object = None
    ranked: bool = True


class Checked(NamedTuple):
    """A report that the runs bore out, and its claims for the tensors that the function returned."""

    report: dict
    outputs: list
    runs: list

    @property
    def shapes(self):
        return [output["shape"] for output in self.outputs]

    @property
    def shape(self):
        (shape,) = self.shapes
        return shape

    @property
    def value(self):
        (output,) = self.outputs
        return output.get("value")


@dataclass
class Model:
    """A graph, its placeholders' declared shapes, the feeds of each run, and the steps to run first."""

    graph_def: object
    declared: dict
    feeds: list
    first: tuple = ()
    _results: dict = field(default_factory=dict)

    @cached_property
    def loaded(self):
        return graph.from_proto(self.graph_def)

    def result(self, **options):
        if (key := repr(options)) not in self._results:
            self._results[key] = analyses.infer_shapes(self.loaded, inputs=self.declared, **options)
        return self._results[key]

    def report(self, **options):
        return self.result(**options).to_json()

    def execute(self, graph_def=None, **how):
        """`graph_def` may be an annotated copy."""
        return execute(graph_def or self.graph_def, self.loaded, self.feeds, self.first, **how)

    def verdicts(self, outcomes, **options):
        """On shapes near those of the last run that succeeded."""
        feeds = [feed for feed, run in zip(self.feeds, outcomes) if isinstance(run, dict)]
        return tensorflow_refusals.verdicts(self, feeds[-1], **options)

    def faults(self, outcomes, may_fail=None, **options):
        """Runs with an empty dynamic axis are held against a second report, which allows for that."""
        report = self.report(**options)
        ran = [
            (_empty(report, feed), run) for feed, run in zip(self.feeds, outcomes) if isinstance(run, dict)
        ]
        found = claims.faults(report, [run for empty, run in ran if not empty], may_fail)
        if empty := sorted({name for names, _ in ran for name in names}):
            options["assume"] = [*options.get("assume", ()), *(f"{name} >= 0" for name in empty)]
            found += claims.faults(self.report(**options), [run for _, run in ran], may_fail)
        return found


def _empty(report, feed):
    """The input symbols that are 0 in a feed."""
    origins = {name: report["symbols"][name] for name in claims.input_symbols(report)}
    return [
        name for name, at in origins.items() if np.shape(feed.get(at["tensor"]))[at["axis"] :][:1] == (0,)
    ]


def succeeded(outcomes):
    return [run for run in outcomes if isinstance(run, dict)]


def check(build, *inputs, sizes=None, resolved=True, optimized=False, **options):
    """Assert that no claim is wrong and, if `resolved`, that the shapes of what `build` returns are known.

    `sizes` has a mapping from symbols to sizes for each run. Failed runs are left out; one must succeed.
    The graph must also import once it is annotated, and accept on other shapes what the report says.
    `optimized` adds runs with the default optimisations. Other keywords go to `infer_shapes`.
    """
    model, names = build_model(build, inputs, sizes)
    outcomes = model.execute()
    runs = succeeded(outcomes)
    assert runs, f"no run succeeded: {outcomes[-1].message}"
    found = model.faults(outcomes, **options) + faults_of_true_shapes(model.graph_def, runs[-1])
    found += refusals.faults(model.verdicts(outcomes))
    if optimized:
        found += model.faults(model.execute(optimized=True), **options)
    assert not found, "\n".join(found[:20])
    report = model.report(**options)
    for name in names if resolved else ():
        assert claims.is_resolved(report, name), f"{name} is not resolved: {report['tensors'][name]}"
    return Checked(report, [report["tensors"][name] for name in names], runs)


def check_error(build, *inputs, code=None, sizes=None, **options):
    """Assert that every run fails and that one error is reported, which is returned.

    TensorFlow is not told the inputs' shapes, so that only a kernel can refuse them.
    """
    model, _ = build_model(build, inputs, sizes, tell_shapes=False)
    assert not succeeded(model.execute()), "a run succeeded"
    report = model.report(**options)
    claims.assert_sound(report, [])
    errors = [entry for entry in report["diagnostics"] if entry["severity"] == "error"]
    errors = [entry for entry in errors if entry["code"] != "input-refused"]  # it only repeats the cause
    assert len(errors) == 1, f"expected one error, found {errors}"
    assert code in (None, errors[0]["code"]), errors[0]
    return errors[0]


@contextmanager
def control_flow(functional):
    """Whether `tf.cond` and `tf.while_loop` make If and While, or Switch and Merge."""
    switches = (v1.disable_control_flow_v2, v1.enable_control_flow_v2)
    before = v1.control_flow_v2_enabled()
    switches[functional]()
    try:
        yield
    finally:
        switches[before]()


def run_first(op):
    """Run an op in a step of its own before the rest. Variables and tables are initialised without this."""
    v1.add_to_collection(_FIRST, getattr(op, "op", op))


def first_steps(built):
    variables = built.get_collection(v1.GraphKeys.GLOBAL_VARIABLES)
    tables = built.get_collection(v1.GraphKeys.TABLE_INITIALIZERS)
    ops = [*(variable.initializer for variable in variables), *tables, *built.get_collection(_FIRST)]
    return tuple(op.name for op in ops)


def random_array(random, shape, dtype, low, high):
    """`random` is a NumPy generator."""
    dtype = tf.as_dtype(dtype)
    if dtype.is_bool:
        return random.random(shape) < 0.5
    if dtype.is_floating or dtype.is_complex:
        return random.uniform(low, high, shape).astype(dtype.as_numpy_dtype)
    numbers = random.integers(low, max(high, low + 1), shape)
    return numbers.astype(bytes if dtype == tf.string else dtype.as_numpy_dtype)


def build_model(build, inputs, sizes=None, tell_shapes=True):
    """The model, whose placeholders are x0, x1 and so on, and the names of what `build` returns."""
    inputs = {
        f"x{i}": spec if isinstance(spec, Input) else Input(tuple(spec)) for i, spec in enumerate(inputs)
    }
    with tf.Graph().as_default() as built:
        placeholders = [
            v1.placeholder(spec.dtype, _static(spec.shape) if spec.ranked and tell_shapes else None, name)
            for name, spec in inputs.items()
        ]
        returned = tf.nest.flatten(build(*placeholders), expand_composites=True)
    random = np.random.default_rng(0)
    feeds = [
        {f"{name}:0": _feed(spec, chosen, random) for name, spec in inputs.items()}
        for chosen in sizes or _default_sizes(inputs.values())
    ]
    declared = {name: spec.shape for name, spec in inputs.items() if spec.ranked}
    names = [tensor.name for tensor in returned if tf.is_tensor(tensor)]
    return Model(built.as_graph_def(), declared, feeds, first_steps(built)), names


def _static(shape):
    return [axis if isinstance(axis, int) else None for axis in shape]


def _default_sizes(inputs):
    text = " ".join(str(axis) for spec in inputs for axis in spec.shape)
    names = dict.fromkeys(re.findall(r"[A-Za-z_]\w*", text))
    rows = _SIZES if names else _SIZES[:2]
    return [{name: row[index % len(row)] for index, name in enumerate(names)} for row in rows]


def _feed(spec, sizes, random):
    shape = [eval(str(axis), {}, dict(sizes)) for axis in spec.shape]
    if spec.value is not None:
        return np.broadcast_to(spec.value, shape)
    return random_array(random, shape, spec.dtype, spec.low, spec.high)
