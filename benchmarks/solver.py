"""Times the solver beside mypyc's, its growth with the input, and the cost of an edit."""

import gc
import random
import time
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import lattice

HEADER = ["| Benchmark | Times | Ratio | Target |", "|---|---|---|---|"]
VARIABLES = 200

Job = Callable[[], object]


def fastest(*jobs: Job, runs: int = 5) -> list[float]:
    """The least processor time of each job. They take turns, so that a busy spell hits them all."""

    def seconds(job: Job) -> float:
        gc.collect()
        start = time.process_time()
        job()
        return time.process_time() - start

    return [min(times) for times in zip(*([seconds(job) for job in jobs] for _ in range(runs)))]


def row(name: str, times: list[float], target: str) -> str:
    slow, fast = times
    return f"| {name} | {slow * 1000:,.2f} ms / {fast * 1000:,.2f} ms | {slow / fast:,.1f} | {target} |"


class Block(NamedTuple):
    copies: list[tuple[int, int]]  # (target, source)
    condition: int  # read by its branch or return
    successors: list[int]

    def live_before_each(self, live: int) -> list[int]:
        """The variables live before each statement, from the last to the first."""
        if len(self.successors) != 1:
            live |= 1 << self.condition
        states = [live]
        for target, source in self.copies[::-1]:
            live = live & ~(1 << target) | 1 << source
            states.append(live)
        return states


def structured_program(size: int) -> list[Block]:
    """Straight code, `if` and `while`, nested up to six deep."""
    rng = random.Random(1)
    blocks: list[Block] = []

    def emit() -> Block:
        copies = [(rng.randrange(VARIABLES), rng.randrange(VARIABLES)) for _ in range(4)]
        blocks.append(Block(copies, rng.randrange(VARIABLES), [len(blocks) + 1]))
        return blocks[-1]

    def statement(depth: int) -> None:
        start, first = len(blocks), emit()
        if depth < 6 and rng.random() < 0.4:
            for _ in range(rng.randint(1, 4)):
                statement(depth + 1)
            if rng.random() < 0.6:
                emit().successors[0] = start
            first.successors.append(len(blocks))

    while len(blocks) < size:
        statement(0)
    emit().successors.clear()
    return blocks


class Liveness:
    def __init__(self, program: list[Block]) -> None:
        self.graph = {number: block.successors for number, block in enumerate(program)}
        self.uses = [block.live_before_each(0)[-1] for block in program]
        self.spared = [block.live_before_each(-1)[-1] for block in program]

    def solve(self) -> lattice.Flow[int, int]:
        bits, uses, spared = lattice.BitSet(range(VARIABLES)), self.uses, self.spared
        return lattice.solve_dense(
            self.graph, bits, lambda n, live: live & spared[n] | uses[n], direction="backward"
        )


def against_mypyc() -> str:
    """Both sides start from the program and end with the live variables before every statement."""
    from mypyc.analysis import dataflow
    from mypyc.ir import ops, rtypes

    program = structured_program(20_000)
    registers = [ops.Register(rtypes.bool_rprimitive) for _ in range(VARIABLES)]
    blocks = [ops.BasicBlock(number) for number in range(len(program))]
    for block, (copies, condition, successors) in zip(blocks, program):
        block.ops += [ops.Assign(registers[target], registers[source]) for target, source in copies]
        match [blocks[number] for number in successors]:
            case [only]:
                block.ops.append(ops.Goto(only))
            case [true, false]:
                block.ops.append(ops.Branch(registers[condition], true, false, ops.Branch.BOOL))
            case _:
                block.ops.append(ops.Return(registers[condition]))
    cfg = dataflow.get_cfg(blocks)

    def theirs() -> dataflow.AnalysisResult[ops.Value]:
        return dataflow.analyze_live_regs(blocks, cfg)

    def ours() -> list[list[int]]:
        after = Liveness(program).solve().after
        return [block.live_before_each(after[number]) for number, block in enumerate(program)]

    bits, before = lattice.BitSet[ops.Value](registers), theirs().before
    if ours() != [[bits.encode(before[block, at]) for at in range(4, -1, -1)] for block in blocks]:
        raise AssertionError("the two solvers disagree")
    del before
    return row("Liveness in 20,000 blocks: mypyc / lattice", fastest(theirs, ours), "at least 3")


def assignments(size: int) -> Job:
    graph, variables = (
        {node: [node + 1] for node in range(size)},
        lattice.PersistentMapLattice(lattice.Flat()),
    )
    return lambda: lattice.solve_dense(graph, variables, lambda node, facts: variables.set(facts, node, node))


def reversed_chain(size: int) -> Job:
    graph = {node: [node + 1] for node in reversed(range(size - 1))}
    return lambda: lattice.solve_dense(graph, lattice.BitSet("x"), lambda _, fact: fact, boundary={0: 1})


def carried_values(count: int) -> Job:
    """Each value becomes a function of both its neighbours, and all start as the same constant but one."""
    operands = {phi: [count + phi] for phi in range(count)}
    operands |= {count + phi: [max(phi - 1, 0), min(phi + 1, count - 1)] for phi in range(count)}
    start = {phi: int(phi == count // 2) for phi in range(count)}
    flat = lattice.Flat[int]()
    return lambda: lattice.solve_sparse(
        operands, flat, lambda _, facts: reduce(flat.join, facts), boundary=start
    )


def growth(name: str, make: Callable[[int], Job], size: int, runs: int) -> str:
    times = fastest(make(size), make(size // 10), runs=runs)
    return row(f"{name}: {size:,} / {size // 10:,}", times, "at most 13")


def local_edits() -> list[str]:
    """The mean over edits at 100 random places, each made and then undone."""
    liveness = Liveness(structured_program(100_000))
    flow, graph, uses = lattice.Incremental(liveness.solve()), liveness.graph, liveness.uses
    places = random.Random(2).sample(range(len(graph) - 1), 100)

    def change_uses() -> None:
        for place in places:
            for _ in range(2):
                uses[place] ^= 1 << place % VARIABLES
                flow.update([place])

    def change_edges() -> None:
        for place in places:
            flow.update(successors={place: [*graph[place], max(place - 3, 0)]})
            flow.update(successors={place: graph[place]})

    scratch, *edits = fastest(liveness.solve, change_uses, change_edges, runs=3)
    if flow.before != liveness.solve().before:
        raise AssertionError("the edited solution differs from a fresh one")
    return [
        row(f"100,000 blocks: from scratch / {edit}", [scratch, seconds / (2 * len(places))], "at least 50")
        for edit, seconds in zip(("one block changed", "one edge added or removed"), edits)
    ]


def rows() -> list[str]:
    """The Markdown rows that go under `HEADER`."""
    return [
        against_mypyc(),
        growth("A chain in reverse order, nodes", reversed_chain, 1_000_000, runs=3),
        growth("One loop, carried values that feed each other", carried_values, 8000, runs=9),
        growth("Persistent maps, assignments in a row", assignments, 8000, runs=9),
        *local_edits(),
    ]


if __name__ == "__main__":
    print(*HEADER, *rows(), sep="\n")
