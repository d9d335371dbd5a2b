"""The one error that reading or building a graph raises."""


class GraphError(ValueError):
    """A model cannot be read, or is not a well-formed graph. The message is one line."""

    def __init__(self, cause: str, *, node: str | None = None, file: str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.node = node
        self.file = file

    def __str__(self) -> str:
        places = [self.file, None if self.node is None else f"node {self.node!r}"]
        return ": ".join([*filter(None, places), self.cause])
