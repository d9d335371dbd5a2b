import doctest
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import lattice

ROOT = Path(__file__).parents[2]


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)


def test_mypy_infers_results_and_rejects_wrong_transfers(tmp_path):
    pytest.importorskip("mypy")
    files = "tests/lattice/typed_use.py", "tests/lattice/typed_parts.py", "docs/examples/own_ir.py"
    result = python("-m", "mypy", "--strict", f"--cache-dir={tmp_path}", *files)
    assert result.returncode == 0, result.stdout


def test_a_member_raises_just_where_mypy_refuses_it():
    runpy.run_path(str(ROOT / "tests/lattice/typed_parts.py"))


def test_importing_loads_only_the_worklist():
    loaded = python("-c", "import sys, lattice; print(*sys.modules)").stdout.split()
    assert "lattice.worklist" in loaded
    assert not {"analyses", "graph", "frozendict", "rpds", "dataclasses", "lattice.dense"}.intersection(
        loaded
    )


def test_every_public_name_loads_and_is_in_the_reference():
    reference = (ROOT / "docs/lattice.md").read_text(encoding="utf-8")
    assert [name for name in lattice.__all__ if f"`{name}" not in reference] == []
    assert all(hasattr(lattice, name) for name in lattice.__all__)
    assert not hasattr(lattice, "solve_dens")


@pytest.mark.parametrize("page", ["tutorial.md", "lattice.md"])
def test_the_manual_shows_what_really_happens(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8").replace("```", "\n")
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, page, page, 0))
    assert result.attempted and not result.failed


def test_the_example_on_an_ir_of_its_own(capsys):
    runpy.run_path(str(ROOT / "docs/examples/own_ir.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        "read: the index is in [0, 99], which is safe",
        "peek: last is never used",
        "peek: the index is in [100, 100], which needs a check",
    ]
