"""Runs a co-simulation FMU as the external law.

tiptilt run move.toml --controller 'python -m tiptilt.fmu FILE.fmu'
"""

import argparse
import json
import math
import os
import re
import sys
import tempfile
from typing import Any, TextIO

from .errors import TiptiltError
from .types import Json

# The name of each input that an FMU may have, and its place in an observation.
INPUTS: dict[str, tuple[str, int | None]] = {
    "t_s": ("t_s", None),
    "x_m": ("position_m", 0),
    "y_m": ("position_m", 1),
    "vx_m_s": ("velocity_m_s", 0),
    "vy_m_s": ("velocity_m_s", 1),
    "yaw_rad": ("yaw_rad", None),
    "yaw_rate_rad_s": ("yaw_rate_rad_s", None),
    "tension_n": ("tension_n", None),
    "length_m": ("length_m", None),
    "length_rate_m_s": ("length_rate_m_s", None),
    "measured_x_m": ("measured_position_m", 0),
    "measured_y_m": ("measured_position_m", 1),
    "measured_tension_n": ("measured_tension_n", None),
    "target_x_m": ("target_m", 0),
    "target_y_m": ("target_m", 1),
    "target_tension_n": ("target_tension_n", None),
    "target_yaw_rad": ("target_yaw_rad", None),
    "docked": ("docked", None),
}
ACCELERATION = ("accel_x_m_s2", "accel_y_m_s2")
SPOOL_SPEED = "spool_speed_m_s"
FORCE = ("force_x_n", "force_y_n")
TORQUE = "torque_n_m"


class FmuLaw:
    """An FMI 2 or 3 FMU whose real inputs and outputs have the protocol's names, or are mapped to them."""

    def __init__(self, path: str, folder: str, names: dict[str, str], values: dict[str, str]) -> None:
        """`folder` is to unpack it in. `names` gives the protocol's name for a variable of the FMU."""
        try:
            import fmpy  # type: ignore[import-untyped]
        except ImportError:
            raise TiptiltError("FMPy is missing; install this package with its `fmu` extra") from None
        description = fmpy.read_model_description(path)
        if description.coSimulation is None or description.fmiVersion.startswith("1"):
            raise TiptiltError("it is not for co-simulation in FMI 2 or 3; export it as that")
        self._is_fmi3 = description.fmiVersion.startswith("3")
        variables = description.modelVariables
        if unknown := sorted((names.keys() | values.keys()) - {variable.name for variable in variables}):
            raise TiptiltError(f"it has no variable {', '.join(unknown)}")

        def references(causality: str) -> dict[str, int]:
            return {
                names.get(variable.name)
                or re.sub(r"\W+", "_", variable.name, flags=re.ASCII): variable.valueReference
                for variable in variables
                if variable.causality == causality and variable.type in ("Real", "Float64")
                if variable.name not in values and not variable.dimensions
            }

        self._inputs, self._outputs = references("input"), references("output")
        if unfed := sorted(self._inputs.keys() - INPUTS.keys()):
            remedy = f"--set it, or --map it to one of {', '.join(INPUTS)}"
            raise TiptiltError(f"nothing feeds the input {unfed[0]}; {remedy}")
        if missing := [name for name in ACCELERATION if name not in self._outputs]:
            raise TiptiltError(
                f"it has no output {missing[0]}; rename one, or pass --map ITS_NAME={missing[0]}"
            )
        self._logged = [name for name in self._outputs if name not in (*ACCELERATION, SPOOL_SPEED)]
        self._thrust: list[str] = []

        self._fmu = fmpy.instantiate_fmu(fmpy.extract(path, folder), description, "CoSimulation")
        fmpy.simulation.apply_start_values(self._fmu, description, values)
        self._period_s = 0.0
        self._steps = 0

    def answer(self, message: Json) -> Json:
        if message["type"] == "hello":
            self._period_s = message["period_s"]
            if "thrusters" in message["bench"]["floater"]:
                self._thrust = [name for name in self._logged if name in (*FORCE, TORQUE)]
                self._logged = [name for name in self._logged if name not in self._thrust]
            return {"log": self._logged}
        if self._steps == 0:
            self._initialize(message)
        self._feed(message)
        # An observation that was skipped still counts as time.
        while self._steps <= message["seq"]:
            self._fmu.doStep(self._steps * self._period_s, self._period_s)
            self._steps += 1
        read = self._fmu.getFloat64 if self._is_fmi3 else self._fmu.getReal
        outputs = dict(zip(self._outputs, read(list(self._outputs.values())), strict=True))
        thrust = {name: outputs[name] for name in self._thrust}
        return {
            "seq": message["seq"],
            "accel_m_s2": [outputs[name] for name in ACCELERATION],
            SPOOL_SPEED: outputs.get(SPOOL_SPEED),
            "force_n": [thrust.get(name, 0.0) for name in FORCE] if thrust else None,
            TORQUE: thrust.get(TORQUE),
            "log": {name: outputs[name] for name in self._logged if math.isfinite(outputs[name])},
        }

    def close(self) -> None:
        if self._steps:
            self._fmu.terminate()
        self._fmu.freeInstance()

    def _initialize(self, observation: Json) -> None:
        if not self._is_fmi3:
            self._fmu.setupExperiment(startTime=0.0)
        self._fmu.enterInitializationMode()
        self._feed(observation)
        self._fmu.exitInitializationMode()

    def _feed(self, observation: Json) -> None:
        """An input that does not exist on this bench keeps its start value."""
        write = self._fmu.setFloat64 if self._is_fmi3 else self._fmu.setReal
        for name, reference in self._inputs.items():
            field, index = INPUTS[name]
            value: Any = observation.get(field)
            if value is not None:
                write([reference], [float(value) if index is None else value[index]])


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} has no `=`")
    return name, value


def _take_standard_output() -> TextIO:
    """Keeps it for replies, and sends whatever the FMU prints to standard error."""
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    return replies


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tiptilt.fmu", description=__doc__)
    parser.add_argument("file", metavar="FILE.fmu")
    repeated: Json = {"type": _assignment, "action": "append", "default": []}
    parser.add_argument("--map", metavar="VARIABLE=NAME", help="the protocol's name for it", **repeated)
    parser.add_argument("--set", metavar="VARIABLE=VALUE", help="its start value", **repeated)
    arguments = parser.parse_args()

    with _take_standard_output() as replies, tempfile.TemporaryDirectory() as folder:
        try:
            law = FmuLaw(arguments.file, folder, dict(arguments.map), dict(arguments.set))
        except Exception as error:  # noqa: BLE001, since FMPy raises plain exceptions
            sys.exit(f"{arguments.file}: {error}")
        for line in sys.stdin:
            print(json.dumps(law.answer(json.loads(line))), file=replies, flush=True)
        law.close()


if __name__ == "__main__":
    main()
