"""Small values, carried exactly so that `Shape -> Slice -> Mul -> Pack -> Reshape` loses nothing.

`elements` does arithmetic on one element, `tensors` applies it to facts, and `movement` rearranges them.
"""
