"""Deploys a tether at a speed in proportion to its length: tiptilt run deploy.toml --controller 'python3 deploy.py'

It takes over a taut tether. The tilt keeps the tension, and damps the swing about the x axis.
"""

import json
import math
import sys

FINAL_LENGTH_M = 1.1
RATE_PER_S = 0.012
# Toward the end, the speed follows the length that is still to go.
BRAKING_PER_S = 0.5

bench = json.loads(input())["bench"]
mass_kg, (anchor_x, anchor_y) = bench["floater"]["mass_kg"], bench["tether"]["anchor_m"]
print(json.dumps({"log": ["swing_deg"]}), flush=True)

for now in map(json.loads, sys.stdin):
    (x, y), (vx, vy), length_m = now["position_m"], now["velocity_m_s"], now["length_m"]
    swing_rad = math.atan2(y - anchor_y, x - anchor_x)
    cos, sin = math.cos(swing_rad), math.sin(swing_rad)
    outward_m_s2 = now["target_tension_n"] / mass_kg
    sideways_m_s2 = -1.2 * swing_rad * length_m - 1.8 * (vy * cos - vx * sin)
    reply = {
        "seq": now["seq"],
        "accel_m_s2": [outward_m_s2 * cos - sideways_m_s2 * sin, outward_m_s2 * sin + sideways_m_s2 * cos],
        "spool_speed_m_s": min(RATE_PER_S * length_m, BRAKING_PER_S * (FINAL_LENGTH_M - length_m)),
        "log": {"swing_deg": math.degrees(swing_rad)},
    }
    print(json.dumps(reply), flush=True)
