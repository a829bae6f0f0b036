"""Actuators whose effort is computed before each step, outside the solver, as Isaac Lab's explicit ones are."""

import math
from typing import NamedTuple

import numpy as np

from .cells import Array

# In a private stage's session layer: for each such joint, the numbers of its Actuator.
LAYER_KEY = "ovstagePhysicsActuators"
MOST_DELAY = 10_000


class Actuator(NamedTuple):
    """It has its joint's gains and effort limit. Values are in USD's units, with degrees."""

    joint: str
    stall_effort: float = math.inf  # of a DC motor
    free_speed: float = math.inf  # at which that has no effort left
    delay: float = 0  # steps by which its commands are late
    bias: float = 0  # an effort that is always added


def motor_efforts(demands: Array, speeds: Array, limits: Array, stall_efforts: Array, slopes: Array) -> Array:
    """clip(clip(demand, -stall - slope v, stall - slope v), -limit, limit). A plain PD has an infinite stall effort."""
    # The limit comes last: past the speed at which the line meets it, the bound stays there.
    drag = slopes * speeds
    efforts: Array = demands
    for low, high in ((-stall_efforts - drag, stall_efforts - drag), (-limits, limits)):
        efforts = np.maximum(efforts, low)
        efforts = np.minimum(efforts, high)
    return efforts
