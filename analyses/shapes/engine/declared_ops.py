"""Rules for the copies and accesses of state that a dialect declares, where no other rule is given."""

from functools import partial

from analyses.framework.dialect import Construct
from analyses.framework.roles import Role
from analyses.framework.state import Access, Effect
from analyses.shapes.call import Call, Outputs, ShapeRule
from analyses.shapes.facts import UNKNOWN, Fact
from analyses.shapes.state import handle_to


def rule_for(construct: Construct | None) -> ShapeRule | None:
    if construct and construct.role is Role.COPY:
        return lambda call: list(call.inputs)
    if not isinstance(construct, Access):
        return None
    if construct.effect is Effect.ALLOCATE:
        return _allocate
    # State that has a name is also written outside the graph, so nothing is known of what it holds.
    return (
        partial(_access, construct.effect, construct.handles[0]) if construct.handles else lambda call: None
    )


def _allocate(call: Call) -> Outputs:
    name = call.state.shared_name()
    site = call.state.allocate("state", (UNKNOWN,), shared_name=name, outlives_run=bool(name))
    if call.inputs:  # they may be its first contents
        call.state.store(site, site.declared)
    return Fact("resource", (), None, handle_to(site))


def _access(effect: Effect, place: int, call: Call) -> Outputs:
    """Only an access of the whole contents is followed. One with more inputs may take or change a part."""
    handle, others = call.input(place), call.inputs[:place] + call.inputs[place + 1 :]
    if effect is Effect.LOAD:
        return None if others or call.output_count != 1 else list(call.state.read(handle) or ())
    call.state.write(handle, others if effect is Effect.STORE and len(others) == 1 else (UNKNOWN,))
    return None
