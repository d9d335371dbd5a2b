"""Ops that TensorFlow's optimisers, distribution strategies and training utilities put into graphs."""

from analyses.shapes.algebra import unknown
from analyses.shapes.call import Call, Output, ShapeRules, like_first
from analyses.shapes.facts import Contents, Fact
from analyses.shapes.functions import matmul, with_axis
from analyses.shapes.patterns import pattern, scalars
from analyses.shapes.state import dereferenced
from analyses.shapes.tensorflow.handles import partial_shape, parts

rules = ShapeRules("tensorflow")


def plain_matmul(call: Call) -> Output:
    flags = call.attrs.flag("transpose_a", False), call.attrs.flag("transpose_b", False)
    return matmul(call.shape(0, 2), call.shape(1, 2), *flags)


@rules.register("_ListToArray", "_ArrayToList", complete=True)
def _pass_on(call: Call) -> list[Output]:
    return list(call.inputs)


@rules.register("CompositeTensorVariantFromComponents", complete=True)
def _compose(call: Call) -> Output:
    return Fact("variant", (), None, Contents("composite", tuple(map(dereferenced, call.inputs))))


@rules.register("CompositeTensorVariantToComponents")
def _decompose(call: Call) -> list[Fact]:
    held = parts(call.input(0), "composite")
    return list(held) if tuple([fact.dtype for fact in held]) == call.operator.output_dtypes else []


@rules.register("InfeedDequeue", "OutfeedDequeue", "CollectiveBcastRecv")
def _receive(call: Call) -> Output:
    return partial_shape(call.attrs.tensor_type("shape"))


@rules.register("InfeedDequeueTuple", "OutfeedDequeueTuple")
def _receive_several(call: Call) -> list[Output]:
    return [partial_shape(declared) for declared in call.attrs.tensor_types("shapes")[: call.output_count]]


@rules.register("CollectiveGather", "CollectiveGatherV2", "CollectiveReduceScatterV2")
def _across_replicas(call: Call) -> Output:
    return with_axis(call.shape(0, min_rank=1), 0, unknown())


rules.update(
    {
        "_FusedMatMul": plain_matmul,
        """_UnaryOpsComposition _HostCast _EagerConst XlaSharding CrossReplicaSum
        CollectivePermute NcclAllReduce NcclReduce NcclBroadcast CollectiveReduce
        CollectiveReduceV2 CollectiveReduceV3 CollectiveBcastSend CollectiveBcastSendV2
        CollectiveAllToAllV2 CollectiveAllToAllV3""": like_first,
        "CollectiveBcastRecvV2": pattern("_ _ _ <*shape> -> [*shape]"),
        """GetSessionHandle DeleteSessionTensor InfeedEnqueue InfeedEnqueueTuple OutfeedEnqueue
        OutfeedEnqueueTuple""": scalars,
        "LoadAndRemapMatrix": pattern("-> [$num_rows $num_cols]"),
        "GenerateVocabRemapping": pattern("-> [$num_new_vocab] []"),
    }
)
