"""A run as a list of steps, for analyses that count work or follow the lives of tensors."""

from analyses.shapes.operations.records import Branch, HeldTensors, Loop, Operation, held_tensors

__all__ = ["Branch", "HeldTensors", "Loop", "Operation", "held_tensors"]
