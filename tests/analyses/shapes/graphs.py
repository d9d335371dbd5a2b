"""Control flow as TensorFlow builds it, and short ways to read results."""

from analyses import infer_shapes
from graph import Builder


def shape(result, tensor):
    """A shape with its expressions as text."""
    axes = result.tensors[getattr(tensor, "name", tensor)].shape
    return axes if axes is None else [axis if isinstance(axis, int) else str(axis) for axis in axes]


def codes(result):
    return [(d.severity, d.code, d.node) for d in result.diagnostics]


def infer(b, **options):
    return infer_shapes(b.build(), **options)


def with_inputs(**shapes):
    b = Builder()
    return b, *(b.input(name, "float32", axes) for name, axes in shapes.items())


def coin(b, *after):
    """A predicate that no analysis can know."""
    return b.op("Less", b.op("RandomUniform", b.constant([], "int32"), dtype="float32", after=after), 0.5)


def cond(b, predicate, x, if_true, if_false):
    false, true = b.node("Switch", x, predicate)
    return b.op("Merge", [if_false(false), if_true(true)])


def loop(b, initial, body, test=None):
    """A Switch and Merge loop over a list of tensors."""
    backs = [b.back_edge(x.dtype) for x in initial]
    heads = [b.op("Merge", [b.op("Enter", x, frame_name="f"), back]) for x, back in zip(initial, backs)]
    going = b.op("LoopCond", test(*heads) if test else coin(b, heads[0]))
    ports = [b.node("Switch", head, going) for head in heads]
    for back, result in zip(backs, body(*[inside for _, inside in ports])):
        b.connect(back, b.op("NextIteration", result))
    return [b.op("Exit", done) for done, _ in ports]


def functional_loop(b, x, name, body):
    """A While over one tensor. `body` takes the function's builder and its parameter."""
    test, step = b.function(f"{name}_cond"), b.function(f"{name}_body")
    test.input("x", x.dtype)
    step.returns(body(step, step.input("x", x.dtype)))
    return b.op("While", [x], cond=test.returns(coin(test)), body=step, name=name)


def grow(b, x, axis):
    return b.op("ConcatV2", [x, x], axis)
