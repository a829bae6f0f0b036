"""Running explicit actuators. Their joints keep their gains and targets, and their drives are switched off."""

import math
from collections import deque
from collections.abc import Sequence
from operator import itemgetter

import numpy as np
import ovphysx

from ...model.actuators import Actuator, motor_efforts
from ...model.cells import Array
from ...model.changeset import Quantity
from ...model.control import COMMANDS, GAINS, JOINT_STATE, TARGETS, Command
from .joint_bindings import JointBindings
from .joints import Joints
from .objects import Objects
from .robots import built_robots

_NO_DRIVE = 0.0
_gains_in, _targets_in = itemgetter(*GAINS), itemgetter(*TARGETS)


class Actuators:
    def __init__(self, physx: ovphysx.PhysX, objects: Objects, joints: Joints, actuators: Sequence[Actuator]) -> None:
        self._physx, self._objects, self._joints, self._actuators = physx, objects, joints, actuators
        self._axes = tuple(actuator.joint for actuator in actuators)
        numbers = np.array([actuator[2:] for actuator in actuators], float)
        self._stall_efforts, free_speeds, delays, self._biases = numbers.T
        self._slopes = np.where(np.isfinite(free_speeds), self._stall_efforts, 0) / free_speeds
        self._delays = delays.astype(int)
        self._earlier: deque[Array] = deque(maxlen=1 + int(delays.max()))  # the targets, the latest first
        self._commands: dict[Quantity, Array] = {}
        self._outdated, self._has_applied = set(COMMANDS), False
        self._bindings: JointBindings | None = None
        self._at_zero: Array | None = None
        self._steps = 0  # since objects last changed

    def restart(self) -> None:
        self._earlier.clear()

    def forget(self) -> None:
        """Call before objects may be made or destroyed."""
        self._outdated = set(COMMANDS)
        if self._bindings:
            self._bindings.close()
        self._bindings, self._steps = None, 0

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
        if self._steps == 1:  # any sooner, a binding would take a warm-up step of its own
            self._bind()
        self._steps += 1
        positions, speeds = self._bindings.state() if self._bindings else self._joints.read(self._axes, JOINT_STATE)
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

    def _bind(self) -> None:
        """The channel stays in use for device memory, a joint that is not built, and robots that share a root."""
        wanted = set(self._axes)
        robots = [robot for robot in built_robots(self._objects) if not wanted.isdisjoint(robot.axes)]
        is_whole = wanted <= {joint for robot in robots for joint in robot.axes}
        if is_whole and not self._objects.is_on_device and not any("#" in robot.key for robot in robots):
            self._bindings = JointBindings(self._physx, robots, self._actuators)

    def _write(self, efforts: Array) -> None:
        if self._bindings and math.isfinite(efforts @ efforts):
            self._bindings.write_efforts(efforts)
        else:
            self._joints.write(Command(Quantity.APPLIED_EFFORT, self._axes, efforts))
