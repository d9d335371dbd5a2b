"""The `monoflow` command: one module for each subcommand, over `model` and `batch`."""

from monoflow.cli.dispatch import main

__all__ = ["main"]
