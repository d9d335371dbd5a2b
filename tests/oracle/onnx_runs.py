"""Runs a whole ONNX model, with onnxruntime's optimisations off and on, and before and after `annotate`.

`feeds` maps each run's number to its inputs by name.
"""

import os
from tempfile import NamedTemporaryFile

import numpy as np
import pytest

import analyses
import graph
from analyses.shapes.call import RUNTIME_DEPENDENT
from tests.oracle import claims

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")
onnxruntime.set_default_logger_severity(4)


def session_for(data, optimised=False):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_cpu_mem_arena, options.log_severity_level = 1, False, 4
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])


def run(proto, feeds, optimised=False):
    """The outputs' ports, their values by name in each run that succeeds, and the last failure."""
    try:
        session = session_for(proto.SerializeToString(), optimised)
    except Exception as error:  # onnxruntime's errors have no narrower base
        return [], {}, error
    ports, results, failure = session.get_outputs(), {}, None
    names = [port.name for port in ports]
    for number, given in feeds.items():
        try:
            results[number] = dict(zip(names, session.run(names, given)))
        except Exception as error:
            failure = error
    return ports, results, failure


def verify(proto, feeds, stepwise, /, may_fail=None, **options):
    """The report, and all that is wrong with it. `stepwise` has each run's tensors, computed node by node.

    The whole model can give others: a loop with no trips has the shapes that onnxruntime inferred.
    """
    result = analyses.infer_shapes(graph.from_proto(proto), **options)
    report, runs = result.to_json(), {number: watched(values) for number, values in stepwise.items()}
    found = claims.faults(report, list(runs.values()), may_fail)
    plain, optimised = (run(proto, feeds, flag)[1] for flag in (False, True))
    # The optimiser folds Shape to what onnx inferred, so it is the other runtime of which such a note warns.
    is_noted = any(entry["code"] == RUNTIME_DEPENDENT for entry in report["diagnostics"])
    for label, results in (
        ("whole", plain),
        ("optimised", {} if is_noted or _has_old_if(proto) else optimised),
    ):
        for number, values in results.items():
            seen = watched({name: value for name, value in values.items() if name in runs[number]})
            if any(runs[number][name] != sightings for name, sightings in seen.items()):
                faults = claims.faults(report, [watched(feeds[number]) | seen], may_fail)
                found += [f"{label}: {fault}" for fault in faults]
    if result.errors:  # a runtime that is told the shapes finds the error too, even in a body that never runs
        return report, found
    return report, found + _harm(proto, annotated(proto, result), feeds, plain, optimised)


def _has_old_if(proto):
    """Before opset 11 the branches must have one shape, so the optimiser may take the wrong one's."""
    is_old = any(entry.domain == "" and entry.version < 11 for entry in proto.opset_import)
    return is_old and b"then_branch" in proto.SerializeToString()


def watched(values):
    """A run in the form that `claims` checks."""
    return {name: [claims.Seen.of(x)] for name, x in values.items() if isinstance(x, np.ndarray)}


def annotated(proto, result):
    with NamedTemporaryFile(suffix=".onnx") as file:
        file.write(proto.SerializeToString())
        file.flush()
        return onnx.load_from_string(graph.onnx.annotate(file.name, result.annotations))


def new_complaints(before, after):
    """What the two halves of onnx's full check say of the second model only.

    Apart, the second half also judges a model that the first refuses for an input of unknown rank.
    """
    return [
        f"annotated: {complaint}"
        for check in (onnx.checker.check_model, _infer_strictly)
        if (complaint := _complaint(check, after)) and not _complaint(check, before)
    ]


def _infer_strictly(proto):
    onnx.shape_inference.infer_shapes(proto, check_type=True, strict_mode=True)


def _complaint(check, proto):
    try:
        check(proto)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, ValueError) as error:
        return str(error)
    return None


def _harm(before, after, feeds, plain, optimised):
    found, old = new_complaints(before, after), optimised or plain
    feeds = {number: feeds[number] for number in old}
    _, new, failure = run(after, feeds, bool(optimised))
    if new.keys() != old.keys():
        return [*found, f"annotated: it no longer runs: {failure}"]
    # Some kernels read memory that nothing wrote, so a change counts only where each model repeats itself.
    changes = _changes(old, new) - _changes(old, plain)
    for proto, results in [(before, old), (after, new)] * 3:
        changes = changes and changes - _changes(results, run(proto, feeds, bool(optimised))[1])
    return found + [
        f"annotated: {name} was {old[at][name]!r:.200}, and is {new[at][name]!r:.200}"
        for at, name in sorted(changes)
    ]


def _changes(old, new):
    both = old.keys() & new.keys()
    return {(at, name) for at in both for name, value in old[at].items() if not _same(value, new[at][name])}


def _same(a, b):
    """Known shapes let the optimiser fuse more, which may round differently.

    They also give more of its sizes to the empty result of a loop with no trips.
    """
    if isinstance(a, list):
        return len(a) == len(b) and all(map(_same, a, b))
    if not (isinstance(a, np.ndarray) and isinstance(b, np.ndarray)):
        return type(a) is type(b)
    if (a.dtype, a.shape) != (b.dtype, b.shape):
        return a.dtype == b.dtype and a.size == b.size == 0
    is_equal = np.array_equal(a, b)
    return is_equal or (a.dtype.kind == "f" and np.allclose(a, b, rtol=1e-3, atol=1e-3, equal_nan=True))
