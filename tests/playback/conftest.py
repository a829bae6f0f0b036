import pytest
from playing import run, settle

from omni.ovstage_physics.playback.controller import Controller, Options


@pytest.fixture
def playing():
    controllers = []

    def start(stage, frames=0, on_log=lambda line: None, **options):
        controllers.append(controller := Controller(Options("cpu", **options), on_log))
        controller.set_stage(stage)
        controller.set_enabled(True)
        settle(controller)
        controller.play()
        run(controller, frames)
        return controller

    yield start
    for controller in controllers:
        controller.set_enabled(False)
