"""What every analysis of a model shares. It knows no format and no particular analysis.

A `Dialect` says what an IR's ops mean for control flow and state. `expand` turns a graph into one flat
`Program`, in which each use of a body has nodes of its own and all control flow is a few `Role`s. The driver
solves a `Domain` over it: a lattice, a transfer, and hooks for those roles.

This package is internal. `analyses` and `analyses.dialects` export what is public.
"""
