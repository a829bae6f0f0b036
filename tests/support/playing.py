"""Being the host of a Controller: drawing its frames, and looking at its stage."""

import time

import numpy as np
import pytest
import stages
from pxr import Gf, Usd, UsdGeom

from omni.ovstage_physics.playback.controller import State
from omni.ovstage_physics.playback.nonblocking_reads import BusyError
from omni.ovstage_physics.ui import view_model

FRAME = 1 / 60


def settle(controller, timeline=None):
    """Draws frames in which no time passes, until the controller has caught up. Returns how many."""
    frames, deadline = 0, time.monotonic() + 200
    while controller.activity:
        assert time.monotonic() < deadline, controller.activity
        controller.frame(0, timeline)
        frames += 1
        time.sleep(0.002)
    return frames


def run(controller, frames):
    for _ in range(frames):
        controller.frame(FRAME)
        settle(controller)


def pages(controller):
    while True:
        try:
            return view_model.pages(controller, view_model.Filter())
        except BusyError:
            controller.frame(0)
            time.sleep(0.002)


def world(stage, path, time_code=None):
    at = Usd.TimeCode.Default() if time_code is None else time_code
    return UsdGeom.Xformable(stage.GetPrimAtPath(path)).ComputeLocalToWorldTransform(at)


def assert_shown(controller, time_code=None):
    assert controller.state in (State.PLAYING, State.PAUSED, State.STOPPED), controller.problem
    for path, pose in controller.simulation.bodies().items():
        shown = Gf.Transform(world(controller.stage, path, time_code))
        turn = shown.GetRotation().GetQuat()
        assert list(shown.GetTranslation()) == pytest.approx(pose["position"], abs=1e-4), path
        assert abs(np.dot([*turn.imaginary, turn.real], pose["orientation"])) == pytest.approx(1, abs=1e-4), path


def layers(stage):
    return {layer.identifier: layer.ExportToString() for layer in stage.GetUsedLayers()}


def upright_arm(folder):
    """A file with an arm that holds still while upright, and whose shoulder is too weak to reach out."""
    file = folder / "upright_arm.usda"
    file.write_text(f"""#usda 1.0
(
    subLayers = [@{stages.PROJECT / "data/examples/sagging_arm.usda"}@]
    metersPerUnit = 1
    upAxis = "Z"
)
over "World" {{
    over "arm" {{
        over "shoulder" (prepend apiSchemas = ["PhysicsJointStateAPI:angular", "PhysxJointAxisAPI:angular"]) {{
            float physxJointAxis:angular:viscousFrictionCoefficient = 0.04
            float state:angular:physics:position = -90
            float drive:angular:physics:targetPosition = -90
        }}
    }}
}}
""")
    return file
