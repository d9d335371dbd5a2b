"""The least and greatest elements of integer tensors of any size.

Facts do not carry these, since few tensors are indices. They are worked out backwards from an op that asks.
"""
