"""A model's graph with its facts, as Graphviz DOT or as one HTML page."""

from analyses.cli.picture.composition import compose
from analyses.cli.picture.dot import to_dot
from analyses.cli.picture.folding import opened_groups
from analyses.cli.picture.page import to_html
from analyses.cli.picture.places import find_node

__all__ = ["compose", "find_node", "opened_groups", "to_dot", "to_html"]
