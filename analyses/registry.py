"""A table from ops to the functions that analyse them."""

from collections.abc import Callable, Iterator, Mapping
from typing import Generic, Self, TypeVar

from graph import Operator

Rule = TypeVar("Rule")


class Registry(Generic[Rule]):
    """Rules by domain, op type and version. A registry is a value: `a | b` is a new one in which `b` wins.

    Rules registered with no domain serve an op of that name in any domain.

    Internal: `checked`.
    """

    def __init__(self, domain: str | None = None) -> None:
        self._domain = domain
        self._rules: dict[tuple[str | None, str], dict[int, Rule]] = {}

    def register(self, *ops: str, domain: str | None = None, since: int = 0) -> Callable[[Rule], Rule]:
        """A decorator: the rule serves these ops from version `since` until a later rule's."""

        def add(rule: Rule) -> Rule:
            for op in ops:
                key = self._domain if domain is None else domain, op
                self._rules[key] = self._rules.get(key, {}) | {since: rule}  # merged registries share these
            return rule

        return add

    def update(self, table: Mapping[str, Rule], *, domain: str | None = None, since: int = 0) -> None:
        """Register a table of rules. A key may name several ops, with spaces between them."""
        for ops, rule in table.items():
            self.register(*ops.split(), domain=domain, since=since)(rule)

    def find(self, operator: Operator) -> Rule | None:
        versions = self._rules.get((operator.domain, operator.type)) or self._rules.get((None, operator.type))
        if not versions:
            return None
        for since in sorted(versions, reverse=True):
            if since <= operator.version:
                return versions[since]
        return None

    @classmethod
    def checked(cls, given: object, keyword: str) -> Self:
        """What a caller passed for a keyword that takes such a registry."""
        if not isinstance(given, cls):
            raise TypeError(f"{keyword}= must be a {cls.__name__}, not {type(given).__name__}")
        return given

    def __or__(self, other: Self) -> Self:
        merged = type(self)(self._domain)
        merged._rules = self._rules.copy()
        for key, versions in other._rules.items():
            merged._rules[key] = self._rules[key] | versions if key in self._rules else versions
        return merged

    def __iter__(self) -> Iterator[tuple[str | None, str]]:
        """The domain and type of each op that has a rule."""
        return iter(self._rules)
