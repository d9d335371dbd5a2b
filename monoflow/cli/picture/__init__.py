"""A model's graph with its facts, as Graphviz DOT or as one HTML page."""

from monoflow.cli.picture.composition import compose
from monoflow.cli.picture.dot import to_dot
from monoflow.cli.picture.folding import opened_groups
from monoflow.cli.picture.page import to_html
from monoflow.cli.picture.places import find_node
from monoflow.cli.picture.shading import Shading

__all__ = ["Shading", "compose", "find_node", "opened_groups", "to_dot", "to_html"]
