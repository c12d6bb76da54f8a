"""What can go wrong."""

from .types import Fault


class TiptiltError(Exception):
    """The base of this package's errors."""


class Unreachable(TiptiltError):
    """No daemon answers."""


class Refused(TiptiltError):
    """The daemon refused a request, or the program its settings. Nothing changed."""

    def __init__(self, code: str, message: str, key: str | None) -> None:
        super().__init__(message)
        self.code = code
        self.key = key


class Stopped(TiptiltError):
    """The table stopped while a script was waiting for it."""


class Faulted(Stopped):
    """A fault stopped the table."""

    def __init__(self, faults: list[Fault]) -> None:
        super().__init__(" ".join(f"{fault['name']}: {fault['advice']}" for fault in faults))
        self.faults = faults
