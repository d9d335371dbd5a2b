"""What the page says of the model as a whole, which is what `monoflow check` says."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from os.path import abspath
from pathlib import Path

from analyses.diagnostics import errors_among
from analyses.shapes import ShapeResult, display
from analyses.text import counted, printable
from monoflow.cli.model import Model
from monoflow.cli.output import Status
from monoflow.cli.picture.interface import Interface
from monoflow.cli.picture.labels import held_by
from monoflow.cli.picture.places import Place, place_of
from monoflow.cli.picture.records import NONE, Pointer

_COMMON_NAME = re.compile(r"(.*_)?(model|graph)(_.*)?|onnx|\d+")


def title_of(path: str) -> str:
    """The file's name. A common one, such as `model.onnx`, comes with folders until one tells more."""
    whole = outer = Path(abspath(path))  # Not resolved: in a cache, a link leads to a hash.
    while _COMMON_NAME.fullmatch(outer.stem):
        outer = outer.parent
    return printable(whole.relative_to(outer.parent).as_posix())


class Overview:
    """Of a SavedModel, it leaves out what concerns only other signatures, saving or restoring."""

    def __init__(self, model: Model, interface: Interface, number_of: Callable[[Place], int]) -> None:
        self._model, self._interface, self._number_of = model, interface, number_of
        # If the sizes that were given are refused, it helps most to see which are not.
        accepting = model if model.status is Status.CLEAN else model.unnarrowed
        self._accepting = accepting.shapes if accepting.status is Status.CLEAN else None
        unchecked = self._accepting.unchecked if self._accepting else {}
        self._unchecked = {path: reason for path, reason in unchecked.items() if self._is_shown(path)}

    def verdict(self) -> str:
        model = self._model
        if errors := errors_among(model.diagnostics):
            return f"It has {counted(len(errors), 'error')}."
        if ignored := errors_among((*model.shapes.diagnostics, *model.types.diagnostics)):
            return f"It may fail at any size, with {counted(len(ignored), 'error')} ignored."
        if self._unchecked:
            return f"No errors, but {counted(len(self._unchecked), 'unchecked node')} may still fail."
        return "No errors. It runs at all sizes that meet what it requires and assumes."

    def lists(self, ports: Mapping[int, int]) -> dict[str, list[Pointer]]:
        """`ports` has the node that shows each input and output."""
        interface, reasons = self._interface, display.by_reason(self._unchecked)
        return {
            "Inputs": list(self._tensors(interface.inputs, ports)),
            "Outputs": list(self._tensors(interface.outputs, ports)),
            "Requires": list(self._requirements(self._accepting)) if self._accepting else [],
            "Assumes": [Pointer(printable(text), "", NONE) for text in self._assumptions()],
            "Unchecked": [
                self._pointer(display.some_nodes(p), reason, p[0]) for reason, p in reasons.items()
            ],
        }

    def _tensors(self, named: Mapping[str, int], ports: Mapping[int, int]) -> Iterator[Pointer]:
        shapes = self._model.shapes
        for name, tensor in named.items():
            fact = shapes.tensors[shapes.graph.tensor_names[tensor]]
            yield Pointer(printable(name), printable(held_by(fact) or repr(fact)), ports.get(tensor, NONE))

    def _requirements(self, shapes: ShapeResult) -> Iterator[Pointer]:
        for condition, paths in zip(shapes.requires, shapes.required_by):
            if shown := list(filter(self._is_shown, paths)):
                yield self._pointer(condition, f"for {display.some_nodes(shown)}", shown[0])

    def _assumptions(self) -> Iterator[str]:
        shapes = self._model.shapes
        inputs = {name: origin.tensor for name, origin in shapes.symbols.items() if origin.kind == "input"}
        for condition in shapes.assumes:
            tensors = [inputs[word] for word in re.findall(r"\w+", condition) if word in inputs]
            if not tensors or any(self._is_shown([tensor]) for tensor in tensors):
                yield condition

    def _is_shown(self, path: Sequence[str]) -> bool:
        nodes = self._interface.nodes
        return nodes is None or place_of(self._model.shapes, path[:1]).node in nodes

    def _pointer(self, text: str, remark: str, path: Sequence[str]) -> Pointer:
        node = self._number_of(place_of(self._model.shapes, path))
        return Pointer(printable(text), printable(remark), node)
