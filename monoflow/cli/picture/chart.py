"""Memory along a run, as an SVG chart."""

from collections.abc import Callable, Iterator, Sequence
from html import escape

from analyses.text import counted, printable
from monoflow.cli.picture.labels import clipped

_WIDTH, _HEIGHT = 960, 400
_LEFT, _RIGHT, _TOP, _BOTTOM = 80, 940, 70, 360
_MAX_BARS = 430
_MAX_TICKS = 6


def to_chart(title: str, steps: Sequence[tuple[str, int]], describe: Callable[[int], str]) -> str:
    """`steps` has each node's name and bytes. Where a bar stands for several, it shows the highest."""
    count = min(len(steps), _MAX_BARS)
    parts = [steps[len(steps) * bar // count : len(steps) * (bar + 1) // count] for bar in range(count)]
    bars = [max(part, key=lambda step: step[1]) for part in parts]
    where, peak = max(bars, key=lambda step: step[1], default=("no node", 0))
    tick = 1 << (peak // _MAX_TICKS).bit_length()
    top = (peak // tick + 1) * tick
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" width="{_WIDTH}"'
        ' font-family="system-ui, sans-serif" font-size="12" fill="#475569">',
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="white"/>',
        f'<text x="{_LEFT}" y="28" font-size="15" font-weight="600" fill="#1e293b">{_text(title)}</text>',
        f'<text x="{_LEFT}" y="50">{_text(f"The peak is {describe(peak)}, at {where}")}</text>',
        *_grid(range(0, top + 1, tick), describe),
    ]
    for number, (name, size) in enumerate(bars):
        width, height = (_RIGHT - _LEFT) / count, (_BOTTOM - _TOP) * size / top
        lines.append(
            f'<rect x="{_LEFT + number * width:.2f}" y="{_BOTTOM - height:.2f}" width="{width:.2f}"'
            f' height="{height:.2f}" fill="{"#ea580c" if size == peak else "#38a5dc"}"'
            f' shape-rendering="crispEdges"><title>{_text(f"{describe(size)} at {name}")}</title></rect>'
        )
    caption = f"{counted(len(steps), 'step')}, in the order in which they run"
    lines.append(
        f'<text x="{(_LEFT + _RIGHT) // 2}" y="{_BOTTOM + 24}" text-anchor="middle">{caption}</text>'
    )
    return "\n".join([*lines, "</svg>\n"])


def _grid(levels: range, describe: Callable[[int], str]) -> Iterator[str]:
    for level in levels:
        y = _BOTTOM - (_BOTTOM - _TOP) * level / levels[-1]
        yield f'<path d="M{_LEFT} {y:.1f}H{_RIGHT}" stroke="#dde3ec"/>'
        yield f'<text x="{_LEFT - 8}" y="{y + 4:.1f}" text-anchor="end">{describe(level)}</text>'


def _text(text: str) -> str:
    return escape(clipped(printable(text), 120))
