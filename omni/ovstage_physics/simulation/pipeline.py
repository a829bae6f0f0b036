"""Loading a stage into an engine, keeping the two in step, and stepping."""

import math
import os
from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import pairwise
from typing import Protocol, Self, TypeAlias

from pxr import Usd

from ..contract import scene
from ..contract.view import StageView
from ..engine.interface import Engine, Placement
from ..model import actuators, names
from ..model.cells import Array
from ..model.collector import collector_paused
from ..model.command_log import channel_of
from ..model.control import JOINT_STATE, BodyState, Command, Orders
from ..model.edits import Edit, Route, SyncReport
from ..model.errors import EngineError, InputError
from ..model.options import Device, Mode
from ..model.progress import reported
from ..model.rows import Row, Rows
from ..model.transforms import world_matrix
from ..populate.notices import Notices, Watcher
from ..populate.population import Population
from ..usd.open_stage import open_stage
from ..workers.interpreter import Worker
from .coroutines import Coroutine, at_once, blocking_call
from .diagnosis import Diagnosis
from .gpu_probes import self_check
from .history import History
from .nan_watch import NanWatch
from .signals import HeldSignals
from .snapshot import snapshot
from .startup import start_engine
from .synchroniser import Synchroniser

FRAME = 1 / 60
_MOST_STEPS_AT_ONCE = 600
_MOST_DRIVEN_AT_ONCE = 60
_SOON = 1e-3  # of a substep. What is due within that is due now
_NOTHING = SyncReport()
_CLOSED = "This Simulation is closed. Make a new one."

StageOrPath: TypeAlias = Usd.Stage | str | os.PathLike[str]


class Driver(Protocol):
    """A source of commands, which acts between two substeps."""

    due: float  # the seconds since the reset at which it next acts
    reads_state: bool  # so the steps before it must have been taken

    def act(self, pipeline: "Pipeline") -> None: ...


class Pipeline:
    """A stage, its rows and the engine that runs them. `Simulation` is its public face."""

    def __init__(self, synchroniser: Synchroniser, engine: Engine, watcher: Watcher, mode: Mode) -> None:
        self.stage: Usd.Stage = synchroniser.population.stage
        self.mode = mode
        self.worker: bool | Worker = False  # as it was asked for
        self.synchroniser, self.commands, self.robots = synchroniser, synchroniser.commands, synchroniser.robots
        self.before_next_step: list[Callable[[], None]] = []
        self.moment = 0  # goes up whenever the engine's state may have changed
        self.diagnosis = Diagnosis(synchroniser, engine)
        self.time = 0.0
        self.remainder = 0.0  # the seconds of the frames so far that made no whole substep
        self.recent_edits: deque[Edit] = deque(maxlen=200)
        self.played_edits: set[Edit] = set()  # what time samples changed during the last call of step
        self.nan_watch = NanWatch()
        self.history = History(self.snapshot)
        self.driver: Driver | None = None  # until the next reset
        self._is_driving = False
        self.revision = 0  # goes up with each sync that has edits of the user's
        self._engine: Engine | None = engine
        self._origin: float | None = None  # the stage's time, in seconds, at our time zero. By default its start
        self._watcher = watcher
        self._is_cut_short = False  # an exception has left a sync half done
        self._unread = SyncReport()  # of a sync that was interrupted before it could return
        self.rate = scene.step_rate(self.stored_rows)

    @classmethod
    def load(
        cls,
        source: StageOrPath,
        device: str,
        mode: str,
        isolated: bool | Worker,
        *,
        contacts: bool | int = False,
        threads: int | None = None,
    ) -> Self:
        with collector_paused(), reported("Loading the stage"):
            return at_once(cls.load_coroutine(source, device, mode, isolated, contacts=contacts, threads=threads))

    @classmethod
    def load_coroutine(
        cls,
        source: StageOrPath,
        device: str,
        mode: str,
        isolated: bool | Worker,
        *,
        contacts: bool | int = False,
        threads: int | None = None,
        checks_gpu: bool = True,
    ) -> Coroutine[Self]:
        """`contacts` may be the number of bodies up to which they are turned on."""
        wanted, chosen_mode, stage = Device(device), Mode(mode), stage_of(source)
        with ExitStack() as unless_loaded:  # the load may fail, or be given up
            watcher = unless_loaded.enter_context(closing(Watcher(stage)))
            population = yield from _populate(stage, watcher, chosen_mode, force_gpu=wanted is Device.GPU)
            has_contacts = (
                contacts
                if isinstance(contacts, bool)
                else len(population.rows.with_schema(names.RIGID_BODY)) <= contacts
            )
            requested = Placement(wanted, contacts=has_contacts, threads=threads)
            check = partial(self_check, cls) if checks_gpu else None
            engine = yield from start_engine(requested, population.rows, isolated, unless_loaded, check)
            synchroniser = Synchroniser(population, engine, watcher, contacts=has_contacts)
            yield from synchroniser.attach()
            if session := stage.GetSessionLayer():
                explicit = session.customLayerData.get(actuators.LAYER_KEY, {}).items()
                if own := [actuators.Actuator(joint, *values) for joint, values in explicit]:
                    engine.actuate(own)
            pipeline = cls(synchroniser, engine, watcher, chosen_mode)
            pipeline.worker = isolated
            unless_loaded.pop_all()
        return pipeline

    @property
    def engine(self) -> Engine:
        if self._engine is None:
            raise EngineError(_CLOSED)
        return self._engine

    @property
    def stored_rows(self) -> Rows:
        return self.synchroniser.stored_rows

    @property
    def device(self) -> Device:
        return scene.real_device(self.engine.device_state().device, self.stored_rows)

    @property
    def pending(self) -> Notices:
        """The edits that the next sync will take in."""
        return self._watcher.notices

    def stop_following(self) -> None:
        """The part of `close` that belongs on the thread that edits the stage."""
        self._watcher.close()

    def close(self) -> None:
        self._refuse_a_controller("close")
        engine, self._engine = self._engine, None
        self.stop_following()
        if engine:
            engine.close()

    def sync(self) -> SyncReport:
        if self._has_work():
            with HeldSignals():
                self._unread = self._unread.followed_by(at_once(self.sync_coroutine()))
        report, self._unread = self._unread, _NOTHING
        return report

    def step(self, count: int = 1, dt: float | None = None) -> None:
        """Takes steps without a sync first. A signal's handler runs only between two of them."""
        with HeldSignals() as signals:
            at_once(self.step_coroutine(count, dt, between=signals.deliver))

    def reset(self, stage_seconds: float | None = None) -> SyncReport:
        """Returns to time zero. The report has the edits since the last sync, if they did not take effect."""
        recovered = self.sync() if self._has_work() and self._is_cut_short else SyncReport()
        with HeldSignals():
            return recovered.followed_by(at_once(self.reset_coroutine(stage_seconds)))

    def sync_coroutine(self) -> Coroutine[SyncReport]:
        if not self._has_work():
            return SyncReport()
        return self._noted((yield from self._sync(self.time)))

    def step_coroutine(
        self, count: int, dt: float | None = None, between: Callable[[], None] = lambda: None
    ) -> Coroutine[None]:
        self._refuse_a_controller("step")
        start, taken, substeps, self.history.dt = self.time, 0, 0, dt
        self.played_edits = set()
        while self.before_next_step:
            self.before_next_step.pop()()
        length = dt or 1 / self.rate
        try:
            while taken < count:
                between()
                # In this process a call costs little, and an exception in a long one would lose the count.
                most = _MOST_DRIVEN_AT_ONCE if self.driver else _MOST_STEPS_AT_ONCE if self.engine.is_isolated else 1
                steps = min(count - taken, most)
                wanted = [1] * steps if dt else self._substeps_of(steps, length)
                done = wanted[: (yield from self._advance(wanted, length))]
                taken, substeps = taken + len(done), substeps + sum(done)
                self.time = start + substeps * length
                if not dt:
                    rest = self.remainder + len(done) * FRAME - sum(done) * length
                    self.remainder = rest if rest > 1e-9 else 0.0  # so that rounding never adds up
        finally:
            if taken and not self.driver:
                self.commands.end_pushes(have_acted=substeps > 0)

    def reset_coroutine(self, stage_seconds: float | None = None) -> Coroutine[SyncReport]:
        self._refuse_a_controller("reset")
        self._is_cut_short, self._origin = True, stage_seconds
        self.history, self.driver = History(self.snapshot), None
        self.moment += 1
        report, changed = yield from self.synchroniser.reset(self._time_code(0.0))
        self.time, self.remainder, self.nan_watch = 0.0, 0.0, NanWatch()
        self.diagnosis.invalidate([*changed, *self.stored_rows.of_type(names.SCENE)])
        self.rate = scene.step_rate(self.stored_rows)
        self._is_cut_short = False
        self.recent_edits.extend(report.edits)
        return report

    def place(self, worlds: Mapping[str, Array]) -> Coroutine[SyncReport]:
        """Puts bodies at the poses in some world matrices, until the next reset."""
        return self._noted((yield from self.synchroniser.place(worlds)))

    def command(self, commands: Sequence[Command], roots: Sequence[BodyState] = ()) -> None:
        """Writes the commands that wait for a step, and then these, at once."""
        waiting = self.commands.take_orders() or Orders()
        orders = Orders([*waiting.commands, *commands], (), [*waiting.roots, *roots], waiting.bodies)
        if any(orders):
            with HeldSignals():
                self.send(orders)

    def send(self, orders: Orders) -> None:
        self.moment += 1
        self.engine.command(orders)
        self.history.add(orders)

    def drive_by(self, driver: Driver) -> None:
        """Call at time zero. What the driver sends then is written at once, and so is part of the start."""
        self.driver = driver
        while driver.due <= 0:
            self._act(driver)
        self.sync()
        self.command([])

    @property
    def stage_seconds(self) -> float:
        """The time of the stage's animation at our time zero."""
        return self._time_code(0.0) / float(self.stage.GetTimeCodesPerSecond())

    def align(self, stage_seconds: float) -> None:
        """Says which of the stage's times it is now. Animation goes on from there."""
        self._origin = stage_seconds - self.time - self.remainder

    def seek(self, stage_seconds: float) -> Coroutine[tuple[Edit, ...]]:
        """Jumps to another time of the stage's animation. Returns what that changed."""
        self.align(stage_seconds)
        if not self.synchroniser.population.is_animated:
            return ()
        played, rows = (yield from self._play(self.time)), self.stored_rows
        moved = (path for edit in played if names.XFORM in edit.columns for path in rows.tree.under(edit.path))
        # Left to themselves they would sweep there within one step, and fling all that is in the way.
        if kinematic := [path for path in moved if path in rows and rows[path].get("physics:kinematicEnabled")]:
            yield from self.synchroniser.place({path: world_matrix(rows, path) for path in kinematic})
        return played

    def _has_work(self) -> bool:
        if self._engine is None:
            raise EngineError(_CLOSED)
        return bool(self.pending) or self.synchroniser.population.is_animated or self._is_cut_short

    def _noted(self, report: SyncReport) -> SyncReport:
        self.recent_edits.extend(report.edits)
        self.nan_watch.note(report, self.time)
        return report

    def _sync(self, seconds: float) -> Coroutine[SyncReport]:
        follow = self.synchroniser.recover if self._is_cut_short else self.synchroniser.sync
        self._is_cut_short = True
        self.revision += bool(self.pending)
        self.moment += 1
        earlier = {path: self.stored_rows.get(path) for path in self.pending.edited} if self.history.seconds else {}
        is_edited = bool(self.pending and self.history.seconds)
        report, changed = yield from follow(self._time_code(seconds))
        for edit in (edit for edit in report.edits if edit.took_effect) if is_edited else ():
            self._add_to_history(edit, earlier.get(edit.path))
        self.diagnosis.invalidate(changed)
        if any(edit.route is Route.REATTACH for edit in report.edits):  # as every change of rate is
            self.rate = scene.step_rate(self.stored_rows)
            self.diagnosis.invalidate(self.stored_rows.of_type(names.SCENE))  # the highest rate holds for all
        self._is_cut_short = False
        return report

    def _play(self, seconds: float) -> Coroutine[tuple[Edit, ...]]:
        """Takes the time samples of a moment to the engine. Animation that plays smoothly is no news."""
        edited = (yield from self.sync_coroutine()).edits if self.pending else ()  # a host's user edits at any time
        played = (yield from self._sync(seconds)).edits
        self.recent_edits.extend(edit for edit in played if edit.route is not Route.UPDATE)
        return (*edited, *played)

    def _substeps_of(self, frames: int, length: float) -> list[int]:
        """How many whole substeps fall into each of the next frames."""
        totals = [math.floor((self.remainder + frame * FRAME) / length + 1e-4) for frame in range(1, frames + 1)]
        return [total - before for before, total in pairwise([0, *totals])]

    def _advance(self, substeps: list[int], length: float) -> Coroutine[int]:
        """Takes one or more of the steps, and says how many."""
        if self.driver:
            yield from self._drive(self.driver, sum(substeps), length)
            return len(substeps)
        if not self.synchroniser.population.is_animated:
            return (yield from self._request_steps(substeps, length, self._orders_for(len(substeps))))
        start = self.time
        for done in range(1, substeps[0] + 1):
            # A kinematic body is to be there when the step ends.
            self.played_edits.update((yield from self._play(start + done * length)))
            yield from self._request_steps([1], length, self._orders_for(1))
            self.time = start + done * length
        return 1

    def _drive(self, driver: Driver, count: int, length: float) -> Coroutine[None]:
        """Takes that many substeps under the driver. Those that it need not see go to the engine in one request."""
        start, origin, is_animated = self.time, self.history.seconds, self.synchroniser.population.is_animated
        done, substeps, orders = 0, list[int](), list[Orders]()
        while done < count:
            while driver.due <= origin + (done + _SOON) * length:
                self._act(driver)
            if self.pending:  # a controller may edit the stage
                yield from self.sync_coroutine()
            if is_animated:
                self.played_edits.update((yield from self._play(start + (done + 1) * length)))
            until_due = (driver.due - origin) / length - done - _SOON
            substeps.append(1 if is_animated else math.ceil(min(count - done, until_due)))
            orders.append(self.commands.take_orders() or Orders())
            done += substeps[-1]
            while substeps and (driver.reads_state or is_animated or done == count):
                taken = yield from self._request_steps(substeps, length, orders)
                substeps, orders, self.time = substeps[taken:], orders[taken:], start + done * length

    def _act(self, driver: Driver) -> None:
        self._is_driving = True
        try:
            driver.act(self)
        finally:
            self._is_driving = False

    def _refuse_a_controller(self, what: str) -> None:
        if self._is_driving:
            raise InputError(f"A controller cannot {what} the simulation, which is run for it. Only send commands.")

    def _orders_for(self, steps: int) -> list[Orders]:
        orders = self.commands.take_orders()
        return [orders, *[Orders(pushes=orders.pushes)] * (steps - 1)] if orders else []

    def _request_steps(self, substeps: list[int], length: float, orders: list[Orders]) -> Coroutine[int]:
        engine = self.engine
        self.moment += 1
        taken: int = yield from blocking_call(
            partial(self._step_engine, substeps, length, orders), "Stepping", engine.abort
        )
        return taken

    def _step_engine(self, substeps: list[int], length: float, orders: list[Orders]) -> int:
        taken = self.engine.step(substeps, length, orders)
        self.history.stepped(substeps[:taken], length, orders)
        return taken

    def snapshot(self) -> Orders:
        engine = self.engine
        axes = self.robots.axes(engine)
        joints = engine.joint_values(tuple(axis.joint for axis in axes), JOINT_STATE)
        state = snapshot(StageView(self.stored_rows), self.robots.robots(engine), engine.arrays(False), axes, joints)
        return state._replace(commands=[*state.commands, *self.commands.held()])

    def _add_to_history(self, edit: Edit, earlier: Row | None) -> None:
        channels = {column: channel_of(edit.path, column) for column in edit.columns}
        for column, channel in channels.items():
            if channel and earlier and (old := earlier.get(column)) is not None:
                self.history.add_edit(channel, old, self.stored_rows[edit.path].get(column, old))
        if edit not in self.played_edits and not (earlier and channels and all(channels.values())):
            self.history.edited[edit.path] = None

    def _time_code(self, seconds: float) -> float:
        rate: float = self.stage.GetTimeCodesPerSecond()
        start: float = self.stage.GetStartTimeCode() if self._origin is None else self._origin * rate
        return round(
            start + seconds * rate, 9
        )  # or a sum of steps falls just short of a sample, and misses a held value


def stage_of(source: StageOrPath) -> Usd.Stage:
    if isinstance(source, str | os.PathLike):
        return open_stage(source)
    if not hasattr(source, "GetPseudoRoot"):
        raise InputError(f"A Simulation needs a Usd.Stage or the path of a USD file, not {source!r}.")
    return source


def _populate(stage: Usd.Stage, watcher: Watcher, mode: Mode, *, force_gpu: bool) -> Generator[None, None, Population]:
    while True:
        watcher.take()
        population = Population(stage, mode, force_gpu=force_gpu, fill=False)
        for _ in population.fill():
            yield None
            if watcher.notices.resynced:  # prims that were being walked may be gone
                break
        else:
            return population
