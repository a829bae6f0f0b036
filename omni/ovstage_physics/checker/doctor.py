"""What is installed and what works, found by trying it."""

import platform
import sys
from collections.abc import Iterator
from importlib import metadata
from typing import Literal, NamedTuple

from ..engine.cuda import gpu_count
from ..model.errors import OvstagePhysicsError
from ..model.units import EARTH_GRAVITY

_REINSTALL = "In the project's folder, run: pip install ."
_REQUIRED = ("numpy", "usd-core", "physx-usd-schemas", "newton-usd-schemas", "ovstage", "ovphysx", "warp-lang")
_OPTIONAL = {
    "ovui": "Only needed for `view`. On Python 3.12: pip install '.[view]'",
    "ray": "Only needed for `batch --ray`: pip install '.[ray]'",
    "omniverse-kit": "Only needed to load the extension outside Isaac Sim. On Python 3.12: pip install '.[kit]'",
}
_FALLING_BALL = """#usda 1.0
(
    metersPerUnit = 1
    upAxis = "Z"
)
def PhysicsScene "scene" {}
def Sphere "ball" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
"""


class Check(NamedTuple):
    name: str
    status: Literal["ok", "absent", "broken"]  # "absent" is for what the main job can do without
    detail: str
    fix: str = ""


def checks() -> Iterator[Check]:
    yield Check("python", "ok", f"{platform.python_version()} at {sys.executable}")
    for package in (*_REQUIRED, *_OPTIONAL):
        try:
            yield Check(package, "ok", metadata.version(package))
        except metadata.PackageNotFoundError:
            yield Check(
                package,
                "absent" if package in _OPTIONAL else "broken",
                "not installed",
                _OPTIONAL.get(package, _REINSTALL),
            )
    yield _drop_a_ball("cpu")
    if gpu_count():
        yield _drop_a_ball("gpu")
    else:
        yield Check("gpu simulation", "absent", "CUDA finds no GPU", "With an NVIDIA GPU, check its driver: nvidia-smi")


def _drop_a_ball(device: str) -> Check:
    name = f"{device} simulation"
    try:
        from pxr import Usd

        from ..simulation.simulation import Simulation

        stage = Usd.Stage.CreateInMemory()
        stage.GetRootLayer().ImportFromString(_FALLING_BALL)
        with Simulation(stage, device, isolated=True) as simulation:
            simulation.step(60)
            fall = -float(simulation.poses().positions[:, 2].sum())
    except (ImportError, OvstagePhysicsError) as error:
        return Check(name, "broken", str(error), _REINSTALL)
    detail = f"a ball fell {fall:.2f} m in one second"
    return (
        Check(name, "ok", detail) if abs(fall - EARTH_GRAVITY / 2) < 0.2 else Check(name, "broken", detail, _REINSTALL)
    )
