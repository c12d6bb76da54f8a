"""A scenario as a Gymnasium environment, on any plant."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import NDArray

from .episode import Episode, Setup
from .errors import TiptiltError
from .link import plain
from .types import Json, Plant

Array = NDArray[np.float64]
Arrays = dict[str, Array]

GRAVITY_M_S2 = 9.81
# Wider than any bench, and than a week of seconds.
BOUND = 1e6
# Where each field is in a packed observation, after `seq`.
FIELDS = {
    "t_s": slice(1, 2),
    "position_m": slice(2, 4),
    "velocity_m_s": slice(4, 6),
    "yaw_rad": slice(6, 7),
    "yaw_rate_rad_s": slice(7, 8),
    "tension_n": slice(8, 9),
    "length_m": slice(9, 10),
    "length_rate_m_s": slice(10, 11),
    "measured_position_m": slice(11, 13),
    "measured_tension_n": slice(13, 14),
    "target_m": slice(14, 16),
    "target_tension_n": slice(16, 17),
}
SEQ_BYTES = 8


def minus_distance(observation: Arrays) -> float:
    """The default reward. Without a target, the distance is from the table's centre."""
    return -math.dist(observation["position_m"].tolist(), observation["target_m"].tolist())


class Env(gymnasium.Env[Arrays, Array]):
    """An episode is one run of the scenario, and a step is one period of its external law.

    The action is `accel_m_s2`, followed by `spool_speed_m_s` if `spool` is set, and by `force_n` and
    `torque_n_m` if `thrusters` is. An observation has the protocol's fields as arrays, with zero for what
    does not exist. `reward` is given an observation, with the action that led to it under `action`.
    `randomize` draws each episode's settings.
    Runs are kept under `out`, which on the hardware and the emulator is `runs` by default.
    """

    def __init__(
        self,
        scenario: str | Path,
        *,
        plant: Plant = "twin",
        bench: str | Path | None = None,
        overrides: Sequence[str] = (),
        reward: Callable[[Arrays], SupportsFloat] = minus_distance,
        randomize: Callable[[np.random.Generator], Mapping[str, Any]] | None = None,
        spool: bool = False,
        thrusters: bool = False,
        out: str | Path | None = None,
    ) -> None:
        self._setup = Setup(scenario, plant, bench, overrides)
        self._reward, self._randomize, self._has_spool = reward, randomize, spool
        self._out = out or (None if plant == "twin" else "runs")
        self._episode: Episode | None = None
        self._message = self._padding = b""
        self._last_s = 0.0

        settings = self._setup.merged()
        if all(step.get("mode") != "external" for step in settings.get("step", [])):
            raise TiptiltError(f'{scenario} never asks for an action; give a step mode = "external"')
        limits = [GRAVITY_M_S2 * math.sin(math.radians(settings["table"]["max_tilt_deg"]))] * 2
        limits += [settings["spool"]["max_speed_m_s"]] if spool else []
        if thrusters:
            fitted = settings["floater"].get("thrusters")
            if fitted is None:
                raise TiptiltError("the floater has no thrusters; give it [floater.thrusters]")
            limits += [fitted["max_force_n"], fitted["max_force_n"], fitted["max_torque_n_m"]]
        self.action_space = Box(-np.array(limits), np.array(limits), dtype=np.float64)
        self.observation_space: gymnasium.Space[Any] = Dict(
            {
                name: Box(-BOUND, BOUND, (place.stop - place.start,), np.float64)
                for name, place in FIELDS.items()
            }
        )

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Arrays, Json]:
        """Starts a run. `options` holds its own settings, such as `{"twin.floater.mass_kg": 1.1}`."""
        super().reset(seed=seed)
        self.close()
        run_seed = int(self.np_random.integers(2**32)) if seed is None else seed
        settings = {**(self._randomize(self.np_random) if self._randomize else {}), **(options or {})}
        assignments = [f"{key}={_toml(value)}" for key, value in settings.items()]
        setup = replace(self._setup, overrides=[*self._setup.overrides, *assignments])
        folder = setup.fresh_folder(self._out) if self._out else None
        episode = self._episode = Episode(setup, run_seed, folder, format="f64")
        message = episode.observe()
        if message is None:
            summary = self._finish(episode)["summary"]
            raise TiptiltError(f"the run ended before its first observation: {summary['message']}")
        self._message = message
        self._last_s = episode.hello["duration_s"] - episode.hello["period_s"] + 1e-6
        self._padding = np.full(len(episode.hello["needs"]) + (not self._has_spool), np.nan).tobytes()
        return _unpack(message), {"seed": run_seed}

    def step(self, action: Array) -> tuple[Arrays, float, bool, bool, Json]:
        """A fault terminates the episode, and the scenario's end truncates it. `info` then has `summary`."""
        episode = self._episode
        if episode is None:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset()")
        action = np.asarray(action, np.float64)
        if action.shape != self.action_space.shape:
            raise ValueError(f"an action has the shape {self.action_space.shape}, not {action.shape}")
        # In a packed reply, the logged values come before the thrust.
        table, thrust = action[: 2 + self._has_spool], action[2 + self._has_spool :]
        packed = table.tobytes() + self._padding + thrust.tobytes()
        episode.reply(self._message[:SEQ_BYTES] + packed)
        message = episode.observe()
        self._message = message or self._message
        observation = _unpack(self._message)
        info: Json = {}
        if message is None or observation["t_s"][0] > self._last_s:
            # The run's last observation needs a reply too.
            while message:
                episode.reply(message[:SEQ_BYTES] + packed)
                message = episode.observe()
            info = self._finish(episode)
        has_fault = bool(info) and info["summary"]["outcome"] == "fault"
        reward = float(self._reward(observation | {"action": action}))
        return observation, reward, has_fault, bool(info) and not has_fault, info

    def close(self) -> None:
        """Stops a run that is under way, safely."""
        episode, self._episode = self._episode, None
        if episode is not None:
            episode.close()

    def _finish(self, episode: Episode) -> Json:
        try:
            run = episode.result()
        finally:
            self.close()
        return {"summary": run["summary"]} | ({"folder": run["folder"]} if self._out else {})


def _unpack(message: bytes) -> Arrays:
    numbers = np.frombuffer(message).copy()
    numbers[np.isnan(numbers)] = 0
    return {name: numbers[place] for name, place in FIELDS.items()}


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, default=plain, ensure_ascii=False)
