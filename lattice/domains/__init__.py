"""Ready-made lattices, and the combinators that build larger ones. `lattice` exports them all."""
