"""ONNX's side of `refusals`: a model with its shapes left open, and its weights turned into inputs."""

import graph
from tests.oracle import isolation, refusals
from tests.oracle.onnx_runs import onnx, session_for

isolation.preload(__name__)


def verdicts(model, **options):
    """For a `Model` of the harness. There are none if it takes a sequence or a map."""
    proto, (feed,) = model.proto(), model.feeds(model.runs[-1:]).values()
    body = proto.graph
    if not all(value.type.HasField("tensor_type") for value in body.input):
        return []
    sizing = {name for node in body.node if node.op_type in ("Resize", "Upsample") for name in node.input[1:]}
    for stored in list(body.initializer):
        array = onnx.numpy_helper.to_array(stored)
        if array.ndim and array.dtype.name not in ("int32", "int64") and stored.name not in sizing:
            feed[stored.name] = array
            body.input.append(onnx.helper.make_tensor_value_info(stored.name, stored.data_type, None))
            body.initializer.remove(stored)
    for value in body.input:
        value.type.tensor_type.ClearField("shape")
    return refusals.verdicts(runner, proto.SerializeToString(), graph.from_proto(proto), feed, **options)


def runner(data):
    try:
        session = session_for(data)
    except Exception as error:  # onnxruntime's errors have no narrower base
        refusal = str(error)
        return lambda feed: refusal

    def run(feed):
        try:
            session.run(None, feed)
        except Exception as error:
            return " ".join(str(error).split())[-300:]
        return None

    return run
