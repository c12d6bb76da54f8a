"""A PD law that needs no package: tiptilt run move.toml --controller 'python3 pd.py'"""

import json
import math
import sys

for line in sys.stdin:
    message = json.loads(line)
    reply: dict[str, object] = {"log": ["distance_m"]}
    if message["type"] == "observation":
        (x, y), (vx, vy), (to_x, to_y) = message["position_m"], message["velocity_m_s"], message["target_m"]
        reply = {
            "seq": message["seq"],
            "accel_m_s2": [1.2 * (to_x - x) - 1.8 * vx, 1.2 * (to_y - y) - 1.8 * vy],
            "log": {"distance_m": math.hypot(to_x - x, to_y - y)},
        }
    print(json.dumps(reply), flush=True)
