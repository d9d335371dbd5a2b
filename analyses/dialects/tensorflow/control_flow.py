"""TensorFlow's two kinds of control flow: Switch and Merge, and the functional ops."""

from collections.abc import Mapping, Sequence

from analyses.dialects.tensorflow.counted_loops import While, with_exact_sizes
from analyses.framework.control_flow import Structured, call, case, copy, for_loop, merge
from analyses.framework.dialect import Construct, DefaultInput, Primitive
from analyses.framework.expansion_context import Expansion, MalformedError
from analyses.framework.roles import Role


def _if(node: Expansion) -> Sequence[int]:
    bodies = {label: node.body(label) for label in ("else_branch", "then_branch")}
    return node.branch(node.helper("Truth", [node.input(0)]), bodies, node.inputs[1:])


def _while(node: Expansion) -> Sequence[int]:
    test, body = node.body("cond"), node.body("body")
    loop = node.open_loop(node.inputs)
    answer = node.call(test, "cond", loop.carried, loop.pivot)
    if len(answer) != 1:
        raise MalformedError(f"cond must return one result, found {len(answer)}")
    truth = node.helper("Truth", answer)
    done, running = node.switch(loop.pivot, truth)
    results = node.call(body, "body", loop.carried, running)
    node.close_loop(loop, running, results)
    finals = [node.leave(tensor, done) for tensor in loop.carried]
    return with_exact_sizes(node, While(loop.carried, results, truth, done, running), finals)


def _batch_function(node: Expansion) -> Sequence[int]:
    """The function gets the rows of several requests at once, and each request gets its own rows back."""
    count, function = len(node.attrs.texts("Tin")), node.attrs.function("f")
    rows = node.helper("BatchRows", (), node.inputs[:count])
    arguments = [*(node.helper("WithRows", [x], [rows]) for x in node.inputs[:count]), *node.inputs[count:]]
    results = node.call(node.body("f"), function.name, arguments, node.gate)
    return [node.refine("WithRows", result, [node.input(0)]) for result in results]


CONTROL_FLOW: Mapping[str, Construct] = {
    "Identity IdentityN _ListToArray _ArrayToList": copy(),
    "PlaceholderWithDefault": DefaultInput("shape"),
    "Switch RefSwitch _SwitchN": Primitive(Role.SWITCH),
    "Merge RefMerge": merge(),
    "Enter RefEnter": Primitive(Role.ENTER),
    "Exit RefExit": Primitive(Role.EXIT),
    "NextIteration RefNextIteration": Primitive(Role.BACK),
    "LoopCond": Primitive(Role.FORWARD),
    "ControlTrigger": Primitive(Role.TRIGGER),
    "PartitionedCall StatefulPartitionedCall": call("f"),
    "BatchFunction": Structured(_batch_function),
    "If StatelessIf _If": Structured(_if),
    "Case StatelessCase": case("branches"),
    "While StatelessWhile _While": Structured(_while),
    "For": for_loop("body"),
}
