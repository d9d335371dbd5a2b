"""Random numbers, and samplers of candidate classes."""

from analyses.shapes.call import ShapeRules, like_first
from analyses.shapes.patterns import pattern, scalars

rules = ShapeRules("tensorflow")

rules.update(
    {
        """RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal ParameterizedTruncatedNormal
        NonDeterministicInts StatelessRandomUniform StatelessRandomUniformV2 StatelessRandomUniformInt
        StatelessRandomUniformIntV2 StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2
        StatelessRandomNormal StatelessRandomNormalV2 StatelessTruncatedNormal StatelessTruncatedNormalV2
        StatelessParameterizedTruncatedNormal StatelessRandomBinomial StatelessRandomPoisson
        StatelessRandomGammaV2 StatelessRandomGammaV3""": pattern("<*shape> -> [*shape]"),
        "StatefulStandardNormal": pattern("_ <*shape> -> [*shape]"),
        """StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform StatefulUniformInt
        StatefulUniformFullInt StatefulRandomBinomial""": pattern("_ _ <*shape> -> [*shape]"),
        "RandomGamma RandomPoisson RandomPoissonV2": pattern("<*draws> [*each] -> [*draws *each]"),
        "Multinomial StatelessMultinomial": pattern("[batch _] <draws> -> [batch draws]"),
        "RandomShuffle StatelessShuffle StochasticCastToInt": like_first,
        "SobolSample": pattern("<axes> <points> -> [points axes]"),
        "StatelessRandomGetKeyCounter": pattern("[2] -> [1] [2]"),
        "StatelessRandomGetKeyCounterAlg": pattern("[2] -> [1] [2] []"),
        "StatelessRandomGetAlg": scalars,
        "RngReadAndSkip": pattern("-> [3]"),
        "RngSkip": scalars,
        """AllCandidateSampler UniformCandidateSampler LogUniformCandidateSampler FixedUnigramCandidateSampler
        LearnedUnigramCandidateSampler ThreadUnsafeUnigramCandidateSampler""": pattern(
            "[batch $num_true] -> [$num_sampled] [batch $num_true] [$num_sampled]"
        ),
        "ComputeAccidentalHits": pattern("[_ $num_true] [_] -> [hits] [hits] [hits]"),
    }
)
