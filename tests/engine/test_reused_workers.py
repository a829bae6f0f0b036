"""A worker's process serves one engine after another, where that is asked for."""

import pytest
import stage_editor

from omni.ovstage_physics import Simulation
from omni.ovstage_physics.engine.remote import reused_workers

pytestmark = [pytest.mark.engine, pytest.mark.slow]


def run(build, *, is_killed=False):
    with Simulation(stage_editor.build(build).stage, "cpu", isolated=True) as sim:
        sim.step(5)
        process, bodies = sim._pipeline.engine.process, sim.bodies()
        if is_killed:
            process.kill()
    return process, bodies


def test_a_reused_process_runs_as_a_new_one_and_none_outlives_the_context():
    with reused_workers():
        first, fresh = run(stage_editor.props)
        second, _ = run(stage_editor.articulations)
        third, again = run(stage_editor.props, is_killed=True)
        fourth, _ = run(stage_editor.props)
    assert first is second is third is not fourth and again == fresh
    assert first.poll() is not None and fourth.poll() is not None
