"""Random numbers, and samplers of candidate classes."""

from analyses.shapes.algebra import at_most, below
from analyses.shapes.call import Call, Output, ShapeRules, like_first
from analyses.shapes.demands import is_empty, may_fail, require, require_rank, same_shape
from analyses.shapes.excuses import excused
from analyses.shapes.facts import Shape
from analyses.shapes.functions import broadcast
from analyses.shapes.patterns import Match, pattern, scalars
from analyses.shapes.tensorflow.checks import taking
from analyses.shapes.tensorflow.operands import integer, vector_sizes
from analyses.shapes.tensorflow.sliding import require_positive

rules = ShapeRules("tensorflow", complete=True)

_MAX_SOBOL_AXES = 21_200
_COMMON_ALGORITHMS = (1,), (3,)


def _require_seed(call: Call) -> int:
    """Input 1 is a seed, or a key with a counter and an algorithm after it. Gives the input that follows."""
    if call.input(1).dtype != "uint64":
        Match(call, "_ [2]")
        return 2
    counter = Match(call, "_ [1] [counter] []")["counter"]
    require(at_most(1, counter), "the counter must not be empty", counter)
    may_fail("most algorithms need a counter of two words", unless=at_most(2, counter))
    if call.constants_if_known(3) not in (None, *_COMMON_ALGORITHMS):
        may_fail("the kernel may not have this algorithm")
    return 4


def _draw(call: Call) -> Shape:
    """Input 0 is the shape."""
    if call.operator.type.startswith("Stateless"):
        _require_seed(call)
    return vector_sizes(call, 0)


@rules.register("RandomUniformInt", "StatelessRandomUniformInt", "StatelessRandomUniformIntV2")
def _draw_integers(call: Call) -> Output:
    shape = _draw(call)
    with excused(call, is_empty(shape)):
        for index in (-2, -1):
            call.shape(index, 0)
        low, high = integer(call, -2), integer(call, -1)
        require(below(low, high), "the range must hold an integer", low, high)
    return shape


@rules.register("StatelessParameterizedTruncatedNormal", "StatelessRandomBinomial", "StatelessRandomPoisson")
@rules.register("StatelessRandomGammaV2", "StatelessRandomGammaV3")
def _draw_with_parameters(call: Call) -> Output:
    parameters, shape = range(_require_seed(call), len(call.inputs)), vector_sizes(call, 0)
    if None in map(call.rank, parameters):
        return shape
    with excused(call, is_empty(shape)):
        each = broadcast(*map(call.shape, parameters))
        require_rank(shape, len(each), or_more=True)
        same_shape(shape[len(shape) - len(each) :], each, what="the last sizes and those of the parameters")
    return shape


@rules.register("ParameterizedTruncatedNormal")
def _draw_by_batch(call: Call) -> Output:
    shape = vector_sizes(call, 0)
    require_rank(shape, 1, or_more=True)
    for index in range(1, 5):
        if call.rank(index):
            Match(call, "_ " * index + "[1|batch]", batch=shape[0])
    return shape


@rules.register("Multinomial", "StatelessMultinomial")
def _draw_classes(call: Call) -> Output:
    match = Match(call, "[batch class] [] [2]?")
    require_positive((match["class"],), "the number of classes")
    return (match["batch"], *call.sizes(1, 1))


@rules.register("StatelessShuffle", "StochasticCastToInt")
def _seeded(call: Call) -> Output:
    _require_seed(call)
    return call.like(0)


@rules.register("SobolSample")
def _sobol(call: Call) -> Output:
    Match(call, "[] [] []")
    points, axes = require_positive(call.sizes(1, 1) + call.sizes(0, 1), "a number of points or axes")
    require(at_most(axes, _MAX_SOBOL_AXES), f"there must be at most {_MAX_SOBOL_AXES} axes", axes)
    call.require_elements(2, 0, 2**31 - 2 - points, "the points must lie within the sequence")
    return (points, axes)


@rules.register("AllCandidateSampler", "UniformCandidateSampler", "LogUniformCandidateSampler")
@rules.register("LearnedUnigramCandidateSampler", "ThreadUnsafeUnigramCandidateSampler")
@rules.register("FixedUnigramCandidateSampler", complete=False)
def _sample_candidates(call: Call) -> list[Output]:
    count = call.attrs.integer("num_sampled")
    classes = call.attrs.integer("range_max", count)
    require(count <= classes or not call.attrs.flag("unique"), "there are too few classes", count, classes)
    call.require_elements(0, 0, classes - 1, "a label must be one of the classes")
    return Match(call, "[batch $num_true]").outputs("[$num_sampled] [batch $num_true] [$num_sampled]")


rules.update(
    {
        """RandomUniform RandomStandardNormal TruncatedNormal NonDeterministicInts StatelessRandomUniform
        StatelessRandomUniformV2 StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2
        StatelessRandomNormal StatelessRandomNormalV2 StatelessTruncatedNormal
        StatelessTruncatedNormalV2""": _draw,
        "RandomGamma RandomPoisson RandomPoissonV2": taking(
            "[_]", pattern("<*draws> [*each] -> [*draws *each]")
        ),
        "RandomShuffle": like_first,
        "StatelessRandomGetKeyCounter": pattern("[2] -> [1] [2]"),
        "StatelessRandomGetKeyCounterAlg": pattern("[2] -> [1] [2] []"),
        "StatelessRandomGetAlg": scalars,
        "ComputeAccidentalHits": pattern("[_ $num_true] [_] -> [hits] [hits] [hits]"),
    }
)
# A generator's state is a variable, whose size these do not read.
rules.update(
    {
        "StatefulStandardNormal": pattern("_ <*shape> -> [*shape]"),
        """StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform StatefulUniformInt
        StatefulUniformFullInt StatefulRandomBinomial""": pattern("_ _ <*shape> -> [*shape]"),
        "RngReadAndSkip": pattern("-> [3]"),
        "RngSkip": scalars,
    },
    complete=False,
)
