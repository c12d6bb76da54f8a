"""Runs a scenario, with a Python function as its controller."""

import json
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .episode import Episode, Setup, concluded
from .errors import TiptiltError
from .link import plain
from .types import Json, LocalRun, Plant

Law = Callable[[Json], Any]


def run(
    scenario: str | Path,
    controller: Law | str | None = None,
    *,
    plant: Plant = "twin",
    bench: str | Path | None = None,
    seed: int = 1,
    overrides: Sequence[str] = (),
    out: str | Path | None = None,
    log: Sequence[str] | None = None,
) -> LocalRun:
    """Plays a scenario to its end. A failed check or a fault is in the summary, not an error.

    `controller` is a command line, or a function from an observation to a reply or to `accel_m_s2` alone.
    `log` names what the function logs. Without it, the names come from one trial call, on the twin.
    """
    setup = Setup(scenario, plant, bench, overrides)
    folder = Path(out) if out else setup.fresh_folder("runs")
    if not callable(controller):
        flags = [f"--seed={seed}", f"--out={folder}", *([f"--controller={controller}"] if controller else [])]
        return _run_alone(setup.command("run", None, *flags), folder)

    tried, first_reply = _try_once(controller, setup, seed) if log is None else (None, {})
    with Episode(setup, seed, folder, log or list(first_reply.get("log") or ())) as episode:
        for message in episode:
            observation = json.loads(message)
            seq = observation["seq"]
            # On the twin the trial saw the same observation, and a law with a state must not see it twice.
            reply = first_reply if message == tried else _as_reply(controller(observation))
            episode.reply(json.dumps({"seq": seq} | reply, default=plain).encode())
        result = episode.result()
        if not episode.hello and result["summary"]["outcome"] == "pass":
            raise TiptiltError(f'{scenario} never used the controller; give a step mode = "external"')
        return result


def _run_alone(command: list[str], folder: Path) -> LocalRun:
    # Unlike `subprocess.run`, this never kills a program that is stopping a table.
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            printed, errors = process.communicate()
        finally:
            process.terminate()
    return concluded(process.returncode, printed, errors.decode(errors="replace"), folder)


def _try_once(law: Law, setup: Setup, seed: int) -> tuple[bytes | None, Json]:
    """The twin's first observation, and the law's reply to it."""
    on_twin = replace(setup, plant="twin", overrides=[*setup.overrides, "plants=[]", "check=[]"])
    with Episode(on_twin, seed, None) as trial:
        message = trial.observe()
    return message, _as_reply(law(json.loads(message))) if message else {}


def _as_reply(returned: Any) -> Json:
    return dict(returned) if isinstance(returned, Mapping) else {"accel_m_s2": returned}
