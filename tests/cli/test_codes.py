"""The manual lists exactly the diagnostic codes that the source has."""

import re

from tests.cli.running import ROOT

# Here hyphenated words are no codes.
OTHERS = ("shapes/explanation", "cli/picture", "cli/view", "cli/infer", "cli/cost_report")


def test_every_code_is_listed():
    files = [*(ROOT / "analyses").rglob("*.py"), *(ROOT / "monoflow").rglob("*.py")]
    source = "".join(f.read_text() for f in files if not any(other in f.as_posix() for other in OTHERS))
    used = {*re.findall(r'"([a-z]+(?:-[a-z]+)+)"', source), *re.findall(r'\bcode="([^"]+)"', source)}
    listed = set(
        re.findall(
            r"^\| `([a-z-]+)` \| (?:error|warning|note)", (ROOT / "docs/diagnostics.md").read_text(), re.M
        )
    )
    assert len(used) > 10
    assert used <= listed
    assert {code for code in listed if f'"{code}"' not in source} == set()
