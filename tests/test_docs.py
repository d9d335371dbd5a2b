"""The manual's examples run and type-check, and its links lead somewhere."""

import doctest
import re
import runpy
from pathlib import Path

import pytest

import graph

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/shapes.md",
        "docs/cost.md",
        "docs/analyses.md",
        "docs/dialects.md",
        "docs/pickling.md",
    ],
)
def test_the_page_runs(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    failed, attempted = doctest.testfile(page, module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed


def test_the_checked_pipeline_catches_its_wrong_pass(monkeypatch):
    pytest.importorskip("onnx_ir")
    test_the_page_runs("docs/compiler.md", monkeypatch)


def test_the_custom_rule_agrees_with_its_kernel(monkeypatch):
    pytest.importorskip("numpy")
    test_the_page_runs("docs/rules.md", monkeypatch)


def test_the_toy_compiler_finds_its_error(capsys):
    runpy.run_path(str(ROOT / "docs/examples/toy_compiler.py"), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert "hidden: float32[batch, (time + 1) // 4, 32]" in lines
    assert "requires time % 4 == 0 or time % 4 == 3" in lines
    assert lines[-2].startswith("error[shape-mismatch] shifted")
    assert lines[-1] == "buffer: float32[batch, ?, 80]"


def test_the_dependencies_of_each_output_are_listed():
    pytest.importorskip("onnx")
    dependencies = runpy.run_path(str(ROOT / "docs/examples/dependencies.py"))["dependencies"]
    assert dependencies(graph.load(ROOT / "examples/reader.pbtxt")) == {
        "letters:0": {"image", "kernel", "table", "alphabet"}
    }
    found = dependencies(graph.load(ROOT / "examples/decoder.onnx"))
    assert (found["keys"], found["strong"]) == ({"cache", "tokens"}, {"cache", "tokens", "threshold"})


def test_mlir_is_checked_through_its_own_loop_and_conditional():
    pytest.importorskip("xdsl")
    check = runpy.run_path(str(ROOT / "docs/examples/mlir_shapes.py"))["check"]
    text = (ROOT / "docs/examples/frames.mlir").read_text("utf-8")
    result = check(text)
    widths = [result.tensors["sum:0"].shape_at({"x_0": 5, "x_1": width, "rows_0": 3}) for width in (1, 2, 3)]
    assert (widths, result.diagnostics) == ([(5, 8), (5, 8), (5, 10)], ())
    (error,) = check(text.replace("addf %even, %bias", "addf %grown, %x")).errors
    assert error.node == "sum"


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_ci_runs_the_readmes_test_command():
    (command,) = [
        line for line in (ROOT / "README.md").read_text("utf-8").splitlines() if "bin/pytest" in line
    ]
    assert command in (ROOT / ".ci/run").read_text("utf-8")
