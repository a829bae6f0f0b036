import os

import native_producer
import pytest
import stages
from hypothesis import HealthCheck, Phase, settings

from omni.ovstage_physics import Simulation
from omni.ovstage_physics.engine.cuda import gpu_count
from omni.ovstage_physics.engine.physx.runtime import use_no_threads

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
# Shrinking a failure that needs the engine takes many minutes, which CI does not have.
settings.register_profile("ci", settings.get_profile("seeded"), phases=[Phase.generate])
settings.load_profile("ci" if os.environ.get("CI") else "seeded")


def pytest_sessionstart():
    native_producer.register_schemas()  # only works before ovstage first reads a schema
    use_no_threads()  # the cores go to the other test processes


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not gpu_count():
        pytest.skip("CUDA finds no GPU")


@pytest.fixture
def simulate():
    """Makes CPU simulations that are closed when the test ends. Takes a stage, a path, or the prims of a stage."""
    opened = []

    def start(stage, **options):
        if isinstance(stage, str):
            stage = stages.in_memory(stage)
        opened.append(Simulation(stage, **{"device": "cpu", **options}))
        return opened[-1]

    yield start
    for simulation in opened:
        simulation.close()
