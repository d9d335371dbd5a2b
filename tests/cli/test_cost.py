"""`monoflow cost`, and the shading in `view`."""

import json
import re
from xml.etree import ElementTree

import pytest

from tests.cli.running import (
    BROKEN,
    DECODER,
    FLOAT,
    READER,
    constant,
    monoflow,
    node,
    placeholder,
    refused,
    saved,
)


@pytest.fixture
def layers(tmp_path):
    """Two products, of 4 by 250 and of 250 by 8."""
    return saved(
        tmp_path,
        placeholder("x", -1, 4),
        constant("v", 0, 4, 250, dtype="FLOAT"),
        constant("w", 0, 250, 8, dtype="FLOAT"),
        node("up/<b>&", "MatMul", "x", "v", T=FLOAT),
        node("down/product", "MatMul", "up/<b>&", "w", T=FLOAT),
    )


def test_the_json_has_formulas(layers):
    (report,) = monoflow("cost", "--json", layers).reports
    assert (
        report.items()
        >= {
            "format": 1,
            "model": str(layers),
            "macs": "3000 * x_0",
            "parameters": 3000,
            "parameter_bytes": 12000,
            "peak_bytes": "1032 * x_0",
            "exact": {"macs": True, "peak_bytes": True},
            "output_bytes": {"down/product:0": "32 * x_0"},
        }.items()
    )
    assert [peak["path"] for peak in report["peaks"]] == [["down/product"]]


def test_the_text_has_units_once_sizes_are_given(layers):
    status, out, _ = monoflow("cost", layers, "--size", "x_0=2000")
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert status == 0
    assert {"multiply-adds 6.00 M", "peak memory 1.97 MiB", "down/product 4.00 M 67%"} <= set(lines)


def test_the_text_says_what_is_not_exact():
    assert "whatever the data, at most" in monoflow("cost", DECODER).out
    status, out, _ = monoflow("cost", BROKEN)
    assert (status, out.count("(incomplete)")) == (1, 2)
    assert re.search(r"Not exact:\n  multiply-adds, at .*: the model has an error", out)


@pytest.mark.parametrize(("memory", "size"), [("13032", 1), ("13031", None), ("1MB", 957), ("1.5 MiB", 1512)])
def test_the_largest_size_that_fits(layers, memory, size):
    options = "cost", layers, "--fit", "x_0", "--memory", memory
    assert monoflow(*options, "--json").reports[0]["fit"]["size"] == size
    assert monoflow(*options).out.splitlines()[-1].startswith(f"x_0={size} is" if size else "No size of x_0")


def test_no_size_fits_a_model_with_an_error():
    run = monoflow(
        "cost", READER, "--json", "--size", "w=600", "--size", "h=8", "--fit", "batch", "--memory", "1GB"
    )
    assert (run.status, run.reports[0]["fit"]["size"]) == (1, None)


def test_the_chart_has_a_bar_for_each_node(layers, tmp_path):
    monoflow("cost", layers, "--size", "x_0=1", "-o", chart := tmp_path / "memory.svg")
    titles = [title.text for title in ElementTree.parse(chart).iterfind(".//{*}title")]
    assert titles[-2:] == ["1016 B at up/<b>&", "1.01 KiB at down/product"]


def test_a_view_is_shaded(layers, tmp_path):
    monoflow("view", layers, "--size", "x_0=1", "--shade", "macs", "-o", dot := tmp_path / "graph.dot")
    fills = re.findall(r'(\S+ k) multiply-adds.*fillcolor="0.55 (\S+)', dot.read_text().replace("\\n", " "))
    assert fills == [("1.00 k", "0.350"), ("2.00 k", "0.700")]
    monoflow("view", layers, "--size", "x_0=1", "--shade", "memory", "-o", page := tmp_path / "graph.html")
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', page.read_text("utf-8"))[1])
    assert ["1.01 KiB live", 1.0] in data["node_shades"].values()


def test_rules_for_custom_ops_come_from_a_module(tmp_path):
    model = saved(tmp_path, placeholder("x", -1), node("y", "Mine", "x"))
    (tmp_path / "costs.py").write_text(
        "import monoflow\nrules = monoflow.CostRules()\nrules.update({'Mine': lambda call: call.elements(0)})"
    )
    (report,) = monoflow("cost", model, "--json", "--rules", tmp_path / "costs.py").reports
    assert (report["macs"], report["exact"]["macs"]) == ("x_0", True)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--fit batch", "go together"),
        ("--memory 1GB", "go together"),
        ("--fit batch --memory lots", "expected bytes"),
        ("--fit batch --memory 1GB --size batch=1", "nothing to --fit"),
        ("--fit bath --memory 1GB", "not an input symbol"),
        ("--fit batch --memory 1GB --size seq=1", "also depends on past"),
        ("-o chart.png", "ends in .svg"),
        ("-o chart.svg --size seq=1", "give --size for batch, past"),
        ("{} -o chart.svg", "one model"),
    ],
)
def test_an_option_that_does_not_fit_gets_one_line(options, complaint):
    assert complaint in refused("cost", DECODER, *(word.format(DECODER) for word in options.split()))
