"""TensorFlow's functional ops as roles."""

from collections.abc import Callable, Sequence

from analyses.flow.counting import While, with_exact_sizes
from analyses.flow.holder import Holder, MalformedError


def _call(holder: Holder) -> Sequence[int]:
    function = holder.attrs.function("f")
    return holder.call(holder.body(function), function.name, holder.inputs, holder.gate)


def _if(holder: Holder) -> Sequence[int]:
    bodies = {label: holder.body(holder.attrs.function(label)) for label in ("else_branch", "then_branch")}
    return holder.branch(holder.op("Truth", [holder.input(0)]), bodies, holder.inputs[1:])


def _case(holder: Holder) -> Sequence[int]:
    functions = holder.attrs.functions("branches")
    bodies = {f"branches[{index}]": holder.body(function) for index, function in enumerate(functions)}
    return holder.branch(holder.input(0), bodies, holder.inputs[1:])


def _while(holder: Holder) -> Sequence[int]:
    test, body = (holder.body(holder.attrs.function(label)) for label in ("cond", "body"))
    loop = holder.open_loop(holder.inputs)
    answer = holder.call(test, "cond", loop.carried, loop.pivot)
    if len(answer) != 1:
        raise MalformedError(f"cond must return one result, found {len(answer)}")
    truth = holder.op("Truth", answer)
    done, running = holder.switch(loop.pivot, truth)
    results = holder.call(body, "body", loop.carried, running)
    holder.close_loop(loop, running, results)
    finals = [holder.leave(tensor, done) for tensor in loop.carried]
    return with_exact_sizes(holder, While(loop.carried, results, truth, done, running), finals)


def _for(holder: Holder) -> Sequence[int]:
    loop = holder.open_loop(holder.inputs[3:])
    done, running = holder.switch(loop.pivot, holder.op("Scalar", [], loop.pivot, dtype="bool"))
    arguments = [holder.op("Scalar", [], running, dtype="int32"), *loop.carried]
    body = holder.body(holder.attrs.function("body"))
    holder.close_loop(loop, running, holder.call(body, "body", arguments, running))
    return [holder.leave(tensor, done) for tensor in loop.carried]


EXPANSIONS: dict[str, Callable[[Holder], Sequence[int]]] = {
    **dict.fromkeys(("PartitionedCall", "StatefulPartitionedCall"), _call),
    **dict.fromkeys(("If", "StatelessIf", "_If"), _if),
    **dict.fromkeys(("Case", "StatelessCase"), _case),
    **dict.fromkeys(("While", "StatelessWhile", "_While"), _while),
    "For": _for,
}
