"""The edit matrix with the caution that a GPU gets, and PhysX on the CPU."""

import pytest
import stage_editor
from edit_matrix import CASES
from observations import dearest_route, differences, observe

from omni.ovstage_physics import Simulation
from omni.ovstage_physics.model.edits import Route
from omni.ovstage_physics.plan.read_back import Caution

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine]


def edited_in_flight(case, caution):
    editor = stage_editor.build(*case.exhibits)
    with Simulation(editor.stage, "cpu") as simulation:
        simulation._pipeline.synchroniser.caution = caution
        simulation.step(12)
        case.edit(editor)
        report = simulation.sync()
        simulation.step(30)
        return report, observe(simulation)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.route is not Route.REATTACH])
def test_without_direct_gpu_an_edit_that_is_cheap_on_the_cpu_is_cheap_and_reads_back(name):
    report, motion = edited_in_flight(CASES[name], Caution.GPU)
    assert dearest_route(report) != Route.REATTACH or "physics:gravity" in str(report), str(report)
    assert differences(motion, edited_in_flight(CASES[name], Caution.NONE)[1], 0.03) == {}
