"""What `infer`, `check` and `explain` print, and that the manual shows the same."""

import re
import runpy
import shlex

import pytest

from monoflow.cli import main
from tests.cli.running import (
    BROKEN,
    DECODER,
    FLOAT,
    INT,
    READER,
    ROOT,
    constant,
    monoflow,
    node,
    placeholder,
    saved,
)

CALL = node(
    "call",
    "PartitionedCall",
    "x",
    Tin=f"list {{ {FLOAT} }}",
    Tout=f"list {{ {FLOAT} }}",
    f='func { name: "f" }',
)
LIBRARY = """library { function {
  signature { name: "f" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "r" type: DT_FLOAT } }
  node_def { name: "both" op: "Pack" input: "a" input: "a"
             attr { key: "N" value { i: 2 } } attr { key: "T" value { type: DT_FLOAT } } }
  ret { key: "r" value: "both:output:0" } } }
"""


def test_json_has_the_documented_parts():
    (report,) = monoflow("infer", "--json", READER).reports
    assert list(report) == [
        "format",
        "model",
        "tensors",
        "diagnostics",
        "symbols",
        "requires",
        "required_by",
        "unchecked",
        "assumes",
        "stats",
    ]
    assert report["tensors"]["size:0"] == {
        "dtype": "int32",
        "shape": [3],
        "value": ["batch", "(w + 1) // 2", 16],
        "full_type": "SHAPE_TENSOR[INT32]",
    }
    assert report["symbols"]["w"] == {"tensor": "image:0", "axis": 2, "kind": "input", "low": 1, "high": None}
    assert report["requires"] == ["w <= 512"]
    assert report["required_by"] == [[["encoded"]]]
    assert monoflow("check", "--json", READER).reports == [report]


def test_filters_and_bodies(tmp_path):
    def listed(path, *options):
        return list(monoflow("infer", "--json", path, *options).reports[0]["tensors"])

    assert listed(READER, "--filter", "ernel", "--filter", "co*:?") == ["kernel:0", "conv:0", "columns:0"]
    assert "0 matching tensors" in monoflow("infer", READER, "--filter", "absent").out
    path = saved(tmp_path, placeholder("x", -1), CALL, LIBRARY)
    assert listed(path, "--bodies") == ["x:0", "call:0", "call > a:0", "call > both:0"]
    assert "call > both:0  float32  [2, x_0]\n" in monoflow("infer", path, "--bodies").out
    assert monoflow("explain", path, "call > both").out.startswith("call > both:0 is float32[2, x_0]\n")


def test_infer_ends_with_the_costliest_loss_first(tmp_path):
    nodes = (
        placeholder("x", 4),
        node("once", "Rare", "x"),
        node("a", "Mystery", "x"),
        node("b", "Mystery", "x"),
    )
    out = monoflow("infer", saved(tmp_path, *nodes, node("c", "Neg", "a", T=FLOAT))).out
    assert out.splitlines()[-4:] == [
        "  3 tensors  a (Mystery): there is no shape rule for Mystery",
        "             register a rule for Mystery, and pass it with --rules",
        "  1 tensor   once (Rare): there is no shape rule for Rare",
        "             register a rule for Rare, and pass it with --rules",
    ]


@pytest.mark.parametrize("option", ["--input=image=?,?,{},1", "--size=w={}"])
@pytest.mark.parametrize(("width", "status"), [(512, 0), (513, 1)])
def test_sizes_outside_the_requirements_are_an_error(option, width, status):
    run = monoflow("check", READER, option.format(width), "--json")
    assert run.status == status
    assert [(d["code"], d["node"]) for d in run.reports[0]["diagnostics"]] == status * [
        ("input-refused", "image"),
        ("shape-mismatch", "encoded"),
    ]


def test_an_ignored_code_is_neither_shown_nor_counted():
    run = monoflow("check", BROKEN, "--ignore", "shape-mismatch")
    assert run.status == 0
    assert "shape-mismatch" not in run.out
    assert "with 1 error ignored" in run.out
    assert "exactly" not in run.out


def test_must_accept_decides_the_status():
    assert monoflow("check", READER, "--must-accept", "w <= 2 * h", "--must-accept", "h <= 256").status == 0
    run = monoflow("check", READER, "--must-accept", "w <= 2 * h", "--must-accept", "h <= 257")
    assert run.status == 1
    assert "error[not-accepted] encoded: it needs w <= 512, so it fails at h=257, w=513" in run.out


def test_check_says_whether_its_conditions_are_all(tmp_path):
    nodes = placeholder("x", -1), node("y", "Identity", "x", T=FLOAT)
    assert monoflow("check", saved(tmp_path, *nodes)).out.endswith("exactly the sizes that it accepts\n")
    out = monoflow("check", saved(tmp_path, *nodes, node("z", "Mystery", "y"))).out
    assert "exactly" not in out
    assert "could not vouch for 1 node, which may still fail:\n    z: " in out


def test_annotate_declares_a_fixed_size(tmp_path):
    out = tmp_path / "fixed.pbtxt"
    run = monoflow("annotate", READER, "-o", out, "--size", "w=64", "--assume", "h == w")
    assert (run.status, "does not use --assume" in run.err) == (0, True)
    assert monoflow("infer", "--json", out).reports[0]["tensors"]["image:0"]["shape"] == ["batch", "h", 64, 1]


def test_strict_makes_a_type_conflict_an_error(tmp_path):
    variant = "type: DT_VARIANT"
    path = saved(
        tmp_path,
        constant("none", -1),
        node("list", "EmptyTensorList", "none", "none", element_dtype=FLOAT, shape_type=INT),
        node("optional", "OptionalFromValue", "none", Toutput_types=f"list {{ {INT} }}"),
        node("either", "Merge", "list", "optional", N="i: 2", T=variant),
    )
    for options, status, severity in (([], 0, "warning"), (["--strict"], 1, "error")):
        run = monoflow("infer", path, *options)
        assert run.status == status
        assert f"{severity}[type-conflict] either" in run.out
        assert "ARRAY[TENSOR[FLOAT]]\n" in run.out


def test_json_has_causes_and_steps():
    (error,) = monoflow("check", "--json", BROKEN).reports[0]["diagnostics"]
    assert [(c["size"], c["steps"][0]["tensor"]) for c in error["causes"]] == [
        ("16", "kernel:0"),
        ("32", "alphabet:0"),
    ]
    run = monoflow("explain", "--json", BROKEN, "letters")
    assert run.status == 1
    (trace,) = run.reports[0]["traces"]
    assert [(loss["kind"], loss["path"]) for loss in trace["losses"]] == [("error", ["letters"])]


def test_the_examples_are_what_their_script_writes(tmp_path):
    onnx = pytest.importorskip("onnx")
    runpy.run_path(ROOT / "examples" / "make_examples.py")["main"](tmp_path)
    for path in (READER, BROKEN):
        assert (tmp_path / path.name).read_text() == path.read_text()
    assert onnx.printer.to_text(onnx.load(tmp_path / DECODER.name)) == onnx.printer.to_text(
        onnx.load(DECODER)
    )


def test_the_manual_shows_real_output(monkeypatch):
    pytest.importorskip("onnx")
    monkeypatch.chdir(ROOT)
    sessions = re.findall(
        r"```console\n\$ monoflow (.*?)\n(.*?)```", (ROOT / "docs/command.md").read_text(), re.S
    )
    assert len(sessions) >= 4
    for arguments, shown in sessions:
        assert monoflow(*shlex.split(arguments)).out == shown


@pytest.mark.parametrize("command", ["infer", "check", "explain", "diff", "annotate"])
def test_the_manual_has_every_flag(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    flags = set(re.findall(r"(?<= )--[a-z][a-z-]*[a-z]\b(?!-)", capsys.readouterr().out))
    assert "--input" in flags
    assert flags <= set(re.findall(r"--[a-z-]+", (ROOT / "docs/command.md").read_text()))


def test_the_python_in_the_manual_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/command.md").read_text(), re.S)
    exec(code, {})
