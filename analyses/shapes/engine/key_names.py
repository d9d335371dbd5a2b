"""Second names for a SavedModel's input symbols: `tokens_1` is axis 1 of the input with the key `tokens`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from analyses.diagnostics import OptionError
from analyses.shapes.algebra.statements import Statement, parse_statements
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.naming import identifier

_NAME = re.compile(r"(?<![\w/])\w+(?![\w/]|:\d)")
"""Not a part of a tensor's name."""


def key_names(analysis: Analysis) -> dict[str, dict[str, str]]:
    """For each signature, its symbols by their second names. No symbol has two, and none takes another's."""
    graph, origins = analysis.program.graph, analysis.symbols.origins
    keys: dict[str, set[str]] = {}
    for signature in graph.signatures.values():
        for key, tensor in signature.inputs.items():
            keys.setdefault(tensor, set()).add(key)
    named: dict[str, dict[str, str]] = {tensor: {} for tensor in keys}
    for symbol in analysis.inputs.sizes if keys else ():
        origin = origins[symbol]
        tensor = graph.tensor_names[origin.tensor]
        if len(keys.get(tensor, ())) == 1 and not origin.is_declared:
            name = f"{min(keys[tensor])}_{origin.axis}"
            if name == identifier(name) and name not in origins:
                named[tensor][name] = symbol
    return {
        title: {name: symbol for fed in signature.inputs.values() for name, symbol in named[fed].items()}
        for title, signature in graph.signatures.items()
    }


def respelled(text: str, names: Mapping[str, str]) -> str:
    return _NAME.sub(lambda name: names.get(name[0], name[0]), text) if names else text


def for_each_signature(
    statements: Iterable[Statement], signatures: Sequence[Mapping[str, str]]
) -> Iterator[Statement]:
    """A statement with second names is made of each signature that has them all."""
    for statement in statements:
        used = {name for name in statement.names if any(name in names for names in signatures)}
        texts = [respelled(statement.text, names) for names in signatures if used <= names.keys()]
        if not texts:
            raise OptionError(f"no one signature has all of {', '.join(sorted(used))}")
        for text in dict.fromkeys(texts):
            yield from parse_statements(text)
