"""The parts that nodes play in control flow."""

from enum import Enum, auto
from functools import lru_cache
from typing import Final

from graph import CORE, Operator

FLOW: Final = "flow"
"""The domain of the nodes that expansion adds."""


class Role(Enum):
    __hash__ = object.__hash__  # Enum's own is written in Python

    IDENTITY = auto()
    """An ordinary op that returns its input, so two conditionals can be seen to share a predicate."""
    FORWARD = auto()
    """Output `i` is input `i`: a parameter, or a call once it is expanded."""
    TOKEN = auto()
    """Has no data, and is live when all its inputs are."""
    ENTER = auto()
    EXIT = auto()
    BACK = auto()
    """Takes a value to the loop's next iteration."""
    SWITCH = auto()
    """Sends input 0 to the output that input 1 selects. A selector out of range means the last."""
    MERGE = auto()
    """Whichever input is live. It is a loop's head if one of them comes from a BACK node."""
    CHOOSE = auto()
    """Of the inputs after the first, the one that the first selects."""
    TRIGGER = auto()
    """Runs even when its inputs are dead."""
    SUMMARY = auto()
    """A body (attribute `body`) that was not expanded, because the program had grown too large."""
    OPAQUE = auto()
    """A recursive call."""


_TENSORFLOW = {
    "Identity": Role.IDENTITY,
    "LoopCond": Role.FORWARD,
    "ControlTrigger": Role.TRIGGER,
    "_SwitchN": Role.SWITCH,
    **{
        prefix + op: role
        for op, role in [
            ("Enter", Role.ENTER),
            ("Exit", Role.EXIT),
            ("NextIteration", Role.BACK),
            ("Switch", Role.SWITCH),
            ("Merge", Role.MERGE),
        ]
        for prefix in ("", "Ref")
    },
}
_ROLES = {
    "tensorflow": _TENSORFLOW,
    CORE: {"Parameter": Role.FORWARD},
    FLOW: {role.name.title(): role for role in Role},
}


def role_of(operator: Operator) -> Role | None:
    roles = _ROLES.get(operator.domain)
    return roles.get(operator.type) if roles else None


@lru_cache(maxsize=256)
def flow_operator(role: Role, outputs: int = 1) -> Operator:
    return Operator(role.name.title(), FLOW, output_dtypes=(None,) * outputs)
