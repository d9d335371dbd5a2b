"""The picture as one HTML file, with its data, its scripts and the dagre layout engine inside."""

import json
from base64 import b64encode
from collections.abc import Set
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template

from monoflow.cli.picture.records import Picture

_SCRIPTS = ("model.js", "scene.js", "layout.js", "drawing.js", "camera.js", "panel.js", "main.js")


def to_html(picture: Picture, opened: Set[int]) -> str:
    """`opened` are the groups that are open at first."""
    assets = files("monoflow.cli.picture") / "assets"
    # Not the minified copy, which lacks the notices that its licences ask for.
    engine = (files("xstatic.pkg.dagre") / "data" / "dagre.js").read_text("utf-8")
    script = "\n".join(['"use strict";', *((assets / name).read_text("utf-8") for name in _SCRIPTS)])
    data = json.dumps(picture._asdict() | {"opened": sorted(opened)}, separators=(",", ":"))
    return Template((assets / "page.html").read_text("utf-8")).substitute(
        title=escape(picture.title),
        style=(assets / "page.css").read_text("utf-8"),
        data=data.replace("<", "\\u003c"),
        engine=engine,
        script=script,
        permitted=" ".join(map(_permit, (engine, script))),
    )


def _permit(script: str) -> str:
    """For the page's content security policy, under which it runs no other script and fetches nothing."""
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
