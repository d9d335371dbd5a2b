"""Folds a graph into groups that are each small enough to lay out and to read.

Name scopes come first. Where a scope has too many members, or there are no scopes, neighbours form runs.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise, takewhile
from typing import NamedTuple

from monoflow.cli.picture.labels import telling_ops
from monoflow.cli.picture.records import NONE, Group, Picture

MAX_MEMBERS = 40
_SHORTEST_RUN = 12
_SHORTEST_ASIDE = 8
_MOST = 0.75
_SPARSE = 0.25
_MANY_LANDMARKS, _FEW_LANDMARKS = 32, 8
"""The first may leave too many members. The second, with a run in each gap, never does."""
_DEEPEST_SCOPE = 16
_SLASHES = re.compile("/+")


class _Member(NamedTuple):
    """A node, or a group of members. `first` and `last` name its ends."""

    nodes: list[int]
    first: str
    last: str
    members: Sequence[_Member] = ()
    is_run: bool = False


def fold(
    names: Sequence[str],
    ops: Sequence[str],
    edges: Iterable[tuple[int, int]],
    top: Group,
    groups: list[Group],
) -> list[int]:
    """Appends `top` and the groups within it to `groups`. Returns the innermost group of each node."""
    folder = _Folder(names, edges)
    homes = [len(groups)] * len(names)
    pending = [(member, len(groups)) for member in folder.members(range(len(names)), 0)]
    groups.append(top)
    for member, parent in pending:
        if member.members:
            pending += [(inner, len(groups)) for inner in member.members]
            groups.append(_group(member, parent, ops))
        else:
            homes[member.nodes[0]] = parent
    return homes


def _group(member: _Member, parent: int, ops: Sequence[str]) -> Group:
    """The names of single nodes say little, so a run that is mostly of these is labelled by what it does."""
    if not member.is_run:
        return Group(member.first, "scope", parent)
    span = f"{member.first} … {member.last}"
    if 2 * sum(len(inner.nodes) for inner in member.members if inner.members) > len(member.nodes):
        return Group(span, "run", parent)
    return Group(telling_ops(ops[node] for node in member.nodes), "run", parent, span=span)


def opened_groups(picture: Picture, most_boxes: int, outline_boxes: int) -> set[int]:
    """The way to the centre and to errors. Then within `outline_boxes` all, or levels while it is sparse."""
    groups, home = picture.groups, picture.home
    members = Counter(group.parent for group in groups) + Counter(node.group for node in picture.nodes)
    opened, boxes = {home}, members[home]

    def open_all(chosen: Iterable[int], limit: int) -> bool:
        nonlocal boxes
        fresh = set(chosen) - opened
        added = sum(members[group] - 1 for group in fresh)
        if boxes + added > limit:
            return False
        boxes += added
        opened.update(fresh)
        return True

    errors = [node for node, mark in enumerate(picture.node_marks) if mark == "error"]
    for node in errors if picture.centre == NONE else [picture.centre, *errors]:
        way = list(enclosing(groups, picture.nodes[node].group))
        if way[-1] == home:
            open_all(way, most_boxes)
    inner = {number for number, group in enumerate(groups) if [*enclosing(groups, number)][-1] == home}
    if open_all(inner, outline_boxes):
        return opened
    # What cannot be shown whole reads best as an outline, in which scopes say more than runs.
    while boxes < outline_boxes * _SPARSE:
        level = {group for group in inner - opened if groups[group].parent in opened}
        if not open_all({group for group in level if groups[group].kind == "scope"} or level, outline_boxes):
            break
    return opened


def enclosing(groups: Sequence[Group], group: int) -> Iterator[int]:
    """The group and those around it, up to its graph."""
    while group != NONE:
        yield group
        group = groups[group].parent


def _shared(scopes: Sequence[Sequence[str]]) -> list[str]:
    return [parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, zip(*scopes))]


class _Folder:
    def __init__(self, names: Sequence[str], edges: Iterable[tuple[int, int]]) -> None:
        self._paths = [_SLASHES.split(name.strip("/"), _DEEPEST_SCOPE) for name in names]
        self._targets: list[list[int]] = [[] for _ in names]
        for source, target in edges:
            self._targets[source].append(target)
        self._adopt_strays()

    def _adopt_strays(self) -> None:
        """Exporters add nodes with no scope. Each joins the scope that it both reads from and feeds."""
        above: dict[int, list[str]] = {}  # the scope that a node's sources share
        below = [path[:-1] for path in self._paths]
        for node, targets in enumerate(self._targets):
            if (scope := below[node] or above.get(node)) is not None:
                above |= {target: _shared([above.get(target, scope), scope]) for target in targets}
        for node in sorted(above, reverse=True):
            if not below[node]:
                below[node] = _shared([below[target] for target in self._targets[node]])
                self._paths[node][:0] = _shared([above[node], below[node]])

    def members(self, nodes: Sequence[int], depth: int) -> list[_Member]:
        """The members of the scope that these nodes share, whose name has `depth` parts."""
        scopes: dict[str, list[int]] = {}
        members = []
        for node in nodes:
            if depth < len(self._paths[node]):
                scopes.setdefault(self._paths[node][depth], []).append(node)
            else:  # It has the scope's own name.
                members.append(self._leaf(node, depth - 1))
        is_alone = sum(len(inside) > 1 for inside in scopes.values()) == 1
        for name, inside in scopes.items():
            if len(inside) == 1:
                members.append(self._leaf(inside[0], depth))
                continue
            inner = self.members(inside, depth + 1)
            if is_alone and len(inside) > _MOST * len(self._paths):  # Around nearly all, it says nothing.
                members += inner
                continue
            if len(inner) == 1:
                name, inner = f"{name}/{inner[0].first}", list(inner[0].members)
            members.append(_Member(inside, name, name, inner))
        members = self._in_order(members)
        if sum(not member.members for member in members) < (1 - _MOST) * len(nodes):
            members = list(self._set_aside(members))
        landmarks = _MANY_LANDMARKS
        while len(members) > MAX_MEMBERS:
            members, landmarks = list(self._shortened(members, len(nodes) / landmarks)), _FEW_LANDMARKS
        return members

    def _set_aside(self, members: Sequence[_Member]) -> Iterator[_Member]:
        """Runs for the single nodes between scopes, as for a mask, so that scopes stand out."""
        for is_single, alike in groupby(members, lambda member: not member.members):
            stretch = list(alike)
            yield from self._runs(stretch) if is_single and len(stretch) >= _SHORTEST_ASIDE else stretch

    def _shortened(self, members: Sequence[_Member], large: float) -> Iterator[_Member]:
        """Runs between the scopes that have more than `large` nodes, which stay in sight as landmarks."""
        for is_landmark, alike in groupby(members, lambda m: not m.is_run and len(m.nodes) > large):
            stretch = list(alike)
            yield from stretch if is_landmark else self._runs(stretch)

    def _in_order(self, members: Sequence[_Member]) -> list[_Member]:
        """By their middle nodes, except that a single node goes before every member that reads it."""
        middles = {node: member.nodes[len(member.nodes) // 2] for member in members for node in member.nodes}
        for node in sorted((member.nodes[0] for member in members if not member.members), reverse=True):
            middles[node] = min([node, *(middles[t] for t in self._targets[node] if t in middles)])
        return sorted(members, key=lambda m: (middles[m.nodes[0]], bool(m.members), m.nodes[0]))

    def _runs(self, members: Sequence[_Member]) -> Iterator[_Member]:
        for start, end in pairwise(self._cuts(members)):
            run = members[start:end]
            nodes = [node for member in run for node in member.nodes]
            yield _Member(nodes, run[0].first, run[-1].last, run, is_run=True) if run[1:] else run[0]

    def _leaf(self, node: int, depth: int) -> _Member:
        name = "/".join(self._paths[node][depth:])
        return _Member([node], name, name)

    def _cuts(self, members: Sequence[_Member]) -> list[int]:
        """Runs end where the fewest nodes are needed later on, which tends to be between layers."""
        places = {node: place for place, member in enumerate(members) for node in member.nodes}
        changes = [0] * (len(members) + 1)
        for node, place in places.items():
            ends = [place, *(places[target] for target in self._targets[node] if target in places)]
            changes[min(ends) + 1] += 1
            changes[max(ends) + 1] -= 1
        crossing = list(accumulate(changes))
        cuts = [0]
        while len(members) - cuts[-1] > MAX_MEMBERS:
            latest = min(cuts[-1] + MAX_MEMBERS, len(members) - _SHORTEST_RUN)
            cuts.append(min(range(latest, cuts[-1] + _SHORTEST_RUN - 1, -1), key=crossing.__getitem__))
        return [*cuts, len(members)]
