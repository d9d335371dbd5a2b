"""What all subcommands share: options, exit statuses, batches, and a safe terminal."""

import os
import shutil
import signal
import subprocess
import sys
from importlib.metadata import version

import pytest

from lattice import ConvergenceError
from monoflow.cli import model
from tests.cli.running import (
    BROKEN,
    COMMAND,
    FLOAT,
    READER,
    ROOT,
    Terminal,
    monoflow,
    node,
    placeholder,
    refused,
    saved,
)

RULES = """
from analyses.fulltypes import FullType, TypeRules
from analyses.shapes import Fact, ShapeRules

shapes, types = ShapeRules(), TypeRules()
shapes.register("Twice")(lambda call: Fact("float32", [2 * size for size in call.shape(0)]))
types.register("Twice")(lambda call: FullType("RAGGED"))
"""


def test_version():
    assert monoflow("--version") == (0, f"monoflow {version('monoflow')}\n", "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name a command"),
        (["guess"], "invalid choice"),
        (["infer"], "required: MODEL"),
        (["annotate", READER], "required: -o"),
        (["infer", READER, "--jso"], "unrecognized arguments"),
        (["check", READER, "--jobs", "-1"], "whole number"),
        (["infer", READER, "--input", "1,2"], "expected NAME=AXES"),
        (["infer", READER, "--input", "image=1,2.5,3,1"], "not '2.5'"),
        (["infer", READER, "--input", "image=1,2"], "has rank 4"),
        (["infer", READER, *["--input", "image=1,2,3,1"] * 2], "twice"),
        (["infer", READER, "--assume", "depth >= 0"], "not an input symbol"),
        (["infer", READER, "--output", "nothing"], "no tensor 'nothing'"),
        (["infer", READER, "--signature", "serve"], "no signature"),
        (["explain", READER, "conv > x"], "no tensor"),
        (["infer", READER, READER, "--rules", "no_such_rules"], "No module named"),
        (["infer", READER, "--rules", "json"], "no registry"),
    ],
)
def test_a_wrong_call_gets_one_line(arguments, cause):
    assert cause in refused(*arguments)


@pytest.mark.parametrize(
    ("options", "tensor", "shape"),
    [
        (["--input", "image=2,?,max(n, 9),1"], "image:0", [2, "h", "max_n_9", 1]),
        (["--input", "image:0=[1, 7, wide, 1]"], "conv:0", [1, 4, "(wide + 1) // 2", 16]),
        (["--assume", "h % 2 == 0"], "conv:0", ["batch", "h // 2", "(w + 1) // 2", 16]),
        (["--feed", "letters"], "letters:0", None),
        (["--feed", "columns", "--assume-valid-feeds"], "columns:0", ["batch", "(w + 1) // 2", 16]),
        (["--output", "conv"], "positions:0", [1, "min((w + 1) // 2, 256)", 16]),
    ],
)
def test_options_reach_the_analysis(options, tensor, shape):
    assert monoflow("infer", *options, READER, "--json").reports[0]["tensors"][tensor]["shape"] == shape


def test_a_bad_file_does_not_stop_the_others(tmp_path):
    (tmp_path / "empty.pb").touch()
    given = f"{READER.parent}/./{READER.name}"
    run = monoflow("infer", "--json", tmp_path / "empty.pb", BROKEN, tmp_path / "absent.pb", given)
    assert run.status == 2
    assert [report["model"] for report in run.reports] == [str(BROKEN), given]
    assert [line.split(": ")[1] for line in run.err.splitlines()] == [
        str(tmp_path / name) for name in ("empty.pb", "absent.pb")
    ]
    assert monoflow("infer", READER, BROKEN).status == 1


def test_folders_are_searched_in_order(tmp_path):
    for name in ("b/M.PBTXT", "a é/x.pbtxt", ".git/x.pbtxt", "c/saved_model.pbtxt", "c/extra.pb", "c/d/x.pb"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(READER, tmp_path / name)
    (tmp_path / "notes.txt").touch()
    found = [report["model"] for report in monoflow("check", "--json", tmp_path).reports]
    assert found == [str(tmp_path / name) for name in ("a é/x.pbtxt", "b/M.PBTXT", "c")]
    (tmp_path / "none").mkdir()
    assert "the folder has no" in refused("check", tmp_path / "none")


@pytest.mark.parametrize("spelling", ["path", "module"])
def test_rules_for_custom_ops(tmp_path, monkeypatch, spelling):
    path = saved(tmp_path, placeholder("x", -1), node("y", "Twice", "x"))
    (tmp_path / "twice_rules.py").write_text(RULES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    assert "no shape rule for Twice" in monoflow("infer", path).out
    rules = tmp_path / "twice_rules.py" if spelling == "path" else "twice_rules"
    (report,) = monoflow("infer", path, "--json", "--rules", rules).reports
    assert report["tensors"]["y:0"] == {"dtype": "float32", "shape": ["2 * x_0"], "full_type": "RAGGED"}
    assert report["diagnostics"] == []


@pytest.mark.parametrize(
    ("failure", "status", "cause"),
    [
        (ConvergenceError("loop", [1, 2], 9), 2, "'loop' keeps changing"),
        (MemoryError(), 2, "out of memory"),
        (AttributeError("oops"), 2, "unexpected AttributeError at"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_whatever_stops_an_analysis_is_one_line(monkeypatch, failure, status, cause):
    def fail(*arguments, **options):
        raise failure

    monkeypatch.setattr(model, "infer_shapes", fail)
    run = monoflow("check", READER)
    assert (run.status, run.out, run.err.count("\n")) == (status, "", 1)
    assert cause in run.err


def test_names_stay_text(tmp_path):
    evil = r"\033[2J[red]\r\n\342\200\256"
    nodes = placeholder(evil, 2), placeholder("y", 3), node(f"{evil}+", "AddV2", evil, "y", T=FLOAT)
    path = saved(tmp_path, *nodes, node("z", evil, "y"), name="\x1b[1m.pbtxt")
    for arguments in (["infer"], ["check"], ["infer", "--json"], ["annotate", "-o", tmp_path / "\a"]):
        run = monoflow(*arguments, path)
        assert run.status == 1
        assert "[2J[red]" in run.out
        assert run.out.replace("\n", "").isprintable()
    assert monoflow("explain", path, "z").out.replace("\n", "").isprintable()
    assert refused("explain", path, "\x1b").strip().isprintable()


def test_colour_and_progress_are_for_terminals_only(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    for variable in ("NO_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(variable, raising=False)
    shown = monoflow("check", READER, BROKEN, stream=Terminal)
    assert "\x1b[1;31merror[shape-mismatch]\x1b[0m" in shown.out
    assert "1/2" in shown.err
    piped = monoflow("check", READER, BROKEN)
    assert "\x1b" not in piped.out
    assert piped.err == ""
    monkeypatch.setenv("NO_COLOR", "1")
    assert monoflow("check", READER, BROKEN, stream=Terminal).out == piped.out


def start(*arguments, stdout=subprocess.PIPE, **variables):
    environment = os.environ | variables
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=stdout, stderr=subprocess.PIPE, cwd=ROOT, env=environment
    )


def test_the_bytes_depend_on_neither_hash_seed_nor_jobs_and_suit_any_encoding(tmp_path):
    path = saved(tmp_path, placeholder("größe", -1), *(node(op, op, "größe") for op in ("One", "Two", "Six")))
    first, second = (
        start(
            "infer", path, BROKEN, "absent", "-j", n, PYTHONHASHSEED=n, PYTHONIOENCODING="ascii"
        ).communicate()
        for n in "12"
    )
    assert first == second
    assert rb"gr\xf6\xdfe:0" in first[0]
    assert first[1].count(b"\n") == 1


def test_a_closed_pipe_is_silent():
    reading, writing = os.pipe()
    os.close(reading)
    process = start("infer", READER, stdout=writing)
    os.close(writing)
    assert process.communicate()[1] == b""
    assert process.returncode == 141


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_one_line():
    with open("/dev/full", "wb") as full:
        process = start("infer", READER, stdout=full, PYTHONUNBUFFERED="")
    assert process.communicate()[1] == b"monoflow: the output cannot be written: No space left on device\n"
    assert process.returncode == 2


def test_an_interrupt_ends_the_workers_too(tmp_path):
    stuck = saved(tmp_path, node("y", "Stuck"))
    rules = tmp_path / "stuck.py"
    rules.write_text(f"{RULES}\nimport time\nshapes.register('Stuck')(lambda call: time.sleep(60))")
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    process = start("check", READER, stuck, stuck, stuck, "--jobs", 2, "--rules", rules)
    signal.signal(signal.SIGINT, inherited)
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=30)[1] == b"monoflow: interrupted\n"
    assert process.returncode == 130
