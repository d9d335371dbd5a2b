"""The picture's first graph in Graphviz's DOT language. Model names appear in labels only."""

from collections import Counter
from collections.abc import Iterable, Iterator, Set
from textwrap import wrap

from analyses.text import counted
from monoflow.cli.picture.folding import enclosing
from monoflow.cli.picture.labels import clipped
from monoflow.cli.picture.records import NONE, Picture, Shade, Type

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_LONGEST_LINE = 200
_REMARK_WIDTH = 64
_MAX_LISTED = 3

_BOX_STYLES = {
    "": "",
    "note": "",
    "input": ', fillcolor="#dcfce7", color="#16a34a"',
    "folded": ', shape=box3d, style=filled, fillcolor="#e8eefc"',
    "dead": ', style="rounded,dashed", color="#c4c9d2", fontcolor="#a3aab5"',
    "warning": ', color="#7c3aed", penwidth=2',
    "loss": ', fillcolor="#fef3c7", color="#d97706", penwidth=2',
    "error": ', fillcolor="#fee2e2", color="#dc2626", penwidth=2',
}
_EDGE_STYLES = {
    "failed": ', color="#dc2626", fontcolor="#dc2626", style=dashed',
    "open": ', color="#d97706", fontcolor="#b45309", style=dashed',
    "known": "",
    "dead": ', color="#c4c9d2", fontcolor="#a3aab5"',
}


def to_dot(picture: Picture, opened: Set[int]) -> str:
    """The groups that are not `opened` are one box each."""
    boxes, frames = _boxes(picture, opened)
    lines = [
        "digraph {",
        f"  graph [label={_quoted([picture.title, *picture.summary])}, labelloc=t,"
        ' fontname="Helvetica", fontsize=12, ranksep=0.3, newrank=true];',
        '  node [shape=box, style="rounded,filled", fillcolor=white, color="#64748b", fontname="Helvetica",'
        " fontsize=11];",
        '  edge [color="#64748b", fontname="Helvetica", fontsize=10, arrowsize=0.7];',
        *_statements(picture, frames, picture.home, "  "),
        *_edges(picture, boxes),
    ]
    return "\n".join([*lines, "}\n"])


def _boxes(picture: Picture, opened: Set[int]) -> tuple[dict[int, str], dict[int, list[int | str]]]:
    """The box that stands for each node; and for each open group, its open groups and box statements."""
    boxes, sizes = {}, Counter[int]()
    frames: dict[int, list[int | str]] = {group: [] for group in opened}
    for group in sorted(opened - {picture.home}):
        frames[picture.groups[group].parent].append(group)
    remarks = _remarks(picture)
    for number, node in enumerate(picture.nodes):
        way = list(enclosing(picture.groups, node.group))
        if way[-1:] != [picture.home]:
            continue
        if folded := [group for group in way if group not in opened]:
            boxes[number] = f"g{folded[-1]}"
            sizes[folded[-1]] += 1
        else:
            boxes[number] = f"n{number}"
            cost, fill = _shaded(picture.node_shades.get(number))
            text = [picture.ops[node.op].type, node.name, *cost, *node.lines, *remarks.get(number, ())]
            style = _BOX_STYLES[picture.node_marks[number]] or _BOX_STYLES[node.style] + fill
            frames[node.group].append(f"n{number} [label={_quoted(text)}{style}];")
    for group, size in sizes.items():
        cost, fill = _shaded(picture.group_shades.get(group))
        name, span = picture.groups[group].label, picture.groups[group].span
        label = _quoted(filter(None, [name, span, counted(size, "node"), *cost]))
        style = _BOX_STYLES["folded"] + fill + _BOX_STYLES[picture.group_marks[group]]
        frames[picture.groups[group].parent].append(f"g{group} [label={label}{style}];")
    return boxes, frames


def _shaded(shade: Shade | None) -> tuple[list[str], str]:
    """A line for the box, and its fill as hue, saturation and value."""
    return ([shade.text], f', fillcolor="0.55 {0.7 * shade.depth:.3f} 1"') if shade else ([], "")


def _remarks(picture: Picture) -> dict[int, list[str]]:
    """What is found inside a body is told in the box of its outermost holder."""
    remarks: dict[int, list[str]] = {}
    for finding in picture.findings:
        for node in finding.nodes:
            place = ""
            while (top := [*enclosing(picture.groups, picture.nodes[node].group)][-1]) > picture.home:
                node, place = picture.groups[top].holder, f" {finding.place}"
            remarks.setdefault(node, []).append(f"{finding.title}{place}: {finding.message}")
    return {
        node: [line for remark in listed[:_MAX_LISTED] for line in wrap(remark, _REMARK_WIDTH, max_lines=6)]
        for node, listed in remarks.items()
    }


def _statements(
    picture: Picture, frames: dict[int, list[int | str]], group: int, indent: str
) -> Iterator[str]:
    for member in frames[group]:
        if isinstance(member, str):
            yield indent + member
        elif picture.groups[member].kind == "run":
            yield from _statements(picture, frames, member, indent)
        else:
            yield f"{indent}subgraph cluster_{member} {{"
            label = _quoted([picture.groups[member].label])
            yield f'{indent}  graph [label={label}, labeljust=l, style=rounded, color="#b6c2d9"];'
            yield from _statements(picture, frames, member, indent + "  ")
            yield f"{indent}}}"


def _edges(picture: Picture, boxes: dict[int, str]) -> Iterator[str]:
    """One edge for all the tensors between two boxes. With none, it is a control edge."""
    carried: dict[tuple[str, str], dict[int, Type]] = {}
    for number, target in boxes.items():
        node = picture.nodes[number]
        for tensor in node.inputs:
            if tensor != NONE and (source := boxes.get(picture.tensors[tensor].producer, target)) != target:
                carried.setdefault((source, target), {})[tensor] = picture.types[picture.tensors[tensor].type]
        for control in node.controls:
            if boxes.get(control, target) != target:
                carried.setdefault((boxes[control], target), {})
    for (source, target), types in carried.items():
        if not types:
            yield f"  {source} -> {target} [style=dotted, arrowhead=empty];"
            continue
        labels = [kind.label for kind in types.values()]
        if len(labels) > _MAX_LISTED:
            labels = [counted(len(labels), "tensor")]
        state = min((kind.state for kind in types.values()), key=list(_EDGE_STYLES).index)
        label = _quoted(f" {label}" for label in labels)
        yield f"  {source} -> {target} [label={label}{_EDGE_STYLES[state]}];"


def _quoted(lines: Iterable[str]) -> str:
    return '"' + "\\n".join(clipped(line, _LONGEST_LINE).translate(_ESCAPES) for line in lines) + '"'
