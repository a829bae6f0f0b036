"""Actuators whose effort is computed before each step, outside the solver, as Isaac Lab's explicit ones are."""

import math
from typing import NamedTuple

import numpy as np

from .cells import Array

# In a private stage's session layer: for each such joint, the last three fields of its Actuator.
LAYER_KEY = "ovstagePhysicsActuators"


class Actuator(NamedTuple):
    """It has its joint's gains and effort limit. Values are in USD's units, with degrees."""

    joint: str
    stall_effort: float = math.inf  # of a DC motor
    free_speed: float = math.inf  # at which that has no effort left
    delay: float = 0  # steps by which its commands are late


def motor_efforts(demands: Array, speeds: Array, limits: Array, stall_efforts: Array, free_speeds: Array) -> Array:
    """A DC motor's effort falls in a straight line with its speed. With an infinite stall effort it is a plain PD."""
    # Past the speed at which the line meets minus the limit, the bound stays there.
    share = speeds / free_speeds
    high = np.minimum(np.maximum(stall_efforts * (1 - share), -limits), limits)
    low = np.minimum(np.maximum(stall_efforts * (-1 - share), -limits), limits)
    efforts: Array = np.minimum(np.maximum(demands, low), high)
    return efforts
