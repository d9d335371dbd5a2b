"""The built-in rules, by domain. A format's are imported when they are first asked for."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Final

from analyses.dialects.onnx.signatures import NEWEST_OPSETS
from analyses.framework.roles import HELPER
from analyses.shapes import helpers
from analyses.shapes.onnx import control_flow as onnx_helpers
from analyses.shapes.onnx import unrolling
from analyses.shapes.rule_set import RuleSet
from analyses.shapes.tensorflow import control_flow as tensorflow_helpers
from graph import CORE

_HELPERS = helpers.rules | onnx_helpers.rules | unrolling.rules | tensorflow_helpers.rules
_FORMATS = {"tensorflow": "tensorflow", **dict.fromkeys(NEWEST_OPSETS, "onnx")}


class _BuiltIn(Mapping[str, RuleSet]):
    def __init__(self) -> None:
        self._imported = dict.fromkeys((CORE, HELPER), RuleSet(_HELPERS, extremes=helpers.extremes))

    def __getitem__(self, domain: str) -> RuleSet:
        if domain not in self._imported:
            self._imported[domain] = import_module(f"analyses.shapes.{_FORMATS[domain]}.rule_set").RULE_SET
        return self._imported[domain]

    def __iter__(self) -> Iterator[str]:
        return iter((*_FORMATS, CORE, HELPER))

    def __len__(self) -> int:
        return len(_FORMATS) + 2


BUILT_IN: Final[Mapping[str, RuleSet]] = _BuiltIn()
