"""Assert, which fails where its condition is false."""

from analyses.shapes.call import Call, Outputs, ShapeRules

rules = ShapeRules("tensorflow")


@rules.register("Assert")
def _assert(call: Call) -> Outputs:
    return []
