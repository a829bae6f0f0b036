"""What the layers above may ask of an engine, wherever it runs."""

from collections.abc import Collection
from typing import Any, NamedTuple, Protocol

from ..model.changeset import ChangeSet, Outcome
from ..model.inventory import Inventory
from ..model.options import Device
from ..model.readback import BodyArrays, Built, LogLine, Poses
from ..model.rows import Row


class Placement(NamedTuple):
    device: Device
    direct: bool = False  # on a GPU, keep the state in device memory (DirectGPU)


class Worker(NamedTuple):
    """How to run the engine in a process of its own."""

    python: str | None = None  # by default, this process's interpreter
    packages: str | None = None  # a folder with the engine's packages, if that interpreter lacks them
    # Seconds that a request may take before the worker counts as hung. A slow load extends it in proportion.
    patience: float | None = None


class Engine(Protocol):
    def apply(self, changes: ChangeSet) -> Outcome: ...

    def step(self, count: int, dt: float, substeps: int = 1) -> int:
        """Takes steps of `substeps` times `dt`, and says how many. It stops early when that takes long."""

    def device(self) -> Device:
        """Where PhysX really runs: CPU or GPU."""

    def poses(self) -> Poses: ...

    def arrays(self, on_device: bool) -> BodyArrays: ...

    def built(self) -> Built: ...

    def rows(self, path: str | None = None) -> dict[str, Row]:
        """Read back from ovstage: every row, or just one."""

    def values(self, path: str) -> dict[str, Any]:
        """What PhysX holds for one prim."""

    def inventory(self, paths: Collection[str] | None = None) -> Inventory:
        """What PhysX built for those prims, or for all."""

    def take_log(self) -> list[LogLine]:
        """The warnings and errors since the last call."""

    def close(self) -> None: ...
