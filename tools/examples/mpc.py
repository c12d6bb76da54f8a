"""A model-predictive law that keeps to a speed limit: tiptilt run mpc.toml --controller 'python3 mpc.py'

Needs: pip install numpy osqp scipy
"""

import json
import math
import sys

import numpy as np
import osqp
from scipy import linalg, sparse  # type: ignore[import-untyped, unused-ignore]

STEPS = 40
MAX_SPEED_M_S = 0.04
EFFORT_WEIGHT_S4 = 0.1
SPEED_WEIGHT_S2 = 0.3
# The speed limit is soft, so that noise cannot leave the problem without a solution.
EXCESS_WEIGHT_S2 = 1e5


class Axis:
    """The plan along one axis. Its state is position, velocity, and the two states of the table's lag."""

    def __init__(self, period_s: float, lag_s: float, max_accel_m_s2: float) -> None:
        pole = 2 / lag_s
        continuous = np.diag([1.0, 1.0, 1.0, pole**2], k=1)
        continuous[3, 2:4] = -(pole**2), -2 * pole
        discrete = linalg.expm(continuous * period_s)
        self.a, self.b = discrete[:4, :4], discrete[:4, 4]
        self.state = np.zeros(4)
        self.max_accel_m_s2 = max_accel_m_s2

        # The states to come are `free @ state + forced @ commands`.
        powers = np.array([np.linalg.matrix_power(self.a, step) for step in range(STEPS + 1)])
        self.free = powers[1:].transpose(1, 0, 2)
        self.forced = [linalg.toeplitz(pulse, np.zeros(STEPS)) for pulse in (powers[:-1] @ self.b).T]
        position, speed = self.forced[:2]
        cost = position.T @ position + SPEED_WEIGHT_S2 * speed.T @ speed + EFFORT_WEIGHT_S4 * np.eye(STEPS)

        # The unknowns are the commands, and the excess of speed.
        one, none = np.ones((STEPS, 1)), np.zeros((STEPS, 1))
        bounded = np.block([[np.eye(STEPS), none], [speed, -one], [-speed, -one]])
        self.solver = osqp.OSQP()
        self.solver.setup(
            P=sparse.csc_matrix(linalg.block_diag(cost, EXCESS_WEIGHT_S2)),
            q=np.zeros(STEPS + 1),
            A=sparse.csc_matrix(bounded),
            l=np.repeat([-max_accel_m_s2, -np.inf, -np.inf], STEPS),
            u=np.full(3 * STEPS, np.inf),
            eps_abs=1e-5,
            eps_rel=1e-5,
            # By default it adapts by the wall clock, and a seed would not repeat.
            adaptive_rho_interval=25,
            verbose=False,
        )

    def command_m_s2(self, error_m: float, velocity_m_s: float) -> tuple[float, int]:
        """The first command of the best plan, and the solver's iterations."""
        self.state[:2] = error_m, velocity_m_s
        position, speed = self.free[:2] @ self.state
        slope = self.forced[0].T @ position + SPEED_WEIGHT_S2 * self.forced[1].T @ speed
        upper = [np.full(STEPS, self.max_accel_m_s2), MAX_SPEED_M_S - speed, MAX_SPEED_M_S + speed]
        self.solver.update(q=np.append(slope, 0), u=np.concatenate(upper))
        solution = self.solver.solve(raise_error=False)
        self.state = self.a @ self.state + self.b * solution.x[0]
        return float(solution.x[0]), solution.info.iter


def main() -> None:
    hello = json.loads(input())
    table = hello["bench"]["table"]
    # Both axes at this limit still leave the tilt some room.
    max_accel_m_s2 = 0.5 * 9.81 * math.sin(math.radians(table["max_tilt_deg"]))
    axes = [Axis(hello["period_s"], max(table["lag_s"], 0.01), max_accel_m_s2) for _ in "xy"]
    print(json.dumps({"log": ["iterations"]}), flush=True)

    for now in map(json.loads, sys.stdin):
        errors_m = np.subtract(now["position_m"], now["target_m"])
        commands, iterations = zip(*map(Axis.command_m_s2, axes, errors_m, now["velocity_m_s"]), strict=True)
        reply = {"seq": now["seq"], "accel_m_s2": commands, "log": {"iterations": sum(iterations)}}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
