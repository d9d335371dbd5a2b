"""A result as a REPL and a notebook show it."""

from collections.abc import Iterable, Mapping, Sequence

from analyses.diagnostics import Diagnostic
from analyses.shapes.facts import Fact
from analyses.text import aligned, counted, printable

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


def remarks(diagnostics: Sequence[Diagnostic], requires: Sequence[str], assumes: Sequence[str]) -> list[str]:
    lines = list(map(str, diagnostics[:_MAX_DIAGNOSTICS]))
    if len(diagnostics) > _MAX_DIAGNOSTICS:
        lines.append(f"... and {counted(len(diagnostics) - _MAX_DIAGNOSTICS, 'more diagnostic')}")
    conditions = {"requires": requires, "assumes": assumes}
    return lines + [f"{label} {'; '.join(listed)}" for label, listed in conditions.items() if listed]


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
