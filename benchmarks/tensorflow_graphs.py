"""TensorFlow graphs of any size, written without TensorFlow. A number of nodes is met roughly."""

from collections.abc import Callable, Sequence
from itertools import count

from google.protobuf.message import Message

from graph.tensorflow import message_class

FLOAT, INT32 = 1, 3


class Writer:
    """Adds nodes to a GraphDef, or to one of its functions."""

    def __init__(self, function: Message | None = None) -> None:
        self.graph = message_class("GraphDef")()
        self.graph.versions.producer = 2000
        self._nodes = self.graph.node if function is None else function.node_def
        self._numbers = count()

    def op(self, op: str, *inputs: str, name: str = "", **attrs: int | str | list[int]) -> str:
        """An attribute is a type or a function if its name says so, and otherwise goes by its Python type."""
        node = self._nodes.add(name=name or f"{op}_{next(self._numbers)}", op=op, input=inputs)
        for key, value in attrs.items():
            attr = node.attr.add(key=key).value
            if key in ("Tin", "Tout"):
                attr.list.type.extend(value)
            elif key in ("dtype", "T", "Index"):
                attr.type = value
            elif key == "f":
                attr.func.name = value
            elif isinstance(value, str):
                attr.s = value.encode()
            else:
                setattr(attr, "b" if isinstance(value, bool) else "i", value)
        return node.name

    def placeholder(self, *shape: int) -> str:
        name = self.op("Placeholder", dtype=FLOAT)
        declared = self._nodes[-1].attr.add(key="shape").value.shape
        for size in shape:
            declared.dim.add(size=size)
        return name

    def constant(self, value: int | Sequence[int], *after: str) -> str:
        name = self.op("Const", *(f"^{node}" for node in after), dtype=INT32)
        tensor = self._nodes[-1].attr.add(key="value").value.tensor
        tensor.dtype = INT32
        tensor.tensor_shape.SetInParent()
        if not isinstance(value, int):
            tensor.tensor_shape.dim.add(size=len(value))
        tensor.int_val.extend([value] if isinstance(value, int) else value)
        return name

    def loop(self, x: str, after: Sequence[str], frame: str) -> tuple[str, str, Callable[[str], str]]:
        """Opens a loop that counts to 2. Gives the tensor inside, a pivot, and a function to close it."""
        inside, exits = [], []
        heads = [
            self.op(
                "Merge", self.op("Enter", entry, T=dtype, frame_name=frame), f"{frame}/{port}", T=dtype, N=2
            )
            for port, (entry, dtype) in enumerate([(self.constant(0, *after), INT32), (x, FLOAT)])
        ]
        going = self.op("LoopCond", self.op("Less", heads[0], self.constant(2, heads[0]), T=INT32))
        for head, dtype in zip(heads, (INT32, FLOAT)):
            switch = self.op("Switch", head, going, T=dtype)
            inside.append(self.op("Identity", f"{switch}:1", T=dtype))
            exits.append(self.op("Exit", switch, T=dtype))

        def close(result: str) -> str:
            step = self.op("AddV2", inside[0], self.constant(1, inside[0]), T=INT32)
            self.op("NextIteration", step, name=f"{frame}/0", T=INT32)
            self.op("NextIteration", result, name=f"{frame}/1", T=FLOAT)
            return exits[1]

        return inside[1], inside[0], close

    def nest(self, x: str, axes: Sequence[int]) -> str:
        """A loop inside a loop for each of `axes`, which it grows."""
        opened, after = [], []
        for axis in axes:
            x, pivot, close = self.loop(x, after, f"frame_{next(self._numbers)}")
            opened.append((axis, pivot, close))
            after = [pivot]
        for axis, pivot, close in reversed(opened):
            mean = self.op("Mean", x, self.constant(axis, pivot), T=FLOAT, keep_dims=True)
            x = close(self.op("ConcatV2", x, mean, self.constant(axis, pivot), T=FLOAT, N=2))
        return x


def chain(nodes: int) -> Writer:
    writer = Writer()
    x = writer.placeholder(-1, 8)
    for index in range(nodes):
        x = writer.op(("Relu", "Tanh", "Neg")[index % 3], x, T=FLOAT)
    return writer


def wide_merges(nodes: int) -> Writer:
    """Ten merges, each of a tenth of the nodes."""
    writer = Writer()
    options = writer.placeholder(-1, 8), writer.placeholder(-1, 9)
    for _ in range(10):
        inputs = [writer.op("Relu", options[index % 2], T=FLOAT) for index in range(nodes // 10 - 1)]
        writer.op("Merge", *inputs, T=FLOAT, N=len(inputs))
    return writer


def many_loops(nodes: int) -> Writer:
    """Nests of three loops, one after another. A slice after each makes the sizes known again."""
    writer = Writer()
    x = writer.placeholder(-1, 2, 3, 4, 8)
    for _ in range(nodes // 69):
        x = writer.nest(x, [1, 2, 3])
        x = writer.op(
            "Slice", x, writer.constant([0] * 5), writer.constant([-1, 2, 3, 4, -1]), T=FLOAT, Index=INT32
        )
    return writer


def deep_nest(nodes: int) -> Writer:
    writer = Writer()
    writer.nest(writer.placeholder(-1, 2, 3), [1] + [2] * (nodes // 22))
    return writer


def many_calls(nodes: int) -> Writer:
    writer = Writer()
    function = writer.graph.library.function.add()
    function.signature.name = "layer"
    function.signature.input_arg.add(name="x", type=FLOAT)
    function.signature.output_arg.add(name="y", type=FLOAT)
    body, x = Writer(function), "x"
    for _ in range(3):
        x = body.op("Tanh", x, T=FLOAT) + ":y:0"
    function.ret.add(key="y", value=x)
    x = writer.placeholder(-1, 8)
    for _ in range(nodes):
        x = writer.op("PartitionedCall", x, f="layer", Tin=[FLOAT], Tout=[FLOAT])
    return writer


def frozen(megabytes: int) -> Writer:
    """Dense layers with 4 MB of weights each."""
    writer = Writer()
    x = writer.placeholder(-1, 1024)
    for layer in range(megabytes // 4):
        weight = writer.op("Const", dtype=FLOAT)
        tensor = writer.graph.node[-1].attr.add(key="value").value.tensor
        tensor.dtype, tensor.tensor_content = FLOAT, layer.to_bytes(4) * 1024**2
        for _ in range(2):
            tensor.tensor_shape.dim.add(size=1024)
        x = writer.op("MatMul", x, weight, T=FLOAT)
    return writer


SHAPES_OF_GRAPH: dict[str, Callable[[int], Writer]] = {
    "A chain": chain,
    "Wide merges": wide_merges,
    "Many loops": many_loops,
    "One deep nest of loops": deep_nest,
    "Many calls": many_calls,
}
