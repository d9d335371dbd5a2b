import re

from analyses.shapes.rule_sets import BUILT_IN
from scripts.generate_op_coverage import TARGET, abbreviated, page


def test_the_page_is_current():
    assert TARGET.read_text(encoding="utf-8") == page(), "run python scripts/generate_op_coverage.py"


def test_every_op_with_a_rule_is_listed():
    words = re.findall(r"(\w+)(?:\{(.*?)\})?", page())
    listed = {stem + end for stem, ends in words for end in ends.split(",")}
    assert {op for domain in ("ai.onnx", "tensorflow") for _, op in BUILT_IN[domain].rules} <= listed


def test_versions_of_one_op_are_written_once():
    assert abbreviated(["TopKV2", "Abs", "TopK", "GatherV2"]) == "Abs GatherV2 TopK{,V2}"
