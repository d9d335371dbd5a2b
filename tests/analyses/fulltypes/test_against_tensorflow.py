"""TensorFlow's own pass, on what `tf.function`, gradients and `tf.data` emit."""

import os
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest

import graph
from analyses import infer_full_types
from analyses.fulltypes import FullType, FullTypes

pytestmark = pytest.mark.skipif(not find_spec("tensorflow"), reason="needs TensorFlow")


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    """The pass writes its graphs only if it is told to before TensorFlow starts."""
    folder = tmp_path_factory.mktemp("emitted")
    command = [sys.executable, Path(__file__).with_name("emitted.py"), folder]
    environment = os.environ | {
        "TF_CPP_VMODULE": "type_inference=1",
        "TF_CPP_MIN_LOG_LEVEL": "0",
        "TF_DUMP_GRAPH_FMT": "BIN",
    }
    subprocess.run(command, env=environment, check=True, capture_output=True, timeout=600)
    return folder


def test_valid_graphs_have_no_conflict(dumps):
    models = sorted(dumps.glob("*.pb"))
    assert len(models) > 10
    assert [
        (m.name, d) for m in models for d in infer_full_types(graph.load(m), strict=True).diagnostics
    ] == []


def test_we_say_all_that_tensorflow_does(dumps):
    compared, less = 0, []
    for path in sorted(dumps.glob("*/*_after*")):
        typed = graph.load(path)
        (before,) = path.parent.glob("*_before*")
        ours = infer_full_types(graph.load(before), strict=True)
        assert ours.diagnostics == infer_full_types(typed).diagnostics == ()
        for node, tree in typed.stored_full_types.items():
            for found, theirs in zip(ours.outputs(typed.node_names[node]), FullType.from_tree(tree).args):
                compared += 1
                less += [] if FullTypes().leq(found, theirs) else [(path.parent.name, node, found, theirs)]
    assert less == []
    assert compared > 500


def test_an_iterator_is_typed_as_tf_data_types_it(dumps):
    model = graph.load(dumps / "pipeline.pb")
    ours = infer_full_types(replace(model, stored_full_types={})).node_types()
    (node,) = (node for node, operator in enumerate(model.operators) if "AnonymousIterator" in operator.type)
    theirs = FullType.from_tree(model.stored_full_types[node])
    assert theirs.arg().id == "ITERATOR"
    assert FullTypes().leq(FullType.from_tree(ours[model.node_names[node]]), theirs)
