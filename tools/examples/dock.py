"""Docks on thrusters alone, over a level table: tiptilt run dock.toml --controller 'python3 dock.py'"""

import json
import math
import sys

APPROACH_M_S = 0.02
# It approaches only once the floater is this near to the axis, and points this nearly along it.
CORRIDOR_M, CORRIDOR_RAD = 0.008, math.radians(4)

floater = json.loads(sys.stdin.readline())["bench"]["floater"]
mass_kg = floater["mass_kg"]
inertia_kg_m2 = floater.get("inertia_kg_m2") or mass_kg * floater["diameter_m"] ** 2 / 8
print("{}", flush=True)

for line in sys.stdin:
    now = json.loads(line)
    (x, y), (vx, vy), (to_x, to_y) = now["position_m"], now["velocity_m_s"], now["target_m"]
    yaw = now["yaw_rad"]
    yaw_error = math.remainder(now["target_yaw_rad"] - yaw, math.tau)
    is_lined_up = abs(to_y - y) < CORRIDOR_M and abs(yaw_error) < CORRIDOR_RAD
    speed = min(APPROACH_M_S, 2 * (to_x - x)) if is_lined_up else 0
    force = mass_kg * complex(3 * (speed - vx), 2.25 * (to_y - y) - 3 * vy)
    torque = inertia_kg_m2 * (6 * yaw_error - 5 * now["yaw_rate_rad_s"])
    if now["docked"]:
        force, torque = 0, 0
    # The thrusters turn with the floater.
    force *= complex(math.cos(yaw), -math.sin(yaw))
    reply = {
        "seq": now["seq"],
        "accel_m_s2": [0, 0],
        "force_n": [force.real, force.imag],
        "torque_n_m": torque,
    }
    print(json.dumps(reply), flush=True)
