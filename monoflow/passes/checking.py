"""The pass that proves that another has kept every shape."""

from collections.abc import Iterable, Mapping

import onnx_ir as ir

from analyses.comparison import Comparison, compare
from analyses.shapes import ShapeRules, infer_shapes
from analyses.shapes.algebra import Condition
from graph import from_onnx_ir


class NotPreservedError(ir.passes.PassError):
    """A pass is not proved to keep the shapes and the accepted sizes. The text shows each witness."""

    def __init__(self, pass_name: str, comparison: Comparison) -> None:
        super().__init__(pass_name, comparison)
        self.pass_name: str = pass_name
        self.comparison: Comparison = comparison

    def __str__(self) -> str:
        return f"the model after {self.pass_name}, compared with the one before:\n{self.comparison}"


class CheckedPass(ir.passes.PassBase):
    """Runs a pass, and raises `NotPreservedError` if comparing the models before and after finds it broken.

    raise_on_unknown: also raise if it is neither proved nor refuted.
    assume, rules: as in `infer_shapes`. The symbols are those of the model before the pass.
    match: as in `compare`, for a pass that renames inputs or outputs.
    """

    def __init__(
        self,
        inner: ir.passes.PassBase,
        *,
        raise_on_unknown: bool = False,
        assume: Iterable[str | Condition] | Condition = (),
        rules: ShapeRules | None = None,
        match: Mapping[str, str] | None = None,
    ) -> None:
        if not isinstance(inner, ir.passes.PassBase):
            raise TypeError(f"expected an instance of onnx_ir.passes.PassBase, not {inner!r}")
        self.inner: ir.passes.PassBase = inner
        self.comparison: Comparison | None = None
        """That of the latest run."""
        self._refused = ("broken", "unknown") if raise_on_unknown else ("broken",)
        self._assume = [assume] if isinstance(assume, str | Condition) else list(assume)
        self._rules, self._match = rules, match

    @property
    def in_place(self) -> bool:
        return self.inner.in_place

    @property
    def changes_input(self) -> bool:
        return self.inner.changes_input

    def call(self, model: ir.Model) -> ir.passes.PassResult:
        self.comparison = None
        before = infer_shapes(from_onnx_ir(model), assume=self._assume, rules=self._rules)
        result = self.inner(model)  # It is checked even if it says that it changed nothing.
        after = infer_shapes(from_onnx_ir(result.model), rules=self._rules)
        self.comparison = compare(before, after, match=self._match)
        if self.comparison.verdict in self._refused:
            raise NotPreservedError(type(self.inner).__name__, self.comparison)
        return result

    def __repr__(self) -> str:
        return f"CheckedPass({type(self.inner).__name__})"
