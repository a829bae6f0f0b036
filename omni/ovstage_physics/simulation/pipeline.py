"""Loading a stage into an engine, keeping the two in step, and stepping."""

import os
from collections import deque
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from typing import Self, TypeAlias, TypeVar

from pxr import Usd

from ..contract import scene
from ..engine.interface import Engine, Placement
from ..engine.start import start_engine
from ..model import names
from ..model.edits import Edit, Route, SyncReport
from ..model.errors import EngineError, InputError
from ..model.options import Device, Mode
from ..model.rows import Rows
from ..populate.notices import Watcher
from ..populate.population import Population, collector_paused
from ..usd.open_stage import open_stage
from ..workers.interpreter import Worker
from .diagnosis import Diagnosis
from .follower import Follower
from .nan_watch import NanWatch
from .signals import HeldSignals

FRAME = 1 / 60
_CLOSED = "This Simulation is closed. Make a new one."

Result = TypeVar("Result")
# Work that does a little at each `next`. A callable that it yields uses no USD, and must finish before the next.
Slices: TypeAlias = Generator[Callable[[], object] | None, None, Result]
StageOrPath: TypeAlias = Usd.Stage | str | os.PathLike[str]


class Pipeline:
    """A stage, its rows and the engine that runs them. `Simulation` is its public face."""

    def __init__(self, follower: Follower, engine: Engine, watcher: Watcher, mode: Mode) -> None:
        self.stage: Usd.Stage = follower.population.stage
        self.mode = mode
        self.follower = follower
        self.diagnosis = Diagnosis(follower, engine)
        self.time = 0.0
        self.recent_edits: deque[Edit] = deque(maxlen=200)
        self.played_edits: set[Edit] = set()  # what time samples changed during the last call of step
        self.nan_watch = NanWatch()
        self._engine: Engine | None = engine
        self._watcher = watcher
        self._is_cut_short = False  # an exception has left a sync half done
        self._unread = SyncReport()  # of a sync that was interrupted before it could return
        self._substeps = self._count_substeps()

    @classmethod
    def load(cls, source: StageOrPath, device: str, mode: str, isolated: bool | Worker) -> Self:
        with collector_paused(), closing(cls.load_in_slices(source, device, mode, isolated)) as slices:
            while True:
                try:
                    slow_part = next(slices)
                except StopIteration as finished:
                    loaded: Self = finished.value
                    return loaded
                if slow_part:
                    slow_part()

    @classmethod
    def load_in_slices(cls, source: StageOrPath, device: str, mode: str, isolated: bool | Worker) -> Slices[Self]:
        wanted, chosen_mode, stage = Device(device), Mode(mode), _stage_of(source)
        with ExitStack() as unless_loaded:  # the load may fail, or be given up
            watcher = unless_loaded.enter_context(closing(Watcher(stage)))
            population = yield from _populate(stage, watcher, chosen_mode, force_gpu=wanted is Device.GPU)
            placement, started = _placement(wanted, population.rows), []
            yield lambda: started.append(unless_loaded.enter_context(closing(start_engine(placement, isolated))))
            follower = Follower(population, started[0], watcher)
            yield follower.attach
            pipeline = cls(follower, started[0], watcher, chosen_mode)
            unless_loaded.pop_all()
        return pipeline

    @property
    def engine(self) -> Engine:
        if self._engine is None:
            raise EngineError(_CLOSED)
        return self._engine

    @property
    def stored_rows(self) -> Rows:
        return self.follower.stored_rows

    def close(self) -> None:
        engine, self._engine = self._engine, None
        self._watcher.close()
        if engine:
            engine.close()

    def sync(self) -> SyncReport:
        if self._has_work():
            with HeldSignals():
                report = self._sync(self.time)
                self.recent_edits.extend(report.edits)
                self.nan_watch.note(report, self.time)
                self._unread = self._unread.followed_by(report)
        report, self._unread = self._unread, SyncReport()
        return report

    def step(self, count: int = 1, dt: float | None = None) -> None:
        """Takes steps without a sync first. A signal's handler runs only between two of them."""
        substeps = 1 if dt else self._substeps
        length, start, taken = (dt or FRAME) / substeps, self.time, 0
        self.played_edits = set()
        with HeldSignals() as signals:
            while taken < count:
                signals.deliver()
                taken += self._advance(count - taken, length, substeps)
                self.time = start + taken * substeps * length

    def reset(self) -> SyncReport:
        """Returns to time zero. The report has the edits since the last sync, if they did not take effect."""
        recovered = self.sync() if self._has_work() and self._is_cut_short else SyncReport()
        with HeldSignals():
            self._is_cut_short = True
            report, changed = self.follower.reset(self._time_code(0.0))
            self.time, self.nan_watch = 0.0, NanWatch()
            self.diagnosis.invalidate([*changed, *self.stored_rows.of_type(names.SCENE)])
            self._substeps = self._count_substeps()
            self._is_cut_short = False
            self.recent_edits.extend(report.edits)
        return recovered.followed_by(report)

    def _has_work(self) -> bool:
        if self._engine is None:
            raise EngineError(_CLOSED)
        return bool(self._watcher.notices) or self.follower.population.is_animated or self._is_cut_short

    def _sync(self, seconds: float) -> SyncReport:
        follow = self.follower.recover if self._is_cut_short else self.follower.sync
        self._is_cut_short = True
        report, changed = follow(self._time_code(seconds))
        self.diagnosis.invalidate(changed)
        if any(edit.route is Route.REATTACH for edit in report.edits):  # as every change of rate is
            self._substeps = self._count_substeps()
            self.diagnosis.invalidate(self.stored_rows.of_type(names.SCENE))  # the highest rate holds for all
        self._is_cut_short = False
        return report

    def _advance(self, count: int, length: float, substeps: int) -> int:
        """Takes one or more of the steps, and says how many."""
        if not self.follower.population.is_animated:
            # In this process a call costs little, and an exception in a long one would lose the count.
            return self.engine.step(count if self.engine.is_isolated else 1, length, substeps)
        start = self.time
        for done in range(1, substeps + 1):
            # A kinematic body is to be there when the step ends. Animation that plays smoothly is no news.
            played = self._sync(start + done * length).edits
            self.played_edits.update(played)
            self.recent_edits.extend(edit for edit in played if edit.route is not Route.UPDATE)
            self.engine.step(1, length)
            self.time = start + done * length
        return 1

    def _time_code(self, seconds: float) -> float:
        time_code: float = self.stage.GetStartTimeCode() + seconds * self.stage.GetTimeCodesPerSecond()
        return round(time_code, 9)  # or a sum of steps falls just short of a sample, and misses a held value

    def _count_substeps(self) -> int:
        return scene.step_rate(self.stored_rows) // scene.DEFAULT_RATE


def _stage_of(source: StageOrPath) -> Usd.Stage:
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


def _placement(wanted: Device, rows: Rows) -> Placement:
    if wanted is Device.AUTO and scene.opts_out_of_gpu(rows):
        return Placement(Device.CPU)
    return Placement(wanted, direct=wanted is Device.GPU and scene.allows_direct_gpu(rows))
