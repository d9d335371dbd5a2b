"""A SavedModel is reported, and asked about, by the keys of its signatures."""

import pytest

import analyses
import graph
from tests.cli.running import FLOAT, constant, monoflow, node, placeholder, refused, saved
from tests.graph.samples import meta_graph, saved_model

EXACT = "these are exactly the sizes that it accepts"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Two signatures that are alike, and `short`, which has the same key and a lower limit."""
    tf = pytest.importorskip("tensorflow")
    module = tf.Module()
    module.table = tf.Variable(tf.ones([32]))

    def limited(limit):
        def run(tokens):
            return {"scores": tokens + module.table[:limit][: tf.shape(tokens)[1]], "found": tf.where(tokens)}

        return tf.function(run, autograph=False).get_concrete_function(tf.TensorSpec([None, None]))

    folder = tmp_path_factory.mktemp("exported")
    signatures = {"serve": limited(32), "serving_default": limited(32), "short": limited(8)}
    tf.saved_model.save(module, folder, signatures)
    return folder


def written(folder, nodes, **signatures):
    """Each signature is its inputs by key, and its output."""

    def entry(side, key, name):
        return f'{side} {{ key: "{key}" value {{ name: "{name}:0" }} }}'

    rest = "".join(
        f'signature_def {{ key: "{title}" value {{ {entry("outputs", "out", output)}'
        f" {' '.join(entry('inputs', *pair) for pair in inputs.items())} }} }}"
        for title, (inputs, output) in signatures.items()
    )
    text = saved_model(meta_graph(f"{''.join(nodes)} versions {{ producer: 1882 }}", rest=rest))
    (folder / "saved_model.pbtxt").write_text(text)
    return folder


def sections(run):
    """The text under each heading."""
    parts = (part.split("\n", 1) for part in run.out.split("\n  signature")[1:])
    return {heading.partition(" ")[2]: text for heading, text in parts}


def test_signatures_that_are_alike_are_shown_once(exported):
    run = monoflow("check", exported)
    shown = sections(run)
    assert list(shown) == ["serving_default, serve", "short"]
    for text, limit in zip(shown.values(), (32, 8)):
        assert "accepts  tokens float32[tokens_0, tokens_1]\n" in text
        assert "scores float32[tokens_0, tokens_1]\n" in text
        assert (text.count("<="), text.count(f"requires tokens_1 <= {limit} ")) == (1, 1)
        assert EXACT in text
    assert "saver" not in run.out
    assert "_tokens" not in run.out


@pytest.mark.parametrize(("key", "limit"), [("serve", 32), ("serving_default", 32), ("short", 8)])
def test_each_limit_is_that_of_tensorflow(exported, key, limit):
    tf = pytest.importorskip("tensorflow")
    served = tf.saved_model.load(exported).signatures[key]
    served(tokens=tf.ones([2, limit]))
    with pytest.raises(tf.errors.InvalidArgumentError):
        served(tokens=tf.ones([2, limit + 1]))
    for option in ("--size=tokens_1={}", "--must-accept=tokens_1 <= {}", "--assume=tokens_1 == {}"):
        runs = (monoflow("check", exported, "--signature", key, option.format(n)) for n in (limit, limit + 1))
        assert [run.status for run in runs] == [0, 1]


def test_a_key_stands_for_each_signature_that_has_it(exported):
    assert monoflow("check", exported, "--must-accept", "tokens_1 <= 8").status == 0
    run = monoflow("check", exported, "--must-accept", "tokens_1 <= 9")
    assert (run.status, run.out.count("it needs tokens_1 <= 8"), run.out.count(" tokens_1=")) == (1, 1, 1)
    assert "requires" not in monoflow("check", exported, "--assume", "tokens_1 <= 8").out
    result = analyses.infer_shapes(graph.load(exported), sizes={"tokens_0": 3})
    assert {result.tensors[f"{key}_tokens:0"].shape[0] for key in result.graph.signatures} == {3}
    assert "both 3 and 4" in refused("check", exported, "--size=tokens_0=3", "--size=short_tokens_0=4")


def test_the_names_of_tensors_stay_in_options_and_json(exported):
    options = "--assume", "serve_tokens_1 <= 20"
    assert list(sections(monoflow("check", exported, *options))) == ["serving_default", "serve", "short"]
    (report,) = monoflow("check", exported, "--json", *options).reports
    assert set(report["requires"]) == {"serving_default_tokens_1 <= 32", "short_tokens_1 <= 8"}
    assert "saver_filename:0" in report["tensors"]


def test_the_other_commands_take_keys(exported, tmp_path):
    assert "<= 32" in monoflow("explain", exported, "tokens_1 <= 32").out
    fit = "--size=tokens_1=4", "--fit=tokens_0", "--memory=1MB"
    assert "is the largest that fits" in monoflow("cost", exported, *fit).out
    assert "nothing to --fit" in refused("cost", exported, *fit, "--size=serving_default_tokens_0=2")
    assert "assumes" in monoflow("diff", exported, exported, "--assume=tokens_1 <= 4", "--json").out
    assert "a signature" in refused("annotate", exported, "-o", tmp_path / "out", "--size=tokens_1=4")
    monoflow("view", exported, "-o", tmp_path / "out.dot")
    assert "[tokens_0, tokens_1]" in (tmp_path / "out.dot").read_text()


def test_restoring_is_left_out_unless_it_is_asked_for(exported):
    losses = monoflow("infer", exported).out.partition("Sources of unknown axes")[2]
    assert (losses.count("(Where)"), losses.count("Restore")) == (2, 0)
    nodes = graph.load(exported).nodes
    *_, restore = (name for name, each in nodes.items() if "saver_filename:0" in each.inputs)
    assert "(RestoreV2)" in monoflow("infer", exported, "--output", restore).out
    assert "accepts  saver_filename:0" in monoflow("check", exported, "--output", restore).out


def test_the_limit_of_another_signature_is_not_called_exact(tmp_path):
    nodes = [
        placeholder("p", -1, -1),
        constant("w", 1, 4, 2, dtype="FLOAT"),
        node("product", "MatMul", "p", "w", T=FLOAT),
        node("copy", "Neg", "p", T=FLOAT),
    ]
    model = written(tmp_path, nodes, serving_default=({"x": "p"}, "product"), free=({"x": "p"}, "copy"))
    shown = sections(monoflow("check", model))
    assert EXACT in shown["serving_default"]
    assert EXACT not in shown["free"]
    assert "--signature" in shown["free"]
    alone = monoflow("check", model, "--signature", "free").out
    assert (EXACT in alone, "requires" in alone) == (True, False)


def test_a_key_never_takes_the_name_of_another_symbol(tmp_path):
    nodes = placeholder("a", -1), placeholder("b", -1), node("y", "Neg", "a", T=FLOAT)
    model = written(tmp_path, nodes, serve=({"b": "a", "a": "b"}, "y"))
    assert "b float32[3]" in monoflow("check", model, "--size", "a_0=3").out


def test_a_condition_on_the_keys_of_two_signatures_is_refused(tmp_path):
    nodes = placeholder("p", -1), placeholder("q", -1)
    model = written(tmp_path, nodes, one=({"a": "p"}, "p"), two=({"b": "q"}, "q"))
    assert "no one signature has all of a_0, b_0" in refused("check", model, "--assume", "a_0 <= b_0")


def test_a_diagnostic_outside_the_signatures_is_shown(tmp_path):
    nodes = placeholder("p", 2), placeholder("q", 3), node("broken", "AddV2", "p", "q", T=FLOAT)
    model = written(tmp_path, nodes, serve=({"x": "p"}, "p"))
    (diagnostic,) = monoflow("check", model, "--json").reports[0]["diagnostics"]
    assert diagnostic["message"] in monoflow("check", model).out


def test_a_graph_returns_what_nothing_reads(tmp_path):
    path = saved(tmp_path, placeholder("x", -1), *(node(f"y{n}", "Neg", "x", T=FLOAT) for n in range(15)))
    out = monoflow("check", path).out
    assert "returns  y0:0 float32[x_0]\n" in out
    assert "y11:0 float32[x_0]\n           and 3 more outputs\n" in out
    assert "returns  y7:0 float32[x_0]\n  assumes" in monoflow("check", path, "--output", "y7").out
