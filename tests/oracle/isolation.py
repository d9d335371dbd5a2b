"""Runs kernels in another process, since on odd sizes some of them crash or hang."""

import multiprocessing
import os
from functools import cache

_PATIENCE_SECONDS = 10
_TIMED_OUT, _CRASHED = "the run timed out", "the kernel crashed"
_PRELOADED = []


def failures(runner, model, feeds):
    """For each feed, None or why the run failed. `runner(model)` gives a function from a feed to that."""
    found = []
    while len(found) < len(feeds):
        child, pipe = _worker(os.getpid())
        pipe.send((runner, model, feeds[len(found) :]))
        while len(found) < len(feeds):
            try:
                found.append(pipe.recv() if pipe.poll(_PATIENCE_SECONDS) else _TIMED_OUT)
            except (EOFError, ConnectionError):
                found.append(_CRASHED)
            if found[-1] in (_TIMED_OUT, _CRASHED):
                child.kill()
                _worker.cache_clear()
                break
    return found


def preload(module):
    """Import a runtime once for all workers. It has no effect once the first of them has started."""
    _PRELOADED.append(module)


@cache
def _worker(owner):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    ours, theirs = context.Pipe()
    child = context.Process(target=_serve, args=(theirs,), daemon=True)
    child.start()
    theirs.close()
    ours.recv()  # it is ready
    return child, ours


def _serve(pipe):
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    pipe.send(None)
    while True:
        runner, model, feeds = pipe.recv()
        run = runner(model)
        for feed in feeds:
            pipe.send(run(feed))
