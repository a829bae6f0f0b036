"""What the scenes of a stage ask of the engine."""

from ..model import names
from ..model.options import Device
from ..model.rows import Row, Rows

DEFAULT_RATE = 60

# PhysX does these on the host, so they stop working when the state stays in device memory.
_HOST_APIS = (
    "PhysxVehicleAPI",
    "PhysxCharacterControllerAPI",
    "PhysxSurfaceVelocityAPI",
    "PhysxSplinesSurfaceVelocityAPI",
)


_HOST_FLAGS = ("physxScene:enableCCD", "physxRigidBody:enableSpeculativeCCD", "physics:kinematicEnabled")
# A scene with any other API, and without PhysxSceneAPI, is taken for another simulator's.
_NEUTRAL_SCENE_APIS = ("Physx", "MaterialBindingAPI", "CollectionAPI")


def foreign_apis(scene: Row) -> list[str]:
    """The APIs that make ovphysx skip the scene. This was measured: its contract does not say so."""
    if names.PHYSX_SCENE in scene.schemas:
        return []
    return sorted(api for api in scene.schemas if not api.startswith(_NEUTRAL_SCENE_APIS))


def simulated_scenes(rows: Rows) -> list[str]:
    return [path for path in rows.of_type(names.SCENE) if not foreign_apis(rows[path])]


def steps_per_second(scene: Row) -> int:
    """A scene's own step rate in Hz: PhysX's setting if it is in range, else Newton's."""
    if names.PHYSX_SCENE in scene.schemas and (rate := scene.get("physxScene:timeStepsPerSecond", 0)) >= 1:
        return int(rate)
    newton = scene.get("newton:timeStepsPerSecond")
    return max(1, int(newton)) if isinstance(newton, int) else DEFAULT_RATE


def step_rate(rows: Rows) -> int:
    """The stage's step rate in Hz. All scenes step together, at the highest of their rates."""
    return max((steps_per_second(rows[path]) for path in rows.of_type(names.SCENE)), default=DEFAULT_RATE)


def opts_out_of_gpu(rows: Rows) -> bool:
    scenes = (rows[path] for path in rows.of_type(names.SCENE))
    return any(
        names.PHYSX_SCENE in scene.schemas and not scene.get("physxScene:enableGPUDynamics", True) for scene in scenes
    )


def real_device(engine: Device, rows: Rows) -> Device:
    """Where PhysX runs. An edit may have turned GPU dynamics off since the engine started."""
    return Device.CPU if engine is Device.GPU and opts_out_of_gpu(rows) else engine


def allows_direct_gpu(rows: Rows) -> bool:
    suspects = (*rows.of_type(names.SCENE), *rows.with_schema(names.RIGID_BODY, *_HOST_APIS))
    return not any(needs_the_host(rows[path]) for path in suspects)


def needs_the_host(row: Row) -> str | None:
    """The column or API of a row that does not work with DirectGPU."""
    return next(filter(row.get, _HOST_FLAGS), None) or next((api for api in _HOST_APIS if api in row.schemas), None)
