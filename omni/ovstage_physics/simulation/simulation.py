"""A USD stage running on ovphysx."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

from ..contract import scene
from ..engine.interface import Engine, Placement
from ..engine.remote import RemoteEngine
from ..engine.start import local_engine
from ..model import names
from ..model.cells import strict
from ..model.edits import Edit, Route, SyncReport
from ..model.errors import EditWarning, EngineError, InputError
from ..model.finding import Finding
from ..model.inspection import Inspection
from ..model.options import Device, Mode
from ..model.readback import BodyArrays, Built, LogLine, Poses
from ..model.rows import Rows
from ..populate.notices import Watcher
from ..populate.population import Population, collector_paused
from ..rules.trial_run import broken_poses
from ..usd.composition_errors import composition_findings
from ..usd.open_stage import open_stage
from ..workers.interpreter import Worker
from .arguments import prim_path, require_steps
from .diagnosis import Diagnosis
from .follower import Follower
from .nan_watch import NanWatch
from .signals import HeldSignals

if TYPE_CHECKING:
    from ..engine.local import LocalEngine

FRAME = 1 / 60

_Result = TypeVar("_Result")
Slices: TypeAlias = Generator[Callable[[], object] | None, None, _Result]


class Simulation:
    """Populates ovstage from a `Usd.Stage` or a file, and runs ovphysx on it. Never edits the stage.

    `device` is "auto", "cpu" or "gpu". `mode` is "resolved" or "authored". With `isolated`, the
    engine runs in a worker process; a `Worker` in place of True says which.
    """

    def __init__(
        self, stage: Any, device: str = "auto", mode: str = "resolved", isolated: bool | Worker = False
    ) -> None:
        with collector_paused(), closing(self._load(stage, device, mode, isolated)) as load:
            for slow_part in filter(None, load):
                slow_part()

    @classmethod
    def in_slices(cls, stage: Any, device: str, mode: str, isolated: bool | Worker) -> Slices[Self]:
        """Loads a little at each `next`. A callable that it yields uses no USD, and must finish before the next."""
        simulation = cls.__new__(cls)
        yield from simulation._load(stage, device, mode, isolated)
        return simulation

    def _load(self, stage: Any, device: str, mode: str, isolated: bool | Worker) -> Slices[None]:
        wanted, self.mode = Device(device), Mode(mode)
        self.stage = open_stage(stage) if isinstance(stage, str | os.PathLike) else stage
        if not hasattr(self.stage, "GetPseudoRoot"):
            raise InputError(f"A Simulation needs a Usd.Stage or the path of a USD file, not {stage!r}.")
        self.time = 0.0
        self.recent_edits: deque[Edit] = deque(maxlen=200)
        self.played_edits: set[Edit] = set()  # what time samples changed during the last call of step
        self._open_engine: Engine | None = None
        self._is_cut_short = False  # an exception has left a sync half done
        self._unread = SyncReport()  # of a sync that was interrupted before it could return
        self._nan_watch = NanWatch()
        self._watcher = Watcher(self.stage)
        try:
            population = yield from self._populate(force_gpu=wanted is Device.GPU)
            if wanted is Device.AUTO and scene.opts_out_of_gpu(population.rows):
                wanted = Device.CPU
            placement = Placement(wanted, direct=wanted is Device.GPU and scene.allows_direct_gpu(population.rows))
            yield partial(self._start_engine, placement, isolated)
            self._follower = Follower(population, self._engine, self._watcher)
            yield self._follower.attach
        except BaseException:  # GeneratorExit too: the load failed or was given up
            self.close()
            raise
        self._diagnosis = Diagnosis(self._follower, self._engine)
        self._substeps = self._count_substeps()

    def _populate(self, *, force_gpu: bool) -> Generator[None, None, Population]:
        while True:
            self._watcher.take()
            population = Population(self.stage, self.mode, force_gpu=force_gpu, fill=False)
            for _ in population.fill():
                yield None
                if self._watcher.notices.resynced:  # prims that were being walked may be gone
                    break
            else:
                return population

    def _start_engine(self, placement: Placement, isolated: bool | Worker) -> None:
        if isolated:
            self._open_engine = RemoteEngine(placement, isolated if isinstance(isolated, Worker) else Worker())
        else:
            self._open_engine = local_engine(placement)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        engine, self._open_engine = self._open_engine, None
        self._watcher.close()
        if engine:
            engine.close()

    def sync(self) -> SyncReport:
        """Takes the edits made to the stage since the last sync to the engine, and says how each fared."""
        if self._has_work():
            with HeldSignals():
                report = self._sync(self.time)
                self.recent_edits.extend(report.edits)
                self._nan_watch.note(report, self.time)
                self._unread = self._unread.followed_by(report)
        report, self._unread = self._unread, SyncReport()
        return report

    def step(self, count: int = 1, dt: float | None = None) -> None:
        """Syncs, then steps. With no `dt`, a step is 1/60 s, in substeps if a scene asks for a higher rate.

        Ctrl-C ends it between two steps, and `time` then counts those that ran.
        """
        require_steps(count, dt)
        _warn_of_failures(self.sync())
        substeps = 1 if dt else self._substeps
        length, start, taken = float(dt or FRAME) / substeps, self.time, 0
        self.played_edits = set()
        with HeldSignals() as signals:
            while taken < int(count):
                signals.deliver()
                taken += self._advance(int(count) - taken, length, substeps)
                self.time = start + taken * substeps * length
        if self._nan_watch.is_due(self.time):
            self._warn_of_nan(self._engine.poses())

    def reset(self) -> None:
        """Returns to time zero and to the state that the stage now authors."""
        self._require_open()
        if self._is_cut_short:
            _warn_of_failures(self.sync())
        with HeldSignals():
            self._is_cut_short = True
            report, changed = self._follower.reset(self._time_code(0.0))
            self.time, self._nan_watch = 0.0, NanWatch()
            self._diagnosis.invalidate([*changed, *self.rows.of_type(names.SCENE)])
            self._substeps = self._count_substeps()
            self._is_cut_short = False
            self.recent_edits.extend(report.edits)
        _warn_of_failures(report)

    def bodies(self) -> dict[str, dict[str, Any]]:
        """Prim path to "position" and "orientation" (x, y, z, w), in world space and stage units."""
        return self.poses().to_dict()

    def poses(self) -> Poses:
        """The same as arrays, with the bodies of point instancers too."""
        poses = self._engine.poses()
        self._warn_of_nan(poses)
        return poses

    def arrays(self, *, on_device: bool = False) -> BodyArrays:
        """Poses and velocities as NumPy arrays, or as Warp arrays on the device where the engine keeps them."""
        arrays = self._engine.arrays(on_device)
        if not on_device:
            self._warn_of_nan(arrays)
        return arrays

    def columns(self, path: str | None = None) -> dict[str, Any]:
        """Every row by its path, or the columns of one prim, as read back from ovstage."""
        path = None if path is None else prim_path(path)
        if path is not None and path not in self.rows:
            raise InputError(f"{path} has no row. The command `columns` without a prim lists those that do.")
        rows = {
            prim: {name: strict(cell.plain()) for name, cell in row.cells().items()}
            for prim, row in self._engine.rows(path).items()
        }
        return rows if path is None else rows[path]

    def built(self) -> Built:
        """How many bodies, shapes, joints and articulations the engine made."""
        return self._engine.built()

    def findings(self) -> list[Finding]:
        """All that is wrong with the stage now. Like `step`, it syncs first and warns of an edit that failed."""
        _warn_of_failures(self.sync())
        broken = broken_poses(self.poses(), self.time) if self.time else []
        return [*composition_findings(self.stage), *self._follower.findings(), *broken, *self._diagnosis.findings()]

    def inspect(self, path: str) -> Inspection:
        """All that is known of one prim. Like `step`, it syncs first and warns of an edit that failed."""
        _warn_of_failures(self.sync())
        inspection = self._diagnosis.inspect(prim_path(path))
        held = (
            replace(finding, prims=(inspection.path,))
            for finding in self._follower.findings()
            if inspection.path in finding.prims
        )
        return replace(inspection, findings=(*held, *inspection.findings))

    def take_log(self) -> list[LogLine]:
        """The engine's warnings and errors since the last call."""
        return self._engine.take_log()

    @property
    def device(self) -> str:
        """Where the engine really runs: "cpu" or "gpu"."""
        return self._engine.device().value

    @property
    def rows(self) -> Rows:
        return self._follower.rows

    @property
    def ovstage(self) -> Any:
        return self._local.store.stage

    @property
    def physx(self) -> Any:
        return self._local.lend_physx()

    @property
    def ordinal(self) -> int:
        """The last ordinal that we sealed. Whoever seals later ones may do so: we go on above them."""
        return self._follower.ordinal

    def _has_work(self) -> bool:
        self._require_open()
        return bool(self._watcher.notices) or self._population.is_animated or self._is_cut_short

    def _sync(self, seconds: float) -> SyncReport:
        follow = self._follower.recover if self._is_cut_short else self._follower.sync
        self._is_cut_short = True
        report, changed = follow(self._time_code(seconds))
        self._diagnosis.invalidate(changed)
        if any(edit.route is Route.REATTACH for edit in report.edits):  # as every change of rate is
            self._substeps = self._count_substeps()
            self._diagnosis.invalidate(self.rows.of_type(names.SCENE))  # the highest rate holds for all
        self._is_cut_short = False
        return report

    def _advance(self, count: int, length: float, substeps: int) -> int:
        """Takes one or more of the steps, and says how many."""
        if not self._population.is_animated:
            # In this process a call costs little, and an exception in a long one would lose the count.
            return self._engine.step(count if isinstance(self._engine, RemoteEngine) else 1, length, substeps)
        start = self.time
        for done in range(1, substeps + 1):
            # A kinematic body is to be there when the step ends. Animation that plays smoothly is no news.
            played = self._sync(start + done * length).edits
            self.played_edits.update(played)
            self.recent_edits.extend(edit for edit in played if edit.route is not Route.UPDATE)
            self._engine.step(1, length)
            self.time = start + done * length
        return 1

    def _warn_of_nan(self, bodies: Poses | BodyArrays) -> None:
        if warning := self._nan_watch.look(bodies.paths, bodies.positions, bodies.orientations, self.time):
            warnings.warn(warning, EditWarning, stacklevel=3)

    def _time_code(self, seconds: float) -> float:
        time_code: float = self.stage.GetStartTimeCode() + seconds * self.stage.GetTimeCodesPerSecond()
        return round(time_code, 9)  # or a sum of steps falls just short of a sample, and misses a held value

    def _count_substeps(self) -> int:
        return scene.step_rate(self.rows) // scene.DEFAULT_RATE

    @property
    def _population(self) -> Population:
        return self._follower.population

    @property
    def _engine(self) -> Engine:
        return self._require_open()

    def _require_open(self) -> Engine:
        if self._open_engine is None:
            raise EngineError("This Simulation is closed. Make a new one.")
        return self._open_engine

    @property
    def _local(self) -> "LocalEngine":
        if isinstance(self._engine, RemoteEngine):
            raise EngineError("The engine's objects are in a worker process. Use isolated=False to reach them.")
        return self._engine  # type: ignore[return-value]


def _warn_of_failures(report: SyncReport) -> None:
    """For a report that the caller never sees."""
    for edit in report.edits:
        if not edit.took_effect:
            warnings.warn(str(edit), EditWarning, stacklevel=3)
