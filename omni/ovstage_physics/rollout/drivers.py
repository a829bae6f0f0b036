"""What sends a run its commands: a log, or the user's controller."""

import math
import traceback
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..contract.joints import target_reach
from ..contract.view import StageView
from ..model.cells import FLT_MAX, Array
from ..model.changeset import Quantity
from ..model.command_log import NO_COMMANDS, Channel, CommandLog
from ..model.control import COMMANDS, Orders
from ..model.errors import EngineError, InputError
from ..model.scenario import Controller, Scenario
from ..simulation.pipeline import Driver, Pipeline

_PACKAGE_FOLDER = __file__.rsplit("/", 2)[0]


class _Block(NamedTuple):
    """The channels of one quantity, in the engine's units."""

    quantity: Quantity
    joints: tuple[str, ...]
    instances: tuple[str, ...]
    values: Array  # (rows, axes), with each value carried on to the next
    is_new: Array  # (rows,)


class LogDriver:
    reads_state = False

    def __init__(self, log: CommandLog, stage: StageView) -> None:
        self._log, self._row, self._event = log, 0, 0
        by_quantity = {
            quantity: [channel for channel in log.channels if channel.quantity is quantity] for quantity in COMMANDS
        }
        self._blocks = [_block(log, channels, stage) for channels in by_quantity.values() if channels]
        self.due = 0.0

    def act(self, pipeline: Pipeline) -> None:
        log = self._log
        while self._event < len(log.events) and log.events[self._event].time <= self.due:
            pipeline.commands.give(log.events[self._event].orders)
            self._event += 1
        while self._row < len(log.times) and log.times[self._row] <= self.due:
            for block in (block for block in self._blocks if block.is_new[self._row]):
                pipeline.commands.set(*block[:3], block.values[self._row])
            self._row += 1
        next_row = float(log.times[self._row]) if self._row < len(log.times) else math.inf
        self.due = min(next_row, log.events[self._event].time if self._event < len(log.events) else math.inf)


class ControllerDriver:
    reads_state = True

    def __init__(self, controller: Controller) -> None:
        self._rate, self._calls, self.due = controller.rate, 0, 0.0
        self._controller = controller
        self._control: Callable[[float], object] | None = None

    def act(self, pipeline: Pipeline) -> None:
        pipeline.commands.give(Orders())  # its forces last until its next call
        try:
            self._control = self._control or self._controller.start(pipeline)
            self._control(self.due)
        except EngineError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"The controller failed at {self.due:.3g} s. {user_error(error)}") from error
        self._calls += 1
        self.due = self._calls / self._rate


def driver_for(scenario: Scenario, pipeline: Pipeline) -> Driver:
    if isinstance(scenario.commands, Controller):
        return ControllerDriver(scenario.commands)
    return LogDriver(scenario.commands or NO_COMMANDS, StageView(pipeline.stored_rows))


def user_error(error: BaseException) -> str:
    """An error in the user's code, with the last line of theirs that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        frame
        for frame in frames
        if not frame.filename.startswith((_PACKAGE_FOLDER, "<frozen")) and "site-packages" not in frame.filename
    ]
    place = f"{own[-1].filename}, line {own[-1].lineno}: " if own else ""
    return f"{place}{'' if isinstance(error, InputError) else f'{type(error).__name__}: '}{error}"


def _block(log: CommandLog, channels: list[Channel], stage: StageView) -> _Block:
    quantity, axes = channels[0].quantity, [channel.axis for channel in channels]
    factors = [stage.units.si_factor(quantity, axis.is_angular) for axis in axes]
    is_given = ~np.isnan(np.column_stack([log.channels[channel] for channel in channels]))
    values = (np.column_stack(list(map(log.held, channels))) / factors).clip(-FLT_MAX, FLT_MAX)
    if quantity is Quantity.TARGET_POSITION:
        # PhysX counts an endless hinge's angle within two turns, and takes no target beyond them.
        reach = np.array([target_reach(stage.prim(axis.joint), axis.instance) for axis in axes])
        is_wrapped = (reach == 360) & (np.abs(values) > 360)
        values = np.where(is_wrapped, (values + 360) % 720 - 360, values).clip(-reach, reach)
    joints, instances = zip(*axes, strict=True)
    return _Block(quantity, joints, instances, values, is_given.any(axis=1))
