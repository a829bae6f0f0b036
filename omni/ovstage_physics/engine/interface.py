"""The interface of an engine, in this process or in a worker."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

from ..model.actuators import Actuator
from ..model.cells import Array
from ..model.changeset import ChangeSet, Outcome, Quantity
from ..model.contact import EngineContact
from ..model.control import Axes, BuiltRobot, Dynamics, Orders
from ..model.options import Device
from ..model.readback import BodyArrays, Built, DeviceState, Inventory, LogLine, MassProperties, Poses
from ..model.rows import Row
from ..model.trace import Sampling, Trace


class Placement(NamedTuple):
    device: Device
    direct: bool = False  # on a GPU, keep the state in device memory (DirectGPU)
    fallback: str = ""  # why it is the CPU, though there is a GPU
    contacts: bool = False  # keep track of what touches what
    meshes: str = ""  # the key under which its cooked meshes are kept, if they are
    threads: int | None = None  # None leaves them to the size of the stage


class Readings(Protocol):
    """What findings and inspections read from an engine."""

    def device_state(self) -> DeviceState: ...

    def version(self) -> str:
        """The release of ovphysx."""

    def poses(self) -> Poses: ...

    def values(self, path: str) -> dict[str, Any]:
        """What PhysX holds for one prim."""

    def inventory(self, paths: Collection[str] | None = None) -> Inventory:
        """What PhysX built for those prims, or for all."""

    def robots(self) -> list[BuiltRobot]: ...

    def joint_values(self, axes: Axes, quantities: tuple[Quantity, ...]) -> list[Array]:
        """Each quantity for each axis, or NaN for one that is not there. Limits have two lanes."""

    def dynamics(self, keys: tuple[str, ...], which: Dynamics) -> Array:
        """One flat row of the quantity for each of some identical robots."""

    def engine_contacts(self, path: str | None) -> list[EngineContact]:
        """The pairs that a body or a collider is in, or all, each once. It needs a Placement with contacts."""

    def recent_trace(self, axes: Axes) -> Trace:
        """The last tenth of a second, at every substep. The first call has one sample, and starts the sampling."""

    def mass_properties(self, bodies: tuple[str, ...]) -> dict[str, MassProperties]: ...

    def wireframes(self, scene: ChangeSet, bodies: Mapping[str, str]) -> dict[str, Array]:
        """For each collider of a scene of its own, the ends of its lines in the frame of the body given for it."""


class Engine(Readings, Protocol):
    is_isolated: ClassVar[bool]  # it runs in a worker process

    def apply(self, changes: ChangeSet) -> Outcome: ...

    def step(self, substeps: Sequence[int], dt: float, orders: Sequence[Orders] = ()) -> int:
        """Takes a step of that many times `dt` for each entry, and says how many. It stops early if that takes long.

        `orders` is empty, or has an entry for each step.
        """

    def command(self, orders: Orders) -> None:
        """Writes to robots without a step."""

    def actuate(self, actuators: Sequence[Actuator]) -> None:
        """Makes these actuators compute their joints' efforts, in place of the drives."""

    def centres_of_mass(self, links: tuple[str, ...]) -> Array:
        """From each link's origin to its centre of mass, in world space."""

    def start_trace(self, sampling: Sampling) -> None:
        """Starts sampling the steps that follow."""

    def take_trace(self, ends: bool = True) -> Trace:
        """The samples so far."""

    def arrays(self, on_device: bool) -> BodyArrays: ...

    def built(self) -> Built: ...

    def rows(self, path: str | None = None) -> dict[str, Row]:
        """Every row, or just one, as read back from ovstage."""

    def take_log(self) -> list[LogLine]:
        """The warnings and errors since the last call."""

    def abort(self) -> None:
        """Ends a call that another thread is in, if that can be done. Only `close` may follow."""

    def close(self) -> None: ...
