"""Small values, carried exactly so that `Shape -> Slice -> Mul -> Pack -> Reshape` loses nothing.

`elements` does arithmetic on one element, `tensors` applies it to facts, and `movement` rearranges them.
A float that comes from sizes is computed by `ratios`, and `rounding` says when it can be relied on.
"""
