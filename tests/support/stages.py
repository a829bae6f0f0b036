"""The stages that tests run on: the project's own, ovphysx's samples, and the shared robots."""

import json
import os
from importlib.util import find_spec
from pathlib import Path

import pytest
from pxr import Usd

PROJECT = Path(__file__).parents[2]
EXAMPLE = PROJECT / "data/examples/arm_and_crates.usda"
FAULTY = PROJECT / "data/examples/stuck_elbow.usda"
OWN = PROJECT / "tests/data"
SHARED = PROJECT.parent / "shared"
OVPHYSX = Path(find_spec("ovphysx").origin).parent
SAMPLES = sorted((OVPHYSX / "samples/data").glob("*.usda"))
IS_OLD_USD = Usd.GetVersion() < (0, 25)  # as in Isaac Sim 5

FLOOR = """
def PhysicsScene "scene" {}
def Plane "floor" (apiSchemas = ["PhysicsCollisionAPI"]) {}
"""
SOLID = 'apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]'


def usda(prims, meters_per_unit=1, up_axis="Z"):
    return f'#usda 1.0\n(\nmetersPerUnit = {meters_per_unit}\nupAxis = "{up_axis}"\n)\n{prims}\n'


def in_memory(prims, **units):
    stage = Usd.Stage.CreateInMemory()
    stage.GetRootLayer().ImportFromString(usda(prims, **units))
    return stage


def placed(position, scale=(1, 1, 1), degrees=(0, 0, 0)):
    return f"""
    double3 xformOp:translate = {tuple(position)}
    double3 xformOp:rotateXYZ = {tuple(degrees)}
    double3 xformOp:scale = {tuple(scale)}
    uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateXYZ", "xformOp:scale"]
    """


def unavailable(reason):
    """On a user's machine a missing dependency skips a test. In CI it fails it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared(relative):
    """The public robots are no part of a clone, so their tests skip without them, in CI too."""
    if not SHARED.is_dir():
        pytest.skip("the folder ../shared is absent")
    return SHARED / relative


def shared_asset(name):
    return shared("assets") / json.loads(shared("assets/index.json").read_text())[name]["entry"]


def corpus():
    """Parameters for every sample and shared asset. Pass each through `located`."""
    files = [pytest.param(file, id=file.stem) for file in SAMPLES]
    if not SHARED.is_dir():
        return [*files, pytest.param(None, id="shared-assets")]
    assets = SHARED / "assets"
    entries = {assets / asset["entry"] for asset in json.loads((assets / "index.json").read_text()).values()}
    entries |= set(assets.glob("*/*.usd*"))
    return files + [
        pytest.param(file, id=f"{file.relative_to(assets).parts[0]}-{file.stem}") for file in sorted(entries)
    ]


def located(file):
    return file or shared("assets")
