"""What never runs. No rule has looked into it, but a runtime may when it loads the model."""

from collections.abc import Hashable, Iterator
from functools import cache, partial

from analyses.comparison.sides import Side
from analyses.framework.program import Instance
from analyses.shapes.containers import ListContents
from analyses.shapes.facts import MAX_ELEMENTS, Fact
from graph.identity import Digests


def new_dead_code(before: Side, after: Side) -> Iterator[tuple[int, str]]:
    """The second model's nodes that hold or are dead code which the first lacks, and what to say of each."""
    old_form = cache(partial(_body_form, before))
    for body in after.program.instances[1:]:
        if _is_dead(after, body) and _body_form(after, body) not in map(
            old_form, before.program.instances[1:]
        ):
            yield body.holder, f"has a new {body.label} that never runs"
    if new := dict(_dead_nodes(after)):
        old = {form for _, form in _dead_nodes(before)}
        yield from [(node, "is new, and never runs") for node, form in new.items() if form not in old][:1]


def item_dtype(fact: Fact) -> str | None:
    held = ListContents.of(fact)
    return held.item.dtype or held.unset.dtype if held else fact.dtype


def _is_dead(side: Side, body: Instance) -> bool:
    facts = side.facts[body.first_tensor : body.first_tensor + body.graph.output_starts[-1]]
    return bool(facts) and all(fact.dead for fact in facts)


def _digests(body: Instance) -> Digests:
    return Digests(body.graph, lambda data: data.elements(MAX_ELEMENTS))


def _body_form(side: Side, body: Instance) -> object:
    """Its ops and their wiring, the constants that may give sizes, and the types that its node is given."""
    around, holder = side.program.locate(body.holder)
    given = [side.facts[around.first_tensor + x] for x in around.graph.operands[holder] if x >= 0]
    return _digests(body).of_attributes({"": body.graph}), [(item_dtype(fact), fact.rank) for fact in given]


def _dead_nodes(side: Side) -> Iterator[tuple[int, Hashable]]:
    """Those behind a Switch, each with a number for its op and for all that leads to it from live tensors."""
    program, facts = side.program, side.facts
    digests, forms = _digests(program.instances[0]), dict[int, int]()
    bodies = {body for body in program.instances if not _is_dead(side, body)}

    def operand(tensor: int) -> Hashable:
        if (node := program.producer(tensor)) in forms:
            return forms[node], tensor - program.starts[node]
        live = [facts[source] for source in program.sources(tensor) or [tensor]]
        return tuple([fact.map_sizes(lambda size: None) for fact in live])

    for node in program.schedule.order:
        outputs, operator = program.outputs(node), program.operators[node]
        is_dead = bool(outputs) and all(facts[tensor].dead for tensor in outputs)
        if is_dead and node not in program.helpers and program.locate(node)[0] in bodies:
            given = [operand(tensor) for tensor in program.data(node) if tensor >= 0]
            form = operator.type, digests.of_attributes(operator.attrs), *given
            forms[node] = hash(form)
            yield node, form
