"""How an IR tells the framework which of its ops are more than functions of their inputs."""

from collections.abc import Mapping

from frozendict import frozendict

from analyses.framework.roles import Role
from analyses.registry import Registry
from graph import Operator, TensorType

OTHER_OPS = ""
"""In a dialect's table, the key of a construct that answers for all the ops that are not listed."""


class Construct:
    """What an op means for control flow or state. Its subclasses are in `analyses.dialects`.

    Internal: `role`, `for_operator`.
    """

    role: Role | None = None

    def for_operator(self, operator: Operator) -> "Construct | None":
        """What `OTHER_OPS` means for one of them."""
        return self


class Primitive(Construct):
    """An op that plays one role by itself."""

    def __init__(self, role: Role) -> None:
        self.role = role


class AnyRegions(Construct):
    """An ordinary op that is known to run its regions as it likes, so they draw no warning."""


class DefaultInput(Construct):
    """An input that a run need not supply, since it has a default. `shape` names its attribute."""

    def __init__(self, shape: str) -> None:
        self._shape = shape

    def declared(self, operator: Operator) -> TensorType | None:
        shape = operator.attrs.get(self._shape)
        return shape._replace(dtype=operator.output_dtypes[0]) if isinstance(shape, TensorType) else None


class Dialect(Registry[Construct]):
    """The calls, conditionals, loops, merges, copies and accesses of state among the ops of a domain.

    A key of `ops` may name several ops, with spaces between them. `a | b` has the ops of both.

    Internal: `meaning`.
    """

    def __init__(self, domain: str | None = None, ops: Mapping[str, Construct] = frozendict()) -> None:
        super().__init__(domain)
        for names, construct in ops.items():
            if not isinstance(construct, Construct):
                raise TypeError(
                    f"{names!r} must be given a construct such as `dialects.copy()`, not {construct!r}"
                )
            self.register(*names.split() or [OTHER_OPS])(construct)

    def meaning(self, operator: Operator) -> Construct | None:
        """Like `find`, but it also asks what the domain's other ops are."""
        construct = self.find(operator) or self._rules.get((operator.domain, OTHER_OPS), {}).get(0)
        return construct and construct.for_operator(operator)
