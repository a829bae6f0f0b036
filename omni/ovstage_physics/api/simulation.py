"""A USD stage running on ovphysx."""

import os
import warnings
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from pxr import Sdf, Usd

from ..contract.view import StageView
from ..diagnose.examination import Examination
from ..diagnose.replay import Replay
from ..lint.contexts import Intent
from ..model.cells import strict
from ..model.check_result import CheckResult
from ..model.contact import Contact
from ..model.control import Push
from ..model.edits import Edit, SyncReport
from ..model.errors import EditWarning, EngineError, InputError
from ..model.finding import Finding
from ..model.inspection import Inspection
from ..model.options import BUDGET, Device, Mode
from ..model.readback import BodyArrays, Built, LogLine, Poses
from ..model.rows import Rows
from ..model.trace import Trace
from ..model.transforms import rotation_matrices
from ..simulation.pipeline import FRAME, Pipeline, StageOrPath, stage_of
from ..simulation.prim_state import contacts_of
from ..simulation.tracing import Tracing
from ..workers.interpreter import Worker
from .arguments import prim_path, require_dynamic, require_solid, require_steps, thread_count, vector
from .articulations import Articulations
from .isaac_lab import Configured

if TYPE_CHECKING:
    from ovphysx import PhysX
    from ovstage import Stage

    from ..engine.local import LocalEngine


class Simulation:
    """Populates ovstage from a `Usd.Stage` or a file, and runs ovphysx on it. Never edits the stage.

    `device` is "auto", "cpu" or "gpu". `mode` is "resolved" or "authored". With `isolated`, the
    engine runs in a worker process; a `Worker` in place of True says which. With `contacts`, it keeps track of what
    touches what. `threads` is the number of PhysX's threads, which otherwise follows the size of the stage.
    `isaaclab` is the params/env.yaml of a training run, which then overrides the stage.
    """

    def __init__(
        self,
        stage: StageOrPath | Pipeline,
        device: str = "auto",
        mode: str = "resolved",
        isolated: bool | Worker = False,
        contacts: bool = False,
        threads: int | None = None,
        isaaclab: str | os.PathLike[str] | Configured | None = None,
    ) -> None:
        """A `Pipeline` in place of the stage is one that a host has loaded over several frames."""
        if isinstance(stage, Pipeline):
            self._pipeline = stage
            self._configured = isaaclab if isinstance(isaaclab, Configured) else Configured(stage.stage)
            self._slips = self._configured.slips(stage)
            return
        self._configured = isaaclab if isinstance(isaaclab, Configured) else Configured.of(stage_of(stage), isaaclab)
        threads = thread_count(threads)
        self._pipeline = Pipeline.load(
            self._configured.stage, device, mode, isolated, contacts=bool(contacts), threads=threads
        )
        self._slips = self._configured.slips(self._pipeline)
        if threads not in (None, self.threads):
            warnings.warn(
                f"threads={threads} has no effect: PhysX has one pool for the process, and another open simulation "
                f"holds it at {self.threads}. Close that one first, or pass isolated=True.",
                RuntimeWarning,
                stacklevel=2,
            )
        if fallback := self._pipeline.engine.device_state().fallback:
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
        """Syncs, then steps. With no `dt`, a step is a frame of 1/60 s, in substeps at the scene's own rate.

        What is left of a frame after its last whole substep is carried to the next.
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

    def trace(self, count: int, dt: float | None = None) -> Trace:
        """Steps as `step` does, and gives the run as arrays, with a sample before the first step and after each.

        A trace that would pass 256 MB keeps only every second sample, or every fourth, and so on.
        """
        require_steps(count, dt)
        tracing = self.tracing(dt)
        try:
            self.step(count, dt)
        finally:
            trace = tracing.finish()
        return trace

    def tracing(self, dt: float | None = None) -> Tracing:
        """Starts a trace of your own loop, with a sample every `dt` or 1/60 s. Its `finish()` gives the Trace."""
        require_steps(0, dt)
        _warn_of_failures(self.sync())
        return Tracing(self._pipeline, float(dt or FRAME))

    def articulations(
        self, pattern: str | Sdf.Path | Usd.Prim | None = None, joints: Sequence[str] | None = None
    ) -> Articulations:
        """The robots at or below the paths that match, such as "/World/envs/*/robot", or all. They must be alike.

        `joints` names the axes that every array is to have, in your own order.
        """
        _warn_of_failures(self.sync())
        text = None if pattern is None else prim_path(pattern)
        return Articulations(self._pipeline, text, lambda: _warn_of_failures(self.sync()), joints)

    def apply_force(
        self,
        body: str | Sdf.Path | Usd.Prim,
        force: ArrayLike = (0, 0, 0),
        *,
        torque: ArrayLike = (0, 0, 0),
        at: ArrayLike | None = None,
    ) -> None:
        """Pushes a body or a link throughout the next call of `step`. Pushes add up. All is in world space.

        The force acts at the centre of mass, or at the point of the body that is now `at`.
        """
        if self._pipeline.pending:
            _warn_of_failures(self.sync())
        path = prim_path(body)
        force, torque = (vector(given, name) for given, name in ((force, "force"), (torque, "torque")))
        require_dynamic(self.rows, path)
        point = None
        if at is not None:
            pose = self._pipeline.engine.values(path)
            point = rotation_matrices(np.array(pose["orientation"])) @ (vector(at, "at") - pose["position"])
        self._pipeline.commands.push(Push(path, force, torque, point))

    def contacts(self, path: str | Sdf.Path | Usd.Prim | None = None) -> list[Contact]:
        """One Contact for each pair of colliders that touched in the last step, the hardest first.

        With a body or a collider, only its own. It needs `contacts=True`.
        """
        if not self._pipeline.synchroniser.has_contacts:
            raise InputError("Contacts are off. Turn them on with Simulation(stage, contacts=True).")
        wanted = None if path is None else prim_path(path)
        if wanted is not None:
            require_solid(self.rows, wanted)
        return contacts_of(StageView(self.rows), self._pipeline.engine, wanted)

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
            for prim, row in self._pipeline.synchroniser.read_back(wanted).items()
        }
        return rows if wanted is None else rows[wanted]

    def built(self) -> Built:
        """How many bodies, shapes, joints and articulations the engine made."""
        return self._pipeline.engine.built()

    def findings(self) -> list[Finding]:
        """All that is wrong with the stage now. Like `step`, it syncs first and warns of an edit that failed."""
        _warn_of_failures(self.sync())
        return self._configured.located([*self._pipeline.diagnosis.findings(self.time), *self._slips])

    def diagnose(self, budget: int = BUDGET) -> CheckResult:
        """Checks the stage under all that the simulation has been sent since its reset, which it leaves as it is.

        It replays the commands, forces and writes of state on a copy. The record reaches back a minute at least.
        """
        pipeline = self._pipeline
        if not pipeline.history.seconds:
            raise InputError(
                "No step has been taken since the reset, so there is nothing to diagnose. Use check(stage)."
            )
        # On a GPU, the engine of this process cannot run on the CPU too.
        isolated = pipeline.worker or pipeline.device is Device.GPU
        replay = Replay.of(pipeline)
        examination = Examination(
            sources=[replay.scenario],
            intent=Intent.SIMULATION,
            budget=budget,
            device="cpu",
            mode=self.mode,
            isolated=isolated,
            more_findings=self._configured.slips,
        )
        result = replay.annotated(examination.of(self.stage))
        return replace(result, findings=self._configured.located(result.findings))

    def inspect(self, path: str | Sdf.Path | Usd.Prim) -> Inspection:
        """All that is known of one prim. Like `step`, it syncs first and warns of an edit that failed."""
        _warn_of_failures(self.sync())
        self._pipeline.command([])
        found = self._pipeline.diagnosis.inspect(prim_path(path), self.time, self._pipeline.commands.channels())
        return self._configured.shown(found)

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
    def threads(self) -> int:
        """How many threads PhysX steps on. With 0 it steps on the caller's."""
        return self._pipeline.engine.device_state().threads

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
        return self._pipeline.synchroniser.ordinal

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
