"""Where TensorFlow's shape functions contradict its kernels. Its import refuses the true shapes there."""

from collections import defaultdict

from graph.ir import Graph, Operator


def _misjudged_ports(operator: Operator) -> tuple[int, ...]:
    if operator.type == "ExtractVolumePatches":
        return (0,)
    if operator.type == "Svd" and not operator.attrs.get("compute_uv"):
        return (1, 2)
    return ()


def disputed_tensors(graph: Graph) -> set[int]:
    """The misjudged tensors with all that follows from them, and handles: some are taken for vectors."""
    readers = defaultdict(list)
    for node, operands in enumerate(graph.operands):
        for tensor in operands:
            readers[tensor].append(node)
    placed = list(zip(graph.output_starts, graph.operators))
    pending = [start + port for start, operator in placed for port in _misjudged_ports(operator)]
    disputed = set(pending)
    while pending:
        for node in readers.pop(pending.pop(), ()):
            pending += [tensor for tensor in graph.outputs(node) if tensor not in disputed]
            disputed.update(graph.outputs(node))
    return disputed | {
        tensor
        for start, operator in placed
        for tensor, dtype in enumerate(operator.output_dtypes, start)
        if dtype == "resource"
    }
