"""Runs the shape rules over a program on `lattice`'s worklist."""
