"""Atomic writes: whatever goes wrong, the target is either as it was or complete."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from graph.tensorflow.source import SAVED_MODEL_FILES, model_file
from monoflow.cli.output import CommandError


def is_standard_output(target: Path) -> bool:
    try:
        return os.path.samestat(target.stat(), os.fstat(sys.stdout.fileno())) and not target.is_char_device()
    except OSError:
        return False


def write_file(target: Path, data: bytes) -> None:
    with _writing(target):
        if is_standard_output(target):
            with open(sys.stdout.fileno(), "wb", closefd=False) as output:
                output.write(data)
            sys.stdout = sys.stderr  # The report must not become part of the file.
            return
        if target.exists() and not target.is_file():  # A pipe or a device must not be replaced.
            target.write_bytes(data)
            return
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError("it is read-only")
        with _draft_of(target) as draft, draft.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)


def write_graph(target: Path, data: bytes) -> None:
    """A SavedModel's fingerprint describes the old graph, and TensorFlow loads the model without one."""
    write_file(target, data)
    with _writing(target):
        for file in (target, target.resolve()):
            if file.name.lower() in SAVED_MODEL_FILES:
                file.with_name("fingerprint.pb").unlink(missing_ok=True)


def write_saved_model(source: Path, target: Path, data: bytes) -> None:
    """A copy of the folder `source`, variables and assets included, with `data` as its graph."""
    name = model_file(source).name
    with _writing(target):
        if target.exists() and target.samefile(source):
            write_graph(target / name, data)
            return
        if target.resolve().is_relative_to(source.resolve()):
            raise OSError("it lies inside the SavedModel")
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise FileExistsError("it exists; name a new or empty folder, or the SavedModel itself")
        with _draft_of(target) as draft:
            shutil.copytree(source, draft, copy_function=shutil.copyfile)
            write_graph(draft / name, data)


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    """A path on the target's file system, which takes the target's place if all goes well."""
    target = target.resolve()
    with TemporaryDirectory(prefix=".monoflow-", dir=target.parent) as folder:
        yield Path(folder, "draft")
        if target.is_dir():  # Windows does not replace a folder, even an empty one.
            target.rmdir()
        os.replace(Path(folder, "draft"), target)


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CommandError(f"cannot write {target}: {error.strerror or error}") from None
