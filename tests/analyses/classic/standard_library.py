"""Builds and solves the functions of the standard library, and compares their scopes with the compiler's.

`python -m tests.analyses.classic.standard_library` does so for all of it.
"""

import ast
import sysconfig
import warnings
from collections import Counter
from pathlib import Path
from types import CodeType

from analyses import classic
from graph.python import read_file


def source_files():
    root = Path(sysconfig.get_path("stdlib"))
    return sorted(path for path in root.rglob("*.py") if "site-packages" not in path.relative_to(root).parts)


def compiled_functions(path):
    """The code of each function, by name and first line."""
    found, pending = {}, [compile(path.read_bytes(), path, "exec")]
    while pending:
        code = pending.pop()
        found[code.co_name, code.co_firstlineno] = code
        pending += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return found


def check_scope(cfg, code):
    """Comprehensions are left out, since the compiler's treatment of them depends on its version."""
    if not any(isinstance(node, ast.comprehension | ast.AnnAssign) for node in ast.walk(cfg.function)):
        named = {name for name in (*code.co_varnames, *code.co_cellvars) if name.isidentifier()}
        assert cfg.variables == named, cfg
        assert cfg.captured >= set(code.co_cellvars) & named, cfg


def check_file(path):
    """Counts of what was done. A file is skipped only if Python itself refuses it."""
    with warnings.catch_warnings(action="ignore"):
        try:
            codes = compiled_functions(path)
        except (SyntaxError, ValueError):
            return Counter(skipped=1)
        graphs = read_file(path)
    for cfg in graphs:
        function = cfg.function
        if not isinstance(function, ast.Lambda):
            first_line = [*function.decorator_list, function][0].lineno
            if code := codes.get((function.name, first_line)):  # The compiler drops unreachable ones.
                check_scope(cfg, code)
        for analysis in filter(str.islower, classic.__all__):  # the other names are types
            assert len(getattr(classic, analysis)(cfg).before) == len(cfg)
    return Counter(files=1, functions=len(graphs), steps=sum(map(len, graphs)))


if __name__ == "__main__":
    total = Counter()
    for path in source_files():
        try:
            total += check_file(path)
        except Exception as error:
            print(f"{path}: {error!r}")
            total["failures"] += 1
    print(", ".join(f"{total[key]} {key}" for key in ("files", "functions", "steps", "skipped", "failures")))
    raise SystemExit(total["failures"] > 0)
