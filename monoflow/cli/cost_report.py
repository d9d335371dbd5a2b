"""The text that `monoflow cost` prints."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from analyses.cost.bounds import names_in
from analyses.shapes import Size
from analyses.shapes.algebra import evaluate, sum_of
from analyses.shapes.display import some_nodes
from analyses.text import aligned, counted, printable
from monoflow.cli.figures import Figures, amount, in_bytes
from monoflow.cli.output import styled
from monoflow.cli.sections import condition_lines, diagnostic_lines, joined, verdict

Unit = Callable[[int], str]

_ROWS = 8
_FEW_SCOPES = 4
_LONGEST_TOTAL, _LONGEST_CELL = 400, 100
_TYPICAL = 64
"""Formulas are put in order by their values at this size."""
_FIGURES = {"macs": "multiply-adds", "peak_bytes": "peak memory", "parameters": "weights"}


class CostReport:
    def __init__(self, figures: Figures) -> None:
        self._figures, self._model, self._cost = figures, figures.model, figures.cost

    def text(self) -> str:
        cost, model, shapes = self._cost, self._model, self._model.shapes
        peak = max(cost.peaks, key=lambda peak: _typical(peak.live_bytes), default=None)
        others = f" (at other sizes the peak may lie at {counted(len(cost.peaks) - 1, 'other node')})"
        ends = {f"input {name}": size for name, size in cost.input_bytes.items()}
        ends |= {f"output {name}": size for name, size in cost.output_bytes.items()}
        sections = [
            list(diagnostic_lines(model)),
            [
                f"{styled(model.path, 'bold')}: {verdict(model)}",
                *self._totals(),
                *condition_lines(dict(zip(shapes.requires, shapes.required_by)), shapes.assumes),
            ],
            _table("Multiply-adds by op", cost.macs_by_op, amount),
            _table("Multiply-adds by name", self._by_scope(), amount),
            _table(f"Live at {' > '.join(peak.path)}{others * (len(cost.peaks) > 1)}", peak.live, in_bytes)
            if peak
            else [],
            _table("Inputs and outputs", ends, in_bytes),
            list(self._caveats()),
        ]
        return "\n".join(joined(lines) for lines in sections if lines)

    def _totals(self) -> list[str]:
        cost = self._cost
        weights = f"{amount(cost.parameters)} in {in_bytes(cost.parameter_bytes)}"
        kinds = [
            ("", f"  {dtype}: {amount(count)} in {in_bytes(size)}")
            for dtype, (count, size) in cost.weights.items()
        ]
        rows = [
            *self._total("macs", cost.macs, amount),
            (_FIGURES["parameters"], weights),
            *(kinds if len(kinds) > 1 else ()),
            *self._total("peak_bytes", cost.peak_bytes, in_bytes),
        ]
        return aligned(rows, "  ")

    def _total(self, figure: str, size: Size, unit: Unit) -> Iterator[tuple[str, str]]:
        effects = {caveat.effect for caveat in self._cost.caveats if caveat.figure == figure}
        note = " (incomplete)" if "omitted" in effects else " (an upper bound)" if effects else ""
        yield _FIGURES[figure], _shown(size, unit, _LONGEST_TOTAL) + note
        if (bound := self._cost.upper_bounds[figure]) not in (None, size):
            yield "", f"  whatever the data, at most {_shown(bound, unit, _LONGEST_TOTAL)}"

    def _by_scope(self) -> dict[str, Size]:
        """At the first depth of names that tells a few apart."""
        nodes = [
            ("/".join(node.path).strip("/").split("/"), node.macs) for node in self._cost.nodes if node.macs
        ]
        scopes: dict[str, list[Size]] = {}
        for depth in range(1, 1 + max([len(parts) for parts, _ in nodes], default=0)):
            scopes = {}
            for parts, macs in nodes:
                scopes.setdefault("/".join(parts[:depth]), []).append(macs)
            if len(scopes) >= _FEW_SCOPES:
                break
        return {name: sum_of(counts) for name, counts in scopes.items()}

    def _caveats(self) -> Iterator[str]:
        groups: dict[tuple[str, str], dict[tuple[str, ...], None]] = {}
        for caveat in self._cost.caveats:
            groups.setdefault((_FIGURES[caveat.figure], caveat.reason), {})[caveat.path] = None
        yield from [styled("Not exact:", "bold")] if groups else ()
        for (figure, reason), paths in list(groups.items())[: 2 * _ROWS]:
            yield printable(f"  {figure}, at {some_nodes(paths)}: {reason}")
        yield from [f"  and {counted(len(groups) - 2 * _ROWS, 'more reason')}"] * (len(groups) > 2 * _ROWS)


def _table(title: str, sizes: Mapping[str, Size | None], unit: Unit) -> list[str]:
    """The largest few, with their shares if all are numbers."""
    ranked: Sequence[tuple[str, Size | None]] = sorted(sizes.items(), key=lambda item: -_typical(item[1]))
    whole = _sum_of_numbers(sizes.values())
    rows = [
        (
            name,
            _shown(size, unit, _LONGEST_CELL),
            f"{size / whole:4.0%}" if whole and isinstance(size, int) else "",
        )
        for name, size in ranked[:_ROWS]
    ]
    if rest := [size for _, size in ranked[_ROWS:]]:
        more = _sum_of_numbers(rest)
        rows.append(
            (f"{len(rest):,} more", unit(more) if more else "", f"{more / whole:4.0%}" if whole else "")
        )
    return [styled(f"{title}:", "bold"), *aligned(rows, "  ")] if rows else []


def _sum_of_numbers(sizes: Iterable[Size | None]) -> int:
    """0 unless all are numbers."""
    numbers = [size if isinstance(size, int) else -1 for size in sizes]
    return 0 if -1 in numbers else sum(numbers)


def _typical(size: Size | None) -> int:
    try:
        return evaluate(size or 0, dict.fromkeys(names_in(size), _TYPICAL))
    except ZeroDivisionError:
        return 0


def _shown(size: Size | None, unit: Unit, longest: int) -> str:
    if isinstance(size, int):
        return unit(size)
    text = "unknown" if size is None else str(size)
    return text if len(text) <= longest else f"{text[:longest]}... (--json has all of it)"
