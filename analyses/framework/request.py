"""What a caller asks of an analysis: the tensors to compute, and those that are fed. It reads their names."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from analyses.diagnostics import OptionError
from analyses.framework.program import Program
from graph import Graph, Signature

Side = Literal["inputs", "outputs"]


class Goal(NamedTuple):
    """The tensors and nodes that a run computes, and the tensors that it is fed."""

    tensors: Iterable[int]
    nodes: Iterable[int]
    fed: frozenset[int]


class Request:
    def __init__(
        self,
        graph: Graph,
        *,
        outputs: Iterable[str] = (),
        signature: str | None = None,
        feeds: Iterable[str] = (),
        assume_valid_feeds: bool = False,
    ) -> None:
        self._graph = graph
        self._signature = _signature(graph, signature)
        wanted = listed(outputs)
        chosen = self._signature if signature is not None or not wanted else None
        self.signature = chosen
        """The one that must run, if any."""
        explicit = {self.find(name, "inputs"): assume_valid_feeds for name in listed(feeds)}
        self.feeds: Mapping[int, bool] = dict.fromkeys(self._supplied(chosen), True) | explicit
        """The fed tensors, and whether each keeps its shape."""
        self.goal: Goal | None = None
        """What must be computed. None for everything."""
        self.alternatives: Sequence[Goal] = ()
        """What other runs may compute: the signatures that were not chosen by default."""
        if wanted or graph.signatures:
            nodes = [
                name for name in wanted if name in graph.node_numbers and name not in graph.tensor_numbers
            ]
            names = [*wanted, *(chosen.outputs.values() if chosen else ())]
            tensors = [self.find(name, "outputs") for name in names if name not in nodes]
            self.goal = Goal(tensors, [graph.node_numbers[name] for name in nodes], frozenset(self.feeds))
        if not wanted and signature is None:
            others = [other for other in graph.signatures.values() if other is not chosen]
            self.alternatives = [self._goal(other, explicit) for other in others]

    def find(self, name: str, side: Side) -> int:
        """A tensor of the top-level graph, by its name, its node's name or a signature's key.

        A key of the chosen signature comes before those of others, and one on `side` before the other side's.
        """
        graph = self._graph
        return _find_tensor(graph, name, self._keyed(name, side) if graph.signatures else ())

    def find_anywhere(self, program: Program, name: str, side: Side) -> int:
        """Like `find`, but also for a tensor in a body, such as `loop > body > add:0`."""
        instance, rest = program.find_body(name)
        if instance is program.instances[0]:
            return self.find(rest, side)
        return instance.first_tensor + _find_tensor(instance.graph, rest, ())

    def _keyed(self, key: str, side: Side) -> Iterable[str]:
        for signatures in ({"": self._signature} if self._signature else {}, self._graph.signatures):
            for each in (side, "inputs" if side == "outputs" else "outputs"):
                keys = {title: getattr(signature, each) for title, signature in signatures.items()}
                found = {title: names[key] for title, names in keys.items() if key in names}
                if len(set(found.values())) > 1:
                    raise OptionError(
                        f"{key!r} is a key of several signatures; choose one of {', '.join(found)}"
                    )
                yield from found.values()

    def _supplied(self, signature: Signature | None) -> list[int]:
        """The signature's inputs that the graph would otherwise compute."""
        graph = self._graph
        tensors = [graph.tensor_numbers[name] for name in signature.inputs.values()] if signature else []
        return [tensor for tensor in tensors if tensor not in graph.inputs]

    def _goal(self, signature: Signature, feeds: Iterable[int]) -> Goal:
        computed = [self._graph.tensor_numbers[name] for name in signature.outputs.values()]
        return Goal(computed, (), frozenset({*feeds, *self._supplied(signature)}))


def listed(texts: Iterable[str]) -> list[str]:
    """A bare string counts as a list of one."""
    return [texts] if isinstance(texts, str) else list(texts)


def _signature(graph: Graph, key: str | None) -> Signature | None:
    signatures = graph.signatures
    if key is None:
        return next(iter(signatures.values())) if len(signatures) == 1 else signatures.get("serving_default")
    if key not in signatures:
        raise OptionError(f"there is no signature {key!r} (the model has: {', '.join(signatures) or 'none'})")
    return signatures[key]


def _find_tensor(graph: Graph, name: str, keyed: Iterable[str]) -> int:
    for spellings in ((name, f"{name}:0"), keyed):
        for spelling in spellings:
            if spelling in graph.tensor_numbers:
                return graph.tensor_numbers[spelling]
    if name in graph.node_numbers and (outputs := graph.outputs(graph.node_numbers[name])):
        return outputs[0]
    raise OptionError(f"there is no tensor {name!r}")
