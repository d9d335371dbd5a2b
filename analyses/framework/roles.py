"""The parts that nodes play in control flow."""

from enum import Enum, auto
from typing import Final

HELPER: Final = "<helper>"
"""The domain of the nodes that expansion adds. No rule of a user's applies to them."""


class Role(Enum):
    __hash__ = object.__hash__  # Enum's own is written in Python

    COPY = auto()
    """An ordinary op whose output `i` is its input `i`."""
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
    """Whichever input is live, and as output 1 its index. It is a loop's head if it reads a BACK node."""
    CHOOSE = auto()
    """Of the inputs after the first, the one that the first selects."""
    TRIGGER = auto()
    """Runs even when its inputs are dead."""
    UNEXPANDED = auto()
    """A call of the body in attribute `body`, left whole because the program had grown too large."""
    RECURSIVE = auto()
    """A call of a body from within itself."""
