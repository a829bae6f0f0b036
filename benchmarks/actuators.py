"""A control loop with explicit actuators, over the same loop with drives.

actuators.py ROBOT.usd ENV.yaml

The configuration has DC motors, a step of 5 ms and a decimation of 4.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from omni.ovstage_physics import Simulation


def seconds(sim: Simulation) -> float:
    sim.reset()
    robot, started = sim.articulations(), time.process_time()
    stance = robot.joint_positions()
    for step in range(100):
        robot.set_position_targets(stance + 0.1 * np.sin(step / 5) + 1e-4 * robot.joint_velocities())
        sim.step(4, dt=0.005)
    return time.process_time() - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (implicit := Path(folder, "env.yaml")).write_text(
            Path(sys.argv[2]).read_text().replace(":DCMotor", ":ImplicitActuator")
        )
        with (
            Simulation(sys.argv[1], "cpu", isaaclab=sys.argv[2]) as motors,
            Simulation(sys.argv[1], "cpu", isaaclab=implicit) as drives,
        ):
            print(f"{median(seconds(motors) / seconds(drives) for _ in range(31)):.2f} times")
