"""Random TensorFlow graphs: chains of generated ops, each step run before the next is drawn."""

from functools import cache
from importlib import import_module
from inspect import getmembers, isfunction
from pathlib import Path

from tests.oracle.fuzz import Trial
from tests.oracle.tensorflow_draw import Draw, varying
from tests.oracle.tensorflow_harness import Model, first_steps, succeeded, tf
from tests.oracle.tensorflow_round_trip import faults_of_true_shapes
from tests.oracle.tensorflow_variations import optimized_faults, partial_faults

GUARDED = "guarded"
"""The name scope of ops that may never run."""

_LARGEST = 5_000
_REFUSALS = (ValueError, TypeError, LookupError, ZeroDivisionError, tf.errors.OpError)

tf.debugging.disable_traceback_filtering()  # It wraps every call.


@cache
def generators():
    """Every generator, by `family.name`."""
    found = {}
    for path in sorted(Path(__file__).parent.glob("tensorflow_ops_*.py")):
        module = import_module(f"tests.oracle.{path.stem}")
        for name, function in getmembers(module, isfunction):
            if function.__module__ == module.__name__ and not name.startswith("_"):
                found[f"{path.stem.removeprefix('tensorflow_ops_')}.{name}"] = function
    return found


class Chain:
    """A graph that grows by steps. A step that is refused, or fails in most runs, is taken back."""

    def __init__(self, seed):
        self.draw = Draw(seed)
        self.model = None
        self.outcomes = []
        self.steps = []
        self.results = set()
        self.refused = []
        self._dropped = set()

    def add(self, name, generate, is_last):
        """Until the last step only what later steps may use is watched."""
        g = self.draw
        before = len(g.graph.get_operations())
        try:
            with g.graph.as_default(), g.graph.name_scope(g.name(None)):
                outputs = [*filter(tf.is_tensor, tf.nest.flatten(generate(g), expand_composites=True))]
            model = self._model()
            outcomes = model.execute(watched=None if is_last else [*{tensor.name: 0 for tensor in outputs}])
            errors = [outcome for outcome in outcomes if not isinstance(outcome, dict)]
            if 2 * len(errors) > len(outcomes):
                raise errors[0]
        except _REFUSALS as error:
            self._dropped.update(op.name for op in g.graph.get_operations()[before:])
            self.refused.append((name, " ".join(str(getattr(error, "message", error)).split())))
            if is_last and self.model:
                self.outcomes = self.model.execute()
            return
        self.model, self.outcomes = model, outcomes
        self.steps.append(name)
        for tensor in outputs:
            self.results.add(tensor.name)
            self._offer(tensor)

    def may_fail(self, error):
        """A branch that is never taken, or a loop with no trips, may well hold an op that cannot work."""
        if error["code"] == "contradiction" or GUARDED not in error["node"]:
            return False
        ran = any(f"{error['node']}:0" in run for run in succeeded(self.outcomes))
        return len(error["path"]) > 1 or not ran

    def _model(self):
        g = self.draw
        graph_def = g.graph.as_graph_def()
        for index in reversed(range(len(graph_def.node))):
            if graph_def.node[index].name in self._dropped:
                del graph_def.node[index]
        return Model(
            graph_def,
            {name: shape for name, shape in g.declared.items() if name not in self._dropped and not g.is_odd},
            [{name: a for name, a in feed.items() if name[:-2] not in self._dropped} for feed in g.feeds],
            tuple(name for name in first_steps(g.graph) if name not in self._dropped),
        )

    def _offer(self, tensor):
        """Let later steps use a result, if it is small and has one rank."""
        seen = [run.get(tensor.name) for run in succeeded(self.outcomes)]
        if not all(seen) or tensor.dtype in (tf.variant, tf.resource) or tensor.dtype.is_quantized:
            return
        shapes = [
            run[tensor.name][0].shape if isinstance(run, dict) else seen[0][0].shape for run in self.outcomes
        ]
        small = all(
            tf.TensorShape([size or 1 for size in shape]).num_elements() <= _LARGEST for shape in shapes
        )
        if small and len(set(map(len, shapes))) == 1 and not tensor.dtype.is_complex:
            self.draw.pool.append(self.draw.remember(tensor, [varying(sizes) for sizes in zip(*shapes)]))


def random_graph(seed, only=(), steps=None):
    """`only` names families or generators."""
    table = generators()
    names = [name for name in table if not only or {name, *name.split(".")} & set(only)]
    wrappers = [name for name in names if name.startswith("flow.")]
    chain = Chain(seed)
    for remaining in reversed(range(steps or chain.draw.integer(1, 4))):
        name = chain.draw.choice(*(wrappers if wrappers and chain.draw.flag(0.25) else names))
        chain.add(name, table[name], is_last=not remaining)
    return chain


def trial(seed, only=()):
    """Each graph runs plainly, then annotated and optimised. Every third is analysed in aggressive mode."""
    chain = random_graph(seed, only)
    if not succeeded(chain.outcomes):
        return Trial([], [], chain.refused)
    g, model, options = chain.draw, chain.model, {"aggressive": seed % 3 == 0}
    faults = model.faults(chain.outcomes, chain.may_fail, **options) or optimized_faults(chain, **options)
    if g.hides_ranks or g.flag(0.2):
        faults += faults_of_true_shapes(model.graph_def, g.choice(*succeeded(chain.outcomes)))
    if g.flag(0.3) or any(step.startswith("pitfalls.") for step in chain.steps):
        faults += partial_faults(chain, **options)
    return Trial(chain.steps, faults, chain.refused)


def generator_names():
    return list(generators())


def verdicts(seed, only, trials, steps=None):
    """A graph's steps, and what is said of other shapes."""
    chain = random_graph(seed, only, steps)
    if not succeeded(chain.outcomes):
        return [], []
    return chain.steps, chain.model.verdicts(chain.outcomes, seed=seed, trials=trials)
