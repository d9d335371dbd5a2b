"""Runs a subcommand over many models: in order, in parallel if asked, and on past a bad file."""

import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from analyses.shapes import ShapeRules
from graph.collector import paused_collector
from monoflow.cli.model import Model
from monoflow.cli.output import CommandError, Status, complain, describe_failure, write
from monoflow.cli.rules import load_rules

Reporter = Callable[[Model], str]
"""Does a subcommand's work on one model, and returns what to print."""

_SUFFIXES = (".pb", ".pbtxt", ".meta", ".onnx")
_SAVED_MODELS = {"saved_model.pb", "saved_model.pbtxt", "saved_model.cpb"}


class _Report(NamedTuple):
    status: Status
    text: str
    """For standard output; or, if the model was unusable, the reason."""


def run_on(
    paths: Sequence[str], args: Namespace, reporter: Reporter, jobs: int = 1, between: str = ""
) -> list[Status]:
    """Prints each model's report, with `between` from one to the next, and returns their statuses."""
    load_rules(args.rules, ShapeRules)  # A bad module is one complaint, not one for each model.
    statuses, separator = [], ""
    with _reports(partial(_report, reporter, args), paths, jobs) as reports:
        for status, text in _with_progress(reports, len(paths)):
            if status is Status.UNUSABLE:
                complain(text)
            else:
                write(separator + text)
                separator = between
            statuses.append(status)
    return statuses


def find_models(paths: Iterable[str]) -> list[str]:
    """The paths, with each folder that is no SavedModel replaced by the models below it, if it has any."""
    return [model for path in paths for model in list(_models_below(path)) or [path]]


def _models_below(path: str) -> Iterator[str]:
    unreadable: list[OSError] = []
    for folder, folders, files in os.walk(path, onerror=unreadable.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if _SAVED_MODELS.isdisjoint(map(str.lower, files)):
            names = (name for name in files if name.lower().endswith(_SUFFIXES) and not name.startswith("."))
            yield from (os.path.join(folder, name) for name in sorted(names))
        else:
            folders.clear()
            yield folder
    yield from (error.filename for error in unreadable)  # Loading it says what is wrong.


def _report(reporter: Reporter, args: Namespace, path: str) -> _Report:
    try:
        with paused_collector():
            model = Model(path, args)
            return _Report(model.status, reporter(model))
    except Exception as error:
        return _Report(Status.UNUSABLE, f"{path}: {describe_failure(error)}")


@contextmanager
def _reports(
    report: Callable[[str], _Report], paths: Sequence[str], jobs: int
) -> Iterator[Iterator[_Report]]:
    workers = _worker_count(jobs, len(paths))
    if workers < 2:
        yield map(report, paths)
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import active_children

    others = set(active_children())
    with ProcessPoolExecutor(workers, initializer=_start_worker) as pool:
        try:
            futures = [pool.submit(report, path) for path in paths]
            yield (futures.pop(0).result() for _ in paths)
        except BrokenProcessPool:
            raise CommandError(
                "a worker process was killed, perhaps for lack of memory; try fewer --jobs"
            ) from None
        except BaseException:
            for worker in set(active_children()) - others:
                worker.terminate()
            raise


def _worker_count(jobs: int, models: int) -> int:
    wanted = min(jobs or os.cpu_count() or 1, models)
    return min(wanted, 61) if sys.platform == "win32" else wanted  # The most that a pool there may have.


def _start_worker() -> None:
    """A worker leaves Ctrl-C to the command, and ends with it, whatever signal ends that."""
    from multiprocessing import parent_process
    from threading import Thread

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()


def _with_progress(reports: Iterator[_Report], total: int) -> Iterator[_Report]:
    """On a terminal, a bar is shown for as long as the next report is awaited."""
    if total < 2 or not sys.stderr.isatty():
        yield from reports
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    console = Console(stderr=True)
    for done in range(total):
        bar = Progress(
            BarColumn(),
            MofNCompleteColumn(),
            "models",
            console=console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            disable=not console.is_interactive,
        )
        bar.add_task("", total=total, completed=done)
        with bar:
            report = next(reports)
        yield report
