"""What is installed and what works, found by trying it."""

import platform
import sys
from collections.abc import Iterator
from importlib import metadata
from typing import Literal, NamedTuple

from ..engine import cuda
from ..model.errors import DeviceError, OvstagePhysicsError
from ..model.extras import install_command
from ..model.release import RELEASE
from ..model.units import EARTH_GRAVITY

_REINSTALL = "In the project's folder, run: pip install ."
_REQUIRED = ("numpy", "usd-core", "physx-usd-schemas", "newton-usd-schemas", "ovstage", "ovphysx", "warp-lang")
_OPTIONAL = {  # each package's extra, and its purpose
    "ovui": ("view", "for `view`, on Python 3.12"),
    "ray": ("ray", "for `batch --ray`"),
    "mujoco": ("mujoco", "to compare with an MJCF"),
    "rosbags": ("ros", "to read ROS bags"),
    "omniverse-kit": ("kit", "to load the extension outside Isaac Sim, on Python 3.12"),
}
_HEIGHT = 10.0


class Check(NamedTuple):
    name: str
    status: Literal["ok", "absent", "broken"]  # "absent" is for what the main job can do without
    detail: str
    fix: str = ""


NO_GPU = Check("gpu simulation", "absent", "CUDA finds no GPU", "With an NVIDIA GPU, check its driver: nvidia-smi")


def checks() -> Iterator[Check]:
    yield from installed()
    yield _drop_a_box("cpu")
    yield _drop_a_box("gpu") if cuda.gpu_count() else NO_GPU


def installed() -> Iterator[Check]:
    yield Check("python", "ok", f"{platform.python_version()} at {sys.executable}")
    for package in (*_REQUIRED, *_OPTIONAL):
        try:
            version = metadata.version(package)
            if package == "ovphysx" and not version.startswith(f"{RELEASE}."):
                remedy = "Isaac Lab pins its own, so install ovstage-physics in another environment."
                yield Check(package, "broken", f"{version}, and ovstage-physics needs {RELEASE}", remedy)
            else:
                yield Check(package, "ok", version)
        except metadata.PackageNotFoundError:
            if package in _OPTIONAL:
                extra, purpose = _OPTIONAL[package]
                yield Check(package, "absent", "not installed", f"Only needed {purpose}: {install_command(extra)}")
            else:
                yield Check(package, "broken", "not installed", _REINSTALL)


def _drop_a_box(device: str) -> Check:
    name = f"{device} simulation"
    try:
        from ..api.simulation import Simulation
        from ..simulation.probe_scenes import box, stage_of

        with Simulation(stage_of(box("box", (0, 0, _HEIGHT))), device, isolated=True) as simulation:
            simulation.step(60)
            fall = _HEIGHT - float(simulation.poses().positions[:, 2].sum())
    except DeviceError as error:
        return Check(name, "broken", str(error), "Check the GPU's driver: nvidia-smi")
    except (ImportError, OvstagePhysicsError) as error:
        return Check(name, "broken", str(error), _REINSTALL)
    detail = f"a box fell {fall:.2f} m in one second"
    return (
        Check(name, "ok", detail) if abs(fall - EARTH_GRAVITY / 2) < 0.2 else Check(name, "broken", detail, _REINSTALL)
    )
