"""Put your own controller in tiptilt's loop, drive its daemon, and load its recordings into pandas."""

from .env import Env
from .errors import Faulted, Refused, Stopped, TiptiltError, Unreachable
from .recording import load
from .runner import run
from .table import Table
from .trend import load_runs
from .types import LocalRun, Run, Sample, Status

__all__ = [
    "Env",
    "Faulted",
    "LocalRun",
    "Refused",
    "Run",
    "Sample",
    "Status",
    "Stopped",
    "Table",
    "TiptiltError",
    "Unreachable",
    "load",
    "load_runs",
    "run",
]
