"""Drive the tiptilt daemon, and load its recordings into pandas."""

from .errors import Faulted, Refused, Stopped, TiptiltError, Unreachable
from .recording import load
from .table import Table
from .types import Run, Sample, Status

__all__ = [
    "Faulted",
    "Refused",
    "Run",
    "Sample",
    "Status",
    "Stopped",
    "Table",
    "TiptiltError",
    "Unreachable",
    "load",
]
