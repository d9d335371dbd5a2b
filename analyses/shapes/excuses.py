"""Demands that a kernel makes only of some inputs, or leaves to chance."""

from collections.abc import Iterator
from contextlib import contextmanager

from analyses.shapes.algebra import Condition
from analyses.shapes.algebra.conditions import FALSE, TRUE
from analyses.shapes.call import Call
from analyses.shapes.demands import Caveat, EngineRecord, ShapeError, listener, may_fail, require


@contextmanager
def excused(call: Call, excuse: Condition = TRUE) -> Iterator[None]:
    """Where `excuse` holds, the op may run without what is demanded inside, or it may fail."""
    if excuse.fails:
        yield
        return
    demands, ranks = EngineRecord(), call.ranks
    token = listener.set(demands)
    try:
        yield
    except ShapeError as error:
        demands.append(Caveat(FALSE, error.message))
        unmet = error.message
    else:
        unmet = ""
    finally:
        listener.reset(token)
        call.ranks = ranks
    require(not unmet or excuse, unmet)
    for demand in demands:
        may_fail(demand.reason, unless=demand.condition)
        require(isinstance(demand, Caveat) or excuse | demand.condition, demand.reason)
