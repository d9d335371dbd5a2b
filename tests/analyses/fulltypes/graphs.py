"""Small graphs for the full-type tests."""

import random
from dataclasses import replace
from itertools import accumulate

from analyses import infer_full_types
from analyses.fulltypes import FullType
from graph import ABSENT, Builder, TensorType

FLOATS = "ARRAY[TENSOR[FLOAT]]"
MAYBE_FLOAT = "OPTIONAL[PRODUCT[TENSOR[FLOAT]]]"


class Sketch(Builder):
    def list(self, dtype="float32", name=""):
        return self.op("TensorListReserve", -1, 2, element_dtype=dtype, name=name)

    def optional(self, held="float32", name=""):
        return self.op(
            "OptionalFromValue", [self.input("", held) if isinstance(held, str) else held], name=name
        )

    def ragged(self, dtype="float32"):
        splits, values = self.input("", "int64"), self.input("", dtype)
        return self.op("RaggedTensorToVariant", [splits], values, batched_input=True)

    def slices(self, *components, name=""):
        shapes = [TensorType()] * len(components)
        return self.op("TensorSliceDataset", [*components], output_shapes=shapes, name=name)

    def iterator(self, dtype, name="iterator", shared_name=""):
        return self.op("IteratorV2", shared_name=shared_name, container="", name=name, **elements(dtype))

    def merge(self, *inputs, name="merge"):
        return self.op("Merge", [*inputs], name=name)

    def loop(self, entries, body):
        """A loop of Merges called `head0`, `head1` and so on. `body` maps their values to the next."""
        backs = [self.back_edge(entry.dtype) for entry in entries]
        heads = [
            self.merge(self.op("Enter", entry, frame_name="loop"), back, name=f"head{index}")
            for index, (entry, back) in enumerate(zip(entries, backs))
        ]
        going = self.op("LoopCond", self.input("", "bool"))
        switches = [self.node("Switch", head, going) for head in heads]
        for back, result in zip(backs, body(*[running for _, running in switches]), strict=True):
            self.connect(back, self.op("NextIteration", result))
        return [self.op("Exit", done, name=f"exit{index}") for index, (done, _) in enumerate(switches)]


def elements(*dtypes):
    return {"output_types": [*dtypes], "output_shapes": [TensorType()] * len(dtypes)}


def storing(graph, **types):
    """The graph with an `experimental_type` on these nodes."""
    stored = {graph.node_numbers[node]: FullType.parse(text).to_tree() for node, text in types.items()}
    return replace(graph, stored_full_types=stored)


def shuffled(graph, seed):
    order = random.Random(seed).sample(range(len(graph.operators)), len(graph.operators))
    nodes = {old: new for new, old in enumerate(order)}
    tensors = {old: new for new, old in enumerate(t for node in order for t in graph.outputs(node))}
    return replace(
        graph,
        node_names=[graph.node_names[node] for node in order],
        operators=[graph.operators[node] for node in order],
        operands=[tuple(tensors.get(tensor, ABSENT) for tensor in graph.operands[node]) for node in order],
        output_starts=[0, *accumulate(len(graph.outputs(node)) for node in order)],
        tensor_names=[graph.tensor_names[tensor] for tensor in tensors],
        controls={nodes[node]: tuple(map(nodes.get, others)) for node, others in graph.controls.items()},
        inputs={tensors[tensor]: declared for tensor, declared in graph.inputs.items()},
        results=tuple(tensors[tensor] for tensor in graph.results),
        stored_full_types={nodes[node]: tree for node, tree in graph.stored_full_types.items()},
    )


def analysed(graph, **options):
    """Types and diagnostics as text. They must not depend on the order of the nodes."""
    graph = graph.build() if isinstance(graph, Builder) else graph
    first, *others = (
        ({name: str(type_) for name, type_ in result.tensors.items()}, list(map(str, result.diagnostics)))
        for variant in (graph, shuffled(graph, 0), shuffled(graph, 1))
        for result in [infer_full_types(variant, strict=True, **options)]
    )
    assert others == [first, first]
    return first


def types_of(graph, **options):
    """The types of a graph that has nothing to report."""
    types, diagnostics = analysed(graph, **options)
    assert diagnostics == []
    return types


def conflicts_of(graph):
    return [text.removeprefix("error[type-conflict] ") for text in analysed(graph)[1]]
