"""The command as a real process, with streams that fail and signals that end it."""

import os
import signal
import subprocess
import zipfile
from contextlib import suppress

import pytest

from monoflow.cli import batch
from tests.cli.running import BROKEN, COMMAND, DECODER, READER, ROOT, monoflow, node, refused, saved

posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell and signals")
STUCK = """
import os, time
from analyses.shapes import ShapeRules

rules = ShapeRules()
rules.register("Stuck")(lambda call: (os.write(1, b"%d\\n" % os.getpid()), time.sleep(60)))
"""


def shell(script, *arguments, **variables):
    """In the script, "$@" is the command. Python would cut its bytecode files off at a `ulimit` too."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": ""} | variables
    command = ["sh", "-c", script, "sh", *COMMAND, *arguments]
    return subprocess.run(command, capture_output=True, cwd=ROOT, env=environment, timeout=60)


@posix
@pytest.mark.parametrize("arguments", [["infer", "--json", READER], ["infer", "--help"]])
def test_a_short_write_is_a_failure(tmp_path, arguments):
    done = shell('ulimit -f 1; "$@" > "$OUT"', *arguments, OUT=tmp_path / "out", PYTHONUNBUFFERED="1")
    assert (done.returncode, done.stderr) == (2, b"monoflow: the output cannot be written: File too large\n")


@posix
def test_a_closed_output_is_refused_before_anything_is_written(tmp_path):
    done = shell('"$@" >&-', "annotate", READER, "-o", tmp_path / "out")
    assert (done.returncode, done.stderr) == (2, b"monoflow: the output cannot be written: it is closed\n")
    assert not any(tmp_path.iterdir())


@posix
@pytest.mark.parametrize("redirection", ["2>&-", "2</dev/null"])
def test_lost_complaints_change_neither_output_nor_status(redirection):
    arguments = "check", "--json", "absent", READER
    done = shell(f'"$@" {redirection}', *arguments)
    assert (done.returncode, done.stdout.decode()) == monoflow(*arguments)[:2]


@posix
@pytest.mark.parametrize(("model", "script"), [(DECODER, '"$@"'), (BROKEN, '"$@" > "$OUT"; cat "$OUT"')])
def test_a_model_on_standard_output_is_kept_apart_from_the_report(tmp_path, model, script):
    monoflow("annotate", model, "-o", tmp_path / "expected")
    done = shell(script, "annotate", model, "-o", "/dev/stdout", OUT=tmp_path / "out")
    assert done.stdout == (tmp_path / "expected").read_bytes()
    assert b"/dev/stdout: written" in done.stderr


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_workers_end_with_the_command(tmp_path, name):
    stuck, rules = saved(tmp_path, node("y", "Stuck")), tmp_path / "stuck.py"
    rules.write_text(STUCK)
    command = [*COMMAND, "check", stuck, stuck, "-j2", "--rules", rules]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT, start_new_session=True) as process:
        try:
            assert len({int(process.stdout.readline()) for _ in range(2)}) == 2
            process.send_signal(signal.Signals[name])
            process.communicate(timeout=10)  # The pipe stays open for as long as a worker lives.
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == -signal.Signals[name]


@pytest.mark.parametrize(("platform", "workers"), [("win32", 61), ("linux", 100)])
def test_windows_gets_no_more_workers_than_it_allows(monkeypatch, platform, workers):
    monkeypatch.setattr("sys.platform", platform)
    assert batch._worker_count(100, 200) == workers


def test_an_empty_folder_is_not_replaced_in_one_step(tmp_path, monkeypatch):
    def as_on_windows(source, target, replace=os.replace):
        if os.path.isdir(target):
            raise PermissionError("Access is denied")
        replace(source, target)

    source, target = tmp_path / "model", tmp_path / "empty"
    source.mkdir()
    target.mkdir()
    graph = f'meta_info_def {{ tags: "serve" }} graph_def {{ {READER.read_text()} }}'
    (source / "saved_model.pbtxt").write_text(f"saved_model_schema_version: 1 meta_graphs {{ {graph} }}")
    monkeypatch.setattr(os, "replace", as_on_windows)
    assert monoflow("annotate", source, "-o", target).status == 0
    assert "_output_shapes" in (target / "saved_model.pbtxt").read_text()


@pytest.mark.parametrize(
    "member",
    ["m/data/weights/model_weights_config.json", "m/models/model.json", "serialized_exported_program.json"],
)
def test_an_exported_program_is_named(tmp_path, member):
    with zipfile.ZipFile(tmp_path / "m.pt2", "w") as archive:
        archive.writestr(member, "{}")
    assert "PyTorch .pt2 archive; export" in refused("check", tmp_path / "m.pt2")


@pytest.mark.parametrize("given", ["", "model", "model/saved_model.cpb"])
def test_a_chunked_saved_model_is_named(tmp_path, given):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/saved_model.cpb").write_bytes(bytes(64))
    assert "chunked SavedModel" in refused("check", tmp_path / given)
