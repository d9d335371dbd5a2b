"""Names for tensors inside bodies, such as `loop > body > add:0`.

A name leads through the nodes that hold the bodies. After a node with several, it says which one.
"""

from analyses.flow.program import SEPARATOR, TOP, Instance, Program


def prefix(program: Program, instance: Instance) -> str:
    """What stands before the names of this body's tensors."""
    parts = [""]
    while instance.holder != TOP:
        if len(program.held[instance.holder]) > 1:
            parts.append(instance.label)
        parts.append(program.node_name(instance.holder))
        instance, _ = program.locate(instance.holder)
    return SEPARATOR.join(reversed(parts))


def tensor_place(program: Program, tensor: int) -> str:
    instance, _ = program.locate(program.producer(tensor))
    return prefix(program, instance) + program.tensor_name(tensor)


def find_body(program: Program, place: str) -> tuple[Instance, str]:
    """The innermost body that a name leads to, and the rest of the name. A label may be left out."""
    instance = program.instances[0]
    while place not in instance.graph.tensor_numbers:
        holder, found, rest = place.partition(SEPARATOR)
        number = instance.graph.node_numbers.get(holder)
        bodies = program.held.get(instance.first_node + number) if found and number is not None else None
        if not bodies:
            break
        step, found, after = rest.partition(SEPARATOR)
        if labelled := [body for body in bodies if found and body.label == step]:
            instance, place = labelled[0], after
        else:
            named = (b for b in bodies if step in b.graph.node_numbers or step in b.graph.tensor_numbers)
            instance, place = next(named, bodies[0]), rest
    return instance, place
