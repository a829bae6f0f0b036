"""A USD stage running on ovphysx."""

import warnings
from collections import deque
from typing import TYPE_CHECKING, Any, Self, cast

from pxr import Sdf, Usd

from ..model.cells import strict
from ..model.edits import Edit, SyncReport
from ..model.errors import EditWarning, EngineError, InputError
from ..model.finding import Finding
from ..model.inspection import Inspection
from ..model.options import Mode
from ..model.readback import BodyArrays, Built, LogLine, Poses
from ..model.rows import Rows
from ..workers.interpreter import Worker
from .arguments import prim_path, require_steps
from .pipeline import Pipeline, StageOrPath

if TYPE_CHECKING:
    from ovphysx import PhysX
    from ovstage import Stage

    from ..engine.local import LocalEngine


class Simulation:
    """Populates ovstage from a `Usd.Stage` or a file, and runs ovphysx on it. Never edits the stage.

    `device` is "auto", "cpu" or "gpu". `mode` is "resolved" or "authored". With `isolated`, the
    engine runs in a worker process; a `Worker` in place of True says which.
    """

    def __init__(
        self,
        stage: StageOrPath | Pipeline,
        device: str = "auto",
        mode: str = "resolved",
        isolated: bool | Worker = False,
    ) -> None:
        """A `Pipeline` in place of the stage is one that a host has loaded in slices."""
        self._pipeline = stage if isinstance(stage, Pipeline) else Pipeline.load(stage, device, mode, isolated)
        if not isinstance(stage, Pipeline) and (fallback := self._pipeline.engine.device_state().fallback):
            warnings.warn(f"The GPU is not used: {fallback}.", RuntimeWarning, stacklevel=2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the engine, and stops following the stage. It may be called twice."""
        self._pipeline.close()

    def sync(self) -> SyncReport:
        """Takes the edits made to the stage since the last sync to the engine, and says how each fared."""
        return self._pipeline.sync()

    def step(self, count: int = 1, dt: float | None = None) -> None:
        """Syncs, then steps. With no `dt`, a step is 1/60 s, in substeps if a scene asks for a higher rate.

        Ctrl-C ends it between two steps, and `time` then counts those that ran.
        """
        require_steps(count, dt)
        pipeline = self._pipeline
        _warn_of_failures(pipeline.sync())
        pipeline.step(int(count), None if dt is None else float(dt))
        if pipeline.nan_watch.is_due(pipeline.time):
            self._warn_of_nan(pipeline.engine.poses())

    def reset(self) -> None:
        """Returns to time zero and to the state that the stage now authors."""
        _warn_of_failures(self._pipeline.reset())

    def bodies(self) -> dict[str, dict[str, Any]]:
        """Each body's "position" and "orientation" (x, y, z, w) by its path, in world space and stage units."""
        return self.poses().to_dict()

    def poses(self) -> Poses:
        """The poses of all bodies as arrays, those of point instancers too."""
        poses = self._pipeline.engine.poses()
        self._warn_of_nan(poses)
        return poses

    def arrays(self, *, on_device: bool = False) -> BodyArrays:
        """Poses and velocities as NumPy arrays, or as Warp arrays on the device where the engine keeps them."""
        arrays = self._pipeline.engine.arrays(on_device)
        if not on_device:
            self._warn_of_nan(arrays)
        return arrays

    def columns(self, path: str | Sdf.Path | Usd.Prim | None = None) -> dict[str, Any]:
        """Every row by its path, or the columns of one prim, as read back from ovstage."""
        wanted = None if path is None else prim_path(path)
        if wanted is not None and wanted not in self.rows:
            raise InputError(f"{wanted} has no row. The command `columns` without a prim lists those that do.")
        rows = {
            prim: {name: strict(cell.plain()) for name, cell in row.cells().items()}
            for prim, row in self._pipeline.engine.rows(wanted).items()
        }
        return rows if wanted is None else rows[wanted]

    def built(self) -> Built:
        """How many bodies, shapes, joints and articulations the engine made."""
        return self._pipeline.engine.built()

    def findings(self) -> list[Finding]:
        """All that is wrong with the stage now. Like `step`, it syncs first and warns of an edit that failed."""
        _warn_of_failures(self.sync())
        return self._pipeline.diagnosis.findings(self.time)

    def inspect(self, path: str | Sdf.Path | Usd.Prim) -> Inspection:
        """All that is known of one prim. Like `step`, it syncs first and warns of an edit that failed."""
        _warn_of_failures(self.sync())
        return self._pipeline.diagnosis.inspect(prim_path(path), self.time)

    def take_log(self) -> list[LogLine]:
        """The engine's warnings and errors since the last call."""
        return self._pipeline.engine.take_log()

    @property
    def stage(self) -> Usd.Stage:
        """The stage that is followed."""
        return self._pipeline.stage

    @property
    def mode(self) -> Mode:
        """Whether the rows have resolved values, or only the authored ones."""
        return self._pipeline.mode

    @property
    def time(self) -> float:
        """The seconds that have been simulated. Time samples are read at that time."""
        return self._pipeline.time

    @time.setter
    def time(self, seconds: float) -> None:
        self._pipeline.time = seconds

    @property
    def recent_edits(self) -> deque[Edit]:
        """The last 200 edits, the oldest first."""
        return self._pipeline.recent_edits

    @property
    def device(self) -> str:
        """Where the engine really runs: "cpu" or "gpu"."""
        return self._pipeline.device.value

    @property
    def rows(self) -> Rows:
        """Our copy of what ovstage holds, by path. Do not change it."""
        return self._pipeline.stored_rows

    @property
    def ovstage(self) -> "Stage":
        """The `ovstage.Stage`, for your own calls. It needs `isolated=False`."""
        return self._local.store.stage

    @property
    def physx(self) -> "PhysX":
        """The `ovphysx.PhysX`, for your own calls. It needs `isolated=False`."""
        return self._local.lend_physx()

    @property
    def ordinal(self) -> int:
        """The last ordinal that we sealed. Whoever seals later ones may do so: we go on above them."""
        return self._pipeline.follower.ordinal

    def _warn_of_nan(self, bodies: Poses | BodyArrays) -> None:
        if warning := self._pipeline.nan_watch.look(bodies.paths, bodies.positions, bodies.orientations, self.time):
            warnings.warn(warning, EditWarning, stacklevel=3)

    @property
    def _local(self) -> "LocalEngine":
        engine = self._pipeline.engine
        if engine.is_isolated:
            raise EngineError("The engine's objects are in a worker process. Use isolated=False to reach them.")
        return cast("LocalEngine", engine)


def _warn_of_failures(report: SyncReport) -> None:
    """Warns of the failed edits in a report that the caller never sees."""
    for edit in report.edits:
        if not edit.took_effect:
            warnings.warn(str(edit), EditWarning, stacklevel=3)
