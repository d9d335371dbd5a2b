"""`monoflow view` with a .dot file, and what both formats share."""

import os
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.cli.picture.models import (
    AWKWARD_NAMES,
    awkward,
    branching,
    chain,
    drawn,
    exported,
    layered,
    listing,
    served,
    unruly,
)
from tests.cli.running import BROKEN, COMMAND, DECODER, READER, monoflow, refused, saved

RED, AMBER, GREY = "#dc2626", "#d97706", "#c4c9d2"


class Dot:
    """Boxes by their node's name or group's label, and edges by the two boxes."""

    def __init__(self, model, folder, *options, status=0):
        self.text = drawn(model, folder / "out.dot", *options, status=status).read_text("utf-8")
        found = re.findall(r'^ *([ng]\d+) \[label="(.*)', self.text, re.MULTILINE)
        names = {box: re.split(r'\\n|"', rest)[box[0] == "n"] for box, rest in found}
        self.boxes = {names[box]: rest for box, rest in found}
        edges = re.findall(r"(\w+) -> (\w+) (.*)", self.text)
        self.edges = {(names[source], names[target]): rest for source, target, rest in edges}

    def coloured(self, colour):
        return {name for name, rest in self.boxes.items() if colour in rest}


def test_edges_have_shapes_and_weights_have_no_box(tmp_path):
    dot = Dot(READER, tmp_path)
    assert "float32[batch, (h + 1) // 2, (w + 1) // 2, 16]" in dot.edges["conv", "columns"]
    assert "kernel" not in dot.boxes
    assert "kernel: float32[3, 3, 1, 16]" in dot.boxes["conv"]
    assert "→ float32[batch, (w + 1) // 2, 27]" in dot.boxes["letters"]
    assert not dot.coloured(RED) | dot.coloured(AMBER)


def test_an_error_is_marked_unless_it_is_ignored(tmp_path):
    dot = Dot(BROKEN, tmp_path, status=1)
    assert dot.coloured(RED) == {"letters"}
    assert "error[shape-mismatch]" in dot.boxes["letters"]
    assert not Dot(BROKEN, tmp_path, "--ignore", "shape-mismatch").coloured(RED)


def test_lost_knowledge_is_marked(tmp_path):
    dot = Dot(DECODER, tmp_path)
    assert dot.coloured(AMBER) == {"NonZero_found"}
    assert [ends for ends, rest in dot.edges.items() if AMBER in rest] == [
        ("NonZero_found", "Transpose_strong")
    ]


def test_dead_nodes_control_edges_and_ops_with_no_rule(tmp_path):
    dot = Dot(unruly(tmp_path), tmp_path)
    assert dot.coloured(GREY) == {"never"}
    assert "dotted" in dot.edges["first", "second"]
    assert "second" in dot.coloured(AMBER)
    assert "after" not in dot.coloured(AMBER)


def test_options_of_the_analysis_apply(tmp_path):
    assert (
        "float32[2, 5, 10, 16]" in Dot(READER, tmp_path, "--input", "image=2,9,20,1").edges["conv", "columns"]
    )


def test_a_large_graph_is_folded_but_for_the_way_to_its_error(tmp_path):
    model = layered(tmp_path)
    assert len(Dot(model, tmp_path, status=1).boxes) == 242
    dot = Dot(model, tmp_path, "--boxes", 40, status=1)
    assert dot.coloured(RED) == {"layer9/bad"}
    assert "20 nodes" in dot.boxes["layer3"]
    assert "float32[x_0, 8]" in dot.edges["layer3", "layer4"]
    assert Dot(model, tmp_path, "--boxes", 0, status=1).coloured(RED) == {"layer9"}
    assert "are folded" in monoflow("view", model, "-o", tmp_path / "out.dot", "--boxes", 0).err


@pytest.mark.parametrize("name", ["n50", "n50:0"])
def test_around(tmp_path, name):
    model = chain(tmp_path, [f"n{n}" for n in range(100)])
    dot = Dot(model, tmp_path, "--around", name, "--radius", 1)
    assert list(dot.edges) == [("n49", "n50"), ("n50", "n51")]
    assert [name for name, rest in dot.boxes.items() if "1 neighbour not shown" in rest] == ["n49", "n51"]
    assert len(Dot(model, tmp_path, "--around", name).boxes) == 7
    assert len(Dot(model, tmp_path, "--around", name, "--radius", 10**12).boxes) == 101


def test_a_saved_model_is_drawn_as_the_function_that_it_runs(tmp_path):
    model = served(tmp_path)
    assert list(Dot(model, tmp_path).edges) == [
        ("x", "product"),
        ("product", "Identity"),
        ("NoOp", "Identity"),
    ]
    assert "restore" in Dot(model, tmp_path, "--around", "saver_filename").boxes
    assert "restore" in Dot(model, tmp_path, "--output", "restore").boxes


def test_damaged_metadata_is_passed_over(tmp_path):
    model = exported(tmp_path, "namespace")
    assert "layers.0" in Dot(model, tmp_path).text
    model.write_bytes(model.read_bytes().replace(b"\x09namespace", b"\xffnamespace"))
    assert "layers.0" not in Dot(model, tmp_path).text


def test_around_a_weight(tmp_path):
    assert list(Dot(READER, tmp_path, "--around", "kernel", "--radius", 1).edges) == [("kernel", "conv")]


def test_an_error_in_a_body_is_marked_in_that_body_alone(tmp_path):
    model = branching(tmp_path)
    assert "error[shape-mismatch] if > sum" in Dot(model, tmp_path, status=1).boxes["if"]
    assert Dot(model, tmp_path, "--around", "if > else_branch > sum", status=1).coloured(RED) == {"sum"}
    assert not Dot(model, tmp_path, "--around", "if > then_branch > sum", status=1).coloured(RED)
    assert "several bodies" in refused("view", model, "-o", tmp_path / "out.dot", "--around", "if > sum")


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize(
    ("model", "status", "texts"),
    [(awkward, 0, [*AWKWARD_NAMES.values(), '<b>"&\\udcff.onnx']), (layered, 1, ["layer9", "layer9/bad"])],
)
def test_graphviz_shows_names_as_they_are(tmp_path, model, status, texts):
    target = drawn(model(tmp_path), tmp_path / "out.dot", status=status)
    done = subprocess.run(["dot", "-Tsvg", target], capture_output=True, check=True)
    assert done.stderr == b""
    assert set(texts) <= {
        element.text for element in ElementTree.fromstring(done.stdout).findall(".//{*}text")
    }


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("out.png", [], "ends in .html or .dot"),
        ("absent/out.html", [], "cannot write"),
        ("out.dot", ["--around", "onv"], "no node or tensor 'onv' (names that contain it: conv)"),
        ("out.dot", ["--radius", "2"], "--radius needs --around"),
        ("out.dot", ["--around", "conv", "--radius", "-1"], "whole number"),
    ],
)
def test_a_wrong_call_writes_nothing(tmp_path, name, options, cause):
    assert cause in refused("view", READER, "-o", tmp_path / name, *options)
    assert not list(tmp_path.iterdir())


def test_an_unreadable_model_leaves_the_old_picture(tmp_path):
    before = drawn(READER, tmp_path / "OUT.DOT").read_bytes()
    assert "model.pbtxt" in refused("view", saved(tmp_path, "node {"), "-o", tmp_path / "OUT.DOT")
    assert (tmp_path / "OUT.DOT").read_bytes() == before


@pytest.mark.parametrize("name", ["out.dot", "out.html"])
def test_the_same_input_gives_the_same_bytes(tmp_path, name):
    command, written = [*COMMAND, "view", unruly(tmp_path), "-o", tmp_path / name], set()
    for seed in "12":
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, check=True, capture_output=True)
        written.add((tmp_path / name).read_bytes())
    assert len(written) == 1


def test_other_commands_do_not_import_the_picture():
    script = f"import sys, monoflow.cli as cli; cli.main(['check', {str(READER)!r}]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "monoflow.cli.check" in loaded
    assert not re.search("picture|dagre", loaded)


def test_a_list_shows_its_items_and_a_box_its_tensors_name(tmp_path):
    dot = Dot(listing(tmp_path), tmp_path)
    assert "list of float32[n, 3]" in dot.edges["make", "count"]
    assert "→ items" in dot.boxes["make"]
