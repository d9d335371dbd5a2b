"""Anyone's analysis on a model: `analyses.solve`."""
