"""The manual's examples run and type-check, and its links lead somewhere."""

import doctest
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("page", ["README.md", "docs/shapes.md"])
def test_the_page_runs(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    failed, attempted = doctest.testfile(page, module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed


def test_the_toy_compiler_finds_its_error(capsys):
    runpy.run_path(str(ROOT / "docs/examples/toy_compiler.py"), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert "hidden: float32[batch, (time + 1) // 4, 32]" in lines
    assert "requires time % 4 == 0 or time % 4 == 3" in lines
    assert lines[-2].startswith("error[shape-mismatch] shifted")
    assert lines[-1] == "buffer: float32[batch, ?, 80]"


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
