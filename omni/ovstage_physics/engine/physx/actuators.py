"""Running explicit actuators. Their joints keep their gains and targets, and their drives are switched off."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from ...model.actuators import Actuator, motor_efforts
from ...model.cells import Array
from ...model.changeset import Quantity
from ...model.control import COMMANDS, GAINS, JOINT_STATE, TARGETS, Command
from .joints import Joints

_NO_DRIVE = 0.0


class Actuators:
    def __init__(self, joints: Joints, actuators: Sequence[Actuator]) -> None:
        self._joints, self._axes = joints, tuple(one.joint for one in actuators)
        self._stall_efforts, self._free_speeds, delays = np.array([one[1:] for one in actuators], float).T
        self._delays = delays.astype(int)
        self._earlier: deque[Array] = deque(maxlen=1 + int(delays.max()))  # the targets, the latest first
        self._commands: dict[Quantity, Array] = {}
        self._outdated, self._has_applied = set(COMMANDS), False

    def restart(self) -> None:
        self._earlier.clear()

    def written(self, quantities: Sequence[Quantity] = COMMANDS) -> None:
        """Call when commands may have changed."""
        self._outdated.update(quantity for quantity in quantities if quantity in COMMANDS)

    def act(self) -> None:
        """Call before each step."""
        outdated, self._outdated = tuple(sorted(self._outdated)), set()
        positions, speeds, *fresh = self._joints.read(self._axes, (*JOINT_STATE, *outdated))
        if outdated:
            self._commands.update(zip(outdated, np.array(fresh, float), strict=True))
            if not set(GAINS).isdisjoint(outdated):  # a gain brings its drive back
                self._joints.write(Command(Quantity.DRIVE_TYPE, self._axes, np.full(len(self._axes), _NO_DRIVE)))
        stiffnesses, dampings, limits, targets, target_speeds, sent = map(self._commands.__getitem__, COMMANDS)
        if self._earlier.maxlen != 1:
            self._earlier.appendleft(np.array([self._commands[quantity] for quantity in TARGETS]))
            ages = self._delays.clip(max=len(self._earlier) - 1)
            targets, target_speeds, sent = np.array(self._earlier)[ages, :, np.arange(len(ages))].T
        demands = stiffnesses * (targets - positions) + dampings * (target_speeds - speeds) + sent
        efforts = motor_efforts(demands, speeds, limits, self._stall_efforts, self._free_speeds)
        self._joints.write(Command(Quantity.APPLIED_EFFORT, self._axes, efforts))
        self._has_applied = True

    def withdraw(self) -> None:
        """Puts back the efforts that were sent."""
        if self._has_applied:
            self._has_applied = False
            self._joints.write(Command(Quantity.APPLIED_EFFORT, self._axes, self._commands[Quantity.APPLIED_EFFORT]))
