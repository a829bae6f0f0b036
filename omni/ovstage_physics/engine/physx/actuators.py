"""Running explicit actuators. Their joints keep their gains and targets, and their drives are switched off."""

from collections import deque
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from ...model.actuators import Actuator, motor_efforts
from ...model.cells import Array
from ...model.changeset import Quantity
from ...model.control import COMMANDS, GAINS, JOINT_STATE, TARGETS, Command
from .joints import Joints

_NO_DRIVE = 0.0
_gains_in, _targets_in = itemgetter(*GAINS), itemgetter(*TARGETS)


class Actuators:
    def __init__(self, joints: Joints, actuators: Sequence[Actuator]) -> None:
        self._joints = joints
        self._axes = tuple(actuator.joint for actuator in actuators)
        numbers = np.array([actuator[1:] for actuator in actuators], float)
        self._stall_efforts, free_speeds, delays, self._biases = numbers.T
        self._slopes = np.where(np.isfinite(free_speeds), self._stall_efforts, 0) / free_speeds
        self._delays = delays.astype(int)
        self._earlier: deque[Array] = deque(maxlen=1 + int(delays.max()))  # the targets, the latest first
        self._commands: dict[Quantity, Array] = {}
        self._outdated, self._has_applied = set(COMMANDS), False
        self._at_zero: Array | None = None

    def restart(self) -> None:
        self._earlier.clear()

    def forget(self) -> None:
        """Call before objects may be made or destroyed."""
        self._outdated = set(COMMANDS)

    def written(self, commands: Sequence[Command]) -> None:
        for command in commands:
            self._at_zero = None
            if command.axes == self._axes and command.quantity in TARGETS and not np.isnan(command.values).any():
                self._commands[command.quantity] = command.values
            elif command.quantity in COMMANDS:
                self._outdated.add(command.quantity)

    def act(self) -> None:
        """Call before each step."""
        if self._outdated:
            self._read_commands()
        positions, speeds = self._joints.read(self._axes, JOINT_STATE)
        stiffnesses, dampings, limits = _gains_in(self._commands)
        demands = self._demands_at_zero() - stiffnesses * positions - dampings * speeds
        self._write(motor_efforts(demands, speeds, limits, self._stall_efforts, self._slopes))
        self._has_applied = True

    def withdraw(self) -> None:
        """Puts back the efforts that were sent."""
        if self._has_applied:
            self._has_applied = False
            self._write(self._commands[Quantity.APPLIED_EFFORT])

    def _demands_at_zero(self) -> Array:
        """kp q* + kd v* + the sent effort + the bias. Without a delay, it lasts until the next command."""
        if self._at_zero is None or self._earlier.maxlen != 1:
            targets, speeds, sent = _targets_in(self._commands)
            if self._earlier.maxlen != 1:
                self._earlier.appendleft(np.array([targets, speeds, sent]))
                ages = self._delays.clip(max=len(self._earlier) - 1)
                targets, speeds, sent = np.array(self._earlier)[ages, :, np.arange(len(ages))].T
            stiffnesses, dampings, _ = _gains_in(self._commands)
            self._at_zero = stiffnesses * targets + dampings * speeds + sent + self._biases
        return self._at_zero

    def _read_commands(self) -> None:
        outdated, self._outdated = tuple(sorted(self._outdated)), set()
        self._at_zero = None
        self._commands.update(zip(outdated, np.array(self._joints.read(self._axes, outdated), float), strict=True))
        if not set(GAINS).isdisjoint(outdated):  # a gain brings its drive back
            self._joints.write(Command(Quantity.DRIVE_TYPE, self._axes, np.full(len(self._axes), _NO_DRIVE)))

    def _write(self, efforts: Array) -> None:
        self._joints.write(Command(Quantity.APPLIED_EFFORT, self._axes, efforts))
