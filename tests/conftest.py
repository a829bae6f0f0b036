import os
import signal
from functools import cache

import pytest
import stages
from hypothesis import HealthCheck, Phase, settings

import omni.ovstage_physics as package
from omni.ovstage_physics.engine.cuda import gpu_count
from omni.ovstage_physics.model.cache_folder import MESH_LIMIT

os.environ[MESH_LIMIT] = "0"  # tests leave nothing in the user's cache, and take nothing from it
pytest.register_assert_rewrite("rule_cases", "rule_examples")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
# Shrinking a failure that needs the engine takes many minutes, which CI does not have.
settings.register_profile("ci", settings.get_profile("seeded"), phases=[Phase.generate])
settings.load_profile("ci" if os.environ.get("CI") else "seeded")


def pytest_addoption(parser):
    parser.addoption("--update-snapshots", action="store_true", help="Write what the rules now say as their snapshots.")


def pytest_configure():
    """A job in the background or under nohup ignores these, and so would the commands that tests send them to."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not gpu_count():
        pytest.skip("CUDA finds no GPU")
    if item.get_closest_marker("engine"):
        prepare_the_engine()
    else:
        assert "simulate" not in item.fixturenames, "A test that simulates needs the mark engine."


@cache
def prepare_the_engine():
    import native_producer

    native_producer.register_schemas()  # only works before ovstage first reads a schema


@pytest.fixture
def simulate():
    """Makes CPU simulations that are closed when the test ends. Takes a stage, a path, or the prims of a stage."""
    opened = []

    def start(stage, **options):
        if isinstance(stage, str):
            stage = stages.in_memory(stage)
        opened.append(package.Simulation(stage, **{"device": "cpu", **options}))
        return opened[-1]

    yield start
    for simulation in opened:
        simulation.close()


@pytest.fixture(scope="module")
def running_engine():
    """For a module of many short simulations: each would wait up to 0.1 s to shut ovphysx down as the last one.

    Not for tests of cooking or its log, since a process cooks a mesh only once while it runs.
    """
    from omni.ovstage_physics.engine.interface import Placement
    from omni.ovstage_physics.engine.physx import runtime

    prepare_the_engine()
    physx = runtime.start(Placement(package.Device.CPU)).physx
    yield
    runtime.stop(physx)


@pytest.fixture
def snapshot(request):
    """Compares a text with the case's file in snapshots/, and an example with the one that its rule ships."""
    from rule_examples import require_shipped

    name, id = request.node.callspec.id, request.node.callspec.params["case"].id
    file, update = request.path.parent / "snapshots" / f"{name}.txt", request.config.getoption("--update-snapshots")

    def compare(text, example):
        if update:
            file.write_text(text, encoding="utf-8")
        if name in (id, f"{id}0", f"{id}_0"):  # the rule's first case
            require_shipped(id, example, update=update)
        assert file.exists() and text == file.read_text(encoding="utf-8"), "If it is right, pass --update-snapshots."

    return compare
