"""What the page says of the model as a whole, which is what `monoflow check` says."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from os.path import abspath
from pathlib import Path

from analyses.diagnostics import errors_among
from analyses.shapes import display
from analyses.text import counted, printable
from monoflow.cli.interface import Interface, drawn_interface
from monoflow.cli.model import Model
from monoflow.cli.output import Status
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
        self._accepting = drawn_interface(accepting.shapes) if accepting.status is Status.CLEAN else None
        self._unchecked = self._accepting.unchecked if self._accepting else {}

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
            "Assumes": [Pointer(printable(text), "", NONE) for text in interface.assumes],
            "Unchecked": [
                self._pointer(display.some_nodes(p), reason, p[0]) for reason, p in reasons.items()
            ],
        }

    def _tensors(self, named: Mapping[str, int], ports: Mapping[int, int]) -> Iterator[Pointer]:
        shapes = self._model.shapes
        for name, tensor in named.items():
            fact = shapes.tensors[shapes.graph.tensor_names[tensor]]
            text = self._model.by_keys(held_by(fact) or repr(fact))
            yield Pointer(printable(name), printable(text), ports.get(tensor, NONE))

    def _requirements(self, interface: Interface) -> Iterator[Pointer]:
        for condition, paths in interface.requires.items():
            yield self._pointer(condition, f"for {display.some_nodes(paths)}", paths[0])

    def _pointer(self, text: str, remark: str, path: Sequence[str]) -> Pointer:
        node = self._number_of(place_of(self._model.shapes, path))
        return Pointer(printable(text), printable(remark), node)
