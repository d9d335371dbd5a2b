"""The `monoflow` command."""
