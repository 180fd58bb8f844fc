"""W&B's exceptions."""


class Error(ValueError):
    """The base of all that the stand-in raises where W&B would."""

    def __init__(self, message: str = "", *_: object, **__: object) -> None:
        super().__init__(message)
        self.message = message


class UsageError(Error):
    """A call or a setting that W&B does not allow."""
