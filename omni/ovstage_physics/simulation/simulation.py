"""A USD stage running on ovphysx."""

import math
import os
from typing import TYPE_CHECKING, Any, Self

from ..contract import scene
from ..engine.interface import Engine, Placement
from ..engine.loading import local_engine
from ..engine.remote import RemoteEngine
from ..model.cells import strict
from ..model.changeset import ChangeSet, Ordinal
from ..model.errors import EngineError, InputError
from ..model.finding import Finding
from ..model.options import Device, Mode
from ..model.readback import Built, LogLine, Poses
from ..model.rows import Rows
from ..plan.writes import whole_rows
from ..populate.composition import composition_findings
from ..populate.opening import open_stage
from ..populate.population import Population

if TYPE_CHECKING:
    from ..engine.local import LocalEngine

FRAME = 1 / 60


class Simulation:
    """Populates ovstage from a `Usd.Stage` or a file, and runs ovphysx on it. Never edits the stage.

    `device` is "auto", "cpu" or "gpu". `mode` is "resolved" or "authored". With `isolated`, the
    engine runs in a worker process.
    """

    def __init__(self, stage: Any, device: str = "auto", mode: str = "resolved", isolated: bool = False) -> None:
        wanted, self.mode = Device(device), Mode(mode)
        self.stage = open_stage(stage) if isinstance(stage, str | os.PathLike) else stage
        if not hasattr(self.stage, "GetPseudoRoot"):
            raise InputError(f"A Simulation needs a Usd.Stage or the path of a USD file, not {stage!r}.")
        self.time = 0.0
        self._population = Population(self.stage, self.mode, force_gpu=wanted is Device.GPU)
        if wanted is Device.AUTO and scene.opts_out_of_gpu(self.rows):
            wanted = Device.CPU
        placement = Placement(wanted, direct=wanted is Device.GPU and scene.allows_direct_gpu(self.rows))
        self._open_engine: Engine | None = RemoteEngine(placement) if isolated else local_engine(placement)
        try:
            self._engine.apply(ChangeSet([Ordinal(batches=whole_rows(self.rows))]))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        engine, self._open_engine = self._open_engine, None
        if engine:
            engine.close()

    def step(self, count: int = 1, dt: float | None = None) -> None:
        """With no `dt`, a step is 1/60 s, in substeps if a scene asks for a higher rate."""
        if count < 0 or (dt is not None and not 0 < dt < math.inf):
            raise InputError(
                f"Cannot take {count} steps of {dt or FRAME} s. Use a count of 0 or more and a positive dt."
            )
        substeps = 1 if dt else math.ceil(scene.highest_rate(self.rows) / scene.DEFAULT_RATE)
        self._engine.step(count * substeps, (dt or FRAME) / substeps)
        self.time += count * (dt or FRAME)

    def bodies(self) -> dict[str, dict[str, Any]]:
        """Prim path to "position" and "orientation" (x, y, z, w), in world space and stage units."""
        return self.poses().to_dict()

    def poses(self) -> Poses:
        """The same as arrays, with the bodies of point instancers too."""
        return self._engine.poses()

    def columns(self, path: str | None = None) -> dict[str, Any]:
        """Every row by its path, or the columns of one prim, as read back from ovstage."""
        path = None if path is None else str(path)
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
        return composition_findings(self.stage)

    def take_log(self) -> list[LogLine]:
        """The engine's warnings and errors since the last call."""
        return self._engine.take_log()

    @property
    def device(self) -> str:
        """Where the engine really runs: "cpu" or "gpu"."""
        return self._engine.device().value

    @property
    def rows(self) -> Rows:
        return self._population.rows

    @property
    def ovstage(self) -> Any:
        return self._local.store.stage

    @property
    def physx(self) -> Any:
        return self._local.physx

    @property
    def ordinal(self) -> int:
        """The last ordinal that was sealed."""
        return self._local.store.ordinal

    @property
    def _engine(self) -> Engine:
        if self._open_engine is None:
            raise EngineError("This Simulation is closed. Make a new one.")
        return self._open_engine

    @property
    def _local(self) -> "LocalEngine":
        if isinstance(self._engine, RemoteEngine):
            raise EngineError("The engine's objects are in a worker process. Use isolated=False to reach them.")
        return self._engine  # type: ignore[return-value]
