"""Finds the user's rules for custom ops."""

import os
import sys
from collections.abc import Iterable, Mapping
from functools import cache, reduce
from importlib import import_module
from operator import or_
from pathlib import Path
from typing import Any, TypeVar

from analyses.registry import Registry
from monoflow.cli.output import CommandError

R = TypeVar("R", bound=Registry[Any])


def load_rules(modules: Iterable[str], kind: type[R]) -> R | None:
    """All registries of this kind at the top level of the modules. Later ones win."""
    found = [value for module in modules for value in _names(module).values() if isinstance(value, kind)]
    return reduce(or_, found) if found else None


@cache
def _names(module: str) -> Mapping[str, object]:
    """As with `python FILE` and `python -m`, imports also search the file's folder or the current one."""
    from runpy import run_path

    is_file = module.endswith(".py") or os.sep in module
    sys.path.append(str(Path(module).resolve().parent) if is_file else os.getcwd())
    try:
        names = run_path(module) if is_file else vars(import_module(module))
    except (Exception, SystemExit) as error:
        raise CommandError(f"--rules {module}: {type(error).__name__}: {error}") from None
    if not any(isinstance(value, Registry) for value in names.values()):
        raise CommandError(f"--rules {module}: it has no registry, such as `rules = ShapeRules()`")
    return names
