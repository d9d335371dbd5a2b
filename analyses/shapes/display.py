"""A result as a REPL and a notebook show it, and the wording that the command shares with them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

from analyses.diagnostics import Diagnostic
from analyses.framework.program import SEPARATOR
from analyses.shapes.facts import Fact
from analyses.text import aligned, counted, printable

Path: TypeAlias = tuple[str, ...]

_TEXT_ROWS, _HTML_ROWS = 20, 60
_MAX_DIAGNOSTICS = 10


def as_text(title: str, tensors: Mapping[str, Fact], remarks: Iterable[str]) -> str:
    return "\n".join([printable(title), *aligned(_rows(tensors, _TEXT_ROWS), "  "), *map(printable, remarks)])


def as_html(title: str, tensors: Mapping[str, Fact], remarks: Iterable[str]) -> str:
    rows = "".join(
        f"<tr>{''.join(_element('td', cell) for cell in row)}</tr>" for row in _rows(tensors, _HTML_ROWS)
    )
    paragraphs = "".join(_element("p", remark) for remark in remarks)
    # The classes keep a notebook from typesetting what stands between two dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"{_element('p', title)}<table>{rows}</table>{paragraphs}</div>"
    )


def remarks(
    diagnostics: Sequence[Diagnostic],
    requires: Sequence[str],
    assumes: Sequence[str],
    unchecked: Collection[Path] = (),
) -> list[str]:
    lines = list(map(str, diagnostics[:_MAX_DIAGNOSTICS]))
    if len(diagnostics) > _MAX_DIAGNOSTICS:
        lines.append(f"... and {counted(len(diagnostics) - _MAX_DIAGNOSTICS, 'more diagnostic')}")
    listed = {
        "unchecked": [some_nodes(unchecked)] if unchecked else [],
        "requires": requires,
        "assumes": assumes,
    }
    return lines + [f"{label} {'; '.join(texts)}" for label, texts in listed.items() if texts]


def with_demanders(requires: Sequence[str], required_by: Sequence[Sequence[Path]]) -> list[str]:
    return [f"{condition}  (for {some_nodes(paths)})" for condition, paths in zip(requires, required_by)]


def by_reason(unchecked: Mapping[Path, str]) -> dict[str, list[Path]]:
    """The commonest reason first."""
    groups: dict[str, list[Path]] = {}
    for path, reason in unchecked.items():
        groups.setdefault(reason, []).append(path)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def some_nodes(paths: Collection[Path]) -> str:
    """The first by name, and the number of the others."""
    first = SEPARATOR.join(next(iter(paths)))
    return f"{first} and {counted(len(paths) - 1, 'more node')}" if len(paths) > 1 else first


def _rows(tensors: Mapping[str, Fact], most: int) -> list[tuple[str, str]]:
    """Of many tensors, the first and the last."""
    names = list(tensors)
    shown = names if len(names) <= most else names[: most // 2] + names[-most // 2 :]
    rows = [(name, repr(tensors[name])) for name in shown]
    if len(names) > most:
        rows.insert(most // 2, ("...", f"{len(names) - most:,} more"))
    return rows


def _element(tag: str, text: str) -> str:
    from html import escape  # The command never needs it.

    return f'<{tag} style="text-align: left"><code>{escape(printable(text))}</code></{tag}>'
