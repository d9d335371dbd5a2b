"""`monoflow diff`: its statuses, its options, and models of different formats."""

import pytest

from tests.cli.running import FLOAT, READER, ROOT, monoflow, node, placeholder, refused, saved

FINER = ROOT / "examples" / "finer.pbtxt"


def onnx_model(folder, signature, body):
    onnx = pytest.importorskip("onnx")
    onnx.save(
        onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> g {signature} {{ {body} }}'),
        folder / "converted.onnx",
    )
    return folder / "converted.onnx"


@pytest.fixture
def rectifier(tmp_path):
    nodes = node("y", "Relu", "x", T=FLOAT), node("unused", "Where", "x", T=FLOAT)
    return saved(tmp_path, placeholder("x", -1, 4), *nodes)


def test_each_verdict_has_its_status(tmp_path, rectifier):
    assert monoflow("diff", READER, READER).status == 0
    status, _, _ = run = monoflow("diff", READER, FINER, "--json")
    (report,) = run.reports
    assert (status, report["format"], report["verdict"]) == (1, 1, "broken")
    assert [(change["kind"], change["witness"]) for change in report["changes"]] == [
        ("narrowed", {"image:0": [1, 1, 257, 1]}),
        ("shape", {"image:0": [1, 1, 2, 1]}),
    ]
    nodes = node("y", "Relu", "x", T=FLOAT), node("unused", "Where", "y", T=FLOAT)
    other = saved(tmp_path, placeholder("x", -1, 4), *nodes, name="other.pbtxt")
    assert monoflow("diff", rectifier, other).status == 3
    assert monoflow("diff", rectifier, other, "--output", "y").status == 0
    assert "interface: the output y:0 is gone" in monoflow("diff", rectifier, READER, "--output", "y").out


@pytest.mark.parametrize("limit", [["--size", "w=1"], ["--assume", "w <= 1"], ["--input", "image=?,?,1,?"]])
def test_options_limit_the_sizes(limit):
    assert monoflow("diff", READER, FINER, *limit).status == 0


@pytest.mark.parametrize(
    ("signature", "body", "options"),
    [
        ("(float[N, 4] x) => (y)", "y = Relu(x)", []),
        ('(float[N, 4] "x:0") => ("y:0")', '"y:0" = Relu("x:0")', ["--output", "y"]),
        ("(float[N, 4] a) => (b)", "b = Relu(a)", ["--match", "x=a", "--match", "y:0=b", "--output", "y:0"]),
    ],
)
def test_a_graph_is_compared_with_its_conversion(tmp_path, rectifier, signature, body, options):
    converted = onnx_model(tmp_path, signature, body)
    assert monoflow("diff", rectifier, converted, *options).status == 0


def test_a_saved_model_is_compared_by_its_keys(tmp_path):
    def entry(role, key, name):
        return f'{role} {{ key: "{key}" value {{ name: "{name}" dtype: DT_FLOAT }} }}'

    nodes = placeholder("serve_x", -1, 4) + placeholder("file") + node("call", "Relu", "serve_x", T=FLOAT)
    signature = entry("inputs", "pixels", "serve_x:0") + entry("outputs", "scores", "call:0")
    (tmp_path / "saved_model.pbtxt").write_text(
        f'meta_graphs {{ meta_info_def {{ tags: "serve" }}'
        f" graph_def {{ {nodes} versions {{ producer: 1882 }} }}"
        f' signature_def {{ key: "serve" value {{ {signature} }} }} }}'
    )
    options = "--signature", "serve", "--tag", "serve", "--json"
    converted = onnx_model(tmp_path, "(float[N, 4] pixels) => (scores)", "scores = Relu(pixels)")
    assert monoflow("diff", tmp_path, converted, *options).status == 0
    assert monoflow("diff", converted, tmp_path, *options).status == 0
    converted = onnx_model(tmp_path, "(float[N, 4] pixels) => (scores)", "scores = Transpose(pixels)")
    ((change,),) = (report["changes"] for report in monoflow("diff", tmp_path, converted, *options).reports)
    assert (change["tensor"], change["witness"]) == ("scores", {"pixels": [1, 4]})


def test_wrong_calls(tmp_path):
    assert "absent.pb" in refused("diff", READER, tmp_path / "absent.pb")
    assert "reader.pbtxt: there is no tensor 'z'" in refused("diff", READER, FINER, "--output", "z")
    assert "expected OLD=NEW" in refused("diff", READER, FINER, "--match", "image")
    assert "are not two inputs" in refused("diff", READER, FINER, "--match", "image=picture")
    assert "no signature 'a'" in refused("diff", READER, FINER, "--signature", "a")
