"""Keeps the cycle collector from walking a large graph again and again while it is built or analysed."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused_collector() -> Iterator[None]:
    """Of overlapping pauses, in any threads, the one that stopped the collector restarts it."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
