"""One use of a TensorFlow op, written on one line, for the tables of rule tests and for the fuzzer.

    Case("Conv2D", "n h w 3", "3 3 3 8", strides=[1, 2, 2, 1], padding="SAME")

A string is a placeholder's shape, after its dtype if that is not float32: "int64: k 2". Floats are random,
integers 0 and strings "0". "shape: n 3" is the vector [n, 3] and "size: n" the scalar; "shape64" and "size64"
are their int64 forms. A tuple is a list of inputs, a function is called, and anything else is a constant.
"""

import re

from tests.oracle.tensorflow_harness import Input, tf

_SIZE_DTYPES = {"shape": "int32", "size": "int32", "shape64": "int64", "size64": "int64"}
_INFERRING = ("type_attr", "number_attr", "type_list_attr")


class Case:
    """`ops` are siblings that take the same arguments. `open` lists the outputs that are not resolved."""

    def __init__(self, ops, /, *inputs, open=(), **attrs):
        self.ops = ops.split()
        self.inputs = inputs
        self.open = open
        self.attrs = attrs

    def size_names(self):
        axes = [axis for spec in _strings(self.inputs) for axis in _parse(spec)[1]]
        return sorted(set(re.findall(r"[a-z]+", " ".join(map(str, axes)))))

    def placeholders(self):
        """What `build` takes: each placeholder, then for each symbol a vector of that length."""
        specs = [_parse(spec) for spec in _strings(self.inputs)]
        tensors = [Input(axes, dtype, high=1) for dtype, axes in specs if dtype not in _SIZE_DTYPES]
        return tensors + [Input((name,)) for name in self.size_names()]

    def arguments(self, placeholders):
        count = len(placeholders) - len(self.size_names())
        tensors, lengths = iter(placeholders[:count]), dict(zip(self.size_names(), placeholders[count:]))

        def size(axis):
            names = re.findall(r"[a-z]+", str(axis))
            return eval(str(axis), {name: tf.shape(lengths[name])[0] for name in names})

        def argument(spec):
            if isinstance(spec, tuple):
                return [argument(part) for part in spec]
            if not isinstance(spec, str):
                return spec() if callable(spec) else spec
            kind, axes = _parse(spec)
            if kind not in _SIZE_DTYPES:
                return next(tensors)
            sizes = size(*axes) if kind.startswith("size") else tf.stack([size(axis) for axis in axes])
            return tf.cast(sizes, _SIZE_DTYPES[kind])

        return [argument(spec) for spec in self.inputs]

    def build(self, op, *placeholders):
        return apply(op, *self.arguments(placeholders), **self.attrs)


class Family(Case):
    """Ops whose arguments differ. Each takes those of the named inputs and attributes that it has."""

    def __init__(self, ops, /, **named):
        from tensorflow.python.framework import op_def_registry

        self._signatures = {op: op_def_registry.get(op) for op in ops.split()}
        self._names = sorted({arg.name for each in self._signatures.values() for arg in each.input_arg})
        super().__init__(ops, *[named.pop(name) for name in self._names], **named)

    def build(self, op, *placeholders):
        signature, given = self._signatures[op], dict(zip(self._names, self.arguments(placeholders)))
        own = {attr.name for attr in signature.attr} - _inferred(signature)
        attrs = {name: value for name, value in self.attrs.items() if name in own}
        return apply(op, *[given[arg.name] for arg in signature.input_arg], **attrs)


def apply(op, *inputs, **attrs):
    """The flat outputs of an op, also of one that `tf.raw_ops` hides."""
    from tensorflow.python.framework import op_def_library, op_def_registry

    signature = op_def_registry.get(op)
    defaults = [attr.name for attr in signature.attr if attr.HasField("default_value")]
    given = dict(zip((argument.name for argument in signature.input_arg), inputs, strict=True))
    attrs = {name: None for name in defaults if name not in _inferred(signature)} | attrs
    return op_def_library._apply_op_helper(op, name=op.lstrip("_"), **given, **attrs)[2].outputs


def _inferred(signature):
    return {getattr(arg, link) for arg in signature.input_arg for link in _INFERRING}


def _strings(specs):
    for spec in specs:
        if isinstance(spec, tuple):
            yield from _strings(spec)
        elif isinstance(spec, str):
            yield spec


def _parse(spec):
    dtype, _, axes = spec.rpartition(":")
    return dtype or "float32", tuple(int(axis) if axis.isdigit() else axis for axis in axes.split())
