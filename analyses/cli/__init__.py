"""The `monoflow` command: one module for each subcommand, over `model` and `batch`."""

from analyses.cli.dispatch import main

__all__ = ["main"]
